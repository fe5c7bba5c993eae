//! What the tree's keys do while it lists the scene's texts.

use super::editing::text_with_id;
use super::outline::id_of;
use super::{SceneFolder, SceneText, forms};
use crate::formats::sillytavern::lorebook::LoreField;
use crate::model::{CardField, Refusal};
use crate::report::counted;
use crate::store::entries::{BookPlace, add_entry, change_entry};
use crate::store::fields::{Fields, SceneField};
use crate::tui::actions::{Action, ActionFn};
use crate::tui::app::{App, Outcome};
use crate::tui::dialog::Input;
use crate::tui::dialog::form::{name, on_or_off};
use crate::tui::navigate;
use crate::tui::saving::scene_files;
use crate::tui::scene::cards;

/// What is run in place of an action that would change the preset's tree.
pub fn in_place_of(action: &Action) -> Option<ActionFn> {
    Some(match action.name {
        "toggle" => toggle_entries,
        "properties" => properties,
        "rename" => retitle,
        "new-prompt" => new_entry,
        "new-folder" => new_book,
        "delete" => delete_entries,
        _ if action.edits_tree() => |app| {
            let key = app.key_for("lore");
            Err(Refusal(format!(
                "that is for the preset's own tree; {key} goes back to it"
            )))
        },
        _ => return None,
    })
}

pub fn is_on_entry(app: &App) -> bool {
    let text = app.lore.text(&app.tree.cursor);
    text.is_some_and(|text| text.entry.is_some())
}

/// The selected entries, or the one at the cursor. They are in one book, so that a change to them is one undo step.
fn target_entries(app: &App) -> Result<Vec<SceneText>, Refusal> {
    let mut entries = Vec::new();
    for id in app.tree.targets() {
        if let Some(text) = app.lore.text(&id)
            && text.entry.is_some()
        {
            entries.push(text.clone());
        }
    }

    match entries.first() {
        None => Err(Refusal::new("that is for a lorebook's entries")),
        Some(first) if entries.iter().any(|other| other.path != first.path) => {
            Err(Refusal::new("select entries of one lorebook at a time"))
        }
        Some(_) => Ok(entries),
    }
}

pub(super) fn set_field(
    app: &mut App,
    entries: &[SceneText],
    field: &LoreField,
    value: &str,
) -> Outcome {
    scene_files::edit(app, &entries[0].path, entries[0].kind, |fields| {
        for text in entries {
            change_entry(fields, &text.field, |entry| entry.set(field, value))?;
        }
        Ok(())
    })
}

pub fn toggle_entries(app: &mut App) -> Outcome {
    let entries = target_entries(app)?;
    let first = id_of(&entries[0].path, &entries[0].field.label());
    let is_on = app.listed().item(&first).is_some_and(|item| item.enabled);

    set_field(app, &entries, LoreField::ENABLED, on_or_off(!is_on))?;
    app.status = None;
    Ok(())
}

fn delete_entries(app: &mut App) -> Outcome {
    let entries = target_entries(app)?;
    scene_files::edit(app, &entries[0].path, entries[0].kind, |fields| {
        for text in &entries {
            fields.remove(&text.field);
        }
        Ok(())
    })?;

    app.tree.select(Vec::new());
    let (count, key) = (counted(entries.len(), "item"), app.key_for("undo"));
    app.say(format!(
        "Deleted {count} of the lorebook. {key} undoes that."
    ))
}

fn retitle(app: &mut App) -> Outcome {
    let entry = text_with_id(app, &app.tree.cursor).ok();
    let Some(entry) = entry.filter(|text| text.entry.is_some()) else {
        return Err(Refusal::new("only a lorebook's entry has a title"));
    };

    let title = forms::value_of(app, &entry, LoreField::TITLE);
    let input = Input::new("The entry's title", &title, move |app, typed| {
        set_field(
            app,
            std::slice::from_ref(&entry),
            LoreField::TITLE,
            typed.trim(),
        )
    });
    app.open(input.value())
}

/// The folder that the cursor is on or in.
fn folder_at_cursor(app: &App) -> Option<SceneFolder> {
    let item = app.item().ok()?;
    let id = item.parent.as_ref().unwrap_or(&item.id);
    app.lore.folders.get(id).cloned()
}

fn properties(app: &mut App) -> Outcome {
    match (
        app.lore.text(&app.tree.cursor).cloned(),
        folder_at_cursor(app),
    ) {
        (_, Some(SceneFolder::Card(member))) => cards::open_at(app, member, CardField::Description),
        (Some(text), _) => forms::open(app, text),
        (None, _) => Err(Refusal::new("choose an entry of this lorebook")),
    }
}

fn new_entry(app: &mut App) -> Outcome {
    let book = match folder_at_cursor(app) {
        Some(SceneFolder::Book(place)) => place,
        Some(SceneFolder::Card(member)) if !cards::is_in_pack(app, member) => {
            book_of_card(app, member)?
        }
        _ => {
            let key = app.key_for("new-folder");
            return Err(Refusal(format!(
                "go to the lorebook or the card that is to get the entry; {key} starts a lorebook"
            )));
        }
    };

    let input = Input::new("The new entry's keys", "", move |app, keys| {
        add_with_keys(app, &book, keys)
    });
    app.open(input.help("With commas between them. With none, it is always sent."))
}

fn book_of_card(app: &App, member: usize) -> Result<BookPlace, Refusal> {
    let path = &app.sources.scene.places.cards[member];
    match app.sources.selection.linked_book(path) {
        Some(linked) => Err(Refusal(format!(
            "SillyTavern sends {} in place of a book inside this card; add the entry there",
            linked.display()
        ))),
        None => Ok(BookPlace::in_card(path)),
    }
}

fn add_with_keys(app: &mut App, book: &BookPlace, keys: &str) -> Outcome {
    let mut added = None;
    let add = |fields: &mut Fields| {
        let field = SceneField::Entry(add_entry(fields, book.layout));
        change_entry(fields, &field, |entry| match keys.trim() {
            "" => entry.set(LoreField::CONSTANT, "on"),
            keys => entry.set(LoreField::KEYS, keys),
        })?;
        added = Some(id_of(&book.path, &field.label()));
        Ok(())
    };
    scene_files::edit(app, &book.path, book.kind, add)?;

    app.settle();
    if let Some(id) = added.filter(|id| app.lore.text(id).is_some()) {
        navigate::to_place(app, &id, Some(0));
    }
    Ok(())
}

fn new_book(app: &mut App) -> Outcome {
    let input = Input::new("The new lorebook's name", "", |app, typed| {
        let mut selection = app.sources.selection.clone();
        let path = selection.create_book(&name(typed)?)?;
        selection.files.lorebooks.push(path.clone());
        app.sources.switch_scene(selection)?;

        app.settle();
        app.reveal(&id_of(&path, "book"));
        let key = app.key_for("new-prompt");
        app.say(format!("Wrote {}. {key} adds an entry.", path.display()))
    });
    app.open(input.help("It goes into SillyTavern's folder, if one is open, and joins this scene."))
}
