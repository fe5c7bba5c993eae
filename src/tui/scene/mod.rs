//! What the preset is previewed with: cards, groups, chats and the scene's options.

pub mod card_prompts;
pub mod cards;
pub mod chats;
pub mod group;
pub mod options;
