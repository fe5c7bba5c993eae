//! Results kept between assemblies. They change how long one takes, never what it gives.

use std::rc::Rc;
use std::sync::{Arc, Weak};

use super::lore::KeyMisses;
use super::tree::conditions::ConditionHits;
use crate::memo::Memo;
use crate::model::{Chat, Source, Text};
use crate::template::{Patterns, is_timeless};
use crate::tokens::Counter;

#[derive(Default)]
pub struct Caches {
    pub counter: Counter,
    pub(super) patterns: Patterns,
    /// What a chain of regex scripts made of a text, where no macro had a part in it.
    pub(super) scripted: Memo<Text>,
    /// Whose text a lorebook key was found in, if it was found.
    pub(super) keywords: Memo<Option<Source>>,
    pub(super) key_misses: Memo<Rc<KeyMisses>>,
    pub(super) conditions: Memo<ConditionHits>,
    /// Which of a chain of replace rules change a text.
    pub(super) rewrites: Memo<Rc<[usize]>>,
    /// The chat that `timed_messages` was last asked about, and the answer.
    timed_chat: Weak<Chat>,
    timed_messages: Rc<[usize]>,
}

impl Caches {
    pub fn end_round(&mut self) {
        self.counter.end_round();
        self.patterns.end_round();
        self.scripted.end_round();
        self.keywords.end_round();
        self.key_misses.end_round();
        self.conditions.end_round();
        self.rewrites.end_round();
    }

    /// The messages whose macros depend on when they run. Finding them reads the whole chat, so it is done once.
    pub(super) fn timed_messages(&mut self, chat: &Arc<Chat>) -> Rc<[usize]> {
        if self.timed_chat.as_ptr() != Arc::as_ptr(chat) {
            self.timed_chat = Arc::downgrade(chat);
            self.timed_messages = (0..chat.messages.len())
                .filter(|&index| !is_timeless(&chat.messages[index].text))
                .collect();
        }
        self.timed_messages.clone()
    }
}
