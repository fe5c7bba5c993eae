//! A tree's own rules: conditions that let an item in, and replace items that rewrite the chat.

use std::rc::Rc;
use std::sync::Arc;

use super::Reason;
use super::finding::{Excerpt, Finding, MAX_EXCERPTS};
use super::history::History;
use super::run::Run;
use crate::memo::Fingerprint;
use crate::model::{
    Condition, Diagnostic, Item, Matching, Origin, ProblemCode, Replacing, Role, Scan, Source, Text,
};
use crate::template::{MAX_VALUE, Match, Pattern, SandboxError};

/// The newest places where a condition holds, each with its line in the history.
pub type Hits = Rc<[(usize, Arc<Excerpt>)]>;

fn pattern(condition: &Condition, every_match: bool) -> Pattern {
    let flags = [
        if every_match { "g" } else { "" },
        if condition.case_sensitive { "" } else { "i" },
    ]
    .concat();
    if condition.is_regex {
        Pattern::new(&condition.pattern, &flags)
    } else {
        Pattern::literal(&condition.pattern, &flags)
    }
}

fn conditions(item: &Item) -> impl Iterator<Item = &Condition> {
    item.rule
        .when
        .iter()
        .filter(|condition| !condition.pattern.is_empty())
}

fn leave_out(run: &mut Run, item: &Item, condition: &Condition, fault: &SandboxError) {
    let message = format!("{condition} is left out of its rule: {fault}");
    run.report(Diagnostic::new(ProblemCode::RegexSkipped, message).about(&item.id));
}

struct Replacer<'a> {
    row: usize,
    condition: &'a Condition,
    pattern: Pattern,
    prefilter: Option<Rc<regex::Regex>>,
}

/// The conditions of the replace items in force, in tree order.
pub struct Replacers<'a> {
    chain: Vec<Replacer<'a>>,
    pub key: Fingerprint,
}

impl<'a> Replacers<'a> {
    pub fn of<'r: 'a>(run: &mut Run<'r>, is_wanted: fn(Replacing) -> bool) -> Self {
        let mut replacers = Self {
            chain: Vec::new(),
            key: Fingerprint::default(),
        };
        for (row, item) in run.preset.items.iter().enumerate() {
            if run.ledger.items[row] != Reason::Rewrites || !is_wanted(item.replacing) {
                continue;
            }
            run.ledger.findings.insert(row, Finding::default());
            for condition in conditions(item) {
                let pattern = pattern(condition, item.replacing.all);
                match run.caches.patterns.prefilter(&pattern) {
                    Ok(prefilter) => {
                        replacers.key =
                            replacers.key.with(pattern.key).and(&**item.text_in_force());
                        replacers.chain.push(Replacer {
                            row,
                            condition,
                            pattern,
                            prefilter,
                        });
                    }
                    Err(fault) => leave_out(run, item, condition, &fault),
                }
            }
        }
        replacers
    }

    /// Few rules touch any one message, so which they are is remembered. What they find is noted under `message`.
    pub fn apply(&self, run: &mut Run, mut text: Text, message: Option<Source>) -> Text {
        if self.chain.is_empty() {
            return text;
        }
        let key = self.key.and(&*text);
        let known = run.caches.rewrites.get(key);
        let (mut used, mut is_whole) = (Vec::new(), true);
        for index in known
            .clone()
            .unwrap_or_else(|| (0..self.chain.len()).collect())
            .iter()
            .copied()
        {
            let replacer = &self.chain[index];
            if known.is_none()
                && replacer
                    .prefilter
                    .as_ref()
                    .is_some_and(|prefilter| !prefilter.is_match(&text))
            {
                continue;
            }
            match replacer.rewrite(run, &mut text, message) {
                Ok(has_matched) => used.extend(has_matched.then_some(index)),
                Err(fault) => {
                    leave_out(
                        run,
                        &run.preset.items[replacer.row],
                        replacer.condition,
                        &fault,
                    );
                    is_whole = false;
                }
            }
        }
        if known.is_none() && is_whole {
            run.caches.rewrites.insert(key, used.into());
        }
        text
    }
}

impl Replacer<'_> {
    fn rewrite(
        &self,
        run: &mut Run,
        text: &mut Text,
        message: Option<Source>,
    ) -> Result<bool, SandboxError> {
        let matches =
            run.caches
                .patterns
                .find(&self.pattern, text, Fingerprint::of(text.as_str()))?;
        let Some(first) = matches.first() else {
            return Ok(false);
        };
        let replacement = run.preset.items[self.row].text_in_force();
        if text.len() + matches.len() * replacement.len() > MAX_VALUE {
            return Err(SandboxError::Failed(format!(
                "its result grew past {} MB",
                MAX_VALUE >> 20
            )));
        }
        let hits = &mut run.ledger.findings.entry(self.row).or_default().hits;
        if let Some(message) = message.filter(|_| hits.len() < MAX_EXCERPTS) {
            hits.push((message, Arc::new(Excerpt::of(text, first))));
        }
        let replacement =
            Text::with_origin(replacement, Origin::new(Source::Item(self.row)).derived());
        *text = Match::replace(
            std::mem::take(text),
            &matches,
            vec![replacement; matches.len()],
        );
        Ok(true)
    }
}

