//! The budget view: the grid, above a list of the heaviest items and folders.

use crate::model::Category;
use crate::report::budget::{Budget, Share, Weight};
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

/// The view follows each new assembly while it is open.
pub fn open(app: &mut App) -> Outcome {
    app.open(Menu {
        chart: Some(chart),
        ..Menu::form("Budget", app, entries)
    })
}

fn chart(app: &App, columns: usize) -> Chart {
    let Some(shown) = &app.shown else {
        return vec![vec![("Counting…".to_owned(), Tone::Quiet)]];
    };

    let mut chart = Chart::new();
    for line in shown.budget.chart(columns) {
        let pieces = line.into_iter().map(|(text, share)| match share {
            Some(share) => (text, tone(share)),
            None => (text, Tone::Text),
        });
        chart.push(pieces.collect());
    }
    for line in fact_lines(&shown.budget, columns) {
        chart.push(vec![(line, Tone::Text)]);
    }
    chart
}

/// A fact joins the line before it if it fits there whole.
fn fact_lines(budget: &Budget, columns: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for fact in budget.facts() {
        if let Some(last) = lines.last_mut()
            && width(last) + 1 + width(&fact) <= columns
        {
            last.push(' ');
            last.push_str(&fact);
            continue;
        }
        for row in wrap(&fact, columns.max(1)) {
            lines.push(fact[row].to_owned());
        }
    }
    lines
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

    // What is over its limit comes first.
    let (over, within): (Vec<_>, Vec<_>) = budget
        .weights
        .iter()
        .partition(|weight| weight.excess().is_some());
    over.into_iter().chain(within).map(entry).collect()
}
