//! Fits a preset to another kind of file, and says what that cannot hold.

use std::sync::Arc;

use strum::IntoEnumIterator;

use super::{
    Drawn, Item, ItemId, Kind, Losses, Marker, Position, Preset, PresetFormat, Role, Rule, Scan,
    Setting, SettingType, SettingValue, Syntax, attachment_uses, compat, javascript,
};

impl Preset {
    /// Changes each item, and drops those for which `keep` is false.
    fn sift(&mut self, mut keep: impl FnMut(&mut Item) -> bool) {
        let gone = self
            .items
            .iter_mut()
            .map(Arc::make_mut)
            .filter_map(|item| (!keep(item)).then(|| item.id.clone()));
        let gone = gone.collect();
        self.shrink_merges(&gone);
        self.items.retain(|item| !gone.contains(&item.id));
    }

    fn note_syntax(&mut self, syntax: Syntax, losses: &mut Losses) {
        let marks: &[&str] = if self.syntax == Syntax::TavernAi || syntax == Syntax::TavernAi {
            &["{{", "<%"]
        } else {
            &["{{"]
        };
        let what = format!(
            "the {} syntax; {{{{…}}}} is now read as {syntax}",
            self.syntax
        );
        let marked = self.items.iter().filter(|item| {
            !item.is_structural() && marks.iter().any(|mark| item.text.contains(mark))
        });
        marked
            .filter(|_| self.syntax != syntax)
            .for_each(|item| losses.of(item, &what));
        self.syntax = syntax;
    }

    pub fn note_owner(&self, losses: &mut Losses) {
        let Some(owner) = &self.owner else { return };
        let what = format!(
            "belonging to the card \"{owner}\", which {{{{char}}}} and {{{{this_card}}}} named"
        );
        let naming = self
            .items
            .iter()
            .filter(|item| item.text.contains("{{char}}") || item.text.contains("{{this_card}}"));
        naming.for_each(|item| losses.of(item, &what));
    }

    /// The preset as a file of `format` would hold it.
    pub fn into_format(self, format: PresetFormat, losses: &mut Losses) -> Self {
        match format {
            _ if format == self.format => self,
            PresetFormat::SillyTavern => self.into_flat(losses),
            PresetFormat::Pack => self.into_pack(losses),
            PresetFormat::Toml | PresetFormat::Folder | PresetFormat::Card => {
                self.unflattened(format)
            }
        }
    }

    /// A tree with real folders, which TOML holds whole.
    pub fn unflattened(mut self, format: PresetFormat) -> Self {
        if std::mem::replace(&mut self.format, format)
            .capabilities()
            .folders_from_names
        {
            self.sift(|item| {
                let is_in_chat = item.position == Position::InChat;
                item.kind = if item.is_folder() {
                    Kind::Folder
                } else {
                    item.kind.clone()
                };
                if item.role.is_empty() && !(is_in_chat && item.kind == Kind::Prompt) {
                    item.role = Role::System.to_string();
                }
                item.depth = item.depth.or((!is_in_chat).then_some(0));
                item.closes = None;
                true
            });
            self.index_of("")
                .inspect(|&index| self.change_id(index, "prompt"));
            let unnamed = Arc::make_mut(&mut self.scripts)
                .iter_mut()
                .filter(|script| script.id.is_empty());
            unnamed.for_each(|script| "#".clone_into(&mut script.id));
        }
        self.owner = None;
        self
    }

    /// Slots become their defaults.
    fn fill_slots(item: &mut Item, losses: &mut Losses) {
        let mut text = item.text.to_string();
        for (range, name) in item.slot_uses(&item.text).into_iter().rev() {
            item.slots[name]
                .default
                .iter()
                .for_each(|default| text.replace_range(range.clone(), default));
        }
        if !std::mem::take(&mut item.slots).is_empty() {
            losses.of(item, "slots; their defaults are written in");
            item.text = text.into();
        }
    }

