//! Unsaved work and its way to the disk: undo, saves, drafts and conflicts.

pub mod conflicts;
mod delta;
pub mod draft_writer;
pub mod drafts;
pub mod earlier_saves;
pub mod files;
pub mod history;
pub mod review;
pub mod saved_state;
pub mod scene_files;
pub mod session;
pub mod summary;
pub mod undo;
