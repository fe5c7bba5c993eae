//! Saving a copy of the preset, and importing and exporting the Prompt Manager's files.

use std::path::Path;

use super::opening::selection_for;
use crate::convert::{check_exportable, import_prompts};
use crate::formats::sillytavern::write_export;
use crate::report::counted;
use crate::store::{export_new, preset_name};
use crate::tui::app::{App, Outcome};
use crate::tui::dialog::form::ask_path;

/// The preset's own file name, which unlike the name inside it is known to be harmless.
fn stem(app: &App) -> String {
    preset_name(&app.session.file().path)
}

pub fn save_copy(app: &mut App) -> Outcome {
    let suggested = format!("{} copy{}", stem(app), app.session.file().ending());
    ask_path(app, "Save a copy as", &suggested, |app, path| {
        let holds_secrets = app.session.file().save_copy(app.preset(), path)?;
        let caution = if holds_secrets {
            " Like the preset, it holds connection details: take them out before you share it."
        } else {
            ""
        };
        app.say(format!("Wrote {}.{caution}", path.display()))
    })
}

pub fn export(app: &mut App) -> Outcome {
    check_exportable(app.preset())?;
    let suggested = format!("{} prompts.json", stem(app));
    ask_path(app, "Export the prompts to", &suggested, |app, path| {
        let text = write_export(app.preset());
        export_new(&app.sources.selection.folders, path, &text)?;
        app.say(format!(
            "Wrote {}: the custom prompts and the order, and no settings.",
            path.display()
        ))
    })
}

pub fn import(app: &mut App) -> Outcome {
    ask_path(app, "Import the prompts from", "", import_from)
}

fn import_from(app: &mut App, path: &Path) -> Outcome {
    let mut selection = selection_for(app, &path.to_string_lossy());
    selection.prompts_dir = None;
    let imported = import_prompts(app.preset(), &selection.open_preset()?.saved)?;

    let prompts = imported.items.iter().filter(|item| item.has_text());
    let added = prompts.filter(|item| app.preset().item(&item.id).is_none());
    let added = counted(added.count(), "new prompt");
    app.session.advance(imported, "the import", app.bookmark());

    let key = app.key_for("changes");
    app.say(format!("Imported, with {added}. {key} shows the changes."))
}
