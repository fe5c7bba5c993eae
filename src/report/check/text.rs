//! What one text shows by itself: its macros and braces, its directives, and keys that were left in it.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::spelling::nearest;
use super::{CheckedItem, excerpt};
use crate::api_keys;
use crate::model::{Diagnostic, ProblemCode, Syntax};
use crate::template::syntax::{self, Tag, TagHead, VariableUse, outermost};
use crate::template::{MACROS, find_macro};

/// For each kind of mistake in one text. A prompt with more is data, and not prose.
const MAX_FINDINGS: usize = 200;

static BRACED_NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(\{+)([A-Za-z]+)(::[^{}\n]*)?(\}+)").expect("a valid pattern"));
static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"@(requires|conflicts-with|exclusive-with|(?:mutual-)?exclusive-group)[ \t]+([^\r\n}@]+)",
    )
    .expect("a valid pattern")
});

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Directive {
    Requires,
    Conflicts,
    Group,
}

#[derive(Default)]
pub struct TextScan {
    /// With places, and no item yet.
    problems: Vec<Diagnostic>,
    /// Where each unknown macro starts, reported or not; ascending.
    unknown: Vec<usize>,
    /// Without the reads in comments, which have no effect.
    pub uses: Vec<VariableUse>,
    /// Each with the place of what it names.
    pub directives: Vec<(Directive, Range<usize>)>,
}

fn covers(ranges: &[Range<usize>], at: usize) -> bool {
    ranges
        .get(ranges.partition_point(|range| range.end <= at))
        .is_some_and(|range| range.start <= at)
}

impl TextScan {
    pub fn of(text: &str, syntax: Option<Syntax>) -> Self {
        let mut reading = Self::default();
        let secret = Diagnostic::new(
            ProblemCode::Secret,
            "this looks like an API key; remove it, and revoke it if it was shared",
        );
        reading.problems.extend(
            api_keys::find(text)
                .take(MAX_FINDINGS)
                .map(|key| secret.clone().at(key)),
        );
        let (tags, unclosed) = syntax::parse_with_unclosed(text);
        let comments = syntax::comments(&tags);
        reading.read_directives(text, &comments);
        match syntax {
            Some(Syntax::SillyTavern) => {
                reading.uses = syntax::uses(text, &tags);
                reading
                    .uses
                    .retain(|used| used.operation.writes() || !covers(&comments, used.tag.start));
                reading.find_unknown(text, &tags, &comments);
                reading.find_missing_braces(text, &tags, &unclosed, &comments);
            }
            Some(Syntax::Plain) => reading
                .problems
                .extend(tags.iter().find_map(|tag| unexpanded(text, tag))),
            Some(Syntax::TavernAi) | None => {}
        }
        reading
    }

    fn read_directives(&mut self, text: &str, comments: &[Range<usize>]) {
        for (word, names) in DIRECTIVE
            .captures_iter(text)
            .filter_map(|found| found.get(1).zip(found.get(2)))
        {
            let directive = match word.as_str() {
                // The tree's switches honour a group wherever it is declared.
                group if group.ends_with("group") => Directive::Group,
                _ if !covers(comments, word.start()) => continue,
                "requires" => Directive::Requires,
                _ => Directive::Conflicts,
            };
            let names = names
                .as_str()
                .split(|c| c == ',' && directive != Directive::Group);
            for name in names.map(str::trim).filter(|name| !name.is_empty()) {
                let start = name.as_ptr().addr() - text.as_ptr().addr();
                self.directives.push((directive, start..start + name.len()));
            }
        }
    }

    fn find_unknown(&mut self, text: &str, tags: &[Tag], comments: &[Range<usize>]) {
        let mut seen = FxHashSet::default();
        for tag in tags.iter().filter(|tag| !tag.closing) {
            let TagHead::Call(name) = tag.head else {
                continue;
            };
            // The old spelling of a time zone is rewritten before macros are read.
            if find_macro(name).is_some() || name.to_ascii_lowercase().starts_with("time_utc") {
                continue;
            }
            self.unknown.push(tag.range.start);
            if covers(comments, tag.range.start) || seen.len() == MAX_FINDINGS || !seen.insert(name)
            {
                continue;
            }
            let written = &text[tag.range.clone()];
            let after = written
                .split_once(name)
                .map_or("", |(_, after)| after.trim_start());
            // `{{name of the town}}` is a blank for the model to fill.
            let is_prose = !after.starts_with("}}") && !after.starts_with("::");
            let advice = match nearest(name, MACROS.iter().flat_map(|known| known.names).copied()) {
                Some(meant) if !is_prose => format!("did you mean {{{{{meant}}}}}?"),
                _ if is_prose => "that is right if it is a blank for the model to fill".to_owned(),
                _ => "correct it, unless an extension fills it".to_owned(),
            };
            let message = format!(
                "{} is no macro, and is sent as written; {advice}",
                excerpt(written)
            );
            self.problems.push(
                Diagnostic::new(ProblemCode::UnknownMacro, message)
                    .at(tag.range.clone())
                    .only_a_hint_if(is_prose),
            );
        }
    }

