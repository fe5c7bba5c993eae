//! What promptree keeps for itself between runs, away from the user's files.

pub mod addresses;
pub mod bookmarks;
pub mod clipboard;
pub mod dialog_text;
pub mod drafts;
pub mod replies;
pub mod snapshot;
