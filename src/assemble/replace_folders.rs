//! Decides the activation rules of folders that hold replace items.
//!
//! Other activation rules read the chat after every replace item has run. These decide whether some of them run at all,
//! so they are tested first, on a trial run without those items.

use super::history::History;
use super::run::Run;
use super::scripts::Chain;
use super::{Reason, rules, turn};

pub fn gate(run: &mut Run) {
    if !run.ledger.items.contains(&Reason::Rewrites) {
        return;
    }
    let preset = run.preset;
    let parents = preset.parents();

    // Each replace item, paired with each folder above it that has a rule.
    let mut guarded = Vec::new();
    for (row, &reason) in run.ledger.items.iter().enumerate() {
        if reason != Reason::Rewrites {
            continue;
        }
        for folder in std::iter::successors(parents[row], |&folder| parents[folder]) {
            if !preset.items[folder].rule.when.is_empty() {
                guarded.push((row, folder));
            }
        }
    }
    if guarded.is_empty() {
        return;
    }

    let variables = run.macros.variables.clone();
    let mut trial = Run::new(preset, run.scene, run.target, run.caches, variables);
    trial.ledger.items.clone_from(&run.ledger.items);
    for &(row, _) in &guarded {
        trial.ledger.items[row] = Reason::NoMatch;
    }
    let scripts = Chain::of(&mut trial);
    turn::take(&mut trial, &scripts);
    let mut history = History::open(&mut trial, &scripts);
    rules::gate_by_chat(&mut trial, &mut history);
    let (mut tried, problems, _) = trial.finish();

    for (row, folder) in guarded {
        if tried.items[folder] == Reason::NoMatch {
            run.ledger.items[folder] = Reason::NoMatch;
            run.ledger.items[row] = Reason::NoMatch;
        }
        if let Some(finding) = tried.findings.remove(&folder) {
            run.ledger.findings.insert(folder, finding);
        }
        for problem in &problems {
            if problem.item.as_ref() == Some(&preset.items[folder].id) {
                run.report(problem.clone());
            }
        }
    }
}
