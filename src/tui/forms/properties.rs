//! The form for an item's name, role, position and triggers.

use strum::IntoEnumIterator;

use super::{roles, rules};
use crate::javascript;
use crate::model::{
    Edit, Field, Generation, Item, Kind, Marker, Position, Preset, Refusal, Role, compat,
};
use crate::tui::app::{App, Outcome};
use crate::tui::dialog::form::{
    check_box, name, next_of, number, on_or_off, or_empty, toggled, typed,
};
use crate::tui::dialog::{Input, Menu, MenuEntry};
use crate::tui::privacy;

/// Sets fields of the item at the cursor, as one step that is named after the first.
fn set(app: &mut App, fields: &[Field]) -> Outcome {
    let id = app.item()?.id.clone();
    let label = format!("the change of {}", fields[0].label());
    let edits = fields
        .iter()
        .map(|field| Edit::Set(id.clone(), field.clone()));
    app.edit(&label, edits)?;

    // A new name may have drawn a folder around the row, or taken its folder away.
    match id.strip_prefix("folder:") {
        Some(header) if app.preset().item(&id).is_none() => app.reveal(&header.into()),
        _ => app.reveal(&id),
    }
    Ok(())
}

fn set_name(app: &mut App, typed: &str) -> Outcome {
    set(app, &[Field::Name(name(typed)?)])
}

pub fn rename(app: &mut App) -> Outcome {
    app.open(Input::new("Name", &app.item()?.name, set_name).value())
}

pub fn open(app: &mut App) -> Outcome {
    let item = app.item()?;
    if matches!(item.kind, Kind::Repeat(_) | Kind::Dangling(_)) {
        return Err(Refusal::new(
            "this row is only an entry in the order, and has no properties",
        ));
    }
    let title = format!("Properties of {}", item.name);
    app.open(Menu::form(title, app, entries))
}

/// A line that shows `value`, and sets the field to its `next` value when it is chosen.
fn stepping(label: &str, value: impl ToString, next: Field) -> MenuEntry {
    let fields = [next];
    MenuEntry::new(label, move |app| set(app, &fields)).detail(value)
}

fn switch(label: &str, is_on: bool, field: fn(bool) -> Field) -> MenuEntry {
    stepping(label, on_or_off(is_on), field(!is_on))
}

/// A line is there only if this kind of item has the property, and the preset's format can store it.
fn entries(app: &App) -> Vec<MenuEntry> {
    let Ok(item) = app.item() else {
        return Vec::new();
    };
    let preset = app.preset();
    let capabilities = preset.capabilities();

    let help = "What the tree shows. It is never sent.";
    let mut entries = vec![typed("Name", &item.name, help, false, set_name)];
    entries.extend(placement_entries(preset, &item));
    entries.extend(merge_role_entry(preset, &item));
    if capabilities.activation_rules
        && matches!(item.kind, Kind::Prompt | Kind::Replace | Kind::Folder)
    {
        entries.push(privacy::hide_text(app, rule_entry(&item)));
    }
    if item.kind == Kind::Folder || item.is_drawn_folder() {
        let help = "Switching one row in it on switches the others off.";
        entries.push(switch("Pick one", item.pick_one, Field::PickOne).help(help));
    }
    if capabilities.folder_settings || !item.is_folder() {
        entries.extend(Generation::iter().map(|generation| trigger_entry(&item, generation)));
    }
    if capabilities.trim && (item.kind == Kind::Prompt || item.is_structural()) {
        let help = "Removes white space from both ends.";
        entries.push(switch("Trim", item.trim, Field::Trim).help(help));
    }
    if preset.quirks().card_overrides && [compat::MAIN, compat::POST_HISTORY].contains(&&*item.id) {
        let entry = switch(
            "Forbid card overrides",
            item.forbid_overrides,
            Field::ForbidOverrides,
        );
        entries.push(entry.help("Keeps this text even when the card brings its own."));
    }
    if capabilities.cache_points
        && !matches!(item.kind, Kind::Replace | Kind::Script | Kind::MediaTool)
    {
        entries.push(cache_point_entry(&item));
    }
    if item.misflagged {
        let help = "SillyTavern does not send a custom prompt that is flagged so. Choose this to clear the flag.";
        entries.push(switch("Flagged as built in", true, Field::Misflagged).help(help));
    }
    entries.push(category_entry(app, &item));
    entries.push(limit_entry(&item));
    entries
}

fn merge_role_entry(preset: &Preset, item: &Item) -> Option<MenuEntry> {
    let group = preset.merge_around(preset.index_of(&item.id)?)?;
    let role = &preset.merges[group].role;
    let edit = Edit::MergeRole(item.id.clone(), roles::next_name(preset, role));
    let entry = MenuEntry::editing("Merge group's role", "the change of role", edit)
        .detail(role)
        .help("The whole group is sent as one message with this role.");
    Some(entry)
}

