//! What the config says about sending: the endpoints, the timeouts, and whether replies are kept.

use std::num::NonZeroU32;

use serde::{Deserialize, Serialize};

use super::{Config, FileError, Folders};
use crate::model::{Connection, Provider};

/// A server that the user has set up. It says where its key is found, and never holds one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Endpoint {
    pub url: String,
    pub key_env: Option<String>,
    pub key_command: Option<String>,
    pub provider: Option<String>,
    pub model: Option<String>,
}

impl Endpoint {
    /// Puts its provider and model, if it names them, in place of whatever was chosen.
    pub fn impose(&self, connection: &mut Connection) {
        if self.provider.is_some() {
            connection.provider = None;
        }
        if self.provider.is_some() || self.model.is_some() {
            connection.model = None;
        }
        self.fill(connection);
    }

    /// Takes back what `fill` put in, so that it is not sent to another endpoint.
    pub fn withdraw(&self, connection: &mut Connection) {
        if connection.provider == self.provider.as_deref().map(Provider::from) {
            connection.provider = None;
        }
        if connection.model == self.model {
            connection.model = None;
        }
    }

    /// Puts its provider and model in place of the preset's, unless the user has chosen others.
    pub fn fill(&self, connection: &mut Connection) {
        if connection.provider.is_none() {
            connection.provider = self.provider.as_deref().map(Provider::from);
        }
        if connection.model.is_none() {
            connection.model.clone_from(&self.model);
        }
    }
}

/// The config's `[send]`. The timeouts are in seconds.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SendConfig {
    pub connect_timeout: NonZeroU32,
    pub silence_timeout: NonZeroU32,
    pub keep_replies: bool,
}

impl Default for SendConfig {
    fn default() -> Self {
        Self {
            connect_timeout: const { NonZeroU32::new(15).unwrap() },
            silence_timeout: const { NonZeroU32::new(120).unwrap() },
            keep_replies: true,
        }
    }
}

/// Where the user has said that requests go.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum SendTo {
    /// To the config's `endpoint`, or else to the provider's own address.
    #[default]
    Default,
    Url(String),
    Endpoint(String),
}

impl Config {
    /// Adds an endpoint to the file, as the one to use when no flag says where to send.
    pub fn keep_endpoint(
        folders: &Folders,
        name: &str,
        endpoint: &Endpoint,
    ) -> Result<(), FileError> {
        Self::change(folders, |config| {
            config.insert("endpoint".to_owned(), name.into());
            let endpoints = config
                .entry("endpoints")
                .or_insert(toml::Table::new().into());
            if let (Some(endpoints), Ok(new)) =
                (endpoints.as_table_mut(), toml::Value::try_from(endpoint))
            {
                endpoints.insert(name.to_owned(), new);
            }
        })
    }

    /// Leaves the endpoints in the file, and has none of them used unless a flag names it.
    pub fn keep_no_endpoint(folders: &Folders) -> Result<(), FileError> {
        Self::change(folders, |config| _ = config.remove("endpoint"))
    }

    /// The name of the endpoint that is in force, if one is.
    pub fn endpoint_name<'a>(&'a self, send_to: &'a SendTo) -> Option<&'a str> {
        match send_to {
            SendTo::Default => self.endpoint.as_deref(),
            SendTo::Url(_) => None,
            SendTo::Endpoint(name) => Some(name),
        }
    }

    /// A name that the config lacks is an error, so that a slip never sends a chat somewhere else.
    pub fn endpoint_for(&self, send_to: &SendTo) -> Result<Option<&Endpoint>, String> {
        let Some(name) = self.endpoint_name(send_to) else {
            return Ok(None);
        };
        if let Some(endpoint) = self.endpoints.get(name) {
            return Ok(Some(endpoint));
        }

        let names: Vec<&str> = self.endpoints.keys().map(String::as_str).collect();
        let advice = if names.is_empty() {
            "add it, with a url".to_owned()
        } else {
            format!("it has {}", names.join(", "))
        };
        Err(format!("config.toml has no [endpoints.{name}]; {advice}"))
    }
}
