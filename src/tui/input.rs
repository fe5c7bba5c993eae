//! Sends each key, paste and mouse event to the dialog or pane that it is meant for.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};

use super::app::{App, Outcome, Pane};
use super::commands::{find, typing};
use super::{mouse, overlay};
use crate::model::Refusal;

pub fn handle(app: &mut App, event: Event) -> Outcome {
    match event {
        Event::Key(key) if key.kind != KeyEventKind::Release => {
            app.status = None;
            press(app, key)
        }
        Event::Paste(text) => paste(app, &text),
        Event::Mouse(event) => mouse::handle(app, event),
        _ => Ok(()),
    }
}

fn paste(app: &mut App, text: &str) -> Outcome {
    match app.overlays.last_mut() {
        Some(top) => {
            overlay::paste(top, text);
            overlay::preview(app)
        }
        None if app.tree.filter.is_open => {
            find::paste(app, text);
            Ok(())
        }
        None if app.focus == Pane::Editor => typing::paste(app, text),
        None => Err(Refusal::new("to paste text, open a prompt's editor first")),
    }
}

fn press(app: &mut App, key: KeyEvent) -> Outcome {
    let is_modal = !app.overlays.is_empty() || app.tree.filter.is_open;
    let action = app
        .sources
        .keymap
        .action(key.into(), if is_modal { Pane::Editor } else { app.focus });
    let is_word_key = matches!(
        key.code,
        KeyCode::Left | KeyCode::Right | KeyCode::Backspace | KeyCode::Delete
    );
    match action {
        // Esc and a quick next key arrive as that key with Alt.
        None if key.modifiers.contains(KeyModifiers::ALT)
            && !is_word_key
            && !(key.modifiers.contains(KeyModifiers::CONTROL) && cfg!(windows)) =>
        {
            press(app, KeyCode::Esc.into())?;
            app.settle();
            press(
                app,
                KeyEvent::new(key.code, key.modifiers - KeyModifiers::ALT),
            )
        }
        Some(action) if is_modal && matches!(action.name, "save" | "repaint" | "suspend") => {
            action.perform(app)
        }
        _ if !app.overlays.is_empty() => overlay::key(app, key),
        _ if is_modal => {
            find::key(app, key);
            Ok(())
        }
        _ if app.focus == Pane::Editor && typing::steer_completion(app, key)? => Ok(()),
        Some(action) => action.perform(app),
        None if app.focus == Pane::Editor => typing::key(app, key),
        None => Ok(()),
    }
}
