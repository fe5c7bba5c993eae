//! The form for a group: its members, its settings, and who replies next.

use std::path::{Path, PathBuf};

use super::cards;
use crate::formats::sillytavern::GroupFile;
use crate::model::{CardField, Group, Refusal};
use crate::store::fields::{SceneField, SceneFileKind, group_fields, group_from, text_of};
use crate::store::stem;
use crate::tui::app::{App, Outcome};
use crate::tui::chat::trials;
use crate::tui::dialog::form::{check_box, next_of, on_or_off, typed};
use crate::tui::dialog::{Input, Menu, MenuEntry};
use crate::tui::library::{opening, pickers};
use crate::tui::saving::summary::file_name;
use crate::tui::saving::{scene_files, undo};

pub fn open(app: &mut App) -> Outcome {
    if app.sources.scene.scene.characters.cards.is_empty() {
        return pickers::group(app);
    }
    for (path, kind) in scene_files::in_scene(app) {
        if matches!(kind, SceneFileKind::Group | SceneFileKind::Chat { .. }) {
            // What cannot be changed says so when it is tried.
            _ = scene_files::open(app, &path, kind);
        }
    }

    let title = match &app.sources.scene.places.group {
        Some(path) => format!("Group: {}", file_name(path)),
        None => "Group (for the preview only)".to_owned(),
    };
    app.open(Menu::form(title, app, entries))
}

