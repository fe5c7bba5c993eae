//! Every change to a preset is an `Edit`, applied here.

use std::sync::Arc;

use super::{
    Direction, Field, Item, ItemId, Kind, MergeGroup, Place, Preset, Provider, RegexScript, Role,
    RoleMap, Rule, Setting, SettingValue, State, Syntax, Tool,
};

#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    /// Switching an item on also switches off the rest of its pick-one group, and puts an unused prompt last.
    Switch(ItemId, bool),
    /// Changes the override if there is one, else the preset's own text.
    Write(ItemId, Arc<str>),
    Set(ItemId, Field),
    /// A row that stops being a folder lets go of its contents.
    Kind(ItemId, Kind),
    /// Makes the override the preset's own text.
    FoldOverride(ItemId),
    Insert(Vec<Item>, Place),
    Remove(Vec<ItemId>),
    Move(Vec<ItemId>, Place),
    Shift(Vec<ItemId>, Direction),
    /// Sends these siblings, and all between them, as one message; or parts the group that they are in.
    ToggleMerge(Vec<ItemId>),
    /// Adds a merge group, in place of those that it overlaps.
    AddMerge(MergeGroup),
    RemoveMerge(MergeGroup),
    /// The role of the merge group that holds this row.
    MergeRole(ItemId, String),
    /// Adds or changes a role of the preset's own, or with `None` removes it.
    Role(String, Option<Role>),
    /// Sets, or with `None` deletes, a role preset.
    RolePreset(String, Option<RoleMap>),
    /// Sets the values that an item's rule takes where it has none.
    DefaultRule(Rule),
    Name(String),
    Syntax(Syntax),
    /// The codes of problems that are not reported.
    Ignore(Vec<String>),
    Setting(Setting, Option<SettingValue>),
    /// A flat preset names a model for each provider.
    ModelFor(Provider, Option<String>),
    Scripts(Vec<RegexScript>),
    /// Changes or adds the script with this id, or with `None` deletes it.
    Script(String, Option<RegexScript>),
    /// Puts the scripts with these ids in this order. The others keep their places.
    ScriptOrder(Vec<String>),
    /// Changes or adds the tool with this name, or with `None` deletes it.
    Tool(String, Option<Tool>),
    SaveState(String),
    ApplyState(String),
    /// Sets, or with `None` deletes, a state.
    State(String, Option<State>),
    /// Sets the text in use aside, and takes up the named variant or a copy under that name.
    UseVariant(ItemId, String),
    DropVariant(ItemId, String),
}

impl Edit {
    fn changes_only_text(&self) -> bool {
        matches!(
            self,
            Self::Write(..)
                | Self::FoldOverride(_)
                | Self::Set(_, Field::Text(_) | Field::Override(_))
        )
    }
}

/// Why an edit cannot be made, in words for the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal(pub String);

impl Refusal {
    pub fn new(reason: &str) -> Self {
        Self(reason.to_owned())
    }
}

impl Preset {
    /// The preset after all of the edits.
    pub fn edited(&self, edits: impl IntoIterator<Item = Edit>) -> Result<Preset, Refusal> {
        let mut preset = self.clone();
        for edit in edits {
            preset.apply(edit)?;
        }
        preset.check_merges()?;
        Ok(preset)
    }

    /// The index of the item with this id.
    pub fn find(&self, id: &str) -> Result<usize, Refusal> {
        self.index_of(id)
            .ok_or_else(|| Refusal(format!("there is no item \"{id}\"")))
    }

