//! A card's fields, from the marker that inserts them. Each edit is saved to the card at once, and can be taken back.

use std::sync::Arc;

use crate::model::{Card, CardField, Item, Kind, Marker, Refusal, compat};
use crate::store::CARD_TREE;
use crate::store::cards::{Rewrite, save_card_field};
use crate::tui::app::{App, Outcome};
use crate::tui::dialog::form::typed;
use crate::tui::dialog::{Menu, MenuEntry};
use crate::tui::library::other_trees;

const FIELDS: [CardField; 8] = [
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
    let absent = || {
        Refusal(format!(
            "the scene has no card; {} opens one",
            app.key_for("open")
        ))
    };
    let file = app
        .sources
        .scene
        .places
        .cards
        .get(member)
        .and_then(|path| path.file_name())
        .ok_or_else(absent)?;
    let title = format!("Card: each edit is saved to {}", file.to_string_lossy());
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
    let loaded = &app.sources.scene;
    let Some((card, path)) = loaded
        .scene
        .characters
        .cards
        .get(member)
        .zip(loaded.places.cards.get(member))
    else {
        return Vec::new();
    };
    let (count, has_tree) = (
        card.greetings().count(),
        loaded.scene.characters.participation(card).tree.is_some(),
    );
    let sends_trees = app
        .preset()
        .items
        .iter()
        .any(|item| item.kind == Kind::CardPrompts);
    let entry = |field: CardField| {
        let label = match field {
            CardField::Greeting(0) => "first message".to_owned(),
            CardField::Greeting(number) if number == count => "a new greeting".to_owned(),
            CardField::Greeting(number) => format!("alternate greeting {number}"),
            _ => field.label().to_owned(),
        };
        let (text, path, key) = (
            card.field(field).replace("\r\n", "\n"),
            path.clone(),
            card.key.clone(),
        );
        let is_replaced = loaded.scene.chat.metadata.fields.contains_key(&field);
        let replaced = match field {
            _ if has_tree && sends_trees && CardField::IN_PLACE_OF_TREE.contains(&field) => {
                " The card's own prompts are sent in place of it."
            }
            _ if is_replaced => " This chat sends its own in place of it.",
            _ => "",
        };
        let help = format!("Enter saves it to {}'s card.{replaced}", card.name);
        let peek = format!("{} {}", replaced.trim_start(), text.replace('\n', " "))
            .trim()
            .to_owned();
        let save = move |app: &mut App, typed: &str| {
            note_saved(app, save_card_field(&path, &key, field, typed)?)
        };
        typed(&label, text, &help, true, save).help(peek)
    };
    let other = |(member, card): (usize, &Arc<Card>)| {
        MenuEntry::new(format!("{}'s card", card.name), move |app| {
            open_at(app, member, CardField::Description)
        })
        .closing()
    };
    let others = loaded
        .scene
        .characters
        .members()
        .iter()
        .enumerate()
        .filter(|(index, _)| *index != member)
        .map(other);
    let fields = FIELDS
        .into_iter()
        .chain((0..=count).map(CardField::Greeting));
    let fields =
        fields.filter(|&field| field == CardField::Description || !is_in_pack(app, member));
    let tree = has_tree.then(|| {
        MenuEntry::new("its own prompts", move |app| {
            other_trees::open_card(app, member, None)
        })
        .closing()
    });
    fields
        .map(entry)
        .chain(tree)
        .chain(others)
        .chain(undo_entry(app))
        .collect()
}

/// After a card, a group or a chat's scenario was written.
pub fn note_saved(app: &mut App, rewrite: Rewrite) -> Outcome {
    if !rewrite.changes_anything() {
        return Ok(());
    }
    let message = format!("Saved to {}.", rewrite.path.display());
    app.sources.rewrites.push(rewrite);
    app.sources.reload_scene();
    app.say(message)
}

pub fn undo_entry(app: &App) -> Option<MenuEntry> {
    let file = app
        .sources
        .rewrites
        .last()?
        .path
        .file_name()?
        .to_string_lossy();
    Some(MenuEntry::new("Undo the last edit", undo).detail(file))
}

pub fn undo(app: &mut App) -> Outcome {
    let rewrite = app
        .sources
        .rewrites
        .pop()
        .ok_or(Refusal::new("no card or group has been edited"))?;
    let message = format!("{} is as it was before that edit.", rewrite.path.display());
    rewrite.undo()?;
    app.sources.reload_scene();
    app.say(message)
}
