//! Why a prompt that only works on variables sends nothing, found by following each variable to its readers or setters.

use rustc_hash::FxHashMap;

use super::{StepLocation, StepResult, Variable, VariableStep, list};
use crate::assemble::Reason;
use crate::model::ItemId;
use crate::report::{Report, counted};
use crate::template::syntax::Operation;

const MAX_CLAUSES: usize = 2;
const MAX_NAMES: usize = 3;

/// What one prompt did to one variable, as in "sets `pace`, which no prompt reads".
struct Clause {
    words: String,
    /// It emptied the variable, which explains less than anything else that it did.
    only_clears: bool,
}

/// The reason for each prompt that ran, used a variable and sent nothing. Each finishes a sentence that begins "It".
pub fn unsent_reasons(report: &Report) -> FxHashMap<ItemId, String> {
    let mut clauses: FxHashMap<ItemId, Vec<Clause>> = FxHashMap::default();
    for (item, row) in report.preset.items.iter().zip(&report.rows) {
        if row.reason == Reason::Empty && !item.is_folder() {
            clauses.insert(item.id.clone(), Vec::new());
        }
    }
    // The names of variables are part of the prompts' text.
    if clauses.is_empty() || report.scene.privacy.counts_only {
        return FxHashMap::default();
    }

    for variable in list(report) {
        for (id, clause) in clauses_about(&variable) {
            if let Some(own) = clauses.get_mut(id) {
                own.push(clause);
            }
        }
    }

    clauses.retain(|_, own| !own.is_empty());
    let reasons = clauses.into_iter();
    reasons.map(|(id, own)| (id, joined(own))).collect()
}

fn joined(mut clauses: Vec<Clause>) -> String {
    clauses.sort_by_key(|clause| clause.only_clears);
    let rest = clauses.len().saturating_sub(MAX_CLAUSES);

    let mut parts: Vec<String> = Vec::new();
    for clause in clauses.into_iter().take(MAX_CLAUSES) {
        parts.push(clause.words);
    }
    if rest > 0 {
        parts.push(format!("and uses {}", counted(rest, "more variable")));
    }
    parts.join("; ")
}

/// A clause for each prompt that wrote the variable, or read it while it had no text.
fn clauses_about(variable: &Variable) -> FxHashMap<&ItemId, Clause> {
    let (ran, not_run): (Vec<_>, Vec<_>) = variable.steps.iter().partition(|step| step.has_run());
    let name = &variable.name;
    let unread = why_unread(&ran, &not_run);
    let idle_setters = idle_users(&not_run, Operation::sets, "set");

    // Going backwards, `next_use` is always the step that a write's value meets first.
    let mut next_use: Option<&VariableStep> = None;
    let mut next_setter: Option<&VariableStep> = None;
    let mut clauses = FxHashMap::default();
    for &step in ran.iter().rev() {
        let words = match (step.operation.writes(), has_text(step)) {
            (true, true) => Some(format!("sets `{name}`, {}", fate(next_use, &unread))),
            (true, false) => Some(format!("clears `{name}`")),
            (false, true) => None,
            (false, false) => {
                let cause = why_unset(next_setter, idle_setters.as_deref());
                Some(format!("reads `{name}`, {cause}"))
            }
        };
        if let (StepLocation::Item(id, _), Some(words)) = (&step.place, words) {
            let only_clears = step.operation.writes() && !has_text(step);
            clauses.entry(id).or_insert(Clause { words, only_clears });
        }

        if step.operation.reads() || matches!(step.operation, Operation::Set | Operation::Delete) {
            next_use = Some(step);
        }
        if step.operation.sets() && has_text(step) {
            next_setter = Some(step);
        }
    }
    clauses
}

fn has_text(step: &VariableStep) -> bool {
    matches!(&step.result, StepResult::Value(value) if !value.trim().is_empty())
}

/// What became of a value that was written.
fn fate(next_use: Option<&VariableStep>, unread: &str) -> String {
    let Some(VariableStep { operation, who, .. }) = next_use else {
        return unread.to_owned();
    };
    match operation {
        Operation::Set => format!("which {who} sets again before it is read"),
        Operation::Delete => format!("which {who} deletes before it is read"),
        Operation::Test => format!("which {who} tests"),
        _ => format!("which {who} reads without sending it"),
    }
}

/// Why nothing reads the variable after its last write.
fn why_unread(ran: &[&VariableStep], not_run: &[&VariableStep]) -> String {
    if let Some(reader) = ran.iter().rfind(|step| !step.operation.writes()) {
        return format!("but only after {} has read it", reader.who);
    }
    idle_users(not_run, Operation::reads, "read")
        .unwrap_or_else(|| "which no prompt reads".to_owned())
}

/// Why the variable had no text when it was read.
fn why_unset(later_setter: Option<&VariableStep>, idle_setters: Option<&str>) -> String {
    match (later_setter, idle_setters) {
        (Some(setter), _) => format!("which {} sets only later", setter.who),
        (None, Some(idle)) => idle.to_owned(),
        (None, None) => "which has no text".to_owned(),
    }
}

/// Names those that would do something to the variable if they ran, as in "which only Style reads, and that is off".
fn idle_users(
    not_run: &[&VariableStep],
    does_it: fn(Operation) -> bool,
    verb: &str,
) -> Option<String> {
    let mut users: Vec<(&str, &str)> = Vec::new();
    for step in not_run {
        if let StepResult::NotRun(why) = step.result
            && does_it(step.operation)
        {
            users.push((&step.who, why));
        }
    }
    users.dedup();

    let (first, why) = *users.first()?;
    if users.len() == 1 {
        let state = idle_state(why, "is");
        return Some(format!("which only {first} {verb}s, and that {state}"));
    }

    let mut names: Vec<String> = Vec::new();
    for (who, _) in users.iter().take(MAX_NAMES) {
        names.push((*who).to_owned());
    }
    let last = match users.len() - names.len() {
        0 => names.pop()?,
        more => format!("{more} more"),
    };
    let state = if users.iter().all(|(_, own)| *own == why) {
        idle_state(why, "are")
    } else {
        "do not run".to_owned()
    };
    let names = names.join(", ");
    Some(format!(
        "which only {names} and {last} {verb}, and those {state}"
    ))
}

/// A reason's label, as the end of a sentence.
fn idle_state(label: &str, is: &str) -> String {
    if label == Reason::FolderOff.label() {
        format!("{is} in a folder that is off")
    } else if [Reason::Off.label(), Reason::Unused.label()].contains(&label) {
        format!("{is} {label}")
    } else {
        format!("{is} not run ({label})")
    }
}
