//! Checks the names that users give to chats and presets.

use std::path::{Path, PathBuf};

use super::files::FileError;

/// SillyTavern strips these from a file's name, which would break the links to it.
const FORBIDDEN: &str = r#"/\:*?"<>|"#;

/// The path of a new file called `name`, beside `neighbour`. The name may end in the extension, or not.
pub fn unused_path(neighbour: &Path, name: &str, extension: &str) -> Result<PathBuf, FileError> {
    let ending = if extension.is_empty() {
        String::new()
    } else {
        format!(".{extension}")
    };
    let name = name.trim();
    let name = name.strip_suffix(&ending).unwrap_or(name);

    let has_bad_character = name.contains(|c: char| c.is_control() || FORBIDDEN.contains(c));
    if name.is_empty() || name.starts_with('.') || has_bad_character {
        let message =
            format!("a name cannot be empty, start with a dot, or hold any of {FORBIDDEN}");
        return Err(FileError::new(name.as_ref(), message));
    }

    let path = neighbour.with_file_name(format!("{name}{ending}"));
    if path.symlink_metadata().is_ok() {
        let message = "it already exists; choose another name";
        return Err(FileError::new(&path, message));
    }
    Ok(path)
}
