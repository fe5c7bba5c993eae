//! The variables view: who sets and who reads each, with its value at each point.

use std::rc::Rc;

use crate::model::{Item, Refusal};
use crate::report::counted;
use crate::report::variables::{self, Renaming, StepLocation, Variable, VariableStep};
use crate::template::syntax::VariableScope;
use crate::tui::app::{App, Outcome, Pane};
use crate::tui::dialog::form::name;
use crate::tui::dialog::{Input, Menu, MenuEntry};
use crate::tui::forms::settings;
use crate::tui::navigate;
use crate::tui::preview::assembly::ShownReport;

/// Places are bytes in the texts that were assembled, so those must be the texts on screen.
fn shown(app: &App) -> Result<&ShownReport, Refusal> {
    let is_current = |shown: &&ShownReport| {
        let assembled = |item: &Item| {
            shown
                .index_of(&item.id)
                .map(|row| &*shown.report.preset.items[row])
        };
        app.preset()
            .items
            .iter()
            .all(|item| assembled(item) == Some(item))
    };
    app.shown
        .as_ref()
        .filter(is_current)
        .ok_or(Refusal::new("the request is still being assembled"))
}

pub fn open(app: &mut App) -> Outcome {
    let variables: Vec<Rc<Variable>> = variables::list(&shown(app)?.report)
        .into_iter()
        .map(Rc::new)
        .collect();
    if variables.is_empty() {
        return app.say("This preset and scene use no variables.");
    }
    // A form, so that Esc leads back to it from one variable.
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
    let stored = variable.stored_line().map(|(label, value)| {
        let help = format!("From an earlier turn: {value}");
        MenuEntry::new(label, |app| app.say("That value is from an earlier turn."))
            .detail(value)
            .help(help)
    });
    let steps = variable.steps.iter().cloned().map(|step| {
        let (value, help) = (
            step.result.to_string(),
            format!("{}: {}", step.who, step.result),
        );
        MenuEntry::new(step.label(), move |app| go_to(app, &step))
            .detail(value)
            .help(help)
    });
    let (scope, old) = (variable.scope, variable.name.clone());
    let rename = MenuEntry::new("Rename everywhere…", move |app| ask_name(app, scope, old.clone()))
        .help("In prompts that are on or off, their variants, settings and regex scripts, as one step to undo.");
    let entries = stored.into_iter().chain(steps).chain([rename]).collect();
    app.open(Menu::list(
        format!("{}, in order of evaluation", variable.title()),
        entries,
    ))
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
    app.open(
        Input::new(
            "New name of the variable",
            &old.clone(),
            move |app, typed| {
                let (new, file) = (name(typed)?, app.session.file());
                if new == old {
                    return Ok(());
                }
                let renaming = Renaming {
                    scope,
                    old: &old,
                    new: &new,
                };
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
            },
        )
        .value(),
    )
}

pub fn to_setter(app: &mut App) -> Outcome {
    let shown = shown(app)?;
    let index = shown
        .index_of(&app.item()?.id)
        .filter(|_| app.focus == Pane::Editor);
    let index = index.ok_or(Refusal::new(
        "open a prompt, and put the caret on a macro that reads a variable",
    ))?;
    let step = variables::supplier(&shown.report, index, app.editor.field.caret)?;
    go_to(app, &step)?;
    app.say(format!("{} leaves it at {}.", step.who, step.result))
}
