//! The items and the regex scripts of two presets, pair by pair.

use std::collections::BTreeMap;

use super::{DiffEntry, DiffSection, Property};
use crate::api_keys::HIDDEN;
use crate::model::describe::{describe_field, describe_script};
use crate::model::{Field, Item, ItemId, Kind, Position, Preset};
use crate::upgrade::Pairs;

/// Each entry of either list with its match: the second list's order, and a removed entry after the one it followed.
fn in_order(pairs: &Pairs) -> Vec<[Option<usize>; 2]> {
    let mut follows = None;
    let mut removed = |(at, found): (usize, &Option<usize>)| {
        follows = found.or(follows);
        found.is_none().then_some((follows, [Some(at), None]))
    };
    let removed: Vec<_> = pairs
        .forward
        .iter()
        .enumerate()
        .filter_map(&mut removed)
        .collect();
    let mut all: Vec<_> = pairs
        .back
        .iter()
        .enumerate()
        .map(|(at, &was)| (Some(at), [was, Some(at)]))
        .chain(removed)
        .collect();
    all.sort_by_key(|&(place, _)| place);
    all.into_iter().map(|(_, pair)| pair).collect()
}

/// Of entries in their old order, each given by its new index, the fewest that must have moved.
fn displaced(places: &[usize]) -> Vec<usize> {
    let (mut ends, mut before): (Vec<usize>, Vec<Option<usize>>) = Default::default();
    for (at, place) in places.iter().enumerate() {
        let length = ends.partition_point(|&end| places[end] < *place);
        before.push(length.checked_sub(1).map(|shorter| ends[shorter]));
        ends.splice(length..ends.len().min(length + 1), [at]);
    }
    let mut stayed = vec![false; places.len()];
    std::iter::successors(ends.last().copied(), |&at| before[at]).for_each(|at| stayed[at] = true);
    places
        .iter()
        .zip(stayed)
        .filter(|(_, stayed)| !stayed)
        .map(|(&place, _)| place)
        .collect()
}

fn is_drawn(item: &Item) -> bool {
    matches!(item.kind, Kind::DrawnFolder(_))
}

/// For each row, the real folder that it is in and the sibling above it. A drawn folder only pictures the order.
fn places(preset: &Preset) -> Vec<[Option<usize>; 2]> {
    let (mut places, mut last): (Vec<[Option<usize>; 2]>, BTreeMap<_, usize>) = Default::default();
    for (at, parent) in preset.parents().into_iter().enumerate() {
        let folder = parent.and_then(|parent| {
            if is_drawn(&preset.items[parent]) {
                places[parent][0]
            } else {
                Some(parent)
            }
        });
        places.push([
            folder,
            if is_drawn(&preset.items[at]) {
                None
            } else {
                last.insert(folder, at)
            },
        ]);
    }
    places
}

fn describe_place(preset: &Preset, at: usize, [folder, above]: [Option<usize>; 2]) -> String {
    let named = |word: &str, at: usize| format!("{word} \"{}\"", preset.items[at].name);
    let within = folder.map_or(String::new(), |folder| named(" in", folder));
    if preset.items[at].listed {
        above.map_or("first".to_owned(), |above| named("after", above)) + &within
    } else {
        "unused".to_owned()
    }
}

/// By the second preset's indices. A folder takes its rows along, and they have not moved.
fn moved([a, b]: [&Preset; 2], pairs: &Pairs, places: &[Vec<[Option<usize>; 2]>; 2]) -> Vec<bool> {
    let (mut moved, mut families) = (vec![false; b.items.len()], BTreeMap::<_, Vec<usize>>::new());
    for (was, is) in pairs
        .forward
        .iter()
        .enumerate()
        .filter_map(|(was, is)| Some((was, (*is)?)))
    {
        let (folder, listed) = (places[1][is][0], b.items[is].listed);
        if places[0][was][0].map(|folder| pairs.forward[folder]) != folder.map(Some)
            || a.items[was].listed != listed
        {
            moved[is] = !is_drawn(&b.items[is]);
        } else if listed && !is_drawn(&b.items[is]) {
            families.entry(folder).or_default().push(is);
        }
    }
    families
        .values()
        .flat_map(|family| displaced(family))
        .for_each(|at| moved[at] = true);
    moved
}

