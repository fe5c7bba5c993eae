//! Where a request's tokens go, in counts and names. Nothing here holds the text of a prompt or a chat.

mod baseline;
mod categories;
mod chart;
mod switch;
#[cfg(test)]
mod tests;

pub use baseline::{Allowance, Baseline, Comparison, TokenChange};
pub use chart::Share;
pub use switch::SwitchCost;

use std::cmp::Reverse;

use serde_json::{Value, json};
use strum::{EnumCount, IntoEnumIterator};

use super::{Report, counted, figure, with_commas};
use crate::assemble::Reason;
use crate::model::{Category, Diagnostic, ItemId, ModelEntry, ProblemCode};
use crate::provider::configured;

/// An item or a folder that is sent, or has a limit.
pub struct Weight {
    pub id: ItemId,
    pub name: String,
    pub parent: Option<ItemId>,
    pub is_folder: bool,
    pub tokens: usize,
    pub exact: bool,
    pub limit: Option<usize>,
}

/// How much of the chat is sent.
pub struct HistoryFit {
    pub sent: usize,
    pub dropped: usize,
    /// By a reset marker, or for their speaker's sake.
    pub left_out: usize,
    /// The index in the chat of the oldest message that is sent.
    pub first: Option<usize>,
}

/// In dollars.
pub struct Cost {
    pub request: Option<f64>,
    pub longest_reply: Option<f64>,
}

pub struct Budget {
    pub name: String,
    pub model: String,
    pub tokenizer: &'static str,
    pub exact: bool,
    /// Text is counted exactly, whatever else is in the request.
    text_is_exact: bool,
    media_is_exact: bool,
    pub window: Option<usize>,
    pub used: usize,
    pub reserved: usize,
    /// By how much the prompts alone do not fit.
    pub over: Option<usize>,
    /// In the order of `Category`. They sum to `used`.
    pub categories: [usize; Category::COUNT],
    /// Heaviest first.
    pub weights: Vec<Weight>,
    /// What neither an item nor the tools pay for.
    pub other: usize,
    pub history: HistoryFit,
    pub cost: Cost,
}

impl Budget {
    pub fn of(report: &Report) -> Self {
        let Report {
            target,
            counts,
            assembly,
            ..
        } = report;
        let mut weights = weights(report);
        weights.sort_by_key(|weight| Reverse(weight.tokens));
        let chat = &assembly.ledger.chat;
        let priced = |tokens: usize, price: fn(&ModelEntry) -> Option<f64>| {
            configured(&report.scene.connection.models, &target.model, price)
                .map(|price| tokens as f64 * price / 1e6)
        };
        Self {
            name: report.preset.name.clone(),
            model: if target.model.is_empty() {
                target.provider.to_string()
            } else {
                target.model.clone()
            },
            tokenizer: target.encoding.name(),
            exact: counts.exact,
            text_is_exact: target.counts_exactly,
            media_is_exact: counts.passages.iter().all(|passage| passage.exact),
            window: target.window,
            used: counts.used,
            reserved: target.reserved,
            over: assembly.overflow,
            categories: categories::count(report),
            weights,
            other: counts.other() - counts.tools,
            history: HistoryFit {
                sent: chat
                    .iter()
                    .filter(|&&reason| reason == Reason::Sent)
                    .count(),
                dropped: assembly.ledger.dropped,
                left_out: chat
                    .iter()
                    .filter(|reason| matches!(reason, Reason::LeftOut | Reason::BeforeReset))
                    .count(),
                first: chat.iter().position(|&reason| reason == Reason::Sent),
            },
            cost: Cost {
                request: priced(counts.used, |entry| entry.input_price),
                longest_reply: priced(target.reserved, |entry| entry.output_price)
                    .filter(|_| target.reserved > 0),
            },
        }
    }

    pub fn free(&self) -> Option<usize> {
        self.window
            .map(|window| window.saturating_sub(self.used + self.reserved))
    }

    pub fn category(&self, category: Category) -> usize {
        self.categories[category as usize]
    }

    pub fn category_figure(&self, category: Category) -> String {
        let exact = match category {
            Category::Tools => self.exact,
            Category::Media => self.media_is_exact,
            _ => self.text_is_exact,
        };
        figure(self.category(category), exact)
    }

