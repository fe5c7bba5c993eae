//! Each variable with who sets and reads it.

mod rename;

pub use rename::Renaming;

use std::collections::BTreeMap;
use std::fmt;

use rustc_hash::FxHashSet;

use super::Report;
use super::positions::Positions;
use crate::api_keys;
use crate::assemble::Reason;
use crate::model::{
    ItemId, Origin, Refusal, RegexScript, Scene, Setting, SettingType, Settings, Source,
    Substitution, Syntax,
};
use crate::template::syntax::{self, Operation, VariableName, VariableScope, VariableUse};
use crate::template::{VariableAccess, parse};

pub struct Variable {
    pub scope: VariableScope,
    pub name: String,
    /// What the chat or the user's settings hold from before this run.
    pub stored: Option<String>,
    /// Those that ran, in order; then those that did not.
    pub steps: Vec<VariableStep>,
}

#[derive(Clone, PartialEq)]
pub struct VariableStep {
    pub operation: Operation,
    pub who: String,
    pub place: StepLocation,
    /// In an item's text.
    pub line: Option<usize>,
    pub result: StepResult,
}

#[derive(Clone, PartialEq)]
pub enum StepLocation {
    Item(ItemId, usize),
    Setting(Setting),
    Elsewhere,
}

#[derive(Clone, PartialEq)]
pub enum StepResult {
    /// The start of the value afterwards.
    Value(String),
    NoValue,
    /// With the reason.
    NotRun(&'static str),
}

fn without_keys(value: &str) -> String {
    let mut shown = value.to_owned();
    api_keys::hide(&mut shown);
    shown
}

/// The start of a value, on one line.
fn quoted(value: &str) -> String {
    let (start, rest) = value.split_at(value.floor_char_boundary(300));
    format!(
        "\"{}{}\"",
        start.replace('\n', "\\n"),
        if rest.is_empty() { "" } else { "…" }
    )
}

impl fmt::Display for StepResult {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Value(value) => f.write_str(&quoted(value)),
            Self::NoValue => f.write_str("no value"),
            Self::NotRun(why) => write!(f, "({why})"),
        }
    }
}

impl Variable {
    pub fn title(&self) -> String {
        format!(
            "{}{}",
            self.name,
            if self.scope == VariableScope::Global {
                " (global)"
            } else {
                ""
            }
        )
    }

    /// How often this request sets and reads it, and its last value.
    pub fn summary(&self) -> String {
        let ran = || self.steps.iter().filter(|step| step.has_run());
        let writes = ran().filter(|step| step.operation.writes()).count();
        let last = ran()
            .next_back()
            .map(|step| step.result.to_string())
            .or(self.stored.as_deref().map(quoted));
        format!(
            "{writes:>2} set {:>2} read  {}",
            ran().count() - writes,
            last.as_deref().unwrap_or("(not run)")
        )
    }

    /// Where a value from an earlier turn is kept, and that value.
    pub fn stored_line(&self) -> Option<(String, String)> {
        let holder = if self.scope == VariableScope::Global {
            "the settings"
        } else {
            "the chat"
        };
        Some((
            format!("stored in {holder}"),
            quoted(self.stored.as_deref()?),
        ))
    }
}

impl VariableStep {
    pub fn label(&self) -> String {
        let line = self.line.map_or(String::new(), |line| format!(":{line}"));
        format!("{:<6} {}{line}", self.operation.verb(), self.who)
    }

    pub fn has_run(&self) -> bool {
        !matches!(self.result, StepResult::NotRun(_))
    }

    fn new(
        operation: Operation,
        origin: Origin,
        result: StepResult,
        report: &Report,
        positions: &mut Positions,
    ) -> Self {
        let (place, line) = match origin.source {
            Source::Item(index) => {
                let item = &report.preset.items[index];
                (
                    StepLocation::Item(item.id.clone(), origin.offset),
                    positions.of(item, origin.offset).map(|at| at.line),
                )
            }
            Source::Setting(setting) => (StepLocation::Setting(setting), None),
            _ => (StepLocation::Elsewhere, None),
        };
        Self {
            operation,
            who: report.describe(origin.source),
            place,
            line,
            result,
        }
    }

