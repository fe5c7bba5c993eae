//! A collection: a folder in which each prompt file is a request of its own. This says which files belong to it, which
//! of them go together, and what each prompt is called. Paths here are relative, with `/` between their parts.

mod codec;
mod members;
mod order;

pub use codec::{CollectionCodec, listing_text};
pub use members::{Member, SYSTEM_FILE, USER_FILE, is_pair, members, own_name};
pub use order::natural_order;

use crate::model::{PromptFileRole, PromptFormat};

/// The hidden folders in which tools keep their prompts.
const TOOL_FOLDERS: [&str; 3] = [".github", ".claude", ".cursor"];

/// What a file's name says about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    Prompt,
    /// A piece that other prompts include.
    Partial,
    Readme,
    Other,
}

impl FileKind {
    pub fn of_path(path: &str) -> Self {
        Self::of(path.rsplit('/').next().unwrap_or(path))
    }

    pub fn of(name: &str) -> Self {
        match PromptFileRole::of_name(name) {
            PromptFileRole::Neither => Self::Other,
            _ if name.to_lowercase().starts_with("readme.") => Self::Readme,
            PromptFileRole::Partial => Self::Partial,
            PromptFileRole::Prompt => Self::Prompt,
        }
    }
}

fn ending_length(name: &str) -> Option<usize> {
    let (ending, _) = PromptFormat::of_name(name)?;
    Some(ending.len())
}

/// Whether a collection passes over a file or a folder of this name without a word.
pub fn is_hidden(name: &str) -> bool {
    name.starts_with('.') && !TOOL_FOLDERS.contains(&name)
}

/// Whether a file of this name can change what a folder holds.
pub fn is_concerned_by(name: &str) -> bool {
    name == ".gitignore" || FileKind::of(name) != FileKind::Other
}
