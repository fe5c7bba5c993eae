//! The form for an item's name, role, position and triggers.

use strum::IntoEnumIterator;

use super::{roles, rules};
use crate::javascript;
use crate::model::{
    CachePoint, Category, Edit, Field, Generation, Item, Kind, Marker, Position, Preset, Refusal,
    Role, compat,
};
use crate::tui::app::{App, Outcome};
use crate::tui::dialog::form::{check_box, name, next_of, number, on_or_off, toggled, typed};
use crate::tui::dialog::{Input, Menu, MenuEntry};
use crate::tui::privacy;

fn set(app: &mut App, fields: Vec<Field>) -> Outcome {
    let (id, label) = (
        app.item()?.id.clone(),
        format!(
            "the change of {}",
            fields.first().map_or("nothing", Field::label)
        ),
    );
    app.edit(
        &label,
        fields.into_iter().map(|field| Edit::Set(id.clone(), field)),
    )?;
    // A new name may have drawn a folder around the row, or taken its folder away.
    let header = id
        .strip_prefix("folder:")
        .filter(|_| app.preset().item(&id).is_none());
    app.reveal(&header.map_or(id.clone(), Into::into));
    Ok(())
}

fn set_name(app: &mut App, typed: &str) -> Outcome {
    set(app, vec![Field::Name(name(typed)?)])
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
    app.open(Menu::form(
        format!("Properties of {}", item.name),
        app,
        |app| {
            app.item()
                .map(|item| entries(app, &item))
                .unwrap_or_default()
        },
    ))
}

fn stepping(label: &str, value: impl ToString, help: &str, next: Vec<Field>) -> MenuEntry {
    MenuEntry::new(label, move |app| set(app, next.clone()))
        .detail(value)
        .help(help)
}

fn entries(app: &App, item: &Item) -> Vec<MenuEntry> {
    let preset = app.preset();
    let mut entries = vec![typed(
        "Name",
        &item.name,
        "What the tree shows. It is never sent.",
        false,
        set_name,
    )];
    let is_placed = matches!(
        item.kind,
        Kind::Prompt | Kind::Marker(_) | Kind::CardPrompts
    ) && !matches!(
        item.kind,
        Kind::Marker(Marker::ChatHistory | Marker::DialogueExamples)
    );
    if is_placed {
        entries.extend(placement(preset, item));
    } else if item.kind == Kind::Chat {
        let next = Field::Role(roles::next_name(preset, &item.role));
        entries.push(stepping(
            "Role",
            &item.role,
            "That of the text around the chat.",
            vec![next],
        ));
    }
    if let Some(group) = preset
        .index_of(&item.id)
        .and_then(|row| preset.merge_around(row))
    {
        let role = &preset.merges[group].role;
        let edit = Edit::MergeRole(item.id.clone(), roles::next_name(preset, role));
        let step = MenuEntry::new("Merge group's role", move |app| {
            app.edit("the change of role", [edit.clone()])
        });
        entries.push(
            step.detail(role)
                .help("The whole group is sent as one message with this role."),
        );
    }
    if matches!(item.kind, Kind::Prompt | Kind::Replace | Kind::Folder)
        && preset.capabilities().activation_rules
    {
        let conditions: Vec<String> = item.rule.when.iter().map(ToString::to_string).collect();
        let help = "What it looks for in the chat.";
        let detail = if conditions.is_empty() {
            "none".to_owned()
        } else {
            conditions.join(" ")
        };
        entries.push(privacy::veiled(
            app,
            MenuEntry::new("Rule", rules::open)
                .detail(detail)
                .help(help),
        ));
    }
    if item.kind == Kind::Folder {
        entries.push(stepping(
            "Pick one",
            on_or_off(item.pick_one),
            "Switching one row in it on switches the others off.",
            vec![Field::PickOne(!item.pick_one)],
        ));
    }
    if preset.capabilities().folder_settings || !item.is_folder() {
        let chosen = item.triggers.clone().unwrap_or_default();
        entries.extend(Generation::iter().map(|generation| {
            let next = Field::Triggers(
                Some(toggled(&chosen, &generation)).filter(|triggers| !triggers.is_empty()),
            );
            let help = "With no trigger ticked, it is sent for every generation type.";
            stepping(
                &format!("Trigger: {generation}"),
                check_box(chosen.contains(&generation)),
                help,
                vec![next],
            )
        }));
    }
    if (item.kind == Kind::Prompt || item.is_structural()) && preset.capabilities().trim {
        entries.push(stepping(
            "Trim",
            on_or_off(item.trim),
            "Removes white space from both ends.",
            vec![Field::Trim(!item.trim)],
        ));
    }
    if preset.quirks().card_overrides && [compat::MAIN, compat::POST_HISTORY].contains(&&*item.id) {
        let help = "Keeps this text even when the card brings its own.";
        entries.push(stepping(
            "Forbid card overrides",
            on_or_off(item.forbid_overrides),
            help,
            vec![Field::ForbidOverrides(!item.forbid_overrides)],
        ));
    }
    if preset.capabilities().cache_points
        && !matches!(item.kind, Kind::Replace | Kind::Script | Kind::MediaTool)
    {
        let next = CachePoint::iter()
            .map(Some)
            .chain([None])
            .cycle()
            .skip_while(|point| *point != item.cache)
            .nth(1);
        entries.push(stepping(
            "Cache point",
            item.cache
                .map_or("none".to_owned(), |lifetime| lifetime.to_string()),
            "Asks the provider to cache the request up to the end of this item, for this long.",
            vec![Field::Cache(next.flatten())],
        ));
    }
    if item.misflagged {
        let help = "SillyTavern does not send a custom prompt that is flagged so. Choose this to clear the flag.";
        entries.push(stepping(
            "Flagged as built in",
            "on",
            help,
            vec![Field::Misflagged(false)],
        ));
    }
    entries.extend(budgeting(item));
    entries
}

