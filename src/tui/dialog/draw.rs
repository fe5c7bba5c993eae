//! Menus, inputs and pages, above the panes.

use ratatui::layout::{Constraint, Layout, Rect};

use super::{Chart, Dialog, Input, InputKind, Menu, MenuEntry, Page};
use crate::tui::app::App;
use crate::tui::areas::inside;
use crate::tui::canvas::{Canvas, wrapped};
use crate::tui::forms::draw_rule;
use crate::tui::privacy;
use crate::tui::text::{clipped, width};
use crate::tui::theme::Tone;

const WIDEST: u16 = 100;
const HELP_ROWS: u16 = 3;
const EVIDENCE_ROWS: u16 = 8;

/// What stands above and below the list: the question or the query, and the help with a rule over it.
fn menu_margins(menu: &Menu, columns: u16) -> [u16; 2] {
    let has_help = menu.entries.iter().any(|entry| !entry.help.is_empty());
    [
        wrapped(&menu.body, columns).len().clamp(1, 12) as u16 + 1,
        if has_help { HELP_ROWS + 1 } else { 0 },
    ]
}

fn chart(app: &App, columns: u16) -> Chart {
    let Some(Dialog::Menu(Menu {
        chart: Some(chart), ..
    })) = app.dialogs.last()
    else {
        return Vec::new();
    };
    chart(app, columns.into())
}

fn input_help(input: &Input, columns: u16) -> Page {
    wrapped(
        (!input.help.is_empty())
            .then(|| (input.help.clone(), Tone::Quiet))
            .as_slice(),
        columns,
    )
}

pub fn arrange(app: &mut App, body: Rect) {
    let outer = if body.width < WIDEST + 10 {
        body.width
    } else {
        WIDEST
    };
    let columns = outer.saturating_sub(4);
    let chart = chart(app, columns).len() as u16;
    let Some(dialog) = app.dialogs.last_mut() else {
        return;
    };
    let ([above, below], rows) = match dialog {
        Dialog::SideBySide(sides) => {
            (app.areas.dialog, app.areas.dialog_list) =
                (body, super::draw_side_by_side::arrange(sides, body));
            return;
        }
        Dialog::Menu(menu) => (menu_margins(menu, columns), menu.entries.len().max(1)),
        Dialog::Input(input) => {
            input.text_box.field.resize(columns.into(), 1);
            (
                [
                    0,
                    if input.kind == InputKind::Live {
                        EVIDENCE_ROWS
                    } else {
                        input_help(input, columns).len() as u16
                    },
                ],
                input
                    .text_box
                    .field
                    .wrapped
                    .rows()
                    .max(if input.text_box.takes_lines { 3 } else { 1 }),
            )
        }
        Dialog::Viewer(viewer) => {
            if viewer.columns != usize::from(columns) {
                viewer.rows = wrapped(&viewer.page, columns);
                viewer.columns = columns.into();
            }
            ([0, 0], viewer.rows.len())
        }
    };
    let above = above + chart;
    let height = (rows + usize::from(above + below) + 2).min(body.height.into()) as u16;
    let area = Rect::new(
        body.x + (body.width - outer) / 2,
        body.y + (body.height - height) / 3,
        outer,
        height,
    );
    let [_, list, _] = Layout::vertical([
        Constraint::Max(above),
        Constraint::Min(rows.min(4) as u16),
        Constraint::Max(below),
    ])
    .areas(inside(area));
    (app.areas.dialog, app.areas.dialog_list) = (area, list);
    let in_view = usize::from(list.height).max(1);
    match dialog {
        Dialog::Menu(menu) => {
            menu.scroll = menu
                .scroll
                .min(menu.matches.len().saturating_sub(in_view))
                .clamp(menu.cursor.saturating_sub(in_view - 1), menu.cursor);
            menu.query.field.resize(columns.saturating_sub(2).into(), 1);
            menu.query.field.reveal_caret();
        }
        Dialog::Input(input) => {
            input.text_box.field.resize(columns.into(), in_view);
            input.text_box.field.reveal_caret();
        }
        Dialog::Viewer(viewer) => viewer.scroll = viewer.scroll.min(rows.saturating_sub(in_view)),
        Dialog::SideBySide(_) => {}
    }
}

