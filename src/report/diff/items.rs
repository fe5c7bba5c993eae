//! The items of two presets, pair by pair.

use super::moves::{TreePosition, in_order, is_drawn, moved_items};
use super::{DiffEntry, DiffSection, Property};
use crate::api_keys::HIDDEN;
use crate::model::describe::describe_field;
use crate::model::{Field, Item, Kind, Position, Preset};
use crate::upgrade::Pairs;

/// The items that differ, and which item of one preset is which of the other.
pub fn items(sides @ [old, new]: [&Preset; 2], same_format: bool) -> (Vec<DiffEntry>, Pairs) {
    let pairs = Pairs::of_items(old, new);
    let positions = sides.map(TreePosition::all_in);
    let moved = moved_items(sides, &pairs, &positions);
    let describe_place = |side: usize, at: usize| {
        if sides[side].items[at].listed {
            positions[side][at].describe(sides[side])
        } else {
            "unused".to_owned()
        }
    };

    let mut changes = Vec::new();
    for pair in in_order(&pairs) {
        let items = [0, 1].map(|side| pair[side].map(|at| &*sides[side].items[at]));
        let Some(item) = items[1].or(items[0]) else {
            continue;
        };

        let places = [0, 1].map(|side| pair[side].map(|at| describe_place(side, at)));
        let mut properties = Vec::new();
        let mut matched_by = None;
        if let [Some(was), Some(is)] = pair {
            if moved[is] {
                properties.push(Property::new("place", places));
            }
            properties.extend(changed_properties(&old.items[was], item, same_format));
            matched_by = Some(pairs.by[was]);
        } else if is_drawn(item) && item.enabled {
            continue;
        } else {
            properties.push(Property::new("place", places));
            properties.extend(Property::of("switch", items.map(switch_if_off)));
            properties.extend(Property::of("text", items.map(text_if_any)));
        }

        let name = format!("{}{}", item.name, if item.is_folder() { "/" } else { "" });
        let is_there = items.map(|item| item.is_some());
        if let Some(mut change) = DiffEntry::of(DiffSection::Items, &name, is_there, properties) {
            change.ids = items.map(|item| Some(item?.id.clone()));
            change.matched_by = matched_by;
            changes.push(change);
        }
    }
    (changes, pairs)
}

fn switch_if_off(item: Option<&Item>) -> Option<String> {
    match item {
        Some(item) if item.listed && !item.enabled => Some("off".to_owned()),
        _ => None,
    }
}

fn text_if_any(item: Option<&Item>) -> Option<String> {
    Some(item?.editable_text().to_string()).filter(|text| !text.is_empty())
}

/// Between presets of different formats, what only one of them stores is no difference.
fn changed_properties(was: &Item, is: &Item, same_format: bool) -> Vec<Property> {
    let is_placed = was.position != Position::Relative || is.position != Position::Relative;
    let mut properties = Vec::new();
    for (old, new) in was.fields().into_iter().zip(is.fields()) {
        let matters = match old {
            Field::Enabled(_) => true,
            _ if is_drawn(is) => false,
            Field::Name(_) => !matches!(is.kind, Kind::Repeat(_)),
            Field::File(_) | Field::Misflagged(_) => same_format,
            Field::Depth(_) | Field::Order(_) => same_format || is_placed,
            _ => true,
        };
        if old == new || !matters {
            continue;
        }
        let values = match old {
            Field::Override(_) => [was, is].map(|item| item.editable_text().to_string()),
            _ => [&old, &new].map(describe_field),
        };
        properties.extend(Property::of(old.label(), values.map(Some)));
    }

    if same_format {
        let kinds = [was, is].map(|item| Some(item.kind.name().to_owned()));
        properties.extend(Property::of("kind", kinds));
        if was.foreign != is.foreign {
            let hidden = [was, is].map(|item| item.foreign.as_ref().map(|_| HIDDEN.to_owned()));
            properties.push(Property::new("keys of other programs", hidden));
        }
    }
    properties
}
