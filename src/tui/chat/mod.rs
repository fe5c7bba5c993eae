//! The chat view's rows, cursor and scroll. Only the messages in view are ever wrapped, however long the chat is.

pub mod display;
pub mod draw;
pub mod trials;

use std::borrow::Cow;
use std::ops::Range;

use super::sources::Sources;
use super::text::wrap;
use crate::model::{ChatMessage, Role, Scene};
use crate::store::trial::greetings;
use display::DisplayCache;

/// How many lines one step scrolls within a message that is taller than the view.
const STEP: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChatRow {
    /// What a fresh chat opens with, by the index of the card.
    Greeting(usize),
    Stored(usize),
    /// An index into the trial's messages.
    Added(usize),
    /// The send box.
    Input,
    /// A stored message that a rewind has taken off.
    Rewound(usize),
}

/// The rows, in the order of `ChatRow`'s kinds.
pub struct ChatRows<'a> {
    scene: &'a Scene,
    stored: &'a [ChatMessage],
    greeters: Vec<usize>,
    kept: usize,
}

impl<'a> ChatRows<'a> {
    pub fn of(sources: &'a Sources) -> Self {
        let (scene, stored) = (
            &sources.scene.scene,
            &sources.scene.stored_chat.messages[..],
        );
        let kept = scene
            .chat
            .messages
            .len()
            .saturating_sub(sources.selection.files.trial.added.len());
        let greeters = (0..scene.characters.cards.len())
            .filter(|&card| kept == 0 && !greetings(&scene.characters.cards[card]).is_empty());
        Self {
            scene,
            stored,
            greeters: greeters.collect(),
            kept: kept.min(stored.len()),
        }
    }

    /// How many rows come before the scene's own messages.
    pub fn greeting_count(&self) -> usize {
        self.greeters.len()
    }

    /// The rows that a rewind has not taken off.
    pub fn live(&self) -> usize {
        self.greeters.len()
            + self.scene.chat.messages.len()
            + usize::from(!self.scene.turn.input.is_empty())
    }

    pub fn count(&self) -> usize {
        self.live() + self.stored.len() - self.kept
    }

    pub fn get(&self, row: usize) -> Option<ChatRow> {
        let Some(index) = row.checked_sub(self.greeters.len()) else {
            return Some(ChatRow::Greeting(self.greeters[row]));
        };
        Some(match row.checked_sub(self.live()) {
            _ if row >= self.count() => return None,
            Some(past) => ChatRow::Rewound(self.kept + past),
            None if index < self.kept => ChatRow::Stored(index),
            None if index < self.scene.chat.messages.len() => ChatRow::Added(index - self.kept),
            None => ChatRow::Input,
        })
    }

    pub fn message(&self, row: ChatRow) -> Cow<'a, ChatMessage> {
        let scene = self.scene;
        let made = |name: &str, role, text| ChatMessage {
            name: name.to_owned(),
            role,
            text,
            ..ChatMessage::default()
        };
        match row {
            ChatRow::Stored(index) => Cow::Borrowed(&scene.chat.messages[index]),
            ChatRow::Added(index) => Cow::Borrowed(&scene.chat.messages[self.kept + index]),
            ChatRow::Rewound(index) => Cow::Borrowed(&self.stored[index]),
            ChatRow::Input => Cow::Owned(made(scene.user(), Role::User, scene.turn.input.clone())),
            ChatRow::Greeting(card) => {
                let (card, number) = (
                    &scene.characters.cards[card],
                    scene.chat.opening.unwrap_or(0),
                );
                let offered = greetings(card);
                let text = offered[number]
                    .replace("{{char}}", &card.name)
                    .replace("{{user}}", scene.user());
                Cow::Owned(ChatMessage {
                    swipes: Some((number, offered.len())),
                    ..made(&card.name, Role::Assistant, text)
                })
            }
        }
    }
}

