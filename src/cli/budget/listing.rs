//! A budget for people: as text for a terminal, and as markdown for a pull request.

use strum::IntoEnumIterator;

use super::CheckedBudget;
use crate::cli::output;
use crate::model::Category;
use crate::report::budget::{Budget, Comparison, Share, Weight, signed};
use crate::report::{figure, with_commas};
use crate::visible;

const CHART_WIDTH: usize = 80;
/// How many rows a list gets, unless all are asked for.
const ROWS: usize = 10;
/// Names that are longer do not push the other rows' columns along.
const NAME_COLUMN: usize = 44;

/// The heaviest items or folders, and any that is over its limit.
fn heaviest(budget: &Budget, folders: bool, all: bool) -> Vec<&Weight> {
    let weights = budget.weights.iter();
    weights
        .filter(|weight| weight.is_folder == folders)
        .enumerate()
        .filter(|(rank, weight)| all || *rank < ROWS || weight.excess().is_some())
        .map(|(_, weight)| weight)
        .collect()
}

fn growth_line(comparison: &Comparison, budget: &Budget) -> String {
    let mut caveat = String::new();
    if comparison.tokenizer != budget.tokenizer {
        caveat += &format!(", by {}", comparison.tokenizer);
    }
    if comparison.leaves_out_history {
        caveat += ", without the history, which is cut";
    }

    let exact = budget.exact;
    format!(
        "Since the baseline{caveat}: {} to {} ({}; {} allowed)",
        figure(comparison.total.before, exact),
        figure(comparison.total.after, exact),
        signed(comparison.total.growth(), exact),
        with_commas(comparison.allowed)
    )
}

fn switch_rows(checked: &CheckedBudget) -> Vec<[String; 2]> {
    let switches = checked.switches.iter().flatten();
    switches
        .map(|(item, cost)| [item.name.clone(), cost.explanation()])
        .collect()
}

pub fn text(checked: &CheckedBudget, all: bool) -> String {
    let budget = &checked.budget;
    let title = format!(
        "{} · {} · {}",
        budget.name, budget.model, checked.budget_line
    );
    let mut lines = vec![title, String::new()];

    for spans in budget.chart(CHART_WIDTH) {
        lines.push(spans.into_iter().map(|(text, _)| text).collect());
    }
    lines.push(String::new());
    lines.extend(checked.facts());

    for (heading, folders) in [("Heaviest items", false), ("Heaviest folders", true)] {
        let rows: Vec<_> = heaviest(budget, folders, all)
            .into_iter()
            .map(|weight| [weight.label(), budget.columns(weight)])
            .collect();
        lines.extend(section(heading, &rows));
    }

    if let Some(comparison) = &checked.comparison {
        lines.push(String::new());
        lines.push(growth_line(comparison, budget));
        lines.extend(columns(&growth_rows(comparison, budget.exact)));
    }
    lines.extend(section("If switched on", &switch_rows(checked)));

    lines
        .iter()
        .map(|line| output::line(line.trim_end()))
        .collect()
}

fn growth_rows(comparison: &Comparison, exact: bool) -> Vec<[String; 2]> {
    let mut rows = Vec::new();
    for change in &comparison.items {
        let growth = signed(change.growth(), exact);
        let before = with_commas(change.before);
        let after = with_commas(change.after);
        let figures = format!("{growth:>10}  {before} to {after}");
        rows.push([change.name.clone(), figures]);
    }
    rows
}

/// With no rows there is no heading either.
fn section(heading: &str, rows: &[[String; 2]]) -> Vec<String> {
    if rows.is_empty() {
        return Vec::new();
    }
    let mut lines = vec![String::new(), heading.to_owned()];
    lines.extend(columns(rows));
    lines
}

fn columns(rows: &[[String; 2]]) -> Vec<String> {
    let names = output::aligned(rows.iter().map(|[name, _]| name), NAME_COLUMN);
    names
        .iter()
        .zip(rows)
        .map(|(name, [_, rest])| format!("  {name} {rest}"))
        .collect()
}

pub fn markdown(checked: &CheckedBudget, all: bool) -> String {
    let budget = &checked.budget;
    let mut blocks = vec![format!("### {}", escaped(&checked.subject.path))];
    for failure in &checked.failures {
        blocks.push(format!("**Fails:** {}", escaped(&failure.to_string())));
    }

    let facts = checked.facts().join(" ");
    let summary = format!("{} · {}. {facts}", budget.model, checked.budget_line);
    blocks.push(escaped(&summary));

    if let Some(comparison) = &checked.comparison {
        blocks.push(escaped(&growth_line(comparison, budget)));
        blocks.extend(growth_table(comparison, budget.exact));
    }
    blocks.extend(category_table(budget));
    blocks.extend(weight_table(budget, all));
    blocks.extend(table(["If switched on", "Tokens"], switch_rows(checked)));

    blocks.join("\n\n") + "\n"
}

fn growth_table(comparison: &Comparison, exact: bool) -> Option<String> {
    let mut rows = Vec::new();
    for change in &comparison.items {
        rows.push([
            change.name.clone(),
            with_commas(change.before),
            with_commas(change.after),
            signed(change.growth(), exact),
        ]);
    }
    table(["Changed", "Before", "After", "Growth"], rows)
}

fn category_table(budget: &Budget) -> Option<String> {
    let rows = Category::iter()
        .filter(|&category| budget.category(category) > 0)
        .map(|category| {
            [
                budget.label(Share::Used(category)),
                budget.category_figure(category),
            ]
        })
        .collect();
    table(["Category", "Tokens"], rows)
}

fn weight_table(budget: &Budget, all: bool) -> Option<String> {
    let mut rows = Vec::new();
    for folders in [false, true] {
        for weight in heaviest(budget, folders, all) {
            rows.push([
                weight.label(),
                figure(weight.tokens, weight.exact),
                weight.limit.map(with_commas).unwrap_or_default(),
            ]);
        }
    }
    table(["Heaviest", "Tokens", "Limit"], rows)
}

/// Every column but the first is aligned to the right. With no rows there is no table.
pub fn table<const N: usize>(headings: [&str; N], rows: Vec<[String; N]>) -> Option<String> {
    if rows.is_empty() {
        return None;
    }

    let alignments = "--:|".repeat(N - 1);
    let mut table = format!("| {} |\n|---|{alignments}", headings.join(" | "));
    for cells in rows {
        let cells = cells.map(|cell| escaped(&cell));
        table += &format!("\n| {} |", cells.join(" | "));
    }
    Some(table)
}

/// Keeps a stranger's name from becoming a table cell, a link, a tag, a formula or a mention of a person.
pub fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for c in visible::line(text).chars() {
        if r"\`*_[]<>|~&$#".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
        if c == '@' {
            escaped.push('\u{200b}');
        }
    }
    escaped
}
