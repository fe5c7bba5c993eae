//! The form for a prompt file's inputs. Their values change the preview, and are never saved.

use serde_json::Value;

use crate::model::{Item, PromptInput, Refusal};
use crate::report::Report;
use crate::tui::app::{App, Outcome};
use crate::tui::dialog::form::{ask_path, or_empty};
use crate::tui::dialog::{Input, Menu, MenuEntry};

/// The input that a row of this request stands for.
pub fn of_row<'a>(report: &'a Report, item: &Item) -> Option<&'a PromptInput> {
    let mut inputs = report.preset.rendered()?.inputs.iter();
    inputs.find(|input| report.preset.items[input.row].id == item.id)
}

/// A text is shown as it is, and any other value as JSON.
pub fn value_text(input: &PromptInput) -> String {
    match &input.value {
        None => String::new(),
        Some((Value::String(text), _)) => text.clone(),
        Some((other, _)) => other.to_string(),
    }
}

/// Its type, whether it is needed, where its value is from, and what the file says about it.
pub fn description(input: &PromptInput) -> String {
    let mut facts = vec!["input".to_owned()];
    if let Some(declared) = &input.declared {
        facts.push(declared.kind.clone());
        if declared.is_optional {
            facts.push("optional".to_owned());
        }
    }
    facts.push(match &input.value {
        Some((_, source)) => format!("value: {source}"),
        None => "no value".to_owned(),
    });
    facts.extend(input.declared.iter().map(|own| own.description.clone()));

    facts.retain(|fact| !fact.is_empty());
    facts.join(" · ")
}

pub fn open(app: &mut App) -> Outcome {
    let shown = app.shown.as_ref();
    if shown.is_none_or(|shown| shown.report.preset.rendered().is_none()) {
        return Err(Refusal(format!(
            "only a prompt file has inputs; {} gives values to a preset's slots",
            app.key_for("scene")
        )));
    }
    app.open(Menu::form("Inputs (for the preview only)", app, entries))
}

fn entries(app: &App) -> Vec<MenuEntry> {
    let Some(shown) = &app.shown else {
        return Vec::new();
    };
    let Some(rendered) = shown.report.preset.rendered() else {
        return Vec::new();
    };

    let mut entries = Vec::new();
    for input in &rendered.inputs {
        let tokens = shown.report.rows[input.row].figure();
        let value = value_text(input);
        let start = &value[..value.floor_char_boundary(200)];
        let detail = format!("{tokens:>6}  {}", start.replace('\n', "\\n"));

        let own = input.clone();
        let entry = MenuEntry::new(&input.name, move |app| edit(app, &own));
        entries.push(entry.detail(detail).help(description(input)));
    }

    if rendered.test_rows > 1 {
        entries.push(test_row_entry(app, rendered.test_rows));
    }
    entries.push(values_file_entry(app));
    entries
}

fn test_row_entry(app: &App, rows: usize) -> MenuEntry {
    let present = app.sources.scene.scene.turn.test_row.min(rows - 1);
    let next_row = move |app: &mut App| {
        app.sources
            .stage(|scene| scene.turn.test_row = (present + 1) % rows);
        Ok(())
    };
    MenuEntry::new("Row of testData", next_row).detail(format!("{} of {rows}", present + 1))
}

fn values_file_entry(app: &App) -> MenuEntry {
    let present = app.sources.selection.files.vars.as_ref();
    let present = or_empty(present.map(|path| path.display()));
    let suggested = present.clone();
    let choose = move |app: &mut App| {
        ask_path(app, "A file of values", &suggested, |app, path| {
            let mut selection = app.sources.selection.clone();
            selection.files.vars = Some(path.to_owned());
            Ok(app.sources.switch_scene(selection)?)
        })
    };
    MenuEntry::new("A file of values…", choose)
        .detail(present)
        .help("JSON, YAML or TOML, as for --vars.")
}

pub fn edit_row(app: &mut App, item: &Item) -> Outcome {
    let shown = app.shown.as_ref();
    match shown.and_then(|shown| of_row(&shown.report, item)).cloned() {
        Some(input) => edit(app, &input),
        None => Err(Refusal::new("that input is gone")),
    }
}

fn edit(app: &mut App, input: &PromptInput) -> Outcome {
    let name = input.name.clone();
    let title = format!("The value of {name}");
    let ask = Input::new(title, &value_text(input), move |app, typed| {
        app.sources.set_slot(&name, typed);
        Ok(())
    });
    let help = "A list or a map is typed as JSON. Empty leaves it to the file's own value.";
    app.open(ask.help(help).value().lines())
}
