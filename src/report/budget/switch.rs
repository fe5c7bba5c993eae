//! What flipping a switch would change, found by assembling the request with it flipped.

use std::cmp::Reverse;

use serde_json::{Value, json};

use super::signed;
use crate::assemble::{Caches, Reason};
use crate::model::{Edit, ItemId, Preset};
use crate::report::{Report, counted, with_commas};

#[derive(Clone, Debug, PartialEq)]
pub struct SwitchCost {
    /// The change in `used`, with the cut in history held still. `own` and `elsewhere` sum to it.
    pub tokens: i64,
    pub exact: bool,
    /// The change in its own row.
    pub own: i64,
    /// The other rows that change, most first. What no row pays for has no id.
    pub elsewhere: Vec<ItemDelta>,
    /// How many more messages would be cut; below zero, how many would come back.
    pub pushed_out: i64,
    /// By how much the prompts alone would not fit.
    pub over: Option<usize>,
    /// What would become of its own text.
    reason: Reason,
}

/// The change in another item's tokens.
#[derive(Clone, Debug, PartialEq)]
pub struct ItemDelta {
    pub id: Option<ItemId>,
    pub name: String,
    pub tokens: i64,
}

impl SwitchCost {
    /// `before` was built from `preset`. `None` if the switch cannot be flipped.
    pub fn of(preset: &Preset, before: &Report, id: &ItemId, caches: &mut Caches) -> Option<Self> {
        let flipped = preset
            .edited([Edit::Switch(id.clone(), !preset.item(id)?.enabled)])
            .ok()?;
        let real = Report::build(flipped.clone(), before.scene.clone(), caches);
        let pushed_out =
            real.assembly.ledger.dropped as i64 - before.assembly.ledger.dropped as i64;
        let over = real.assembly.overflow;
        // Messages that come or go would hide the change, so it is counted with the history cut where it was.
        let after = match before.assembly.ledger.cut.zip(real.assembly.ledger.cut) {
            Some((cut, moved)) if cut != moved => {
                before.beside(flipped, before.scene.clone(), caches)
            }
            _ => real,
        };

        let index = after.preset.index_of(id)?;
        let tokens = after.counts.used as i64 - before.counts.used as i64;
        let (own, elsewhere) = share_out(tokens, before, &after, index);

        let media_changes =
            after.rows[index].exact != before.rows[before.preset.index_of(id)?].exact;
        let exact = after.target.counts_exactly && !media_changes;
        let reason = if after.preset.items[index].is_folder() {
            after.rows[index].reason
        } else {
            after.assembly.ledger.items[index]
        };
        Some(Self {
            tokens,
            exact,
            own,
            elsewhere,
            pushed_out,
            over,
            reason,
        })
    }

    pub fn figure(&self) -> String {
        signed(self.tokens, self.exact)
    }

    /// Whether the change is its own text and nothing else, so that the figure says it all.
    pub fn is_own_text(&self) -> bool {
        self.elsewhere.is_empty() && matches!(self.reason, Reason::Sent | Reason::Overridden)
    }

    /// The most important comes first, so that a narrow pane can cut it short.
    pub fn explanation(&self) -> String {
        let messages = counted(self.pushed_out.unsigned_abs() as usize, "message");
        let fit = match (self.over, self.pushed_out) {
            (Some(over), _) => format!(", {} over the window", with_commas(over)),
            (_, 0) => String::new(),
            (_, 1..) => format!(", pushes out {messages}"),
            _ => format!(", lets in {messages}"),
        };
        let own = match self.reason {
            Reason::Sent | Reason::Overridden => {
                format!("own text {}", signed(self.own, self.exact))
            }
            Reason::Empty if self.own != 0 => {
                format!("through variables {}", signed(self.own, self.exact))
            }
            Reason::Rewrites => format!("its replacements {}", signed(self.own, self.exact)),
            unsent => format!("not sent: {}", unsent.label()),
        };
        let other =
            |delta: &ItemDelta| format!("; {} {}", delta.name, signed(delta.tokens, self.exact));
        format!(
            "{}{fit} ({own}{})",
            self.figure(),
            self.elsewhere.iter().map(other).collect::<String>()
        )
    }

    pub fn json(&self, id: &str, name: &str) -> Value {
        let other = |delta: &ItemDelta| json!({ "id": delta.id, "name": delta.name, "tokens": delta.tokens });
        json!({
            "id": id,
            "name": name,
            "tokens": self.tokens,
            "own": self.own,
            "elsewhere": self.elsewhere.iter().map(other).collect::<Value>(),
            "pushed_out": self.pushed_out,
            "over": self.over.unwrap_or(0),
        })
    }
}

/// Splits a change of `total` tokens into that of the item at `index` with all inside it, and those of the others.
fn share_out(total: i64, before: &Report, after: &Report, index: usize) -> (i64, Vec<ItemDelta>) {
    let earlier = before.preset.indices();
    let own_rows = after.preset.subtree(index);

    let mut own = 0;
    let mut elsewhere = Vec::new();
    for (row, item) in after.preset.items.iter().enumerate() {
        let mut tokens = after.counts.items[row] as i64;
        if let Some(&earlier_row) = earlier.get(&*item.id) {
            tokens -= before.counts.items[earlier_row] as i64;
        }
        if own_rows.contains(&row) {
            own += tokens;
        } else if tokens != 0 {
            elsewhere.push(ItemDelta {
                id: Some(item.id.clone()),
                name: item.name.clone(),
                tokens,
            });
        }
    }

    let rest = total - own - elsewhere.iter().map(|delta| delta.tokens).sum::<i64>();
    if rest != 0 {
        elsewhere.push(ItemDelta {
            id: None,
            name: "outside the tree".to_owned(),
            tokens: rest,
        });
    }
    elsewhere.sort_by_key(|delta| Reverse(delta.tokens.abs()));
    (own, elsewhere)
}
