//! Which rows `/` leaves in the tree.

use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};
use regex::{Regex, RegexBuilder};
use rustc_hash::FxHashSet;

use crate::model::{Item, ItemId, Preset};
use crate::tui::preview::assembly::ShownReport;
use crate::tui::text::TextBox;

#[derive(Clone, Copy, Default, PartialEq, Eq, strum::Display, strum::EnumIter)]
#[strum(serialize_all = "lowercase")]
pub enum RowFilter {
    #[default]
    All,
    On,
    Sent,
    Overridden,
    #[strum(to_string = "with problems")]
    Problems,
}

/// The indices of the labels that match, best first. Whole words typed as they stand beat scattered letters.
pub fn ranked<'a>(query: &str, labels: impl Iterator<Item = &'a str>) -> Vec<usize> {
    let mut config = Config::DEFAULT;
    config.prefer_prefix = true;
    let (mut matcher, mut buffer) = (Matcher::new(config), Vec::new());
    let patterns = [AtomKind::Substring, AtomKind::Fuzzy]
        .map(|kind| Pattern::new(query, CaseMatching::Ignore, Normalization::Smart, kind));
    let score = |(index, label): (usize, &str)| {
        let [exact, fuzzy] = patterns
            .each_ref()
            .map(|pattern| pattern.score(Utf32Str::new(label, &mut buffer), &mut matcher));
        Some((std::cmp::Reverse((exact, fuzzy?)), index))
    };
    let mut scored: Vec<_> = labels.enumerate().filter_map(score).collect();
    scored.sort();
    scored.into_iter().map(|(_, index)| index).collect()
}

#[derive(Default)]
pub struct Filter {
    pub query: TextBox,
    pub narrowing: RowFilter,
    /// Keys go to the query.
    pub is_open: bool,
    /// Found when the query last changed, so that a row does not vanish while it is being worked on.
    pub matches: FxHashSet<ItemId>,
    pub in_text: Option<Regex>,
}

impl Filter {
    pub fn is_active(&self) -> bool {
        !self.query.text().trim().is_empty() || self.narrowing != RowFilter::All
    }

    /// Returns the best match.
    pub fn search(
        &mut self,
        preset: &Preset,
        shown: Option<&ShownReport>,
        troubled: &FxHashSet<ItemId>,
    ) -> Option<ItemId> {
        let query = self.query.text().trim();
        self.in_text = RegexBuilder::new(&regex::escape(query))
            .case_insensitive(true)
            .build()
            .ok()
            .filter(|_| !query.is_empty());
        let passes = |item: &Item| match self.narrowing {
            RowFilter::All => true,
            RowFilter::On => item.enabled && !item.is_folder(),
            RowFilter::Sent => {
                !item.is_folder()
                    && shown
                        .and_then(|shown| shown.row(&item.id))
                        .is_some_and(|row| row.sent)
            }
            RowFilter::Overridden => item.override_text.is_some(),
            RowFilter::Problems => troubled.contains(&item.id),
        };
        let by_name = ranked(query, preset.items.iter().map(|item| &*item.name))
            .into_iter()
            .map(|index| &preset.items[index]);
        let has_text = |text: &str| {
            self.in_text
                .as_ref()
                .is_some_and(|query| query.is_match(text))
        };
        let by_text = preset
            .items
            .iter()
            .filter(|item| *item.id == *query || has_text(item.editable_text()));
        let found: Vec<&ItemId> = by_name
            .chain(by_text)
            .filter(|item| passes(item))
            .map(|item| &item.id)
            .collect();
        self.matches = found.iter().copied().cloned().collect();
        // A drawn folder has its header's name, and it is the prompt that was asked for.
        found
            .iter()
            .find(|id| !id.starts_with("folder:"))
            .or(found.first())
            .copied()
            .cloned()
    }
}