/// The group with its unsaved edits. With no file, the cards that are open stand for its members.
fn present(app: &App) -> GroupFile {
    let loaded = &app.sources.scene;
    if let Some(path) = &loaded.places.group
        && let Some(fields) = scene_files::fields_of(app, path)
    {
        return group_from(fields);
    }

    let group = loaded.scene.characters.group.clone();
    GroupFile {
        group: group.unwrap_or_else(Group::of_loose_cards),
        members: loose_members(app),
        ..GroupFile::default()
    }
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
    if let Some(path) = app.sources.scene.places.group.clone() {
        return scene_files::edit(app, &path, SceneFileKind::Group, |fields| {
            let mut file = group_from(fields);
            edit(&mut file)?;
            *fields = group_fields(&file);
            Ok(())
        });
    }

    let mut file = present(app);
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

fn ask_for_name(app: &mut App) -> Outcome {
    let help = match app.sources.selection.files.tavern {
        Some(_) => "It goes in SillyTavern's folder, and shows there once the page is reloaded.",
        None => {
            "It becomes a file in the working folder. A path that ends in .json puts it elsewhere."
        }
    };
    app.open(Input::new("A name for the group", "", save_as).help(help))
}

/// Gives the open cards a group's file, and goes on with that.
fn save_as(app: &mut App, name: &str) -> Outcome {
    let cards = app.sources.scene.places.cards.clone();
    if (0..cards.len()).any(|member| cards::is_in_pack(app, member)) {
        return Err(Refusal::new(
            "a group's members are files of their own, and a pack's cards are not",
        ));
    }

    let mut selection = app.sources.selection.clone();
    let path = selection.create_group(name, &cards, &present(app).group)?;
    selection.files.group = Some(path.clone());
    selection.files.loose_group = None;
    selection
        .files
        .chat
        .clone_from(&app.sources.scene.places.chat);
    // Without SillyTavern's folder, the members are found only among the cards that are given.
    if selection.files.tavern.is_some() {
        selection.files.cards.clear();
    }

    opening::open_scene(app, selection)?;
    app.say(format!("Saved the group as {}.", path.display()))
}

/// One line of the group's list of members.
#[derive(Clone)]
struct MemberRow {
    key: String,
    name: String,
    place: usize,
    /// Its index among the scene's cards, unless its card is missing.
    card: Option<usize>,
    is_muted: bool,
}

impl MemberRow {
    fn new(app: &App, group: &Group, place: usize, file: &str) -> Self {
        let cards = &app.sources.scene.scene.characters.cards;
        let key = stem(Path::new(file));
        let card = cards.iter().position(|card| card.key == key);

        Self {
            name: card.map_or(file, |index| &cards[index].name).to_owned(),
            is_muted: group.muted.contains(&key),
            key,
            place,
            card,
        }
    }

    fn entry(self, app: &App) -> MenuEntry {
        let label = format!("{} {}", check_box(!self.is_muted), self.name);
        let (verdict, switched) = (self.verdict(app), self.clone());

        MenuEntry::new(label, move |app| app.open(Menu::list(&self.name, self.choices(app))))
            .detail(verdict)
            .help("Space mutes and unmutes. Enter forces it to speak, moves it, removes it, or edits its card or talkativeness.")
            .switch(move |app| switched.toggle_muted(app))
    }

    /// When it replies and why, or why it does not.
    fn verdict(&self, app: &App) -> String {
        let Some(card) = self.card else {
            return "its card is missing".to_owned();
        };

        let round = &app.sources.scene.round;
        if let Some(place) = round.turns.iter().position(|turn| turn.member == card) {
            return format!("{}. {}", place + 1, round.turns[place].why);
        }
        match round.silent.iter().find(|turn| turn.member == card) {
            Some(turn) => format!("-  {}", turn.why),
            None => String::new(),
        }
    }

    fn choices(&self, app: &App) -> Vec<MenuEntry> {
        let choice = |label: &str, run: fn(&Self, &mut App) -> Outcome| {
            let row = self.clone();
            MenuEntry::new(label, move |app| run(&row, app))
        };

        let mut choices = Vec::new();
        if let Some(card) = self.card {
            choices.push(choice("Force to speak", |row, app| {
                force(app, Some(row.key.clone()))
            }));
            choices.push(MenuEntry::new("Edit the card", move |app| {
                cards::open_at(app, card, CardField::Description)
            }));
            choices.extend(cards::talkativeness_entry(app, card));
        }
        choices.extend([
            choice(
                if self.is_muted { "Unmute" } else { "Mute" },
                Self::toggle_muted,
            ),
            choice("Move up", |row, app| {
                row.move_to(app, row.place.saturating_sub(1))
            }),
            choice("Move down", |row, app| row.move_to(app, row.place + 1)),
            choice("Remove from the group", Self::remove),
        ]);
        choices
    }

    fn toggle_muted(&self, app: &mut App) -> Outcome {
        change(app, |file| file.mute(&self.key, !self.is_muted))
    }

    fn move_to(&self, app: &mut App, place: usize) -> Outcome {
        change(app, |file| file.shift(&self.key, place))
    }

    fn remove(&self, app: &mut App) -> Outcome {
        // These name members, and would not load without this one.
        app.sources.selection.files.speaker = None;
        app.sources.selection.files.context.clear();
        change(app, |file| file.remove(&self.key))
    }
}

fn entries(app: &App) -> Vec<MenuEntry> {
    let GroupFile { group, members, .. } = present(app);
    let scene = &app.sources.scene.scene;
    let is_group = scene.characters.group.is_some();

    let mut entries = Vec::new();
    for (place, file) in members.iter().enumerate() {
        entries.push(MemberRow::new(app, &group, place, file).entry(app));
    }
    entries.push(MenuEntry::new("Add a member", |app| {
        pickers::choose_card(app, "Add which card?", None, add)
    }));

    if is_group {
        entries.extend(setting_entries(&group));
    }
    entries.push(scenario_entry(app));
    if is_group {
        entries.push(
            MenuEntry::new("Step to the next speaker", trials::next_speaker).help(trials::STEPPING),
        );
        entries.push(
            MenuEntry::new("Draw again", super::options::roll)
                .detail(format!("seed {}", scene.seed)),
        );
    }

    if is_group && app.sources.scene.places.group.is_none() {
        entries.push(MenuEntry::new("Save as a group", ask_for_name).closing());
    }
    if let Some(name) = &app.sources.selection.files.speaker {
        entries.push(MenuEntry::new("Stop forcing a speaker", |app| force(app, None)).detail(name));
    }
    entries.extend(undo::entry(app));
    entries
}

fn setting_entries(group: &Group) -> [MenuEntry; 5] {
    const STRATEGIES: &str = "natural: by mentions, then talkativeness. list: all in turn. \
        manual: only when forced. pooled: one who has not spoken yet.";
    const MODES: &str =
        "swap: only the speaker's card is sent. join: the unmuted members' cards, as one.";
    const AROUND: &str =
        "each member's part of a joined field. {{char}} is the member, and <FIELDNAME> the field.";

    let next_strategy = |app: &mut App| set(app, |group| group.strategy = next_of(group.strategy));
    let toggle_self_responses =
        |app: &mut App| set(app, |group| group.allows_self_responses ^= true);
    let next_mode = |app: &mut App| set(app, |group| group.mode = next_of(group.mode));
    let set_prefix = |app: &mut App, text: &str| set(app, |group| group.prefix = text.to_owned());
    let set_suffix = |app: &mut App, text: &str| set(app, |group| group.suffix = text.to_owned());

    [
        MenuEntry::new("Reply strategy", next_strategy)
            .detail(group.strategy)
            .help(STRATEGIES),
        MenuEntry::new("Self-responses", toggle_self_responses)
            .detail(on_or_off(group.allows_self_responses))
            .help("In natural order, whether a member may answer their own message."),
        MenuEntry::new("Cards", next_mode)
            .detail(group.mode)
            .help(MODES),
        typed(
            "Join prefix",
            &group.prefix,
            &format!("Goes before {AROUND}"),
            true,
            set_prefix,
        ),
        typed(
            "Join suffix",
            &group.suffix,
            &format!("Goes after {AROUND}"),
            true,
            set_suffix,
        ),
    ]
}

fn scenario_entry(app: &App) -> MenuEntry {
    let chat = app.sources.scene.places.chat.as_ref();
    let scenario = match chat.and_then(|path| scene_files::fields_of(app, path)) {
        Some(fields) => text_of(fields, &SceneField::Scenario),
        None => "",
    };

    let help =
        "Replaces the cards' scenarios. It is saved in the chat's first line, and empty ends it.";
    typed("Scenario override", scenario, help, true, set_scenario)
}

fn set_scenario(app: &mut App, text: &str) -> Outcome {
    let places = &app.sources.scene.places;
    let Some(chat) = places.chat.clone() else {
        return Err(Refusal::new(
            "a scenario override is kept in the chat; open a chat's file first",
        ));
    };

    let in_group = places.group.is_some();
    scene_files::edit(app, &chat, SceneFileKind::Chat { in_group }, |fields| {
        fields.insert(SceneField::Scenario, text.into());
        Ok(())
    })
}