    /// What the chart does not show: the history's fit, the tokenizer and the cost.
    pub fn facts(&self) -> Vec<String> {
        let HistoryFit {
            sent,
            dropped,
            left_out,
            first,
        } = self.history;
        let history = match (self.window, dropped, first) {
            (None, ..) => {
                "No window is known, so nothing is cut; give one with --context N.".to_owned()
            }
            (_, 0, None) => "No chat messages are sent.".to_owned(),
            (_, 0, _) => format!("The whole history fits: {}.", counted(sent, "message")),
            (_, _, None) => format!("No history fits: {} cut.", counted(dropped, "message")),
            (_, _, Some(first)) => {
                format!(
                    "History starts at message {first}: {} sent, {} cut.",
                    with_commas(sent),
                    with_commas(dropped)
                )
            }
        };
        let omitted = (left_out > 0).then(|| {
            format!(
                "Left out by name or reset marker: {}.",
                counted(left_out, "message")
            )
        });
        let caveat = match (self.text_is_exact, self.exact) {
            (false, _) => ", as an estimate",
            (_, false) => "; ~ is an estimate",
            _ => "",
        };
        let request = self
            .cost
            .request
            .map(|cost| format!("{} to send", dollars(cost, self.exact)));
        let reply = self
            .cost
            .longest_reply
            .map(|cost| format!("up to {} for the reply", dollars(cost, true)));
        let cost = request
            .into_iter()
            .chain(reply)
            .reduce(|request, reply| format!("{request}, and {reply}"));
        let counted_with = format!("Counted with {}{caveat}.", self.tokenizer);
        let cost = cost.map(|cost| format!("It costs {cost}."));
        [Some(history), omitted, Some(counted_with), cost]
            .into_iter()
            .flatten()
            .collect()
    }

    /// A weight's tokens, its share of `used` and its limit, in columns.
    pub fn columns(&self, weight: &Weight) -> String {
        let limit = match (weight.limit, weight.excess()) {
            (Some(limit), Some(_)) => format!("  OVER its limit of {}", with_commas(limit)),
            (Some(limit), None) => format!("  limit {}", with_commas(limit)),
            _ => String::new(),
        };
        format!(
            "{:>10} {:>6}{limit}",
            figure(weight.tokens, weight.exact),
            chart::percent(weight.tokens, self.used)
        )
    }

    pub fn json(&self) -> Value {
        let item = |weight: &Weight| {
            json!({
                "id": *weight.id,
                "name": weight.name,
                "parent": weight.parent,
                "folder": weight.is_folder,
                "tokens": weight.tokens,
                "limit": weight.limit,
            })
        };
        let Cost {
            request,
            longest_reply,
        } = self.cost;
        json!({
            "name": self.name,
            "model": self.model,
            "tokenizer": self.tokenizer,
            "exact": self.exact,
            "window": self.window,
            "used": self.used,
            "reserved": self.reserved,
            "free": self.free(),
            "over": self.over.unwrap_or(0),
            "dropped_messages": self.history.dropped,
            "sent_messages": self.history.sent,
            "left_out_messages": self.history.left_out,
            "first_message": self.history.first,
            "categories": Category::iter().map(|each| (each.to_string(), self.category(each))).collect::<Value>(),
            "cost": request.or(longest_reply).map(|_| json!({ "request": request, "longest_reply": longest_reply })),
            "other": self.other,
            "items": self.weights.iter().map(item).collect::<Value>(),
        })
    }
}

impl Weight {
    /// A folder's ends in a slash.
    pub fn label(&self) -> String {
        format!(
            "{}{}",
            if self.name.is_empty() {
                &self.id
            } else {
                &*self.name
            },
            if self.is_folder { "/" } else { "" }
        )
    }

    pub fn excess(&self) -> Option<usize> {
        self.tokens
            .checked_sub(self.limit?)
            .filter(|&excess| excess > 0)
    }

    pub fn breach(&self) -> Option<Diagnostic> {
        let (tokens, excess) = (figure(self.tokens, self.exact), with_commas(self.excess()?));
        let message = format!(
            "it is {tokens} tokens, {excess} over its limit of {}",
            with_commas(self.limit?)
        );
        Some(Diagnostic::new(ProblemCode::OverLimit, message).about(&self.id))
    }
}

/// In tree order.
pub fn weights(report: &Report) -> Vec<Weight> {
    let rows = report.preset.items.iter().zip(&report.rows);
    rows.filter(|(item, row)| row.tokens > 0 || item.limit.is_some())
        .map(|(item, row)| Weight {
            id: item.id.clone(),
            name: item.name.clone(),
            parent: item.parent.clone(),
            is_folder: item.is_folder(),
            tokens: row.tokens,
            exact: row.exact,
            limit: item.limit,
        })
        .collect()
}

/// With its sign, as in `+31` and `-~1,200`.
pub fn signed(change: i64, exact: bool) -> String {
    format!(
        "{}{}",
        if change < 0 { '-' } else { '+' },
        figure(change.unsigned_abs() as usize, exact)
    )
}

/// With enough decimals for two digits of a small sum.
fn dollars(cost: f64, exact: bool) -> String {
    let decimals = if cost > 0.0 {
        (1.0 - cost.log10().floor()).clamp(2.0, 10.0) as usize
    } else {
        2
    };
    format!("{}${cost:.decimals$}", if exact { "" } else { "~" })
}
