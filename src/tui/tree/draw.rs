//! The tree pane.

use std::ops::Range;

use ratatui::layout::{Margin, Rect};
use rustc_hash::{FxHashMap, FxHashSet};

use super::TreeRow;
use super::filter::RowFilter;
use crate::assemble::Reason;
use crate::model::{Item, ItemId, Position, Severity};
use crate::report::budget::SwitchCost;
use crate::tui::app::{App, Pane};
use crate::tui::canvas::{Canvas, Pen, wrapped};
use crate::tui::text::clipped;
use crate::tui::theme::Tone;

/// Where a row's switch is. Deep rows stop moving right once a third of the pane is gone.
pub fn switch_columns(row: &TreeRow, columns: usize) -> Range<usize> {
    let start =
        1 + (2 * row.depth).min(columns / 3) + if row.is_folder || row.depth > 0 { 2 } else { 0 };
    start..start + 3
}

fn shows_filter(app: &App) -> bool {
    app.tree.filter.is_open || app.tree.filter.is_active()
}

fn query_area(app: &App) -> Rect {
    let rows = app.areas.tree_rows;
    Rect {
        x: rows.x + 2,
        y: rows.y.saturating_sub(1),
        width: rows.width.saturating_sub(2),
        height: rows.height.min(1),
    }
}

pub fn arrange(app: &mut App) {
    let (inner, taken) = (
        app.areas.tree.inner(Margin::new(1, 1)),
        u16::from(shows_filter(app)),
    );
    app.areas.tree_rows = Rect {
        y: inner.y + taken,
        height: inner.height.saturating_sub(taken),
        ..inner
    };
    if !app.areas.tree.is_empty() {
        app.tree.fit(app.areas.tree_rows.height.into());
        app.tree
            .filter
            .query
            .field
            .resize(query_area(app).width.into(), 1);
        app.tree.filter.query.field.reveal_caret();
    }
}

pub fn draw(app: &App, canvas: &mut Canvas) {
    let (tree, area) = (&app.tree, app.areas.tree_rows);
    if app.areas.tree.is_empty() {
        return;
    }
    let selection: FxHashSet<ItemId> = tree.selection().into_iter().collect();
    let title = if tree.filter.narrowing == RowFilter::All {
        "Prompts".to_owned()
    } else {
        format!("Prompts: {}", tree.filter.narrowing)
    };
    let selected = if selection.is_empty() {
        String::new()
    } else {
        format!("{} selected · ", selection.len())
    };
    let place = format!(
        "{selected}{}/{}",
        (tree.position() + 1).min(tree.rows.len()),
        tree.rows.len()
    );
    canvas.frame(app.areas.tree, &title, &place, app.focus == Pane::Tree);
    if shows_filter(app) {
        let query = query_area(app);
        canvas
            .row(Rect { x: area.x, ..query }, 0)
            .write(" /", Tone::Key);
        canvas.field(
            query,
            &tree.filter.query.field,
            tree.filter.is_open && app.dialogs.is_empty(),
            |_| Tone::Text,
        );
    }
    if tree.rows.is_empty() {
        let advice = if shows_filter(app) {
            "Nothing matches. Esc shows all again.".to_owned()
        } else {
            format!("No prompts yet. {} adds one.", app.key_for("new-prompt"))
        };
        canvas.page(
            area.inner(Margin::new(1, 0)),
            &wrapped(&[(advice, Tone::Quiet)], area.width.saturating_sub(2)),
        );
    }
    let troubled = worst_problems(app);
    let mut merges: Vec<Range<usize>> = app
        .preset()
        .merges
        .iter()
        .filter_map(|group| app.preset().merge_range(group))
        .collect();
    merges.sort_by_key(|rows| std::cmp::Reverse(rows.len()));
    for (line, row) in tree
        .rows
        .iter()
        .skip(tree.scroll)
        .take(area.height.into())
        .enumerate()
    {
        let wash = match row.id == tree.cursor {
            true if app.focus == Pane::Tree => Some(Tone::Cursor),
            true => Some(Tone::Selected),
            false => (selection.contains(&row.id) || tree.drop_target.as_ref() == Some(&row.id))
                .then_some(Tone::Selected),
        };
        // The outermost group is drawn on the frame, where no other mark competes with it.
        let next = tree
            .rows
            .get(tree.scroll + line + 1)
            .and_then(|next| next.index);
        let mut brackets = merges
            .iter()
            .filter_map(|rows| bracket(rows, row.index?, next));
        canvas
            .row(
                Rect {
                    x: area.x.saturating_sub(1),
                    ..area
                },
                line,
            )
            .write(brackets.next().unwrap_or(""), Tone::Slot);
        let mut pen = canvas.row(area, line).wash(wash);
        let item = row.index.map(|index| &*app.preset().items[index]);
        let (mark, tone) = match item {
            _ if tree.drop_target.as_ref() == Some(&row.id) => ("→", Tone::Key),
            _ if selection.contains(&row.id) => ("┃", Tone::Key),
            _ if tree.changed.contains(&row.id) => ("•", Tone::Warning),
            Some(item) if app.session.file().saved.item(&item.id) != Some(item) => {
                ("*", Tone::Warning)
            }
            _ => (brackets.next().unwrap_or(" "), Tone::Slot),
        };
        let indent =
            switch_columns(row, area.width.into()).start - if row.is_folder { 3 } else { 1 };
        pen.write(mark, tone).skip(indent);
        if row.is_folder {
            pen.write(
                if tree.is_folded(&row.id) {
                    "▸ "
                } else {
                    "▾ "
                },
                Tone::Folder,
            );
        }
        match item {
            Some(item) => draw_item(app, &mut pen, item, troubled.get(&item.id).copied()),
            None => {
                _ = pen.write(
                    &format!(
                        "Unused ({})",
                        app.preset()
                            .items
                            .iter()
                            .filter(|item| !item.listed)
                            .count()
                    ),
                    Tone::Quiet,
                )
            }
        }
    }
}

