//! Draws the top dialog above the panes.

use ratatui::layout::{Constraint, Layout, Rect};

use super::{Chart, Dialog, Input, InputKind, Menu, MenuEntry, Page, Viewer, draw_side_by_side};
use crate::tui::app::App;
use crate::tui::areas::inside;
use crate::tui::canvas::{Canvas, wrapped, wrapped_text};
use crate::tui::forms::draw_rule;
use crate::tui::privacy;
use crate::tui::text::{TextBox, clipped, width};
use crate::tui::theme::Tone;

const WIDEST: u16 = 100;
/// The width of a dialog that asks one thing.
const NARROW: u16 = 72;
const HELP_ROWS: u16 = 3;
const RULE_MATCH_ROWS: u16 = 8;

/// How many rows a dialog would like for its list or text, and for what stands above and below that.
struct DialogRows {
    above: u16,
    list: usize,
    below: u16,
}

/// Wraps the dialog's text to `columns`, and measures it.
fn measure(dialog: &mut Dialog, columns: u16) -> DialogRows {
    let mut rows = DialogRows {
        above: 0,
        list: 0,
        below: 0,
    };
    match dialog {
        Dialog::Menu(menu) => {
            rows.above = wrapped(&menu.body, columns).len().clamp(1, 12) as u16 + 1;
            rows.list = menu.entries.len().max(1);
            if menu.entries.iter().any(|entry| !entry.help.is_empty()) {
                rows.below = HELP_ROWS + 1;
            }
        }
        Dialog::Input(input) => {
            let fewest = if input.text_box.takes_lines { 3 } else { 1 };
            input.text_box.field.resize(columns.into(), 1);
            rows.list = input.text_box.field.wrapped.rows().max(fewest);
            rows.below = match input.kind {
                InputKind::Live => RULE_MATCH_ROWS,
                _ => input_help(input, columns).len() as u16,
            };
        }
        Dialog::Viewer(viewer) => {
            viewer.resize(columns);
            rows.list = viewer.most_rows;
            rows.above = if viewer.shows_query() { 2 } else { 0 };
        }
        Dialog::SideBySide(_) => {}
    }
    rows
}

/// Scrolls the dialog so that its cursor or caret is among the rows in view.
fn scroll_into_view(dialog: &mut Dialog, columns: u16, in_view: usize) {
    match dialog {
        Dialog::Menu(menu) => {
            let last_scroll = menu.matches.len().saturating_sub(in_view);
            let least = menu.cursor.saturating_sub(in_view - 1);
            menu.scroll = menu.scroll.min(last_scroll).clamp(least, menu.cursor);
            menu.query.field.resize(columns.saturating_sub(2).into(), 1);
            menu.query.field.reveal_caret();
        }
        Dialog::Input(input) => {
            input.text_box.field.resize(columns.into(), in_view);
            input.text_box.field.reveal_caret();
        }
        Dialog::Viewer(viewer) => {
            viewer.scroll = viewer.scroll.min(viewer.rows.len().saturating_sub(in_view));
            viewer
                .query
                .field
                .resize(columns.saturating_sub(2).into(), 1);
            viewer.query.field.reveal_caret();
        }
        Dialog::SideBySide(_) => {}
    }
}

fn chart(app: &App, columns: u16) -> Chart {
    let chart = match app.dialogs.last() {
        Some(Dialog::Menu(menu)) => menu.chart,
        Some(Dialog::Input(input)) => input.chart,
        _ => None,
    };
    match chart {
        Some(chart) => chart(app, columns.into()),
        None => Chart::new(),
    }
}

fn input_help(input: &Input, columns: u16) -> Page {
    if input.help.is_empty() {
        return Page::new();
    }
    wrapped_text(&input.help, Tone::Quiet, columns)
}

/// A dialog leaves a margin where it can, so that it is seen to lie above the panes.
fn dialog_width(dialog: &Dialog, available: u16) -> u16 {
    let with_margin = available.saturating_sub(4).clamp(NARROW, WIDEST);
    let wanted = match dialog {
        Dialog::Input(input) if !input.text_box.takes_lines => NARROW,
        Dialog::Menu(menu) if menu.chart.is_none() => with_margin,
        Dialog::Input(_) => with_margin,
        _ => WIDEST,
    };
    wanted.min(available)
}

