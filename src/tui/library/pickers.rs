//! Lists to choose a preset and each part of the scene from.

use std::path::{Path, PathBuf};

use jiff::tz::TimeZone;

use super::import_export::ask_path;
use super::manage;
use super::opening::{self, open_scene};
use crate::model::Refusal;
use crate::store::bookmarks::{self, RecentScene, key};
use crate::store::catalog::{CatalogEntry, PresetSuggestion};
use crate::store::{abbreviate_home, chats, stem, tavern_users};
use crate::tui::app::{App, Outcome};
use crate::tui::dialog::form::check_box;
use crate::tui::dialog::{Input, Menu, MenuEntry};
use crate::tui::privacy;

const OPEN: &str = "open now";

/// Something that can be done with a file, whether it was listed or typed.
pub trait WithFile: Fn(&mut App, &Path) -> Outcome + Clone + 'static {}
impl<T: Fn(&mut App, &Path) -> Outcome + Clone + 'static> WithFile for T {}

fn another_file(take: impl WithFile) -> MenuEntry {
    MenuEntry::new("Another file…", move |app| {
        ask_path(app, "Open which file?", "", take.clone())
    })
}

fn entries(
    choices: Vec<CatalogEntry>,
    detail: impl Fn(&Path) -> String,
    take: impl WithFile,
) -> Vec<MenuEntry> {
    let entry = |CatalogEntry { name, path }| {
        let (detail, take) = (detail(&path), take.clone());
        MenuEntry::new(name, move |app| take(app, &path)).detail(detail)
    };
    choices
        .into_iter()
        .map(entry)
        .chain([another_file(take.clone())])
        .collect()
}

/// Whether a listed file is one of those that are open, found without a look at the disk for most.
fn mark_among(open: &[PathBuf]) -> impl Fn(&Path) -> String {
    move |path| {
        let is_open = open
            .iter()
            .any(|own| own.file_name() == path.file_name() && key(own) == key(path));
        if is_open { OPEN } else { "" }.to_owned()
    }
}

/// The cursor starts on what is open.
fn offer(app: &mut App, title: &str, entries: Vec<MenuEntry>) -> Outcome {
    let mut menu = Menu::list(title, entries);
    menu.cursor = menu
        .entries
        .iter()
        .position(|entry| entry.detail.ends_with(OPEN))
        .unwrap_or(0);
    app.open(menu)
}

/// Everything that is open, each leading to its picker.
pub fn overview(app: &mut App) -> Outcome {
    let (files, loaded) = (&app.sources.selection.files, &app.sources.scene);
    let (scene, or_none) = (&loaded.scene, |name: Option<String>| {
        name.unwrap_or_else(|| "(none)".to_owned())
    });
    let books: Vec<&str> = scene.books.iter().map(|(_, book)| &*book.name).collect();
    let entries = vec![
        MenuEntry::new("Preset", preset).detail(&app.preset().name),
        MenuEntry::new("Card", card).detail(or_none(
            scene
                .card()
                .filter(|_| scene.characters.group.is_none())
                .map(|card| card.name.clone()),
        )),
        MenuEntry::new("Group", group).detail(or_none(
            scene
                .characters
                .group
                .as_ref()
                .map(|group| group.name.clone()),
        )),
        MenuEntry::new("Chat", chat).detail(&scene.chat.name),
        MenuEntry::new("Persona", persona).detail(scene.user()),
        MenuEntry::new("Lorebooks", lorebooks)
            .detail(or_none((!books.is_empty()).then(|| books.join(", ")))),
        MenuEntry::new("SillyTavern folder", tavern).detail(or_none(
            files
                .tavern
                .as_deref()
                .map(|folder| abbreviate_home(folder).display().to_string()),
        )),
        MenuEntry::new("Recent scenes", recent),
        MenuEntry::new("Library", manage::open)
            .detail("new, add, export, rename, duplicate, remove, pin"),
    ];
    app.open(Menu::list("Open", entries))
}

