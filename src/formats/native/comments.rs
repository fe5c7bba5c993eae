//! The comments in a TOML preset, which an upgrade has to carry along or report as lost.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashSet;

use crate::formats::encoding::with_line_ends_of;
use crate::formats::unread::VersionTexts;
use crate::upgrade::merge_texts;

/// A string or a comment. Strings come first, so that a # inside one is passed over.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?s:"""(?:[^\\]|\\.)*?"{3,5}|'''.*?'{3,5})|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|#.*"#;
    Regex::new(pattern).expect("a valid pattern")
});

/// The new text with the user's changes to it. The files are merged as plain text, which keeps their comments.
pub fn merged(VersionTexts { old, mine, new }: VersionTexts) -> String {
    let Some(old) = old else {
        return new.to_owned();
    };
    if old == new {
        return mine.to_owned();
    }

    let [old, mine, plain] = [old, mine, new].map(|text| text.replace("\r\n", "\n"));
    let [merged, _] = merge_texts(&old, &mine, &plain);
    with_line_ends_of(new, &merged)
}

/// The comments that the user added to `old`, and that `written` lacks.
pub fn lost_comments(old: Option<&str>, mine: &str, written: &str) -> Vec<String> {
    let known: FxHashSet<&str> = old
        .into_iter()
        .chain([written])
        .flat_map(comments)
        .collect();
    comments(mine)
        .filter(|comment| !known.contains(comment))
        .map(str::to_owned)
        .collect()
}

fn comments(text: &str) -> impl Iterator<Item = &str> {
    TOKEN
        .find_iter(text)
        .map(|token| token.as_str().trim_end())
        .filter(|token| token.starts_with('#'))
}
