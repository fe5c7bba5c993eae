//! What the editor says about its item: the properties above the text, and the remarks below it.

use std::path::MAIN_SEPARATOR;

use crate::assemble::Reason;
use crate::javascript;
use crate::model::{Diagnostic, Item, Kind, Marker, Matching, Position, Preset};
use crate::store::abbreviate_home;
use crate::tui::app::{App, Pane};
use crate::tui::canvas::wrapped_text;
use crate::tui::listing::Listing;
use crate::tui::text::{clipped, clipped_start, width};
use crate::tui::theme::{Page, Tone};
use crate::tui::tree::is_bare_divider;
use crate::tui::{lore, prompt_files};

/// The rows above the text. Those that come and go with each assembly are below it, so that the text holds still.
pub fn heading(app: &App, item: &Item, columns: u16) -> Page {
    let properties = match app.listing {
        Listing::Preset => properties(app.preset(), item),
        Listing::SceneTexts(_) => lore::status::properties(app, item),
        Listing::PromptFile(_) | Listing::Collection => prompt_files::rows::properties(app, item),
    };
    let mut page = wrapped_text(&properties, Tone::Quiet, columns);
    page.truncate(2);

    let mut slots = Vec::new();
    for (name, slot) in item.slots.iter() {
        let required = if slot.required { " required" } else { "" };
        slots.push(format!("{{{name}}}{required}"));
    }
    if !slots.is_empty() {
        let rows = wrapped_text(&format!("slots: {}", slots.join(", ")), Tone::Slot, columns);
        page.extend(rows.into_iter().take(2));
    }
    page
}

/// Where the text is saved, for the pane's bottom edge.
pub fn destination(app: &App, item: &Item, columns: usize) -> String {
    let label = "saves to: ";
    let path = match app.lore.text(&item.id) {
        Some(text) => abbreviate_home(&text.path),
        None => abbreviate_home(&app.session.file().destination(item)),
    };
    let room = columns.saturating_sub(label.len());

    // A long path would hide the frame, so only its file's name is given.
    let mut shown = path.to_string_lossy().into_owned();
    if width(&shown) > room
        && let Some(name) = path.file_name()
    {
        shown = format!("…{MAIN_SEPARATOR}{}", name.display());
    }
    format!("{label}{}", clipped_start(&shown, room))
}

fn properties(preset: &Preset, item: &Item) -> String {
    let mut facts = Vec::new();
    if item.kind == Kind::Prompt || item.position != Position::Relative {
        let role = if item.role.is_empty() {
            "system"
        } else {
            &item.role
        };
        facts.push(format!("role {role}"));
        facts.push(placement(item));
    } else {
        facts.push(item.kind.name().to_owned());
    }
    if item.is_folder() {
        facts.push(switched_on(preset, item));
    }

    if let Some(triggers) = &item.triggers {
        let triggers: Vec<String> = triggers.iter().map(ToString::to_string).collect();
        facts.push(format!("only {}", triggers.join(", ")));
    }
    if !item.rule.when.is_empty() {
        facts.push(conditions(preset, item));
    }
    if let Some(row) = preset.index_of(&item.id)
        && let Some(group) = preset.merge_around(row)
    {
        facts.push(format!("merged as {}", preset.merges[group].role));
    }
    if !item.variants.is_empty() {
        facts.push(format!("variant {}", item.variant_in_use()));
    }
    if item.pick_one {
        facts.push("pick one".to_owned());
    }
    if preset.is_pinned(item) {
        facts.push("pinned".to_owned());
    }
    facts.join(" · ")
}

/// How many of the prompts in a folder are on.
fn switched_on(preset: &Preset, folder: &Item) -> String {
    let rows = match preset.index_of(&folder.id) {
        Some(index) => preset.subtree(index),
        None => 0..0,
    };
    let prompts =
        rows.filter(|&row| !preset.items[row].is_folder() && !is_bare_divider(preset, row));
    let on = prompts.clone().filter(|&row| preset.items[row].enabled);
    format!("{} of {} on", on.count(), prompts.count())
}

fn placement(item: &Item) -> String {
    if item.position == Position::Relative {
        return item.position.to_string();
    }
    let depth = match item.depth {
        Some(depth) => depth.to_string(),
        None => "none".to_owned(),
    };
    let order = javascript::print(item.order);
    format!("{}, depth {depth}, order {order}", item.position)
}

fn conditions(preset: &Preset, item: &Item) -> String {
    let conditions: Vec<String> = item.rule.when.iter().map(ToString::to_string).collect();
    if item.kind == Kind::Replace {
        return format!("replaces {}", conditions.join(", "));
    }
    match item.rule.matching.or(preset.default_rule.matching) {
        Some(Matching::All) => format!("when {}", conditions.join(" and ")),
        _ => format!("when {}", conditions.join(" or ")),
    }
}

pub fn problems_of<'a>(app: &'a App, item: &Item) -> impl Iterator<Item = &'a Diagnostic> {
    app.problems
        .shown()
        .filter(|problem| problem.item.as_ref() == Some(&item.id))
}

