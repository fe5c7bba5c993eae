//! Goes down the tree, and expands the text of each item that is in.

use std::ops::Range;

use super::{PromptContent, PromptEntry, slots};
use crate::assemble::card::CardTexts;
use crate::assemble::run::AssemblyRun;
use crate::assemble::{MessageRole, Reason, card_owners, tree};
use crate::model::{CardField, Kind, Marker, Origin, Position, Source, Syntax, Text, compat};
use crate::template::PassOptions;

pub fn in_tree_order<'a>(run: &mut AssemblyRun<'a>, card: &CardTexts) -> Vec<PromptEntry<'a>> {
    let rows = 0..run.preset.items.len();
    let mut walk = TreeWalk {
        owners: card_owners(run.preset),
        run,
        card,
        entries: Vec::new(),
    };
    walk.add_rows(rows);
    walk.entries
}

struct TreeWalk<'a, 'r> {
    run: &'r mut AssemblyRun<'a>,
    card: &'r CardTexts,
    /// For each row, the card whose tree it belongs to.
    owners: Vec<Option<usize>>,
    entries: Vec<PromptEntry<'a>>,
}

impl TreeWalk<'_, '_> {
    fn add_rows(&mut self, rows: Range<usize>) {
        let mut row = rows.start;
        while row < rows.end {
            row = self.add_row(row);
        }
    }

    /// Returns the next row that has not been dealt with.
    fn add_row(&mut self, row: usize) -> usize {
        let (preset, scene) = (self.run.preset, self.run.scene);
        let index = tree::original(preset, row);
        let item = &*preset.items[index];

        if self.run.ledger.items[row] != Reason::Sent {
            // The main prompt keeps its place, for the card's own prompt and the Author's Note.
            if self.run.quirks.main_keeps_its_place && *item.id == *compat::MAIN && item.listed {
                self.add_empty(row, PromptContent::Text);
            }
            return row + 1;
        }

        let length = item.text_in_force().len();
        match item.kind {
            Kind::Prompt => self.add_own_text(row, 0..length),
            Kind::Marker(Marker::ChatHistory) => self.add_empty(row, PromptContent::History),
            Kind::Marker(Marker::DialogueExamples) => self.add_empty(row, PromptContent::Examples),
            Kind::Marker(_) => {
                // Stray content on a marker is never sent, but its macros run.
                self.run
                    .expand_again(Text::new(&item.text, Source::Item(index)));
                self.add_empty(row, PromptContent::Text);
            }
            Kind::Card(card)
                if scene
                    .characters
                    .participation(&scene.characters.cards[card])
                    .tree
                    .is_none() =>
            {
                self.add_card_fields(row, card);
            }
            // These have a text of their own that frames what they stand for.
            Kind::Chat | Kind::CardPrompts => {
                let placeholder = item.placeholder();
                let end = preset.subtree(row).end;
                self.add_own_text(row, 0..placeholder.start);
                self.add_framed_content(row, row + 1..end);
                self.add_own_text(row, placeholder.end..length);
                return end;
            }
            _ => {}
        }
        row + 1
    }

    /// Adds the chat, the cards' trees, or the cards' fields if none of them has a tree.
    fn add_framed_content(&mut self, row: usize, below: Range<usize>) {
        let scene = self.run.scene;
        if self.run.preset.items[row].kind == Kind::Chat {
            self.add_empty(row, PromptContent::History);
        } else if !below.is_empty() {
            self.add_rows(below);
        } else {
            for (index, card) in scene.characters.cards.iter().enumerate() {
                if scene.characters.participation(card).in_context {
                    self.add_card_fields(row, index);
                }
            }
        }
    }

    /// Adds a range of the item's text, with its macros, scripts and slots done.
    fn add_own_text(&mut self, row: usize, range: Range<usize>) {
        let index = tree::original(self.run.preset, row);
        let item = &self.run.preset.items[index];
        let origin = Origin {
            offset: range.start,
            ..Origin::new(Source::Item(index))
        };
        let written = Text::with_origin(&item.text_in_force()[range], origin);
        let mut text = self.expand(row, written);

        // Slots wait for the last pass, and SillyTavern gives an in-chat prompt another.
        if !(self.run.quirks.expands_twice && item.position == Position::InChat) {
            text = slots::fill(self.run, text);
        }

        let is_blank_frame = item.is_structural() && text.trim().is_empty();
        if is_blank_frame && item.kind == Kind::Chat {
            return;
        }
        if item.trim || is_blank_frame {
            text = text.trimmed();
        }
        self.add(row, PromptContent::Text, text);
    }

    /// A row of a card's tree is read in that tree's syntax, and with that card as `{{char}}`.
    fn expand(&mut self, row: usize, written: Text) -> Text {
        let run = &mut *self.run;
        let mut syntax = run.preset.syntax;
        let mut character = run.preset.owner.clone();
        if let Some(owner) = self.owners[row] {
            let card = &run.scene.characters.cards[owner];
            character = Some(card.name.clone());
            if let Some(tree) = run.scene.characters.participation(card).tree {
                syntax = tree.syntax;
            }
        }

        let options = PassOptions {
            syntax: Some(syntax),
            character,
            ..PassOptions::default()
        };
        let text = run.macros.expand_with(written, options);
        if syntax == Syntax::TavernAi {
            run.macros
                .run_blocks(text, &mut run.caches.patterns.sandbox)
        } else {
            text
        }
    }

    /// Adds the fields that stand in for the tree of a card that has none.
    fn add_card_fields(&mut self, row: usize, index: usize) {
        let scene = self.run.scene;
        let card = &scene.characters.cards[index];
        let expanded = [
            &self.card.description,
            &self.card.personality,
            &self.card.scenario,
        ];

        for (field, expanded) in CardField::IN_PLACE_OF_TREE.into_iter().zip(expanded) {
            // A chat's own scenario stands for all the cards', once.
            let is_replaced = scene.chat.metadata.fields.contains_key(&field);
            let text = if scene.characters.cards.len() == 1
                || (is_replaced && index == scene.characters.speaker)
            {
                expanded.clone()
            } else {
                let written = if is_replaced { "" } else { card.field(field) };
                let written = Text::new(written, Source::Card(field)).trimmed();
                self.run.macros.card_pass(written, Some(card))
            };
            self.add(row, PromptContent::Text, text);
        }
    }

    fn add_empty(&mut self, row: usize, content: PromptContent) {
        self.add(row, content, Text::default());
    }

    fn add(&mut self, row: usize, content: PromptContent, mut text: Text) {
        let preset = self.run.preset;
        let index = tree::original(preset, row);
        let item = &*preset.items[index];
        text.claim(index);

        let role = match preset.role(&item.role) {
            Some(role) => MessageRole::from(role),
            None => MessageRole::from(&*item.role),
        };
        // The chat has no position to choose, and its frame stays with it.
        let is_chat_frame = item.kind == Kind::Chat && content == PromptContent::Text;
        self.entries.push(PromptEntry {
            row: Some(row),
            item: if is_chat_frame { None } else { Some(item) },
            content,
            role,
            text,
            name: None,
            is_sent_empty: false,
        });
    }
}
