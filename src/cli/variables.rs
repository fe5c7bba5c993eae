//! `variables`: who sets and reads each variable, and renaming one.

use std::cell::Cell;

use clap::Args;
use serde_json::{Value, json};

use super::editing::edit_preset;
use super::{Failure, Invocation, output};
use crate::report::variables::{self, Renaming, StepLocation, StepResult, Variable, VariableStep};
use crate::report::{Caches, Report, counted};
use crate::store::Selection;
use crate::template::syntax::VariableScope;

/// Labels that are longer do not push the other rows' columns along.
const LABEL_COLUMN: usize = 40;

#[derive(Args)]
pub struct VariablesArgs {
    /// A preset's file, or a name
    preset: String,
    /// List this variable's uses, in order, each with the value after it
    name: Option<String>,
    /// NAME is a global variable, and not the chat's of that name
    #[arg(long, requires = "name")]
    global: bool,
    /// Give it this name everywhere in the preset, and save
    #[arg(long, value_name = "NEW", requires = "name", conflicts_with = "json")]
    rename: Option<String>,
    /// Print every use as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(invocation: &Invocation, args: VariablesArgs) -> Result<(), Failure> {
    let selection = invocation.selection(&args.preset)?;
    let workspace = selection.open()?;
    let preset = invocation.in_state(&workspace.file.saved)?;
    let report = Report::build(preset, workspace.scene.scene, &mut Caches::default());
    let all = variables::list(&report);

    let Some(name) = &args.name else {
        if args.json {
            return print_json(&all);
        }
        return output::print(&overview(&all));
    };

    let variable = find(&all, name, args.global)?;
    if let Some(new_name) = &args.rename {
        rename(&selection, &report, variable, new_name)
    } else if args.json {
        print_json(std::slice::from_ref(variable))
    } else {
        output::print(&uses(variable))
    }
}

fn find<'a>(all: &'a [Variable], name: &str, only_global: bool) -> Result<&'a Variable, Failure> {
    for variable in all {
        if variable.name == name && (variable.scope == VariableScope::Global || !only_global) {
            return Ok(variable);
        }
    }
    Err(Failure::Unusable(format!(
        "there is no variable \"{name}\"; `promptree variables` lists them"
    )))
}

fn rename(
    selection: &Selection,
    report: &Report,
    variable: &Variable,
    new_name: &str,
) -> Result<(), Failure> {
    let renaming = Renaming {
        scope: variable.scope,
        old: &variable.name,
        new: new_name,
    };

    let places = Cell::new(0);
    edit_preset(selection, |file| {
        let owns_texts = !file.is_built_in && !file.is_read_only;
        let (edits, count) = renaming.edits(&file.saved, owns_texts, |item, text| {
            file.rewrite(item, text)
        })?;
        places.set(count);
        Ok(edits)
    })?;

    output::tell(&format!("renamed in {}", counted(places.get(), "place")));
    if let Some(note) = renaming.left_behind(&report.preset, &report.scene) {
        output::tell(note);
    }
    Ok(())
}

fn overview(all: &[Variable]) -> String {
    if all.is_empty() {
        return "no variables\n".to_owned();
    }
    let rows: Vec<_> = all
        .iter()
        .map(|variable| (variable.title(), variable.summary()))
        .collect();
    columns(&rows)
}

fn uses(variable: &Variable) -> String {
    let mut rows = Vec::from_iter(variable.stored_line());
    for step in &variable.steps {
        rows.push((step.label(), step.result.to_string()));
    }
    columns(&rows)
}

fn columns(rows: &[(String, String)]) -> String {
    let labels = output::aligned(rows.iter().map(|(label, _)| label), LABEL_COLUMN);

    let mut text = String::new();
    for (label, (_, value)) in labels.iter().zip(rows) {
        text += &output::line(&format!("{label}  {value}"));
    }
    text
}

fn print_json(variables: &[Variable]) -> Result<(), Failure> {
    let variables: Value = variables.iter().map(variable_json).collect();
    output::print_json(&json!({ "variables": variables }))
}

fn variable_json(variable: &Variable) -> Value {
    json!({
        "name": variable.name,
        "global": variable.scope == VariableScope::Global,
        "stored": variable.stored,
        "uses": variable.steps.iter().map(step_json).collect::<Value>(),
    })
}

fn step_json(step: &VariableStep) -> Value {
    let item = match &step.place {
        StepLocation::Item(id, _) => Some(id),
        _ => None,
    };
    let value = match &step.result {
        StepResult::Value(value) => Some(value),
        _ => None,
    };

    json!({
        "operation": step.operation.verb(),
        "item": item,
        "line": step.line,
        "source": step.who,
        "ran": step.has_run(),
        "value": value,
    })
}
