//! Tags such as `<scene>` that do not pair. They are read in the request, since pairs span prompts and variables.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashMap;

use super::{CheckedItem, excerpt};
use crate::assemble::MessagePart;
use crate::model::{Diagnostic, Origin, ProblemCode, Role, Source, Syntax, Text};
use crate::report::Report;

/// Tags that take no closer.
const VOID: [&str; 7] = ["br", "hr", "img", "input", "link", "meta", "start"];

static TAG: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"<(/?)([^\x00-@\[-^`{-~][^\x00-,/;-@\[-^`{-~]*)(?: [^<>\n]*)?>"#)
        .expect("a valid pattern")
});

/// A tag in the request.
#[derive(Clone, Copy)]
struct TagPlace {
    origin: Origin,
    length: usize,
}

/// How the tags of one name pair up.
#[derive(Default)]
struct TagCounts {
    /// These two count the tags that prose mentions as well.
    openers: usize,
    closers: usize,
    /// These two hold only tags that are alone on their line.
    unclosed: Vec<TagPlace>,
    unopened: Vec<TagPlace>,
}

impl TagCounts {
    fn add(&mut self, place: TagPlace, is_closer: bool, is_alone: bool) {
        if is_closer {
            self.closers += 1;
            if is_alone && self.unclosed.pop().is_none() {
                self.unopened.push(place);
            }
        } else {
            self.openers += 1;
            if is_alone {
                self.unclosed.push(place);
            }
        }
    }
}

/// The tags whose openers and closers differ in number, by their names in lower case.
fn unbalanced_tags(report: &Report) -> BTreeMap<String, TagCounts> {
    let mut by_name = BTreeMap::new();
    for message in &report.request.messages {
        for text in message.parts.iter().filter_map(MessagePart::text) {
            count_tags(text, &mut by_name);
        }
    }
    by_name
        .retain(|name, counts| counts.openers != counts.closers && !VOID.contains(&name.as_str()));
    by_name
}

/// Counts the tags that the preset wrote, and not those of the chat or a card.
fn count_tags(text: &Text, by_name: &mut BTreeMap<String, TagCounts>) {
    let is_from_preset =
        |origin: Origin| matches!(origin.source, Source::Item(_) | Source::Setting(_));
    if !text.spans().any(|(_, origin)| is_from_preset(origin)) {
        return;
    }

    for tag in TAG.captures_iter(text) {
        let range = tag.get_match().range();
        if let Some(origin) = text.origin_at(range.start)
            && is_from_preset(origin)
            && !tag[0].ends_with("/>")
        {
            let place = TagPlace {
                origin,
                length: range.len(),
            };
            let counts = by_name.entry(tag[2].to_lowercase()).or_default();
            counts.add(place, &tag[1] == "/", is_alone_on_line(text, range));
        }
    }
}

fn is_alone_on_line(text: &str, range: Range<usize>) -> bool {
    let before = text[..range.start].trim_end_matches([' ', '\t']);
    let after = text[range.end..].trim_start_matches([' ', '\t', '\r']);
    (before.is_empty() || before.ends_with('\n')) && (after.is_empty() || after.starts_with('\n'))
}

pub fn check(report: &Report, items: &[CheckedItem], found: &mut Vec<Diagnostic>) {
    let mut closers_off = None;
    for (name, counts) in unbalanced_tags(report) {
        let is_closer = counts.closers > counts.openers;
        let unpaired = if is_closer {
            &counts.unopened
        } else {
            &counts.unclosed
        };
        let Some(&TagPlace { origin, length }) = unpaired.first() else {
            continue;
        };
        let Source::Item(index) = origin.source else {
            continue;
        };

        // The message spells the name as the prompt does, unless a macro wrote it.
        let row = &items[index];
        let end = origin.offset + if origin.verbatim { length } else { 0 };
        let name_start = origin.offset + if is_closer { "</".len() } else { "<".len() };
        let written = row.item.text_in_force().get(name_start..end);
        let written = written.and_then(|rest| rest.split([' ', '>']).next());
        let shown = excerpt(written.unwrap_or(&name));

        let problem = if is_closer {
            let message = format!("</{shown}> closes nothing; add <{shown}>, or remove it");
            Diagnostic::new(ProblemCode::UnopenedTag, message)
        } else {
            let closers_off = closers_off.get_or_insert_with(|| closers_that_are_off(items));
            let advice = match closers_off.get(&name) {
                Some(closer) => format!("\"{}\" would close it, but is off", excerpt(closer)),
                None => format!("add </{shown}>"),
            };
            // A prefill opens a tag for the model to close, and plain text's tags are its author's own business.
            let is_prefill = report.preset.role(&row.item.role) == Some(Role::Assistant);
            let is_plain = report.preset.syntax == Syntax::Plain;
            let message = format!("<{shown}> is never closed; {advice}");
            Diagnostic::new(ProblemCode::UnclosedTag, message)
                .only_a_hint_if(counts.closers > 0 || is_prefill || is_plain)
        };
        found.push(row.attach(problem.at(origin.offset..end)));
    }
}

/// For each tag, the name of a prompt that is off and starts by closing it.
fn closers_that_are_off<'a>(items: &[CheckedItem<'a>]) -> FxHashMap<String, &'a str> {
    let mut closers = FxHashMap::default();
    for row in items.iter().filter(|row| !row.is_on()) {
        if let Some(rest) = row.item.text_in_force().trim().strip_prefix("</")
            && let Some((name, _)) = rest.split_once('>')
        {
            closers.insert(name.to_lowercase(), &*row.item.name);
        }
    }
    closers
}
