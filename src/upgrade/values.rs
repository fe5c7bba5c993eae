//! Texts, tables and overrides that both sides changed.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::assume::DEFAULT_RULE;
use super::rows::{by_id, tools_by_name};
use super::words::merge_texts;
use super::{NoteTopic, OverriddenTexts, Resolution, Upgrade, UpgradeAnswer, UpgradeQuestion};
use crate::merge::{Conflict, merge_maps, merge_sets};
use crate::model::describe::{describe_field, describe_roles, describe_setting, describe_tool};
use crate::model::{
    Edit, Field, Item, ItemId, Preset, Role, Setting, SettingType, SettingValue, State, compat,
};

/// `None` if both sides changed one entry.
fn merge_entries<V: PartialEq + Clone>(
    sides: [&BTreeMap<String, V>; 3],
) -> Option<BTreeMap<String, V>> {
    let mut clashes = false;
    let merged = merge_maps(sides, |_, _| clashes = true);
    (!clashes).then_some(merged)
}

/// Switch by switch, with mine where we both changed one.
fn merge_switches<K: Ord + Clone>(sides: [&Vec<(K, bool)>; 3]) -> Vec<(K, bool)> {
    let maps: [BTreeMap<K, bool>; 3] = sides.map(|switches| switches.iter().cloned().collect());
    let mut merged = merge_maps(maps.each_ref(), |_, _| {});
    let mut switches: Vec<_> = sides[2]
        .iter()
        .chain(sides[1])
        .filter_map(|(id, _)| merged.remove_entry(id))
        .collect();
    // Files list what is on, then what is off.
    switches.sort_by_key(|&(_, on)| !on);
    switches
}

impl Upgrade {
    pub(super) fn merge_finely(&mut self, sides: [&Preset; 3], conflicts: Vec<Conflict>) {
        let (rows, merged) = (sides.map(by_id), self.preset.clone());
        let indices = merged.indices();
        for Conflict {
            key: _,
            mut subject,
            values,
            take_theirs,
        } in conflicts
        {
            let shown = match &take_theirs {
                Edit::Set(id, theirs) => {
                    if let [Some(was), Some(my), Some(their)] =
                        rows.each_ref().map(|rows| rows.get(id))
                    {
                        self.merge_field(
                            indices.get(&**id).copied(),
                            subject,
                            [was, my, their],
                            theirs,
                        );
                        continue;
                    }
                    [None, Some(describe_field(theirs))]
                }
                &Edit::Setting(setting, _) => {
                    self.merge_setting(
                        setting,
                        sides.map(|side| side.settings.values.get(&setting)),
                    );
                    continue;
                }
                Edit::State(name, _) => match sides.map(|side| side.states.get(name)) {
                    [was, Some(my), Some(their)] => {
                        let all = [&was.cloned().unwrap_or_default(), my, their];
                        let items = merge_switches(all.map(|state| &state.items));
                        let state = State {
                            items,
                            scripts: merge_switches(all.map(|state| &state.scripts)),
                        };
                        Arc::make_mut(&mut self.preset.states).insert(name.clone(), state);
                        self.note(NoteTopic::Merged, None, subject);
                        continue;
                    }
                    [_, my, their] => [my, their].map(|state| state.map(|_| "changed".to_owned())),
                },
                // `review_scripts` has dealt with scripts. A row or script that we both moved stays where I put it.
                Edit::Script(..) | Edit::ScriptOrder(_) | Edit::Move(..) => continue,
                Edit::Role(name, theirs) => [sides[1].roles.get(name), theirs.as_ref()]
                    .map(|role| role.map(Role::to_string)),
                Edit::RolePreset(name, theirs) => {
                    [sides[1].role_presets.get(name), theirs.as_ref()]
                        .map(|map| map.map(describe_roles))
                }
                Edit::Tool(name, theirs) => [tools_by_name(sides[1]).get(name), theirs.as_ref()]
                    .map(|tool| tool.map(describe_tool)),
                _ => values.map_or([None, None], |[theirs, mine]| [Some(mine), Some(theirs)]),
            };
            if let Edit::DefaultRule(_) = take_theirs {
                subject = DEFAULT_RULE.to_owned();
            }
            self.questions.push(UpgradeQuestion::new(
                None,
                subject,
                shown,
                Resolution::Edit(take_theirs),
            ));
        }
    }

