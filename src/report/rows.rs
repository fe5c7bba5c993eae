//! What each row of the tree comes to.

use std::sync::Arc;

use super::Counts;
use crate::assemble::{Ledger, Reason};
use crate::model::{Item, Preset};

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
    pub fn figure(&self) -> String {
        super::figure(self.tokens, self.exact)
    }
}

pub fn rows(preset: &Preset, ledger: &Ledger, counts: &Counts) -> Vec<ItemRow> {
    let row = |((item, &reason), &tokens): ((&Arc<Item>, &Reason), &usize)| {
        let reason = if item.is_folder() && reason == Reason::Sent {
            Reason::Empty
        } else {
            reason
        };
        ItemRow {
            reason,
            tokens,
            exact: true,
            sent: reason == Reason::Sent || tokens > 0,
        }
    };
    let mut rows: Vec<ItemRow> = preset
        .items
        .iter()
        .zip(&ledger.items)
        .zip(&counts.items)
        .map(row)
        .collect();
    let estimated = counts
        .passages
        .iter()
        .filter(|passage| !passage.exact)
        .filter_map(|passage| passage.origin.item);
    estimated.for_each(|item| rows[item].exact = false);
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
