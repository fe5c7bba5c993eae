//! Lists to choose a preset and each part of the scene from.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use jiff::tz::TimeZone;

use super::manage;
use super::opening::{self, open_scene};
use crate::model::Refusal;
use crate::store::bookmarks::{self, RecentScene, key};
use crate::store::catalog::{CatalogEntry, PresetSuggestion};
use crate::store::{Config, abbreviate_home, chats, stem, tavern_users};
use crate::tui::app::{App, Outcome};
use crate::tui::dialog::form::{ask_path, check_box, file_name, name, or_empty};
use crate::tui::dialog::{Input, Menu, MenuEntry};
use crate::tui::privacy;

/// This ends the detail of the entries that are open.
const OPEN: &str = "open now";

/// Something that can be done with a file, whether it was listed or typed.
pub trait WithFile: Fn(&mut App, &Path) -> Outcome + Clone + 'static {}
impl<T: Fn(&mut App, &Path) -> Outcome + Clone + 'static> WithFile for T {}

fn another_file(take: impl WithFile) -> MenuEntry {
    let ask =
        move |app: &mut App, typed: &str| ask_path(app, "Open which file?", typed, take.clone());
    MenuEntry {
        takes_query: Some(Rc::new(ask.clone())),
        ..MenuEntry::new("Another file…", move |app| ask(app, ""))
    }
}

/// An entry for each listed file, and one to type a path.
fn file_entries(
    listed: Vec<CatalogEntry>,
    detail: impl Fn(&Path) -> String,
    take: impl WithFile,
) -> Vec<MenuEntry> {
    let mut entries = Vec::new();
    for CatalogEntry { name, path } in listed {
        let detail = detail(&path);
        let take = take.clone();
        entries.push(MenuEntry::new(name, move |app| take(app, &path)).detail(detail));
    }
    entries.push(another_file(take));
    entries
}

/// `OPEN` if a listed file is among those that are open. The names are compared first, which spares the disk.
fn open_mark(path: &Path, open: &[PathBuf]) -> String {
    let is_same = |own: &PathBuf| own.file_name() == path.file_name() && key(own) == key(path);
    if open.iter().any(is_same) {
        OPEN.to_owned()
    } else {
        String::new()
    }
}

/// Opens a list with the cursor on what is open.
fn offer(app: &mut App, title: &str, entries: Vec<MenuEntry>) -> Outcome {
    let open = entries
        .iter()
        .position(|entry| entry.detail.ends_with(OPEN));
    let mut menu = Menu::list(title, entries);
    menu.cursor = open.unwrap_or(0);
    app.open(menu)
}

/// Lists everything that is open, each leading to its picker.
pub fn overview(app: &mut App) -> Outcome {
    const NONE: &str = "(none)";

    let scene = &app.sources.scene.scene;
    let (card_name, group_name) = match (&scene.characters.group, scene.card()) {
        (Some(group), _) => (NONE, &*group.name),
        (None, Some(card)) => (&*card.name, NONE),
        (None, None) => (NONE, NONE),
    };
    let books: Vec<&str> = scene.books.iter().map(|(_, book)| &*book.name).collect();
    let books = if books.is_empty() {
        NONE.to_owned()
    } else {
        books.join(", ")
    };
    let folder = match &app.sources.selection.files.tavern {
        Some(folder) => abbreviate_home(folder).display().to_string(),
        None => NONE.to_owned(),
    };

    let entries = vec![
        MenuEntry::new("Preset", preset).detail(&app.preset().name),
        MenuEntry::new("Card", card).detail(card_name),
        MenuEntry::new("Group", group).detail(group_name),
        MenuEntry::new("Chat", chat).detail(&scene.chat.name),
        MenuEntry::new("Persona", persona).detail(scene.user()),
        MenuEntry::new("Lorebooks", lorebooks).detail(books),
        MenuEntry::new("SillyTavern folder", tavern).detail(folder),
        MenuEntry::new("Recent scenes", recent),
        MenuEntry::new("Library", manage::open)
            .detail("new, add, export, rename, duplicate, remove, pin"),
    ];
    app.open(Menu::list("Open", entries))
}

pub fn preset(app: &mut App) -> Outcome {
    let open = app.session.file().key();
    let mut entries = Vec::new();
    for listed in app.sources.selection.library().presets()? {
        let key = listed.key();
        let detail = if key == open {
            format!("{}, {OPEN}", listed.source)
        } else {
            listed.source.to_string()
        };
        let entry = MenuEntry::new(listed.name, move |app| opening::open_preset(app, &key));
        entries.push(entry.detail(detail));
    }

    entries.push(another_file(|app: &mut App, path: &Path| {
        opening::open_preset(app, &path.to_string_lossy())
    }));
    offer(app, "Open a preset", entries)
}

