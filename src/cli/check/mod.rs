//! `check`: the problems of one preset or of many, for people or for programs.

mod listing;
mod places;

use std::cell::Cell;
use std::mem::take;
use std::path::Path;

use clap::{Args, ValueEnum};
use rustc_hash::FxHashMap;

use super::editing::{edit_preset, find_item};
use super::subjects::Subjects;
use super::{Failure, Invocation, output};
use crate::formats::secrets;
use crate::model::{Diagnostic, Edit, Preset, ProblemCode, Severity};
use crate::report::{Caches, Report, batch, check, counted};
use crate::store::{FileError, LoadedScene, PresetFile, Selection, Workspace};
use places::FilePlace;

#[derive(Args)]
pub struct CheckArgs {
    /// Files, folders or names
    #[arg(required = true, value_name = "PRESET")]
    presets: Vec<String>,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    #[arg(long, value_enum, default_value_t)]
    format: CheckFormat,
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

#[derive(Clone, Copy, Default, ValueEnum)]
enum CheckFormat {
    #[default]
    Text,
    /// Every problem, hints too
    Json,
    /// An annotation for each problem, for GitHub Actions
    Github,
}

impl CheckArgs {
    fn shows(&self, problem: &Diagnostic) -> bool {
        self.hints || problem.severity != Severity::Hint
    }

