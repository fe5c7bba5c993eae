//! Differences, as a page to read.

use std::time::Duration;

use similar::{DiffTag, TextDiff};

use crate::formats::masked;
use crate::store::TextChange;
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

/// What a save would do to each file.
pub fn page(changes: &[TextChange]) -> Page {
    let mut page = Page::new();
    for change in changes {
        let what = match (&change.renamed_from, &change.old, &change.new) {
            (Some(from), _, _) => format!(" (renamed from {})", from.display()),
            (None, _, None) => " (removed)".to_owned(),
            (None, None, _) => " (new)".to_owned(),
            _ => String::new(),
        };

        let [old, new] = [&change.old, &change.new].map(|text| text.as_deref().unwrap_or(""));
        page.extend(section(
            format!("{}{what}", change.path.display()),
            old,
            new,
        ));
    }
    page
}

/// The lines that differ between two texts, with a little around them, under a title.
pub fn section(title: String, old: &str, new: &str) -> Page {
    // A prompt is one line of JSON, and reads better a line of its own text at a time.
    let [old, new] = [old, new].map(|text| masked(text).replace("\\n", "\\n\n"));
    let diff = TextDiff::configure()
        .timeout(PATIENCE)
        .diff_lines(&old, &new);
    let [old, new] = [&old, &new].map(|text| text.lines().collect::<Vec<_>>());

    let mut page = vec![(title, Tone::Title)];
    for hunk in diff.grouped_ops(2) {
        let first_change = hunk.iter().find(|op| op.tag() != DiffTag::Equal);
        let above = new
            .iter()
            .take(first_change.map_or(0, |op| op.new_range().start));
        let heading = above.map(|line| line.trim()).rfind(|line| is_heading(line));
        page.push((format!("… {}", heading.unwrap_or("")), Tone::Focus));

        for op in hunk {
            let removed = old.get(op.old_range()).unwrap_or_default();
            let added = new.get(op.new_range()).unwrap_or_default();
            push_lines(&mut page, op.tag(), removed, added);
        }
    }

    page.push((String::new(), Tone::Text));
    page
}

/// Whether a line of a preset's file names the part that the lines below it belong to.
fn is_heading(line: &str) -> bool {
    let keys = [
        "\"name\"",
        "\"scriptName\"",
        "id =",
        "\"prompt_order\"",
        "\"extensions\"",
    ];
    keys.iter().any(|key| line.starts_with(key))
}

fn push_lines(page: &mut Page, tag: DiffTag, removed: &[&str], added: &[&str]) {
    if tag == DiffTag::Equal {
        for line in added {
            page.push((format!("  {}", clipped(line, CONTEXT + 10)), Tone::Quiet));
        }
    } else if removed.len() == added.len() {
        for (old, new) in removed.iter().zip(added) {
            page.extend(changed_part(old, new));
        }
    } else {
        page.extend(
            removed
                .iter()
                .map(|line| (format!("- {line}"), Tone::Removed)),
        );
        page.extend(added.iter().map(|line| (format!("+ {line}"), Tone::Added)));
    }
}
