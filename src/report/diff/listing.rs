//! Differences as lines to read, for the command and the app alike.

use strum::IntoEnumIterator;

use super::excerpt::excerpt;
use super::{Diff, DiffEntry, DiffSection, Property, TokenTotals, Verb, signed};
use crate::report::{counted, with_commas};
use crate::visible;

/// Values shorter than this are shown whole, as `old → new`.
const SHORT: usize = 48;

/// How a piece of a line is highlighted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Plain,
    Heading,
    Quiet,
    Removed,
    Added,
}

/// The pieces of one line. It holds no line break and nothing that commands a terminal.
pub type DiffLine = Vec<(Mark, String)>;

pub fn plain(line: &DiffLine) -> String {
    line.iter().map(|(_, text)| text.as_str()).collect()
}

pub(in crate::report) fn line(mark: Mark, text: &str) -> DiffLine {
    vec![(mark, visible::line(text).into_owned())]
}

/// Splits text into lines, each with `indent` before it. A run of three or more empty lines becomes a note.
pub(in crate::report) fn indented_lines<'a>(
    indent: &str,
    spans: impl IntoIterator<Item = (Mark, &'a str)>,
) -> Vec<DiffLine> {
    let mut lines = Vec::new();
    let mut current = line(Mark::Plain, indent);
    for (mark, text) in spans {
        for (at, piece) in text.split('\n').enumerate() {
            if at > 0 {
                lines.push(current);
                current = line(Mark::Plain, indent);
            }
            if !piece.is_empty() {
                current.push((mark, visible::lines(piece).into_owned()));
            }
        }
    }
    let is_empty = |line: &DiffLine| line.len() == 1;
    if !is_empty(&current) {
        lines.push(current);
    }

    let mut shortened = Vec::new();
    for run in lines.chunk_by(|a, b| is_empty(a) && is_empty(b)) {
        if run.len() < 3 {
            shortened.extend_from_slice(run);
        } else {
            let note = line(Mark::Quiet, &format!("({} empty lines)", run.len()));
            shortened.push([line(Mark::Plain, indent), note].concat());
        }
    }
    shortened
}

impl Property {
    fn lines(&self, label: &str, indent: &str, with_texts: bool) -> Vec<DiffLine> {
        if !self.is_prose() {
            return vec![self.short_line(label, indent)];
        }

        // An item's own text needs no heading.
        let mut lines = Vec::new();
        let mut indent = indent.to_owned();
        if label != "text" {
            let differs = if with_texts { "" } else { " differs" };
            lines.push(line(Mark::Plain, &format!("{indent}{label}:{differs}")));
            indent += "  ";
        }
        if with_texts {
            lines.extend(self.prose_lines(&indent));
        }
        lines
    }

    /// Whether its values are texts, which get lines of their own.
    fn is_prose(&self) -> bool {
        let is_long = |value: &String| value.len() > SHORT || value.contains('\n');
        self.verb() == Verb::Edited
            || self.label != "place" && self.sides.iter().flatten().any(is_long)
    }

    fn short_line(&self, label: &str, indent: &str) -> DiffLine {
        let shown = |mark: Mark, value: &Option<String>| match value.as_deref() {
            None => line(Mark::Quiet, "(not set)"),
            Some("") => line(Mark::Quiet, "(empty)"),
            Some(value) => line(mark, value),
        };

        let mut whole = line(Mark::Plain, &format!("{indent}{label}: "));
        match &self.sides {
            [value, None] | [None, value] if self.label != "value" => {
                whole.extend(shown(Mark::Plain, value));
            }
            [old, new] => {
                whole.extend(shown(Mark::Removed, old));
                whole.extend(line(Mark::Plain, " → "));
                whole.extend(shown(Mark::Added, new));
            }
        }
        whole
    }

    fn prose_lines(&self, indent: &str) -> Vec<DiffLine> {
        match &self.sides {
            [Some(old), Some(new)] if old == new => {
                indented_lines(indent, [(Mark::Quiet, "(only in what is hidden)")])
            }
            [Some(old), Some(new)] => excerpt(indent, old, new),
            [Some(old), None] => indented_lines(&format!("{indent}- "), [(Mark::Removed, &**old)]),
            [None, Some(new)] => indented_lines(&format!("{indent}+ "), [(Mark::Added, &**new)]),
            [None, None] => Vec::new(),
        }
    }
}

impl DiffEntry {
    fn lines(&self, with_texts: bool) -> Vec<DiffLine> {
        let mut lines = Vec::new();
        if self.section == DiffSection::Settings {
            for value in &self.properties {
                lines.extend(value.lines(&self.name, "  ", with_texts));
            }
        } else {
            lines.push(self.title());
            for property in &self.properties {
                lines.extend(property.lines(&property.label, "      ", with_texts));
            }
        }
        lines
    }

    fn title(&self) -> DiffLine {
        let (mark, sign) = match self.verbs[..] {
            [Verb::Added] => (Mark::Added, '+'),
            [Verb::Removed] => (Mark::Removed, '-'),
            _ => (Mark::Heading, '~'),
        };

        let mut details = format!("  {}", self.summary());
        if let Some([old, new]) = self.tokens
            && old != new
        {
            details += &format!(" · {} tokens", signed([old, new]));
        }
        if let Some(id) = self.ids[1].as_deref().or(self.ids[0].as_deref())
            && id != self.name.trim_end_matches('/')
        {
            details += &format!(" · {id}");
        }

        let name = line(mark, &format!("  {sign} {}", self.name));
        [name, line(Mark::Quiet, &details)].concat()
    }
}

impl TokenTotals {
    fn summary(self) -> String {
        let mark = if self.are_exact { "" } else { "~" };
        let [old, new] = self.used.map(with_commas);
        let mut summary = format!("tokens: {mark}{old} → {mark}{new} ({})", signed(self.used));

        let [old, new] = self.dropped_messages.map(with_commas);
        if old != new {
            summary += &format!(" · dropped messages: {old} → {new}");
        }
        summary
    }
}

impl Diff {
    pub fn lines(&self, with_texts: bool) -> Vec<DiffLine> {
        let mut lines = Vec::new();
        for section in DiffSection::iter() {
            let in_section = |change: &&DiffEntry| change.section == section;
            let changes: Vec<&DiffEntry> = self.changes.iter().filter(in_section).collect();
            if changes.is_empty() {
                continue;
            }
            lines.push(line(Mark::Heading, &format!("{section:?}")));
            for change in changes {
                lines.extend(change.lines(with_texts));
            }
            lines.push(DiffLine::new());
        }

        let mut total = match self.changes.len() {
            0 => "No differences".to_owned(),
            count => counted(count, "difference"),
        };
        if let Some(tokens) = self.tokens {
            total += &format!(" · {}", tokens.summary());
        }
        lines.push(line(Mark::Plain, &total));
        lines
    }
}
