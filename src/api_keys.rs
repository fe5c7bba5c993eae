//! Finds what looks like an API key in a text, so that no message or report quotes one.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// Stands for a value that may be a secret.
pub const HIDDEN: &str = "(hidden)";

/// The shapes in which providers issue their keys.
static KEY: LazyLock<Regex> = LazyLock::new(|| {
    let prefixed = r"(?:sk-|sk_live_|gsk_|xai-|pst-|hf_|gh[pousr]_|github_pat_|AIza|Bearer )[A-Za-z0-9_-]{20,}";
    Regex::new(&format!(
        r"{prefixed}(?:\.[A-Za-z0-9_-]{{10,}})*|AKIA[A-Z0-9]{{16}}"
    ))
    .expect("a valid pattern")
});

pub fn find(text: &str) -> impl Iterator<Item = Range<usize>> {
    KEY.find_iter(text)
        .filter(|found| !ends_in_word(&text[..found.start()]) && looks_random(found.as_str()))
        .map(|found| found.range())
}

/// Replaces each key with `HIDDEN`.
pub fn hide(text: &mut String) {
    let mut shown = String::new();
    let mut done = 0;
    for key in find(text) {
        shown += &text[done..key.start];
        shown += HIDDEN;
        done = key.end;
    }
    text.replace_range(..done, &shown);
}

/// The letter of an escape does not count: in a JSON file, a key at the start of a line follows `\n`.
fn ends_in_word(before: &str) -> bool {
    before.ends_with(|c: char| c.is_ascii_alphanumeric())
        && !before.ends_with("\\n")
        && !before.ends_with("\\t")
}

/// Tells a key from words joined by hyphens: past its prefix, a key has digits or both cases.
fn looks_random(key: &str) -> bool {
    let rest = &key[4..];
    let has_both_cases =
        rest.contains(|c: char| c.is_ascii_uppercase()) && rest[3..].contains(char::is_lowercase);
    has_both_cases || rest.contains(|c: char| c.is_ascii_digit())
}