/// Asks for a preset other than the open one. Those beside it come first, since that is where versions are kept.
pub fn choose_other_preset(
    app: &mut App,
    title: &str,
    more: Option<MenuEntry>,
    take: impl Fn(&mut App, &str) -> Outcome + Clone + 'static,
) -> Outcome {
    let file = app.session.file();
    let mut choices = Vec::new();
    for path in file.neighbours() {
        choices.push((file_name(&path), "beside this one".to_owned(), key(&path)));
    }
    for listed in app.sources.selection.library().presets()? {
        choices.push((listed.name.clone(), listed.source.to_string(), listed.key()));
    }

    let mut seen = BTreeSet::from([file.key()]);
    let mut entries = Vec::new();
    for (name, place, key) in choices {
        if seen.insert(key.clone()) {
            let take = take.clone();
            entries.push(MenuEntry::new(name, move |app| take(app, &key)).detail(place));
        }
    }
    entries.push(another_file(move |app: &mut App, path: &Path| {
        take(app, &path.to_string_lossy())
    }));
    entries.extend(more);
    app.open(Menu::list(title, entries))
}

pub fn choose_card(
    app: &mut App,
    title: &str,
    more: Option<MenuEntry>,
    take: impl WithFile,
) -> Outcome {
    let listed = app.sources.selection.catalog().cards(&app.sources.scene)?;
    let open = &app.sources.scene.places.cards;
    let mut entries = file_entries(listed, |path| open_mark(path, open), take);
    entries.extend(more);
    offer(app, title, entries)
}

pub fn card(app: &mut App) -> Outcome {
    let none = MenuEntry::new("No card", |app| {
        open_scene(app, app.sources.selection.without_cast())
    });
    let title = "Open a card, with its latest chat";
    choose_card(app, title, Some(none), open_card)
}

fn open_card(app: &mut App, path: &Path) -> Outcome {
    let selection = app.sources.selection.with_card(path).with_latest_chat()?;
    open_scene(app, selection)
}

pub fn group(app: &mut App) -> Outcome {
    let listed = app.sources.selection.catalog().groups(&app.sources.scene)?;
    let open = app.sources.scene.places.group.as_slice();
    let entries = file_entries(listed, |path| open_mark(path, open), open_group);
    offer(app, "Open a group, with its latest chat", entries)
}

fn open_group(app: &mut App, path: &Path) -> Outcome {
    let selection = app.sources.selection.with_group(path).with_latest_chat()?;
    open_scene(app, selection)
}

pub fn open_chat(app: &mut App, path: &Path) -> Outcome {
    open_scene(app, app.sources.selection.with_chat(Some(path)))
}

pub fn chat(app: &mut App) -> Outcome {
    let listed = app.sources.selection.catalog().chats(&app.sources.scene)?;
    let zone = TimeZone::system();
    let mut entries = file_entries(listed, |path| chat_detail(app, path, &zone), open_chat);
    entries.push(MenuEntry::new("A new chat", |app| {
        open_scene(app, app.sources.selection.with_chat(None))
    }));
    offer(app, "Open a chat", entries)
}

/// When the chat was last written, and with no card open, whose it is.
fn chat_detail(app: &App, path: &Path, zone: &TimeZone) -> String {
    let places = &app.sources.scene.places;
    let mut parts = Vec::new();
    if let Some(time) = chats::modified(path) {
        let time = time.to_zoned_datetime(zone.clone());
        parts.push(time.strftime("%F %R").to_string());
    }
    if places.cards.is_empty()
        && let Some(folder) = path.parent()
    {
        parts.push(file_name(folder));
    }
    parts.push(open_mark(path, places.chat.as_slice()));

    parts.retain(|part| !part.is_empty());
    parts.join("  ")
}

pub fn persona(app: &mut App) -> Outcome {
    let present = &app.sources.scene.scene.profile.persona;
    let mut entries = Vec::new();
    for (avatar, persona) in app.sources.selection.catalog().personas()? {
        let mut entry = MenuEntry::new(&persona.name, move |app| {
            set_persona(app, Some(avatar.clone()), None)
        });
        if persona.name == present.name && persona.description == present.description {
            entry = entry.detail(OPEN);
        }
        if !privacy::is_on(app) {
            entry = entry.help(persona.description.replace(['\r', '\n'], " "));
        }
        entries.push(entry);
    }

    entries.push(MenuEntry::new("The one that goes with this chat", |app| {
        set_persona(app, None, None)
    }));
    entries.push(MenuEntry::new("Just another name…", ask_user_name));
    offer(app, "Be which persona?", entries)
}

