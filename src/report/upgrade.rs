//! What an upgrade did and what it left open, as lines to read.

use std::ops::Range;

use strum::IntoEnumIterator;

use super::diff::excerpt::excerpt;
use super::diff::listing::{indented_lines, line};
use super::diff::{Diff, DiffLine, DiffSection, Mark, Verb};
use crate::model::Preset;
use crate::upgrade::{NoteTopic, UpgradeNote, UpgradeQuestion, changed_words};

/// Texts longer than this are cut down to the lines that differ.
const SHORT: usize = 400;

/// Each side's lines that the other does not have as they are.
fn differing_lines(sides: [&str; 2]) -> [String; 2] {
    let hunks = changed_words(sides[0], sides[1]);
    [
        lines_around(sides[0], hunks.iter().map(|hunk| &hunk.old)),
        lines_around(sides[1], hunks.iter().map(|hunk| &hunk.new)),
    ]
}

/// The whole lines that these ascending ranges touch, with an ellipsis for what is left out.
fn lines_around<'a>(text: &str, ranges: impl Iterator<Item = &'a Range<usize>>) -> String {
    let mut shown = String::new();
    let mut done = 0;
    for range in ranges {
        if range.end < done {
            continue;
        }

        let from = range.start.max(done);
        let start = match text[done..from].rfind('\n') {
            Some(at) => done + at + 1,
            None => done,
        };
        let end = if range.end > from && text[..range.end].ends_with('\n') {
            range.end
        } else if let Some(at) = text[range.end..].find('\n') {
            range.end + at + 1
        } else {
            text.len()
        };

        if start > done {
            shown += "…\n";
        }
        shown += &text[start..end];
        done = end;
    }

    if done < text.len() {
        shown += "…";
    }
    shown
}

fn question_lines(question: &UpgradeQuestion) -> Vec<DiffLine> {
    let id = match &question.item {
        Some(id) if !question.subject.contains(&format!("\"{id}\"")) => format!(" · {id}"),
        _ => String::new(),
    };
    let subject = line(Mark::Plain, &format!("  {}", question.subject));
    let mut lines = vec![[subject, line(Mark::Quiet, &id)].concat()];

    let [mine, theirs] = match &question.sides {
        [Some(mine), Some(theirs)] if mine.len().max(theirs.len()) > SHORT => {
            if !question.is_conflict() {
                lines.extend(excerpt("    ", mine, theirs));
                return lines;
            }
            differing_lines([mine, theirs]).map(Some)
        }
        sides => sides.clone(),
    };
    lines.extend(side_lines("    yours  | ", Mark::Removed, mine.as_deref()));
    lines.extend(side_lines("    theirs | ", Mark::Added, theirs.as_deref()));
    lines
}

fn side_lines(label: &str, mark: Mark, text: Option<&str>) -> Vec<DiffLine> {
    let span = match text {
        None => (Mark::Quiet, "(none)"),
        Some("") => (Mark::Quiet, "(empty)"),
        Some(text) => (mark, text),
    };
    indented_lines(label, [span])
}

/// A heading, its lines and an empty line, or nothing if there are no lines.
fn section(heading: &str, body: Vec<DiffLine>) -> Vec<DiffLine> {
    if body.is_empty() {
        return body;
    }
    [
        vec![line(Mark::Heading, heading)],
        body,
        vec![DiffLine::new()],
    ]
    .concat()
}

/// The notes by topic, and then the questions, which need attention most.
pub fn lines<'a>(
    notes: impl Iterator<Item = &'a UpgradeNote> + Clone,
    questions: &[UpgradeQuestion],
) -> Vec<DiffLine> {
    let mut lines = Vec::new();
    for topic in NoteTopic::iter() {
        let notes = notes.clone().filter(|note| note.topic == topic);
        let body = notes.map(|note| line(Mark::Plain, &format!("  {}", note.message)));
        lines.extend(section(topic.heading(), body.collect()));
    }

    let kinds = [
        ("Differences, in which the author's is taken", false),
        ("Conflicts, in which yours is kept", true),
    ];
    for (heading, is_conflict) in kinds {
        let of_kind = questions
            .iter()
            .filter(|question| question.is_conflict() == is_conflict);
        lines.extend(section(heading, of_kind.flat_map(question_lines).collect()));
    }
    lines
}

/// What was meant to be written, and did not come back from the file.
pub fn unheld(meant: &Preset, read: &Preset) -> Vec<UpgradeNote> {
    let mut notes = Vec::new();
    for change in Diff::of_presets([meant, read], Vec::new()).changes {
        // SillyTavern restores its built-in prompts, which is no loss.
        if change.section == DiffSection::Items && change.verbs == [Verb::Added] {
            continue;
        }
        let labels: Vec<&str> = change
            .properties
            .iter()
            .map(|property| &*property.label)
            .collect();
        let message = format!(
            "\"{}\": {}, which the file does not hold as merged",
            change.name,
            labels.join(", ")
        );
        notes.push(UpgradeNote::new(
            NoteTopic::NotCarried,
            change.ids[0].as_ref(),
            message,
        ));
    }
    notes
}
