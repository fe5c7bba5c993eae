//! Typing, copying and pasting, in whichever text has the keys: a dialog's, a query or the editor's.
//!
//! The editor's changes are edits of a file, and go into the app's undo history. A text box has its own.

use std::sync::Arc;

use crossterm::event::{KeyCode, KeyEvent};

use super::TypingRun;
use crate::model::{ItemId, Refusal};
use crate::tui::app::{App, Effect, Outcome, Pane};
use crate::tui::dialog::{self, Dialog};
use crate::tui::text::{KeyResponse, Splice, TextBox};
use crate::tui::tree::find;
use crate::tui::{lore, navigate, search};

/// The text box that has the keys, if one has.
pub fn text_box(app: &mut App) -> Option<&mut TextBox> {
    match app.dialogs.last_mut() {
        Some(top) => top.text_box(),
        None if app.tree.filter.is_open => Some(&mut app.tree.filter.query),
        None if app.search.is_open => Some(&mut app.search.query),
        None => None,
    }
}

/// Lets the owner of the text box act on its new text.
fn text_box_changed(app: &mut App) -> Outcome {
    match app.dialogs.last_mut() {
        Some(Dialog::Menu(menu)) => {
            menu.cursor = 0;
            menu.filter();
        }
        Some(Dialog::Viewer(viewer)) => viewer.filter(),
        Some(_) => dialog::preview(app)?,
        None if app.search.is_open => search::look(app),
        None => find::search(app),
    }
    Ok(())
}

pub fn key(app: &mut App, key: KeyEvent) -> Outcome {
    if let Some(text_box) = text_box(app) {
        if text_box.key(key) {
            text_box_changed(app)?;
        }
        return Ok(());
    }

    app.editor.completion = None;
    if let KeyResponse::Change(splice) = app.editor.field.key(key) {
        keystroke_in_editor(app, &splice)?;
        app.editor.complete(app.listing.items(&app.session));
    }
    Ok(())
}

pub fn undo_in_box(app: &mut App) -> Outcome {
    if !text_box(app).is_some_and(TextBox::undo) {
        return Err(Refusal::new("there is nothing to undo in this text"));
    }
    text_box_changed(app)
}

pub fn redo_in_box(app: &mut App) -> Outcome {
    if !text_box(app).is_some_and(TextBox::redo) {
        return Err(Refusal::new("there is nothing to redo in this text"));
    }
    text_box_changed(app)
}

pub fn paste(app: &mut App, text: &str) -> Outcome {
    if text.contains('\0') {
        app.say("The pasted text had NUL characters, which were left out.")?;
    }
    // Pasting nothing must not erase the selection.
    if text.chars().all(|character| character == '\0') {
        return Ok(());
    }

    if let Some(text_box) = text_box(app) {
        if text_box.paste(text) {
            text_box_changed(app)?;
        }
        Ok(())
    } else if !app.dialogs.is_empty() {
        Err(Refusal::new("this dialog takes no text"))
    } else if app.focus == Pane::Editor {
        change_in_editor(app, &app.editor.field.insertion(text))
    } else {
        Err(Refusal::new("to paste text, open a prompt's editor first"))
    }
}

pub fn select_all(app: &mut App) -> Outcome {
    match text_box(app) {
        Some(text_box) => text_box.select_all(),
        None => {
            navigate::require_editor(app)?;
            app.editor.field.select_all();
        }
    }
    Ok(())
}

pub fn paste_copied(app: &mut App) -> Outcome {
    if app.editor.copied.is_empty() {
        return Err(Refusal::new(
            "no text was copied here; your terminal's own key pastes from its clipboard",
        ));
    }
    paste(app, &app.editor.copied.clone())
}

pub fn copy(app: &mut App) -> Outcome {
    let selected = selected_text(app)?;
    copy_text(app, &selected)
}

pub fn copy_text(app: &mut App, text: &str) -> Outcome {
    put_on_clipboard(app, text)?;
    app.say("Copied, and sent to the terminal's clipboard.")
}

