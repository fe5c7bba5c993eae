//! The fields of an entry that can be set, and how each is written as text: in the app's form, and for `lore set`.

use serde_json::Value;
use strum::IntoEnumIterator;

use crate::formats::encoding::with_line_ends_of;
use crate::formats::json::{LooseJson, parse};
use crate::javascript;
use crate::model::{Generation, Refusal};

#[derive(Debug, PartialEq)]
pub struct LoreField {
    pub name: &'static str,
    /// Its key in a World Info file.
    pub(super) key: &'static str,
    kind: LoreFieldKind,
    pub help: &'static str,
}

#[derive(Debug, PartialEq)]
enum LoreFieldKind {
    Text,
    Keys,
    Triggers,
    Switch,
    /// The file says the opposite.
    ReversedSwitch,
    /// On, off, or as in the user's settings.
    SwitchOrDefault,
    /// The file holds the index of the name.
    Named(&'static [&'static str]),
    /// A whole number from 0, and what it reads as where the file has none.
    Count(&'static str),
    Order,
    Percent,
}

const POSITIONS: &[&str] = &[
    "before",
    "after",
    "above-note",
    "below-note",
    "in-chat",
    "above-examples",
    "below-examples",
    "outlet",
];
const ROLES: &[&str] = &["system", "user", "assistant"];
const LOGICS: &[&str] = &["any", "not-all", "none", "all"];

const fn field(
    name: &'static str,
    key: &'static str,
    kind: LoreFieldKind,
    help: &'static str,
) -> LoreField {
    LoreField {
        name,
        key,
        kind,
        help,
    }
}

#[rustfmt::skip]
pub static LORE_FIELDS: [LoreField; 33] = {
    use LoreFieldKind::{Count, Keys, Named, Order, Percent, ReversedSwitch, Switch, SwitchOrDefault, Text, Triggers};
    [
        field("content", "content", Text, "The text that is sent."),
        field("title", "comment", Text, "What lists show. It is never sent."),
        field("keys", "key", Keys, "Words or /patterns/, with commas between them. Any of them lets the entry in."),
        field("enabled", "disable", ReversedSwitch, "An entry that is off is never sent."),
        field("constant", "constant", Switch, "It is sent whatever the chat says."),
        field("whole_words", "matchWholeWords", SwitchOrDefault, "A key must not be part of a longer word. The default is in SillyTavern's settings."),
        field("case_sensitive", "caseSensitive", SwitchOrDefault, "Capitals must match. The default is in SillyTavern's settings."),
        field("scan_depth", "scanDepth", Count(""), "How many of the last messages are scanned. Empty follows SillyTavern's settings."),
        field("position", "position", Named(POSITIONS), "Before or after the card, beside the Author's Note or the examples, in the chat, or in an outlet."),
        field("depth", "depth", Count("4"), "In the chat: how many messages come after it."),
        field("role", "role", Named(ROLES), "In the chat: who the model takes the text to be from."),
        field("order", "order", Order, "A higher order comes later in the request, and has first call on the budget."),
        field("secondary_keys", "keysecondary", Keys, "Further keys, which must agree once one of the keys matches."),
        field("logic", "selectiveLogic", Named(LOGICS), "How many of the secondary keys must match."),
        field("probability", "probability", Percent, "Its chance of getting in, from 0 to 100."),
        field("outlet", "outletName", Text, "In an outlet: the name that {{outlet::NAME}} prints it by."),
        field("triggers", "triggers", Triggers, "The generation types that it is for, with commas between them. Empty is all."),
        field("ignore_budget", "ignoreBudget", Switch, "It is sent even when the World Info budget is spent."),
        field("exclude_recursion", "excludeRecursion", Switch, "The texts of other entries do not let it in."),
        field("prevent_recursion", "preventRecursion", Switch, "Its text lets no other entry in."),
        field("recursion_delay", "delayUntilRecursion", Count("0"), "The level of recursion that it waits for. 0 is none."),
        field("group", "group", Text, "Of the entries of one group, only one is sent."),
        field("group_override", "groupOverride", Switch, "It wins in its group."),
        field("group_weight", "groupWeight", Count("100"), "Its share in its group's draw."),
        field("group_scoring", "useGroupScoring", SwitchOrDefault, "In its group, the entry with the most matching keys wins."),
        field("sticky", "sticky", Count("0"), "For how many messages it stays in."),
        field("cooldown", "cooldown", Count("0"), "For how many messages it then stays out."),
        field("delay", "delay", Count("0"), "How many messages the chat must have first."),
        field("scan_persona", "matchPersonaDescription", Switch, "The persona is scanned too."),
        field("scan_description", "matchCharacterDescription", Switch, "The card's description is scanned too."),
        field("scan_personality", "matchCharacterPersonality", Switch, "The card's personality is scanned too."),
        field("scan_scenario", "matchScenario", Switch, "The scenario is scanned too."),
        field("scan_note", "matchCharacterDepthPrompt", Switch, "The character's note is scanned too."),
    ]
};

