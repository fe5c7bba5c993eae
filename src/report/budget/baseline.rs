//! Compares a budget with an earlier one.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::str::FromStr;

use serde::Deserialize;

use super::{Budget, Identity, Sketch};
use crate::model::Category;

/// What every chat request was framed with before budgets stated it.
const UNSTATED_FRAMING: u32 = 3;

/// What is read back from `Budget::json`.
#[derive(Deserialize)]
#[serde(expecting = "an object")]
pub struct Baseline {
    /// The preset's path, as it was given on the command line.
    pub preset: Option<String>,
    pub path_in_collection: Option<String>,
    pub name: Option<String>,
    sketch: Option<String>,
    pub tokenizer: Option<String>,
    used: u32,
    request_framing: Option<u32>,
    #[serde(default)]
    dropped_messages: u32,
    #[serde(default)]
    categories: BTreeMap<String, u32>,
    /// `None` in a baseline that is only a total, of which no item can be said to have grown.
    items: Option<Vec<EarlierItem>>,
    other: Option<u32>,
}

#[derive(Deserialize)]
struct EarlierItem {
    id: String,
    name: Option<String>,
    #[serde(default)]
    folder: bool,
    tokens: u32,
}

/// How much a request may grow.
#[derive(Clone, Copy)]
pub enum Allowance {
    Tokens(u32),
    Percent(f64),
}

impl FromStr for Allowance {
    type Err = &'static str;

    fn from_str(written: &str) -> Result<Self, Self::Err> {
        if let Some(number) = written.strip_suffix('%')
            && let Ok(percent) = number.parse::<f64>()
            && percent.is_finite()
            && percent >= 0.0
        {
            return Ok(Self::Percent(percent));
        }
        match written.parse() {
            Ok(tokens) => Ok(Self::Tokens(tokens)),
            Err(_) => Err("write it in tokens, as in 50, or as in 2.5%"),
        }
    }
}

pub struct TokenChange {
    /// `None` for what is outside the tree.
    pub id: Option<String>,
    pub name: String,
    pub before: usize,
    pub after: usize,
}

impl TokenChange {
    pub fn growth(&self) -> i64 {
        self.after as i64 - self.before as i64
    }
}

pub struct Comparison {
    /// What counted both sides.
    pub tokenizer: &'static str,
    pub total: TokenChange,
    /// A chat that is cut fills whatever room the prompts leave, and would hide their growth.
    pub leaves_out_history: bool,
    pub allowed: usize,
    /// The items that changed. The one that grew most comes first.
    pub items: Vec<TokenChange>,
}

impl Baseline {
    pub fn identity(&self) -> Identity<'_> {
        Identity {
            path: self.preset.as_deref(),
            path_in_collection: self.path_in_collection.as_deref(),
            name: self.name.as_deref(),
            sketch: self.sketch.as_deref().and_then(Sketch::parse),
            tokens: self.used as usize,
        }
    }

    fn category(&self, category: Category) -> Option<usize> {
        self.categories
            .get(&category.to_string())
            .map(|&tokens| tokens as usize)
    }

    /// Its total, with the request framed as it now is, so that a corrected framing is not taken for a change.
    fn used(&self, budget: &Budget) -> usize {
        let used = self.used as usize;
        if self.tokenizer.as_deref() != Some(budget.tokenizer) || budget.request_framing == 0 {
            return used;
        }
        let framing = self.request_framing.unwrap_or(UNSTATED_FRAMING) as usize;
        (used + budget.request_framing).saturating_sub(framing)
    }

    pub fn compare(&self, budget: &Budget, allowance: Allowance) -> Comparison {
        let mut total = TokenChange {
            id: None,
            name: budget.name.clone(),
            before: self.used(budget),
            after: budget.used,
        };
        let is_cut = self.dropped_messages > 0 || budget.history.dropped > 0;
        let mut leaves_out_history = false;
        if is_cut && let Some(history) = self.category(Category::History) {
            total.before = total.before.saturating_sub(history);
            total.after -= budget.category(Category::History);
            leaves_out_history = true;
        }

        let allowed = match allowance {
            Allowance::Tokens(tokens) => tokens as usize,
            Allowance::Percent(percent) => (total.before as f64 * percent / 100.0) as usize,
        };
        Comparison {
            tokenizer: budget.tokenizer,
            total,
            leaves_out_history,
            allowed,
            items: self.changed_items(budget),
        }
    }

    fn changed_items(&self, budget: &Budget) -> Vec<TokenChange> {
        let Some(earlier_items) = &self.items else {
            return Vec::new();
        };

        let mut by_id: BTreeMap<&str, TokenChange> = BTreeMap::new();
        for item in earlier_items.iter().filter(|item| !item.folder) {
            let change = TokenChange {
                id: Some(item.id.clone()),
                name: item.name.as_ref().unwrap_or(&item.id).clone(),
                before: item.tokens as usize,
                after: 0,
            };
            by_id.insert(&item.id, change);
        }
        for weight in budget.weights.iter().filter(|weight| !weight.is_folder) {
            let change = TokenChange {
                id: Some(weight.id.to_string()),
                name: weight.label(),
                before: by_id.get(&*weight.id).map_or(0, |earlier| earlier.before),
                after: weight.tokens,
            };
            by_id.insert(&weight.id, change);
        }

        let mut changes: Vec<TokenChange> = by_id.into_values().collect();
        if self.other.is_some() {
            let items_before = changes.iter().map(|change| change.before).sum();
            let items_after = changes.iter().map(|change| change.after).sum();
            changes.push(TokenChange {
                id: None,
                name: "tools, nudges and prefills".to_owned(),
                before: self.used(budget).saturating_sub(items_before),
                after: budget.used.saturating_sub(items_after),
            });
        }

        changes.retain(|change| change.growth() != 0);
        changes.sort_by_key(|change| Reverse(change.growth()));
        changes
    }
}
