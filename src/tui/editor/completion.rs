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

impl CompletionItem {
    fn new(name: &str, help: &'static str, closing: &'static str) -> Self {
        Self {
            name: name.to_owned(),
            help,
            closing,
        }
    }
}

/// The variables that any of the preset's texts names.
fn variables(preset: &Preset, closing: &'static str) -> Vec<CompletionItem> {
    let names: BTreeSet<&str> = preset
        .items
        .iter()
        .flat_map(|item| VARIABLE.captures_iter(item.editable_text()))
        .filter_map(|found| Some(found.get(1).or(found.get(2))?.as_str().trim()))
        .collect();
    names
        .into_iter()
        .map(|name| CompletionItem::new(name, "variable", closing))
        .collect()
}

/// Given the text before the caret, returns what is typed of a name there, and all names that could stand in that place.
fn candidates<'t>(
    text: &'t str,
    item: &Item,
    preset: &Preset,
) -> Option<(&'t str, Vec<CompletionItem>)> {
    let (before_brace, typed) = text.rsplit_once('{')?;
    if typed.contains(['}', '\n']) {
        return None;
    }
    if !before_brace.ends_with('{') {
        let slots = item
            .slots
            .keys()
            .map(|name| CompletionItem::new(name, "slot", "}"));
        return Some((typed, slots.collect()));
    }

    match preset.syntax {
        Syntax::SillyTavern => macro_candidates(typed, preset),
        Syntax::TavernAi => {
            let placeholders =
                PLACEHOLDERS.map(|(name, closing, help)| CompletionItem::new(name, help, closing));
            Some((typed, placeholders.into()))
        }
        Syntax::Plain => None,
    }
}

/// `typed` is what follows `{{`.
fn macro_candidates<'t>(typed: &'t str, preset: &Preset) -> Option<(&'t str, Vec<CompletionItem>)> {
    if let Some((name, argument)) = typed.split_once("::") {
        let known = find_macro(name)?;
        if !known.names_a_variable() || argument.contains(':') {
            return None;
        }
        let is_last_argument = known.usage().ends_with("::name}}");
        let closing = if is_last_argument { "}}" } else { "::" };
        return Some((argument, variables(preset, closing)));
    }
    if let Some(name) = typed.strip_prefix(['.', '$']) {
        return Some((name, variables(preset, "}}")));
    }

    let macros = MACROS
        .iter()
        .map(|known| CompletionItem::new(known.names[0], known.help, known.after_name()));
    Some((typed, macros.collect()))
}

impl Completion {
    pub fn at(text: &str, caret: usize, item: &Item, preset: &Preset) -> Option<Self> {
        let from = text.floor_char_boundary(caret.saturating_sub(REACH));
        let (typed, mut choices) = candidates(&text[from..caret], item, preset)?;

        let start = typed.to_lowercase();
        choices.retain(|choice| choice.name.to_lowercase().starts_with(&start));
        // The variable being typed is in the text too, and is no suggestion.
        choices.retain(|choice| choice.help != "variable" || choice.name != typed);
        if choices.is_empty() {
            return None;
        }

        Some(Self {
            typed: caret - typed.len()..caret,
            choices,
            chosen: 0,
        })
    }

    pub fn step(&mut self, forward: bool) {
        let count = self.choices.len();
        let by = if forward { 1 } else { count - 1 };
        self.chosen = (self.chosen + by) % count;
    }

    /// The change that finishes the name. A closing that is there already is not written twice.
    pub fn splice(&self, text: &str) -> Splice {
        let CompletionItem { name, closing, .. } = &self.choices[self.chosen];
        let mut range = self.typed.clone();
        if text[range.end..].starts_with(closing) {
            range.end += closing.len();
        }
        Splice {
            range,
            text: format!("{name}{closing}"),
        }
    }
}
