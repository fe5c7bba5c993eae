//! What `budget` says on standard error beside its failures. What holds for many prompts is said once.

use rustc_hash::FxHashMap;

use super::CheckedBudget;
use crate::cli::output;
use crate::model::{Diagnostic, ProblemCode, Severity};
use crate::report::privacy::{may_quote, withheld};
use crate::report::with_commas;

/// How many different remarks about several prompts are printed.
const MAX_LINES: usize = 10;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Remark {
    level: &'static str,
    message: String,
    /// It is about a value that was given for all prompts, and matters only if none of them uses it.
    is_unused_input: bool,
    /// Its own words would have quoted a prompt.
    is_withheld: bool,
}

impl Remark {
    pub fn warning(message: String) -> Self {
        Self {
            level: "warning",
            message,
            is_unused_input: false,
            is_withheld: false,
        }
    }

    pub fn note(message: String) -> Self {
        Self {
            level: "note",
            ..Self::warning(message)
        }
    }

    /// Hints are left out, but for the one that says what was not counted.
    pub fn of(problem: &Diagnostic) -> Option<Self> {
        let message = withheld(problem).to_string();
        match (problem.severity, problem.code) {
            (Severity::Hint, ProblemCode::SkippedFiles) => Some(Self::note(message)),
            (Severity::Hint, _) => None,
            (_, code) => Some(Self {
                is_unused_input: code == ProblemCode::UnusedInput,
                is_withheld: may_quote(problem),
                ..Self::warning(message)
            }),
        }
    }
}

/// `names_paths` is for a run on several prompts, where a remark has to say which it is about.
pub fn tell(budgets: &[CheckedBudget], names_paths: bool, is_counts_only: bool) {
    let mut order = Vec::new();
    let mut paths: FxHashMap<&Remark, Vec<&str>> = FxHashMap::default();
    for checked in budgets {
        for remark in &checked.remarks {
            let about = paths.entry(remark).or_default();
            if about.is_empty() {
                order.push(remark);
            }
            if about.last() != Some(&&*checked.subject.path) {
                about.push(&checked.subject.path);
            }
        }
    }
    order.retain(|remark| !remark.is_unused_input || paths[remark].len() == budgets.len());

    let shown = if names_paths { MAX_LINES } else { usize::MAX };
    for remark in order.iter().take(shown) {
        let about = match &paths[remark][..] {
            _ if !names_paths => String::new(),
            [first, others @ ..] if !others.is_empty() => {
                format!("{first} and {} more: ", with_commas(others.len()))
            }
            only => format!("{}: ", only.concat()),
        };
        output::tell(&format!("{}: {about}{}", remark.level, remark.message));
    }

    if order.len() > shown {
        let more = with_commas(order.len() - shown);
        output::tell(&format!("note: and {more} more; `check` lists them"));
    }
    if !is_counts_only && order.iter().any(|remark| remark.is_withheld) {
        output::tell(
            "note: this command quotes no prompt text; `render` gives these warnings in full",
        );
    }
}
