//! A markdown file that is one prompt's text, and nothing else.

use super::Decoded;
use super::encoding::with_line_ends_of;

pub fn read(file: &Decoded) -> String {
    let mut text = file.text.replace("\r\n", "\n");
    text.truncate(text.strip_suffix('\n').map_or(text.len(), str::len));
    text
}

/// A file that reads as `text`, in the manner of the one it replaces.
pub fn write(text: &str, replaced: &Decoded) -> String {
    let ends_line =
        replaced.text.is_empty() || replaced.text.ends_with('\n') || text.ends_with('\n');
    with_line_ends_of(
        &replaced.text,
        &(text.replace("\r\n", "\n") + if ends_line { "\n" } else { "" }),
    )
}

/// Whether a file can be written that reads as exactly `text`.
pub fn can_hold(text: &str) -> bool {
    !(text.contains("\r\n")
        || text.contains('\0')
        || text.ends_with('\r')
        || text.starts_with('\u{feff}'))
}
