//! Cuts two versions of a text down to the words that changed.

use super::listing::indented_lines;
use super::{DiffLine, Mark};
use crate::upgrade::changed_words;

/// How many bytes are kept on each side of a change within a line.
const CONTEXT: usize = 50;

/// `[-old-]{+new+}` for each change, with a little of its line around it.
pub fn excerpt(indent: &str, old: &str, new: &str) -> Vec<DiffLine> {
    let mut spans = Vec::new();
    let mut done = 0;
    for hunk in changed_words(old, new) {
        let same = &old[done..hunk.old.start];
        if spans.is_empty() {
            spans.extend(context_before(same));
        } else if same.len() <= 2 * CONTEXT && !same.contains('\n') {
            spans.push((Mark::Plain, same));
        } else {
            spans.extend(context_after(same));
            spans.extend(context_before(same));
        }

        done = hunk.old.end;
        spans.extend(bracketed(Mark::Removed, "[-", &old[hunk.old], "-]"));
        spans.extend(bracketed(Mark::Added, "{+", &new[hunk.new], "+}"));
    }

    let ends_with_whole_lines = matches!(spans.last(), Some((Mark::Added | Mark::Removed, "\n")));
    if !ends_with_whole_lines {
        spans.extend(context_after(&old[done..]));
    }
    indented_lines(indent, spans)
}

fn bracketed<'a>(mark: Mark, open: &'a str, text: &'a str, close: &'a str) -> Vec<(Mark, &'a str)> {
    if text.is_empty() {
        return Vec::new();
    }

    // Whole lines are closed before their last break, so that the next line does not seem changed.
    let (text, end) = match text.strip_suffix('\n') {
        Some(lines) if !lines.is_empty() => (lines, "\n"),
        _ => (text, ""),
    };
    vec![(mark, open), (mark, text), (mark, close), (mark, end)]
}

/// The start of the unchanged text that follows a change, up to the end of its line.
fn context_after(same: &str) -> [(Mark, &str); 2] {
    let line = same.split('\n').next().unwrap_or_default();
    let kept = &line[..line.floor_char_boundary(CONTEXT)];
    let end = if kept.len() < line.len() {
        "…\n"
    } else {
        "\n"
    };
    [
        (Mark::Plain, kept.trim_end_matches('\r')),
        (Mark::Quiet, end),
    ]
}

/// The end of the unchanged text that comes before a change, from the start of its line.
fn context_before(same: &str) -> [(Mark, &str); 2] {
    let line = same.rsplit('\n').next().unwrap_or_default();
    let kept = &line[line.ceil_char_boundary(line.len().saturating_sub(CONTEXT))..];
    let start = if kept.len() < line.len() { "…" } else { "" };
    [(Mark::Quiet, start), (Mark::Plain, kept)]
}
