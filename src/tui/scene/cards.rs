//! A card's fields, from the marker that inserts them.

use crate::javascript;
use crate::model::{Card, CardField, Item, Kind, Marker, Refusal, compat};
use crate::store::CARD_TREE;
use crate::store::fields::{SceneField, SceneFileKind, field_of_card, put_talkativeness, text_of};
use crate::tui::app::{App, Outcome};
use crate::tui::dialog::form::typed;
use crate::tui::dialog::{Menu, MenuEntry};
use crate::tui::library::other_trees;
use crate::tui::saving::summary::file_name;
use crate::tui::saving::{scene_files, undo};

pub const FIELDS: [CardField; 8] = [
    CardField::Description,
    CardField::Personality,
    CardField::Scenario,
    CardField::Examples,
    CardField::SystemPrompt,
    CardField::PostHistory,
    CardField::Note,
    CardField::CreatorNotes,
];

/// The field that a card puts in this item's place.
pub fn field_of(item: &Item) -> Option<CardField> {
    Some(match (&item.kind, &*item.id) {
        (Kind::Marker(Marker::CharDescription) | Kind::CardPrompts, _) => CardField::Description,
        (Kind::Marker(Marker::CharPersonality), _) => CardField::Personality,
        (Kind::Marker(Marker::Scenario), _) => CardField::Scenario,
        (Kind::Marker(Marker::DialogueExamples), _) => CardField::Examples,
        (_, compat::MAIN) => CardField::SystemPrompt,
        (_, compat::POST_HISTORY) => CardField::PostHistory,
        _ => return None,
    })
}

pub fn open(app: &mut App) -> Outcome {
    let field = app.item().ok().and_then(|item| field_of(&item));
    open_at(
        app,
        app.sources.scene.scene.characters.speaker,
        field.unwrap_or(CardField::Description),
    )
}

/// `member` is an index into the scene's cards.
pub fn open_at(app: &mut App, member: usize, field: CardField) -> Outcome {
    let Some(path) = app.sources.scene.places.cards.get(member).cloned() else {
        return Err(Refusal(format!(
            "the scene has no card; {} opens one",
            app.key_for("open")
        )));
    };
    // A card that cannot be changed can still be read.
    _ = scene_files::open(app, &path, SceneFileKind::Card);

    let title = format!("Card: {}", file_name(&path));
    let mut menu = Menu::form(title, app, move |app| entries(app, member));
    menu.cursor = match field {
        _ if is_in_pack(app, member) => 0,
        CardField::Greeting(number) => FIELDS.len() + number,
        _ => FIELDS.iter().position(|known| *known == field).unwrap_or(0),
    };
    app.open(menu)
}

pub fn is_in_pack(app: &App, member: usize) -> bool {
    app.sources.scene.places.managers[member].as_deref() != Some(CARD_TREE)
}

fn entries(app: &App, member: usize) -> Vec<MenuEntry> {
    let characters = &app.sources.scene.scene.characters;
    let Some(card) = characters.cards.get(member) else {
        return Vec::new();
    };

    let mut entries = Vec::new();
    if is_in_pack(app, member) {
        entries.push(field_entry(app, member, CardField::Description));
    } else {
        let greetings = (0..=card.greetings().count()).map(CardField::Greeting);
        entries.extend(
            FIELDS
                .into_iter()
                .chain(greetings)
                .map(|field| field_entry(app, member, field)),
        );
    }

    entries.extend(talkativeness_entry(app, member));
    if characters.participation(card).tree.is_some() {
        let open_tree = move |app: &mut App| other_trees::open_card(app, member, None);
        entries.push(MenuEntry::new("its own prompts", open_tree).closing());
    }
    for (other, card) in characters.members().iter().enumerate() {
        if other != member {
            let open_other = move |app: &mut App| open_at(app, other, CardField::Description);
            entries.push(MenuEntry::new(format!("{}'s card", card.name), open_other).closing());
        }
    }

    entries.extend(undo::entry(app));
    entries
}

fn field_entry(app: &App, member: usize, field: CardField) -> MenuEntry {
    let card = app.sources.scene.scene.characters.cards[member].clone();
    let path = app.sources.scene.places.cards[member].clone();
    let label = match field {
        CardField::Greeting(number @ 1..) if number == card.greetings().count() => {
            "a new greeting".to_owned()
        }
        _ => SceneField::Card(field).label(),
    };
    let text = match scene_files::fields_of(app, &path) {
        Some(fields) => text_of(fields, &field_of_card(fields, &card, field)).to_owned(),
        None => card.field(field).replace("\r\n", "\n"),
    };

    let caveat = caveat(app, &card, field);
    let help = format!(
        "Enter puts it in {}'s card, and {} saves. {caveat}",
        card.name,
        app.key_for("save")
    );
    let peek = format!("{caveat} {}", text.replace('\n', " "));

    let accept = move |app: &mut App, typed: &str| {
        scene_files::edit(app, &path, SceneFileKind::Card, |fields| {
            fields.insert(field_of_card(fields, &card, field), typed.into());
            Ok(())
        })
    };
    typed(&label, text, help.trim_end(), true, accept).help(peek.trim())
}

/// A card in a pack has none.
pub fn talkativeness_entry(app: &App, member: usize) -> Option<MenuEntry> {
    if is_in_pack(app, member) {
        return None;
    }
    let loaded = &app.sources.scene;
    let chance = javascript::print(loaded.scene.characters.cards[member].talkativeness);
    let path = loaded.places.cards[member].clone();

    let help = "From 0 to 1: its chance of speaking unasked, in a group with the natural order.";
    let accept = move |app: &mut App, typed: &str| {
        scene_files::edit(app, &path, SceneFileKind::Card, |fields| {
            put_talkativeness(fields, typed)
        })
    };
    Some(typed("talkativeness", chance, help, false, accept))
}

/// Why the field is not sent, if it is not.
fn caveat(app: &App, card: &Card, field: CardField) -> &'static str {
    let scene = &app.sources.scene.scene;
    let has_tree = scene.characters.participation(card).tree.is_some();
    let sends_trees = app
        .preset()
        .items
        .iter()
        .any(|item| item.kind == Kind::CardPrompts);

    if has_tree && sends_trees && CardField::IN_PLACE_OF_TREE.contains(&field) {
        "The card's own prompts are sent in place of it."
    } else if scene.chat.metadata.fields.contains_key(&field) {
        "This chat sends its own in place of it."
    } else {
        ""
    }
}