/// The messages that a scan covers, newest first.
struct Scope {
    scan: Scan,
    /// Each with its text, once a condition has had to read it.
    lines: Vec<(usize, Option<Text>)>,
    fingerprint: Fingerprint,
}

impl Scope {
    fn new(run: &mut Run, history: &mut History, scan: Scan) -> Self {
        let newest_first = (0..history.len()).rev();
        let lines: Vec<usize> = match scan {
            Scan::Chat => newest_first.collect(),
            Scan::Last => newest_first.take(1).collect(),
            Scan::Latest(count) => newest_first.take(count).collect(),
            Scan::LastUser => newest_first
                .filter(|&line| history.stored(run, line).role == Role::User)
                .take(1)
                .collect(),
        };
        let newest = Fingerprint::of(lines.first().unwrap_or(&0).to_le_bytes());
        let fingerprint = lines.iter().fold(newest, |all, &line| {
            all.with(
                history
                    .makings(run, line)
                    .unwrap_or_else(|| Fingerprint::of(history.text(run, line).as_str())),
            )
        });
        Self {
            scan,
            lines: lines.into_iter().map(|line| (line, None)).collect(),
            fingerprint,
        }
    }

    fn search(
        &mut self,
        run: &mut Run,
        history: &mut History,
        condition: &Condition,
    ) -> Result<Hits, SandboxError> {
        let pattern = pattern(condition, false);
        let key = self.fingerprint.with(pattern.key);
        if let Some(hits) = run.caches.conditions.get(key) {
            return Ok(hits);
        }
        let (prefilter, mut hits) = (run.caches.patterns.prefilter(&pattern)?, Vec::new());
        for &mut (line, ref mut text) in &mut self.lines {
            let text = text.get_or_insert_with(|| history.peek(run, line)).as_str();
            if prefilter
                .as_ref()
                .is_none_or(|prefilter| prefilter.is_match(text))
            {
                let found = run
                    .caches
                    .patterns
                    .find(&pattern, text, Fingerprint::of(text))?;
                hits.extend(
                    found
                        .first()
                        .map(|found| (line, Arc::new(Excerpt::of(text, found)))),
                );
            }
            if hits.len() == MAX_EXCERPTS {
                break;
            }
        }
        Ok(run.caches.conditions.get_or(key, || hits.into()))
    }
}

pub fn gate_by_chat(run: &mut Run, history: &mut History) {
    let preset = run.preset;
    let mut scopes: Vec<Scope> = Vec::new();
    for (row, (item, parent)) in preset.items.iter().zip(preset.parents()).enumerate() {
        // A rule for the display alone has met no message yet, and is searched only to show what it finds.
        let only_displays = run.ledger.items[row] == Reason::Rewrites && !item.replacing.request;
        if run.ledger.items[row] != Reason::Sent && !only_displays {
            continue;
        }
        if !only_displays
            && parent.is_some_and(|parent| run.ledger.items[parent] == Reason::NoMatch)
        {
            run.ledger.items[row] = Reason::NoMatch;
            continue;
        }
        if item.rule.when.is_empty() || item.is_structural() || item.is_history() {
            continue;
        }
        // A folder that holds a replace item has been tested already.
        if !only_displays && run.ledger.findings.contains_key(&row) {
            continue;
        }
        let scan = if only_displays {
            None
        } else {
            item.rule.scan.or(preset.default_rule.scan)
        }
        .unwrap_or_default();
        let scope = scopes
            .iter()
            .position(|scope| scope.scan == scan)
            .unwrap_or_else(|| {
                scopes.push(Scope::new(run, history, scan));
                scopes.len() - 1
            });
        let mut finding = Finding {
            scan,
            ..Finding::default()
        };
        for condition in conditions(item) {
            match scopes[scope].search(run, history, condition) {
                Ok(hits) if hits.is_empty() => finding.lacking.push(condition.to_string()),
                Ok(hits) => {
                    finding.hits.extend(
                        hits.iter()
                            .map(|(line, words)| (history.source(run, *line), words.clone())),
                    );
                }
                Err(fault) => leave_out(run, item, condition, &fault),
            }
        }
        let needs_all = item.rule.matching.or(preset.default_rule.matching) == Some(Matching::All);
        if !only_displays && (finding.hits.is_empty() || (needs_all && !finding.lacking.is_empty()))
        {
            run.ledger.items[row] = Reason::NoMatch;
        }
        run.ledger.findings.insert(row, finding);
    }
}
