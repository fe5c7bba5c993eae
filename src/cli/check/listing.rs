//! What `check` prints: the problems grouped by their code, or all of them as JSON or as GitHub's annotations.

use std::hash::Hash;

use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::{CheckArgs, CheckedPreset};
use crate::cli::annotation::Annotation;
use crate::cli::output;
use crate::model::{Diagnostic, Item, Preset, Severity};
use crate::report::counted;
use crate::report::positions::{LineColumn, Positions};

/// How many lines one code gets, unless all are asked for.
const LINES_PER_CODE: usize = 4;
/// An id that is longer is left out where the item's name is enough.
const LONGEST_ID: usize = 16;

/// A problem, with what a line of the report says about where it is.
struct ListedProblem<'a> {
    problem: &'a Diagnostic,
    place: Option<String>,
}

pub fn json(checked: &[CheckedPreset]) -> Value {
    let mut problems = Vec::new();
    for each in checked {
        let mut locator = ProblemLocator::new(&each.preset);
        for (problem, place) in each.problems.iter().zip(&each.places) {
            let mut value = json!({
                "code": problem.code.name(),
                "severity": <&str>::from(problem.severity),
                "item": problem.item.as_deref(),
                "message": problem.message,
                "fixable": problem.fix.is_some(),
                "file": place.file,
                "file_line": place.line,
            });
            match (locator.position(problem), &problem.item, place.line) {
                (Some(LineColumn { line, column }), ..) => {
                    value["line"] = line.into();
                    value["column"] = column.into();
                }
                (None, None, Some(line)) => value["line"] = line.into(),
                _ => {}
            }
            problems.push(value);
        }
    }

    let silenced: usize = checked.iter().map(|each| each.silenced).sum();
    json!({ "problems": problems, "silenced": silenced })
}

/// `count` is how many prompts were checked, if they were several.
pub fn annotations(checked: &[CheckedPreset], count: Option<usize>, args: &CheckArgs) -> String {
    let mut text = summary(checked, count, args);
    for each in checked {
        for (problem, place) in each.problems.iter().zip(&each.places) {
            let annotation = Annotation {
                severity: problem.severity,
                file: &place.file,
                line: place.line,
                title: problem.code.name(),
                message: &problem.message,
            };
            if args.shows(problem) {
                text += &annotation.command();
            }
        }
    }
    text
}

/// For several prompts the summary comes first, and a place is a file and a line.
pub fn text(checked: &[CheckedPreset], count: Option<usize>, args: &CheckArgs) -> String {
    let mut shown = Vec::new();
    for each in checked {
        let mut locator = ProblemLocator::new(&each.preset);
        for (problem, place) in each.problems.iter().zip(&each.places) {
            let place = match (count, place.line) {
                _ if !args.shows(problem) => continue,
                (None, _) => locator.place(problem),
                (Some(_), Some(line)) => Some(format!("{}:{line}", place.file)),
                (Some(_), None) => Some(place.file.clone()),
            };
            shown.push(ListedProblem { problem, place });
        }
    }
    shown.sort_by_key(|listed| listed.problem.severity);

    let mut text = String::new();
    for group in grouped(shown, |problem| (problem.severity, problem.code)) {
        text += &heading(&group);
        text += &group_lines(group, args.all);
    }
    match count {
        Some(_) => summary(checked, count, args) + &text,
        None => text + &summary(checked, count, args),
    }
}

fn heading(group: &[ListedProblem]) -> String {
    let severity = <&str>::from(group[0].problem.severity);
    let code = group[0].problem.code;
    match group.len() {
        1 => format!("{severity} {code}\n"),
        count => format!("{severity} {code} ({count})\n"),
    }
}

