//! Puts the cards' own prompt trees below the items that ask for them, so that every later stage sees one tree.

use std::sync::Arc;

use crate::model::{Item, ItemId, Kind, MergeGroup, Position, Preset, Rule, Scene};

/// Each card-prompts item gets a row for each card, if any card has a tree. Doing it again changes nothing.
pub fn with_cards(mut preset: Preset, scene: &Scene) -> Preset {
    let has_trees = scene
        .characters
        .cards
        .iter()
        .any(|card| scene.characters.participation(card).tree.is_some());
    let is_done = preset
        .items
        .iter()
        .any(|item| matches!(item.kind, Kind::Card(_)));
    if !has_trees || is_done {
        return preset;
    }

    let first = first_card_prompts_in_force(&preset);
    for (row, item) in std::mem::take(&mut preset.items).into_iter().enumerate() {
        preset.items.push(item.clone());
        if item.kind == Kind::CardPrompts {
            add_cards(&mut preset, scene, &item, first == Some(row));
        }
    }
    preset
}

fn first_card_prompts_in_force(preset: &Preset) -> Option<usize> {
    let mut rows = preset.items.iter().zip(preset.silencers());
    rows.position(|(item, silencer)| {
        item.kind == Kind::CardPrompts && item.enabled && silencer.is_none()
    })
}

/// Appends a row for each card as a child of `parent`, with the card's tree below it.
fn add_cards(preset: &mut Preset, scene: &Scene, parent: &Item, is_first: bool) {
    for (index, card) in scene.characters.cards.iter().enumerate() {
        let id = ItemId::from(format!("{}/{}", parent.id, card.key));
        let participation = scene.characters.participation(card);
        preset.items.push(Arc::new(Item {
            name: card.name.clone(),
            parent: Some(parent.id.clone()),
            role: parent.role.clone(),
            enabled: participation.in_context,
            position: parent.position,
            depth: parent.depth,
            order: parent.order,
            ..Item::new(&id, Kind::Card(index))
        }));
        if let Some(tree) = &participation.tree {
            graft(preset, tree, &id, is_first);
        }
    }
}

/// Appends a card's tree below the row `root`.
fn graft(preset: &mut Preset, tree: &Preset, root: &ItemId, is_first: bool) {
    for item in &tree.items {
        let is_barred = item.is_structural() || matches!(item.kind, Kind::Marker(_));
        // What is not sent at its own place in the tree goes in once, however many items ask for the cards.
        let goes_elsewhere = item.kind == Kind::Replace
            || (item.position != Position::Relative && !item.is_folder());
        let parent = match &item.parent {
            Some(parent) => id_below(root, parent),
            None => root.clone(),
        };

        preset.items.push(Arc::new(Item {
            id: id_below(root, &item.id),
            alias: Some(item.id.clone()),
            parent: Some(parent),
            role: resolved_role(tree, &item.role),
            listed: !is_barred && (is_first || !goes_elsewhere),
            rule: resolved_rule(tree, &item.rule),
            ..Item::clone(item)
        }));
    }

    for group in tree.merges.iter() {
        preset.merges.push(MergeGroup {
            first: id_below(root, &group.first),
            last: id_below(root, &group.last),
            role: resolved_role(tree, &group.role),
        });
    }
}

fn id_below(root: &ItemId, id: &ItemId) -> ItemId {
    ItemId::from(format!("{root}/{id}"))
}

/// A role's name means what it does in the card's tree, and not what it does in the preset.
fn resolved_role(tree: &Preset, name: &str) -> String {
    match tree.role(name) {
        Some(role) => role.to_string(),
        None => name.to_owned(),
    }
}

/// What a rule leaves open is settled by the card's tree, and not by the preset's default rule.
fn resolved_rule(tree: &Preset, rule: &Rule) -> Rule {
    let default = &tree.default_rule;
    Rule {
        matching: Some(rule.matching.or(default.matching).unwrap_or_default()),
        scan: Some(rule.scan.or(default.scan).unwrap_or_default()),
        ..rule.clone()
    }
}

/// For each row, the index of the card whose tree it belongs to.
pub fn card_owners(preset: &Preset) -> Vec<Option<usize>> {
    let mut owners: Vec<Option<usize>> = Vec::with_capacity(preset.items.len());
    for (item, parent) in preset.items.iter().zip(preset.parents()) {
        let owner = match item.kind {
            Kind::Card(index) => Some(index),
            _ => parent.and_then(|row| owners[row]),
        };
        owners.push(owner);
    }
    owners
}
