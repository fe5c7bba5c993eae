//! Finds out what an entry that no key let in came close to matching. It is asked for after a scan, one entry at a time.

use super::scan_buffer::find_key;
use crate::assemble::{Ledger, LoreReason, Reason};
use crate::model::{CardField, Generation, KeyLogic, LoreEntry, Scene};
use crate::spelling;

/// How many of the last messages are looked at.
const REACH: usize = 200;
/// How many characters of a word are quoted on each side of a key.
const QUOTED: usize = 20;

/// The texts in which a key is looked for.
pub struct NearMisses {
    /// The newest comes first.
    chat: Vec<SearchedText>,
    /// By rank, the entries that got in.
    active: Vec<(usize, SearchedText)>,
    fields: Vec<(CardField, SearchedText)>,
}

struct SearchedText {
    name: String,
    text: String,
    lower_case: String,
    /// For a message, the scan depth that reaches it. No depth reaches a hidden one.
    depth: Option<i64>,
}

impl SearchedText {
    fn new(name: String, text: &str, depth: Option<i64>) -> Self {
        Self {
            name,
            text: text.to_owned(),
            lower_case: text.to_lowercase(),
            depth,
        }
    }

    fn has(&self, key: &str, options: KeyOptions) -> bool {
        if options.case_sensitive {
            find_key(&self.text, key, options.whole_words).is_some()
        } else {
            find_key(&self.lower_case, &key.to_lowercase(), options.whole_words).is_some()
        }
    }

    /// The word that holds the key in any case, as it is written here.
    fn word_around(&self, key: &str) -> Option<&str> {
        let key = key.to_lowercase();
        let start = self.lower_case.find(&key)?;
        let end = start + key.len();

        let is_in_word = |c: &char| c.is_ascii_alphanumeric() || *c == '_';
        let before = self.lower_case[..start]
            .chars()
            .rev()
            .take_while(is_in_word);
        let after = self.lower_case[end..].chars().take_while(is_in_word);
        let word = start - before.take(QUOTED).count()..end + after.take(QUOTED).count();

        // A few letters change their length with their case, and then the places differ.
        let written = self.text.get(word.clone());
        let lower_case = &self.lower_case[word];
        Some(
            written
                .filter(|word| word.to_lowercase() == lower_case)
                .unwrap_or(lower_case),
        )
    }
}

#[derive(Clone, Copy)]
struct KeyOptions {
    case_sensitive: bool,
    whole_words: bool,
    depth: i64,
}

impl NearMisses {
    pub fn new(scene: &Scene, ledger: &Ledger) -> Self {
        let mut active = Vec::new();
        for (rank, row) in ledger
            .lore
            .iter()
            .enumerate()
            .filter(|(_, row)| row.is_active())
        {
            let name = format!("the entry \"{}\"", row.title());
            active.push((rank, SearchedText::new(name, &row.entry().content, None)));
        }

        let persona = &scene.profile.persona.description;
        let mut fields = vec![(CardField::Persona, persona.as_str())];
        if let Some(card) = scene.card() {
            fields.extend(CardField::IN_PLACE_OF_TREE.map(|field| (field, card.field(field))));
        }
        let searched = |(field, text): (CardField, &str)| {
            (
                field,
                SearchedText::new(format!("the {}", field.label()), text, None),
            )
        };

        Self {
            chat: chat_texts(scene, ledger),
            active,
            fields: fields.into_iter().map(searched).collect(),
        }
    }

    /// What kept the entry of this rank out, as a clause. `None` if nothing came close, or no text may be quoted.
    pub fn of(&self, scene: &Scene, ledger: &Ledger, rank: usize) -> Option<String> {
        if scene.privacy.counts_only {
            return None;
        }

        let (row, settings) = (&ledger.lore[rank], &scene.profile.lore);
        let entry = row.entry();
        let options = KeyOptions {
            case_sensitive: entry.case_sensitive.unwrap_or(settings.case_sensitive),
            whole_words: entry.whole_words.unwrap_or(settings.whole_words),
            depth: entry.scan_depth.unwrap_or(settings.depth),
        };
        if row.reason == LoreReason::SecondaryKeys {
            return Some(secondary_keys(entry));
        } else if row.reason != LoreReason::NoMatch {
            return None;
        }

        // Patterns and macros are not tried, since only the scan itself can run them.
        let keys = entry.keys.iter().map(|key| key.trim());
        let keys: Vec<&str> = keys
            .filter(|key| !key.is_empty() && !key.starts_with('/'))
            .collect();
        let first = |find: &dyn Fn(&str) -> Option<String>| keys.iter().find_map(|key| find(key));

        first(&|key| self.in_scanned_messages(key, options))
            .or_else(|| first(&|key| self.in_other_messages(key, options)))
            .or_else(|| first(&|key| self.spelled_otherwise(key, options)))
            .or_else(|| first(&|key| self.in_other_entries(key, options, entry, scene, ledger)))
            .or_else(|| first(&|key| self.in_fields(key, options, entry)))
    }

