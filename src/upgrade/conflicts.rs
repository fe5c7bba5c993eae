//! Looks closer at what the merge found in conflict. Texts merge by word and tables by entry, and the rest is asked.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::old_version::DEFAULT_RULE;
use super::rows::{Rows, by_id};
use super::{NoteTopic, Resolution, Upgrade, UpgradeAnswer, UpgradeQuestion, merge_texts};
use crate::merge::{Conflict, merge_maps, merge_sets};
use crate::model::describe::{describe_field, describe_roles, describe_setting, describe_tool};
use crate::model::{
    Edit, Field, Item, ItemId, Preset, Role, Setting, SettingType, SettingValue, State, compat,
};

impl Upgrade {
    pub(super) fn refine_conflicts(&mut self, sides: [&Preset; 3], conflicts: Vec<Conflict>) {
        let rows = sides.map(by_id);
        for conflict in conflicts {
            match &conflict.take_theirs {
                Edit::Set(id, theirs) => self.refine_field(&rows, id, theirs, conflict.subject),
                Edit::Setting(setting, _) => self.refine_setting(sides, *setting),
                Edit::State(name, _) => self.refine_state(sides, name, conflict.subject),
                // `review_scripts` has dealt with scripts. A row or script that we both moved stays where I put it.
                Edit::Script(..) | Edit::ScriptOrder(_) | Edit::Move(..) => {}
                Edit::DefaultRule(_) => {
                    let values = shown_values(&conflict, sides[1]);
                    self.ask(None, DEFAULT_RULE.to_owned(), values, conflict.take_theirs);
                }
                _ => {
                    let values = shown_values(&conflict, sides[1]);
                    self.ask(None, conflict.subject, values, conflict.take_theirs);
                }
            }
        }
    }

    /// `values` are mine and the author's.
    pub(super) fn ask(
        &mut self,
        item: Option<&ItemId>,
        subject: String,
        values: [Option<String>; 2],
        take_theirs: Edit,
    ) {
        let question = UpgradeQuestion::new(item, subject, values, Resolution::Edit(take_theirs));
        self.questions.push(question);
    }

    fn refine_field(&mut self, rows: &[Rows; 3], id: &ItemId, theirs: &Field, subject: String) {
        let take_theirs = Edit::Set(id.clone(), theirs.clone());
        let their_value = Some(describe_field(theirs));
        let [Some(was), Some(my), Some(their)] = rows.each_ref().map(|rows| rows.get(id)) else {
            return self.ask(None, subject, [None, their_value], take_theirs);
        };
        let sides: [&Item; 3] = [was, my, their];

        let merged = match theirs {
            Field::Text(_) => {
                let texts = sides.map(|item| &*item.text);
                let resolution =
                    |text: &str| Resolution::Edit(Edit::Set(id.clone(), Field::Text(text.into())));
                match self.merge_or_ask(Some(id), &subject, texts, resolution) {
                    Some(text) => Some(Field::Text(text.into())),
                    None => return,
                }
            }
            Field::Slots(_) => merge_entries(sides.map(|item| &item.slots)).map(Field::Slots),
            Field::Variants(_) => {
                merge_entries(sides.map(|item| &item.variants)).map(Field::Variants)
            }
            Field::Ignore(_) => Some(Field::Ignore(merge_sets(
                sides.map(|item| &item.ignore[..]),
            ))),
            _ => None,
        };

        if let Some(field) = merged
            && let Some(index) = self.preset.index_of(id)
        {
            self.preset.item_mut(index).set(field);
            self.note(NoteTopic::Merged, Some(id), subject);
        } else {
            let fields = my.fields();
            let mine = fields.iter().find(|field| field.label() == theirs.label());
            self.ask(
                Some(id),
                subject,
                [mine.map(describe_field), their_value],
                take_theirs,
            );
        }
    }

    fn refine_setting(&mut self, sides: [&Preset; 3], setting: Setting) {
        use SettingValue::Text;

        // The body's settings are YAML, which does not merge by word and may hold a secret.
        let is_prose = setting.value_type() == SettingType::Text
            && !matches!(setting, Setting::IncludeBody | Setting::ExcludeBody);

        match sides.map(|side| side.settings.values.get(&setting)) {
            [Some(Text(was)), Some(Text(my)), Some(Text(their))] if is_prose => {
                self.merge_setting_text(setting, [was, my, their]);
            }
            // SillyTavern writes out every setting when it saves, so its default in my file is not my choice.
            [None, my, their]
                if self.preset.quirks().default_settings
                    && my == compat::default_settings().values.get(&setting) =>
            {
                Arc::make_mut(&mut self.preset.settings).set(setting, their.cloned());
            }
            [_, my, their] => {
                let values = [my, their].map(|value| Some(describe_setting(setting, value?)));
                let take_theirs = Edit::Setting(setting, their.cloned());
                self.ask(None, setting.label().to_owned(), values, take_theirs);
            }
        }
    }

