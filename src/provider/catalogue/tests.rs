//! The catalogue's files are sound, and a name finds its facts.

use super::*;
use crate::model::{ModelEntry, Price};

fn facts_of(provider: &str, model: &str) -> (ModelFacts, ModelListing) {
    look_up(&KnownModels::default(), &Provider::from(provider), model)
}

#[test]
fn reading_by_line_gives_what_a_toml_parser_gives() {
    let file: toml::Table = include_str!("../../../models/listed.toml").parse().unwrap();
    let sections = file.values().filter_map(toml::Value::as_table);
    assert_eq!(sections.map(toml::Table::len).sum::<usize>(), MODELS.len());
    assert_eq!(file["date"].as_str(), Some(files::date()));

    for row in MODELS.iter() {
        let parsed: ModelFacts = file[row.provider][row.name].clone().try_into().unwrap();
        assert_eq!(row.facts(), parsed, "{}", row.name);
    }
}

#[test]
fn a_name_resolves_however_its_server_writes_it() {
    let cases = [
        ("openai", "gpt-4o-2024-08-06", 128_000, ModelListing::Own),
        ("openai", "ft:gpt-4o:acme::x1", 128_000, ModelListing::Own),
        (
            "gemini",
            "models/gemini-3.8-flash",
            1_048_576,
            ModelListing::Own,
        ),
        (
            "openrouter",
            "anthropic/claude-haiku-4.5:thinking",
            200_000,
            ModelListing::Relayed,
        ),
        (
            "custom",
            "us.anthropic.claude-haiku-4-5-20251001-v1:0",
            200_000,
            ModelListing::Relayed,
        ),
        (
            "custom",
            "OpenAI/GPT-6-Luna",
            922_000,
            ModelListing::Relayed,
        ),
        (
            "anthropic",
            "claude-saga-9",
            1_000_000,
            ModelListing::Unlisted,
        ),
        (
            "anthropic",
            "claude-3-opus",
            200_000,
            ModelListing::Unlisted,
        ),
    ];
    for (provider, model, window, listing) in cases {
        let found = facts_of(provider, model);
        assert_eq!(
            (found.0.window, found.1),
            (Some(window), listing),
            "{model}"
        );
    }
    assert_eq!(facts_of("custom", "my-model").0, ModelFacts::default());
}

#[test]
fn only_a_router_charges_the_makers_price() {
    let price = |provider| facts_of(provider, "openai/gpt-4o").0.input_price;
    assert_eq!(price("openrouter"), Some(Price(2.5)));
    assert_eq!(price("custom"), None);
}

#[test]
fn the_config_comes_first_and_may_borrow_another_models_facts() {
    let entry = ModelEntry {
        models: "house-*".to_owned(),
        facts: toml::from_str("like = 'claude-opus-5-5'\nwindow = 50000").unwrap(),
        ..ModelEntry::default()
    };
    let known = KnownModels {
        entries: vec![entry],
        ..KnownModels::default()
    };

    let (facts, listing) = look_up(&known, &Provider::from("anthropic"), "House-1");
    assert_eq!(listing, ModelListing::Own);
    assert_eq!(facts.window, Some(50_000));
    assert_eq!(facts.prefill, Some(false));
}
