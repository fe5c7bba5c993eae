//! Merges two sides' edits of one text: by line, and by word where both changed the same lines.

use std::ops::Range;

use super::text_diff::{Hunk, changed_words, hunks, is_spaces, lines};

/// Makes both sides' edits in two texts. The first has mine where they clash and the second has theirs, so the two
/// are equal if nothing clashes.
pub fn merge_texts(base: &str, mine: &str, theirs: &str) -> [String; 2] {
    TextMerge {
        base,
        sides: [mine, theirs],
        unit: MergeUnit::Line,
    }
    .run()
}

#[derive(Clone, Copy, PartialEq)]
enum MergeUnit {
    Line,
    Word,
}

/// One change that one side made to the base.
struct SideEdit {
    /// 0 is mine and 1 is theirs.
    side: usize,
    hunk: Hunk,
}

struct TextMerge<'a> {
    base: &'a str,
    sides: [&'a str; 2],
    unit: MergeUnit,
}

impl TextMerge<'_> {
    fn run(&self) -> [String; 2] {
        let edits = self.edits();
        let mut merged = [String::new(), String::new()];
        let mut done = 0;

        let mut rest = edits.as_slice();
        while !rest.is_empty() {
            let (count, span) = self.first_cluster(rest);
            let (cluster, later) = rest.split_at(count);
            for (text, part) in merged.iter_mut().zip(self.merge_cluster(cluster, &span)) {
                text.push_str(&self.base[done..span.start]);
                text.push_str(&part);
            }
            done = span.end;
            rest = later;
        }
        merged.map(|text| text + &self.base[done..])
    }

    /// Both sides' edits, in the order of the base.
    fn edits(&self) -> Vec<SideEdit> {
        let mut edits = Vec::new();
        for (side, text) in self.sides.into_iter().enumerate() {
            let changes = match self.unit {
                MergeUnit::Line => hunks(&lines(self.base), &lines(text)),
                MergeUnit::Word => changed_words(self.base, text),
            };
            edits.extend(changes.into_iter().map(|hunk| SideEdit { side, hunk }));
        }
        edits.sort_by_key(|edit| (edit.hunk.old.start, edit.hunk.old.end));
        edits
    }

    /// How many of the first edits have to be looked at together, and the part of the base that they cover.
    fn first_cluster(&self, edits: &[SideEdit]) -> (usize, Range<usize>) {
        let mut furthest = &edits[0];
        let mut count = 1;
        for edit in &edits[1..] {
            if !self.interfere(furthest, edit) {
                break;
            }
            if edit.hunk.old.end >= furthest.hunk.old.end {
                furthest = edit;
            }
            count += 1;
        }
        (count, edits[0].hunk.old.start..furthest.hunk.old.end)
    }

    /// Edits interfere if they overlap. Also, two additions at one place have no order, and a word that is added
    /// beside a changed one may no longer make sense.
    fn interfere(&self, first: &SideEdit, second: &SideEdit) -> bool {
        let Some(between) = self.base.get(first.hunk.old.end..second.hunk.old.start) else {
            return true;
        };

        let is_near =
            self.unit == MergeUnit::Word && first.side != second.side && is_spaces(between);
        match (self.addition(first), self.addition(second)) {
            (Some(_), Some(_)) => between.is_empty() || is_near,
            (Some(added), None) => is_near && !added.ends_with('\n'),
            (None, Some(added)) => {
                let changed = &self.base[first.hunk.old.clone()];
                is_near && !added.starts_with('\n') && !changed.ends_with('\n')
            }
            (None, None) => false,
        }
    }

    /// The text that an edit adds, if it takes nothing away.
    fn addition(&self, edit: &SideEdit) -> Option<&str> {
        if edit.hunk.old.is_empty() {
            Some(&self.sides[edit.side][edit.hunk.new.clone()])
        } else {
            None
        }
    }

    /// What takes the place of `span` in each of the two results.
    fn merge_cluster(&self, cluster: &[SideEdit], span: &Range<usize>) -> [String; 2] {
        let [mine, theirs] = [0, 1].map(|side| self.version(side, cluster, span));
        match (mine, theirs, self.unit) {
            (Some(mine), Some(theirs), MergeUnit::Line) if mine != theirs => TextMerge {
                base: &self.base[span.clone()],
                sides: [mine, theirs],
                unit: MergeUnit::Word,
            }
            .run(),
            (Some(mine), Some(theirs), _) => [mine.to_owned(), theirs.to_owned()],
            _ => {
                let only = mine.or(theirs).unwrap_or_default();
                [only.to_owned(), only.to_owned()]
            }
        }
    }

    /// What one side has in place of `span`, if it edited anything there.
    fn version(&self, side: usize, cluster: &[SideEdit], span: &Range<usize>) -> Option<&str> {
        let first = &cluster.iter().find(|edit| edit.side == side)?.hunk;
        let last = &cluster.iter().rfind(|edit| edit.side == side)?.hunk;
        let start = first.new.start - (first.old.start - span.start);
        let end = last.new.end + (span.end - last.old.end);
        Some(&self.sides[side][start..end])
    }
}
