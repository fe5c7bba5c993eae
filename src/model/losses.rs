//! What a conversion could not carry over, in words for the user.

use super::{Item, ItemId};

/// How many ids a line names.
const MAX_NAMED: usize = 12;

/// What a conversion lost, each with the ids of the items that lost it, and what else there is to say of it.
#[derive(Default)]
pub struct Losses {
    lost: Vec<(String, Vec<ItemId>)>,
    remarks: Vec<String>,
}

impl Losses {
    pub fn note(&mut self, what: impl Into<String>) {
        self.lost.push((what.into(), Vec::new()));
    }

    pub fn of(&mut self, item: &Item, what: &str) {
        match self.lost.iter_mut().find(|(known, _)| known == what) {
            Some((_, ids)) => ids.push(item.id.clone()),
            None => self.lost.push((what.to_owned(), vec![item.id.clone()])),
        }
    }

    /// Something that is no loss. It is about `ids`, and is left unsaid if that is an empty list.
    pub fn remark(&mut self, what: &str, ids: Option<&[ItemId]>) {
        self.remarks.extend(
            ids.is_none_or(|ids| !ids.is_empty())
                .then(|| line("note", what, ids.unwrap_or_default())),
        );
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
