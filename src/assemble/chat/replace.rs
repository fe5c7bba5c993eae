//! The tree's replace items, which rewrite the chat's messages wherever their conditions match.

use std::rc::Rc;
use std::sync::Arc;

use crate::assemble::Reason;
use crate::assemble::run::AssemblyRun;
use crate::assemble::tree::finding::{Excerpt, Finding, MAX_EXCERPTS};
use crate::memo::Fingerprint;
use crate::model::{Condition, Diagnostic, Item, Origin, ProblemCode, Replacing, Source, Text};
use crate::template::{MAX_VALUE, Match, Pattern, SandboxError};

/// The conditions of the replace items in force, in tree order.
pub struct ReplaceRules<'a> {
    rules: Vec<ReplaceRule<'a>>,
    /// Stands for all of their patterns and replacements in a cache.
    pub key: Fingerprint,
}

/// One condition of one item.
struct ReplaceRule<'a> {
    row: usize,
    condition: &'a Condition,
    pattern: Pattern,
    prefilter: Option<Rc<regex::Regex>>,
}

impl<'a> ReplaceRules<'a> {
    pub fn for_request<'r: 'a>(run: &mut AssemblyRun<'r>) -> Self {
        Self::new(run, |replacing| replacing.request)
    }

    pub fn for_display<'r: 'a>(run: &mut AssemblyRun<'r>) -> Self {
        Self::new(run, |replacing| replacing.display)
    }

    fn new<'r: 'a>(run: &mut AssemblyRun<'r>, is_wanted: fn(Replacing) -> bool) -> Self {
        let mut rules = Vec::new();
        let mut key = Fingerprint::default();

        for (row, item) in run.preset.items.iter().enumerate() {
            if run.ledger.items[row] != Reason::Rewrites || !is_wanted(item.replacing) {
                continue;
            }
            run.ledger.findings.insert(row, Finding::default());

            for condition in conditions_of(item) {
                let pattern = pattern_of(condition, item.replacing.all);
                match run.caches.patterns.prefilter(&pattern) {
                    Ok(prefilter) => {
                        key = key.with(pattern.key).and(&**item.text_in_force());
                        rules.push(ReplaceRule {
                            row,
                            condition,
                            pattern,
                            prefilter,
                        });
                    }
                    Err(error) => report_skipped(run, item, condition, &error),
                }
            }
        }
        Self { rules, key }
    }

    /// What the rules find is noted in the ledger under `message`, if that is given.
    pub fn apply(&self, run: &mut AssemblyRun, mut text: Text, message: Option<Source>) -> Text {
        if self.rules.is_empty() {
            return text;
        }

        // Few rules touch any one message, so which they are is remembered.
        let key = self.key.and(&*text);
        if let Some(matching) = run.caches.rewrites.get(key) {
            for &index in matching.iter() {
                let rule = &self.rules[index];
                if let Err(error) = rule.rewrite(run, &mut text, message) {
                    rule.report(run, &error);
                }
            }
            return text;
        }

        let mut matching = Vec::new();
        let mut has_failed = false;
        for (index, rule) in self.rules.iter().enumerate() {
            if let Some(prefilter) = &rule.prefilter
                && !prefilter.is_match(&text)
            {
                continue;
            }
            match rule.rewrite(run, &mut text, message) {
                Ok(true) => matching.push(index),
                Ok(false) => {}
                Err(error) => {
                    rule.report(run, &error);
                    has_failed = true;
                }
            }
        }
        if !has_failed {
            run.caches.rewrites.insert(key, matching.into());
        }
        text
    }
}

impl ReplaceRule<'_> {
    /// Returns whether the pattern matched.
    fn rewrite(
        &self,
        run: &mut AssemblyRun,
        text: &mut Text,
        message: Option<Source>,
    ) -> Result<bool, SandboxError> {
        let fingerprint = Fingerprint::of(text.as_str());
        let matches = run.caches.patterns.find(&self.pattern, text, fingerprint)?;
        let Some(first) = matches.first() else {
            return Ok(false);
        };

        let replacement = run.preset.items[self.row].text_in_force();
        if text.len() + matches.len() * replacement.len() > MAX_VALUE {
            let cause = format!("its result grew past {} MB", MAX_VALUE >> 20);
            return Err(SandboxError::Failed(cause));
        }

        let hits = &mut run.ledger.findings.entry(self.row).or_default().hits;
        if let Some(message) = message
            && hits.len() < MAX_EXCERPTS
        {
            hits.push((message, Arc::new(Excerpt::of(text, first))));
        }

        let origin = Origin::new(Source::Item(self.row)).derived();
        let replacements = vec![Text::with_origin(replacement, origin); matches.len()];
        *text = Match::replace(std::mem::take(text), &matches, replacements);
        Ok(true)
    }

    fn report(&self, run: &mut AssemblyRun, error: &SandboxError) {
        report_skipped(run, &run.preset.items[self.row], self.condition, error);
    }
}

/// The conditions of an item's rule that have a pattern.
pub fn conditions_of(item: &Item) -> impl Iterator<Item = &Condition> {
    let conditions = item.rule.when.iter();
    conditions.filter(|condition| !condition.pattern.is_empty())
}

pub fn pattern_of(condition: &Condition, every_match: bool) -> Pattern {
    let mut flags = String::new();
    if every_match {
        flags.push('g');
    }
    if !condition.case_sensitive {
        flags.push('i');
    }

    if condition.is_regex {
        Pattern::new(&condition.pattern, &flags)
    } else {
        Pattern::literal(&condition.pattern, &flags)
    }
}

pub fn report_skipped(
    run: &mut AssemblyRun,
    item: &Item,
    condition: &Condition,
    error: &SandboxError,
) {
    let message = format!("{condition} is left out of its rule: {error}");
    run.report(Diagnostic::new(ProblemCode::RegexSkipped, message).about(&item.id));
}
