//! Loads a scene from its files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use percent_encoding::percent_decode_str;

use super::config::ModelTable;
use super::files::{self, FileError, read_text, stem};
use super::tavern::Tavern;
use crate::formats::tavern::{Attachments, GroupFile, read_card, read_chat, read_group, read_lorebook};
use crate::formats::{markdown, tools};
use crate::model::{BookScope, Card, Chat, Diagnostic, Generation, Group, Lorebook, Role, Scene, Tool};

const SAMPLE_CHAT: &str = include_str!("../../presets/sample-chat.json");

#[derive(Clone, Debug, Default)]
pub struct SceneFiles {
    pub tavern: Option<PathBuf>,
    pub cards: Vec<PathBuf>,
    /// Cards, by name, whose context switch is off.
    pub out_of_context: Vec<String>,
    pub group: Option<PathBuf>,
    pub speaker: Option<String>,
    pub chat: Option<PathBuf>,
    /// With no chat, use the built-in one.
    pub sample_chat: bool,
    pub lorebooks: Vec<PathBuf>,
    pub tools: Vec<PathBuf>,
    pub user: Option<String>,
    /// A name, or a path.
    pub tokenizer: Option<PathBuf>,
    pub models: ModelTable,
    /// Slots whose values are in files.
    pub slots: Vec<(String, PathBuf)>,
}

pub struct LoadedScene {
    pub scene: Scene,
    pub notices: Vec<Diagnostic>,
    /// Every file that it was read from, or would have been.
    pub paths: Vec<PathBuf>,
}

struct Loader<'a> {
    files: &'a SceneFiles,
    tavern: &'a Tavern,
    notices: Vec<Diagnostic>,
    paths: Vec<PathBuf>,
}

pub fn load(files: &SceneFiles, tavern: &Tavern, staging: &Scene) -> Result<LoadedScene, FileError> {
    let mut loader =
        Loader { files, tavern, notices: Vec::new(), paths: tavern.folder("settings.json").into_iter().collect() };
    let mut scene = staging.clone();
    scene.models = Arc::new(super::models::load(files.tokenizer.as_deref(), &files.models, tavern, &mut loader.paths)?);
    let group = files.group.as_deref().map(|given| loader.group(given)).transpose()?;
    scene.cards = loader.cards(group.as_ref())?;
    let partner = group
        .as_ref()
        .map(|(_, file)| file.id.clone())
        .or(scene.cards.first().map(|card| card.key.clone()))
        .unwrap_or_default();
    scene.group = group.map(|(_, file)| file.group).or((scene.cards.len() > 1).then(Group::default));

    let mut chat = loader.chat(&scene)?;
    let mut profile = tavern.settings.profile();
    let has_avatar = |avatar: &str| tavern.file("User Avatars", avatar).is_some_and(|path| path.exists());
    if let Some(persona) = tavern.settings.persona_for(chat.metadata.persona.as_deref(), &partner, has_avatar) {
        profile.user_at_opening = Some(std::mem::replace(&mut profile.persona, persona).name);
        if chat.messages.len() == 1 && !chat.metadata.tainted && scene.group.is_none() {
            // SillyTavern greets the new persona afresh.
            chat.messages.clear();
        }
    }
    let from_chat = chat.user.clone().or_else(|| {
        chat.messages
            .iter()
            .rfind(|message| message.role == Role::User && !message.name.is_empty())
            .map(|message| message.name.clone())
    });
    if let Some(name) = files.user.clone().or(from_chat.filter(|_| files.tavern.is_none())) {
        (profile.persona.name, profile.user_at_opening) = (name, None);
    }
    scene.profile = Arc::new(profile);
    scene.speaker = speaker(&scene, &chat, files.speaker.as_deref())?;
    for message in chat.messages.iter_mut().filter(|message| message.name.is_empty() && message.role != Role::System) {
        message.name = if message.role == Role::User { scene.user() } else { scene.character() }.to_owned();
    }
    scene.chat = Arc::new(chat);
    for name in &files.out_of_context {
        let card = scene.cards.iter().find(|card| [&card.name, &card.key].contains(&name));
        let card =
            card.ok_or_else(|| FileError::new("--out-of-context".as_ref(), format!("no card is named \"{name}\"")))?;
        scene.casting.entry(card.key.clone()).or_default().in_context = false;
    }
    scene.books = loader.books(&scene)?;
    for path in &files.tools {
        let added = tools::read(&read_text(loader.follow(path.clone()))?.text).map_err(FileError::of(path))?;
        scene.tools = Tool::joined(&scene.tools, &Arc::new(added));
    }
    for (slot, path) in &files.slots {
        scene.slots.insert(slot.clone(), markdown::read(&read_text(loader.follow(path.clone()))?));
    }
    Ok(LoadedScene { scene, notices: loader.notices, paths: loader.paths })
}

/// The one who is named; else the last to speak, where SillyTavern would choose so; else the first who is not muted.
fn speaker(scene: &Scene, chat: &Chat, named: Option<&str>) -> Result<usize, FileError> {
    let find = |name: &str| {
        scene.cards.iter().position(|card| card.name == name).or(scene.cards.iter().position(|card| card.key == name))
    };
    if let Some(name) = named {
        let names: Vec<&str> = scene.cards.iter().map(|card| card.name.as_str()).collect();
        return find(name).ok_or_else(|| {
            FileError::new("--speaker".as_ref(), format!("no card is named \"{name}\"; there are {names:?}"))
        });
    }
    let last = chat.messages.iter().rfind(|message| message.role == Role::Assistant && !message.hidden);
    let last = last
        .filter(|_| scene.generation != Generation::Normal)
        .and_then(|last| find(last.card.as_ref().unwrap_or(&last.name)));
    Ok(last.or(scene.cards.iter().position(|card| !scene.is_muted(card))).unwrap_or(0))
}

