//! Opening another preset or scene without leaving the app. What fails to open leaves everything as it was.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::model::{Edit, Refusal};
use crate::store::catalog::{PresetSuggestion, suggested_preset};
use crate::store::{OwnDrafts, PresetFile, STARTER, Selection, bookmarks, tavern_users};
use crate::tui::app::{App, Outcome};
use crate::tui::chat::ChatView;
use crate::tui::dialog::{Callback, Menu, MenuEntry};
use crate::tui::reload;
use crate::tui::saving::{conflicts, drafts, files, summary};
use crate::tui::theme::Tone;
use crate::tui::tree::Tree;

pub fn read_preset(app: &App, wanted: &str) -> Result<PresetFile, Refusal> {
    Ok(Selection {
        preset: wanted.to_owned(),
        manager: None,
        ..app.sources.selection.clone()
    }
    .open_preset()?)
}

/// Opens the preset with this path or name, once the user has said what becomes of any unsaved work.
pub fn open_preset(app: &mut App, wanted: &str) -> Outcome {
    switch_preset(app, wanted, None)
}

/// `why` is the reason, if it was not the user who chose it.
fn switch_preset(app: &mut App, wanted: &str, why: Option<String>) -> Outcome {
    if read_preset(app, wanted)?.key() == app.session.file().key() {
        app.sources.preset_is_named |= why.is_none();
        return Ok(());
    }
    let wanted = wanted.to_owned();
    leave_preset(
        app,
        Rc::new(move |app| {
            adopt(app, read_preset(app, &wanted)?);
            app.sources.preset_is_named = why.is_none();
            announce(app, why.as_deref())
        }),
    )
}

/// Puts `file` in the place of the open preset, whose unsaved work is dropped.
pub fn adopt(app: &mut App, file: PresetFile) {
    app.sources.follow_preset(&file);
    // A pack brings its own cards and chat.
    if [&file, app.session.file()]
        .iter()
        .any(|file| file.document.manager.is_some())
    {
        app.sources.reload_scene();
    }
    app.tree = Tree::new(&file.saved);
    app.session.replace_preset(file);
    (
        app.editor,
        app.preview,
        app.shown,
        app.problems.findings,
        app.forecast,
        app.switches,
    ) = Default::default();
    app.dialogs.clear();
    remember(app);
}

fn announce(app: &mut App, why: Option<&str>) -> Outcome {
    let since = why.map_or(String::new(), |why| format!(", since {why}"));
    let opened = format!("Opened the preset \"{}\"{since}.", app.preset().name);
    app.status = None;
    let greeted = files::greet(app);
    let more = app
        .status
        .take()
        .map_or(String::new(), |(more, _)| format!(" {more}"));
    app.say(opened + &more).and(greeted)
}

pub fn leave_preset(app: &mut App, then: Callback) -> Outcome {
    if !app.session.has_work_in_preset()
        || (app.preferences.config.autosave && files::write(app) == Ok(true))
    {
        return then(app);
    }
    let body = format!(
        "There are unsaved changes to: {}.",
        summary::differences(&app.session.file().saved, app.preset())
    );
    let [saved, discarded, kept] = [then.clone(), then.clone(), then];
    let keep = move |app: &mut App| {
        let draft = app.session.preset_buffer().draft(Vec::new());
        OwnDrafts::default().keep(vec![draft])?;
        kept(app)
    };
    let answers = vec![
        MenuEntry::new("Save them", move |app| {
            if files::write(app)? {
                saved(app)
            } else {
                conflicts::ask(app)
            }
        })
        .keys("sy"),
        MenuEntry::new("Discard them", move |app| discarded(app)).keys("dn"),
        MenuEntry::new(
            "Keep them as a draft, for when this preset is opened again",
            keep,
        )
        .keys("k"),
    ];
    app.open(Menu::question(
        "Save before opening another preset?",
        vec![(body, Tone::Text)],
        answers,
    ))
}

/// The preset that the scene calls for, unless the user has named one.
fn suggestion(app: &App) -> Result<Option<PresetSuggestion>, Refusal> {
    let sources = &app.sources;
    Ok(if sources.preset_is_named {
        None
    } else {
        suggested_preset(&sources.selection.library(), &sources.scene)?
    })
}

pub fn open_scene(app: &mut App, selection: Selection) -> Outcome {
    open_scene_with(app, selection, None)
}

