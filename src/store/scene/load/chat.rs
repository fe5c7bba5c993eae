//! Loads a scene's chat, and the persona that the user has in it.

use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

use super::SceneLoader;
use crate::formats::sillytavern::{AttachmentReader, read_chat};
use crate::model::{Characters, Chat, Persona, ProblemCode, Profile, Role, Scene};
use crate::store::files::{self, FileError, stem};
use crate::store::scene::chats::{self, GROUP_CHATS};
use crate::store::scene::packs;
use crate::store::tavern::TavernFolder;

const SAMPLE_CHAT: &str = include_str!("../../../../presets/sample-chat.json");

impl SceneLoader<'_> {
    pub(super) fn load_chat(&mut self, characters: &Characters) -> Result<Chat, FileError> {
        let in_group = characters.group.is_some();
        let Some(given) = &self.files.chat else {
            if self.files.sample_chat {
                return self.parse_chat(SAMPLE_CHAT, "sample".as_ref(), in_group);
            }
            return Ok(Chat {
                name: "new".to_owned(),
                ..Chat::default()
            });
        };

        let path = self.find_chat(given, characters)?;
        self.follow(&path);
        if let Some(chat) = packs::packed_chat(&path)? {
            return Ok(chat);
        }

        let bytes = self.files.unsaved.read(&path)?;
        let (file, _) = chats::decode(&bytes).map_err(FileError::of(&path))?;
        self.places.chat = Some(path.clone());
        self.parse_chat(&file.text, &path, in_group)
    }

    fn find_chat(&self, given: &Path, characters: &Characters) -> Result<PathBuf, FileError> {
        let folder = match characters.cards.first() {
            Some(card) if characters.group.is_none() => format!("chats/{}", card.key),
            _ => GROUP_CHATS.to_owned(),
        };

        let found = self.tavern.resolve(given, &folder);
        if found.is_err() && characters.cards.is_empty() {
            let message = "there is no such file, and no one card or group has a chat of that name; \
                add --card or --group, or see `promptree chat list`";
            return Err(FileError::new(given, message));
        }
        found
    }

    fn parse_chat(&mut self, text: &str, path: &Path, in_group: bool) -> Result<Chat, FileError> {
        let mut missing = Vec::new();
        let mut fetch = |url: &str| {
            let bytes = read_attachment(self.tavern, url);
            if bytes.is_none() {
                missing.push(url.to_owned());
            }
            bytes
        };
        let mut attachments = AttachmentReader {
            fetch: &mut fetch,
            is_gallery: self.tavern.settings.shows_galleries(),
        };

        let read = read_chat(text, &stem(path), in_group, &mut attachments);
        let (chat, notices) = read.map_err(FileError::of(path))?;

        self.notices.extend(chats::naming(path, notices));
        for url in missing {
            let message = format!(
                "the chat's attachment {url} is left out: it is not in the --tavern folder"
            );
            self.notice(ProblemCode::MissingFile, message);
        }
        Ok(chat)
    }

    /// The user's settings, with the persona that was asked for, or else the one that SillyTavern would take up for
    /// this chat and partner.
    pub(super) fn load_profile(
        &self,
        chat: &mut Chat,
        characters: &Characters,
        partner: &str,
    ) -> Result<Profile, FileError> {
        let settings = &self.tavern.settings;
        let mut profile = settings.profile();
        let has_avatar = |avatar: &str| {
            self.tavern
                .file("User Avatars", avatar)
                .is_some_and(|path| path.exists())
        };

        if let Some(name) = &self.files.persona {
            profile.persona = self.find_persona(name)?;
        } else if let Some(persona) =
            settings.persona_for(chat.metadata.persona.as_deref(), partner, has_avatar)
        {
            profile.user_at_opening = Some(std::mem::replace(&mut profile.persona, persona).name);

            // SillyTavern greets the new persona afresh.
            if chat.messages.len() == 1 && !chat.metadata.tainted && characters.group.is_none() {
                chat.messages.clear();
            }
        } else if self.files.tavern.is_none()
            && let Some(name) = user_of(chat)
        {
            profile.persona.name = name;
        }

        if let Some(name) = &self.files.user {
            profile.persona.name = name.clone();
            profile.user_at_opening = None;
        }
        Ok(profile)
    }

    /// Finds a persona by its name, or by its avatar's file.
    fn find_persona(&self, wanted: &str) -> Result<Persona, FileError> {
        let mut names = Vec::new();
        for (avatar, persona) in self.tavern.settings.personas() {
            if avatar == wanted || persona.name == wanted {
                return Ok(persona);
            }
            names.push(persona.name);
        }

        let message =
            format!("the --tavern folder has no persona \"{wanted}\"; there are {names:?}");
        Err(FileError::new("--persona".as_ref(), message))
    }
}

fn read_attachment(tavern: &TavernFolder, url: &str) -> Option<Vec<u8>> {
    let path = tavern.file("", &percent_decode_str(url).decode_utf8_lossy())?;
    if !path.is_file() {
        return None;
    }
    files::read(&path).ok()
}

/// The user's name as the chat itself gives it.
fn user_of(chat: &Chat) -> Option<String> {
    if chat.user.is_some() {
        return chat.user.clone();
    }

    let last = chat
        .messages
        .iter()
        .rfind(|message| message.role == Role::User && !message.name.is_empty())?;
    Some(last.name.clone())
}

/// Gives the messages that name nobody the user's name or the character's.
pub(super) fn name_speakers(chat: &mut Chat, scene: &Scene) {
    for message in chat
        .messages
        .iter_mut()
        .filter(|message| message.name.is_empty())
    {
        match message.role {
            Role::System => {}
            Role::User => message.name = scene.user().to_owned(),
            _ => message.name = scene.character().to_owned(),
        }
    }
}