fn ask_user_name(app: &mut App) -> Outcome {
    let present = app.sources.scene.scene.user();
    let ask = Input::new("The user's name", present, |app, typed| {
        let persona = app.sources.selection.files.persona.clone();
        set_persona(app, persona, Some(name(typed)?))
    });
    app.open(ask.value())
}

fn set_persona(app: &mut App, persona: Option<String>, user: Option<String>) -> Outcome {
    let mut selection = app.sources.selection.clone();
    selection.files.persona = persona;
    selection.files.user = user;
    open_scene(app, selection)
}

pub fn lorebooks(app: &mut App) -> Outcome {
    app.open(Menu::form("Further lorebooks", app, lorebook_entries))
}

fn lorebook_entries(app: &App) -> Vec<MenuEntry> {
    let selection = &app.sources.selection;
    let added = &selection.files.lorebooks;
    let in_use = &app.sources.scene.scene.books;

    let mut entries = Vec::new();
    for CatalogEntry { name, path } in selection.catalog().lorebooks().unwrap_or_default() {
        let is_added = added.iter().any(|given| names_file(given, &path));
        let label = format!("{} {name}", check_box(is_added));
        let mut entry = MenuEntry::new(label, move |app| toggle_lorebook(app, &path));
        if !is_added && in_use.iter().any(|(_, book)| book.name == name) {
            entry = entry.detail("in use already, through a link");
        }
        entries.push(entry);
    }
    entries.push(another_file(toggle_lorebook));
    entries
}

/// `--lorebook` takes a name or a path.
fn names_file(given: &Path, path: &Path) -> bool {
    path.ends_with(given) || path.file_stem() == Some(given.as_os_str()) || key(given) == key(path)
}

fn toggle_lorebook(app: &mut App, path: &Path) -> Outcome {
    let mut selection = app.sources.selection.clone();
    let books = &mut selection.files.lorebooks;
    if books.iter().any(|given| names_file(given, path)) {
        books.retain(|given| !names_file(given, path));
    } else {
        books.push(path.to_owned());
    }
    open_scene(app, selection)
}

pub fn tavern(app: &mut App) -> Outcome {
    let present = app.sources.selection.files.tavern.as_deref();
    let suggested = or_empty(present.map(install_around));
    let title = "SillyTavern's folder, or a user's in it";
    ask_path(app, title, &suggested, |app, folder| {
        if tavern_users(folder).len() > 1 {
            opening::ask_which_user(app, folder, open_user_folder)
        } else {
            open_user_folder(app, folder.into())
        }
    })
}

/// The folder above a user's, if other users are in it too. Otherwise this is the folder itself.
fn install_around(folder: &Path) -> String {
    let folder = key(folder);
    match Path::new(&folder).parent() {
        Some(data) if tavern_users(data).len() > 1 => data.display().to_string(),
        _ => folder,
    }
}

fn open_user_folder(app: &mut App, folder: PathBuf) -> Outcome {
    let mut selection = app.sources.selection.without_user();
    selection.files.tavern = Some(folder.clone());
    open_scene(app, selection)?;

    let kept = abbreviate_home(Path::new(&key(&folder)));
    Config::keep(
        &app.sources.selection.folders,
        "tavern",
        &kept.to_string_lossy(),
    )?;
    app.say("This folder is now tavern in config.toml, for the commands too.")
}

/// The recent scenes, newest first, without the one that is open.
fn earlier_scenes(app: &App) -> Result<Vec<RecentScene>, Refusal> {
    let selection = &app.sources.selection;
    let mut scenes = bookmarks::recent(&selection.folders)?;
    scenes.retain(RecentScene::has_chat);
    if let Some(open) = selection
        .catalog()
        .as_recent(&app.sources.scene, String::new())
    {
        scenes.retain(|scene| !scene.is_same_chat(&open));
    }

    if scenes.is_empty() {
        let key = app.key_for("open");
        return Err(Refusal(format!(
            "no other scene has been open yet; {key} opens one"
        )));
    }
    Ok(scenes)
}

fn return_to(app: &mut App, scene: &RecentScene) -> Outcome {
    let fallback = PresetSuggestion {
        preset: scene.preset.clone(),
        why: "it was last used with this scene".to_owned(),
    };
    opening::open_scene_with(
        app,
        app.sources.selection.with_recent(scene),
        Some(fallback),
    )
}

pub fn last_scene(app: &mut App) -> Outcome {
    return_to(app, &earlier_scenes(app)?[0])
}

pub fn recent(app: &mut App) -> Outcome {
    let entries = earlier_scenes(app)?.into_iter().map(recent_entry).collect();
    app.open(Menu::list("Recent scenes", entries))
}

fn recent_entry(scene: RecentScene) -> MenuEntry {
    let preset = stem(Path::new(&scene.preset));
    MenuEntry::new(scene.label(), move |app| return_to(app, &scene)).detail(preset)
}
