//! `lore`: lists, shows and changes the entries of a lorebook, in a file of its own or inside a card.

use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use serde_json::{Map, Value, json};

use super::editing::{save_scene_files, standard_input};
use super::{Failure, Invocation, output};
use crate::formats::sillytavern::lorebook::{LORE_FIELDS, LoreField, StoredEntry};
use crate::model::{LoreEntry, Lorebook, Refusal};
use crate::store::entries::{BookPlace, add_entry, book_notices, change_entry, entry_in};
use crate::store::fields::{Fields, SceneFileKind};
use crate::store::{FileError, SceneFile, Selection};

/// Titles that are wider do not push the keys of the other rows along.
const TITLE_WIDTH: usize = 32;

#[derive(Args)]
pub struct BookArgs {
    /// A lorebook or a card: a file, or with --tavern a name
    #[arg(value_name = "BOOK")]
    file: PathBuf,
}

#[derive(Subcommand)]
pub enum LoreCommand {
    /// List a lorebook's entries: uid, switch, title and keys
    List {
        #[command(flatten)]
        book: BookArgs,
        #[arg(long)]
        json: bool,
    },
    /// Print its entries, one of them, or one field of that
    Show {
        #[command(flatten)]
        book: BookArgs,
        /// As `lore list` gives it, or a title
        uid: Option<String>,
        #[arg(value_parser = parse_field)]
        field: Option<&'static LoreField>,
    },
    /// Change one field of an entry. Everything else in the file stays
    Set {
        #[command(flatten)]
        book: BookArgs,
        /// As `lore list` gives it, or a title
        uid: String,
        /// content, title, keys, enabled, position, order, or another that `lore list --json` names
        #[arg(value_parser = parse_field)]
        field: &'static LoreField,
        /// [default: standard input]
        #[arg(allow_negative_numbers = true)]
        value: Option<String>,
    },
    /// Add an entry with no keys and no text, and print its uid
    Add {
        #[command(flatten)]
        book: BookArgs,
        title: Option<String>,
    },
    /// Delete entries
    Remove {
        #[command(flatten)]
        book: BookArgs,
        #[arg(required = true, value_name = "UID")]
        uids: Vec<String>,
    },
    /// Start a lorebook, in the --tavern folder if there is one
    New {
        /// A name, or a path that ends in .json
        name: String,
    },
}

pub fn run(invocation: &Invocation, command: LoreCommand) -> Result<(), Failure> {
    let selection = &invocation.selection_without_preset()?;
    let open = |book: BookArgs| OpenBook::open(selection, &book.file);

    match command {
        LoreCommand::List { book, json: true } => open(book)?.print_json(),
        LoreCommand::List { book, json: false } => open(book)?.list(),
        LoreCommand::Show { book, uid, field } => open(book)?.show(uid.as_deref(), field),
        LoreCommand::Set {
            book,
            uid,
            field,
            value,
        } => open(book)?.set(&uid, field, value),
        LoreCommand::Add { book, title } => open(book)?.add(title.as_deref().unwrap_or("")),
        LoreCommand::Remove { book, uids } => open(book)?.remove(&uids),
        LoreCommand::New { name } => {
            output::print_path(&selection.create_book(&name).map_err(Failure::refused)?)
        }
    }
}

struct OpenBook<'a> {
    selection: &'a Selection,
    place: BookPlace,
    book: Lorebook,
    file: SceneFile,
}

impl<'a> OpenBook<'a> {
    fn open(selection: &'a Selection, given: &Path) -> Result<Self, Failure> {
        let (place, book) = selection.load_book(given)?;
        if place.kind == SceneFileKind::Card
            && let Some(linked) = selection.linked_book(&place.path)
        {
            output::tell(&format!(
                "warning: this is the book inside the card, and SillyTavern sends {} in its place",
                linked.display()
            ));
        }

        Ok(Self {
            file: SceneFile::open(&place.path, place.kind, &selection.folders)?,
            selection,
            place,
            book,
        })
    }

    /// By its uid, or else by its title.
    fn find(&self, wanted: &str) -> Result<&LoreEntry, Failure> {
        let entries = self.book.entries.iter();
        let mut found: Vec<_> = entries
            .clone()
            .filter(|entry| entry.uid == wanted)
            .collect();
        if found.is_empty() {
            found.extend(entries.filter(|entry| entry.title == wanted));
        }

        let cause = match found[..] {
            [only] => return Ok(only),
            [] => format!("it has no entry \"{wanted}\"; `promptree lore list` lists them"),
            _ => format!(
                "several entries go by \"{wanted}\"; use a uid or a title that only one has"
            ),
        };
        Err(FileError::new(&self.place.path, cause).into())
    }

