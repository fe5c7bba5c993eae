//! A card, group, chat, lorebook or settings file as it is edited: in the app's buffers, and by the commands that set a field.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::entries::merge_entry;
use super::fields::{
    FieldChanges, Fields, SceneField, SceneFileKind, changes_between, with_changes,
};
use crate::formats::Fault;
use crate::merge::{Conflict, ConflictKey, merge_maps};
use crate::model::Refusal;
use crate::store::files::{self, FileError};
use crate::store::tavern::is_in_user_folder;
use crate::store::{
    BufferFile, ConflictAnswer, EarlierSave, Folders, OpenConflict, SaveError, SavePlan,
};

#[derive(Clone)]
pub struct SceneFile {
    pub path: PathBuf,
    /// What the path led to when it was read. The drafts go by this, even while the file is away.
    real_path: PathBuf,
    pub kind: SceneFileKind,
    is_sillytaverns: bool,
    pub saved: Fields,
    /// The file as we last read or wrote it.
    bytes: Arc<[u8]>,
    /// Saves are written as changes to this. It outlasts our own saves, so that undoing past one restores every byte.
    original: Arc<[u8]>,
    folders: Folders,
}

impl SceneFile {
    pub fn open(path: &Path, kind: SceneFileKind, folders: &Folders) -> Result<Self, FileError> {
        // A pipe can be read only once, and cannot be written.
        if files::is_input(path) && !path.is_file() {
            return Err(FileError::new(
                path,
                "it is not a plain file, so it cannot be changed",
            ));
        }

        let bytes: Arc<[u8]> = files::read(path)?.into();
        Ok(Self {
            path: path.to_owned(),
            real_path: path
                .canonicalize()
                .map_err(|error| FileError::io(path, "read", &error))?,
            kind,
            is_sillytaverns: kind == SceneFileKind::Settings || is_in_user_folder(path),
            saved: kind.read(&bytes).map_err(FileError::of(path))?,
            original: bytes.clone(),
            bytes,
            folders: folders.clone(),
        })
    }

    pub fn reopen(&self) -> Result<Self, FileError> {
        Self::open(&self.path, self.kind, &self.folders)
    }

    pub fn is_at(&self, path: &Path) -> bool {
        self.path == path || files::resolved(&self.path) == files::resolved(path)
    }

    /// What to tell whoever saves it, if it is one of SillyTavern's own files.
    pub fn overwrite_warning(&self) -> Option<String> {
        if !self.is_sillytaverns {
            return None;
        }
        let (name, when) = (
            self.path.file_name()?.display(),
            self.kind.overwritten_when(),
        );
        Some(format!(
            "If SillyTavern is open, reload its page, or it writes its old {name} back {when}."
        ))
    }

    /// A card's own tree has its drafts in the folder above.
    pub fn drafts_folder_of(path: &Path, folders: &Folders) -> PathBuf {
        folders.state_of("drafts", path).join(".fields")
    }

    /// `fields` as they would be read after a save. It refuses what the file cannot hold.
    pub fn as_stored(&self, fields: &Fields) -> Result<Fields, FileError> {
        let written = self
            .kind
            .write(&self.bytes, &changes_between(&self.saved, fields));
        let stored = written.and_then(|bytes| self.kind.read(&bytes));
        stored.map_err(FileError::of(&self.path))
    }

    /// Plans to write the fields that differ from those saved. The rest of the file stays as it is on disk.
    /// Returns the file as it will be then.
    pub fn plan_save(&self, plan: &mut SavePlan, fields: &Fields) -> Result<Self, FileError> {
        let changes = changes_between(&self.saved, fields);
        let Some(old) = plan.read(&self.path)? else {
            return Err(FileError::new(&self.path, "there is no such file"));
        };

        let on_disk = self.kind.read(&old).map_err(FileError::of(&self.path))?;
        if changes
            .keys()
            .any(|field| on_disk.get(field) != self.saved.get(field))
        {
            plan.note_outside_change(&self.path);
        }

        let original = if *old == *self.bytes {
            self.original.clone()
        } else {
            old.into()
        };
        let after = self.rewritten(original, &with_changes(&on_disk, &changes));
        let after = after.map_err(FileError::of(&self.path))?;
        plan.write(&self.path, after.bytes.to_vec())?;
        Ok(after)
    }

    fn rewritten(&self, original: Arc<[u8]>, fields: &Fields) -> Result<Self, Fault> {
        let changes = changes_between(&self.kind.read(&original)?, fields);
        let bytes = self.kind.write(&original, &changes)?;
        Ok(Self {
            original,
            ..self.with_bytes(&bytes)?
        })
    }

    fn with_bytes(&self, bytes: &[u8]) -> Result<Self, Fault> {
        Ok(Self {
            saved: self.kind.read(bytes)?,
            bytes: bytes.into(),
            ..self.clone()
        })
    }
}

