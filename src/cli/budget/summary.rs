//! The report on several prompts: the verdict first, then the failures, what has changed, and the largest.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::baseline::Change;
use super::limits::ceiling_figure;
use super::listing::{escaped, table};
use super::{CheckedBudget, Verdict};
use crate::cli::output;
use crate::report::budget::signed;
use crate::report::{counted, figure, with_commas};
use crate::spelling::first_few;

/// How many of the largest prompts are listed, unless all are asked for.
const LARGEST: usize = 10;
/// How many prompts that only grew or shrank are listed. Those that came, went or moved always are.
const RESIZED: usize = 20;
/// Paths that are longer do not push the other rows' columns along.
const PATH_COLUMN: usize = 60;

/// A path, its tokens, and a word about it.
type Row = [String; 3];

fn headline(verdict: &Verdict) -> String {
    let budgets = &verdict.budgets;
    let total = budgets.iter().map(|each| each.budget.used).sum();
    let is_exact = budgets.iter().all(|each| each.budget.exact);
    let failing = budgets.iter().filter(|each| !each.failures.is_empty());

    let mut outcomes = Vec::new();
    match failing.count() {
        0 => {}
        1 => outcomes.push("1 fails".to_owned()),
        count => outcomes.push(format!("{} fail", with_commas(count))),
    }
    if !verdict.faults.is_empty() {
        outcomes.push(counted(verdict.faults.len(), "other failure"));
    }
    if outcomes.is_empty() {
        outcomes.push("all pass".to_owned());
    }

    let prompts = counted(budgets.len(), "prompt");
    let total = figure(total, is_exact);
    format!("{prompts} · {total} tokens · {}", outcomes.join(" · "))
}

/// The sentences below the headline.
fn facts(verdict: &Verdict) -> Vec<String> {
    let budgets = &verdict.budgets;
    let mut facts = Vec::from_iter(since_baseline(verdict));

    let tokenizers: BTreeSet<String> = budgets
        .iter()
        .map(|each| each.budget.tokenizer.to_owned())
        .collect();
    let margins = budgets.iter().map(|each| each.budget.margin.percent);
    if let Some(margin) = margins.max() {
        let tokenizers = first_few(&Vec::from_iter(tokenizers));
        facts.push(match margin {
            0 => format!("Counted with {tokenizers}."),
            _ => format!("Counted with {tokenizers}; ~ is an estimate, and limits keep a margin of up to {margin}%."),
        });
    }

    let unlimited = paths_of(budgets, |each| each.limits.is_empty());
    if !unlimited.is_empty() && unlimited.len() < budgets.len() {
        facts.push(format!("With no limit: {}.", first_few(&unlimited)));
    }
    let overridden = paths_of(budgets, |each| !each.overridden.is_empty());
    if !overridden.is_empty() {
        let paths = first_few(&overridden);
        facts.push(format!("Counted with overrides: {paths}."));
    }

    facts.extend(
        verdict
            .skipped
            .iter()
            .map(|each| format!("Skipped {each}.")),
    );
    facts
}

fn paths_of(budgets: &[CheckedBudget], is_wanted: fn(&CheckedBudget) -> bool) -> Vec<String> {
    let wanted = budgets.iter().filter(|each| is_wanted(each));
    wanted.map(|each| each.subject.path.clone()).collect()
}

fn since_baseline(verdict: &Verdict) -> Option<String> {
    let removed = verdict.removed.as_ref()?;
    let count = |is_wanted: fn(&CheckedBudget) -> bool| {
        let budgets = verdict.budgets.iter();
        budgets.filter(|each| is_wanted(each)).count()
    };
    let counts = [
        (count(|each| each.growth() > 0), "grew"),
        (count(|each| each.growth() < 0), "shrank"),
        (count(|each| each.change == Some(Change::New)), "new"),
        (removed.len(), "removed"),
        (
            count(|each| matches!(each.change, Some(Change::Renamed(_)))),
            "renamed",
        ),
    ];

    let mut parts = Vec::new();
    for (count, word) in counts {
        if count > 0 {
            parts.push(format!("{} {word}", with_commas(count)));
        }
    }
    if parts.is_empty() {
        return Some("Nothing has changed since the baseline.".to_owned());
    }
    Some(format!("Since the baseline: {}.", parts.join(", ")))
}

