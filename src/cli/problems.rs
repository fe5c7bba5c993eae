//! Prints the problems that a command meets on standard error, and decides which of them stop it.

use super::{Failure, output};
use crate::model::{Diagnostic, ProblemCode, Severity};
use crate::report::privacy::{may_quote, withheld};

pub struct ProblemPrinter {
    /// No problem may quote a prompt or a message.
    pub counts_only: bool,
}

impl ProblemPrinter {
    /// The problem as it may be shown.
    pub fn redacted(&self, problem: &Diagnostic) -> Diagnostic {
        if self.counts_only {
            withheld(problem)
        } else {
            problem.clone()
        }
    }

    /// For a command that goes on and succeeds, to which an error is only a warning.
    pub fn warn<'a>(
        &self,
        problems: impl IntoIterator<Item = &'a Diagnostic>,
    ) -> Result<(), Failure> {
        let problems = self.printable(problems)?;
        print(&problems, |_| Severity::Warning);
        Ok(())
    }

    /// The last error is not printed, but returned.
    pub fn fail_on_error<'a>(
        &self,
        problems: impl IntoIterator<Item = &'a Diagnostic>,
    ) -> Result<(), Failure> {
        let mut problems = self.printable(problems)?;
        let is_error = |problem: &Diagnostic| problem.severity == Severity::Error;

        let mut outcome = Ok(());
        if let Some(last) = problems.iter().rposition(is_error) {
            outcome = Err(Failure::refused(problems.remove(last)));
        }
        print(&problems, |problem| problem.severity);
        outcome
    }

    /// For a command whose whole output is safe to share.
    pub fn warn_without_text<'a>(
        &self,
        problems: impl IntoIterator<Item = &'a Diagnostic>,
    ) -> Result<(), Failure> {
        let problems: Vec<&Diagnostic> = problems
            .into_iter()
            .filter(|problem| problem.severity != Severity::Hint)
            .collect();
        Self { counts_only: true }.warn(problems.iter().copied())?;

        if !self.counts_only && problems.into_iter().any(may_quote) {
            output::tell(
                "note: this command quotes no prompt text; `render` gives these warnings in full",
            );
        }
        Ok(())
    }

    /// Leaves out the hints, and fails if there is no tokenizer or a template cannot run.
    fn printable<'a>(
        &self,
        problems: impl IntoIterator<Item = &'a Diagnostic>,
    ) -> Result<Vec<Diagnostic>, Failure> {
        let mut printable = Vec::new();
        for problem in problems {
            if problem.severity == Severity::Hint {
                continue;
            }
            let problem = self.redacted(problem);
            if lacks_tokenizer(&problem) {
                return Err(Failure::Unusable(problem.message));
            }
            if problem.code == ProblemCode::TemplateRefused {
                return Err(Failure::refused(problem));
            }
            printable.push(problem);
        }
        Ok(printable)
    }
}

/// No command goes on with an estimate in place of the tokenizer that was asked for.
pub fn lacks_tokenizer(problem: &Diagnostic) -> bool {
    matches!(
        problem.code,
        ProblemCode::BadTokenizer | ProblemCode::NoTokenizer
    )
}

fn print(problems: &[Diagnostic], severity_of: fn(&Diagnostic) -> Severity) {
    let mut lines: Vec<String> = problems
        .iter()
        .map(|problem| format!("{}: {problem}", <&str>::from(severity_of(problem))))
        .collect();
    lines.dedup();

    for line in lines {
        output::tell(&line);
    }
}