    fn scanned(&self, options: KeyOptions) -> impl Iterator<Item = &SearchedText> {
        let chat = self.chat.iter();
        chat.filter(move |message| message.depth.is_some_and(|depth| depth <= options.depth))
    }

    fn in_scanned_messages(&self, key: &str, options: KeyOptions) -> Option<String> {
        let in_any_case = KeyOptions {
            case_sensitive: false,
            ..options
        };

        for message in self.scanned(options) {
            let Some(word) = message.word_around(key) else {
                continue;
            };
            return Some(if message.has(key, options) {
                format!(
                    "{} says \"{key}\", but a script or a macro takes that out",
                    message.name
                )
            } else if message.has(key, in_any_case) {
                format!("the chat says \"{word}\", and case matters")
            } else {
                format!("the chat says \"{word}\", and whole words are on")
            });
        }
        None
    }

    fn in_other_messages(&self, key: &str, options: KeyOptions) -> Option<String> {
        let message = self.chat.iter().find(|message| message.has(key, options))?;
        let name = &message.name;
        Some(match message.depth {
            Some(depth) => format!(
                "{name} says \"{key}\", which takes a scan depth of {depth}, and it is {}",
                options.depth
            ),
            None => format!("{name} says \"{key}\", and is hidden"),
        })
    }

    fn spelled_otherwise(&self, key: &str, options: KeyOptions) -> Option<String> {
        // Few slips are in the first letter, and this spares comparing with every word.
        let initial = key.to_lowercase().chars().next()?;
        let texts = self.scanned(options).map(|message| &message.lower_case);
        let words = texts.flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && c != '-'));

        let word = spelling::nearest(key, words.filter(|word| word.starts_with(initial)))?;
        Some(format!(
            "the chat says \"{word}\", and the key is \"{key}\""
        ))
    }

    fn in_other_entries(
        &self,
        key: &str,
        options: KeyOptions,
        entry: &LoreEntry,
        scene: &Scene,
        ledger: &Ledger,
    ) -> Option<String> {
        let (rank, other) = self
            .active
            .iter()
            .find(|(_, other)| other.has(key, options))?;
        let obstacle = if !scene.profile.lore.recursive {
            "recursive scanning is off in SillyTavern"
        } else if entry.excluded_from_recursion {
            "this one is excluded from recursion"
        } else if ledger.lore[*rank].entry().prevents_recursion {
            "it prevents recursion"
        } else {
            "the scan ended before it got there"
        };
        Some(format!("{} says \"{key}\", and {obstacle}", other.name))
    }

    fn in_fields(&self, key: &str, options: KeyOptions, entry: &LoreEntry) -> Option<String> {
        let mut unscanned = self
            .fields
            .iter()
            .filter(|(field, _)| !entry.also_scans.contains(field));
        let (_, field) = unscanned.find(|(_, field)| field.has(key, options))?;
        Some(format!("{} says \"{key}\", and is not scanned", field.name))
    }
}

fn chat_texts(scene: &Scene, ledger: &Ledger) -> Vec<SearchedText> {
    let mut texts = Vec::new();
    let mut depth = 0;
    let mut add = |name: String, text: &str, is_hidden: bool| {
        depth += i64::from(!is_hidden);
        texts.push(SearchedText::new(
            name,
            text,
            Some(depth).filter(|_| !is_hidden),
        ));
    };

    if scene.turn.generation == Generation::Normal && !scene.turn.input.is_empty() {
        add("the input".to_owned(), &scene.turn.input, false);
    }
    let messages = scene.chat.messages.iter().zip(&ledger.chat).enumerate();
    for (index, (message, reason)) in messages.rev().take(REACH) {
        if !matches!(
            reason,
            Reason::LeftOut | Reason::BeforeReset | Reason::Replaced
        ) {
            add(
                format!("message {index}"),
                &message.text,
                *reason == Reason::Hidden,
            );
        }
    }

    if (scene.chat.messages.is_empty() || scene.chat.opening.is_some())
        && let Some(card) = scene.card()
        && let Some(greeting) = card.openings().nth(scene.chat.opening.unwrap_or(0))
    {
        add("the greeting".to_owned(), card.field(greeting), false);
    }
    texts
}

fn secondary_keys(entry: &LoreEntry) -> String {
    let keys = entry.secondary_keys.join(", ");
    match entry.logic {
        KeyLogic::Any => format!("a key matches, and it also needs one of: {keys}"),
        KeyLogic::All => format!("a key matches, and it also needs all of: {keys}"),
        KeyLogic::None => {
            format!("a key matches, and so does one of those that keep it out: {keys}")
        }
        KeyLogic::NotAll => {
            format!("a key matches, and so do all of those that keep it out: {keys}")
        }
        KeyLogic::Unknown => {
            "a key matches, and the logic of its secondary keys is unset".to_owned()
        }
    }
}