pub fn cut(app: &mut App) -> Outcome {
    let selected = selected_text(app)?;
    put_on_clipboard(app, &selected)?;

    match text_box(app) {
        Some(text_box) => {
            text_box.change(&Splice::erasing(text_box.field.selection()));
            text_box_changed(app)
        }
        None => change_in_editor(app, &Splice::erasing(app.editor.field.selection())),
    }
}

fn put_on_clipboard(app: &mut App, text: &str) -> Outcome {
    text.clone_into(&mut app.editor.copied);
    app.effect(Effect::Copy(text.to_owned()))
}

fn selected_text(app: &mut App) -> Result<String, Refusal> {
    let is_in_box = text_box(app).is_some();
    let field = match text_box(app) {
        Some(text_box) => &text_box.field,
        None => &app.editor.field,
    };

    let selected = &field.text()[field.selection()];
    if !selected.is_empty() {
        Ok(selected.to_owned())
    } else if is_in_box {
        Err(Refusal::new("Shift and the arrows select text"))
    } else {
        Err(Refusal(format!(
            "Shift and the arrows select text. To quit, press Esc and then {}",
            app.key_for("quit")
        )))
    }
}

pub fn edit_outside(app: &mut App) -> Outcome {
    let item = app.item_with_text()?;
    app.effect(Effect::EditOutside(
        item.id.clone(),
        item.editable_text().clone(),
    ))
}

/// Gives an item another text, as one undo step.
pub fn rewrite(app: &mut App, id: &ItemId, text: Arc<str>, label: &str) -> Outcome {
    if lore::is_scene_text(id) {
        return lore::editing::rewrite(app, id, &text, Some(label));
    }

    let Some(item) = app.preset().item(id) else {
        return Err(Refusal::new("that item is gone"));
    };
    if *item.editable_text() == text {
        return Ok(());
    }

    let edit = app.session.file().rewrite(item, text);
    app.edit(label, [edit])
}

/// Makes a change that is an undo step of its own, such as a paste.
fn change_in_editor(app: &mut App, splice: &Splice) -> Outcome {
    let item = app.item()?;
    let text = splice.applied_to(item.editable_text());
    app.editor.completion = None;
    rewrite(app, &item.id, text, "the change to the text")?;

    app.settle();
    app.editor.field.place(splice.end(), false);
    Ok(())
}

/// Keystrokes of one kind in a row are one undo step, up to the end of a line.
fn keystroke_in_editor(app: &mut App, splice: &Splice) -> Outcome {
    let item = app.item()?;
    let text = splice.applied_to(item.editable_text());
    let before = typing_run(app, splice);
    let joins_last_step = app.editor.run == Some(before);

    if !joins_last_step {
        rewrite(app, &item.id, text, "typing")?;
    } else if lore::is_scene_text(&item.id) {
        lore::editing::rewrite(app, &item.id, &text, None)?;
    } else {
        let edit = app.session.file().rewrite(&item, text);
        app.session.amend(app.preset().edited([edit])?);
    }
    app.settle();
    app.editor.field.place(splice.end(), false);

    // A keystroke that changed nothing made no step for the next one to join.
    let has_step = joins_last_step || app.session.revision != before.revision;
    if has_step && splice.text != "\n" {
        app.editor.run = Some(typing_run(app, splice));
    } else if has_step {
        app.editor.run = None;
    }
    Ok(())
}

fn typing_run(app: &App, splice: &Splice) -> TypingRun {
    TypingRun {
        revision: app.session.revision,
        caret: app.editor.field.caret,
        erases: splice.erases(),
    }
}

/// Returns whether the editor's list of completions took the key.
pub fn steer_completion(app: &mut App, key: KeyEvent) -> Result<bool, Refusal> {
    let Some(completion) = &mut app.editor.completion else {
        return Ok(false);
    };
    if completion.typed.end != app.editor.field.caret {
        return Ok(false);
    }

    match key.code {
        KeyCode::Down | KeyCode::Up => completion.step(key.code == KeyCode::Down),
        KeyCode::Esc => app.editor.completion = None,
        KeyCode::Tab => {
            let splice = completion.splice(app.editor.field.text());
            change_in_editor(app, &splice)?;
            app.editor.complete(app.listing.items(&app.session));
        }
        _ => return Ok(false),
    }
    Ok(true)
}
