//! Lists each variable with who sets and reads it.

mod rename;
mod texts;
mod unsent;

pub use rename::Renaming;
pub use texts::{scene_texts, script_texts, setting_texts};
pub use unsent::unsent_reasons;

use std::collections::BTreeMap;
use std::fmt;

use rustc_hash::FxHashSet;

use super::Report;
use super::positions::Positions;
use crate::api_keys;
use crate::assemble::Reason;
use crate::model::{ItemId, Origin, Refusal, RegexScript, Scene, Setting, Source, Syntax};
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

/// One read or write of a variable.
#[derive(Clone, PartialEq)]
pub struct VariableStep {
    pub operation: Operation,
    pub who: String,
    pub place: StepLocation,
    /// Its line, if it is in an item's text.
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
    /// The macro did not run, for this reason.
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
    let ellipsis = if rest.is_empty() { "" } else { "…" };
    format!("\"{}{ellipsis}\"", start.replace('\n', "\\n"))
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
        match self.scope {
            VariableScope::Local => self.name.clone(),
            VariableScope::Global => format!("{} (global)", self.name),
        }
    }

    /// How often this request sets and reads it, and its last value.
    pub fn summary(&self) -> String {
        let ran: Vec<_> = self.steps.iter().filter(|step| step.has_run()).collect();
        let writes = ran.iter().filter(|step| step.operation.writes()).count();
        let reads = ran.len() - writes;
        let value = match (ran.last(), &self.stored) {
            (Some(last), _) => last.result.to_string(),
            (None, Some(stored)) => quoted(stored),
            (None, None) => "(not run)".to_owned(),
        };
        format!("{writes:>2} set {reads:>2} read  {value}")
    }

    /// Where a value from an earlier turn is kept, and that value.
    pub fn stored_line(&self) -> Option<(String, String)> {
        let value = quoted(self.stored.as_deref()?);
        let holder = match self.scope {
            VariableScope::Local => "the chat",
            VariableScope::Global => "the settings",
        };
        Some((format!("stored in {holder}"), value))
    }
}

impl VariableStep {
    pub fn label(&self) -> String {
        let label = format!("{:<6} {}", self.operation.verb(), self.who);
        match self.line {
            Some(line) => format!("{label}:{line}"),
            None => label,
        }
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
        let result = match &access.value {
            Some(value) if access.is_cut => StepResult::Value(without_keys(value) + "…"),
            Some(value) => StepResult::Value(without_keys(value)),
            None => StepResult::NoValue,
        };
        Self::new(access.operation, access.origin, result, report, positions)
    }
}

fn uses_in(text: &str) -> Vec<VariableUse> {
    syntax::uses(text, &parse(text))
}

/// The values that the chat or the user's settings hold from earlier turns.
pub fn stored_values(scene: &Scene, scope: VariableScope) -> &BTreeMap<String, String> {
    match scope {
        VariableScope::Local => &scene.chat.metadata.variables,
        VariableScope::Global => &scene.profile.variables,
    }
}

/// What holds one of the preset's texts.
#[derive(Clone, Copy)]
enum TextHolder<'a> {
    Source(Source),
    /// A regex script that did not run, and so has no `Source` in this request.
    UnusedScript(&'a RegexScript),
}

/// The preset's texts in which macros run.
fn preset_texts(report: &Report) -> Vec<(TextHolder<'_>, &str)> {
    let preset = &report.preset;
    let mut texts: Vec<(TextHolder, &str)> = Vec::new();
    if preset.syntax != Syntax::SillyTavern {
        return texts;
    }

    for (index, item) in preset.items.iter().enumerate() {
        texts.push((
            TextHolder::Source(Source::Item(index)),
            item.text_in_force(),
        ));
    }
    for (setting, text) in setting_texts(&preset.settings) {
        texts.push((TextHolder::Source(Source::Setting(setting)), text));
    }
    for script in preset.scripts.iter() {
        let ran = &report.assembly.ledger.scripts;
        let holder = match ran.iter().position(|(name, _)| *name == script.name) {
            Some(row) => TextHolder::Source(Source::Script(row)),
            None => TextHolder::UnusedScript(script),
        };
        texts.extend(script_texts(script).into_iter().map(|text| (holder, text)));
    }
    texts
}

fn why_not_run(holder: TextHolder, report: &Report) -> &'static str {
    let TextHolder::Source(Source::Item(index)) = holder else {
        return "not reached";
    };
    match report.assembly.ledger.items[index] {
        Reason::Sent | Reason::Empty => "not reached",
        reason => reason.label(),
    }
}

