//! Fits a body to what the catalogue says that its model accepts.

use super::ChatCompletions;
use crate::model::{ModelFacts, ModelListing, Parameter};
use crate::provider::RequestInput;
use crate::provider::json::{JsonObject, put};

pub fn remove_refused(
    api: &ChatCompletions,
    input: RequestInput,
    facts: &ModelFacts,
    body: &mut JsonObject,
) {
    // Nothing is known of a server of the user's own, so it is sent what is set unless the config describes its model.
    let is_described = input.target.listing == ModelListing::Own;
    let is_unknown_server = api.takes_body_edits || !input.spec().is_verified;
    if is_unknown_server && !is_described {
        return;
    }

    // Routers take `max_tokens` for every model.
    if is_described || input.spec().rules.is_some() {
        rename_reply_limit(facts, body);
    }

    let effort = input.listed_effort();
    body.retain(|key, _| match key.parse() {
        Ok(Parameter::MaxTokens) | Err(_) => true,
        Ok(parameter) => facts.takes(parameter, effort),
    });
}

fn rename_reply_limit(facts: &ModelFacts, body: &mut JsonObject) {
    if !facts.takes(Parameter::MaxTokens, None) {
        let limit = body.shift_remove("max_tokens");
        put(body, "max_completion_tokens", limit);
    }
}

pub fn takes_verbosity(api: &ChatCompletions, input: RequestInput) -> bool {
    match input.catalogue().and_then(|facts| facts.verbosity) {
        Some(takes) if input.spec().rules.is_some() => takes && !api.takes_verbosity.is_empty(),
        _ => input.for_model(api.takes_verbosity) == Some(true),
    }
}