    fn of(access: &VariableAccess, report: &Report, positions: &mut Positions) -> Self {
        let value = access
            .value
            .as_ref()
            .map(|value| without_keys(value) + if access.is_cut { "…" } else { "" });
        Self::new(
            access.operation,
            access.origin,
            value.map_or(StepResult::NoValue, StepResult::Value),
            report,
            positions,
        )
    }
}

fn uses_in(text: &str) -> Vec<VariableUse> {
    syntax::uses(text, &parse(text))
}

/// The settings in which macros run.
pub fn setting_texts(settings: &Settings) -> impl Iterator<Item = (Setting, &str)> {
    let texts = settings
        .values
        .keys()
        .filter(|setting| setting.value_type() == SettingType::Text);
    texts.map(|&setting| (setting, settings.text(setting)))
}

/// The parts of a script in which macros run.
pub fn script_texts(script: &RegexScript) -> impl Iterator<Item = &str> {
    let find = (script.substitution != Substitution::None).then_some(&script.find);
    find.into_iter()
        .chain([&script.replace])
        .chain(&script.trim)
        .map(String::as_str)
}

/// Texts outside the preset that may use its variables, in this turn or another.
pub fn scene_texts(scene: &Scene) -> impl Iterator<Item = &str> {
    let books = scene.books.iter().map(|(_, book)| book).chain(
        scene
            .characters
            .cards
            .iter()
            .flat_map(|card| &card.embedded_book),
    );
    let lore = books
        .flat_map(|book| &book.entries)
        .map(|entry| &entry.content);
    let notes = scene
        .chat
        .metadata
        .note
        .text
        .iter()
        .chain(&scene.profile.note.text);
    let fields = scene
        .characters
        .cards
        .iter()
        .flat_map(|card| card.fields.values())
        .chain([&scene.profile.persona.description]);
    let scripts = scene
        .characters
        .cards
        .iter()
        .flat_map(|card| &card.scripts)
        .chain(&scene.profile.scripts);
    fields
        .chain(notes)
        .chain(lore)
        .map(String::as_str)
        .chain(scripts.flat_map(script_texts))
}

/// The preset's texts in which macros run, each with its source unless that is a script which never ran.
fn own_texts(report: &Report) -> impl Iterator<Item = (Result<Source, &RegexScript>, &str)> {
    let Report {
        preset, assembly, ..
    } = report;
    let items = preset
        .items
        .iter()
        .enumerate()
        .map(|(index, item)| (Ok(Source::Item(index)), &**item.text_in_force()));
    let settings =
        setting_texts(&preset.settings).map(|(setting, text)| (Ok(Source::Setting(setting)), text));
    let scripts = preset.scripts.iter().flat_map(|script| {
        let row = assembly
            .ledger
            .scripts
            .iter()
            .position(|(name, _)| *name == script.name);
        script_texts(script).map(move |text| (row.map(Source::Script).ok_or(script), text))
    });
    items
        .chain(settings)
        .chain(scripts)
        .filter(|_| preset.syntax == Syntax::SillyTavern)
}

