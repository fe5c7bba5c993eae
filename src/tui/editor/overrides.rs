//! The commands for overrides, which keep an item's text in a markdown file outside the preset.

use crate::model::{Edit, Field, ItemId, Refusal};
use crate::report::counted;
use crate::tui::app::{App, Outcome};

/// Moves the text to an override. Unsaved changes to it go along, and the preset keeps its saved text.
pub fn create(app: &mut App) -> Outcome {
    let item = app.item_with_text()?;
    if app.session.file().overrides_folder().is_none() {
        return Err(Refusal::new(
            "overrides are off, because --no-overrides is given",
        ));
    }

    if item.override_text.is_none() {
        let saved = app.session.file().saved.item(&item.id).unwrap_or(&item);
        let edits = [
            Edit::Set(item.id.clone(), Field::Override(Some(item.text.clone()))),
            Edit::Set(item.id.clone(), Field::Text(saved.text.clone())),
        ];
        app.edit("making the override", edits)?;
    }
    app.session.file_mut().redirected.insert(item.id.clone());

    let item = app.item()?;
    let subject = if *item.editable_text() == item.text {
        "Once it is changed, its text"
    } else {
        "Its text"
    };
    let path = app.session.file().destination(&item);
    app.say(format!("{subject} is saved in {}", path.display()))
}

/// Drops the item's override, or if it has none, the unsaved changes to its text.
pub fn reset(app: &mut App) -> Outcome {
    let item = app.item_with_text()?;
    app.session.file_mut().redirected.remove(&item.id);

    let (field, message) = if item.override_text.is_some() {
        (
            Field::Override(None),
            "Back to the preset's own text. Saving removes the override's file.",
        )
    } else if let Some(saved) = app.session.file().saved.item(&item.id)
        && saved.text != item.text
    {
        (
            Field::Text(saved.text.clone()),
            "Back to the text as it was last saved.",
        )
    } else {
        return Err(Refusal::new("it already has the preset's own text"));
    };

    app.edit("the reset", [Edit::Set(item.id.clone(), field)])?;
    app.say(message)
}

pub fn fold_one(app: &mut App) -> Outcome {
    let id = app.item_with_text()?.id.clone();
    fold(app, vec![id])
}

pub fn fold_all(app: &mut App) -> Outcome {
    let items = app.preset().items.iter();
    let overridden = items.filter(|item| item.override_in_force().is_some());
    let ids: Vec<ItemId> = overridden.map(|item| item.id.clone()).collect();
    if ids.is_empty() {
        return Err(Refusal::new("no override is in force"));
    }
    fold(app, ids)
}

/// Makes the overrides' texts the preset's own.
fn fold(app: &mut App, ids: Vec<ItemId>) -> Outcome {
    for id in &ids {
        app.session.file_mut().redirected.remove(id);
    }

    let count = counted(ids.len(), "override");
    app.edit("folding in", ids.into_iter().map(Edit::FoldOverride))?;
    app.say(format!(
        "Folded {count} into the preset. Saving writes the preset and removes the markdown."
    ))
}
