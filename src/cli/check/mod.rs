//! `check`: a preset's problems, for people or for programs.

mod listing;

use std::cell::Cell;

use clap::Args;

use super::editing::{edit_preset, find_item};
use super::{Failure, Invocation, output};
use crate::formats::secrets;
use crate::model::{Diagnostic, Edit, Preset, ProblemCode, Severity};
use crate::report::{Caches, Report, check, counted};
use crate::store::{LoadedScene, PresetFile, Selection};

#[derive(Args)]
pub struct CheckArgs {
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

struct CheckedPreset {
    /// The preset as it was assembled.
    preset: Preset,
    problems: Vec<Diagnostic>,
    /// How many more problems there are that the preset or `--ignore` leaves out.
    silenced: usize,
}

pub fn run(invocation: &Invocation, args: CheckArgs) -> Result<(), Failure> {
    let selection = invocation.selection(&args.preset)?;
    let mut workspace = selection.open()?;

    if !args.silence.is_empty() || !args.unsilence.is_empty() {
        workspace.file = edit_preset(&selection, |file| Ok(vec![silence_edit(file, &args)?]))?;
    }
    if args.fix {
        fix(invocation, &args, &selection, &workspace.scene)?;
        workspace.file = selection.open_preset()?;
    }

    let checked = check_preset(invocation, &args, &workspace.file, &workspace.scene)?;
    let printed = if args.json {
        output::print_json(&listing::json(&checked))
    } else {
        output::print(&listing::text(&checked, &args))
    };
    let has_failed = checked.problems.iter().any(|each| args.fails_on(each));
    output::outcome(printed, has_failed)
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

fn fix(
    invocation: &Invocation,
    args: &CheckArgs,
    selection: &Selection,
    scene: &LoadedScene,
) -> Result<(), Failure> {
    let fixed = Cell::new(0);
    edit_preset(selection, |file| {
        let problems = check_preset(invocation, args, file, scene)?.problems;
        let shown = problems.iter().filter(|problem| args.shows(problem));
        let (edits, count) =
            Diagnostic::fixes(shown, &file.saved, |item, text| file.rewrite(item, text));
        fixed.set(count);
        Ok(edits)
    })?;

    output::tell(&format!("fixed {}", counted(fixed.get(), "problem")));
    Ok(())
}

fn check_preset(
    invocation: &Invocation,
    args: &CheckArgs,
    file: &PresetFile,
    scene: &LoadedScene,
) -> Result<CheckedPreset, Failure> {
    let preset = invocation.in_state(&file.saved)?;
    let report = Report::build(preset, scene.scene.clone(), &mut Caches::default());

    let secrets = secrets::problems(&file.document.file.text, &file.saved);
    let notices = [&file.notices[..], &scene.notices, &secrets].concat();
    let mut problems = check::problems(&report, &notices, &mut check::CheckCaches::default());

    let found = problems.len();
    report.preset.drop_silenced(&mut problems);
    problems.retain(|problem| !args.ignore.contains(&problem.code));

    let printer = invocation.problems();
    Ok(CheckedPreset {
        preset: report.preset,
        silenced: found - problems.len(),
        problems: problems.iter().map(|each| printer.redacted(each)).collect(),
    })
}
