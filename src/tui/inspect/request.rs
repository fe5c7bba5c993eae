//! The request beyond the preview: its raw body, its snapshot and its cache.

use std::path::Path;
use std::sync::Arc;

use strum::IntoEnumIterator;

use crate::model::{Refusal, Severity};
use crate::report::cache::Prefix;
use crate::report::snapshot::{CAUTION, SnapshotFormat};
use crate::report::{Caches, Report};
use crate::store::{export_new, export_privately};
use crate::tui::app::{App, Effect, Outcome, Pane};
use crate::tui::dialog::form::ask_path;
use crate::tui::dialog::{Menu, MenuEntry, Page, Viewer, waiting};
use crate::tui::library::other_trees;
use crate::tui::navigate;
use crate::tui::reload::watched_paths;
use crate::tui::theme::Tone;
use crate::visible;

/// The request as the preset and the scene are now. The one on screen may be an edit behind.
fn current_report(app: &App) -> Arc<Report> {
    let (preset, scene) = other_trees::previewed(app);
    match &app.shown {
        Some(shown) if shown.report.preset == preset && shown.report.scene == scene => {
            shown.report.clone()
        }
        _ => Arc::new(Report::build(preset, scene, &mut Caches::default())),
    }
}

/// The current request, unless it has an error.
pub fn sendable(app: &App) -> Result<Arc<Report>, Refusal> {
    let report = current_report(app);
    refuse_errors(&report)?;
    Ok(report)
}

/// A request with an error is neither sent nor written out, as `render` prints none.
pub fn refuse_errors(report: &Report) -> Outcome {
    for problem in report.diagnostics() {
        if problem.severity == Severity::Error {
            return Err(Refusal(problem.to_string()));
        }
    }
    Ok(())
}

fn body(app: &App) -> Result<String, Refusal> {
    Ok(visible::json(&format!("{:#}\n", sendable(app)?.body())).into_owned())
}

pub fn copy_request(app: &mut App) -> Outcome {
    app.effect(Effect::Copy(body(app)?))?;
    app.say("Sent to the terminal's clipboard. If that refuses it, write it to a file from the palette.")
}

pub fn write_request(app: &mut App) -> Outcome {
    let title = "Write the request body to";
    ask_path(app, title, "request.json", |app, path| {
        export_new(&app.sources.selection.folders, path, &body(app)?)?;
        app.say(format!("Wrote {}.", path.display()))
    })
}

pub fn toggle_raw(app: &mut App) -> Outcome {
    app.preview.is_raw = !app.preview.is_raw;
    if app.areas.preview.is_empty() {
        app.focus = Pane::Preview;
    }
    Ok(())
}

fn snapshot_text(app: &App, format: SnapshotFormat) -> Result<String, Refusal> {
    Ok(sendable(app)?.snapshot(format, &|item| app.session.file().place_of(item)))
}

pub fn snapshot(app: &mut App) -> Outcome {
    sendable(app)?;
    let mut entries = vec![MenuEntry::new("Read it here", read_snapshot)];
    entries.extend(SnapshotFormat::iter().map(write_snapshot_entry));
    app.open(Menu::list("Snapshot", entries))
}

fn read_snapshot(app: &mut App) -> Outcome {
    let mut page = Page::new();
    for line in snapshot_text(app, SnapshotFormat::Text)?.lines() {
        let tone = if line.starts_with("=== ") {
            Tone::Title
        } else {
            Tone::Text
        };
        page.push((line.to_owned(), tone));
    }
    app.open(Viewer::new("Snapshot", page))
}

fn write_snapshot_entry(format: SnapshotFormat) -> MenuEntry {
    let (suggested, help) = match format {
        SnapshotFormat::Text => (
            "snapshot.txt",
            "Each part under a header that says where it is edited.",
        ),
        SnapshotFormat::Json => (
            "snapshot.json",
            "The provider's shape, with media and credentials hidden.",
        ),
        SnapshotFormat::JsonTools => ("snapshot.json", "The provider's shape, and the tools."),
    };
    let ask = move |app: &mut App| {
        ask_path(app, "Write the snapshot to", suggested, move |app, path| {
            write_snapshot(app, format, path)
        })
    };
    MenuEntry::new(format!("Write it as {format}"), ask).help(help)
}

fn write_snapshot(app: &mut App, format: SnapshotFormat, path: &Path) -> Outcome {
    if path.exists() {
        return Err(Refusal::new("it already exists; choose another name"));
    }

    let text = snapshot_text(app, format)?;
    let folders = &app.sources.selection.folders;
    export_privately(folders, path, &text, &watched_paths(app))?;
    app.say(format!(
        "Wrote {}, which only you can read; {CAUTION}.",
        path.display()
    ))
}

pub fn cache(app: &mut App) -> Outcome {
    let report = current_report(app);
    let known = match &app.forecast {
        Some(forecast) if Arc::ptr_eq(&forecast.report, &report) => Some(forecast.prefix.clone()),
        _ => None,
    };

    waiting::for_page(app, "Cache", move |caches| {
        let prefix = known.unwrap_or_else(|| Prefix::of(&report, caches));
        let mut page = Page::new();
        for (heading, text) in prefix.page(&report, caches) {
            page.push((heading.to_owned(), Tone::Title));
            page.push((text, Tone::Text));
        }
        page
    })
}

pub fn to_break(app: &mut App) -> Outcome {
    let Some(forecast) = &app.forecast else {
        return Err(Refusal::new("the next turn is still being assembled"));
    };
    let broken = forecast.prefix.broken.as_ref();
    let Some(row) = broken.and_then(|broken| broken.item) else {
        return Err(Refusal::new("no item breaks the cached prefix"));
    };

    let id = forecast.report.preset.items[row].id.clone();
    navigate::to_item(app, &id)
}
