//! All that one run of `budget` has found: each prompt's budget, and the failures that are no one prompt's.

use std::fmt;
use std::path::Path;

use super::CheckedBudget;
use super::baseline::{self, Change, Removed};
use crate::cli::annotation::Annotation;
use crate::cli::output;
use crate::cli::subjects::Subjects;
use crate::model::{Diagnostic, FileLine, Severity};
use crate::report::budget::{Allowance, Baseline};
use crate::report::privacy::{may_quote, withheld};
use crate::spelling::first_few;
use crate::store::{FileError, Limits};

/// One reason for which the run fails.
#[derive(Clone)]
pub struct Breach {
    file: String,
    line: Option<usize>,
    message: String,
}

impl Breach {
    fn new(file: &Path, line: Option<usize>, message: impl Into<String>) -> Self {
        Self {
            file: file.display().to_string(),
            line,
            message: message.into(),
        }
    }

    pub fn annotation(&self) -> String {
        let annotation = Annotation {
            severity: Severity::Error,
            file: &self.file,
            line: self.line,
            title: "promptree budget",
            message: &self.message,
        };
        annotation.command()
    }
}

impl fmt::Display for Breach {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}: {}", self.file, self.message),
            None => write!(f, "{}: {}", self.file, self.message),
        }
    }
}

/// One reason for which a prompt fails.
pub struct PromptFailure {
    place: Option<FileLine>,
    message: String,
}

impl PromptFailure {
    pub fn new(message: String) -> Self {
        Self {
            place: None,
            message,
        }
    }

    pub fn of(problem: &Diagnostic) -> Self {
        let mut shown = withheld(problem);
        if may_quote(problem) {
            shown.message += " `check` gives the details.";
        }

        match shown.file_line {
            Some(place) => Self {
                place: Some(*place),
                message: shown.message,
            },
            None => Self::new(shown.to_string()),
        }
    }

    /// A failure in an included file is told under the prompt that includes it.
    fn in_prompt(&self, path: &Path) -> Breach {
        match &self.place {
            Some(place) if path.with_file_name(&place.file) == path => {
                Breach::new(path, Some(place.line), &self.message)
            }
            _ => Breach::new(path, None, self.to_string()),
        }
    }
}

impl fmt::Display for PromptFailure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(place) = &self.place {
            write!(f, "{place}: ")?;
        }
        f.write_str(&self.message)
    }
}

#[derive(Default)]
pub struct Verdict<'a> {
    pub budgets: Vec<CheckedBudget<'a>>,
    /// The failures that belong to no budget.
    pub faults: Vec<Breach>,
    /// How many of a collection's files could not be read.
    pub unread: usize,
    /// For each kind of file that the collections pass over, a phrase that names some.
    pub skipped: Vec<String>,
    /// `None` with no baseline.
    pub removed: Option<Vec<Removed>>,
}

impl<'a> Verdict<'a> {
    pub fn of(subjects: &Subjects, counted: Vec<Result<CheckedBudget<'a>, FileError>>) -> Self {
        let mut verdict = Self {
            skipped: subjects.skipped(),
            ..Self::default()
        };
        for outcome in counted {
            match outcome {
                Ok(checked) => verdict.budgets.push(checked),
                Err(FileError { path, fault }) => {
                    let line = fault.place.map(|(line, _)| line);
                    verdict.faults.push(Breach::new(&path, line, fault.message));
                    verdict.unread += 1;
                }
            }
        }

        for collection in &subjects.collections {
            let notices = collection.notices.iter();
            for notice in notices.filter(|notice| notice.code.is_accident()) {
                let fault = Breach::new(&collection.root, None, &notice.message);
                verdict.faults.push(fault);
            }
        }
        verdict
    }

    pub fn apply_limits(
        &mut self,
        limits: &mut Limits,
        subjects: &Subjects,
    ) -> Result<(), FileError> {
        let mut budgets = self.budgets.iter_mut().peekable();
        // A prompt that could not be read is still there for its limit to match.
        for subject in &subjects.list {
            let found = limits.of(&subject.files())?;
            if let Some(checked) = budgets.next_if(|each| std::ptr::eq(each.subject, subject)) {
                checked.limits = found;
            }
        }

        let folders = subjects.folders();
        for folder in &folders {
            limits.enter(folder)?;
        }
        for idle in limits.idle(&folders, !subjects.has_collections()) {
            let fault = Breach::new(&idle.file, Some(idle.line), idle.message);
            self.faults.push(fault);
        }
        Ok(())
    }

    pub fn apply_baseline(
        &mut self,
        baselines: &[Baseline],
        path: &Path,
        subjects: &Subjects,
        allowance: Allowance,
    ) {
        let removed = baseline::compare(baselines, &mut self.budgets, subjects, allowance);
        self.removed = Some(removed);

        // Named presets may all be new to a baseline of many others, as when a hook names the changed files alone.
        let must_match = baselines.len() == 1 || subjects.has_collections();
        let has_match = self.budgets.iter().any(|each| each.comparison.is_some());
        if must_match && !has_match && !self.budgets.is_empty() {
            let labels = baselines
                .iter()
                .map(|each| baseline::label(each).to_owned());
            let message = format!(
                "this baseline is of {}, so no growth was checked; write a new one with --json",
                first_few(&Vec::from_iter(labels))
            );
            self.faults.push(Breach::new(path, None, message));
        }
    }

    /// The report on one prompt has no other place for them.
    pub fn lay_faults_on_the_only_prompt(&mut self) {
        if let [only] = &mut self.budgets[..] {
            for fault in self.faults.drain(..) {
                only.failures.push(PromptFailure::new(fault.to_string()));
            }
        }
    }

    pub fn failures(&self) -> Vec<Breach> {
        let mut failures = self.faults.clone();
        for checked in &self.budgets {
            for failure in &checked.failures {
                failures.push(failure.in_prompt(checked.subject.path.as_ref()));
            }
        }
        failures
    }

    /// Says on standard error what is new, renamed, removed or skipped, unless the summary does.
    pub fn tell_changes(&self, subjects: &Subjects, has_summary: bool) {
        let mut new = Vec::new();
        let mut renamed = Vec::new();
        for checked in &self.budgets {
            let path = &checked.subject.path;
            match &checked.change {
                Some(Change::New) => new.push(path.clone()),
                Some(Change::Renamed(from)) => renamed.push(format!("{from} as {path}")),
                None => {}
            }
        }

        let is_listed = has_summary && subjects.has_collections();
        if !new.is_empty() && !is_listed {
            output::tell(&format!(
                "warning: {}: it is not in the baseline, so its growth is not checked",
                first_few(&new)
            ));
        }
        if has_summary {
            return;
        }

        let removed = self.removed.iter().flatten();
        let removed: Vec<String> = removed.map(|each| each.path.clone()).collect();
        for (what, paths) in [("renamed", renamed), ("removed", removed)] {
            if !paths.is_empty() {
                let paths = first_few(&paths);
                output::tell(&format!("note: {what} since the baseline: {paths}"));
            }
        }
        for skipped in &self.skipped {
            output::tell(&format!("note: skipped {skipped}"));
        }
    }
}
