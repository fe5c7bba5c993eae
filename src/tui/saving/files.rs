//! Saving, quitting, drafts and earlier saves.

use std::sync::Arc;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::conflicts;
use crate::model::{Preset, Refusal};
use crate::report::counted;
use crate::store::{Draft, Save, SaveError, earlier_saves};
use crate::tui::app::{App, Effect, Outcome};
use crate::tui::compare::diff;
use crate::tui::dialog::{self, Menu, MenuEntry, Viewer};
use crate::tui::privacy;
use crate::tui::sources::{SourceKind, reload_preset};
use crate::tui::theme::Tone;

fn local(time: Timestamp) -> String {
    time.to_zoned_datetime(TimeZone::system())
        .strftime("%a %-d %b %H:%M:%S")
        .to_string()
}

/// The names of the rows that differ, for telling one state from another at a glance.
pub fn differences(from: &Preset, to: &Preset) -> String {
    let (old, new) = (from.indices(), to.indices());
    let changed = to.items.iter().filter(|item| {
        old.get(&*item.id)
            .is_none_or(|&index| from.items[index] != **item)
    });
    let names: Vec<&str> = changed
        .chain(
            from.items
                .iter()
                .filter(|item| !new.contains_key(&*item.id)),
        )
        .map(|item| &*item.name)
        .collect();
    match names.len() {
        0 if from == to => "no difference".to_owned(),
        0 => "the order or the settings".to_owned(),
        1..=3 => names.join(", "),
        count => format!("{} and {} more", names[..3].join(", "), count - 3),
    }
}

/// What there is to say or ask as the app opens.
pub fn greet(app: &mut App) -> Outcome {
    let unseen = app.preset().overrides_unseen_by_sillytavern();
    if unseen > 0 {
        let (count, key) = (counted(unseen, "override"), app.key_for("palette"));
        app.say(format!(
            "SillyTavern does not see the {count} in force. To fold them in, press {key} and type \"fold all\"."
        ))?;
    }
    let mut outcome = Ok(());
    for draft in Draft::abandoned(&app.session.file).into_iter().rev() {
        outcome = outcome.and(
            draft
                .map_err(Refusal::from)
                .and_then(|draft| offer(app, Arc::new(draft))),
        );
    }
    outcome
}

fn offer(app: &mut App, draft: Arc<Draft>) -> Outcome {
    if draft.edited == *app.preset() {
        draft.discard();
        return Ok(());
    }
    let body = format!(
        "A draft from {} holds unsaved changes to: {}.",
        local(draft.time),
        differences(&draft.base, &draft.edited)
    );
    let unwanted = draft.clone();
    let restore = MenuEntry::new("Restore it", move |app| {
        let restored = app
            .session
            .merged(&draft.base, &draft.edited, &app.preset().clone());
        app.session
            .advance(restored, "restoring the draft", app.bookmark());
        draft.restore_attachments(&mut app.session.file);
        app.effect(Effect::RetireDraft(draft.clone()))?;
        app.say(format!(
            "Restored. {} shows the changes, and {} saves them.",
            app.key_for("changes"),
            app.key_for("save")
        ))
    });
    let discard = MenuEntry::new("Discard it", move |_| {
        unwanted.discard();
        Ok(())
    });
    let answers = vec![
        restore.keys("ry"),
        discard.keys("d"),
        MenuEntry::new("Not now; ask again next time", |_| Ok(())).keys("n"),
    ];
    app.open(Menu::question(
        "Restore unsaved work?",
        vec![(body, Tone::Text)],
        answers,
    ))
}

/// Takes in outside changes first. Returns false if there is a conflict to settle before anything is written.
pub fn write(app: &mut App) -> Result<bool, Refusal> {
    reload_preset(app);
    if !app.session.questions.is_empty() {
        return Ok(false);
    }
    let saved = app.session.file.save(&app.session.preset);
    let kept = if app.sources.faults.contains_key(&SourceKind::Draft) {
        "Your edits are only in this app"
    } else {
        "Your edits stay in the draft"
    };
    saved.map_err(|error| match (error, app.sources.faults.get(&SourceKind::Preset)) {
        (SaveError::ChangedOutside(_), Some(_)) => Refusal(format!(
            "not saved: the file on disk is broken. {kept}; mend the file, or save a copy from the palette"
        )),
        (SaveError::File(error), _) => {
            Refusal(format!("not saved: {error}. {kept}; the palette can save a copy elsewhere"))
        }
        (error, _) => Refusal(error.to_string()),
    })?;
    // In a folder, a row that is new or renamed now has its file's path for an id.
    let row = app
        .preset()
        .index_of(&app.tree.cursor)
        .map(|index| app.session.file.saved.items[index].id.clone());
    app.session.amend(app.session.file.saved.clone());
    row.filter(|id| *id != app.tree.cursor)
        .inspect(|id| app.reveal(id));
    Ok(true)
}

