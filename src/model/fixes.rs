//! The two answers to a problem: fixing it, and silencing it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::{Diagnostic, Edit, Field, Fix, Item, ItemId, Preset};

/// A range of an item's text, and what it should read.
type RangeFix<'a> = (Range<usize>, &'a str);

impl Diagnostic {
    /// The edits that fix these problems of `preset`, and how many they fix. `rewrite` gives an item new text.
    pub fn fixes<'a>(
        problems: impl IntoIterator<Item = &'a Self>,
        preset: &Preset,
        rewrite: impl Fn(&Item, Arc<str>) -> Edit,
    ) -> (Vec<Edit>, usize) {
        let mut replacements: BTreeMap<&ItemId, Vec<RangeFix>> = BTreeMap::new();
        let mut removed = Vec::new();
        for problem in problems {
            match (&problem.item, &problem.fix, problem.place()) {
                (Some(id), Some(Fix::RemoveItem), _) => removed.push(id.clone()),
                (Some(id), Some(Fix::Replace(text)), Some(place)) => {
                    replacements.entry(id).or_default().push((place, text));
                }
                _ => {}
            }
        }

        let mut edits = Vec::new();
        let mut fixed = removed.len();
        for (id, replacements) in replacements {
            // An override that is not in force must not be written over with the preset's own text.
            if let Some(item) = preset.item(id)
                && item.editable_text() == item.text_in_force()
            {
                let (text, count) = replace_ranges(item.text_in_force(), replacements);
                edits.push(rewrite(item, text.into()));
                fixed += count;
            }
        }

        if !removed.is_empty() {
            edits.push(Edit::Remove(removed));
        }
        (edits, fixed)
    }
}

/// Returns the new text and the number of replacements made. One that overlaps an earlier one is left out.
fn replace_ranges(old: &str, mut replacements: Vec<RangeFix>) -> (String, usize) {
    replacements.sort_by_key(|(place, _)| place.start);

    let mut new = String::new();
    let mut done = 0;
    let mut count = 0;
    for (place, replacement) in replacements {
        if let Some(kept) = old.get(done..place.start)
            && old.get(place.clone()).is_some()
        {
            new += kept;
            new += replacement;
            done = place.end;
            count += 1;
        }
    }
    (new + &old[done..], count)
}

impl Preset {
    /// Takes out the problems whose code is silenced for their item, a folder above it or the whole preset.
    pub fn drop_silenced(&self, problems: &mut Vec<Diagnostic>) {
        let indices = self.indices();
        let parents = self.parents();

        problems.retain(|problem| {
            let names_it = |codes: &[String]| codes.iter().any(|code| code == problem.code.name());
            let mut row = problem
                .item
                .as_deref()
                .and_then(|id| indices.get(id).copied());
            while let Some(index) = row {
                if names_it(&self.items[index].ignore) {
                    return false;
                }
                row = parents[index];
            }
            !names_it(&self.ignore)
        });
    }

    /// The edit that silences codes, or has them reported again. With no item, it is for the whole preset.
    pub fn silencing(&self, item: Option<&Item>, codes: &[String], is_silent: bool) -> Edit {
        let mut ignore = match item {
            Some(item) => item.ignore.clone(),
            None => self.ignore.clone(),
        };

        for code in codes {
            if !is_silent {
                ignore.retain(|ignored| ignored != code);
            } else if !ignore.contains(code) {
                ignore.push(code.clone());
            }
        }

        match item {
            Some(item) => Edit::Set(item.id.clone(), Field::Ignore(ignore)),
            None => Edit::Ignore(ignore),
        }
    }
}