pub fn preset(app: &mut App) -> Outcome {
    let open = app.session.file().key();
    let listed = app
        .sources
        .selection
        .library()
        .presets()?
        .into_iter()
        .map(|listed| {
            let key = listed.key();
            let detail = if key == open {
                format!("{}, {OPEN}", listed.source)
            } else {
                listed.source.to_string()
            };
            MenuEntry::new(listed.name, move |app| opening::open_preset(app, &key)).detail(detail)
        });
    let by_path = another_file(|app: &mut App, path: &Path| {
        opening::open_preset(app, &path.to_string_lossy())
    });
    offer(app, "Open a preset", listed.chain([by_path]).collect())
}

pub fn choose_card(
    app: &mut App,
    title: &str,
    more: Option<MenuEntry>,
    take: impl WithFile,
) -> Outcome {
    let choices = app.sources.selection.catalog().cards(&app.sources.scene)?;
    let mut entries = entries(choices, mark_among(&app.sources.scene.places.cards), take);
    entries.extend(more);
    offer(app, title, entries)
}

pub fn card(app: &mut App) -> Outcome {
    let none = MenuEntry::new("No card", |app| {
        open_scene(app, app.sources.selection.without_cast())
    });
    choose_card(
        app,
        "Open a card, with its latest chat",
        Some(none),
        |app: &mut App, path: &Path| {
            open_scene(
                app,
                app.sources.selection.with_card(path).with_latest_chat()?,
            )
        },
    )
}

pub fn group(app: &mut App) -> Outcome {
    let choices = app.sources.selection.catalog().groups(&app.sources.scene)?;
    let take = |app: &mut App, path: &Path| {
        open_scene(
            app,
            app.sources.selection.with_group(path).with_latest_chat()?,
        )
    };
    let entries = entries(
        choices,
        mark_among(app.sources.scene.places.group.as_slice()),
        take,
    );
    offer(app, "Open a group, with its latest chat", entries)
}

pub fn open_chat(app: &mut App, path: &Path) -> Outcome {
    open_scene(app, app.sources.selection.with_chat(Some(path)))
}

pub fn chat(app: &mut App) -> Outcome {
    let (places, zone) = (app.sources.scene.places.clone(), TimeZone::system());
    let detail = |path: &Path| {
        let time = chats::modified(path).map(|time| {
            time.to_zoned_datetime(zone.clone())
                .strftime("%F %R")
                .to_string()
        });
        let owner = path
            .parent()
            .and_then(Path::file_name)
            .filter(|_| places.cards.is_empty())
            .unwrap_or_default();
        let parts = [
            time.unwrap_or_default(),
            owner.to_string_lossy().into(),
            mark_among(places.chat.as_slice())(path),
        ];
        parts
            .into_iter()
            .filter(|part| !part.is_empty())
            .collect::<Vec<_>>()
            .join("  ")
    };
    let mut entries = entries(
        app.sources.selection.catalog().chats(&app.sources.scene)?,
        detail,
        open_chat,
    );
    entries.push(MenuEntry::new("A new chat", |app| {
        open_scene(app, app.sources.selection.with_chat(None))
    }));
    offer(app, "Open a chat", entries)
}

pub fn persona(app: &mut App) -> Outcome {
    let become_one = |app: &mut App, persona: Option<String>, user: Option<String>| {
        let mut selection = app.sources.selection.clone();
        (selection.files.persona, selection.files.user) = (persona, user);
        open_scene(app, selection)
    };
    let present = app.sources.scene.scene.profile.persona.clone();
    let stored =
        app.sources
            .selection
            .catalog()
            .personas()?
            .into_iter()
            .map(|(avatar, persona)| {
                let is_open =
                    (&persona.name, &persona.description) == (&present.name, &present.description);
                MenuEntry::new(persona.name, move |app| {
                    become_one(app, Some(avatar.clone()), None)
                })
                .detail(if is_open { OPEN } else { "" })
                .help(if privacy::is_on(app) {
                    String::new()
                } else {
                    persona.description.replace(['\r', '\n'], " ")
                })
            });
    let typed = MenuEntry::new("Just another name…", move |app| {
        let rename = move |app: &mut App, typed: &str| {
            become_one(
                app,
                app.sources.selection.files.persona.clone(),
                Some(crate::tui::dialog::form::name(typed)?),
            )
        };
        app.open(Input::new("The user's name", app.sources.scene.scene.user(), rename).value())
    });
    let automatic = MenuEntry::new("The one that goes with this chat", move |app| {
        become_one(app, None, None)
    });
    offer(
        app,
        "Be which persona?",
        stored.chain([automatic, typed]).collect(),
    )
}

