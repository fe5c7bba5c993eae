//! Loads a scene from its files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use percent_encoding::percent_decode_str;

use super::chats::{self, GROUP_CHATS};
use super::file::UnsavedFields;
use super::packs;
use crate::formats::sillytavern::{
    AttachmentReader, GroupFile, read_chat, read_group, read_lorebook,
};
use crate::formats::tavernai::PackCard;
use crate::formats::{Decoded, markdown, tools};
use crate::model::{
    BookScope, Chat, Diagnostic, Group, Lorebook, Participation, ProblemCode, Profile, Role, Scene,
    Tool,
};
use crate::reply_order::{MemberTurn, Round, TurnReason};
use crate::store::config::ModelTable;
use crate::store::files::{self, FileError, read_text, stem};
use crate::store::tavern::TavernFolder;
use crate::store::trial::Trial;

const SAMPLE_CHAT: &str = include_str!("../../../presets/sample-chat.json");

#[derive(Clone, Debug, Default)]
pub struct SceneFiles {
    pub tavern: Option<PathBuf>,
    pub cards: Vec<PathBuf>,
    /// Cards' context switches, by name or key. A later one wins.
    pub context: Vec<(String, bool)>,
    pub group: Option<PathBuf>,
    /// The settings for several cards that have no group's file.
    pub loose_group: Option<Group>,
    pub speaker: Option<String>,
    pub chat: Option<PathBuf>,
    /// With no chat, use the built-in one.
    pub sample_chat: bool,
    pub lorebooks: Vec<PathBuf>,
    pub tools: Vec<PathBuf>,
    pub persona: Option<String>,
    pub user: Option<String>,
    /// A name, or a path.
    pub tokenizer: Option<PathBuf>,
    pub models: ModelTable,
    /// Slots whose values are in files.
    pub slots: Vec<(String, PathBuf)>,
    pub trial: Trial,
    pub unsaved: UnsavedFields,
}

/// Where the parts of a scene were found.
#[derive(Clone, Debug, Default)]
pub struct ScenePaths {
    /// One for each of the scene's cards.
    pub cards: Vec<PathBuf>,
    /// For each of them, what `--manager` calls its tree. A pack's card may have none.
    pub managers: Vec<Option<String>>,
    pub group: Option<PathBuf>,
    pub chat: Option<PathBuf>,
}

pub struct LoadedScene {
    pub scene: Scene,
    pub notices: Vec<Diagnostic>,
    /// Every file that it was read from, or would have been.
    pub paths: Vec<PathBuf>,
    pub places: ScenePaths,
    /// The chat as its file has it, without the trial.
    pub stored_chat: Arc<Chat>,
    /// In a group, who replies and why.
    pub round: Round,
    tavern: TavernFolder,
    /// Those of the notices that depend on who speaks.
    turn_notices: Vec<Diagnostic>,
}

struct SceneLoader<'a> {
    files: &'a SceneFiles,
    tavern: &'a TavernFolder,
    notices: Vec<Diagnostic>,
    paths: Vec<PathBuf>,
    places: ScenePaths,
}

