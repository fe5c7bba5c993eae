//! A preset in a buffer: how it is merged, and how it is kept in drafts and earlier saves.

use std::path::PathBuf;
use std::sync::Arc;

use super::container;
use crate::formats::Fault;
use crate::merge::{merge_presets, share_unchanged_parts};
use crate::model::{Edit, Field, ItemId, Preset, Refusal};
use crate::store::files::{self, FileError};
use crate::store::state::snapshot::{self, Snapshot};
use crate::store::{BufferFile, ConflictAnswer, EarlierSave, OpenConflict, PresetFile, SaveError};

impl BufferFile for PresetFile {
    type State = Preset;
    type Edit = Edit;
    type Snapshot = Snapshot;

    fn saved(&self) -> &Preset {
        &self.saved
    }

    fn save(&mut self, preset: &Preset) -> Result<(), SaveError> {
        PresetFile::save(self, preset)
    }

    fn succeed(&mut self, earlier: &Self) {
        self.redirected = earlier.redirected.clone();
        self.generation = earlier.generation;

        let is_same_document = self.text == earlier.text
            && self.path == earlier.path
            && self.document.manager == earlier.document.manager
            // The list of a collection's files does not say which of them could be read.
            && !self.is_collection();
        if is_same_document {
            self.document = earlier.document.clone();
            self.saved = with_texts_of(earlier.saved.clone(), &self.saved);
        } else {
            self.generation += 1;
            self.keep_attachments([&earlier.text, &earlier.document.file.text]);
            share_unchanged_parts(&mut self.saved, &earlier.saved);
        }
        self.take_over_includes(earlier);
    }

    /// Where both sides changed a text, mine stays in use and theirs becomes a variant, so that neither is lost.
    fn merge([base, mine, theirs]: [&Preset; 3]) -> (Preset, Vec<OpenConflict<Edit>>) {
        let (mut preset, conflicts) = merge_presets(base, mine, theirs);
        let mut conflicts: Vec<_> = conflicts.into_iter().map(OpenConflict::new).collect();

        for open in &mut conflicts {
            if let Edit::Set(id, Field::Text(text) | Field::Override(Some(text))) =
                &open.conflict.take_theirs
                && let Ok((name, kept)) = with_variant(&preset, id, "from the file", text)
            {
                preset = kept;
                open.kept_as = Some((id.clone(), name));
            }
        }
        (preset, conflicts)
    }

    fn settle(
        mine: &Preset,
        open: &OpenConflict<Edit>,
        answer: ConflictAnswer,
    ) -> Result<Preset, Refusal> {
        let mut preset = mine.clone();
        if answer.takes_theirs {
            preset = preset.edited([open.conflict.take_theirs.clone()])?;
        }

        let Some((id, name)) = &open.kept_as else {
            return Ok(preset);
        };
        // An undo may have taken the variant away already.
        let has_variant = preset
            .item(id)
            .is_some_and(|item| item.variants.contains_key(name));
        if has_variant && (answer.takes_theirs || !answer.keeps_other) {
            preset = preset.edited([Edit::DropVariant(id.clone(), name.clone())])?;
        }
        if answer.takes_theirs
            && answer.keeps_other
            && let Some(item) = mine.item(id)
        {
            (_, preset) = with_variant(&preset, id, "mine", item.editable_text())?;
        }
        Ok(preset)
    }

    fn drafts_folder(&self) -> PathBuf {
        self.state_folder("drafts")
    }

    fn snapshot(&self, preset: &Preset) -> Result<Snapshot, FileError> {
        let text = if *preset == self.saved {
            self.text.to_string()
        } else {
            self.written(preset)?
        };
        Ok(Snapshot::of(text, preset))
    }

    fn restore(&self, snapshot: Snapshot) -> Result<Self, Fault> {
        let (saved, document) = snapshot.restore(&self.document)?;
        Ok(Self {
            text: document.file.text.as_str().into(),
            document: Arc::new(document),
            saved: self.with_includes(saved),
            ..self.clone()
        })
    }

    fn earlier_saves(&self) -> Vec<EarlierSave> {
        EarlierSave::all_in(&self.state_folder("saves"))
    }

    fn as_before(&self, save: &EarlierSave) -> Result<Self, FileError> {
        let snapshot = if save.is_copy() {
            let text = container::text_in(&files::read(&save.path)?, &self.document);
            Snapshot::of(text.map_err(FileError::of(&save.path))?, &self.saved)
        } else {
            snapshot::load(&save.path)?
        };
        self.restore(snapshot).map_err(FileError::of(&save.path))
    }
}

impl PresetFile {
    /// Gives a pack the files that a draft had added to it.
    pub fn keep_attachments_of_draft(&mut self, base: &Self, edited: &Self) {
        self.keep_attachments([&base.text, &edited.text]);
    }
}

/// `preset`, with the texts that `fresh` has read from other files.
fn with_texts_of(mut preset: Preset, fresh: &Preset) -> Preset {
    let indices = fresh.indices();
    for item in &mut preset.items {
        let Some(&index) = indices.get(&*item.id) else {
            continue;
        };

        let read = &fresh.items[index];
        if read.text != item.text || read.override_text != item.override_text {
            let item = Arc::make_mut(item);
            item.text = read.text.clone();
            item.override_text = read.override_text.clone();
        }
    }
    preset
}

/// Adds a variant under a free name like `wanted`. Returns that name too.
fn with_variant(
    preset: &Preset,
    id: &ItemId,
    wanted: &str,
    text: &str,
) -> Result<(String, Preset), Refusal> {
    let item = preset.item(id).ok_or(Refusal::new("that item is gone"))?;
    let is_usable = |name: &str| match item.variants.get(name) {
        Some(kept) => **kept == *text,
        None => item.variant_in_use() != name,
    };

    let mut name = wanted.to_owned();
    let mut number = 1;
    while !is_usable(&name) {
        number += 1;
        name = format!("{wanted} {number}");
    }

    let mut variants = item.variants.clone();
    variants.insert(name.clone(), text.into());
    let preset = preset.edited([Edit::Set(id.clone(), Field::Variants(variants))])?;
    Ok((name, preset))
}