    fn fails_on(&self, problem: &Diagnostic) -> bool {
        match problem.severity {
            Severity::Error => true,
            Severity::Warning => self.strict,
            Severity::Hint => false,
        }
    }
}

#[derive(Default)]
struct CheckedPreset {
    /// The preset as it was assembled.
    preset: Preset,
    problems: Vec<Diagnostic>,
    /// One for each problem.
    places: Vec<FilePlace>,
    /// How many more problems there are that the preset or `--ignore` leaves out.
    silenced: usize,
}

impl CheckedPreset {
    /// For problems that are about a whole file or folder, and no preset.
    fn of_path(path: &Path, line: Option<usize>, problems: Vec<Diagnostic>) -> Self {
        let place = |_| FilePlace {
            file: path.display().to_string(),
            line,
        };
        Self {
            places: problems.iter().map(place).collect(),
            problems,
            ..Self::default()
        }
    }
}

pub fn run(invocation: &Invocation, args: CheckArgs) -> Result<(), Failure> {
    let subjects = Subjects::of(invocation, &args.presets)?;
    change_files(invocation, &args, &subjects)?;

    let outcomes = batch::map(&subjects.list, |subject, caches| {
        match subjects.open(subject) {
            Ok(Workspace { file, scene }) => {
                let mut checked = check_preset(invocation, &args, &file, &scene, caches)?;
                checked.places =
                    places::of(&checked.problems, &checked.preset, &file, &subject.path);
                Ok(Ok(checked))
            }
            Err(error) => subject.tolerate(error).map(Err),
        }
    });

    let mut checked = collection_problems(&subjects, &args);
    let mut unread = 0;
    for outcome in outcomes {
        checked.push(outcome?.unwrap_or_else(|FileError { path, fault }| {
            unread += 1;
            let problem = Diagnostic::new(ProblemCode::UnreadableFile, fault.message);
            CheckedPreset::of_path(&path, fault.place.map(|(line, _)| line), vec![problem])
        }));
    }
    drop_inputs_that_others_use(&mut checked, subjects.list.len());

    let count = subjects.are_several().then_some(subjects.list.len());
    let printed = match args.format {
        _ if args.json => output::print_json(&listing::json(&checked)),
        CheckFormat::Json => output::print_json(&listing::json(&checked)),
        CheckFormat::Text => output::print(&listing::text(&checked, count, &args)),
        CheckFormat::Github => output::print(&listing::annotations(&checked, count, &args)),
    };

    Failure::if_any_unread(unread)?;
    let mut problems = checked.iter().flat_map(|each| &each.problems);
    output::outcome(printed, problems.any(|each| args.fails_on(each)))
}

/// Does what `--silence`, `--unsilence` and `--fix` ask for.
fn change_files(
    invocation: &Invocation,
    args: &CheckArgs,
    subjects: &Subjects,
) -> Result<(), Failure> {
    if !args.silence.is_empty() || !args.unsilence.is_empty() {
        let ([only], false) = (&subjects.list[..], subjects.are_several()) else {
            return Err(Failure::unusable(
                "a code is silenced in one preset at a time; for several, use --ignore",
            ));
        };
        let selection = subjects.selection(only);
        selection.open()?;
        edit_preset(&selection, |file| Ok(vec![silence_edit(file, args)?]))?;
    }

    if args.fix {
        let mut fixed = 0;
        for subject in &subjects.list {
            match subjects.open(subject) {
                Ok(workspace) => {
                    let selection = subjects.selection(subject);
                    fixed += fix(invocation, args, &selection, &workspace.scene)?;
                }
                Err(error) => drop(subject.tolerate(error)?),
            }
        }
        output::tell(&format!("fixed {}", counted(fixed, "problem")));
    }
    Ok(())
}

fn collection_problems(subjects: &Subjects, args: &CheckArgs) -> Vec<CheckedPreset> {
    let mut checked = Vec::new();
    for collection in &subjects.collections {
        let mut problems = collection.notices.clone();
        problems.retain(|problem| !args.ignore.contains(&problem.code));
        for problem in problems.iter_mut().filter(|each| each.code.is_accident()) {
            problem.severity = problem.code.severity();
        }
        checked.push(CheckedPreset::of_path(&collection.root, None, problems));
    }
    checked
}

/// A value that is given for several prompts is a mistake only if none of them uses it.
fn drop_inputs_that_others_use(checked: &mut [CheckedPreset], prompts: usize) {
    let is_unused = |problem: &Diagnostic| problem.code == ProblemCode::UnusedInput;
    let mut counts: FxHashMap<String, usize> = FxHashMap::default();
    for problem in checked.iter().flat_map(|each| &each.problems) {
        if is_unused(problem) {
            *counts.entry(problem.message.clone()).or_default() += 1;
        }
    }

    for each in checked {
        let placed = std::iter::zip(take(&mut each.problems), take(&mut each.places));
        (each.problems, each.places) = placed
            .filter(|(problem, _)| !is_unused(problem) || counts[&problem.message] >= prompts)
            .unzip();
    }
}

fn silence_edit(file: &PresetFile, args: &CheckArgs) -> Result<Edit, Failure> {
    let preset = &file.saved;
    if file.is_built_in {
        return Err(Failure::Refused(format!(
            "\"{}\" is built in, and has no file to change; use --ignore",
            preset.name
        )));
    }

    let item = match &args.item {
        Some(key) => Some(&*preset.items[find_item(preset, key)?]),
        None => None,
    };
    let is_silent = args.unsilence.is_empty();
    let codes = if is_silent {
        args.silence.iter().map(ToString::to_string).collect()
    } else {
        args.unsilence.clone()
    };
    Ok(preset.silencing(item, &codes, is_silent))
}

/// Returns how many problems it has mended.
fn fix(
    invocation: &Invocation,
    args: &CheckArgs,
    selection: &Selection,
    scene: &LoadedScene,
) -> Result<usize, Failure> {
    let fixed = Cell::new(0);
    edit_preset(selection, |file| {
        let problems =
            check_preset(invocation, args, file, scene, &mut Caches::default())?.problems;
        let shown = problems.iter().filter(|problem| args.shows(problem));
        let (edits, count) =
            Diagnostic::fixes(shown, &file.saved, |item, text| file.rewrite(item, text));
        fixed.set(count);
        Ok(edits)
    })?;
    Ok(fixed.get())
}

fn check_preset(
    invocation: &Invocation,
    args: &CheckArgs,
    file: &PresetFile,
    scene: &LoadedScene,
    caches: &mut Caches,
) -> Result<CheckedPreset, Failure> {
    let preset = invocation.in_state(&file.saved)?;
    let report = Report::build(preset, scene.scene.clone(), caches);

    let secrets = secrets::problems(&file.document.file.text, &file.saved);
    let notices = [&file.notices[..], &scene.notices, &secrets].concat();
    let mut problems = check::problems(&report, &notices, &mut check::CheckCaches::default());

    let found = problems.len();
    report.preset.drop_silenced(&mut problems);
    problems.retain(|problem| !args.ignore.contains(&problem.code));

    let printer = invocation.problems();
    Ok(CheckedPreset {
        preset: report.preset,
        places: Vec::new(),
        silenced: found - problems.len(),
        problems: problems.iter().map(|each| printer.redacted(each)).collect(),
    })
}
