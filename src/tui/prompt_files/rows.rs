//! What the tree and the editor say about a prompt file, one of its inputs, or a file of a collection.

use super::inputs;
use crate::model::{Item, Kind, PromptFormat};
use crate::report::{counted, figure};
use crate::tui::app::App;
use crate::tui::listing::Listing;
use crate::tui::tree::caption::tokens;
use crate::tui::tree::draw::SimpleRow;

pub fn simple_row(app: &App, item: &Item) -> SimpleRow {
    if let Listing::Collection = app.listing {
        let Some(count) = app.file_counts.latest.get(&item.id) else {
            return SimpleRow::default();
        };
        return SimpleRow {
            is_on: None,
            figure: figure(count.tokens, count.is_exact),
            is_sent: count.tokens > 0,
            is_broken: count.is_broken,
        };
    }

    match app.shown.as_ref().and_then(|shown| shown.row(&item.id)) {
        Some(row) if row.sent => SimpleRow {
            figure: row.figure(),
            is_sent: true,
            ..SimpleRow::default()
        },
        Some(row) => SimpleRow {
            figure: row.reason.label().to_owned(),
            ..SimpleRow::default()
        },
        None => SimpleRow::default(),
    }
}

/// The sentence below the tree. For a file, it splits the request between the template and the values.
pub fn caption(app: &App, item: &Item) -> String {
    let Some(shown) = &app.shown else {
        return String::new();
    };
    let (Some(row), Some(rendered)) = (shown.row(&item.id), shown.report.preset.rendered()) else {
        return String::new();
    };
    let report = &shown.report;

    if item.kind == Kind::Input && !row.sent {
        return format!(
            "It sends nothing. {} gives it a value.",
            app.key_for("edit")
        );
    }
    if shown.index_of(&item.id) != Some(0) {
        return format!("Sends {}.", tokens(row.tokens, row.exact));
    }

    let whole = tokens(report.counts.used, report.counts.exact);
    if rendered.inputs.is_empty() {
        return format!("The request has {whole}.");
    }
    let inputs = rendered.inputs.iter();
    let in_values = inputs.map(|input| report.rows[input.row].tokens).sum();
    format!(
        "Of {whole}, {} are the file's own and {} from {}.",
        row.figure(),
        report.figure(in_values),
        counted(rendered.inputs.len(), "input")
    )
}

/// What the editor says above the text.
pub fn properties(app: &App, item: &Item) -> String {
    let shown = app.shown.as_ref();
    match item.kind {
        Kind::Input => {
            let input = shown.and_then(|shown| inputs::of_row(&shown.report, item));
            input.map(inputs::description).unwrap_or_default()
        }
        Kind::Include => format!("included file · {} opens it", app.key_for("edit")),
        Kind::Chat => "the scene's chat".to_owned(),
        _ => {
            let name = item.file.as_ref().unwrap_or(&item.name);
            match (PromptFormat::of_name(name), &item.file) {
                (Some((_, format)), Some(path)) => format!("{format} · {path}"),
                (Some((_, format)), None) => format.to_string(),
                (None, _) => String::new(),
            }
        }
    }
}
