//! Remembers how each dialog was reached, so that the text in a draft can be put back where it was typed.
//!
//! A dialog's work is a closure, which cannot be stored. A draft holds the action and the menu entries that led to the
//! dialog instead, and these are run again. Only steps that changed nothing are remembered.

use super::{Dialog, Input, InputKind, input, menu};
use crate::store::{DialogRoute, DialogStep, DialogText};
use crate::tui::actions::{Action, KeyScope};
use crate::tui::app::{App, Outcome, Pane};
use crate::tui::chat::{ChatRows, trials};
use crate::tui::editor::typing;

/// Runs an action, and notes it in the dialogs that it opens.
pub fn perform(app: &mut App, action: &Action) -> Outcome {
    let route = DialogRoute {
        action: action.name.to_owned(),
        steps: Vec::new(),
    };
    record(app, Some(route), |app| action.perform(app))
}

/// Runs `step`, and gives `route` to the dialogs that it opens, unless it also changed the preset or the scene.
pub(super) fn record(
    app: &mut App,
    route: Option<DialogRoute>,
    step: impl FnOnce(&mut App) -> Outcome,
) -> Outcome {
    let depth = app.dialogs.len();
    let before = app.revisions();
    step(app)?;

    let is_repeatable = app.revisions() == before;
    for dialog in app.dialogs.iter_mut().skip(depth) {
        let noted = match dialog {
            Dialog::Menu(menu) => &mut menu.route,
            Dialog::Input(input) => &mut input.route,
            Dialog::Viewer(_) | Dialog::SideBySide(_) => continue,
        };
        *noted = if is_repeatable { route.clone() } else { None };
    }
    Ok(())
}

/// What is typed in the open dialogs and is nowhere else. A live input's text is left out once the preset has it.
pub fn typed_text(app: &App) -> Vec<DialogText> {
    let mut texts = Vec::new();
    for dialog in &app.dialogs {
        if let Dialog::Input(input) = dialog
            && input.holds_unapplied_text()
        {
            texts.push(DialogText {
                title: input.title.clone(),
                text: input.text_box.text().clone(),
                original: Some(input.original.clone()),
                row: app.tree.cursor.clone(),
                selected: app.tree.selection(),
                chat_row: chat_row(app),
                route: input.route.clone(),
            });
        }
    }
    texts
}

fn chat_row(app: &App) -> Option<usize> {
    if app.focus != Pane::Chat {
        return None;
    }
    Some(app.chat.cursor(&ChatRows::of(&app.sources)))
}

/// Opens the dialog again with the text in it. If it cannot be found, the text gets a dialog of its own.
pub fn reopen(app: &mut App, typed: &DialogText) -> Outcome {
    let depth = app.dialogs.len();
    let focus = app.focus;
    let bookmark = app.bookmark();

    if let Some(input) = find_dialog(app, typed) {
        if typed
            .original
            .as_ref()
            .is_some_and(|old| *old != input.original)
        {
            input.help = "The text has changed since you typed this. Enter replaces that change; undo shows it.".to_owned();
        }
        input.text_box.replace_all(&typed.text);
        return Ok(());
    }

    app.dialogs.truncate(depth);
    app.focus = focus;
    app.tree.select(bookmark.selected);
    app.reveal(&bookmark.row);
    app.open(recovered(typed))
}

/// Takes the route again, and gives up as soon as anything on the way is not as it was.
fn find_dialog<'a>(app: &'a mut App, typed: &DialogText) -> Option<&'a mut Input> {
    let route = typed.route.as_ref()?;
    let action = Action::named(&route.action)?;

    // An input that is already open acts on the row at the cursor, so the cursor must stay.
    if super::is_typing(app) || !restore_cursors(app, typed, action) {
        return None;
    }
    // On a stored message this action opens another chat, and no dialog.
    if action.name == "open-message" && trials::stored_index(app).is_ok() {
        return None;
    }

    let depth = app.dialogs.len();
    perform(app, action).ok()?;
    for step in &route.steps {
        repeat(app, depth, step)?;
    }

    match app.dialogs.get_mut(depth..)?.last_mut()? {
        Dialog::Input(input) if input.title == typed.title => Some(input),
        _ => None,
    }
}

/// Returns whether the rows are still there.
fn restore_cursors(app: &mut App, typed: &DialogText, action: &Action) -> bool {
    app.focus = match action.scope {
        KeyScope::In(pane) => pane,
        KeyScope::Anywhere if typed.chat_row.is_some() => Pane::Chat,
        KeyScope::Anywhere => Pane::Tree,
    };
    app.tree.select(typed.selected.clone());
    app.reveal(&typed.row);
    if let Some(row) = typed.chat_row {
        app.chat.go_to(row);
    }

    app.tree.cursor == typed.row && chat_row(app) == typed.chat_row
}

/// Repeats a step in the top dialog, which has to be above the `depth` that were open before.
fn repeat(app: &mut App, depth: usize, step: &DialogStep) -> Option<()> {
    match (app.dialogs.get_mut(depth..)?.last_mut()?, step) {
        (
            Dialog::Menu(menu),
            DialogStep::Chose {
                title,
                label,
                namesakes,
            },
        ) if menu.title == *title && !menu.is_question() => {
            let mut positions = (0..menu.matches.len())
                .filter(|&at| menu.entries[menu.matches[at]].label == *label);
            menu.cursor = positions.nth(*namesakes)?;
            menu::choose(app).ok()
        }
        (Dialog::Input(input), DialogStep::Typed { title, text })
            if input.title == *title && input.kind == InputKind::Step =>
        {
            input.text_box.replace_all(text);
            input::accept(app).ok()
        }
        _ => None,
    }
}

/// The text counts as typed here, so it stays in the draft, and leaving asks.
fn recovered(typed: &DialogText) -> Input {
    let help = "This was typed in a dialog that cannot be opened again. \
        Enter copies it, so that you can paste it where it belongs.";
    let mut input = Input::new(&typed.title, "", typing::copy_text)
        .help(help)
        .lines();
    input.kind = InputKind::Recovered;
    input.text_box.replace_all(&typed.text);
    input
}
