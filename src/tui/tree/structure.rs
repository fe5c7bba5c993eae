//! Switching, moving, adding and removing rows, and taking any edit back.

use std::cmp::Ordering;

use super::UNUSED;
use crate::model::{Direction, Edit, Item, ItemId, Kind, Place, Preset, Refusal, Syntax, compat};
use crate::report::counted;
use crate::tui::app::{App, Outcome};
use crate::tui::dialog::form::name;
use crate::tui::dialog::{Input, Menu, MenuEntry};
use crate::tui::forms::rules;
use crate::tui::navigate;

/// The rows to act on. The selection stops growing, since the cursor is about to travel with them.
fn targets(app: &mut App) -> Result<Vec<ItemId>, Refusal> {
    app.tree.select(app.tree.selection());
    Some(app.tree.targets())
        .filter(|ids| !ids.is_empty())
        .ok_or(Refusal::new("there is no item here"))
}

fn described(app: &App, ids: &[ItemId]) -> String {
    let only = ids
        .first()
        .filter(|_| ids.len() == 1)
        .and_then(|id| app.preset().item(id));
    only.map_or_else(
        || counted(ids.len(), "row"),
        |item| format!("\"{}\"", item.name),
    )
}

pub fn toggle(app: &mut App) -> Outcome {
    if *app.tree.cursor == *UNUSED {
        return navigate::enter(app);
    }
    let (ids, preset) = (targets(app)?, app.preset());
    let rows: Vec<&Item> = preset
        .outermost(&ids)
        .into_iter()
        .map(|index| &*preset.items[index])
        .collect();
    let (on, was_unused) = (
        rows.iter().any(|item| !item.enabled),
        rows.iter().any(|item| !item.listed),
    );
    let edits: Vec<Edit> = rows
        .iter()
        .map(|item| Edit::Switch(item.id.clone(), on))
        .collect();
    let rivals = preset
        .index_of(&ids[0])
        .filter(|_| on)
        .map(|index| preset.rivals(index))
        .unwrap_or_default();
    let displaced: Vec<ItemId> = rivals
        .iter()
        .map(|&index| &preset.items[index])
        .filter(|item| item.enabled)
        .map(|item| item.id.clone())
        .collect();
    app.edit(&format!("switching {}", described(app, &ids)), edits)?;
    let silencer = app
        .preset()
        .index_of(&ids[0])
        .and_then(|index| app.preset().silencers()[index]);
    match silencer {
        _ if was_unused => app.say("Inserted at the end of the order."),
        Some(folder) if on => app.say(format!(
            "It is on, but the folder \"{}\" is off.",
            app.preset().items[folder].name
        )),
        _ if !displaced.is_empty() => app.say(format!(
            "Pick one: {} went off.",
            described(app, &displaced)
        )),
        _ => Ok(()),
    }
}

pub fn shift(app: &mut App, direction: Direction) -> Outcome {
    let ids = targets(app)?;
    if app.tree.filter.is_active() {
        return Err(Refusal(format!(
            "the filter hides its neighbours; press Esc first, or {} to choose a place",
            app.key_for("move-to")
        )));
    }
    let edit = past_folded(app, &ids, direction).map_or_else(
        || Edit::Shift(ids.clone(), direction),
        |place| Edit::Move(ids.clone(), place),
    );
    app.edit(&format!("moving {}", described(app, &ids)), [edit])?;
    app.reveal(&app.tree.cursor.clone());
    Ok(())
}

/// One step up past a drawn folder that is folded is a step past all of it.
fn past_folded(app: &App, ids: &[ItemId], direction: Direction) -> Option<Place> {
    let (row, above) = (
        app.tree.row()?,
        app.tree.rows.get(app.tree.position().checked_sub(1)?)?,
    );
    let passes = direction == Direction::Up
        && ids == [row.id.clone()]
        && above.depth == row.depth
        && app.tree.is_folded(&above.id);
    passes.then(|| Place::Before(above.id.clone()))
}

/// Just below a row as it looks on screen: first in an open folder, else next after it.
fn below(app: &App, id: &ItemId) -> Place {
    let preset = app.preset();
    let Some(index) = preset.index_of(id) else {
        return if **id == *UNUSED {
            Place::Unused
        } else {
            Place::End
        };
    };
    let first = preset
        .items
        .get(index + 1)
        .filter(|next| next.parent.as_ref() == Some(id));
    match (&preset.items[index].kind, first) {
        _ if app.tree.is_folded(id) => Place::After(id.clone()),
        (Kind::DrawnFolder(_), Some(header)) => Place::After(header.id.clone()),
        (Kind::Folder, first) => first.map_or(Place::Into(id.clone()), |first| {
            Place::Before(first.id.clone())
        }),
        _ => Place::After(id.clone()),
    }
}

