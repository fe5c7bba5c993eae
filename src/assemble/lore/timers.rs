//! Sticky and cooldown periods, as the chat recorded them.

use crate::model::{ChatMetadata, LoreEntry, Timer};

/// Which of an entry's periods are running.
#[derive(Clone, Copy)]
pub struct TimedEffects {
    pub sticky: bool,
    pub cooldown: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum TimerState {
    NotStarted,
    Running,
    Ended,
}

impl TimedEffects {
    pub fn of(entry: &LoreEntry, chat: &ChatMetadata, chat_length: usize) -> Self {
        let sticky = timer_state(entry, entry.sticky, &chat.sticky, chat_length);
        let cooldown = timer_state(entry, entry.cooldown, &chat.cooldown, chat_length);
        // A cooldown starts as the sticky period ends, before the chat has recorded it.
        let cooldown_starts = sticky == TimerState::Ended && entry.cooldown > 0;

        Self {
            sticky: sticky == TimerState::Running,
            cooldown: cooldown_starts || cooldown == TimerState::Running,
        }
    }
}

fn timer_state(
    entry: &LoreEntry,
    duration: usize,
    timers: &[Timer],
    chat_length: usize,
) -> TimerState {
    if duration == 0 {
        return TimerState::NotStarted;
    }

    // A timer is forgotten if the chat has not moved on since it started, unless it is protected.
    let timer = timers.iter().find(|timer| {
        Some(timer.entry_hash) == entry.hash && (timer.protected || chat_length > timer.start)
    });
    match timer {
        None => TimerState::NotStarted,
        Some(timer) if chat_length < timer.end => TimerState::Running,
        Some(_) => TimerState::Ended,
    }
}
