//! The models that a provider offers today, for the app's pickers.

use jiff::civil::Date;

use super::files::MODELS;
use super::{ROUTER, look_up};
use crate::model::{KnownModels, ModelFacts, Provider};
use crate::provider::table::spec_of;

/// The makers whose models the router names after their own, and what it puts in front.
const ROUTED: [(&str, &str); 3] = [
    ("anthropic", "anthropic"),
    ("gemini", "google"),
    ("openai", "openai"),
];

pub struct ModelOffer {
    pub name: String,
    pub facts: ModelFacts,
}

/// The config's own models come first, and then the listed ones with the highest version first.
pub fn offers(known: &KnownModels, provider: &Provider, today: Date) -> Vec<ModelOffer> {
    let mut offers = spec_of(provider).shape.own_models();

    let mut listed = listed_names(provider.as_str());
    listed.sort_by(|a, b| version(b).total_cmp(&version(a)).then(a.cmp(b)));
    listed.dedup();

    let mut names = Vec::new();
    for entry in &known.entries {
        if entry.facts.window.is_some() || entry.facts.like.is_some() {
            let whole = entry.models.split('|').filter(|name| !name.contains('*'));
            names.extend(whole.map(str::to_owned));
        }
    }
    names.retain(|name| !MODELS.iter().any(|row| row.plain_name == *name));
    names.extend(listed);

    for name in names {
        let (facts, _) = look_up(known, provider, &name);
        let is_retired = facts.retires.is_some_and(|day| day.0 <= today);
        if !is_retired && facts.chat_api != Some(false) {
            offers.push(ModelOffer { name, facts });
        }
    }
    offers
}

fn listed_names(provider: &str) -> Vec<String> {
    let mut names = Vec::new();
    for row in MODELS.iter() {
        if row.provider == provider {
            names.push(row.name.to_owned());
        } else if provider == ROUTER
            && !row.name.ends_with("latest")
            && let Some((_, vendor)) = ROUTED.iter().find(|(maker, _)| *maker == row.provider)
            && row.facts().chat_api != Some(false)
        {
            names.push(format!("{vendor}/{}", with_dotted_version(row.name)));
        }
    }
    names
}

/// Anthropic writes `claude-opus-4-6` for version 4.6.
fn with_dotted_version(name: &str) -> String {
    match name.rsplit_once('-') {
        Some((start, minor))
            if name.starts_with("claude")
                && start.ends_with(|c: char| c.is_ascii_digit())
                && minor.len() <= 2 =>
        {
            format!("{start}.{minor}")
        }
        _ => name.to_owned(),
    }
}

/// The first number in a name, unless it is too large to be a version.
fn version(name: &str) -> f64 {
    let name = with_dotted_version(name);
    let mut numbers = name.split(|c: char| !c.is_ascii_digit() && c != '.');
    match numbers.find_map(|digits| digits.parse().ok()) {
        Some(number) if number < 10.0 => number,
        _ => 0.0,
    }
}