    /// `at` is the row in the upgraded preset.
    fn merge_field(
        &mut self,
        at: Option<usize>,
        subject: String,
        sides: [&Item; 3],
        theirs: &Field,
    ) {
        let id = &sides[1].id;
        let set = |field: Field| Resolution::Edit(Edit::Set(id.clone(), field));
        let merged = match theirs {
            Field::Text(_) => {
                let texts = sides.map(|item| &*item.text);
                let Some(text) = self.merge_text(Some(id), &subject, texts, |text| {
                    set(Field::Text(text.into()))
                }) else {
                    return;
                };
                Some(Field::Text(text.into()))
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
        match merged.zip(at) {
            Some((field, at)) => {
                self.preset.item_mut(at).set(field);
                self.note(NoteTopic::Merged, Some(id), subject);
            }
            None => {
                let mine = sides[1]
                    .fields()
                    .iter()
                    .find(|field| field.label() == theirs.label())
                    .map(describe_field);
                self.questions.push(UpgradeQuestion::new(
                    Some(id),
                    subject,
                    [mine, Some(describe_field(theirs))],
                    set(theirs.clone()),
                ));
            }
        }
    }

    fn merge_setting(&mut self, setting: Setting, sides: [Option<&SettingValue>; 3]) {
        let subject = setting.label().to_owned();
        let set = |value: Option<SettingValue>| Resolution::Edit(Edit::Setting(setting, value));
        match sides {
            // The extra body is YAML, which words do not merge, and it is never shown.
            [
                Some(SettingValue::Text(was)),
                Some(SettingValue::Text(my)),
                Some(SettingValue::Text(their)),
            ] if setting.value_type() == SettingType::Text
                && ![Setting::IncludeBody, Setting::ExcludeBody].contains(&setting) =>
            {
                let set = |text: &str| set(Some(SettingValue::Text(text.to_owned())));
                if let Some(text) = self.merge_text(None, &subject, [was, my, their], set) {
                    Arc::make_mut(&mut self.preset.settings)
                        .set(setting, Some(SettingValue::Text(text)));
                    self.note(NoteTopic::Merged, None, subject);
                }
            }
            // SillyTavern writes out every setting when it saves, so its default in my file is not my choice.
            [None, my, their]
                if self.preset.quirks().default_settings
                    && my == compat::default_settings().values.get(&setting) =>
            {
                Arc::make_mut(&mut self.preset.settings).set(setting, their.cloned());
            }
            [_, my, their] => {
                let shown =
                    [my, their].map(|value| value.map(|value| describe_setting(setting, value)));
                self.questions.push(UpgradeQuestion::new(
                    None,
                    subject,
                    shown,
                    set(their.cloned()),
                ));
            }
        }
    }

    /// The merged text, or else a question.
    fn merge_text(
        &mut self,
        item: Option<&ItemId>,
        subject: &str,
        [was, my, their]: [&str; 3],
        take: impl Fn(&str) -> Resolution,
    ) -> Option<String> {
        // A browser's text box drops every CR of a text that is edited in it, which is no change to each line.
        let is_mixed = ![was, my, their].iter().all(|text| text.contains("\r\n"));
        let plain = [was, my, their].map(|text| {
            if is_mixed {
                text.replace("\r\n", "\n")
            } else {
                text.to_owned()
            }
        });
        let [mine_first, theirs_first] = merge_texts(&plain[0], &plain[1], &plain[2]);
        if mine_first == theirs_first {
            return Some(mine_first);
        }
        let blends = [
            (UpgradeAnswer::MineFirst, &*mine_first),
            (UpgradeAnswer::TheirsFirst, &*theirs_first),
        ];
        let blends = blends
            .into_iter()
            .filter(|(_, text)| ![my, their].contains(text));
        let answers = [(UpgradeAnswer::Mine, my), (UpgradeAnswer::Theirs, their)]
            .into_iter()
            .chain(blends);
        let answers = answers.map(|(answer, text)| (answer, take(text))).collect();
        let sides = [my, their].map(|text| Some(text.to_owned()));
        self.questions.push(UpgradeQuestion::with_answers(
            item,
            subject.to_owned(),
            sides,
            answers,
        ));
        None
    }

    /// An override is my edit of the text that it replaced, and the row's text now is the author's edit of that.
    pub(super) fn carry_overrides(&mut self, mine: &Preset, replaced: &OverriddenTexts) {
        let rows = by_id(mine);
        for at in 0..self.preset.items.len() {
            let item = self.preset.items[at].clone();
            let Some((my, text)) = rows
                .get(&item.id)
                .and_then(|my| Some((my, my.override_text.clone()?)))
            else {
                continue;
            };
            // An override's file holds no CR, whatever the preset does.
            let [was, is] = [replaced.get(&item.id).unwrap_or(&my.text), &item.text]
                .map(|text| text.replace("\r\n", "\n"));
            let subject = format!("The override of \"{}\"", my.name);
            let merged = self.merge_text(Some(&item.id), &subject, [&was, &text, &is], |text| {
                Resolution::Override(item.id.clone(), text.into())
            });
            if merged.is_some() && was != is {
                self.note(NoteTopic::Merged, Some(&item.id), subject);
            }
            // One in conflict still answers the old text, and so stays flagged.
            self.replaced.insert(
                item.id.clone(),
                if merged.is_some() { &*is } else { &*was }.into(),
            );
            let is_adopted = was != is && merged.as_ref() == Some(&is);
            self.preset.item_mut(at).override_text =
                (!is_adopted).then(|| merged.map_or(text, Into::into));
            if let Some(problem) = self.preset.items[at].override_problem() {
                self.note(
                    NoteTopic::NotCarried,
                    Some(&item.id),
                    format!("\"{}\": {}", item.name, problem.message),
                );
            }
        }
    }
}
