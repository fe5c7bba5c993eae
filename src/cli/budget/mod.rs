//! `budget`: where the tokens go, and whether there are too many.

mod listing;

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};
use serde_json::{Value, json};

use super::arguments::Options;
use super::{Failure, in_state, output};
use crate::formats::parse_json;
use crate::model::{Diagnostic, Item, ItemId, Preset, Severity};
use crate::report::budget::{
    Allowance, Baseline, Budget, Comparison, SwitchCost, TokenChange, signed,
};
use crate::report::privacy::withheld;
use crate::report::{Caches, Report, counted, figure, with_commas};
use crate::store::{FileError, read_text};

/// How many items a failure names.
const NAMED: usize = 8;

#[derive(Args)]
pub struct Arguments {
    /// Files or names
    #[arg(required = true, value_name = "PRESET")]
    presets: Vec<String>,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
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
enum Format {
    #[default]
    Text,
    Json,
    /// For a pull request
    Markdown,
}

/// One preset's budget, and how it stands against what was asked.
struct Verdict<'a> {
    preset: &'a str,
    line: String,
    budget: Budget,
    /// The items whose counts are those of their overrides.
    overridden: Vec<ItemId>,
    comparison: Option<Comparison>,
    switches: Option<Vec<(Item, SwitchCost)>>,
    failures: Vec<String>,
}

pub fn run(options: &Options, arguments: Arguments) -> Result<(), Failure> {
    let baselines = arguments
        .baseline
        .as_deref()
        .map(read_baselines)
        .transpose()?;
    let caches = &mut Caches::default();
    let judged = arguments
        .presets
        .iter()
        .map(|preset| judge(options, &arguments, preset, baselines.as_deref(), caches));
    let verdicts: Vec<Verdict> = judged.collect::<Result<_, _>>()?;
    let pages = |page: fn(&Verdict, bool) -> String| {
        verdicts
            .iter()
            .map(|verdict| page(verdict, arguments.all))
            .collect::<Vec<_>>()
            .join("\n")
    };
    let printed = output::print(&match (
        if arguments.json {
            Format::Json
        } else {
            arguments.format
        },
        &verdicts[..],
    ) {
        (Format::Json, [only]) => output::json(&only.json()),
        (Format::Json, all) => output::json(&all.iter().map(Verdict::json).collect()),
        (Format::Text, _) => pages(listing::text),
        (Format::Markdown, _) => pages(listing::markdown),
    });
    for verdict in &verdicts {
        verdict
            .failures
            .iter()
            .for_each(|failure| output::tell(&format!("error: {}: {failure}", verdict.preset)));
    }
    output::judged(
        printed,
        verdicts.iter().any(|verdict| !verdict.failures.is_empty()),
    )
}

fn read_baselines(path: &Path) -> Result<Vec<Baseline>, FileError> {
    let listed = match parse_json(&read_text(path)?.text).map_err(FileError::of(path))? {
        Value::Array(listed) => listed,
        one => vec![one],
    };
    let refusal = |cause: String| {
        FileError::new(
            path,
            format!("it is not what `budget --json` prints: {cause}"),
        )
    };
    let baselines: Vec<Baseline> =
        serde_json::from_value(listed.into()).map_err(|cause| refusal(cause.to_string()))?;
    if baselines.is_empty() {
        Err(refusal("the list is empty".to_owned()))
    } else {
        Ok(baselines)
    }
}

fn judge<'a>(
    options: &Options,
    arguments: &Arguments,
    given: &'a str,
    baselines: Option<&[Baseline]>,
    caches: &mut Caches,
) -> Result<Verdict<'a>, Failure> {
    let workspace = options.selection(given.to_owned())?.open()?;
    let preset = in_state(&workspace.file.saved, options)?;
    let report = Report::build(preset.clone(), workspace.scene.scene.clone(), caches);
    // With an error, the count is not that of a real request. Without its tokenizer there is no count to print.
    let is_verdict = |problem: &&Diagnostic| {
        problem.severity == Severity::Error && !output::lacks_tokenizer(problem)
    };
    let (errors, others): (Vec<_>, Vec<_>) = workspace
        .notices()
        .chain(report.diagnostics())
        .partition(is_verdict);
    output::report_without_text(others)?;

    let budget = Budget::of(&report);
    let baseline = baselines
        .and_then(|baselines| baseline_for(given, &budget, baselines, arguments.presets.len()));
    let allowance = arguments.allow_growth.unwrap_or(Allowance::Tokens(0));
    let comparison = baseline.map(|baseline| baseline.compare(&budget, allowance));
    let failures = errors
        .iter()
        .map(|error| withheld(error).to_string())
        .chain(arguments.max.and_then(|max| over_max(&budget, max)))
        .chain(budget.weights.iter().filter_map(|weight| {
            Some(format!(
                "{}: {}",
                titled(&weight.label(), Some(&weight.id)),
                weight.breach()?.message
            ))
        }))
        .chain(
            comparison
                .as_ref()
                .and_then(|comparison| overgrown(comparison, budget.exact)),
        )
        .collect();
    let switches = arguments
        .switches
        .then(|| switch_costs(&preset, &report, caches));
    Ok(Verdict {
        preset: given,
        line: report.budget_line(),
        budget,
        overridden: overridden(&preset),
        comparison,
        switches,
        failures,
    })
}

