//! Puts what the editor has typed into the buffer of the file that holds a scene's text.

use super::SceneText;
use crate::formats::sillytavern::lorebook::LoreField;
use crate::model::{ItemId, Refusal};
use crate::store::entries::change_entry;
use crate::store::fields::{SceneField, put};
use crate::tui::app::{App, Outcome};
use crate::tui::saving::scene_files;

pub(super) fn text_with_id(app: &App, id: &ItemId) -> Result<SceneText, Refusal> {
    let text = app.lore.text(id).cloned();
    text.ok_or(Refusal::new("that text is gone"))
}

/// With a `label` this is an undo step of its own, and with none it joins the last one.
///
/// Any text fits these fields, so unlike a form's edit this is not tried on the whole file first.
pub fn rewrite(app: &mut App, id: &ItemId, typed: &str, label: Option<&str>) -> Outcome {
    let text = text_with_id(app, id)?;
    let index = scene_files::open(app, &text.path, text.kind)?;

    let mut fields = app.session.scene_files()[index].current().clone();
    match text.field {
        SceneField::Entry(_) => change_entry(&mut fields, &text.field, |entry| {
            entry.set(LoreField::CONTENT, typed)
        })?,
        field => put(&mut fields, field, typed),
    }

    match label {
        Some(label) => {
            let bookmark = app.bookmark();
            app.session.edit_scene_file(index, fields, label, bookmark);
        }
        None => app.session.amend_scene_file(index, fields),
    }
    Ok(())
}
