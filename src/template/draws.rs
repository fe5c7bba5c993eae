//! Seeded random numbers. Each draw is keyed by a stable id, so that an edit elsewhere does not roll it again.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::memo::Fingerprint;
use crate::model::{CardField, ItemId, Lorebook, Scene, Source};

pub struct Draws<'a> {
    scene: &'a Scene,
    /// The ids behind `Source::Item`.
    items: Vec<ItemId>,
    /// The books and entry indices behind `Source::Lore`.
    pub lore: Vec<(&'a Arc<Lorebook>, usize)>,
    /// The fingerprints of the ids behind `Source::Script`.
    pub scripts: Vec<Fingerprint>,
    /// The keys of chat messages, which take a search of the chat to work out.
    messages: FxHashMap<usize, Fingerprint>,
    /// How often each key has drawn.
    counts: FxHashMap<Fingerprint, u64>,
}

impl<'a> Draws<'a> {
    pub fn new(scene: &'a Scene, items: Vec<ItemId>) -> Self {
        Self {
            scene,
            items,
            lore: Vec::new(),
            scripts: Vec::new(),
            messages: FxHashMap::default(),
            counts: FxHashMap::default(),
        }
    }

    /// The next number, from 0 up to 1, for a macro in this source. `character` tells a group's cards apart.
    pub fn for_source(&mut self, source: Source, character: Option<&str>) -> f64 {
        let key = match source {
            Source::Item(index) => self.seed().and(&*self.items[index]),
            Source::Card(field) => self.card_key(field).and(character.unwrap_or("")),
            Source::Chat(index) => self.message_key(index),
            Source::Input => self.key("input", ""),
            Source::Lore(rank) => {
                let (book, index) = self.lore[rank];
                self.key("lore", &book.name).and(&book.entries[index].uid)
            }
            Source::Note => self.key("note", ""),
            Source::Inject(index) => {
                self.key("inject", &self.scene.chat.metadata.injects[index].name)
            }
            Source::Setting(setting) => {
                let (table, key) = setting.key();
                self.key("setting", table).and(key)
            }
            Source::Script(row) => self.key("script", "").with(self.scripts[row]),
            Source::ReplyPrefix => self.key("reply prefix", ""),
            Source::StopStrings => self.key("stop strings", ""),
            Source::Placeholder => self.key("placeholder", ""),
        };
        self.next(key)
    }

    /// The number that picks the winner of an inclusion group.
    pub fn for_lore_group(&mut self, name: &str) -> f64 {
        self.next(self.key("lore group", name))
    }

    /// The number that picks a group member's greeting.
    pub fn for_greeting(&mut self, card_key: &str) -> f64 {
        self.next(self.key("greeting", card_key))
    }

    fn next(&mut self, key: Fingerprint) -> f64 {
        let count = self.counts.entry(key).or_default();
        let bits = key.and(count.to_le_bytes()).short();
        *count += 1;
        (bits >> 11) as f64 / (1_u64 << 53) as f64
    }

    fn seed(&self) -> Fingerprint {
        Fingerprint::of(self.scene.seed.to_le_bytes())
    }

    fn key(&self, kind: &str, id: &str) -> Fingerprint {
        self.seed().and(kind).and(id)
    }

    fn card_key(&self, field: CardField) -> Fingerprint {
        let name = match field {
            CardField::SystemPrompt => "system_prompt",
            CardField::Examples => "mes_example",
            CardField::Description => "description",
            CardField::Personality => "personality",
            CardField::Persona => "persona",
            CardField::Scenario => "scenario",
            CardField::PostHistory => "post_history_instructions",
            CardField::Note => "depth_prompt",
            CardField::CreatorNotes => "creator_notes",
            // A chat opens with one greeting from each card, so its number is not needed.
            CardField::Greeting(_) => "greeting",
        };
        self.key("card", name)
    }

    /// A message has no id, so it is known by its text and by how many earlier messages have the same text.
    fn message_key(&mut self, index: usize) -> Fingerprint {
        if let Some(&key) = self.messages.get(&index) {
            return key;
        }

        let messages = &self.scene.chat.messages;
        let text = &messages[index].text;
        let earlier = messages[..index].iter();
        let repeats = earlier.filter(|other| other.text == *text).count() as u64;
        let key = self.key("message", text).and(repeats.to_le_bytes());
        self.messages.insert(index, key);
        key
    }
}
