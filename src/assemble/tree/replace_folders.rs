//! Decides the activation rules of folders that hold replace items.
//!
//! Other activation rules read the chat after every replace item has run. These decide whether some of them run at all,
//! so they are tested first, on a trial run without those items.

use super::conditions;
use crate::assemble::Reason;
use crate::assemble::chat::history::History;
use crate::assemble::chat::scripts::ScriptChain;
use crate::assemble::chat::{opening, turn};
use crate::assemble::run::{AssemblyRun, RunOutput};

/// A replace item, and a folder above it that has a rule.
struct GuardedItem {
    row: usize,
    folder: usize,
}

pub fn apply(run: &mut AssemblyRun) {
    let guarded = guarded_items(run);
    if guarded.is_empty() {
        return;
    }

    let mut trial = try_without(run, &guarded);
    for GuardedItem { row, folder } in guarded {
        if trial.ledger.items[folder] == Reason::NoMatch {
            run.ledger.items[folder] = Reason::NoMatch;
            run.ledger.items[row] = Reason::NoMatch;
        }
        if let Some(finding) = trial.ledger.findings.remove(&folder) {
            run.ledger.findings.insert(folder, finding);
        }
        for problem in &trial.diagnostics {
            if problem.item.as_ref() == Some(&run.preset.items[folder].id) {
                run.report(problem.clone());
            }
        }
    }
}

fn guarded_items(run: &AssemblyRun) -> Vec<GuardedItem> {
    if !run.ledger.items.contains(&Reason::Rewrites) {
        return Vec::new();
    }

    let parents = run.preset.parents();
    let mut guarded = Vec::new();
    for (row, &reason) in run.ledger.items.iter().enumerate() {
        if reason != Reason::Rewrites {
            continue;
        }
        for folder in std::iter::successors(parents[row], |&folder| parents[folder]) {
            if !run.preset.items[folder].rule.when.is_empty() {
                guarded.push(GuardedItem { row, folder });
            }
        }
    }
    guarded
}

/// Runs the stages up to the conditions on a copy of the run, in which the guarded items are out.
fn try_without(run: &mut AssemblyRun, guarded: &[GuardedItem]) -> RunOutput {
    let variables = run.macros.variables.clone();
    let mut trial = AssemblyRun::new(run.preset, run.scene, run.target, run.caches, variables);
    trial.ledger.items.clone_from(&run.ledger.items);
    for item in guarded {
        trial.ledger.items[item.row] = Reason::NoMatch;
    }

    let scripts = ScriptChain::for_request(&mut trial);
    opening::open(&mut trial, &scripts);
    turn::take(&mut trial, &scripts);
    let mut history = History::new(&mut trial, &scripts);
    conditions::apply(&mut trial, &mut history);
    trial.finish()
}
