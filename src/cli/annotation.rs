//! GitHub's workflow commands, which put a message beside a line of a pull request.

use crate::model::Severity;
use crate::visible;

pub struct Annotation<'a> {
    pub severity: Severity,
    pub file: &'a str,
    pub line: Option<usize>,
    pub title: &'a str,
    pub message: &'a str,
}

impl Annotation<'_> {
    /// The command, as one whole line.
    pub fn command(&self) -> String {
        let level = match self.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Hint => "notice",
        };
        let file = property(self.file.trim_start_matches("./"));
        let line = match self.line {
            Some(line) => format!(",line={line}"),
            None => String::new(),
        };

        let title = property(self.title);
        let message = data(self.message);
        format!("::{level} file={file}{line},title={title}::{message}\n")
    }
}

/// Line breaks become marks, so no text can start a command of its own.
fn data(text: &str) -> String {
    visible::line(text).replace('%', "%25")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
