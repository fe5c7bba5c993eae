//! Sticky and cooldown periods, as the chat recorded them.

use crate::model::{ChatMetadata, LoreEntry, Timer};

#[derive(Clone, Copy)]
pub struct Timed {
    pub sticky: bool,
    pub cooldown: bool,
}

impl Timed {
    pub fn of(entry: &LoreEntry, chat: &ChatMetadata, messages: usize) -> Self {
        // Whether the entry's record is still running, if it has one that counts.
        let is_running = |timers: &[Timer], duration: usize| {
            let counts = |timer: &&Timer| {
                Some(timer.entry_hash) == entry.hash
                    && duration > 0
                    && (timer.protected || messages > timer.start)
            };
            timers.iter().find(counts).map(|timer| messages < timer.end)
        };
        let sticky = is_running(&chat.sticky, entry.sticky);
        let just_unstuck = sticky == Some(false) && entry.cooldown > 0;
        Self {
            sticky: sticky == Some(true),
            cooldown: just_unstuck || is_running(&chat.cooldown, entry.cooldown) == Some(true),
        }
    }
}