pub fn arrange(app: &mut App, body: Rect) {
    let Some(top) = app.dialogs.last() else {
        return;
    };
    let width = dialog_width(top, body.width);
    let columns = width.saturating_sub(4);
    let chart_rows = chart(app, columns).len() as u16;
    let Some(dialog) = app.dialogs.last_mut() else {
        return;
    };
    if let Dialog::SideBySide(sides) = dialog {
        app.areas.dialog = body;
        app.areas.dialog_list = draw_side_by_side::arrange(sides, body);
        return;
    }

    let mut rows = measure(dialog, columns);
    match dialog {
        Dialog::Input(_) if chart_rows > 0 => rows.below += chart_rows + 1,
        _ => rows.above += chart_rows,
    }
    let wanted_height = rows.list + usize::from(rows.above + rows.below) + 2;
    let height = wanted_height.min(body.height.into()) as u16;
    let x = body.x + (body.width - width) / 2;
    let y = body.y + (body.height - height) / 3;
    app.areas.dialog = Rect::new(x, y, width, height);

    let [_, list, _] = Layout::vertical([
        Constraint::Max(rows.above),
        Constraint::Min(rows.list.min(4) as u16),
        Constraint::Max(rows.below),
    ])
    .areas(inside(app.areas.dialog));
    app.areas.dialog_list = list;
    scroll_into_view(dialog, columns, usize::from(list.height).max(1));
}

pub fn draw(app: &App, canvas: &mut Canvas) {
    let Some(dialog) = app.dialogs.last() else {
        return;
    };
    let area = app.areas.dialog;
    let list = app.areas.dialog_list;

    canvas.caret = None;
    match dialog {
        Dialog::Menu(menu) => draw_menu(app, menu, canvas),
        Dialog::Input(input) => draw_input(app, input, canvas),
        Dialog::SideBySide(sides) => draw_side_by_side::draw(sides, canvas, area, list),
        Dialog::Viewer(viewer) => draw_viewer(app, viewer, canvas),
    }
}

fn draw_viewer(app: &App, viewer: &Viewer, canvas: &mut Canvas) {
    let (area, list) = (app.areas.dialog, app.areas.dialog_list);
    let note = position_note(viewer.scroll, viewer.rows.len(), list);
    canvas.frame(area, &viewer.title, &note, true);

    if viewer.shows_query() {
        draw_query(
            canvas,
            area_above_list(app),
            "/",
            &viewer.query,
            viewer.is_typing,
        );
        if viewer.rows.is_empty() {
            canvas.row(list, 0).write("Nothing matches.", Tone::Quiet);
        }
    }
    canvas.chart(list, &viewer.rows[viewer.scroll..]);
    canvas.list_scrollbar(area, list, viewer.scroll, viewer.rows.len());
}

/// A note such as `3/40`, if there are more rows than fit.
pub fn position_note(at: usize, count: usize, list: Rect) -> String {
    if count > usize::from(list.height) {
        format!("{}/{count}", at + 1)
    } else {
        String::new()
    }
}

fn area_above_list(app: &App) -> Rect {
    let inner = inside(app.areas.dialog);
    let height = app.areas.dialog_list.y.saturating_sub(inner.y);
    Rect { height, ..inner }
}

fn area_below_list(app: &App) -> Rect {
    let inner = inside(app.areas.dialog);
    let y = app.areas.dialog_list.bottom();
    Rect {
        y,
        height: inner.bottom().saturating_sub(y),
        ..inner
    }
}

fn draw_input(app: &App, input: &Input, canvas: &mut Canvas) {
    let list = app.areas.dialog_list;
    canvas.frame(app.areas.dialog, &input.title, "", true);
    if input.kind == InputKind::Recovered && privacy::is_on(app) {
        canvas.row(list, 0).write("(hidden)", Tone::Quiet);
    } else {
        canvas.field(list, &input.text_box.field, true, |_| Tone::Text);
    }

    let mut below = area_below_list(app);
    let help = input_help(input, below.width);
    canvas.page(below, &help);
    if input.kind == InputKind::Live {
        draw_rule::draw_with_verdict(app, canvas, below);
    }

    if input.chart.is_some() {
        canvas.separator(below, help.len());
        let taken = below.height.min(help.len() as u16 + 1);
        below.y += taken;
        below.height -= taken;
        canvas.chart(below, &chart(app, below.width));
    }
}

