//! `prompt show`, `set`, `reset` and `edit`.

use super::arguments::{Options, PromptCommand, PromptName};
use super::{Failure, change, find_item, in_state, output, standard_input};
use crate::model::{Edit, Field, Preset, ProblemCode};
use crate::report::expand_item;
use crate::store::edit_externally;

pub fn run(options: &Options, command: PromptCommand) -> Result<(), Failure> {
    match command {
        PromptCommand::Show { name, expand } => show(options, &name, expand),
        PromptCommand::Set(name) => set(options, &name, Some(&standard_input()?)),
        PromptCommand::Reset(name) => set(options, &name, None),
        PromptCommand::Edit(name) => edit(options, &name),
    }
}

fn find_prompt(preset: &Preset, key: &str) -> Result<usize, Failure> {
    let index = find_item(preset, key)?;
    let item = &preset.items[index];
    if item.has_text() {
        Ok(index)
    } else {
        Err(Failure::Unusable(format!(
            "\"{key}\" is a {} item, and has no text of its own",
            item.kind.name()
        )))
    }
}

fn show(options: &Options, name: &PromptName, expand: bool) -> Result<(), Failure> {
    let workspace = options.selection(name.preset.clone())?.open()?;
    let preset = in_state(&workspace.file.saved, options)?;
    let index = find_prompt(&preset, &name.item)?;
    let item = &preset.items[index];
    let (text, problems) = if expand {
        expand_item(&preset, &workspace.scene.scene, index)
    } else {
        (item.text_in_force().to_string(), Vec::new())
    };
    let notices = workspace.notices().filter(|notice| {
        notice
            .item
            .as_ref()
            .map_or(notice.code == ProblemCode::OverrideUnused, |id| {
                *id == item.id
            })
    });
    output::report(
        notices.chain(&item.override_problem()).chain(&problems),
        true,
    )?;
    output::print(&format!("{}\n", output::prompt_text(&text)))
}

fn set(options: &Options, name: &PromptName, text: Option<&str>) -> Result<(), Failure> {
    let selection = options.selection(name.preset.clone())?;
    if selection.prompts_dir.is_none() {
        return Err(Failure::Unusable(
            "this command changes an override, so it cannot take --no-overrides".to_owned(),
        ));
    }
    let file = change(&selection, |file| {
        let item = &file.saved.items[find_prompt(&file.saved, &name.item)?];
        Ok(vec![Edit::Set(
            item.id.clone(),
            Field::Override(text.filter(|text| **text != *item.text).map(Into::into)),
        )])
    })?;
    let index = find_prompt(&file.saved, &name.item)?;
    file.settle_override(&file.saved.items[index])?;
    if text.is_some() {
        let notices = file.notices.iter();
        let unused = notices
            .filter(|notice| notice.code == ProblemCode::OverrideUnused && notice.item.is_none());
        output::report(unused, false)?;
    }
    let reopened = selection.open_preset()?;
    if let Some(item) = reopened.saved.items.get(index).filter(|item| {
        item.override_text.is_some() && file.saved.items[index].override_text.is_none()
    }) {
        output::tell(&format!(
            "warning: {}: a second file, {}, now overrides it",
            item.id,
            reopened.destination(item).display()
        ));
    }
    Ok(())
}

fn edit(options: &Options, name: &PromptName) -> Result<(), Failure> {
    let preset = options.selection(name.preset.clone())?.open_preset()?.saved;
    let item = &preset.items[find_prompt(&preset, &name.item)?];
    let edited = edit_externally(&item.id, item.editable_text())
        .map_err(|failure| Failure::Refused(failure.message))?;
    match set(options, name, Some(&edited.text)) {
        Err(Failure::Refused(reason) | Failure::Unusable(reason)) => {
            Err(Failure::Refused(format!("{reason}; {}", edited.keep())))
        }
        outcome => outcome,
    }
}
