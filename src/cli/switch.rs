//! `enable` and `disable`: switch items in the preset's file.

use clap::Args;

use super::editing::{edit_preset, find_item};
use super::{Failure, Invocation, output};
use crate::model::Edit;
use crate::store::PresetFile;

#[derive(Args)]
pub struct SwitchArgs {
    preset: String,
    /// Ids, or names that only one item has
    #[arg(required = true, value_name = "ITEM")]
    items: Vec<String>,
}

pub fn run(invocation: &Invocation, args: SwitchArgs, on: bool) -> Result<(), Failure> {
    let selection = invocation.selection(&args.preset)?;
    let file = edit_preset(&selection, |file| switch_edits(file, &args.items, on))?;
    if !on {
        return Ok(());
    }

    let silencers = file.saved.silencers();
    for key in &args.items {
        if let Some(folder) = silencers[find_item(&file.saved, key)?] {
            output::tell(&format!(
                "note: \"{key}\" is on, but is not sent while the folder \"{}\" is off",
                file.saved.items[folder].id
            ));
        }
    }
    Ok(())
}

fn switch_edits(file: &PresetFile, keys: &[String], on: bool) -> Result<Vec<Edit>, Failure> {
    let preset = &file.saved;
    if file.is_built_in {
        return Err(Failure::Refused(format!(
            "\"{}\" is built in, and has no file to change; save a copy from the app",
            preset.name
        )));
    }

    let mut edits = Vec::new();
    for key in keys {
        let item = &preset.items[find_item(preset, key)?];
        edits.push(Edit::Switch(item.id.clone(), on));
    }
    Ok(edits)
}
