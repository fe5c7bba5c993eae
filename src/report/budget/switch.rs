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
        let (pushed_out, over) = (
            real.assembly.ledger.dropped as i64 - before.assembly.ledger.dropped as i64,
            real.assembly.overflow,
        );
        let after = match before.assembly.ledger.cut.zip(real.assembly.ledger.cut) {
            Some((cut, moved)) if cut != moved => {
                Report::holding(Some(cut), flipped, before.scene.clone(), caches)
            }
            _ => real,
        };

        let (index, earlier) = (after.preset.index_of(id)?, before.preset.indices());
        let own_rows = after.preset.subtree(index);
        let (mut own, mut elsewhere) = (0, Vec::new());
        for (row, (item, &tokens)) in after
            .preset
            .items
            .iter()
            .zip(&after.counts.items)
            .enumerate()
        {
            let tokens = tokens as i64
                - earlier
                    .get(&*item.id)
                    .map_or(0, |&row| before.counts.items[row]) as i64;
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
        let tokens = after.counts.used as i64 - before.counts.used as i64;
        let rest = tokens - own - elsewhere.iter().map(|effect| effect.tokens).sum::<i64>();
        elsewhere.extend((rest != 0).then(|| ItemDelta {
            id: None,
            name: "outside the tree".to_owned(),
            tokens: rest,
        }));
        elsewhere.sort_by_key(|effect| Reverse(effect.tokens.abs()));
        let media_changes = after.rows[index].exact != before.rows[*earlier.get(&**id)?].exact;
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

    /// The most important first, so that a narrow pane can cut it short.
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
        let effect =
            |effect: &ItemDelta| format!("; {} {}", effect.name, signed(effect.tokens, self.exact));
        format!(
            "{}{fit} ({own}{})",
            self.figure(),
            self.elsewhere.iter().map(effect).collect::<String>()
        )
    }

    pub fn json(&self, id: &str, name: &str) -> Value {
        let effect = |effect: &ItemDelta| json!({ "id": effect.id, "name": effect.name, "tokens": effect.tokens });
        json!({
            "id": id,
            "name": name,
            "tokens": self.tokens,
            "own": self.own,
            "elsewhere": self.elsewhere.iter().map(effect).collect::<Value>(),
            "pushed_out": self.pushed_out,
            "over": self.over.unwrap_or(0),
        })
    }
}
