//! The model catalogue: what each model accepts and costs today. What SillyTavern sends it is in `facts`.
//!
//! A fact comes from the first of these that states it: the config, the model's row in `models/listed.toml`, and its
//! family in `models/families.toml`.

mod files;
mod names;
mod notice;
mod offers;

pub use files::date;
pub(super) use notice::unlisted_model;
pub use offers::{ModelOffer, offers};

use super::facts::is_among;
use crate::model::{KnownModels, ModelFacts, ModelListing, Provider};
use files::{FAMILY_RULES, ListedModel, MODELS};
use names::{plain_name, without_date};

/// The providers that make the models they list, whose rows therefore hold wherever those are served.
const MAKERS: [&str; 11] = [
    "openai",
    "anthropic",
    "gemini",
    "deepseek",
    "xai",
    "moonshot",
    "zai",
    "minimax",
    "cohere",
    "ai21",
    "mistral",
];
/// It charges each maker's own prices.
const ROUTER: &str = "openrouter";

pub fn look_up(
    known: &KnownModels,
    provider: &Provider,
    model: &str,
) -> (ModelFacts, ModelListing) {
    let mut facts = configured(known, model);
    let is_described = facts.window.is_some();
    let name = plain_name(facts.like.as_deref().unwrap_or(model));

    let own = find(provider.as_str(), &name);
    let makers = MAKERS.iter().find_map(|maker| find(maker, &name));
    if let Some(row) = own {
        facts.fill_from(&row.facts());
    }
    if let Some(row) = makers
        && row.provider != provider.as_str()
    {
        facts.fill_from(&relayed(row, provider));
    }
    for (names, rules) in FAMILY_RULES.iter() {
        if is_among(&name, names) {
            facts.fill_from(rules);
        }
    }

    let listing = if is_described || (own.is_some() && provider.as_str() != ROUTER) {
        ModelListing::Own
    } else if own.is_some() || makers.is_some() {
        ModelListing::Relayed
    } else {
        ModelListing::Unlisted
    };
    (facts, listing)
}

/// What the config says of a model, by its name as written or by its plain name.
fn configured(known: &KnownModels, model: &str) -> ModelFacts {
    let names = [model.to_lowercase(), plain_name(model)];
    let mut facts = ModelFacts::default();
    for entry in &known.entries {
        if names.iter().any(|name| is_among(name, &entry.models)) {
            facts.fill_from(&entry.facts);
        }
    }
    facts
}

fn find(provider: &str, name: &str) -> Option<&'static ListedModel> {
    let row_of = |name: &str| {
        MODELS
            .iter()
            .find(|row| row.provider == provider && row.plain_name == name)
    };
    row_of(name).or_else(|| row_of(without_date(name)?))
}

/// A maker's facts for a model that another serves, who sets a price and an end of their own.
fn relayed(row: &ListedModel, provider: &Provider) -> ModelFacts {
    let mut facts = row.facts();
    facts.chat_api = None;
    if provider.as_str() != ROUTER {
        facts.input_price = None;
        facts.output_price = None;
        facts.retires = None;
        facts.successor = None;
    }
    facts
}

#[cfg(test)]
mod tests;
