//! Sends each key, paste and mouse event to the dialog or pane that it is meant for.

pub mod bursts;
mod mouse;

use crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};

use super::actions::Action;
use super::app::{App, Outcome, Pane};
use super::dialog::{self, Dialog};
use super::editor::typing;
use super::keymap::Key;
use super::search;
use super::text::TextField;
use super::tree::find;

pub fn handle(app: &mut App, event: Event) -> Outcome {
    match event {
        Event::Key(key) if key.kind != KeyEventKind::Release => {
            app.status = None;
            app.room.held_for = None;
            press(app, key)
        }
        Event::Paste(text) => typing::paste(app, &text),
        Event::Mouse(event) => mouse::handle(app, event),
        _ => Ok(()),
    }
}

fn press(app: &mut App, key: KeyEvent) -> Outcome {
    app.dialogs
        .pop_if(|top| matches!(top, Dialog::Menu(menu) if menu.gives_way_to(key)));

    if !app.dialogs.is_empty() || app.tree.filter.is_open || app.search.is_open {
        press_in_dialog(app, key)
    } else if app.focus == Pane::Editor {
        press_in_editor(app, key)
    } else {
        press_in_pane(app, key)
    }
}

/// A pane's query counts as a dialog. Of all actions, only those that make sense above a dialog are run.
fn press_in_dialog(app: &mut App, key: KeyEvent) -> Outcome {
    let text_box = typing::text_box(app);
    let takes_text = text_box.is_some();
    // Without a selection, Ctrl-C goes on to leave the dialog.
    let can_copy = text_box
        .is_some_and(|text_box| text_box.has_user_selection() || !dialog::is_leaving_key(key));

    let is_searching = app.search.is_open && app.dialogs.is_empty();

    // Ctrl-Z undoes only where there is typing to undo.
    let in_tree = app.preferences.keymap.action(key.into(), Pane::Tree);
    let suspend = in_tree.filter(|action| action.name == "suspend" && !takes_text);
    if let Some(action) = suspend.or(action_in_text(app, key)) {
        match action.name {
            "save" | "repaint" | "suspend" => return action.perform(app),
            "undo" | "undo-typing" if takes_text => return typing::undo_in_box(app),
            "redo" | "redo-typing" if takes_text => return typing::redo_in_box(app),
            "select-all" if takes_text => return typing::select_all(app),
            "next-match" | "previous-match" | "zoom" if is_searching => return action.perform(app),
            "search" if is_searching => return search::step(app, true),
            "copy-text" if can_copy => return typing::copy(app),
            "cut-text" if takes_text => return typing::cut(app),
            "paste-text" if takes_text => return typing::paste_copied(app),
            _ => {}
        }
    }

    if key.modifiers.contains(KeyModifiers::ALT) && !(takes_text && TextField::knows(key)) {
        explain_alt(app, key)
    } else if is_searching {
        search::key(app, key)
    } else if app.dialogs.is_empty() {
        find::key(app, key)
    } else {
        dialog::key(app, key)
    }
}

fn press_in_editor(app: &mut App, key: KeyEvent) -> Outcome {
    if typing::steer_completion(app, key)? {
        return Ok(());
    }

    if let Some(action) = action_in_text(app, key) {
        dialog::perform(app, action)
    } else if key.modifiers.contains(KeyModifiers::ALT) && !TextField::knows(key) {
        explain_alt(app, key)
    } else {
        typing::key(app, key)
    }
}

fn press_in_pane(app: &mut App, key: KeyEvent) -> Outcome {
    if search::steer(app, key)? {
        return Ok(());
    }
    if let Some(action) = app.preferences.keymap.action(key.into(), app.focus) {
        return dialog::perform(app, action);
    }

    // Nothing is typed here, so it is safe to read the key as the two that it probably was.
    if let Some(second) = key_after_esc(key) {
        press(app, KeyCode::Esc.into())?;
        app.settle();
        return press(app, second);
    }
    Ok(())
}

/// The action that a key runs where text is typed. A save that follows Esc too quickly is still a save.
fn action_in_text(app: &App, key: KeyEvent) -> Option<&'static Action> {
    let keymap = &app.preferences.keymap;
    if let Some(action) = keymap.action(key.into(), Pane::Editor) {
        return Some(action);
    }

    let second = key_after_esc(key)?;
    keymap
        .action(second.into(), Pane::Editor)
        .filter(|action| action.name == "save")
}

/// A terminal sends the same bytes for a key with Alt as for Esc and that key in quick succession.
fn key_after_esc(key: KeyEvent) -> Option<KeyEvent> {
    let is_word_key = matches!(
        key.code,
        KeyCode::Left | KeyCode::Right | KeyCode::Backspace | KeyCode::Delete
    );
    let is_alt_gr = cfg!(windows) && key.modifiers.contains(KeyModifiers::CONTROL);
    if !key.modifiers.contains(KeyModifiers::ALT) || is_word_key || is_alt_gr {
        return None;
    }
    Some(KeyEvent::new(key.code, key.modifiers - KeyModifiers::ALT))
}

/// A user who meant Esc and then a key has to learn that neither took effect.
fn explain_alt(app: &mut App, key: KeyEvent) -> Outcome {
    let key = Key::from(key);
    app.say(format!(
        "{key} does nothing here. If you meant Esc, press it again."
    ))
}
