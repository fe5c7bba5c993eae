//! `library`, and which preset a command takes when it is given none.

use std::path::{Path, PathBuf};

use clap::Subcommand;
use serde_json::json;

use super::{Failure, Invocation, output};
use crate::store::catalog::suggested_preset;
use crate::store::{Library, ListedPreset, PresetFile, Selection};

#[derive(Subcommand)]
pub enum LibraryCommand {
    /// List the presets that go by name: the --tavern folder's, the library's and the built-in ones
    List {
        #[arg(long)]
        json: bool,
    },
    /// Start a preset in the library
    New {
        name: String,
        /// Make it a SillyTavern preset, in the --tavern folder if there is one. So does a NAME that ends in .json
        #[arg(long)]
        sillytavern: bool,
    },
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

pub fn run(invocation: &Invocation, command: LibraryCommand) -> Result<(), Failure> {
    let selection = invocation.selection_without_preset()?;
    let library = selection.library();
    let open = |preset: &str| selection.with_preset(preset).open_preset();

    let written = match command {
        LibraryCommand::List { json: true } => return print_json(&library.presets()?),
        LibraryCommand::List { json: false } => return print_list(&library.presets()?),
        LibraryCommand::New { name, sillytavern } if sillytavern || name.ends_with(".json") => {
            library.create_for_sillytavern(&name)
        }
        LibraryCommand::New { name, .. } => library.create(&name),
        LibraryCommand::Add { file, name } => library.add(&open(&file)?, name.as_deref()),
        LibraryCommand::Export {
            preset,
            to,
            strip_secrets,
        } => return export(&open(&preset)?, &to, strip_secrets),
        LibraryCommand::Rename { preset, name } => library.rename(&open(&preset)?, &name),
        LibraryCommand::Duplicate { preset, name } => {
            let file = open(&preset)?;
            let name = match name {
                Some(name) => name,
                None => library.name_for_copy(&file)?,
            };
            library.add(&file, Some(&name))
        }
        LibraryCommand::Remove { preset } => return remove(&selection.with_preset(&preset)),
        LibraryCommand::Restore { name } => return restore(&library, name.as_deref()),
    };
    output::print_path(&written.map_err(Failure::refused)?)
}

fn print_json(presets: &[ListedPreset]) -> Result<(), Failure> {
    let mut rows = Vec::new();
    for preset in presets {
        rows.push(json!({
            "name": preset.name,
            "source": preset.source.to_string(),
            "path": preset.path.as_deref().map(Path::to_string_lossy),
        }));
    }
    output::print_json(&json!({ "presets": rows }))
}

fn print_list(presets: &[ListedPreset]) -> Result<(), Failure> {
    let mut text = String::new();
    for preset in presets {
        let source = preset.source.to_string();
        text += &output::line(&format!("{source:<12} {}", preset.name));
    }
    output::print(&text)
}

fn export(file: &PresetFile, to: &Path, strip_secrets: bool) -> Result<(), Failure> {
    let (path, remarks) = file.export(to, strip_secrets).map_err(Failure::refused)?;
    for remark in remarks {
        output::tell(&format!("warning: {}: {remark}", path.display()));
    }
    output::print_path(&path)
}

fn remove(selection: &Selection) -> Result<(), Failure> {
    let library = selection.library();
    let removed = match selection.open_preset() {
        Ok(file) => library.remove(&file),
        Err(error) => library.remove_unreadable(error),
    };

    let name = removed.map_err(Failure::refused)?.name;
    output::tell(&format!(
        "removed \"{name}\"; `promptree library restore` brings it back"
    ));
    Ok(())
}

fn restore(library: &Library, name: Option<&str>) -> Result<(), Failure> {
    let removed = library.removed()?;
    let found = match name {
        Some(name) => removed.iter().find(|preset| preset.name == name),
        None => removed.first(),
    };

    match (found, name) {
        (Some(preset), _) => {
            output::print_path(&library.restore(preset).map_err(Failure::refused)?)
        }
        (None, Some(name)) => Err(Failure::Refused(format!(
            "no preset named \"{name}\" has been removed"
        ))),
        (None, None) => Err(Failure::refused("no preset has been removed")),
    }
}

/// The preset that was named, or else the one that the scene calls for.
pub fn named_or_suggested(
    invocation: &Invocation,
    named: Option<String>,
) -> Result<String, Failure> {
    if let Some(named) = named {
        return Ok(named);
    }

    let selection = invocation.selection_without_preset()?;
    let Some(found) = suggested_preset(&selection.library(), &selection.open_scene()?)? else {
        return Err(Failure::unusable(
            "give a PRESET; none is pinned to the --chat, or named like the --card or the --group",
        ));
    };

    output::tell(&format!(
        "note: using {}, since {}",
        found.preset, found.why
    ));
    Ok(found.preset)
}
