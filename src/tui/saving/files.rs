//! Saving and discarding the unsaved work, and quitting.

use super::summary::{self, file_name};
use super::{conflicts, drafts, review};
use crate::model::Refusal;
use crate::report::counted;
use crate::store::SaveError;
use crate::tui::app::{App, Effect, Outcome};
use crate::tui::dialog::{self, Menu, MenuEntry};
use crate::tui::file_watch::SourceKind;
use crate::tui::reload::reload_preset;
use crate::tui::theme::Tone;

/// What there is to say or ask as a preset opens.
pub fn greet(app: &mut App) -> Outcome {
    let unseen = app.preset().overrides_unseen_by_sillytavern();
    if unseen > 0 {
        let (count, key) = (counted(unseen, "override"), app.key_for("palette"));
        app.say(format!(
            "SillyTavern does not see the {count} in force. To fold them in, press {key} and type \"fold all\"."
        ))?;
    }

    let for_preset = drafts::offer_for_preset(app);
    for_preset.and(drafts::offer_for_scene(app))
}

/// Saves the user's work. Returns false if there is a conflict to settle before anything is written.
pub fn write(app: &mut App) -> Result<bool, Refusal> {
    write_buffers(app, false)
}

/// `includes_view` also saves the switches that `--state` has set.
fn write_buffers(app: &mut App, includes_view: bool) -> Result<bool, Refusal> {
    reload_preset(app);
    for index in 0..app.session.scene_files().len() {
        if app.session.scene_files()[index].is_dirty() {
            app.session.reload_scene_file(index);
        }
    }
    if app.session.has_conflicts() {
        return Ok(false);
    }

    let row = app.preset().index_of(&app.tree.cursor);
    let includes_preset = includes_view || app.session.has_work_in_preset();
    let outcome = app.session.save(includes_preset);

    // In a folder, a row that is new or renamed now has its file's path for an id.
    if let Some(row) = row {
        let id = app.preset().items[row].id.clone();
        if id != app.tree.cursor {
            app.reveal(&id);
        }
    }

    match outcome {
        Ok(()) => Ok(true),
        Err(error) => Err(explained(app, error)),
    }
}

fn explained(app: &App, error: SaveError) -> Refusal {
    let faults = &app.sources.watch.faults;
    let kept = if faults.contains_key(&SourceKind::Draft) {
        "Your edits are only in this app"
    } else {
        "Your edits stay in the draft"
    };

    Refusal(match error {
        SaveError::ChangedOutside(_) if faults.contains_key(&SourceKind::Preset) => format!(
            "not saved: the file on disk is broken. {kept}; mend the file, or save a copy from the palette"
        ),
        SaveError::File(error) if app.session.preset_buffer().is_dirty() => {
            format!("not saved: {error}. {kept}; the palette can save a copy elsewhere")
        }
        SaveError::File(error) => format!("not saved: {error}. {kept}"),
        other => other.to_string(),
    })
}

pub fn save(app: &mut App) -> Outcome {
    dialog::commit(app)?;
    if !app.session.is_dirty() && !app.sources.watch.has_fault(SourceKind::Preset) {
        // Accepting what was being typed may have had something to say.
        if app.status.is_some() {
            return Ok(());
        }
        return app.say("Nothing is unsaved.");
    }

    let was_built_in = app.session.file().is_built_in;
    let has_preset = app.session.preset_buffer().is_dirty();
    let others = app.session.unsaved_scene_files();
    let others: Vec<String> = others.map(|buffer| file_name(&buffer.file.path)).collect();
    let warning = overwrite_warning(app);
    if !write_buffers(app, true)? {
        return conflicts::ask(app);
    }

    let file = app.session.file();
    let message = if was_built_in && !file.is_built_in {
        format!("Saved as your own copy: {}", file.path.display())
    } else if others.is_empty() {
        "Saved.".to_owned()
    } else if has_preset {
        format!("Saved the preset and {}.", others.join(", "))
    } else {
        format!("Saved {}.", others.join(", "))
    };
    match warning {
        Some(warning) => app.say(format!("{message} {warning}")),
        None => app.say(message),
    }
}

/// Says that an open SillyTavern would take the save back, if it would.
fn overwrite_warning(app: &App) -> Option<String> {
    let unsaved = app.session.unsaved_scene_files();
    let mut warnings: Vec<String> = unsaved
        .filter_map(|buffer| buffer.file.overwrite_warning())
        .collect();
    if warnings.len() > 1 {
        return Some(
            "If SillyTavern is open, reload its page, or it writes its old copies back.".to_owned(),
        );
    }
    warnings.pop()
}

pub fn autosave(app: &mut App) -> Outcome {
    if !app.session.has_conflicts() {
        write(app)?;
    }
    Ok(())
}

pub fn quit(app: &mut App) -> Outcome {
    if !app.session.has_work() || (app.preferences.config.autosave && write(app) == Ok(true)) {
        return quit_without_draft(app);
    }

    let body = format!(
        "There are unsaved changes to: {}.",
        summary::unsaved_work(&app.session)
    );
    let mut body = vec![(body, Tone::Text)];
    body.extend(overwrite_warning(app).map(|warning| (warning, Tone::Warning)));
    let answers = vec![
        MenuEntry::new("Save and quit", save_and_quit).keys("sy"),
        MenuEntry::new("Discard them and quit", quit_without_draft).keys("dn"),
        MenuEntry::new("Keep them as a draft and quit", quit_with_draft).keys("k"),
        MenuEntry::new("Review them", review::open).keys("r"),
    ];
    app.open(Menu::question("Save before quitting?", body, answers))
}

fn save_and_quit(app: &mut App) -> Outcome {
    if write(app)? {
        quit_without_draft(app)
    } else {
        conflicts::ask(app)
    }
}

fn quit_without_draft(app: &mut App) -> Outcome {
    app.effect(Effect::Quit { keeps_draft: false })
}

fn quit_with_draft(app: &mut App) -> Outcome {
    if app.sources.watch.has_fault(SourceKind::Draft) {
        return Err(Refusal::new(
            "no draft can be written, so the work would be lost",
        ));
    }
    app.effect(Effect::Quit { keeps_draft: true })
}

pub fn discard(app: &mut App) -> Outcome {
    app.session.discard_changes(app.bookmark())?;
    app.say(format!(
        "Back to what is saved. {} brings the changes back.",
        app.key_for("undo")
    ))
}

pub fn repaint(app: &mut App) -> Outcome {
    app.effect(Effect::Repaint)
}

pub fn suspend(app: &mut App) -> Outcome {
    app.effect(Effect::Suspend)
}
