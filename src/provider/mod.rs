//! Turns assembled messages into the request that one provider takes.
//!
//! A provider is a row in `table` and a `Shape`. The row holds its facts, and the shape is the code that arranges
//! messages and writes a body for one kind of API. Nothing outside this module asks which provider it has.

mod anthropic;
pub mod caching;
mod call;
pub mod catalogue;
mod costs;
mod facts;
mod framing;
mod gemini;
mod json;
mod media;
mod novelai;
mod openai;
pub mod preflight;
mod request;
mod reshape;
mod server_cache;
mod shape;
mod spec;
mod table;
mod taken_settings;
mod target;
mod tavern_gaps;
mod tokenizers;
mod tools;

pub use call::{call, vendor_of};
pub use openai::included_keys;
pub use request::{ProviderRequest, RequestInput};
pub use table::{local_stand_in, title_of, verified_names};
pub use taken_settings::taken_settings;
pub use target::{settings_in_force, target};

use serde_json::Value;

use crate::assemble::Message;
use crate::model::{Diagnostic, ProblemCode, Provider};
use crate::spelling::nearest;
use crate::tokens::Counter;

/// Arranges the messages as the provider takes them. Every text keeps its spans.
pub fn shape(
    input: RequestInput,
    messages: Vec<Message>,
    counter: &mut Counter,
) -> ProviderRequest {
    let spec = input.spec();
    let mut request = spec.shape.arrange(input, messages, counter);
    if !spec.is_verified {
        request.diagnostics.push(unverified(&input.target.provider));
    }
    request.diagnostics.extend(catalogue::unlisted_model(input));

    caching::place_markers(input, &mut request);
    request.diagnostics.extend(media::problems(input, &request));
    request.diagnostics.extend(tavern_gaps::problems(input));
    request.diagnostics.extend(tools::problems(input));
    request
}

fn unverified(provider: &Provider) -> Diagnostic {
    let mut message = format!(
        "the request for \"{provider}\" is shown in OpenAI's shape; that body is not verified"
    );

    let known: Vec<Provider> = verified_names().into_iter().map(Provider::from).collect();
    let spellings = known.iter().flat_map(|known| {
        [
            known.as_str(),
            known.tavern_source(),
            known.tavern_model_key(),
        ]
    });
    if let Some(meant) = nearest(provider.as_str(), spellings) {
        message += &format!("; did you mean \"{meant}\"");
        let name = Provider::from(meant);
        if name.as_str() != meant {
            message += &format!(", which is \"{name}\"");
        }
        message.push('?');
    }
    Diagnostic::new(ProblemCode::UnverifiedProvider, message)
}

/// The JSON that would be sent.
pub fn body(input: RequestInput, request: &ProviderRequest) -> Value {
    Value::Object(input.spec().shape.body(input, request))
}
