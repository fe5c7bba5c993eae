//! The Author's Note: whether it is due, and what is sent around it. The chat's injects are placed the same way.

use super::lore::PlacedLore;
use super::prompts::in_chat::Injection;
use super::run::AssemblyRun;
use crate::model::{CardField, Inject, PersonaPosition, Role, Scene, Source, Text, compat};

/// The Author's Note, or one of the chat's injects.
pub struct PlacedNote {
    pub text: Text,
    pub position: NotePosition,
    pub depth: usize,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NotePosition {
    AfterMain,
    InChat,
    BeforeMain,
    Nowhere,
}

impl NotePosition {
    /// From the number that SillyTavern stores.
    fn from_number(position: i64) -> Self {
        match position {
            0 => Self::AfterMain,
            1 => Self::InChat,
            2 => Self::BeforeMain,
            _ => Self::Nowhere,
        }
    }
}

impl PlacedNote {
    pub fn is_by_main_prompt(&self) -> bool {
        matches!(
            self.position,
            NotePosition::AfterMain | NotePosition::BeforeMain
        )
    }

    /// `None` unless it goes in the chat.
    pub fn injection(&self) -> Option<Injection> {
        if self.position != NotePosition::InChat {
            return None;
        }
        Some(Injection {
            text: self.text.clone(),
            depth: self.depth,
            role: self.role,
        })
    }
}

/// `None` if this is not one of the note's turns.
pub fn due(run: &AssemblyRun) -> Option<PlacedNote> {
    let own = &run.scene.chat.metadata.note;
    let default = &run.scene.profile.note;

    let interval = own.interval.or(default.interval).unwrap_or(1);
    let turns = run.macros.chat.iter();
    let user_turns = turns.filter(|turn| turn.message.role == Role::User).count() as i64;
    let is_due = interval == 1 || (interval > 1 && user_turns > 0 && user_turns % interval == 0);
    if !is_due {
        return None;
    }

    let written = own.text.as_deref().or(default.text.as_deref());
    // SillyTavern reads the note back from a text box, which knows only one kind of line break.
    let written = written
        .unwrap_or("")
        .replace("\r\n", "\n")
        .replace('\r', "\n");
    let text = with_character_note(run.scene, &written);
    Some(PlacedNote {
        text: Text::new(&text, Source::Note),
        position: NotePosition::from_number(own.position.or(default.position).unwrap_or(1)),
        depth: own.depth.or(default.depth).unwrap_or(compat::DEPTH),
        role: own.role.or(default.role).unwrap_or_default(),
    })
}

/// The user's private note for the character goes before the chat's note, after it, or in its place.
fn with_character_note(scene: &Scene, written: &str) -> String {
    const BEFORE: i64 = 1;
    const AFTER: i64 = 2;

    if let Some(card) = scene.card()
        && let Some(private) = scene.profile.character_notes.get(&card.key)
        && private.in_use
    {
        match private.position {
            BEFORE => format!("{}\n{written}", private.text),
            AFTER => format!("{written}\n{}", private.text),
            _ => private.text.clone(),
        }
    } else {
        written.to_owned()
    }
}

/// Adds the lore and the persona that ask to go above or below the note.
pub fn surround(run: &AssemblyRun, mut note: PlacedNote, lore: &PlacedLore) -> PlacedNote {
    if !run.ledger.lore.is_empty() {
        let joined = Text::join([&lore.above_note, &note.text, &lore.below_note], "\n");
        let inner = joined.strip_prefix('\n').unwrap_or(&joined);
        let inner = inner.strip_suffix('\n').unwrap_or(inner);
        note.text = joined.part(inner);
    }

    let persona = &run.scene.profile.persona;
    let description = Text::new(&persona.description, Source::Card(CardField::Persona));
    if !description.is_empty() {
        match persona.position {
            PersonaPosition::AboveNote => note.text = Text::join([&description, &note.text], "\n"),
            PersonaPosition::BelowNote => note.text.glue("\n", &description),
            _ => {}
        }
    }
    note
}

/// What `/inject` stored in the chat, for each that has any text.
pub fn injects<'a>(run: &AssemblyRun<'a>) -> Vec<(&'a Inject, PlacedNote)> {
    if !run.quirks.chat_injects {
        return Vec::new();
    }

    let mut injects = Vec::new();
    for (index, inject) in run.scene.chat.metadata.injects.iter().enumerate() {
        let placing = &inject.placing;
        let text = placing.text.as_deref().unwrap_or("");
        if text.is_empty() {
            continue;
        }
        let note = PlacedNote {
            text: Text::new(text, Source::Inject(index)),
            position: NotePosition::from_number(placing.position.unwrap_or(0)),
            depth: placing.depth.unwrap_or(compat::DEPTH),
            role: placing.role.unwrap_or_default(),
        };
        injects.push((inject, note));
    }
    injects
}
