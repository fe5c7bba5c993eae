//! What the tree lists. That is usually the preset, and otherwise a stand-in that is shaped like one, so that moving,
//! folding, finding and the editor work on it unchanged.

use super::saving::session::Session;
use crate::model::Preset;

#[derive(Default)]
pub enum Listing {
    #[default]
    Preset,
    /// The session's preset too, whose items are the files of a collection.
    Collection,
    /// A prompt file, with its inputs and the files that it includes.
    PromptFile(Preset),
    /// The lorebooks, cards, notes and the persona.
    SceneTexts(Preset),
}

impl Listing {
    pub fn items<'a>(&'a self, session: &'a Session) -> &'a Preset {
        match self {
            Self::Preset | Self::Collection => session.preset(),
            Self::PromptFile(stand_in) | Self::SceneTexts(stand_in) => stand_in,
        }
    }

    pub fn is_preset(&self) -> bool {
        matches!(self, Self::Preset)
    }

    pub fn is_scene_texts(&self) -> bool {
        matches!(self, Self::SceneTexts(_))
    }

    pub fn title(&self) -> &'static str {
        match self {
            Self::Preset => "Prompts",
            Self::Collection => "Files",
            Self::PromptFile(_) => "File and inputs",
            Self::SceneTexts(_) => "World Info and notes",
        }
    }
}
