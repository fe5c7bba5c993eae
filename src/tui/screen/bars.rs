//! The header, the budget bar, the footer, and messages.

use ratatui::layout::{Margin, Rect};

use crate::model::Category;
use crate::report::budget::Budget;
use crate::report::counted;
use crate::tui::actions::hints;
use crate::tui::app::{App, Pane};
use crate::tui::canvas::{Canvas, Pen, wrapped};
use crate::tui::dialog::{Dialog, Page};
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
    let conflict = ConflictQuestion::first_in(&app.session).map(|question| {
        format!(
            "Conflict: {} also changed in the file. {key} asks which to use.",
            question.subject
        )
    });
    let alerts: Page = app
        .sources
        .watch
        .faults
        .values()
        .cloned()
        .chain(conflict)
        .map(|alert| (alert, Tone::Error))
        .collect();
    wrapped(&alerts, columns.saturating_sub(2))
}

pub fn draw(app: &App, canvas: &mut Canvas, screen: Rect, is_behind: bool) {
    let (area, last) = (
        screen.inner(Margin::new(1, 0)),
        usize::from(screen.height) - 1,
    );
    header(app, &mut canvas.row(area, 0));
    canvas.page(
        app.areas.alerts.inner(Margin::new(1, 0)),
        &alerts(app, screen.width),
    );
    budget(app, &mut canvas.row(area, last - 1), is_behind);
    let Some((message, tone)) = &app.status else {
        return footer(app, &mut canvas.row(area, last));
    };
    // A long message grows upwards, above the budget bar.
    let rows = wrapped(&[(message.clone(), *tone)], area.width);
    if let [(only, _)] = &rows[..] {
        canvas.row(area, last).write(only, *tone);
    } else {
        let height = rows.len().min(last / 2) as u16;
        let above = Rect {
            y: app.areas.alerts.y.saturating_sub(height),
            height,
            ..screen
        };
        canvas.clear(above);
        canvas.page(above.inner(Margin::new(1, 0)), &rows);
        footer(app, &mut canvas.row(area, last));
    }
}

fn header(app: &App, pen: &mut Pen) {
    let (file, scene) = (app.session.file(), &app.sources.scene.scene);
    let name = if file.is_built_in {
        format!("{} (built in)", file.saved.name)
    } else {
        let part = file
            .document
            .part
            .as_ref()
            .map_or(String::new(), |part| format!(": {part}"));
        format!(
            "{}{part}",
            file.path.file_name().unwrap_or_default().to_string_lossy()
        )
    };
    pen.write(&clipped(&name, pen.room() / 3), Tone::Title)
        .write(
            if app.session.is_dirty() {
                " *  "
            } else {
                "    "
            },
            Tone::Warning,
        );
    if file.is_read_only {
        pen.write("read-only  ", Tone::Warning);
    }
    let unseen = app.preset().overrides_unseen_by_sillytavern();
    if unseen > 0 {
        let why = if pen.room() > 90 {
            ", unseen by SillyTavern"
        } else {
            ""
        };
        pen.write_right(
            &format!(" {}{why}", counted(unseen, "override")),
            Tone::Warning,
        );
    }
    let target = app.shown.as_ref().map(|shown| &shown.report.target);
    let model = target.map(|target| {
        if target.model.is_empty() {
            target.provider.to_string()
        } else {
            target.model.clone()
        }
    });
    let model = model.map(|model| {
        if scene.connection.provider.is_some() || scene.connection.model.is_some() {
            format!("{model} (preview)")
        } else {
            model
        }
    });
    let cast = scene
        .card()
        .map_or(String::new(), |card| format!("{}, ", card.name));
    let facts = [
        scene.turn.generation.to_string(),
        format!("{cast}{}", counted(scene.chat.messages.len(), "message")),
    ];
    pen.write_clipped(
        &model
            .into_iter()
            .chain(facts)
            .collect::<Vec<_>>()
            .join(" · "),
        Tone::Text,
    );
    let watching = format!("watching {} ", counted(app.sources.watch.count, "file"));
    if pen.room() > width(&watching) + 2 {
        pen.write_right(&watching, Tone::Quiet);
    }
}