/// Where something new goes.
fn at_cursor(app: &App) -> Place {
    if app.item().is_ok_and(|item| item.listed) {
        below(app, &app.tree.cursor)
    } else {
        Place::End
    }
}

fn relocate(app: &mut App, ids: Vec<ItemId>, place: Place) -> Outcome {
    app.edit(
        &format!("moving {}", described(app, &ids)),
        [Edit::Move(ids, place)],
    )?;
    app.reveal(&app.tree.cursor.clone());
    Ok(())
}

pub fn drop_on(app: &mut App, target: &ItemId) -> Outcome {
    let ids = targets(app)?;
    let is_upwards = app.tree.rows[..app.tree.position()]
        .iter()
        .any(|row| row.id == *target);
    let place = match is_upwards {
        true if **target == *UNUSED => Place::End,
        true => Place::Before(target.clone()),
        false => below(app, target),
    };
    if ids.contains(target) {
        Ok(())
    } else {
        relocate(app, ids, place)
    }
}

pub fn move_to(app: &mut App) -> Outcome {
    let (ids, preset) = (targets(app)?, app.preset());
    let entry = |label: String, place: Place| {
        let ids = ids.clone();
        MenuEntry::new(label, move |app| relocate(app, ids.clone(), place.clone()))
    };
    let mut places = preset
        .items
        .iter()
        .zip(preset.depths())
        .filter(|(item, _)| item.listed && !ids.contains(&item.id))
        .peekable();
    let top = places
        .peek()
        .map(|(first, _)| entry("At the top".to_owned(), Place::Before(first.id.clone())));
    let places = places.map(|(item, depth)| match item.is_folder() {
        true => entry(
            format!("{}Last in {}", "  ".repeat(depth), item.name),
            Place::Into(item.id.clone()),
        ),
        false => entry(
            format!("{}After {}", "  ".repeat(depth), item.name),
            Place::After(item.id.clone()),
        ),
    });
    let entries = top
        .into_iter()
        .chain(places)
        .chain([entry("At the end".to_owned(), Place::End)])
        .collect();
    app.open(Menu::list(
        format!("Where does {} go?", described(app, &ids)),
        entries,
    ))
}

pub fn toggle_listed(app: &mut App) -> Outcome {
    let ids = targets(app)?;
    if !app.preset().capabilities().unused_prompts {
        return Err(Refusal::new(
            "only a SillyTavern preset has unused prompts; switch it off instead",
        ));
    }
    if app.preset().item(&ids[0]).is_some_and(|item| !item.listed) {
        return move_to(app);
    }
    let what = described(app, &ids);
    app.edit(
        &format!("taking out {what}"),
        [Edit::Move(ids, Place::Unused)],
    )?;
    app.tree.select(Vec::new());
    app.say(format!(
        "{what} now waits under Unused, at the end of the tree."
    ))
}

/// SillyTavern's prompts have random ids. Ours are named, because people type them.
pub fn fresh_id(preset: &Preset, name: &str) -> ItemId {
    let words: Vec<String> = name
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .take(4)
        .map(str::to_lowercase)
        .collect();
    match words.join("-") {
        _ if preset.capabilities().uuid_ids => uuid::Uuid::new_v4().to_string().into(),
        slug => preset.unused_id(if slug.is_empty() { "prompt" } else { &slug }),
    }
}

fn blank(preset: &Preset, typed: &str, kind: Kind) -> Result<Item, Refusal> {
    let name = name(typed)?;
    let item = Item::new(&fresh_id(preset, &name), kind);
    Ok(Item {
        name,
        depth: if preset.capabilities().default_depth && !item.is_folder() {
            Some(compat::DEPTH)
        } else {
            item.depth
        },
        ..item
    })
}

/// A copy of a prompt that declares a pick-one group must not be a second choice in it.
fn insert(app: &mut App, label: &str, rows: Vec<Item>, place: Place) -> Outcome {
    let ids: Vec<ItemId> = rows.iter().map(|row| row.id.clone()).collect();
    let insertion = Edit::Insert(rows, place);
    // The app has its own answer to an edit that the file cannot hold.
    let Ok(mut preset) = app.preset().edited([insertion.clone()]) else {
        return app.edit(label, [insertion]);
    };
    for id in &ids {
        if preset.index_of(id).is_some_and(|index| {
            preset
                .rivals(index)
                .iter()
                .any(|&rival| preset.items[rival].enabled)
        }) {
            preset = preset.edited([Edit::Switch(id.clone(), false)])?;
        }
    }
    app.session.advance(preset, label, app.bookmark());
    app.tree.select(Vec::new());
    ids.first().inspect(|id| app.reveal(id));
    Ok(())
}

pub fn new_prompt(app: &mut App) -> Outcome {
    app.open(Input::new(
        "Name of the new prompt",
        "New prompt",
        |app, typed| {
            insert(
                app,
                "the new prompt",
                vec![blank(app.preset(), typed, Kind::Prompt)?],
                at_cursor(app),
            )?;
            navigate::open_editor(app);
            Ok(())
        },
    ))
}

