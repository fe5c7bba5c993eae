//! The form for a group: its members, its settings, and who replies next. Each change is saved to its file at once.

use std::path::{Path, PathBuf};

use super::cards::{self, note_saved, undo_entry};
use crate::formats::sillytavern::GroupFile;
use crate::model::{CardField, Group, Refusal};
use crate::store::cards::{load_group, save_group};
use crate::store::chats::save_scenario;
use crate::store::stem;
use crate::tui::app::{App, Outcome};
use crate::tui::chat::trials;
use crate::tui::dialog::form::{check_box, next_of, on_or_off, typed};
use crate::tui::dialog::{Menu, MenuEntry};
use crate::tui::library::{opening, pickers};

pub fn open(app: &mut App) -> Outcome {
    let title = match &app.sources.scene.places.group {
        _ if app.sources.scene.scene.characters.cards.is_empty() => return pickers::group(app),
        Some(path) => format!(
            "Group: each change is saved to {}",
            path.file_name().unwrap_or_default().display()
        ),
        None => "Group (for the preview only)".to_owned(),
    };
    app.open(Menu::form(title, app, entries))
}

/// With no file, the cards that are open stand for its members.
fn present(app: &App) -> Result<GroupFile, Refusal> {
    let loaded = &app.sources.scene;
    let loose = || GroupFile {
        group: loaded
            .scene
            .characters
            .group
            .clone()
            .unwrap_or_else(Group::of_loose_cards),
        members: loose_members(app),
        ..GroupFile::default()
    };
    Ok(loaded
        .places
        .group
        .as_deref()
        .map_or_else(|| Ok(loose()), load_group)?)
}

/// The open cards as a group's members, which go by file name. A pack's card has no file, so it gets a made-up name.
fn loose_members(app: &App) -> Vec<String> {
    let loaded = &app.sources.scene;
    let mut members = Vec::new();
    for (index, card) in loaded.scene.characters.cards.iter().enumerate() {
        if cards::is_in_pack(app, index) {
            members.push(format!("{}.card", card.key));
        } else {
            members.push(loaded.places.cards[index].to_string_lossy().into_owned());
        }
    }
    members
}

/// The files that give these members, in this order. A pack gives all of its cards at once.
fn card_files(app: &App, members: &[String]) -> Result<Vec<PathBuf>, Refusal> {
    let open = loose_members(app);
    let paths = &app.sources.scene.places.cards;

    let mut files = Vec::new();
    let mut given = Vec::new();
    for member in members {
        let Some(index) = open.iter().position(|known| known == member) else {
            files.push(PathBuf::from(member));
            given.push(member);
            continue;
        };
        if !cards::is_in_pack(app, index) {
            files.push(paths[index].clone());
            given.push(member);
        } else if !files.contains(&paths[index]) {
            files.push(paths[index].clone());
            let in_pack = (0..open.len()).filter(|&other| paths[other] == paths[index]);
            given.extend(in_pack.map(|other| &open[other]));
        }
    }

    if !given.into_iter().eq(members) {
        return Err(Refusal::new(
            "a pack's cards stay together and in its order; mute one instead",
        ));
    }
    Ok(files)
}

fn change(app: &mut App, edit: impl FnOnce(&mut GroupFile) -> Outcome) -> Outcome {
    app.sources.selection.files.trial.waiting.clear();
    if let Some(path) = &app.sources.scene.places.group {
        return note_saved(app, save_group(path, edit)?);
    }
    let mut file = present(app)?;
    edit(&mut file)?;

    let mut selection = app.sources.selection.clone();
    if file.members != loose_members(app) {
        // Once cards are named, a pack no longer gives its chat unasked.
        selection.pin_scene()?;
        selection.files.cards = card_files(app, &file.members)?;
    }
    if let Some(chat) = &app.sources.scene.places.chat {
        selection.files.chat = Some(chat.clone());
    }
    selection.files.loose_group = Some(file.group);
    opening::open_scene(app, selection)
}

fn set(app: &mut App, edit: impl FnOnce(&mut Group)) -> Outcome {
    change(app, |file| {
        edit(&mut file.group);
        Ok(())
    })
}

fn force(app: &mut App, key: Option<String>) -> Outcome {
    app.sources.selection.files.speaker = key;
    app.sources.restage();
    Ok(())
}

fn add(app: &mut App, card: &Path) -> Outcome {
    if app.sources.scene.places.group.is_none() {
        return change(app, |file| file.add(&card.to_string_lossy()));
    }
    let name = app.sources.selection.member_file(card)?;
    if app.sources.selection.files.tavern.is_none() {
        app.sources.selection.files.cards.push(card.to_owned());
    }
    change(app, |file| file.add(&name))
}

