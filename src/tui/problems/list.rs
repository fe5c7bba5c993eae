//! The list of problems: going to one, mending it, and silencing its code.

use crate::model::{Diagnostic, Fix, Item, Refusal, Severity};
use crate::report::counted;
use crate::tui::app::{App, Outcome, Pane};
use crate::tui::dialog::{Menu, MenuEntry};
use crate::tui::navigate;
use crate::tui::theme::Tone;

pub fn open(app: &mut App) -> Outcome {
    if app.problems.findings.is_some() && entries(app).is_empty() {
        return app.say("There are no problems.");
    }
    app.open(Menu::form(
        "Problems: Enter goes there; Space explains, fixes or silences",
        app,
        entries,
    ))
}

fn entries(app: &App) -> Vec<MenuEntry> {
    if app.problems.findings.is_none() {
        return vec![MenuEntry::new("Checking…", |_| Ok(()))];
    }
    let indices = app.preset().indices();
    let entry = |problem: &Diagnostic| {
        let index = problem.item.as_ref().and_then(|id| indices.get(&**id));
        let subject = index.map_or(problem.code.name(), |&index| {
            &app.preset().items[index].name
        });
        let (severity, chosen, pointed) = (
            <&str>::from(problem.severity),
            problem.clone(),
            problem.clone(),
        );
        let entry = MenuEntry::new(format!("{severity:<7} {subject}"), move |app| {
            go_to(app, &chosen)
        })
        .detail(&problem.message)
        .help(format!("{}: {}", problem.code, problem.message))
        .switch(move |app| open_one(app, &pointed));
        if index.is_some() {
            entry.closing()
        } else {
            entry
        }
    };
    let mut entries: Vec<MenuEntry> = app.problems.shown().map(entry).collect();
    let fixable = app
        .problems
        .shown()
        .filter(|problem| problem.fix.is_some())
        .count();
    entries.extend((fixable > 0).then(|| {
        MenuEntry::new(format!("Fix {}", counted(fixable, "problem")), fix_all)
            .help("Those that have one safe answer, as one step to undo.")
    }));
    let hints = app
        .problems
        .all()
        .iter()
        .filter(|problem| problem.severity == Severity::Hint)
        .count();
    entries.extend((hints > 0).then(|| {
        let verb = if app.problems.shows_hints {
            "Hide"
        } else {
            "Show"
        };
        MenuEntry::new(format!("{verb} {}", counted(hints, "hint")), toggle_hints)
            .help("What may well be meant, and mistakes in prompts that are off.")
    }));
    let preset = app.preset();
    let holders = preset
        .items
        .iter()
        .map(|item| (Some(&**item), &item.ignore));
    for (item, codes) in [(None, &preset.ignore)].into_iter().chain(holders) {
        entries.extend(codes.iter().map(|code| {
            let holder = item.map_or("the preset", |item| &item.name);
            silence_entry(format!("Report {code} again"), item, code, false)
                .detail(format!("silenced for {holder}"))
        }));
    }
    entries
}

fn silence_entry(label: String, item: Option<&Item>, code: &str, is_silent: bool) -> MenuEntry {
    let (id, codes) = (item.map(|item| item.id.clone()), [code.to_owned()]);
    MenuEntry::new(label, move |app| {
        let item = id
            .as_ref()
            .map(|id| {
                app.preset()
                    .item(id)
                    .ok_or(Refusal::new("that item is gone"))
            })
            .transpose()?;
        app.edit(
            "the change to what is silenced",
            [app.preset().silencing(item, &codes, is_silent)],
        )
    })
}

fn go_to(app: &mut App, problem: &Diagnostic) -> Outcome {
    let Some(id) = problem
        .item
        .as_ref()
        .filter(|id| app.preset().item(id).is_some())
    else {
        return open_one(app, problem);
    };
    navigate::to_place(app, id, problem.offset);
    Ok(())
}

fn open_one(app: &mut App, problem: &Diagnostic) -> Outcome {
    let mut answers = vec![MenuEntry::new("Back", |_| Ok(())).keys("b")];
    if let Some(fix) = &problem.fix {
        let label = match fix {
            Fix::Replace(text) if text.is_empty() => "Fix: remove that text".to_owned(),
            Fix::Replace(text) => format!("Fix: write {text}"),
            Fix::RemoveItem => "Fix: delete the row".to_owned(),
        };
        let problem = problem.clone();
        answers.push(
            MenuEntry::new(label, move |app| fix_where(app, |other| *other == problem)).keys("f"),
        );
    }
    let silence = |holder: &str, item| {
        silence_entry(
            format!("Silence {} for {holder}", problem.code),
            item,
            problem.code.name(),
            true,
        )
    };
    let item = problem.item.as_ref().and_then(|id| app.preset().item(id));
    answers.extend(item.map(|item| silence("this item", Some(item)).keys("i")));
    answers.push(silence("the whole preset", None).keys("p"));
    let body = vec![
        (problem.message.clone(), Tone::Text),
        (problem.code.explanation(), Tone::Quiet),
    ];
    app.open(Menu::question(
        format!("{} {}", <&str>::from(problem.severity), problem.code),
        body,
        answers,
    ))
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
    app.problems.shows_hints ^= true;
    app.say(if app.problems.shows_hints {
        "Hints are shown."
    } else {
        "Hints are hidden."
    })
}

/// In tree order from the cursor, and round again.
pub fn step(app: &mut App, forward: bool) -> Outcome {
    let indices = app.preset().indices();
    let placed = |problem: &Diagnostic| {
        Some((
            (*indices.get(&**problem.item.as_ref()?)?, problem.offset),
            problem.clone(),
        ))
    };
    let mut stops: Vec<_> = app.problems.shown().filter_map(placed).collect();
    stops.sort_by_key(|(place, _)| *place);
    let caret = (app.focus == Pane::Editor).then_some(app.editor.field.caret);
    let here = (indices.get(&*app.tree.cursor).copied().unwrap_or(0), caret);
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
    go_to(app, &stop.ok_or(Refusal::new("no item has a problem"))?.1)
}
