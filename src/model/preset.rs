//! A preset: a tree of items with stable ids, and the settings around it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use strum::{Display, EnumIter, EnumString};

use super::{
    Item, ItemId, MergeGroup, PresetFormat, PromptFile, RegexScript, RoleMap, Rule, Settings,
    State, Tool, compat,
};

/// How deep folders may nest.
pub const MAX_NESTING: usize = 100;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumIter, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Syntax {
    #[default]
    Plain,
    SillyTavern,
    TavernAi,
}

/// A clone is cheap, because it shares its items with the original.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Preset {
    pub name: String,
    pub syntax: Syntax,
    /// The preset asks for SillyTavern's defaults and oddities. Ask [`Preset::quirks`] what follows from that.
    pub compat: bool,
    /// The format of its file. Ask [`Preset::capabilities`] what that can store.
    pub format: PresetFormat,
    /// What more is known of it if that file is a prompt file.
    pub prompt_file: Option<PromptFile>,
    /// The name of the card whose own prompts these are, where a pack says so.
    pub owner: Option<String>,
    /// Each folder comes directly before its contents, and unlisted items come last.
    pub items: Vec<Arc<Item>>,
    pub settings: Arc<Settings>,
    pub scripts: Arc<Vec<RegexScript>>,
    pub states: Arc<BTreeMap<String, State>>,
    pub roles: RoleMap,
    pub role_presets: BTreeMap<String, RoleMap>,
    pub merges: Vec<MergeGroup>,
    /// An item's rule takes its values from here where it has none.
    pub default_rule: Rule,
    pub tools: Arc<Vec<Tool>>,
    /// The codes of problems that are not reported.
    pub ignore: Vec<String>,
}

impl Preset {
    pub fn index_of(&self, id: &str) -> Option<usize> {
        self.items.iter().position(|item| *item.id == *id)
    }

    pub fn item(&self, id: &str) -> Option<&Item> {
        self.index_of(id).map(|index| &*self.items[index])
    }

    pub fn indices(&self) -> FxHashMap<&str, usize> {
        self.items
            .iter()
            .enumerate()
            .map(|(index, item)| (&*item.id, index))
            .collect()
    }

    /// The items that answer to `key`: the one with that id or alias, or else all with that name.
    pub fn lookup(&self, key: &str) -> Vec<&Item> {
        if let Some(item) = self.item(key) {
            return vec![item];
        }
        let items = self.items.iter().map(|item| &**item);
        if let Some(item) = items
            .clone()
            .find(|item| item.alias.as_deref() == Some(key))
        {
            return vec![item];
        }

        // A drawn folder borrows its divider's name, and the name means the divider.
        items
            .filter(|item| item.name == key && !item.is_drawn_folder())
            .collect()
    }

    /// The index of each item's folder.
    pub fn parents(&self) -> Vec<Option<usize>> {
        let mut parents = Vec::with_capacity(self.items.len());
        let mut ancestors = Vec::new();
        for index in 0..self.items.len() {
            parents.push(self.unwind_to_parent(&mut ancestors, index));
            ancestors.push(index);
        }
        parents
    }

    /// Pops `ancestors` until the parent of the item at `index` is on top, and returns that parent.
    fn unwind_to_parent(&self, ancestors: &mut Vec<usize>, index: usize) -> Option<usize> {
        while let Some(&top) = ancestors.last() {
            if self.items[index].parent.as_ref() == Some(&self.items[top].id) {
                return Some(top);
            }
            ancestors.pop();
        }
        None
    }

    pub fn depths(&self) -> Vec<usize> {
        let mut depths = Vec::with_capacity(self.items.len());
        for parent in self.parents() {
            let depth = match parent {
                Some(parent) => depths[parent] + 1,
                None => 0,
            };
            depths.push(depth);
        }
        depths
    }

    /// The item at `index` and everything below it.
    pub fn subtree(&self, index: usize) -> Range<usize> {
        let mut ancestors = vec![index];
        let mut end = index + 1;
        while end < self.items.len() && self.unwind_to_parent(&mut ancestors, end).is_some() {
            ancestors.push(end);
            end += 1;
        }
        index..end
    }

    /// For each item, the outermost folder above it that is off.
    pub fn silencers(&self) -> Vec<Option<usize>> {
        let mut silencers: Vec<Option<usize>> = Vec::with_capacity(self.items.len());
        for parent in self.parents() {
            let silencer = match parent {
                Some(folder) if silencers[folder].is_some() => silencers[folder],
                Some(folder) if !self.items[folder].enabled => Some(folder),
                _ => None,
            };
            silencers.push(silencer);
        }
        silencers
    }