    pub fn into_pack(self, losses: &mut Losses) -> Self {
        let mut preset = self.unflattened(PresetFormat::Pack);
        if std::mem::take(&mut preset.compat) {
            losses.note("SillyTavern's defaults and quirks");
        }
        preset.note_syntax(Syntax::TavernAi, losses);
        preset.sift(|item| {
            Self::fill_slots(item, losses);
            if item.position == Position::InChat {
                item.position = Position::AtDepth;
                losses.of(item, "the in-chat position; it is now at-depth");
            }
            if item.rule.scan == Some(Scan::LastUser) {
                item.rule.scan = Some(Scan::Last);
                losses.of(
                    item,
                    "the scan of the user's last message; it now reads the last message",
                );
            }
            item.enabled &=
                item.triggers.take_if(|types| types.is_empty()).is_none() && item.depth.is_some();
            item.triggers
                .take()
                .inspect(|_| losses.of(item, "triggers; it is sent for every type"));
            item.enabled &=
                !std::mem::take(&mut item.misflagged) || item.position != Position::Relative;
            item.role = if item.role.is_empty() {
                Role::System.to_string()
            } else {
                item.role.clone()
            };
            (item.listed, item.depth) = (true, item.depth.or(Some(0)));
            item.kind = match item.kind.clone() {
                Kind::Marker(Marker::ChatHistory) => Kind::Chat,
                Kind::Marker(Marker::CharDescription) => Kind::CardPrompts,
                Kind::Marker(Marker::CharPersonality | Marker::Scenario) => {
                    losses.of(
                        item,
                        "the places of the card's other fields; they follow its description",
                    );
                    return false;
                }
                Kind::Marker(_) | Kind::Repeat(_) | Kind::Dangling(_) => {
                    losses.of(
                        item,
                        "SillyTavern's other markers, and stray entries of its order",
                    );
                    return false;
                }
                kind => kind,
            };
            true
        });
        if !std::mem::take(&mut preset.scripts).is_empty() {
            losses.note("regex scripts");
        }
        let settings = Arc::make_mut(&mut preset.settings);
        let model =
            Some(settings.model(&settings.provider()).to_owned()).filter(|model| !model.is_empty());
        settings.set(Setting::Model, model.map(SettingValue::Text));
        settings.models.clear();
        if settings
            .values
            .extract_if(.., |setting, _| setting.key().0 == "utility")
            .count()
            > 0
        {
            losses.note("utility prompts and formats");
        }
        settings.values.retain(|setting, value| {
            setting
                .parse(&value.to_string())
                .map(|valid| *value = valid)
                .is_ok()
        });
        let unknown: Vec<String> = preset
            .items
            .iter()
            .map(|item| item.role.clone())
            .filter(|role| preset.role(role).is_none())
            .collect();
        preset
            .roles
            .extend(unknown.into_iter().map(|role| (role, Role::System)));
        preset
    }

    pub fn into_flat(mut self, losses: &mut Losses) -> Self {
        if self.format == PresetFormat::SillyTavern {
            return self;
        }
        self.note_syntax(Syntax::SillyTavern, losses);
        self.owner = None;
        self.flatten_items(losses);
        for (is_lost, what) in [
            (
                !std::mem::take(&mut self.merges).is_empty(),
                "merge groups; their parts are sent apart",
            ),
            (
                !std::mem::take(&mut self.roles).is_empty(),
                "role names; items have the roles that they stood for",
            ),
            (
                !std::mem::take(&mut self.role_presets).is_empty(),
                "role presets",
            ),
            (
                !std::mem::take(&mut self.tools).is_empty(),
                "tool definitions",
            ),
        ] {
            if is_lost {
                losses.note(what);
            }
        }
        self.flatten_settings(losses);
        // A folder that the names draw is drawn again. One that is off stays real, so that it silences the same rows.
        for index in 0..self.items.len() {
            if self.items[index].kind == Kind::Folder && self.items[index].id.starts_with("folder:")
            {
                if self.items[index].enabled && !self.items[index].pick_one {
                    self.item_mut(index).kind = Kind::DrawnFolder(Drawn::Section);
                } else {
                    self.change_id(index, &self.items[index].id.replacen(':', "-", 1));
                }
            }
        }
        let (before, off) = (self.clone(), self.erase_drawn());
        self.format = PresetFormat::SillyTavern;
        self.compat = true;
        self.default_rule = Rule::default();
        self.draw_folders(&off);
        self.keep_drawn_notes(&before);
        self
    }

    /// Gives a row the id `wanted`, or the nearest free one.
    pub fn change_id(&mut self, index: usize, wanted: &str) {
        let (old, new) = (self.items[index].id.clone(), self.unused_id(wanted));
        let renew = |id: &mut ItemId| (*id == old).then(|| *id = new.clone());
        for item in self
            .items
            .iter_mut()
            .filter(|item| item.id == old || item.parent.as_ref() == Some(&old))
        {
            let Item { id, parent, .. } = Arc::make_mut(item);
            parent.iter_mut().chain([id]).for_each(|id| _ = renew(id));
        }
        self.merges
            .iter_mut()
            .flat_map(|group| [&mut group.first, &mut group.last])
            .for_each(|id| _ = renew(id));
        let states = Arc::make_mut(&mut self.states).values_mut();
        states
            .flat_map(|state| &mut state.items)
            .for_each(|(id, _)| _ = renew(id));
    }

