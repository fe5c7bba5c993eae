//! Comparing the open preset with another.

use std::path::Path;

use crate::formats::unread;
use crate::model::{Preset, Refusal};
use crate::report::diff::{Diff, DiffEntry, DiffLine, DiffSection, Mark, Property, plain};
use crate::report::{Caches, Report};
use crate::store::{Selection, expand_home};
use crate::tui::app::{App, Outcome};
use crate::tui::dialog::side_by_side::SideBySide;
use crate::tui::dialog::{Input, Menu, MenuEntry, Page, waiting};
use crate::tui::theme::Tone;

pub fn page(lines: &[DiffLine]) -> Page {
    let tone = |line: &DiffLine| {
        let has = |mark: Mark| line.iter().any(|(own, _)| *own == mark);
        match (has(Mark::Removed), has(Mark::Added)) {
            _ if has(Mark::Heading) => Tone::Title,
            (true, false) => Tone::Removed,
            (false, true) => Tone::Added,
            _ => Tone::Text,
        }
    };
    lines.iter().map(|line| (plain(line), tone(line))).collect()
}

/// A path with `~` expanded, or a preset's name.
pub fn typed_preset(typed: &str) -> Result<String, Refusal> {
    Ok(
        expand_home(Path::new(&crate::tui::dialog::form::name(typed)?))
            .to_string_lossy()
            .into_owned(),
    )
}

pub fn diff(app: &mut App) -> Outcome {
    let ask = Input::new("Compare with", "", |app, typed| {
        let other = Selection {
            preset: typed_preset(typed)?,
            manager: None,
            ..app.sources.selection.clone()
        }
        .open_preset()?;
        let headings = [&other, app.session.file()].map(|file| {
            file.path
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned()
        });
        let (earlier, document, preset) = (
            other.saved.clone(),
            app.session.file().document.clone(),
            app.preset().clone(),
        );
        let work = move |_: &mut Caches| {
            Diff::of_presets(
                [&other.saved, &preset],
                unread::differences([&other.document, &document]),
            )
        };
        waiting::for_result(app, "The comparison", work, move |app, diff| {
            let entries = entries(&diff, &earlier, &headings);
            app.open(Menu::form(
                format!("From {} to this one", headings[0]),
                app,
                move |_| entries.clone(),
            ))
        })
    });
    app.open(ask.help("A path, or the name of a preset. It is taken as the earlier version."))
}

/// Opens a page on what `diff` makes of the two requests.
fn count(
    app: &mut App,
    title: &str,
    other: &Preset,
    diff: impl FnOnce([&Report; 2]) -> Diff + Send + 'static,
) -> Outcome {
    let (presets, scene) = (
        [other.clone(), app.preset().clone()],
        app.sources.scene.scene.clone(),
    );
    let work = move |caches: &mut Caches| {
        let mut lines = diff(
            presets
                .map(|preset| Report::build(preset, scene.clone(), caches))
                .each_ref(),
        )
        .lines(true);
        // The totals come first, where they are seen without scrolling.
        let totals = lines.pop();
        lines.splice(..0, totals.into_iter().chain([DiffLine::new()]));
        page(&lines)
    };
    waiting::for_page(app, title, work)
}

fn entries(diff: &Diff, other: &Preset, headings: &[String; 2]) -> Vec<MenuEntry> {
    let (whole, first, second) = (diff.clone(), other.clone(), other.clone());
    let all = MenuEntry::new("All differences, with tokens", move |app| {
        let whole = whole.clone();
        count(app, "Differences", &first, |reports| whole.counted(reports))
    });
    let requests = MenuEntry::new("The two requests", move |app| {
        count(app, "The two requests", &second, Diff::of_requests)
    });
    let entry = |change: &DiffEntry| {
        let (shown, headings) = (change.clone(), headings.clone());
        let detail = if change.section == DiffSection::Settings {
            "setting".to_owned()
        } else {
            change.summary()
        };
        MenuEntry::new(&change.name, move |app| show(app, &shown, &headings)).detail(detail)
    };
    [all.detail(diff.changes.len()), requests]
        .into_iter()
        .chain(diff.changes.iter().map(entry))
        .collect()
}

fn show(app: &mut App, change: &DiffEntry, headings: &[String; 2]) -> Outcome {
    let text = |side: usize| {
        let property =
            |property: &Property| match (&*property.label, property.sides[side].as_ref()?) {
                ("text" | "value", value) => Some(format!("{value}\n")),
                (label, value) => Some(format!("{label}: {value}\n")),
            };
        let (texts, rest): (Vec<_>, Vec<_>) = change
            .properties
            .iter()
            .partition(|property| property.label == "text");
        rest.into_iter()
            .chain(texts)
            .filter_map(property)
            .collect::<String>()
    };
    let id = change.ids[1]
        .clone()
        .filter(|_| change.section == DiffSection::Items);
    let go_to = id.map(|id| {
        let go = move |app: &mut App| {
            app.dialogs.clear();
            app.reveal(&id);
            Ok(())
        };
        MenuEntry::new("Go to it in the tree", go).keys("t")
    });
    app.open(SideBySide::new(
        format!("{}: {}", change.name, change.summary()),
        headings.clone(),
        [0, 1].map(text),
        go_to.into_iter().collect(),
    ))
}
