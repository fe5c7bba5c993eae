//! Where a request's tokens go, in counts and names. Nothing here holds the text of a prompt or a chat.

mod baseline;
mod categories;
mod chart;
mod pairing;
mod sketch;
mod switch;
#[cfg(test)]
mod tests;

pub use baseline::{Allowance, Baseline, Comparison};
pub use chart::Share;
pub use pairing::{Counterpart, Identity, counterparts};
pub use sketch::Sketch;
pub use switch::SwitchCost;

use std::cmp::Reverse;

use serde_json::{Value, json};
use strum::{EnumCount, IntoEnumIterator};

use super::{Report, counted, figure, with_commas};
use crate::assemble::Reason;
use crate::model::{Category, Diagnostic, ItemId, Price, ProblemCode};
use crate::tokens::Margin;

/// An item or a folder that is sent, or has a limit.
pub struct Weight {
    pub id: ItemId,
    pub name: String,
    pub parent: Option<ItemId>,
    pub is_folder: bool,
    pub tokens: usize,
    pub exact: bool,
    pub limit: Option<usize>,
    margin: Margin,
}

/// How much of the chat is sent.
pub struct HistoryFit {
    pub sent: usize,
    pub dropped: usize,
    /// The messages that are left out by a reset marker, or because of who spoke them.
    pub left_out: usize,
    /// The index in the chat of the oldest message that is sent.
    pub first: Option<usize>,
    /// With the right tokenizer, the cut might fall elsewhere.
    pub is_estimate: bool,
    /// How many of the chat's tool calls are sent as such.
    pub tool_calls: usize,
}

/// The price of the request and of its longest reply, in dollars.
pub struct Cost {
    pub request: Option<f64>,
    pub longest_reply: Option<f64>,
}

pub struct Budget {
    pub name: String,
    pub model: String,
    /// The categories go by SillyTavern's names.
    in_sillytavern_words: bool,
    pub tokenizer: &'static str,
    pub exact: bool,
    /// Text is counted exactly, whatever else is in the request.
    text_is_exact: bool,
    media_is_exact: bool,
    pub margin: Margin,
    /// The cut keeps the margin too, as it does not follow SillyTavern's.
    cuts_with_margin: bool,
    request_framing: usize,
    pub window: Option<usize>,
    pub used: usize,
    pub reserved: usize,
    /// By how much the prompts alone do not fit.
    pub over: Option<usize>,
    /// In the order of `Category`. They sum to `used`.
    pub categories: [usize; Category::COUNT],
    /// The heaviest comes first.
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

        Self {
            name: report.preset.name.clone(),
            model: if target.model.is_empty() {
                target.provider.to_string()
            } else {
                target.model.clone()
            },
            in_sillytavern_words: report.preset.compat,
            tokenizer: target.encoding.name(),
            exact: counts.exact,
            text_is_exact: target.counts_exactly,
            media_is_exact: counts.passages.iter().all(|passage| {
                passage.exact || report.tool_link(passage.message, passage.part).is_some()
            }),
            margin: target.margin,
            cuts_with_margin: target.cutting.margin != Margin::NONE,
            request_framing: target.reply_framing(),
            window: target.window,
            used: counts.used,
            reserved: target.reserved,
            over: assembly.overflow,
            categories: categories::count(report),
            weights,
            other: counts.other() - counts.tools,
            history: HistoryFit::of(report),
            cost: Cost::of(report),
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
        let mut facts = vec![self.history_sentence()];
        if self.history.left_out > 0 {
            let messages = counted(self.history.left_out, "message");
            facts.push(format!("Left out by name or reset marker: {messages}."));
        }
        if self.history.tool_calls > 0 {
            let calls = counted(self.history.tool_calls, "tool call");
            facts.push(format!(
                "Counted under tools: {calls} in the chat, results included."
            ));
        }

        let caveat = if !self.text_is_exact {
            ", as an estimate"
        } else if !self.exact {
            "; ~ is an estimate"
        } else {
            ""
        };
        facts.push(format!("Counted with {}{caveat}.", self.tokenizer));
        match self.margin.percent {
            0 => {}
            percent if self.cuts_with_margin => {
                facts.push(format!("Cuts and limits keep a margin of {percent}%."));
            }
            percent => facts.push(format!("Limits keep a margin of {percent}%.")),
        }

        let mut costs = Vec::new();
        if let Some(cost) = self.cost.request {
            costs.push(format!("{} to send", dollars(cost, self.exact)));
        }
        if let Some(cost) = self.cost.longest_reply {
            costs.push(format!("up to {} for the reply", dollars(cost, true)));
        }
        if !costs.is_empty() {
            facts.push(format!("It costs {}.", costs.join(", and ")));
        }
        facts
    }

