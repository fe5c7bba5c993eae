//! `variables`: who sets and reads each variable, and renaming one.

use std::cell::Cell;

use clap::Args;
use serde_json::{Value, json};

use super::arguments::Options;
use super::{Failure, change, in_state, output};
use crate::report::variables::{self, Renaming, StepLocation, StepResult, Variable, VariableStep};
use crate::report::{Caches, Report, counted};
use crate::template::syntax::VariableScope;
use crate::visible;

#[derive(Args)]
pub struct Arguments {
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

pub fn run(options: &Options, arguments: Arguments) -> Result<(), Failure> {
    let selection = options.selection(arguments.preset)?;
    let workspace = selection.open()?;
    let preset = in_state(&workspace.file.saved, options)?;
    let report = Report::build(preset, workspace.scene.scene, &mut Caches::default());
    let mut listed = variables::list(&report);
    if let Some(name) = &arguments.name {
        listed.retain(|variable| {
            variable.name == *name && (variable.scope == VariableScope::Global || !arguments.global)
        });
        listed.truncate(1);
        let missing =
            || format!("there is no variable \"{name}\"; `promptree variables` lists them");
        let Variable {
            scope, name: old, ..
        } = listed.first().ok_or_else(|| Failure::Unusable(missing()))?;
        if let Some(new) = &arguments.rename {
            let (renaming, count) = (
                Renaming {
                    scope: *scope,
                    old,
                    new,
                },
                Cell::new(0),
            );
            change(&selection, |file| {
                let owns_texts = !file.is_built_in && !file.is_read_only;
                let (edits, places) = renaming.edits(&file.saved, owns_texts, |item, text| {
                    file.rewrite(item, text)
                })?;
                count.set(places);
                Ok(edits)
            })?;
            output::tell(&format!("renamed in {}", counted(count.get(), "place")));
            renaming
                .left_behind(&report.preset, &report.scene)
                .into_iter()
                .for_each(output::tell);
            return Ok(());
        }
    }
    output::print(&match &listed[..] {
        _ if arguments.json => {
            output::json(&json!({ "variables": listed.iter().map(as_json).collect::<Value>() }))
        }
        [] => "no variables\n".to_owned(),
        [variable] if arguments.name.is_some() => uses(variable),
        _ => columns(
            listed
                .iter()
                .map(|variable| (variable.title(), variable.summary()))
                .collect(),
        ),
    })
}

fn uses(variable: &Variable) -> String {
    let steps = variable
        .steps
        .iter()
        .map(|step| (step.label(), step.result.to_string()));
    columns(variable.stored_line().into_iter().chain(steps).collect())
}

fn columns(rows: Vec<(String, String)>) -> String {
    let labels = output::aligned(rows.iter().map(|(left, _)| left), 40);
    labels
        .iter()
        .zip(&rows)
        .map(|(label, (_, right))| format!("{label}  {}\n", visible::line(right)))
        .collect()
}

fn as_json(variable: &Variable) -> Value {
    let step = |step: &VariableStep| {
        json!({
            "operation": step.operation.verb(),
            "item": if let StepLocation::Item(id, _) = &step.place { Some(id) } else { None },
            "line": step.line,
            "source": step.who,
            "ran": step.has_run(),
            "value": if let StepResult::Value(value) = &step.result { Some(value) } else { None },
        })
    };
    json!({
        "name": variable.name,
        "global": variable.scope == VariableScope::Global,
        "stored": variable.stored,
        "uses": variable.steps.iter().map(step).collect::<Value>(),
    })
}
