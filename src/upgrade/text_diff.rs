//! Finds where two texts differ: by line, then by word.

use std::ops::Range;

use similar::DiffTag;

use crate::myers;

/// A stretch with more words than this counts as rewritten whole, which keeps the work linear.
const MAX_WORDS: usize = 20_000;
/// The length in bytes from which a stretch is compared by sentence before it is compared by word.
const LONG_STRETCH: usize = 2000;

/// Bytes of the old text, and the bytes of the new one that stand in their place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hunk {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// Scripts that put no space between words are taken a character at a time.
fn joins_word(c: char) -> bool {
    c.is_alphanumeric()
        && !matches!(c, '\u{e00}'..='\u{eff}' | '\u{2e80}'..='\u{9fff}' | '\u{f900}'..='\u{faff}')
}

/// Splits a text into words, and each other character alone.
pub fn words(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let first = text.chars().next()?;
        let end = if joins_word(first) {
            text.find(|c| !joins_word(c)).unwrap_or(text.len())
        } else {
            first.len_utf8()
        };
        let (word, rest) = text.split_at(end);
        text = rest;
        Some(word)
    })
}

pub fn lines(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

fn sentences(text: &str) -> Vec<&str> {
    text.split_inclusive(['\n', '.', ',', ';', '>', '}', '。', '，'])
        .collect()
}

/// Compares two texts that are given in pieces. Changes that touch are one hunk.
pub fn hunks(old: &[&str], new: &[&str]) -> Vec<Hunk> {
    let mut hunks: Vec<Hunk> = Vec::new();
    let mut old_end = 0;
    let mut new_end = 0;
    for op in myers::diff(old, new) {
        let (old_start, new_start) = (old_end, new_end);
        old_end += total_length(&old[op.old_range()]);
        new_end += total_length(&new[op.new_range()]);
        if op.tag() == DiffTag::Equal {
            continue;
        }

        match hunks.last_mut() {
            Some(last) if last.old.end == old_start => {
                last.old.end = old_end;
                last.new.end = new_end;
            }
            _ => hunks.push(Hunk {
                old: old_start..old_end,
                new: new_start..new_end,
            }),
        }
    }
    hunks
}

fn total_length(pieces: &[&str]) -> usize {
    pieces.iter().map(|piece| piece.len()).sum()
}

/// Replaces each coarse hunk with those that `compare` finds inside it.
fn refined(
    old: &str,
    new: &str,
    coarse: Vec<Hunk>,
    compare: fn(&str, &str) -> Vec<Hunk>,
) -> Vec<Hunk> {
    let mut fine = Vec::new();
    for outer in coarse {
        if outer.old.is_empty() || outer.new.is_empty() {
            fine.push(outer);
            continue;
        }
        for inner in compare(&old[outer.old.clone()], &new[outer.new.clone()]) {
            fine.push(Hunk {
                old: outer.old.start + inner.old.start..outer.old.start + inner.old.end,
                new: outer.new.start + inner.new.start..outer.new.start + inner.new.end,
            });
        }
    }
    fine
}

/// A long stretch is compared by sentence first, which is much quicker.
fn within_lines(old: &str, new: &str) -> Vec<Hunk> {
    if old.len().max(new.len()) < LONG_STRETCH {
        return by_word(old, new);
    }
    refined(old, new, hunks(&sentences(old), &sentences(new)), by_word)
}

fn by_word(old: &str, new: &str) -> Vec<Hunk> {
    let pieces = |text| words(text).take(MAX_WORDS + 1).collect::<Vec<_>>();
    let (was, is) = (pieces(old), pieces(new));
    if was.len().max(is.len()) > MAX_WORDS {
        return vec![Hunk {
            old: 0..old.len(),
            new: 0..new.len(),
        }];
    }
    hunks(&was, &is)
}

/// The words that differ. Changes with only spaces between them are one change.
pub fn changed_words(old: &str, new: &str) -> Vec<Hunk> {
    let mut changes: Vec<Hunk> = Vec::new();
    for hunk in refined(old, new, hunks(&lines(old), &lines(new)), within_lines) {
        match changes.last_mut() {
            Some(last) if is_spaces(&old[last.old.end..hunk.old.start]) => {
                last.old.end = hunk.old.end;
                last.new.end = hunk.new.end;
            }
            _ => changes.push(hunk),
        }
    }
    changes
}

pub fn is_spaces(text: &str) -> bool {
    text.bytes().all(|byte| byte == b' ')
}
