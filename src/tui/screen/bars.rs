//! The rows around the panes: the header, alerts, the budget bar and the status message.

use ratatui::layout::{Margin, Rect};
use strum::IntoEnumIterator;

use super::footer;
use crate::model::Category;
use crate::report::budget::{Budget, Share, signed};
use crate::report::counted;
use crate::tui::app::{App, Pane};
use crate::tui::canvas::{Canvas, Pen, wrapped, wrapped_text};
use crate::tui::dialog::Page;
use crate::tui::inspect::budget::share_tone;
use crate::tui::preview::assembly::ShownReport;
use crate::tui::saving::conflicts::ConflictQuestion;
use crate::tui::text::{clipped, width};
use crate::tui::theme::Tone;

const LONGEST_BAR: usize = 60;

pub fn alerts(app: &App, columns: u16) -> Page {
    let key = if app.focus == Pane::Editor {
        "Esc".to_owned()
    } else {
        app.key_for("save")
    };

    let mut alerts = Page::new();
    for fault in app.sources.watch.faults.values() {
        alerts.push((fault.clone(), Tone::Error));
    }
    if let Some(question) = ConflictQuestion::first_in(&app.session) {
        let alert = format!(
            "Conflict: {} also changed in the file. {key} asks which to use.",
            question.subject
        );
        alerts.push((alert, Tone::Error));
    }
    wrapped(&alerts, columns.saturating_sub(2))
}

fn footer_row(screen: Rect) -> Rect {
    Rect {
        y: screen.bottom() - 1,
        height: 1,
        ..screen.inner(Margin::new(1, 0))
    }
}

pub fn arrange(app: &mut App, screen: Rect) {
    let query = &mut app.search.query.field;
    query.resize(footer::query_area(footer_row(screen)).width.into(), 1);
    query.reveal_caret();
}

pub fn draw(app: &App, canvas: &mut Canvas, screen: Rect, is_behind: bool) {
    let area = screen.inner(Margin::new(1, 0));
    let last = usize::from(screen.height) - 1;
    draw_header(app, &mut canvas.row(area, 0));
    canvas.page(
        app.areas.alerts.inner(Margin::new(1, 0)),
        &alerts(app, screen.width),
    );
    draw_budget(app, &mut canvas.row(area, last - 1), is_behind);

    let Some((message, tone)) = &app.status else {
        footer::draw(app, canvas, footer_row(screen));
        return;
    };
    let rows = wrapped_text(message, *tone, area.width);
    if let [(only, _)] = &rows[..] {
        canvas.row(area, last).write(only, *tone);
        return;
    }

    // A long message grows upwards, above the budget bar.
    let height = rows.len().min(last / 2) as u16;
    let above = Rect {
        y: app.areas.alerts.y.saturating_sub(height),
        height,
        ..screen
    };
    canvas.clear(above);
    canvas.page(above.inner(Margin::new(1, 0)), &rows);
    footer::draw(app, canvas, footer_row(screen));
}

fn draw_header(app: &App, pen: &mut Pen) {
    let title = clipped(&preset_title(app), pen.room() / 3);
    pen.write(&format!(" {title} "), Tone::Badge);
    pen.write(&unsaved_mark(app), Tone::Warning);
    if app.session.file().is_read_only {
        pen.write("read-only  ", Tone::Warning);
    }

    let unseen = app.preset().overrides_unseen_by_sillytavern();
    if unseen > 0 {
        let mut warning = format!(" {}", counted(unseen, "override"));
        if pen.room() > 90 {
            warning += ", unseen by SillyTavern";
        }
        pen.write_right(&warning, Tone::Warning);
    }

    pen.write_clipped(&scene_summary(app), Tone::Text);

    let watching = format!("watching {} ", counted(app.sources.watch.count, "file"));
    if pen.room() > width(&watching) + 2 {
        pen.write_right(&watching, Tone::Quiet);
    }
}