pub fn load(
    files: &SceneFiles,
    tavern: &TavernFolder,
    staging: &Scene,
) -> Result<LoadedScene, FileError> {
    let mut loader = SceneLoader::new(files, tavern);
    loader.paths.extend(tavern.folder("settings.json"));
    let mut scene = staging.clone();
    scene.connection.models = Arc::new(super::tokenizers::load(
        files.tokenizer.as_deref(),
        &files.models,
        tavern,
        &mut loader.paths,
    )?);
    let group = files
        .group
        .as_deref()
        .map(|given| loader.group(given))
        .transpose()?;
    for PackCard {
        card,
        casting,
        manager,
    } in loader.cards(group.as_ref())?
    {
        loader.places.managers.push(manager);
        scene
            .characters
            .participation
            .extend((casting != Participation::default()).then(|| (card.key.clone(), casting)));
        scene.characters.cards.push(Arc::new(card));
    }
    let partner = group.as_ref().map(|file| file.id.clone()).or(scene
        .characters
        .cards
        .first()
        .map(|card| card.key.clone()));
    let loose = (scene.characters.cards.len() > 1).then(|| {
        let silent = scene
            .characters
            .participation
            .iter()
            .filter(|(_, casting)| !casting.replies)
            .map(|(key, _)| key.clone());
        files.loose_group.clone().unwrap_or_else(|| Group {
            muted: silent.collect(),
            ..Group::of_loose_cards()
        })
    });
    scene.characters.group = group.map(|file| file.group).or(loose);

    let mut chat = loader.chat(&scene)?;
    let profile = loader.profile(&chat, &partner.unwrap_or_default())?;
    if profile.user_at_opening.is_some()
        && chat.messages.len() == 1
        && !chat.metadata.tainted
        && scene.characters.group.is_none()
    {
        // SillyTavern greets the new persona afresh.
        chat.messages.clear();
    }
    scene.profile = Arc::new(profile);
    if let Some(name) = &files.user {
        let profile = Arc::make_mut(&mut scene.profile);
        (profile.persona.name, profile.user_at_opening) = (name.clone(), None);
    }
    scene.characters.speaker = files
        .speaker
        .as_deref()
        .map_or(Ok(0), |name| find_card(&scene, name, "--speaker"))?;
    for message in chat
        .messages
        .iter_mut()
        .filter(|message| message.name.is_empty() && message.role != Role::System)
    {
        message.name = if message.role == Role::User {
            scene.user()
        } else {
            scene.character()
        }
        .to_owned();
    }
    for (name, is_on) in &files.context {
        let key = scene.characters.cards[find_card(&scene, name, "--out-of-context")?]
            .key
            .clone();
        scene
            .characters
            .participation
            .entry(key)
            .or_default()
            .in_context = *is_on;
    }
    for path in &files.tools {
        let added = tools::read(&read_text(loader.follow(path.clone()))?.text)
            .map_err(FileError::of(path))?;
        scene.turn.tools = Tool::joined(&scene.turn.tools, &Arc::new(added));
    }
    for (slot, path) in &files.slots {
        scene.turn.slots.insert(
            slot.clone(),
            markdown::read(&read_text(loader.follow(path.clone()))?),
        );
    }
    let SceneLoader {
        notices,
        paths,
        places,
        ..
    } = loader;
    let (stored_chat, tavern) = (Arc::new(chat), tavern.clone());
    let mut loaded = LoadedScene {
        scene,
        notices,
        paths,
        places,
        stored_chat,
        tavern,
        round: Round::default(),
        turn_notices: Vec::new(),
    };
    loaded.restage(files).map(|()| loaded)
}

/// By the name on it, or by its file's. `flag` is what asked for it.
fn find_card(scene: &Scene, name: &str, flag: &str) -> Result<usize, FileError> {
    let cards = || scene.characters.cards.iter();
    cards()
        .position(|card| card.name == name)
        .or(cards().position(|card| card.key == name))
        .ok_or_else(|| {
            let names: Vec<&str> = cards().map(|card| card.name.as_str()).collect();
            FileError::new(
                flag.as_ref(),
                format!("no card is named \"{name}\"; there are {names:?}"),
            )
        })
}

impl LoadedScene {
    /// Lays the trial over the chat, and works out who speaks and so which lorebooks count. Only those are read again.
    pub fn restage(&mut self, files: &SceneFiles) -> Result<(), FileError> {
        let (scene, trial) = (&mut self.scene, &files.trial);
        let greeter = scene
            .characters
            .cards
            .first()
            .filter(|_| scene.characters.group.is_none())
            .map(|card| &**card);
        scene.chat = if trial.is_empty() {
            self.stored_chat.clone()
        } else {
            Arc::new(trial.applied_to(&self.stored_chat, greeter))
        };
        let waiting: Vec<MemberTurn> = trial
            .waiting
            .iter()
            .filter(|turn| turn.member < scene.characters.cards.len())
            .cloned()
            .collect();
        self.round = match &files.speaker {
            _ if scene.characters.group.is_none() => Round::default(),
            Some(name) => Round::given(
                &scene.characters,
                vec![MemberTurn {
                    member: find_card(scene, name, "--speaker")?,
                    why: TurnReason::Forced,
                }],
            ),
            None if !waiting.is_empty() => Round::given(&scene.characters, waiting),
            None => Round::draw(scene),
        };
        let unmuted = scene
            .characters
            .cards
            .iter()
            .position(|card| !scene.characters.is_muted(card));
        scene.characters.speaker = self
            .round
            .turns
            .first()
            .map(|turn| turn.member)
            .or(unmuted)
            .unwrap_or(0);

        let mut loader = SceneLoader::new(files, &self.tavern);
        if let Some(first) = self
            .round
            .silent
            .get(scene.characters.speaker)
            .filter(|_| self.round.turns.is_empty())
        {
            let name = scene.character();
            let message = format!(
                "nobody would reply ({}); this is the request if {name} were made to",
                first.why
            );
            loader
                .notices
                .push(Diagnostic::new(ProblemCode::NoSpeaker, message));
        }
        scene.books = loader.books(scene)?;
        self.notices
            .retain(|notice| !self.turn_notices.contains(notice));
        self.notices.extend(loader.notices.iter().cloned());
        self.turn_notices = loader.notices;
        loader.paths.retain(|path| !self.paths.contains(path));
        self.paths.extend(loader.paths);
        Ok(())
    }

