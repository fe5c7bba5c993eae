//! The paths of a folder's files, and names that are safe on every system.

/// In bytes. File systems allow 255.
const MAX_NAME: usize = 120;
const WINDOWS_DEVICES: [&str; 6] = ["con", "prn", "aux", "nul", "com", "lpt"];

/// The directory and the name.
pub fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

pub fn joined(folder: &str, name: &str) -> String {
    if folder.is_empty() {
        name.to_owned()
    } else {
        format!("{folder}/{name}")
    }
}

/// The id that a row at this path has, unless the sidecar gives it another. It is the path without a file's ending.
pub fn own_id(path: &str, is_folder: bool) -> &str {
    match path.rsplit_once('.') {
        Some((stem, _)) if !is_folder => stem,
        _ => path,
    }
}

/// As much of `name` as any system takes in a file's name.
pub fn file_name(name: &str) -> String {
    let is_unsafe = |c: char| c.is_control() || r#"/\:*?"<>|"#.contains(c);
    let words: Vec<&str> = name
        .split(|c: char| is_unsafe(c) || c == ' ')
        .filter(|word| !word.is_empty())
        .collect();
    let name = words.join(" ");
    let name = name[..name.floor_char_boundary(MAX_NAME)].trim_matches(['.', ' ']);

    if name.is_empty() {
        "prompt".to_owned()
    } else if is_windows_device(name) {
        format!("_{name}")
    } else {
        name.to_owned()
    }
}

/// Windows keeps names such as `con` and `com1` for itself, with any ending.
fn is_windows_device(name: &str) -> bool {
    let (stem, _) = name.split_once('.').unwrap_or((name, ""));
    let device = stem.trim_end_matches(|c: char| c.is_ascii_digit());
    WINDOWS_DEVICES.contains(&device.to_lowercase().as_str())
}

/// The first of `stem`, `stem 2` and so on, each with `ending`, that is free.
pub fn free_path(stem: &str, ending: &str, mut is_free: impl FnMut(&str) -> bool) -> String {
    let mut path = format!("{stem}{ending}");
    let mut number = 1;
    while !is_free(&path) {
        number += 1;
        path = format!("{stem} {number}{ending}");
    }
    path
}
