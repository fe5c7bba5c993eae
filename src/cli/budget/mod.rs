//! `budget`: where the tokens go, and whether there are too many.
//!
//! Each prompt is counted by itself, and then held against its own limits and its own entry in the baseline.

mod baseline;
mod limits;
mod listing;
mod remarks;
mod summary;
mod verdict;

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use serde_json::{Value, json};

use super::problems::lacks_tokenizer;
use super::subjects::{Subject, Subjects};
use super::{Failure, Invocation, output};
use crate::formats::collection::{FileKind, own_name};
use crate::model::{Ceiling, Diagnostic, Item, Preset, Scene, Severity};
use crate::report::budget::{Allowance, Budget, Comparison, Sketch, SwitchCost};
use crate::report::{Caches, Report, batch, counted, with_commas};
use crate::spelling::first_few;
use crate::store::{Limit, Limits, Workspace, stem};
use baseline::Change;
use remarks::Remark;
use verdict::{PromptFailure, Verdict};

/// Up to this many presets that are named one by one each get their own page below the summary.
const MAX_PAGES: usize = 5;
/// How many failures are repeated on standard error. The report has them all.
const MAX_TOLD: usize = 20;

/// The time for `--switches` grows with their number times the size of the request. Public presets have a few hundred.
const MAX_SWITCHES: usize = 2000;

#[derive(Args)]
pub struct BudgetArgs {
    /// Files, folders or names
    #[arg(required = true, value_name = "PRESET")]
    presets: Vec<String>,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    #[arg(long, value_enum, default_value_t)]
    format: BudgetFormat,
    /// Exit 1 if a request has more tokens than this, as in 4000 or 4k, or costs more, as in 0.01usd
    #[arg(long, value_name = "N")]
    max: Option<Ceiling>,
    /// Limits by pattern [default: the nearest promptree-limits.toml at or above each prompt]
    #[arg(long, value_name = "FILE")]
    limits: Option<PathBuf>,
    /// Exit 1 if a request has grown since this earlier `budget --json`
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// How much each may have grown, in tokens or as in 2% [default: 0]
    #[arg(long, value_name = "N|P%", requires = "baseline")]
    allow_growth: Option<Allowance>,
    /// List every item or prompt, and not only the heaviest
    #[arg(long)]
    all: bool,
    /// Also work out what switching on each item that is off would add
    #[arg(long)]
    switches: bool,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum BudgetFormat {
    #[default]
    Text,
    Json,
    /// For a pull request
    Markdown,
    /// The text, and an annotation for each failure, for GitHub Actions
    Github,
}

/// One prompt's budget, and how it stands against what was asked.
struct CheckedBudget<'a> {
    subject: &'a Subject,
    /// What it was built from.
    inputs: (Preset, Scene),
    budget_line: String,
    budget: Budget,
    sketch: Sketch,
    /// The ids of the items whose counts are those of their overrides.
    overridden: Vec<String>,
    /// Those that a limits file gives it.
    limits: Vec<Limit>,
    comparison: Option<Comparison>,
    change: Option<Change>,
    switches: Option<Vec<(Item, SwitchCost)>>,
    remarks: Vec<Remark>,
    failures: Vec<PromptFailure>,
}

pub fn run(invocation: &Invocation, args: BudgetArgs) -> Result<(), Failure> {
    let baselines = args.baseline.as_deref().map(baseline::read).transpose()?;
    let mut limits = Limits::new(args.limits.as_deref())?;
    let subjects = Subjects::of(invocation, &args.presets)?;

    let counted = batch::map(&subjects.list, |subject, caches| {
        match subjects.open(subject) {
            Ok(workspace) => count(invocation, &args, subject, &workspace, caches).map(Ok),
            Err(error) => subject.tolerate(error).map(Err),
        }
    });
    let mut verdict = Verdict::of(&subjects, counted.into_iter().collect::<Result<_, _>>()?);

    verdict.apply_limits(&mut limits, &subjects)?;
    if let (Some(baselines), Some(path)) = (&baselines, &args.baseline) {
        let allowance = args.allow_growth.unwrap_or(Allowance::Tokens(0));
        verdict.apply_baseline(baselines, path, &subjects, allowance);
    }
    for checked in &mut verdict.budgets {
        let breaches = limits::breaches(checked, args.max);
        checked
            .failures
            .extend(breaches.into_iter().map(PromptFailure::new));
    }

    conclude(invocation, &args, &subjects, verdict)
}

