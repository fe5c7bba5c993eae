//! Says which limits a budget breaks: `--max`, a limits file's, the items' own, and the growth that a baseline allows.

use serde_json::{Value, json};

use super::CheckedBudget;
use crate::model::Ceiling;
use crate::report::budget::{Budget, Comparison, dollars, signed, with_margin};
use crate::report::{figure, with_commas};
use crate::spelling::first_few;
use crate::store::Limit;

/// How many items are named when the whole is over a ceiling.
const HEAVIEST_NAMED: usize = 3;

pub fn breaches(checked: &CheckedBudget, max: Option<Ceiling>) -> Vec<String> {
    let budget = &checked.budget;
    let mut breaches = Vec::new();
    if let Some(max) = max {
        let name = format!("--max {}", ceiling_figure(max));
        breaches.extend(over_ceiling(budget, max, &name));
    }
    for Limit { ceiling, pattern } in &checked.limits {
        let figure = ceiling_figure(*ceiling);
        let name = format!("the limit of {figure} for \"{pattern}\"");
        breaches.extend(over_ceiling(budget, *ceiling, &name));
    }

    for weight in &budget.weights {
        if let Some(breach) = weight.breach() {
            let title = title(&weight.label(), Some(&weight.id));
            breaches.push(format!("{title}: {}", breach.message));
        }
    }

    if let Some(comparison) = &checked.comparison
        && comparison.total.growth() > comparison.allowed as i64
    {
        breaches.push(over_baseline(comparison, budget));
    }
    breaches
}

pub fn ceiling_figure(ceiling: Ceiling) -> String {
    match ceiling {
        Ceiling::Tokens(tokens) => with_commas(tokens),
        Ceiling::Dollars(amount) => format!("${amount}"),
    }
}

pub fn json(limit: &Limit) -> Value {
    match limit.ceiling {
        Ceiling::Tokens(tokens) => json!({ "pattern": limit.pattern, "tokens": tokens }),
        Ceiling::Dollars(amount) => json!({ "pattern": limit.pattern, "dollars": amount }),
    }
}

/// `name` is what the message calls the ceiling.
fn over_ceiling(budget: &Budget, ceiling: Ceiling, name: &str) -> Option<String> {
    let at_most = budget.margin.added_to(budget.used);
    let mut message = match (ceiling, budget.cost.request) {
        (Ceiling::Tokens(limit), _) if at_most > limit => {
            let used = figure(budget.used, budget.exact);
            let excess = figure(at_most - limit, budget.exact);
            format!("it is {used} tokens, {excess} over {name}")
        }
        (Ceiling::Dollars(limit), Some(cost))
            if cost * (at_most as f64 / budget.used.max(1) as f64) > limit =>
        {
            format!(
                "it costs {} to send, over {name}",
                dollars(cost, budget.exact)
            )
        }
        (Ceiling::Dollars(_), None) => {
            return Some(format!(
                "no price is known for \"{}\", so it cannot be held to {name}; give --model",
                budget.model
            ));
        }
        _ => return None,
    };
    message += &with_margin(budget.margin);

    let heaviest: Vec<String> = budget
        .weights
        .iter()
        .filter(|weight| !weight.is_folder && weight.tokens > 0)
        .take(HEAVIEST_NAMED)
        .map(|weight| format!("{} {}", weight.label(), figure(weight.tokens, weight.exact)))
        .collect();
    if heaviest.len() > 1 {
        message += &format!("; heaviest: {}", heaviest.join(", "));
    }
    Some(message)
}

fn over_baseline(comparison: &Comparison, budget: &Budget) -> String {
    let exact = budget.exact;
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
