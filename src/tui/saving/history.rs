//! The one undo history, for the preset and for cards, groups and chats.
//!
//! Undo takes back only the user's own edits. So the changes that came from outside are noted too, and a state that is
//! returned to is given those that it has not seen.

use std::collections::VecDeque;
use std::sync::Arc;

use super::delta::{WorkDelta, WorkState};
use crate::formats::Document;
use crate::merge::ConflictKey;
use crate::model::ItemId;
use crate::store::{BufferFile, ConflictAnswer, PresetFile, SceneFile};

/// Past either bound, the oldest steps are forgotten.
const MAX_STEPS: usize = 10_000;
const MAX_BYTES: usize = 32 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum BufferId {
    Preset,
    /// An index into the session's scene files.
    SceneFile(usize),
}

/// Where the user was, for undo to return to.
#[derive(Clone, Default)]
pub struct Bookmark {
    pub row: ItemId,
    pub selected: Vec<ItemId>,
    pub caret: usize,
}

/// What goes with a state in the history.
pub struct UndoStep {
    /// It finishes the words "Undid …".
    pub label: String,
    pub bookmark: Bookmark,
    /// The text that the preset was to be written in. It is dropped once another program has changed the file.
    pub document: Option<Arc<Document>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum TimeDirection {
    Undo,
    Redo,
}

struct StackEntry<State> {
    state: State,
    step: UndoStep,
    /// How many outside changes the state already holds.
    seen: usize,
}

/// The top state is whole, and each one below it is a delta from the one above.
#[derive(Default)]
struct StateStack {
    top: Option<StackEntry<WorkState>>,
    below: VecDeque<StackEntry<WorkDelta>>,
    bytes: usize,
}

impl StateStack {
    fn push(&mut self, entry: StackEntry<WorkState>) {
        if let Some(StackEntry { state, step, seen }) = self.top.take() {
            let mut delta = WorkDelta::between(&entry.state, &state);
            if let (Some(old), Some(new)) = (&step.document, &entry.step.document)
                && !Arc::ptr_eq(old, new)
            {
                // A document holds its text twice: as it is written, and as a preset.
                delta.bytes += 2 * old.file.text.len();
            }

            self.bytes += delta.bytes;
            self.below.push_back(StackEntry {
                state: delta,
                step,
                seen,
            });
        }
        self.top = Some(entry);
    }

    fn pop(&mut self) -> Option<StackEntry<WorkState>> {
        let top = self.top.take()?;
        if let Some(StackEntry {
            state: delta,
            step,
            seen,
        }) = self.below.pop_back()
        {
            self.bytes -= delta.bytes;
            self.top = Some(StackEntry {
                state: delta.applied_to(&top.state),
                step,
                seen,
            });
        }
        Some(top)
    }

    /// The top state always stays. Returns whether there was another.
    fn forget_oldest(&mut self) -> bool {
        let Some(oldest) = self.below.pop_front() else {
            return false;
        };
        self.bytes -= oldest.state.bytes;
        true
    }

    fn fewest_seen(&self) -> Option<usize> {
        match self.below.front() {
            Some(oldest) => Some(oldest.seen),
            None => self.most_seen(),
        }
    }

    fn most_seen(&self) -> Option<usize> {
        Some(self.top.as_ref()?.seen)
    }

    fn forget_documents(&mut self) {
        if let Some(top) = &mut self.top {
            top.step.document = None;
        }
        for entry in &mut self.below {
            entry.step.document = None;
        }
    }
}

/// What the files held before and after another program changed them.
struct OutsideChange {
    before: WorkState,
    after: WorkState,
    /// The fields that had unsaved edits then, so that the user was asked about them.
    contested: Vec<(BufferId, ConflictKey)>,
    bytes: usize,
}

impl OutsideChange {
    fn new(before: WorkState, after: WorkState, contested: Vec<(BufferId, ConflictKey)>) -> Self {
        // The rows that did not change are shared, and cost only their two pointers.
        let pointers = 2 * size_of_val(&after.preset.items[..]);
        let bytes =
            WorkDelta::between(&after, &before).bytes + pointers + rewritten_bytes(&before, &after);
        Self {
            before,
            after,
            contested,
            bytes,
        }
    }

