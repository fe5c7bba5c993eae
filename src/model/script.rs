//! A regex script: a JavaScript pattern and its replacement, run over chat text and lore.

use strum::{Display, EnumIter, EnumString};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumIter, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum ScriptTarget {
    User,
    Assistant,
    Commands,
    Lore,
    Reasoning,
}

/// Which copy of a text a script changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumIter, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum ScriptStage {
    /// A new message, as it is stored.
    Stored,
    #[default]
    Request,
    Display,
    /// The request and the display.
    Both,
}

/// What becomes of macros in the pattern.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumIter, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Substitution {
    #[default]
    None,
    Raw,
    Escaped,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct RegexScript {
    /// Unique within its list.
    pub id: String,
    pub name: String,
    pub enabled: bool,
    /// A bare pattern, or `/pattern/flags`.
    pub find: String,
    pub replace: String,
    /// Removed from every group that the replacement inserts.
    pub trim: Vec<String>,
    pub targets: Vec<ScriptTarget>,
    pub stage: ScriptStage,
    pub substitution: Substitution,
    pub min_depth: Option<f64>,
    pub max_depth: Option<f64>,
}

impl RegexScript {
    pub fn changes_request(&self) -> bool {
        matches!(self.stage, ScriptStage::Request | ScriptStage::Both)
    }

    pub fn reaches(&self, depth: f64) -> bool {
        self.min_depth.is_none_or(|min| min < -1.0 || depth >= min)
            && self.max_depth.is_none_or(|max| max < 0.0 || depth <= max)
    }
}