/// Prints the report and the failures, and decides the exit status.
fn conclude(
    invocation: &Invocation,
    args: &BudgetArgs,
    subjects: &Subjects,
    mut verdict: Verdict,
) -> Result<(), Failure> {
    let format = if args.json {
        BudgetFormat::Json
    } else {
        args.format
    };
    let is_several = subjects.are_several();
    let has_summary = is_several && !matches!(format, BudgetFormat::Json);
    if !is_several {
        verdict.lay_faults_on_the_only_prompt();
    }

    invocation.problems().warn(subjects.warnings())?;
    remarks::tell(&verdict.budgets, is_several, invocation.is_counts_only());
    verdict.tell_changes(subjects, has_summary);
    let printed = output::print(&formatted(&verdict, format, args, subjects));

    // On a terminal the summary has just shown them, and a second list would push it off the screen.
    let failures = verdict.failures();
    if !(has_summary && io::stdout().is_terminal() && io::stderr().is_terminal()) {
        for failure in failures.iter().take(MAX_TOLD) {
            output::tell(&format!("error: {failure}"));
        }
        if failures.len() > MAX_TOLD {
            let more = with_commas(failures.len() - MAX_TOLD);
            output::tell(&format!("error: and {more} more, which the report lists"));
        }
    }

    Failure::if_any_unread(verdict.unread)?;
    output::outcome(printed, !failures.is_empty())
}

fn formatted(
    verdict: &Verdict,
    format: BudgetFormat,
    args: &BudgetArgs,
    subjects: &Subjects,
) -> String {
    type Writers = (
        fn(&Verdict, bool) -> String,
        fn(&CheckedBudget, bool) -> String,
    );
    let budgets = &verdict.budgets;
    let (summary, page): Writers = match (format, &budgets[..]) {
        (BudgetFormat::Json, [only]) if !subjects.are_several() => {
            return output::json(&only.json());
        }
        (BudgetFormat::Json, _) => {
            return output::json(&budgets.iter().map(CheckedBudget::json).collect());
        }
        (BudgetFormat::Text | BudgetFormat::Github, _) => (summary::text, listing::text),
        (BudgetFormat::Markdown, _) => (summary::markdown, listing::markdown),
    };

    let mut parts = Vec::new();
    if subjects.are_several() {
        parts.push(summary(verdict, args.all));
    }
    // Of several prompt files, the summary says enough.
    let are_files = subjects.are_several()
        && budgets
            .iter()
            .all(|each| each.inputs.0.prompt_file.is_some());
    if args.switches || (!subjects.has_collections() && !are_files && budgets.len() <= MAX_PAGES) {
        parts.extend(budgets.iter().map(|each| page(each, args.all)));
    }

    let mut text = parts.join("\n");
    if matches!(format, BudgetFormat::Github) {
        text.extend(verdict.failures().iter().map(|each| each.annotation()));
    }
    text
}