/// The switch without which a key has no effect.
const SWITCHED_BY: [(&str, &str); 2] = [
    ("keysecondary", "selective"),
    ("probability", "useProbability"),
];

impl LoreField {
    pub const CONTENT: &Self = &LORE_FIELDS[0];
    pub const TITLE: &Self = &LORE_FIELDS[1];
    pub const KEYS: &Self = &LORE_FIELDS[2];
    pub const ENABLED: &Self = &LORE_FIELDS[3];
    pub const CONSTANT: &Self = &LORE_FIELDS[4];

    /// By its name, or by its key in a World Info file where that means the same.
    pub fn named(name: &str) -> Option<&'static Self> {
        LORE_FIELDS.iter().find(|field| {
            field.name == name || (field.key == name && field.kind != LoreFieldKind::ReversedSwitch)
        })
    }

    /// Its values, unless they are typed.
    pub fn choices(&self) -> Option<&'static [&'static str]> {
        match self.kind {
            LoreFieldKind::Switch | LoreFieldKind::ReversedSwitch => Some(&["off", "on"]),
            LoreFieldKind::SwitchOrDefault => Some(&["default", "off", "on"]),
            LoreFieldKind::Named(names) => Some(names),
            _ => None,
        }
    }

    fn switch(&self) -> Option<&'static str> {
        let (_, switch) = SWITCHED_BY.iter().find(|(key, _)| *key == self.key)?;
        Some(switch)
    }

    /// Its value in an entry that has the keys of a World Info file. A text has LF line ends.
    pub(super) fn shown(&self, entry: &Value) -> String {
        let is_in_force = self.switch().is_none_or(|switch| entry[switch].is_truthy());
        let value = &entry[self.key];
        let on_or_off = |is_on: bool| if is_on { "on" } else { "off" }.to_owned();

        match self.kind {
            LoreFieldKind::Text => value.string().replace("\r\n", "\n"),
            LoreFieldKind::Keys if !is_in_force => String::new(),
            LoreFieldKind::Keys | LoreFieldKind::Triggers => joined_keys(&value.strings()),
            LoreFieldKind::SwitchOrDefault if value.is_null() => "default".to_owned(),
            LoreFieldKind::Switch | LoreFieldKind::SwitchOrDefault => on_or_off(value.is_truthy()),
            LoreFieldKind::ReversedSwitch => {
                on_or_off(*value != true && value.number() != Some(1.0))
            }
            LoreFieldKind::Named(names) => {
                // An entry with no position is sent nowhere, while the others have a default.
                let default = if names == POSITIONS { None } else { Some(0) };
                let index = if value.is_null() {
                    default
                } else {
                    value.as_u64()
                };
                let name = index.and_then(|index| names.get(index as usize));
                name.map_or("unset", |name| name).to_owned()
            }
            LoreFieldKind::Count(_) if *value == true => "1".to_owned(),
            LoreFieldKind::Count(default) => value.text().unwrap_or_else(|| default.to_owned()),
            LoreFieldKind::Order => value.string(),
            LoreFieldKind::Percent if !is_in_force => "100".to_owned(),
            LoreFieldKind::Percent => javascript::print(value.number().unwrap_or(0.0)),
        }
    }

    /// The keys to set in `entry`, so that this field has the value that was typed.
    pub(super) fn parsed(
        &self,
        typed: &str,
        entry: &Value,
    ) -> Result<Vec<(&'static str, Value)>, Refusal> {
        let value = match self.kind {
            LoreFieldKind::Text => Some(with_line_ends_of(&entry[self.key].string(), typed).into()),
            _ => self.value_of(typed.trim()),
        };
        let Some(value) = value else {
            return Err(Refusal(format!(
                "{} takes {}, and not \"{}\"",
                self.name,
                self.expectation(),
                typed.trim()
            )));
        };

        let mut values = vec![(self.key, value)];
        values.extend(self.switch().map(|switch| (switch, true.into())));
        Ok(values)
    }

    fn value_of(&self, typed: &str) -> Option<Value> {
        let is_on = match typed {
            "on" | "true" => Some(true),
            "off" | "false" => Some(false),
            _ => None,
        };
        let number = typed
            .parse::<f64>()
            .ok()
            .filter(|number| number.is_finite());

        Some(match self.kind {
            LoreFieldKind::Text => typed.into(),
            LoreFieldKind::Keys => split_keys(typed).into(),
            LoreFieldKind::Triggers => {
                let names = split_keys(typed);
                if names.iter().any(|name| name.parse::<Generation>().is_err()) {
                    return None;
                }
                names.into()
            }
            LoreFieldKind::SwitchOrDefault if matches!(typed, "" | "default" | "null") => {
                Value::Null
            }
            LoreFieldKind::Switch | LoreFieldKind::SwitchOrDefault => is_on?.into(),
            LoreFieldKind::ReversedSwitch => (!is_on?).into(),
            LoreFieldKind::Named(names) => {
                let by_name = names.iter().position(|name| *name == typed);
                let index = by_name.or(typed.parse().ok())?;
                names.get(index).map(|_| index)?.into()
            }
            LoreFieldKind::Count("") if typed.is_empty() => Value::Null,
            LoreFieldKind::Count(default) if typed.is_empty() => parse(default).ok()?,
            LoreFieldKind::Count(_) => typed.parse::<u32>().ok()?.into(),
            LoreFieldKind::Order => json_number(number?)?,
            LoreFieldKind::Percent => {
                json_number(number.filter(|percent| (0.0..=100.0).contains(percent))?)?
            }
        })
    }

    fn expectation(&self) -> String {
        if let Some(choices) = self.choices() {
            return format!("one of {}", choices.join(", "));
        }
        match self.kind {
            LoreFieldKind::Triggers => {
                let names: Vec<String> = Generation::iter().map(|name| name.to_string()).collect();
                format!("any of {}", names.join(", "))
            }
            LoreFieldKind::Count(_) => "a whole number from 0".to_owned(),
            LoreFieldKind::Percent => "a number from 0 to 100".to_owned(),
            _ => "a number".to_owned(),
        }
    }
}

