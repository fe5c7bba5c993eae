//! Results go to standard output, and everything else to standard error.

use std::borrow::Cow;
use std::io::{self, IsTerminal, Write};
use std::path::Path;

use serde_json::Value;
use unicode_width::UnicodeWidthStr;

use super::Failure;
use crate::visible;

pub fn print(text: &str) -> Result<(), Failure> {
    let mut out = io::stdout().lock();
    let written = out.write_all(text.as_bytes()).and_then(|()| out.flush());

    match written {
        Ok(()) => Ok(()),
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(Failure::PipeClosed),
        Err(error) => Err(Failure::Unusable(format!(
            "cannot write the output: {error}"
        ))),
    }
}

pub fn print_json(value: &Value) -> Result<(), Failure> {
    print(&json(value))
}

pub fn print_path(path: &Path) -> Result<(), Failure> {
    print(&line(&path.to_string_lossy()))
}

/// Writes one line to standard error.
pub fn tell(message: &str) {
    _ = writeln!(io::stderr(), "{}", visible::line(message));
}

/// Writes to standard error, and leaves the line open.
pub fn tell_piece(text: &str) {
    _ = write!(io::stderr(), "{}", visible::lines(text));
}

/// How a command ends once it has printed its findings. A reader that has gone does not turn a failure into a success.
pub fn outcome(printed: Result<(), Failure>, has_failed: bool) -> Result<(), Failure> {
    match printed {
        Ok(()) | Err(Failure::PipeClosed) if has_failed => Err(Failure::Reported),
        _ => printed,
    }
}

/// The text as one whole line that is harmless for a terminal.
pub fn line(text: &str) -> String {
    format!("{}\n", visible::line(text))
}

pub fn json(value: &Value) -> String {
    visible::json(&format!("{value:#}\n")).into_owned()
}

/// The exact text for a program, and a harmless one for a terminal.
pub fn prompt_text(text: &str) -> Cow<'_, str> {
    if io::stdout().is_terminal() {
        visible::lines(text)
    } else {
        text.into()
    }
}

/// Makes the labels harmless and pads them to one width. One that is wider than `widest` does not push the others along.
pub fn aligned<'a>(labels: impl IntoIterator<Item = &'a String>, widest: usize) -> Vec<String> {
    let mut labels: Vec<String> = labels
        .into_iter()
        .map(|label| visible::line(label).into_owned())
        .collect();
    let longest = labels.iter().map(|label| label.width()).max();
    let width = longest.unwrap_or(0).min(widest);

    for label in &mut labels {
        let padding = width.saturating_sub(label.width());
        label.push_str(&" ".repeat(padding));
    }
    labels
}
