//! The edits that give a variable another name.

use std::sync::Arc;

use super::{scene_texts, setting_texts, uses_in};
use crate::model::{Edit, Field, Item, Preset, Refusal, Scene, SettingValue, Substitution};
use crate::template::syntax::{VariableScope, is_shorthand_name};

pub struct Renaming<'a> {
    pub scope: VariableScope,
    pub old: &'a str,
    pub new: &'a str,
}

impl Renaming<'_> {
    /// The edits, and in how many places they change the name. `rewrite` gives an item new text where that lives.
    /// With `owns_texts`, a text that an override hides is changed too, since SillyTavern reads that one.
    pub fn edits(
        &self,
        preset: &Preset,
        owns_texts: bool,
        rewrite: impl Fn(&Item, Arc<str>) -> Edit,
    ) -> Result<(Vec<Edit>, usize), Refusal> {
        if self.new.is_empty() || self.new.trim() != self.new {
            return Err(Refusal::new(
                "a variable's name cannot be empty, or start or end with a space",
            ));
        }
        if self.new.contains(['{', '}', '\n'])
            || self.new.contains("::")
            || self.new.ends_with(':')
            || self.new.starts_with(':')
        {
            return Err(Refusal::new(
                "a variable's name cannot hold braces or ::, or start or end with a colon",
            ));
        }
        let (mut edits, mut count) = (Vec::new(), 0);
        let mut renamed = |text: &str| self.applied_to(text, &mut count);
        for item in preset.items.iter().filter(|item| item.has_text()) {
            edits.extend(renamed(item.editable_text())?.map(|text| rewrite(item, text.into())));
            if item.override_text.is_some() && owns_texts {
                edits.extend(
                    renamed(&item.text)?
                        .map(|text| Edit::Set(item.id.clone(), Field::Text(text.into()))),
                );
            }
            let mut variants = item.variants.clone();
            for text in variants.values_mut() {
                *text = renamed(text)?.map_or(text.clone(), Into::into);
            }
            edits.extend(
                (variants != item.variants)
                    .then(|| Edit::Set(item.id.clone(), Field::Variants(variants))),
            );
        }
        for (setting, text) in setting_texts(&preset.settings) {
            edits.extend(
                renamed(text)?.map(|text| Edit::Setting(setting, Some(SettingValue::Text(text)))),
            );
        }
        let mut scripts = preset.scripts.to_vec();
        for script in &mut scripts {
            let find = (script.substitution != Substitution::None).then_some(&mut script.find);
            for text in find
                .into_iter()
                .chain([&mut script.replace])
                .chain(&mut script.trim)
            {
                *text = renamed(text)?.unwrap_or(std::mem::take(text));
            }
        }
        edits.extend((scripts != *preset.scripts).then_some(Edit::Scripts(scripts)));
        if count == 0 {
            return Err(Refusal(format!(
                "no text of this preset spells out \"{}\"",
                self.old
            )));
        }
        Ok((edits, count))
    }

    /// `None` if the text does not name it.
    fn applied_to(&self, text: &str, count: &mut usize) -> Result<Option<String>, Refusal> {
        let (mut renamed, mut done) = (String::new(), 0);
        for used in uses_in(text)
            .into_iter()
            .filter(|used| used.scope == self.scope && !used.is_computed)
        {
            match &text[used.name.clone()] {
                name if name == self.new => return Err(Refusal(format!("\"{name}\" is taken"))),
                name if name != self.old => continue,
                _ if used.is_shorthand && !is_shorthand_name(self.new) => {
                    return Err(Refusal::new(
                        "it is used in short form, whose names are a letter, then letters, digits, _ and -",
                    ));
                }
                _ => renamed.extend([&text[done..used.name.start], self.new]),
            }
            (done, *count) = (used.name.end, *count + 1);
        }
        Ok((done > 0).then(|| renamed + &text[done..]))
    }

    /// What may go on using the old name, out of a rename's reach.
    pub fn left_behind(&self, preset: &Preset, scene: &Scene) -> Option<&'static str> {
        let names_it = |text: &str, is_computed: bool| {
            let mut uses = uses_in(text)
                .into_iter()
                .filter(|used| (used.scope, used.is_computed) == (self.scope, is_computed));
            uses.any(|used| {
                if is_computed {
                    self.old.starts_with(&text[used.name])
                } else {
                    *self.old == text[used.name]
                }
            })
        };
        let stored =
            [&scene.chat.metadata.variables, &scene.profile.variables][self.scope as usize];
        if scene_texts(scene).any(|text| names_it(text, false)) {
            Some("The card, lore or a note keeps the old name.")
        } else if preset
            .items
            .iter()
            .any(|item| names_it(item.editable_text(), true))
        {
            Some("Names that macros build are unchanged.")
        } else {
            stored
                .contains_key(self.old)
                .then_some("The stored value keeps the old name.")
        }
    }
}