fn count<'a>(
    invocation: &Invocation,
    args: &BudgetArgs,
    subject: &'a Subject,
    workspace: &Workspace,
    caches: &mut Caches,
) -> Result<CheckedBudget<'a>, Failure> {
    let preset = invocation.in_state(&workspace.file.saved)?;
    let report = Report::build(preset.clone(), workspace.scene.scene.clone(), caches);

    let mut failures = Vec::new();
    let mut remarks = Vec::new();
    for problem in workspace.notices().chain(report.diagnostics()) {
        if lacks_tokenizer(problem) {
            return Err(Failure::Unusable(problem.message.clone()));
        } else if fails_budget(problem) {
            failures.push(PromptFailure::of(problem));
        } else {
            remarks.extend(Remark::of(problem));
        }
    }

    let mut budget = Budget::of(&report);
    budget.name = telling_name(subject, &preset);
    let switches = if args.switches {
        Some(switch_costs(&preset, &report)?)
    } else {
        None
    };
    Ok(CheckedBudget {
        subject,
        budget_line: report.budget_line(),
        budget,
        sketch: Sketch::of(&preset),
        overridden: overridden_ids(&preset),
        limits: Vec::new(),
        comparison: None,
        change: None,
        inputs: (preset, report.scene),
        switches,
        remarks,
        failures,
    })
}

/// With an error, the count is not that of a real request. With an accident, it is not that of the intended one.
fn fails_budget(problem: &Diagnostic) -> bool {
    problem.severity == Severity::Error || problem.code.is_accident()
}

/// A baseline may find a prompt by its name, so two files called `system.md` must not share one.
fn telling_name(subject: &Subject, preset: &Preset) -> String {
    let path = &subject.path;
    match subject.member() {
        Some(member) => member.name.clone(),
        None if FileKind::of_path(path) == FileKind::Prompt
            && preset.name == stem(path.as_ref()) =>
        {
            own_name(path).to_owned()
        }
        None => preset.name.clone(),
    }
}

fn overridden_ids(preset: &Preset) -> Vec<String> {
    preset
        .items
        .iter()
        .filter(|item| item.override_in_force().is_some())
        .map(|item| item.id.to_string())
        .collect()
}

fn switch_costs(preset: &Preset, report: &Report) -> Result<Vec<(Item, SwitchCost)>, Failure> {
    let off: Vec<_> = preset.items.iter().filter(|item| !item.enabled).collect();
    if off.len() > MAX_SWITCHES {
        return Err(Failure::Unusable(format!(
            "--switches builds the request again for each row that is off, and takes {MAX_SWITCHES} at most; \
             this preset has {}",
            off.len()
        )));
    }

    let costs = batch::map(&off, |item, caches| {
        let cost = SwitchCost::of(preset, report, &item.id, caches)?;
        Some((Item::clone(item), cost))
    });
    Ok(costs.into_iter().flatten().collect())
}

impl CheckedBudget<'_> {
    fn growth(&self) -> i64 {
        let comparison = self.comparison.as_ref();
        comparison.map_or(0, |comparison| comparison.total.growth())
    }

    /// The sentences below the chart.
    fn facts(&self) -> Vec<String> {
        let mut facts = self.budget.facts();
        for Limit { ceiling, pattern } in &self.limits {
            let figure = limits::ceiling_figure(*ceiling);
            facts.push(format!("Its limit is {figure}, set for \"{pattern}\"."));
        }
        if !self.overridden.is_empty() {
            facts.push(format!(
                "{} in force: {}. --no-overrides counts the preset's own texts.",
                counted(self.overridden.len(), "override"),
                first_few(&self.overridden)
            ));
        }
        facts
    }

    fn json(&self) -> Value {
        let mut value = self.budget.json();
        value["preset"] = json!(self.subject.path);
        if let Some(path) = self.subject.path_in_collection() {
            value["path_in_collection"] = path.into();
        }
        value["sketch"] = self.sketch.to_string().into();
        value["overrides"] = json!(self.overridden);
        value["limits"] = self.limits.iter().map(limits::json).collect();

        if let Some(comparison) = &self.comparison {
            value["baseline"] = baseline::comparison_json(comparison);
        }
        match &self.change {
            Some(Change::New) => value["new"] = true.into(),
            Some(Change::Renamed(from)) => value["renamed_from"] = json!(from),
            None => {}
        }
        if let Some(switches) = &self.switches {
            value["switches"] = switches
                .iter()
                .map(|(item, cost)| cost.json(&item.id, &item.name))
                .collect();
        }

        value["failures"] = self.failures.iter().map(ToString::to_string).collect();
        value
    }
}
