//! `card`: shows and changes a character card's fields.

use std::path::{Path, PathBuf};

use clap::Subcommand;

use super::editing::{save_scene_files, standard_input};
use super::{Failure, Invocation, output};
use crate::formats::sillytavern::card_field_keys;
use crate::javascript;
use crate::model::{Card, CardField};
use crate::store::cards::{card_notices, load_card};
use crate::store::fields::{SceneFileKind, field_of_card, put_talkativeness};
use crate::store::{Folders, SceneFile};

/// An alternate greeting's field is named by this and its number.
const GREETING: &str = "greeting_";
const TALKATIVENESS: &str = "talkativeness";

/// What `card` can show and set.
#[derive(Clone, Copy)]
pub enum CardValue {
    Text(CardField),
    Talkativeness,
}

#[derive(Subcommand)]
pub enum CardCommand {
    /// Print a card's fields, or one of them
    Show {
        /// A file, or with --tavern a name
        #[arg(value_name = "CARD")]
        file: PathBuf,
        #[arg(value_parser = parse_field)]
        field: Option<CardValue>,
    },
    /// Save standard input as one of its fields. The picture and everything else stay
    Set {
        /// A file, or with --tavern a name
        #[arg(value_name = "CARD")]
        file: PathBuf,
        /// As `card show` names it
        #[arg(value_parser = parse_field)]
        field: CardValue,
    },
}

pub fn run(invocation: &Invocation, command: CardCommand) -> Result<(), Failure> {
    let (CardCommand::Show { file, .. } | CardCommand::Set { file, .. }) = &command;
    let path = invocation.selection_without_preset()?.find_card(file)?;
    let card = load_card(&path)?;

    match command {
        CardCommand::Show {
            field: Some(field), ..
        } => output::print(&shown_value(&card, field)),
        CardCommand::Show { field: None, .. } => {
            for notice in card_notices(&path, &card, false) {
                output::tell(&format!("warning: {notice}"));
            }
            output::print(&shown(&card))
        }
        CardCommand::Set { field, .. } => set(&invocation.folders, &path, &card, field),
    }
}

fn shown_value(card: &Card, value: CardValue) -> String {
    match value {
        CardValue::Text(field) => format!("{}\n", output::prompt_text(card.field(field))),
        CardValue::Talkativeness => output::line(&javascript::print(card.talkativeness)),
    }
}

/// Every field that has a text, each under its name.
fn shown(card: &Card) -> String {
    let mut shown = output::line(&card.name);
    for (field, text) in &card.fields {
        if !text.is_empty() {
            let text = text.replace("\r\n", "\n");
            shown += &format!(
                "\n[{}]\n{}\n",
                field_name(*field),
                output::prompt_text(&text)
            );
        }
    }
    shown
}

fn set(folders: &Folders, path: &Path, card: &Card, value: CardValue) -> Result<(), Failure> {
    let file = SceneFile::open(path, SceneFileKind::Card, folders)?;

    let mut fields = file.saved.clone();
    let typed = standard_input()?;
    match value {
        CardValue::Text(field) => {
            fields.insert(field_of_card(&fields, card, field), typed.into());
        }
        CardValue::Talkativeness => put_talkativeness(&mut fields, &typed)?,
    }
    save_scene_files(folders, &[(file, fields)])
}

fn parse_field(name: &str) -> Result<CardValue, String> {
    if name == TALKATIVENESS {
        return Ok(CardValue::Talkativeness);
    }
    if let Some((field, _)) = card_field_keys().find(|(_, key)| *key == name) {
        return Ok(CardValue::Text(field));
    }
    if let Some(number) = name.strip_prefix(GREETING)
        && let Ok(number) = number.parse()
    {
        return Ok(CardValue::Text(CardField::Greeting(number)));
    }

    let keys: Vec<&str> = card_field_keys().map(|(_, key)| key).collect();
    Err(format!(
        "it is one of {}, {TALKATIVENESS}, or {GREETING}N for an alternate greeting",
        keys.join(", ")
    ))
}

/// The reverse of `parse_field`.
fn field_name(field: CardField) -> String {
    if let Some((_, key)) = card_field_keys().find(|(known, _)| *known == field) {
        return key.to_owned();
    }
    match field {
        CardField::Greeting(number) => format!("{GREETING}{number}"),
        _ => field.label().to_owned(),
    }
}
