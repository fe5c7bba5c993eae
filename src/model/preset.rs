//! A preset: a tree of items with stable ids, and the settings around it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use strum::{Display, EnumIter, EnumString};

use super::{Item, ItemId, Kind, PresetFormat, RegexScript, RoleMap, Rule, Settings, Tool, compat};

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

/// A run of siblings, ends included, that is sent as one message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MergeGroup {
    pub first: ItemId,
    pub last: ItemId,
    pub role: String,
}

/// A named set of switches.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct State {
    pub items: Vec<(ItemId, bool)>,
    pub scripts: Vec<(String, bool)>,
}

/// Cheap to clone, so undo keeps whole presets.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Preset {
    pub name: String,
    pub syntax: Syntax,
    /// The preset asks for SillyTavern's defaults and oddities. Ask [`Preset::quirks`] what follows from that.
    pub compat: bool,
    /// The format of its file. Ask [`Preset::capabilities`] what that can store.
    pub format: PresetFormat,
    /// The name of the card whose own prompts these are, where a pack says so.
    pub owner: Option<String>,
    /// Each folder directly before its contents; unlisted items last.
    pub items: Vec<Arc<Item>>,
    pub settings: Arc<Settings>,
    pub scripts: Arc<Vec<RegexScript>>,
    pub states: Arc<BTreeMap<String, State>>,
    pub roles: RoleMap,
    pub role_presets: BTreeMap<String, RoleMap>,
    pub merges: Vec<MergeGroup>,
    /// What an item's rule leaves open.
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

    /// The items that answer to `key`: the one with that id, else all with that name.
    pub fn lookup(&self, key: &str) -> Vec<&Item> {
        let aliased = || {
            self.items
                .iter()
                .find(|item| item.alias.as_deref() == Some(key))
                .map(|item| &**item)
        };
        if let Some(item) = self.item(key).or_else(aliased) {
            return vec![item];
        }
        // A drawn folder borrows its header's name, and the name means the prompt.
        let named = self
            .items
            .iter()
            .filter(|item| item.name == key && !matches!(item.kind, Kind::DrawnFolder(_)));
        named.map(|item| &**item).collect()
    }

    /// The index of each item's folder.
    pub fn parents(&self) -> Vec<Option<usize>> {
        let mut open: Vec<usize> = Vec::new();
        let parent_of = |(index, item): (usize, &Arc<Item>)| {
            while open
                .last()
                .is_some_and(|&top| Some(&self.items[top].id) != item.parent.as_ref())
            {
                open.pop();
            }
            let parent = open.last().copied();
            open.push(index);
            parent
        };
        self.items.iter().enumerate().map(parent_of).collect()
    }

    pub fn depths(&self) -> Vec<usize> {
        let mut depths = Vec::with_capacity(self.items.len());
        for parent in self.parents() {
            depths.push(parent.map_or(0, |parent| depths[parent] + 1));
        }
        depths
    }

    /// The item at `index` and everything below it.
    pub fn subtree(&self, index: usize) -> Range<usize> {
        let mut open = vec![&self.items[index].id];
        let inside = self.items[index + 1..].iter().take_while(|item| {
            while open
                .last()
                .is_some_and(|&top| Some(top) != item.parent.as_ref())
            {
                open.pop();
            }
            let inside = !open.is_empty();
            open.push(&item.id);
            inside
        });
        index..index + 1 + inside.count()
    }

    /// For each item, the outermost folder above it that is off.
    pub fn silencers(&self) -> Vec<Option<usize>> {
        let mut silencers: Vec<Option<usize>> = Vec::with_capacity(self.items.len());
        for parent in self.parents() {
            silencers.push(
                parent.and_then(|at| silencers[at].or((!self.items[at].enabled).then_some(at))),
            );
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
        let in_pick_folder = item
            .parent
            .as_ref()
            .and_then(|id| self.item(id))
            .is_some_and(|folder| folder.pick_one);
        let group = item.exclusive_group();
        let is_rival = |other: &Item| {
            (in_pick_folder && other.parent == item.parent)
                || (group.is_some() && other.exclusive_group() == group)
        };
        let listed =
            (0..self.items.len()).filter(|&other| other != index && self.items[other].listed);
        listed
            .filter(|&other| is_rival(&self.items[other]))
            .collect()
    }

    /// Puts items in tree order by their `parent` links. A link that leads nowhere or round in a circle is cut.
    pub fn into_tree_order(mut self) -> Self {
        let indices = self.indices();
        let parent_of = |item: &Item| {
            let parent = indices.get(&**item.parent.as_ref()?).copied();
            parent.filter(|&parent| item.listed && self.items[parent].is_folder())
        };
        let mut children = vec![Vec::new(); self.items.len()];
        let mut roots = Vec::new();
        for (index, item) in self.items.iter().enumerate() {
            parent_of(item)
                .map_or(&mut roots, |parent| &mut children[parent])
                .push(index);
        }
        let mut waiting: Vec<Option<Arc<Item>>> = self.items.drain(..).map(Some).collect();
        for root in roots.into_iter().chain(0..waiting.len()) {
            if let Some(item) = waiting[root].as_mut().filter(|item| item.parent.is_some()) {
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

    /// The rows that a merge group covers, if its ends are siblings in the right order.
    pub fn merge_range(&self, group: &MergeGroup) -> Option<Range<usize>> {
        let (first, last) = (self.index_of(&group.first)?, self.index_of(&group.last)?);
        (first <= last && self.items[first].parent == self.items[last].parent)
            .then(|| first..self.subtree(last).end)
    }

    pub fn item_mut(&mut self, index: usize) -> &mut Item {
        Arc::make_mut(&mut self.items[index])
    }
}
