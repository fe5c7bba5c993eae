//! The three-way merge of presets, which reloads, drafts and upgrades all use.
//!
//! `base` is what both sides started from. A change that one side made is kept. Where both changed the same thing
//! differently, the result holds mine, and a `Conflict` offers theirs.
//!
//! Every struct is built here without `..`, so a new field does not compile until it is given a way to merge.

mod collections;
mod groups;
mod items;
mod scripts;
mod tables;

pub use collections::{choose, merge_maps, merge_order, merge_sets};
pub use groups::merge_groups;
pub use items::place_after;

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::model::{Edit, ItemId, Preset};
use collections::choose_or_theirs;

/// What a conflict is about. No two conflicts of one merge have the same key.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ConflictKey {
    /// The id or name of the item, script, setting or the like. It is empty for the preset itself.
    pub id: Arc<str>,
    pub field: &'static str,
}

impl ConflictKey {
    pub fn new(id: &str, field: &'static str) -> Self {
        Self {
            id: id.into(),
            field,
        }
    }
}

/// Something that both sides changed, differently. The result holds mine.
#[derive(Clone, Debug, PartialEq)]
pub struct Conflict<TakeTheirs = Edit> {
    pub key: ConflictKey,
    pub subject: String,
    /// Theirs and mine, where they can be shown.
    pub values: Option<[String; 2]>,
    /// Puts their value in place of mine.
    pub take_theirs: TakeTheirs,
}

/// Makes every change from `base` to `mine` on `theirs`.
pub fn merge_presets(base: &Preset, mine: &Preset, theirs: &Preset) -> (Preset, Vec<Conflict>) {
    let sides = [base, mine, theirs];
    let (mut merged, mut conflicts) = merge_fields(sides, &FxHashSet::default());

    tables::keep_roles_in_use(&mut merged, sides, &mut conflicts);
    share_unchanged_parts(&mut merged, theirs);
    share_unchanged_parts(&mut merged, mine);
    (merged, conflicts)
}

/// Merges base, mine and theirs field by field. The rows in `placed` go where I have them, as if I had moved them.
///
/// A row of the result may name a role that the other side removed.
pub fn merge_fields(sides: [&Preset; 3], placed: &FxHashSet<ItemId>) -> (Preset, Vec<Conflict>) {
    let mut conflicts = Vec::new();
    // These are listed after the rows' conflicts.
    let mut setting_conflicts = Vec::new();
    let mut merged = Preset {
        name: tables::merge_name(sides, &mut conflicts),
        syntax: tables::merge_syntax(sides, &mut conflicts),
        compat: choose_or_theirs(sides.map(|side| &side.compat)),
        format: choose_or_theirs(sides.map(|side| &side.format)),
        // No edit changes this, and theirs is the one that can read its includes.
        prompt_file: sides[2].prompt_file.clone(),
        owner: choose_or_theirs(sides.map(|side| &side.owner)),
        scripts: Arc::new(scripts::merge_scripts(sides, &mut conflicts)),
        roles: tables::merge_roles(sides, &mut conflicts),
        role_presets: tables::merge_role_presets(sides, &mut conflicts),
        default_rule: tables::merge_default_rule(sides, &mut conflicts),
        tools: Arc::new(tables::merge_tools(sides, &mut conflicts)),
        ignore: merge_sets(sides.map(|side| &side.ignore[..])),
        settings: Arc::new(tables::merge_settings(sides, &mut setting_conflicts)),
        states: Arc::new(tables::merge_states(sides, &mut setting_conflicts)),
        // The tree depends on `format`, and merge groups on the tree, so both are filled in below.
        items: Vec::new(),
        merges: Vec::new(),
    };

    conflicts.extend(items::merge_tree(&mut merged, sides, placed));
    conflicts.extend(merge_groups(&mut merged, sides));
    conflicts.extend(setting_conflicts);
    (merged, conflicts)
}

/// Uses `side`'s allocation for each part that is equal, because undo keeps many versions of a preset.
pub fn share_unchanged_parts(merged: &mut Preset, side: &Preset) {
    fn share<T: PartialEq>(part: &mut Arc<T>, original: &Arc<T>) {
        if part == original {
            *part = original.clone();
        }
    }

    let indices = side.indices();
    for item in &mut merged.items {
        if let Some(&index) = indices.get(&*item.id) {
            share(item, &side.items[index]);
        }
    }
    share(&mut merged.settings, &side.settings);
    share(&mut merged.scripts, &side.scripts);
    share(&mut merged.states, &side.states);
    share(&mut merged.tools, &side.tools);
}

#[cfg(test)]
mod tests;
