//! Differences as lines to read, for the command and the app alike.

use strum::IntoEnumIterator;

use super::{Diff, DiffEntry, DiffSection, Property, TokenTotals, Verb, signed};
use crate::report::{counted, with_commas};
use crate::upgrade::changed_words;
use crate::visible;

/// Bytes kept on each side of a change within a line.
const CONTEXT: usize = 50;
/// Values shorter than this are shown whole, as `old → new`.
const SHORT: usize = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Plain,
    Heading,
    Quiet,
    Removed,
    Added,
}

/// Holds no line break and nothing that commands a terminal.
pub type DiffLine = Vec<(Mark, String)>;

pub fn plain(line: &DiffLine) -> String {
    line.iter().map(|(_, text)| text.as_str()).collect()
}

pub(in crate::report) fn line(mark: Mark, text: &str) -> DiffLine {
    vec![(mark, visible::line(text).into_owned())]
}

/// Text in which a line break starts a line, each with `indent` before it.
pub(in crate::report) fn broken<'a>(
    indent: &str,
    spans: impl IntoIterator<Item = (Mark, &'a str)>,
) -> Vec<DiffLine> {
    let (mut lines, mut current) = (Vec::new(), line(Mark::Plain, indent));
    for (mark, text) in spans {
        for (at, piece) in text.split('\n').enumerate() {
            if at > 0 {
                lines.push(std::mem::replace(&mut current, line(Mark::Plain, indent)));
            }
            current.extend((!piece.is_empty()).then(|| (mark, visible::lines(piece).into_owned())));
        }
    }
    lines.extend((current.len() > 1).then_some(current));
    let shortened = |run: &[DiffLine]| match run.len() {
        ..3 => run.to_vec(),
        count => vec![
            [
                line(Mark::Plain, indent),
                line(Mark::Quiet, &format!("({count} empty lines)")),
            ]
            .concat(),
        ],
    };
    lines
        .chunk_by(|a, b| a.len() == 1 && b.len() == 1)
        .flat_map(shortened)
        .collect()
}

/// `[-old-]{+new+}` for each change, with a little of its line around it.
pub(in crate::report) fn excerpt(indent: &str, old: &str, new: &str) -> Vec<DiffLine> {
    fn head(same: &str) -> [(Mark, &str); 2] {
        let line = same.split('\n').next().unwrap_or_default();
        let kept = &line[..line.floor_char_boundary(CONTEXT)];
        [
            (Mark::Plain, kept.trim_end_matches('\r')),
            (
                Mark::Quiet,
                if kept.len() < line.len() {
                    "…\n"
                } else {
                    "\n"
                },
            ),
        ]
    }
    fn tail(same: &str) -> [(Mark, &str); 2] {
        let line = same.rsplit('\n').next().unwrap_or_default();
        let kept = &line[line.ceil_char_boundary(line.len().saturating_sub(CONTEXT))..];
        [
            (Mark::Quiet, if kept.len() < line.len() { "…" } else { "" }),
            (Mark::Plain, kept),
        ]
    }
    let (mut spans, mut done) = (Vec::new(), 0);
    for hunk in changed_words(old, new) {
        match &old[done..hunk.old.start] {
            same if spans.is_empty() => spans.extend(tail(same)),
            same if same.len() <= 2 * CONTEXT && !same.contains('\n') => {
                spans.push((Mark::Plain, same))
            }
            same => spans.extend(head(same).into_iter().chain(tail(same))),
        }
        let sides = [
            (Mark::Removed, "[-", &old[hunk.old.clone()], "-]"),
            (Mark::Added, "{+", &new[hunk.new], "+}"),
        ];
        for (mark, open, text, close) in
            sides.into_iter().filter(|(_, _, text, _)| !text.is_empty())
        {
            // Whole lines are closed before their last break, so that the next line does not seem changed.
            let is_whole_lines = text.len() > 1 && text.ends_with('\n');
            let (text, end) = text.split_at(text.len() - usize::from(is_whole_lines));
            spans.extend([open, text, close, end].map(|text| (mark, text)));
        }
        done = hunk.old.end;
    }
    if !spans.ends_with(&[(Mark::Added, "\n")]) && !spans.ends_with(&[(Mark::Removed, "\n")]) {
        spans.extend(head(&old[done..]));
    }
    broken(indent, spans)
}

