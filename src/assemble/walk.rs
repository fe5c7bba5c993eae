//! Goes down the tree, and expands each item that got through the gate.

use std::ops::Range;

use super::card::CardTexts;
use super::prompts::{Entry, Fill};
use super::run::Run;
use super::{MessageRole, Reason, gate, owners, slots};
use crate::model::{CardField, Kind, Marker, Origin, Position, Source, Syntax, Text, compat};
use crate::template::PassOptions;

struct Walk<'a, 'r> {
    run: &'r mut Run<'a>,
    card: &'r CardTexts,
    owners: Vec<Option<usize>>,
    entries: Vec<Entry<'a>>,
}

pub fn expand_in_order<'a>(run: &mut Run<'a>, card: &CardTexts) -> Vec<Entry<'a>> {
    let rows = 0..run.preset.items.len();
    let mut walk = Walk {
        owners: owners(run.preset),
        run,
        card,
        entries: Vec::new(),
    };
    walk.rows(rows);
    walk.entries
}

impl Walk<'_, '_> {
    fn rows(&mut self, mut rows: Range<usize>) {
        let (preset, scene) = (self.run.preset, self.run.scene);
        while let Some(row) = rows.next() {
            let index = gate::original(preset, row);
            let item = &*preset.items[index];
            let (whole, is_out) = (
                0..item.text_in_force().len(),
                self.run.ledger.items[row] != Reason::Sent,
            );
            match item.kind {
                // The main prompt always keeps its place, for the card's own prompt and the Author's Note.
                _ if is_out
                    && preset.quirks().main_keeps_its_place
                    && *item.id == *compat::MAIN
                    && item.listed =>
                {
                    self.push(row, Fill::Text, Text::default());
                }
                _ if is_out => {}
                Kind::Prompt => self.push_own_text(row, whole),
                Kind::Marker(Marker::ChatHistory) => self.push(row, Fill::History, Text::default()),
                Kind::Marker(Marker::DialogueExamples) => {
                    self.push(row, Fill::Examples, Text::default())
                }
                Kind::Marker(_) => {
                    // Stray content on a marker is never sent, but its macros run.
                    self.run
                        .expand_again(Text::new(&item.text, Source::Item(index)));
                    self.push(row, Fill::Text, Text::default());
                }
                Kind::Card(card)
                    if scene
                        .characters
                        .participation(&scene.characters.cards[card])
                        .tree
                        .is_none() =>
                {
                    self.push_fields(row, card)
                }
                Kind::Chat | Kind::CardPrompts => {
                    let (placeholder, below) =
                        (item.placeholder(), row + 1..preset.subtree(row).end);
                    self.push_own_text(row, 0..placeholder.start);
                    rows.start = below.end;
                    self.fill_node(row, below);
                    self.push_own_text(row, placeholder.end..whole.end);
                }
                _ => {}
            }
        }
    }

    fn fill_node(&mut self, row: usize, below: Range<usize>) {
        let scene = self.run.scene;
        if self.run.preset.items[row].kind == Kind::Chat {
            self.push(row, Fill::History, Text::default());
        } else if below.is_empty() {
            let in_context = scene
                .characters
                .cards
                .iter()
                .enumerate()
                .filter(|(_, card)| scene.characters.participation(card).in_context);
            in_context.for_each(|(card, _)| self.push_fields(row, card));
        } else {
            self.rows(below);
        }
    }

    fn push(&mut self, row: usize, fill: Fill, mut text: Text) {
        let preset = self.run.preset;
        let index = gate::original(preset, row);
        let item = &*preset.items[index];
        text.claim(index);
        let role = preset
            .role(&item.role)
            .map_or_else(|| MessageRole::from(&*item.role), MessageRole::from);
        // The chat has no position to choose, and its frame stays with it.
        let item = Some(item).filter(|item| !(item.kind == Kind::Chat && fill == Fill::Text));
        self.entries.push(Entry {
            row: Some(row),
            item,
            fill,
            role,
            text,
        });
    }

    fn push_own_text(&mut self, row: usize, range: Range<usize>) {
        let (preset, scene) = (self.run.preset, self.run.scene);
        let index = gate::original(preset, row);
        let item = &preset.items[index];
        let owner = self.owners[row].map(|card| &scene.characters.cards[card]);
        let syntax = owner
            .and_then(|card| scene.characters.participation(card).tree)
            .map_or(preset.syntax, |tree| tree.syntax);
        let options = PassOptions {
            syntax: Some(syntax),
            character: owner
                .map(|card| card.name.clone())
                .or_else(|| preset.owner.clone()),
            ..PassOptions::default()
        };
        let origin = Origin {
            offset: range.start,
            ..Origin::new(Source::Item(index))
        };
        let mut text = self.run.macros.expand_with(
            Text::with_origin(&item.text_in_force()[range], origin),
            options,
        );
        if syntax == Syntax::TavernAi {
            text = self
                .run
                .macros
                .run_blocks(text, &mut self.run.caches.patterns.sandbox);
        }
        // Slots wait for the last pass, and SillyTavern gives an in-chat prompt another.
        if !(preset.quirks().expands_twice && item.position == Position::InChat) {
            text = slots::fill(self.run, text);
        }
        let is_blank_frame = item.is_structural() && text.trim().is_empty();
        let text = if item.trim || is_blank_frame {
            text.trimmed()
        } else {
            text
        };
        if !(is_blank_frame && item.kind == Kind::Chat) {
            self.push(row, Fill::Text, text);
        }
    }

    fn push_fields(&mut self, row: usize, card: usize) {
        let scene = self.run.scene;
        let CardTexts {
            description,
            personality,
            scenario,
            ..
        } = self.card;
        for (field, alone) in
            CardField::IN_PLACE_OF_TREE
                .into_iter()
                .zip([description, personality, scenario])
        {
            // A chat's own scenario stands for all the cards', once.
            let is_replaced = scene.chat.metadata.fields.contains_key(&field);
            let text = if scene.characters.cards.len() == 1
                || (is_replaced && card == scene.characters.speaker)
            {
                alone.clone()
            } else {
                let written = if is_replaced {
                    ""
                } else {
                    scene.characters.cards[card].field(field)
                };
                self.run.macros.card_pass(
                    Text::new(written, Source::Card(field)).trimmed(),
                    Some(&scene.characters.cards[card]),
                )
            };
            self.push(row, Fill::Text, text);
        }
    }
}
