//! What a conversion could not carry over, in words for the user.

use crate::model::{Item, ItemId};

/// How many ids a line names.
const MAX_NAMED: usize = 12;

#[derive(Default)]
pub struct Losses {
    /// Each thing that was lost, with the ids of the items that lost it.
    lost: Vec<(String, Vec<ItemId>)>,
    /// Finished lines about things that are worth knowing, but are not losses.
    remarks: Vec<String>,
}

impl Losses {
    /// Records a loss of the preset as a whole.
    pub fn note(&mut self, what: impl Into<String>) {
        self.lost.push((what.into(), Vec::new()));
    }

    /// Records a loss of one item.
    pub fn of(&mut self, item: &Item, what: &str) {
        match self.lost.iter_mut().find(|(known, _)| known == what) {
            Some((_, ids)) => ids.push(item.id.clone()),
            None => self.lost.push((what.to_owned(), vec![item.id.clone()])),
        }
    }

    /// Records something that is not a loss. A remark about an empty list of items is left out.
    pub fn remark(&mut self, what: &str, ids: Option<&[ItemId]>) {
        match ids {
            Some([]) => {}
            Some(ids) => self.remarks.push(line("note", what, ids)),
            None => self.remarks.push(line("note", what, &[])),
        }
    }

    pub fn lines(self) -> Vec<String> {
        self.lost
            .iter()
            .map(|(what, ids)| line("lost", what, ids))
            .chain(self.remarks)
            .collect()
    }
}

fn line(label: &str, what: &str, ids: &[ItemId]) -> String {
    match ids.len() {
        0 => format!("{label}: {what}"),
        1..=MAX_NAMED => format!("{label}: {what} ({})", ids.join(", ")),
        count => format!(
            "{label}: {what} ({} and {} more)",
            ids[..MAX_NAMED].join(", "),
            count - MAX_NAMED
        ),
    }
}