/// As JavaScript would write it, so that a whole number has no `.0`.
fn json_number(number: f64) -> Option<Value> {
    parse(&javascript::print(number)).ok()
}

/// Keys with commas between them, or a JSON list where that would not read back the same.
fn joined_keys(keys: &[String]) -> String {
    let joined = keys.join(", ");
    if split_keys(&joined) == keys {
        joined
    } else {
        Value::from(keys).to_string()
    }
}

/// Commas and line breaks part the keys, but not within a `/pattern/`. A JSON list of texts is taken as it is.
fn split_keys(typed: &str) -> Vec<String> {
    if let Ok(keys) = serde_json::from_str(typed) {
        return keys;
    }

    let mut keys = Vec::new();
    let mut rest = typed.trim_start();
    while !rest.is_empty() {
        let from = pattern_length(rest).unwrap_or(0);
        let end = rest[from..]
            .find([',', '\n'])
            .map_or(rest.len(), |at| from + at);
        if !rest[..end].trim().is_empty() {
            keys.push(rest[..end].trim().to_owned());
        }
        rest = rest.get(end + 1..).unwrap_or("").trim_start();
    }
    keys
}

/// The length of the `/pattern/` that a text starts with, without its flags.
fn pattern_length(text: &str) -> Option<usize> {
    let mut characters = text.strip_prefix('/')?.char_indices();
    loop {
        match characters.next()? {
            (_, '\\') => _ = characters.next(),
            (at, '/') => return Some(at + 2),
            (_, '\n') => return None,
            _ => {}
        }
    }
}
