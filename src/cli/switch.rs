//! `enable` and `disable`.

use super::arguments::Options;
use super::{Failure, change, find_item, output};
use crate::model::Edit;

pub fn run(options: &Options, preset: String, items: &[String], on: bool) -> Result<(), Failure> {
    let file = change(&options.selection(preset)?, |file| {
        if file.is_built_in {
            let message = format!(
                "\"{}\" is built in, and has no file to change; save a copy from the app",
                file.saved.name
            );
            return Err(Failure::Refused(message));
        }
        items
            .iter()
            .map(|key| {
                Ok(Edit::Switch(
                    file.saved.items[find_item(&file.saved, key)?].id.clone(),
                    on,
                ))
            })
            .collect()
    })?;
    let silencers = file.saved.silencers();
    for key in items.iter().filter(|_| on) {
        if let Some(folder) = silencers[find_item(&file.saved, key)?] {
            output::tell(&format!(
                "note: \"{key}\" is on, but is not sent while the folder \"{}\" is off",
                file.saved.items[folder].id
            ));
        }
    }
    Ok(())
}