#[derive(Default)]
pub struct ChatView {
    /// `None` stays on the last message as the chat grows.
    cursor: Option<usize>,
    /// The row and the line within it that the view starts at.
    top: (usize, usize),
    /// By how many lines the message at the cursor is taller than the view.
    excess: usize,
    /// Each line's row, and its text unless it is the heading.
    pub in_view: Vec<(usize, Option<String>)>,
    pub displayed: DisplayCache,
}

impl ChatView {
    pub fn cursor(&self, rows: &ChatRows) -> usize {
        self.cursor
            .unwrap_or(rows.live().saturating_sub(1))
            .min(rows.count().saturating_sub(1))
    }

    pub fn go_to(&mut self, row: usize) {
        self.cursor = Some(row);
    }

    pub fn go_to_end(&mut self) {
        self.cursor = None;
    }

    pub fn rows_in_view(&self) -> Range<usize> {
        self.in_view
            .first()
            .zip(self.in_view.last())
            .map_or(0..0, |(first, last)| first.0..last.0 + 1)
    }

    /// One message, a page, or to an end. A tall message is read through first.
    pub fn step(&mut self, rows: &ChatRows, by: isize) {
        let (cursor, is_jump) = (self.cursor(rows), [isize::MIN, isize::MAX].contains(&by));
        let lines = by.unsigned_abs().max(STEP);
        let within = if by < 0 {
            self.top.1.saturating_sub(lines)
        } else {
            self.top.1.saturating_add(lines).min(self.excess)
        };
        if self.top.0 == cursor && within != self.top.1 && !is_jump {
            self.top.1 = within;
            return;
        }
        let page = self.rows_in_view().len().saturating_sub(1).max(1) as isize;
        let next = cursor.saturating_add_signed(if is_jump { by } else { by.clamp(-page, page) });
        let next = next.min(rows.count().saturating_sub(1));
        self.cursor =
            Some(next).filter(|&next| next + 1 != rows.count() || rows.live() < rows.count());
        self.top = if by == isize::MIN { (0, 0) } else { self.top };
        // It is not known yet of the message that the cursor has come to.
        self.excess = if next == cursor { self.excess } else { 0 };
    }

    /// The heading, and then the text's lines.
    fn lines(&self, rows: &ChatRows, row: usize, columns: usize) -> Vec<Option<String>> {
        let Some(message) = rows.get(row).map(|found| rows.message(found)) else {
            return Vec::new();
        };
        let text = self
            .displayed
            .get(row, &message.text)
            .map_or(&message.text, |reading| &reading.shown);
        let text = text.trim_end().replace("\r\n", "\n");
        [None]
            .into_iter()
            .chain(
                wrap(&text, columns)
                    .into_iter()
                    .map(|line| Some(text[line].to_owned())),
            )
            .collect()
    }

    pub fn lay_out(&mut self, rows: &ChatRows, (columns, height): (usize, usize)) {
        let (cursor, columns) = (self.cursor(rows), columns.max(1));
        // Where the view starts if this row ends it.
        let ending_with = |last: usize| {
            let mut room = height;
            for row in (0..=last).rev() {
                let lines = self.lines(rows, row, columns).len();
                match lines.checked_sub(room) {
                    Some(skipped) => return (row, skipped),
                    None => room -= lines,
                }
            }
            (0, 0)
        };
        let excess = self
            .lines(rows, cursor, columns)
            .len()
            .saturating_sub(height);
        let top = if self.top.0 > cursor {
            (cursor, 0)
        } else {
            self.top.min((cursor, excess))
        };
        let top = top
            .max(ending_with(cursor).min((cursor, 0)))
            .min(ending_with(rows.count().saturating_sub(1)));
        let lines = (top.0..rows.count()).flat_map(|row| {
            self.lines(rows, row, columns)
                .into_iter()
                .map(move |line| (row, line))
        });
        (self.in_view, self.top, self.excess) =
            (lines.skip(top.1).take(height).collect(), top, excess);
    }
}
