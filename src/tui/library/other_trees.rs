//! The other trees within reach: a pack's managers, and the cards' own prompts.

use std::rc::Rc;
use std::sync::Arc;

use super::opening::{adopt, leave_preset, selection_for};
use crate::assemble::{card_owners, with_cards};
use crate::model::{Attached, Card, ItemId, Kind, Preset, Refusal, Scene};
use crate::report::counted;
use crate::store::Selection;
use crate::tui::app::{App, Outcome};
use crate::tui::dialog::{Menu, MenuEntry};
use crate::tui::navigate;
use crate::tui::prompt_files::collection;
use crate::tui::saving::files;
use crate::tui::scene::cards;

/// Where a tree of prompts is kept.
#[derive(Clone)]
struct TreeLocation {
    /// The path or the name of the file.
    file: String,
    /// Which tree in it, for a pack or a card.
    manager: Option<String>,
}

impl TreeLocation {
    fn selection(&self, app: &App) -> Selection {
        let mut selection = selection_for(app, &self.file);
        selection.manager.clone_from(&self.manager);
        selection
    }
}

/// The preset that was open before a card's tree, and that the request is still shown against.
#[derive(Clone)]
pub struct HostPreset {
    location: TreeLocation,
    preset: Preset,
    attached: Attached,
    /// The key of the card whose tree is open.
    card: String,
}

/// What the request is assembled from. Within a host, the open tree's rows keep their own ids.
pub fn previewed(app: &App) -> (Preset, Scene) {
    previewed_with(app, app.preset())
}

/// What would be previewed if the open tree were in this state.
pub fn previewed_with(app: &App, tree: &Preset) -> (Preset, Scene) {
    let mut scene = app.sources.scene.scene.clone();
    if app.session.file().is_collection() {
        return (collection::selected_prompt(app, tree), scene);
    }
    let Some(host) = &app.sources.host else {
        return (tree.clone(), scene);
    };

    let participation = scene.characters.participation.entry(host.card.clone());
    participation.or_default().tree = Some(Arc::new(tree.clone()));
    let attached = Arc::make_mut(&mut scene.turn.attached);
    for (name, file) in host.attached.iter() {
        attached.insert(name.clone(), file.clone());
    }

    let mut whole = with_cards(host.preset.clone(), &scene);
    let Some(root) = card_row(&whole, &scene, &host.card) else {
        return (tree.clone(), scene);
    };
    for (row, item) in (root + 1..).zip(&tree.items) {
        if let Some(namesake) = whole.index_of(&item.id) {
            whole.change_id(namesake, &format!("{} of the preset", item.id));
        }
        whole.change_id(row, &item.id);
    }
    (whole, scene)
}

/// The row below which a card's prompts are. If there are several, one that no folder silences is preferred.
fn card_row(whole: &Preset, scene: &Scene, key: &str) -> Option<usize> {
    let silencers = whole.silencers();
    let cards = &scene.characters.cards;
    (0..whole.items.len())
        .filter(|&row| matches!(whole.items[row].kind, Kind::Card(card) if cards[card].key == key))
        .min_by_key(|&row| silencers[row].is_some())
}

/// Opens another tree with the same scene, and runs `then` in it.
fn switch(
    app: &mut App,
    location: TreeLocation,
    then: impl Fn(&mut App) -> Outcome + 'static,
) -> Outcome {
    // A tree that does not open is refused before the user is asked about unsaved work.
    location.selection(app).open_preset()?;

    let enter = move |app: &mut App| {
        let file = location.selection(app).open_preset()?;
        app.sources.selection.pin_scene()?;
        adopt(app, file);
        // The tree that is being left may just have been saved to its card.
        app.sources.reload_scene();

        let outcome = then(app);
        let greeted = files::greet(app);
        outcome.and(greeted)
    };
    leave_preset(app, Rc::new(enter))
}

fn switch_entry(label: String, location: TreeLocation) -> MenuEntry {
    MenuEntry::new(label, move |app| switch(app, location.clone(), |_| Ok(())))
}

