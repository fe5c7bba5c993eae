//! What the parts of one rendering share: the inputs and their values, the included files, and the problems so far.

use std::ops::Range;

use rustc_hash::FxHashMap;
use serde_json::{Map, Value};

use super::MAX_OUTPUT;
use crate::model::{
    Category, Diagnostic, FileLine, Includes, InputDeclaration, Item, Kind, Origin, ProblemCode,
    PromptFile, PromptInput, RenderedPrompt, Scene, Settings, Severity, Source, Text, Tool,
    TurnInput, ValueSource,
};

/// Bytes in the text of a row: the prompt file's, or an included file's.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SourcePlace {
    pub row: usize,
    pub bytes: Range<usize>,
}

impl SourcePlace {
    /// A byte of the prompt file itself.
    pub fn in_file(offset: usize) -> Self {
        Self {
            row: 0,
            bytes: offset..offset,
        }
    }

    /// Where some bytes of a text were written.
    pub fn of(text: &Text, bytes: Range<usize>) -> Self {
        let Some(start) = text.origin_at(bytes.start) else {
            return Self::default();
        };
        let end = match text.origin_at(bytes.end.saturating_sub(1)) {
            Some(last) if last.item == start.item && last.verbatim && !bytes.is_empty() => {
                last.offset + 1
            }
            _ => start.offset,
        };

        Self {
            row: start.item.unwrap_or(0),
            bytes: start.offset..end.max(start.offset),
        }
    }

    /// The origin of text that the template computes here.
    pub fn origin(&self) -> Origin {
        Origin {
            offset: self.bytes.start,
            ..Origin::new(Source::Item(self.row)).derived()
        }
    }
}

/// Why the file's own library would refuse it.
#[derive(Debug)]
pub struct TemplateError {
    pub place: SourcePlace,
    pub message: String,
}

impl TemplateError {
    pub fn new(place: SourcePlace, message: impl Into<String>) -> Self {
        Self {
            place,
            message: message.into(),
        }
    }

    pub fn at(text: &Text, bytes: Range<usize>, message: impl Into<String>) -> Self {
        Self::new(SourcePlace::of(text, bytes), message)
    }

    pub fn too_large(place: SourcePlace) -> Self {
        let message = format!(
            "the template comes to more than {} MB, or takes too many steps; look for a loop that runs away",
            MAX_OUTPUT >> 20
        );
        Self::new(place, message)
    }
}

/// How a template reads a name. Of several ways, the greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum UseKind {
    /// It may be an input, or a field of what a section is about.
    Possible,
    /// With no value, nothing is printed.
    Printed,
    /// With no value, the tag is sent as it is written.
    Replaced,
    /// The template asks whether there is a value, or has a fallback for it.
    Tested,
}

pub struct InputUse {
    pub kind: UseKind,
    pub first: SourcePlace,
}

pub struct Rendering<'a> {
    pub turn: &'a TurnInput,
    /// The scene has messages of its own.
    pub has_chat: bool,
    pub includes: Includes,
    /// The prompt file comes first.
    pub rows: Vec<Item>,
    pub settings: Settings,
    pub tools: Vec<Tool>,
    pub output: RenderedPrompt,

    pub uses: FxHashMap<String, InputUse>,
    /// The template reads all the values at once, as `{{json this}}` does.
    pub uses_everything: bool,
    fallbacks: FxHashMap<String, (Value, ValueSource)>,
    /// By name, an index into `output.inputs`.
    input_indices: FxHashMap<String, usize>,
    include_rows: FxHashMap<String, usize>,
}

impl<'a> Rendering<'a> {
    pub fn new(source: &Item, file: &PromptFile, scene: &'a Scene) -> Self {
        Self {
            turn: &scene.turn,
            has_chat: !scene.chat.messages.is_empty()
                || !scene.characters.cards.is_empty()
                || !scene.turn.input.is_empty()
                || !scene.turn.ahead.is_empty(),
            includes: file.includes.clone(),
            rows: vec![source.clone()],
            settings: Settings::default(),
            tools: Vec::new(),
            output: RenderedPrompt::default(),
            uses: FxHashMap::default(),
            uses_everything: false,
            fallbacks: FxHashMap::default(),
            input_indices: FxHashMap::default(),
            include_rows: FxHashMap::default(),
        }
    }

