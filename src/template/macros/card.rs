//! Expands a character card's fields: the speaker's own, or in a group those of all members, joined.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::{Card, CardField, Group, GroupMode, Source, Text};
use crate::template::expander::{Expander, MacroPass, PassOptions};

const START: &str = "<START>";

static ANY_START: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("(?i-u)<START>").expect("a valid pattern"));
static FIELD_NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("(?i-u)<FIELDNAME>").expect("a valid pattern"));

/// Example dialogue, split into trimmed blocks.
pub fn example_blocks(examples: &Text) -> Vec<Text> {
    if examples.is_empty() || examples.as_str() == START {
        return Vec::new();
    }

    let blocks = ANY_START
        .split(examples)
        .skip(usize::from(examples.starts_with(START)));
    blocks.map(|block| examples.part(block).trimmed()).collect()
}

/// What `<FIELDNAME>` stands for in a group's prefix and suffix. `None` for a field that is never joined.
fn joined_name(field: CardField) -> Option<&'static str> {
    match field {
        CardField::Description => Some("Description"),
        CardField::Personality => Some("Personality"),
        CardField::Scenario => Some("Scenario"),
        CardField::Examples => Some("Example Messages"),
        _ => None,
    }
}

impl Expander<'_> {
    /// The field with its macros expanded. They run again on each call.
    pub fn field(&mut self, field: CardField) -> Text {
        let scene = self.scene;
        let is_disabled = match field {
            CardField::SystemPrompt => !scene.profile.prefer_card_prompt,
            CardField::PostHistory => !scene.profile.prefer_card_post_history,
            _ => false,
        };
        let has_no_card = self.is_opening_group() && field != CardField::Persona;

        let written = if is_disabled || has_no_card {
            ""
        } else if field == CardField::Persona {
            &scene.profile.persona.description
        } else if let Some(group) = &scene.characters.group
            && group.mode != GroupMode::Swap
            && let Some(name) = joined_name(field)
        {
            return self.chats_or_joined(group, field, name);
        } else if let Some(from_chat) = scene.chat.metadata.fields.get(&field) {
            from_chat
        } else if let Some(card) = scene.card() {
            card.field(field)
        } else {
            ""
        };
        self.card_pass(Text::new(written, Source::Card(field)).trimmed(), None)
    }

    /// A field as a macro gives it. It is expanded only once in each pass.
    pub(in crate::template) fn field_in(&mut self, field: CardField, pass: &mut MacroPass) -> Text {
        if pass.options.inside_card {
            return Text::default();
        }
        pass.card_fields
            .entry(field)
            .or_insert_with(|| self.field(field))
            .clone()
    }

    /// Expands text from a card. `member` is the card's owner, if that may not be the speaker.
    pub fn card_pass(&mut self, text: Text, member: Option<&Card>) -> Text {
        let options = PassOptions {
            inside_card: true,
            character: member.map(|card| card.name.clone()),
            ..PassOptions::default()
        };
        let mut text = self.expand_with(text, options);

        if self.scene.profile.collapse_newlines {
            let repeats = text
                .match_indices('\n')
                .filter(|(at, _)| text[..*at].ends_with('\n'));
            let repeats = repeats.map(|(at, _)| at..at + 1).collect();
            text = text.without(repeats);
        }
        text.without_carriage_returns()
    }

    /// The chat's own text for the field, unless that comes to nothing.
    fn chats_or_joined(&mut self, group: &Group, field: CardField, name: &str) -> Text {
        if let Some(from_chat) = self.scene.chat.metadata.fields.get(&field) {
            let text = self.card_pass(Text::new(from_chat, Source::Card(field)).trimmed(), None);
            if !text.is_empty() {
                return text;
            }
        }
        self.joined(group, field, name)
    }

    /// The field of each member of the group, between the group's prefix and suffix.
    fn joined(&mut self, group: &Group, field: CardField, name: &str) -> Text {
        let scene = self.scene;
        let source = Source::Card(field);
        let name = Text::new(name, source);

        let mut parts = Vec::new();
        for (index, card) in scene.characters.cards.iter().enumerate() {
            let mut value = Text::new(card.field(field), source).trimmed();
            let is_left_out = scene.characters.is_muted(card)
                && index != scene.characters.speaker
                && group.mode == GroupMode::Join;
            if value.is_empty() || is_left_out {
                continue;
            }
            if field == CardField::Examples && !value.starts_with(START) {
                value = value.prefixed("<START>\n");
            }

            let prefix = Text::new(&group.prefix, source);
            let suffix = Text::new(&group.suffix, source);
            let mut pieces = Vec::new();
            for piece in [prefix, value, suffix] {
                pieces.push(self.card_pass(with_field_name(piece, &name), Some(card)));
            }
            parts.push(Text::join(&pieces, ""));
        }
        Text::join(parts.iter().filter(|part| !part.is_empty()), "\n")
    }
}

fn with_field_name(text: Text, name: &Text) -> Text {
    let replacements: Vec<_> = FIELD_NAME
        .find_iter(&text)
        .map(|found| (found.range(), name.clone()))
        .collect();
    text.spliced(replacements)
}
