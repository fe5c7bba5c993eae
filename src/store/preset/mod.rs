//! A preset on disk: its file or folder, its attachments and its overrides, and copies of it in other formats.

mod attachments;
mod buffer_file;
pub mod collection;
pub mod container;
pub mod convert;
pub mod file;
mod folder;
pub mod folder_notices;
mod includes;
mod moves;
pub mod overrides;
pub mod prompts_dir;
mod saving;
pub mod text_files;
mod twins;
pub mod upgrade;
