//! Decides where a request goes, and with which key. A preset can stop a request here, and can never direct one.

use std::fmt;

use crate::api_keys;
use crate::client::{Address, KeySource};
use crate::formats::secrets;
use crate::model::Provider;
use crate::provider::vendor_of;
use crate::store::{Config, Endpoint, SendTo};

pub const GIVE_ADDRESS: &str =
    "give --url BASE, or an endpoint in config.toml with --endpoint NAME";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Destination {
    pub address: Address,
    pub key: KeySource,
    /// The user named no address, so this one follows from the provider. They have to have chosen that, or be asked.
    pub is_vendors: bool,
}

impl Destination {
    /// `preset_file` is the text of the preset whose provider this is. It is empty if the user chose another.
    pub fn choose(
        send_to: &SendTo,
        config: &Config,
        provider: &Provider,
        preset_file: &str,
    ) -> Result<Self, String> {
        if let SendTo::Url(url) = send_to {
            return Ok(Self {
                address: Address::parse(url).map_err(|mistake| format!("--url: {mistake}"))?,
                key: KeySource::None,
                is_vendors: false,
            });
        }

        let Some(endpoint) = config.endpoint_for(send_to)? else {
            return Self::of_vendor(provider, preset_file);
        };
        let name = config.endpoint_name(send_to).unwrap_or_default();
        Self::of_endpoint(endpoint)
            .map_err(|mistake| format!("[endpoints.{name}] in config.toml: {mistake}"))
    }

    pub fn of_endpoint(endpoint: &Endpoint) -> Result<Self, String> {
        Ok(Self {
            address: Address::parse(&endpoint.url)?,
            key: key_source(endpoint)?,
            is_vendors: false,
        })
    }

    fn of_vendor(provider: &Provider, preset_file: &str) -> Result<Self, String> {
        let Some(vendor) = vendor_of(provider) else {
            return Err(format!(
                "the provider \"{provider}\" has no address of its own, and one in a preset is never used; {GIVE_ADDRESS}"
            ));
        };
        if secrets::names_proxy(preset_file) {
            return Err(format!(
                "the preset goes through a proxy, and an address in a preset is never used; {GIVE_ADDRESS}"
            ));
        }

        let variables = vendor.key_variables.iter().map(|&name| name.to_owned());
        Ok(Self {
            address: Address::parse(vendor.address)?,
            key: KeySource::Variables(variables.collect()),
            is_vendors: true,
        })
    }
}

impl fmt::Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}, with {}", self.address, self.key)?;
        if !self.address.is_encrypted() && !self.address.is_loopback() {
            f.write_str(", unencrypted")?;
        }
        Ok(())
    }
}

pub fn key_source(endpoint: &Endpoint) -> Result<KeySource, String> {
    match (&endpoint.key_env, &endpoint.key_command) {
        (None, None) => Ok(KeySource::None),
        (None, Some(command)) => Ok(KeySource::Command(command.clone())),
        (Some(name), None) if is_variable_name(name) => {
            Ok(KeySource::Variables(vec![name.clone()]))
        }
        // It is not quoted, since it may well be the key.
        (Some(_), None) => Err(
            "key_env takes a variable's name, such as HOME_KEY, and not the key itself".to_owned(),
        ),
        (Some(_), Some(_)) => Err("give key_env or key_command, and not both".to_owned()),
    }
}

fn is_variable_name(text: &str) -> bool {
    let is_word = text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    // Some keys are only letters and digits, but no name runs so long without an underscore.
    let has_short_parts = text.split('_').all(|part| part.len() <= 24);
    !text.is_empty() && is_word && has_short_parts && api_keys::find(text).next().is_none()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::parse_toml;

    const ENDPOINTS: &str = r#"
        [endpoints]
        home = { url = "http://127.0.0.1:8080/v1/", key_env = "HOME_KEY" }
        bare = { url = "https://api.openai.com/v1" }
        lan = { url = "http://box.test/v1", key_command = "echo hunter2" }
        pasted = { url = "http://box.test", key_env = "sk-hunter2" }
        both = { url = "http://box.test", key_env = "A", key_command = "b" }
    "#;
    const PROXIED: &str =
        r#"{"reverse_proxy": "https://hunter2.test", "proxy_password": "hunter2"}"#;
    const WITH_URL: &str = r#"{"reverse_proxy": "", "custom_url": "https://hunter2.test"}"#;

    fn check(send_to: SendTo, default: &str, provider: &str, preset: &str, expected: &str) {
        let config: Config = parse_toml(&format!("{default}\n{ENDPOINTS}")).unwrap();
        let outcome = match Destination::choose(&send_to, &config, &provider.into(), preset) {
            Ok(destination) => format!("{destination}."),
            Err(reason) => format!("refused: {reason}"),
        };
        assert!(outcome.contains(expected), "{outcome}");
        assert!(!outcome.contains("hunter2"), "{outcome}");
    }

    #[test]
    fn a_vendors_key_goes_only_to_that_vendor() {
        for (provider, preset, expected) in [
            (
                "openai",
                "",
                "https://api.openai.com/v1, with the key in OPENAI_API_KEY.",
            ),
            (
                "claude",
                WITH_URL,
                "https://api.anthropic.com/v1, with the key in ANTHROPIC_API_KEY.",
            ),
            (
                "openai",
                PROXIED,
                "refused: the preset goes through a proxy",
            ),
            (
                "openai",
                "[sillytavern]\nreverse_proxy = 'http://localhost:1'",
                "refused: the preset goes",
            ),
            ("custom", WITH_URL, "has no address of its own"),
            ("azure_openai", "", "has no address of its own"),
            ("https://elsewhere.test", "", "has no address of its own"),
        ] {
            check(SendTo::Default, "", provider, preset, expected);
        }
    }

    #[test]
    fn a_url_sends_no_key_and_may_hold_none() {
        for (url, expected) in [
            (
                "https://api.openai.com/v1",
                "https://api.openai.com/v1, with no key.",
            ),
            (
                "http://me:hunter2@box.test/v1",
                "refused: --url: an address may hold no password",
            ),
            (
                "http://box.test/v1?key=hunter2",
                "refused: --url: an address may hold no password",
            ),
            ("box.test:8080/v1", "refused: --url: write the address"),
            ("http://box.test:99999", "refused: --url: write the address"),
            ("file:///hunter2", "refused: --url: write the address"),
        ] {
            check(
                SendTo::Url(url.to_owned()),
                "endpoint = 'home'",
                "openai",
                PROXIED,
                expected,
            );
        }
    }

    #[test]
    fn an_endpoint_sends_only_its_own_key() {
        let home = "http://127.0.0.1:8080/v1, with the key in HOME_KEY.";
        check(
            SendTo::Default,
            "endpoint = 'home'",
            "openai",
            PROXIED,
            home,
        );
        check(
            SendTo::Default,
            "endpoint = 'hone'",
            "openai",
            "",
            "refused: config.toml has no",
        );

        for (name, expected) in [
            ("home", home),
            ("bare", "https://api.openai.com/v1, with no key."),
            (
                "lan",
                "http://box.test/v1, with the key from key_command, unencrypted.",
            ),
            ("pasted", "not the key itself"),
            ("both", "not both"),
            ("other", "it has bare, both, home, lan, pasted"),
        ] {
            check(
                SendTo::Endpoint(name.to_owned()),
                "endpoint = 'lan'",
                "openai",
                "",
                expected,
            );
        }
    }
}
