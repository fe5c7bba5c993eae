//! Lorebooks: entries that are sent when the chat mentions their keys.

use super::{CardField, Generation, Role};

/// Where a book is linked from. A book linked twice counts as the first of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BookScope {
    Global,
    Chat,
    Persona,
    Character,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Lorebook {
    pub name: String,
    pub entries: Vec<LoreEntry>,
    /// The keys and decorators in its file that have no effect.
    pub ignored: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::FromRepr)]
pub enum LorePosition {
    #[strum(to_string = "before the card")]
    Before,
    #[strum(to_string = "after the card")]
    After,
    #[strum(to_string = "above the note")]
    NoteTop,
    #[strum(to_string = "below the note")]
    NoteBottom,
    #[strum(to_string = "in the chat")]
    AtDepth,
    #[strum(to_string = "above the examples")]
    ExamplesTop,
    #[strum(to_string = "below the examples")]
    ExamplesBottom,
    #[strum(to_string = "in an outlet")]
    Outlet,
}

/// What the secondary keys must do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::FromRepr)]
pub enum KeyLogic {
    #[default]
    Any,
    NotAll,
    None,
    All,
    /// They never agree.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decorator {
    Activate,
    DontActivate,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct CharacterFilter {
    pub excludes: bool,
    pub names: Vec<String>,
    pub tags: Vec<String>,
}

/// `None` in a matching option follows the user's settings.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LoreEntry {
    pub uid: String,
    /// What its file knows it by. Unlike a uid, no other entry of the book has the same.
    pub slot: String,
    pub title: String,
    /// What a chat's timers know it by. `None` for an entry that is still inside a card.
    pub hash: Option<u64>,
    /// The `@@` lines that were written before the content.
    pub decorator_lines: String,
    pub content: String,
    pub decorator: Option<Decorator>,
    pub disabled: bool,
    pub constant: bool,
    pub keys: Vec<String>,
    /// Empty unless the entry is selective.
    pub secondary_keys: Vec<String>,
    pub logic: KeyLogic,
    pub scan_depth: Option<i64>,
    pub case_sensitive: Option<bool>,
    pub whole_words: Option<bool>,
    pub also_scans: Vec<CardField>,
    pub triggers: Option<Vec<Generation>>,
    pub filter: CharacterFilter,
    /// In percent; `None` is certain.
    pub probability: Option<f64>,
    pub order: Option<f64>,
    pub position: Option<LorePosition>,
    pub depth: usize,
    pub role: Role,
    pub outlet: String,
    pub ignores_budget: bool,
    pub excluded_from_recursion: bool,
    pub prevents_recursion: bool,
    /// The level of recursion that it waits for; 0 is none.
    pub recursion_delay: usize,
    pub group: String,
    pub group_override: bool,
    pub group_weight: f64,
    pub group_scoring: Option<bool>,
    pub sticky: usize,
    pub cooldown: usize,
    pub delay: usize,
}

impl LoreEntry {
    /// Its title, or else its first key, or else its uid.
    pub fn label(&self) -> &str {
        let mut names = [&self.title].into_iter().chain(&self.keys);
        names.find(|name| !name.is_empty()).unwrap_or(&self.uid)
    }

    /// The higher order first. An entry without one counts as 0.
    pub fn by_falling_order(&self, other: &Self) -> std::cmp::Ordering {
        other
            .order
            .unwrap_or(0.0)
            .total_cmp(&self.order.unwrap_or(0.0))
    }
}

/// For the cap and the maxima, 0 is no limit.
#[derive(Clone, Debug, PartialEq)]
pub struct LoreSettings {
    pub depth: i64,
    pub budget_percent: f64,
    pub budget_cap: usize,
    pub include_names: bool,
    pub recursive: bool,
    pub case_sensitive: bool,
    pub whole_words: bool,
    /// 0 ranks global and character books together, 1 the character's first, 2 the global ones first.
    pub strategy: i64,
    pub min_activations: usize,
    pub max_depth: i64,
    pub max_passes: usize,
    pub group_scoring: bool,
}

impl Default for LoreSettings {
    fn default() -> Self {
        Self {
            depth: 2,
            budget_percent: 25.0,
            budget_cap: 0,
            include_names: true,
            recursive: true,
            case_sensitive: false,
            whole_words: true,
            strategy: 1,
            min_activations: 0,
            max_depth: 0,
            max_passes: 0,
            group_scoring: false,
        }
    }
}
