//! The files of a scene: cards, groups, chats, lorebooks and tokenizers.

pub mod cards;
pub mod catalog;
mod chat_convert;
mod chat_links;
pub mod chats;
pub mod entries;
pub mod fields;
pub mod file;
pub mod load;
mod packs;
mod tokenizers;
pub mod trial;
