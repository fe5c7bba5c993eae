//! `prompt show`, `set`, `reset` and `edit`: one prompt's text, and its override.

use std::sync::Arc;

use clap::{Args, Subcommand};

use super::editing::{edit_preset, find_item, standard_input};
use super::{Failure, Invocation, output};
use crate::model::{Diagnostic, Edit, Field, Item, Preset, ProblemCode};
use crate::report::expand_item;
use crate::store::edit_externally;

#[derive(Args)]
pub struct PromptName {
    /// A file, a folder of markdown, or a name
    preset: String,
    /// An id, or a name that only one item has
    item: String,
}

#[derive(Subcommand)]
pub enum PromptCommand {
    /// Print the text in force
    Show {
        #[command(flatten)]
        name: PromptName,
        /// Fill in slots and macros
        #[arg(long)]
        expand: bool,
    },
    /// Save standard input as its override
    Set(PromptName),
    /// Remove its override
    Reset(PromptName),
    /// Edit its override in $VISUAL or $EDITOR
    Edit(PromptName),
}

pub fn run(invocation: &Invocation, command: PromptCommand) -> Result<(), Failure> {
    match command {
        PromptCommand::Show { name, expand } => show(invocation, &name, expand),
        PromptCommand::Set(name) => set_override(invocation, &name, Some(&standard_input()?)),
        PromptCommand::Reset(name) => set_override(invocation, &name, None),
        PromptCommand::Edit(name) => edit(invocation, &name),
    }
}

fn find_prompt(preset: &Preset, key: &str) -> Result<usize, Failure> {
    let index = find_item(preset, key)?;
    let item = &preset.items[index];
    if !item.has_text() {
        return Err(Failure::Unusable(format!(
            "\"{key}\" is a {} item, and has no text of its own",
            item.kind.name()
        )));
    }
    Ok(index)
}

/// Whether the notice tells of an override that belongs to no item, and so may have been meant for any.
fn is_stray_override(notice: &Diagnostic) -> bool {
    notice.code == ProblemCode::OverrideUnused && notice.item.is_none()
}

fn show(invocation: &Invocation, name: &PromptName, expand: bool) -> Result<(), Failure> {
    let workspace = invocation.selection(&name.preset)?.open()?;
    let preset = invocation.in_state(&workspace.file.saved)?;
    let index = find_prompt(&preset, &name.item)?;
    let item = &preset.items[index];

    let (text, expansion_problems) = if expand {
        expand_item(&preset, &workspace.scene.scene, index)
    } else {
        (item.text_in_force().to_string(), Vec::new())
    };

    let mut problems: Vec<Diagnostic> = workspace
        .notices()
        .filter(|notice| notice.item.as_ref() == Some(&item.id) || is_stray_override(notice))
        .cloned()
        .collect();
    problems.extend(item.override_problem());
    problems.extend(expansion_problems);
    invocation.problems().fail_on_error(&problems)?;

    output::print(&format!("{}\n", output::prompt_text(&text)))
}

/// `None` removes the override.
fn set_override(
    invocation: &Invocation,
    name: &PromptName,
    text: Option<&str>,
) -> Result<(), Failure> {
    let selection = invocation.selection(&name.preset)?;
    if selection.prompts_dir.is_none() {
        return Err(Failure::unusable(
            "this command changes an override, so it cannot take --no-overrides",
        ));
    }

    let file = edit_preset(&selection, |file| {
        let item = &file.saved.items[find_prompt(&file.saved, &name.item)?];
        Ok(vec![override_edit(item, text)])
    })?;
    let index = find_prompt(&file.saved, &name.item)?;
    file.settle_override(&file.saved.items[index])?;

    if text.is_some() {
        let notices = file.notices.iter();
        let strays = notices.filter(|notice| is_stray_override(notice));
        invocation.problems().warn(strays)?;
    }

    // An item can have a file by its id and another by its name, and only the first has gone.
    let reopened = selection.open_preset()?;
    if file.saved.items[index].override_text.is_none()
        && let Some(item) = reopened.saved.items.get(index)
        && item.override_text.is_some()
    {
        output::tell(&format!(
            "warning: {}: a second file, {}, now overrides it",
            item.id,
            reopened.destination(item).display()
        ));
    }
    Ok(())
}

/// An override that says the same as the preset is none.
fn override_edit(item: &Item, text: Option<&str>) -> Edit {
    let text = match text {
        Some(text) if *text != *item.text => Some(Arc::from(text)),
        _ => None,
    };
    Edit::Set(item.id.clone(), Field::Override(text))
}

fn edit(invocation: &Invocation, name: &PromptName) -> Result<(), Failure> {
    let preset = invocation.selection(&name.preset)?.open_preset()?.saved;
    let item = &preset.items[find_prompt(&preset, &name.item)?];
    let edited = edit_externally(&item.id, item.editable_text())
        .map_err(|failure| Failure::Refused(failure.message))?;

    match set_override(invocation, name, Some(&edited.text)) {
        Err(Failure::Refused(reason) | Failure::Unusable(reason)) => {
            Err(Failure::Refused(format!("{reason}; {}", edited.keep())))
        }
        outcome => outcome,
    }
}
