//! Results go to standard output, and everything else to standard error.

use std::borrow::Cow;
use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use unicode_width::UnicodeWidthStr;

use super::Failure;
use crate::model::{Diagnostic, ProblemCode, Severity};
use crate::report::privacy::{may_quote, withheld};
use crate::visible;

static WITHHOLDS_TEXT: AtomicBool = AtomicBool::new(false);

/// From now on, no problem that is told quotes a text.
pub fn withhold_text() {
    WITHHOLDS_TEXT.store(true, Ordering::Relaxed);
}

/// A problem as it may be shown.
pub fn screened(problem: &Diagnostic) -> Diagnostic {
    if WITHHOLDS_TEXT.load(Ordering::Relaxed) {
        withheld(problem)
    } else {
        problem.clone()
    }
}

pub fn print(text: &str) -> Result<(), Failure> {
    let mut out = io::stdout().lock();
    out.write_all(text.as_bytes())
        .and_then(|()| out.flush())
        .map_err(|error| match error.kind() {
            io::ErrorKind::BrokenPipe => Failure::PipeClosed,
            _ => Failure::Unusable(format!("cannot write the output: {error}")),
        })
}

/// How a command that has printed its findings ends. A reader that has gone does not turn a failure into a success.
pub fn judged(printed: Result<(), Failure>, has_failed: bool) -> Result<(), Failure> {
    match printed {
        Ok(()) | Err(Failure::PipeClosed) if has_failed => Err(Failure::Reported),
        _ => printed,
    }
}

/// Labels made safe and padded to one width. One that is longer than `widest` does not push the others along.
pub fn aligned<'a>(labels: impl IntoIterator<Item = &'a String>, widest: usize) -> Vec<String> {
    let labels: Vec<Cow<str>> = labels
        .into_iter()
        .map(|label| visible::line(label))
        .collect();
    let column = labels
        .iter()
        .map(|label| label.width())
        .max()
        .unwrap_or(0)
        .min(widest);
    labels
        .iter()
        .map(|label| {
            format!(
                "{label}{}",
                " ".repeat(column.saturating_sub(label.width()))
            )
        })
        .collect()
}

pub fn json(value: &serde_json::Value) -> String {
    visible::json(&format!("{value:#}\n")).into_owned()
}

/// Exact for a program, harmless for a terminal.
pub fn prompt_text(text: &str) -> Cow<'_, str> {
    if io::stdout().is_terminal() {
        visible::lines(text)
    } else {
        text.into()
    }
}

pub fn tell(message: &str) {
    _ = writeln!(io::stderr(), "{}", visible::line(message));
}

/// No command goes on by an estimate in place of a tokenizer file.
pub fn lacks_tokenizer(problem: &Diagnostic) -> bool {
    matches!(
        problem.code,
        ProblemCode::BadTokenizer | ProblemCode::NoTokenizer
    )
}

/// Tells of each problem but the hints. With `strict`, the last error is not told but returned.
pub fn report<'a>(
    problems: impl IntoIterator<Item = &'a Diagnostic>,
    strict: bool,
) -> Result<(), Failure> {
    let mut problems: Vec<Diagnostic> = problems
        .into_iter()
        .filter(|problem| problem.severity != Severity::Hint)
        .map(screened)
        .collect();
    if let Some(problem) = problems.iter().find(|problem| lacks_tokenizer(problem)) {
        return Err(Failure::Unusable(problem.message.clone()));
    }
    let fatal = problems
        .iter()
        .rposition(|problem| strict && problem.severity == Severity::Error)
        .map(|at| problems.remove(at));
    // To a command that goes on and succeeds, an error is a warning.
    let label = |problem: &Diagnostic| {
        <&str>::from(if strict {
            problem.severity
        } else {
            Severity::Warning
        })
    };
    let mut lines: Vec<String> = problems
        .iter()
        .map(|problem| format!("{}: {problem}", label(problem)))
        .collect();
    lines.dedup();
    lines.iter().for_each(|line| tell(line));
    fatal.map_or(Ok(()), |problem| Err(Failure::Refused(problem.to_string())))
}

/// For a command whose whole output is safe to share.
pub fn report_without_text<'a>(
    problems: impl IntoIterator<Item = &'a Diagnostic>,
) -> Result<(), Failure> {
    let problems: Vec<&Diagnostic> = problems
        .into_iter()
        .filter(|problem| problem.severity != Severity::Hint)
        .collect();
    report(
        &problems.iter().copied().map(withheld).collect::<Vec<_>>(),
        false,
    )?;
    if problems.iter().copied().any(may_quote) && !WITHHOLDS_TEXT.load(Ordering::Relaxed) {
        tell("note: this command quotes no prompt text; `render` gives these warnings in full");
    }
    Ok(())
}
