//! Which variables are read and which are set, in all the texts of a preset and a scene.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{CheckCaches, CheckedItem};
use crate::model::Syntax;
use crate::report::Report;
use crate::report::variables::{scene_texts, script_texts, setting_texts};
use crate::template::syntax::{VariableName, VariableUse};

#[derive(Default)]
pub struct VariableUsage {
    pub is_read: bool,
    /// It is set by a prompt that is on, or by anything that is no prompt.
    pub is_set: bool,
    /// The indices of the items that are off and would set it.
    pub setters_off: Vec<usize>,
    /// The first write of this request, as an index into the accesses.
    pub first_write: Option<usize>,
}

impl VariableUsage {
    pub fn has_setter(&self) -> bool {
        self.is_set || !self.setters_off.is_empty()
    }
}

#[derive(Default)]
pub struct UsageIndex<'a> {
    pub by_name: FxHashMap<VariableName<'a>, VariableUsage>,
    /// The fixed starts of the names that a macro completes, in uses that set and in all others.
    computed_writes: FxHashSet<VariableName<'a>>,
    computed_reads: FxHashSet<VariableName<'a>>,
}

impl<'a> UsageIndex<'a> {
    pub fn of(report: &'a Report, items: &[CheckedItem<'a>], caches: &mut CheckCaches) -> Self {
        let mut usages = Self::default();
        for (index, row) in items.iter().enumerate() {
            let item_off = if row.is_on() { None } else { Some(index) };
            usages.add(row.item.text_in_force(), &row.scan.uses, item_off);
        }

        let other_texts = setting_texts(&report.target.settings)
            .map(|(_, text)| text)
            .chain(report.preset.scripts.iter().flat_map(script_texts))
            .chain(scene_texts(&report.scene));
        for text in other_texts.filter(|text| text.contains("{{")) {
            let scan = caches.scan(text, Some(Syntax::SillyTavern));
            usages.add(text, &scan.uses, None);
        }

        for (index, access) in report.assembly.accesses.iter().enumerate() {
            let usage = usages
                .by_name
                .entry((access.scope, &access.name))
                .or_default();
            usage.is_read |= access.operation.reads();
            if access.operation.sets() {
                usage.is_set = true;
                usage.first_write.get_or_insert(index);
            }
        }
        usages
    }

    /// `item_off` is the index of the item that holds the text, if that item is off.
    fn add(&mut self, text: &'a str, uses: &[VariableUse], item_off: Option<usize>) {
        for used in uses {
            let name = used.name_in(text);
            if used.is_computed {
                if used.operation.sets() {
                    self.computed_writes.insert(name);
                } else {
                    self.computed_reads.insert(name);
                }
                continue;
            }

            let usage = self.by_name.entry(name).or_default();
            usage.is_read |= used.operation.reads();
            if !used.operation.sets() {
                continue;
            }
            match item_off {
                None => usage.is_set = true,
                Some(item) if usage.setters_off.last() == Some(&item) => {}
                Some(item) => usage.setters_off.push(item),
            }
        }
    }

    /// Whether a macro whose variable's name is made by another macro may set this one.
    pub fn may_be_set_indirectly(&self, name: VariableName) -> bool {
        has_prefix_in(name, &self.computed_writes)
    }

    pub fn may_be_read_indirectly(&self, name: VariableName) -> bool {
        has_prefix_in(name, &self.computed_reads)
    }
}

fn has_prefix_in((scope, name): VariableName, prefixes: &FxHashSet<VariableName>) -> bool {
    let ends = name.char_indices().map(|(at, _)| at).chain([name.len()]);
    ends.take(100)
        .any(|end| prefixes.contains(&(scope, &name[..end])))
}
