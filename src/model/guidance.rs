//! SillyTavern's settings for CFG (classifier-free guidance), as far as they bear on a chat completion.

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Guidance {
    /// Its scale is not 1.
    pub is_on: bool,
    pub negative: String,
    pub positive: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GuidanceScope {
    Chat,
    Character,
    Global,
}

/// What a chat stores of it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ChatGuidance {
    pub own: Guidance,
    /// Each member of a group uses its own scale.
    pub is_by_member: bool,
    /// Whose prompts are joined to those that are in force.
    pub combined: Vec<GuidanceScope>,
    pub separator: Option<String>,
}
