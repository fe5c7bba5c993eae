//! What an item looks for in the chat.

use std::fmt;

use strum::{Display, EnumIter, EnumString};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Condition {
    pub pattern: String,
    pub is_regex: bool,
    pub case_sensitive: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumIter, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Matching {
    #[default]
    Any,
    All,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scan {
    #[default]
    Chat,
    Last,
    LastUser,
    Latest(usize),
}

/// When an item is sent or, for a replace item, what it looks for. `None` follows the preset's default.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Rule {
    pub when: Vec<Condition>,
    pub matching: Option<Matching>,
    pub scan: Option<Scan>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Replacing {
    pub all: bool,
    pub request: bool,
    pub display: bool,
}

/// A keyword in quotes, or a regex between slashes.
impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mark = if self.is_regex { '/' } else { '"' };
        write!(f, "{mark}{}{mark}", self.pattern)
    }
}

impl fmt::Display for Scan {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Chat => f.write_str("the whole chat"),
            Self::Last | Self::Latest(1) => f.write_str("the last message"),
            Self::LastUser => f.write_str("the user's last message"),
            Self::Latest(count) => write!(f, "the last {count} messages"),
        }
    }
}
