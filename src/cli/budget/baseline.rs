//! Reads the earlier `budget --json` that `--baseline` names, and holds each prompt against its own entry there.

use std::path::Path;
use std::sync::Arc;

use serde_json::{Value, json};

use super::CheckedBudget;
use super::remarks::Remark;
use crate::cli::subjects::Subjects;
use crate::formats::parse_json;
use crate::report::budget::{
    Allowance, Baseline, Budget, Comparison, Counterpart, Identity, counterparts,
};
use crate::report::{Caches, Report};
use crate::store::{FileError, is_standard_input, read_text};

/// How a prompt stands to the baseline, besides its growth.
#[derive(Clone, PartialEq, Eq)]
pub enum Change {
    New,
    /// It is the baseline's entry with this path.
    Renamed(String),
}

/// An entry of the baseline whose prompt has gone.
pub struct Removed {
    pub path: String,
    pub tokens: usize,
}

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

/// Gives each budget its comparison, or marks it as new. Returns the entries whose prompts have gone.
pub fn compare(
    baselines: &[Baseline],
    budgets: &mut [CheckedBudget],
    subjects: &Subjects,
    allowance: Allowance,
) -> Vec<Removed> {
    let has_gone: Vec<bool> = baselines
        .iter()
        .map(|baseline| has_gone(baseline, subjects))
        .collect();
    let found = find(baselines, &has_gone, budgets);

    let mut is_taken = vec![false; baselines.len()];
    let mut caches = Caches::default();
    for (checked, counterpart) in budgets.iter_mut().zip(found) {
        let Some(counterpart) = counterpart else {
            checked.change = Some(Change::New);
            continue;
        };
        let baseline = &baselines[counterpart.index()];
        is_taken[counterpart.index()] = true;

        if let (Counterpart::Renamed(_), Some(path)) = (counterpart, &baseline.preset) {
            checked.change = Some(Change::Renamed(path.clone()));
        }
        let recounted = recount(baseline, checked, &mut caches);
        let budget = recounted.as_ref().unwrap_or(&checked.budget);
        checked.comparison = Some(baseline.compare(budget, allowance));
    }

    let mut removed = Vec::new();
    for (index, baseline) in baselines.iter().enumerate() {
        if has_gone[index] && !is_taken[index] {
            removed.push(Removed {
                path: label(baseline).to_owned(),
                tokens: baseline.identity().tokens,
            });
        }
    }
    removed
}

pub fn label(baseline: &Baseline) -> &str {
    let given = baseline.preset.as_ref().or(baseline.name.as_ref());
    given.map_or("a preset with no name", String::as_str)
}

/// A prompt that this run merely leaves out, as when a hook names the changed files alone, has not gone.
fn has_gone(baseline: &Baseline, subjects: &Subjects) -> bool {
    if baseline.path_in_collection.is_none() || !subjects.has_collections() {
        return !subjects.can_open(label(baseline));
    }

    // An absolute path is taken for one in another checkout, where the file may well be still.
    let path = Path::new(label(baseline));
    path.is_absolute() || !path.exists() || subjects.covers(path)
}

fn find(
    baselines: &[Baseline],
    has_gone: &[bool],
    budgets: &[CheckedBudget],
) -> Vec<Option<Counterpart>> {
    // What came through a pipe, or is only a total, cannot say whose it is.
    if let ([baseline], [checked]) = (baselines, budgets) {
        let is_piped = |path: &str| is_standard_input(path.as_ref()) || path.starts_with("/dev/");
        let is_nameless = baseline.preset.is_none() && baseline.name.is_none();
        if is_nameless || is_piped(label(baseline)) || is_piped(&checked.subject.path) {
            return vec![Some(Counterpart::SamePath(0))];
        }
    }

    let mut earlier = Vec::new();
    for (baseline, &has_gone) in baselines.iter().zip(has_gone) {
        let identity = baseline.identity();
        earlier.push(Identity {
            sketch: identity.sketch.filter(|_| has_gone),
            ..identity
        });
    }

    let mut now = Vec::new();
    for checked in budgets {
        now.push(Identity {
            path: Some(&checked.subject.path),
            path_in_collection: checked.subject.path_in_collection(),
            name: Some(&checked.budget.name),
            sketch: Some(checked.sketch),
            tokens: checked.budget.used,
        });
    }
    counterparts(&now, &earlier)
}

/// The budget as the baseline's tokenizer counts it, if that is another. A change of tokenizer is not growth.
fn recount(
    baseline: &Baseline,
    checked: &mut CheckedBudget,
    caches: &mut Caches,
) -> Option<Budget> {
    let current = checked.budget.tokenizer;
    let earlier = baseline.tokenizer.as_deref()?;
    if earlier == current {
        return None;
    }

    let (preset, mut scene) = checked.inputs.clone();
    if let Some(tokenizer) = scene.connection.models.tokenizer_called(earlier) {
        Arc::make_mut(&mut scene.connection.models).tokenizer = Some(tokenizer);
        let budget = Budget::of(&Report::build(preset, scene, caches));

        // A file that does not load is replaced by an estimate.
        if budget.tokenizer == earlier {
            checked.remarks.push(Remark::note(format!(
                "the baseline was counted with {earlier}, so its growth is too; \
                 write a new baseline to move to {current}"
            )));
            return Some(budget);
        }
    }

    checked.remarks.push(Remark::warning(format!(
        "the baseline was counted with {earlier}, and this with {current}; \
         give that file with --tokenizer"
    )));
    None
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
