//! The request beyond the preview: its snapshot, and its cache.

use std::path::Path;
use std::sync::Arc;

use strum::IntoEnumIterator;

use crate::model::Refusal;
use crate::report::Caches;
use crate::report::cache::Prefix;
use crate::report::snapshot::{CAUTION, SnapshotFormat};
use crate::store::export_privately;
use crate::tui::app::{App, Outcome};
use crate::tui::dialog::{Menu, MenuEntry, Viewer, waiting};
use crate::tui::library::import_export::{ask_path, current_report, sendable};
use crate::tui::navigate;
use crate::tui::reload::watched_paths;
use crate::tui::theme::Tone;

fn taken(app: &App, format: SnapshotFormat) -> Result<String, Refusal> {
    Ok(sendable(app)?.snapshot(format, &|item| app.session.file().place_of(item)))
}

pub fn snapshot(app: &mut App) -> Outcome {
    sendable(app)?;
    let view = MenuEntry::new("Read it here", |app| {
        let tone = |line: &str| {
            if line.starts_with("=== ") {
                Tone::Title
            } else {
                Tone::Text
            }
        };
        let page = taken(app, SnapshotFormat::Text)?
            .lines()
            .map(|line| (line.to_owned(), tone(line)))
            .collect();
        app.open(Viewer::new("Snapshot", page))
    });
    let write = |format: SnapshotFormat| {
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
        let save = move |app: &mut App, path: &Path| {
            if path.exists() {
                return Err(Refusal::new("it already exists; choose another name"));
            }
            let folders = &app.sources.selection.folders;
            export_privately(folders, path, &taken(app, format)?, &watched_paths(app))?;
            app.say(format!(
                "Wrote {}, which only you can read; {CAUTION}.",
                path.display()
            ))
        };
        MenuEntry::new(format!("Write it as {format}"), move |app| {
            ask_path(app, "Write the snapshot to", suggested, save)
        })
        .help(help)
    };
    app.open(Menu::list(
        "Snapshot",
        [view]
            .into_iter()
            .chain(SnapshotFormat::iter().map(write))
            .collect(),
    ))
}

pub fn cache(app: &mut App) -> Outcome {
    let report = current_report(app);
    let known = app
        .forecast
        .as_ref()
        .filter(|forecast| Arc::ptr_eq(&forecast.report, &report));
    let known = known.map(|forecast| forecast.prefix.clone());
    let page = move |caches: &mut Caches| {
        let prefix = known.unwrap_or_else(|| Prefix::of(&report, caches));
        let lines = |(heading, words): (&str, String)| {
            [(heading.to_owned(), Tone::Title), (words, Tone::Text)]
        };
        prefix
            .page(&report, caches)
            .into_iter()
            .flat_map(lines)
            .collect()
    };
    waiting::for_page(app, "Cache", page)
}

pub fn to_break(app: &mut App) -> Outcome {
    let forecast = app
        .forecast
        .as_ref()
        .ok_or(Refusal::new("the next turn is still being assembled"))?;
    let item = forecast
        .prefix
        .broken
        .as_ref()
        .and_then(|broken| broken.item);
    let id = forecast.report.preset.items
        [item.ok_or(Refusal::new("no item breaks the cached prefix"))?]
    .id
    .clone();
    navigate::to_item(app, &id)
}
