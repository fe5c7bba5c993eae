//! Opening another preset or scene without leaving the app. What fails to open leaves everything as it was.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::model::{Edit, Refusal};
use crate::store::catalog::{PresetSuggestion, suggested_preset};
use crate::store::{
    FolderReading, OwnDrafts, PresetFile, STARTER, Selection, bookmarks, tavern_users,
};
use crate::tui::app::{App, Outcome};
use crate::tui::chat::ChatView;
use crate::tui::dialog::form::file_name;
use crate::tui::dialog::{Callback, Menu, MenuEntry};
use crate::tui::reload;
use crate::tui::saving::{conflicts, drafts, files, summary};
use crate::tui::theme::Tone;
use crate::tui::tree::Tree;

/// The present selection, with the preset of this path or name in place of the open one.
pub fn selection_for(app: &App, preset: &str) -> Selection {
    Selection {
        preset: preset.to_owned(),
        manager: None,
        folder_reading: FolderReading::ByContent,
        ..app.sources.selection.clone()
    }
}

pub fn read_preset(app: &App, wanted: &str) -> Result<PresetFile, Refusal> {
    Ok(selection_for(app, wanted).open_preset()?)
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
    let open = move |app: &mut App| {
        adopt(app, read_preset(app, &wanted)?);
        app.sources.preset_is_named = why.is_none();
        announce(app, why.as_deref())
    };
    leave_preset(app, Rc::new(open))
}

/// Puts `file` in the place of the open preset, whose unsaved work is dropped.
pub fn adopt(app: &mut App, file: PresetFile) {
    app.sources.follow_preset(&file);
    // A pack brings its own cards and chat.
    if file.document.manager.is_some() || app.session.file().document.manager.is_some() {
        app.sources.reload_scene();
    }

    app.listing = Default::default();
    app.tree = Tree::new(&file.saved);
    app.lore = Default::default();
    app.file_counts = Default::default();
    app.session.replace_preset(file);
    app.editor = Default::default();
    app.preview = Default::default();
    app.switches = Default::default();
    app.token_changes = Default::default();
    app.shown = None;
    app.problems.last_check = None;
    app.forecast = None;
    app.dialogs.clear();
    remember(app);
}

/// Says which preset is open now, before anything that opening it has to say.
fn announce(app: &mut App, why: Option<&str>) -> Outcome {
    let name = &app.preset().name;
    let mut message = match why {
        Some(why) => format!("Opened the preset \"{name}\", since {why}."),
        None => format!("Opened the preset \"{name}\"."),
    };

    app.status = None;
    let greeted = files::greet(app);
    if let Some((more, _)) = app.status.take() {
        message += &format!(" {more}");
    }
    app.say(message)?;
    greeted
}

/// Runs `then` once the unsaved work is saved, discarded or kept as a draft.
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
    let [after_saving, after_discarding, after_keeping] = [then.clone(), then.clone(), then];
    let keep = move |app: &mut App| {
        let draft = app.session.preset_buffer().draft(Vec::new());
        OwnDrafts::default().keep(vec![draft])?;
        after_keeping(app)
    };

    let answers = vec![
        MenuEntry::new("Save them", move |app| {
            if files::write(app)? {
                after_saving(app)
            } else {
                conflicts::ask(app)
            }
        })
        .keys("sy"),
        MenuEntry::new("Discard them", move |app| after_discarding(app)).keys("dn"),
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
    if sources.preset_is_named {
        return Ok(None);
    }
    Ok(suggested_preset(
        &sources.selection.library(),
        &sources.scene,
    )?)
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

    if app.sources.preset_is_named {
        return Ok(());
    }
    match suggestion(app)?.or(fallback) {
        Some(PresetSuggestion { preset, why }) => switch_preset(app, &preset, Some(why)),
        None => Ok(()),
    }
}

fn scene_title(app: &App) -> String {
    let scene = &app.sources.scene.scene;
    let chat = match app.sources.scene.places.chat {
        Some(_) => format!("the chat \"{}\"", scene.chat.name),
        None => "a new chat".to_owned(),
    };
    let partner = match (&scene.characters.group, scene.card()) {
        (Some(group), _) if group.name.is_empty() => " with a group".to_owned(),
        (Some(group), _) => format!(" with {}", group.name),
        (None, Some(card)) => format!(" with {}", card.name),
        (None, None) => String::new(),
    };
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
    if tavern_users(asked.files.tavern.as_deref()?).len() <= 1 {
        return None;
    }

    let mut selection = Selection {
        preset: STARTER.to_owned(),
        ..asked.without_user()
    };
    selection.files.sample_chat = true;
    Some(selection)
}

/// Takes up the preset that the scene calls for, and `--state`. A refusal is for the command line.
pub fn begin(app: &mut App, state: Option<String>) -> Outcome {
    let adopted = adopt_suggested(app);

    app.edit("--state", state.map(Edit::ApplyState))?;
    app.session.opened_as = if app.session.preset_buffer().is_dirty() {
        Some(app.preset().clone())
    } else {
        None
    };
    remember(app);

    let greeted = match adopted {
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

/// Opens the preset that the scene calls for, if there is one, and returns why it does.
fn adopt_suggested(app: &mut App) -> Result<Option<String>, Refusal> {
    let Some(PresetSuggestion { preset, why }) = suggestion(app)? else {
        return Ok(None);
    };
    adopt(app, read_preset(app, &preset)?);
    Ok(Some(why))
}

pub fn ask_which_user(
    app: &mut App,
    install: &Path,
    then: impl Fn(&mut App, PathBuf) -> Outcome + Clone + 'static,
) -> Outcome {
    let mut entries = Vec::new();
    for folder in tavern_users(install) {
        let help = format!(
            "To skip this question, give --tavern, or tavern in config.toml, as {}",
            folder.display()
        );
        let then = then.clone();
        let entry = MenuEntry::new(file_name(&folder), move |app| then(app, folder.clone()));
        entries.push(entry.help(help));
    }
    app.open(Menu::list("Which SillyTavern user?", entries))
}

/// Opens what the command line asked for, once it is known in whose folder.
pub fn begin_for_user(app: &mut App, asked: Selection, state: Option<String>) -> Outcome {
    let install = asked.files.tavern.clone().unwrap_or_default();
    ask_which_user(app, &install, move |app, folder| {
        if let Err(refusal) = open_in_folder(app, asked.clone(), folder) {
            // What was asked for may be another user's, so the question is asked again.
            begin_for_user(app, asked.clone(), state.clone())?;
            return Err(refusal);
        }
        begin(app, state.clone())
    })
}

fn open_in_folder(app: &mut App, mut selection: Selection, user_folder: PathBuf) -> Outcome {
    selection.files.tavern = Some(user_folder);
    open_selection(
        app,
        selection
            .with_cast_of_named_chat()
            .with_what_tavern_had_open()?,
    )
}

/// Opens both a preset and a scene. There must be no unsaved work in the open preset.
pub fn open_selection(app: &mut App, selection: Selection) -> Outcome {
    let file = selection.open_preset()?;
    app.sources.switch_scene(selection)?;
    adopt(app, file);
    Ok(())
}