    /// Who answers and why, where the group's rules chose.
    pub fn speaker_note(&self) -> Option<String> {
        let turn = self
            .round
            .turns
            .first()
            .filter(|turn| turn.why != TurnReason::Forced)?;
        Some(format!("{} replies: {}", self.scene.character(), turn.why))
    }
}

impl<'a> SceneLoader<'a> {
    fn new(files: &'a SceneFiles, tavern: &'a TavernFolder) -> Self {
        Self {
            files,
            tavern,
            notices: Vec::new(),
            paths: Vec::new(),
            places: ScenePaths::default(),
        }
    }

    fn follow(&mut self, path: PathBuf) -> &Path {
        self.paths.push_mut(path)
    }

    fn group(&mut self, given: &Path) -> Result<GroupFile, FileError> {
        let path = self.tavern.find_group(given)?;
        self.places.group = Some(path.clone());
        let bytes = self.files.unsaved.read(self.follow(path.clone()))?;
        Decoded::new(&bytes)
            .and_then(|file| read_group(&file.text))
            .map_err(FileError::of(&path))
    }

    fn cards(&mut self, group: Option<&GroupFile>) -> Result<Vec<PackCard>, FileError> {
        let mut paths = self
            .files
            .cards
            .iter()
            .map(|given| self.tavern.find_card(given))
            .collect::<Result<Vec<_>, _>>()?;
        if let Some((file, group_path)) = group.zip(self.places.group.as_deref()) {
            let given = std::mem::take(&mut paths);
            for member in &file.members {
                let stored = self.tavern.file("characters", member);
                let named = given
                    .iter()
                    .find(|path| stem(path) == stem(member.as_ref()))
                    .cloned();
                match named.or(stored.clone().filter(|path| path.exists())) {
                    Some(path) => paths.push(path),
                    None => {
                        let group = group_path.display();
                        let message = format!(
                            "{group}: the card of its member {member} is missing, so it is left out"
                        );
                        self.notices
                            .push(Diagnostic::new(ProblemCode::MissingFile, message));
                        self.paths.extend(stored);
                    }
                }
            }
            for stranger in given
                .iter()
                .filter(|path| file.position(&stem(path)).is_err())
            {
                let (card, group) = (stranger.display(), group_path.display());
                let message = format!("{card}: it is no member of {group}, so it is left out");
                self.notices
                    .push(Diagnostic::new(ProblemCode::Unsupported, message));
            }
            if paths.is_empty() {
                let message = format!(
                    "none of its members' cards was found ({}); add --tavern, or --card for each",
                    file.members.join(", ")
                );
                return Err(FileError::new(group_path, message));
            }
        }
        let mut cards = Vec::new();
        for path in paths {
            cards.extend(packs::read_cards(
                self.paths.push_mut(path.clone()),
                &self.files.unsaved,
                &mut self.notices,
            )?);
            self.places.cards.resize(cards.len(), path);
        }
        Ok(cards)
    }

    /// With the persona that was asked for, else the one that SillyTavern would take up for this chat and partner.
    fn profile(&self, chat: &Chat, partner: &str) -> Result<Profile, FileError> {
        let (settings, mut profile) = (&self.tavern.settings, self.tavern.settings.profile());
        let has_avatar = |avatar: &str| {
            self.tavern
                .file("User Avatars", avatar)
                .is_some_and(|path| path.exists())
        };
        if let Some(name) = &self.files.persona {
            let found = settings
                .personas()
                .find(|(avatar, persona)| [avatar, &persona.name].contains(&name));
            let absent = || {
                let names: Vec<String> = settings
                    .personas()
                    .map(|(_, persona)| persona.name)
                    .collect();
                let message =
                    format!("the --tavern folder has no persona \"{name}\"; there are {names:?}");
                FileError::new("--persona".as_ref(), message)
            };
            profile.persona = found.ok_or_else(absent)?.1;
        } else if let Some(persona) =
            settings.persona_for(chat.metadata.persona.as_deref(), partner, has_avatar)
        {
            profile.user_at_opening = Some(std::mem::replace(&mut profile.persona, persona).name);
        } else if self.files.tavern.is_none() {
            let last = chat
                .messages
                .iter()
                .rfind(|message| message.role == Role::User && !message.name.is_empty());
            let name = chat
                .user
                .clone()
                .or(last.map(|message| message.name.clone()));
            profile.persona.name = name.unwrap_or(profile.persona.name);
        }
        Ok(profile)
    }