/// The rows below the text.
pub fn remarks(app: &App, item: &Item, columns: u16) -> Page {
    let mut page = match main_remark(app, item) {
        Some((remark, tone)) => wrapped_text(&remark, tone, columns),
        None => Page::new(),
    };
    page.truncate(3);

    // The tree has the figure, and puts it into words. This says where it comes from.
    if let Some(cost) = app.switches.cost(item)
        && !cost.is_own_text()
    {
        let room = 5 * usize::from(columns) / 2;
        let explanation = clipped(&format!("On: {}", cost.explanation()), room);
        let mut rows = wrapped_text(&explanation, Tone::Focus, columns);
        rows.truncate(3);

        // In a low pane the last rows are lost, and while typing a mistake matters more.
        let at = if app.focus == Pane::Editor {
            page.len()
        } else {
            0
        };
        page.splice(at..at, rows);
    }
    page
}

/// The first of these that there is: what stops a save, a problem, and why the item is not sent.
fn main_remark(app: &App, item: &Item) -> Option<(String, Tone)> {
    let missing = item.slots_missing_from(item.editable_text());
    if !missing.is_empty() {
        let remark = format!("It cannot be saved without {}.", missing.join(", "));
        return Some((remark, Tone::Error));
    }
    if let Some(remark) = problem_remark(app, item) {
        return Some(remark);
    }
    if app.listing.is_scene_texts() {
        return Some((lore::status::remark(app, &item.id)?, Tone::Quiet));
    }
    Some((explanation(app, item)?, Tone::Quiet))
}

/// The problem at the caret, or else the item's first.
fn problem_remark(app: &App, item: &Item) -> Option<(String, Tone)> {
    let problems: Vec<&Diagnostic> = problems_of(app, item).collect();
    let mut chosen = 0;
    if app.focus == Pane::Editor {
        let caret = app.editor.field.caret;
        let mut places = problems.iter().map(|problem| problem.place());
        let at_caret = places.position(|place| {
            place.is_some_and(|place| (place.start..=place.end).contains(&caret))
        });
        chosen = at_caret.unwrap_or(0);
    }

    let problem = problems.get(chosen)?;
    let remark = match problems.len() {
        1 => format!("! {}", problem.message),
        count => format!("! {}/{count} {}", chosen + 1, problem.message),
    };
    Some((remark, problem.severity.into()))
}

fn explanation(app: &App, item: &Item) -> Option<String> {
    match notable_reason(app, item) {
        None | Some(Reason::Empty) if item.is_structural() && item.text.is_empty() => {
            Some(purpose(item).to_owned())
        }
        Some(reason) => Some(why_unsent(app, item, reason)),
        None => None,
    }
}

/// The reason as a sentence, with what the item's rule looked for or what became of its variables.
pub fn why_unsent(app: &App, item: &Item, reason: Reason) -> String {
    if reason == Reason::NoMatch
        && let Some(shown) = &app.shown
        && let Some(index) = shown.index_of(&item.id)
        && let Some(verdict) = shown.report.assembly.ledger.verdict(index)
    {
        return format!("It is not sent: {verdict}.");
    }
    if reason == Reason::Empty
        && let Some(through_variables) = app.problems.unsent_reason(&item.id)
    {
        return format!("It {through_variables}.");
    }
    reason.explanation().to_owned()
}

/// What became of the item in the last assembly, unless its row in the tree says it all.
fn notable_reason(app: &App, item: &Item) -> Option<Reason> {
    match app.shown.as_ref()?.row(&item.id)?.reason {
        Reason::Sent | Reason::Off => None,
        Reason::Empty if item.is_folder() => None,
        reason => Some(reason),
    }
}

/// What an item of this kind is for, if it has no text that shows it.
pub fn purpose(item: &Item) -> &'static str {
    match item.kind {
        Kind::Folder => {
            "Its switch silences all that is in it, and their own switches are remembered."
        }
        Kind::DrawnFolder(_) => {
            "The name of a prompt draws this folder. The prompts that follow that one go here."
        }
        Kind::Marker(Marker::ChatHistory) => {
            "The chat goes here. Its oldest messages are cut to fit the window."
        }
        Kind::Chat => "The chat goes here. Text around {{chat}} goes before and after it.",
        Kind::MediaTool => {
            "An image tool for TavernAI. It is kept, and never offered to the model."
        }
        Kind::CardPrompts => {
            "The cards' prompts go here. Text around {{card_prompts}} goes before and after them."
        }
        Kind::Marker(Marker::WorldInfoBefore | Marker::WorldInfoAfter) => {
            "The lorebook entries that ask for this place go here."
        }
        Kind::Marker(Marker::PersonaDescription) => "The user's persona goes here.",
        Kind::Marker(_) => "The card fills this place.",
        Kind::Repeat(_) => "A second entry in the order for a prompt that it already lists.",
        _ => "",
    }
}
