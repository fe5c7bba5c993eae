//! The chat view: each message with what became of it, above what the chat has set off.

use ratatui::layout::Rect;

use super::{ChatRow, ChatRows};
use crate::assemble::{LoreReason, Reason};
use crate::model::{ChatMessage, Kind, Role};
use crate::report::{counted, with_commas};
use crate::tui::app::App;
use crate::tui::areas::inside;
use crate::tui::canvas::{Canvas, Pen};
use crate::tui::theme::Tone;

/// A label and a line for each thing that reacts to the chat, if the preset or the scene has it.
fn reactions(app: &App) -> Vec<(&'static str, String)> {
    let Some(report) = app.shown.as_ref().map(|shown| &shown.report) else {
        return Vec::new();
    };
    let listed = |label, all: Vec<(&str, bool)>| {
        let active: Vec<&str> = all
            .iter()
            .filter(|(_, is_active)| *is_active)
            .map(|(name, _)| *name)
            .collect();
        (!all.is_empty()).then(|| {
            (
                label,
                format!("{} of {}  {}", active.len(), all.len(), active.join(", ")),
            )
        })
    };
    let ruled = report.preset.items.iter().zip(&report.rows);
    let ruled = ruled.filter(|(item, _)| {
        item.enabled && !item.rule.when.is_empty() && item.kind != Kind::Replace
    });
    let mut lore: Vec<_> = report.assembly.ledger.lore.iter().collect();
    // Constant entries come last, since they do not react.
    lore.sort_by_key(|row| row.reason == LoreReason::Constant);
    let next = app.sources.scene.round.turns.iter().map(|turn| {
        format!(
            "{} ({})",
            app.sources.scene.scene.characters.cards[turn.member].name, turn.why
        )
    });
    let next = Some(next.collect::<Vec<_>>().join(", then ")).filter(|next| !next.is_empty());
    [
        app.sources
            .scene
            .scene
            .characters
            .group
            .as_ref()
            .map(|_| ("next", next.unwrap_or_else(|| "nobody".to_owned()))),
        listed(
            "rules",
            ruled.map(|(item, row)| (&*item.name, row.sent)).collect(),
        ),
        listed(
            "lore",
            lore.iter()
                .map(|row| (row.title(), row.is_active()))
                .collect(),
        ),
    ]
    .into_iter()
    .flatten()
    .collect()
}

pub fn arrange(app: &mut App) {
    let inner = inside(app.areas.chat);
    if inner.is_empty() {
        return;
    }
    let below = Some(reactions(app).len() as u16)
        .filter(|&count| count > 0 && inner.height > 7)
        .map_or(0, |count| count + 1);
    let area = Rect {
        height: inner.height - below,
        ..inner
    };
    app.areas.chat_rows = area;
    app.chat.lay_out(
        &ChatRows::of(&app.sources),
        (area.width.into(), area.height.into()),
    );
}

