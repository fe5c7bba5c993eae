//! Names that could finish the macro, variable or slot being typed.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::model::{Item, Preset, Syntax};
use crate::template::{MACROS, PLACEHOLDERS, find_macro};
use crate::tui::text::Splice;

/// The longest start of a name that is looked at, in bytes.
const REACH: usize = 120;

static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)\{\{(?:[a-z]+var(?:key|index)?::([^:{}\n]{1,60})(?:::|\}\})|[.$]([a-z][\w-]*\w|[a-z]))")
        .expect("a valid pattern")
});

pub struct CompletionItem {
    pub name: String,
    pub help: &'static str,
    closing: &'static str,
}

pub struct Completion {
    /// What has been typed of the name.
    pub typed: Range<usize>,
    pub choices: Vec<CompletionItem>,
    pub chosen: usize,
}

fn variables(preset: &Preset) -> BTreeSet<&str> {
    let uses = preset
        .items
        .iter()
        .flat_map(|item| VARIABLE.captures_iter(item.editable_text()));
    uses.filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str().trim()))
        .collect()
}

impl Completion {
    pub fn at(text: &str, caret: usize, item: &Item, preset: &Preset) -> Option<Self> {
        let (before, open) =
            text[text.floor_char_boundary(caret.saturating_sub(REACH))..caret].rsplit_once('{')?;
        let variables = |closing: &'static str| {
            variables(preset)
                .into_iter()
                .map(|name| CompletionItem {
                    name: name.to_owned(),
                    help: "variable",
                    closing,
                })
                .collect()
        };
        let (typed, mut choices): (&str, Vec<CompletionItem>) = match open.split_once("::") {
            _ if open.contains(['}', '\n']) => return None,
            _ if !before.ends_with('{') => (
                open,
                item.slots
                    .keys()
                    .map(|name| CompletionItem {
                        name: name.clone(),
                        help: "slot",
                        closing: "}",
                    })
                    .collect(),
            ),
            _ if preset.syntax == Syntax::TavernAi => (
                open,
                PLACEHOLDERS
                    .map(|(name, closing, help)| CompletionItem {
                        name: name.to_owned(),
                        help,
                        closing,
                    })
                    .into(),
            ),
            _ if preset.syntax != Syntax::SillyTavern => return None,
            Some((name, rest)) => {
                let known = find_macro(name)
                    .filter(|known| known.names_a_variable() && !rest.contains(':'))?;
                (
                    rest,
                    variables(if known.usage().ends_with("::name}}") {
                        "}}"
                    } else {
                        "::"
                    }),
                )
            }
            None if open.starts_with(['.', '$']) => (&open[1..], variables("}}")),
            None => {
                let choices = MACROS.iter().map(|known| CompletionItem {
                    name: known.names[0].to_owned(),
                    help: known.help,
                    closing: known.after_name(),
                });
                (open, choices.collect())
            }
        };
        let start = typed.to_lowercase();
        // The variable being typed is in the text too, and is no suggestion.
        choices.retain(|choice| {
            choice.name.to_lowercase().starts_with(&start)
                && (choice.help != "variable" || choice.name != typed)
        });
        (!choices.is_empty()).then_some(Self {
            typed: caret - typed.len()..caret,
            choices,
            chosen: 0,
        })
    }

    pub fn step(&mut self, forward: bool) {
        self.chosen =
            (self.chosen + if forward { 1 } else { self.choices.len() - 1 }) % self.choices.len();
    }

    pub fn splice(&self, text: &str) -> Splice {
        let CompletionItem { name, closing, .. } = &self.choices[self.chosen];
        let present = if text[self.typed.end..].starts_with(closing) {
            closing.len()
        } else {
            0
        };
        Splice {
            range: self.typed.start..self.typed.end + present,
            text: format!("{name}{closing}"),
        }
    }
}
