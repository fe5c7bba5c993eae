//! What one text shows by itself: its macros and braces, its directives, and keys that were left in it.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{CheckedItem, excerpt};
use crate::api_keys;
use crate::model::{Diagnostic, ProblemCode, Syntax};
use crate::spelling::nearest;
use crate::template::syntax::{self, Tag, TagHead, VariableUse, outermost};
use crate::template::{MACROS, find_macro};

/// The limit for each kind of mistake in one text. A prompt with more is data, and not prose.
const MAX_FINDINGS: usize = 200;

static BRACED_NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(\{+)([A-Za-z]+)(::[^{}\n]*)?(\}+)").expect("a valid pattern"));
static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r"@(requires|conflicts-with|exclusive-with|(?:mutual-)?exclusive-group)[ \t]+([^\r\n}@]+)",
    )
    .expect("a valid pattern")
});

/// What an `@word` in a prompt's comment says about other prompts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Directive {
    Requires,
    Conflicts,
    Group,
}

/// What one text holds. It depends on nothing else, so it is cached by content.
#[derive(Default)]
pub struct TextScan {
    /// These have their places, but are about no item yet.
    problems: Vec<Diagnostic>,
    /// Where each unknown macro starts, reported or not, in ascending order.
    unknown: Vec<usize>,
    /// The uses of variables, without the reads in comments, which have no effect.
    pub uses: Vec<VariableUse>,
    /// Each with the place of what it names.
    pub directives: Vec<(Directive, Range<usize>)>,
}

/// Whether one of these ascending ranges holds the byte.
fn covers(ranges: &[Range<usize>], at: usize) -> bool {
    ranges
        .get(ranges.partition_point(|range| range.end <= at))
        .is_some_and(|range| range.start <= at)
}

impl TextScan {
    pub fn of(text: &str, syntax: Option<Syntax>) -> Self {
        let mut scan = Self::default();
        let secret = Diagnostic::new(
            ProblemCode::Secret,
            "this looks like an API key; remove it, and revoke it if it was shared",
        );
        for key in api_keys::find(text).take(MAX_FINDINGS) {
            scan.problems.push(secret.clone().at(key));
        }

        let (tags, unclosed) = syntax::parse_with_unclosed(text);
        let comments = syntax::comments(&tags);
        scan.read_directives(text, &comments);
        match syntax {
            Some(Syntax::SillyTavern) => {
                scan.uses = syntax::uses(text, &tags);
                scan.uses
                    .retain(|used| used.operation.writes() || !covers(&comments, used.tag.start));
                scan.find_unknown(text, &tags, &comments);
                scan.find_missing_braces(text, &tags, &unclosed, &comments);
            }
            Some(Syntax::Plain) => {
                let first = tags.iter().find_map(|tag| unexpanded(text, tag));
                scan.problems.extend(first);
            }
            Some(Syntax::TavernAi) | None => {}
        }
        scan
    }

