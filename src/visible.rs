//! Makes a stranger's text safe to put on a terminal.

use std::borrow::Cow;

use crate::javascript;

/// What to show in place of a character that would command the terminal or reorder the text around it.
pub fn mark(c: char) -> Option<String> {
    match c {
        '\0'..='\x1f' | '\x7f' => Some(format!("^{}", char::from(c as u8 ^ 0x40))),
        '\u{80}'..='\u{9f}'
        | '\u{61c}'
        | '\u{200e}'
        | '\u{200f}'
        | '\u{2028}'..='\u{202e}'
        | '\u{2066}'..='\u{2069}' => Some(format!("<{:04X}>", u32::from(c))),
        _ => javascript::half_of(c).map(|half| format!("<{half:04X}>")),
    }
}

fn marked(text: &str, is_kept: impl Fn(char) -> bool) -> Cow<'_, str> {
    let mark = |c: char| mark(c).filter(|_| !is_kept(c));
    if text.chars().all(|c| mark(c).is_none()) {
        text.into()
    } else {
        text.chars()
            .map(|c| mark(c).unwrap_or_else(|| c.into()))
            .collect()
    }
}

/// For a name or a message, which stays on one line.
pub fn line(text: &str) -> Cow<'_, str> {
    marked(text, |_| false)
}

/// For a prompt's text, which keeps its line breaks and tabs.
pub fn lines(text: &str) -> Cow<'_, str> {
    marked(text, |c| c == '\n' || c == '\t')
}

/// For JSON text, which stays valid and means the same.
pub fn json(text: &str) -> Cow<'_, str> {
    let is_unsafe = |c: char| c > '~' && mark(c).is_some();
    let escaped = |c: char| {
        if is_unsafe(c) {
            format!(
                "\\u{:04x}",
                javascript::half_of(c).map_or(c.into(), u32::from)
            )
        } else {
            c.into()
        }
    };
    if text.contains(is_unsafe) {
        text.chars().map(escaped).collect()
    } else {
        text.into()
    }
}
