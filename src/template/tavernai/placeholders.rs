//! TavernAI's placeholders.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::model::{Card, Origin, Participation, ProblemCode, Role, Source, Text};
use crate::template::expander::{Expander, MacroProblem};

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
        let value = |found: Captures| {
            let (range, written) = (found.get_match().range(), &found[0]);
            let origin = text.origin_at(range.start)?;
            let highest = found.get(2).and_then(|digits| digits.as_str().parse().ok());
            let value = self.placeholder(&found[1].to_ascii_lowercase(), highest, origin, owner);
            if value.is_none() {
                let message =
                    format!("{written} is not a placeholder we know, and is sent as written");
                self.problems.push(MacroProblem {
                    origin,
                    code: ProblemCode::UnknownMacro,
                    message,
                });
            }
            Some((range, Text::with_origin(&value?, origin.derived())))
        };
        let values: Vec<_> = PLACEHOLDER.captures_iter(&text).filter_map(value).collect();
        text.spliced(values)
    }

    fn placeholder(
        &mut self,
        name: &str,
        highest: Option<f64>,
        origin: Origin,
        owner: Option<&str>,
    ) -> Option<String> {
        let scene = self.scene;
        let names = |is_among: fn(Participation) -> bool| {
            let cards = scene
                .characters
                .cards
                .iter()
                .filter(|card| is_among(scene.characters.participation(card)));
            cards.map(|card| &*card.name).collect::<Vec<_>>().join(", ")
        };
        let repliers = || Some(names(|casting| casting.replies)).filter(|names| !names.is_empty());
        let repliers = || repliers().unwrap_or_else(|| scene.character().to_owned());
        let owner = owner.or(match origin.source {
            Source::Card(_) => Some(scene.character()),
            Source::Chat(index) => {
                let message = &scene.chat.messages[index];
                let has_spoken = |card: &&Card| Some(&card.key) == message.card.as_ref();
                let card = scene
                    .characters
                    .cards
                    .iter()
                    .map(|card| &**card)
                    .find(has_spoken);
                card.map(|card| &*card.name)
                    .or((message.role == Role::Assistant).then_some(&message.name))
            }
            _ => None,
        });
        Some(match (name, highest) {
            ("ai_card", None) => repliers(),
            ("user" | "user_card", None) => scene.user().to_owned(),
            ("ctx_card", None) => names(|casting| casting.in_context),
            ("this_card", None) => owner.unwrap_or("").to_owned(),
            ("char", None) => owner.map_or_else(repliers, str::to_owned),
            ("date", None) => scene.now.strftime("%Y-%m-%d").to_string(),
            ("time", None) => scene.now.strftime("%H:%M").to_string(),
            ("rand", Some(highest)) => (self.draw(origin.source) * (highest + 1.0))
                .floor()
                .to_string(),
            _ => return None,
        })
    }
}