/// Unless `all` are asked for, problems with the same message share a line, and only the first lines are given.
fn group_lines(group: Vec<ListedProblem>, all: bool) -> String {
    let mut lines = if all {
        group.into_iter().map(|listed| vec![listed]).collect()
    } else {
        grouped(group, |problem| &problem.message)
    };
    // To say that there is one more would take as much room as to show it.
    let left_out = if !all && lines.len() > LINES_PER_CODE + 1 {
        lines.split_off(LINES_PER_CODE)
    } else {
        Vec::new()
    };

    let mut text = String::new();
    for repeats in lines {
        let message = &repeats[0].problem.message;
        let line = match (&repeats[0].place, repeats.len() - 1) {
            (None, _) => format!("  {message}"),
            (Some(place), 0) => format!("  {place}: {message}"),
            (Some(place), more) => format!("  {place} and {more} more: {message}"),
        };
        text += &output::line(&line);
    }

    let more: usize = left_out.iter().map(Vec::len).sum();
    if more > 0 {
        text += &format!("  and {more} more (--all lists them)\n");
    }
    text
}

fn summary(checked: &[CheckedPreset], count: Option<usize>, args: &CheckArgs) -> String {
    let silenced: usize = checked.iter().map(|each| each.silenced).sum();
    let (mut errors, mut warnings, mut hints, mut fixable) = (0, 0, 0, 0);
    for problem in checked.iter().flat_map(|each| &each.problems) {
        match problem.severity {
            Severity::Error => errors += 1,
            Severity::Warning => warnings += 1,
            Severity::Hint => hints += 1,
        }
        if problem.fix.is_some() && args.shows(problem) {
            fixable += 1;
        }
    }

    let mut line = if errors + warnings == 0 {
        "no errors or warnings".to_owned()
    } else {
        let errors = counted(errors, "error");
        format!("{errors}, {}", counted(warnings, "warning"))
    };
    if hints > 0 {
        let flag = if args.hints { "" } else { " (--hints)" };
        line += &format!("; {}{flag}", counted(hints, "hint"));
    }
    if silenced > 0 {
        line += &format!("; {silenced} silenced");
    }
    if fixable > 0 {
        line += &format!("; --fix mends {fixable}");
    }
    match count {
        Some(count) => format!("{} · {line}\n", counted(count, "prompt")),
        None => line + "\n",
    }
}

/// The groups come in the order of their first problems.
fn grouped<'a, K: Eq + Hash>(
    problems: Vec<ListedProblem<'a>>,
    key: impl Fn(&'a Diagnostic) -> K,
) -> Vec<Vec<ListedProblem<'a>>> {
    let mut groups: Vec<Vec<ListedProblem>> = Vec::new();
    let mut indices = FxHashMap::default();
    for listed in problems {
        let index = *indices.entry(key(listed.problem)).or_insert(groups.len());
        if index == groups.len() {
            groups.push(Vec::new());
        }
        groups[index].push(listed);
    }
    groups
}

/// Finds the item, line and column that a problem is about.
struct ProblemLocator<'a> {
    items: FxHashMap<&'a str, &'a Item>,
    /// How many items have each name. Folders do not count.
    name_counts: FxHashMap<&'a str, usize>,
    positions: Positions,
}

impl<'a> ProblemLocator<'a> {
    fn new(preset: &'a Preset) -> Self {
        let mut locator = Self {
            items: FxHashMap::default(),
            name_counts: FxHashMap::default(),
            positions: Positions::default(),
        };
        for item in &preset.items {
            locator.items.insert(&item.id, item);
            if !item.is_folder() {
                *locator.name_counts.entry(&item.name).or_default() += 1;
            }
        }
        locator
    }

    fn position(&mut self, problem: &Diagnostic) -> Option<LineColumn> {
        let item = self.items.get(problem.item.as_deref()?)?;
        self.positions.of(item, problem.offset?)
    }

    fn place(&mut self, problem: &Diagnostic) -> Option<String> {
        let title = self.title(problem.item.as_deref()?);
        match self.position(problem) {
            Some(LineColumn { line, column }) => Some(format!("{title} {line}:{column}")),
            None => Some(title),
        }
    }

    /// The name, and the id unless that is long and the name is enough.
    fn title(&self, id: &str) -> String {
        let name = match self.items.get(id) {
            Some(item) if item.name != id && !item.name.is_empty() => item.name.as_str(),
            _ => return id.to_owned(),
        };

        if id.len() > LONGEST_ID && self.name_counts.get(name) == Some(&1) {
            name.to_owned()
        } else {
            format!("{name} [{id}]")
        }
    }
}
