//! Prompt files in the app: one file with its inputs, or a collection of them.

pub mod collection;
pub mod inputs;
pub mod rows;

use std::sync::Arc;

use super::actions::{Action, ActionFn};
use super::app::{App, Outcome};
use super::file_watch::SourceKind;
use super::library::opening;
use super::listing::Listing;
use super::preview::assembly::ShownReport;
use crate::model::{Item, Kind, ProblemCode, PromptFormat, Refusal};
use crate::report::Report;
use crate::report::privacy::withheld;

/// What the tree lists for the session's preset.
pub fn listing(app: &App) -> Listing {
    let preset = app.preset();
    if app.session.file().is_collection() {
        return Listing::Collection;
    }
    if preset.prompt_file.is_none() {
        return Listing::Preset;
    }

    // The file is as it has been typed, and the rows below it are those of the last request.
    let mut stand_in = preset.clone();
    if let Some(shown) = &app.shown {
        for item in shown.report.preset.items.iter().skip(1) {
            stand_in.items.push(with_value(&shown.report, item));
        }
    }
    Listing::PromptFile(stand_in)
}

/// An input's row shows its value as its text.
fn with_value(report: &Report, item: &Arc<Item>) -> Arc<Item> {
    match inputs::of_row(report, item) {
        Some(input) if item.kind == Kind::Input => Arc::new(Item {
            text: inputs::value_text(input).into(),
            ..Item::clone(item)
        }),
        _ => item.clone(),
    }
}

/// What is run in place of an action that would change the tree, which follows from the files here.
pub fn in_place_of(action: &Action) -> Option<ActionFn> {
    match action.name {
        "properties" => Some(inputs::open),
        "reset" | "fold-override" | "fold-overrides" => None,
        _ if action.edits_tree() => Some(|_| {
            Err(Refusal::new(
                "a prompt file is one text, with its settings in its header; Enter edits it",
            ))
        }),
        _ => None,
    }
}

/// Notes whether the template runs. If it does not, returns whether the last request that it made stays on screen.
pub fn keeps_last_good(app: &mut App, new: &ShownReport) -> bool {
    let watch = &mut app.sources.watch;
    let rendered = new.report.preset.rendered();
    let mut problems = rendered.iter().flat_map(|rendered| &rendered.problems);
    let error = problems.find(|problem| problem.code == ProblemCode::TemplateRefused);
    let Some(mut error) = error.cloned() else {
        watch.clear_fault(SourceKind::Template);
        return false;
    };
    if new.report.scene.privacy.counts_only {
        error = withheld(&error);
    }

    let source = |shown: &ShownReport| {
        shown
            .report
            .preset
            .items
            .first()
            .map(|item| item.id.clone())
    };
    let is_broken = rendered.is_some_and(|rendered| rendered.is_broken);
    let mut fault = error.to_string();
    let mut keeps = false;
    if let Some(old) = &mut app.shown
        && is_broken
        && source(old) == source(new)
        && old.len() > 0
    {
        old.serial = new.serial;
        fault += " (showing the last good result)";
        keeps = true;
    }
    watch.faults.insert(SourceKind::Template, fault);
    keeps
}

/// Opens a file that the template includes, in place of the template.
pub fn open_included(app: &mut App, item: &Item) -> Outcome {
    let path = app.session.file().path.with_file_name(&item.name);
    if PromptFormat::of_name(&item.name).is_none() {
        return Err(Refusal(format!(
            "{} is no prompt file; the request follows any edit of it outside",
            path.display()
        )));
    }
    opening::open_preset(app, &path.to_string_lossy())
}