    /// The text of a file beside the prompt, which gets a row. `None` if there is no such file.
    pub fn include(&mut self, name: &str) -> Result<Option<Text>, String> {
        let Some(text) = self.includes.read(name)? else {
            return Ok(None);
        };

        let row = *self
            .include_rows
            .entry(name.to_owned())
            .or_insert(self.rows.len());
        if row == self.rows.len() {
            self.rows.push(Item {
                name: name.to_owned(),
                file: Some(name.to_owned()),
                text: text.clone(),
                ..Item::new(&format!("file/{name}"), Kind::Include)
            });
        }
        Ok(Some(Text::new(&text, Source::Item(row))))
    }

    /// The text of a file that has to be there.
    pub fn require(&mut self, name: &str, place: SourcePlace) -> Result<Text, TemplateError> {
        let cause = match self.include(name) {
            Ok(Some(text)) => return Ok(text),
            Ok(None) => "there is no such file in the prompt's folder".to_owned(),
            Err(cause) => cause,
        };
        let message = format!("cannot read \"{name}\": {cause}");
        Err(TemplateError::new(place, message))
    }
}

/// Inputs and their values.
impl Rendering<'_> {
    /// Gives a name the value that it has if the scene gives it none. This comes before any use of that name.
    pub fn fall_back(&mut self, name: &str, value: Value, source: ValueSource) {
        self.fallbacks.insert(name.to_owned(), (value, source));
    }

    pub fn declare(&mut self, name: &str, declaration: InputDeclaration) {
        if !self.input_indices.contains_key(name) {
            self.add_input(name, Some(declaration));
        }
    }

    pub fn note_use(&mut self, name: &str, kind: UseKind, place: SourcePlace) {
        match self.uses.get_mut(name) {
            Some(known) => known.kind = known.kind.max(kind),
            None => {
                let first = InputUse { kind, first: place };
                self.uses.insert(name.to_owned(), first);
            }
        }
        if kind != UseKind::Possible {
            self.input(name);
        }
    }

    /// The input of this name, which is added if it is new.
    pub fn input(&mut self, name: &str) -> &PromptInput {
        let index = match self.input_indices.get(name) {
            Some(&index) => index,
            None => self.add_input(name, None),
        };
        &self.output.inputs[index]
    }

    pub fn has_value(&mut self, name: &str) -> bool {
        self.input(name).value.is_some()
    }

    /// The first input that the template prints, and that has no value.
    pub fn first_missing_input(&self) -> Option<String> {
        let is_printed =
            |name| matches!(self.uses.get(name), Some(used) if used.kind == UseKind::Printed);
        let mut inputs = self.output.inputs.iter();
        let input = inputs.find(|input| input.value.is_none() && is_printed(&input.name))?;
        Some(input.name.clone())
    }

    /// The origin of text that is an input's value.
    pub fn value_origin(&mut self, name: &str) -> Origin {
        Origin::new(Source::Item(self.input(name).row)).derived()
    }

    /// The name of the input that wrote some text, if one did.
    pub fn input_behind(&self, origin: Option<Origin>) -> Option<&str> {
        let row = &self.rows[origin?.item?];
        row.id.strip_prefix("input/")
    }

    /// Counts an input's tokens as history.
    pub fn mark_as_history(&mut self, name: &str) {
        let row = self.input(name).row;
        self.rows[row].category = Some(Category::History);
    }

    /// Every value that the template can read.
    pub fn values(&self) -> Map<String, Value> {
        let mut fallbacks: Vec<&String> = self.fallbacks.keys().collect();
        fallbacks.sort_by_key(|name| (self.input_indices.get(*name), *name));

        let mut values = Map::new();
        for name in fallbacks.into_iter().chain(self.turn.value_names()) {
            let value = match self.input_indices.get(name) {
                Some(&index) => self.output.inputs[index].value.clone(),
                None => self.value_of(name, None),
            };
            if let Some((value, _)) = value {
                values.insert(name.clone(), value);
            }
        }
        values
    }

    fn add_input(&mut self, name: &str, declared: Option<InputDeclaration>) -> usize {
        let index = self.output.inputs.len();
        self.input_indices.insert(name.to_owned(), index);
        self.output.inputs.push(PromptInput {
            name: name.to_owned(),
            row: self.rows.len(),
            value: self.value_of(name, declared.as_ref()),
            declared,
        });
        self.rows.push(Item {
            name: format!("{{{{{name}}}}}"),
            ..Item::new(&format!("input/{name}"), Kind::Input)
        });
        index
    }

    fn value_of(
        &self,
        name: &str,
        declared: Option<&InputDeclaration>,
    ) -> Option<(Value, ValueSource)> {
        let below = match self.turn.vars.as_ref().and_then(|vars| vars.get(name)) {
            Some(value) => Some((value.clone(), ValueSource::Vars)),
            None => self.fallbacks.get(name).cloned(),
        };
        let Some(typed) = self.turn.slots.get(name) else {
            return below;
        };

        // What is typed is text, unless it stands in for something else.
        let is_text = match (declared.map(|input| input.kind.as_str()), &below) {
            (None | Some(""), Some((value, _))) => value.is_string() || value.is_null(),
            (None | Some(""), None) => !self.is_data(name, typed),
            (Some(kind), _) => matches!(kind, "string" | "enum"),
        };
        let value = match serde_json::from_str(typed) {
            Ok(value) if !is_text => value,
            _ => Value::from(typed.as_str()),
        };
        Some((value, ValueSource::Set))
    }

    /// Whether what is typed for an input of no known type is a flag, a list or a map. A template that just prints it
    /// wants the text as it is.
    fn is_data(&self, name: &str, typed: &str) -> bool {
        let is_flag = matches!(typed, "true" | "false");
        if !is_flag && !typed.starts_with(['[', '{']) {
            return false;
        }

        let mut is_printed = false;
        for (before, after) in uses_in_tags(self.rows[0].text_in_force(), name) {
            let ends_tag = after.starts_with(['}', '%', '-', '~']);
            if before.ends_with("${input:") || (ends_tag && before.ends_with(['{', '-', '~', '&']))
            {
                is_printed = true;
            } else if is_flag || !(ends_tag && before.ends_with("if")) {
                return true;
            }
        }
        !is_printed
    }
}

