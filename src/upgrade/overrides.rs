//! Carries my overrides over to the author's new texts.

use std::sync::Arc;

use super::rows::by_id;
use super::{NoteTopic, OverriddenTexts, Resolution, Upgrade};
use crate::model::Preset;

impl Upgrade {
    pub(super) fn carry_overrides(&mut self, mine: &Preset, replaced: &OverriddenTexts) {
        let my_rows = by_id(mine);
        for index in 0..self.preset.items.len() {
            let id = self.preset.items[index].id.clone();
            let Some(my) = my_rows.get(&id) else {
                continue;
            };
            let Some(text) = &my.override_text else {
                continue;
            };

            let subject = format!("The override of \"{}\"", my.name);
            self.merge_override(index, subject, replaced.get(&id).unwrap_or(&my.text), text);

            let item = &self.preset.items[index];
            if let Some(problem) = item.override_problem() {
                let message = format!("\"{}\": {}", item.name, problem.message);
                self.note(NoteTopic::NotCarried, Some(&id), message);
            }
        }
    }

    /// An override is my edit of the text that it replaced, and the row's text now is the author's edit of that.
    fn merge_override(&mut self, index: usize, subject: String, replaced: &str, text: &Arc<str>) {
        let id = self.preset.items[index].id.clone();
        // An override's file holds no CR, whatever the preset does.
        let old = replaced.replace("\r\n", "\n");
        let new = self.preset.items[index].text.replace("\r\n", "\n");

        let resolution = |text: &str| Resolution::Override(id.clone(), text.into());
        let Some(merged) = self.merge_or_ask(Some(&id), &subject, [&old, text, &new], resolution)
        else {
            // An override in conflict still answers the old text, and so stays flagged as stale.
            self.preset.item_mut(index).override_text = Some(text.clone());
            self.replaced.insert(id, old.into());
            return;
        };

        if old != new {
            self.note(NoteTopic::Merged, Some(&id), subject);
        }
        let author_made_same_change = old != new && merged == new;
        self.preset.item_mut(index).override_text = if author_made_same_change {
            None
        } else {
            Some(merged.into())
        };
        self.replaced.insert(id, new.into());
    }
}
