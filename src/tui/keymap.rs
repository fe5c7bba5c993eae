//! Which key runs which action: the table's own keys, changed by `[keys]` in the config.

use std::collections::BTreeMap;
use std::fmt;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use crate::store::Keys;
use crate::tui::actions::{ACTIONS, Action, KeyScope};
use crate::tui::app::Pane;

const NAMED: [(&str, KeyCode); 15] = [
    ("space", KeyCode::Char(' ')),
    ("enter", KeyCode::Enter),
    ("esc", KeyCode::Esc),
    ("tab", KeyCode::Tab),
    ("shift-tab", KeyCode::BackTab),
    ("backspace", KeyCode::Backspace),
    ("delete", KeyCode::Delete),
    ("up", KeyCode::Up),
    ("down", KeyCode::Down),
    ("left", KeyCode::Left),
    ("right", KeyCode::Right),
    ("home", KeyCode::Home),
    ("end", KeyCode::End),
    ("pageup", KeyCode::PageUp),
    ("pagedown", KeyCode::PageDown),
];

const MODIFIERS: [(&str, KeyModifiers); 3] = [
    ("ctrl-", KeyModifiers::CONTROL),
    ("alt-", KeyModifiers::ALT),
    ("shift-", KeyModifiers::SHIFT),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key(KeyCode, KeyModifiers);

impl From<KeyEvent> for Key {
    fn from(event: KeyEvent) -> Self {
        // A capital letter already says Shift.
        let is_implied = matches!(event.code, KeyCode::Char(_) | KeyCode::BackTab);
        Self(
            event.code,
            if is_implied {
                event.modifiers - KeyModifiers::SHIFT
            } else {
                event.modifiers
            },
        )
    }
}

impl Key {
    fn parse(name: &str) -> Option<Self> {
        let lower = name.to_ascii_lowercase();
        if let Some(&(_, code)) = NAMED.iter().find(|(known, _)| *known == lower) {
            return Some(Self(code, KeyModifiers::NONE));
        }
        if let Some((prefix, modifier)) = MODIFIERS
            .into_iter()
            .find(|(prefix, _)| lower.starts_with(prefix))
        {
            let Self(code, others) = Self::parse(
                &if modifier == KeyModifiers::CONTROL {
                    &lower
                } else {
                    name
                }[prefix.len()..],
            )?;
            let code = if let (KeyCode::Char(c), KeyModifiers::SHIFT) = (code, modifier) {
                KeyCode::Char(c.to_ascii_uppercase())
            } else {
                code
            };
            return Some(KeyEvent::new(code, others | modifier).into());
        }
        let code = name
            .parse()
            .map(KeyCode::Char)
            .ok()
            .or_else(|| lower.strip_prefix('f')?.parse().ok().map(KeyCode::F))?;
        Some(Self(code, KeyModifiers::NONE))
    }

    /// In the editor it moves the caret or types, whatever it is bound to.
    fn is_typing(self) -> bool {
        self.1.is_empty()
            && !matches!(
                self.0,
                KeyCode::Esc | KeyCode::Tab | KeyCode::BackTab | KeyCode::F(_)
            )
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let (KeyCode::Char(c @ 'a'..='z'), KeyModifiers::CONTROL) = (self.0, self.1) {
            return write!(f, "^{}", c.to_ascii_uppercase());
        }
        MODIFIERS
            .iter()
            .filter(|(_, modifier)| self.1.contains(*modifier))
            .try_for_each(|(prefix, _)| f.write_str(prefix))?;
        match NAMED.iter().find(|(_, code)| *code == self.0) {
            Some((name, _)) => f.write_str(name),
            None => self.0.fmt(f),
        }
    }
}

/// Earlier bindings win.
pub struct Keymap(Vec<(Key, &'static Action)>);

impl Keymap {
    /// A key that the user gives to one action is taken from the others that it would clash with.
    pub fn new(rebound: &BTreeMap<String, Keys>) -> Result<Self, String> {
        let mut own: Vec<(Key, &Action)> = Vec::new();
        for (name, keys) in rebound {
            let action = ACTIONS
                .iter()
                .find(|action| action.name == name)
                .ok_or_else(|| format!("[keys] has no action \"{name}\"; the help lists them"))?;
            for key in keys.names() {
                own.push((
                    Key::parse(key).ok_or_else(|| {
                        format!("[keys] {name}: \"{key}\" is no key; write it like x, X, ctrl-x, space or f2")
                    })?,
                    action,
                ));
            }
        }
        let is_taken = |key: Key, action: &Action| {
            own.iter().any(|&(taken, by)| {
                taken == key
                    && (by.scope == action.scope
                        || [by.scope, action.scope].contains(&KeyScope::Anywhere))
            })
        };
        let standard = ACTIONS
            .iter()
            .filter(|action| !rebound.contains_key(action.name));
        let standard = standard.flat_map(|action| {
            action
                .keys
                .split_whitespace()
                .filter_map(Key::parse)
                .map(move |key| (key, action))
        });
        let mut standard: Vec<_> = standard
            .filter(|&(key, action)| !is_taken(key, action))
            .collect();
        standard.sort_by_key(|(_, action)| action.scope == KeyScope::Anywhere);
        Ok(Self([own, standard].concat()))
    }

    fn in_pane(&self, pane: Pane) -> impl Iterator<Item = (Key, &'static Action)> {
        self.0.iter().copied().filter(move |(key, action)| {
            action.scope.covers(pane) && !(pane == Pane::Editor && key.is_typing())
        })
    }

    pub fn action(&self, key: Key, pane: Pane) -> Option<&'static Action> {
        self.in_pane(pane)
            .find(|(bound, _)| *bound == key)
            .map(|(_, action)| action)
    }

    /// The first key that runs the action from this pane.
    pub fn key_for(&self, name: &str, pane: Pane) -> Option<Key> {
        self.in_pane(pane)
            .find(|(_, action)| action.name == name)
            .map(|(key, _)| key)
    }

    pub fn keys_of(&self, action: &Action) -> String {
        self.0
            .iter()
            .filter(|(_, bound)| bound.name == action.name)
            .map(|(key, _)| key.to_string())
            .collect::<Vec<_>>()
            .join(" ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_key_in_the_table_is_valid_and_reaches_its_action() {
        let keymap = Keymap::new(&BTreeMap::new()).unwrap();
        for action in ACTIONS {
            for key in action
                .keys
                .split_whitespace()
                .map(|name| Key::parse(name).unwrap())
            {
                let reaches = |pane: &Pane| {
                    keymap
                        .action(key, *pane)
                        .is_some_and(|found| found.name == action.name)
                };
                assert!(
                    [Pane::Tree, Pane::Editor, Pane::Preview, Pane::Chat]
                        .iter()
                        .any(reaches),
                    "{key} for {}",
                    action.name
                );
            }
        }
    }

    #[test]
    fn the_manual_lists_every_action() {
        let section = |(title, scope): (&str, KeyScope)| {
            let row = |action: &Action| {
                let keys: Vec<String> = action
                    .keys
                    .split_whitespace()
                    .map(|key| format!("`{}`", key.replace('|', "\\|")))
                    .collect();
                format!(
                    "| {} | {} | `{}` |\n",
                    keys.join(" "),
                    action.label,
                    action.name
                )
            };
            let rows: String = ACTIONS
                .iter()
                .filter(|action| action.scope == scope)
                .map(row)
                .collect();
            format!("## {title}\n\n| Keys | Does | Name |\n|---|---|---|\n{rows}")
        };
        crate::generated(
            "keys.md",
            &crate::tui::actions::SCOPES.map(section).join("\n"),
        );
    }
}
