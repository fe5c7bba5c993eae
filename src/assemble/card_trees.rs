//! Puts the cards' own prompt trees below the items that ask for them, so that every later stage sees one tree.

use std::sync::Arc;

use crate::model::{Item, ItemId, Kind, MergeGroup, Position, Preset, Rule, Scene};

/// Each card-prompts item gets a row for each card, if any card has a tree. Doing it again changes nothing.
pub fn with_cards(mut preset: Preset, scene: &Scene) -> Preset {
    let is_wanted = scene
        .characters
        .cards
        .iter()
        .any(|card| scene.characters.participation(card).tree.is_some());
    if !is_wanted
        || preset
            .items
            .iter()
            .any(|item| matches!(item.kind, Kind::Card(_)))
    {
        return preset;
    }
    let is_in_force = |(item, silencer): (&Arc<Item>, Option<usize>)| {
        item.kind == Kind::CardPrompts && item.enabled && silencer.is_none()
    };
    let first = preset
        .items
        .iter()
        .zip(preset.silencers())
        .position(is_in_force);
    for (row, item) in std::mem::take(&mut preset.items).into_iter().enumerate() {
        preset.items.push(item.clone());
        for (index, card) in scene
            .characters
            .cards
            .iter()
            .enumerate()
            .filter(|_| item.kind == Kind::CardPrompts)
        {
            let (id, casting): (ItemId, _) = (
                format!("{}/{}", item.id, card.key).into(),
                scene.characters.participation(card),
            );
            let name = card.name.clone();
            let (parent, role, enabled) =
                (Some(item.id.clone()), item.role.clone(), casting.in_context);
            let blank = Item::new(&id, Kind::Card(index));
            let (position, depth, order) = (item.position, item.depth, item.order);
            preset.items.push(Arc::new(Item {
                name,
                parent,
                role,
                enabled,
                position,
                depth,
                order,
                ..blank
            }));
            casting
                .tree
                .inspect(|tree| graft(&mut preset, tree, &id, first == Some(row)));
        }
    }
    preset
}

/// What does not stand at the item's own place goes in once, however many items ask for the cards.
fn graft(preset: &mut Preset, tree: &Preset, root: &ItemId, is_first: bool) {
    let below = |id: &ItemId| ItemId::from(format!("{root}/{id}"));
    let role = |name: &String| {
        tree.role(name)
            .map_or(name.clone(), |role| role.to_string())
    };
    for item in &tree.items {
        let is_barred = item.is_structural() || matches!(item.kind, Kind::Marker(_));
        let goes_elsewhere = item.kind == Kind::Replace
            || (item.position != Position::Relative && !item.is_folder());
        let Rule { matching, scan, .. } = tree.default_rule;
        let rule = Rule {
            matching: item.rule.matching.or(matching).or(Some(Default::default())),
            scan: item.rule.scan.or(scan).or(Some(Default::default())),
            ..item.rule.clone()
        };
        preset.items.push(Arc::new(Item {
            id: below(&item.id),
            alias: Some(item.id.clone()),
            parent: Some(item.parent.as_ref().map_or(root.clone(), below)),
            role: role(&item.role),
            listed: !is_barred && (is_first || !goes_elsewhere),
            rule,
            ..Item::clone(item)
        }));
    }
    let group = |group: &MergeGroup| MergeGroup {
        first: below(&group.first),
        last: below(&group.last),
        role: role(&group.role),
    };
    preset.merges.extend(tree.merges.iter().map(group));
}

/// The card that a row of a grafted tree belongs to, by its index.
pub fn owners(preset: &Preset) -> Vec<Option<usize>> {
    let mut owners: Vec<Option<usize>> = Vec::with_capacity(preset.items.len());
    for (item, parent) in preset.items.iter().zip(preset.parents()) {
        owners.push(if let Kind::Card(index) = item.kind {
            Some(index)
        } else {
            parent.and_then(|row| owners[row])
        });
    }
    owners
}
