//! `check`: a preset's problems, for people or for programs.

use std::cell::Cell;
use std::fmt::Write;

use clap::Args;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::arguments::Options;
use super::{Failure, change, find_item, in_state, output};
use crate::formats::secrets;
use crate::model::{Diagnostic, Edit, Item, Preset, ProblemCode, Severity};
use crate::report::positions::{LineColumn, Positions};
use crate::report::{Caches, Report, check, counted};
use crate::store::{LoadedScene, PresetFile};
use crate::visible;

/// How many lines one code gets, unless all are asked for.
const LINES: usize = 4;

#[derive(Args)]
pub struct Arguments {
    /// A preset's file, or a name
    preset: String,
    /// List every problem, hints too, as JSON
    #[arg(long)]
    json: bool,
    /// Exit 1 for warnings too
    #[arg(long)]
    strict: bool,
    /// Show hints: what may be meant, and mistakes in prompts that are off
    #[arg(long)]
    hints: bool,
    /// List every problem of a code, and not only the first few
    #[arg(long)]
    all: bool,
    /// Mend what has one safe answer, and save
    #[arg(long)]
    fix: bool,
    /// Leave out the problems with this code
    #[arg(long, value_name = "CODE", value_delimiter = ',', value_parser = check::known_code)]
    ignore: Vec<ProblemCode>,
    /// Leave this code out from now on, and save that in the preset
    #[arg(long, value_name = "CODE", value_delimiter = ',', value_parser = check::known_code, group = "silencing")]
    silence: Vec<ProblemCode>,
    /// Report a silenced code again, and save
    #[arg(long, value_name = "CODE", value_delimiter = ',', group = "silencing")]
    unsilence: Vec<String>,
    /// Silence or unsilence for this item alone: an id, or a name that only one item has
    #[arg(long, requires = "silencing")]
    item: Option<String>,
}

impl Arguments {
    fn shows(&self, problem: &Diagnostic) -> bool {
        self.hints || problem.severity != Severity::Hint
    }
}

pub fn run(options: &Options, arguments: Arguments) -> Result<(), Failure> {
    let selection = options.selection(arguments.preset.clone())?;
    let mut workspace = selection.open()?;
    if !arguments.silence.is_empty() || !arguments.unsilence.is_empty() {
        workspace.file = change(&selection, |file| Ok(vec![silencing(file, &arguments)?]))?;
    }
    if arguments.fix {
        let mended = Cell::new(0);
        change(&selection, |file| {
            let Findings { problems, .. } = examine(file, &workspace.scene, options, &arguments)?;
            let shown = problems.iter().filter(|problem| arguments.shows(problem));
            let (edits, count) =
                Diagnostic::fixes(shown, &file.saved, |item, text| file.rewrite(item, text));
            mended.set(count);
            Ok(edits)
        })?;
        output::tell(&format!("fixed {}", counted(mended.get(), "problem")));
        workspace.file = selection.open_preset()?;
    }
    let Findings {
        preset,
        problems,
        silenced,
    } = examine(&workspace.file, &workspace.scene, options, &arguments)?;
    let mut items = Items::of(&preset);
    let text = if arguments.json {
        let listed: Value = problems.iter().map(|problem| items.json(problem)).collect();
        output::json(&json!({ "problems": listed, "silenced": silenced }))
    } else {
        listing(&problems, &mut items, &arguments) + &summary(&problems, silenced, &arguments)
    };
    let printed = output::print(&text);
    let worst_allowed = if arguments.strict {
        Severity::Hint
    } else {
        Severity::Warning
    };
    output::judged(
        printed,
        problems
            .iter()
            .any(|problem| problem.severity < worst_allowed),
    )
}

fn silencing(file: &PresetFile, arguments: &Arguments) -> Result<Edit, Failure> {
    let preset = &file.saved;
    if file.is_built_in {
        return Err(Failure::Refused(format!(
            "\"{}\" is built in, and has no file to change; use --ignore",
            preset.name
        )));
    }
    let item = arguments
        .item
        .as_deref()
        .map(|key| find_item(preset, key))
        .transpose()?
        .map(|row| &*preset.items[row]);
    let is_silent = arguments.unsilence.is_empty();
    let codes = if is_silent {
        arguments.silence.iter().map(ToString::to_string).collect()
    } else {
        arguments.unsilence.clone()
    };
    Ok(preset.silencing(item, &codes, is_silent))
}

struct Findings {
    /// As it was assembled.
    preset: Preset,
    problems: Vec<Diagnostic>,
    /// How many more there are that the preset or `--ignore` leaves out.
    silenced: usize,
}

fn examine(
    file: &PresetFile,
    scene: &LoadedScene,
    options: &Options,
    arguments: &Arguments,
) -> Result<Findings, Failure> {
    let report = Report::build(
        in_state(&file.saved, options)?,
        scene.scene.clone(),
        &mut Caches::default(),
    );
    let notices = [
        &file.notices[..],
        &scene.notices,
        &secrets::problems(&file.document.file.text, &file.saved),
    ]
    .concat();
    let mut problems = check::problems(&report, &notices, &mut check::CheckCaches::default());
    let found = problems.len();
    report.preset.drop_silenced(&mut problems);
    problems.retain(|problem| !arguments.ignore.contains(&problem.code));
    let problems: Vec<Diagnostic> = problems.iter().map(output::screened).collect();
    Ok(Findings {
        preset: report.preset,
        silenced: found - problems.len(),
        problems,
    })
}

