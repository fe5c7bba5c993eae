//! Reads the earlier `budget --json` that `--baseline` names, and finds a preset in it.

use std::path::Path;

use serde_json::{Value, json};

use crate::cli::output;
use crate::formats::parse_json;
use crate::report::budget::{Baseline, Budget, Comparison};
use crate::store::{FileError, read_text};

/// The file holds one budget or a list of them, and never none.
pub fn read(path: &Path) -> Result<Vec<Baseline>, FileError> {
    let listed = match parse_json(&read_text(path)?.text).map_err(FileError::of(path))? {
        Value::Array(listed) => listed,
        one => vec![one],
    };

    let cause = match serde_json::from_value::<Vec<Baseline>>(listed.into()) {
        Ok(baselines) if !baselines.is_empty() => return Ok(baselines),
        Ok(_) => "the list is empty".to_owned(),
        Err(error) => error.to_string(),
    };
    let message = format!("it is not what `budget --json` prints: {cause}");
    Err(FileError::new(path, message))
}

/// Finds the baseline of the preset that was given as `given`, and warns if there is none to rely on.
pub fn find<'a>(
    baselines: &'a [Baseline],
    given: &str,
    budget: &Budget,
    preset_count: usize,
) -> Option<&'a Baseline> {
    let found = match baselines {
        [] => return None,
        // One preset and one baseline belong together whatever they are called.
        [only] if preset_count == 1 => Some(only),
        _ => by_path(baselines, given).or_else(|| by_name(baselines, &budget.name)),
    };

    let Some(baseline) = found else {
        output::tell(&format!(
            "warning: {given}: it is not in the baseline, so its growth is not checked"
        ));
        return None;
    };
    if let Some(other) = baseline.tokenizer.as_deref()
        && other != budget.tokenizer
    {
        output::tell(&format!(
            "warning: {given}: the baseline was counted with {other}, and this with {}",
            budget.tokenizer
        ));
    }
    Some(baseline)
}

fn by_path<'a>(baselines: &'a [Baseline], given: &str) -> Option<&'a Baseline> {
    baselines
        .iter()
        .find(|baseline| baseline.preset.as_deref().map(plain_path) == Some(plain_path(given)))
}

fn by_name<'a>(baselines: &'a [Baseline], name: &str) -> Option<&'a Baseline> {
    baselines
        .iter()
        .find(|baseline| baseline.name.as_deref() == Some(name))
}

fn plain_path(path: &str) -> &Path {
    Path::new(path.trim_start_matches("./"))
}

pub fn comparison_json(comparison: &Comparison) -> Value {
    let mut changes = Vec::new();
    for change in &comparison.items {
        changes.push(json!({
            "id": change.id,
            "name": change.name,
            "before": change.before,
            "after": change.after,
        }));
    }

    json!({
        "growth": comparison.total.growth(),
        "allowed": comparison.allowed,
        "changes": changes,
    })
}