    fn apply(&mut self, edit: Edit) -> Result<(), Refusal> {
        let capabilities = self.capabilities();
        if capabilities.is_one_text && !edit.changes_only_text() {
            return Err(Refusal::new(
                "a prompt file is one text, with its settings in its header; edit that text",
            ));
        }

        match edit {
            // One item
            Edit::Switch(id, on) => self.switch(&id, on)?,
            Edit::Write(id, text) => self.write(&id, text)?,
            Edit::Set(id, field) => self.set(&id, field)?,
            Edit::Kind(id, kind) => self.set_kind(&id, kind)?,
            Edit::FoldOverride(id) => self.fold_override(&id)?,
            Edit::UseVariant(id, name) => self.use_variant(&id, name)?,
            Edit::DropVariant(id, name) => {
                self.item_mut(self.find(&id)?).variants.remove(&name);
            }

            // The tree
            Edit::Insert(rows, place) => {
                for row in &rows {
                    capabilities.check_item(row)?;
                }
                self.insert(rows, place)?;
            }
            Edit::Remove(ids) => self.remove(&ids)?,
            Edit::Move(ids, place) => self.move_to(&ids, place)?,
            Edit::Shift(ids, direction) => self.shift(&ids, direction)?,

            // Merge groups
            Edit::ToggleMerge(ids) => self.toggle_merge(&ids)?,
            Edit::AddMerge(group) => self.add_merge(group)?,
            Edit::RemoveMerge(group) => self.merges.retain(|other| *other != group),
            Edit::MergeRole(id, role) => self.set_merge_role(&id, role)?,

            // Roles
            Edit::Role(name, Some(role)) => {
                capabilities.require(capabilities.custom_roles, "roles of its own")?;
                self.roles.insert(name, role);
            }
            Edit::Role(name, None) => self.remove_role(&name)?,
            Edit::RolePreset(name, Some(map)) => {
                capabilities.require(capabilities.custom_roles, "role presets")?;
                self.role_presets.insert(name, map);
            }
            Edit::RolePreset(name, None) => {
                self.role_presets.remove(&name);
                if self.settings.text(Setting::RolePreset) == name {
                    self.apply(Edit::Setting(Setting::RolePreset, None))?;
                }
            }

            // The preset as a whole
            Edit::Name(name) => self.name = name,
            Edit::DefaultRule(rule) => {
                capabilities.require(capabilities.activation_rules, "activation rules")?;
                self.default_rule = rule;
            }
            Edit::Syntax(_) if !capabilities.choice_of_syntax => {
                return Err(Refusal::new("this kind of file has one syntax"));
            }
            Edit::Syntax(syntax) => self.syntax = syntax,
            Edit::Ignore(codes) => self.ignore = codes,
            Edit::Setting(setting, value) => {
                if !capabilities.extra_settings && !setting.is_sillytaverns() {
                    return Err(capabilities.refusal(&format!("setting \"{}\"", setting.label())));
                }
                Arc::make_mut(&mut self.settings).set(setting, value);
            }
            Edit::ModelFor(provider, model) => {
                let models = &mut Arc::make_mut(&mut self.settings).models;
                match model {
                    Some(model) => models.insert(provider, model),
                    None => models.remove(&provider),
                };
            }

            // Scripts and tools
            Edit::Scripts(scripts) => self.scripts = Arc::new(scripts),
            Edit::Script(id, script) => {
                let scripts = Arc::make_mut(&mut self.scripts);
                replace_entry(scripts, |script| script.id == id, script);
            }
            Edit::ScriptOrder(ids) => self.order_scripts(&ids),
            Edit::Tool(name, tool) => {
                let tools = Arc::make_mut(&mut self.tools);
                replace_entry(tools, |tool| tool.name == name, tool);
            }

            // States
            Edit::SaveState(name) => self.save_state(name),
            Edit::ApplyState(name) => self.apply_state(&name)?,
            Edit::State(name, state) => {
                let states = Arc::make_mut(&mut self.states);
                match state {
                    Some(state) => states.insert(name, state),
                    None => states.remove(&name),
                };
            }
        }
        Ok(())
    }

    fn write(&mut self, id: &str, text: Arc<str>) -> Result<(), Refusal> {
        if self.items[self.find(id)?].override_text.is_some() {
            self.set(id, Field::Override(Some(text)))
        } else {
            self.set(id, Field::Text(text))
        }
    }

