//! Makes untrusted text safe to put on a terminal, by showing its control characters.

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

/// The text with a mark in place of each unsafe character, except those in `kept`.
fn marked<'a>(text: &'a str, kept: &[char]) -> Cow<'a, str> {
    if !text.contains(|c| mark(c).is_some() && !kept.contains(&c)) {
        return text.into();
    }

    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        match mark(c) {
            Some(mark) if !kept.contains(&c) => shown.push_str(&mark),
            _ => shown.push(c),
        }
    }
    shown.into()
}

/// For a name or a message, which stays on one line.
pub fn line(text: &str) -> Cow<'_, str> {
    marked(text, &[])
}

/// For a prompt's text, which keeps its line breaks and tabs.
pub fn lines(text: &str) -> Cow<'_, str> {
    marked(text, &['\n', '\t'])
}

/// For JSON text, which stays valid and means the same.
pub fn json(text: &str) -> Cow<'_, str> {
    let is_unsafe = |c: char| c > '~' && mark(c).is_some();
    if !text.contains(is_unsafe) {
        return text.into();
    }

    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if !is_unsafe(c) {
            escaped.push(c);
            continue;
        }
        let code = match javascript::half_of(c) {
            Some(surrogate) => u32::from(surrogate),
            None => u32::from(c),
        };
        escaped.push_str(&format!("\\u{code:04x}"));
    }
    escaped.into()
}
