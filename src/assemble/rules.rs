//! A tree's own rules: conditions that let an item in, and replace items that rewrite the chat.

use super::Reason;
use super::history::History;
use super::run::Run;
use crate::memo::Fingerprint;
use crate::model::{Condition, Diagnostic, Item, Kind, Marker, Matching, Origin, Role, Scan, Source, Text};
use crate::template::{Match, Pattern, PatternFault};

fn pattern(condition: &Condition, every_match: bool) -> Pattern {
    let flags = [if every_match { "g" } else { "" }, if condition.case_sensitive { "" } else { "i" }].concat();
    if condition.is_regex {
        Pattern::new(&condition.pattern, &flags)
    } else {
        Pattern::literal(&condition.pattern, &flags)
    }
}

fn leave_out(run: &mut Run, item: &Item, condition: &Condition, fault: &PatternFault) {
    let message = format!("/{}/ is left out of its rule: {fault}", condition.pattern);
    run.report(Diagnostic::warning("regex-skipped", message).about(&item.id));
}

/// The conditions of the replace items in force, in tree order, each with its item's index.
pub struct Replacers<'a>(Vec<(usize, &'a Condition, Pattern)>);

impl<'a> Replacers<'a> {
    pub fn of<'r: 'a>(run: &Run<'r>) -> Self {
        let mut replacers = Vec::new();
        for (index, item) in run.preset.items.iter().enumerate() {
            if run.ledger.items[index] == Reason::Rewrites && item.replacing.request {
                let conditions = item.rule.when.iter().filter(|condition| !condition.pattern.is_empty());
                replacers
                    .extend(conditions.map(|condition| (index, condition, pattern(condition, item.replacing.all))));
            }
        }
        Self(replacers)
    }

    pub fn apply(&self, run: &mut Run, mut text: Text) -> Text {
        for (index, condition, pattern) in &self.0 {
            let item = &run.preset.items[*index];
            match run.caches.patterns.find(pattern, &text, Fingerprint::of(&*text)) {
                Ok(matches) if matches.is_empty() => {}
                Ok(matches) => {
                    let replacement =
                        Text::with_origin(item.text_in_force(), Origin::new(Source::Item(*index)).derived());
                    text = Match::replace(text, &matches, vec![replacement; matches.len()]);
                }
                Err(fault) => leave_out(run, item, condition, &fault),
            }
        }
        text
    }
}

/// The messages that a scan covers, newest first.
struct Scope {
    scan: Scan,
    lines: Vec<(usize, Fingerprint)>,
    fingerprint: Fingerprint,
}

impl Scope {
    fn new(run: &mut Run, history: &mut History, scan: Scan) -> Self {
        let newest_first = (0..history.len()).rev();
        let lines: Vec<usize> = match scan {
            Scan::Chat => newest_first.collect(),
            Scan::Last => newest_first.take(1).collect(),
            Scan::Latest(count) => newest_first.take(count).collect(),
            Scan::LastUser => {
                newest_first.filter(|&line| history.stored(run, line).role == Role::User).take(1).collect()
            }
        };
        let lines: Vec<_> =
            lines.into_iter().map(|line| (line, Fingerprint::of(history.text(run, line).as_str()))).collect();
        let fingerprint = lines.iter().fold(Fingerprint::default(), |all, &(_, line)| all.with(line));
        Self { scan, lines, fingerprint }
    }

    fn holds(&self, run: &mut Run, history: &mut History, condition: &Condition) -> Result<bool, PatternFault> {
        let key = self
            .fingerprint
            .and([u8::from(condition.is_regex), u8::from(condition.case_sensitive)])
            .and(&condition.pattern);
        if let Some(found) = run.caches.keywords.get(key) {
            return Ok(found.is_some());
        }
        let pattern = pattern(condition, false);
        let keyword =
            if condition.case_sensitive { condition.pattern.clone() } else { condition.pattern.to_lowercase() };
        if condition.is_regex {
            run.caches.patterns.find(&pattern, "", Fingerprint::of(""))?;
        }
        let mut found = None;
        for &(line, fingerprint) in &self.lines {
            let text = history.text(run, line);
            let matches = match (condition.is_regex, condition.case_sensitive) {
                (true, _) => !run.caches.patterns.find(&pattern, text, fingerprint)?.is_empty(),
                (false, true) => text.contains(&keyword),
                (false, false) => text.to_lowercase().contains(&keyword),
            };
            if matches {
                found = Some(line);
                break;
            }
        }
        run.caches.keywords.insert(key, found);
        Ok(found.is_some())
    }
}

pub fn gate_by_chat(run: &mut Run, history: &mut History) {
    let preset = run.preset;
    let mut scopes: Vec<Scope> = Vec::new();
    for (index, (item, parent)) in preset.items.iter().zip(preset.parents()).enumerate() {
        if run.ledger.items[index] != Reason::Sent {
            continue;
        }
        if parent.is_some_and(|parent| run.ledger.items[parent] == Reason::NoMatch) {
            run.ledger.items[index] = Reason::NoMatch;
            continue;
        }
        if item.rule.when.is_empty() || matches!(item.kind, Kind::Chat | Kind::Marker(Marker::ChatHistory)) {
            continue;
        }
        let scan = item.rule.scan.or(preset.default_rule.scan).unwrap_or_default();
        let scope = scopes.iter().position(|scope| scope.scan == scan).unwrap_or_else(|| {
            scopes.push(Scope::new(run, history, scan));
            scopes.len() - 1
        });
        let mut results = Vec::new();
        for condition in item.rule.when.iter().filter(|condition| !condition.pattern.is_empty()) {
            match scopes[scope].holds(run, history, condition) {
                Ok(holds) => results.push(holds),
                Err(fault) => leave_out(run, item, condition, &fault),
            }
        }
        let needs_all = item.rule.matching.or(preset.default_rule.matching) == Some(Matching::All);
        if !results.contains(&true) || (needs_all && results.contains(&false)) {
            run.ledger.items[index] = Reason::NoMatch;
        }
    }
}
