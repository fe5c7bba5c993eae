//! Which rows the upgraded preset has, and where my own go.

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

/// The labels of what I changed in a row.
fn changed(old: &Item, mine: &Item) -> Vec<&'static str> {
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
        let reals = [&*old, &*mine, &*new].map(|side| Arc::new(side.without_drawn_folders()));
        let [was, my, their] = reals.each_ref().map(|side| by_id(side));
        let mut gone = FxHashSet::default();
        for (at, item) in reals[2].items.iter().enumerate() {
            match (was.get(&item.id), my.get(&item.id)) {
                (None, None) => self.note(
                    NoteTopic::Added,
                    Some(&item.id),
                    format!("\"{}\"", item.name),
                ),
                // We both added it, so whatever differs is my doing, and two texts are a conflict.
                (None, Some(my)) => old.items.push(Arc::new(Item {
                    text: "".into(),
                    foreign: my.foreign.clone(),
                    ..Item::clone(item)
                })),
                (Some(was), None) => {
                    gone.insert(item.id.clone());
                    self.dispute_deletion(was, &reals[2], at);
                }
                _ => {}
            }
        }
        // From the end, so that a folder is met after what it holds.
        let (mut holders, mut own) = (FxHashSet::default(), FxHashSet::default());
        for item in reals[1]
            .items
            .iter()
            .rev()
            .filter(|item| !their.contains_key(&item.id))
        {
            let stays = match was.get(&item.id) {
                Some(was) => holders.contains(&item.id) || self.outlives_removal(was, item),
                None => {
                    self.note(
                        NoteTopic::Kept,
                        Some(&item.id),
                        format!("\"{}\": your own", item.name),
                    );
                    true
                }
            };
            holders.extend(item.parent.clone().filter(|_| stays));
            if stays { &mut own } else { &mut gone }.insert(item.id.clone());
        }
        for (item, was) in reals[1]
            .items
            .iter()
            .filter_map(|item| Some((item, was.get(&item.id)?)))
        {
            let moves = [
                (item.parent != was.parent, "folder"),
                (item.listed != was.listed, "place in the order"),
            ];
            let labels = [
                changed(was, item),
                moves
                    .iter()
                    .filter(|(differs, _)| *differs)
                    .map(|(_, label)| *label)
                    .collect(),
            ]
            .concat();
            if !labels.is_empty() && their.contains_key(&item.id) {
                self.note(
                    NoteTopic::Kept,
                    Some(&item.id),
                    format!("\"{}\": {}", item.name, labels.join(", ")),
                );
            }
        }
        follow_neighbours(mine, &reals[1], [&was, &their], &gone);
        old.items.retain(|item| !own.contains(&item.id));
        let is_gone = |item: &Item| {
            gone.contains(&item.id) || matches!(&item.kind, Kind::Repeat(of) if gone.contains(of))
        };
        [mine, new]
            .into_iter()
            .for_each(|side| side.items.retain(|item| !is_gone(item)));
        // A row outside the order is no neighbour to follow.
        let is_outside = |id: &ItemId| {
            let [was, is] = [&was, &their].map(|rows| rows.get(id).map(|row| row.listed));
            is == Some(false) || (was == Some(false) && is.is_none())
        };
        my.values()
            .filter(|item| item.listed && is_outside(&item.id))
            .map(|item| item.id.clone())
            .collect()
    }

    /// I deleted a row, and it stays deleted.
    fn dispute_deletion(&mut self, was: &Item, new: &Arc<Preset>, at: usize) {
        let item = &new.items[at];
        if was.text == item.text {
            return self.note(
                NoteTopic::Kept,
                Some(&item.id),
                format!("\"{}\": deleted", item.name),
            );
        }
        let restore = Resolution::Restore(new.clone(), at);
        let subject = format!(
            "\"{}\", which you deleted and the author changed",
            item.name
        );
        self.questions.push(UpgradeQuestion::new(
            Some(&item.id),
            subject,
            [None, Some(item.text.to_string())],
            restore,
        ));
    }

    /// The author removed a row. It stays if it holds words of mine, or if I set it up and use it.
    fn outlives_removal(&mut self, was: &Item, item: &Item) -> bool {
        if was.text != item.text || item.override_text.is_some() || was.variants != item.variants {
            let subject = format!(
                "\"{}\", which you changed and the author removed",
                item.name
            );
            let remove = Resolution::Edit(Edit::Remove(vec![item.id.clone()]));
            self.questions.push(UpgradeQuestion::new(
                Some(&item.id),
                subject,
                [Some(item.editable_text().to_string()), None],
                remove,
            ));
            return true;
        }
        let labels = changed(was, item).join(", ");
        let stays = item.enabled && item.has_text() && !labels.is_empty();
        match stays {
            true => self.note(
                NoteTopic::Kept,
                Some(&item.id),
                format!("\"{}\": {labels}; the author removed it", item.name),
            ),
            false => self.note(
                NoteTopic::Removed,
                Some(&item.id),
                format!("\"{}\"", item.name),
            ),
        }
        stays
    }

    /// Notes the unknown keys that gave way, and replaces roles that are not declared any more.
    pub(super) fn mend_rows(&mut self, sides: [&Preset; 3]) {
        let [was, my, their] = sides.map(by_id);
        for at in 0..self.preset.items.len() {
            let item = self.preset.items[at].clone();
            if let (Some(was), Some(my), Some(their)) =
                (was.get(&item.id), my.get(&item.id), their.get(&item.id))
                && choose([&was.foreign, &my.foreign, &their.foreign]).is_conflict
            {
                let message = format!(
                    "\"{}\": keys of other programs, which the author changed too",
                    item.name
                );
                self.note(NoteTopic::NotCarried, Some(&item.id), message);
            }
            if let Some(role) = self.lost_role(&item.role, sides) {
                self.note(
                    NoteTopic::Adjusted,
                    Some(&item.id),
                    format!(
                        "\"{}\" has the role {role}, as \"{}\" is gone",
                        item.name, item.role
                    ),
                );
                self.preset.item_mut(at).role = role;
            }
        }
    }

    /// What a role stood for, if the upgraded preset no longer declares it.
    pub(super) fn lost_role(&self, name: &str, sides: [&Preset; 3]) -> Option<String> {
        sides
            .iter()
            .rev()
            .find_map(|side| side.roles.get(name))
            .filter(|_| self.preset.role(name).is_none())
            .map(|role| role.to_string())
    }
}

