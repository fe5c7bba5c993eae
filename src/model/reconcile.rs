//! Carries unsaved edits over to a preset that changed underneath them.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::Hash;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use similar::{Algorithm, DiffOp, capture_diff_slices};

use super::{Edit, Field, Item, ItemId, Preset, Setting, Settings};

/// Something that both sides changed, differently. The result holds mine.
#[derive(Clone, Debug, PartialEq)]
pub struct Conflict {
    pub subject: String,
    /// Theirs and mine, where a few words can show them.
    pub values: Option<[String; 2]>,
    /// Puts their value in place of mine.
    pub take_theirs: Edit,
}

/// Their value unless I changed mine. The flag is true if we both did.
pub(super) fn choose<'a, T: PartialEq>(base: &'a T, mine: &'a T, theirs: &'a T) -> (&'a T, bool) {
    if mine == base {
        (theirs, false)
    } else {
        (mine, theirs != base && theirs != mine)
    }
}

pub(super) fn merge_maps<K: Ord + Clone, V: PartialEq + Clone>(
    [base, mine, theirs]: [&BTreeMap<K, V>; 3],
    mut conflict: impl FnMut(&K, Option<&V>),
) -> BTreeMap<K, V> {
    let keys: BTreeSet<&K> = mine.keys().chain(theirs.keys()).collect();
    let merge = |key: &K| {
        let (base, mine, theirs) = (base.get(key), mine.get(key), theirs.get(key));
        let (value, clash) = choose(&base, &mine, &theirs);
        if clash {
            conflict(key, theirs);
        }
        value.map(|value| (key.clone(), value.clone()))
    };
    keys.into_iter().filter_map(merge).collect()
}

/// `theirs`, with every change from `base` to `mine` made on it.
pub fn reconcile(base: &Preset, mine: &Preset, theirs: &Preset) -> (Preset, Vec<Conflict>) {
    reconcile_placing([base, mine, theirs], &FxHashSet::default())
}

/// The same, with the rows in `placed` where I have them, as if I had moved them.
pub(super) fn reconcile_placing(
    sides: [&Preset; 3],
    placed: &FxHashSet<ItemId>,
) -> (Preset, Vec<Conflict>) {
    let mut sides = sides.map(Preset::clone);
    let [base_off, my_off, their_off] = sides.each_mut().map(Preset::erase_drawn);
    let [base, mine, theirs] = &sides;
    let mut conflicts = Vec::new();
    let items = merge_items([base, mine, theirs], placed, &mut conflicts);
    let mut note = |subject: String, take_theirs: Edit| {
        let shown = |side: &Preset| match &take_theirs {
            Edit::Setting(setting, _) if *setting != Setting::IncludeBody => Some(
                side.settings
                    .values
                    .get(setting)
                    .map(ToString::to_string)
                    .unwrap_or_default(),
            ),
            Edit::ModelFor(provider, _) => side.settings.models.get(provider).cloned(),
            _ => None,
        };
        conflicts.push(Conflict {
            subject,
            values: shown(theirs).zip(shown(mine)).map(Into::into),
            take_theirs,
        });
    };

    let values = merge_maps(
        sides.each_ref().map(|side| &side.settings.values),
        |&setting, value| {
            note(
                setting.label().to_owned(),
                Edit::Setting(setting, value.cloned()),
            );
        },
    );
    let models = merge_maps(
        sides.each_ref().map(|side| &side.settings.models),
        |provider, model| {
            note(
                format!("Model for {provider}"),
                Edit::ModelFor(provider.clone(), model.cloned().unwrap_or_default()),
            );
        },
    );
    let states = merge_maps(sides.each_ref().map(|side| &*side.states), |name, state| {
        note(
            format!("State \"{name}\""),
            Edit::State(name.clone(), state.cloned()),
        );
    });
    let by_id = sides.each_ref().map(|side| {
        side.scripts
            .iter()
            .map(|script| (&script.id, script))
            .collect()
    });
    let mut scripts_clash = false;
    let mut scripts = merge_maps(by_id.each_ref(), |_, _| scripts_clash = true);
    if scripts_clash {
        note(
            "Regex scripts".to_owned(),
            Edit::Scripts(theirs.scripts.to_vec()),
        );
    }
    let order = sides.each_ref().map(|side| {
        side.scripts
            .iter()
            .map(|script| &script.id)
            .collect::<Vec<_>>()
    });
    let order = choose(&order[0], &order[1], &order[2])
        .0
        .iter()
        .chain(&order[1])
        .chain(&order[2]);

    let mut merged = Preset {
        items,
        settings: Arc::new(Settings { values, models }),
        states: Arc::new(states),
        scripts: Arc::new(order.filter_map(|id| scripts.remove(id).cloned()).collect()),
        ..theirs.clone()
    }
    .into_tree_order();
    let groups = choose(&base.merges, &mine.merges, &theirs.merges).0;
    merged.merges = groups
        .iter()
        .filter(|group| merged.merge_range(group).is_some())
        .cloned()
        .collect();
    let is_off = |id: &&ItemId| {
        *choose(
            &base_off.contains(*id),
            &my_off.contains(*id),
            &their_off.contains(*id),
        )
        .0
    };
    merged.draw_folders(&my_off.union(&their_off).filter(is_off).cloned().collect());
    (merged, conflicts)
}

