//! The other trees within reach: a pack's managers, and the cards' own prompts.

use std::rc::Rc;
use std::sync::Arc;

use super::opening::{adopt, leave_preset};
use crate::assemble::{card_owners, with_cards};
use crate::model::{Attached, ItemId, Kind, Preset, Refusal, Scene};
use crate::report::counted;
use crate::store::Selection;
use crate::tui::app::{App, Outcome};
use crate::tui::dialog::{Menu, MenuEntry};
use crate::tui::navigate;

/// The preset that was open before a card's tree, and that the request is still shown against.
#[derive(Clone)]
pub struct HostPreset {
    /// Its path or name, and its manager.
    place: (String, Option<String>),
    preset: Preset,
    attached: Attached,
    /// The key of the card whose tree is open.
    card: String,
}

/// What the request is assembled from. Within a host, the open tree's rows keep their own ids.
pub fn previewed(app: &App) -> (Preset, Scene) {
    let (tree, mut scene) = (app.preset(), app.sources.scene.scene.clone());
    let Some(host) = &app.sources.host else {
        return (tree.clone(), scene);
    };
    scene
        .characters
        .participation
        .entry(host.card.clone())
        .or_default()
        .tree = Some(Arc::new(tree.clone()));
    Arc::make_mut(&mut scene.turn.attached).extend(
        host.attached
            .iter()
            .map(|(name, file)| (name.clone(), file.clone())),
    );
    let mut whole = with_cards(host.preset.clone(), &scene);
    let silencers = whole.silencers();
    let is_this_card = |row: &usize| matches!(whole.items[*row].kind, Kind::Card(card) if scene.characters.cards[card].key == host.card);
    let Some(root) = (0..whole.items.len())
        .filter(is_this_card)
        .min_by_key(|&row| silencers[row].is_some())
    else {
        return (tree.clone(), scene);
    };
    for (row, item) in (root + 1..).zip(&tree.items) {
        whole
            .index_of(&item.id)
            .inspect(|&taken| whole.change_id(taken, &format!("{} of the preset", item.id)));
        whole.change_id(row, &item.id);
    }
    (whole, scene)
}

fn selection(app: &App, (preset, manager): &(String, Option<String>)) -> Selection {
    Selection {
        preset: preset.clone(),
        manager: manager.clone(),
        ..app.sources.selection.clone()
    }
}

fn switch(
    app: &mut App,
    place: (String, Option<String>),
    then: impl Fn(&mut App) -> Outcome + 'static,
) -> Outcome {
    selection(app, &place).open_preset()?;
    let enter = move |app: &mut App| {
        let file = selection(app, &place).open_preset()?;
        app.sources.selection.pin_scene()?;
        adopt(app, file);
        // The tree that is being left may just have been saved to its card.
        app.sources.reload_scene();
        then(app).and(crate::tui::saving::files::greet(app))
    };
    leave_preset(app, Rc::new(enter))
}

/// `member` is an index into the scene's cards, and `at` a row of its tree with a byte of that row's text.
pub fn open_card(app: &mut App, member: usize, at: Option<(ItemId, usize)>) -> Outcome {
    let (loaded, file) = (&app.sources.scene, app.session.file());
    let (card, path) = loaded
        .scene
        .characters
        .cards
        .get(member)
        .zip(loaded.places.cards.get(member))
        .ok_or(Refusal::new("that card is gone"))?;
    let manager = loaded.places.managers[member]
        .clone()
        .ok_or(Refusal::new("that card has no prompt manager"))?;
    let (place, card) = (
        (path.to_string_lossy().into_owned(), Some(manager)),
        card.clone(),
    );
    let outer = app
        .sources
        .host
        .as_ref()
        .map_or_else(|| (file.key(), file.manager()), |host| host.place.clone());
    switch(app, place, move |app| {
        let opened = selection(app, &outer).open()?;
        let (preset, attached) = (opened.file.saved, opened.scene.scene.turn.attached);
        let is_sent = preset
            .items
            .iter()
            .any(|item| item.kind == Kind::CardPrompts);
        let (name, key) = (preset.name.clone(), app.key_for("trees"));
        app.sources.host = Some(HostPreset {
            place: outer.clone(),
            preset,
            attached,
            card: card.key.clone(),
        });
        at.iter()
            .for_each(|(id, byte)| navigate::to_place(app, id, Some(*byte)));
        let unsent = if is_sent {
            ""
        } else {
            ", which has no card-prompts item to send them"
        };
        app.say(format!(
            "{}'s own prompts. {key} goes back to \"{name}\"{unsent}.",
            card.name
        ))
    })
}