impl BufferFile for SceneFile {
    type State = Fields;
    type Edit = FieldChanges;
    type Snapshot = Vec<(SceneField, Arc<str>)>;

    fn saved(&self) -> &Fields {
        &self.saved
    }

    fn save(&mut self, fields: &Fields) -> Result<(), SaveError> {
        let mut plan = SavePlan::new(&self.folders);
        let after = self.plan_save(&mut plan, fields)?;
        plan.run()?;

        *self = after;
        Ok(())
    }

    fn succeed(&mut self, earlier: &Self) {
        if self.bytes == earlier.bytes {
            self.original = earlier.original.clone();
        }
    }

    fn merge(sides: [&Fields; 3]) -> (Fields, Vec<OpenConflict<FieldChanges>>) {
        let mut contested = Vec::new();
        let mut merged = merge_maps(sides, |field, theirs| {
            contested.push((field.clone(), theirs.cloned()));
        });

        let mut conflicts = Vec::new();
        for (field, mut theirs) in contested {
            if let Some([with_mine, with_theirs]) = merge_entry(&field, sides) {
                merged.insert(field.clone(), with_mine);
                theirs = Some(with_theirs);
            }
            if merged.get(&field) == theirs.as_ref() {
                continue;
            }

            let shown = |text: Option<&Arc<str>>| field.readable(text.map_or("", |text| text));
            conflicts.push(OpenConflict::new(Conflict {
                key: ConflictKey::new(&field.label(), "value"),
                subject: format!("The {}", field.label_in([sides[1], sides[2]])),
                values: Some([shown(theirs.as_ref()), shown(merged.get(&field))]),
                take_theirs: FieldChanges::from([(field.clone(), theirs)]),
            }));
        }
        (merged, conflicts)
    }

    fn settle(
        mine: &Fields,
        open: &OpenConflict<FieldChanges>,
        answer: ConflictAnswer,
    ) -> Result<Fields, Refusal> {
        if answer.takes_theirs {
            Ok(with_changes(mine, &open.conflict.take_theirs))
        } else {
            Ok(mine.clone())
        }
    }

    fn drafts_folder(&self) -> PathBuf {
        Self::drafts_folder_of(&self.real_path, &self.folders)
    }

    fn snapshot(&self, fields: &Fields) -> Result<Self::Snapshot, FileError> {
        Ok(fields.clone().into_iter().collect())
    }

    fn restore(&self, snapshot: Self::Snapshot) -> Result<Self, Fault> {
        Ok(Self {
            saved: snapshot.into_iter().collect(),
            ..self.clone()
        })
    }

    /// The snapshots in the same folder are of a card's own tree.
    fn earlier_saves(&self) -> Vec<EarlierSave> {
        let mut saves = EarlierSave::all_in(&self.folders.state_of("saves", &self.path));
        saves.retain(EarlierSave::is_copy);
        saves
    }

    fn as_before(&self, save: &EarlierSave) -> Result<Self, FileError> {
        self.with_bytes(&files::read(&save.path)?)
            .map_err(FileError::of(&save.path))
    }
}

/// The edits of the scene's files that are not saved yet. The scene is loaded as if they were.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct UnsavedFields(BTreeMap<PathBuf, (SceneFileKind, FieldChanges)>);

impl UnsavedFields {
    pub fn add(&mut self, file: &SceneFile, fields: &Fields) {
        let changes = changes_between(&file.saved, fields);
        if !changes.is_empty()
            && let Some(path) = files::resolved(&file.path)
        {
            self.0.insert(path, (file.kind, changes));
        }
    }

    /// The file, the field and its new text, if these are the `old` edits with just that one made.
    pub(super) fn only_change_since(&self, old: &Self) -> Option<(&Path, &SceneField, &str)> {
        for (path, (_, changes)) in &old.0 {
            let (_, present) = self.0.get(path)?;
            if changes.keys().any(|field| !present.contains_key(field)) {
                return None;
            }
        }

        let mut found = Vec::new();
        for (path, (_, changes)) in &self.0 {
            for (field, text) in changes {
                if old.0.get(path).and_then(|(_, known)| known.get(field)) != Some(text) {
                    found.push((path.as_path(), field, text.as_deref()?));
                }
            }
        }
        match found[..] {
            [only] => Some(only),
            _ => None,
        }
    }

    /// The bytes that the file would have after a save.
    pub fn read(&self, path: &Path) -> Result<Vec<u8>, FileError> {
        self.applied_to(path, files::read(path)?)
    }

    /// `bytes` are the file's on disk.
    pub fn applied_to(&self, path: &Path, bytes: Vec<u8>) -> Result<Vec<u8>, FileError> {
        match files::resolved(path).and_then(|path| self.0.get(&path)) {
            Some((kind, changes)) => kind.write(&bytes, changes).map_err(FileError::of(path)),
            None => Ok(bytes),
        }
    }
}