pub fn save(app: &mut App) -> Outcome {
    dialog::commit(app)?;
    if !app.session.is_dirty() && !app.sources.faults.contains_key(&SourceKind::Preset) {
        // What was being typed may have been saved to a card.
        return if app.status.is_some() {
            Ok(())
        } else {
            app.say("Nothing is unsaved.")
        };
    }
    let was_built_in = app.session.file.is_built_in;
    match write(app)? {
        false => conflicts::ask(app),
        true if was_built_in && !app.session.file.is_built_in => app.say(format!(
            "Saved as your own copy: {}",
            app.session.file.path.display()
        )),
        true => app.say("Saved."),
    }
}

pub fn autosave(app: &mut App) -> Outcome {
    if app.session.questions.is_empty() {
        write(app).map(drop)
    } else {
        Ok(())
    }
}

pub fn quit(app: &mut App) -> Outcome {
    fn save_and_quit(app: &mut App) -> Outcome {
        if write(app)? {
            app.effect(Effect::Quit { keeps_draft: false })
        } else {
            conflicts::ask(app)
        }
    }
    if app.session.unsaved_work().is_none()
        || (app.sources.config.autosave && write(app) == Ok(true))
    {
        return app.effect(Effect::Quit { keeps_draft: false });
    }
    let body = format!(
        "There are unsaved changes to: {}.",
        differences(&app.session.file.saved, app.preset())
    );
    let answers = vec![
        MenuEntry::new("Save and quit", save_and_quit).keys("sy"),
        MenuEntry::new("Discard them and quit", |app| {
            app.effect(Effect::Quit { keeps_draft: false })
        })
        .keys("dn"),
        MenuEntry::new("Keep them as a draft and quit", |app| {
            match app.sources.faults.get(&SourceKind::Draft) {
                Some(_) => Err(Refusal::new(
                    "no draft can be written, so the work would be lost",
                )),
                None => app.effect(Effect::Quit { keeps_draft: true }),
            }
        })
        .keys("k"),
        MenuEntry::new("Review them", review).keys("r"),
    ];
    app.open(Menu::question(
        "Save before quitting?",
        vec![(body, Tone::Text)],
        answers,
    ))
}

pub fn review(app: &mut App) -> Outcome {
    privacy::refuse(app)?;
    let changes = app.session.file.changes(app.preset())?;
    if changes.is_empty() {
        app.say("Nothing is unsaved.")
    } else {
        app.open(Viewer::new("Unsaved changes", diff::page(&changes)))
    }
}

pub fn discard(app: &mut App) -> Outcome {
    let document = app.session.file.document_on_disk()?;
    app.session.advance(
        app.session.file.saved.clone(),
        "discarding the changes",
        app.bookmark(),
    );
    app.session.file.document = Arc::new(document);
    app.session.questions.clear();
    app.say(format!(
        "Back to what is saved. {} brings the changes back.",
        app.key_for("undo")
    ))
}

pub fn go_back(app: &mut App) -> Outcome {
    let (file, present) = (app.session.file.clone(), app.preset().clone());
    let saves = earlier_saves(&file);
    if saves.is_empty() {
        return Err(Refusal::new(
            "this preset has not been saved from promptree yet",
        ));
    }
    let entry = |save: Save| {
        let (time, restored) = (
            local(save.time),
            save.restore(&file)
                .map(|(preset, _)| differences(&present, &preset)),
        );
        let restore = move |app: &mut App| {
            let (preset, document) = save.restore(&app.session.file)?;
            if preset == *app.preset() {
                return app.say("That is no different from now.");
            }
            app.session.advance(preset, "going back", app.bookmark());
            app.session.file.document = Arc::new(document);
            app.say(format!(
                "Went back. Nothing is written until you press {}.",
                app.key_for("save")
            ))
        };
        MenuEntry::new(format!("Before the save of {time}"), restore)
            .detail(restored.unwrap_or_else(|error| error.fault.message))
    };
    app.open(Menu::list(
        "Earlier saves, and how each differs from now",
        saves.into_iter().map(entry).collect(),
    ))
}

pub fn repaint(app: &mut App) -> Outcome {
    app.effect(Effect::Repaint)
}

pub fn suspend(app: &mut App) -> Outcome {
    app.effect(Effect::Suspend)
}
