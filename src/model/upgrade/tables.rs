//! What a preset keeps by name: roles, role presets, tools, the default rule and the problems that it ignores.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{Dispute, Step, Upgrade, describe_roles, describe_rule, describe_tool};
use crate::model::reconcile::{choose, merge_order};
use crate::model::{Edit, Preset, Rule, Tool};

/// What either side added, without what either took out.
pub fn merge_sets([old, mine, new]: [&[String]; 3]) -> Vec<String> {
    if old == new {
        return mine.to_vec();
    }
    let kept = new
        .iter()
        .filter(|word| mine.contains(word) || !old.contains(word));
    kept.chain(
        mine.iter()
            .filter(|word| !old.contains(word) && !new.contains(word)),
    )
    .cloned()
    .collect()
}

impl Upgrade {
    pub(super) fn merge_tables(&mut self, old: Option<&Preset>, mine: &Preset, new: &Preset) {
        let sides = (old, [mine, new]);
        self.preset.roles = self.merge_table(
            sides,
            "The role",
            |side| side.roles.clone(),
            ToString::to_string,
            |name, role| Step::Edit(Edit::Role(name, role)),
        );
        self.preset.role_presets = self.merge_table(
            sides,
            "The role preset",
            |side| side.role_presets.clone(),
            describe_roles,
            |name, map| Step::Edit(Edit::RolePreset(name, map)),
        );
        let rule = |side: &Preset| [("default".to_owned(), side.default_rule.clone())].into();
        let take_rule =
            |_, rule: Option<Rule>| Step::Edit(Edit::DefaultRule(rule.unwrap_or_default()));
        self.preset.default_rule = self
            .merge_table(sides, "The rule", rule, describe_rule, take_rule)
            .into_values()
            .next()
            .unwrap_or_default();

        let tools = |side: &Preset| {
            side.tools
                .iter()
                .map(|tool| (tool.name.clone(), tool.clone()))
                .collect()
        };
        let mut tools: BTreeMap<String, Tool> =
            self.merge_table(sides, "The tool", tools, describe_tool, Step::Tool);
        let names = [old.unwrap_or(mine), mine, new]
            .map(|side| side.tools.iter().map(|tool| &tool.name).collect());
        let order = merge_order(names, &FxHashSet::default());
        self.preset.tools = Arc::new(
            order
                .into_iter()
                .filter_map(|name| tools.remove(name))
                .collect(),
        );
        self.preset.ignore = merge_sets([
            old.map_or(&[], |old| &old.ignore),
            &mine.ignore,
            &new.ignore,
        ]);
    }

    fn merge_table<V: Clone + PartialEq>(
        &mut self,
        (old, sides): (Option<&Preset>, [&Preset; 2]),
        noun: &str,
        table: impl Fn(&Preset) -> BTreeMap<String, V>,
        describe: impl Fn(&V) -> String,
        take: impl Fn(String, Option<V>) -> Step,
    ) -> BTreeMap<String, V> {
        let (old, [mine, new]) = (old.map(&table), sides.map(&table));
        let merge = |name: &String| {
            let (my, their) = (mine.get(name), new.get(name));
            let (subject, shown) = (
                format!("{noun} \"{name}\""),
                [my, their].map(|value| value.map(&describe)),
            );
            let kept = match &old {
                Some(old) => {
                    let was = old.get(name);
                    let (&kept, clashes) = choose(&was, &my, &their);
                    self.disputes.extend(clashes.then(|| {
                        Dispute::new(None, subject, shown, take(name.clone(), their.cloned()))
                    }));
                    kept
                }
                None => {
                    let differs = my.zip(their).is_some_and(|(my, their)| my != their);
                    self.disputes.extend(differs.then(|| {
                        Dispute::difference(None, subject, shown, take(name.clone(), my.cloned()))
                    }));
                    their.or(my)
                }
            };
            Some((name.clone(), kept?.clone()))
        };
        mine.keys()
            .chain(new.keys())
            .collect::<BTreeSet<_>>()
            .into_iter()
            .filter_map(merge)
            .collect()
    }
}
