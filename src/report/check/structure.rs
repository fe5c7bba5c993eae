//! Mistakes in how items stand to each other: ids, the order, groups, and what one prompt asks of another.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::text::Directive;
use super::{CheckedItem, excerpt, name_list};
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

pub fn check(report: &Report, items: &[CheckedItem], found: &mut Vec<Diagnostic>) {
    let preset = &report.preset;
    let indices = preset.indices();
    for row in items {
        if preset.capabilities().unused_prompts
            && !row.item.listed
            && let Some(id) = duplicated_id(&row.item.id)
            && let Some(&first) = indices.get(id)
        {
            found.push(duplicate(row, &items[first]));
        } else {
            found.extend(unsent(row));
        }
    }

    found.extend(no_history(report, items));
    pick_one_groups(preset, items, found);
    directives(items, found);
    role_order(preset, items, found);
}

/// A second prompt with the id `main` is read as `main#2`. This gives `main` for that.
fn duplicated_id(id: &str) -> Option<&str> {
    match id.rsplit_once('#') {
        Some((first, number)) if number.parse::<usize>().is_ok() => Some(first),
        _ => None,
    }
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
        return Some(row.attach(problem.fixed_by_removal()));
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
    let is_blank = row.item.has_text() && row.item.text_in_force().trim().is_empty();
    Some(row.attach(problem).only_a_hint_if(is_blank))
}

fn no_history(report: &Report, items: &[CheckedItem]) -> Option<Diagnostic> {
    let histories = || items.iter().filter(|row| row.item.is_history());
    if histories().any(CheckedItem::is_on) {
        return None;
    }

    // Some presets put the last message in by a macro, and an application's prompts need no chat at all.
    let quotes_chat =
        |row: &CheckedItem| row.is_on() && row.item.text_in_force().contains("{{lastUserMessage}}");
    let is_stranded = items.iter().any(|row| row.reason == Reason::NoHistory);
    let lost = if is_stranded {
        "neither the chat nor the in-chat prompts are sent"
    } else {
        "the chat is not sent"
    };

    let problem = if let Some(row) = histories().next() {
        let message = format!("it is off, so {lost}; switch it on");
        Diagnostic::new(ProblemCode::NoHistory, message).about(&row.item.id)
    } else {
        let message = format!("there is no chat item, so {lost}; add one");
        let nothing_is_lost = report.scene.chat.messages.is_empty() && !is_stranded;
        Diagnostic::new(ProblemCode::NoHistory, message).only_a_hint_if(nothing_is_lost)
    };
    Some(problem.only_a_hint_if(!is_stranded && items.iter().any(quotes_chat)))
}

/// A set of prompts of which only one should be on.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct ExclusiveGroup<'a> {
    name: &'a str,
    /// The index of its folder, unless a directive declares it.
    folder: Option<usize>,
    /// Only the folder's name suggests that it is one.
    is_guess: bool,
}

impl<'a> ExclusiveGroup<'a> {
    fn declared_by(row: &CheckedItem<'a>) -> Option<Self> {
        let mut directives = row.scan.directives.iter();
        let (_, name) = directives.find(|(directive, _)| *directive == Directive::Group)?;
        Some(Self {
            name: &row.item.text_in_force()[name.clone()],
            folder: None,
            is_guess: false,
        })
    }

