//! Every change to a preset is an `Edit`, applied here.

use std::sync::Arc;

use super::{
    Direction, Field, Item, ItemId, Kind, MergeGroup, Place, Position, Preset, Provider, RegexScript, Rule, Setting,
    SettingValue, State,
};

#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    /// Switching on also switches off the rest of a declared pick-one group, and puts an unused prompt last.
    Switch(ItemId, bool),
    /// Changes the override if there is one, else the preset's own text.
    Write(ItemId, Arc<str>),
    Set(ItemId, Field),
    /// Makes the override the preset's own text.
    FoldOverride(ItemId),
    Insert(Vec<Item>, Place),
    Remove(Vec<ItemId>),
    Move(Vec<ItemId>, Place),
    Shift(Vec<ItemId>, Direction),
    /// Sends these siblings, and all between them, as one message; or parts the group that they are in.
    ToggleMerge(Vec<ItemId>),
    Setting(Setting, Option<SettingValue>),
    /// A flat preset names a model for each provider.
    ModelFor(Provider, String),
    Scripts(Vec<RegexScript>),
    SaveState(String),
    ApplyState(String),
    /// Sets, or with `None` deletes, a state.
    State(String, Option<State>),
    /// Sets the text in use aside, and takes up the named variant or a copy under that name.
    UseVariant(ItemId, String),
    DropVariant(ItemId, String),
}

/// Why an edit cannot be made, in words for the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal(pub String);

impl Refusal {
    pub fn new(reason: &str) -> Self {
        Self(reason.to_owned())
    }
}

impl Preset {
    /// The preset after all of the edits.
    pub fn edited(&self, edits: impl IntoIterator<Item = Edit>) -> Result<Preset, Refusal> {
        let mut preset = self.clone();
        edits.into_iter().try_for_each(|edit| preset.apply(edit))?;
        if let Some(group) = preset.merges.iter().find(|group| preset.merge_range(group).is_none()) {
            let (first, last) = (&group.first, &group.last);
            return Err(Refusal(format!("that would part the merge group from \"{first}\" to \"{last}\"")));
        }
        Ok(preset)
    }

    pub(super) fn find(&self, id: &str) -> Result<usize, Refusal> {
        self.index_of(id).ok_or_else(|| Refusal(format!("there is no item \"{id}\"")))
    }

    fn apply(&mut self, edit: Edit) -> Result<(), Refusal> {
        match edit {
            Edit::Switch(id, on) => self.switch(&id, on)?,
            Edit::Write(id, text) => {
                let overridden = self.items[self.find(&id)?].override_text.is_some();
                self.set(&id, if overridden { Field::Override(Some(text)) } else { Field::Text(text) })?;
            }
            Edit::Set(id, field) => self.set(&id, field)?,
            Edit::FoldOverride(id) => {
                let item = self.item_mut(self.find(&id)?);
                item.text = item.override_text.take().ok_or(Refusal::new("it has no override"))?;
            }
            Edit::Insert(rows, place) => {
                rows.iter().try_for_each(|row| self.check_holdable(row))?;
                self.insert(rows, place)?;
            }
            Edit::Remove(ids) => self.remove(&ids)?,
            Edit::Move(ids, place) => self.move_to(&ids, place)?,
            Edit::Shift(ids, direction) => self.shift(&ids, direction)?,
            Edit::ToggleMerge(ids) => self.toggle_merge(&ids)?,
            Edit::Setting(setting, value) => Arc::make_mut(&mut self.settings).set(setting, value),
            Edit::ModelFor(provider, model) => drop(Arc::make_mut(&mut self.settings).models.insert(provider, model)),
            Edit::Scripts(scripts) => self.scripts = Arc::new(scripts),
            Edit::SaveState(name) => {
                let mut items: Vec<_> =
                    self.items.iter().filter(|item| item.listed).map(|item| (item.id.clone(), item.enabled)).collect();
                let mut scripts: Vec<_> =
                    self.scripts.iter().map(|script| (script.id.clone(), script.enabled)).collect();
                // Files list what is on, then what is off.
                items.sort_by_key(|&(_, on)| !on);
                scripts.sort_by_key(|&(_, on)| !on);
                Arc::make_mut(&mut self.states).insert(name, State { items, scripts });
            }
            Edit::ApplyState(name) => self.apply_state(&name)?,
            Edit::State(name, Some(state)) => drop(Arc::make_mut(&mut self.states).insert(name, state)),
            Edit::State(name, None) => drop(Arc::make_mut(&mut self.states).remove(&name)),
            Edit::DropVariant(id, name) => drop(self.item_mut(self.find(&id)?).variants.remove(&name)),
            Edit::UseVariant(id, name) => {
                let item = self.item_mut(self.find(&id)?);
                let in_use = item.variant_in_use().to_owned();
                item.variant = Some(name.clone());
                item.variants.insert(in_use, item.editable_text().clone());
                let text = item.variants.remove(&name).unwrap_or_else(|| item.editable_text().clone());
                self.apply(Edit::Write(id, text))?;
            }
        }
        Ok(())
    }