    /// SillyTavern restores these if they go missing, so they can be switched off but not deleted.
    pub fn is_pinned(&self, item: &Item) -> bool {
        self.capabilities().pinned_built_ins && compat::built_in(&item.id).is_some()
    }

    pub fn overrides_unseen_by_sillytavern(&self) -> usize {
        if self.format != PresetFormat::SillyTavern {
            return 0;
        }
        self.items
            .iter()
            .filter(|item| item.override_in_force().is_some())
            .count()
    }

    /// The items that go off when this one goes on.
    pub fn rivals(&self, index: usize) -> Vec<usize> {
        let item = &self.items[index];
        let folder = self.pick_one_folder_of(item);
        let group = item.exclusive_group();

        let mut rivals = Vec::new();
        for (other_index, other) in self.items.iter().enumerate() {
            if other_index == index || !other.listed {
                continue;
            }
            let shares_folder = other.parent == item.parent
                && folder.is_some_and(|folder| folder.offers_choice(other));
            if shares_folder || (group.is_some() && other.exclusive_group() == group) {
                rivals.push(other_index);
            }
        }
        rivals
    }

    /// The folder among whose choices the item is.
    pub fn pick_one_folder_of(&self, item: &Item) -> Option<&Item> {
        let folder = self.item(item.parent.as_ref()?)?;
        Some(folder).filter(|folder| folder.offers_choice(item))
    }

    pub(super) fn is_pick_one(&self, folder: Option<&ItemId>) -> bool {
        let folder = folder.and_then(|id| self.item(id));
        folder.is_some_and(|folder| folder.pick_one)
    }

    /// Puts items in tree order by their `parent` links. A link that leads nowhere or round in a circle is cut.
    pub fn into_tree_order(mut self) -> Self {
        let indices = self.indices();
        let mut children = vec![Vec::new(); self.items.len()];
        let mut roots = Vec::new();
        for (index, item) in self.items.iter().enumerate() {
            match item.parent.as_deref().and_then(|id| indices.get(id)) {
                Some(&parent) if item.listed && self.items[parent].is_folder() => {
                    children[parent].push(index);
                }
                _ => roots.push(index),
            }
        }

        // Whatever still waits after the true roots is part of a circle, and becomes a root in its turn.
        let mut waiting: Vec<Option<Arc<Item>>> = self.items.drain(..).map(Some).collect();
        for root in roots.into_iter().chain(0..waiting.len()) {
            if let Some(item) = &mut waiting[root]
                && item.parent.is_some()
            {
                Arc::make_mut(item).parent = None;
            }

            let mut stack = vec![root];
            while let Some(index) = stack.pop() {
                if let Some(item) = waiting[index].take() {
                    self.items.push(item);
                    stack.extend(children[index].iter().rev());
                }
            }
        }

        self.items.sort_by_key(|item| !item.listed);
        self
    }

    /// `wanted`, or the first of `wanted-2`, `wanted-3` and so on that no item has.
    pub fn unused_id(&self, wanted: &str) -> ItemId {
        let taken = self.indices();
        let mut id = wanted.to_owned();
        for number in 2.. {
            if !taken.contains_key(id.as_str()) {
                break;
            }
            id = format!("{wanted}-{number}");
        }
        id.into()
    }

    /// Gives a row the id `wanted`, or the nearest free one, wherever the preset names that row.
    pub fn change_id(&mut self, index: usize, wanted: &str) {
        let old = self.items[index].id.clone();
        let new = self.unused_id(wanted);
        let rename = |id: &mut ItemId| {
            if *id == old {
                *id = new.clone();
            }
        };

        for item in &mut self.items {
            if item.id == old {
                Arc::make_mut(item).id = new.clone();
            }
            if item.parent.as_ref() == Some(&old) {
                Arc::make_mut(item).parent = Some(new.clone());
            }
        }
        for group in &mut self.merges {
            rename(&mut group.first);
            rename(&mut group.last);
        }
        for state in Arc::make_mut(&mut self.states).values_mut() {
            for (id, _) in &mut state.items {
                rename(id);
            }
        }
    }

    pub fn item_mut(&mut self, index: usize) -> &mut Item {
        Arc::make_mut(&mut self.items[index])
    }
}