/// `fallback` is the preset to take if the scene calls for none.
pub fn open_scene_with(
    app: &mut App,
    mut selection: Selection,
    fallback: Option<PresetSuggestion>,
) -> Outcome {
    // A name might mean another preset in another user's folder.
    selection.preset = app.session.file().key();
    let has_other_user = selection.files.tavern != app.sources.selection.files.tavern;
    let chat = app.sources.scene.places.chat.clone();
    app.sources.switch_scene(selection)?;
    if has_other_user {
        reload::reload_preset(app);
    }
    if app.sources.scene.places.chat != chat {
        app.chat = ChatView::default();
    }
    remember(app);
    app.say(format!("Opened {}.", scene_title(app)))?;
    drafts::offer_for_scene(app)?;
    let suggested = suggestion(app)?.or(fallback.filter(|_| !app.sources.preset_is_named));
    suggested.map_or(Ok(()), |PresetSuggestion { preset, why }| {
        switch_preset(app, &preset, Some(why))
    })
}

fn scene_title(app: &App) -> String {
    let (scene, places) = (&app.sources.scene.scene, &app.sources.scene.places);
    let chat = if places.chat.is_some() {
        format!("the chat \"{}\"", scene.chat.name)
    } else {
        "a new chat".to_owned()
    };
    let group = scene.characters.group.as_ref().map(|group| {
        if group.name.is_empty() {
            "a group"
        } else {
            &group.name
        }
    });
    let partner = group
        .or(scene.card().map(|card| &*card.name))
        .map_or(String::new(), |name| format!(" with {name}"));
    format!("{chat}{partner}, as {}", scene.user())
}

/// A state folder that cannot be written costs only the list of recent scenes.
fn remember(app: &App) {
    let selection = &app.sources.selection;
    if let Some(scene) = selection
        .catalog()
        .as_recent(&app.sources.scene, app.session.file().key())
    {
        _ = bookmarks::remember(&selection.folders, scene);
    }
}

/// What the app opens with while it asks which user of an install is meant. `None` if there is no need to ask.
pub fn stand_in(asked: &Selection) -> Option<Selection> {
    asked
        .files
        .tavern
        .as_deref()
        .filter(|folder| tavern_users(folder).len() > 1)?;
    let mut selection = Selection {
        preset: STARTER.to_owned(),
        ..asked.without_user()
    };
    selection.files.sample_chat = true;
    Some(selection)
}

/// Takes up the preset that the scene calls for, and `--state`. A refusal is for the command line.
pub fn begin(app: &mut App, state: Option<String>) -> Outcome {
    let suggested = suggestion(app).and_then(|found| {
        found
            .map(|PresetSuggestion { preset, why }| Ok((read_preset(app, &preset)?, why)))
            .transpose()
    });
    let why = suggested.map(|found| {
        let (file, why) = found?;
        adopt(app, file);
        Some(why)
    });
    app.edit("--state", state.map(Edit::ApplyState))?;
    app.session.opened_as = app
        .session
        .preset_buffer()
        .is_dirty()
        .then(|| app.preset().clone());
    remember(app);
    let greeted = match why {
        Ok(None) => files::greet(app),
        Ok(Some(why)) => announce(app, Some(&why)),
        Err(Refusal(cause)) => Err(Refusal(format!(
            "the scene's own preset did not open: {cause}"
        ))),
    };
    if let Err(Refusal(reason)) = greeted {
        app.status = Some((reason, Tone::Error));
    }
    Ok(())
}

pub fn ask_which_user(
    app: &mut App,
    install: &Path,
    then: impl Fn(&mut App, PathBuf) -> Outcome + Clone + 'static,
) -> Outcome {
    let entry = |folder: PathBuf| {
        let (name, then) = (
            folder
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
            then.clone(),
        );
        let help = format!(
            "To skip this question, give --tavern, or tavern in config.toml, as {}",
            folder.display()
        );
        MenuEntry::new(name, move |app| then(app, folder.clone())).help(help)
    };
    app.open(Menu::list(
        "Which SillyTavern user?",
        tavern_users(install).into_iter().map(entry).collect(),
    ))
}

/// Opens what the command line asked for, once it is known in whose folder.
pub fn begin_for_user(app: &mut App, asked: Selection, state: Option<String>) -> Outcome {
    ask_which_user(
        app,
        &asked.files.tavern.clone().unwrap_or_default(),
        move |app, folder| {
            let mut selection = asked.clone();
            selection.files.tavern = Some(folder);
            let selection = selection.with_cast_of_named_chat();
            let opened = selection
                .open_preset()
                .and_then(|file| app.sources.switch_scene(selection).map(|()| file));
            // What was asked for may be another user's.
            let file =
                opened.inspect_err(|_| _ = begin_for_user(app, asked.clone(), state.clone()))?;
            adopt(app, file);
            begin(app, state.clone())
        },
    )
}
