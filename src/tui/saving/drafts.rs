//! Offering the drafts that an earlier app left behind, for the preset and for the scene's cards, group and chat.

use std::path::Path;

use super::scene_files;
use super::summary::{differences, field_differences, file_name, local_time};
use crate::store::fields::SceneFileKind;
use crate::store::{BufferFile, Draft, DraftPath, SceneFile};
use crate::tui::app::{App, Effect, Outcome};
use crate::tui::dialog::{self, Menu, MenuEntry};
use crate::tui::theme::Tone;

/// The newest draft is asked about first.
pub fn offer_for_preset(app: &mut App) -> Outcome {
    let folder = app.session.file().drafts_folder();
    let mut outcome = Ok(());

    for path in DraftPath::abandoned_in(&folder).into_iter().rev() {
        outcome = outcome.and(offer_preset_draft(app, path));
    }
    outcome
}

fn offer_preset_draft(app: &mut App, path: DraftPath) -> Outcome {
    let draft = Draft::read(path, app.session.file())?;

    let mut parts = Vec::new();
    if !app
        .session
        .preset_buffer()
        .holds_changes(&draft.base, &draft.edited)
    {
        parts.push(differences(&draft.base.saved, &draft.edited.saved));
    }
    for typed in &draft.typing {
        parts.push(format!("the text typed in \"{}\"", typed.title));
    }
    if parts.is_empty() {
        draft.path.discard();
        return Ok(());
    }

    ask(app, draft, &parts.join("; "), |app, draft| {
        app.session.restore_preset_draft(draft, app.bookmark());
        app.settle();
        for typed in &draft.typing {
            dialog::reopen(app, typed)?;
        }
        Ok(())
    })
}

/// A draft that has had its answer is not offered again in this run, however often its file comes into the scene.
pub fn offer_for_scene(app: &mut App) -> Outcome {
    let mut outcome = Ok(());

    for (path, kind) in scene_files::in_scene(app) {
        let folder = SceneFile::drafts_folder_of(&path, &app.sources.selection.folders);
        for draft in DraftPath::abandoned_in(&folder).into_iter().rev() {
            if !app.answered_drafts.contains(&draft) {
                outcome = outcome.and(offer_scene_draft(app, &path, kind, draft));
            }
        }
    }
    outcome
}

fn offer_scene_draft(app: &mut App, file: &Path, kind: SceneFileKind, path: DraftPath) -> Outcome {
    let index = scene_files::open(app, file, kind)?;
    let buffer = &app.session.scene_files()[index];
    let draft = Draft::read(path, &buffer.file)?;
    if buffer.holds_changes(&draft.base, &draft.edited) {
        draft.path.discard();
        return Ok(());
    }

    let fields = field_differences(&draft.base.saved, &draft.edited.saved);
    ask(
        app,
        draft,
        &format!("{} ({fields})", file_name(file)),
        move |app, draft| {
            app.session
                .restore_scene_draft(index, draft, app.bookmark());
            Ok(())
        },
    )
}

fn ask<F: BufferFile>(
    app: &mut App,
    draft: Draft<F>,
    changes: &str,
    restore: impl Fn(&mut App, &Draft<F>) -> Outcome + 'static,
) -> Outcome {
    let body = format!(
        "A draft from {} holds unsaved changes to: {changes}.",
        local_time(draft.time)
    );
    let (unwanted, postponed) = (draft.path.clone(), draft.path.clone());

    let accept = move |app: &mut App| {
        restore(app, &draft)?;
        app.answered_drafts.insert(draft.path.clone());
        app.effect(Effect::RetireDraft(draft.path.clone()))?;

        let (review, save) = (app.key_for("changes"), app.key_for("save"));
        app.say(format!(
            "Restored. {review} shows the changes, and {save} saves them."
        ))
    };
    let discard = move |_: &mut App| {
        unwanted.discard();
        Ok(())
    };
    let postpone = move |app: &mut App| {
        app.answered_drafts.insert(postponed.clone());
        Ok(())
    };

    let answers = vec![
        MenuEntry::new("Restore it", accept).keys("ry"),
        MenuEntry::new("Not now; ask again next time", postpone).keys("n"),
        MenuEntry::new("Discard it", discard).keys("d"),
    ];
    app.open(Menu::question(
        "Restore unsaved work?",
        vec![(body, Tone::Text)],
        answers,
    ))
}
