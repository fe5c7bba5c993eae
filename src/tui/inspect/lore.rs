//! The World Info list, which says why each lorebook entry is in the request or out of it.

use crate::model::{Refusal, Source};
use crate::report::Report;
use crate::tui::app::{App, Outcome, Pane};
use crate::tui::dialog::{Menu, MenuEntry};

pub fn open(app: &mut App) -> Outcome {
    let Some(shown) = &app.shown else {
        return Err(Refusal::new("the request is still being assembled"));
    };
    let rows = &shown.report.assembly.ledger.lore;
    if rows.is_empty() {
        return app
            .say("The scene has no lorebook. Add --lorebook, --tavern or a card that has one.");
    }

    let mut indices: Vec<usize> = (0..rows.len()).collect();
    indices.sort_by_key(|&index| !rows[index].is_active());
    let entries = indices.into_iter().map(|index| entry(&shown.report, index));
    app.open(Menu::list("World Info", entries.collect()))
}

fn entry(report: &Report, index: usize) -> MenuEntry {
    let row = &report.assembly.ledger.lore[index];
    let tokens = report.counts.lore[index];
    let cost = if tokens > 0 {
        report.figure(tokens)
    } else {
        "-".to_owned()
    };

    let mut reason = row.reason.to_string();
    if row.is_active() && tokens == 0 {
        reason += ", but its place is not sent";
    }
    let place = match row.entry().position {
        Some(position) => format!("{}, {position}", row.book.name),
        None => row.book.name.clone(),
    };
    let keys = row.entry().keys.join(", ");

    MenuEntry::new(row.title(), move |app| show_in_preview(app, index))
        .detail(format!("{cost:>6}  {reason}"))
        .help(format!("{reason}. In {place}. Keys: {keys}"))
}

/// Goes to the first section of the request that the entry wrote, if there is one.
fn show_in_preview(app: &mut App, index: usize) -> Outcome {
    let Some(shown) = &app.shown else {
        return Ok(());
    };
    let mut sources = shown.sections.iter().map(|section| section.origin.source);
    if let Some(section) = sources.position(|source| source == Source::Lore(index)) {
        app.preview.go_to_section(shown, section);
        app.focus = Pane::Preview;
    }
    Ok(())
}
