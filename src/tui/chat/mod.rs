//! The chat view. This file holds its rows, cursor and scroll.
//!
//! Only the messages in view are ever wrapped, however long the chat is.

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
    /// The cards that greet, if the chat is fresh.
    greeters: Vec<usize>,
    /// How many of the stored messages a rewind has left.
    kept: usize,
}

impl<'a> ChatRows<'a> {
    pub fn of(sources: &'a Sources) -> Self {
        let scene = &sources.scene.scene;
        let stored = &sources.scene.stored_chat.messages[..];
        let added = sources.selection.files.trial.added.len();
        let kept = scene.chat.messages.len().saturating_sub(added);

        let mut greeters = Vec::new();
        if kept == 0 {
            let cards = &scene.characters.cards;
            greeters.extend((0..cards.len()).filter(|&card| !greetings(&cards[card]).is_empty()));
        }
        Self {
            scene,
            stored,
            greeters,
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
        if row >= self.count() {
            return None;
        }
        if let Some(&card) = self.greeters.get(row) {
            return Some(ChatRow::Greeting(card));
        }

        let index = row - self.greeters.len();
        if row >= self.live() {
            Some(ChatRow::Rewound(self.kept + row - self.live()))
        } else if index < self.kept {
            Some(ChatRow::Stored(index))
        } else if index < self.scene.chat.messages.len() {
            Some(ChatRow::Added(index - self.kept))
        } else {
            Some(ChatRow::Input)
        }
    }

    pub fn message(&self, row: ChatRow) -> Cow<'a, ChatMessage> {
        let scene = self.scene;
        match row {
            ChatRow::Stored(index) => Cow::Borrowed(&scene.chat.messages[index]),
            ChatRow::Added(index) => Cow::Borrowed(&scene.chat.messages[self.kept + index]),
            ChatRow::Rewound(index) => Cow::Borrowed(&self.stored[index]),
            ChatRow::Input => Cow::Owned(input_message(scene)),
            ChatRow::Greeting(card) => Cow::Owned(greeting_message(scene, card)),
        }
    }
}

/// The send box as a message.
fn input_message(scene: &Scene) -> ChatMessage {
    ChatMessage {
        name: scene.user().to_owned(),
        role: Role::User,
        text: scene.turn.input.clone(),
        ..ChatMessage::default()
    }
}

fn greeting_message(scene: &Scene, card: usize) -> ChatMessage {
    let card = &scene.characters.cards[card];
    let offered = greetings(card);
    let number = scene.chat.opening.unwrap_or(0);
    let text = offered[number]
        .replace("{{char}}", &card.name)
        .replace("{{user}}", scene.user());
    ChatMessage {
        name: card.name.clone(),
        role: Role::Assistant,
        text,
        swipes: Some((number, offered.len())),
        ..ChatMessage::default()
    }
}

/// A line of the view. Line 0 of a row is its heading.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct ChatPosition {
    row: usize,
    line: usize,
}

#[derive(Default)]
pub struct ChatView {
    /// `None` stays on the last message as the chat grows.
    cursor: Option<usize>,
    top: ChatPosition,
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
        match (self.in_view.first(), self.in_view.last()) {
            (Some((first, _)), Some((last, _))) => *first..last + 1,
            _ => 0..0,
        }
    }

    /// Moves by one message, by a page, or to an end. A tall message is read through first.
    pub fn step(&mut self, rows: &ChatRows, by: isize) {
        let cursor = self.cursor(rows);
        let is_jump = by == isize::MIN || by == isize::MAX;
        if !is_jump && self.top.row == cursor && self.scroll_within_message(by) {
            return;
        }

        let page = self.rows_in_view().len().saturating_sub(1).max(1) as isize;
        let distance = if is_jump { by } else { by.clamp(-page, page) };
        let next = cursor
            .saturating_add_signed(distance)
            .min(rows.count().saturating_sub(1));
        let is_at_live_end = next + 1 == rows.count() && rows.live() == rows.count();
        self.cursor = if is_at_live_end { None } else { Some(next) };

        if by == isize::MIN {
            self.top = ChatPosition::default();
        }
        if next != cursor {
            // The next frame measures the message that the cursor has come to.
            self.excess = 0;
        }
    }

    /// Returns whether there was more of the top message in that direction.
    fn scroll_within_message(&mut self, by: isize) -> bool {
        let before = self.top.line;
        let lines = by.unsigned_abs().max(STEP);
        self.top.line = if by < 0 {
            before.saturating_sub(lines)
        } else {
            before.saturating_add(lines).min(self.excess)
        };
        self.top.line != before
    }

    /// `None` for the heading, and then the lines of the text.
    fn lines(&self, rows: &ChatRows, row: usize, columns: usize) -> Vec<Option<String>> {
        let Some(kind) = rows.get(row) else {
            return Vec::new();
        };
        let message = rows.message(kind);
        let text = match self.displayed.get(row, &message.text) {
            Some(displayed) => &displayed.shown,
            None => &message.text,
        };
        let text = text.trim_end().replace("\r\n", "\n");

        let mut lines = vec![None];
        for line in wrap(&text, columns) {
            lines.push(Some(text[line].to_owned()));
        }
        lines
    }

    /// Where the view starts if the row `last` ends it.
    fn top_ending_with(
        &self,
        rows: &ChatRows,
        last: usize,
        columns: usize,
        height: usize,
    ) -> ChatPosition {
        let mut room = height;
        for row in (0..=last).rev() {
            let lines = self.lines(rows, row, columns).len();
            if lines >= room {
                return ChatPosition {
                    row,
                    line: lines - room,
                };
            }
            room -= lines;
        }
        ChatPosition::default()
    }

    /// Scrolls the cursor's message into view, and works out the lines on screen.
    pub fn lay_out(&mut self, rows: &ChatRows, columns: usize, height: usize) {
        let columns = columns.max(1);
        let cursor = self.cursor(rows);
        let heading = ChatPosition {
            row: cursor,
            line: 0,
        };
        self.excess = self
            .lines(rows, cursor, columns)
            .len()
            .saturating_sub(height);

        if self.top.row > cursor {
            self.top = heading;
        } else if self.top.row == cursor {
            self.top.line = self.top.line.min(self.excess);
        }
        let showing_cursor = self
            .top_ending_with(rows, cursor, columns, height)
            .min(heading);
        let showing_end =
            self.top_ending_with(rows, rows.count().saturating_sub(1), columns, height);
        self.top = self.top.max(showing_cursor).min(showing_end);

        let lines = (self.top.row..rows.count()).flat_map(|row| {
            let lines = self.lines(rows, row, columns);
            lines.into_iter().map(move |line| (row, line))
        });
        self.in_view = lines.skip(self.top.line).take(height).collect();
    }
}