struct Items<'a> {
    by_id: FxHashMap<&'a str, &'a Item>,
    /// How many have each name.
    names: FxHashMap<&'a str, usize>,
    positions: Positions,
}

impl<'a> Items<'a> {
    fn of(preset: &'a Preset) -> Self {
        let mut names = FxHashMap::default();
        preset
            .items
            .iter()
            .filter(|item| !item.is_folder())
            .for_each(|item| *names.entry(&*item.name).or_default() += 1);
        let by_id = preset
            .items
            .iter()
            .map(|item| (&*item.id, &**item))
            .collect();
        Self {
            by_id,
            names,
            positions: Positions::default(),
        }
    }

    fn position(&mut self, problem: &Diagnostic) -> Option<LineColumn> {
        self.positions
            .of(self.by_id.get(&**problem.item.as_ref()?)?, problem.offset?)
    }

    fn json(&mut self, problem: &Diagnostic) -> Value {
        let mut value = json!({
            "code": problem.code.name(),
            "severity": <&str>::from(problem.severity),
            "item": problem.item.as_deref(),
            "message": problem.message,
            "fixable": problem.fix.is_some(),
        });
        if let Some(LineColumn { line, column }) = self.position(problem) {
            (value["line"], value["column"]) = (line.into(), column.into());
        }
        value
    }

    /// The name, and the id unless that is long and the name is enough.
    fn place(&mut self, problem: &Diagnostic) -> Option<String> {
        let id = &**problem.item.as_ref()?;
        let mut place = match self
            .by_id
            .get(id)
            .map(|item| &*item.name)
            .filter(|name| *name != id && !name.is_empty())
        {
            Some(name) if id.len() > 16 && self.names.get(name) == Some(&1) => name.to_owned(),
            Some(name) => format!("{name} [{id}]"),
            None => id.to_owned(),
        };
        self.position(problem)
            .inspect(|LineColumn { line, column }| _ = write!(place, " {line}:{column}"));
        Some(place)
    }
}

/// In the order of each key's first problem.
fn grouped<'a, K: Eq + std::hash::Hash>(
    problems: impl IntoIterator<Item = &'a Diagnostic>,
    key: impl Fn(&'a Diagnostic) -> K,
) -> Vec<Vec<&'a Diagnostic>> {
    let (mut groups, mut indices) = (Vec::new(), FxHashMap::default());
    for problem in problems {
        let index = *indices.entry(key(problem)).or_insert(groups.len());
        groups.resize_with(indices.len(), Vec::new);
        groups[index].push(problem);
    }
    groups
}

fn listing(problems: &[Diagnostic], items: &mut Items, arguments: &Arguments) -> String {
    let mut text = String::new();
    let shown = problems.iter().filter(|problem| arguments.shows(problem));
    for group in grouped(shown, |problem| (problem.severity, problem.code)) {
        let count = if group.len() > 1 {
            format!(" ({})", group.len())
        } else {
            String::new()
        };
        _ = writeln!(
            text,
            "{} {}{count}",
            <&str>::from(group[0].severity),
            group[0].code
        );
        let lines = if arguments.all {
            group.chunks(1).map(<[_]>::to_vec).collect()
        } else {
            grouped(group, |problem| &problem.message)
        };
        let (listed, rest) = lines.split_at(if arguments.all || lines.len() <= LINES + 1 {
            lines.len()
        } else {
            LINES
        });
        for repeats in listed {
            let more = if repeats.len() > 1 {
                format!(" and {} more", repeats.len() - 1)
            } else {
                String::new()
            };
            let place = items
                .place(repeats[0])
                .map_or(String::new(), |place| format!("{place}{more}: "));
            _ = writeln!(text, "  {}", visible::line(&(place + &repeats[0].message)));
        }
        if !rest.is_empty() {
            _ = writeln!(
                text,
                "  and {} more (--all lists them)",
                rest.iter().map(Vec::len).sum::<usize>()
            );
        }
    }
    text
}

fn summary(problems: &[Diagnostic], silenced: usize, arguments: &Arguments) -> String {
    let count = |severity: Severity| {
        problems
            .iter()
            .filter(|problem| problem.severity == severity)
            .count()
    };
    let mut line = match (count(Severity::Error), count(Severity::Warning)) {
        (0, 0) => "no errors or warnings".to_owned(),
        (errors, warnings) => format!(
            "{}, {}",
            counted(errors, "error"),
            counted(warnings, "warning")
        ),
    };
    if count(Severity::Hint) > 0 {
        let flag = if arguments.hints { "" } else { " (--hints)" };
        _ = write!(line, "; {}{flag}", counted(count(Severity::Hint), "hint"));
    }
    if silenced > 0 {
        _ = write!(line, "; {silenced} silenced");
    }
    let fixable = problems
        .iter()
        .filter(|problem| problem.fix.is_some() && arguments.shows(problem))
        .count();
    if fixable > 0 {
        _ = write!(line, "; --fix mends {fixable}");
    }
    line + "\n"
}
