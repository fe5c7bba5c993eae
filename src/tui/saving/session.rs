//! The preset being edited: its file, its unsaved state, and the way back.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::formats::Document;
use crate::merge::{Conflict, merge_presets};
use crate::model::{Edit, Field, ItemId, Preset, Refusal};
use crate::store::PresetFile;

const MAX_STEPS: usize = 10_000;

/// Where the user was, for undo to return to.
#[derive(Clone, Default)]
pub struct Bookmark {
    pub row: ItemId,
    pub selected: Vec<ItemId>,
    pub caret: usize,
}

struct Step {
    preset: Preset,
    bookmark: Bookmark,
    label: String,
    /// How many outside changes `preset` already holds.
    seen: usize,
    /// The text that it was to be written in, good for one generation of the file.
    document: (u64, Arc<Document>),
}

/// A conflict that waits for an answer.
#[derive(Clone)]
pub struct Question {
    pub conflict: Conflict,
    /// For a text: its item, and the variant in which their text is kept meanwhile.
    pub kept_as: Option<(ItemId, String)>,
    pub was_asked: bool,
}

pub struct Session {
    pub file: PresetFile,
    pub preset: Preset,
    /// Rises whenever `preset` or `file` changes.
    pub revision: u64,
    pub questions: Vec<Question>,
    /// The preset as `--state` opened it. That is a way of looking, and no work to be saved.
    pub opened_as: Option<Preset>,
    /// The file as it was before the oldest open question arose.
    before_conflict: Option<PresetFile>,
    undo: Vec<Step>,
    redo: Vec<Step>,
    /// What the file was before and after each change from outside. Undo takes back only the user's own edits.
    outside: Vec<[Preset; 2]>,
}

impl Session {
    pub fn new(file: PresetFile) -> Self {
        Self {
            preset: file.saved.clone(),
            file,
            revision: 0,
            questions: Vec::new(),
            opened_as: None,
            before_conflict: None,
            undo: Vec::new(),
            redo: Vec::new(),
            outside: Vec::new(),
        }
    }

    pub fn is_dirty(&self) -> bool {
        self.preset != self.file.saved
    }

    /// What a draft has to hold. One made during a conflict starts from before it, so that it is asked about again.
    pub fn unsaved_work(&self) -> Option<(&PresetFile, &Preset)> {
        let base = self
            .before_conflict
            .as_ref()
            .filter(|_| !self.questions.is_empty())
            .unwrap_or(&self.file);
        (self.is_dirty() && self.opened_as.as_ref() != Some(&self.preset))
            .then_some((base, &self.preset))
    }

    /// Makes `preset` the present state, as one step that can be undone.
    pub fn advance(&mut self, preset: Preset, label: &str, bookmark: Bookmark) {
        if preset != self.preset {
            let before = self.swap(preset, label.to_owned(), bookmark);
            self.undo.push(before);
            self.undo.drain(..self.undo.len().saturating_sub(MAX_STEPS));
            self.redo.clear();
        }
    }

    /// Makes `preset` the present state, as part of the last step.
    pub fn amend(&mut self, preset: Preset) {
        self.preset = preset;
        self.revision += 1;
    }

    /// Takes the last step back as if it had never been made.
    pub fn retract(&mut self) {
        if let Some(step) = self.undo.pop() {
            self.amend(step.preset);
        }
    }

    fn swap(&mut self, preset: Preset, label: String, bookmark: Bookmark) -> Step {
        self.revision += 1;
        Step {
            preset: std::mem::replace(&mut self.preset, preset),
            bookmark,
            label,
            seen: self.outside.len(),
            document: (self.file.generation, self.file.document.clone()),
        }
    }

    /// Undoes or redoes a step. Returns what it was, and where the user was then.
    pub fn travel(&mut self, back: bool, bookmark: Bookmark) -> Option<(String, Bookmark)> {
        let step = if back {
            self.undo.pop()
        } else {
            self.redo.pop()
        }?;
        let preset =
            self.outside[step.seen..]
                .iter()
                .fold(step.preset, |preset, [before, after]| {
                    // What someone else has written over since is no longer mine to take back.
                    let (merged, conflicts) = merge_presets(before, &preset, after);
                    merged
                        .edited(conflicts.into_iter().map(|conflict| conflict.take_theirs))
                        .unwrap_or(merged)
                });
        let left = self.swap(preset, step.label.clone(), bookmark);
        if step.document.0 == self.file.generation {
            self.file.document = step.document.1;
        }
        if back { &mut self.redo } else { &mut self.undo }.push(left);
        Some((step.label, step.bookmark))
    }

    /// Takes in the files as they are now. Returns the rows that changed, or `None` if nothing did.
    pub fn absorb(&mut self, mut fresh: PresetFile) -> Option<FxHashSet<ItemId>> {
        fresh.succeed(&self.file);
        let earlier = std::mem::replace(&mut self.file, fresh);
        let before = earlier.saved.clone();
        if self.questions.is_empty() {
            self.before_conflict = Some(earlier);
        }
        let after = self.file.saved.clone();
        self.revision += 1;
        if before == after {
            return None;
        }
        let indices = before.indices();
        let changed = after.items.iter().filter(|item| {
            indices
                .get(&*item.id)
                .is_none_or(|&index| before.items[index] != **item)
        });
        let changed = changed.map(|item| item.id.clone()).collect();
        self.preset = if self.preset == before {
            after.clone()
        } else {
            self.merged(&before, &self.preset.clone(), &after)
        };
        self.outside.push([before, after]);
        Some(changed)
    }

    /// Where both sides changed a text, mine stays in use and theirs becomes a variant, so that neither is lost.
    pub fn merged(&mut self, base: &Preset, mine: &Preset, theirs: &Preset) -> Preset {
        let (mut preset, conflicts) = merge_presets(base, mine, theirs);
        for conflict in conflicts {
            let mut kept_as = None;
            if let Edit::Set(id, Field::Text(text) | Field::Override(Some(text))) =
                &conflict.take_theirs
                && let Ok((name, with_variant)) = with_variant(&preset, id, "from the file", text)
            {
                (preset, kept_as) = (with_variant, Some((id.clone(), name)));
            }
            self.questions
                .retain(|asked| asked.conflict.key != conflict.key);
            self.questions.push(Question {
                conflict,
                kept_as,
                was_asked: false,
            });
        }
        preset
    }
}

/// Adds a variant under a free name like `wanted`.
pub fn with_variant(
    preset: &Preset,
    id: &ItemId,
    wanted: &str,
    text: &str,
) -> Result<(String, Preset), Refusal> {
    let item = preset.item(id).ok_or(Refusal::new("that item is gone"))?;
    let mut names = [wanted.to_owned()]
        .into_iter()
        .chain((2..).map(|number| format!("{wanted} {number}")));
    let name = names
        .find(|name| {
            item.variants.get(name).is_some_and(|kept| **kept == *text)
                || !item.variants.contains_key(name) && item.variant_in_use() != name
        })
        .unwrap_or_default();
    let mut variants = item.variants.clone();
    variants.insert(name.clone(), text.into());
    Ok((
        name,
        preset.edited([Edit::Set(id.clone(), Field::Variants(variants))])?,
    ))
}
