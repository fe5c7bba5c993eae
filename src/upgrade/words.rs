//! Where two texts differ, and the merge of two edits of one text: by line, then by word.

use std::ops::Range;

use similar::DiffTag;

use crate::myers;

/// A stretch with more words than this counts as rewritten whole, which keeps the work linear.
const MAX_WORDS: usize = 20_000;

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

/// Words, and each other character alone.
pub fn words(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let first = text.chars().next()?;
        let end = if joins_word(first) {
            text.find(|c| !joins_word(c)).unwrap_or(text.len())
        } else {
            first.len_utf8()
        };
        let word;
        (word, text) = text.split_at(end);
        Some(word)
    })
}

fn lines(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

fn sentences(text: &str) -> Vec<&str> {
    text.split_inclusive(['\n', '.', ',', ';', '>', '}', '。', '，'])
        .collect()
}

fn hunks(old: &[&str], new: &[&str]) -> Vec<Hunk> {
    let (mut old_at, mut new_at, mut hunks) = (0, 0, Vec::<Hunk>::new());
    for op in myers::diff(old, new) {
        let pass = |at: &mut usize, pieces: &[&str]| {
            let end = *at + pieces.iter().map(|piece| piece.len()).sum::<usize>();
            std::mem::replace(at, end)..end
        };
        let hunk = Hunk {
            old: pass(&mut old_at, &old[op.old_range()]),
            new: pass(&mut new_at, &new[op.new_range()]),
        };
        match hunks.last_mut() {
            _ if op.tag() == DiffTag::Equal => {}
            Some(last) if last.old.end == hunk.old.start => {
                (last.old.end, last.new.end) = (old_at, new_at)
            }
            _ => hunks.push(hunk),
        }
    }
    hunks
}

/// Looks closer at each hunk.
fn refined(
    old: &str,
    new: &str,
    coarse: Vec<Hunk>,
    closer: impl Fn(&str, &str) -> Vec<Hunk>,
) -> Vec<Hunk> {
    let shifted = |range: Range<usize>, by: usize| range.start + by..range.end + by;
    let refine = |outer: Hunk| {
        if outer.old.is_empty() || outer.new.is_empty() {
            return vec![outer];
        }
        let inner = closer(&old[outer.old.clone()], &new[outer.new.clone()]).into_iter();
        inner
            .map(|hunk| Hunk {
                old: shifted(hunk.old, outer.old.start),
                new: shifted(hunk.new, outer.new.start),
            })
            .collect()
    };
    coarse.into_iter().flat_map(refine).collect()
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
    let closer = |old: &str, new: &str| match old.len().max(new.len()) {
        ..2000 => by_word(old, new),
        _ => refined(old, new, hunks(&sentences(old), &sentences(new)), by_word),
    };
    let mut found = refined(old, new, hunks(&lines(old), &lines(new)), closer);
    found.dedup_by(|next, last| {
        let joins = is_spaces(&old[last.old.end..next.old.start]);
        if joins {
            (last.old.end, last.new.end) = (next.old.end, next.new.end);
        }
        joins
    });
    found
}

fn is_spaces(text: &str) -> bool {
    text.bytes().all(|byte| byte == b' ')
}

/// Both edits in one text: with mine where they clash, and with theirs. The two are equal if nothing clashes.
pub fn merge_texts(base: &str, mine: &str, theirs: &str) -> [String; 2] {
    let base_lines = lines(base);
    let edits = [mine, theirs].map(|side| hunks(&base_lines, &lines(side)));
    weave([base, mine, theirs], edits, false, |base, mine, theirs| {
        let edits = [mine, theirs].map(|side| changed_words(base, side));
        weave([base, mine, theirs], edits, true, |_, mine, theirs| {
            [mine, theirs].map(str::to_owned)
        })
    })
}

/// Makes both sides' edits, and asks `settle` about each stretch that both edited differently.
fn weave(
    [base, mine, theirs]: [&str; 3],
    edits: [Vec<Hunk>; 2],
    is_within_lines: bool,
    settle: impl Fn(&str, &str, &str) -> [String; 2],
) -> [String; 2] {
    let sides = [mine, theirs];
    let mut edits: Vec<(usize, Hunk)> = edits
        .into_iter()
        .enumerate()
        .flat_map(|(side, hunks)| hunks.into_iter().map(move |hunk| (side, hunk)))
        .collect();
    edits.sort_by_key(|(_, hunk)| (hunk.old.start, hunk.old.end));
    // Two additions at one place have no order, and a word added beside a changed one may no longer make sense.
    let meet = |first: &(usize, Hunk), second: &(usize, Hunk)| {
        let Some(between) = base.get(first.1.old.end..second.1.old.start) else {
            return true;
        };
        let added = |(side, hunk): &(usize, Hunk)| {
            hunk.old.is_empty().then(|| &sides[*side][hunk.new.clone()])
        };
        let is_near = is_within_lines && first.0 != second.0 && is_spaces(between);
        match (added(first), added(second)) {
            (Some(_), Some(_)) => between.is_empty() || is_near,
            (Some(added), None) => is_near && !added.ends_with('\n'),
            (None, Some(added)) => {
                is_near && !added.starts_with('\n') && !base[first.1.old.clone()].ends_with('\n')
            }
            (None, None) => false,
        }
    };
    let (mut merged, mut done, mut rest) = ([String::new(), String::new()], 0, &edits[..]);
    while let Some(mut furthest) = rest.first() {
        let joins = |edit| {
            let joins = meet(furthest, edit);
            furthest = if joins && edit.1.old.end >= furthest.1.old.end {
                edit
            } else {
                furthest
            };
            joins
        };
        let count = 1 + rest[1..]
            .iter()
            .map(joins)
            .take_while(|&joins| joins)
            .count();
        let group;
        (group, rest) = rest.split_at(count);
        let span = group[0].1.old.start..furthest.1.old.end;
        let version = |side: usize| {
            let own = || {
                group
                    .iter()
                    .filter(|(of, _)| *of == side)
                    .map(|(_, hunk)| hunk)
            };
            let (first, last) = (own().next()?, own().next_back()?);
            Some(
                &sides[side][first.new.start - (first.old.start - span.start)
                    ..last.new.end + (span.end - last.old.end)],
            )
        };
        let settled = match (version(0), version(1)) {
            (Some(mine), Some(theirs)) if mine != theirs => {
                settle(&base[span.clone()], mine, theirs)
            }
            (mine, theirs) => [mine.or(theirs).unwrap_or_default(); 2].map(str::to_owned),
        };
        merged
            .iter_mut()
            .zip(&settled)
            .for_each(|(text, settled)| text.extend([&base[done..span.start], settled]));
        done = span.end;
    }
    merged.map(|text| text + &base[done..])
}
