//! Says which limits a budget breaks: `--max`, the items' own, and the growth that a baseline allows.

use super::listing::first_few;
use crate::report::budget::{Budget, Comparison, signed, with_margin};
use crate::report::{figure, with_commas};

/// How many items are named when the whole is over `--max`.
const HEAVIEST_NAMED: usize = 3;

pub fn breaches(
    budget: &Budget,
    max: Option<usize>,
    comparison: Option<&Comparison>,
) -> Vec<String> {
    let mut breaches = Vec::new();
    if let Some(max) = max
        && budget.margin.added_to(budget.used) > max
    {
        breaches.push(over_max(budget, max));
    }

    for weight in &budget.weights {
        if let Some(breach) = weight.breach() {
            let title = title(&weight.label(), Some(&weight.id));
            breaches.push(format!("{title}: {}", breach.message));
        }
    }

    if let Some(comparison) = comparison
        && comparison.total.growth() > comparison.allowed as i64
    {
        breaches.push(over_baseline(comparison, budget.exact));
    }
    breaches
}

fn over_max(budget: &Budget, max: usize) -> String {
    let used = figure(budget.used, budget.exact);
    let excess = figure(budget.margin.added_to(budget.used) - max, budget.exact);
    let max = with_commas(max);
    let mut message = format!("it is {used} tokens, {excess} over --max {max}");
    message += &with_margin(budget.margin);

    let heaviest: Vec<String> = budget
        .weights
        .iter()
        .filter(|weight| !weight.is_folder && weight.tokens > 0)
        .take(HEAVIEST_NAMED)
        .map(|weight| format!("{} {}", weight.label(), figure(weight.tokens, weight.exact)))
        .collect();
    if !heaviest.is_empty() {
        message += &format!("; heaviest: {}", heaviest.join(", "));
    }
    message
}

fn over_baseline(comparison: &Comparison, exact: bool) -> String {
    let growth = figure(comparison.total.growth() as usize, exact);
    let allowed = with_commas(comparison.allowed);
    let mut message =
        format!("its growth since the baseline is {growth}, and {allowed} is allowed");

    let mut grown = Vec::new();
    for change in &comparison.items {
        if change.growth() > 0 {
            let title = title(&change.name, change.id.as_deref());
            grown.push(format!("{title} {}", signed(change.growth(), exact)));
        }
    }
    if !grown.is_empty() {
        message += &format!("; grown: {}", first_few(&grown));
    }
    message
}

/// The name, and the id if that says something else.
fn title(name: &str, id: Option<&str>) -> String {
    match id {
        Some(id) if id != name.trim_end_matches('/') => format!("{name} [{id}]"),
        _ => name.to_owned(),
    }
}