impl Property {
    fn lines(&self, label: &str, indent: &str, with_texts: bool) -> Vec<DiffLine> {
        let is_prose = self.verb() == Verb::Edited
            || (self.label != "place"
                && self
                    .sides
                    .iter()
                    .flatten()
                    .any(|value| value.len() > SHORT || value.contains('\n')));
        let start = line(Mark::Plain, &format!("{indent}{label}: "));
        let shown = |mark: Mark, value: &Option<String>| match value.as_deref() {
            None => line(Mark::Quiet, "(not set)"),
            Some("") => line(Mark::Quiet, "(empty)"),
            Some(value) => line(mark, value),
        };
        let inner = format!("{indent}{}", if label == "text" { "" } else { "  " });
        let body = match &self.sides {
            [value, None] | [None, value] if !is_prose && self.label != "value" => {
                return vec![[start, shown(Mark::Plain, value)].concat()];
            }
            [old, new] if !is_prose => {
                return vec![
                    [
                        start,
                        shown(Mark::Removed, old),
                        line(Mark::Plain, " → "),
                        shown(Mark::Added, new),
                    ]
                    .concat(),
                ];
            }
            _ if !with_texts => Vec::new(),
            [Some(old), Some(new)] if old == new => {
                broken(&inner, [(Mark::Quiet, "(only in what is hidden)")])
            }
            [Some(old), Some(new)] => excerpt(&inner, old, new),
            [Some(old), None] => broken(&format!("{inner}- "), [(Mark::Removed, &**old)]),
            [None, new] => broken(
                &format!("{inner}+ "),
                [(Mark::Added, new.as_deref().unwrap_or_default())],
            ),
        };
        let title = (label != "text").then(|| {
            line(
                Mark::Plain,
                &format!(
                    "{indent}{label}:{}",
                    if with_texts { "" } else { " differs" }
                ),
            )
        });
        title.into_iter().chain(body).collect()
    }
}

impl DiffEntry {
    fn lines(&self, with_texts: bool) -> Vec<DiffLine> {
        if self.section == DiffSection::Settings {
            return self
                .properties
                .iter()
                .flat_map(|value| value.lines(&self.name, "  ", with_texts))
                .collect();
        }
        let (mark, sign) = match self.verbs[..] {
            [Verb::Added] => (Mark::Added, '+'),
            [Verb::Removed] => (Mark::Removed, '-'),
            _ => (Mark::Heading, '~'),
        };
        let tokens = self
            .tokens
            .filter(|[old, new]| old != new)
            .map_or(String::new(), |tokens| {
                format!(" · {} tokens", signed(tokens))
            });
        let id = self.ids[1]
            .as_ref()
            .or(self.ids[0].as_ref())
            .filter(|id| ***id != *self.name.trim_end_matches('/'));
        let id = id.map_or(String::new(), |id| format!(" · {id}"));
        let title = [
            line(mark, &format!("  {sign} {}", self.name)),
            line(Mark::Quiet, &format!("  {}{tokens}{id}", self.summary())),
        ];
        let properties = self
            .properties
            .iter()
            .flat_map(|property| property.lines(&property.label, "      ", with_texts));
        [title.concat()].into_iter().chain(properties).collect()
    }
}

impl TokenTotals {
    fn line(self) -> String {
        let [old, new] = self.used.map(|used| {
            format!(
                "{}{}",
                if self.are_exact { "" } else { "~" },
                with_commas(used)
            )
        });
        let dropped = match self.dropped_messages {
            [old, new] if old != new => format!(
                " · dropped messages: {} → {}",
                with_commas(old),
                with_commas(new)
            ),
            _ => String::new(),
        };
        format!(" · tokens: {old} → {new} ({}){dropped}", signed(self.used))
    }
}

impl Diff {
    pub fn lines(&self, with_texts: bool) -> Vec<DiffLine> {
        let mut lines = Vec::new();
        for section in DiffSection::iter()
            .filter(|&section| self.changes.iter().any(|change| change.section == section))
        {
            lines.push(line(Mark::Heading, &format!("{section:?}")));
            lines.extend(
                self.changes
                    .iter()
                    .filter(|change| change.section == section)
                    .flat_map(|change| change.lines(with_texts)),
            );
            lines.push(DiffLine::new());
        }
        let count = if self.changes.is_empty() {
            "No differences".to_owned()
        } else {
            counted(self.changes.len(), "difference")
        };
        lines.push(line(
            Mark::Plain,
            &(count + &self.tokens.map(TokenTotals::line).unwrap_or_default()),
        ));
        lines
    }
}