pub fn lorebooks(app: &mut App) -> Outcome {
    fn is_named(given: &Path, path: &Path) -> bool {
        path.ends_with(given)
            || path.file_stem() == Some(given.as_os_str())
            || key(given) == key(path)
    }
    fn toggle(app: &mut App, path: &Path) -> Outcome {
        let mut selection = app.sources.selection.clone();
        let (books, before) = (
            &mut selection.files.lorebooks,
            app.sources.selection.files.lorebooks.len(),
        );
        books.retain(|given| !is_named(given, path));
        books.extend((books.len() == before).then(|| path.to_owned()));
        open_scene(app, selection)
    }
    app.open(Menu::form("Further lorebooks", app, |app| {
        let (selection, scene) = (&app.sources.selection, &app.sources.scene.scene);
        let entry = |CatalogEntry { name, path }| {
            let is_added = selection
                .files
                .lorebooks
                .iter()
                .any(|given| is_named(given, &path));
            let is_linked = !is_added && scene.books.iter().any(|(_, book)| book.name == name);
            MenuEntry::new(format!("{} {name}", check_box(is_added)), move |app| {
                toggle(app, &path)
            })
            .detail(if is_linked {
                "in use already, through a link"
            } else {
                ""
            })
        };
        selection
            .catalog()
            .lorebooks()
            .unwrap_or_default()
            .into_iter()
            .map(entry)
            .chain([another_file(toggle)])
            .collect()
    }))
}

pub fn tavern(app: &mut App) -> Outcome {
    fn enter(app: &mut App, folder: PathBuf) -> Outcome {
        let mut selection = app.sources.selection.without_user();
        selection.files.tavern = Some(folder);
        open_scene(app, selection)
    }
    let present = app
        .sources
        .selection
        .files
        .tavern
        .as_deref()
        .map(key)
        .map(PathBuf::from);
    // From one user's folder, the others are a step up.
    let install = present
        .as_deref()
        .and_then(Path::parent)
        .filter(|data| tavern_users(data).len() > 1);
    let suggested = install
        .or(present.as_deref())
        .map_or(String::new(), |folder| folder.display().to_string());
    ask_path(
        app,
        "SillyTavern's folder, or a user's in it",
        &suggested,
        |app: &mut App, folder: &Path| {
            if tavern_users(folder).len() > 1 {
                opening::ask_which_user(app, folder, enter)
            } else {
                enter(app, folder.into())
            }
        },
    )
}

/// Newest first, without the one that is open.
fn earlier_scenes(app: &App) -> Result<Vec<RecentScene>, Refusal> {
    let selection = &app.sources.selection;
    let (mut scenes, open) = (
        bookmarks::recent(&selection.folders)?,
        selection
            .catalog()
            .as_recent(&app.sources.scene, String::new()),
    );
    scenes.retain(|scene| open.as_ref().is_none_or(|open| !scene.is_same_chat(open)));
    if scenes.is_empty() {
        return Err(Refusal(format!(
            "no other scene has been open yet; {} opens one",
            app.key_for("open")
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
    let entry = |scene: RecentScene| {
        let chat = scene
            .chat
            .as_deref()
            .map_or("a new chat".to_owned(), |chat| stem(Path::new(chat)));
        let label = if scene.title.is_empty() {
            chat
        } else {
            format!("{}: {chat}", scene.title)
        };
        let preset = stem(Path::new(&scene.preset));
        MenuEntry::new(label, move |app| return_to(app, &scene)).detail(preset)
    };
    app.open(Menu::list(
        "Recent scenes",
        earlier_scenes(app)?.into_iter().map(entry).collect(),
    ))
}
