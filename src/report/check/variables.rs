//! Variables that are read without a value, or set for nothing.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::usage::UsageIndex;
use super::{CheckCaches, CheckedItem, excerpt, name_list};
use crate::assemble::Reason;
use crate::model::{CardField, Diagnostic, ProblemCode, Source, Syntax};
use crate::report::Report;
use crate::report::variables::stored_values;
use crate::spelling::nearest;
use crate::template::syntax::{Operation, VariableName, VariableScope, VariableUse};

/// How many variables get a search for a similar name, which reads all the others.
const MAX_SUGGESTIONS: usize = 30;

pub fn check(
    report: &Report,
    items: &[CheckedItem],
    caches: &mut CheckCaches,
    found: &mut Vec<Diagnostic>,
) {
    if report.preset.syntax != Syntax::SillyTavern {
        return;
    }

    let usages = UsageIndex::of(report, items, caches);
    without_setter(report, items, &usages, found);
    read_early(report, items, &usages, found);
    never_read(items, &usages, found);
    greetings(report, found);
}

/// A variable as a message names it.
fn shown((scope, name): VariableName) -> String {
    match scope {
        VariableScope::Local => format!("\"{}\"", excerpt(name)),
        VariableScope::Global => format!("global \"{}\"", excerpt(name)),
    }
}

/// A variable that is set, and that this one may be a slip for.
fn similar_name(usages: &UsageIndex, (scope, name): VariableName) -> Option<String> {
    let (other_scope, other_word) = match scope {
        VariableScope::Local => (VariableScope::Global, "global"),
        VariableScope::Global => (VariableScope::Local, "local"),
    };
    if let Some(usage) = usages.by_name.get(&(other_scope, name))
        && usage.has_setter()
    {
        return Some(format!("the {other_word} one"));
    }

    let known = usages
        .by_name
        .iter()
        .filter(|((known_scope, _), usage)| *known_scope == scope && usage.has_setter())
        .map(|((_, known), _)| *known);
    let meant = nearest(name, known)?;
    Some(shown((scope, meant)))
}

/// The variables that an item tests, and so expects to be without a value at times.
fn tested_by<'a>(row: &CheckedItem<'a>) -> FxHashSet<VariableName<'a>> {
    let uses = row.scan.uses.iter();
    uses.filter(|used| used.operation == Operation::Test)
        .map(|used| used.name_in(row.item.text_in_force()))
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

/// Reports each variable that is read while nothing that is on sets it, once for each item that reads it.
fn without_setter(
    report: &Report,
    items: &[CheckedItem],
    usages: &UsageIndex,
    found: &mut Vec<Diagnostic>,
) {
    let accesses = report.assembly.accesses.iter();
    let ran: FxHashSet<_> = accesses
        .map(|access| (access.origin.source, access.origin.offset))
        .collect();

    let mut suggestions = FxHashMap::default();
    for (index, row) in items.iter().enumerate() {
        let text = row.item.text_in_force();
        let tested = tested_by(row);
        // A read in a branch that is not taken, or one that only fills a line of its own, may well be without a value.
        let is_optional = |used: &VariableUse| {
            let is_skipped = matches!(row.reason, Reason::Sent | Reason::Empty)
                && !ran.contains(&(Source::Item(index), used.tag.start));
            is_skipped || tested.contains(&used.name_in(text)) || !is_among_words(text, &used.tag)
        };

        // The reads that need a value come first, so that one of them is the one reported.
        let uses = row.scan.uses.iter();
        let reads = uses.filter(|used| !used.operation.writes() && !used.is_computed);
        let (optional, needed): (Vec<_>, Vec<_>) = reads.partition(|used| is_optional(used));

        let mut seen = FxHashSet::default();
        for used in needed.into_iter().chain(optional) {
            let name @ (scope, bare_name) = used.name_in(text);
            let Some(usage) = usages.by_name.get(&name) else {
                continue;
            };
            if usage.is_set || !seen.insert(name) {
                continue;
            }

            let is_stored = stored_values(&report.scene, scope).contains_key(bare_name);
            let problem = if usage.has_setter() && row.is_on() {
                setters_off(name, &usage.setters_off, items).only_a_hint_if(is_optional(used))
            } else if !usage.has_setter() && !is_stored {
                if row.is_on() && suggestions.len() < MAX_SUGGESTIONS {
                    suggestions
                        .entry(name)
                        .or_insert_with(|| similar_name(usages, name));
                }
                let meant = suggestions.get(&name).and_then(Option::as_deref);
                // A global variable is there to be set somewhere else.
                let is_expected =
                    meant.is_none() && (tested.contains(&name) || scope == VariableScope::Global);
                never_set(name, meant)
                    .only_a_hint_if(is_expected || usages.may_be_set_indirectly(name))
            } else {
                continue;
            };
            found.push(row.attach(problem.at(used.tag.clone())));
        }
    }
}

