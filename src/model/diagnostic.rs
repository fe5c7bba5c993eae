//! A mistake in a preset, a problem that assembly stepped over, or a fact that makes the preview less than certain.

use std::fmt;
use std::ops::Range;

use super::{ItemId, ProblemCode};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    /// Certainly a mistake.
    Error,
    /// Probably a mistake.
    Warning,
    /// Shown only when asked for.
    Hint,
}

/// The one safe answer to a problem.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Fix {
    /// What its place in the text should read.
    Replace(String),
    RemoveItem,
}

/// A place in a file. Both numbers count from 1, and the column is in characters.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FileLine {
    /// Its path from the preset's folder.
    pub file: String,
    pub line: usize,
    pub column: usize,
}

impl fmt::Display for FileLine {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

impl FileLine {
    /// The place of a byte in the file's text.
    pub fn of(file: &str, text: &str, byte: usize) -> Self {
        let before = &text[..byte];
        let line_start = before.rfind('\n').map_or(0, |at| at + 1);
        Self {
            file: file.to_owned(),
            line: memchr::memchr_iter(b'\n', before.as_bytes()).count() + 1,
            column: before[line_start..].chars().count() + 1,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    pub severity: Severity,
    pub code: ProblemCode,
    pub item: Option<ItemId>,
    /// A byte in the item's text in force.
    pub offset: Option<usize>,
    /// How many bytes its place covers. It is 0 if only the start is known.
    pub length: usize,
    /// The same place, where the item's text is a whole file.
    pub file_line: Option<Box<FileLine>>,
    pub message: String,
    pub fix: Option<Fix>,
}

impl Diagnostic {
    /// A problem with the severity of its code.
    pub fn new(code: ProblemCode, message: impl Into<String>) -> Self {
        Self {
            severity: code.severity(),
            code,
            item: None,
            offset: None,
            length: 0,
            file_line: None,
            message: message.into(),
            fix: None,
        }
    }

    pub fn with_severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    pub fn about(self, item: &ItemId) -> Self {
        Self {
            item: Some(item.clone()),
            ..self
        }
    }

    pub fn at(self, place: Range<usize>) -> Self {
        Self {
            offset: Some(place.start),
            length: place.len(),
            ..self
        }
    }

    pub fn place(&self) -> Option<Range<usize>> {
        self.offset.map(|start| start..start + self.length)
    }

    pub fn only_a_hint_if(self, is_doubtful: bool) -> Self {
        if is_doubtful {
            Self {
                severity: Severity::Hint,
                ..self
            }
        } else {
            self
        }
    }

    pub fn fixed_by_text(self, replacement: impl Into<String>) -> Self {
        Self {
            fix: Some(Fix::Replace(replacement.into())),
            ..self
        }
    }

    pub fn fixed_by_removal(self) -> Self {
        Self {
            fix: Some(Fix::RemoveItem),
            ..self
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(place) = &self.file_line {
            write!(f, "{place}: ")?;
        } else if let Some(item) = &self.item {
            write!(f, "{item}: ")?;
        }
        f.write_str(&self.message)
    }
}
