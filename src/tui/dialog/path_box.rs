//! Tab in a box that takes a path: it completes as far as it can, and then steps through the choices.

use super::Input;
use crate::store::PathCompletion;

const MAX_LISTED: usize = 12;

/// The paths that the last Tab could not choose between.
#[derive(Default)]
pub struct PathChoices(Vec<String>);

pub fn complete(input: &mut Input) {
    let Some(PathChoices(choices)) = &mut input.path_choices else {
        return;
    };
    let typed = input.text_box.text().clone();
    if let Some(at) = choices.iter().position(|choice| **choice == *typed) {
        let next = &choices[(at + 1) % choices.len()];
        input.text_box.replace_all(next);
        return;
    }

    let found = PathCompletion::of(&typed);
    input.help = listing(&found.names);
    choices.clear();

    let common = found.common_path();
    if found.names.len() == 1 || common.len() > typed.len() {
        input.text_box.replace_all(&common);
        return;
    }
    for name in &found.names {
        choices.push(format!("{}{name}", found.folder));
    }
    if let Some(first) = choices.first() {
        input.text_box.replace_all(first);
    }
}

fn listing(names: &[String]) -> String {
    match names.len() {
        0 => "Nothing there begins like that.".to_owned(),
        1 => "Tab completes it.".to_owned(),
        2..=MAX_LISTED => names.join("   "),
        count => format!(
            "{}   and {} more",
            names[..MAX_LISTED].join("   "),
            count - MAX_LISTED
        ),
    }
}