/// The uses that the preset spells out and this request did not run.
fn steps_not_run<'a>(
    report: &'a Report,
    positions: &mut Positions,
) -> Vec<(VariableName<'a>, VariableStep)> {
    // A place in a setting or a script is known only by its holder.
    let key = |name, source, offset| match source {
        Source::Item(_) => (name, source, offset),
        _ => (name, source, 0),
    };
    let accesses = report.assembly.accesses.iter();
    let ran: FxHashSet<_> = accesses
        .map(|at| key((at.scope, &*at.name), at.origin.source, at.origin.offset))
        .collect();

    let mut steps = Vec::new();
    for (holder, text) in preset_texts(report) {
        for used in uses_in(text).into_iter().filter(|used| !used.is_computed) {
            let name = used.name_in(text);
            let result = StepResult::NotRun(why_not_run(holder, report));
            let step = match holder {
                TextHolder::Source(source) if ran.contains(&key(name, source, used.tag.start)) => {
                    continue;
                }
                TextHolder::Source(source) => {
                    let origin = Origin {
                        offset: used.tag.start,
                        ..Origin::new(source)
                    };
                    VariableStep::new(used.operation, origin, result, report, positions)
                }
                TextHolder::UnusedScript(script) => VariableStep {
                    operation: used.operation,
                    who: format!("regex script \"{}\"", script.name),
                    place: StepLocation::Elsewhere,
                    line: None,
                    result,
                },
            };
            steps.push((name, step));
        }
    }
    steps
}

/// Every variable: the local ones first, and each kind by name.
pub fn list(report: &Report) -> Vec<Variable> {
    let mut positions = Positions::default();
    let mut by_name: BTreeMap<VariableName, Vec<VariableStep>> = BTreeMap::new();
    for access in &report.assembly.accesses {
        let step = VariableStep::of(access, report, &mut positions);
        let steps = by_name.entry((access.scope, &access.name)).or_default();
        // A card's fields are run several times over, to the same effect.
        if steps.last() != Some(&step) {
            steps.push(step);
        }
    }
    for (name, step) in steps_not_run(report, &mut positions) {
        by_name.entry(name).or_default().push(step);
    }
    for scope in [VariableScope::Local, VariableScope::Global] {
        for name in stored_values(&report.scene, scope).keys() {
            by_name.entry((scope, name)).or_default();
        }
    }

    let mut variables = Vec::new();
    for ((scope, name), steps) in by_name {
        let stored = stored_values(&report.scene, scope).get(name);
        variables.push(Variable {
            scope,
            name: name.to_owned(),
            stored: stored.map(|value| without_keys(value)),
            steps,
        });
    }
    variables
}

/// The write whose value the innermost variable macro at this byte of an item's text sees.
pub fn supplier(report: &Report, item: usize, byte: usize) -> Result<VariableStep, Refusal> {
    let uses = if report.preset.syntax == Syntax::SillyTavern {
        uses_in(report.preset.items[item].text_in_force())
    } else {
        Vec::new()
    };
    let around = uses.iter().rfind(|used| used.tag.contains(&byte));
    let just_before = uses.iter().find(|used| used.tag.end == byte);
    let Some(used) = around.or(just_before) else {
        return Err(Refusal::new(
            "put the caret on a macro that reads a variable",
        ));
    };

    let accesses = &report.assembly.accesses;
    let is_this_use = |access: &VariableAccess| {
        (access.origin.source, access.origin.offset) == (Source::Item(item), used.tag.start)
    };
    let Some(at) = accesses.iter().position(is_this_use) else {
        return Err(Refusal::new("this macro does not run in this request"));
    };

    let read = &accesses[at];
    let writes_it = |access: &&VariableAccess| {
        access.operation.writes() && (access.scope, &access.name) == (read.scope, &read.name)
    };
    if let Some(write) = accesses[..at].iter().rfind(writes_it) {
        return Ok(VariableStep::of(write, report, &mut Positions::default()));
    }

    let why = if read.value.is_some() && !read.operation.writes() {
        "; its value is from an earlier turn".to_owned()
    } else if let Some(later) = accesses[at + 1..].iter().find(writes_it) {
        format!("; \"{}\" does later", report.describe(later.origin.source))
    } else {
        String::new()
    };
    Err(Refusal(format!(
        "nothing sets \"{}\" before this{why}",
        read.name
    )))
}