    fn find_missing_braces(
        &mut self,
        text: &str,
        tags: &[Tag],
        unclosed: &[Tag],
        comments: &[Range<usize>],
    ) {
        let macros: Vec<_> = outermost(tags).map(|tag| tag.range.clone()).collect();
        let starts_among = |tags: &[Tag], at: usize| {
            tags.binary_search_by_key(&at, |tag| tag.range.start)
                .is_ok()
        };
        let (before, mut last_unclosed) = (self.problems.len(), None);
        for found in BRACED_NAME.captures_iter(text) {
            let (place, opens, name, closes) = (
                found.get_match().range(),
                found[1].len(),
                &found[2],
                found[4].len(),
            );
            let arguments = found.get(3).map_or("", |arguments| arguments.as_str());
            let Some(known) =
                find_macro(name).filter(|known| arguments.is_empty() || known.takes_arguments())
            else {
                continue;
            };
            let is_mistake = match (opens, closes) {
                // `{date}` and `{description}` are as likely to be blanks for the model.
                (1, 1) => !arguments.is_empty() || is_only_a_macro(name),
                (1, _) => is_only_a_macro(name) || !covers(&macros, place.start),
                (2, 1) => arguments.is_empty() || starts_among(unclosed, place.start),
                _ => false,
            };
            if !is_mistake
                || text[..place.start].ends_with(['\\', '$'])
                || covers(comments, place.start)
            {
                continue;
            }
            let mended = format!("{{{{{name}{arguments}}}}}");
            let message = format!(
                "{} lacks a brace; write {}",
                excerpt(&found[0]),
                excerpt(&mended)
            );
            let problem = Diagnostic::new(ProblemCode::MissingBrace, message).at(place.clone());
            // Within another macro, or after a value of any length, the braces may be meant to end something else.
            let is_sure = (closes == 1 || closes == 2 && !covers(&macros, place.start))
                && (!known.names_a_variable() || arguments.matches("::").count() == 1)
                && (!arguments.is_empty() || known.after_name() == "}}");
            self.problems.push(if is_sure {
                problem.fixed_by_text(mended)
            } else {
                problem
            });
            last_unclosed = Some(place.start).filter(|_| opens == 2).or(last_unclosed);
            if self.problems.len() - before == MAX_FINDINGS {
                break;
            }
        }
        // A macro that lacks a brace takes those of the macros around it, which are not at fault.
        let at_fault = unclosed
            .iter()
            .filter(|tag| Some(tag.range.start) > last_unclosed);
        self.problems.extend(at_fault.take(MAX_FINDINGS).map(|tag| {
            let is_macro = !matches!(tag.head, TagHead::Call(name) if find_macro(name).is_none());
            let start = excerpt(&text[tag.range.start..]);
            let message = format!("{start} is never closed; add its }}}}");
            Diagnostic::new(ProblemCode::UnclosedMacro, message)
                .at(tag.range.clone())
                .only_a_hint_if(!is_macro)
        }));
    }
}

/// No one would use it as a plain word in braces.
fn is_only_a_macro(name: &str) -> bool {
    matches!(name, "user" | "char")
        || name.starts_with(char::is_lowercase) && name.contains(char::is_uppercase)
}

fn unexpanded(text: &str, tag: &Tag) -> Option<Diagnostic> {
    let TagHead::Call(name) = tag.head else {
        return None;
    };
    (name == "char" || find_macro(name)?.names_a_variable()).then(|| {
        let written = excerpt(&text[tag.range.clone()]);
        let message =
            format!("{written} is sent as written; for macros, set syntax = \"sillytavern\"");
        Diagnostic::new(ProblemCode::MacroInPlainText, message).at(tag.range.clone())
    })
}

pub fn check(
    rows: &[CheckedItem],
    stepped_over: &mut Vec<Diagnostic>,
    found: &mut Vec<Diagnostic>,
) {
    for row in rows.iter().filter(|row| row.item.has_text()) {
        let slots: FxHashSet<_> = row
            .item
            .slot_uses(row.item.text_in_force())
            .into_iter()
            .map(|(place, _)| Some(place.start))
            .collect();
        for problem in row
            .reading
            .problems
            .iter()
            .filter(|problem| !slots.contains(&problem.offset))
            .cloned()
        {
            // A key is shared with the file, whether its prompt is on or off.
            found.push(if problem.code == ProblemCode::Secret {
                problem.about(&row.item.id)
            } else {
                row.owning(problem)
            });
        }
    }
    let readings: FxHashMap<_, _> = rows
        .iter()
        .map(|row| (&row.item.id, &row.reading))
        .collect();
    stepped_over.retain(|problem| {
        let place = problem
            .item
            .as_ref()
            .and_then(|id| readings.get(id))
            .zip(problem.offset);
        problem.code != ProblemCode::UnknownMacro
            || place.is_none_or(|(reading, at)| reading.unknown.binary_search(&at).is_err())
    });
}
