//! The two files in `models/`, which are built in. Neither is read before a model is looked up.

use std::sync::LazyLock;

use serde::Deserialize;

use super::names::plain_name;
use crate::model::ModelFacts;

const LISTED: &str = include_str!("../../../models/listed.toml");
const FAMILIES: &str = include_str!("../../../models/families.toml");

/// One line of `listed.toml`. Only a line that is needed is parsed, because parsing all would slow every start.
pub struct ListedModel {
    pub provider: &'static str,
    /// As the provider writes it.
    pub name: &'static str,
    pub plain_name: String,
    inline_table: &'static str,
}

impl ListedModel {
    pub fn facts(&self) -> ModelFacts {
        toml::de::ValueDeserializer::parse(self.inline_table)
            .and_then(ModelFacts::deserialize)
            .expect("a test reads every line")
    }
}

pub static MODELS: LazyLock<Vec<ListedModel>> = LazyLock::new(|| {
    let mut models = Vec::new();
    let mut provider = "";
    for line in LISTED.lines() {
        if line.starts_with('[') {
            provider = line.trim_matches(['[', ']']);
        } else if let Some(row) = line.strip_prefix('"')
            && let Some((name, inline_table)) = row.split_once("\" = ")
        {
            models.push(ListedModel {
                provider,
                name,
                plain_name: plain_name(name),
                inline_table,
            });
        }
    }
    models
});

/// The names that each heading of `families.toml` stands for, and its facts, in the file's order.
pub static FAMILY_RULES: LazyLock<Vec<(String, ModelFacts)>> = LazyLock::new(|| {
    let table: toml::Table = FAMILIES.parse().expect("a test reads the file");
    table
        .into_iter()
        .map(|(names, facts)| (names, facts.try_into().expect("a test reads the file")))
        .collect()
});

/// The day on which the listed models were last refreshed.
pub fn date() -> &'static str {
    let value = LISTED.lines().find_map(|line| line.strip_prefix("date = "));
    value.unwrap_or_default().trim_matches('"')
}
