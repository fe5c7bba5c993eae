//! Lorebook entries among a file's fields: finding a book, and reading, changing, adding and merging its entries.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::fields::{Fields, SceneField, SceneFileKind};
use crate::formats::sillytavern::lorebook::{
    BookLayout, EntrySlot, StoredEntry, blank_lorebook, read_lorebook,
};
use crate::formats::sillytavern::read_card;
use crate::model::{Diagnostic, LoreEntry, Lorebook, ProblemCode, Refusal};
use crate::store::files::{self, FileError, stem};
use crate::store::{Selection, export_new};

/// The file that holds a book: one of its own, or a card.
#[derive(Clone, Debug)]
pub struct BookPlace {
    pub path: PathBuf,
    pub kind: SceneFileKind,
    pub layout: BookLayout,
}

impl BookPlace {
    pub fn in_card(path: &Path) -> Self {
        Self {
            path: path.to_owned(),
            kind: SceneFileKind::Card,
            layout: BookLayout::Card,
        }
    }

    pub fn in_own_file(path: &Path, layout: BookLayout) -> Self {
        Self {
            path: path.to_owned(),
            kind: SceneFileKind::Lorebook,
            layout,
        }
    }

    pub fn field_of(&self, entry: &LoreEntry) -> SceneField {
        SceneField::Entry(EntrySlot::new(self.layout, &entry.slot))
    }
}

/// The entry that a field holds.
pub fn entry_in(fields: &Fields, field: &SceneField) -> Result<StoredEntry, Refusal> {
    let entry = fields.get(field).and_then(|json| field.entry(json));
    entry.ok_or(Refusal::new("that entry is gone"))
}

pub fn change_entry(
    fields: &mut Fields,
    field: &SceneField,
    change: impl FnOnce(&mut StoredEntry) -> Result<(), Refusal>,
) -> Result<(), Refusal> {
    let mut entry = entry_in(fields, field)?;
    change(&mut entry)?;
    fields.insert(field.clone(), entry.to_json().into());
    Ok(())
}

/// Adds an entry with no keys and no text, and returns its slot.
pub fn add_entry(fields: &mut Fields, layout: BookLayout) -> EntrySlot {
    let taken: Vec<&EntrySlot> = fields.keys().filter_map(SceneField::slot).collect();
    let (slot, entry) = StoredEntry::blank(layout, &taken);
    fields.insert(SceneField::Entry(slot.clone()), entry.to_json().into());
    slot
}

/// Merges an entry that both sides changed, key by key. Returns it with my values, and with theirs, where they changed
/// the same key. An entry without an id is not merged, since the sides may have different entries in its place.
pub(super) fn merge_entry(field: &SceneField, sides: [&Fields; 3]) -> Option<[Arc<str>; 2]> {
    if field.slot()?.index().is_some() {
        return None;
    }

    let [base, mine, theirs] = sides.map(|fields| entry_in(fields, field).ok());
    let [with_mine, with_theirs] = StoredEntry::merge([&base?, &mine?, &theirs?]);
    let json: Arc<str> = with_mine.to_json().into();
    if with_mine.is_same_as(&with_theirs) {
        Some([json.clone(), json])
    } else {
        Some([json, with_theirs.to_json().into()])
    }
}

/// What the user should know about a book that was read from `path`.
pub fn book_notices(path: &Path, book: &Lorebook) -> Vec<Diagnostic> {
    let about = format!("{}: the lorebook \"{}\"", path.display(), book.name);
    let mut notices = Vec::new();

    if book.entries.is_empty() {
        let message = format!("{about} has no entries");
        notices.push(Diagnostic::new(ProblemCode::NoText, message));
    } else if book.entries.iter().all(|entry| entry.content.is_empty()) {
        let message = format!("{about} has no entry with any text");
        notices.push(Diagnostic::new(ProblemCode::NoText, message));
    }
    if !book.ignored.is_empty() {
        let names = book.ignored.join(", ");
        let message = format!("{about} has settings that are ignored, as in SillyTavern: {names}");
        notices.push(Diagnostic::new(ProblemCode::IgnoredField, message));
    }
    notices
}

impl Selection {
    /// A lorebook by its path or its name, or the book inside a card.
    pub fn load_book(&self, given: &Path) -> Result<(BookPlace, Lorebook), FileError> {
        let path = match self.tavern()?.resolve(given, "worlds") {
            Ok(path) => path,
            Err(error) => self.find_card(given).map_err(|_| error)?,
        };
        let bytes = files::read(&path)?;

        let fault = match read_lorebook(&bytes, &stem(&path)) {
            Ok((book, layout)) => return Ok((BookPlace::in_own_file(&path, layout), book)),
            Err(fault) => fault,
        };
        let Ok(card) = read_card(&bytes, "") else {
            return Err(FileError::of(&path)(fault));
        };

        let book = match card.embedded_book {
            Some(book) => Arc::unwrap_or_clone(book),
            None => Lorebook {
                name: card.name,
                ..Lorebook::default()
            },
        };
        Ok((BookPlace::in_card(&path), book))
    }

    /// The World Info file that a card links to. SillyTavern reads it in place of the book inside the card.
    pub fn linked_book(&self, card: &Path) -> Option<PathBuf> {
        let name = read_card(&files::read(card).ok()?, "").ok()?.linked_book?;
        let path = self.tavern().ok()?.file("worlds", &format!("{name}.json"));
        path.filter(|path| path.is_file())
    }

    /// Writes a World Info file with no entries, and returns its path.
    pub fn create_book(&self, name: &str) -> Result<PathBuf, FileError> {
        let path = self.tavern()?.new_file("worlds", name)?;
        export_new(&self.folders, &path, &blank_lorebook())?;
        Ok(path)
    }
}
