//! The form for variants, which are other texts for one item.

use crate::model::{Edit, Field, Item, Refusal};
use crate::tui::app::{App, Outcome};
use crate::tui::dialog::form::name;
use crate::tui::dialog::{Input, Menu, MenuEntry};
use crate::tui::navigate;

pub fn open(app: &mut App) -> Outcome {
    let title = format!("Variants of {}", app.item_with_text()?.name);
    app.open(Menu::form(title, app, entries))
}

fn entries(app: &App) -> Vec<MenuEntry> {
    let Ok(item) = app.item_with_text() else {
        return Vec::new();
    };

    let in_use = MenuEntry::new(format!("(*) {}", item.variant_in_use()), |_| Ok(()))
        .detail(excerpt(item.editable_text()))
        .help("In use.");
    let mut entries = vec![in_use.closing()];
    for (name, text) in item.variants.iter() {
        let edit = Edit::UseVariant(item.id.clone(), name.clone());
        let entry = MenuEntry::editing(format!("( ) {name}"), "the change of variant", edit);
        entries.push(entry.detail(excerpt(text)).help(excerpt(text)).closing());
    }

    let new = MenuEntry::new("New variant…", |app| {
        app.open(Input::new("Name of the new variant", "", add))
    });
    entries.push(
        new.help("Starts as a copy of the text in use, which is set aside.")
            .closing(),
    );
    entries.push(MenuEntry::new("Rename the one in use…", |app| {
        let item = app.item_with_text()?;
        app.open(Input::new("Name of this variant", item.variant_in_use(), rename).value())
    }));
    if !item.variants.is_empty() {
        entries.push(MenuEntry::new("Delete another…", delete_another));
    }
    entries
}

fn excerpt(text: &str) -> String {
    text[..text.floor_char_boundary(400)].replace('\n', " ")
}

fn free_name(item: &Item, typed: &str) -> Result<String, Refusal> {
    let name = name(typed)?;
    if item.variants.contains_key(&name) || item.variant_in_use() == name {
        return Err(Refusal(format!("\"{name}\" is taken")));
    }
    Ok(name)
}

fn add(app: &mut App, typed: &str) -> Outcome {
    let item = app.item_with_text()?;
    let edit = Edit::UseVariant(item.id.clone(), free_name(&item, typed)?);
    app.edit("the new variant", [edit])?;
    navigate::open_editor(app);
    Ok(())
}

fn rename(app: &mut App, typed: &str) -> Outcome {
    let item = app.item_with_text()?;
    let field = Field::Variant(Some(free_name(&item, typed)?));
    app.edit("renaming the variant", [Edit::Set(item.id.clone(), field)])
}

fn delete_another(app: &mut App) -> Outcome {
    let item = app.item_with_text()?;
    let mut entries = Vec::new();
    for name in item.variants.keys() {
        let edit = Edit::DropVariant(item.id.clone(), name.clone());
        entries.push(MenuEntry::editing(name, "deleting the variant", edit));
    }
    app.open(Menu::list("Delete which variant?", entries))
}
