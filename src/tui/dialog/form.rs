//! What forms share: check boxes, stepping through choices, and lines whose value is typed.

use strum::IntoEnumIterator;

use super::{Input, MenuEntry};
use crate::model::Refusal;
use crate::tui::app::{App, Outcome};

pub fn on_or_off(on: bool) -> &'static str {
    if on { "on" } else { "off" }
}

pub fn check_box(on: bool) -> &'static str {
    if on { "[x]" } else { "[ ]" }
}

/// The choice after `present`, and round to the first again.
pub fn next_of<T: IntoEnumIterator + PartialEq>(present: T) -> T {
    T::iter()
        .chain(T::iter())
        .skip_while(|choice| *choice != present)
        .nth(1)
        .unwrap_or(present)
}

/// `choices` with `choice` put in or taken out, in their usual order.
pub fn toggled<T: IntoEnumIterator + PartialEq>(choices: &[T], choice: &T) -> Vec<T> {
    T::iter()
        .filter(|each| choices.contains(each) != (each == choice))
        .collect()
}

pub fn name(typed: &str) -> Result<String, Refusal> {
    Some(typed.trim().to_owned())
        .filter(|name| !name.is_empty())
        .ok_or(Refusal::new("type a name, or press Esc"))
}

/// `None` if nothing was typed.
pub fn number<T: std::str::FromStr>(typed: &str) -> Result<Option<T>, Refusal> {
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
pub fn typed(
    label: &str,
    value: impl ToString,
    help: &str,
    takes_lines: bool,
    accept: impl Fn(&mut App, &str) -> Outcome + Clone + 'static,
) -> MenuEntry {
    let (title, text, hint) = (label.to_owned(), value.to_string(), help.to_owned());
    let detail = text.replace('\n', "\\n");
    let ask = move |app: &mut App| {
        let input = Input::new(&title, &text, accept.clone())
            .help(&hint)
            .value();
        app.open(if takes_lines { input.lines() } else { input })
    };
    MenuEntry::new(label, ask).detail(detail).help(help)
}
