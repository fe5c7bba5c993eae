//! Draws the chat view: each message with what became of it, above what the chat has set off.

use ratatui::layout::Rect;

use super::{ChatRow, ChatRows};
use crate::assemble::{LoreReason, Reason};
use crate::model::{ChatMessage, Kind};
use crate::report::{counted, with_commas};
use crate::tui::app::App;
use crate::tui::areas::inside;
use crate::tui::canvas::{Canvas, Pen};
use crate::tui::theme::Tone;

/// A label and a line for each thing that reacts to the chat, if the preset or the scene has it.
fn reactions(app: &App) -> Vec<(&'static str, String)> {
    let Some(shown) = &app.shown else {
        return Vec::new();
    };
    let report = &shown.report;
    let mut lines = Vec::new();

    if app.sources.scene.scene.characters.group.is_some() {
        lines.push(("next", next_speakers(app)));
    }

    let mut rules = Vec::new();
    for (item, row) in report.preset.items.iter().zip(&report.rows) {
        if item.enabled && !item.rule.when.is_empty() && item.kind != Kind::Replace {
            rules.push((&*item.name, row.sent));
        }
    }
    if !rules.is_empty() {
        lines.push(("rules", active_among(&rules)));
    }

    let mut lore: Vec<_> = report.assembly.ledger.lore.iter().collect();
    // Constant entries come last, since they do not react.
    lore.sort_by_key(|row| row.reason == LoreReason::Constant);
    let lore: Vec<_> = lore
        .iter()
        .map(|row| (row.title(), row.is_active()))
        .collect();
    if !lore.is_empty() {
        lines.push(("lore", active_among(&lore)));
    }
    lines
}

fn next_speakers(app: &App) -> String {
    let loaded = &app.sources.scene;
    let mut speakers = Vec::new();
    for turn in &loaded.round.turns {
        let name = &loaded.scene.characters.cards[turn.member].name;
        speakers.push(format!("{name} ({})", turn.why));
    }

    if speakers.is_empty() {
        "nobody".to_owned()
    } else {
        speakers.join(", then ")
    }
}

/// How many of these are active, and their names.
fn active_among(all: &[(&str, bool)]) -> String {
    let active: Vec<&str> = all
        .iter()
        .filter(|(_, is_active)| *is_active)
        .map(|(name, _)| *name)
        .collect();
    format!("{} of {}  {}", active.len(), all.len(), active.join(", "))
}

pub fn arrange(app: &mut App) {
    let mut area = inside(app.areas.chat);
    if area.is_empty() {
        return;
    }

    let reaction_rows = reactions(app).len() as u16;
    if reaction_rows > 0 && area.height > 7 {
        area.height -= reaction_rows + 1;
    }
    app.areas.chat_rows = area;

    let rows = ChatRows::of(&app.sources);
    app.chat
        .lay_out(&rows, area.width.into(), area.height.into());
}

pub fn draw(app: &App, canvas: &mut Canvas) {
    if app.areas.chat.is_empty() {
        return;
    }
    let rows = ChatRows::of(&app.sources);
    draw_frame(app, canvas, &rows);
    draw_messages(app, canvas, &rows);
    draw_reactions(app, canvas);

    let in_view = app.chat.rows_in_view();
    canvas.scrollbar(app.areas.chat, app.areas.chat_rows, in_view, rows.count());
}

fn draw_frame(app: &App, canvas: &mut Canvas, rows: &ChatRows) {
    let chat = &app.sources.scene.scene.chat;
    let title = match &chat.metadata.parent {
        Some(parent) => format!("Chat: {}, from {parent}", chat.name),
        None => format!("Chat: {}", chat.name),
    };

    let position = (app.chat.cursor(rows) + 1).min(rows.count());
    let mut note = format!("{}/{}", with_commas(position), with_commas(rows.count()));
    if !app.sources.selection.files.trial.is_empty() {
        note = format!("with trials · {note}");
    }
    canvas.frame(app.areas.chat, &title, &note, true);
}

