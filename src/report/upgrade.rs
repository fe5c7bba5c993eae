//! What an upgrade did and what it left open, as lines to read.

use strum::IntoEnumIterator;

use super::diff::listing::{broken, excerpt, line};
use super::diff::{Diff, DiffLine, DiffSection, Mark, Verb};
use crate::model::Preset;
use crate::upgrade::{NoteTopic, UpgradeNote, UpgradeQuestion, changed_words};

/// Texts longer than this are cut down to the lines that differ.
const SHORT: usize = 400;

/// Each side's lines that the other does not have as they are.
fn differing_lines(sides: [&str; 2]) -> [String; 2] {
    let hunks = changed_words(sides[0], sides[1]);
    [0, 1].map(|side| {
        let (text, mut shown, mut done) = (sides[side], String::new(), 0);
        for range in hunks
            .iter()
            .map(|hunk| if side == 0 { &hunk.old } else { &hunk.new })
        {
            if range.end < done {
                continue;
            }
            let from = range.start.max(done);
            let start = text[done..from]
                .rfind('\n')
                .map_or(done, |at| done + at + 1);
            let is_whole = range.end > from && text[..range.end].ends_with('\n');
            let end = if is_whole {
                range.end
            } else {
                text[range.end..]
                    .find('\n')
                    .map_or(text.len(), |at| range.end + at + 1)
            };
            shown.extend([if start > done { "…\n" } else { "" }, &text[start..end]]);
            done = end;
        }
        shown + if done < text.len() { "…" } else { "" }
    })
}

fn question_lines(question: &UpgradeQuestion) -> Vec<DiffLine> {
    let id = question
        .item
        .as_ref()
        .filter(|id| !question.subject.contains(&format!("\"{id}\"")));
    let title = [
        line(Mark::Plain, &format!("  {}", question.subject)),
        line(
            Mark::Quiet,
            &id.map_or(String::new(), |id| format!(" · {id}")),
        ),
    ];
    let sides = match &question.sides {
        [Some(mine), Some(theirs)] if mine.len().max(theirs.len()) > SHORT => {
            if !question.is_conflict() {
                return [title.concat()]
                    .into_iter()
                    .chain(excerpt("    ", mine, theirs))
                    .collect();
            }
            differing_lines([mine, theirs]).map(Some)
        }
        sides => sides.clone(),
    };
    let labels = [
        ("    yours  | ", Mark::Removed),
        ("    theirs | ", Mark::Added),
    ];
    let side = |(text, (label, mark)): (&Option<String>, (&str, Mark))| match text.as_deref() {
        None => broken(label, [(Mark::Quiet, "(none)")]),
        Some("") => broken(label, [(Mark::Quiet, "(empty)")]),
        Some(text) => broken(label, [(mark, text)]),
    };
    [title.concat()]
        .into_iter()
        .chain(sides.iter().zip(labels).flat_map(side))
        .collect()
}

/// The notes by topic, and then the questions, which need attention most.
pub fn lines<'a>(
    notes: impl Iterator<Item = &'a UpgradeNote> + Clone,
    questions: &[UpgradeQuestion],
) -> Vec<DiffLine> {
    let topic = |topic: NoteTopic| {
        let notes = notes.clone().filter(|note| note.topic == topic);
        (
            topic.heading(),
            notes
                .map(|note| line(Mark::Plain, &format!("  {}", note.message)))
                .collect(),
        )
    };
    let open = [
        ("Differences, in which the author's is taken", false),
        ("Conflicts, in which yours is kept", true),
    ];
    let open = open.map(|(heading, are_conflicts)| {
        (
            heading,
            questions
                .iter()
                .filter(|question| question.is_conflict() == are_conflicts)
                .flat_map(question_lines)
                .collect(),
        )
    });
    let sections = NoteTopic::iter()
        .map(topic)
        .chain(open)
        .filter(|(_, lines): &(&str, Vec<DiffLine>)| !lines.is_empty());
    sections
        .flat_map(|(heading, lines)| {
            [
                vec![line(Mark::Heading, heading)],
                lines,
                vec![DiffLine::new()],
            ]
            .concat()
        })
        .collect()
}

/// What was meant to be written, and did not come back from the file.
pub fn unheld(meant: &Preset, read: &Preset) -> Vec<UpgradeNote> {
    let changes = Diff::of_presets([meant, read], Vec::new())
        .changes
        .into_iter();
    // SillyTavern restores its built-in prompts, which is no loss.
    let losses = changes
        .filter(|change| change.section != DiffSection::Items || change.verbs != [Verb::Added]);
    let note = |change: super::diff::DiffEntry| {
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
        UpgradeNote::new(NoteTopic::NotCarried, change.ids[0].as_ref(), message)
    };
    losses.map(note).collect()
}