fn budgeting(item: &Item) -> [MenuEntry; 2] {
    let mut later =
        Category::iter().skip_while(|&category| item.category.is_some_and(|now| now != category));
    let next = later.nth(usize::from(item.category.is_some()));
    let set_limit = |app: &mut App, typed: &str| {
        set(
            app,
            vec![Field::Limit(
                number::<u32>(&typed.replace(',', ""))?.map(|limit| limit as usize),
            )],
        )
    };
    [
        stepping(
            "Budget category",
            item.category
                .map_or("automatic".to_owned(), |category| category.to_string()),
            "Where the budget counts it. Automatic follows its folder, and then what its text is made of.",
            vec![Field::Category(next)],
        ),
        typed(
            "Token limit",
            item.limit
                .map(|limit| limit.to_string())
                .unwrap_or_default(),
            "With more tokens than this it is a problem here, and the budget command fails. Empty for no limit.",
            false,
            set_limit,
        ),
    ]
}

fn placement(preset: &Preset, item: &Item) -> [MenuEntry; 4] {
    let role = &if item.role.is_empty() {
        Role::System.to_string()
    } else {
        item.role.clone()
    };
    let next_position = match next_of(item.position) {
        Position::AtDepth if !preset.capabilities().at_depth => Position::Relative,
        Position::InChat if !preset.capabilities().in_chat => Position::AtDepth,
        next => next,
    };
    // SillyTavern drops an in-chat prompt that has no depth or no role.
    let moved = vec![
        Field::Position(next_position),
        Field::Depth(item.depth.or(Some(compat::DEPTH))),
        Field::Role(role.clone()),
    ];
    let set_order = |app: &mut App, typed: &str| {
        set(
            app,
            vec![Field::Order(
                number::<f64>(typed)?
                    .filter(|order| order.is_finite())
                    .unwrap_or(100.0),
            )],
        )
    };
    let set_depth = |app: &mut App, typed: &str| {
        set(
            app,
            vec![Field::Depth(Some(
                number::<u16>(typed)?.unwrap_or(0).into(),
            ))],
        )
    };
    [
        stepping(
            "Role",
            role,
            "Who the model takes the text to be from.",
            vec![Field::Role(roles::next_name(preset, role))],
        ),
        stepping(
            "Position",
            item.position,
            "relative: where it is in the tree. in-chat: inside the history. at-depth: from the end of the request.",
            moved,
        ),
        typed(
            "Depth",
            item.depth
                .map(|depth| depth.to_string())
                .unwrap_or_default(),
            "Unless it is relative: how many messages come after it.",
            false,
            set_depth,
        ),
        typed(
            "Order",
            javascript::print(item.order),
            "Among prompts at one depth, a lower order comes first.",
            false,
            set_order,
        ),
    ]
}
