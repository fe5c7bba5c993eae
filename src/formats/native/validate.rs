//! Checks the words, ids and parents of a TOML preset, and names each mistake with its line.

use std::fmt::Display;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use strum::IntoEnumIterator;
use toml::Spanned;

use super::schema::{ItemTable, Word};
use crate::formats::Fault;
use crate::model::{Item, MAX_NESTING};

/// Holds a preset's text while it is read, to turn spans into lines and columns.
pub struct TomlReader<'a> {
    pub text: &'a str,
}

impl TomlReader<'_> {
    pub fn refuse<T, U>(&self, at: &Spanned<U>, message: impl Into<String>) -> Result<T, Fault> {
        Err(Fault::at(self.text, at.span().start, message))
    }

    /// The value that `word` names. The error lists all the names.
    pub fn among<T>(
        &self,
        word: &Word,
        choices: impl IntoIterator<Item = (impl Display, T)>,
    ) -> Result<T, Fault> {
        let mut names = Vec::new();
        for (name, value) in choices {
            let name = name.to_string();
            if name == *word.get_ref() {
                return Ok(value);
            }
            names.push(name);
        }

        let names = names.join(", ");
        self.refuse(
            word,
            format!("\"{word}\" is not known here; use one of: {names}"),
        )
    }

    /// The variant of an enum that `word` names.
    pub fn choice<T: IntoEnumIterator + Display>(&self, word: &Word) -> Result<T, Fault> {
        self.among(word, T::iter().map(|choice| (choice.to_string(), choice)))
    }

    pub fn optional<T: IntoEnumIterator + Display>(
        &self,
        word: &Option<Word>,
    ) -> Result<Option<T>, Fault> {
        word.as_ref().map(|word| self.choice(word)).transpose()
    }

    pub fn choices<T: IntoEnumIterator + Display>(
        &self,
        words: &Option<Vec<Word>>,
    ) -> Result<Option<Vec<T>>, Fault> {
        words
            .as_ref()
            .map(|words| words.iter().map(|word| self.choice(word)).collect())
            .transpose()
    }

    /// Whether a key is given whose only valid value is `expected`.
    pub fn is_given_as(&self, word: &Option<Word>, expected: &str) -> Result<bool, Fault> {
        match word {
            Some(word) => self.among(word, [(expected, true)]),
            None => Ok(false),
        }
    }

    pub fn check_unique<'w>(&self, ids: impl Iterator<Item = &'w Word>) -> Result<(), Fault> {
        let mut seen = FxHashSet::default();
        for id in ids {
            if id.get_ref().is_empty() {
                return self.refuse(id, "an id cannot be empty");
            }
            if !seen.insert(id.get_ref()) {
                return self.refuse(id, format!("duplicate id \"{id}\"; give each its own"));
            }
        }
        Ok(())
    }

    /// `items` are what `tables` were read as.
    pub fn check_parents(&self, tables: &[ItemTable], items: &[Arc<Item>]) -> Result<(), Fault> {
        let by_id: FxHashMap<&str, &Item> = items.iter().map(|item| (&*item.id, &**item)).collect();

        for (item, table) in items.iter().zip(tables) {
            if let Some(parent) = &table.parent {
                self.check_parent(item, parent, &by_id)?;
            }
        }

        for (item, table) in items.iter().zip(tables) {
            if ancestors(item, &by_id).count() > MAX_NESTING {
                let id = &table.id;
                let message = format!(
                    "\"{id}\" is more than {MAX_NESTING} folders deep, or its parents form a cycle"
                );
                return self.refuse(id, message);
            }
        }
        Ok(())
    }

    fn check_parent(
        &self,
        item: &Item,
        parent: &Word,
        by_id: &FxHashMap<&str, &Item>,
    ) -> Result<(), Fault> {
        let id = &item.id;
        let Some(found) = by_id.get(parent.get_ref().as_str()) else {
            let message = format!(
                "the parent \"{parent}\" of \"{id}\" is missing; add a folder with that id"
            );
            return self.refuse(parent, message);
        };

        if !found.is_folder() {
            let message = format!(
                "the parent \"{parent}\" of \"{id}\" is not a folder; give it kind = \"folder\""
            );
            return self.refuse(parent, message);
        }
        if ancestors(item, by_id).any(|ancestor| ancestor.id == *id) {
            let message = format!(
                "\"{id}\" is inside itself, through \"{parent}\": its parents form a cycle"
            );
            return self.refuse(parent, message);
        }
        Ok(())
    }
}

/// The folders around `item`, innermost first. It stops one past the limit, because parents may form a cycle.
fn ancestors<'p>(
    item: &'p Item,
    by_id: &FxHashMap<&str, &'p Item>,
) -> impl Iterator<Item = &'p Item> {
    let parent_of = |item: &&Item| by_id.get(&**item.parent.as_ref()?).copied();
    std::iter::successors(Some(item), parent_of)
        .skip(1)
        .take(MAX_NESTING + 1)
}
