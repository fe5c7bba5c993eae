//! The commands that switch, move, copy and delete rows.

use std::cmp::Ordering;

use super::UNUSED;
use crate::model::{Direction, Edit, Item, ItemId, Kind, Place, Preset, Refusal};
use crate::report::counted;
use crate::tui::app::{App, Outcome};
use crate::tui::dialog::{Menu, MenuEntry};
use crate::tui::navigate;

/// The rows to act on. The selection stops growing, since the cursor is about to travel with them.
fn targets(app: &mut App) -> Result<Vec<ItemId>, Refusal> {
    app.tree.select(app.tree.selection());
    let ids = app.tree.targets();
    if ids.is_empty() {
        return Err(Refusal::new("there is no item here"));
    }
    Ok(ids)
}

/// The name of one row, or the number of several, for a message.
fn described(app: &App, ids: &[ItemId]) -> String {
    if let [only] = ids
        && let Some(item) = app.preset().item(only)
    {
        return format!("\"{}\"", item.name);
    }
    counted(ids.len(), "row")
}

/// Switches the rows on if any of them is off, and otherwise off.
pub fn toggle(app: &mut App) -> Outcome {
    if *app.tree.cursor == *UNUSED {
        return navigate::enter(app);
    }

    let ids = targets(app)?;
    toggle_rows(app, &ids)
}

/// `ids` holds at least one.
pub fn toggle_rows(app: &mut App, ids: &[ItemId]) -> Outcome {
    let preset = app.preset();
    let rows = preset.outermost(ids).into_iter();
    let rows: Vec<&Item> = rows.map(|index| &*preset.items[index]).collect();
    let on = rows.iter().any(|item| !item.enabled);
    let was_unused = rows.iter().any(|item| !item.listed);
    let displaced = enabled_rivals(preset, &ids[0]);

    let edits: Vec<Edit> = rows
        .iter()
        .map(|item| Edit::Switch(item.id.clone(), on))
        .collect();
    app.edit(&format!("switching {}", described(app, ids)), edits)?;

    if was_unused {
        return app.say("Inserted at the end of the order.");
    }
    if !on {
        return Ok(());
    }
    let preset = app.preset();
    if let Some(index) = preset.index_of(&ids[0])
        && let Some(folder) = preset.silencers()[index]
    {
        let name = &preset.items[folder].name;
        return app.say(format!("It is on, but the folder \"{name}\" is off."));
    }
    if !displaced.is_empty() {
        return app.say(format!(
            "Pick one: {} went off.",
            described(app, &displaced)
        ));
    }
    Ok(())
}

/// The other choices of the item's pick-one group that are on.
pub fn enabled_rivals(preset: &Preset, id: &ItemId) -> Vec<ItemId> {
    let Some(index) = preset.index_of(id) else {
        return Vec::new();
    };
    preset
        .rivals(index)
        .iter()
        .map(|&rival| &preset.items[rival])
        .filter(|rival| rival.enabled)
        .map(|rival| rival.id.clone())
        .collect()
}

pub fn shift(app: &mut App, direction: Direction) -> Outcome {
    let ids = targets(app)?;
    if app.tree.filter.is_active() {
        return Err(Refusal(format!(
            "the filter hides its neighbours; press Esc first, or {} to choose a place",
            app.key_for("move-to")
        )));
    }

    let edit = match past_folded(app, &ids, direction) {
        Some(place) => Edit::Move(ids.clone(), place),
        None => Edit::Shift(ids.clone(), direction),
    };
    app.edit(&format!("moving {}", described(app, &ids)), [edit])?;
    app.reveal(&app.tree.cursor.clone());
    Ok(())
}

/// One step up past a drawn folder that is folded is a step past all of it.
fn past_folded(app: &App, ids: &[ItemId], direction: Direction) -> Option<Place> {
    let row = app.tree.row()?;
    if direction != Direction::Up || ids != [row.id.clone()] {
        return None;
    }

    let above = app.tree.rows.get(app.tree.position().checked_sub(1)?)?;
    if above.depth == row.depth && app.tree.is_folded(&above.id) {
        Some(Place::Before(above.id.clone()))
    } else {
        None
    }
}

/// The place just below a row as it looks on screen: first in an open folder, or else next after the row.
pub fn below(app: &App, id: &ItemId) -> Place {
    if **id == *UNUSED {
        return Place::Unused;
    }
    let preset = app.preset();
    let Some(index) = preset.index_of(id) else {
        return Place::End;
    };
    if app.tree.is_folded(id) {
        return Place::After(id.clone());
    }

    let next = preset.items.get(index + 1);
    let first_inside = next.filter(|next| next.parent.as_ref() == Some(id));
    match (&preset.items[index].kind, first_inside) {
        (Kind::DrawnFolder(_), Some(header)) => Place::After(header.id.clone()),
        (Kind::Folder, Some(first)) => Place::Before(first.id.clone()),
        (Kind::Folder, None) => Place::Into(id.clone()),
        _ => Place::After(id.clone()),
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

/// Moves the dragged rows to where `target` is.
pub fn drop_on(app: &mut App, target: &ItemId) -> Outcome {
    let ids = targets(app)?;
    if ids.contains(target) {
        return Ok(());
    }

    let above = &app.tree.rows[..app.tree.position()];
    let is_upwards = above.iter().any(|row| row.id == *target);
    let place = if !is_upwards {
        below(app, target)
    } else if **target == *UNUSED {
        Place::End
    } else {
        Place::Before(target.clone())
    };
    relocate(app, ids, place)
}

pub fn move_to(app: &mut App) -> Outcome {
    let ids = targets(app)?;
    let title = format!("Where does {} go?", described(app, &ids));

    let mut entries = Vec::new();
    for (label, place) in destinations(app.preset(), &ids) {
        let ids = ids.clone();
        entries.push(MenuEntry::new(label, move |app| {
            relocate(app, ids.clone(), place.clone())
        }));
    }
    app.open(Menu::list(title, entries))
}

/// The places that the rows could move to, each with a label.
fn destinations(preset: &Preset, moved: &[ItemId]) -> Vec<(String, Place)> {
    let mut places = Vec::new();
    for (item, depth) in preset.items.iter().zip(preset.depths()) {
        if !item.listed || moved.contains(&item.id) {
            continue;
        }
        if places.is_empty() {
            places.push(("At the top".to_owned(), Place::Before(item.id.clone())));
        }

        let indent = "  ".repeat(depth);
        let id = item.id.clone();
        if item.is_folder() {
            places.push((format!("{indent}Last in {}", item.name), Place::Into(id)));
        } else {
            places.push((format!("{indent}After {}", item.name), Place::After(id)));
        }
    }
    places.push(("At the end".to_owned(), Place::End));
    places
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

pub fn delete(app: &mut App) -> Outcome {
    let ids = targets(app)?;
    let what = described(app, &ids);
    let rows = app.preset().copy(&ids);
    let inside = if rows.len() > ids.len() {
        format!(" ({} in all)", counted(rows.len(), "row"))
    } else {
        String::new()
    };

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

pub fn merge(app: &mut App) -> Outcome {
    let ids = targets(app)?;
    let before = app.preset().merges.len();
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