pub fn draw(app: &App, canvas: &mut Canvas) {
    let (pane, area, rows) = (
        app.areas.chat,
        app.areas.chat_rows,
        ChatRows::of(&app.sources),
    );
    if pane.is_empty() {
        return;
    }
    let (chat, cursor) = (&app.sources.scene.scene.chat, app.chat.cursor(&rows));
    let parent = chat
        .metadata
        .parent
        .as_ref()
        .map_or(String::new(), |parent| format!(", from {parent}"));
    let trial = if app.sources.selection.files.trial.is_empty() {
        ""
    } else {
        "with trials · "
    };
    let note = format!(
        "{trial}{}/{}",
        with_commas((cursor + 1).min(rows.count())),
        with_commas(rows.count())
    );
    canvas.frame(pane, &format!("Chat: {}{parent}", chat.name), &note, true);
    if rows.count() == 0 {
        canvas
            .row(area, 0)
            .write_clipped("There are no messages yet.", Tone::Quiet);
    }
    for (line, (row, text)) in app.chat.in_view.iter().enumerate() {
        let Some(kind) = rows.get(*row) else { continue };
        let message = rows.message(kind);
        let (fate, is_sent) = fate(app, &rows, *row, kind, &message);
        match text {
            Some(text) => {
                _ = canvas
                    .row(area, line)
                    .write(text, if is_sent { Tone::Text } else { Tone::Quiet })
            }
            None => {
                let mut pen = canvas
                    .row(area, line)
                    .wash((*row == cursor).then_some(Tone::Cursor));
                pen.write_right(
                    &format!(" {fate}"),
                    if is_sent { Tone::Quiet } else { Tone::Warning },
                );
                heading(&mut pen, kind, &message);
            }
        }
        if *row == cursor {
            canvas
                .row(
                    Rect {
                        x: area.x - 1,
                        ..area
                    },
                    line,
                )
                .write("┃", Tone::Highlight);
        }
    }
    let below = Rect {
        y: area.bottom(),
        height: inside(pane).bottom().saturating_sub(area.bottom()),
        ..area
    };
    canvas
        .row(below, 0)
        .write(&"─".repeat(below.width.into()), Tone::Border);
    for (line, (label, text)) in reactions(app).into_iter().enumerate() {
        canvas
            .row(below, line + 1)
            .write(&format!("{label:<6}"), Tone::Key)
            .write_clipped(&text, Tone::Text);
    }
}

/// Whether it is sent, in a word and with its tokens.
fn fate(
    app: &App,
    rows: &ChatRows,
    row: usize,
    kind: ChatRow,
    message: &ChatMessage,
) -> (String, bool) {
    let (Some(shown), reading) = (&app.shown, app.chat.displayed.get(row, &message.text)) else {
        return (String::new(), true);
    };
    let reason = || {
        shown
            .report
            .assembly
            .ledger
            .chat
            .get(row - rows.greeting_count())
            .copied()
    };
    let word = match kind {
        ChatRow::Rewound(_) => return ("rewound".to_owned(), false),
        ChatRow::Greeting(_) | ChatRow::Input => {
            reading.map(|reading| if reading.is_sent { "sent" } else { "not sent" })
        }
        _ => reason().map(|reason| {
            if reason == Reason::NoRoom {
                "cut"
            } else {
                reason.label()
            }
        }),
    };
    let tokens = reading.map_or("…".to_owned(), |reading| {
        shown.report.figure(reading.tokens)
    });
    (
        format!("{} {tokens:>5}", word.unwrap_or_default()),
        word.is_none_or(|word| word == "sent"),
    )
}

fn heading(pen: &mut Pen, kind: ChatRow, message: &ChatMessage) {
    let place = match kind {
        ChatRow::Stored(index) | ChatRow::Rewound(index) => index.to_string(),
        ChatRow::Greeting(_) => "greeting".to_owned(),
        ChatRow::Added(_) | ChatRow::Input => "trial".to_owned(),
    };
    let tone = match message.role {
        Role::System => Tone::System,
        Role::User => Tone::User,
        Role::Assistant => Tone::Assistant,
    };
    let swipes = message
        .swipes
        .filter(|(_, count)| *count > 1)
        .map(|(number, count)| format!("{}/{count}", number + 1));
    let checkpoint = message.checkpoint.as_ref().map(|_| "checkpoint".to_owned());
    let branches = Some(message.branches.len()).filter(|&count| count > 0);
    let branches = branches.map(|count| {
        if count == 1 {
            "branch".to_owned()
        } else {
            format!("{count} branches")
        }
    });
    let attached = Some(message.files.len() + message.media.len()).filter(|&count| count > 0);
    let marks = [
        swipes,
        checkpoint,
        branches,
        attached.map(|count| counted(count, "attachment")),
    ];
    pen.write(&format!("{place} "), Tone::Quiet)
        .write_clipped(
            if message.name.is_empty() {
                "narrator"
            } else {
                &message.name
            },
            tone,
        )
        .write_clipped(
            &marks
                .into_iter()
                .flatten()
                .map(|mark| format!(" · {mark}"))
                .collect::<String>(),
            Tone::Focus,
        );
}
