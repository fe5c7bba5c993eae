//! The commands that add rows to the tree: new prompts, folders and other items, and pasting.

use super::structure::{below, enabled_rivals};
use crate::model::{Edit, Item, ItemId, Kind, Place, Preset, Refusal, Syntax, compat};
use crate::tui::app::{App, Outcome};
use crate::tui::dialog::form::name;
use crate::tui::dialog::{Input, Menu, MenuEntry};
use crate::tui::forms::rules;
use crate::tui::navigate;

/// Where something new goes.
fn at_cursor(app: &App) -> Place {
    match app.item() {
        Ok(item) if item.listed => below(app, &app.tree.cursor),
        _ => Place::End,
    }
}

/// SillyTavern's prompts have random ids. Ours are named, because people type them.
fn fresh_id(preset: &Preset, name: &str) -> ItemId {
    if preset.capabilities().uuid_ids {
        return uuid::Uuid::new_v4().to_string().into();
    }

    let words: Vec<String> = name
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .take(4)
        .map(str::to_lowercase)
        .collect();
    if words.is_empty() {
        preset.unused_id("prompt")
    } else {
        preset.unused_id(&words.join("-"))
    }
}

fn blank_item(preset: &Preset, typed: &str, kind: Kind) -> Result<Item, Refusal> {
    let name = name(typed)?;
    let mut item = Item::new(&fresh_id(preset, &name), kind);
    item.name = name;
    if preset.capabilities().default_depth && !item.is_folder() {
        item.depth = Some(compat::DEPTH);
    }
    Ok(item)
}

/// Inserts the rows at the cursor, and goes to the first.
fn insert(app: &mut App, label: &str, rows: Vec<Item>) -> Outcome {
    let ids: Vec<ItemId> = rows.iter().map(|row| row.id.clone()).collect();
    let insertion = Edit::Insert(rows, at_cursor(app));
    let Ok(mut preset) = app.preset().edited([insertion.clone()]) else {
        // This is refused too, and offers to convert a file that cannot hold the rows.
        return app.edit(label, [insertion]);
    };

    // A copy of a prompt that declares a pick-one group must not be a second choice in it.
    for id in &ids {
        if !enabled_rivals(&preset, id).is_empty() {
            preset = preset.edited([Edit::Switch(id.clone(), false)])?;
        }
    }

    app.session.advance(preset, label, app.bookmark());
    app.tree.select(Vec::new());
    if let Some(first) = ids.first() {
        app.reveal(first);
    }
    Ok(())
}

pub fn new_prompt(app: &mut App) -> Outcome {
    app.open(Input::new(
        "Name of the new prompt",
        "New prompt",
        add_prompt,
    ))
}

fn add_prompt(app: &mut App, typed: &str) -> Outcome {
    let prompt = blank_item(app.preset(), typed, Kind::Prompt)?;
    insert(app, "the new prompt", vec![prompt])?;
    navigate::open_editor(app);
    Ok(())
}

pub fn new_item(app: &mut App) -> Outcome {
    let mut entries = vec![
        item_entry(Kind::Replace, "Replace rule")
            .detail("Puts its text in place of words in the chat."),
        item_entry(Kind::Chat, "Chat")
            .detail("The chat. Text around {{chat}} goes before and after it."),
        item_entry(Kind::CardPrompts, "Card prompts")
            .detail("The cards' prompts. Text around {{card_prompts}} goes before and after."),
        item_entry(Kind::Script, "Script")
            .detail("Code for TavernAI's page. It is kept, and never run."),
    ];
    if !app.preset().capabilities().pinned_built_ins {
        for marker in compat::built_ins().filter(|item| item.kind != Kind::Prompt) {
            entries.push(
                item_entry(marker.kind, &marker.name).detail("One of SillyTavern's markers."),
            );
        }
    }
    app.open(Menu::list("New item", entries))
}

fn item_entry(kind: Kind, label: &str) -> MenuEntry {
    let name = label.to_owned();
    MenuEntry::new(label, move |app| {
        let item = blank_item(app.preset(), &name, kind.clone())?;
        let id = item.id.clone();
        insert(app, "the new item", vec![item])?;

        // A replace rule does nothing until it is told what to look for.
        if kind == Kind::Replace && app.tree.cursor == id {
            rules::open(app)?;
        }
        Ok(())
    })
}

pub fn new_folder(app: &mut App) -> Outcome {
    app.open(Input::new(
        "Name of the new folder",
        "New folder",
        add_folder,
    ))
}

/// The folder goes around the selected rows, if there are any.
fn add_folder(app: &mut App, typed: &str) -> Outcome {
    let preset = app.preset();
    let folder = blank_item(preset, typed, Kind::Folder)?;
    let selection = app.tree.selection();
    let Some(&first) = preset.outermost(&selection).first() else {
        return insert(app, "the new folder", vec![folder]);
    };

    let first = &preset.items[first];
    let place = if first.listed {
        Place::Before(first.id.clone())
    } else {
        Place::End
    };
    let id = folder.id.clone();
    let edits = [
        Edit::Insert(vec![folder], place),
        Edit::Move(selection, Place::Into(id.clone())),
    ];
    app.edit("the new folder", edits)?;

    app.tree.select(Vec::new());
    app.reveal(&id);
    Ok(())
}

pub fn paste(app: &mut App) -> Outcome {
    let preset = app.preset();
    let rows = preset.adopt(&app.clipboard.rows(), |row| {
        fresh_id(preset, &row.name).to_string()
    });
    if rows.is_empty() {
        let key = app.key_for("copy");
        return Err(Refusal(format!("nothing has been copied; {key} copies")));
    }

    let has_dead_macros =
        preset.syntax == Syntax::Plain && rows.iter().any(|row| row.text.contains("{{"));
    insert(app, "the paste", rows)?;
    if has_dead_macros {
        app.say("Pasted. This preset has no macros, so {{…}} in it is sent as written.")?;
    }
    Ok(())
}
