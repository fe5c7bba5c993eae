//! Activation rules: an item with conditions is let in only if the chat meets them.

use std::rc::Rc;
use std::sync::Arc;

use super::finding::{Excerpt, Finding, MAX_EXCERPTS};
use crate::assemble::Reason;
use crate::assemble::chat::history::History;
use crate::assemble::chat::replace::{conditions_of, pattern_of, report_skipped};
use crate::assemble::run::AssemblyRun;
use crate::memo::Fingerprint;
use crate::model::{Condition, Item, Matching, Role, Scan, Text};
use crate::template::SandboxError;

/// The newest places where a condition holds, each with its line in the history.
pub type ConditionHits = Rc<[(usize, Arc<Excerpt>)]>;

pub fn apply(run: &mut AssemblyRun, history: &mut History) {
    let preset = run.preset;
    let mut scanned = Vec::new();

    for (row, (item, parent)) in preset.items.iter().zip(preset.parents()).enumerate() {
        let has_rule = !item.rule.when.is_empty() && !item.is_structural() && !item.is_history();
        let is_in_unmatched_folder =
            parent.is_some_and(|parent| run.ledger.items[parent] == Reason::NoMatch);

        match run.ledger.items[row] {
            Reason::Sent if is_in_unmatched_folder => run.ledger.items[row] = Reason::NoMatch,
            // A folder that holds a replace item has been tested already, and has its finding.
            Reason::Sent if has_rule && !run.ledger.findings.contains_key(&row) => {
                let scan = item.rule.scan.or(preset.default_rule.scan);
                let finding = search(run, history, &mut scanned, item, scan.unwrap_or_default());
                let matching = item.rule.matching.or(preset.default_rule.matching);
                if !is_met(&finding, matching) {
                    run.ledger.items[row] = Reason::NoMatch;
                }
                run.ledger.findings.insert(row, finding);
            }
            // A replace item for the display alone has met no message yet, and is searched only to show what it finds.
            Reason::Rewrites if has_rule && !item.replacing.request => {
                let finding = search(run, history, &mut scanned, item, Scan::default());
                run.ledger.findings.insert(row, finding);
            }
            _ => {}
        }
    }
}

fn is_met(finding: &Finding, matching: Option<Matching>) -> bool {
    let needs_all = matching == Some(Matching::All);
    !finding.hits.is_empty() && (!needs_all || finding.lacking.is_empty())
}

/// Looks for each of an item's conditions. `scanned` holds the messages of each scan that has been needed so far.
fn search(
    run: &mut AssemblyRun,
    history: &mut History,
    scanned: &mut Vec<ScannedMessages>,
    item: &Item,
    scan: Scan,
) -> Finding {
    let index = match scanned.iter().position(|messages| messages.scan == scan) {
        Some(index) => index,
        None => {
            scanned.push(ScannedMessages::new(run, history, scan));
            scanned.len() - 1
        }
    };

    let mut finding = Finding {
        scan,
        ..Finding::default()
    };
    for condition in conditions_of(item) {
        match scanned[index].search(run, history, condition) {
            Ok(hits) if hits.is_empty() => finding.lacking.push(condition.to_string()),
            Ok(hits) => {
                for (line, excerpt) in hits.iter() {
                    let source = history.source(run, *line);
                    finding.hits.push((source, excerpt.clone()));
                }
            }
            Err(error) => report_skipped(run, item, condition, &error),
        }
    }
    finding
}

/// The messages that a scan covers, newest first.
struct ScannedMessages {
    scan: Scan,
    /// Each line with its text, once a condition has had to read it.
    lines: Vec<(usize, Option<Text>)>,
    fingerprint: Fingerprint,
}

impl ScannedMessages {
    fn new(run: &mut AssemblyRun, history: &mut History, scan: Scan) -> Self {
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

        let newest = lines.first().unwrap_or(&0);
        let mut fingerprint = Fingerprint::of(newest.to_le_bytes());
        for &line in &lines {
            fingerprint = fingerprint.with(history.fingerprint(run, line));
        }

        Self {
            scan,
            lines: lines.into_iter().map(|line| (line, None)).collect(),
            fingerprint,
        }
    }

    fn search(
        &mut self,
        run: &mut AssemblyRun,
        history: &mut History,
        condition: &Condition,
    ) -> Result<ConditionHits, SandboxError> {
        let pattern = pattern_of(condition, false);
        let key = self.fingerprint.with(pattern.key);
        if let Some(hits) = run.caches.conditions.get(key) {
            return Ok(hits);
        }

        let prefilter = run.caches.patterns.prefilter(&pattern)?;
        let mut hits = Vec::new();
        for (line, text) in &mut self.lines {
            let text = text
                .get_or_insert_with(|| history.peek(run, *line))
                .as_str();
            if let Some(prefilter) = &prefilter
                && !prefilter.is_match(text)
            {
                continue;
            }

            let matches = run
                .caches
                .patterns
                .find(&pattern, text, Fingerprint::of(text))?;
            if let Some(found) = matches.first() {
                hits.push((*line, Arc::new(Excerpt::of(text, found))));
            }
            if hits.len() == MAX_EXCERPTS {
                break;
            }
        }
        Ok(run.caches.conditions.get_or(key, || hits.into()))
    }
}
