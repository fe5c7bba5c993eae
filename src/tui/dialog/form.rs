//! What forms share: check boxes, stepping through choices, and lines whose value is typed, such as names and paths.

use std::path::{Path, PathBuf};

use strum::IntoEnumIterator;

use super::{Input, MenuEntry};
use crate::model::Refusal;
use crate::store::expand_home;
use crate::tui::app::{App, Outcome};

pub fn on_or_off(on: bool) -> &'static str {
    if on { "on" } else { "off" }
}

pub fn check_box(on: bool) -> &'static str {
    if on { "[x]" } else { "[ ]" }
}

/// The text of a value that may be unset.
pub fn or_empty(value: Option<impl ToString>) -> String {
    match value {
        Some(value) => value.to_string(),
        None => String::new(),
    }
}

/// The choice after `present`, and round to the first again.
pub fn next_of<T: IntoEnumIterator + PartialEq>(present: T) -> T {
    let next = T::iter().skip_while(|choice| *choice != present).nth(1);
    next.or(T::iter().next()).unwrap_or(present)
}

/// `choices` with `choice` put in or taken out, in their usual order.
pub fn toggled<T: IntoEnumIterator + PartialEq>(choices: &[T], choice: &T) -> Vec<T> {
    T::iter()
        .filter(|each| choices.contains(each) != (each == choice))
        .collect()
}

/// A typed name without the spaces around it. An empty one is refused.
pub fn name(typed: &str) -> Result<String, Refusal> {
    match typed.trim() {
        "" => Err(Refusal::new("type a name, or press Esc")),
        name => Ok(name.to_owned()),
    }
}

/// A typed number, or `None` if nothing was typed.
pub fn number<T: std::str::FromStr>(typed: &str) -> Result<Option<T>, Refusal> {
    let typed = typed.trim();
    if typed.is_empty() {
        return Ok(None);
    }
    match typed.parse() {
        Ok(number) => Ok(Some(number)),
        Err(_) => Err(Refusal(format!(
            "\"{typed}\" is not a number that fits here"
        ))),
    }
}

/// A line of a form that is changed by typing.
pub fn typed(
    label: &str,
    value: impl ToString,
    help: &str,
    takes_lines: bool,
    accept: impl Fn(&mut App, &str) -> Outcome + Clone + 'static,
) -> MenuEntry {
    let title = label.to_owned();
    let hint = help.to_owned();
    let text = value.to_string();
    let detail = text.replace('\n', "\\n");

    let ask = move |app: &mut App| {
        let input = Input::new(&title, &text, accept.clone())
            .help(&hint)
            .value();
        app.open(if takes_lines { input.lines() } else { input })
    };
    MenuEntry::new(label, ask).detail(detail).help(help)
}

/// A typed path, with `~` expanded.
pub fn typed_path(typed: &str) -> Result<PathBuf, Refusal> {
    Ok(expand_home(Path::new(&name(typed)?)))
}

pub fn ask_path(
    app: &mut App,
    title: &str,
    suggested: &str,
    run: impl Fn(&mut App, &Path) -> Outcome + 'static,
) -> Outcome {
    let folder = std::env::current_dir().unwrap_or_else(|_| PathBuf::from("."));
    let ask = Input::new(title, suggested, move |app, typed| {
        run(app, &typed_path(typed)?)
    });
    let help = format!("A path, from {}. Tab completes it.", folder.display());
    app.open(ask.path().help(help))
}

/// The last part of a path, for a label.
pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().display().to_string()
}
