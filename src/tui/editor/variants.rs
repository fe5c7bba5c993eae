//! Where an item's text lives, and its other texts.

use std::sync::Arc;

use crate::model::{Edit, Field, Item, ItemId, Refusal};
use crate::report::counted;
use crate::tui::app::{App, Effect, Outcome};
use crate::tui::dialog::form::name;
use crate::tui::dialog::{Input, Menu, MenuEntry};

fn prompt(app: &App) -> Result<Arc<Item>, Refusal> {
    let item = app.item()?;
    if item.has_text() {
        Ok(item)
    } else {
        Err(Refusal(format!("\"{}\" has no text of its own", item.name)))
    }
}

pub fn edit_outside(app: &mut App) -> Outcome {
    let item = prompt(app)?;
    app.effect(Effect::EditOutside(
        item.id.clone(),
        item.editable_text().clone(),
    ))
}

pub fn make_override(app: &mut App) -> Outcome {
    let item = prompt(app)?;
    if app.session.file().overrides_folder().is_none() {
        return Err(Refusal::new(
            "overrides are off, because --no-overrides is given",
        ));
    }
    if item.override_text.is_none() {
        let own = app
            .session
            .file()
            .saved
            .item(&item.id)
            .map_or(&item.text, |saved| &saved.text)
            .clone();
        app.edit(
            "making the override",
            [Field::Override(Some(item.text.clone())), Field::Text(own)]
                .map(|field| Edit::Set(item.id.clone(), field)),
        )?;
    }
    app.session.file_mut().redirected.insert(item.id.clone());
    let item = app.item()?;
    let when = if *item.editable_text() == item.text {
        "Once it is changed, its text"
    } else {
        "Its text"
    };
    app.say(format!(
        "{when} is saved in {}",
        app.session.file().destination(&item).display()
    ))
}

pub fn reset(app: &mut App) -> Outcome {
    let item = prompt(app)?;
    app.session.file_mut().redirected.remove(&item.id);
    let saved = app
        .session
        .file()
        .saved
        .item(&item.id)
        .map(|saved| saved.text.clone())
        .filter(|saved| *saved != item.text);
    let (field, message) = match saved {
        _ if item.override_text.is_some() => (
            Field::Override(None),
            "Back to the preset's own text. Saving removes the override's file.",
        ),
        Some(saved) => (Field::Text(saved), "Back to the text as it was last saved."),
        None => return Err(Refusal::new("it already has the preset's own text")),
    };
    app.edit("the reset", [Edit::Set(item.id.clone(), field)])?;
    app.say(message)
}

fn fold(app: &mut App, ids: Vec<ItemId>) -> Outcome {
    let count = counted(ids.len(), "override");
    app.session
        .file_mut()
        .redirected
        .retain(|id| !ids.contains(id));
    app.edit("folding in", ids.into_iter().map(Edit::FoldOverride))?;
    app.say(format!(
        "Folded {count} into the preset. Saving writes the preset and removes the markdown."
    ))
}

pub fn fold_override(app: &mut App) -> Outcome {
    fold(app, vec![prompt(app)?.id.clone()])
}

pub fn fold_overrides(app: &mut App) -> Outcome {
    let ids: Vec<ItemId> = app
        .preset()
        .items
        .iter()
        .filter(|item| item.override_in_force().is_some())
        .map(|item| item.id.clone())
        .collect();
    if ids.is_empty() {
        Err(Refusal::new("no override is in force"))
    } else {
        fold(app, ids)
    }
}

pub fn variants(app: &mut App) -> Outcome {
    let title = format!("Variants of {}", prompt(app)?.name);
    app.open(Menu::form(title, app, |app| {
        prompt(app)
            .map(|item| variant_entries(&item))
            .unwrap_or_default()
    }))
}

fn free_name(item: &Item, typed: &str) -> Result<String, Refusal> {
    let name = name(typed)?;
    if item.variants.contains_key(&name) || item.variant_in_use() == name {
        Err(Refusal(format!("\"{name}\" is taken")))
    } else {
        Ok(name)
    }
}

fn variant_entries(item: &Item) -> Vec<MenuEntry> {
    let excerpt = |text: &str| text[..text.floor_char_boundary(400)].replace('\n', " ");
    let in_use = MenuEntry::new(format!("(*) {}", item.variant_in_use()), |_| Ok(()))
        .detail(excerpt(item.editable_text()))
        .help("In use.")
        .closing();
    let others = item.variants.iter().map(|(name, text)| {
        let edit = Edit::UseVariant(item.id.clone(), name.clone());
        MenuEntry::new(format!("( ) {name}"), move |app| {
            app.edit("the change of variant", [edit.clone()])
        })
        .detail(excerpt(text))
        .help(excerpt(text))
        .closing()
    });
    let new = MenuEntry::new("New variant…", |app| {
        app.open(Input::new("Name of the new variant", "", |app, typed| {
            let item = prompt(app)?;
            app.edit(
                "the new variant",
                [Edit::UseVariant(item.id.clone(), free_name(&item, typed)?)],
            )?;
            crate::tui::navigate::open_editor(app);
            Ok(())
        }))
    });
    let rename = MenuEntry::new("Rename the one in use…", |app| {
        app.open(
            Input::new(
                "Name of this variant",
                prompt(app)?.variant_in_use(),
                |app, typed| {
                    let item = prompt(app)?;
                    app.edit(
                        "renaming the variant",
                        [Edit::Set(
                            item.id.clone(),
                            Field::Variant(Some(free_name(&item, typed)?)),
                        )],
                    )
                },
            )
            .value(),
        )
    });
    let delete = MenuEntry::new("Delete another…", |app| {
        let item = prompt(app)?;
        let entry = |name: &String| {
            let edit = Edit::DropVariant(item.id.clone(), name.clone());
            MenuEntry::new(name, move |app| {
                app.edit("deleting the variant", [edit.clone()])
            })
        };
        app.open(Menu::list(
            "Delete which variant?",
            item.variants.keys().map(entry).collect(),
        ))
    });
    let new = new
        .help("Starts as a copy of the text in use, which is set aside.")
        .closing();
    [in_use]
        .into_iter()
        .chain(others)
        .chain([new, rename])
        .chain((!item.variants.is_empty()).then_some(delete))
        .collect()
}
