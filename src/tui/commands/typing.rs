//! Keys and pastes in the editor.

use std::sync::Arc;

use crossterm::event::{KeyCode, KeyEvent};

use crate::model::{ItemId, Refusal};
use crate::tui::app::{App, Effect, Outcome};
use crate::tui::text::{Response, Splice};

pub fn rewrite(app: &mut App, id: &ItemId, text: Arc<str>, label: &str) -> Outcome {
    let item = app
        .preset()
        .item(id)
        .ok_or(Refusal::new("that item is gone"))?;
    let edit = (*item.editable_text() != text).then(|| app.session.file.rewrite(item, text));
    app.edit(label, edit)
}

/// Keystrokes of one kind in a row are one undo step, up to the end of a line.
fn change(app: &mut App, splice: &Splice, is_keystroke: bool) -> Outcome {
    let (item, erases) = (app.item()?, splice.text.is_empty());
    let text = splice.applied_to(item.editable_text());
    if is_keystroke
        && app.editor.run == Some((app.session.revision, app.editor.field.caret, erases))
    {
        app.session.amend(
            app.preset()
                .edited([app.session.file.rewrite(&item, text)])?,
        );
    } else {
        let revision = app.session.revision;
        rewrite(
            app,
            &item.id,
            text,
            if is_keystroke {
                "typing"
            } else {
                "the change to the text"
            },
        )?;
        if app.session.revision == revision {
            app.editor.field.place(splice.end(), false);
            return Ok(());
        }
    }
    app.settle();
    app.editor.field.place(splice.end(), false);
    app.editor.run = (is_keystroke && splice.text != "\n").then_some((
        app.session.revision,
        splice.end(),
        erases,
    ));
    Ok(())
}

pub fn key(app: &mut App, key: KeyEvent) -> Outcome {
    app.editor.completion = None;
    if let Response::Change(splice) = app.editor.field.key(key) {
        change(app, &splice, true)?;
        app.editor.complete(&app.session.preset);
    }
    Ok(())
}

/// Returns whether the list of completions took the key.
pub fn steer_completion(app: &mut App, key: KeyEvent) -> Result<bool, Refusal> {
    let Some(completion) = app
        .editor
        .completion
        .as_mut()
        .filter(|completion| completion.typed.end == app.editor.field.caret)
    else {
        return Ok(false);
    };
    match key.code {
        KeyCode::Down | KeyCode::Up => completion.step(key.code == KeyCode::Down),
        KeyCode::Esc => app.editor.completion = None,
        KeyCode::Tab => {
            let splice = completion.splice(app.editor.field.text());
            change(app, &splice, false)?;
            app.editor.complete(&app.session.preset);
        }
        _ => return Ok(false),
    }
    Ok(true)
}

pub fn paste(app: &mut App, text: &str) -> Outcome {
    app.editor.completion = None;
    change(app, &app.editor.field.insertion(text), false)
}

pub fn paste_copied(app: &mut App) -> Outcome {
    paste(app, &app.editor.copied.clone())
}

pub fn copy(app: &mut App, cuts: bool) -> Outcome {
    let selected = app.editor.field.text()[app.editor.field.selection()].to_owned();
    if selected.is_empty() {
        return Err(Refusal(format!(
            "Shift and the arrows select text. To quit, press Esc and then {}",
            app.key_for("quit")
        )));
    }
    app.editor.copied.clone_from(&selected);
    app.effect(Effect::Copy(selected))?;
    if cuts {
        paste(app, "")
    } else {
        app.say("Copied, and sent to the terminal's clipboard.")
    }
}