    fn applied_to(&self, mut state: WorkState) -> WorkState {
        let sides = [&self.before.preset, &state.preset, &self.after.preset];
        state.preset = self.merged::<PresetFile>(BufferId::Preset, sides);

        let files = self.before.scene_files.iter().zip(&self.after.scene_files);
        for (index, (fields, (before, after))) in
            state.scene_files.iter_mut().zip(files).enumerate()
        {
            *fields = self.merged::<SceneFile>(BufferId::SceneFile(index), [before, fields, after]);
        }
        state
    }

    /// A saved edit that someone else has written over is no longer mine to take back, so theirs wins. An edit that
    /// was contested stays until its own step is undone.
    fn merged<F: BufferFile>(&self, buffer: BufferId, sides: [&F::State; 3]) -> F::State {
        const THEIRS_ALONE: ConflictAnswer = ConflictAnswer {
            takes_theirs: true,
            keeps_other: false,
        };

        let (mut state, conflicts) = F::merge(sides);
        for open in conflicts {
            if !self
                .contested
                .contains(&(buffer, open.conflict.key.clone()))
                && let Ok(settled) = F::settle(&state, &open, THEIRS_ALONE)
            {
                state = settled;
            }
        }
        state
    }
}

/// The size of the texts that only `before` holds. Unlike a delta, it holds them whole.
fn rewritten_bytes(before: &WorkState, after: &WorkState) -> usize {
    let indices = after.preset.indices();
    let mut bytes = 0;
    for old in &before.preset.items {
        if let Some(&index) = indices.get(&*old.id)
            && !Arc::ptr_eq(old, &after.preset.items[index])
        {
            bytes += old.editable_text().len();
        }
    }
    bytes
}

#[derive(Default)]
pub struct UndoHistory {
    undo: StateStack,
    redo: StateStack,
    /// The outside changes that some step has not seen.
    outside: VecDeque<OutsideChange>,
    /// How many came before those.
    outside_forgotten: usize,
}

impl UndoHistory {
    /// Notes the state that an edit has just left.
    pub fn record(&mut self, state: WorkState, step: UndoStep) {
        let seen = self.outside_count();
        self.undo.push(StackEntry { state, step, seen });
        self.redo = StateStack::default();
        self.trim();
    }

    /// The label of the step that undo or redo would take.
    pub fn next_label(&self, direction: TimeDirection) -> Option<&str> {
        let stack = match direction {
            TimeDirection::Undo => &self.undo,
            TimeDirection::Redo => &self.redo,
        };
        Some(&stack.top.as_ref()?.step.label)
    }

    /// Takes the last step off, so that it cannot be redone. Returns the state from before it.
    pub fn retract(&mut self) -> Option<WorkState> {
        let entry = self.undo.pop()?;
        Some(self.brought_up_to_date(entry.state, entry.seen))
    }

    /// Swaps `present` for the next state in that direction.
    pub fn travel(
        &mut self,
        direction: TimeDirection,
        present: WorkState,
        way_back: UndoStep,
    ) -> Option<(WorkState, UndoStep)> {
        let seen = self.outside_count();
        let (from, to) = match direction {
            TimeDirection::Undo => (&mut self.undo, &mut self.redo),
            TimeDirection::Redo => (&mut self.redo, &mut self.undo),
        };

        let entry = from.pop()?;
        to.push(StackEntry {
            state: present,
            step: way_back,
            seen,
        });

        let state = self.brought_up_to_date(entry.state, entry.seen);
        self.trim();
        Some((state, entry.step))
    }

