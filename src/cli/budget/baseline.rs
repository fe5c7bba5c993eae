//! Reads the earlier `budget --json` that `--baseline` names, and finds a preset in it.

use std::path::Path;
use std::sync::Arc;

use serde_json::{Value, json};

use crate::cli::output;
use crate::formats::parse_json;
use crate::model::Preset;
use crate::report::budget::{Baseline, Budget, Comparison};
use crate::report::{Caches, Report};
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

    if found.is_none() {
        output::tell(&format!(
            "warning: {given}: it is not in the baseline, so its growth is not checked"
        ));
    }
    found
}

/// The budget as the baseline's tokenizer counts it, if that is another. A change of tokenizer is not growth.
pub fn recount(
    baseline: &Baseline,
    given: &str,
    preset: &Preset,
    report: &Report,
    caches: &mut Caches,
) -> Option<Budget> {
    let earlier = baseline.tokenizer.as_deref()?;
    let current = report.target.encoding.name();
    if earlier == current {
        return None;
    }

    let mut scene = report.scene.clone();
    if let Some(tokenizer) = scene.connection.models.tokenizer_called(earlier) {
        Arc::make_mut(&mut scene.connection.models).tokenizer = Some(tokenizer);
        let budget = Budget::of(&Report::build(preset.clone(), scene, caches));

        // A file that does not load is replaced by an estimate.
        if budget.tokenizer == earlier {
            output::tell(&format!(
                "note: {given}: the baseline was counted with {earlier}, so its growth is too; \
                 write a new baseline to move to {current}"
            ));
            return Some(budget);
        }
    }

    output::tell(&format!(
        "warning: {given}: the baseline was counted with {earlier}, and this with {current}; \
         give that file with --tokenizer"
    ));
    None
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
        "tokenizer": comparison.tokenizer,
        "growth": comparison.total.growth(),
        "allowed": comparison.allowed,
        "changes": changes,
    })
}
