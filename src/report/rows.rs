//! The tokens of each row of the tree, and whether it is sent.

use super::Counts;
use crate::assemble::{Ledger, Reason};
use crate::model::{Preset, RenderedPart};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ItemRow {
    pub reason: Reason,
    /// For a folder, all that is inside it.
    pub tokens: usize,
    pub exact: bool,
    /// Something of it is in the request, if only through a variable that another prompt prints.
    pub sent: bool,
}

impl ItemRow {
    /// Nothing of it is in the request, and it is not a rule that does its work on other texts.
    pub fn is_missing(&self) -> bool {
        !self.sent && self.reason != Reason::Rewrites
    }

    pub fn figure(&self) -> String {
        super::figure(self.tokens, self.exact)
    }
}

pub fn rows(preset: &Preset, ledger: &Ledger, counts: &Counts) -> Vec<ItemRow> {
    let mut rows = Vec::with_capacity(preset.items.len());
    for (index, item) in preset.items.iter().enumerate() {
        // A folder counts as empty until something inside it turns out to be sent.
        let reason = match ledger.items[index] {
            Reason::Sent if item.is_folder() => Reason::Empty,
            reason => reason,
        };
        let tokens = counts.items[index];
        rows.push(ItemRow {
            reason,
            tokens,
            exact: true,
            sent: reason == Reason::Sent || tokens > 0,
        });
    }

    for passage in &counts.passages {
        if !passage.exact
            && let Some(item) = passage.origin.item
        {
            rows[item].exact = false;
        }
    }

    // A short value may be part of a token that starts in the template, and it is sent all the same.
    if let Some(rendered) = preset.rendered() {
        for part in &rendered.parts {
            let RenderedPart::Message { text, .. } = part else {
                continue;
            };
            for row in text.spans().filter_map(|(_, origin)| origin.item) {
                rows[row].sent = true;
            }
        }
    }

    // Children come after their folder, so going backwards sums each folder before its own parent.
    for (index, parent) in preset.parents().into_iter().enumerate().rev() {
        if rows[index].sent && rows[index].reason == Reason::Empty {
            rows[index].reason = Reason::Sent;
        }
        if let Some(parent) = parent {
            rows[parent].tokens += rows[index].tokens;
            rows[parent].exact &= rows[index].exact;
            rows[parent].sent |= rows[index].sent;
        }
    }
    rows
}
