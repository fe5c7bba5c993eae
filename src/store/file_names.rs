//! Names that users give to chats and presets.

use std::path::{Path, PathBuf};

use super::files::FileError;

/// SillyTavern strips these from a file's name, which would break the links to it.
const FORBIDDEN: &str = r#"/\:*?"<>|"#;

/// The path of a new file called `name`, beside `neighbour`. The name may end in the extension, or not.
pub fn renamed(neighbour: &Path, name: &str, extension: &str) -> Result<PathBuf, FileError> {
    let ending = if extension.is_empty() {
        String::new()
    } else {
        format!(".{extension}")
    };
    let name = name.trim();
    let name = name.strip_suffix(&ending).unwrap_or(name);
    if name.is_empty()
        || name.starts_with('.')
        || name.contains(|c: char| c.is_control() || FORBIDDEN.contains(c))
    {
        let message =
            format!("a name cannot be empty, start with a dot, or hold any of {FORBIDDEN}");
        return Err(FileError::new(name.as_ref(), message));
    }
    let path = neighbour.with_file_name(format!("{name}{ending}"));
    if path.symlink_metadata().is_ok() {
        return Err(FileError::new(
            &path,
            "it already exists; choose another name",
        ));
    }
    Ok(path)
}
