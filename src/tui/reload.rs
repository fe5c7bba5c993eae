//! Reloading what has changed on disk. What fails to load leaves the last good state.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::SystemTime;

use super::app::App;
use super::dialog;
use super::file_watch::SourceKind;
use super::saving::summary;
use crate::report::counted;
use crate::store::Config;

pub fn watched_paths(app: &App) -> Vec<PathBuf> {
    let mut paths = app.session.file().paths();
    paths.extend(
        app.session
            .scene_files()
            .iter()
            .map(|buffer| buffer.file.path.clone()),
    );
    paths.extend(app.sources.scene.paths.iter().cloned());
    paths.extend(app.preferences.paths(&app.sources.selection.folders));
    paths.extend(app.sources.watch.awaited.values().cloned());
    paths
}

/// Reloads the files that have changed, unless a text is being typed in a dialog. That text started from what the
/// files held before, so it has to be accepted first to be merged with their changes.
pub fn when_free(app: &mut App) {
    if !dialog::is_typing(app) && !app.sources.watch.changed.is_empty() {
        let changed = std::mem::take(&mut app.sources.watch.changed);
        reload(app, &changed);
    }
}

fn reload(app: &mut App, changed: &BTreeSet<PathBuf>) {
    app.sources.watch.read_at = SystemTime::now();
    let touches = |paths: &[PathBuf]| paths.iter().any(|path| changed.contains(path));

    if touches(&app.preferences.paths(&app.sources.selection.folders))
        || app.sources.watch.has_fault(SourceKind::Config)
    {
        reload_config(app);
    }

    for index in 0..app.session.scene_files().len() {
        if changed.contains(&app.session.scene_files()[index].file.path) {
            app.session.reload_scene_file(index);
        }
    }
    if touches(&app.sources.scene.paths) || app.sources.watch.has_fault(SourceKind::Scene) {
        reload_scene(app);
    }

    reload_preset(app);
}

fn reload_config(app: &mut App) {
    let (sources, preferences) = (&mut app.sources, &mut app.preferences);
    let folders = sources.selection.folders.clone();
    let Some(config) = sources
        .watch
        .note(SourceKind::Config, Config::load(&folders))
    else {
        return;
    };

    if preferences.config_sets_prompts_dir {
        sources.selection.prompts_dir = Some(config.prompts_dir(&folders));
    }

    let models = config.models(&folders);
    if models != sources.selection.files.models {
        sources.selection.files.models = models;
        sources.reload_scene();
    }

    if config.privacy != preferences.config.privacy {
        preferences.is_bound_to_counts |= config.privacy.counts_only;
        sources.stage(|scene| {
            scene.privacy.counts_only |= config.privacy.counts_only;
            scene.privacy.always_left_out = config.privacy.leave_out.clone();
        });
    }

    sources
        .watch
        .note(SourceKind::Config, preferences.update(config, &folders));
}

fn reload_scene(app: &mut App) {
    let mut before = app.sources.scene.scene.clone();
    let messages_before = app.sources.scene.stored_chat.messages.len();
    app.sources.selection.files.unsaved = app.session.unsaved_fields();
    app.sources.reload_scene();

    let loaded = &app.sources.scene;
    // These are read after the rest.
    before.turn.attached = loaded.scene.turn.attached.clone();
    let added = loaded
        .stored_chat
        .messages
        .len()
        .saturating_sub(messages_before);

    if added > 0 {
        _ = app.say(format!(
            "Reloaded the scene: {}.",
            counted(added, "new message")
        ));
    } else if loaded.scene != before {
        _ = app.say("Reloaded the scene.");
    }
}

pub fn reload_preset(app: &mut App) {
    let opened = app.sources.selection.reopen_preset(app.session.file());
    let Some(fresh) = app.sources.watch.note(SourceKind::Preset, opened) else {
        return;
    };

    let before = app.session.file().saved.clone();
    app.session.reload_preset(fresh);
    let after = &app.session.file().saved;
    if *after == before {
        return;
    }

    let changed = summary::changed_rows(&before, after);
    let what = match &changed[..] {
        [] => "the preset".to_owned(),
        [only] => format!("\"{}\"", only.name),
        _ => counted(changed.len(), "item"),
    };
    app.tree
        .changed
        .extend(changed.iter().map(|item| item.id.clone()));
    _ = app.say(format!("Reloaded: {what} changed on disk."));
}
