//! What each row of the tree comes to.

use std::sync::Arc;

use super::Counts;
use crate::assemble::{Ledger, Reason};
use crate::model::{Item, Preset};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row {
    pub reason: Reason,
    /// For a folder, all that is inside it.
    pub tokens: usize,
    /// Something of it is in the request, if only through a variable that another prompt prints.
    pub sent: bool,
}

pub fn rows(preset: &Preset, ledger: &Ledger, counts: &Counts) -> Vec<Row> {
    let row = |((item, &reason), &tokens): ((&Arc<Item>, &Reason), &usize)| {
        let reason = if item.is_folder() && reason == Reason::Sent { Reason::Empty } else { reason };
        Row { reason, tokens, sent: reason == Reason::Sent || tokens > 0 }
    };
    let mut rows: Vec<Row> = preset.items.iter().zip(&ledger.items).zip(&counts.items).map(row).collect();
    for (index, parent) in preset.parents().into_iter().enumerate().rev() {
        if rows[index].sent && rows[index].reason == Reason::Empty {
            rows[index].reason = Reason::Sent;
        }
        if let Some(parent) = parent {
            rows[parent].tokens += rows[index].tokens;
            rows[parent].sent |= rows[index].sent;
        }
    }
    rows
}
