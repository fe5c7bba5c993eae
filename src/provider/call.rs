//! How each provider's API is reached, and the call that asks it for a streamed reply.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::table::spec_of;
use super::{ProviderRequest, RequestInput, openai};
use crate::model::{ApiCall, KeyHeader, Provider, StreamFormat};

/// A model's name comes from the preset, so it must stay one segment of the path.
const ESCAPED_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

/// The column of the table that says how to reach an API.
#[derive(Clone, Copy)]
pub struct ApiAccess {
    /// `None` if each user has an address of their own.
    pub vendor: Option<Vendor>,
    pub route: ApiRoute,
    pub key_header: KeyHeader,
    pub headers: &'static [(&'static str, &'static str)],
    /// Its stream reports tokens only if `stream_options` asks. Some other APIs refuse that key.
    pub asks_for_usage: bool,
}

/// The variables are kept with the address, since their keys may go nowhere else.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Vendor {
    pub address: &'static str,
    /// The first that is set is used.
    pub key_variables: &'static [&'static str],
}

#[derive(Clone, Copy)]
pub struct ApiRoute {
    /// `{model}` stands for the model's name.
    pub path: &'static str,
    pub stream: StreamFormat,
}

impl ApiAccess {
    /// A server that calls itself OpenAI-compatible.
    pub const STANDARD: Self = Self {
        vendor: None,
        route: ApiRoute {
            path: "/chat/completions",
            stream: StreamFormat::OpenAi,
        },
        key_header: KeyHeader::Bearer,
        headers: &[],
        asks_for_usage: true,
    };

    /// A vendor that copies OpenAI's API, and is not known to take `stream_options`.
    pub const fn at(address: &'static str, key_variables: &'static [&'static str]) -> Self {
        Self {
            vendor: Some(Vendor {
                address,
                key_variables,
            }),
            asks_for_usage: false,
            ..Self::STANDARD
        }
    }

    pub const fn asking_for_usage(mut self) -> Self {
        self.asks_for_usage = true;
        self
    }
}

pub fn vendor_of(provider: &Provider) -> Option<Vendor> {
    spec_of(provider).access.vendor
}

/// The body that `body` returns, with what streaming needs.
pub fn call(input: RequestInput, request: &ProviderRequest) -> ApiCall {
    let spec = input.spec();
    let route = spec.shape.route(input);
    let mut body = spec.shape.body(input, request);

    // The other APIs have a path of their own for streaming.
    if !matches!(route.stream, StreamFormat::Gemini | StreamFormat::NovelAi) {
        body.insert("stream".to_owned(), true.into());
    }
    if spec.access.asks_for_usage && !body.contains_key("stream_options") {
        let options = json!({ "include_usage": true });
        body.insert("stream_options".to_owned(), options);
    }

    // A server that refuses either key can still be used, by having the preset remove it.
    openai::exclude_keys(input, &mut body);
    if !body.contains_key("stream") {
        body.shift_remove("stream_options");
    }

    let model = input.target.model.trim_start_matches("models/");
    let model = utf8_percent_encode(model, ESCAPED_IN_PATH).to_string();
    ApiCall {
        path: route.path.replace("{model}", &model),
        body: Value::Object(body).to_string(),
        stream: route.stream,
        key_header: spec.access.key_header,
        headers: spec.access.headers,
    }
}
