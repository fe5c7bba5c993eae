//! A collection: a folder in which each prompt file is a request of its own. This says which files belong to it, which
//! of them go together, and what each prompt is called. Paths here are relative, with `/` between their parts.

mod members;
mod order;

pub use members::{Member, members, own_name};
pub use order::natural_order;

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
        let lower = name.to_lowercase();
        if ending_length(name).is_none() {
            Self::Other
        } else if lower.starts_with("readme.") {
            Self::Readme
        } else if lower.starts_with('_') && lower.ends_with(".prompt") {
            Self::Partial
        } else {
            Self::Prompt
        }
    }
}

fn ending_length(name: &str) -> Option<usize> {
    let lower = name.to_ascii_lowercase();
    [".md", ".j2", ".txt", ".prompt", ".prompty"]
        .into_iter()
        .find(|ending| lower.ends_with(ending))
        .map(str::len)
}

/// Whether a collection passes over a file or a folder of this name without a word.
pub fn is_hidden(name: &str) -> bool {
    name.starts_with('.') && !TOOL_FOLDERS.contains(&name)
}

/// Whether a file of this name can change what a folder holds.
pub fn is_concerned_by(name: &str) -> bool {
    name == ".gitignore" || FileKind::of(name) != FileKind::Other
}