    fn flatten_items(&mut self, losses: &mut Losses) {
        const CARD: [Marker; 3] = [
            Marker::CharDescription,
            Marker::CharPersonality,
            Marker::Scenario,
        ];
        let (before, mut markers) = (self.clone(), Vec::new());
        self.sift(|item| {
            Self::fill_slots(item, losses);
            item.role = before
                .role(&item.role)
                .map_or(item.role.clone(), |role| role.to_string());
            if std::mem::take(&mut item.trim) {
                item.text = javascript::trim(&item.text).into();
            }
            if item.position == Position::AtDepth {
                item.position = Position::InChat;
                losses.of(item, "the at-depth position; it is now in-chat");
            }
            if !std::mem::take(&mut item.rule).when.is_empty() && item.kind != Kind::Replace {
                losses.of(item, "activation rules; it is now always sent");
            }
            item.cache
                .take()
                .inspect(|_| losses.of(item, "cache points"));
            if attachment_uses(&item.text).next().is_some() {
                losses.of(item, "attachments; ![[…]] is sent as text");
            }
            if item.is_structural()
                && std::mem::take(&mut item.text).len()
                    > before
                        .item(&item.id)
                        .map_or(0, |was| was.placeholder().len())
            {
                losses.of(item, "the text around a structural node");
            }
            match item.kind {
                Kind::Chat => item.kind = Kind::Marker(Marker::ChatHistory),
                Kind::CardPrompts => item.kind = Kind::Marker(CARD[0]),
                Kind::Folder => {
                    item.triggers
                        .take()
                        .inspect(|_| losses.of(item, "a folder's triggers"));
                    (item.role, item.position) = (Role::System.to_string(), Position::Relative);
                }
                _ => {}
            }
            let lost = match item.kind {
                Kind::Replace => "replace rules",
                Kind::Script | Kind::MediaTool => "script and media-tool items",
                Kind::Marker(marker) if markers.contains(&marker) => {
                    "a second node for the same content"
                }
                Kind::Marker(marker) => {
                    markers.push(marker);
                    return true;
                }
                _ => return true,
            };
            losses.of(item, lost);
            false
        });
        if let Some(at) = self.items.iter().position(|item| {
            before
                .item(&item.id)
                .is_some_and(|was| was.kind == Kind::CardPrompts)
        }) {
            let node = self.items[at].clone();
            let rest = CARD[1..]
                .iter()
                .filter(|marker| !markers.contains(marker))
                .filter_map(|&marker| compat::built_in(marker.into()));
            let rest = rest.map(|item| {
                Arc::new(Item {
                    id: format!("\0{}", item.id).into(),
                    parent: node.parent.clone(),
                    enabled: node.enabled,
                    ..item
                })
            });
            self.items.splice(at + 1..at + 1, rest);
        }
        // SillyTavern knows its markers by their ids, and restores any that the order leaves out.
        for built_in in compat::built_ins() {
            let taken = self
                .items
                .iter()
                .position(|item| item.id == built_in.id && item.kind != built_in.kind);
            taken.inspect(|&index| self.change_id(index, &built_in.id));
            let is_marker = matches!(built_in.kind, Kind::Marker(_));
            match self.items.iter().position(|item| {
                if is_marker {
                    item.kind == built_in.kind
                } else {
                    item.id == built_in.id
                }
            }) {
                Some(index) if self.items[index].id == built_in.id => {}
                Some(index) => self.change_id(index, &built_in.id),
                None => {
                    let end = self.items.partition_point(|item| item.listed);
                    self.items.insert(
                        end,
                        Arc::new(Item {
                            enabled: false,
                            ..built_in
                        }),
                    );
                }
            }
        }
    }

    fn flatten_settings(&mut self, losses: &mut Losses) {
        let settings = Arc::make_mut(&mut self.settings);
        let foreign = settings
            .values
            .extract_if(.., |setting, _| !setting.is_sillytaverns());
        foreign.for_each(|(setting, _)| losses.note(format!("the setting {}", setting.key().1)));
        if let Some(model) = settings.values.remove(&Setting::Model) {
            settings
                .models
                .insert(settings.provider(), model.to_string());
        }
        if self.compat {
            return;
        }
        losses.note("leaving a parameter unset; SillyTavern sends its own default for each");
        let utility = Setting::iter().filter(|setting| {
            setting.key().0 == "utility" && setting.value_type() == SettingType::Text
        });
        let silent = utility.map(|setting| (setting, SettingValue::Text(String::new())));
        let provider = settings.provider().to_string();
        let texts = [(Setting::Names, "none"), (Setting::Provider, &provider)]
            .map(|(setting, text)| (setting, SettingValue::Text(text.to_owned())));
        let flags = [Setting::UseSystemPrompt, Setting::ContextUnlocked]
            .map(|setting| (setting, SettingValue::Flag(true)));
        for (setting, value) in silent.chain(texts).chain(flags) {
            settings.values.entry(setting).or_insert(value);
        }
    }
}