    fn stored(&self, entry: &LoreEntry) -> Result<StoredEntry, Failure> {
        Ok(entry_in(&self.file.saved, &self.place.field_of(entry))?)
    }

    fn tell_notices(&self) {
        for notice in book_notices(&self.place.path, &self.book) {
            output::tell(&format!("warning: {notice}"));
        }
    }

    fn list(&self) -> Result<(), Failure> {
        self.tell_notices();
        let entries = &self.book.entries;
        let uids = output::aligned(entries.iter().map(|entry| &entry.uid), TITLE_WIDTH);
        let titles = output::aligned(entries.iter().map(|entry| &entry.title), TITLE_WIDTH);

        let mut text = String::new();
        for ((entry, uid), title) in entries.iter().zip(uids).zip(titles) {
            let switch = if entry.disabled { "[ ]" } else { "[x]" };
            let keys = if entry.constant {
                "(constant)".to_owned()
            } else {
                entry.keys.join(", ")
            };
            text += &output::line(format!("{uid}  {switch} {title}  {keys}").trim_end());
        }
        output::print(&text)
    }

    /// Each field is the text that `show` prints for it.
    fn print_json(&self) -> Result<(), Failure> {
        self.tell_notices();

        let mut rows = Vec::new();
        for entry in &self.book.entries {
            let stored = self.stored(entry)?;
            let mut row = Map::from_iter([("uid".to_owned(), Value::from(&*entry.uid))]);
            for field in &LORE_FIELDS {
                row.insert(field.name.to_owned(), stored.get(field).into());
            }
            rows.push(row);
        }
        output::print_json(&json!({ "name": self.book.name, "entries": rows }))
    }

    fn show(&self, uid: Option<&str>, field: Option<&LoreField>) -> Result<(), Failure> {
        let text = match (uid, field) {
            (Some(uid), Some(field)) => self.stored(self.find(uid)?)?.get(field),
            (Some(uid), None) => self.stored(self.find(uid)?)?.description(),
            (None, _) => {
                self.tell_notices();
                let mut sections = Vec::new();
                for entry in &self.book.entries {
                    sections.push(format!(
                        "[{}]\n{}",
                        entry.uid,
                        self.stored(entry)?.description()
                    ));
                }
                sections.join("\n\n")
            }
        };
        output::print(&format!("{}\n", output::prompt_text(&text)))
    }

    fn set(&self, uid: &str, field: &LoreField, value: Option<String>) -> Result<(), Failure> {
        let entry = self.place.field_of(self.find(uid)?);
        let value = match value {
            Some(value) => value.replace("\r\n", "\n"),
            None => standard_input()?,
        };

        let mut fields = self.file.saved.clone();
        change_entry(&mut fields, &entry, |entry| entry.set(field, &value)).map_err(
            |Refusal(reason)| Failure::refused(FileError::new(&self.place.path, reason)),
        )?;
        self.save(fields)
    }

    fn add(&self, title: &str) -> Result<(), Failure> {
        let mut fields = self.file.saved.clone();
        let slot = add_entry(&mut fields, self.place.layout);
        change_entry(&mut fields, &slot.clone().into(), |entry| {
            entry.set(LoreField::TITLE, title)
        })?;

        self.save(fields)?;
        output::print(&output::line(slot.slot.trim_start_matches('#')))
    }

    fn remove(&self, uids: &[String]) -> Result<(), Failure> {
        let mut fields = self.file.saved.clone();
        for uid in uids {
            fields.remove(&self.place.field_of(self.find(uid)?));
        }
        self.save(fields)
    }

    fn save(&self, fields: Fields) -> Result<(), Failure> {
        save_scene_files(&self.selection.folders, &[(self.file.clone(), fields)])
    }
}

fn parse_field(name: &str) -> Result<&'static LoreField, String> {
    LoreField::named(name).ok_or_else(|| {
        let names: Vec<&str> = LORE_FIELDS.iter().map(|field| field.name).collect();
        format!("it is one of {}", names.join(", "))
    })
}
