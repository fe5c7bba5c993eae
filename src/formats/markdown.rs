//! A markdown file that is one prompt's text, and nothing else.

use super::Decoded;
use super::encoding::with_line_ends_of;

/// The file's text with LF line ends, and without its final one.
pub fn read(file: &Decoded) -> String {
    let mut text = file.text.replace("\r\n", "\n");
    if text.ends_with('\n') {
        text.pop();
    }
    text
}

/// A file that reads as `text`, with the line ends and the final newline of the one it replaces.
pub fn write(text: &str, replaced: &Decoded) -> String {
    let mut written = text.replace("\r\n", "\n");
    if replaced.text.is_empty() || replaced.text.ends_with('\n') || text.ends_with('\n') {
        written.push('\n');
    }
    with_line_ends_of(&replaced.text, &written)
}

/// Whether a file can be written that reads as exactly `text`.
pub fn can_hold(text: &str) -> bool {
    !(text.contains("\r\n")
        || text.contains('\0')
        || text.ends_with('\r')
        || text.starts_with('\u{feff}'))
}
