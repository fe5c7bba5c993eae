//! Variables that are read without a value, or set for nothing.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::spelling::nearest;
use super::{CheckCaches, CheckedItem, excerpt, some_of};
use crate::assemble::Reason;
use crate::model::{CardField, Diagnostic, ProblemCode, Source, Syntax};
use crate::report::Report;
use crate::report::variables::{scene_texts, script_texts, setting_texts};
use crate::template::syntax::{Operation, VariableName, VariableScope, VariableUse};

/// How many variables get a search for a like name, which reads all the others.
const MAX_SUGGESTIONS: usize = 30;

#[derive(Default)]
struct VariableUsage {
    is_read: bool,
    /// By a prompt that is on, or by anything that is no prompt.
    is_set: bool,
    /// The rows that are off and would set it.
    idle_setters: Vec<usize>,
    /// The first write of this run, as an index into the accesses.
    first_write: Option<usize>,
}

#[derive(Default)]
struct UsageIndex<'a> {
    facts: FxHashMap<VariableName<'a>, VariableUsage>,
    /// The fixed starts of names that a macro completes, and whether that use sets.
    computed: FxHashSet<(VariableName<'a>, bool)>,
}

fn sets(operation: Operation) -> bool {
    operation.writes() && operation != Operation::Delete
}

fn name_of<'a>(used: &VariableUse, text: &'a str) -> VariableName<'a> {
    (used.scope, &text[used.name.clone()])
}

fn shown((scope, name): VariableName) -> String {
    format!(
        "{}\"{}\"",
        if scope == VariableScope::Global {
            "global "
        } else {
            ""
        },
        excerpt(name)
    )
}

impl<'a> UsageIndex<'a> {
    fn of(report: &'a Report, rows: &[CheckedItem<'a>], caches: &mut CheckCaches) -> Self {
        let mut census = Self::default();
        for (index, row) in rows.iter().enumerate() {
            census.count(
                row.item.text_in_force(),
                &row.reading.uses,
                (!row.is_on()).then_some(index),
            );
        }
        let settings = setting_texts(&report.target.settings).map(|(_, text)| text);
        let others = settings
            .chain(report.preset.scripts.iter().flat_map(script_texts))
            .chain(scene_texts(&report.scene));
        for text in others.filter(|text| text.contains("{{")) {
            census.count(
                text,
                &caches.read(text, Some(Syntax::SillyTavern)).uses,
                None,
            );
        }
        for (index, access) in report.assembly.accesses.iter().enumerate() {
            let facts = census
                .facts
                .entry((access.scope, &access.name))
                .or_default();
            facts.is_read |= access.operation.reads();
            if sets(access.operation) {
                facts.is_set = true;
                facts.first_write.get_or_insert(index);
            }
        }
        census
    }

    fn count(&mut self, text: &'a str, uses: &[VariableUse], idle_row: Option<usize>) {
        for used in uses {
            if used.is_computed {
                self.computed
                    .insert((name_of(used, text), sets(used.operation)));
                continue;
            }
            let facts = self.facts.entry(name_of(used, text)).or_default();
            facts.is_read |= used.operation.reads();
            match idle_row {
                _ if !sets(used.operation) => {}
                None => facts.is_set = true,
                Some(row) if facts.idle_setters.last() != Some(&row) => {
                    facts.idle_setters.push(row)
                }
                Some(_) => {}
            }
        }
    }

    fn may_be_computed(&self, (scope, name): VariableName, sets: bool) -> bool {
        let ends = name.char_indices().map(|(at, _)| at).chain([name.len()]);
        ends.take(100)
            .any(|end| self.computed.contains(&((scope, &name[..end]), sets)))
    }

    fn like_name(&self, (scope, name): VariableName) -> Option<String> {
        let is_set = |facts: &VariableUsage| facts.is_set || !facts.idle_setters.is_empty();
        let other = (
            if scope == VariableScope::Local {
                VariableScope::Global
            } else {
                VariableScope::Local
            },
            name,
        );
        if self.facts.get(&other).is_some_and(is_set) {
            return Some(format!(
                "the {} one",
                if scope == VariableScope::Local {
                    "global"
                } else {
                    "local"
                }
            ));
        }
        let known = self
            .facts
            .iter()
            .filter(|(known, facts)| known.0 == scope && is_set(facts));
        nearest(name, known.map(|(known, _)| known.1)).map(|meant| shown((scope, meant)))
    }
}

