//! A preset on disk: its file or folder, its attachments and its overrides, and copies of it in other formats.

mod attachments;
pub mod container;
pub mod convert;
pub mod file;
mod folder;
pub mod overrides;
pub mod prompts_dir;
pub mod upgrade;
