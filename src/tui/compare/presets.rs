//! Comparing the open preset with another.

use crate::formats::unread;
use crate::model::Preset;
use crate::report::budget::signed;
use crate::report::diff::{Diff, DiffEntry, DiffLine, DiffSection, Mark, plain};
use crate::report::{Caches, Report};
use crate::tui::app::{App, Outcome};
use crate::tui::dialog::form::file_name;
use crate::tui::dialog::side_by_side::SideBySide;
use crate::tui::dialog::{Menu, MenuEntry, Page, waiting};
use crate::tui::library::opening::read_preset;
use crate::tui::library::pickers;
use crate::tui::theme::Tone;

pub fn page(lines: &[DiffLine]) -> Page {
    lines.iter().map(|line| (plain(line), tone(line))).collect()
}

fn tone(line: &DiffLine) -> Tone {
    let has = |mark: Mark| line.iter().any(|(own, _)| *own == mark);
    if has(Mark::Heading) {
        return Tone::Title;
    }
    match (has(Mark::Removed), has(Mark::Added)) {
        (true, false) => Tone::Removed,
        (false, true) => Tone::Added,
        _ => Tone::Text,
    }
}

pub fn diff(app: &mut App) -> Outcome {
    let title = "Compare with which earlier version?";
    pickers::choose_other_preset(app, title, None, compare_with)
}

fn compare_with(app: &mut App, wanted: &str) -> Outcome {
    let other = read_preset(app, wanted)?;
    let headings = [file_name(&other.path), file_name(&app.session.file().path)];
    let earlier = other.saved.clone();
    let document = app.session.file().document.clone();
    let preset = app.preset().clone();
    let scene = app.sources.scene.scene.clone();

    let work = move |caches: &mut Caches| {
        let unread = unread::differences([&other.document, &document]);
        let diff = Diff::of_presets([&other.saved, &preset], unread);
        let now = Report::build(preset, scene.clone(), caches);
        let before = now.beside(other.saved, scene, caches);
        diff.counted([&before, &now])
    };
    waiting::for_result(app, "The comparison", work, move |app, diff| {
        let title = with_total(&format!("From {} to this one", headings[0]), &diff);
        let entries = entries(&diff, &earlier, &headings);
        app.open(Menu::form(title, app, move |_| entries.clone()))
    })
}

/// A title, with the change in the whole request's tokens after it.
pub fn with_total(title: &str, diff: &Diff) -> String {
    match token_change(diff, diff.tokens.map(|totals| totals.used)) {
        Some(change) => format!("{title} · {change}"),
        None => title.to_owned(),
    }
}

/// `None` if the two counts are equal, or not known.
fn token_change(diff: &Diff, tokens: Option<[usize; 2]>) -> Option<String> {
    let [old, new] = tokens?;
    if old == new {
        return None;
    }
    let change = signed(new as i64 - old as i64, diff.tokens?.are_exact);
    Some(format!("{change} tokens"))
}

/// Opens a page on what `diff` makes of the two requests.
fn compare_requests(
    app: &mut App,
    title: &str,
    other: &Preset,
    diff: impl FnOnce([&Report; 2]) -> Diff + Send + 'static,
) -> Outcome {
    let presets = [other.clone(), app.preset().clone()];
    let scene = app.sources.scene.scene.clone();

    waiting::for_page(app, title, move |caches| {
        let reports = presets.map(|preset| Report::build(preset, scene.clone(), caches));
        let mut lines = diff(reports.each_ref()).lines(true);
        // The totals come first, where they are seen without scrolling.
        if let Some(totals) = lines.pop() {
            lines.splice(..0, [totals, DiffLine::new()]);
        }
        page(&lines)
    })
}

fn entries(diff: &Diff, other: &Preset, headings: &[String; 2]) -> Vec<MenuEntry> {
    let whole = diff.clone();
    let earlier = other.clone();
    let all = MenuEntry::new("All differences, with tokens", move |app| {
        let whole = whole.clone();
        compare_requests(app, "Differences", &earlier, |reports| {
            whole.counted(reports)
        })
    });

    let earlier = other.clone();
    let requests = MenuEntry::new("The two requests", move |app| {
        compare_requests(app, "The two requests", &earlier, Diff::of_requests)
    });

    let mut entries = vec![all.detail(diff.changes.len()), requests];
    entries.extend(change_entries(diff, headings));
    entries
}

/// An entry for each change, which shows its two sides under these headings.
pub fn change_entries(diff: &Diff, headings: &[String; 2]) -> Vec<MenuEntry> {
    let mut entries = Vec::new();
    for change in &diff.changes {
        let mut detail = match change.section {
            DiffSection::Settings => "setting".to_owned(),
            _ => change.summary(),
        };
        if let Some(tokens) = token_change(diff, change.tokens) {
            detail += &format!(" · {tokens}");
        }

        let (chosen, headings) = (change.clone(), headings.clone());
        let entry = MenuEntry::new(&change.name, move |app| show(app, &chosen, &headings));
        entries.push(entry.detail(detail));
    }
    entries
}

fn show(app: &mut App, change: &DiffEntry, headings: &[String; 2]) -> Outcome {
    let mut answers = Vec::new();
    if change.section == DiffSection::Items
        && let Some(id) = change.ids[1].clone()
    {
        let go_to = MenuEntry::new("Go to it in the tree", move |app| {
            app.dialogs.clear();
            app.reveal(&id);
            Ok(())
        });
        answers.push(go_to.keys("t"));
    }

    let title = format!("{}: {}", change.name, change.summary());
    let texts = [side_text(change, 0), side_text(change, 1)];
    app.open(SideBySide::new(title, headings.clone(), texts, answers))
}

/// One side's values of the properties that differ. A prompt's text comes last, since it may be long.
fn side_text(change: &DiffEntry, side: usize) -> String {
    let mut properties: Vec<_> = change.properties.iter().collect();
    properties.sort_by_key(|property| property.label == "text");

    let mut text = String::new();
    for property in properties {
        match (&*property.label, &property.sides[side]) {
            (_, None) => {}
            ("text" | "value", Some(value)) => text += &format!("{value}\n"),
            (label, Some(value)) => text += &format!("{label}: {value}\n"),
        }
    }
    text
}