fn member(app: &App, group: &Group, place: usize, file: &str) -> MenuEntry {
    let (loaded, key) = (&app.sources.scene, stem(Path::new(file)));
    let index = loaded
        .scene
        .characters
        .cards
        .iter()
        .position(|card| card.key == key);
    let (name, is_muted) = (
        index
            .map_or(file, |index| &loaded.scene.characters.cards[index].name)
            .to_owned(),
        group.muted.contains(&key),
    );
    let replying = loaded
        .round
        .turns
        .iter()
        .zip(1..)
        .map(|(turn, place): (_, usize)| (turn, format!("{place}.")));
    let mut turns = replying.chain(
        loaded
            .round
            .silent
            .iter()
            .map(|turn| (turn, "- ".to_owned())),
    );
    let verdict = turns
        .find(|(turn, _)| Some(turn.member) == index)
        .map(|(turn, place)| format!("{place} {}", turn.why));
    let edit = move |edit: fn(&mut GroupFile, &str, usize) -> Outcome| {
        let key = key.clone();
        move |app: &mut App| change(app, |file| edit(file, &key, place))
    };
    let mute = if is_muted {
        edit(|file, key, _| file.mute(key, false))
    } else {
        edit(|file, key, _| file.mute(key, true))
    };
    let (label, switch) = (format!("{} {name}", check_box(!is_muted)), mute.clone());
    let choose = move |app: &mut App| {
        let remove = edit(|file, key, _| file.remove(key));
        let own = index.into_iter().flat_map(|index| {
            [
                MenuEntry::new("Force to speak", move |app| {
                    force(
                        app,
                        app.sources
                            .scene
                            .scene
                            .characters
                            .cards
                            .get(index)
                            .map(|card| card.key.clone()),
                    )
                }),
                MenuEntry::new("Edit the card", move |app| {
                    cards::open_at(app, index, CardField::Description)
                }),
            ]
        });
        let entries = own.chain([
            MenuEntry::new(if is_muted { "Unmute" } else { "Mute" }, mute.clone()),
            MenuEntry::new(
                "Move up",
                edit(|file, key, place| file.shift(key, place.saturating_sub(1))),
            ),
            MenuEntry::new(
                "Move down",
                edit(|file, key, place| file.shift(key, place + 1)),
            ),
            MenuEntry::new("Remove from the group", move |app| {
                // These name members, and would not load without this one.
                let files = &mut app.sources.selection.files;
                (files.speaker, files.context) = Default::default();
                remove(app)
            }),
        ]);
        app.open(Menu::list(&name, entries.collect()))
    };
    MenuEntry::new(label, choose)
        .detail(verdict.unwrap_or_else(|| if index.is_none() { "its card is missing" } else { "" }.to_owned()))
        .help("Space mutes and unmutes. Enter forces it to speak, moves it, removes it or edits its card.")
        .switch(switch)
}

fn set_scenario(app: &mut App, text: &str) -> Outcome {
    let absent = Refusal::new("a scenario override is kept in the chat; open a chat's file first");
    let (chat, in_group) = (
        app.sources.scene.places.chat.as_deref().ok_or(absent)?,
        app.sources.scene.places.group.is_some(),
    );
    note_saved(app, save_scenario(chat, in_group, text)?)
}

fn entries(app: &App) -> Vec<MenuEntry> {
    let Ok(GroupFile { group, members, .. }) = present(app) else {
        return undo_entry(app).into_iter().collect();
    };
    let mut entries: Vec<MenuEntry> = members
        .iter()
        .enumerate()
        .map(|(place, file)| member(app, &group, place, file))
        .collect();
    entries.push(MenuEntry::new("Add a member", |app| {
        pickers::choose_card(app, "Add which card?", None, add)
    }));
    let scene = &app.sources.scene.scene;
    if scene.characters.group.is_some() {
        let around = "each member's part of a joined field. {{char}} is the member, and <FIELDNAME> the field.";
        entries.extend([
            MenuEntry::new("Reply strategy", |app| set(app, |group| group.strategy = next_of(group.strategy)))
                .detail(group.strategy)
                .help("natural: by mentions, then talkativeness. list: all in turn. manual: only when forced. pooled: one who has not spoken yet."),
            MenuEntry::new("Self-responses", |app| set(app, |group| group.allows_self_responses ^= true))
                .detail(on_or_off(group.allows_self_responses))
                .help("In natural order, whether a member may answer their own message."),
            MenuEntry::new("Cards", |app| set(app, |group| group.mode = next_of(group.mode)))
                .detail(group.mode)
                .help("swap: only the speaker's card is sent. join: the unmuted members' cards, as one."),
            typed("Join prefix", &group.prefix, &format!("Goes before {around}"), true, |app, typed| {
                set(app, |group| typed.clone_into(&mut group.prefix))
            }),
            typed("Join suffix", &group.suffix, &format!("Goes after {around}"), true, |app, typed| {
                set(app, |group| typed.clone_into(&mut group.suffix))
            }),
        ]);
    }
    let scenario = scene
        .chat
        .metadata
        .fields
        .get(&CardField::Scenario)
        .map_or("", String::as_str);
    let help =
        "Replaces the cards' scenarios. It is saved in the chat's first line, and empty ends it.";
    entries.push(typed(
        "Scenario override",
        scenario,
        help,
        true,
        set_scenario,
    ));
    if scene.characters.group.is_some() {
        entries.push(
            MenuEntry::new("Step to the next speaker", trials::next_speaker).help(trials::STEPPING),
        );
        entries.push(
            MenuEntry::new("Draw again", super::options::roll)
                .detail(format!("seed {}", scene.seed)),
        );
    }
    let forced = app.sources.selection.files.speaker.as_ref();
    entries.extend(
        forced.map(|name| {
            MenuEntry::new("Stop forcing a speaker", |app| force(app, None)).detail(name)
        }),
    );
    entries.extend(undo_entry(app));
    entries
}
