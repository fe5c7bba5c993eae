//! The list of unsaved changes, each by name and with its tokens.

use super::saved_state::SavedState;
use super::summary::file_name;
use crate::report::diff::Diff;
use crate::report::{Caches, Report};
use crate::store::fields::{changes_between, text_of};
use crate::tui::app::{App, Outcome};
use crate::tui::compare::{diff, presets};
use crate::tui::dialog::side_by_side::SideBySide;
use crate::tui::dialog::{Menu, MenuEntry, Viewer, waiting};
use crate::tui::library::other_trees;
use crate::tui::privacy;

const TITLE: &str = "Unsaved changes";

pub fn open(app: &mut App) -> Outcome {
    privacy::refuse(app)?;
    if !app.session.is_dirty() {
        return app.say("Nothing is unsaved.");
    }

    let trees = [app.session.file().saved.clone(), app.preset().clone()];
    let saved = SavedState::of(app);
    let (preset, scene) = other_trees::previewed(app);
    let work = move |caches: &mut Caches| {
        let diff = Diff::of_presets(trees.each_ref(), Vec::new());
        let Some((saved_preset, saved_scene)) = saved.load() else {
            return diff;
        };
        let now = Report::build(preset, scene, caches);
        let before = now.beside(saved_preset, saved_scene, caches);
        diff.counted([&before, &now])
    };
    waiting::for_result(app, TITLE, work, list)
}

fn list(app: &mut App, diff: Diff) -> Outcome {
    let headings = ["Saved".to_owned(), "Now".to_owned()];
    let mut entries = presets::change_entries(&diff, &headings);
    entries.extend(field_entries(app, &headings));
    entries.push(
        MenuEntry::new("The lines that a save would write", show_lines)
            .help("Each file as it is on disk, against what Ctrl-S would make of it."),
    );

    let title = presets::with_total(TITLE, &diff);
    app.open(Menu::form(title, app, move |_| entries.clone()))
}

/// An unsaved field of one of the scene's files.
struct FieldChange {
    title: String,
    texts: [String; 2],
}

fn field_changes(app: &App) -> Vec<FieldChange> {
    let mut changes = Vec::new();
    for buffer in app.session.unsaved_scene_files() {
        let sides = [&buffer.file.saved, buffer.current()];
        for field in changes_between(sides[0], sides[1]).into_keys() {
            let label = field.label_in([sides[1], sides[0]]);
            changes.push(FieldChange {
                title: format!("{}: {label}", file_name(&buffer.file.path)),
                texts: sides.map(|fields| field.readable(text_of(fields, &field))),
            });
        }
    }
    changes
}

fn field_entries(app: &App, headings: &[String; 2]) -> Vec<MenuEntry> {
    let mut entries = Vec::new();
    for FieldChange { title, texts } in field_changes(app) {
        let headings = headings.clone();
        let entry = MenuEntry::new(title.clone(), move |app| {
            let (title, texts) = (title.clone(), texts.clone());
            app.open(SideBySide::new(title, headings.clone(), texts, Vec::new()))
        });
        entries.push(entry.detail("edited"));
    }
    entries
}

fn show_lines(app: &mut App) -> Outcome {
    let mut page = diff::page(&app.session.file().changes(app.preset())?);
    for FieldChange { title, texts } in field_changes(app) {
        page.extend(diff::section(title, &texts[0], &texts[1]));
    }
    app.open(Viewer::new(TITLE, page))
}
