//! Unsaved work and its way to the disk: undo, saves, drafts and conflicts.

pub mod conflicts;
pub mod draft_writer;
pub mod files;
pub mod session;
