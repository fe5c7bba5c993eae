//! What the actions do, by subject.

pub mod attach;
pub mod budget;
pub mod cards;
pub mod chats;
pub mod compare;
pub mod conflicts;
pub mod context;
pub mod convert;
mod diff;
pub mod files;
pub mod find;
pub mod group;
pub mod inspect;
pub mod library;
pub mod navigate;
pub mod opening;
pub mod pickers;
pub mod problems;
pub mod properties;
pub mod request;
pub mod roles;
pub mod rules;
pub mod scene;
pub mod scripts;
pub mod settings;
pub mod states;
pub mod structure;
pub mod transfer;
pub mod trees;
pub mod trials;
pub mod typing;
pub mod upgrade;
pub mod variables;
pub mod wording;

use strum::IntoEnumIterator;

use super::app::{App, Outcome};
use super::overlay::{Entry, Input};
use crate::model::Refusal;

fn on_or_off(on: bool) -> &'static str {
    if on { "on" } else { "off" }
}

fn check_box(on: bool) -> &'static str {
    if on { "[x]" } else { "[ ]" }
}

/// The choice after `present`, and round to the first again.
fn next_of<T: IntoEnumIterator + PartialEq>(present: T) -> T {
    T::iter()
        .chain(T::iter())
        .skip_while(|choice| *choice != present)
        .nth(1)
        .unwrap_or(present)
}

/// `choices` with `choice` put in or taken out, in their usual order.
fn toggled<T: IntoEnumIterator + PartialEq>(choices: &[T], choice: &T) -> Vec<T> {
    T::iter()
        .filter(|each| choices.contains(each) != (each == choice))
        .collect()
}

fn name(typed: &str) -> Result<String, Refusal> {
    Some(typed.trim().to_owned())
        .filter(|name| !name.is_empty())
        .ok_or(Refusal::new("type a name, or press Esc"))
}

/// `None` if nothing was typed.
fn number<T: std::str::FromStr>(typed: &str) -> Result<Option<T>, Refusal> {
    let typed = typed.trim();
    (!typed.is_empty())
        .then(|| {
            typed
                .parse()
                .map_err(|_| Refusal(format!("\"{typed}\" is not a number that fits here")))
        })
        .transpose()
}

/// A line of a form that is changed by typing.
fn typed(
    label: &str,
    value: impl ToString,
    help: &str,
    takes_lines: bool,
    accept: impl Fn(&mut App, &str) -> Outcome + Clone + 'static,
) -> Entry {
    let (title, text, hint) = (label.to_owned(), value.to_string(), help.to_owned());
    let detail = text.replace('\n', "\\n");
    let ask = move |app: &mut App| {
        let input = Input::new(&title, &text, accept.clone())
            .help(&hint)
            .value();
        app.open(if takes_lines { input.lines() } else { input })
    };
    Entry::new(label, ask).detail(detail).help(help)
}