fn rule_entry(item: &Item) -> MenuEntry {
    let conditions: Vec<String> = item.rule.when.iter().map(ToString::to_string).collect();
    let detail = if conditions.is_empty() {
        "none".to_owned()
    } else {
        conditions.join(" ")
    };
    MenuEntry::new("Rule", rules::open)
        .detail(detail)
        .help("What it looks for in the chat.")
}

fn trigger_entry(item: &Item, generation: Generation) -> MenuEntry {
    let ticked = item.triggers.clone().unwrap_or_default();
    let next = toggled(&ticked, &generation);
    let next = Field::Triggers(if next.is_empty() { None } else { Some(next) });

    let label = format!("Trigger: {generation}");
    stepping(&label, check_box(ticked.contains(&generation)), next)
        .help("With no trigger ticked, it is sent for every generation type.")
}

/// Steps from unset through each choice, and back to unset.
fn next_or_none<T: IntoEnumIterator + PartialEq>(present: Option<T>) -> Option<T> {
    match present {
        None => T::iter().next(),
        Some(present) => T::iter().skip_while(|choice| *choice != present).nth(1),
    }
}

fn cache_point_entry(item: &Item) -> MenuEntry {
    let value = match item.cache {
        Some(lifetime) => lifetime.to_string(),
        None => "none".to_owned(),
    };
    stepping("Cache point", value, Field::Cache(next_or_none(item.cache)))
        .help("Asks the provider to cache the request up to the end of this item, for this long.")
}

fn category_entry(app: &App, item: &Item) -> MenuEntry {
    let value = match item.category {
        Some(category) => category.label(app.preset().compat),
        None => "automatic".to_owned(),
    };
    let next = Field::Category(next_or_none(item.category));
    let help = "Where the budget counts it. Automatic follows its folder, and then what its text is made of.";
    stepping("Budget category", value, next).help(help)
}

fn limit_entry(item: &Item) -> MenuEntry {
    let help = "With more tokens than this it is a problem here, and the budget command fails. Empty for no limit.";
    typed(
        "Token limit",
        or_empty(item.limit),
        help,
        false,
        |app, typed| {
            let limit = number::<u32>(&typed.replace(',', ""))?;
            set(app, &[Field::Limit(limit.map(|limit| limit as usize))])
        },
    )
}

/// The item's role, position, depth and order, as far as it has them.
fn placement_entries(preset: &Preset, item: &Item) -> Vec<MenuEntry> {
    match item.kind {
        Kind::Chat => {
            vec![role_entry(preset, &item.role).help("That of the text around the chat.")]
        }
        Kind::Marker(Marker::ChatHistory | Marker::DialogueExamples) => Vec::new(),
        Kind::Prompt | Kind::Marker(_) | Kind::CardPrompts => {
            let role = if item.role.is_empty() {
                Role::System.into()
            } else {
                item.role.as_str()
            };
            vec![
                role_entry(preset, role).help("Who the model takes the text to be from."),
                position_entry(preset, item, role),
                depth_entry(item),
                order_entry(item),
            ]
        }
        _ => Vec::new(),
    }
}

fn role_entry(preset: &Preset, role: &str) -> MenuEntry {
    stepping("Role", role, Field::Role(roles::next_name(preset, role)))
}

fn position_entry(preset: &Preset, item: &Item, role: &str) -> MenuEntry {
    let next = match next_of(item.position) {
        Position::AtDepth if !preset.capabilities().at_depth => Position::Relative,
        Position::InChat if !preset.capabilities().in_chat => Position::AtDepth,
        next => next,
    };
    // SillyTavern drops an in-chat prompt that has no depth or no role.
    let fields = [
        Field::Position(next),
        Field::Depth(item.depth.or(Some(compat::DEPTH))),
        Field::Role(role.to_owned()),
    ];

    let help = "relative: where it is in the tree. in-chat: inside the history. at-depth: from the end of the request.";
    MenuEntry::new("Position", move |app| set(app, &fields))
        .detail(item.position)
        .help(help)
}

fn depth_entry(item: &Item) -> MenuEntry {
    let help = "Unless it is relative: how many messages come after it.";
    typed("Depth", or_empty(item.depth), help, false, |app, typed| {
        let depth = number::<u16>(typed)?.unwrap_or(0);
        set(app, &[Field::Depth(Some(depth.into()))])
    })
}

fn order_entry(item: &Item) -> MenuEntry {
    let help = "Among prompts at one depth, a lower order comes first.";
    let present = javascript::print(item.order);
    typed("Order", present, help, false, |app, typed| {
        let order = number::<f64>(typed)?.filter(|order| order.is_finite());
        set(app, &[Field::Order(order.unwrap_or(100.0))])
    })
}