/// For each item. A folded folder answers for the rows that it hides.
fn worst_problems(app: &App) -> FxHashMap<&ItemId, Severity> {
    let mut worst = FxHashMap::default();
    for (id, severity) in app
        .problems
        .shown()
        .filter_map(|problem| Some((problem.item.as_ref()?, problem.severity)))
    {
        worst.entry(id).or_insert(severity);
    }
    let (mut within, items) = (worst.clone(), &app.preset().items);
    for (item, folder) in items
        .iter()
        .rev()
        .filter_map(|item| Some((item, item.parent.as_ref()?)))
    {
        if let Some(&severity) = within.get(&item.id) {
            let held = within.entry(folder).or_insert(severity);
            *held = severity.min(*held);
            worst.extend(app.tree.is_folded(folder).then_some((folder, *held)));
        }
    }
    worst
}

/// `next` is the row below on screen, since the group's last rows may be folded away.
fn bracket(rows: &Range<usize>, index: usize, next: Option<usize>) -> Option<&'static str> {
    rows.contains(&index).then_some(
        match (
            index == rows.start,
            next.is_some_and(|next| rows.contains(&next)),
        ) {
            (true, false) => "[",
            (true, true) => "╔",
            (false, true) => "║",
            (false, false) => "╚",
        },
    )
}

fn draw_item(app: &App, pen: &mut Pen, item: &Item, problem: Option<Severity>) {
    let in_pick_folder = item
        .parent
        .as_ref()
        .and_then(|parent| app.preset().item(parent))
        .is_some_and(|folder| folder.pick_one);
    let switch = match (
        in_pick_folder || item.exclusive_group().is_some(),
        item.enabled,
    ) {
        (true, true) => "(•) ",
        (true, false) => "( ) ",
        (false, true) => "[x] ",
        (false, false) => "[ ] ",
    };
    let assembled = app.shown.as_ref().and_then(|shown| shown.row(&item.id));
    let is_silent = !item.enabled || assembled.is_some_and(|row| row.reason == Reason::FolderOff);
    pen.write(switch, if is_silent { Tone::Quiet } else { Tone::Text });

    let (figure, tone) = match assembled {
        Some(row) if row.sent => (row.figure(), Tone::Text),
        Some(row) if item.is_folder() && row.reason == Reason::Empty => {
            ("-".to_owned(), Tone::Quiet)
        }
        Some(row) if item.enabled && row.reason != Reason::Off => {
            (row.reason.label().to_owned(), Tone::Quiet)
        }
        _ => (
            app.switches
                .cost(item)
                .map(SwitchCost::figure)
                .unwrap_or_default(),
            Tone::Quiet,
        ),
    };
    pen.write_right(&format!(" {figure} "), tone);
    if let Some(row) = assembled.filter(|row| row.sent && row.reason == Reason::Overridden) {
        pen.write_right(&format!(" {}", row.reason.label()), Tone::Quiet);
    }
    let ledger = app
        .shown
        .as_ref()
        .and_then(|shown| Some((&shown.report.assembly.ledger, shown.index_of(&item.id)?)));
    let found = ledger
        .filter(|(ledger, row)| ledger.items[*row] != Reason::NoMatch)
        .and_then(|(ledger, row)| ledger.findings.get(&row)?.hits.first());
    if let Some((_, found)) = found {
        pen.write_right(
            &format!(" \"{}\"", clipped(&found.words, pen.room() / 3)),
            Tone::Quiet,
        );
    }
    let depth = item
        .depth
        .filter(|_| item.position != Position::Relative)
        .map(|depth| (format!(" @{depth}"), Tone::Quiet));
    let badges = [
        item.override_text.as_ref().map(|_| (" md", Tone::Slot)),
        problem.map(|worst| (" !", worst.into())),
    ];
    for (badge, tone) in depth
        .iter()
        .map(|(badge, tone)| (badge.as_str(), *tone))
        .chain(badges.into_iter().flatten())
    {
        pen.write_right(badge, tone);
    }
    pen.write_clipped(
        &item.name,
        if is_silent {
            Tone::Quiet
        } else if item.is_folder() {
            Tone::Folder
        } else {
            Tone::Text
        },
    );
}
