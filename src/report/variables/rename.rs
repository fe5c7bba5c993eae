//! The edits that give a variable another name.

use std::sync::Arc;

use super::{scene_texts, setting_texts, stored_values, uses_in};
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
        self.check_new_name()?;

        let mut edits = Vec::new();
        let mut count = 0;
        for item in preset.items.iter().filter(|item| item.has_text()) {
            if let Some(text) = self.applied_to(item.editable_text(), &mut count)? {
                edits.push(rewrite(item, text.into()));
            }
            if item.override_text.is_some()
                && owns_texts
                && let Some(text) = self.applied_to(&item.text, &mut count)?
            {
                edits.push(Edit::Set(item.id.clone(), Field::Text(text.into())));
            }
            edits.extend(self.variants_edit(item, &mut count)?);
        }
        for (setting, text) in setting_texts(&preset.settings) {
            if let Some(text) = self.applied_to(text, &mut count)? {
                edits.push(Edit::Setting(setting, Some(SettingValue::Text(text))));
            }
        }
        edits.extend(self.scripts_edit(preset, &mut count)?);

        if count == 0 {
            let old = self.old;
            return Err(Refusal(format!(
                "no text of this preset spells out \"{old}\""
            )));
        }
        Ok((edits, count))
    }

    fn check_new_name(&self) -> Result<(), Refusal> {
        let name = self.new;
        if name.is_empty() || name.trim() != name {
            return Err(Refusal::new(
                "a variable's name cannot be empty, or start or end with a space",
            ));
        }
        let has_stray_colon = name.contains("::") || name.starts_with(':') || name.ends_with(':');
        if name.contains(['{', '}', '\n']) || has_stray_colon {
            return Err(Refusal::new(
                "a variable's name cannot hold braces or ::, or start or end with a colon",
            ));
        }
        Ok(())
    }

    fn variants_edit(&self, item: &Item, count: &mut usize) -> Result<Option<Edit>, Refusal> {
        let mut variants = item.variants.clone();
        for text in variants.values_mut() {
            if let Some(renamed) = self.applied_to(text, count)? {
                *text = renamed.into();
            }
        }

        if variants == item.variants {
            return Ok(None);
        }
        Ok(Some(Edit::Set(item.id.clone(), Field::Variants(variants))))
    }

    fn scripts_edit(&self, preset: &Preset, count: &mut usize) -> Result<Option<Edit>, Refusal> {
        let mut scripts = preset.scripts.to_vec();
        for script in &mut scripts {
            let mut texts = Vec::new();
            if script.substitution != Substitution::None {
                texts.push(&mut script.find);
            }
            texts.push(&mut script.replace);
            texts.extend(&mut script.trim);

            for text in texts {
                if let Some(renamed) = self.applied_to(text, count)? {
                    *text = renamed;
                }
            }
        }

        if scripts == *preset.scripts {
            return Ok(None);
        }
        Ok(Some(Edit::Scripts(scripts)))
    }

    /// The text with the new name, or `None` if it does not hold the old one. Each change adds to `count`.
    fn applied_to(&self, text: &str, count: &mut usize) -> Result<Option<String>, Refusal> {
        let mut renamed = String::new();
        let mut done = 0;
        for used in uses_in(text) {
            let (scope, name) = used.name_in(text);
            if scope != self.scope || used.is_computed {
                continue;
            }
            if name == self.new {
                return Err(Refusal(format!("\"{name}\" is taken")));
            }
            if name != self.old {
                continue;
            }
            if used.is_shorthand && !is_shorthand_name(self.new) {
                return Err(Refusal::new(
                    "it is used in short form, whose names are a letter, then letters, digits, _ and -",
                ));
            }

            renamed.extend([&text[done..used.name.start], self.new]);
            done = used.name.end;
            *count += 1;
        }

        if done == 0 {
            return Ok(None);
        }
        Ok(Some(renamed + &text[done..]))
    }

    /// What may go on using the old name, out of a rename's reach.
    pub fn left_behind(&self, preset: &Preset, scene: &Scene) -> Option<&'static str> {
        let mut prompts = preset.items.iter().map(|item| item.editable_text());
        if scene_texts(scene)
            .iter()
            .any(|text| self.is_spelled_in(text))
        {
            Some("The card, lore or a note keeps the old name.")
        } else if prompts.any(|text| self.may_be_computed_in(text)) {
            Some("Names that macros build are unchanged.")
        } else if stored_values(scene, self.scope).contains_key(self.old) {
            Some("The stored value keeps the old name.")
        } else {
            None
        }
    }

    fn is_spelled_in(&self, text: &str) -> bool {
        uses_in(text)
            .iter()
            .any(|used| !used.is_computed && used.name_in(text) == (self.scope, self.old))
    }

    /// Whether a name that a macro completes starts as the old name does.
    fn may_be_computed_in(&self, text: &str) -> bool {
        uses_in(text).iter().any(|used| {
            let (scope, start) = used.name_in(text);
            used.is_computed && scope == self.scope && self.old.starts_with(start)
        })
    }
}
