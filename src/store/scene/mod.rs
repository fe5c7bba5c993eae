//! The files of a scene: cards, groups, chats, lorebooks and tokenizers.

pub mod cards;
pub mod catalog;
pub mod chats;
pub mod load;
mod packs;
mod tokenizers;
pub mod trial;
