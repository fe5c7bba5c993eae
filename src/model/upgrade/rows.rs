//! Which rows the upgraded preset has, and where my own go.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Dispute, Step, Topic, Upgrade, describe_field, describe_setting};
use crate::model::reconcile::choose;
use crate::model::{Edit, Field, Item, ItemId, Kind, Place, Preset};

pub type Rows = FxHashMap<ItemId, Arc<Item>>;

/// Without the drawn folders, which only picture the rest.
fn real(preset: &Preset) -> Preset {
    let mut real = preset.clone();
    real.erase_drawn();
    real
}

pub fn by_id(preset: &Preset) -> Rows {
    preset
        .items
        .iter()
        .map(|item| (item.id.clone(), item.clone()))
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
    /// An old version that credits me with my switches and own rows, and the author with every other difference.
    /// Those are listed, since any of them may be my work.
    pub(super) fn assume_old(&mut self, mine: &Preset, new: &Preset) -> Preset {
        let (theirs, mut old) = (by_id(new), mine.clone());
        let real_rows = [mine, new].map(|side| by_id(&real(side)));
        old.items.retain(|item| {
            theirs.contains_key(&item.id) || matches!(item.kind, Kind::DrawnFolder(_))
        });
        for item in old.items.iter_mut().map(Arc::make_mut) {
            let their = theirs.get(&item.id);
            item.enabled = their.is_none_or(|their| their.enabled);
            let Some(their) = their.filter(|_| real_rows[0].contains_key(&item.id)) else {
                continue;
            };
            (item.listed, item.override_text) = (their.listed, None);
            for (my, their) in item
                .fields()
                .into_iter()
                .zip(their.fields())
                .filter(|(my, their)| my != their)
            {
                let subject = format!("The {} of \"{}\"", my.label(), item.name);
                let sides = [&my, &their].map(|field| Some(describe_field(field)));
                match my {
                    Field::Name(_) | Field::Closes(_) => {}
                    // Variants are a user's doing, and go with the text that is in use.
                    Field::Variants(ref variants)
                        if !variants.is_empty() && sides[1].as_deref() == Some("") =>
                    {
                        item.set(their)
                    }
                    _ => self.disputes.push(Dispute::difference(
                        Some(&item.id),
                        subject,
                        sides,
                        Step::Edit(Edit::Set(item.id.clone(), my)),
                    )),
                }
            }
            // What I put in a folder of my own stays there.
            let [my_parent, their_parent] = real_rows
                .each_ref()
                .map(|rows| rows.get(&item.id).and_then(|row| row.parent.clone()));
            if my_parent.is_some_and(|parent| !theirs.contains_key(&parent)) {
                item.parent = their_parent;
            }
        }
        // A setting that the author leaves open is my own.
        let (my, their) = (Arc::make_mut(&mut old.settings), &new.settings);
        my.values
            .retain(|setting, _| their.values.contains_key(setting));
        my.models
            .retain(|provider, _| their.models.contains_key(provider));
        for (&setting, value) in my
            .values
            .iter()
            .filter(|(setting, value)| their.values.get(setting) != Some(value))
        {
            let sides = [Some(value), their.values.get(&setting)]
                .map(|value| value.map(|value| describe_setting(setting, value)));
            let step = Step::Edit(Edit::Setting(setting, Some(value.clone())));
            self.disputes.push(Dispute::difference(
                None,
                setting.label().to_owned(),
                sides,
                step,
            ));
        }
        for (provider, model) in my
            .models
            .iter()
            .filter(|(provider, model)| their.models.get(provider) != Some(model))
        {
            let step = Step::Edit(Edit::ModelFor(provider.clone(), model.clone()));
            let sides = [Some(model.clone()), their.models.get(provider).cloned()];
            self.disputes.push(Dispute::difference(
                None,
                format!("Model for {provider}"),
                sides,
                step,
            ));
        }
        old.scripts = Arc::new(self.assume_old_scripts(&mine.scripts, &new.scripts));
        old.merges.retain(|group| new.merges.contains(group));
        Preset {
            states: Arc::default(),
            ..old
        }
    }

    /// Settles each row that a side lacks, so that `reconcile` has only to keep what it is given.
    /// Returns the rows to place as I have them.
    pub(super) fn settle_rows(
        &mut self,
        old: &mut Preset,
        mine: &mut Preset,
        new: &mut Preset,
    ) -> FxHashSet<ItemId> {
        let reals = [&*old, &*mine, &*new].map(|side| Arc::new(real(side)));
        let [was, my, their] = reals.each_ref().map(|side| by_id(side));
        let mut gone = FxHashSet::default();
        for (at, item) in reals[2].items.iter().enumerate() {
            match (was.get(&item.id), my.get(&item.id)) {
                (None, None) => {
                    self.note(Topic::Added, Some(&item.id), format!("\"{}\"", item.name))
                }
                // We both added it, so whatever differs is my doing, and two texts are a conflict.
                (None, Some(_)) => old.items.push(Arc::new(Item {
                    text: "".into(),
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
                        Topic::Kept,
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
                    Topic::Kept,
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
                Topic::Kept,
                Some(&item.id),
                format!("\"{}\": deleted", item.name),
            );
        }
        let restore = Step::Restore(new.clone(), at);
        let subject = format!(
            "\"{}\", which you deleted and the author changed",
            item.name
        );
        self.disputes.push(Dispute::new(
            Some(&item.id),
            subject,
            [None, Some(item.text.to_string())],
            restore,
        ));
    }

    /// Where a row goes back in: after the nearest sibling `above` it that is still there, or else first.
    pub(super) fn place_for(&self, item: &Item, above: &[Arc<Item>]) -> Place {
        let rows = || self.preset.items.iter().filter(|row| row.listed);
        let listed: FxHashSet<&ItemId> = rows().map(|row| &row.id).collect();
        let sibling = above
            .iter()
            .rfind(|row| row.parent == item.parent && listed.contains(&row.id));
        let parent = item.parent.clone().filter(|parent| listed.contains(parent));
        match (sibling, rows().find(|row| row.parent == parent)) {
            _ if !item.listed => Place::Unused,
            (Some(sibling), _) => Place::After(sibling.id.clone()),
            (None, Some(first)) => Place::Before(first.id.clone()),
            (None, None) => parent.map_or(Place::End, Place::Into),
        }
    }

    /// The author removed a row. It stays if it holds words of mine, or if I set it up and use it.
    fn outlives_removal(&mut self, was: &Item, item: &Item) -> bool {
        if was.text != item.text || item.override_text.is_some() || was.variants != item.variants {
            let subject = format!(
                "\"{}\", which you changed and the author removed",
                item.name
            );
            let remove = Step::Edit(Edit::Remove(vec![item.id.clone()]));
            self.disputes.push(Dispute::new(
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
                Topic::Kept,
                Some(&item.id),
                format!("\"{}\": {labels}; the author removed it", item.name),
            ),
            false => self.note(Topic::Removed, Some(&item.id), format!("\"{}\"", item.name)),
        }
        stays
    }

    /// What `reconcile` does not look at: keys that we do not understand, and roles that are no longer declared.
    pub(super) fn mend_rows(&mut self, sides: [&Preset; 3]) {
        let [was, my, their] = sides.map(by_id);
        for at in 0..self.preset.items.len() {
            let item = self.preset.items[at].clone();
            if let (Some(was), Some(my), Some(their)) =
                (was.get(&item.id), my.get(&item.id), their.get(&item.id))
            {
                match choose(&was.foreign, &my.foreign, &their.foreign) {
                    (_, true) => self.note(
                        Topic::NotCarried,
                        Some(&item.id),
                        format!(
                            "\"{}\": keys of other programs, which the author changed too",
                            item.name
                        ),
                    ),
                    (foreign, _) => self.preset.item_mut(at).foreign = foreign.clone(),
                }
            }
            if let Some(role) = self.lost_role(&item.role, sides) {
                self.note(
                    Topic::Adjusted,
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
