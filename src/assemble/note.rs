//! The Author's Note: whether it is due, and what is sent around it.

use super::lore::Lore;
use super::run::Run;
use crate::model::{CardField, Inject, NoteSettings, PersonaPosition, Role, Source, Text, compat};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NotePlace {
    AfterMain,
    InChat,
    BeforeMain,
    Nowhere,
}

impl NotePlace {
    fn numbered(position: i64) -> Self {
        match position {
            0 => Self::AfterMain,
            1 => Self::InChat,
            2 => Self::BeforeMain,
            _ => Self::Nowhere,
        }
    }
}

pub struct Note {
    pub text: Text,
    pub place: NotePlace,
    pub depth: usize,
    pub role: Role,
}

/// `None` if this is not one of the note's turns.
pub fn due(run: &Run) -> Option<Note> {
    let (own, default) = (&run.scene.chat.metadata.note, &run.scene.profile.note);
    let interval = own.interval.or(default.interval).unwrap_or(1);
    let turns = run
        .macros
        .chat
        .iter()
        .filter(|turn| turn.message.role == Role::User)
        .count() as i64;
    if interval != 1 && (interval < 1 || turns == 0 || turns % interval != 0) {
        return None;
    }
    let written = own
        .text
        .as_deref()
        .or(default.text.as_deref())
        .unwrap_or("");
    let private = run
        .scene
        .card()
        .and_then(|card| run.scene.profile.character_notes.get(&card.key));
    let text = match private.filter(|private| private.in_use) {
        Some(private) if private.position == 1 => format!("{}\n{written}", private.text),
        Some(private) if private.position == 2 => format!("{written}\n{}", private.text),
        Some(private) => private.text.clone(),
        None => written.to_owned(),
    };
    let place = NotePlace::numbered(own.position.or(default.position).unwrap_or(1));
    let (depth, role) = (
        own.depth.or(default.depth).unwrap_or(compat::DEPTH),
        own.role.or(default.role).unwrap_or_default(),
    );
    Some(Note {
        text: Text::new(&text, Source::Note),
        place,
        depth,
        role,
    })
}

/// The chat's injects, which are placed as the note is.
pub fn injects<'a>(run: &Run<'a>) -> impl Iterator<Item = (&'a Inject, Note)> + use<'a> {
    let stored = if run.preset.quirks().chat_injects {
        &run.scene.chat.metadata.injects[..]
    } else {
        &[]
    };
    stored.iter().enumerate().filter_map(|(index, inject)| {
        let NoteSettings {
            text,
            position,
            depth,
            role,
            ..
        } = &inject.placing;
        let text = Text::new(
            text.as_deref().filter(|text| !text.is_empty())?,
            Source::Inject(index),
        );
        Some((
            inject,
            Note {
                text,
                place: NotePlace::numbered(position.unwrap_or(0)),
                depth: depth.unwrap_or(compat::DEPTH),
                role: role.unwrap_or_default(),
            },
        ))
    })
}

impl Note {
    pub fn is_relative(&self) -> bool {
        matches!(self.place, NotePlace::AfterMain | NotePlace::BeforeMain)
    }

    /// With the lore and the persona that are aimed at it.
    pub fn framed(mut self, run: &Run, lore: &Lore) -> Self {
        if !run.ledger.lore.is_empty() {
            let framed = Text::join([&lore.above_note, &self.text, &lore.below_note], "\n");
            let inner = framed.strip_prefix('\n').unwrap_or(&framed);
            self.text = framed.part(inner.strip_suffix('\n').unwrap_or(inner));
        }
        let persona = &run.scene.profile.persona;
        let description = Text::new(&persona.description, Source::Card(CardField::Persona));
        match persona.position {
            _ if description.is_empty() => {}
            PersonaPosition::AboveNote => self.text = Text::join([&description, &self.text], "\n"),
            PersonaPosition::BelowNote => self.text.glue("\n", &description),
            _ => {}
        }
        self
    }
}
