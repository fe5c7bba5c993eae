//! Mistakes in how items stand to each other: ids, the order, groups, and what one prompt asks of another.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::text::Directive;
use super::{CheckedItem, excerpt, some_of};
use crate::assemble::Reason;
use crate::model::{Diagnostic, Kind, Position, Preset, ProblemCode, Role, Severity};
use crate::report::Report;

/// How a folder's name says that it is a pick-one group.
const PICK_ONE: [&str; 7] = [
    "pick one",
    "pick 1",
    "choose one",
    "choose 1",
    "select one",
    "单选",
    "选一",
];

pub fn check(report: &Report, rows: &[CheckedItem], found: &mut Vec<Diagnostic>) {
    let preset = &report.preset;
    let indices = preset.indices();
    for row in rows {
        let first = row
            .item
            .id
            .rsplit_once('#')
            .filter(|(_, number)| number.parse::<usize>().is_ok());
        let first = first
            .and_then(|(id, _)| indices.get(id))
            .filter(|_| preset.capabilities().unused_prompts && !row.item.listed);
        found.extend(
            first
                .map(|&first| duplicate(row, &rows[first]))
                .or_else(|| unsent(row)),
        );
    }
    found.extend(no_history(report, rows));
    groups(preset, rows, found);
    directives(rows, found);
    role_order(preset, rows, found);
}

fn duplicate(row: &CheckedItem, first: &CheckedItem) -> Diagnostic {
    let (id, name) = (excerpt(&first.item.id), excerpt(&first.item.name));
    let message = format!(
        "its id \"{id}\" is also that of \"{name}\", which always wins; delete it, or paste it as a copy"
    );
    let severity = if row.item.text == first.item.text {
        Severity::Warning
    } else {
        Severity::Error
    };
    Diagnostic::new(ProblemCode::DuplicateId, message)
        .with_severity(severity)
        .about(&row.item.id)
}

fn unsent(row: &CheckedItem) -> Option<Diagnostic> {
    if matches!(row.item.kind, Kind::Dangling(_)) {
        let problem = Diagnostic::new(
            ProblemCode::DanglingEntry,
            "the order names a prompt that does not exist; delete the entry",
        );
        return Some(row.owning(problem.fixed_by_removal()));
    }
    let why = match row.reason {
        Reason::Misflagged => "its system_prompt flag is not false; clear that in its properties",
        Reason::Unplaceable => {
            "an in-chat prompt needs a known role and a depth from 0 to 10000; set them"
        }
        Reason::ReservedId => {
            "SillyTavern uses its id itself; paste it as a copy, which gets another"
        }
        Reason::Repeated => "the order lists it twice; delete one entry",
        _ => return None,
    };
    let problem = Diagnostic::new(
        ProblemCode::NeverSent,
        format!("it is on but is not sent: {why}"),
    );
    Some(
        row.owning(problem)
            .only_a_hint_if(row.item.has_text() && row.item.text_in_force().trim().is_empty()),
    )
}

fn no_history(report: &Report, rows: &[CheckedItem]) -> Option<Diagnostic> {
    let histories = || rows.iter().filter(|row| row.item.is_history());
    if histories().any(CheckedItem::is_on) {
        return None;
    }
    // Some presets put the last message in by a macro, and an application's prompts need no chat at all.
    let quotes_chat =
        |row: &CheckedItem| row.is_on() && row.item.text_in_force().contains("{{lastUserMessage}}");
    let is_stranded = rows.iter().any(|row| row.reason == Reason::NoHistory);
    let lost = if is_stranded {
        "neither the chat nor the in-chat prompts are sent"
    } else {
        "the chat is not sent"
    };
    let problem = match histories().next() {
        Some(row) => Diagnostic::new(
            ProblemCode::NoHistory,
            format!("it is off, so {lost}; switch it on"),
        )
        .about(&row.item.id),
        None => Diagnostic::new(
            ProblemCode::NoHistory,
            format!("there is no chat item, so {lost}; add one"),
        )
        .only_a_hint_if(report.scene.chat.messages.is_empty() && !is_stranded),
    };
    Some(problem.only_a_hint_if(!is_stranded && rows.iter().any(quotes_chat)))
}