fn budget(app: &App, pen: &mut Pen, is_behind: bool) {
    let Some(ShownReport { report, budget, .. }) = &app.shown else {
        pen.write("counting…", Tone::Quiet);
        return;
    };
    let problems = app.problems.shown().count();
    let problems = if problems > 0 {
        format!(
            " · {} ({})",
            counted(problems, "problem"),
            app.key_for("problems")
        )
    } else {
        String::new()
    };
    let line = report.budget_line();
    // The figures get a fixed share, so that the bar does not jitter with them.
    let length = pen
        .room()
        .saturating_sub((width(&line) + width(&problems) + 1).max(66))
        .min(LONGEST_BAR);
    if report.target.window.is_some() && length >= 6 {
        bar(budget, pen, length);
    }
    pen.write(
        &line,
        if report.assembly.overflow.is_some() {
            Tone::Error
        } else {
            Tone::Text
        },
    )
    .write_clipped(&problems, Tone::Warning);
    pen.write(if is_behind { " …" } else { "" }, Tone::Quiet);
}

fn bar(budget: &Budget, pen: &mut Pen, length: usize) {
    let (used, reserved) = (budget.used, budget.reserved);
    let whole = budget.window.unwrap_or(0).max(used + reserved);
    let mut drawn = 0;
    for (up_to, mark, tone) in [
        (
            used - budget.category(Category::History),
            "█",
            Tone::BarPrompts,
        ),
        (used, "▓", Tone::BarHistory),
        (whole - reserved, "░", Tone::Quiet),
        (whole, "▒", Tone::BarReply),
    ] {
        let end = (up_to * length).div_ceil(whole);
        pen.write(
            &mark.repeat(end - drawn),
            if budget.over.is_some() {
                Tone::Warning
            } else {
                tone
            },
        );
        drawn = end;
    }
    pen.skip(1);
}

fn footer(app: &App, pen: &mut Pen) {
    let fixed = |hints: &[(&str, &'static str)]| {
        hints
            .iter()
            .map(|(key, word)| ((*key).to_owned(), *word))
            .collect()
    };
    let keyed = |(actions, word): &(&[&str], &'static str)| {
        let keys: Option<Vec<String>> = actions
            .iter()
            .map(|action| {
                Some(
                    app.preferences
                        .keymap
                        .key_for(action, app.focus)?
                        .to_string(),
                )
            })
            .collect();
        Some((keys?.join("/"), *word))
    };
    let (hints, help): (Vec<(String, &str)>, _) = match app.dialogs.last() {
        Some(Dialog::Viewer(_)) => (
            fixed(&[("j/k", "scroll"), ("space", "page"), ("esc", "close")]),
            None,
        ),
        Some(Dialog::SideBySide(_)) => (
            fixed(&[
                ("j/k", "scroll"),
                ("n/N", "next, previous change"),
                ("esc", "back"),
            ]),
            None,
        ),
        Some(Dialog::Input(input)) => {
            let mut hints: Vec<_> = fixed(&[("enter", "accept"), ("esc", "cancel")]);
            if input.text_box.takes_lines {
                hints.insert(1, ("^J".to_owned(), "new line"));
            }
            if let Some(key) = app.preferences.keymap.key_for("undo", Pane::Editor) {
                hints.push((key.to_string(), "undo"));
            }
            (hints, None)
        }
        Some(Dialog::Menu(menu)) if menu.body.is_empty() => (
            fixed(&[
                ("up/down", "move"),
                ("enter", "choose"),
                ("esc", "close"),
                ("type", "to filter"),
            ]),
            None,
        ),
        Some(Dialog::Menu(_)) => (
            fixed(&[("up/down", "move"), ("enter", "choose"), ("esc", "not now")]),
            None,
        ),
        None if app.tree.filter.is_open => (
            fixed(&[
                ("enter", "keep the filter"),
                ("tab", "on, sent, overridden, problems"),
                ("esc", "show all"),
            ]),
            None,
        ),
        None => (
            hints(app.focus).iter().filter_map(keyed).collect(),
            keyed(&(&["help"], "help")),
        ),
    };
    let length = |(key, word): &(String, &str)| width(key) + width(word) + 3;
    let mut room = (pen.room() + 2).saturating_sub(help.as_ref().map_or(0, length));
    let fitting = hints.into_iter().take_while(|hint| {
        room.checked_sub(length(hint))
            .inspect(|&left| room = left)
            .is_some()
    });
    for (key, word) in fitting.chain(help) {
        pen.write(&key, Tone::Key)
            .skip(1)
            .write(word, Tone::Text)
            .skip(2);
    }
}
