//! Differences, as a page to read.

use std::time::Duration;

use similar::{DiffTag, TextDiff};

use crate::formats::masked;
use crate::store::Change;
use crate::tui::dialog::Page;
use crate::tui::text::clipped;
use crate::tui::theme::Tone;

/// Bytes kept on each side of a change within a long line.
const CONTEXT: usize = 60;
const PATIENCE: Duration = Duration::from_millis(500);

/// Two texts without most of the start and the end that they share.
pub fn changed_part(old: &str, new: &str) -> Page {
    let start = old
        .bytes()
        .zip(new.bytes())
        .take_while(|(a, b)| a == b)
        .count();
    let end = old
        .bytes()
        .skip(start)
        .rev()
        .zip(new.bytes().skip(start).rev())
        .take_while(|(a, b)| a == b)
        .count();
    let side = |sign: char, text: &str, tone: Tone| {
        let (from, to) = (
            text.floor_char_boundary(start.saturating_sub(CONTEXT)),
            text.ceil_char_boundary(text.len() - end.saturating_sub(CONTEXT)),
        );
        let mark = |is_cut: bool| if is_cut { "…" } else { "" };
        (
            format!(
                "{sign} {}{}{}",
                mark(from > 0),
                text[from..to].replace('\n', &format!("\n{sign} ")),
                mark(to < text.len())
            ),
            tone,
        )
    };
    vec![side('-', old, Tone::Removed), side('+', new, Tone::Added)]
}

pub fn page(changes: &[Change]) -> Page {
    let mut page = Page::new();
    for change in changes {
        let what = if change.new.is_none() {
            " (removed)"
        } else if change.old.is_none() {
            " (new)"
        } else {
            ""
        };
        page.push((format!("{}{what}", change.path.display()), Tone::Title));
        // A prompt is one line of JSON, and reads better a line of its own text at a time.
        let [old, new] = [
            change.old.as_ref().map(|old| &*old.text),
            change.new.as_deref(),
        ]
        .map(|text| masked(text.unwrap_or("")).replace("\\n", "\\n\n"));
        let diff = TextDiff::configure()
            .timeout(PATIENCE)
            .diff_lines(&old, &new);
        let [old, new] = [&old, &new].map(|text| text.lines().collect::<Vec<_>>());
        for hunk in diff.grouped_ops(2) {
            let names = |line: &&&str| {
                [
                    "\"name\"",
                    "\"scriptName\"",
                    "id =",
                    "\"prompt_order\"",
                    "\"extensions\"",
                ]
                .iter()
                .any(|key| line.trim_start().starts_with(key))
            };
            let first_change = hunk
                .iter()
                .find(|op| op.tag() != DiffTag::Equal)
                .map_or(0, |op| op.new_range().start);
            page.push((
                format!(
                    "… {}",
                    new.iter()
                        .take(first_change)
                        .rfind(names)
                        .map_or("", |line| line.trim())
                ),
                Tone::Focus,
            ));
            for op in hunk {
                let (removed, added) = (
                    old.get(op.old_range()).unwrap_or_default(),
                    new.get(op.new_range()).unwrap_or_default(),
                );
                if op.tag() == DiffTag::Equal {
                    page.extend(
                        added.iter().map(|line| {
                            (format!("  {}", clipped(line, CONTEXT + 10)), Tone::Quiet)
                        }),
                    );
                } else if removed.len() == added.len() {
                    page.extend(
                        removed
                            .iter()
                            .zip(added)
                            .flat_map(|(old, new)| changed_part(old, new)),
                    );
                } else {
                    page.extend(
                        removed
                            .iter()
                            .map(|line| (format!("- {line}"), Tone::Removed)),
                    );
                    page.extend(added.iter().map(|line| (format!("+ {line}"), Tone::Added)));
                }
            }
        }
        page.push((String::new(), Tone::Text));
    }
    page
}
