//! A group of characters that share one chat.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::FromRepr)]
pub enum GroupMode {
    #[default]
    Swap,
    Join,
    JoinWithMuted,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Group {
    pub name: String,
    /// Card keys.
    pub muted: Vec<String>,
    pub mode: GroupMode,
    pub prefix: String,
    pub suffix: String,
}