fn properties([was, is]: [&Item; 2], is_one_kind: bool) -> Vec<Property> {
    let is_placed = [was, is]
        .iter()
        .any(|item| item.position != Position::Relative);
    let property = |(old, new): (Field, Field)| match old {
        _ if old == new => None,
        Field::Enabled(_) => Property::of(
            old.label(),
            [&old, &new].map(|field| Some(describe_field(field))),
        ),
        _ if is_drawn(is) => None,
        Field::Name(_) if matches!(is.kind, Kind::Repeat(_)) => None,
        Field::File(_) | Field::Misflagged(_) if !is_one_kind => None,
        Field::Depth(_) | Field::Order(_) if !is_one_kind && !is_placed => None,
        Field::Override(_) => {
            let sides = [was, is].map(|item| Some(item.editable_text().to_string()));
            Property::of(old.label(), sides)
        }
        _ => Property::of(
            old.label(),
            [&old, &new].map(|field| Some(describe_field(field))),
        ),
    };
    let kind = Property::of(
        "kind",
        [was, is].map(|item| Some(item.kind.name().to_owned())),
    )
    .filter(|_| is_one_kind);
    let foreign = (was.foreign != is.foreign && is_one_kind).then(|| Property {
        label: "keys of other programs".to_owned(),
        sides: [was, is].map(|item| item.foreign.as_ref().map(|_| HIDDEN.to_owned())),
    });
    was.fields()
        .into_iter()
        .zip(is.fields())
        .filter_map(property)
        .chain(kind)
        .chain(foreign)
        .collect()
}

pub fn items(sides @ [a, b]: [&Preset; 2], is_one_kind: bool) -> (Vec<DiffEntry>, Pairs) {
    let (pairs, places) = (Pairs::of_items(a, b), sides.map(places));
    let moved = moved(sides, &pairs, &places);
    let change = |pair: [Option<usize>; 2]| {
        let items = [0, 1].map(|side| pair[side].map(|at| &*sides[side].items[at]));
        let place = [0, 1]
            .map(|side| pair[side].map(|at| describe_place(sides[side], at, places[side][at])));
        let place = Property {
            label: "place".to_owned(),
            sides: place,
        };
        let item = items[1].or(items[0])?;
        let properties = match items {
            [Some(was), Some(is)] => pair[1]
                .is_some_and(|at| moved[at])
                .then_some(place)
                .into_iter()
                .chain(properties([was, is], is_one_kind))
                .collect(),
            _ if is_drawn(item) && item.enabled => return None,
            _ => {
                let switch = items.map(|item| {
                    item.filter(|item| item.listed && !item.enabled)
                        .map(|_| "off".to_owned())
                });
                let text = items.map(|item| {
                    item.map(|item| item.editable_text().to_string())
                        .filter(|text| !text.is_empty())
                });
                [
                    Some(place),
                    Property::of("switch", switch),
                    Property::of("text", text),
                ]
                .into_iter()
                .flatten()
                .collect()
            }
        };
        let name = format!("{}{}", item.name, if item.is_folder() { "/" } else { "" });
        let change = DiffEntry::of(
            DiffSection::Items,
            &name,
            items.map(|item| item.is_some()),
            properties,
        )?;
        let matched_by = pair[0].filter(|_| pair[1].is_some()).map(|at| pairs.by[at]);
        Some(DiffEntry {
            ids: items.map(|item| Some(item?.id.clone())),
            matched_by,
            ..change
        })
    };
    (
        in_order(&pairs).into_iter().filter_map(change).collect(),
        pairs,
    )
}

pub fn scripts(sides @ [a, b]: [&Preset; 2]) -> Vec<DiffEntry> {
    let pairs = Pairs::of_scripts(&a.scripts, &b.scripts);
    let moved = displaced(&pairs.forward.iter().flatten().copied().collect::<Vec<_>>());
    let change = |pair: [Option<usize>; 2]| {
        let scripts = [0, 1].map(|side| pair[side].map(|at| &sides[side].scripts[at]));
        let (script, described) = (
            scripts[1].or(scripts[0])?,
            scripts.map(|script| script.map(describe_script)),
        );
        let is_paired = scripts.iter().all(Option::is_some);
        let labels = describe_script(script)
            .into_iter()
            .map(|(label, _)| label)
            .enumerate();
        let properties = labels
            .filter(|(_, label)| is_paired || ["find", "replace"].contains(label))
            .filter_map(|(at, label)| {
                Property::of(
                    label,
                    described
                        .each_ref()
                        .map(|side| Some(side.as_ref()?[at].1.clone())),
                )
            });
        let place = pair[1].filter(|at| moved.contains(at)).map(|_| Property {
            label: "place".to_owned(),
            sides: pair.map(|at| Some(format!("number {}", at? + 1))),
        });
        let change = DiffEntry::of(
            DiffSection::Scripts,
            &script.name,
            scripts.map(|script| script.is_some()),
            place.into_iter().chain(properties).collect(),
        )?;
        let matched_by = pair[0].filter(|_| is_paired).map(|at| pairs.by[at]);
        Some(DiffEntry {
            ids: scripts.map(|script| Some(ItemId::from(&*script?.id))),
            matched_by,
            ..change
        })
    };
    in_order(&pairs).into_iter().filter_map(change).collect()
}
