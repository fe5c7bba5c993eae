//! Lorebooks: World Info files, the books inside cards, and those of the other programs that SillyTavern imports.
//!
//! A *slot* is what an edit knows an entry by: its key in an object, its id in a list, or else `#` and its index.

mod entry;
mod field;
mod ignored;
mod layout;
mod stored;

pub use field::{LORE_FIELDS, LoreField};
pub use layout::BookLayout;
pub use stored::{EntryChanges, EntrySlot, StoredEntry};

use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use crate::formats::containers::picture;
use crate::formats::json::{LooseJson, Object, changed_file, fresh, parse};
use crate::formats::{Decoded, Fault};
use crate::javascript;
use crate::model::Lorebook;

/// The chunk of a PNG in which NovelAI keeps a lorebook.
const IN_PICTURE: &str = "naidata";

/// A book's entries as its file has them.
pub(super) struct BookEntries<'a> {
    pub layout: BookLayout,
    /// A list or an object.
    pub entries: &'a Value,
}

/// An entry with its slot, and the uid that it has if it names none.
struct FoundEntry<'a> {
    slot: String,
    uid: String,
    value: &'a Value,
}

impl<'a> BookEntries<'a> {
    pub fn of_card(book: &'a Value) -> Self {
        Self {
            layout: BookLayout::Card,
            entries: &book["entries"],
        }
    }

    fn of_file(file: &'a Value) -> Result<Self, Fault> {
        let (layout, pointer) = layout_of(file)?;
        let entries = file.pointer(pointer).unwrap_or(&Value::Null);
        Ok(Self { layout, entries })
    }

    fn found(&self) -> Vec<FoundEntry<'a>> {
        let listed = self.entries.items().iter().zip(slots_in_list(self.entries));
        let mut found = Vec::new();
        for (index, (value, slot)) in listed.enumerate() {
            let uid = index.to_string();
            found.push(FoundEntry { slot, uid, value });
        }
        for (key, value) in self.entries.members() {
            let (slot, uid) = (key.clone(), key.clone());
            found.push(FoundEntry { slot, uid, value });
        }

        found.retain(|entry| entry.value.is_object());
        found
    }

    /// `holder` is the object that has the entries, and the book's own settings.
    pub fn read(&self, holder: &Value, name: &str) -> Lorebook {
        let found = self.found();

        // SillyTavern keeps entries in an object. That orders them, and a second of one id takes the first one's place.
        let mut indices = Object::new();
        for (index, entry) in found.iter().enumerate() {
            let id = match self.layout {
                BookLayout::Card => entry.value["id"].text(),
                _ => None,
            };
            indices.insert(id.unwrap_or_else(|| entry.uid.clone()), index.into());
        }

        let mut entries = Vec::with_capacity(indices.len());
        for (uid, index) in javascript::in_key_order(&indices) {
            let FoundEntry { slot, value, .. } = &found[index.count().unwrap_or_default()];
            let imported = self.layout.imported(uid, value);
            entries.push(entry::read(slot, uid, &imported, name));
        }

        let values: Vec<&Value> = found.iter().map(|entry| entry.value).collect();
        Lorebook {
            name: name.to_owned(),
            ignored: ignored::in_book(self.layout, holder, &values, &entries),
            entries,
        }
    }

    /// Each entry's JSON, for editing.
    pub fn stored(&self) -> Vec<(EntrySlot, String)> {
        let found = self.found().into_iter();
        found
            .map(|entry| {
                (
                    EntrySlot::new(self.layout, &entry.slot),
                    entry.value.to_string(),
                )
            })
            .collect()
    }
}

/// One for each element, if `entries` is a list.
fn slots_in_list(entries: &Value) -> Vec<String> {
    let own_id = |entry: &Value| entry["uid"].text().or_else(|| entry["id"].text());
    let mut uses: FxHashMap<String, usize> = FxHashMap::default();
    for id in entries.items().iter().filter_map(own_id) {
        *uses.entry(id).or_default() += 1;
    }

    let mut slots = Vec::new();
    for (index, entry) in entries.items().iter().enumerate() {
        slots.push(match own_id(entry) {
            Some(id) if uses[&id] == 1 && !id.starts_with('#') => id,
            _ => format!("#{index}"),
        });
    }
    slots
}

fn layout_of(file: &Value) -> Result<(BookLayout, &'static str), Fault> {
    if let Some(found) = BookLayout::of(file) {
        return Ok(found);
    }

    if file.get("spec").is_some() && file["data"].get("first_mes").is_some() {
        Err(Fault::new(
            "this is a character card, and not a lorebook; pass it with --card",
        ))
    } else {
        Err(Fault::new("this is not a lorebook: it has no entries"))
    }
}

/// The bytes of the JSON, which is the whole file unless that is a picture.
fn unpacked(bytes: &[u8]) -> Result<Vec<u8>, Fault> {
    if !picture::is_png(bytes) {
        return Ok(bytes.to_vec());
    }
    picture::read(bytes, &[IN_PICTURE])?.ok_or(Fault::new(
        "this picture holds no NovelAI lorebook; if it is a character card, pass it with --card",
    ))
}

fn read_json(bytes: &[u8]) -> Result<Value, Fault> {
    parse(&Decoded::new(&unpacked(bytes)?)?.text)
}

pub fn read_lorebook(bytes: &[u8], name: &str) -> Result<(Lorebook, BookLayout), Fault> {
    let file = read_json(bytes)?;
    let entries = BookEntries::of_file(&file)?;
    let holder = match file.get("entries") {
        Some(_) => &file,
        None => &file["data"],
    };
    Ok((entries.read(holder, name), entries.layout))
}

pub fn stored_entries(bytes: &[u8]) -> Result<Vec<(EntrySlot, String)>, Fault> {
    Ok(BookEntries::of_file(&read_json(bytes)?)?.stored())
}

/// The file after the changes. Every other byte of it stays.
pub fn change_lorebook(bytes: &[u8], changes: &EntryChanges) -> Result<Vec<u8>, Fault> {
    let (layout, pointer) = layout_of(&read_json(bytes)?)?;
    // A book with no entries left cannot show which of SillyTavern's layouts it has.
    let has_entries = !stored_entries(bytes)?.is_empty();
    if has_entries && changes.keys().any(|slot| slot.layout != layout) {
        return Err(Fault::new(format!(
            "it has become {layout}, so the edits of its entries no longer fit"
        )));
    }

    let changed = changed_file(&unpacked(bytes)?, &|file| {
        if let Some(entries) = file.pointer_mut(pointer) {
            stored::apply(entries, changes);
        }
    })?;
    match changed {
        Some(json) if picture::is_png(bytes) => picture::write(bytes, IN_PICTURE, &json),
        Some(json) => Ok(json),
        None => Ok(bytes.to_vec()),
    }
}

/// The text of a World Info file with no entries.
pub fn blank_lorebook() -> String {
    fresh(&json!({ "entries": {} }))
}

pub(super) use stored::apply as change_entries;

#[cfg(test)]
mod tests;
