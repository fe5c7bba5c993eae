//! Which rows `/` leaves in the tree.

use regex::Regex;
use rustc_hash::FxHashSet;

use crate::model::{ItemId, Preset};
use crate::tui::text::{TextBox, literal, ranked};

#[derive(Clone, Copy, Default, PartialEq, Eq, strum::Display, strum::EnumIter)]
#[strum(serialize_all = "lowercase")]
pub enum RowFilter {
    #[default]
    All,
    On,
    Sent,
    #[strum(to_string = "on and not sent")]
    Unsent,
    Overridden,
    #[strum(to_string = "with problems")]
    Problems,
}

#[derive(Default)]
pub struct Filter {
    pub query: TextBox,
    pub narrowing: RowFilter,
    /// Whether the keys go to the query.
    pub is_open: bool,
    /// These were found when the query last changed, so that a row does not vanish while it is being worked on.
    pub matches: FxHashSet<ItemId>,
    /// The query as it is looked for in texts.
    pub in_text: Option<Regex>,
}

impl Filter {
    pub fn is_active(&self) -> bool {
        !self.query.text().trim().is_empty() || self.narrowing != RowFilter::All
    }

    /// The byte at which the query first occurs in a text.
    pub fn first_match(&self, text: &str) -> Option<usize> {
        Some(self.in_text.as_ref()?.find(text)?.start())
    }

    /// Finds the rows that match by name, id or text among those that are `passing`, and returns the best.
    pub fn search(&mut self, preset: &Preset, passing: &[bool]) -> Option<ItemId> {
        let query = self.query.text().trim();
        self.in_text = literal(query);

        let names = preset.items.iter().map(|item| &*item.name);
        let by_text = (0..preset.items.len()).filter(|&index| {
            let item = &preset.items[index];
            *item.id == *query || self.first_match(item.editable_text()).is_some()
        });
        let found: Vec<ItemId> = ranked(query, names)
            .into_iter()
            .chain(by_text)
            .filter(|&index| passing[index])
            .map(|index| preset.items[index].id.clone())
            .collect();

        // A drawn folder has its header's name, and it is the prompt that was asked for.
        let first_prompt = found.iter().find(|id| !id.starts_with("folder:"));
        let best = first_prompt.or(found.first()).cloned();
        self.matches = found.into_iter().collect();
        best
    }
}
