//! The bottom row, which lists the most useful keys of the dialog or pane that has the focus.

use ratatui::layout::Rect;

use crate::tui::actions;
use crate::tui::app::{App, Pane};
use crate::tui::canvas::{Canvas, Pen};
use crate::tui::dialog::Dialog;
use crate::tui::text::width;
use crate::tui::theme::Tone;

/// The columns between two hints.
const GAP: usize = 2;

struct KeyHint {
    keys: String,
    label: &'static str,
}

impl KeyHint {
    fn new(keys: impl ToString, label: &'static str) -> Self {
        Self {
            keys: keys.to_string(),
            label,
        }
    }

    /// Returns `None` if one of the actions has no key in this pane.
    fn for_actions(app: &App, actions: &[&str], label: &'static str) -> Option<Self> {
        let mut keys = Vec::new();
        for action in actions {
            keys.push(
                app.preferences
                    .keymap
                    .key_for(action, app.focus)?
                    .to_string(),
            );
        }
        Some(Self::new(keys.join("/"), label))
    }

    fn width(&self) -> usize {
        width(&self.keys) + 1 + width(self.label) + GAP
    }

    fn draw(&self, pen: &mut Pen) {
        pen.write(&self.keys, Tone::Key).skip(1);
        pen.write(self.label, Tone::Quiet).skip(GAP);
    }
}

/// Where a search's query goes, in the footer's row.
pub fn query_area(row: Rect) -> Rect {
    Rect {
        x: row.x + 2,
        width: row.width / 3,
        ..row
    }
}

pub fn draw(app: &App, canvas: &mut Canvas, row: Rect) {
    if app.search.pane.is_none() || !app.dialogs.is_empty() {
        draw_keys(app, &mut canvas.row(row, 0));
        return;
    }

    let query = query_area(row);
    canvas.field(query, &app.search.query.field, app.search.is_open, |_| {
        Tone::Text
    });

    let mut pen = canvas.row(row, 0);
    pen.write("/ ", Tone::Key).skip(query.width.into());
    draw_tally(app, &mut pen);
    draw_hints(&mut pen, search_hints(app), None);
}

fn draw_tally(app: &App, pen: &mut Pen) {
    let (tally, tone) = match app.search.tally {
        _ if app.search.query.text().is_empty() => (String::new(), Tone::Text),
        (_, 0) => ("no match".to_owned(), Tone::Warning),
        (number, count) => (format!("{number} of {count}"), Tone::Text),
    };
    pen.write(&format!("{tally:>10}"), tone).skip(GAP);
}

fn search_hints(app: &App) -> Vec<KeyHint> {
    let hints = match (app.focus, app.search.is_open) {
        (Pane::Editor, _) => [("enter", "next"), ("up", "previous"), ("esc", "done")],
        (_, true) => [("enter", "keep"), ("down/up", "next"), ("esc", "done")],
        (_, false) => [("n/N", "next"), ("enter", "source"), ("esc", "done")],
    };
    hints.map(|(keys, label)| KeyHint::new(keys, label)).into()
}

fn draw_keys(app: &App, pen: &mut Pen) {
    let (hints, help) = match app.dialogs.last() {
        Some(dialog) => (dialog_hints(app, dialog), None),
        None if app.tree.filter.is_open => (filter_hints(), None),
        None => (
            pane_hints(app),
            KeyHint::for_actions(app, &["help"], "help"),
        ),
    };

    draw_hints(pen, hints, help);
}

/// The key for help comes last and always gets its room.
fn draw_hints(pen: &mut Pen, hints: Vec<KeyHint>, help: Option<KeyHint>) {
    let mut room = pen.room() + GAP;
    if let Some(help) = &help {
        room = room.saturating_sub(help.width());
    }
    for hint in hints {
        if hint.width() > room {
            break;
        }
        room -= hint.width();
        hint.draw(pen);
    }
    if let Some(help) = help {
        pen.skip((pen.room() + GAP).saturating_sub(help.width()));
        help.draw(pen);
    }
}

fn pane_hints(app: &App) -> Vec<KeyHint> {
    let mut hints = Vec::new();
    if app.replies.is_running() && app.focus != Pane::Editor {
        hints.extend(KeyHint::for_actions(app, &["back"], "stop"));
    }

    for &(actions, label) in actions::hints(app) {
        let is_zoomed = actions == ["zoom"] && app.room.is_zoomed;
        let label = if is_zoomed { "panes" } else { label };
        hints.extend(KeyHint::for_actions(app, actions, label));
    }
    hints
}

fn filter_hints() -> Vec<KeyHint> {
    vec![
        KeyHint::new("enter", "keep the filter"),
        KeyHint::new("tab", "on, sent, overridden, problems"),
        KeyHint::new("esc", "show all"),
    ]
}

fn dialog_hints(app: &App, dialog: &Dialog) -> Vec<KeyHint> {
    match dialog {
        Dialog::Viewer(viewer) if viewer.is_typing => vec![
            KeyHint::new("up/down", "scroll"),
            KeyHint::new("enter", "keep the filter"),
            KeyHint::new("esc", "show all"),
        ],
        Dialog::Viewer(_) => vec![
            KeyHint::new("/", "search"),
            KeyHint::new("j/k", "scroll"),
            KeyHint::new("space", "page"),
            KeyHint::new("esc", "close"),
        ],
        Dialog::SideBySide(_) => vec![
            KeyHint::new("j/k", "scroll"),
            KeyHint::new("n/N", "next, previous change"),
            KeyHint::new("esc", "back"),
        ],
        Dialog::Input(input) => {
            let mut hints = vec![KeyHint::new("enter", "accept")];
            if input.text_box.takes_lines {
                hints.push(KeyHint::new("^J", "new line"));
            }
            hints.push(KeyHint::new("esc", "cancel"));
            if let Some(key) = app.preferences.keymap.key_for("undo-typing", Pane::Editor) {
                hints.push(KeyHint::new(key, "undo"));
            }
            hints
        }
        Dialog::Menu(menu) if menu.is_question() => vec![
            KeyHint::new("up/down", "move"),
            KeyHint::new("enter", "choose"),
            KeyHint::new("esc", "not now"),
        ],
        Dialog::Menu(_) => vec![
            KeyHint::new("up/down", "move"),
            KeyHint::new("enter", "choose"),
            KeyHint::new("esc", "close"),
            KeyHint::new("type", "to filter"),
        ],
    }
}