impl Loader<'_> {
    fn follow(&mut self, path: PathBuf) -> &Path {
        self.paths.push_mut(path)
    }

    fn group(&mut self, given: &Path) -> Result<(PathBuf, GroupFile), FileError> {
        let read =
            |path: PathBuf| Ok((path.clone(), read_group(&read_text(&path)?.text).map_err(FileError::of(&path))?));
        // A group's file is named by its id, so its name has to be looked for inside.
        let stored = self.tavern.folder("groups").into_iter().flat_map(|folder| files::entries(&folder));
        let mut named =
            stored.flat_map(read).filter(|(_, file): &(PathBuf, GroupFile)| Path::new(&file.group.name) == given);
        let group = read(self.tavern.resolve(given, "groups")).or_else(|error: FileError| named.next().ok_or(error))?;
        self.follow(group.0.clone());
        Ok(group)
    }

    fn cards(&mut self, group: Option<&(PathBuf, GroupFile)>) -> Result<Vec<Arc<Card>>, FileError> {
        let mut paths: Vec<PathBuf> =
            self.files.cards.iter().map(|given| self.tavern.resolve(given, "characters")).collect();
        if let Some((group_path, file)) = group {
            let given = std::mem::take(&mut paths);
            for member in &file.members {
                let stored = self.tavern.file("characters", member).filter(|path| path.exists());
                match given.iter().find(|path| stem(path) == stem(member.as_ref())).cloned().or(stored) {
                    Some(path) => paths.push(path),
                    None => self.notices.push(Diagnostic::warning(
                        "missing-file",
                        format!("the card of the group's member {member} is missing, so it is left out"),
                    )),
                }
            }
            if paths.is_empty() {
                return Err(FileError::new(
                    group_path,
                    "none of its members' cards was found; add --tavern, or --card for each",
                ));
            }
        }
        let mut read = |path: PathBuf| {
            read_card(&files::read(self.follow(path.clone()))?, &stem(&path))
                .map(Arc::new)
                .map_err(FileError::of(&path))
        };
        paths.into_iter().map(&mut read).collect()
    }

    fn chat(&mut self, scene: &Scene) -> Result<Chat, FileError> {
        let folder = match scene.cards.first() {
            Some(card) if scene.group.is_none() => format!("chats/{}", card.key),
            _ => "group chats".to_owned(),
        };
        let (path, text) = match &self.files.chat {
            Some(given) => {
                let path = self.tavern.resolve(given, &folder);
                (path.clone(), read_text(self.follow(path))?.text)
            }
            None if self.files.sample_chat => ("sample".into(), SAMPLE_CHAT.to_owned()),
            None => return Ok(Chat { name: "new".to_owned(), ..Chat::default() }),
        };
        let mut missing = Vec::new();
        let mut fetch = |url: &str| {
            let path = self.tavern.file("", &percent_decode_str(url).decode_utf8_lossy()).filter(|path| path.is_file());
            let bytes = path.and_then(|path| files::read(&path).ok());
            missing.extend(bytes.is_none().then(|| url.to_owned()));
            bytes
        };
        let attachments = &mut Attachments { fetch: &mut fetch, is_gallery: self.tavern.settings.shows_galleries() };
        let (chat, notices) =
            read_chat(&text, &stem(&path), scene.group.is_some(), attachments).map_err(FileError::of(&path))?;
        self.notices.extend(notices);
        let left_out =
            |url: String| format!("the chat's attachment {url} is left out: it is not in the --tavern folder");
        self.notices.extend(missing.into_iter().map(|url| Diagnostic::warning("missing-file", left_out(url))));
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
            books.push((BookScope::Global, self.book(self.tavern.resolve(given, "worlds"))?));
        }
        let settings = &self.tavern.settings;
        self.link(&mut books, BookScope::Global, settings.global_books(), None)?;
        self.link(&mut books, BookScope::Chat, scene.chat.metadata.lorebook.clone(), None)?;
        self.link(&mut books, BookScope::Persona, scene.profile.persona.lorebook.clone(), None)?;
        if let Some(card) = scene.card() {
            let own = card.linked_book.clone().or(card.embedded_book.as_ref().map(|_| String::new()));
            self.link(&mut books, BookScope::Character, own, card.embedded_book.as_ref())?;
            self.link(&mut books, BookScope::Character, settings.extra_books(&card.key), None)?;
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
            match (self.tavern.file("worlds", &format!("{name}.json")), embedded) {
                _ if books.iter().any(|(_, book)| book.name == name) => {}
                (Some(path), _) if path.is_file() => books.push((scope, self.book(path)?)),
                (_, Some(book)) => books.push((scope, book.clone())),
                (path, None) => {
                    self.paths.extend(path);
                    let message =
                        format!("the lorebook \"{name}\" is linked but was not found; add --tavern or --lorebook");
                    self.notices.push(Diagnostic::warning("missing-file", message));
                }
            }
        }
        Ok(())
    }
}