fn row(checked: &CheckedBudget, remark: String) -> Row {
    let tokens = figure(checked.budget.used, checked.budget.exact);
    [checked.subject.path.clone(), tokens, remark]
}

fn changes(verdict: &Verdict, all: bool) -> Vec<Row> {
    let mut resized = Vec::new();
    let mut rows = Vec::new();
    for checked in &verdict.budgets {
        let growth = signed(checked.growth(), checked.budget.exact);
        match (&checked.change, checked.growth()) {
            (Some(Change::New), _) => rows.push(row(checked, "new".to_owned())),
            (Some(Change::Renamed(from)), 0) => {
                rows.push(row(checked, format!("renamed from {from}")));
            }
            (Some(Change::Renamed(from)), _) => {
                rows.push(row(checked, format!("{growth}, renamed from {from}")));
            }
            (None, 0) => {}
            (None, by) => resized.push((Reverse(by), row(checked, growth))),
        }
    }
    for removed in verdict.removed.iter().flatten() {
        let tokens = with_commas(removed.tokens);
        rows.push([removed.path.clone(), tokens, "removed".to_owned()]);
    }

    resized.sort();
    let resized = resized.into_iter().map(|(_, row)| row).collect();
    [shortened(resized, RESIZED, all), rows].concat()
}

fn largest(verdict: &Verdict, all: bool) -> Vec<Row> {
    let mut budgets = Vec::from_iter(&verdict.budgets);
    budgets.sort_by_key(|each| Reverse(each.budget.used));

    let mut rows = Vec::new();
    for checked in budgets {
        let limits = checked.limits.iter();
        let limits: Vec<String> = limits.map(|each| ceiling_figure(each.ceiling)).collect();
        let remark = if limits.is_empty() {
            String::new()
        } else {
            format!("limit {}", limits.join(", "))
        };
        rows.push(row(checked, remark));
    }
    shortened(rows, LARGEST, all)
}

fn shortened(mut rows: Vec<Row>, length: usize, all: bool) -> Vec<Row> {
    if !all && rows.len() > length + 1 {
        let more = with_commas(rows.split_off(length).len());
        let last = format!("and {more} more (--all lists them)");
        rows.push([last, String::new(), String::new()]);
    }
    rows
}

pub fn text(verdict: &Verdict, all: bool) -> String {
    let mut lines = vec![headline(verdict)];
    for failure in verdict.failures() {
        lines.push(format!("  FAIL {failure}"));
    }
    lines.push(String::new());
    lines.extend(facts(verdict));

    let sections = [
        ("Changed", changes(verdict, all)),
        ("Largest", largest(verdict, all)),
    ];
    for (heading, rows) in sections {
        if !rows.is_empty() {
            lines.extend([String::new(), heading.to_owned()]);
        }
        let paths = output::aligned(rows.iter().map(|[path, ..]| path), PATH_COLUMN);
        for (path, [_, tokens, remark]) in paths.iter().zip(&rows) {
            lines.push(format!("  {path} {tokens:>9}  {remark}"));
        }
    }

    let lines = lines.iter().map(|line| output::line(line.trim_end()));
    lines.collect()
}

pub fn markdown(verdict: &Verdict, all: bool) -> String {
    let mut blocks = vec![format!("### {}", escaped(&headline(verdict)))];

    let mut failures = Vec::new();
    for failure in verdict.failures() {
        failures.push(format!("- **Fails:** {}", escaped(&failure.to_string())));
    }
    if !failures.is_empty() {
        blocks.push(failures.join("\n"));
    }

    blocks.push(escaped(&facts(verdict).join(" ")));
    blocks.extend(table(
        ["Changed", "Tokens", "Change"],
        changes(verdict, all),
    ));
    blocks.extend(table(["Largest", "Tokens", "Limit"], largest(verdict, all)));
    blocks.join("\n\n") + "\n"
}
