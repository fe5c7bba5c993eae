//! Tells a paste from typing where the terminal does not mark it. Else each pasted letter would run a command.

use crossterm::event::{Event, KeyCode, KeyEventKind, KeyModifiers};

/// Nobody types this many keys within a few milliseconds of each other.
const SHORTEST_PASTE: usize = 3;

/// Turns events that came at once into one paste, if they are text alone and enough of it.
pub fn with_paste(burst: Vec<Event>) -> Vec<Event> {
    let mut text = String::new();
    for event in &burst {
        let Event::Key(key) = event else { continue };
        if key.kind == KeyEventKind::Release {
            continue;
        }

        // AltGr, with which some letters are typed, is reported as Ctrl and Alt together.
        let modifiers = key.modifiers - KeyModifiers::SHIFT;
        let is_plain =
            modifiers.is_empty() || modifiers == KeyModifiers::CONTROL | KeyModifiers::ALT;
        match key.code {
            KeyCode::Char(letter) if is_plain => text.push(letter),
            KeyCode::Enter => text.push('\n'),
            KeyCode::Tab => text.push('\t'),
            _ => return burst,
        }
    }

    if text.chars().count() < SHORTEST_PASTE {
        return burst;
    }
    vec![Event::Paste(text)]
}

#[cfg(test)]
mod tests {
    use crossterm::event::KeyEvent;

    use super::*;

    fn burst(keys: &str) -> Vec<Event> {
        let mut events = Vec::new();
        for key in keys.chars() {
            let code = match key {
                '\n' => KeyCode::Enter,
                '↓' => KeyCode::Down,
                letter => KeyCode::Char(letter),
            };
            for kind in [KeyEventKind::Press, KeyEventKind::Release] {
                events.push(Event::Key(KeyEvent::new_with_kind(
                    code,
                    KeyModifiers::NONE,
                    kind,
                )));
            }
        }
        events
    }

    #[test]
    fn only_a_run_of_text_is_a_paste() {
        for keys in ["d", "jj", "↓↓↓↓", "abc↓"] {
            assert_eq!(with_paste(burst(keys)), burst(keys));
        }
        for keys in ["dqy", "Dear 船,\nquit"] {
            assert_eq!(with_paste(burst(keys)), [Event::Paste(keys.to_owned())]);
        }
    }
}
