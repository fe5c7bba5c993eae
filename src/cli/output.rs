//! Results go to standard output, and everything else to standard error.

use std::borrow::Cow;
use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use super::Failure;
use crate::model::{Diagnostic, Severity};
use crate::report::privacy::withheld;
use crate::visible;

static WITHHOLDS_TEXT: AtomicBool = AtomicBool::new(false);

/// From now on, no problem that is told quotes a text.
pub fn withhold_text() {
    WITHHOLDS_TEXT.store(true, Ordering::Relaxed);
}

/// A problem as it may be shown.
pub fn screened(problem: &Diagnostic) -> Diagnostic {
    if WITHHOLDS_TEXT.load(Ordering::Relaxed) { withheld(problem) } else { problem.clone() }
}

pub fn print(text: &str) -> Result<(), Failure> {
    let mut out = io::stdout().lock();
    out.write_all(text.as_bytes()).and_then(|()| out.flush()).map_err(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => Failure::PipeClosed,
        _ => Failure::Unusable(format!("cannot write the output: {error}")),
    })
}

pub fn json(value: &serde_json::Value) -> String {
    visible::json(&format!("{value:#}\n")).into_owned()
}

/// Exact for a program, harmless for a terminal.
pub fn prompt_text(text: &str) -> Cow<'_, str> {
    if io::stdout().is_terminal() { visible::lines(text) } else { text.into() }
}

pub fn tell(message: &str) {
    _ = writeln!(io::stderr(), "{}", visible::line(message));
}

/// Tells of each problem but the hints. With `strict`, the last error is not told but returned.
pub fn report<'a>(problems: impl IntoIterator<Item = &'a Diagnostic>, strict: bool) -> Result<(), Failure> {
    let mut problems: Vec<Diagnostic> =
        problems.into_iter().filter(|problem| problem.severity != Severity::Hint).map(screened).collect();
    if let Some(problem) = problems.iter().find(|problem| matches!(problem.code, "bad-tokenizer" | "no-tokenizer")) {
        return Err(Failure::Unusable(problem.message.clone()));
    }
    let fatal = problems
        .iter()
        .rposition(|problem| strict && problem.severity == Severity::Error)
        .map(|at| problems.remove(at));
    for problem in problems {
        tell(&format!("{}: {problem}", <&str>::from(problem.severity)));
    }
    fatal.map_or(Ok(()), |problem| Err(Failure::Refused(problem.to_string())))
}
