//! Reports what has happened to a prompt's text by accident: an unfinished merge, a lost slot or an emptied file.
//!
//! The request can be built all the same, so these are warnings here. `check` and `budget` fail on them.

use std::ops::Range;

use memchr::memmem;

use super::Reason;
use super::run::AssemblyRun;
use crate::model::{Diagnostic, Item, Kind, Preset, ProblemCode, RenderedPart, Severity};

const CONFLICT_START: &str = "<<<<<<< ";
/// Prompts for coding models teach an edit format that borrows git's markers, with these words after them.
const EDIT_FORMAT_LABELS: [&str; 2] = ["SEARCH", "ORIGINAL"];

pub fn report(run: &mut AssemblyRun) {
    let preset = run.preset;
    let mut found = Vec::new();
    for (index, item) in preset.items.iter().enumerate() {
        let is_off = matches!(
            run.ledger.items[index],
            Reason::Off | Reason::FolderOff | Reason::Unused
        );
        if !is_off && (item.has_text() || item.kind == Kind::Include) {
            found.extend(conflict(item));
            found.extend(lost_slots(item));
        }
    }
    found.extend(empty_file(preset));
    if found.is_empty() {
        return;
    }

    preset.drop_silenced(&mut found);
    for problem in found {
        run.report(problem.with_severity(Severity::Warning));
    }
}

fn empty_file(preset: &Preset) -> Option<Diagnostic> {
    let rendered = preset.rendered()?;
    if rendered.is_broken
        || rendered
            .parts
            .iter()
            .any(|part| *part != RenderedPart::Chat)
    {
        return None;
    }
    let problem = Diagnostic::new(
        ProblemCode::NothingToCount,
        "the file makes no message; write one, or remove the file",
    );
    Some(problem.about(&preset.items[0].id))
}

fn conflict(item: &Item) -> Option<Diagnostic> {
    let (place, is_in_code) = first_conflict(item.text_in_force())?;
    let problem = if is_in_code {
        let message = "git's conflict markers stand in a code block; finish the merge, unless they are an example";
        Diagnostic::new(ProblemCode::ConflictInCode, message)
    } else {
        let message = "git's conflict markers are sent with both sides; finish the merge";
        Diagnostic::new(ProblemCode::MergeConflict, message)
    };
    Some(problem.about(&item.id).at(place))
}

/// The opening line of a whole conflict, and whether it is in a code block. One outside any block is preferred.
fn first_conflict(text: &str) -> Option<(Range<usize>, bool)> {
    memmem::find(text.as_bytes(), CONFLICT_START.as_bytes())?;

    let mut in_code = None;
    let mut opened = None;
    let mut has_middle = false;
    let mut is_fenced = false;
    let mut start = 0;
    for whole_line in text.split_inclusive('\n') {
        let line = whole_line.trim_end();
        if let Some(label) = line.strip_prefix(CONFLICT_START) {
            let is_gits = !EDIT_FORMAT_LABELS.contains(&label);
            opened = is_gits.then_some((start..start + line.len(), is_fenced));
            has_middle = false;
        } else if line == "=======" {
            has_middle = true;
        } else if line.starts_with(">>>>>>> ") && has_middle {
            match opened.take() {
                Some((place, false)) => return Some((place, false)),
                found => in_code = in_code.or(found),
            }
        } else if line.trim_start().starts_with("```") && opened.is_none() {
            is_fenced = !is_fenced;
        }
        start += whole_line.len();
    }
    in_code
}

fn lost_slots(item: &Item) -> Vec<Diagnostic> {
    let text = item.text_in_force();
    let mut problems = Vec::new();
    for slot in item.slots_missing_from(text) {
        let doubled = format!("{{{slot}}}");
        let spaced = format!("{{{{ {} }}}}", &slot[1..slot.len() - 1]);
        let near_miss = [doubled, spaced]
            .into_iter()
            .find_map(|written| Some((text.find(&written)?, written)));

        let problem = match near_miss {
            Some((at, written)) => {
                let message = format!(
                    "the required slot {slot} is nowhere in its text, and {written} is sent as written; write {slot}"
                );
                Diagnostic::new(ProblemCode::SlotNotInText, message).at(at..at + written.len())
            }
            None => {
                let message = format!(
                    "the required slot {slot} is nowhere in its text, so its value is never sent; add it, or remove the slot"
                );
                Diagnostic::new(ProblemCode::SlotNotInText, message)
            }
        };
        problems.push(problem.about(&item.id));
    }
    problems
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_whole_conflict_of_gits_counts() {
        let conflict = "<<<<<<< HEAD\r\na\r\n||||||| base\r\n=======\r\nb\r\n>>>>>>> topic\r\n";
        let cases = [
            (format!("x\n{conflict}"), Some((2..14, false))),
            (format!("```\n{conflict}```"), Some((4..16, true))),
            (format!("```\n```\n{conflict}"), Some((8..20, false))),
            (conflict.replace("HEAD", "SEARCH"), None),
            (conflict.replace("=======", ""), None),
            (format!("Look for {conflict}"), None),
            ("Title\n=======\n".to_owned(), None),
        ];
        for (text, expected) in cases {
            assert_eq!(super::first_conflict(&text), expected, "{text}");
        }
    }
}
