//! Fills TavernAI's placeholders, such as `{{char}}` and `{{rand:6}}`.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::model::{Card, Characters, Origin, ProblemCode, Role, Scene, Source, Text};
use crate::template::expander::Expander;

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\{\{ *([A-Za-z_]+)(?::([0-9]{1,15}))? *\}\}").expect("a valid pattern")
});

/// Each name, what follows it, and what it gives.
pub const PLACEHOLDERS: [(&str, &str, &str); 9] = [
    (
        "char",
        "}}",
        "The card that owns the text, else the cards that reply",
    ),
    ("user", "}}", "The user's name"),
    ("ai_card", "}}", "The cards that reply"),
    ("user_card", "}}", "The user's name"),
    ("ctx_card", "}}", "The cards in context"),
    ("this_card", "}}", "The card that owns the text"),
    ("date", "}}", "The date, as in 2026-03-14"),
    ("time", "}}", "The time, as in 15:09"),
    ("rand", ":", "A whole number from 0 to the one given"),
];

pub fn placeholder_uses(text: &str) -> impl Iterator<Item = Range<usize>> {
    PLACEHOLDER.find_iter(text).map(|found| found.range())
}

impl Expander<'_> {
    /// `owner` is the name of the card that the text belongs to.
    pub(in crate::template) fn fill_placeholders(
        &mut self,
        text: Text,
        owner: Option<&str>,
    ) -> Text {
        let mut values = Vec::new();
        for found in PLACEHOLDER.captures_iter(&text) {
            let range = found.get_match().range();
            let Some(origin) = text.origin_at(range.start) else {
                continue;
            };
            let name = found[1].to_ascii_lowercase();
            let highest = found.get(2).and_then(|digits| digits.as_str().parse().ok());

            match self.placeholder(&name, highest, origin, owner) {
                Some(value) => values.push((range, Text::with_origin(&value, origin.derived()))),
                None => {
                    let written = &found[0];
                    let message =
                        format!("{written} is not a placeholder we know, and is sent as written");
                    self.report(origin, ProblemCode::UnknownMacro, message);
                }
            }
        }
        text.spliced(values)
    }

    /// `highest` is the number after the colon, which only `rand` takes.
    fn placeholder(
        &mut self,
        name: &str,
        highest: Option<f64>,
        origin: Origin,
        owner: Option<&str>,
    ) -> Option<String> {
        let scene = self.scene;
        let owner = owner.or(owner_of(origin.source, scene));
        let value = match (name, highest) {
            ("ai_card", None) => replying_names(&scene.characters),
            ("user" | "user_card", None) => scene.user().to_owned(),
            ("ctx_card", None) => card_names(&scene.characters, |card| {
                scene.characters.participation(card).in_context
            }),
            ("this_card", None) => owner.unwrap_or("").to_owned(),
            ("char", None) => match owner {
                Some(owner) => owner.to_owned(),
                None => replying_names(&scene.characters),
            },
            ("date", None) => scene.now.strftime("%Y-%m-%d").to_string(),
            ("time", None) => scene.now.strftime("%H:%M").to_string(),
            ("rand", Some(highest)) => {
                let fraction = self.draw(origin.source);
                (fraction * (highest + 1.0)).floor().to_string()
            }
            _ => return None,
        };
        Some(value)
    }
}

/// The name of the card that a text from this source belongs to.
fn owner_of(source: Source, scene: &Scene) -> Option<&str> {
    let message = match source {
        Source::Card(_) => return Some(scene.character()),
        Source::Chat(index) => &scene.chat.messages[index],
        _ => return None,
    };
    let key = message.card.as_ref();
    match scene
        .characters
        .cards
        .iter()
        .find(|card| Some(&card.key) == key)
    {
        Some(card) => Some(&card.name),
        None if message.role == Role::Assistant => Some(&message.name),
        None => None,
    }
}

fn card_names(characters: &Characters, is_included: impl Fn(&Card) -> bool) -> String {
    let cards = characters.cards.iter().filter(|card| is_included(card));
    cards.map(|card| &*card.name).collect::<Vec<_>>().join(", ")
}

fn replying_names(characters: &Characters) -> String {
    let names = card_names(characters, |card| characters.participation(card).replies);
    if names.is_empty() {
        return characters.speaker_name().to_owned();
    }
    names
}
