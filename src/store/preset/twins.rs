//! Twins are rows whose texts are in one file, through a link or because both name it. They always read alike.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::model::{ItemId, Preset};
use crate::store::save::disk;
use crate::store::{PresetFile, SaveError};

impl PresetFile {
    /// The ids of each set of twins.
    pub(super) fn find_twins(&self) -> Vec<Vec<ItemId>> {
        let home = self.home();
        let mut rows_by_file: BTreeMap<_, Vec<ItemId>> = BTreeMap::new();
        for item in self.saved.items.iter().filter(|item| !item.is_folder()) {
            if let Some(file) = &item.file
                && let Some(identity) = disk::identity(&home.join(file))
            {
                rows_by_file
                    .entry(identity)
                    .or_default()
                    .push(item.id.clone());
            }
        }
        rows_by_file
            .into_values()
            .filter(|ids| ids.len() > 1)
            .collect()
    }

    /// Where the step from `before` to `after` changed the text of a twin, gives the others that text too.
    pub fn with_twins_alike(&self, before: &Preset, mut after: Preset) -> Preset {
        for ids in &self.twins {
            let new_text = |id: &ItemId| {
                let (old, new) = (before.item(id)?, after.item(id)?);
                if old.text == new.text {
                    None
                } else {
                    Some(new.text.clone())
                }
            };
            let edited: Vec<Option<Arc<str>>> = ids.iter().map(new_text).collect();
            let Some(text) = edited.iter().flatten().next() else {
                continue;
            };

            for (id, own_edit) in ids.iter().zip(&edited) {
                if own_edit.is_none()
                    && let Some(row) = after.index_of(id)
                {
                    Arc::make_mut(&mut after.items[row]).text = text.clone();
                }
            }
        }
        after
    }

    /// Twins can still differ if they became twins after both were edited.
    pub(super) fn check_twins(&self, preset: &Preset) -> Result<(), SaveError> {
        for ids in &self.twins {
            let rows: Vec<_> = ids.iter().filter_map(|id| preset.item(id)).collect();
            if let Some(pair) = rows.windows(2).find(|pair| pair[0].text != pair[1].text) {
                return Err(SaveError::Refused(format!(
                    "not saved: \"{}\" and \"{}\" are kept in one file and now differ; edit one of them again",
                    pair[0].name, pair[1].name
                )));
            }
        }
        Ok(())
    }
}
