//! The variables view: who sets and who reads each, with its value at each point.

use std::rc::Rc;

use crate::model::{Item, Refusal};
use crate::report::counted;
use crate::report::variables::{self, Renaming, StepLocation, Variable, VariableStep};
use crate::template::syntax::VariableScope;
use crate::tui::app::{App, Outcome};
use crate::tui::dialog::form::name;
use crate::tui::dialog::{Input, Menu, MenuEntry};
use crate::tui::forms::settings;
use crate::tui::navigate;
use crate::tui::preview::assembly::ShownReport;

/// A variable's uses are placed in the texts that were assembled, so those must be the texts on screen.
fn current_assembly(app: &App) -> Result<&ShownReport, Refusal> {
    match &app.shown {
        Some(shown) if app.preset().items.iter().all(|item| holds(shown, item)) => Ok(shown),
        _ => Err(Refusal::new("the request is still being assembled")),
    }
}

fn holds(shown: &ShownReport, item: &Item) -> bool {
    let row = shown.index_of(&item.id);
    row.is_some_and(|row| *shown.report.preset.items[row] == *item)
}

pub fn open(app: &mut App) -> Outcome {
    let variables: Vec<Rc<Variable>> = variables::list(&current_assembly(app)?.report)
        .into_iter()
        .map(Rc::new)
        .collect();
    if variables.is_empty() {
        return app.say("This preset and scene use no variables.");
    }

    // It is a form, so that Esc leads back to it from one variable.
    app.open(Menu::form("Variables", app, move |_| {
        variables.iter().cloned().map(summary).collect()
    }))
}

fn summary(variable: Rc<Variable>) -> MenuEntry {
    let summary = variable.summary();
    let help = format!(
        "Enter lists its {}, and renames it. In this request: {}",
        counted(variable.steps.len(), "use"),
        summary.trim()
    );
    MenuEntry::new(variable.title(), move |app| open_one(app, &variable))
        .detail(summary)
        .help(help)
}

fn open_one(app: &mut App, variable: &Variable) -> Outcome {
    let mut entries = Vec::new();
    if let Some((label, value)) = variable.stored_line() {
        let entry = MenuEntry::new(label, |app| app.say("That value is from an earlier turn."));
        entries.push(
            entry
                .help(format!("From an earlier turn: {value}"))
                .detail(value),
        );
    }
    for step in &variable.steps {
        let chosen = step.clone();
        let entry = MenuEntry::new(step.label(), move |app| go_to(app, &chosen))
            .detail(&step.result)
            .help(format!("{}: {}", step.who, step.result));
        entries.push(entry);
    }

    let scope = variable.scope;
    let old = variable.name.clone();
    let rename = MenuEntry::new("Rename everywhere…", move |app| {
        ask_name(app, scope, old.clone())
    });
    let help = "In prompts that are on or off, their variants, settings and regex scripts, as one step to undo.";
    entries.push(rename.help(help));

    let title = format!("{}, in order of evaluation", variable.title());
    app.open(Menu::list(title, entries))
}

fn go_to(app: &mut App, step: &VariableStep) -> Outcome {
    match &step.place {
        StepLocation::Item(id, offset) if app.preset().item(id).is_some() => {
            app.dialogs.clear();
            navigate::to_place(app, id, Some(*offset));
            Ok(())
        }
        StepLocation::Setting(setting) => {
            app.dialogs.clear();
            settings::open_at(app, *setting)
        }
        _ => app.say(format!("That is in {}.", step.who)),
    }
}

fn ask_name(app: &mut App, scope: VariableScope, old: String) -> Outcome {
    let ask = Input::new(
        "New name of the variable",
        &old.clone(),
        move |app, typed| rename(app, scope, &old, &name(typed)?),
    );
    app.open(ask.value())
}

fn rename(app: &mut App, scope: VariableScope, old: &str, new: &str) -> Outcome {
    if new == old {
        return Ok(());
    }

    let renaming = Renaming { scope, old, new };
    let file = app.session.file();
    let owns_texts = !file.is_built_in && !file.is_read_only;
    let (edits, count) = renaming.edits(app.preset(), owns_texts, |item, text| {
        file.rewrite(item, text)
    })?;
    let caveat = renaming
        .left_behind(app.preset(), &app.sources.scene.scene)
        .unwrap_or_default();

    app.edit("renaming the variable", edits)?;
    app.dialogs.clear();
    app.say(format!("Renamed in {}. {caveat}", counted(count, "place")))
}

pub fn to_setter(app: &mut App) -> Outcome {
    let shown = current_assembly(app)?;
    let (Some(row), Some(caret)) = (shown.index_of(&app.item()?.id), app.caret()) else {
        return Err(Refusal::new(
            "open a prompt, and put the caret on a macro that reads a variable",
        ));
    };

    let step = variables::supplier(&shown.report, row, caret)?;
    go_to(app, &step)?;
    app.say(format!("{} leaves it at {}.", step.who, step.result))
}
