//! A preset's mistakes. Errors are certain, warnings are likely, and the rest are hints.

mod patterns;
mod spelling;
mod structure;
mod tags;
mod text;
mod variables;

use std::sync::Arc;

use rustc_hash::FxHashSet;
use strum::VariantArray;

use super::Report;
use crate::api_keys;
use crate::assemble::{Reason, owners};
use crate::memo::{Fingerprint, Memo};
use crate::model::{Diagnostic, Item, Kind, ProblemCode, Syntax};
use crate::provider::{RequestInput, preflight};
use crate::template::Patterns;
use text::TextScan;

/// Codes that have another severity when one request is printed. A check gives them their own.
const REGRADED: [ProblemCode; 2] = [ProblemCode::NoReplyLimit, ProblemCode::SlotWithoutValue];

/// Results kept between checks. They change how long one takes, never what it gives.
#[derive(Default)]
pub struct CheckCaches {
    readings: Memo<Arc<TextScan>>,
    patterns: Patterns,
}

impl CheckCaches {
    fn read(&mut self, text: &str, syntax: Option<Syntax>) -> Arc<TextScan> {
        let key = Fingerprint::of(syntax.map(|syntax| syntax as u8).as_slice()).and(text);
        self.readings
            .get_or(key, || Arc::new(TextScan::of(text, syntax)))
    }
}

/// A row of the tree, with what is known of it.
struct CheckedItem<'a> {
    item: &'a Item,
    reason: Reason,
    reading: Arc<TextScan>,
}

impl CheckedItem<'_> {
    /// Some chat and generation type would run it, with no switch flipped.
    fn is_on(&self) -> bool {
        !matches!(
            self.reason,
            Reason::Off | Reason::FolderOff | Reason::Unused
        )
    }

    /// A mistake in a prompt that is off does no harm yet.
    fn owning(&self, problem: Diagnostic) -> Diagnostic {
        problem.about(&self.item.id).only_a_hint_if(!self.is_on())
    }
}

/// Every problem once, silenced or not, the report's own and the `notices` from reading its files among them: errors
/// first, then in tree order.
pub fn problems(
    report: &Report,
    notices: &[Diagnostic],
    caches: &mut CheckCaches,
) -> Vec<Diagnostic> {
    let Report {
        preset,
        scene,
        target,
        assembly,
        request,
        ..
    } = report;
    let mut rows = Vec::with_capacity(preset.items.len());
    for (item, &reason) in preset.items.iter().zip(&assembly.ledger.items) {
        // A replacement or a script is not a prompt, and has no macros of its own.
        let syntax = (!matches!(item.kind, Kind::Replace | Kind::Script)).then_some(preset.syntax);
        rows.push(CheckedItem {
            item,
            reason,
            reading: caches.read(item.text_in_force(), syntax),
        });
    }

    let mut stepped_over: Vec<Diagnostic> = report.diagnostics().chain(notices).cloned().collect();
    let mut found = preflight::problems(
        RequestInput {
            preset,
            scene,
            target,
            assembly,
        },
        request,
    );
    stepped_over.retain(|own| found.iter().all(|placed| placed.code != own.code));
    text::check(&rows, &mut stepped_over, &mut found);
    patterns::check(
        preset,
        &rows,
        &mut caches.patterns,
        &mut stepped_over,
        &mut found,
    );
    structure::check(report, &rows, &mut found);
    tags::check(report, &rows, &mut found);
    variables::check(report, &rows, caches, &mut found);
    found.extend(
        super::budget::weights(report)
            .iter()
            .filter_map(|weight| weight.breach()),
    );
    caches.readings.end_round();
    caches.patterns.end_round();

    found.extend(stepped_over);
    let (indices, owners) = (preset.indices(), owners(preset));
    let row_of = |problem: &Diagnostic| {
        problem
            .item
            .as_ref()
            .and_then(|id| indices.get(&**id).copied())
    };
    for problem in &mut found {
        // A card's own prompts are not the preset's to mend.
        if row_of(problem).is_some_and(|row| owners[row].is_some()) {
            problem.fix = None;
        }
        if REGRADED.contains(&problem.code) {
            problem.severity = problem.code.severity();
        }
        api_keys::hide(&mut problem.message);
    }
    found.sort_by_cached_key(|problem| (problem.severity, row_of(problem), problem.offset));
    let mut seen = FxHashSet::default();
    found.retain(|problem| seen.insert(problem.clone()));
    found
}

/// Reads a code that the user typed, and suggests one if no problem has it.
pub fn known_code(name: &str) -> Result<ProblemCode, String> {
    if let Ok(code) = name.parse() {
        return Ok(code);
    }
    let known = ProblemCode::VARIANTS.iter().map(|code| code.name());
    Err(match spelling::nearest(name, known) {
        Some(meant) => format!("no problem has that code; did you mean {meant}?"),
        None => "no problem has that code; `check` prints each after its severity".to_owned(),
    })
}

/// The start of a stranger's text, on one line, for a message. Keys are hidden first, since a cut one would not be known.
fn excerpt(text: &str) -> String {
    const LONGEST: usize = 40;
    let text = &text[..text.floor_char_boundary(8 * LONGEST)];
    let key = api_keys::find(text).next().map(|key| key.start);
    let cut = text
        .char_indices()
        .nth(LONGEST)
        .map(|(at, _)| at)
        .into_iter()
        .chain(text.find('\n'))
        .chain(key)
        .min();
    cut.map_or_else(|| text.to_owned(), |cut| format!("{}…", &text[..cut]))
}

/// A few names in quotes, and how many more there are.
fn some_of<'a>(names: impl IntoIterator<Item = &'a str, IntoIter: ExactSizeIterator>) -> String {
    let mut names = names.into_iter();
    let listed: Vec<String> = names
        .by_ref()
        .take(2)
        .map(|name| format!("\"{}\"", excerpt(name)))
        .collect();
    match names.len() {
        0 => listed.join(" and "),
        more => format!("{} and {more} more", listed.join(", ")),
    }
}

#[cfg(test)]
mod tests;