/// For each place at which a name stands in a tag, the rest of its line on either side.
fn uses_in_tags<'t>(source: &'t str, name: &'t str) -> impl Iterator<Item = (&'t str, &'t str)> {
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
    let lines = source.lines();
    let places = lines.flat_map(move |line| {
        line.match_indices(name)
            .map(|(at, _)| (&line[..at], &line[at + name.len()..]))
    });

    places
        .filter(move |(before, after)| {
            !before.ends_with(is_in_word) && !after.starts_with(is_in_word)
        })
        .filter(|(before, _)| before.rfind('{') > before.rfind('}'))
        .map(|(before, after)| (before.trim_end(), after.trim_start()))
}

/// Problems.
impl Rendering<'_> {
    pub fn problem(&self, code: ProblemCode, place: &SourcePlace, message: String) -> Diagnostic {
        // A value has no lines of its own to point at.
        let (row, bytes) = match &self.rows[place.row] {
            row if row.kind == Kind::Input => (&self.rows[0], 0..0),
            row => (row, place.bytes.clone()),
        };
        let text = row.text_in_force();
        let bytes = text.floor_char_boundary(bytes.start)..text.ceil_char_boundary(bytes.end);

        Diagnostic {
            file_line: Some(Box::new(FileLine::of(&row.name, text, bytes.start))),
            ..Diagnostic::new(code, message).about(&row.id).at(bytes)
        }
    }

    pub fn report(&mut self, code: ProblemCode, place: &SourcePlace, message: String) {
        let problem = self.problem(code, place, message);
        self.output.problems.push(problem);
    }

    pub fn hint(&mut self, code: ProblemCode, place: &SourcePlace, message: String) {
        let problem = self.problem(code, place, message);
        self.output.remarks.push(problem.only_a_hint_if(true));
    }

    pub fn refuse(&mut self, error: TemplateError) {
        self.report(ProblemCode::TemplateRefused, &error.place, error.message);
    }

    /// Reports an input without which the file's library would refuse it.
    ///
    /// With no `--vars` the file itself is not at fault. So, as with a slot, that stops only what prints or sends the
    /// request, and the rest of the file can still be counted and checked.
    pub fn report_required(&mut self, name: &str, place: &SourcePlace) {
        let message = format!(
            "the input \"{name}\" is required and has no value; give it one with --vars FILE or --set {name}=VALUE"
        );
        let code = match self.turn.vars {
            Some(_) => ProblemCode::TemplateRefused,
            None => ProblemCode::InputRequired,
        };
        let problem = self.problem(code, place, message);
        self.output
            .problems
            .push(problem.with_severity(Severity::Error));
        self.note_use(name, UseKind::Tested, place.clone());
    }

    /// The place of an input's first use, for a problem with its value.
    pub fn place_of_use(&self, name: &str) -> SourcePlace {
        match self.uses.get(name) {
            Some(used) => used.first.clone(),
            None => SourcePlace::default(),
        }
    }
}
