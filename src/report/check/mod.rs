//! Finds a preset's mistakes. Errors are certain, warnings are likely, and the rest are hints.

mod model_limits;
mod patterns;
mod structure;
mod tags;
mod text;
mod usage;
mod variables;

use std::sync::Arc;

use rustc_hash::FxHashSet;
use strum::VariantArray;

use super::Report;
use crate::api_keys;
use crate::assemble::{Reason, card_owners};
use crate::memo::{Fingerprint, Memo};
use crate::model::{Diagnostic, Item, Kind, Preset, ProblemCode, Syntax};
use crate::provider::preflight;
use crate::spelling;
use crate::template::Patterns;
use text::TextScan;

/// Codes that have another severity when one request is printed. A check gives them their own.
const REGRADED: [ProblemCode; 3] = [
    ProblemCode::NoReplyLimit,
    ProblemCode::InputRequired,
    ProblemCode::SlotWithoutValue,
];

/// Results kept between checks. They change only how long a check takes.
#[derive(Default)]
pub struct CheckCaches {
    scans: Memo<Arc<TextScan>>,
    patterns: Patterns,
}

impl CheckCaches {
    fn scan(&mut self, text: &str, syntax: Option<Syntax>) -> Arc<TextScan> {
        let key = Fingerprint::of(syntax.map(|syntax| syntax as u8).as_slice()).and(text);
        self.scans
            .get_or(key, || Arc::new(TextScan::of(text, syntax)))
    }
}

/// An item, with why it is or is not sent and what a scan of its text found.
struct CheckedItem<'a> {
    item: &'a Item,
    reason: Reason,
    scan: Arc<TextScan>,
}

impl CheckedItem<'_> {
    /// Whether some chat and generation type would run it, with no switch flipped.
    fn is_on(&self) -> bool {
        !matches!(
            self.reason,
            Reason::Off | Reason::FolderOff | Reason::Unused
        )
    }

    /// Makes the problem about this item. If the item is off it is only a hint, since it does no harm yet.
    fn attach(&self, problem: Diagnostic) -> Diagnostic {
        problem.about(&self.item.id).only_a_hint_if(!self.is_on())
    }
}

/// Every problem once, silenced or not. They include the report's own and the `notices` from reading its files.
/// Errors come first, and each severity is in tree order.
pub fn problems(
    report: &Report,
    notices: &[Diagnostic],
    caches: &mut CheckCaches,
) -> Vec<Diagnostic> {
    let preset = &report.preset;
    let items = checked_items(report, caches);

    // A check that finds one of the build's problems again, with a better place or message, removes the build's.
    let mut from_build: Vec<Diagnostic> = report.diagnostics().chain(notices).cloned().collect();
    let mut found = preflight::problems(report.request_input(), &report.request);
    from_build.retain(|own| found.iter().all(|placed| placed.code != own.code));

    // A prompt file has no tree, macros or variables of ours to look into.
    if let Some(rendered) = preset.rendered() {
        if !rendered.is_broken {
            model_limits::check(report, &mut found);
            tags::check(report, &items, &mut found);
        }
        caches.scans.end_round();
        return finish(
            preset,
            [found, from_build, rendered.remarks.clone()].concat(),
        );
    }

    text::check(&items, &mut from_build, &mut found);
    patterns::check(
        preset,
        &items,
        &mut caches.patterns,
        &mut from_build,
        &mut found,
    );
    model_limits::check(report, &mut found);
    // The check of the structure says more about a chat that is not sent.
    from_build.retain(|own| own.code != ProblemCode::NoHistory);
    structure::check(report, &items, &mut found);
    tags::check(report, &items, &mut found);
    variables::check(report, &items, caches, &mut found);
    for weight in super::budget::weights(report) {
        found.extend(weight.breach());
    }
    caches.scans.end_round();
    caches.patterns.end_round();

    found.extend(from_build);
    finish(preset, found)
}

fn checked_items<'a>(report: &'a Report, caches: &mut CheckCaches) -> Vec<CheckedItem<'a>> {
    let preset = &report.preset;
    let mut items = Vec::with_capacity(preset.items.len());
    for (item, &reason) in preset.items.iter().zip(&report.assembly.ledger.items) {
        let syntax = match item.kind {
            // A replacement or a script is not a prompt, and has no macros of its own.
            Kind::Replace | Kind::Script => None,
            _ => Some(preset.syntax),
        };
        let scan = caches.scan(item.text_in_force(), syntax);
        items.push(CheckedItem { item, reason, scan });
    }
    items
}

/// Makes the problems fit to be shown, sorts them, and drops those that stand twice.
fn finish(preset: &Preset, mut problems: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let indices = preset.indices();
    let owners = card_owners(preset);
    let row_of = |problem: &Diagnostic| indices.get(problem.item.as_deref()?).copied();
    for problem in &mut problems {
        // A card's own prompts cannot be fixed by editing the preset.
        if row_of(problem).is_some_and(|row| owners[row].is_some()) {
            problem.fix = None;
        }
        if REGRADED.contains(&problem.code) || problem.code.is_accident() {
            problem.severity = problem.code.severity();
        }
        api_keys::hide(&mut problem.message);
    }

    problems.sort_by_cached_key(|problem| (problem.severity, row_of(problem), problem.offset));
    let mut seen = FxHashSet::default();
    problems.retain(|problem| seen.insert(problem.clone()));
    problems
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

/// The start of an untrusted text, on one line, for a message. Keys are hidden first, since a cut one would not be known.
fn excerpt(text: &str) -> String {
    const LONGEST: usize = 40;
    let text = &text[..text.floor_char_boundary(8 * LONGEST)];
    let key = api_keys::find(text).next().map(|key| key.start);
    let line_end = text.find('\n');
    let too_long = text.char_indices().nth(LONGEST).map(|(at, _)| at);

    match [key, line_end, too_long].into_iter().flatten().min() {
        Some(cut) => format!("{}…", &text[..cut]),
        None => text.to_owned(),
    }
}

/// A few names in quotes, and how many more there are.
fn name_list<'a>(names: impl IntoIterator<Item = &'a str, IntoIter: ExactSizeIterator>) -> String {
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