    /// The group that the item at `index` is in because of its folder, which is at `parent`.
    fn of_folder(items: &[CheckedItem<'a>], index: usize, parent: usize) -> Option<Self> {
        let folder = items[parent].item;
        if folder.is_framed_by(items[index].item) {
            return None;
        }
        if !folder.pick_one {
            let is_blank = items[index].item.text_in_force().trim().is_empty();
            let name = folder.name.to_lowercase();
            if is_blank || !PICK_ONE.iter().any(|words| name.contains(words)) {
                return None;
            }
        }
        Some(Self {
            name: &folder.name,
            folder: Some(parent),
            is_guess: !folder.pick_one,
        })
    }
}

fn pick_one_groups(preset: &Preset, items: &[CheckedItem], found: &mut Vec<Diagnostic>) {
    let mut groups: BTreeMap<ExclusiveGroup, Vec<&CheckedItem>> = BTreeMap::new();
    for (index, parent) in preset.parents().into_iter().enumerate() {
        let row = &items[index];
        if !row.is_on() {
            continue;
        }
        let declared = ExclusiveGroup::declared_by(row);
        if let Some(parent) = parent
            && let Some(group) = ExclusiveGroup::of_folder(items, index, parent)
            && (!group.is_guess || declared.is_none())
        {
            groups.entry(group).or_default().push(row);
        }
        if let Some(group) = declared {
            groups.entry(group).or_default().push(row);
        }
    }

    let mut reported = FxHashSet::default();
    for (group, members) in groups {
        let Some((last, others)) = members.split_last() else {
            continue;
        };
        if others.is_empty() || !reported.insert(&last.item.id) {
            continue;
        }
        let name = excerpt(group.name);
        let others = name_list(others.iter().map(|row| &*row.item.name));
        let message = format!(
            "it is on along with {others} in the pick-one group \"{name}\"; leave only one on"
        );
        let problem = Diagnostic::new(ProblemCode::PickOne, message);
        found.push(last.attach(problem).only_a_hint_if(group.is_guess));
    }
}

/// Checks each `@requires` and `@conflicts-with` of the prompts that are on.
fn directives(items: &[CheckedItem], found: &mut Vec<Diagnostic>) {
    let prompts = || {
        items
            .iter()
            .enumerate()
            .filter(|(_, row)| !matches!(row.item.kind, Kind::DrawnFolder(_)))
    };
    let prompts_on = || prompts().filter(|(_, row)| row.is_on());

    // An id wins over a name, and among the items of one name an item that is on wins.
    let mut known: FxHashMap<&str, usize> = FxHashMap::default();
    for (index, row) in prompts().chain(prompts_on()) {
        known.insert(row.item.name.trim(), index);
    }
    for (index, row) in prompts() {
        known.insert(&row.item.id, index);
    }

    let mut reported_pairs = FxHashSet::default();
    for (index, row) in prompts_on() {
        for (directive, place) in &row.scan.directives {
            let key = &row.item.text_in_force()[place.clone()];
            let problem = match (directive, known.get(key)) {
                (Directive::Requires, None) => {
                    let key = excerpt(key);
                    let message = format!(
                        "it requires \"{key}\", which is no item's id or name; correct the comment"
                    );
                    Diagnostic::new(ProblemCode::UnmetRequirement, message)
                }
                (Directive::Requires, Some(&other)) if !items[other].is_on() => {
                    let name = excerpt(&items[other].item.name);
                    let message = format!("it requires \"{name}\"; switch that on, or this off");
                    Diagnostic::new(ProblemCode::UnmetRequirement, message)
                }
                (Directive::Conflicts, Some(&other)) if other != index && items[other].is_on() => {
                    if !reported_pairs.insert((other.min(index), other.max(index))) {
                        continue;
                    }
                    let name = excerpt(&items[other].item.name);
                    let message = format!("it conflicts with \"{name}\"; switch one of them off");
                    Diagnostic::new(ProblemCode::Conflict, message)
                }
                _ => continue,
            };
            found.push(row.attach(problem.at(place.clone())));
        }
    }
}

/// At one depth and order, assistant goes before user, and user before system, whatever the tree says.
fn role_order(preset: &Preset, items: &[CheckedItem], found: &mut Vec<Diagnostic>) {
    let mut last_sent: FxHashMap<_, (Role, &CheckedItem)> = FxHashMap::default();
    for row in items {
        let item = row.item;
        if row.reason != Reason::Sent || item.position != Position::InChat || item.is_folder() {
            continue;
        }
        let Some(role) = preset.role(&item.role) else {
            continue;
        };

        let slot = (item.depth, item.order.to_bits());
        match last_sent.get(&slot) {
            Some(&(last_role, last)) if role > last_role => {
                let name = excerpt(&last.item.name);
                let message = format!(
                    "it is sent before \"{name}\": at one depth and order, {role} goes before {last_role}; raise its order to send it later"
                );
                found.push(row.attach(Diagnostic::new(ProblemCode::RoleDecidesOrder, message)));
            }
            _ => {
                last_sent.insert(slot, (role, row));
            }
        }
    }
}
