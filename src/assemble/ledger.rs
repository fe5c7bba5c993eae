//! The record of what became of each item, chat message, lorebook entry and script, and why.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Finding, HistoryCut, LoreReason, Reason};
use crate::model::{CardField, LoreEntry, Lorebook, Preset, Scene, Source};

/// One lorebook entry.
#[derive(Clone, Debug)]
pub struct LoreRow {
    pub book: Arc<Lorebook>,
    pub index: usize,
    pub reason: LoreReason,
    /// An entry without a title may go by its first key.
    pub shows_keys: bool,
}

impl LoreRow {
    pub fn entry(&self) -> &LoreEntry {
        &self.book.entries[self.index]
    }

    pub fn title(&self) -> &str {
        let entry = self.entry();
        if entry.title.is_empty() && !self.shows_keys {
            &entry.uid
        } else {
            entry.label()
        }
    }

    pub fn is_active(&self) -> bool {
        matches!(
            self.reason,
            LoreReason::Constant
                | LoreReason::Forced
                | LoreReason::Sticky
                | LoreReason::Matched { .. }
        )
    }
}

#[derive(Clone, Debug, Default)]
pub struct Ledger {
    /// In the order of the preset's items.
    pub items: Vec<Reason>,
    /// In the order of the chat's messages.
    pub chat: Vec<Reason>,
    /// In the order of testing.
    pub lore: Vec<LoreRow>,
    /// The names of the regex scripts that were run, each with where it is kept.
    pub scripts: Vec<(String, &'static str)>,
    /// By item, for those whose rule was tested.
    pub findings: FxHashMap<usize, Finding>,
    /// How many messages, the oldest, were cut to fit the window.
    pub dropped: usize,
    /// The right tokenizer is missing, and with it another number of messages might be cut.
    pub cut_is_estimate: bool,
    /// `None` if the history has no place in the request.
    pub cut: Option<HistoryCut>,
}

impl Ledger {
    /// Gives a reason to a message, if it is one that the chat stores.
    pub(super) fn set_message(&mut self, source: Source, reason: Reason) {
        if let Source::Chat(index) = source {
            self.chat[index] = reason;
        }
    }

    /// Forgets the words that rules and lorebook keys looked for and found.
    pub fn withhold_words(&mut self) {
        self.findings.clear();
        for row in &mut self.lore {
            row.shows_keys = false;
            if let LoreReason::Matched { key, place } = &mut row.reason {
                *key = "…".to_owned();
                *place = "the scanned text".to_owned();
            }
        }
    }

    /// Why an item's rule let it in or kept it out, in a few words.
    pub fn verdict(&self, row: usize) -> Option<String> {
        let finding = self.findings.get(&row)?;
        if self.items[row] == Reason::NoMatch {
            if finding.lacking.is_empty() {
                return Some("no condition that can match".to_owned());
            }
            let lacking = finding.lacking.join(" or ");
            return Some(format!("no {lacking} in {}", finding.scan));
        }

        let (source, found) = finding.hits.first()?;
        let place = match source {
            Source::Chat(index) => format!("message {index}"),
            Source::Input => "the input".to_owned(),
            _ => "the greeting".to_owned(),
        };
        Some(format!("\"{}\" in {place}", found.words))
    }

    /// What added a text and, unless that is a prompt, what controls it.
    pub fn describe(&self, source: Source, preset: &Preset, scene: &Scene) -> String {
        match source {
            Source::Item(index) => preset.items[index].name.clone(),
            Source::Card(CardField::Persona) => {
                "persona description (SillyTavern's Persona Management)".to_owned()
            }
            Source::Card(field) if scene.chat.metadata.fields.contains_key(&field) => {
                format!("the chat's {}", field.label())
            }
            Source::Card(field) => format!("the card's {}", field.label()),
            Source::Chat(index) => format!("message {index}"),
            Source::Input => "the send box (--input)".to_owned(),
            Source::Lore(index) => {
                let row = &self.lore[index];
                format!(
                    "lore \"{}\" ({}: {})",
                    row.title(),
                    row.book.name,
                    row.reason
                )
            }
            Source::Note => "Author's Note (the chat's, or the default one)".to_owned(),
            Source::Inject(index) => format!(
                "the chat's /inject \"{}\"",
                scene.chat.metadata.injects[index].name
            ),
            Source::Setting(setting) => format!("setting \"{}\"", setting.label()),
            Source::Script(index) => format!(
                "regex script \"{}\" ({})",
                self.scripts[index].0, self.scripts[index].1
            ),
            Source::ReplyPrefix => "reply prefix (SillyTavern's Start Reply With)".to_owned(),
            Source::StopStrings => "SillyTavern's custom stopping strings".to_owned(),
            Source::Placeholder => {
                "placeholder turn (settings \"Provider\" and \"Post-processing\")".to_owned()
            }
        }
    }
}
