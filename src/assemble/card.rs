//! The card's and the persona's texts, with their macros expanded.

use super::authors_note::PlacedNote;
use super::lore::PlacedLore;
use super::prompts::in_chat::Injection;
use super::run::AssemblyRun;
use crate::model::{CardField, GroupMode, Source, Text};

pub struct CardTexts {
    pub system_prompt: Text,
    pub examples: Text,
    pub description: Text,
    pub personality: Text,
    pub persona: Text,
    pub scenario: Text,
    pub post_history: Text,
    /// The speaker's character note.
    pub note: Text,
    pub creator_notes: Text,
    /// The character notes that are sent: the speaker's, or each member's where cards are joined.
    pub notes: Vec<Injection>,
}

impl CardTexts {
    /// Every field is expanded, used or not, since any of them may set a variable.
    pub fn expand(run: &mut AssemblyRun) -> Self {
        let macros = &mut run.macros;
        let mut texts = Self {
            system_prompt: macros.field(CardField::SystemPrompt),
            examples: macros.field(CardField::Examples),
            description: macros.field(CardField::Description),
            personality: macros.field(CardField::Personality),
            persona: macros.field(CardField::Persona),
            scenario: macros.field(CardField::Scenario),
            post_history: macros.field(CardField::PostHistory),
            note: macros.field(CardField::Note),
            creator_notes: macros.field(CardField::CreatorNotes),
            notes: Vec::new(),
        };

        let speaker = run.scene.card();
        if run.quirks.expands_greetings
            && let Some(speaker) = speaker
        {
            for greeting in speaker.greetings() {
                run.macros.field(greeting);
            }
        }

        texts.notes = notes_of_joined_cards(run);
        if texts.notes.is_empty()
            && let Some(speaker) = speaker
        {
            texts.notes.push(Injection {
                text: texts.note.clone(),
                depth: speaker.note_depth,
                role: speaker.note_role,
            });
        }
        texts
    }

    /// The texts that a lorebook entry can ask to have scanned.
    pub fn scannable(&self, field: CardField) -> &str {
        match field {
            CardField::Persona => &self.persona,
            CardField::Description => &self.description,
            CardField::Personality => &self.personality,
            CardField::Note => &self.note,
            CardField::Scenario => &self.scenario,
            CardField::CreatorNotes => &self.creator_notes,
            _ => "",
        }
    }

    /// SillyTavern builds a text-completion prompt too. Only what its macros do to variables remains.
    pub fn expand_story_string(
        &self,
        run: &mut AssemblyRun,
        lore: &PlacedLore,
        note: Option<&PlacedNote>,
    ) {
        if let Some(note) = note
            && note.is_by_main_prompt()
        {
            run.expand_again(note.text.clone());
        }

        let texts = [
            &self.system_prompt,
            &lore.before,
            &self.description,
            &self.personality,
            &self.scenario,
            &lore.after,
            &self.persona,
        ];
        if texts.iter().any(|text| text.contains("{{")) {
            run.expand_again(Text::join(texts, "\n"));
        }
    }
}

/// The notes of the speaker and of every member that is not muted, in a group that joins its cards.
fn notes_of_joined_cards(run: &mut AssemblyRun) -> Vec<Injection> {
    let scene = run.scene;
    let joins_cards = scene
        .characters
        .group
        .as_ref()
        .is_some_and(|group| group.mode != GroupMode::Swap);
    if !joins_cards {
        return Vec::new();
    }

    let mut notes = Vec::new();
    for (index, member) in scene.characters.cards.iter().enumerate() {
        if index != scene.characters.speaker && scene.characters.is_muted(member) {
            continue;
        }
        let written = Text::new(member.field(CardField::Note), Source::Card(CardField::Note));
        let text = run.macros.card_pass(written.trimmed(), Some(member));
        if !text.is_empty() {
            let note = Injection {
                text,
                depth: member.note_depth,
                role: member.note_role,
            };
            notes.push((notes.len().to_string(), note));
        }
    }

    // SillyTavern sorts them by their numbers as text, so the eleventh comes third.
    notes.sort_by(|(a, _), (b, _)| a.cmp(b));
    notes.into_iter().map(|(_, note)| note).collect()
}
