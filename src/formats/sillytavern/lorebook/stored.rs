//! One entry as its file has it, for editing. It is carried whole, so that keys which we do not know travel with it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{BookLayout, LORE_FIELDS, LoreField, entry, slots_in_list};
use crate::formats::Fault;
use crate::formats::json::{LooseJson, Object, parse};
use crate::model::{LoreEntry, Refusal};

/// Where in its book an entry is. Drafts hold these names.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct EntrySlot {
    pub layout: BookLayout,
    pub slot: String,
}

/// New JSON for some entries. `None` deletes one.
pub type EntryChanges = BTreeMap<EntrySlot, Option<Value>>;

impl EntrySlot {
    pub fn new(layout: BookLayout, slot: &str) -> Self {
        Self {
            layout,
            slot: slot.to_owned(),
        }
    }

    /// Its place in the list, if the entry has no id. Then the same slot may hold another entry after a change.
    pub fn index(&self) -> Option<usize> {
        self.slot.strip_prefix('#')?.parse().ok()
    }

    /// The number in it. One that is too large to count on from is none.
    fn number(&self) -> Option<usize> {
        let number: u32 = self.slot.trim_start_matches('#').parse().ok()?;
        Some(number as usize)
    }
}

#[derive(Clone)]
pub struct StoredEntry {
    layout: BookLayout,
    value: Value,
}

impl StoredEntry {
    pub fn parse(layout: BookLayout, json: &str) -> Result<Self, Fault> {
        let value = parse(json)?;
        if !value.is_object() {
            return Err(Fault::new("a lorebook entry must be a JSON object"));
        }
        Ok(Self { layout, value })
    }

    /// A new entry, in a slot after all that are `taken`.
    pub fn blank(layout: BookLayout, taken: &[&EntrySlot]) -> (EntrySlot, Self) {
        let after_highest = taken
            .iter()
            .filter_map(|slot| Some(slot.number()? + 1))
            .max();
        let id = after_highest.unwrap_or(0).max(taken.len());
        let mark = if layout.numbers_entries() { "" } else { "#" };

        let value = layout.blank_entry(id);
        (
            EntrySlot::new(layout, &format!("{mark}{id}")),
            Self { layout, value },
        )
    }

    pub fn to_json(&self) -> String {
        self.value.to_string()
    }

    pub fn into_value(self) -> Value {
        self.value
    }

    /// What `old`, an entry of the book with this name, becomes when this takes its slot.
    pub fn read_in_place_of(&self, old: &LoreEntry, book: &str) -> LoreEntry {
        let imported = self.layout.imported(&old.uid, &self.value);
        entry::read(&old.slot, &old.uid, &imported, book)
    }

    pub fn get(&self, field: &LoreField) -> String {
        field.shown(&self.layout.imported("", &self.value))
    }

    /// Whether its layout has a place for the field.
    pub fn can_hold(&self, field: &LoreField) -> bool {
        let mut scratch = Value::from(Object::new());
        self.layout.store(&mut scratch, field.key, Value::Null)
    }

    /// A value that the entry has already changes nothing, however its file spells it.
    pub fn set(&mut self, field: &LoreField, typed: &str) -> Result<(), Refusal> {
        if !self.can_hold(field) {
            return Err(Refusal(format!(
                "{} has no place for \"{}\"; import it into SillyTavern to set that",
                self.layout, field.name
            )));
        }

        let imported = self.layout.imported("", &self.value);
        let mut changed = self.clone();
        for (key, value) in field.parsed(typed, &imported)? {
            self.layout.store(&mut changed.value, key, value);
        }
        if changed.get(field) != self.get(field) {
            *self = changed;
        }
        Ok(())
    }

    /// Its title, or else its keys.
    pub fn title(&self) -> String {
        match self.get(LoreField::TITLE) {
            title if title.is_empty() => self.get(LoreField::KEYS),
            title => title,
        }
    }

    /// A line for each field that is not as in a new entry, and then the text.
    pub fn description(&self) -> String {
        let blank = Self {
            layout: self.layout,
            value: self.layout.blank_entry(0),
        };

        let mut lines = String::new();
        for field in LORE_FIELDS
            .iter()
            .filter(|field| *field != LoreField::CONTENT)
        {
            let value = self.get(field);
            if value != blank.get(field) {
                lines += &format!("{}: {value}\n", field.name);
            }
        }
        format!("{lines}\n{}", self.get(LoreField::CONTENT))
    }

    /// The sides are base, mine and theirs. Returns the entry with what either changed: first with my value, and then
    /// with theirs, where both changed the same key.
    pub fn merge(sides: [&Self; 3]) -> [Self; 2] {
        let [base, mine, theirs] = sides.map(|side| Some(&side.value));
        [[base, mine, theirs], [base, theirs, mine]].map(|values| Self {
            layout: sides[1].layout,
            value: merged(values).unwrap_or_default(),
        })
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

/// Where both sides changed a value that is no object, the first side wins. `None` is a key that is not there.
fn merged([base, first, second]: [Option<&Value>; 3]) -> Option<Value> {
    if first == base {
        return second.cloned();
    }
    let (Some(Value::Object(ours)), Some(Value::Object(others))) = (first, second) else {
        return first.cloned();
    };

    let mut members = Object::new();
    for key in others.keys().chain(ours.keys()) {
        let values = [
            base.and_then(|base| base.get(key)),
            ours.get(key),
            others.get(key),
        ];
        if let Some(value) = merged(values) {
            members.insert(key.clone(), value);
        }
    }
    Some(members.into())
}

/// Makes the changes in a book's list or object of entries.
pub fn apply(entries: &mut Value, changes: &EntryChanges) {
    let mut changes: Vec<_> = changes.iter().collect();
    changes.sort_by_key(|(slot, _)| slot.number());

    if let Value::Object(members) = entries {
        for (EntrySlot { slot, .. }, value) in changes {
            match value {
                Some(value) => members.insert(slot.clone(), value.clone()),
                None => members.shift_remove(slot),
            };
        }
        return;
    }

    let mut waiting: BTreeMap<&str, &Option<Value>> = BTreeMap::new();
    for (slot, value) in &changes {
        waiting.insert(&slot.slot, value);
    }
    let mut list = Vec::new();
    for (old, slot) in entries.items().iter().zip(slots_in_list(entries)) {
        match waiting.remove(&*slot) {
            Some(new) => list.extend(new.clone()),
            None => list.push(old.clone()),
        }
    }

    for (slot, value) in changes {
        if let Some(value) = value
            && waiting.contains_key(&*slot.slot)
        {
            let index = slot.index().unwrap_or(usize::MAX);
            list.insert(index.min(list.len()), value.clone());
        }
    }
    *entries = list.into();
}