fn draw_menu(app: &App, menu: &Menu, canvas: &mut Canvas) {
    let list = app.areas.dialog_list;
    let note = position_note(menu.cursor, menu.matches.len(), list);
    canvas.frame(app.areas.dialog, &menu.title, &note, true);

    let mut above = area_above_list(app);
    let chart_rows = draw_chart(app, canvas, above);
    above.y += chart_rows;
    above.height -= chart_rows;
    if menu.is_question() {
        canvas.page(above, &wrapped(&menu.body, above.width));
    } else {
        draw_query(canvas, above, ">", &menu.query, true);
    }

    draw_entries(menu, canvas, list);
    canvas.list_scrollbar(app.areas.dialog, list, menu.scroll, menu.matches.len());

    let below = area_below_list(app);
    canvas.separator(below, 0);
    let mut help = vec![(String::new(), Tone::Text)];
    if let Some(entry) = menu.chosen() {
        let text = clipped(&entry.help, usize::from(HELP_ROWS * below.width));
        help.extend(wrapped_text(&text, Tone::Quiet, below.width));
    }
    canvas.page(below, &help);
}

/// Returns how many rows it took. In a low window the chart gives way to the query.
fn draw_chart(app: &App, canvas: &mut Canvas, area: Rect) -> u16 {
    let chart = chart(app, area.width);
    let rows = (chart.len() as u16).min(area.height.saturating_sub(2));
    canvas.chart(area, &chart[..rows.into()]);
    rows
}

fn draw_query(canvas: &mut Canvas, area: Rect, mark: &str, text_box: &TextBox, has_focus: bool) {
    canvas.row(area, 0).write(mark, Tone::Key);
    canvas.separator(area, 1);

    let query = Rect {
        x: area.x + 2,
        y: area.y,
        width: area.width.saturating_sub(2),
        height: area.height.min(1),
    };
    canvas.field(query, &text_box.field, has_focus, |_| Tone::Text);
}

/// The labels get what the details leave, but at least two fifths. Of a long list only the start is measured.
fn label_columns(entries: &[MenuEntry], columns: usize) -> usize {
    let mut widest_label = 0;
    let mut widest_detail = 0;
    for entry in entries.iter().take(600) {
        widest_label = widest_label.max(width(&clipped(&entry.label, columns)));
        widest_detail = widest_detail.max(width(&clipped(&entry.detail, columns)));
    }

    let left = columns.saturating_sub(widest_detail + 2);
    widest_label.min(left.max(columns * 2 / 5))
}

fn draw_entries(menu: &Menu, canvas: &mut Canvas, list: Rect) {
    if menu.query_taker().is_some() {
        let hint = "Enter takes this as a path, and Tab completes it.";
        canvas.row(list, 0).write(hint, Tone::Quiet);
    } else if menu.matches.is_empty() {
        canvas.row(list, 0).write("Nothing matches.", Tone::Quiet);
    }

    let columns = usize::from(list.width);
    let label_columns = label_columns(&menu.entries, columns);
    let in_view = menu
        .matches
        .iter()
        .skip(menu.scroll)
        .take(list.height.into());
    for (line, &index) in in_view.enumerate() {
        let entry = &menu.entries[index];
        let mut pen = canvas.row(list, line);
        if menu.scroll + line == menu.cursor {
            pen.highlight(Tone::Cursor);
        }
        if let Some(key) = entry.keys.chars().next() {
            pen.write(&format!("{key}  "), Tone::Key);
        }

        let room = if entry.detail.is_empty() {
            columns
        } else {
            label_columns
        };
        let label = clipped(&entry.label, room);
        pen.write(&label, entry.tone);
        pen.skip((label_columns + 2).saturating_sub(width(&label)));
        let detail_tone = if entry.tone == Tone::Text {
            Tone::Focus
        } else {
            entry.tone
        };
        pen.write_clipped(&entry.detail, detail_tone);
    }
}