    fn merge_setting_text(&mut self, setting: Setting, texts: [&str; 3]) {
        let resolution = |text: &str| {
            Resolution::Edit(Edit::Setting(
                setting,
                Some(SettingValue::Text(text.to_owned())),
            ))
        };
        if let Some(text) = self.merge_or_ask(None, setting.label(), texts, resolution) {
            Arc::make_mut(&mut self.preset.settings).set(setting, Some(SettingValue::Text(text)));
            self.note(NoteTopic::Merged, None, setting.label().to_owned());
        }
    }

    fn refine_state(&mut self, sides: [&Preset; 3], name: &str, subject: String) {
        let [was, my, their] = sides.map(|side| side.states.get(name));
        let (Some(my), Some(their)) = (my, their) else {
            let values = [my, their].map(|state| state.map(|_| "changed".to_owned()));
            return self.ask(
                None,
                subject,
                values,
                Edit::State(name.to_owned(), their.cloned()),
            );
        };

        let states = [&was.cloned().unwrap_or_default(), my, their];
        let merged = State {
            items: merge_switches(states.map(|state| &state.items)),
            scripts: merge_switches(states.map(|state| &state.scripts)),
        };
        Arc::make_mut(&mut self.preset.states).insert(name.to_owned(), merged);
        self.note(NoteTopic::Merged, None, subject);
    }

    /// Returns the merged text. If the edits clash, it adds a question instead, in which `resolution` sets a text.
    pub(super) fn merge_or_ask(
        &mut self,
        item: Option<&ItemId>,
        subject: &str,
        texts: [&str; 3],
        resolution: impl Fn(&str) -> Resolution,
    ) -> Option<String> {
        let [base, mine, theirs] = with_same_line_ends(texts);
        let [mine_first, theirs_first] = merge_texts(&base, &mine, &theirs);
        if mine_first == theirs_first {
            return Some(mine_first);
        }

        let [_, my, their] = texts;
        let mut answers = vec![
            (UpgradeAnswer::Mine, resolution(my)),
            (UpgradeAnswer::Theirs, resolution(their)),
        ];
        for (answer, text) in [
            (UpgradeAnswer::MineFirst, mine_first),
            (UpgradeAnswer::TheirsFirst, theirs_first),
        ] {
            if text != my && text != their {
                answers.push((answer, resolution(&text)));
            }
        }

        let values = [Some(my.to_owned()), Some(their.to_owned())];
        let question = UpgradeQuestion::with_answers(item, subject.to_owned(), values, answers);
        self.questions.push(question);
        None
    }
}

/// My value and the author's, with `None` for a side that deleted it.
fn shown_values(conflict: &Conflict, mine: &Preset) -> [Option<String>; 2] {
    match &conflict.take_theirs {
        Edit::Role(name, theirs) => {
            [mine.roles.get(name), theirs.as_ref()].map(|role| role.map(Role::to_string))
        }
        Edit::RolePreset(name, theirs) => {
            [mine.role_presets.get(name), theirs.as_ref()].map(|map| map.map(describe_roles))
        }
        Edit::Tool(name, theirs) => {
            let my = mine.tools.iter().rfind(|tool| tool.name == *name);
            [my, theirs.as_ref()].map(|tool| tool.map(describe_tool))
        }
        _ => match conflict.values.clone() {
            Some([theirs, mine]) => [Some(mine), Some(theirs)],
            None => [None, None],
        },
    }
}

/// A browser's text box drops every CR of a text that is edited in it, which must not count as a change to each line.
fn with_same_line_ends(texts: [&str; 3]) -> [String; 3] {
    if texts.iter().all(|text| text.contains("\r\n")) {
        texts.map(str::to_owned)
    } else {
        texts.map(|text| text.replace("\r\n", "\n"))
    }
}

/// Merges entry by entry. Returns `None` if both sides changed the same entry.
fn merge_entries<V: PartialEq + Clone>(
    sides: [&BTreeMap<String, V>; 3],
) -> Option<BTreeMap<String, V>> {
    let mut has_conflict = false;
    let merged = merge_maps(sides, |_, _| has_conflict = true);
    if has_conflict { None } else { Some(merged) }
}

/// Merges switch by switch, and keeps mine where we both changed one.
fn merge_switches<K: Ord + Clone>(sides: [&Vec<(K, bool)>; 3]) -> Vec<(K, bool)> {
    let maps: [BTreeMap<K, bool>; 3] = sides.map(|switches| switches.iter().cloned().collect());
    let mut merged = merge_maps(maps.each_ref(), |_, _| {});

    let [_, mine, theirs] = sides;
    let mut switches = Vec::new();
    for (id, _) in theirs.iter().chain(mine) {
        switches.extend(merged.remove_entry(id));
    }

    // Files list what is on, then what is off.
    switches.sort_by_key(|&(_, on)| !on);
    switches
}