    fn history_sentence(&self) -> String {
        if self.window.is_none() {
            return "No window is known, so nothing is cut; give one with --context N.".to_owned();
        }

        let HistoryFit {
            sent,
            dropped,
            first,
            is_estimate,
            ..
        } = self.history;
        let caveat = if is_estimate { ", by an estimate" } else { "" };
        match (dropped, first) {
            (0, None) => "No chat messages are sent.".to_owned(),
            (0, Some(_)) if is_estimate => format!(
                "SillyTavern may cut the history: {} kept here, by an estimate.",
                counted(sent, "message")
            ),
            (0, Some(_)) => format!("The whole history fits: {}.", counted(sent, "message")),
            (_, None) => format!(
                "No history fits: {} cut{caveat}.",
                counted(dropped, "message")
            ),
            (_, Some(first)) => format!(
                "History starts at message {first}: {} sent, {} cut{caveat}.",
                with_commas(sent),
                with_commas(dropped)
            ),
        }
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
        let cost = match (self.cost.request, self.cost.longest_reply) {
            (None, None) => Value::Null,
            (request, reply) => json!({ "request": request, "longest_reply": reply }),
        };
        let categories: Value = Category::iter()
            .map(|category| (category.to_string(), self.category(category)))
            .collect();

        json!({
            "name": self.name,
            "model": self.model,
            "tokenizer": self.tokenizer,
            "exact": self.exact,
            "margin_percent": self.margin.percent,
            "request_framing": self.request_framing,
            "window": self.window,
            "used": self.used,
            "reserved": self.reserved,
            "free": self.free(),
            "over": self.over.unwrap_or(0),
            "dropped_messages": self.history.dropped,
            "cut_is_estimate": self.history.is_estimate,
            "tool_calls": self.history.tool_calls,
            "sent_messages": self.history.sent,
            "left_out_messages": self.history.left_out,
            "first_message": self.history.first,
            "categories": categories,
            "cost": cost,
            "other": self.other,
            "items": self.weights.iter().map(item).collect::<Value>(),
        })
    }
}

impl HistoryFit {
    fn of(report: &Report) -> Self {
        let ledger = &report.assembly.ledger;
        let count = |wanted: Reason| {
            ledger
                .chat
                .iter()
                .filter(|&&reason| reason == wanted)
                .count()
        };
        let parts = report
            .request
            .messages
            .iter()
            .flat_map(|message| &message.parts);
        let links = parts.filter_map(|part| part.tool.as_ref());
        Self {
            is_estimate: ledger.cut_is_estimate,
            tool_calls: links.filter(|link| !link.is_result).count(),
            sent: count(Reason::Sent),
            dropped: ledger.dropped,
            left_out: count(Reason::LeftOut) + count(Reason::BeforeReset),
            first: ledger
                .chat
                .iter()
                .position(|&reason| reason == Reason::Sent),
        }
    }
}

impl Cost {
    pub fn of(report: &Report) -> Self {
        let facts = &report.target.facts;
        let priced = |tokens: usize, price: Option<Price>| Some(tokens as f64 * price?.0 / 1e6);
        Self {
            request: priced(report.counts.used, facts.input_price),
            longest_reply: match report.target.reserved {
                0 => None,
                reserved => priced(reserved, facts.output_price),
            },
        }
    }
}

impl Weight {
    /// Its name or else its id, with a slash after a folder's.
    pub fn label(&self) -> String {
        let name = if self.name.is_empty() {
            &self.id
        } else {
            &*self.name
        };
        let slash = if self.is_folder { "/" } else { "" };
        format!("{name}{slash}")
    }

    pub fn excess(&self) -> Option<usize> {
        self.margin
            .added_to(self.tokens)
            .checked_sub(self.limit?)
            .filter(|&excess| excess > 0)
    }

    /// The problem to report if it is over its limit.
    pub fn breach(&self) -> Option<Diagnostic> {
        let excess = with_commas(self.excess()?);
        let tokens = figure(self.tokens, self.exact);
        let message = format!(
            "it is {tokens} tokens, {excess} over its limit of {}{}",
            with_commas(self.limit?),
            with_margin(self.margin)
        );
        Some(Diagnostic::new(ProblemCode::OverLimit, message).about(&self.id))
    }
}

/// The weights in tree order.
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
            margin: report.target.margin,
        })
        .collect()
}

/// What to add to a sentence that says by how much a limit is broken.
pub fn with_margin(margin: Margin) -> String {
    match margin.percent {
        0 => String::new(),
        percent => format!(" with the estimate's margin of {percent}%"),
    }
}

/// A change with its sign, as in `+31` and `-~1,200`.
pub fn signed(change: i64, exact: bool) -> String {
    let sign = if change < 0 { '-' } else { '+' };
    format!("{sign}{}", figure(change.unsigned_abs() as usize, exact))
}

/// A price with enough decimals to show two digits of a small one.
pub fn dollars(cost: f64, exact: bool) -> String {
    let decimals = if cost > 0.0 {
        (1.0 - cost.log10().floor()).clamp(2.0, 10.0) as usize
    } else {
        2
    };
    format!("{}${cost:.decimals$}", if exact { "" } else { "~" })
}
