//! A budget compared with an earlier one.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::str::FromStr;

use serde::Deserialize;

use super::Budget;
use crate::model::Category;

/// What is read back from `Budget::json`.
#[derive(Deserialize)]
#[serde(expecting = "an object")]
pub struct Baseline {
    /// As it was given on the command line.
    pub preset: Option<String>,
    pub name: Option<String>,
    pub tokenizer: Option<String>,
    used: u32,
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
        let percent = written
            .strip_suffix('%')
            .and_then(|number| number.parse().ok());
        let percent = percent
            .filter(|percent: &f64| percent.is_finite() && *percent >= 0.0)
            .map(Self::Percent);
        percent
            .or(written.parse().ok().map(Self::Tokens))
            .ok_or("write it in tokens, as in 50, or as in 2.5%")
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
    pub total: TokenChange,
    /// A chat that is cut fills whatever room the prompts leave, and would hide their growth.
    pub leaves_out_history: bool,
    pub allowed: usize,
    /// The most grown first.
    pub items: Vec<TokenChange>,
}

impl Baseline {
    fn category(&self, category: Category) -> Option<usize> {
        self.categories
            .get(&category.to_string())
            .map(|&tokens| tokens as usize)
    }

    pub fn compare(&self, budget: &Budget, allowance: Allowance) -> Comparison {
        let is_cut = self.dropped_messages > 0 || budget.history.dropped > 0;
        let history = self.category(Category::History).filter(|_| is_cut);
        let total = TokenChange {
            id: None,
            name: budget.name.clone(),
            before: (self.used as usize).saturating_sub(history.unwrap_or(0)),
            after: budget.used - history.map_or(0, |_| budget.category(Category::History)),
        };
        let allowed = match allowance {
            Allowance::Tokens(tokens) => tokens as usize,
            Allowance::Percent(percent) => (total.before as f64 * percent / 100.0) as usize,
        };
        let mut by_id: BTreeMap<&str, TokenChange> = BTreeMap::new();
        for EarlierItem {
            id, name, tokens, ..
        } in self.items.iter().flatten().filter(|item| !item.folder)
        {
            let name = name.as_ref().unwrap_or(id).clone();
            by_id.insert(
                id,
                TokenChange {
                    id: Some(id.clone()),
                    name,
                    before: *tokens as usize,
                    after: 0,
                },
            );
        }
        for weight in budget
            .weights
            .iter()
            .filter(|weight| !weight.is_folder && self.items.is_some())
        {
            let before = by_id.get(&*weight.id).map_or(0, |earlier| earlier.before);
            let change = TokenChange {
                id: Some(weight.id.to_string()),
                name: weight.label(),
                before,
                after: weight.tokens,
            };
            by_id.insert(&weight.id, change);
        }
        let outside = self.other.and(self.items.as_ref()).map(|_| {
            let in_tree =
                |tokens: fn(&TokenChange) -> usize| by_id.values().map(tokens).sum::<usize>();
            TokenChange {
                id: None,
                name: "tools, nudges and prefills".to_owned(),
                before: (self.used as usize).saturating_sub(in_tree(|change| change.before)),
                after: budget.used.saturating_sub(in_tree(|change| change.after)),
            }
        });
        let mut items: Vec<TokenChange> = by_id
            .into_values()
            .chain(outside)
            .filter(|change| change.growth() != 0)
            .collect();
        items.sort_by_key(|change| Reverse(change.growth()));
        Comparison {
            total,
            leaves_out_history: history.is_some(),
            allowed,
            items,
        }
    }
}