    fn switch(&mut self, id: &ItemId, on: bool) -> Result<(), Refusal> {
        let item = &self.items[self.find(id)?];
        // SillyTavern sends a marker that the order leaves out, so to be off it has to be listed.
        if !item.listed && (on || matches!(item.kind, Kind::Marker(_))) {
            self.move_to(std::slice::from_ref(id), Place::End)?;
        }
        let index = self.find(id)?;
        for rival in if on { self.rivals(index) } else { Vec::new() } {
            self.item_mut(rival).enabled = false;
        }
        self.item_mut(index).enabled = on;
        Ok(())
    }

    fn set(&mut self, id: &str, field: Field) -> Result<(), Refusal> {
        let index = self.find(id)?;
        let item = &self.items[index];
        match (&item.kind, &field) {
            (_, Field::Text(_) | Field::Override(Some(_))) if !item.has_text() => {
                return Err(Refusal(format!("\"{}\" has no text of its own", item.name)));
            }
            (Kind::DrawnFolder(_), Field::Name(_)) => return self.set(&self.items[index + 1].id.clone(), field),
            (Kind::DrawnFolder(_) | Kind::Repeat(_) | Kind::Dangling(_), _) if !matches!(field, Field::Enabled(_)) => {
                return Err(Refusal(format!("this row has no {} of its own", field.label())));
            }
            _ => {}
        }
        let renames = matches!(field, Field::Name(_));
        self.item_mut(index).set(field);
        self.check_holdable(&self.items[index])?;
        if renames { self.reshape(|_| Ok(())) } else { Ok(()) }
    }

    /// SillyTavern must send what we show, so its files get nothing that it would ignore.
    pub(super) fn check_holdable(&self, item: &Item) -> Result<(), Refusal> {
        let foreign = match item.kind {
            _ if !self.flat => return Ok(()),
            Kind::Replace | Kind::Chat | Kind::CardPrompts => item.kind.name(),
            Kind::Marker(marker) if *item.id != marker.to_string() => {
                return Err(Refusal(format!("a SillyTavern preset has {marker} only once")));
            }
            Kind::Folder if item.triggers.is_some() || item.role != "system" || item.position != Position::Relative => {
                "role, position or triggers for a folder"
            }
            _ if item.position == Position::AtDepth => "at-depth position",
            _ if item.rule != Rule::default() => "activation rule",
            _ if !item.slots.is_empty() => "slots",
            _ if item.trim => "trim",
            _ => return Ok(()),
        };
        Err(Refusal(format!("a SillyTavern preset has no {foreign}, which \"{}\" needs", item.name)))
    }

    fn toggle_merge(&mut self, ids: &[ItemId]) -> Result<(), Refusal> {
        if self.flat {
            return Err(Refusal::new(
                "a SillyTavern preset has no merge groups; its \"Squash system messages\" setting comes closest",
            ));
        }
        let rows = self.outermost(ids);
        let (Some(&first), Some(&last)) = (rows.first(), rows.last()) else { return Ok(()) };
        let touched = self.merges.iter().enumerate().filter_map(|(at, group)| Some((at, self.merge_range(group)?)));
        match touched.into_iter().find(|(_, rows)| rows.start < self.subtree(last).end && first < rows.end) {
            Some((at, rows)) if rows.contains(&first) && rows.contains(&last) => drop(self.merges.remove(at)),
            Some(_) => return Err(Refusal::new("that overlaps another merge group; part that one first")),
            None if self.items[first].parent != self.items[last].parent => {
                return Err(Refusal::new("the ends of a merge group must be in one folder"));
            }
            None if self.subtree(first).len() == 1 && first == last => {
                return Err(Refusal::new("select several rows to merge"));
            }
            None => self.merges.push(MergeGroup {
                first: self.items[first].id.clone(),
                last: self.items[last].id.clone(),
                role: self.items[first].role.clone(),
            }),
        }
        Ok(())
    }

    fn apply_state(&mut self, name: &str) -> Result<(), Refusal> {
        let states = self.states.clone();
        let Some(state) = states.get(name) else {
            let known: Vec<&str> = states.keys().map(String::as_str).collect();
            let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
            return Err(Refusal(format!("there is no state \"{name}\"; this preset has {known}")));
        };
        let indices = self.indices();
        let switches: Vec<_> = state.items.iter().filter_map(|(id, on)| Some((*indices.get(&**id)?, *on))).collect();
        for &(index, on) in &switches {
            if self.items[index].listed && self.items[index].enabled != on {
                let rivals = if on { self.rivals(index) } else { Vec::new() };
                rivals
                    .into_iter()
                    .filter(|&rival| !switches.contains(&(rival, true)))
                    .for_each(|rival| self.item_mut(rival).enabled = false);
                self.item_mut(index).enabled = on;
            }
        }
        for (id, on) in &state.scripts {
            if let Some(index) = self.scripts.iter().position(|script| script.id == *id && script.enabled != *on) {
                Arc::make_mut(&mut self.scripts)[index].enabled = *on;
            }
        }
        Ok(())
    }
}