    fn chat(&mut self, scene: &Scene) -> Result<Chat, FileError> {
        let folder = match scene.characters.cards.first() {
            Some(card) if scene.characters.group.is_none() => format!("chats/{}", card.key),
            _ => GROUP_CHATS.to_owned(),
        };
        let (path, text) = match &self.files.chat {
            Some(given) => {
                let unowned = "there is no such file, and no one card or group has a chat of that name; \
                    add --card or --group, or see `promptree chat list`";
                let explained = |error| {
                    if scene.characters.cards.is_empty() {
                        FileError::new(given, unowned)
                    } else {
                        error
                    }
                };
                let path = self.tavern.resolve(given, &folder).map_err(explained)?;
                if let Some(chat) = packs::packed_chat(self.follow(path.clone()))? {
                    return Ok(chat);
                }
                self.places.chat = Some(path.clone());
                let bytes = self.files.unsaved.read(&path)?;
                let (file, _) = chats::decode(&bytes).map_err(FileError::of(&path))?;
                (path, file.text)
            }
            None if self.files.sample_chat => ("sample".into(), SAMPLE_CHAT.to_owned()),
            None => {
                return Ok(Chat {
                    name: "new".to_owned(),
                    ..Chat::default()
                });
            }
        };
        let mut missing = Vec::new();
        let mut fetch = |url: &str| {
            let path = self
                .tavern
                .file("", &percent_decode_str(url).decode_utf8_lossy())
                .filter(|path| path.is_file());
            let bytes = path.and_then(|path| files::read(&path).ok());
            missing.extend(bytes.is_none().then(|| url.to_owned()));
            bytes
        };
        let attachments = &mut AttachmentReader {
            fetch: &mut fetch,
            is_gallery: self.tavern.settings.shows_galleries(),
        };
        let (chat, notices) = read_chat(
            &text,
            &stem(&path),
            scene.characters.group.is_some(),
            attachments,
        )
        .map_err(FileError::of(&path))?;
        self.notices.extend(chats::naming(&path, notices));
        let left_out = |url: String| {
            format!("the chat's attachment {url} is left out: it is not in the --tavern folder")
        };
        self.notices.extend(
            missing
                .into_iter()
                .map(|url| Diagnostic::new(ProblemCode::MissingFile, left_out(url))),
        );
        Ok(chat)
    }

    fn book(&mut self, path: PathBuf) -> Result<Arc<Lorebook>, FileError> {
        read_lorebook(&read_text(self.follow(path.clone()))?.text, &stem(&path))
            .map(Arc::new)
            .map_err(FileError::of(&path))
    }

    fn books(&mut self, scene: &Scene) -> Result<Vec<(BookScope, Arc<Lorebook>)>, FileError> {
        let mut books = Vec::new();
        for given in &self.files.lorebooks {
            books.push((
                BookScope::Global,
                self.book(self.tavern.resolve(given, "worlds")?)?,
            ));
        }
        let settings = &self.tavern.settings;
        self.link(&mut books, BookScope::Global, settings.global_books(), None)?;
        self.link(
            &mut books,
            BookScope::Chat,
            scene.chat.metadata.lorebook.clone(),
            None,
        )?;
        self.link(
            &mut books,
            BookScope::Persona,
            scene.profile.persona.lorebook.clone(),
            None,
        )?;
        if let Some(card) = scene.card() {
            let own = card
                .linked_book
                .clone()
                .or(card.embedded_book.as_ref().map(|_| String::new()));
            self.link(
                &mut books,
                BookScope::Character,
                own,
                card.embedded_book.as_ref(),
            )?;
            self.link(
                &mut books,
                BookScope::Character,
                settings.extra_books(&card.key),
                None,
            )?;
        }
        Ok(books)
    }

    /// Adds books by name, once each. `embedded` serves where there is no file.
    fn link(
        &mut self,
        books: &mut Vec<(BookScope, Arc<Lorebook>)>,
        scope: BookScope,
        names: impl IntoIterator<Item = String>,
        embedded: Option<&Arc<Lorebook>>,
    ) -> Result<(), FileError> {
        for name in names {
            match (
                self.tavern.file("worlds", &format!("{name}.json")),
                embedded,
            ) {
                _ if books.iter().any(|(_, book)| book.name == name) => {}
                (Some(path), _) if path.is_file() => books.push((scope, self.book(path)?)),
                (_, Some(book)) => books.push((scope, book.clone())),
                (path, None) => {
                    self.paths.extend(path);
                    let message = format!(
                        "the lorebook \"{name}\" is linked but was not found; add --tavern or --lorebook"
                    );
                    self.notices
                        .push(Diagnostic::new(ProblemCode::MissingFile, message));
                }
            }
        }
        Ok(())
    }
}
