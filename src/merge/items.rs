//! Merges the tree: which rows there are, where they go, and each row's fields.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::collections::{choose, choose_or_theirs, merge_lines, merge_order, moved_by_both};
use super::{Conflict, ConflictKey};
use crate::model::describe::describe_field;
use crate::model::{Edit, Field, Item, ItemId, Kind, Place, Preset};

type RowsById<'a> = FxHashMap<&'a ItemId, &'a Arc<Item>>;

fn by_id(preset: &Preset) -> RowsById<'_> {
    preset.items.iter().map(|item| (&item.id, item)).collect()
}

/// Gives `merged` its rows. Drawn folders follow from the rows' names, so they are drawn afresh at the end.
pub fn merge_tree(
    merged: &mut Preset,
    sides: [&Preset; 3],
    placed: &FxHashSet<ItemId>,
) -> Vec<Conflict> {
    let real_sides = sides.map(Preset::without_drawn_folders);
    let rows = real_sides.each_ref().map(by_id);
    let orders = real_sides
        .each_ref()
        .map(|side| side.items.iter().map(|item| &item.id).collect());

    let by_line = merged.capabilities().is_one_text;
    let mut conflicts = Vec::new();
    for id in merge_order(&orders, placed) {
        let versions = rows.each_ref().map(|rows| rows.get(id).copied());
        if let Some(row) = merge_row(versions, by_line, &mut conflicts) {
            merged.items.push(row);
        }
    }
    *merged = std::mem::take(merged).into_tree_order();

    let contested = moved_by_both(&orders);
    for item in &merged.items {
        let [Some(base), Some(mine), Some(theirs)] = rows.each_ref().map(|rows| rows.get(&item.id))
        else {
            continue;
        };
        let parent = choose([&base.parent, &mine.parent, &theirs.parent]);
        if parent.is_conflict || contested.contains(&item.id) {
            conflicts.extend(place_conflict(merged, item, &real_sides[2]));
        }
    }

    merged.draw_folders(&FxHashSet::default());
    merge_drawn_folders(merged, sides, &mut conflicts);
    conflicts
}

/// A row that one side deleted stays if the other side edited it.
///
/// `by_line` is for a text that is a whole file. Its header and messages are not fields, so its lines stand in for them.
fn merge_row(
    versions: [Option<&Arc<Item>>; 3],
    by_line: bool,
    conflicts: &mut Vec<Conflict>,
) -> Option<Arc<Item>> {
    match versions {
        [Some(base), Some(mine), Some(theirs)] if mine == base => Some(theirs.clone()),
        [Some(base), Some(mine), Some(theirs)] if theirs == base => Some(mine.clone()),
        [Some(base), Some(mine), Some(theirs)] => Some(Arc::new(merge_item(
            [base, mine, theirs],
            by_line,
            conflicts,
        ))),
        // Both sides added it, so each has changed whatever is not the default.
        [None, Some(mine), Some(theirs)] => {
            let blank = Item::new(&mine.id, Kind::Prompt);
            Some(Arc::new(merge_item(
                [&blank, mine, theirs],
                by_line,
                conflicts,
            )))
        }
        [None, Some(added), None] | [None, None, Some(added)] => Some(added.clone()),
        [Some(base), Some(mine), None] if is_edited(base, mine) => {
            conflicts.push(Conflict {
                key: ConflictKey::new(&mine.id, "deletion"),
                subject: format!("\"{}\"", mine.name),
                values: Some(["(deleted)".to_owned(), "(edited)".to_owned()]),
                take_theirs: Edit::Remove(vec![mine.id.clone()]),
            });
            Some(mine.clone())
        }
        [Some(base), None, Some(theirs)] if is_edited(base, theirs) => Some(theirs.clone()),
        _ => None,
    }
}

fn is_edited(base: &Item, side: &Item) -> bool {
    base.kind != side.kind || base.fields() != side.fields()
}

fn merge_item(sides: [&Item; 3], by_line: bool, conflicts: &mut Vec<Conflict>) -> Item {
    let mut row = RowMerge { sides, conflicts };
    let listed = choose(sides.map(|item| item.listed)).value;
    Item {
        id: sides[1].id.clone(),
        kind: row.kind(),
        // `merge_tree` reports a clash, once it knows where the row's neighbours are.
        parent: choose(sides.map(|item| &item.parent)).value.clone(),
        listed,
        foreign: choose_or_theirs(sides.map(|item| &item.foreign)),
        alias: choose_or_theirs(sides.map(|item| &item.alias)),
        name: row.field(Field::Name, |item| &item.name),
        enabled: row.field(Field::Enabled, |item| &item.enabled) && listed,
        role: row.field(Field::Role, |item| &item.role),
        text: row.text(by_line),
        override_text: row.field(Field::Override, |item| &item.override_text),
        file: row.field(Field::File, |item| &item.file),
        trim: row.field(Field::Trim, |item| &item.trim),
        slots: row.field(Field::Slots, |item| &item.slots),
        position: row.field(Field::Position, |item| &item.position),
        depth: row.field(Field::Depth, |item| &item.depth),
        order: row.field(Field::Order, |item| &item.order),
        triggers: row.field(Field::Triggers, |item| &item.triggers),
        rule: row.field(Field::Rule, |item| &item.rule),
        replacing: row.field(Field::Replacing, |item| &item.replacing),
        pick_one: row.field(Field::PickOne, |item| &item.pick_one),
        forbid_overrides: row.field(Field::ForbidOverrides, |item| &item.forbid_overrides),
        misflagged: row.field(Field::Misflagged, |item| &item.misflagged),
        variant: row.field(Field::Variant, |item| &item.variant),
        variants: row.field(Field::Variants, |item| &item.variants),
        // This follows from moves, and is nothing that a user could be asked about.
        closes: choose(sides.map(|item| item.closes)).value,
        category: row.field(Field::Category, |item| &item.category),
        limit: row.field(Field::Limit, |item| &item.limit),
        cache: row.field(Field::Cache, |item| &item.cache),
        ignore: row.field(Field::Ignore, |item| &item.ignore),
    }
}