fn merge_items(
    sides: [&Preset; 3],
    placed: &FxHashSet<ItemId>,
    conflicts: &mut Vec<Conflict>,
) -> Vec<Arc<Item>> {
    let by_id = sides.map(|side| side.items.iter().map(|item| (&item.id, item)).collect());
    let [old, my, their]: [FxHashMap<&ItemId, &Arc<Item>>; 3] = by_id;
    let merge = |id: &ItemId| match (old.get(id), my.get(id), their.get(id)) {
        (old, Some(&mine), Some(&theirs)) => {
            let blank = Item::new(id, mine.kind.clone());
            Some(merge_item(
                old.map_or(&blank, |old| old),
                mine,
                theirs,
                conflicts,
            ))
        }
        // A row that one side deleted stays if the other side worked on it.
        (old, Some(&kept), None) | (old, None, Some(&kept)) => old
            .is_none_or(|old| old.fields() != kept.fields())
            .then(|| kept.clone()),
        (_, None, None) => None,
    };
    let orders = sides.map(|side| side.items.iter().map(|item| &item.id).collect());
    merge_order(orders, placed)
        .into_iter()
        .filter_map(merge)
        .collect()
}

/// Their order, with each row that I moved or that they lack placed after the row it follows in mine.
pub(super) fn merge_order<'a, Id: Eq + Hash>(
    [base, mine, theirs]: [Vec<&'a Id>; 3],
    placed: &FxHashSet<Id>,
) -> Vec<&'a Id> {
    let mut moved: FxHashSet<&Id> = mine.iter().copied().collect();
    let known: FxHashSet<&Id> = theirs
        .iter()
        .copied()
        .filter(|id| !placed.contains(id))
        .collect();
    for op in capture_diff_slices(Algorithm::Myers, &base, &mine) {
        if let DiffOp::Equal { .. } = op {
            mine[op.new_range()]
                .iter()
                .filter(|id| known.contains(*id))
                .for_each(|id| _ = moved.remove(id));
        }
    }
    let mut followers: FxHashMap<Option<&Id>, Vec<&Id>> = FxHashMap::default();
    let mut anchor = None;
    for id in mine {
        if moved.contains(id) {
            followers.entry(anchor).or_default().push(id);
        } else {
            anchor = Some(id);
        }
    }
    let mut order = followers.remove(&None).unwrap_or_default();
    for id in theirs.into_iter().filter(|id| !moved.contains(id)) {
        order.push(id);
        order.extend(followers.remove(&Some(id)).unwrap_or_default());
    }
    order
}

fn merge_item(
    base: &Item,
    mine: &Arc<Item>,
    theirs: &Arc<Item>,
    conflicts: &mut Vec<Conflict>,
) -> Arc<Item> {
    if **mine == *base {
        return theirs.clone();
    }
    let mut merged = Item::clone(theirs);
    merged.parent = choose(&base.parent, &mine.parent, &theirs.parent).0.clone();
    merged.listed = *choose(&base.listed, &mine.listed, &theirs.listed).0;
    for ((old, my), their) in base
        .fields()
        .iter()
        .zip(&mine.fields())
        .zip(&theirs.fields())
    {
        let (value, clash) = choose(old, my, their);
        if clash && !matches!(their, Field::Closes(_)) {
            let subject = format!("The {} of \"{}\"", my.label(), mine.name);
            conflicts.push(Conflict {
                subject,
                values: shown(their).zip(shown(my)).map(Into::into),
                take_theirs: Edit::Set(mine.id.clone(), their.clone()),
            });
        }
        merged.set(value.clone());
    }
    merged.enabled &= merged.listed;
    Arc::new(merged)
}

fn shown(field: &Field) -> Option<String> {
    Some(match field {
        Field::Name(text) | Field::Role(text) => text.clone(),
        Field::Text(text) | Field::Override(Some(text)) => text.to_string(),
        Field::Override(None) => "(no override)".to_owned(),
        Field::Position(position) => position.to_string(),
        Field::Depth(depth) => (*depth)?.to_string(),
        Field::Order(order) => order.to_string(),
        _ => return None,
    })
}