pub fn check(
    report: &Report,
    rows: &[CheckedItem],
    caches: &mut CheckCaches,
    found: &mut Vec<Diagnostic>,
) {
    if report.preset.syntax != Syntax::SillyTavern {
        return;
    }
    let census = UsageIndex::of(report, rows, caches);
    without_setter(report, rows, &census, found);
    read_early(report, rows, &census, found);
    never_read(rows, &census, found);
    greetings(report, found);
}

/// The variables that a row tests, and so expects to be without a value at times.
fn tested<'a>(row: &CheckedItem<'a>) -> FxHashSet<VariableName<'a>> {
    let tests = row
        .reading
        .uses
        .iter()
        .filter(|used| used.operation == Operation::Test);
    tests
        .map(|used| name_of(used, row.item.text_in_force()))
        .collect()
}

/// Whether words stand beside a macro on its line, which an empty value would leave hanging.
fn is_among_words(text: &str, place: &Range<usize>) -> bool {
    fn reaches_a_word(mut beside: impl Iterator<Item = char>) -> bool {
        beside
            .find(|c| c.is_alphanumeric() || "{}\n".contains(*c))
            .is_some_and(char::is_alphanumeric)
    }
    reaches_a_word(text[..place.start].chars().rev()) || reaches_a_word(text[place.end..].chars())
}

fn without_setter(
    report: &Report,
    rows: &[CheckedItem],
    census: &UsageIndex,
    found: &mut Vec<Diagnostic>,
) {
    let mut suggestions = FxHashMap::default();
    let ran: FxHashSet<_> = report
        .assembly
        .accesses
        .iter()
        .map(|access| (access.origin.source, access.origin.offset))
        .collect();
    for (index, row) in rows.iter().enumerate() {
        let (text, tested, mut seen) =
            (row.item.text_in_force(), tested(row), FxHashSet::default());
        // A read in a branch that is not taken, or one that only fills a line of its own, may well be without a value.
        let is_optional = |used: &VariableUse| {
            let is_skipped = matches!(row.reason, Reason::Sent | Reason::Empty)
                && !ran.contains(&(Source::Item(index), used.tag.start));
            is_skipped || tested.contains(&name_of(used, text)) || !is_among_words(text, &used.tag)
        };
        let reads = row
            .reading
            .uses
            .iter()
            .filter(|used| !used.operation.writes() && !used.is_computed);
        let (optional, needed): (Vec<&VariableUse>, Vec<&VariableUse>) =
            reads.partition(|used| is_optional(used));
        for &used in needed.iter().chain(&optional) {
            let name = name_of(used, text);
            let Some(facts) = census
                .facts
                .get(&name)
                .filter(|facts| !facts.is_set && seen.insert(name))
            else {
                continue;
            };
            let stored = [
                &report.scene.chat.metadata.variables,
                &report.scene.profile.variables,
            ];
            let is_stored = stored[name.0 as usize].contains_key(name.1);
            let problem = if !facts.idle_setters.is_empty() && row.is_on() {
                let setters = some_of(
                    facts
                        .idle_setters
                        .iter()
                        .map(|&setter| &*rows[setter].item.name),
                );
                let message = format!(
                    "{} is read, but all that sets it is off ({setters}); switch a setter on",
                    shown(name)
                );
                Diagnostic::new(ProblemCode::VariableSettersOff, message)
                    .only_a_hint_if(is_optional(used))
            } else if facts.idle_setters.is_empty() && !is_stored {
                if row.is_on() && suggestions.len() < MAX_SUGGESTIONS {
                    suggestions
                        .entry(name)
                        .or_insert_with(|| census.like_name(name));
                }
                let meant = suggestions.get(&name).and_then(Option::as_ref);
                let advice = meant.map_or("set it, or remove this".to_owned(), |meant| {
                    format!("did you mean {meant}?")
                });
                // A global variable is there to be set somewhere else.
                let is_expected =
                    meant.is_none() && (tested.contains(&name) || name.0 == VariableScope::Global);
                Diagnostic::new(
                    ProblemCode::VariableNeverSet,
                    format!("{} is read, but nothing sets it; {advice}", shown(name)),
                )
                .only_a_hint_if(is_expected || census.may_be_computed(name, true))
            } else {
                continue;
            };
            found.push(row.owning(problem.at(used.tag.clone())));
        }
    }
}

