//! Tags such as `<scene>` that do not pair. They are read in the request, since pairs span prompts and variables.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashMap;

use super::{CheckedItem, excerpt};
use crate::assemble::MessagePart;
use crate::model::{Diagnostic, Origin, ProblemCode, Role, Source, Syntax};
use crate::report::Report;

/// Tags that take no closer.
const VOID: [&str; 7] = ["br", "hr", "img", "input", "link", "meta", "start"];

static TAG: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"<(/?)([^\x00-@\[-^`{-~][^\x00-,/;-@\[-^`{-~]*)(?: [^<>\n]*)?>"#)
        .expect("a valid pattern")
});

/// Openers at 0, closers at 1.
#[derive(Default)]
struct TagCounts {
    /// Those that prose mentions too.
    all: [usize; 2],
    /// Those alone on their line that found no partner, each with its length.
    unpaired: [Vec<(Origin, usize)>; 2],
}

fn tallies(report: &Report) -> BTreeMap<String, TagCounts> {
    let mut tallies: BTreeMap<String, TagCounts> = BTreeMap::new();
    for text in report
        .request
        .messages
        .iter()
        .flat_map(|message| &message.parts)
        .filter_map(MessagePart::text)
    {
        let is_presets =
            |origin: &Origin| matches!(origin.source, Source::Item(_) | Source::Setting(_));
        if !text.spans().any(|(_, origin)| is_presets(&origin)) {
            continue;
        }
        for tag in TAG
            .captures_iter(text)
            .filter(|tag| !tag[0].ends_with("/>"))
        {
            let (place, side) = (tag.get_match().range(), tag[1].len());
            let Some(origin) = text.origin_at(place.start).filter(is_presets) else {
                continue;
            };
            let tally = tallies.entry(tag[2].to_lowercase()).or_default();
            tally.all[side] += 1;
            let before = text[..place.start]
                .trim_end_matches([' ', '\t'])
                .chars()
                .next_back();
            let after = text[place.end..]
                .trim_start_matches([' ', '\t', '\r'])
                .chars()
                .next();
            let is_alone = [before, after]
                .iter()
                .all(|edge| edge.is_none_or(|c| c == '\n'));
            if is_alone && (side == 0 || tally.unpaired[0].pop().is_none()) {
                tally.unpaired[side].push((origin, place.len()));
            }
        }
    }
    tallies.retain(|name, tally| tally.all[0] != tally.all[1] && !VOID.contains(&name.as_str()));
    tallies
}

pub fn check(report: &Report, rows: &[CheckedItem], found: &mut Vec<Diagnostic>) {
    let mut closers_off = None;
    for (name, tally) in tallies(report) {
        let side = usize::from(tally.all[1] > tally.all[0]);
        let Some(&(origin, length)) = tally.unpaired[side].first() else {
            continue;
        };
        let Source::Item(index) = origin.source else {
            continue;
        };
        let (row, end) = (
            &rows[index],
            origin.offset + if origin.verbatim { length } else { 0 },
        );
        let written = row.item.text_in_force().get(origin.offset + 1 + side..end);
        let shown = excerpt(
            written
                .and_then(|rest| rest.split([' ', '>']).next())
                .unwrap_or(&name),
        );
        let problem = if side == 1 {
            Diagnostic::new(
                ProblemCode::UnopenedTag,
                format!("</{shown}> closes nothing; add <{shown}>, or remove it"),
            )
        } else {
            let advice = match closers_off
                .get_or_insert_with(|| closers_that_are_off(rows))
                .get(&name)
            {
                Some(closer) => format!("\"{}\" would close it, but is off", excerpt(closer)),
                None => format!("add </{shown}>"),
            };
            // A prefill opens a tag for the model to close, and plain text's tags are its author's own business.
            let is_prefill = report.preset.role(&row.item.role) == Some(Role::Assistant);
            Diagnostic::new(
                ProblemCode::UnclosedTag,
                format!("<{shown}> is never closed; {advice}"),
            )
            .only_a_hint_if(tally.all[1] > 0 || is_prefill || report.preset.syntax == Syntax::Plain)
        };
        found.push(row.owning(problem.at(origin.offset..end)));
    }
}

/// For each tag, the name of a prompt that is off and does little but close it.
fn closers_that_are_off<'a>(rows: &[CheckedItem<'a>]) -> FxHashMap<String, &'a str> {
    let closer = |row: &CheckedItem<'a>| {
        let name = row
            .item
            .text_in_force()
            .trim()
            .strip_prefix("</")?
            .split_once('>')?
            .0;
        Some((name.to_lowercase(), &*row.item.name))
    };
    rows.iter()
        .filter(|row| !row.is_on())
        .filter_map(closer)
        .collect()
}
