//! The list of problems: going to one, mending it, and silencing its code.

use crate::model::{Diagnostic, Fix, Item, Refusal, Severity};
use crate::report::counted;
use crate::tui::app::{App, Outcome};
use crate::tui::dialog::{Menu, MenuEntry};
use crate::tui::navigate;
use crate::tui::theme::Tone;

pub fn open(app: &mut App) -> Outcome {
    if app.problems.last_check.is_some() && entries(app).is_empty() {
        return app.say("There are no problems.");
    }
    app.open(Menu::form(
        "Problems: Enter goes there; Space explains, fixes or silences",
        app,
        entries,
    ))
}

fn entries(app: &App) -> Vec<MenuEntry> {
    if app.problems.last_check.is_none() {
        return vec![MenuEntry::new("Checking…", |_| Ok(()))];
    }

    let preset = app.preset();
    let indices = preset.indices();
    let mut entries = Vec::new();
    for problem in app.problems.shown() {
        let index = problem.item.as_ref().and_then(|id| indices.get(&**id));
        entries.push(problem_entry(
            problem,
            index.map(|&index| &*preset.items[index]),
        ));
    }

    let fixable = app
        .problems
        .shown()
        .filter(|problem| problem.fix.is_some())
        .count();
    if fixable > 0 {
        let entry = MenuEntry::new(format!("Fix {}", counted(fixable, "problem")), fix_all);
        entries.push(entry.help("Those that have one safe answer, as one step to undo."));
    }

    let all = app.problems.all().iter();
    let hints = all
        .filter(|problem| problem.severity == Severity::Hint)
        .count();
    if hints > 0 {
        let verb = if app.problems.shows_hints {
            "Hide"
        } else {
            "Show"
        };
        let entry = MenuEntry::new(format!("{verb} {}", counted(hints, "hint")), toggle_hints);
        entries.push(entry.help("What may well be meant, and mistakes in prompts that are off."));
    }

    for code in preset.ignore.iter() {
        entries.push(silenced_entry(None, code));
    }
    for item in &preset.items {
        for code in item.ignore.iter() {
            entries.push(silenced_entry(Some(item), code));
        }
    }
    entries
}

fn problem_entry(problem: &Diagnostic, item: Option<&Item>) -> MenuEntry {
    let severity = <&str>::from(problem.severity);
    let subject = match item {
        Some(item) => &item.name,
        None => problem.code.name(),
    };

    let (for_enter, for_space) = (problem.clone(), problem.clone());
    let mut entry = MenuEntry::new(format!("{severity:<7} {subject}"), move |app| {
        go_to(app, &for_enter)
    })
    .detail(&problem.message)
    .help(format!("{}: {}", problem.code, problem.message))
    .switch(move |app| explain(app, &for_space));
    entry.closes = item.is_some();
    entry
}

/// The line for a code that is silenced for an item, or with `None`, for the whole preset.
fn silenced_entry(item: Option<&Item>, code: &str) -> MenuEntry {
    let holder = match item {
        Some(item) => &item.name,
        None => "the preset",
    };
    silence_entry(format!("Report {code} again"), item, code, false)
        .detail(format!("silenced for {holder}"))
}

fn silence_entry(label: String, item: Option<&Item>, code: &str, is_silent: bool) -> MenuEntry {
    let id = item.map(|item| item.id.clone());
    let codes = [code.to_owned()];
    MenuEntry::new(label, move |app| {
        let preset = app.preset();
        let item = match &id {
            Some(id) => Some(preset.item(id).ok_or(Refusal::new("that item is gone"))?),
            None => None,
        };
        let edit = preset.silencing(item, &codes, is_silent);
        app.edit("the change to what is silenced", [edit])
    })
}

/// A problem that is in no item is explained instead.
fn go_to(app: &mut App, problem: &Diagnostic) -> Outcome {
    match &problem.item {
        Some(id) if app.preset().item(id).is_some() => {
            navigate::to_place(app, id, problem.offset);
            Ok(())
        }
        _ => explain(app, problem),
    }
}

/// Explains a problem, and offers to fix or silence it.
fn explain(app: &mut App, problem: &Diagnostic) -> Outcome {
    let code = problem.code;
    let mut answers = vec![MenuEntry::new("Back", |_| Ok(())).keys("b")];
    if let Some(fix) = &problem.fix {
        let label = match fix {
            Fix::Replace(text) if text.is_empty() => "Fix: remove that text".to_owned(),
            Fix::Replace(text) => format!("Fix: write {text}"),
            Fix::RemoveItem => "Fix: delete the row".to_owned(),
        };
        let problem = problem.clone();
        let entry = MenuEntry::new(label, move |app| fix_where(app, |other| *other == problem));
        answers.push(entry.keys("f"));
    }

    if let Some(item) = problem.item.as_ref().and_then(|id| app.preset().item(id)) {
        let label = format!("Silence {code} for this item");
        answers.push(silence_entry(label, Some(item), code.name(), true).keys("i"));
    }
    let label = format!("Silence {code} for the whole preset");
    answers.push(silence_entry(label, None, code.name(), true).keys("p"));

    let title = format!("{} {code}", <&str>::from(problem.severity));
    let body = vec![
        (problem.message.clone(), Tone::Text),
        (code.explanation(), Tone::Quiet),
    ];
    app.open(Menu::question(title, body, answers))
}

pub fn fix_all(app: &mut App) -> Outcome {
    fix_where(app, |_| true)
}

fn fix_where(app: &mut App, is_wanted: impl Fn(&Diagnostic) -> bool) -> Outcome {
    let wanted = app.problems.shown().filter(|problem| is_wanted(problem));
    let (edits, count) = Diagnostic::fixes(wanted, app.preset(), |item, text| {
        app.session.file().rewrite(item, text)
    });
    if count == 0 {
        return Err(Refusal::new("there is no problem with one safe answer"));
    }

    app.edit("the fix", edits)?;
    app.say(format!("Fixed {}.", counted(count, "problem")))
}

pub fn toggle_hints(app: &mut App) -> Outcome {
    app.problems.shows_hints = !app.problems.shows_hints;
    app.say(if app.problems.shows_hints {
        "Hints are shown."
    } else {
        "Hints are hidden."
    })
}

/// Goes to the next or the previous problem in tree order, and round again at the end.
pub fn step(app: &mut App, forward: bool) -> Outcome {
    let indices = app.preset().indices();
    let mut stops = Vec::new();
    for problem in app.problems.shown() {
        if let Some(id) = &problem.item
            && let Some(&index) = indices.get(&**id)
        {
            stops.push(((index, problem.offset), problem));
        }
    }
    stops.sort_by_key(|(place, _)| *place);

    let row = indices.get(&*app.tree.cursor).copied().unwrap_or(0);
    let here = (row, app.caret());
    let stop = if forward {
        stops
            .iter()
            .find(|(place, _)| *place > here)
            .or(stops.first())
    } else {
        stops
            .iter()
            .rfind(|(place, _)| *place < here)
            .or(stops.last())
    };

    let Some(&(_, problem)) = stop else {
        return Err(Refusal::new("no item has a problem"));
    };
    go_to(app, &problem.clone())
}
