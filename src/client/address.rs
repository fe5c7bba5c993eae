//! A server's base address, checked so that it is safe to print and to remember.

use std::fmt;
use std::net::IpAddr;

use ureq::http::Uri;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    uri: Uri,
}

impl Address {
    /// An error never quotes the text, which may hold a key.
    pub fn parse(text: &str) -> Result<Self, String> {
        let text = text.trim();
        if text.contains(['@', '?', '#']) {
            return Err("an address may hold no password and no query; an endpoint's key_env or key_command gives the key".to_owned());
        }

        match text.parse::<Uri>() {
            Ok(uri) if is_web_address(&uri) => Ok(Self { uri }),
            _ => {
                Err("write the address as in http://127.0.0.1:8080/v1, or with https://".to_owned())
            }
        }
    }

    pub(super) fn uri(&self) -> &Uri {
        &self.uri
    }

    /// With its port, if it has one.
    pub fn host(&self) -> &str {
        self.uri.authority().map_or("", |host| host.as_str())
    }

    pub fn is_encrypted(&self) -> bool {
        self.uri.scheme_str() == Some("https")
    }

    /// Whether it is on this machine.
    pub fn is_loopback(&self) -> bool {
        let host = self.uri.host().unwrap_or_default();
        match host.trim_matches(['[', ']']).parse::<IpAddr>() {
            Ok(ip) => ip.to_canonical().is_loopback(),
            Err(_) => host.eq_ignore_ascii_case("localhost"),
        }
    }

    /// The address with an API's path. One that was pasted with that path does not get it twice.
    pub fn joined(&self, path: &str) -> String {
        let base = self.to_string();
        let (without_query, _) = path.split_once('?').unwrap_or((path, ""));
        let has_path = self
            .uri
            .path()
            .trim_end_matches('/')
            .ends_with(without_query);
        let end = base.len() - if has_path { without_query.len() } else { 0 };
        format!("{}{path}", &base[..end])
    }
}

fn is_web_address(uri: &Uri) -> bool {
    let (Some(host), Some(authority)) = (uri.host(), uri.authority()) else {
        return false;
    };
    // A port that is no number would otherwise be read as the default one.
    let has_valid_port = authority.as_str() == host || uri.port_u16().is_some();
    matches!(uri.scheme_str(), Some("http" | "https")) && !host.is_empty() && has_valid_port
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.uri.to_string().trim_end_matches('/'))
    }
}
