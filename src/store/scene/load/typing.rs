//! Puts a text that is being typed straight into the loaded scene, so that a keystroke reads no file.
//!
//! This is only a shortcut. Whatever it declines, loading the scene again gives, and a test holds the two alike.

use std::path::Path;
use std::sync::Arc;

use super::LoadedScene;
use crate::formats::sillytavern::{NoteOwner, NotePart};
use crate::formats::with_line_ends_of;
use crate::model::CardField;
use crate::store::UnsavedFields;
use crate::store::fields::{SceneField, SceneFileKind};
use crate::store::files::resolved;

impl LoadedScene {
    /// Brings a scene that was loaded with the `old` edits up to the `new` ones. Returns false if it has to be loaded again.
    pub fn follow_edits(&mut self, old: &UnsavedFields, new: &UnsavedFields) -> bool {
        match new.only_change_since(old) {
            Some((path, field, text)) if !text.is_empty() => self.put(path, field, text).is_some(),
            _ => false,
        }
    }

    fn put(&mut self, path: &Path, field: &SceneField, text: &str) -> Option<()> {
        match field {
            SceneField::Card(field) => self.put_in_card(path, *field, text),
            SceneField::Entry(_) => self.put_entry(path, field, text),
            SceneField::Note(owner, NotePart::Text) => self.put_note(path, owner, text),
            _ => None,
        }
    }

    fn put_in_card(&mut self, path: &Path, field: CardField, text: &str) -> Option<()> {
        // A greeting is copied into a trial, and in a group it may name who speaks.
        let has_trial = !Arc::ptr_eq(&self.stored_chat, &self.scene.chat);
        let is_greeting = matches!(field, CardField::Greeting(_));
        if is_greeting && (has_trial || self.scene.characters.group.is_some()) {
            return None;
        }

        let member = only_index_of(path, self.places.cards.iter().map(AsRef::as_ref))?;
        let card = Arc::make_mut(&mut self.scene.characters.cards[member]);
        replace(card.fields.get_mut(&field)?, text)
    }

    fn put_entry(&mut self, path: &Path, field: &SceneField, json: &str) -> Option<()> {
        let index = only_index_of(path, self.places.books.iter().map(|place| &*place.path))?;
        let (_, shared) = &mut self.scene.books[index];
        let book = Arc::make_mut(shared);

        let slot = &field.slot()?.slot;
        let old = book.entries.iter_mut().find(|entry| entry.slot == *slot)?;
        let new = field.entry(json)?.read_in_place_of(old, &book.name);
        // These decide what notices the book has.
        let is_alike = (&new.decorator_lines, &new.keys, new.case_sensitive)
            == (&old.decorator_lines, &old.keys, old.case_sensitive);
        if !is_alike || new.content.is_empty() || old.content.is_empty() {
            return None;
        }
        *old = new;

        if self.places.books[index].kind == SceneFileKind::Card {
            let characters = &mut self.scene.characters;
            let card = Arc::make_mut(&mut characters.cards[characters.speaker]);
            card.embedded_book = Some(shared.clone());
        }
        Some(())
    }

    fn put_note(&mut self, path: &Path, owner: &NoteOwner, text: &str) -> Option<()> {
        let open = if owner.is_in_chat() {
            &self.places.chat
        } else {
            &self.places.settings
        };
        only_index_of(path, open.as_deref())?;

        let profile = &mut self.scene.profile;
        match owner {
            NoteOwner::Persona(avatar) if *avatar == profile.persona.avatar => {
                replace(&mut Arc::make_mut(profile).persona.description, text)
            }
            NoteOwner::DefaultNote => replace(Arc::make_mut(profile).note.text.as_mut()?, text),
            NoteOwner::ChatNote if Arc::ptr_eq(&self.stored_chat, &self.scene.chat) => {
                let chat = Arc::make_mut(&mut self.stored_chat);
                replace(chat.metadata.note.text.as_mut()?, text)?;
                self.scene.chat = self.stored_chat.clone();
                Some(())
            }
            _ => None,
        }
    }
}

/// The first text in an empty field may end a notice, so it is declined.
fn replace(old: &mut String, new: &str) -> Option<()> {
    if old.is_empty() {
        return None;
    }
    *old = with_line_ends_of(old, new);
    Some(())
}

/// Where a resolved path is among others, unless it is there twice.
fn only_index_of<'a>(path: &Path, among: impl IntoIterator<Item = &'a Path>) -> Option<usize> {
    let mut found = Vec::new();
    for (index, other) in among.into_iter().enumerate() {
        if resolved(other).as_deref() == Some(path) {
            found.push(index);
        }
    }

    match found[..] {
        [only] => Some(only),
        _ => None,
    }
}
