//! Settles which rows the upgraded preset has, and where my own go.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{NoteTopic, Resolution, Upgrade, UpgradeQuestion};
use crate::merge::choose;
use crate::model::{Edit, Item, ItemId, Kind, Preset, Tool};

pub type Rows = FxHashMap<ItemId, Arc<Item>>;

pub fn by_id(preset: &Preset) -> Rows {
    preset
        .items
        .iter()
        .map(|item| (item.id.clone(), item.clone()))
        .collect()
}

pub fn tools_by_name(preset: &Preset) -> BTreeMap<String, Tool> {
    let tools = preset.tools.iter();
    tools
        .map(|tool| (tool.name.clone(), tool.clone()))
        .collect()
}

/// The labels of the fields that I changed in a row.
fn changed_fields(old: &Item, mine: &Item) -> Vec<&'static str> {
    let fields = old
        .fields()
        .into_iter()
        .zip(mine.fields())
        .filter(|(was, is)| was != is);
    fields.map(|(field, _)| field.label()).collect()
}

impl Upgrade {
    /// Settles each row that a side lacks, so that the merge has only to keep what it is given.
    /// Returns the rows to place as I have them.
    pub(super) fn settle_rows(
        &mut self,
        old: &mut Preset,
        mine: &mut Preset,
        new: &mut Preset,
    ) -> FxHashSet<ItemId> {
        let trees = [&*old, &*mine, &*new].map(Preset::without_drawn_folders);
        let rows = trees.each_ref().map(by_id);
        let [_, my_tree, new_tree] = trees;

        let mut gone = self.review_new_rows(&Arc::new(new_tree), &rows);
        let only_mine = self.review_my_rows(&my_tree, &rows, &mut gone);
        self.note_my_changes(&my_tree, &rows);

        follow_neighbours(mine, &my_tree, &rows, &gone);
        add_base_for_common_additions(old, new, &rows);
        old.items.retain(|item| !only_mine.contains(&item.id));
        for side in [mine, new] {
            side.items.retain(|item| !is_gone(item, &gone));
        }
        listed_only_by_me(&rows)
    }

    /// Goes through the author's rows that I lack. Returns those that I deleted.
    fn review_new_rows(
        &mut self,
        new: &Arc<Preset>,
        [old_rows, my_rows, _]: &[Rows; 3],
    ) -> FxHashSet<ItemId> {
        let mut deleted = FxHashSet::default();
        for (index, item) in new.items.iter().enumerate() {
            if my_rows.contains_key(&item.id) {
                continue;
            }
            match old_rows.get(&item.id) {
                Some(was) => {
                    deleted.insert(item.id.clone());
                    self.review_deletion(was, new, index);
                }
                None => self.note(
                    NoteTopic::Added,
                    Some(&item.id),
                    format!("\"{}\"", item.name),
                ),
            }
        }
        deleted
    }

    /// Goes through my rows that the author lacks. Returns those that stay, and adds the others to `gone`.
    fn review_my_rows(
        &mut self,
        mine: &Preset,
        [old_rows, _, new_rows]: &[Rows; 3],
        gone: &mut FxHashSet<ItemId>,
    ) -> FxHashSet<ItemId> {
        let mut staying = FxHashSet::default();
        let mut needed_folders = FxHashSet::default();

        // Going backwards, a folder is met after all that it holds.
        for item in mine.items.iter().rev() {
            if new_rows.contains_key(&item.id) {
                continue;
            }
            let stays = match old_rows.get(&item.id) {
                Some(was) => needed_folders.contains(&item.id) || self.outlives_removal(was, item),
                None => {
                    let message = format!("\"{}\": your own", item.name);
                    self.note(NoteTopic::Kept, Some(&item.id), message);
                    true
                }
            };

            if stays {
                staying.insert(item.id.clone());
                needed_folders.extend(item.parent.clone());
            } else {
                gone.insert(item.id.clone());
            }
        }
        staying
    }

    /// Notes what I changed in the rows that all three versions have.
    fn note_my_changes(&mut self, mine: &Preset, [old_rows, _, new_rows]: &[Rows; 3]) {
        for item in &mine.items {
            let Some(was) = old_rows.get(&item.id) else {
                continue;
            };

            let mut labels = changed_fields(was, item);
            if item.parent != was.parent {
                labels.push("folder");
            }
            if item.listed != was.listed {
                labels.push("place in the order");
            }

            if !labels.is_empty() && new_rows.contains_key(&item.id) {
                let message = format!("\"{}\": {}", item.name, labels.join(", "));
                self.note(NoteTopic::Kept, Some(&item.id), message);
            }
        }
    }

    /// I deleted a row, and it stays deleted. If the author has changed its text, I am asked.
    fn review_deletion(&mut self, was: &Item, new: &Arc<Preset>, index: usize) {
        let item = &new.items[index];
        if was.text == item.text {
            let message = format!("\"{}\": deleted", item.name);
            return self.note(NoteTopic::Kept, Some(&item.id), message);
        }

        self.questions.push(UpgradeQuestion::new(
            Some(&item.id),
            format!(
                "\"{}\", which you deleted and the author changed",
                item.name
            ),
            [None, Some(item.text.to_string())],
            Resolution::Restore(new.clone(), index),
        ));
    }