fn groups(preset: &Preset, rows: &[CheckedItem], found: &mut Vec<Diagnostic>) {
    // By name, then by folder if it is one; and whether it is only guessed from the name.
    let mut groups: BTreeMap<(&str, Option<usize>, bool), Vec<&CheckedItem>> = BTreeMap::new();
    for (index, (row, parent)) in rows
        .iter()
        .zip(preset.parents())
        .enumerate()
        .filter(|(_, (row, _))| row.is_on())
    {
        let declared = row
            .reading
            .directives
            .iter()
            .find(|(directive, _)| *directive == Directive::Group);
        let declared =
            declared.map(|(_, name)| (&row.item.text_in_force()[name.clone()], None, false));
        let by_folder = parent.and_then(|parent| {
            let folder = rows[parent].item;
            let is_header = matches!(folder.kind, Kind::DrawnFolder(_)) && index == parent + 1;
            let is_choice = !is_header && !row.item.text_in_force().trim().is_empty();
            let says_so = || {
                PICK_ONE
                    .iter()
                    .any(|words| folder.name.to_lowercase().contains(words))
            };
            (folder.pick_one || is_choice && says_so()).then_some((
                &*folder.name,
                Some(parent),
                !folder.pick_one,
            ))
        });
        let by_folder = by_folder.filter(|&(.., is_guess)| !is_guess || declared.is_none());
        declared
            .into_iter()
            .chain(by_folder)
            .for_each(|group| groups.entry(group).or_default().push(row));
    }
    let mut reported = FxHashSet::default();
    for ((name, _, is_guess), members) in groups {
        let Some((last, others)) = members
            .split_last()
            .filter(|(_, others)| !others.is_empty())
        else {
            continue;
        };
        if reported.insert(&last.item.id) {
            let (name, others) = (
                excerpt(name),
                some_of(others.iter().map(|row| &*row.item.name)),
            );
            let message = format!(
                "it is on along with {others} in the pick-one group \"{name}\"; leave only one on"
            );
            found.push(
                last.owning(Diagnostic::new(ProblemCode::PickOne, message))
                    .only_a_hint_if(is_guess),
            );
        }
    }
}

fn directives(rows: &[CheckedItem], found: &mut Vec<Diagnostic>) {
    let prompts = || {
        rows.iter()
            .enumerate()
            .filter(|(_, row)| !matches!(row.item.kind, Kind::DrawnFolder(_)))
    };
    // An id wins over a name, and of one name's items one that is on.
    let mut known: FxHashMap<&str, usize> = prompts()
        .map(|(index, row)| (row.item.name.trim(), index))
        .collect();
    known.extend(
        prompts()
            .filter(|(_, row)| row.is_on())
            .map(|(index, row)| (row.item.name.trim(), index)),
    );
    known.extend(prompts().map(|(index, row)| (&*row.item.id, index)));
    let mut pairs = FxHashSet::default();
    for (index, row) in prompts().filter(|(_, row)| row.is_on()) {
        for (directive, place) in &row.reading.directives {
            let key = &row.item.text_in_force()[place.clone()];
            let other = known
                .get(key)
                .map(|&other| (other, rows[other].is_on(), excerpt(&rows[other].item.name)));
            let problem = match (directive, other) {
                (Directive::Requires, None) => Diagnostic::new(
                    ProblemCode::UnmetRequirement,
                    format!(
                        "it requires \"{}\", which is no item's id or name; correct the comment",
                        excerpt(key)
                    ),
                ),
                (Directive::Requires, Some((_, false, name))) => Diagnostic::new(
                    ProblemCode::UnmetRequirement,
                    format!("it requires \"{name}\"; switch that on, or this off"),
                ),
                (Directive::Conflicts, Some((other, true, name)))
                    if other != index && pairs.insert((other.min(index), other.max(index))) =>
                {
                    Diagnostic::new(
                        ProblemCode::Conflict,
                        format!("it conflicts with \"{name}\"; switch one of them off"),
                    )
                }
                _ => continue,
            };
            found.push(row.owning(problem.at(place.clone())));
        }
    }
}

/// At one depth and order, assistant goes before user, and user before system, whatever the tree says.
fn role_order(preset: &Preset, rows: &[CheckedItem], found: &mut Vec<Diagnostic>) {
    let mut last_sent: FxHashMap<_, (Role, &CheckedItem)> = FxHashMap::default();
    for row in rows
        .iter()
        .filter(|row| row.reason == Reason::Sent && row.item.position == Position::InChat)
    {
        let Some(role) = preset
            .role(&row.item.role)
            .filter(|_| !row.item.is_folder())
        else {
            continue;
        };
        let last = last_sent
            .entry((row.item.depth, row.item.order.to_bits()))
            .or_insert((role, row));
        if role > last.0 {
            let message = format!(
                "it is sent before \"{}\": at one depth and order, {role} goes before {}; raise its order to send it later",
                excerpt(&last.1.item.name),
                last.0
            );
            found.push(row.owning(Diagnostic::new(ProblemCode::RoleDecidesOrder, message)));
        } else {
            *last = (role, row);
        }
    }
}
