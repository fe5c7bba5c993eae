//! Completes a path that is being typed.

use std::path::{Path, is_separator};

use super::{expand_home, files};

pub struct PathCompletion<'a> {
    /// What was typed, up to and with its last separator.
    pub folder: &'a str,
    /// The entries of that folder that begin like the rest, in any case. A folder's name ends in a slash.
    pub names: Vec<String>,
}

impl<'a> PathCompletion<'a> {
    pub fn of(typed: &'a str) -> Self {
        let (folder, start) = typed.split_at(typed.rfind(is_separator).map_or(0, |at| at + 1));
        let start = start.to_lowercase();
        let listed = Path::new(".").join(expand_home(Path::new(folder)));

        let mut names = Vec::new();
        for path in files::entries(&listed) {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let is_hidden = name.starts_with('.') && start.is_empty();
            if !is_hidden && name.to_lowercase().starts_with(&start) {
                let slash = if path.is_dir() { "/" } else { "" };
                names.push(format!("{name}{slash}"));
            }
        }
        Self { folder, names }
    }

    /// The path, as far as all the names agree.
    pub fn common_path(&self) -> String {
        let mut common = self.names.first().map_or("", String::as_str);
        for name in &self.names {
            while !name.starts_with(common) {
                common = &common[..common.floor_char_boundary(common.len() - 1)];
            }
        }
        format!("{}{common}", self.folder)
    }
}
