//! A plain line diff, for two files that cannot be compared as presets.

use similar::{DiffOp, DiffTag, group_diff_ops};

use super::{DiffLine, Mark};
use crate::myers;
use crate::visible;

/// How many unchanged lines stand around a change.
const CONTEXT: usize = 3;

/// The hunks of a unified diff, as git prints them.
pub fn unified(old: &str, new: &str) -> Vec<DiffLine> {
    let [old, new] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());

    let mut lines = Vec::new();
    for hunk in group_diff_ops(myers::diff(&old, &new), CONTEXT) {
        lines.push(vec![(Mark::Quiet, heading(&hunk))]);
        for op in hunk {
            if op.tag() == DiffTag::Equal {
                add(&mut lines, Mark::Plain, ' ', &old[op.old_range()]);
            } else {
                add(&mut lines, Mark::Removed, '-', &old[op.old_range()]);
                add(&mut lines, Mark::Added, '+', &new[op.new_range()]);
            }
        }
    }
    lines
}

fn heading(hunk: &[DiffOp]) -> String {
    let [old, new] = [DiffOp::old_range, DiffOp::new_range].map(|range_of| {
        let length: usize = hunk.iter().map(|op| range_of(op).len()).sum();
        let start = hunk.first().map_or(0, |op| range_of(op).start);
        format!("{},{length}", start + usize::from(length > 0))
    });
    format!("@@ -{old} +{new} @@")
}

fn add(lines: &mut Vec<DiffLine>, mark: Mark, sign: char, texts: &[&str]) {
    for text in texts {
        let shown = visible::lines(text.trim_end_matches(['\r', '\n']));
        lines.push(vec![(mark, format!("{sign}{shown}"))]);
        if !text.ends_with('\n') {
            lines.push(vec![(
                Mark::Quiet,
                r"\ No newline at end of file".to_owned(),
            )]);
        }
    }
}
