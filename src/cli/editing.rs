//! What the commands that change a preset, a card, a group or a lorebook share.

use super::{Failure, output};
use crate::formats::markdown;
use crate::model::{Edit, Preset};
use crate::store::fields::Fields;
use crate::store::{
    Folders, PresetFile, STANDARD_INPUT, SaveError, SavePlan, SceneFile, Selection, read_text,
};

/// A text that is to be saved, read as a markdown file is.
pub fn standard_input() -> Result<String, Failure> {
    Ok(markdown::read(&read_text(STANDARD_INPUT.as_ref())?))
}

/// Finds an item's index by its id, or by a name that only it has.
pub fn find_item(preset: &Preset, key: &str) -> Result<usize, Failure> {
    let found = preset.lookup(key);
    let ids: Vec<&str> = found.iter().map(|item| &*item.id).collect();

    match ids[..] {
        [id] => Ok(preset.index_of(id).unwrap_or_default()),
        [] => Err(Failure::Unusable(format!(
            "\"{}\" has no item \"{key}\"; `promptree tree` lists them",
            preset.name
        ))),
        _ => Err(Failure::Unusable(format!(
            "several items are named \"{key}\"; use one of their ids: {}",
            ids.join(", ")
        ))),
    }
}

/// Opens, edits and saves, and starts again if another program saved in between.
pub fn edit_preset(
    selection: &Selection,
    edits: impl Fn(&PresetFile) -> Result<Vec<Edit>, Failure>,
) -> Result<PresetFile, Failure> {
    const ATTEMPTS: usize = 50;
    let mut attempts = 1;

    loop {
        let mut file = selection.open_preset()?;
        let edited = file.saved.edited(edits(&file)?)?;

        match file.save(&edited) {
            Ok(()) => return Ok(file),
            Err(SaveError::ChangedOutside(_)) if attempts < ATTEMPTS => attempts += 1,
            Err(error) => return Err(error.into()),
        }
    }
}

/// Saves all of these files, or none.
pub fn save_scene_files(folders: &Folders, edited: &[(SceneFile, Fields)]) -> Result<(), Failure> {
    let mut plan = SavePlan::new(folders);
    for (file, fields) in edited {
        file.plan_save(&mut plan, fields)
            .map_err(Failure::refused)?;
    }

    let (first, _) = &edited[0];
    plan.run()
        .map_err(|error| Failure::refused(error.at(&first.path)))?;

    for (file, fields) in edited {
        if *fields != file.saved
            && let Some(warning) = file.overwrite_warning()
        {
            output::tell(&format!("note: {warning}"));
        }
    }
    Ok(())
}