fn setters_off(name: VariableName, setters: &[usize], items: &[CheckedItem]) -> Diagnostic {
    let name = shown(name);
    let setters = name_list(setters.iter().map(|&setter| &*items[setter].item.name));
    let message =
        format!("{name} is read, but all that sets it is off ({setters}); switch a setter on");
    Diagnostic::new(ProblemCode::VariableSettersOff, message)
}

fn never_set(name: VariableName, meant: Option<&str>) -> Diagnostic {
    let advice = match meant {
        Some(meant) => format!("did you mean {meant}?"),
        None => "set it, or remove this".to_owned(),
    };
    let message = format!("{} is read, but nothing sets it; {advice}", shown(name));
    Diagnostic::new(ProblemCode::VariableNeverSet, message)
}

/// Reports each variable that this request reads before it first sets it.
fn read_early(
    report: &Report,
    items: &[CheckedItem],
    usages: &UsageIndex,
    found: &mut Vec<Diagnostic>,
) {
    let accesses = &report.assembly.accesses;
    let mut seen = FxHashSet::default();
    let mut tested = FxHashMap::default();
    for (index, read) in accesses.iter().enumerate() {
        let name = (read.scope, &*read.name);
        let write = match usages
            .by_name
            .get(&name)
            .and_then(|usage| usage.first_write)
        {
            Some(write) if write > index && !read.operation.writes() => &accesses[write],
            _ => continue,
        };
        let Source::Item(reader) = read.origin.source else {
            continue;
        };
        let row = &items[reader];
        let uses = &row.scan.uses;
        let Some(position) = use_at(uses, read.origin.offset) else {
            continue;
        };
        let used = &uses[position];

        // A value that is built from the last turn's is read before it is set on purpose.
        let is_own = write.origin.source == read.origin.source;
        let feeds_itself = is_own
            && use_at(uses, write.origin.offset)
                .is_some_and(|set| uses[set].tag.contains(&used.tag.start));
        if feeds_itself || !seen.insert((reader, name)) {
            continue;
        }

        // One prompt may keep the last turn's value under another name before it sets the new one.
        let previous = uses[..position].last();
        let is_kept = is_own
            && previous.is_some_and(|set| set.operation.sets() && set.tag.end > used.tag.end);
        let is_counter = matches!(write.operation, Operation::Increment | Operation::Decrement);
        let is_tested = tested
            .entry(reader)
            .or_insert_with(|| tested_by(row))
            .contains(&name);

        let setter = if is_own {
            "this prompt".to_owned()
        } else {
            format!("\"{}\"", excerpt(&report.describe(write.origin.source)))
        };
        let name = shown(name);
        let message =
            format!("{name} is read before {setter} sets it, so it is a turn late; set it earlier");
        let problem = Diagnostic::new(ProblemCode::VariableReadEarly, message).at(used.tag.clone());
        found.push(
            row.attach(problem)
                .only_a_hint_if(is_kept || is_counter || is_tested),
        );
    }
}

/// The index of the use whose macro starts at this byte.
fn use_at(uses: &[VariableUse], offset: usize) -> Option<usize> {
    uses.binary_search_by_key(&offset, |used| used.tag.start)
        .ok()
}

/// Reports each variable that nothing reads once, at a setter that is on if it has one.
fn never_read(items: &[CheckedItem], usages: &UsageIndex, found: &mut Vec<Diagnostic>) {
    let on = items.iter().filter(|row| row.is_on());
    let off = items.iter().filter(|row| !row.is_on());

    let mut seen = FxHashSet::default();
    for row in on.chain(off) {
        for used in &row.scan.uses {
            if !used.operation.sets() || used.is_computed {
                continue;
            }
            let name = used.name_in(row.item.text_in_force());
            let is_unread = usages
                .by_name
                .get(&name)
                .is_some_and(|usage| !usage.is_read);
            if !is_unread || !seen.insert(name) || usages.may_be_read_indirectly(name) {
                continue;
            }

            let name = shown(name);
            let message = format!(
                "{name} is set, but nothing reads it; remove it, unless a card or lorebook does"
            );
            let problem = Diagnostic::new(ProblemCode::VariableNeverRead, message);
            found.push(row.attach(problem.at(used.tag.start..used.name.end)));
        }
    }
}

/// Reports the variables that a card's other greetings set.
fn greetings(report: &Report, found: &mut Vec<Diagnostic>) {
    let first_message = report.scene.chat.messages.first();
    let (in_use, _) = first_message
        .and_then(|first| first.swipes)
        .unwrap_or_default();

    for access in &report.assembly.accesses {
        if let Source::Card(CardField::Greeting(number)) = access.origin.source
            && number != in_use
            && access.operation.writes()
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
