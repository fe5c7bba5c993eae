//! Why each item, chat message, lorebook entry and script did what it did.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Finding;
use crate::model::{CardField, LoreEntry, Lorebook, Preset, Scene, Source};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Reason {
    Sent,
    Off,
    #[strum(serialize = "folder off")]
    FolderOff,
    Unused,
    #[strum(serialize = "other type")]
    NotTriggered,
    #[strum(serialize = "no match")]
    NoMatch,
    Empty,
    #[strum(serialize = "card's text")]
    Overridden,
    #[strum(serialize = "no history")]
    NoHistory,
    #[strum(serialize = "bad depth")]
    Unplaceable,
    #[strum(serialize = "flagged")]
    Misflagged,
    #[strum(serialize = "reserved id")]
    ReservedId,
    #[strum(serialize = "repeat")]
    Repeated,
    #[strum(serialize = "no prompt")]
    Dangling,
    #[strum(serialize = "no room")]
    NoRoom,
    /// A replace rule that is in force.
    Rewrites,
    #[strum(serialize = "never run")]
    NeverRun,
    Hidden,
    /// The reply that is being swiped or regenerated.
    Replaced,
    #[strum(serialize = "left out")]
    LeftOut,
    #[strum(serialize = "reset")]
    BeforeReset,
    #[strum(serialize = "not taken")]
    NotAdmitted,
}

impl Reason {
    /// A word or two, for a row of the tree.
    pub fn label(self) -> &'static str {
        self.into()
    }

    pub fn explanation(self) -> &'static str {
        match self {
            Self::Sent => "It is sent.",
            Self::Off => "It is switched off.",
            Self::FolderOff => "A folder above it is switched off.",
            Self::Unused => "It is not in the prompt order.",
            Self::NotTriggered => "Its triggers leave out this generation type.",
            Self::NoMatch => "Its rule matches nothing in the chat.",
            Self::Empty => "It comes to no text of its own.",
            Self::Overridden => "The card's own prompt is sent in its place.",
            Self::NoHistory => "It goes inside the chat history, which is not sent.",
            Self::Unplaceable => {
                "An in-chat prompt needs a known role and a depth from 0 to 10000."
            }
            Self::Misflagged => {
                "SillyTavern sends a custom prompt only if its system_prompt is false."
            }
            Self::ReservedId => "SillyTavern uses this id itself.",
            Self::Repeated => "The order lists this prompt twice, and it is sent once at most.",
            Self::Dangling => "The order names a prompt that does not exist.",
            Self::NoRoom => "It does not fit in the window.",
            Self::Rewrites => "It rewrites the chat, and sends nothing itself.",
            Self::NeverRun => "It is for TavernAI's page. It is kept, and never run here.",
            Self::Hidden => "The message is hidden.",
            Self::Replaced => "This is the reply that is being written again.",
            Self::LeftOut => "Its speaker's messages are left out.",
            Self::NotAdmitted => {
                "NovelAI takes only characters, memories, examples and the chat. A category lets it in."
            }
            Self::BeforeReset => "It holds the reset marker, or comes before it.",
        }
    }
}

#[derive(Clone, Debug, PartialEq, strum::Display)]
pub enum LoreReason {
    #[strum(to_string = "constant")]
    Constant,
    #[strum(to_string = "forced by @@activate")]
    Forced,
    #[strum(to_string = "sticky")]
    Sticky,
    #[strum(to_string = "\"{key}\" in {place}")]
    Matched { key: String, place: String },
    #[strum(to_string = "off")]
    Disabled,
    #[strum(to_string = "not for this generation type")]
    NotTriggered,
    #[strum(to_string = "not for this character")]
    Filtered,
    #[strum(to_string = "delayed until the chat is longer")]
    Delayed,
    #[strum(to_string = "on cooldown")]
    Cooldown,
    #[strum(to_string = "waits for recursion")]
    AwaitsRecursion,
    #[strum(to_string = "barred by @@dont_activate")]
    Barred,
    #[strum(to_string = "no key matches")]
    NoMatch,
    #[strum(to_string = "a key matches, but the secondary keys do not agree")]
    SecondaryKeys,
    #[strum(to_string = "lost to another entry of its group")]
    LostGroup,
    #[strum(to_string = "lost its probability roll")]
    LostRoll,
    #[strum(to_string = "over the World Info budget")]
    OverBudget,
    #[strum(to_string = "active, but has no text")]
    Empty,
    #[strum(to_string = "active, but has no position")]
    Unplaced,
}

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
        [&entry.title]
            .into_iter()
            .chain(entry.keys.iter().filter(|_| self.shows_keys))
            .find(|text| !text.is_empty())
            .unwrap_or(&entry.uid)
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
    /// `None` if the history has no place in the request.
    pub cut: Option<super::Cut>,
}

impl Ledger {
    pub(super) fn note_message(&mut self, source: Source, reason: Reason) {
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
                (*key, *place) = ("…".to_owned(), "the scanned text".to_owned());
            }
        }
    }

    /// Why an item's rule let it in or kept it out, in a few words.
    pub fn verdict(&self, row: usize) -> Option<String> {
        let Finding {
            scan,
            hits,
            lacking,
        } = self.findings.get(&row)?;
        match (self.items[row], hits.first()) {
            (Reason::NoMatch, _) if lacking.is_empty() => {
                Some("no condition that can match".to_owned())
            }
            (Reason::NoMatch, _) => Some(format!("no {} in {scan}", lacking.join(" or "))),
            (_, Some((Source::Chat(index), found))) => {
                Some(format!("\"{}\" in message {index}", found.words))
            }
            (_, Some((Source::Input, found))) => Some(format!("\"{}\" in the input", found.words)),
            (_, found) => found.map(|(_, found)| format!("\"{}\" in the greeting", found.words)),
        }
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
