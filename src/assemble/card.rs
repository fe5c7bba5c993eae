//! The card's and the persona's texts, with their macros run.

use super::in_chat::Injection;
use super::lore::Lore;
use super::note::Note;
use super::run::Run;
use crate::model::{CardField, GroupMode, Source, Text};

pub struct CardTexts {
    pub system_prompt: Text,
    pub examples: Text,
    pub description: Text,
    pub personality: Text,
    pub persona: Text,
    pub scenario: Text,
    pub post_history: Text,
    /// The speaker's.
    pub note: Text,
    pub creator_notes: Text,
    /// The notes that are sent: the speaker's, or each member's where cards are joined.
    pub notes: Vec<Injection>,
}

impl CardTexts {
    /// Every field is run, used or not, since any of them may set a variable.
    pub fn read(run: &mut Run) -> Self {
        let scene = run.scene;
        let mut field = |field: CardField| run.macros.field(field);
        let mut card = Self {
            system_prompt: field(CardField::SystemPrompt),
            examples: field(CardField::Examples),
            description: field(CardField::Description),
            personality: field(CardField::Personality),
            persona: field(CardField::Persona),
            scenario: field(CardField::Scenario),
            post_history: field(CardField::PostHistory),
            note: field(CardField::Note),
            creator_notes: field(CardField::CreatorNotes),
            notes: Vec::new(),
        };
        if run.preset.quirks().expands_greetings {
            scene
                .card()
                .into_iter()
                .flat_map(|speaker| speaker.greetings())
                .for_each(|greeting| drop(field(greeting)));
        }
        if scene
            .characters
            .group
            .as_ref()
            .is_some_and(|group| group.mode != GroupMode::Swap)
        {
            for (_, member) in
                scene
                    .characters
                    .cards
                    .iter()
                    .enumerate()
                    .filter(|(index, member)| {
                        *index == scene.characters.speaker || !scene.characters.is_muted(member)
                    })
            {
                let text = Text::new(member.field(CardField::Note), Source::Card(CardField::Note))
                    .trimmed();
                let text = run.macros.card_pass(text, Some(member));
                card.notes.extend((!text.is_empty()).then_some(Injection {
                    text,
                    depth: member.note_depth,
                    role: member.note_role,
                }));
            }
        }
        if let Some(speaker) = scene.card().filter(|_| card.notes.is_empty()) {
            card.notes.push(Injection {
                text: card.note.clone(),
                depth: speaker.note_depth,
                role: speaker.note_role,
            });
        }
        card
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
    pub fn run_story_string(&self, run: &mut Run, lore: &Lore, note: Option<&Note>) {
        if let Some(note) = note.filter(|note| note.is_relative()) {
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
