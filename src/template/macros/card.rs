//! A card's fields with their macros run: the speaker's, or the members' joined.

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

/// The name of a field that a group joins, as its prefix and suffix know it.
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
    /// Runs the field's macros afresh.
    pub fn field(&mut self, field: CardField) -> Text {
        let scene = self.scene;
        let refused = match field {
            CardField::SystemPrompt => !scene.profile.prefer_card_prompt,
            CardField::PostHistory => !scene.profile.prefer_card_post_history,
            _ => false,
        };
        let joining = scene
            .characters
            .group
            .as_ref()
            .filter(|group| group.mode != GroupMode::Swap)
            .zip(joined_name(field));
        let written = match (scene.chat.metadata.fields.get(&field), joining) {
            _ if refused => "",
            _ if field == CardField::Persona => &scene.profile.persona.description,
            (Some(from_chat), _) => from_chat,
            (None, Some((group, name))) => return self.joined(group, field, name),
            (None, None) => scene.card().map_or("", |card| card.field(field)),
        };
        self.card_pass(Text::new(written, Source::Card(field)).trimmed(), None)
    }

    /// A field as a macro gives it: run once for each text that asks.
    pub(in crate::template) fn field_in(&mut self, field: CardField, pass: &mut MacroPass) -> Text {
        if pass.options.inside_card {
            return Text::default();
        }
        pass.card_fields
            .entry(field)
            .or_insert_with(|| self.field(field))
            .clone()
    }

    pub fn card_pass(&mut self, text: Text, member: Option<&Card>) -> Text {
        let character = member.map(|card| card.name.clone());
        let mut text = self.expand_with(
            text,
            PassOptions {
                inside_card: true,
                character,
                ..PassOptions::default()
            },
        );
        if self.scene.profile.collapse_newlines {
            let repeats = text
                .match_indices('\n')
                .filter(|(at, _)| text[..*at].ends_with('\n'));
            let repeats = repeats.map(|(at, _)| at..at + 1).collect();
            text = text.without(repeats);
        }
        text.without_carriage_returns()
    }

    fn joined(&mut self, group: &Group, field: CardField, name: &str) -> Text {
        let scene = self.scene;
        let mut parts = Vec::new();
        for (index, card) in scene.characters.cards.iter().enumerate() {
            let mut value = Text::new(card.field(field), Source::Card(field)).trimmed();
            if value.is_empty()
                || (scene.characters.is_muted(card)
                    && index != scene.characters.speaker
                    && group.mode == GroupMode::Join)
            {
                continue;
            }
            if field == CardField::Examples && !value.starts_with(START) {
                value = value.prefixed("<START>\n");
            }
            let [prefix, suffix] =
                [&group.prefix, &group.suffix].map(|text| Text::new(text, Source::Card(field)));
            let pieces = [prefix, value, suffix].map(|piece| {
                let named = Text::new(name, Source::Card(field));
                let names: Vec<_> = FIELD_NAME
                    .find_iter(&piece)
                    .map(|found| (found.range(), named.clone()))
                    .collect();
                self.card_pass(piece.spliced(names), Some(card))
            });
            parts.push(Text::join(&pieces, ""));
        }
        Text::join(parts.iter().filter(|part| !part.is_empty()), "\n")
    }
}