/// The uses that the preset spells out and this request did not run.
fn idle_steps<'a>(
    report: &'a Report,
    positions: &mut Positions,
) -> Vec<(VariableName<'a>, VariableStep)> {
    // A place in a setting or a script is known only by its holder.
    let key = |name, source, offset| {
        (
            name,
            source,
            if matches!(source, Source::Item(_)) {
                offset
            } else {
                0
            },
        )
    };
    let accesses = report.assembly.accesses.iter();
    let ran: FxHashSet<_> = accesses
        .map(|at| key((at.scope, &*at.name), at.origin.source, at.origin.offset))
        .collect();
    let mut idle = Vec::new();
    for (source, text) in own_texts(report) {
        let why = match source {
            Ok(Source::Item(index)) => Some(report.assembly.ledger.items[index]),
            _ => None,
        };
        let why = why
            .filter(|why| !matches!(why, Reason::Sent | Reason::Empty))
            .map_or("not reached", Reason::label);
        for used in uses_in(text).into_iter().filter(|used| !used.is_computed) {
            let (name, operation, result) = (
                (used.scope, &text[used.name]),
                used.operation,
                StepResult::NotRun(why),
            );
            let step = match source {
                Ok(source) if ran.contains(&key(name, source, used.tag.start)) => continue,
                Ok(source) => {
                    let origin = Origin {
                        offset: used.tag.start,
                        ..Origin::new(source)
                    };
                    VariableStep::new(operation, origin, result, report, positions)
                }
                Err(script) => {
                    let who = format!("regex script \"{}\"", script.name);
                    VariableStep {
                        operation,
                        who,
                        place: StepLocation::Elsewhere,
                        line: None,
                        result,
                    }
                }
            };
            idle.push((name, step));
        }
    }
    idle
}

/// Local ones first, each kind by name.
pub fn list(report: &Report) -> Vec<Variable> {
    let (scene, mut positions) = (&report.scene, Positions::default());
    let mut steps: BTreeMap<VariableName, Vec<VariableStep>> = BTreeMap::new();
    for access in &report.assembly.accesses {
        let step = VariableStep::of(access, report, &mut positions);
        // A card's fields are run several times over, to the same effect.
        let steps = steps.entry((access.scope, &access.name)).or_default();
        steps.extend((steps.last() != Some(&step)).then_some(step));
    }
    for (name, step) in idle_steps(report, &mut positions) {
        steps.entry(name).or_default().push(step);
    }
    let stored = [
        (VariableScope::Local, &scene.chat.metadata.variables),
        (VariableScope::Global, &scene.profile.variables),
    ];
    for (scope, values) in stored {
        values
            .keys()
            .for_each(|name| _ = steps.entry((scope, name)).or_default());
    }
    let variable = |((scope, name), steps): (VariableName, _)| Variable {
        scope,
        name: name.to_owned(),
        stored: stored[scope as usize]
            .1
            .get(name)
            .map(|value| without_keys(value)),
        steps,
    };
    steps.into_iter().map(variable).collect()
}

/// The write whose value the innermost variable macro at this byte of an item's text sees.
pub fn supplier(report: &Report, item: usize, byte: usize) -> Result<VariableStep, Refusal> {
    let text = report.preset.items[item].text_in_force();
    let uses = if report.preset.syntax == Syntax::SillyTavern {
        uses_in(text)
    } else {
        Vec::new()
    };
    let used = uses
        .iter()
        .rfind(|used| used.tag.contains(&byte))
        .or(uses.iter().find(|used| used.tag.end == byte));
    let used = used.ok_or(Refusal::new(
        "put the caret on a macro that reads a variable",
    ))?;
    let accesses = &report.assembly.accesses;
    let is_it = |access: &VariableAccess| {
        (access.origin.source, access.origin.offset) == (Source::Item(item), used.tag.start)
    };
    let at = accesses
        .iter()
        .position(is_it)
        .ok_or(Refusal::new("this macro does not run in this request"))?;
    let read = &accesses[at];
    let writes = |access: &&VariableAccess| {
        access.operation.writes() && (access.scope, &access.name) == (read.scope, &read.name)
    };
    accesses[..at]
        .iter()
        .rfind(writes)
        .map(|write| VariableStep::of(write, report, &mut Positions::default()))
        .ok_or_else(|| {
            let why = match accesses[at + 1..].iter().find(writes) {
                _ if read.value.is_some() && !read.operation.writes() => {
                    "; its value is from an earlier turn".to_owned()
                }
                Some(later) => format!("; \"{}\" does later", report.describe(later.origin.source)),
                None => String::new(),
            };
            Refusal(format!("nothing sets \"{}\" before this{why}", read.name))
        })
}