fn overridden(preset: &Preset) -> Vec<ItemId> {
    preset
        .items
        .iter()
        .filter(|item| item.override_in_force().is_some())
        .map(|item| item.id.clone())
        .collect()
}

/// By its path, else by its name. One preset and one baseline belong together whatever they are called.
fn baseline_for<'a>(
    given: &str,
    budget: &Budget,
    baselines: &'a [Baseline],
    presets: usize,
) -> Option<&'a Baseline> {
    let plain = |path: &str| PathBuf::from(path.trim_start_matches("./"));
    let found = baselines
        .iter()
        .find(|baseline| baseline.preset.as_deref().map(plain) == Some(plain(given)));
    let found = found.or_else(|| {
        baselines
            .iter()
            .find(|baseline| baseline.name.as_ref() == Some(&budget.name))
    });
    let found = found.or(baselines
        .first()
        .filter(|_| baselines.len() == 1 && presets == 1));
    let caveat = match found.map(|baseline| baseline.tokenizer.as_deref()) {
        None => "it is not in the baseline, so its growth is not checked".to_owned(),
        Some(Some(other)) if other != budget.tokenizer => {
            format!(
                "the baseline was counted with {other}, and this with {}",
                budget.tokenizer
            )
        }
        Some(_) => return found,
    };
    output::tell(&format!("warning: {given}: {caveat}"));
    found
}

/// The name, and the id if that says something else.
fn titled(name: &str, id: Option<&str>) -> String {
    id.filter(|id| *id != name.trim_end_matches('/'))
        .map_or_else(|| name.to_owned(), |id| format!("{name} [{id}]"))
}

fn over_max(budget: &Budget, max: usize) -> Option<String> {
    let excess = budget.used.checked_sub(max).filter(|&excess| excess > 0)?;
    let heaviest = budget
        .weights
        .iter()
        .filter(|weight| !weight.is_folder && weight.tokens > 0)
        .take(3);
    let heaviest = heaviest
        .map(|weight| format!("{} {}", weight.label(), figure(weight.tokens, weight.exact)));
    let [used, excess] = [budget.used, excess].map(|tokens| figure(tokens, budget.exact));
    Some(format!(
        "it is {used} tokens, {excess} over --max {}{}",
        with_commas(max),
        some_of("heaviest", heaviest)
    ))
}

fn overgrown(comparison: &Comparison, exact: bool) -> Option<String> {
    let growth =
        Some(comparison.total.growth()).filter(|&growth| growth > comparison.allowed as i64)?;
    let grown = comparison.items.iter().filter(|change| change.growth() > 0);
    let grown = grown.map(|change| {
        format!(
            "{} {}",
            titled(&change.name, change.id.as_deref()),
            signed(change.growth(), exact)
        )
    });
    let (growth, allowed) = (
        figure(growth as usize, exact),
        with_commas(comparison.allowed),
    );
    Some(format!(
        "its growth since the baseline is {growth}, and {allowed} is allowed{}",
        some_of("grown", grown)
    ))
}

fn some_of(heading: &str, mut items: impl Iterator<Item = String>) -> String {
    match (
        items.by_ref().take(NAMED).collect::<Vec<_>>().join(", "),
        items.count(),
    ) {
        (named, _) if named.is_empty() => named,
        (named, 0) => format!("; {heading}: {named}"),
        (named, more) => format!("; {heading}: {named} and {more} more"),
    }
}

fn switch_costs(preset: &Preset, report: &Report, caches: &mut Caches) -> Vec<(Item, SwitchCost)> {
    let off = preset.items.iter().filter(|item| !item.enabled);
    off.filter_map(|item| {
        Some((
            Item::clone(item),
            SwitchCost::of(preset, report, &item.id, caches)?,
        ))
    })
    .collect()
}

impl Verdict<'_> {
    /// The sentences below the chart.
    fn facts(&self) -> Vec<String> {
        let mut facts = self.budget.facts();
        if !self.overridden.is_empty() {
            let ids = self.overridden.iter().map(ToString::to_string);
            facts.push(format!(
                "{} in force{}. --no-overrides counts the preset's own texts.",
                counted(self.overridden.len(), "override"),
                some_of("for", ids).replacen("; for", "", 1)
            ));
        }
        facts
    }

    fn json(&self) -> Value {
        let mut value = self.budget.json();
        value["preset"] = self.preset.into();
        value["overrides"] = json!(self.overridden);
        if let Some(Comparison {
            total,
            allowed,
            items,
            ..
        }) = &self.comparison
        {
            let change = |TokenChange {
                              id,
                              name,
                              before,
                              after,
                          }: &TokenChange| json!({ "id": id, "name": name, "before": before, "after": after });
            let items: Value = items.iter().map(change).collect();
            value["baseline"] =
                json!({ "growth": total.growth(), "allowed": allowed, "changes": items });
        }
        if let Some(switches) = &self.switches {
            value["switches"] = switches
                .iter()
                .map(|(item, cost)| cost.json(&item.id, &item.name))
                .collect();
        }
        value["failures"] = self.failures.clone().into();
        value
    }
}