fn read_early(
    report: &Report,
    rows: &[CheckedItem],
    census: &UsageIndex,
    found: &mut Vec<Diagnostic>,
) {
    let accesses = &report.assembly.accesses;
    let (mut seen, mut tests) = (FxHashSet::default(), FxHashMap::default());
    for (index, read) in accesses
        .iter()
        .enumerate()
        .filter(|(_, access)| !access.operation.writes())
    {
        let name = (read.scope, &*read.name);
        let later = census
            .facts
            .get(&name)
            .and_then(|facts| facts.first_write)
            .filter(|&write| write > index);
        let (Source::Item(reader), Some(write)) = (read.origin.source, later) else {
            continue;
        };
        let (row, write) = (&rows[reader], &accesses[write]);
        let use_at = |offset: usize| {
            row.reading
                .uses
                .binary_search_by_key(&offset, |used| used.tag.start)
                .ok()
                .map(|at| &row.reading.uses[at])
        };
        let Some(used) = use_at(read.origin.offset) else {
            continue;
        };
        let is_own = write.origin.source == read.origin.source;
        // A value that is built from the last turn's is read before it is set on purpose.
        let feeds_itself = is_own
            && use_at(write.origin.offset).is_some_and(|set| set.tag.contains(&used.tag.start));
        if feeds_itself || !seen.insert((reader, name)) {
            continue;
        }
        let setter = if is_own {
            "this prompt".to_owned()
        } else {
            format!("\"{}\"", excerpt(&report.describe(write.origin.source)))
        };
        let message = format!(
            "{} is read before {setter} sets it, so it is a turn late; set it earlier",
            shown(name)
        );
        let is_counter = matches!(write.operation, Operation::Increment | Operation::Decrement);
        // One prompt may keep the last turn's value under another name before it sets the new one.
        let before = &row.reading.uses[..row
            .reading
            .uses
            .partition_point(|other| other.tag.start < used.tag.start)];
        let is_kept = is_own
            && before
                .last()
                .is_some_and(|set| sets(set.operation) && set.tag.end > used.tag.end);
        let is_expected = is_counter
            || is_kept
            || tests
                .entry(reader)
                .or_insert_with(|| tested(row))
                .contains(&name);
        found.push(
            row.owning(
                Diagnostic::new(ProblemCode::VariableReadEarly, message).at(used.tag.clone()),
            )
            .only_a_hint_if(is_expected),
        );
    }
}

fn never_read(rows: &[CheckedItem], census: &UsageIndex, found: &mut Vec<Diagnostic>) {
    let mut seen = FxHashSet::default();
    for row in rows
        .iter()
        .filter(|row| row.is_on())
        .chain(rows.iter().filter(|row| !row.is_on()))
    {
        for used in row
            .reading
            .uses
            .iter()
            .filter(|used| sets(used.operation) && !used.is_computed)
        {
            let name = name_of(used, row.item.text_in_force());
            let is_unread = census.facts.get(&name).is_some_and(|facts| !facts.is_read);
            if is_unread && seen.insert(name) && !census.may_be_computed(name, false) {
                let message = format!(
                    "{} is set, but nothing reads it; remove it, unless a card or lorebook does",
                    shown(name)
                );
                found.push(
                    row.owning(
                        Diagnostic::new(ProblemCode::VariableNeverRead, message)
                            .at(used.tag.start..used.name.end),
                    ),
                );
            }
        }
    }
}

fn greetings(report: &Report, found: &mut Vec<Diagnostic>) {
    let in_use = report
        .scene
        .chat
        .messages
        .first()
        .and_then(|first| first.swipes)
        .map_or(0, |(index, _)| index);
    for access in report
        .assembly
        .accesses
        .iter()
        .filter(|access| access.operation.writes())
    {
        if let Source::Card(CardField::Greeting(number)) = access.origin.source
            && number != in_use
        {
            let message = format!(
                "the card's greeting {} is not in use, but sets {}: SillyTavern runs every greeting's macros each turn",
                number + 1,
                shown((access.scope, &access.name))
            );
            found.push(Diagnostic::new(ProblemCode::GreetingSetsVariable, message));
        }
    }
}