pub fn draw(app: &App, canvas: &mut Canvas) {
    let Some(dialog) = app.dialogs.last() else {
        return;
    };
    let (area, list) = (app.areas.dialog, app.areas.dialog_list);
    let inner = inside(area);
    let above = Rect {
        height: list.y.saturating_sub(inner.y),
        ..inner
    };
    let below = Rect {
        y: list.bottom(),
        height: inner.bottom().saturating_sub(list.bottom()),
        ..inner
    };
    let place = |at: usize, count: usize| {
        if count > usize::from(list.height) {
            format!("{}/{count}", at + 1)
        } else {
            String::new()
        }
    };
    canvas.caret = None;
    match dialog {
        Dialog::SideBySide(sides) => super::draw_side_by_side::draw(sides, canvas, area, list),
        Dialog::Viewer(viewer) => {
            canvas.frame(
                area,
                &viewer.title,
                &place(viewer.scroll, viewer.rows.len()),
                true,
            );
            canvas.page(list, &viewer.rows[viewer.scroll..]);
        }
        Dialog::Input(input) => {
            canvas.frame(area, &input.title, "", true);
            if input.kind == InputKind::Recovered && privacy::is_on(app) {
                canvas.row(list, 0).write("(hidden)", Tone::Quiet);
            } else {
                canvas.field(list, &input.text_box.field, true, |_| Tone::Text);
            }
            canvas.page(below, &input_help(input, inner.width));
            if input.kind == InputKind::Live {
                draw_rule::draw_with_verdict(app, canvas, below);
            }
        }
        Dialog::Menu(menu) => {
            canvas.frame(
                area,
                &menu.title,
                &place(menu.cursor, menu.matches.len()),
                true,
            );
            // In a low window the chart gives way to the query.
            let chart = chart(app, inner.width);
            let taken = (chart.len() as u16).min(above.height.saturating_sub(2));
            for (row, line) in chart.iter().take(taken.into()).enumerate() {
                let mut pen = canvas.row(above, row);
                line.iter()
                    .for_each(|(text, tone)| _ = pen.write(text, *tone));
            }
            let above = Rect {
                y: above.y + taken,
                height: above.height - taken,
                ..above
            };
            let rule = ("─".repeat(inner.width.into()), Tone::Border);
            if menu.body.is_empty() {
                canvas.page(above, &[(">".to_owned(), Tone::Key), rule.clone()]);
                canvas.field(
                    Rect {
                        x: above.x + 2,
                        width: above.width.saturating_sub(2),
                        height: above.height.min(1),
                        ..above
                    },
                    &menu.query.field,
                    true,
                    |_| Tone::Text,
                );
            } else {
                canvas.page(above, &wrapped(&menu.body, inner.width));
            }
            entries(menu, canvas, list);
            let help = menu.chosen().map(|entry| {
                (
                    clipped(&entry.help, usize::from(HELP_ROWS * inner.width)),
                    Tone::Text,
                )
            });
            canvas.page(
                below,
                &[vec![rule], wrapped(help.as_slice(), inner.width)].concat(),
            );
        }
    }
}

fn entries(menu: &Menu, canvas: &mut Canvas, list: Rect) {
    let columns = usize::from(list.width);
    let widest = |text: fn(&MenuEntry) -> &str| {
        menu.entries
            .iter()
            .take(600)
            .map(|entry| width(&clipped(text(entry), columns)))
            .max()
            .unwrap_or(0)
    };
    let labels = widest(|entry| &entry.label).min(
        columns
            .saturating_sub(widest(|entry| &entry.detail) + 2)
            .max(columns * 2 / 5),
    );
    if menu.matches.is_empty() {
        canvas.row(list, 0).write("Nothing matches.", Tone::Quiet);
    }
    for (position, &index) in menu
        .matches
        .iter()
        .enumerate()
        .skip(menu.scroll)
        .take(list.height.into())
    {
        let entry = &menu.entries[index];
        let mut pen = canvas
            .row(list, position - menu.scroll)
            .wash((position == menu.cursor).then_some(Tone::Cursor));
        if let Some(key) = entry.keys.chars().next() {
            pen.write(&format!("{key}  "), Tone::Key);
        }
        let label = clipped(
            &entry.label,
            if entry.detail.is_empty() {
                columns
            } else {
                labels
            },
        );
        pen.write(&label, Tone::Text)
            .skip((labels + 2).saturating_sub(width(&label)))
            .write_clipped(&entry.detail, Tone::Focus);
    }
}
