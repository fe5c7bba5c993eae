//! The budget view: the grid, or one bar while the window is nearly empty, above a list of the heaviest items and folders.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::model::{Category, ItemId};
use crate::report::budget::{Budget, Share, Weight};
use crate::tui::app::{App, Outcome};
use crate::tui::dialog::{Chart, Menu, MenuEntry};
use crate::tui::navigate;
use crate::tui::text::{width, wrap};
use crate::tui::theme::{Page, Tone};
use crate::tui::tree::structure;

/// The rows as they were listed when one was switched. They keep their places, so that Space again switches it back.
type HeldOrder = Rc<RefCell<Rc<[ItemId]>>>;

pub fn share_tone(share: Share) -> Tone {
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
    let held = HeldOrder::default();
    app.open(Menu {
        chart: Some(chart),
        ..Menu::form("Budget", app, move |app| entries(app, &held))
    })
}

fn chart(app: &App, columns: usize) -> Chart {
    let Some(shown) = &app.shown else {
        return vec![vec![("Counting…".to_owned(), Tone::Quiet)]];
    };

    let budget = &shown.budget;
    let painter = SharePainter {
        budget,
        has_colors: app.preferences.theme.has_color(Tone::BarPrompts),
    };
    let mut chart = if budget.is_nearly_empty() {
        painter.bar(columns)
    } else {
        painter.grid(columns)
    };
    for line in fact_lines(budget, columns) {
        chart.push(vec![(line, Tone::Quiet)]);
    }
    chart
}

/// Shows the shares of the window as coloured blocks, or in a theme without colours as their letters.
struct SharePainter<'a> {
    budget: &'a Budget,
    has_colors: bool,
}

impl SharePainter<'_> {
    /// `letters` may have spaces around it.
    fn paint(&self, letters: &str, share: Share) -> (String, Tone) {
        let block = if share == Share::Free { "·" } else { "■" };
        let text = if self.has_colors {
            letters.replace(|mark| mark != ' ', block)
        } else {
            letters.to_owned()
        };
        (text, share_tone(share))
    }

    fn grid(&self, columns: usize) -> Chart {
        let mut chart = Chart::new();
        for line in self.budget.chart(columns) {
            let pieces = line.into_iter().map(|(text, share)| match share {
                Some(share) => self.paint(&text, share),
                None => (text, Tone::Text),
            });
            chart.push(pieces.collect());
        }
        chart
    }

    /// One row for what is used, above a legend of the shares that have tokens.
    fn bar(&self, columns: usize) -> Chart {
        let budget = self.budget;
        let mut bar = Page::new();
        let mut legend = vec![Page::new()];
        let (mut used, mut drawn, mut legend_width) = (0, 0, 0);

        for (share, tokens) in budget.shares() {
            if tokens == 0 {
                continue;
            }
            let letter = budget.mark(share).to_string();
            if let Share::Used(_) = share {
                used += tokens;
                let end = (used * columns).div_ceil(budget.used);
                bar.push(self.paint(&letter.repeat(end - drawn), share));
                drawn = end;
            }

            let entry = format!(
                " {} {}   ",
                budget.label(share),
                budget.figure(share, tokens)
            );
            if legend_width > 0 && legend_width + 1 + width(entry.trim_end()) > columns {
                legend.push(Page::new());
                legend_width = 0;
            }
            legend_width += 1 + width(&entry);
            let line = legend.len() - 1;
            legend[line].extend([self.paint(&letter, share), (entry, Tone::Text)]);
        }

        legend.insert(0, bar);
        legend
    }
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

fn entries(app: &App, held: &HeldOrder) -> Vec<MenuEntry> {
    let Some(shown) = &app.shown else {
        return Vec::new();
    };
    let budget = &shown.budget;
    let weights = budget.weights.iter().map(|weight| (&weight.id, weight));
    let weights: FxHashMap<&ItemId, &Weight> = weights.collect();
    let order = listed_rows(budget, &held.borrow());

    let mut entries = Vec::new();
    for id in order.iter() {
        let (label, detail) = match (weights.get(id), shown.index_of(id)) {
            (Some(weight), _) => (weight.label(), budget.columns(weight)),
            (None, Some(index)) => (
                shown.report.preset.items[index].name.clone(),
                shown.report.rows[index].reason.label().to_owned(),
            ),
            (None, None) => continue,
        };

        let (shown_id, switched_id) = (id.clone(), id.clone());
        let (held, order) = (held.clone(), order.clone());
        let switch = move |app: &mut App| {
            app.preset().find(&switched_id)?;
            held.replace(order.clone());
            structure::toggle_rows(app, std::slice::from_ref(&switched_id))
        };
        let entry = MenuEntry::new(label, move |app| navigate::to_item(app, &shown_id));
        entries.push(entry.detail(detail).switch(switch).closing());
    }
    entries
}

/// The held rows come first, then what is over its limit, and then the rest by weight.
fn listed_rows(budget: &Budget, held: &[ItemId]) -> Rc<[ItemId]> {
    let mut others: Vec<&Weight> = budget.weights.iter().collect();
    others.retain(|weight| !held.contains(&weight.id));
    others.sort_by_key(|weight| weight.excess().is_none());

    let others = others.into_iter().map(|weight| &weight.id);
    held.iter().chain(others).cloned().collect()
}
