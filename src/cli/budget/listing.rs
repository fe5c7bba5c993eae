//! A budget for people: as text for a terminal, and as markdown for a pull request.

use strum::IntoEnumIterator;

use super::Verdict;
use crate::cli::output;
use crate::model::Category;
use crate::report::budget::{Budget, Comparison, Weight, signed};
use crate::report::{figure, with_commas};
use crate::visible;

const COLUMNS: usize = 80;
/// How many rows a list gets, unless all are asked for.
const ROWS: usize = 10;
/// Names that are longer do not push the other rows' columns along.
const NAME_COLUMN: usize = 44;

/// The heaviest, and any that is over its limit.
fn heaviest(budget: &Budget, folders: bool, all: bool) -> Vec<&Weight> {
    let weights = budget
        .weights
        .iter()
        .filter(|weight| weight.is_folder == folders)
        .enumerate();
    weights
        .filter(|(rank, weight)| all || *rank < ROWS || weight.excess().is_some())
        .map(|(_, weight)| weight)
        .collect()
}

fn growth(comparison: &Comparison, exact: bool) -> String {
    let Comparison {
        total,
        allowed,
        leaves_out_history,
        ..
    } = comparison;
    format!(
        "Since the baseline{}: {} to {} ({}; {} allowed)",
        if *leaves_out_history {
            ", without the history, which is cut"
        } else {
            ""
        },
        figure(total.before, exact),
        figure(total.after, exact),
        signed(total.growth(), exact),
        with_commas(*allowed)
    )
}

pub fn text(verdict: &Verdict, all: bool) -> String {
    let budget = &verdict.budget;
    let mut lines = vec![
        format!("{} · {} · {}", budget.name, budget.model, verdict.line),
        String::new(),
    ];
    let plain = |line: Vec<(String, _)>| line.into_iter().map(|(text, _)| text).collect::<String>();
    lines.extend(
        budget
            .chart(COLUMNS)
            .into_iter()
            .map(plain)
            .chain([String::new()])
            .chain(verdict.facts()),
    );
    for (heading, folders) in [("Heaviest items", false), ("Heaviest folders", true)] {
        let rows = heaviest(budget, folders, all)
            .into_iter()
            .map(|weight| (weight.label(), budget.columns(weight)));
        lines.extend(columns(rows.collect(), Some(heading)));
    }
    if let Some(comparison) = &verdict.comparison {
        let rows = comparison.items.iter().map(|change| {
            let [before, after] = [change.before, change.after].map(with_commas);
            (
                change.name.clone(),
                format!(
                    "{:>10}  {before} to {after}",
                    signed(change.growth(), budget.exact)
                ),
            )
        });
        lines.extend([String::new(), growth(comparison, budget.exact)]);
        lines.extend(columns(rows.collect(), None));
    }
    let switches = verdict
        .switches
        .iter()
        .flatten()
        .map(|(item, cost)| (item.name.clone(), cost.explanation()));
    lines.extend(columns(switches.collect(), Some("If switched on")));
    lines
        .iter()
        .map(|line| format!("{}\n", visible::line(line.trim_end())))
        .collect()
}

/// With no rows there is no heading either.
fn columns(rows: Vec<(String, String)>, heading: Option<&str>) -> Vec<String> {
    let names = output::aligned(rows.iter().map(|(name, _)| name), NAME_COLUMN);
    let heading = heading
        .filter(|_| !rows.is_empty())
        .into_iter()
        .flat_map(|heading| ["", heading].map(str::to_owned));
    heading
        .chain(
            names
                .iter()
                .zip(&rows)
                .map(|(name, (_, rest))| format!("  {name} {rest}")),
        )
        .collect()
}

pub fn markdown(verdict: &Verdict, all: bool) -> String {
    let budget = &verdict.budget;
    let mut blocks = vec![format!("### {}", escaped(verdict.preset))];
    blocks.extend(
        verdict
            .failures
            .iter()
            .map(|failure| format!("**Fails:** {}", escaped(failure))),
    );
    blocks.push(escaped(&format!(
        "{} · {}. {}",
        budget.model,
        verdict.line,
        verdict.facts().join(" ")
    )));
    if let Some(comparison) = &verdict.comparison {
        let rows = comparison.items.iter().map(|change| {
            let growth = signed(change.growth(), budget.exact);
            [
                change.name.clone(),
                with_commas(change.before),
                with_commas(change.after),
                growth,
            ]
        });
        blocks.push(escaped(&growth(comparison, budget.exact)));
        blocks.extend(table(["Changed", "Before", "After", "Growth"], rows));
    }
    let categories = Category::iter().filter(|&category| budget.category(category) > 0);
    blocks.extend(table(
        ["Category", "Tokens"],
        categories.map(|each| [each.to_string(), budget.category_figure(each)]),
    ));
    let weights = [false, true]
        .into_iter()
        .flat_map(|folders| heaviest(budget, folders, all));
    let row = |weight: &Weight| {
        [
            weight.label(),
            figure(weight.tokens, weight.exact),
            weight.limit.map(with_commas).unwrap_or_default(),
        ]
    };
    blocks.extend(table(["Heaviest", "Tokens", "Limit"], weights.map(row)));
    let switches = verdict
        .switches
        .iter()
        .flatten()
        .map(|(item, cost)| [item.name.clone(), cost.explanation()]);
    blocks.extend(table(["If switched on", "Tokens"], switches));
    blocks.join("\n\n") + "\n"
}

fn table<const N: usize>(
    heads: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> Option<String> {
    let rows: String = rows
        .map(|cells| format!("\n| {} |", cells.map(|cell| escaped(&cell)).join(" | ")))
        .collect();
    (!rows.is_empty()).then(|| {
        format!(
            "| {} |\n|---|{}{rows}",
            heads.join(" | "),
            "--:|".repeat(N - 1)
        )
    })
}

/// A stranger's name stays text: no table cell, link, tag, formula or mention of a person.
fn escaped(text: &str) -> String {
    let escape = |c: char| match c {
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '~' | '&' | '$' | '#' => {
            format!("\\{c}")
        }
        '@' => "@\u{200b}".to_owned(),
        _ => c.to_string(),
    };
    visible::line(text).chars().map(escape).collect()
}