    /// `contested` lists the conflicts that are open after it.
    pub fn note_outside_change(
        &mut self,
        mut before: WorkState,
        after: WorkState,
        mut contested: Vec<(BufferId, ConflictKey)>,
    ) {
        // Changes with no step and no save between them count as one.
        let is_last_seen =
            self.undo.most_seen().max(self.redo.most_seen()) == Some(self.outside_count());
        if !is_last_seen && let Some(last) = self.outside.pop_back_if(|last| last.after == before) {
            before = last.before;
            contested.retain(|key| !last.contested.contains(key));
            contested.extend(last.contested);
        }

        self.outside
            .push_back(OutsideChange::new(before, after, contested));
        self.trim();
    }

    pub fn forget_documents(&mut self) {
        self.undo.forget_documents();
        self.redo.forget_documents();
    }

    fn outside_count(&self) -> usize {
        self.outside_forgotten + self.outside.len()
    }

    fn brought_up_to_date(&self, mut state: WorkState, seen: usize) -> WorkState {
        for change in self.outside.iter().skip(seen - self.outside_forgotten) {
            state = change.applied_to(state);
        }
        state
    }

    fn bytes(&self) -> usize {
        let outside: usize = self.outside.iter().map(|change| change.bytes).sum();
        self.undo.bytes + self.redo.bytes + outside
    }

    fn trim(&mut self) {
        loop {
            let needed = [self.undo.fewest_seen(), self.redo.fewest_seen()];
            let first_needed = needed
                .into_iter()
                .flatten()
                .min()
                .unwrap_or(self.outside_count());
            self.outside.drain(..first_needed - self.outside_forgotten);
            self.outside_forgotten = first_needed;

            let is_too_large = self.bytes() > MAX_BYTES || self.undo.below.len() >= MAX_STEPS;
            if !is_too_large || !(self.undo.forget_oldest() || self.redo.forget_oldest()) {
                return;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Item, Kind, Preset};

    fn state(text: String) -> WorkState {
        let item = Item {
            text: text.into(),
            ..Item::new("a", Kind::Prompt)
        };
        let preset = Preset {
            items: vec![Arc::new(item)],
            ..Preset::default()
        };
        WorkState {
            preset,
            scene_files: Vec::new(),
        }
    }

    fn history_of(texts: impl Iterator<Item = String>) -> UndoHistory {
        let mut history = UndoHistory::default();
        for text in texts {
            let step = UndoStep {
                label: String::new(),
                bookmark: Bookmark::default(),
                document: None,
            };
            history.record(state(text), step);
        }
        history
    }

    #[test]
    fn small_edits_of_a_long_text_cost_little_and_all_come_back() {
        let text = |edits: usize| "long ".repeat(10_000) + &"é".repeat(edits);
        let mut history = history_of((0..50).map(text));
        assert!(history.bytes() < text(0).len() * 2);

        for edits in (0..50).rev() {
            assert!(history.retract() == Some(state(text(edits))));
        }
        assert!(history.retract().is_none());
    }

    #[test]
    fn the_oldest_steps_go_when_the_history_is_too_large() {
        let text = |letter: char| letter.to_string().repeat(MAX_BYTES / 4);
        let mut history = history_of("abcdef".chars().map(text));

        for letter in "fedc".chars() {
            assert!(history.retract() == Some(state(text(letter))));
        }
        assert!(history.retract().is_none());
    }

    #[test]
    fn outside_changes_in_a_row_are_kept_as_one_and_only_while_a_step_needs_them() {
        for (steps, kept) in [(0, 0), (1, 1)] {
            let mut history = history_of((0..steps).map(|_| "0".to_owned()));
            for number in 0..20 {
                history.note_outside_change(
                    state(number.to_string()),
                    state((number + 1).to_string()),
                    Vec::new(),
                );
            }

            assert_eq!(history.outside.len(), kept);
            assert!(
                history
                    .retract()
                    .is_none_or(|undone| undone == state("20".to_owned()))
            );
        }
    }
}
