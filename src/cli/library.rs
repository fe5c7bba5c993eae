//! `library`, and which preset a command takes when it is given none.

use std::path::PathBuf;

use clap::Subcommand;
use serde_json::{Value, json};

use super::arguments::Options;
use super::chat::{print_path, refused};
use super::{Failure, output};
use crate::store::catalog::suggested_preset;
use crate::store::{Library, ListedPreset, Selection};
use crate::visible;

#[derive(Subcommand)]
pub enum Command {
    /// List the presets that go by name: the --tavern folder's, the library's and the built-in ones
    List {
        #[arg(long)]
        json: bool,
    },
    /// Start a preset in the library
    New { name: String },
    /// Copy a preset's file into the library
    Add {
        file: String,
        /// [default: the file's]
        name: Option<String>,
    },
    /// Write a copy to share, with its overrides folded in, and warn of secrets in it
    Export {
        preset: String,
        /// A new file, or a folder
        #[arg(value_name = "OUT", default_value = ".")]
        to: PathBuf,
        /// Empty its passwords, keys, headers and addresses
        #[arg(long)]
        strip_secrets: bool,
    },
    /// Rename a preset. Its overrides and pins follow it
    Rename { preset: String, name: String },
    /// Copy a preset and its overrides, into the library
    Duplicate {
        preset: String,
        /// [default: its name and "copy"]
        name: Option<String>,
    },
    /// Put a preset and its overrides aside
    Remove { preset: String },
    /// Undo a removal
    #[command(visible_alias = "undo")]
    Restore {
        /// [default: the one that was removed last]
        name: Option<String>,
    },
}

pub fn run(options: &Options, command: Command) -> Result<(), Failure> {
    let selection = options.selection(String::new())?;
    let library: Library = selection.library();
    let open = |preset: String| {
        Selection {
            preset,
            ..selection.clone()
        }
        .open_preset()
    };
    let written = match command {
        Command::List { json } => return list(&library.presets()?, json),
        Command::New { name } => library.create(&name),
        Command::Add { file, name } => library.add(&open(file)?, name.as_deref()),
        Command::Export {
            preset,
            to,
            strip_secrets,
        } => open(preset)?
            .export(&to, strip_secrets)
            .map(|(path, remarks)| {
                remarks.iter().for_each(|remark| {
                    output::tell(&format!("warning: {}: {remark}", path.display()))
                });
                path
            }),
        Command::Rename { preset, name } => library.rename(&open(preset)?, &name),
        Command::Duplicate { preset, name } => {
            let file = open(preset)?;
            library.add(
                &file,
                Some(&name.map_or_else(|| library.name_for_copy(&file), Ok)?),
            )
        }
        Command::Remove { preset } => {
            let removed = match open(preset) {
                Ok(file) => library.remove(&file),
                Err(error) => library.remove_unreadable(error),
            };
            let name = removed.map_err(refused)?.name;
            output::tell(&format!(
                "removed \"{name}\"; `promptree library restore` brings it back"
            ));
            return Ok(());
        }
        Command::Restore { name } => {
            let mut removals = library.removed()?.into_iter();
            let found =
                removals.find(|removal| name.as_ref().is_none_or(|name| *name == removal.name));
            let which = name.map_or(String::new(), |name| format!(" named \"{name}\""));
            library.restore(&found.ok_or(Failure::Refused(format!(
                "no preset{which} has been removed"
            )))?)
        }
    };
    print_path(&written.map_err(refused)?)
}

fn list(presets: &[ListedPreset], as_json: bool) -> Result<(), Failure> {
    let path = |listed: &ListedPreset| {
        listed
            .path
            .as_ref()
            .map(|path| path.to_string_lossy().into_owned())
    };
    if as_json {
        let row = |listed: &ListedPreset| json!({ "name": listed.name, "source": listed.source.to_string(), "path": path(listed) });
        return output::print(&output::json(
            &json!({ "presets": presets.iter().map(row).collect::<Value>() }),
        ));
    }
    let line = |listed: &ListedPreset| {
        format!(
            "{:<12} {}\n",
            listed.source.to_string(),
            visible::line(&listed.name)
        )
    };
    output::print(&presets.iter().map(line).collect::<String>())
}

/// The preset that was named; else the one that the scene calls for.
pub fn preset_for(options: &Options, named: Option<String>) -> Result<String, Failure> {
    if let Some(named) = named {
        return Ok(named);
    }
    let selection = options.selection(String::new())?;
    let absent =
        "give a PRESET; none is pinned to the --chat, or named like the --card or the --group";
    let found = suggested_preset(&selection.library(), &selection.open_scene()?)?
        .ok_or(Failure::Unusable(absent.to_owned()))?;
    output::tell(&format!(
        "note: using {}, since {}",
        found.preset, found.why
    ));
    Ok(found.preset)
}
