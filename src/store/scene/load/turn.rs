//! The part of a scene that changes from turn to turn: the trial messages, who speaks, and so which lorebooks count.

use std::sync::Arc;

use super::characters::find_card;
use super::{LoadedScene, SceneFiles, SceneLoader};
use crate::model::{Chat, ProblemCode, Scene};
use crate::reply_order::{MemberTurn, Round, TurnReason};
use crate::store::files::FileError;
use crate::store::trial::Trial;

impl LoadedScene {
    /// Lays the trial over the chat, and works out who speaks. Only the lorebooks are read again.
    pub fn restage(&mut self, files: &SceneFiles) -> Result<(), FileError> {
        self.scene.chat = self.chat_with(&files.trial);
        self.round = round_of(&self.scene, files)?;
        self.scene.characters.speaker = self.first_speaker();

        let mut loader = SceneLoader::new(files, &self.tavern);
        if self.round.turns.is_empty()
            && let Some(silent) = self.round.silent.get(self.scene.characters.speaker)
        {
            let (reason, name) = (&silent.why, self.scene.character());
            let message = format!(
                "nobody would reply ({reason}); this is the request if {name} were made to"
            );
            loader.notice(ProblemCode::NoSpeaker, message);
        }
        let card = self.places.cards.get(self.scene.characters.speaker);
        self.scene.books = loader.load_lorebooks(&self.scene, card.map(AsRef::as_ref))?;
        self.places.books = loader.places.books;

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
        let turn = self.round.turns.first()?;
        if turn.why == TurnReason::Forced {
            return None;
        }
        Some(format!("{} replies: {}", self.scene.character(), turn.why))
    }

    fn chat_with(&self, trial: &Trial) -> Arc<Chat> {
        if trial.is_empty() {
            return self.stored_chat.clone();
        }

        let characters = &self.scene.characters;
        let greeter = match characters.cards.first() {
            Some(card) if characters.group.is_none() => Some(&**card),
            _ => None,
        };
        Arc::new(trial.applied_to(&self.stored_chat, greeter))
    }

    /// If nobody would reply, it is the first member who is not muted.
    fn first_speaker(&self) -> usize {
        if let Some(turn) = self.round.turns.first() {
            return turn.member;
        }

        let characters = &self.scene.characters;
        characters
            .cards
            .iter()
            .position(|card| !characters.is_muted(card))
            .unwrap_or(0)
    }
}

fn round_of(scene: &Scene, files: &SceneFiles) -> Result<Round, FileError> {
    let characters = &scene.characters;
    if characters.group.is_none() {
        return Ok(Round::default());
    }

    if let Some(name) = &files.speaker {
        let forced = MemberTurn {
            member: find_card(characters, name, "--speaker")?,
            why: TurnReason::Forced,
        };
        return Ok(Round::given(characters, vec![forced]));
    }

    let mut waiting = files.trial.waiting.clone();
    waiting.retain(|turn| turn.member < characters.cards.len());
    if waiting.is_empty() {
        Ok(Round::draw(scene))
    } else {
        Ok(Round::given(characters, waiting))
    }
}
