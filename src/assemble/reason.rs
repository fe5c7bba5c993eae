//! The reasons for which a text is sent or left out, and the words that explain them.

/// What became of an item or a chat message.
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
    #[strum(serialize = "no value")]
    NoValue,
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
    /// A message of tool calls, where none are sent.
    #[strum(serialize = "tools off")]
    ToolCallsOff,
    #[strum(serialize = "displaced")]
    Displaced,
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
            Self::NoValue => "The input has no value.",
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
            Self::ToolCallsOff => {
                "Tool calls are sent only with function calling on, and with a provider and a post-processing that take them."
            }
            Self::Displaced => "SillyTavern puts the examples in its place.",
            Self::Replaced => "This is the reply that is being written again.",
            Self::LeftOut => "Its speaker's messages are left out.",
            Self::NotAdmitted => {
                "NovelAI takes only characters, memories, examples and the chat. A category lets it in."
            }
            Self::BeforeReset => "It holds the reset marker, or comes before it.",
        }
    }
}

/// What became of a lorebook entry.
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
    #[strum(to_string = "replaced by a later entry with the same uid")]
    SameUid,
    #[strum(to_string = "lost its probability roll")]
    LostRoll,
    #[strum(to_string = "over the World Info budget")]
    OverBudget,
    #[strum(to_string = "active, but has no text")]
    Empty,
    #[strum(to_string = "active, but has no position")]
    Unplaced,
}
