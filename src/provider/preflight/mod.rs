//! What the chosen model's API would refuse, and what is changed on the way so that it does not.

mod messages;
mod parameters;
mod schemas;
mod settings;

use serde_json::Value;

use super::{ProviderRequest, RequestInput};
use crate::model::{Diagnostic, Setting};

pub fn problems(input: RequestInput, request: &ProviderRequest) -> Vec<Diagnostic> {
    let body = body_without_messages(input);
    let mut problems = settings::problems(input, &body);
    problems.extend(parameters::problems(input, &body));
    problems.extend(schemas::problems(input));
    problems.extend(messages::problems(input, request));
    problems
}

/// The samplers that the body does not hold.
pub fn unsent(input: RequestInput) -> Vec<Setting> {
    settings::unsent_samplers(&body_without_messages(input))
}

/// It costs next to nothing, and shows what becomes of each setting.
fn body_without_messages(input: RequestInput) -> Value {
    super::body(input, &ProviderRequest::default())
}