/// `member` is an index into the scene's cards, and `at` a row of its tree with a byte of that row's text.
pub fn open_card(app: &mut App, member: usize, at: Option<(ItemId, usize)>) -> Outcome {
    let loaded = &app.sources.scene;
    let card = loaded.scene.characters.cards.get(member).cloned();
    let (Some(card), Some(path)) = (card, loaded.places.cards.get(member)) else {
        return Err(Refusal::new("that card is gone"));
    };
    let Some(manager) = loaded.places.managers[member].clone() else {
        return Err(Refusal::new("that card has no prompt manager"));
    };

    let location = TreeLocation {
        file: path.to_string_lossy().into_owned(),
        manager: Some(manager),
    };
    let host = match &app.sources.host {
        Some(host) => host.location.clone(),
        None => TreeLocation {
            file: app.session.file().key(),
            manager: app.session.file().manager(),
        },
    };
    switch(app, location, move |app| {
        set_host(app, &host, &card)?;
        if let Some((id, byte)) = &at {
            navigate::to_place(app, id, Some(*byte));
        }
        Ok(())
    })
}

/// Has the card's tree, which is open now, previewed within the preset at `location`.
fn set_host(app: &mut App, location: &TreeLocation, card: &Card) -> Outcome {
    let opened = location.selection(app).open()?;
    let preset = opened.file.saved;

    let is_sent = preset
        .items
        .iter()
        .any(|item| item.kind == Kind::CardPrompts);
    let unsent = if is_sent {
        ""
    } else {
        ", which has no card-prompts item to send them"
    };
    let key = app.key_for("trees");
    let message = format!(
        "{}'s own prompts. {key} goes back to \"{}\"{unsent}.",
        card.name, preset.name
    );

    app.sources.host = Some(HostPreset {
        location: location.clone(),
        preset,
        attached: opened.scene.scene.turn.attached,
        card: card.key.clone(),
    });
    app.say(message)
}

/// Opens the tree that a row of the request is in. Returns `None` if that is the open one.
pub fn follow(app: &mut App, row: usize, byte: usize) -> Option<Outcome> {
    let whole = &app.shown.as_ref()?.report.preset;
    let item = whole.items[row].clone();
    if app.preset().item(&item.id).is_some() || whole.prompt_file.is_some() {
        return None;
    }
    if let (Some(member), Some(id)) = (card_owners(whole)[row], item.alias.clone()) {
        return Some(open_card(app, member, Some((id, byte))));
    }

    let host = app.sources.host.as_ref()?.location.clone();
    Some(switch(app, host, move |app| {
        navigate::to_place(app, &item.id, Some(byte));
        Ok(())
    }))
}

fn is_open(app: &App, card: &Card, manager: &Option<String>) -> bool {
    let is_hosted = app
        .sources
        .host
        .as_ref()
        .is_some_and(|host| host.card == card.key);
    let is_owner = app.preset().owner.as_ref() == Some(&card.name);
    is_hosted || (is_owner && *manager == app.session.file().manager())
}

fn card_entries(app: &App) -> Vec<MenuEntry> {
    let characters = &app.sources.scene.scene.characters;
    let mut entries = Vec::new();
    for (member, card) in characters.cards.iter().enumerate() {
        let manager = &app.sources.scene.places.managers[member];
        if manager.is_none() || is_open(app, card, manager) {
            continue;
        }

        let label = format!("{}'s own prompts", card.name);
        let detail = match characters.participation(card).tree {
            Some(tree) => counted(tree.items.len(), "item"),
            None => "starts from its fields".to_owned(),
        };
        entries.push(MenuEntry::new(label, move |app| open_card(app, member, None)).detail(detail));
    }
    entries
}

/// A card-prompts row has a text of its own, and leads to the cards.
pub fn enter_card_prompts(app: &mut App) -> Outcome {
    let mut entries = card_entries(app);
    entries.push(MenuEntry::new("The text around the cards", |app| {
        navigate::open_editor(app);
        Ok(())
    }));
    entries.push(MenuEntry::new("The card's fields", cards::open));
    app.open(Menu::list("Edit what?", entries))
}

pub fn open(app: &mut App) -> Outcome {
    let mut entries = Vec::new();
    if let Some(host) = &app.sources.host {
        let label = format!("Back to \"{}\"", host.preset.name);
        entries.push(switch_entry(label, host.location.clone()));
    }
    entries.extend(card_entries(app));

    let file = app.session.file();
    for manager in file.managers()? {
        if file.document.manager.as_ref() == Some(&manager.id) {
            continue;
        }
        let detail = format!("{}  {}", counted(manager.item_count, "item"), manager.owner);
        let location = TreeLocation {
            file: file.key(),
            manager: Some(manager.id),
        };
        let entry = switch_entry(manager.name, location).detail(detail);
        entries.push(entry.help("A prompt manager of this pack."));
    }

    if entries.is_empty() {
        return Err(Refusal::new(
            "there is no other tree: this is no pack of several managers, and the scene has no card",
        ));
    }
    app.open(Menu::list("Open which tree?", entries))
}
