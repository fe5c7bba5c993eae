//! What promptree keeps for itself between runs, away from the user's files.

pub mod bookmarks;
pub mod clipboard;
pub mod dialog_text;
pub mod drafts;
pub mod snapshot;