/// A star if there is unsaved work, and the tokens that it has added or taken away.
fn unsaved_mark(app: &App) -> String {
    if !app.session.is_dirty() {
        return "  ".to_owned();
    }
    match (app.token_changes.latest.since_save, &app.shown) {
        (Some(change), Some(shown)) if change != 0 => {
            let change = signed(change, shown.report.target.counts_exactly);
            format!("* {}  ", change.replace('-', "−"))
        }
        _ => "* ".to_owned(),
    }
}

fn preset_title(app: &App) -> String {
    let file = app.session.file();
    if file.is_built_in {
        return format!("{} (built in)", file.saved.name);
    }

    let name = file.path.file_name().unwrap_or_default().to_string_lossy();
    match &file.document.part {
        Some(part) => format!("{name}: {part}"),
        None => name.into_owned(),
    }
}

/// The state in force, the model, the generation type, the card and the length of the chat.
fn scene_summary(app: &App) -> String {
    let scene = &app.sources.scene.scene;
    let mut facts = Vec::new();

    let states = app.preset().states_in_force();
    if !states.is_empty() {
        facts.push(format!("state {}", states.join(" + ")));
    }
    if let Some(shown) = &app.shown {
        let target = &shown.report.target;
        let mut model = if target.model.is_empty() {
            target.provider.to_string()
        } else {
            target.model.clone()
        };
        if scene.connection.provider.is_some() || scene.connection.model.is_some() {
            model += " (preview)";
        }
        facts.push(model);
    }
    facts.push(scene.turn.generation.to_string());

    let messages = counted(scene.chat.messages.len(), "message");
    match scene.card() {
        Some(card) => facts.push(format!("{}, {messages}", card.name)),
        None => facts.push(messages),
    }
    facts.join(" · ")
}

fn draw_budget(app: &App, pen: &mut Pen, is_behind: bool) {
    let Some(ShownReport { report, budget, .. }) = &app.shown else {
        pen.write("counting…", Tone::Quiet);
        return;
    };
    let figures = match app.replies.correction {
        Some(correction) if !report.counts.exact => {
            let corrected = report.budget_line_for(correction.applied_to(report.counts.used));
            format!("{corrected} · as last billed")
        }
        _ => report.budget_line(),
    };
    let problems = match app.problems.shown().count() {
        0 => String::new(),
        count => format!(
            " · {} ({})",
            counted(count, "problem"),
            app.key_for("problems")
        ),
    };

    // The figures get a fixed share, so that the bar does not jitter with them.
    let text_width = (width(&figures) + width(&problems) + 1).max(66);
    let length = pen.room().saturating_sub(text_width).min(LONGEST_BAR);
    if report.target.window.is_some() && length >= 6 {
        draw_bar(budget, pen, length);
    }

    let tone = if report.assembly.overflow.is_some() {
        Tone::Error
    } else {
        Tone::Text
    };
    pen.write(&figures, tone)
        .write_clipped(&problems, Tone::Warning);
    if is_behind {
        pen.write(" …", Tone::Quiet);
    }
}

fn draw_bar(budget: &Budget, pen: &mut Pen, length: usize) {
    let whole = budget
        .window
        .unwrap_or(0)
        .max(budget.used + budget.reserved);
    let mut segments = Vec::new();
    let mut used = 0;
    for category in Category::iter() {
        used += budget.category(category);
        segments.push((used, "━", share_tone(Share::Used(category))));
    }
    segments.push((whole - budget.reserved, "─", Tone::Border));
    segments.push((whole, "━", Tone::BarReply));

    let mut drawn = 0;
    for (up_to, mark, tone) in segments {
        let end = (up_to * length).div_ceil(whole.max(1));
        let tone = if budget.over.is_some() {
            Tone::Warning
        } else {
            tone
        };
        pen.write(&mark.repeat(end - drawn), tone);
        drawn = end;
    }
    pen.skip(1);
}