    /// The author removed a row. It stays if it holds words of mine, or if I set it up and use it.
    fn outlives_removal(&mut self, was: &Item, item: &Item) -> bool {
        let (id, name) = (&item.id, &item.name);
        if was.text != item.text || item.override_text.is_some() || was.variants != item.variants {
            let subject = format!("\"{name}\", which you changed and the author removed");
            let values = [Some(item.editable_text().to_string()), None];
            self.ask(Some(id), subject, values, Edit::Remove(vec![id.clone()]));
            return true;
        }

        let labels = changed_fields(was, item).join(", ");
        let stays = item.enabled && item.has_text() && !labels.is_empty();
        if stays {
            let message = format!("\"{name}\": {labels}; the author removed it");
            self.note(NoteTopic::Kept, Some(id), message);
        } else {
            self.note(NoteTopic::Removed, Some(id), format!("\"{name}\""));
        }
        stays
    }

    /// Notes the unknown keys that gave way, and replaces roles that are not declared any more.
    pub(super) fn mend_rows(&mut self, sides: [&Preset; 3]) {
        let rows = sides.map(by_id);
        for index in 0..self.preset.items.len() {
            let item = self.preset.items[index].clone();
            let (id, name) = (&item.id, &item.name);

            if let [Some(was), Some(my), Some(their)] = rows.each_ref().map(|rows| rows.get(id))
                && choose([&was.foreign, &my.foreign, &their.foreign]).is_conflict
            {
                let message =
                    format!("\"{name}\": keys of other programs, which the author changed too");
                self.note(NoteTopic::NotCarried, Some(id), message);
            }

            if let Some(role) = self.lost_role(&item.role, sides) {
                let message = format!(
                    "\"{name}\" has the role {role}, as \"{}\" is gone",
                    item.role
                );
                self.note(NoteTopic::Adjusted, Some(id), message);
                self.preset.item_mut(index).role = role;
            }
        }
    }

    /// What a role stood for, if the upgraded preset no longer declares it.
    pub(super) fn lost_role(&self, name: &str, sides: [&Preset; 3]) -> Option<String> {
        if self.preset.role(name).is_some() {
            return None;
        }
        let role = sides.iter().rev().find_map(|side| side.roles.get(name))?;
        Some(role.to_string())
    }
}

/// Where the author took a row to another folder, my own rows after it go along, unless that would silence them.
fn follow_neighbours(
    mine: &mut Preset,
    my_tree: &Preset,
    [old_rows, _, new_rows]: &[Rows; 3],
    gone: &FxHashSet<ItemId>,
) {
    // For each of my folders, the folder in which the author has the last of its rows that has been met.
    let mut destinations: FxHashMap<&Option<ItemId>, &Option<ItemId>> = FxHashMap::default();
    let mut moves: FxHashMap<&ItemId, &Option<ItemId>> = FxHashMap::default();

    for item in &my_tree.items {
        if !item.listed || gone.contains(&item.id) {
            continue;
        }
        if let Some(theirs) = new_rows.get(&item.id) {
            let i_left_it = old_rows
                .get(&item.id)
                .is_some_and(|was| was.parent == item.parent);
            if i_left_it && lets_rows_through(theirs.parent.as_ref(), new_rows, gone) {
                destinations.insert(&item.parent, &theirs.parent);
            } else {
                destinations.remove(&item.parent);
            }
        } else if let Some(&folder) = destinations.get(&item.parent)
            && *folder != item.parent
            && !item.is_folder()
        {
            moves.insert(&item.id, folder);
        }
    }

    for item in &mut mine.items {
        if let Some(&folder) = moves.get(&item.id) {
            Arc::make_mut(item).parent = folder.clone();
        }
    }
}

/// Whether a row that joins this folder is still sent: no folder from there up is off, pick-one or gone.
fn lets_rows_through(folder: Option<&ItemId>, rows: &Rows, gone: &FxHashSet<ItemId>) -> bool {
    let Some(folder) = folder.and_then(|id| rows.get(id)) else {
        return true;
    };
    folder.enabled
        && !folder.pick_one
        && !gone.contains(&folder.id)
        && lets_rows_through(folder.parent.as_ref(), rows, gone)
}

/// Gives a row that we both added a base like the author's, so that whatever differs is my doing. The base has no
/// text, so two texts are a conflict.
fn add_base_for_common_additions(
    old: &mut Preset,
    new: &Preset,
    [old_rows, my_rows, new_rows]: &[Rows; 3],
) {
    for id in new.items.iter().map(|item| &item.id) {
        if let (None, Some(my), Some(their)) = (old_rows.get(id), my_rows.get(id), new_rows.get(id))
        {
            old.items.push(Arc::new(Item {
                text: "".into(),
                foreign: my.foreign.clone(),
                ..Item::clone(their)
            }));
        }
    }
}

fn is_gone(item: &Item, gone: &FxHashSet<ItemId>) -> bool {
    match &item.kind {
        Kind::Repeat(original) if gone.contains(original) => true,
        _ => gone.contains(&item.id),
    }
}

/// The rows that I have in the order and the author left out of it. The author's version has no place for them.
fn listed_only_by_me([old_rows, my_rows, new_rows]: &[Rows; 3]) -> FxHashSet<ItemId> {
    let mut ids = FxHashSet::default();
    for (id, my) in my_rows {
        let authors = new_rows.get(id).or(old_rows.get(id));
        if my.listed && authors.is_some_and(|row| !row.listed) {
            ids.insert(id.clone());
        }
    }
    ids
}
