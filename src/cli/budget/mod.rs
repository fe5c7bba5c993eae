//! `budget`: where the tokens go, and whether there are too many.

mod baseline;
mod limits;
mod listing;

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use serde_json::{Value, json};

use super::problems::lacks_tokenizer;
use super::{Failure, Invocation, output};
use crate::model::{Diagnostic, Item, Preset, Severity};
use crate::report::budget::{Allowance, Baseline, Budget, Comparison, SwitchCost};
use crate::report::privacy::withheld;
use crate::report::{Caches, Report, counted};

#[derive(Args)]
pub struct BudgetArgs {
    /// Files or names
    #[arg(required = true, value_name = "PRESET")]
    presets: Vec<String>,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    #[arg(long, value_enum, default_value_t)]
    format: BudgetFormat,
    /// Exit 1 if the request has more tokens than this
    #[arg(long, value_name = "N")]
    max: Option<usize>,
    /// Exit 1 if the request has grown since this earlier `budget --json`
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// How much it may have grown, in tokens or as in 2% [default: 0]
    #[arg(long, value_name = "N|P%", requires = "baseline")]
    allow_growth: Option<Allowance>,
    /// List every item, and not only the heaviest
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
}

/// One preset's budget, and how it stands against what was asked.
struct CheckedBudget<'a> {
    /// The preset as the command line names it.
    preset: &'a str,
    budget_line: String,
    budget: Budget,
    /// The ids of the items whose counts are those of their overrides.
    overridden: Vec<String>,
    comparison: Option<Comparison>,
    switches: Option<Vec<(Item, SwitchCost)>>,
    failures: Vec<String>,
}

pub fn run(invocation: &Invocation, args: BudgetArgs) -> Result<(), Failure> {
    let baselines = match &args.baseline {
        Some(path) => baseline::read(path)?,
        None => Vec::new(),
    };

    let mut caches = Caches::default();
    let mut budgets = Vec::new();
    for preset in &args.presets {
        budgets.push(check(invocation, &args, preset, &baselines, &mut caches)?);
    }

    let printed = output::print(&formatted(&budgets, &args));
    let mut has_failed = false;
    for budget in &budgets {
        for failure in &budget.failures {
            output::tell(&format!("error: {}: {failure}", budget.preset));
            has_failed = true;
        }
    }
    output::outcome(printed, has_failed)
}

fn formatted(budgets: &[CheckedBudget], args: &BudgetArgs) -> String {
    let format = if args.json {
        BudgetFormat::Json
    } else {
        args.format
    };

    let page = match (format, budgets) {
        (BudgetFormat::Json, [only]) => return output::json(&only.json()),
        (BudgetFormat::Json, _) => {
            return output::json(&budgets.iter().map(CheckedBudget::json).collect());
        }
        (BudgetFormat::Text, _) => listing::text,
        (BudgetFormat::Markdown, _) => listing::markdown,
    };
    let pages: Vec<String> = budgets.iter().map(|each| page(each, args.all)).collect();
    pages.join("\n")
}

fn check<'a>(
    invocation: &Invocation,
    args: &BudgetArgs,
    given: &'a str,
    baselines: &[Baseline],
    caches: &mut Caches,
) -> Result<CheckedBudget<'a>, Failure> {
    let workspace = invocation.selection(given)?.open()?;
    let preset = invocation.in_state(&workspace.file.saved)?;
    let report = Report::build(preset.clone(), workspace.scene.scene.clone(), caches);

    let problems = workspace.notices().chain(report.diagnostics());
    let (errors, others): (Vec<_>, Vec<_>) = problems.partition(|each| fails_budget(each));
    invocation.problems().warn_without_text(others)?;

    let budget = Budget::of(&report);
    let allowance = args.allow_growth.unwrap_or(Allowance::Tokens(0));
    let mut comparison = None;
    if let Some(baseline) = baseline::find(baselines, given, &budget, args.presets.len()) {
        let recounted = baseline::recount(baseline, given, &preset, &report, caches);
        comparison = Some(baseline.compare(recounted.as_ref().unwrap_or(&budget), allowance));
    }

    let mut failures = Vec::new();
    for error in errors {
        failures.push(withheld(error).to_string());
    }
    failures.extend(limits::breaches(&budget, args.max, comparison.as_ref()));

    let switches = if args.switches {
        Some(switch_costs(&preset, &report, caches))
    } else {
        None
    };
    Ok(CheckedBudget {
        preset: given,
        budget_line: report.budget_line(),
        budget,
        overridden: overridden_ids(&preset),
        comparison,
        switches,
        failures,
    })
}

/// With an error, the count is not that of a real request. Without its tokenizer there is no count to print at all.
fn fails_budget(problem: &Diagnostic) -> bool {
    problem.severity == Severity::Error && !lacks_tokenizer(problem)
}

fn overridden_ids(preset: &Preset) -> Vec<String> {
    preset
        .items
        .iter()
        .filter(|item| item.override_in_force().is_some())
        .map(|item| item.id.to_string())
        .collect()
}

fn switch_costs(preset: &Preset, report: &Report, caches: &mut Caches) -> Vec<(Item, SwitchCost)> {
    let mut costs = Vec::new();
    for item in &preset.items {
        if !item.enabled
            && let Some(cost) = SwitchCost::of(preset, report, &item.id, caches)
        {
            costs.push((Item::clone(item), cost));
        }
    }
    costs
}

impl CheckedBudget<'_> {
    /// The sentences below the chart.
    fn facts(&self) -> Vec<String> {
        let mut facts = self.budget.facts();
        if !self.overridden.is_empty() {
            facts.push(format!(
                "{} in force: {}. --no-overrides counts the preset's own texts.",
                counted(self.overridden.len(), "override"),
                listing::first_few(&self.overridden)
            ));
        }
        facts
    }

    fn json(&self) -> Value {
        let mut value = self.budget.json();
        value["preset"] = self.preset.into();
        value["overrides"] = json!(self.overridden);

        if let Some(comparison) = &self.comparison {
            value["baseline"] = baseline::comparison_json(comparison);
        }
        if let Some(switches) = &self.switches {
            value["switches"] = switches
                .iter()
                .map(|(item, cost)| cost.json(&item.id, &item.name))
                .collect();
        }

        value["failures"] = json!(self.failures);
        value
    }
}
