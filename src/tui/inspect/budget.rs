//! The budget view: the grid, above a list of the heaviest items and folders.

use crate::model::Category;
use crate::report::budget::{Share, Weight};
use crate::tui::app::{App, Outcome};
use crate::tui::dialog::{Chart, Menu, MenuEntry};
use crate::tui::navigate;
use crate::tui::text::{width, wrap};
use crate::tui::theme::Tone;

fn tone(share: Share) -> Tone {
    match share {
        Share::Used(Category::Instructions) => Tone::BarPrompts,
        Share::Used(Category::Memories) => Tone::BarMemories,
        Share::Used(Category::Notes) => Tone::BarNotes,
        Share::Used(Category::Participants) => Tone::BarParticipants,
        Share::Used(Category::Tools) => Tone::BarTools,
        Share::Used(Category::History) => Tone::BarHistory,
        Share::Used(Category::Media) => Tone::BarMedia,
        Share::Free => Tone::Quiet,
        Share::Reserved => Tone::BarReply,
    }
}

/// It follows each new assembly while it is open.
pub fn open(app: &mut App) -> Outcome {
    app.open(Menu {
        chart: Some(chart),
        ..Menu::form("Budget", app, entries)
    })
}

fn chart(app: &App, columns: usize) -> Chart {
    let Some(budget) = app.shown.as_ref().map(|shown| &shown.budget) else {
        return vec![vec![("Counting…".to_owned(), Tone::Quiet)]];
    };
    let toned = |(text, share): (String, Option<Share>)| (text, share.map_or(Tone::Text, tone));
    let grid = budget
        .chart(columns)
        .into_iter()
        .map(|line| line.into_iter().map(toned).collect());
    let mut facts: Vec<String> = Vec::new();
    for fact in budget.facts() {
        match facts
            .last_mut()
            .filter(|last| width(last) + 1 + width(&fact) <= columns)
        {
            Some(last) => last.extend([" ", &fact]),
            None => facts.extend(
                wrap(&fact, columns.max(1))
                    .into_iter()
                    .map(|row| fact[row].to_owned()),
            ),
        }
    }
    grid.chain(facts.into_iter().map(|fact| vec![(fact, Tone::Text)]))
        .collect()
}

fn entries(app: &App) -> Vec<MenuEntry> {
    let Some(budget) = app.shown.as_ref().map(|shown| &shown.budget) else {
        return Vec::new();
    };
    let entry = |weight: &Weight| {
        let id = weight.id.clone();
        MenuEntry::new(weight.label(), move |app| navigate::to_item(app, &id))
            .detail(budget.columns(weight))
            .closing()
    };
    let (over, within): (Vec<_>, Vec<_>) = budget
        .weights
        .iter()
        .partition(|weight| weight.excess().is_some());
    over.into_iter().chain(within).map(entry).collect()
}
