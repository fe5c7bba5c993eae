//! A group of characters that share one chat.

use strum::{Display, EnumIter, EnumString, FromRepr, VariantNames};

/// Whose cards are sent.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Display,
    EnumIter,
    EnumString,
    FromRepr,
    VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
pub enum GroupMode {
    #[default]
    Swap,
    Join,
    JoinWithMuted,
}

/// How those who reply are chosen. The order is that of SillyTavern's numbers.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Display,
    EnumIter,
    EnumString,
    FromRepr,
    VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub enum Strategy {
    #[default]
    Natural,
    List,
    Manual,
    Pooled,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Group {
    pub name: String,
    /// Card keys.
    pub muted: Vec<String>,
    pub mode: GroupMode,
    pub prefix: String,
    pub suffix: String,
    pub strategy: Strategy,
    /// In natural order, a member may answer their own message.
    pub allows_self_responses: bool,
}

impl Group {
    /// What several cards make without a group's file.
    pub fn of_loose_cards() -> Self {
        Self {
            strategy: Strategy::List,
            ..Self::default()
        }
    }
}