/// Where the author took a row to another folder, my own rows after it go along, unless that would silence them.
fn follow_neighbours(
    mine: &mut Preset,
    real: &Preset,
    [was, their]: [&Rows; 2],
    gone: &FxHashSet<ItemId>,
) {
    let mut bound_for: FxHashMap<&Option<ItemId>, &Option<ItemId>> = FxHashMap::default();
    let mut moves: FxHashMap<&ItemId, &Option<ItemId>> = FxHashMap::default();
    let is_open = |folder: &Option<ItemId>| {
        let mut above =
            std::iter::successors(folder.as_ref().and_then(|id| their.get(id)), |row| {
                their.get(row.parent.as_ref()?)
            });
        above.all(|folder| folder.enabled && !folder.pick_one && !gone.contains(&folder.id))
    };
    for item in real
        .items
        .iter()
        .filter(|item| item.listed && !gone.contains(&item.id))
    {
        match (was.get(&item.id), their.get(&item.id)) {
            (Some(was), Some(theirs)) if was.parent == item.parent && is_open(&theirs.parent) => {
                _ = bound_for.insert(&item.parent, &theirs.parent)
            }
            (_, Some(_)) => _ = bound_for.remove(&item.parent),
            (_, None) => moves.extend(
                bound_for
                    .get(&item.parent)
                    .filter(|to| ***to != item.parent && !item.is_folder())
                    .map(|&to| (&item.id, to)),
            ),
        }
    }
    for item in &mut mine.items {
        if let Some(&parent) = moves.get(&item.id) {
            Arc::make_mut(item).parent = parent.clone();
        }
    }
}
