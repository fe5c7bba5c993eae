//! The undo and redo commands.

use super::history::TimeDirection;
use crate::model::Refusal;
use crate::tui::app::{App, Outcome, Pane};
use crate::tui::dialog::MenuEntry;

pub fn undo(app: &mut App) -> Outcome {
    let label = travel(app, TimeDirection::Undo).ok_or(Refusal::new("there is nothing to undo"))?;
    app.say(format!("Undid {label}."))
}

pub fn redo(app: &mut App) -> Outcome {
    let label = travel(app, TimeDirection::Redo).ok_or(Refusal::new("there is nothing to redo"))?;
    app.say(format!("Redid {label}."))
}

/// In a form the undo keys belong to the text that is typed there, so a form has this entry instead.
pub fn entry(app: &App) -> Option<MenuEntry> {
    let label = app.session.undo_label()?;
    Some(MenuEntry::new("Undo the last edit", undo).detail(label))
}

/// Takes the user to where the step was made. Returns its label.
fn travel(app: &mut App, direction: TimeDirection) -> Option<String> {
    let (label, bookmark) = app.session.travel(direction, app.bookmark())?;

    if bookmark.row != app.tree.cursor {
        app.focus = Pane::Tree;
    }
    // The row may be one that the step has just brought back.
    app.settle();
    app.reveal(&bookmark.row);
    app.tree.select(bookmark.selected);
    app.editor.field.place(bookmark.caret, false);
    app.editor.completion = None;
    Some(label)
}