/// The three versions of one row, and the list that their conflicts go to.
struct RowMerge<'a> {
    sides: [&'a Item; 3],
    conflicts: &'a mut Vec<Conflict>,
}

impl RowMerge<'_> {
    fn field<T: PartialEq + Clone>(&mut self, as_field: fn(T) -> Field, get: fn(&Item) -> &T) -> T {
        let [base, mine, theirs] = self.sides.map(get);
        let chosen = choose([base, mine, theirs]);
        if chosen.is_conflict {
            self.report_field(as_field(mine.clone()), as_field(theirs.clone()));
        }
        chosen.value.clone()
    }

    fn text(&mut self, by_line: bool) -> Arc<str> {
        if by_line && let Some(merged) = merge_lines(self.sides.map(|item| &*item.text)) {
            return merged.into();
        }
        self.field(Field::Text, |item| &item.text)
    }

    fn report_field(&mut self, mine: Field, theirs: Field) {
        let values = [&theirs, &mine].map(|field| match field {
            Field::Override(None) => "(no override)".to_owned(),
            field => describe_field(field),
        });
        let take_theirs = Edit::Set(self.sides[1].id.clone(), theirs);
        self.report(mine.label(), values, take_theirs);
    }

    fn kind(&mut self) -> Kind {
        let [base, mine, theirs] = self.sides.map(|item| &item.kind);
        let chosen = choose([base, mine, theirs]);
        if chosen.is_conflict {
            let values = [theirs.name().to_owned(), mine.name().to_owned()];
            let take_theirs = Edit::Kind(self.sides[1].id.clone(), theirs.clone());
            self.report("kind", values, take_theirs);
        }
        chosen.value.clone()
    }

    fn report(&mut self, field: &'static str, values: [String; 2], take_theirs: Edit) {
        let mine = self.sides[1];
        self.conflicts.push(Conflict {
            key: ConflictKey::new(&mine.id, field),
            subject: format!("The {field} of \"{}\"", mine.name),
            values: Some(values),
            take_theirs,
        });
    }
}

/// Both sides moved a row. It is a conflict unless the row stands where they put it.
fn place_conflict(merged: &Preset, item: &Item, theirs: &Preset) -> Option<Conflict> {
    let their_index = theirs.index_of(&item.id)?;
    let their_row = &theirs.items[their_index];
    let their_place = place_after(merged, their_row, &theirs.items[..their_index]);

    let their_ids = theirs.indices();
    let mut above = merged.items[..merged.index_of(&item.id)?].to_vec();
    above.retain(|row| their_ids.contains_key(&*row.id));
    if place_after(merged, item, &above) == their_place {
        return None;
    }

    Some(Conflict {
        key: ConflictKey::new(&item.id, "place"),
        subject: format!("The place of \"{}\"", item.name),
        values: None,
        take_theirs: Edit::Move(vec![item.id.clone()], their_place),
    })
}

/// Where `item` goes in `preset`: after the nearest of its siblings `above` that is there, or else first.
pub fn place_after(preset: &Preset, item: &Item, above: &[Arc<Item>]) -> Place {
    if !item.listed {
        return Place::Unused;
    }
    let others = || {
        let rows = preset.items.iter();
        rows.filter(|row| row.listed && row.id != item.id)
    };
    let listed: FxHashSet<&ItemId> = others().map(|row| &row.id).collect();

    let sibling = above
        .iter()
        .rfind(|row| row.parent == item.parent && listed.contains(&row.id));
    if let Some(sibling) = sibling {
        return Place::After(sibling.id.clone());
    }

    let parent = item.parent.clone().filter(|parent| listed.contains(parent));
    let first = others().find(|row| row.parent == parent);
    match (first, parent) {
        (Some(first), _) => Place::Before(first.id.clone()),
        (None, Some(folder)) => Place::Into(folder),
        (None, None) => Place::End,
    }
}

/// Gives each freshly drawn folder what the sides set on it. A side that does not draw it has set nothing.
fn merge_drawn_folders(merged: &mut Preset, sides: [&Preset; 3], conflicts: &mut Vec<Conflict>) {
    let rows = sides.map(by_id);
    for folder in &mut merged.items {
        if !folder.is_drawn_folder() {
            continue;
        }
        let fresh = Item::clone(folder);
        let versions = rows.each_ref().map(|rows| match rows.get(&fresh.id) {
            Some(row) if row.is_drawn_folder() => &***row,
            _ => &fresh,
        });
        let mut row = RowMerge {
            sides: versions,
            conflicts,
        };

        let folder = Arc::make_mut(folder);
        folder.enabled = row.field(Field::Enabled, |item| &item.enabled);
        folder.pick_one = row.field(Field::PickOne, |item| &item.pick_one);
        folder.category = row.field(Field::Category, |item| &item.category);
        folder.limit = row.field(Field::Limit, |item| &item.limit);
        folder.ignore = row.field(Field::Ignore, |item| &item.ignore);
    }
}