    fn fold_override(&mut self, id: &str) -> Result<(), Refusal> {
        let item = self.item_mut(self.find(id)?);
        let Some(text) = item.override_text.take() else {
            return Err(Refusal::new("it has no override"));
        };
        item.text = text;
        Ok(())
    }

    fn use_variant(&mut self, id: &str, name: String) -> Result<(), Refusal> {
        let item = self.item_mut(self.find(id)?);
        let current = item.editable_text().clone();
        item.variants
            .insert(item.variant_in_use().to_owned(), current.clone());

        let text = item.variants.remove(&name).unwrap_or(current);
        item.variant = Some(name);
        self.apply(Edit::Write(id.into(), text))
    }

    fn switch(&mut self, id: &ItemId, on: bool) -> Result<(), Refusal> {
        let item = &self.items[self.find(id)?];
        // SillyTavern sends a marker that the order leaves out, so to be off it has to be listed.
        if !item.listed && (on || matches!(item.kind, Kind::Marker(_))) {
            self.move_to(std::slice::from_ref(id), Place::End)?;
        }

        let index = self.find(id)?;
        if on {
            for rival in self.rivals(index) {
                self.item_mut(rival).enabled = false;
            }
        }
        self.item_mut(index).enabled = on;
        Ok(())
    }

    fn set(&mut self, id: &str, field: Field) -> Result<(), Refusal> {
        let index = self.find(id)?;
        let item = &self.items[index];
        if matches!(field, Field::Text(_) | Field::Override(Some(_))) && !item.has_text() {
            return Err(Refusal(format!("\"{}\" has no text of its own", item.name)));
        }

        // A drawn folder shows the name of the divider that opens it.
        let is_rename = matches!(field, Field::Name(_));
        if is_rename && item.is_drawn_folder() {
            return self.set(&self.items[index + 1].id.clone(), field);
        }

        let is_stand_in = matches!(
            item.kind,
            Kind::DrawnFolder(_) | Kind::Repeat(_) | Kind::Dangling(_)
        );
        let is_for_any_row = matches!(
            field,
            Field::Enabled(_) | Field::Category(_) | Field::Limit(_) | Field::Ignore(_)
        );
        let is_for_section = item.is_drawn_folder() && matches!(field, Field::PickOne(_));
        if is_stand_in && !is_for_any_row && !is_for_section {
            return Err(Refusal(format!(
                "this row has no {} of its own",
                field.label()
            )));
        }

        self.item_mut(index).set(field);
        self.capabilities().check_item(&self.items[index])?;
        if is_rename {
            // The new name may draw other folders.
            self.reshape(|_| Ok(()))?;
        }
        Ok(())
    }

    fn set_kind(&mut self, id: &str, kind: Kind) -> Result<(), Refusal> {
        self.reshape(|preset| {
            let index = preset.find(id)?;
            preset.item_mut(index).kind = kind;
            preset.capabilities().check_item(&preset.items[index])?;
            *preset = std::mem::take(preset).into_tree_order();
            Ok(())
        })
    }

    fn order_scripts(&mut self, ids: &[String]) {
        let rank = |script: &RegexScript| ids.iter().position(|id| *id == script.id);
        let mut ordered = self.scripts.to_vec();
        ordered.retain(|script| rank(script).is_some());
        ordered.sort_by_key(rank);

        let scripts = Arc::make_mut(&mut self.scripts);
        let places = scripts.iter_mut().filter(|script| rank(script).is_some());
        for (place, script) in places.zip(ordered) {
            *place = script;
        }
    }
}

/// Replaces or, with `None`, removes the entry that `is_wanted` picks. A new entry goes last.
fn replace_entry<T>(list: &mut Vec<T>, is_wanted: impl Fn(&T) -> bool, entry: Option<T>) {
    match (list.iter().position(is_wanted), entry) {
        (Some(index), Some(entry)) => list[index] = entry,
        (Some(index), None) => {
            list.remove(index);
        }
        (None, entry) => list.extend(entry),
    }
}