/// For a row of the request that is not in the open tree. `None` if it is.
pub fn follow(app: &mut App, row: usize, byte: usize) -> Option<Outcome> {
    let whole = &app.shown.as_ref()?.report.preset;
    let (item, owner) = (whole.items[row].clone(), card_owners(whole)[row]);
    match (
        app.preset().item(&item.id),
        owner.zip(item.alias.clone()),
        app.sources.host.clone(),
    ) {
        (Some(_), ..) | (None, None, None) => None,
        (None, Some((member, id)), _) => Some(open_card(app, member, Some((id, byte)))),
        (None, None, Some(host)) => Some(switch(app, host.place, move |app| {
            navigate::to_place(app, &item.id, Some(byte));
            Ok(())
        })),
    }
}

fn card_entries(app: &App) -> Vec<MenuEntry> {
    let scene = &app.sources.scene.scene;
    let (managers, open) = (
        &app.sources.scene.places.managers,
        app.session.file().manager(),
    );
    let is_open = |member: usize| {
        let card = &scene.characters.cards[member];
        app.sources
            .host
            .as_ref()
            .is_some_and(|host| host.card == card.key)
            || (app.preset().owner.as_ref() == Some(&card.name) && managers[member] == open)
    };
    let entries = scene
        .characters
        .cards
        .iter()
        .enumerate()
        .filter(|&(member, _)| managers[member].is_some() && !is_open(member))
        .map(|(member, card)| {
            let detail = scene
                .characters
                .participation(card)
                .tree
                .map_or("starts from its fields".to_owned(), |tree| {
                    counted(tree.items.len(), "item")
                });
            MenuEntry::new(format!("{}'s own prompts", card.name), move |app| {
                open_card(app, member, None)
            })
            .detail(detail)
        });
    entries.collect()
}

/// A card-prompts row has a text of its own, and leads to the cards.
pub fn enter_node(app: &mut App) -> Outcome {
    let own = MenuEntry::new("The text around the cards", |app| {
        navigate::open_editor(app);
        Ok(())
    });
    let fields = MenuEntry::new("The card's fields", crate::tui::scene::cards::open);
    app.open(Menu::list(
        "Edit what?",
        card_entries(app).into_iter().chain([own, fields]).collect(),
    ))
}

pub fn open(app: &mut App) -> Outcome {
    let back = app
        .sources
        .host
        .clone()
        .map(|HostPreset { place, preset, .. }| {
            MenuEntry::new(format!("Back to \"{}\"", preset.name), move |app| {
                switch(app, place.clone(), |_| Ok(()))
            })
        });
    let file = app.session.file();
    let others = file
        .managers()?
        .into_iter()
        .filter(|manager| Some(&manager.id) != file.document.manager.as_ref());
    let managers = others.map(|manager| {
        let (place, detail) = (
            (file.key(), Some(manager.id)),
            format!("{}  {}", counted(manager.item_count, "item"), manager.owner),
        );
        MenuEntry::new(manager.name, move |app| {
            switch(app, place.clone(), |_| Ok(()))
        })
        .detail(detail)
        .help("A prompt manager of this pack.")
    });
    let entries: Vec<MenuEntry> = back
        .into_iter()
        .chain(card_entries(app))
        .chain(managers)
        .collect();
    if entries.is_empty() {
        return Err(Refusal::new(
            "there is no other tree: this is no pack of several managers, and the scene has no card",
        ));
    }
    app.open(Menu::list("Open which tree?", entries))
}