fn draw_messages(app: &App, canvas: &mut Canvas, rows: &ChatRows) {
    let area = app.areas.chat_rows;
    if rows.count() == 0 {
        canvas
            .row(area, 0)
            .write_clipped("There are no messages yet.", Tone::Quiet);
    }

    let cursor = app.chat.cursor(rows);
    for (line, (row, text)) in app.chat.in_view.iter().enumerate() {
        let Some(kind) = rows.get(*row) else { continue };
        let message = rows.message(kind);
        let (status, is_sent) = status(app, rows, *row, kind, &message);

        let mut pen = canvas.row(area, line);
        if let Some(text) = text {
            pen.write(text, if is_sent { Tone::Text } else { Tone::Quiet });
        } else {
            if *row == cursor {
                pen.highlight(Tone::Cursor);
            }
            let tone = if is_sent { Tone::Quiet } else { Tone::Warning };
            pen.write_right(&format!(" {status}"), tone);
            draw_heading(&mut pen, kind, &message);
        }

        if *row == cursor {
            canvas.margin_mark(area, line, "┃", message.role.into());
        }
    }
}

fn draw_reactions(app: &App, canvas: &mut Canvas) {
    let messages = app.areas.chat_rows;
    let y = messages.bottom();
    let height = inside(app.areas.chat).bottom().saturating_sub(y);
    let area = Rect {
        y,
        height,
        ..messages
    };

    canvas.separator(area, 0);
    for (line, (label, text)) in reactions(app).into_iter().enumerate() {
        let mut pen = canvas.row(area, line + 1);
        pen.write(&format!("{label:<6}"), Tone::Key);
        pen.write_clipped(&text, Tone::Text);
    }
}

/// A word for what became of the message, with its tokens, and whether it is sent. Until that is known, it counts as sent.
fn status(
    app: &App,
    rows: &ChatRows,
    row: usize,
    kind: ChatRow,
    message: &ChatMessage,
) -> (String, bool) {
    let Some(shown) = &app.shown else {
        return (String::new(), true);
    };
    let displayed = app.chat.displayed.get(row, &message.text);

    let word = match kind {
        ChatRow::Rewound(_) => return ("rewound".to_owned(), false),
        ChatRow::Greeting(_) | ChatRow::Input => match displayed {
            Some(displayed) if displayed.is_sent => "sent",
            Some(_) => "not sent",
            None => "",
        },
        ChatRow::Stored(_) | ChatRow::Added(_) => {
            let reasons = &shown.report.assembly.ledger.chat;
            match reasons.get(row - rows.greeting_count()) {
                Some(Reason::NoRoom) => "cut",
                Some(reason) => reason.label(),
                None => "",
            }
        }
    };
    let tokens = match displayed {
        Some(displayed) => shown.report.figure(displayed.tokens),
        None => "…".to_owned(),
    };
    (format!("{word} {tokens:>5}"), matches!(word, "" | "sent"))
}

fn draw_heading(pen: &mut Pen, kind: ChatRow, message: &ChatMessage) {
    let place = match kind {
        ChatRow::Stored(index) | ChatRow::Rewound(index) => index.to_string(),
        ChatRow::Greeting(_) => "greeting".to_owned(),
        ChatRow::Added(_) | ChatRow::Input => "trial".to_owned(),
    };
    pen.write(&format!("{place} "), Tone::Quiet);

    let name = if message.name.is_empty() {
        "narrator"
    } else {
        &message.name
    };
    pen.write_clipped(name, message.role.into());
    pen.write_clipped(&marks(message), Tone::Focus);
    pen.skip(1).fill("─", Tone::Border);
}

/// The message's tool calls, swipes, links and attachments, each after a dot.
fn marks(message: &ChatMessage) -> String {
    let mut marks = String::new();
    if !message.tool_calls.is_empty() {
        marks += &format!(" · {}", counted(message.tool_calls.len(), "tool call"));
    }
    if let Some((number, count)) = message.swipes
        && count > 1
    {
        marks += &format!(" · {}/{count}", number + 1);
    }
    if message.checkpoint.is_some() {
        marks += " · checkpoint";
    }
    match message.branches.len() {
        0 => {}
        1 => marks += " · branch",
        count => marks += &format!(" · {count} branches"),
    }
    let attachments = message.files.len() + message.media.len();
    if attachments > 0 {
        marks += &format!(" · {}", counted(attachments, "attachment"));
    }
    marks
}