pub fn new_item(app: &mut App) -> Outcome {
    let own = [
        (
            Kind::Replace,
            "Replace rule",
            "Puts its text in place of words in the chat.",
        ),
        (
            Kind::Chat,
            "Chat",
            "The chat. Text around {{chat}} goes before and after it.",
        ),
        (
            Kind::CardPrompts,
            "Card prompts",
            "The cards' prompts. Text around {{card_prompts}} goes before and after.",
        ),
        (
            Kind::Script,
            "Script",
            "Code for TavernAI's page. It is kept, and never run.",
        ),
    ];
    let markers = compat::built_ins()
        .filter(|item| item.kind != Kind::Prompt && !app.preset().capabilities().pinned_built_ins);
    let kinds = own
        .into_iter()
        .map(|(kind, name, help)| (kind, name.to_owned(), help));
    let kinds =
        kinds.chain(markers.map(|item| (item.kind, item.name, "One of SillyTavern's markers.")));
    let entries = kinds.map(|(kind, name, help)| {
        let create = |kind: Kind, name: String| {
            move |app: &mut App| {
                let row = blank(app.preset(), &name, kind.clone())?;
                let id = row.id.clone();
                insert(app, "the new item", vec![row], at_cursor(app))?;
                if kind == Kind::Replace && app.tree.cursor == id {
                    rules::open(app)
                } else {
                    Ok(())
                }
            }
        };
        MenuEntry::new(&name, create(kind, name.clone())).detail(help)
    });
    app.open(Menu::list("New item", entries.collect()))
}

pub fn new_folder(app: &mut App) -> Outcome {
    app.open(Input::new(
        "Name of the new folder",
        "New folder",
        |app, typed| {
            let (folder, selection) = (
                blank(app.preset(), typed, Kind::Folder)?,
                app.tree.selection(),
            );
            let Some(first) = app
                .preset()
                .outermost(&selection)
                .first()
                .map(|&index| app.preset().items[index].clone())
            else {
                return insert(app, "the new folder", vec![folder], at_cursor(app));
            };
            let (id, place) = (
                folder.id.clone(),
                if first.listed {
                    Place::Before(first.id.clone())
                } else {
                    Place::End
                },
            );
            app.edit(
                "the new folder",
                [
                    Edit::Insert(vec![folder], place),
                    Edit::Move(selection, Place::Into(id.clone())),
                ],
            )?;
            app.tree.select(Vec::new());
            app.reveal(&id);
            Ok(())
        },
    ))
}

pub fn delete(app: &mut App) -> Outcome {
    let ids = targets(app)?;
    let (what, rows) = (described(app, &ids), app.preset().copy(&ids));
    let inside = Some(rows.len())
        .filter(|&count| count > ids.len())
        .map_or(String::new(), |count| {
            format!(" ({} in all)", counted(count, "row"))
        });
    app.edit(&format!("deleting {what}"), [Edit::Remove(ids)])?;
    app.clipboard.put(rows);
    app.tree.select(Vec::new());
    app.say(format!(
        "Deleted {what}{inside}. {} undoes it; {} pastes it.",
        app.key_for("undo"),
        app.key_for("paste")
    ))
}

pub fn copy(app: &mut App) -> Outcome {
    let ids = targets(app)?;
    app.clipboard.put(app.preset().copy(&ids));
    app.tree.select(Vec::new());
    app.say(format!(
        "Copied {}. {} pastes it here or in another preset.",
        described(app, &ids),
        app.key_for("paste")
    ))
}

pub fn paste(app: &mut App) -> Outcome {
    let rows = app.preset().adopt(&app.clipboard.rows(), |row| {
        fresh_id(app.preset(), &row.name).to_string()
    });
    if rows.is_empty() {
        return Err(Refusal(format!(
            "nothing has been copied; {} copies",
            app.key_for("copy")
        )));
    }
    let has_macros =
        rows.iter().any(|row| row.text.contains("{{")) && app.preset().syntax == Syntax::Plain;
    insert(app, "the paste", rows, at_cursor(app))?;
    if has_macros {
        app.say("Pasted. This preset has no macros, so {{…}} in it is sent as written.")
    } else {
        Ok(())
    }
}

pub fn merge(app: &mut App) -> Outcome {
    let (ids, before) = (targets(app)?, app.preset().merges.len());
    app.edit("the merge group", [Edit::ToggleMerge(ids)])?;
    app.tree.select(Vec::new());
    match app.preset().merges.len().cmp(&before) {
        Ordering::Greater => app.say(format!(
            "These are now sent as one message. {} sets its role.",
            app.key_for("properties")
        )),
        Ordering::Less => app.say("These are sent apart again."),
        Ordering::Equal => Ok(()),
    }
}
