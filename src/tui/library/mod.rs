//! Opening presets and scenes, and the commands that work on whole files.

pub mod convert;
pub mod import_export;
pub mod manage;
pub mod opening;
pub mod other_trees;
pub mod pickers;
pub mod resume;
