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
pub struct Key {
    code: KeyCode,
    modifiers: KeyModifiers,
}

impl From<KeyEvent> for Key {
    fn from(event: KeyEvent) -> Self {
        let KeyEvent {
            code,
            mut modifiers,
            ..
        } = event;
        // A capital letter already says Shift.
        if matches!(code, KeyCode::Char(_) | KeyCode::BackTab) {
            modifiers -= KeyModifiers::SHIFT;
        }
        Self { code, modifiers }
    }
}

impl Key {
    /// Reads a key as the config writes it, such as `x`, `ctrl-x`, `space` or `f2`.
    fn parse(name: &str) -> Option<Self> {
        let lower = name.to_ascii_lowercase();
        if let Some(&(_, code)) = NAMED.iter().find(|(known, _)| *known == lower) {
            return Some(KeyEvent::from(code).into());
        }

        for (prefix, modifier) in MODIFIERS {
            if !lower.starts_with(prefix) {
                continue;
            }
            // With Ctrl, a terminal cannot tell a capital letter from a small one.
            let name = if modifier == KeyModifiers::CONTROL {
                &lower
            } else {
                name
            };
            let rest = Self::parse(&name[prefix.len()..])?;
            let code = match rest.code {
                KeyCode::Char(letter) if modifier == KeyModifiers::SHIFT => {
                    KeyCode::Char(letter.to_ascii_uppercase())
                }
                code => code,
            };
            return Some(KeyEvent::new(code, rest.modifiers | modifier).into());
        }

        let code = match name.parse() {
            Ok(character) => KeyCode::Char(character),
            Err(_) => KeyCode::F(lower.strip_prefix('f')?.parse().ok()?),
        };
        Some(KeyEvent::from(code).into())
    }

    /// In the editor it moves the caret or types, whatever it is bound to.
    fn is_typing(self) -> bool {
        let is_command = matches!(
            self.code,
            KeyCode::Esc | KeyCode::Tab | KeyCode::BackTab | KeyCode::F(_)
        );
        self.modifiers.is_empty() && !is_command
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let KeyCode::Char(letter @ 'a'..='z') = self.code
            && self.modifiers == KeyModifiers::CONTROL
        {
            return write!(f, "^{}", letter.to_ascii_uppercase());
        }

        for (prefix, modifier) in MODIFIERS {
            if self.modifiers.contains(modifier) {
                f.write_str(prefix)?;
            }
        }
        match NAMED.iter().find(|(_, code)| *code == self.code) {
            Some((name, _)) => f.write_str(name),
            None => self.code.fmt(f),
        }
    }
}

#[derive(Clone, Copy)]
struct Binding {
    key: Key,
    action: &'static Action,
}

impl Binding {
    fn clashes_with(self, other: Self) -> bool {
        let scopes = [self.action.scope, other.action.scope];
        self.key == other.key && (scopes[0] == scopes[1] || scopes.contains(&KeyScope::Anywhere))
    }

    fn works_in(self, pane: Pane) -> bool {
        let is_typed = pane == Pane::Editor && self.key.is_typing();
        self.action.scope.covers(pane) && !is_typed
    }
}

/// The bindings in `[keys]` of the config.
fn user_bindings(rebound: &BTreeMap<String, Keys>) -> Result<Vec<Binding>, String> {
    let mut bindings = Vec::new();
    for (name, keys) in rebound {
        let Some(action) = Action::named(name) else {
            return Err(format!(
                "[keys] has no action \"{name}\"; the help lists them"
            ));
        };
        for written in keys.names() {
            let Some(key) = Key::parse(written) else {
                return Err(format!(
                    "[keys] {name}: \"{written}\" is no key; write it like x, X, ctrl-x, space or f2"
                ));
            };
            bindings.push(Binding { key, action });
        }
    }
    Ok(bindings)
}

pub struct Keymap {
    /// An earlier binding wins.
    bindings: Vec<Binding>,
}

impl Keymap {
    /// A key that the user gives to one action is taken from the others that it would clash with.
    pub fn new(rebound: &BTreeMap<String, Keys>) -> Result<Self, String> {
        let mut bindings = user_bindings(rebound)?;

        let mut defaults = Vec::new();
        for action in ACTIONS {
            if rebound.contains_key(action.name) {
                continue;
            }
            for key in action.keys.split_whitespace().filter_map(Key::parse) {
                let binding = Binding { key, action };
                if !bindings.iter().any(|own| own.clashes_with(binding)) {
                    defaults.push(binding);
                }
            }
        }

        // A pane's own keys win over those that work anywhere.
        defaults.sort_by_key(|binding| binding.action.scope == KeyScope::Anywhere);
        bindings.extend(defaults);
        Ok(Self { bindings })
    }

    fn in_pane(&self, pane: Pane) -> impl Iterator<Item = &Binding> {
        self.bindings
            .iter()
            .filter(move |binding| binding.works_in(pane))
    }

    pub fn action(&self, key: Key, pane: Pane) -> Option<&'static Action> {
        let binding = self.in_pane(pane).find(|binding| binding.key == key)?;
        Some(binding.action)
    }

    /// The first key that runs the action from this pane.
    pub fn key_for(&self, name: &str, pane: Pane) -> Option<Key> {
        let own = self
            .in_pane(pane)
            .filter(|binding| binding.action.name == name);
        // A pane's own action may have taken a key that works anywhere else.
        own.map(|binding| binding.key).find(|&key| {
            self.action(key, pane)
                .is_some_and(|found| found.name == name)
        })
    }

    pub fn keys_of(&self, action: &Action) -> String {
        let keys: Vec<String> = self
            .bindings
            .iter()
            .filter(|binding| binding.action.name == action.name)
            .map(|binding| binding.key.to_string())
            .collect();
        keys.join(" ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_key_in_the_table_is_valid_and_reaches_its_action() {
        let keymap = Keymap::new(&BTreeMap::new()).unwrap();
        for action in ACTIONS {
            for name in action.keys.split_whitespace() {
                let key = Key::parse(name).unwrap();
                let is_reached = [
                    Pane::Tree,
                    Pane::Editor,
                    Pane::Preview,
                    Pane::Chat,
                    Pane::Reply,
                ]
                .into_iter()
                .filter_map(|pane| keymap.action(key, pane))
                .any(|found| found.name == action.name);
                assert!(is_reached, "{key} for {}", action.name);
            }
        }
    }

    /// A key as markdown's code, in a cell of a table.
    fn as_code(key: &str) -> String {
        match key {
            "`" => "`` ` ``".to_owned(),
            _ => format!("`{}`", key.replace('|', "\\|")),
        }
    }

    #[test]
    fn the_manual_lists_every_action() {
        let mut sections = Vec::new();
        for (title, scope) in crate::tui::actions::SCOPES {
            let mut section = format!("### {title}\n\n| Keys | Does |\n|---|---|\n");
            for action in ACTIONS.iter().filter(|action| action.scope == scope) {
                let keys: Vec<String> = action.keys.split_whitespace().map(as_code).collect();
                let keys = keys.join(" ");
                section += &format!("| {keys} | {} (`{}`) |\n", action.label, action.name);
            }
            sections.push(section);
        }
        crate::generated("configuration.md", &sections.join("\n"));
    }
}
