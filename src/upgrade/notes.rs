//! What an upgrade tells the user about the things that it settled by itself.

use crate::api_keys;
use crate::model::ItemId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumIter, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum NoteTopic {
    /// The presets hardly look like versions of one.
    Unrelated,
    Added,
    Removed,
    /// Paired by likeness alone.
    Guessed,
    Kept,
    Merged,
    /// Changed so that something else still holds.
    Adjusted,
    NotCarried,
}

impl NoteTopic {
    pub fn heading(self) -> &'static str {
        match self {
            Self::Unrelated => "Warning",
            Self::Added => "New from the author",
            Self::Removed => "Removed by the author",
            Self::Guessed => "Matched by likeness",
            Self::Kept => "Yours, kept",
            Self::Merged => "Merged from both sides",
            Self::Adjusted => "Adjusted",
            Self::NotCarried => "Not carried over",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct UpgradeNote {
    pub topic: NoteTopic,
    pub item: Option<ItemId>,
    pub message: String,
}

impl UpgradeNote {
    pub fn new(topic: NoteTopic, item: Option<&ItemId>, mut message: String) -> Self {
        api_keys::hide(&mut message);
        Self {
            topic,
            item: item.cloned(),
            message,
        }
    }
}