    fn read_directives(&mut self, text: &str, comments: &[Range<usize>]) {
        for found in DIRECTIVE.captures_iter(text) {
            let (Some(word), Some(names)) = (found.get(1), found.get(2)) else {
                continue;
            };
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
            let (_, after) = written.split_once(name).unwrap_or_default();
            let after = after.trim_start();
            // `{{name of the town}}` is a blank for the model to fill.
            let is_prose = !after.starts_with("}}") && !after.starts_with("::");
            let known_names = MACROS.iter().flat_map(|known| known.names).copied();
            let advice = if is_prose {
                "that is right if it is a blank for the model to fill".to_owned()
            } else if let Some(meant) = nearest(name, known_names) {
                format!("did you mean {{{{{meant}}}}}?")
            } else {
                "correct it, unless an extension fills it".to_owned()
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
        let mut count = 0;
        let mut last_unclosed = None;
        for found in BRACED_NAME.captures_iter(text) {
            let start = found.get_match().start();
            if text[..start].ends_with(['\\', '$']) || covers(comments, start) {
                continue;
            }
            let Some(problem) = missing_brace(&found, &macros, unclosed) else {
                continue;
            };

            self.problems.push(problem);
            if &found[1] == "{{" {
                last_unclosed = Some(start);
            }
            count += 1;
            if count == MAX_FINDINGS {
                break;
            }
        }

        // A macro that lacks a brace takes those of the macros around it, which are not at fault.
        let at_fault = unclosed
            .iter()
            .filter(|tag| Some(tag.range.start) > last_unclosed);
        for tag in at_fault.take(MAX_FINDINGS) {
            self.problems.push(unclosed_macro(text, tag));
        }
    }
}

/// Judges a match of `BRACED_NAME`. `macros` are the ranges of the text's outermost macros.
fn missing_brace(
    found: &Captures,
    macros: &[Range<usize>],
    unclosed: &[Tag],
) -> Option<Diagnostic> {
    let place = found.get_match().range();
    let opens = found[1].len();
    let name = &found[2];
    let arguments = found.get(3).map_or("", |arguments| arguments.as_str());
    let closes = found[4].len();
    let known = find_macro(name)?;
    if !arguments.is_empty() && !known.takes_arguments() {
        return None;
    }

    let is_inside_macro = covers(macros, place.start);
    let is_unclosed = unclosed
        .binary_search_by_key(&place.start, |tag| tag.range.start)
        .is_ok();
    let is_mistake = match (opens, closes) {
        // `{date}` and `{description}` are as likely to be blanks for the model.
        (1, 1) => !arguments.is_empty() || is_only_a_macro(name),
        (1, _) => is_only_a_macro(name) || !is_inside_macro,
        (2, 1) => arguments.is_empty() || is_unclosed,
        _ => false,
    };
    if !is_mistake {
        return None;
    }

    let fixed = format!("{{{{{name}{arguments}}}}}");
    let message = format!(
        "{} lacks a brace; write {}",
        excerpt(&found[0]),
        excerpt(&fixed)
    );
    let problem = Diagnostic::new(ProblemCode::MissingBrace, message).at(place);

    // Within another macro, or after a value of any length, the braces may be meant to end something else.
    let is_sure = (closes == 1 || closes == 2 && !is_inside_macro)
        && (!known.names_a_variable() || arguments.matches("::").count() == 1)
        && (!arguments.is_empty() || known.after_name() == "}}");
    if is_sure {
        return Some(problem.fixed_by_text(fixed));
    }
    Some(problem)
}

fn unclosed_macro(text: &str, tag: &Tag) -> Diagnostic {
    let is_macro = match tag.head {
        TagHead::Call(name) => find_macro(name).is_some(),
        TagHead::Variable(..) => true,
    };
    let start = excerpt(&text[tag.range.start..]);
    let message = format!("{start} is never closed; add its }}}}");
    Diagnostic::new(ProblemCode::UnclosedMacro, message)
        .at(tag.range.clone())
        .only_a_hint_if(!is_macro)
}

/// No one would use it as a plain word in braces.
fn is_only_a_macro(name: &str) -> bool {
    matches!(name, "user" | "char")
        || name.starts_with(char::is_lowercase) && name.contains(char::is_uppercase)
}

/// A macro in a preset whose syntax is plain text, where it is not expanded.
fn unexpanded(text: &str, tag: &Tag) -> Option<Diagnostic> {
    let TagHead::Call(name) = tag.head else {
        return None;
    };
    if name != "char" && !find_macro(name)?.names_a_variable() {
        return None;
    }

    let written = excerpt(&text[tag.range.clone()]);
    let message = format!("{written} is sent as written; for macros, set syntax = \"sillytavern\"");
    Some(Diagnostic::new(ProblemCode::MacroInPlainText, message).at(tag.range.clone()))
}

pub fn check(items: &[CheckedItem], from_build: &mut Vec<Diagnostic>, found: &mut Vec<Diagnostic>) {
    for row in items.iter().filter(|row| row.item.has_text()) {
        // A slot is written in braces too, and is no mistake.
        let slots = row.item.slot_uses(row.item.text_in_force());
        let slot_starts: FxHashSet<_> = slots.iter().map(|(place, _)| Some(place.start)).collect();
        for problem in &row.scan.problems {
            if slot_starts.contains(&problem.offset) {
                continue;
            }
            if problem.code == ProblemCode::Secret {
                // A key is shared with the file, whether its prompt is on or off.
                found.push(problem.clone().about(&row.item.id));
            } else {
                found.push(row.attach(problem.clone()));
            }
        }
    }

    let scans: FxHashMap<_, _> = items.iter().map(|row| (&row.item.id, &row.scan)).collect();
    from_build.retain(|problem| {
        if problem.code == ProblemCode::UnknownMacro
            && let (Some(id), Some(offset)) = (&problem.item, problem.offset)
            && let Some(scan) = scans.get(id)
        {
            return scan.unknown.binary_search(&offset).is_err();
        }
        true
    });
}
