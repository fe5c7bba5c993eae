//! Prompts and requests going to and from other files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::other_trees;
use crate::convert::{check_exportable, import_prompts};
use crate::formats::sillytavern::write_export;
use crate::model::{Refusal, Severity};
use crate::report::{Caches, Report, counted};
use crate::store::{Selection, expand_home, export_new, preset_name};
use crate::tui::app::{App, Effect, Outcome};
use crate::tui::dialog::Input;
use crate::visible;

pub fn ask_path(
    app: &mut App,
    title: &str,
    suggested: &str,
    run: impl Fn(&mut App, &Path) -> Outcome + 'static,
) -> Outcome {
    let ask = Input::new(title, suggested, move |app, typed| {
        run(
            app,
            &expand_home(Path::new(&crate::tui::dialog::form::name(typed)?)),
        )
    });
    app.open(ask.help(format!(
            "A path, from {}",
            std::env::current_dir()
                .unwrap_or_else(|_| PathBuf::from("."))
                .display()
        )))
}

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
    ask_path(
        app,
        "Export the prompts to",
        &format!("{} prompts.json", stem(app)),
        |app, path| {
            export_new(
                &app.sources.selection.folders,
                path,
                &write_export(app.preset()),
            )?;
            app.say(format!(
                "Wrote {}: the custom prompts and the order, and no settings.",
                path.display()
            ))
        },
    )
}

pub fn import(app: &mut App) -> Outcome {
    ask_path(app, "Import the prompts from", "", |app, path| {
        let export = Selection {
            preset: path.to_string_lossy().into_owned(),
            manager: None,
            prompts_dir: None,
            ..app.sources.selection.clone()
        }
        .open_preset()?
        .saved;
        let imported = import_prompts(app.preset(), &export)?;
        let added = imported
            .items
            .iter()
            .filter(|item| item.has_text() && app.preset().item(&item.id).is_none())
            .count();
        app.session.advance(imported, "the import", app.bookmark());
        app.say(format!(
            "Imported, with {}. {} shows the changes.",
            counted(added, "new prompt"),
            app.key_for("changes")
        ))
    })
}

/// The request as the preset and the scene are now. The one on screen may be an edit behind.
pub fn current_report(app: &App) -> Arc<Report> {
    let (preset, scene) = other_trees::previewed(app);
    match &app.shown {
        Some(shown) if shown.report.preset == preset && shown.report.scene == scene => {
            shown.report.clone()
        }
        _ => Arc::new(Report::build(preset, scene, &mut Caches::default())),
    }
}

/// The current request, unless it has an error.
pub fn sendable(app: &App) -> Result<Arc<Report>, Refusal> {
    let report = current_report(app);
    for problem in report.diagnostics() {
        if problem.severity == Severity::Error {
            return Err(Refusal(problem.to_string()));
        }
    }
    Ok(report)
}

fn body(app: &App) -> Result<String, Refusal> {
    Ok(visible::json(&format!("{:#}\n", sendable(app)?.body())).into_owned())
}

pub fn copy_request(app: &mut App) -> Outcome {
    app.effect(Effect::Copy(body(app)?))?;
    app.say("Sent to the terminal's clipboard. If that refuses it, write it to a file from the palette.")
}

pub fn write_request(app: &mut App) -> Outcome {
    ask_path(
        app,
        "Write the request body to",
        "request.json",
        |app, path| {
            export_new(&app.sources.selection.folders, path, &body(app)?)?;
            app.say(format!("Wrote {}.", path.display()))
        },
    )
}
