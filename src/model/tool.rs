//! A function that the model is offered.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde_json::Value;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tool {
    pub name: String,
    pub description: Option<String>,
    /// A JSON Schema.
    pub parameters: Value,
    pub strict: Option<bool>,
}

impl Tool {
    /// Both lists, in which a later tool replaces an earlier one of its name.
    pub fn joined(earlier: &Arc<Vec<Self>>, later: &Arc<Vec<Self>>) -> Arc<Vec<Self>> {
        if later.is_empty() {
            return earlier.clone();
        }
        if earlier.is_empty() {
            return later.clone();
        }

        let replaced: FxHashSet<&str> = later.iter().map(|tool| &*tool.name).collect();
        Arc::new(
            earlier
                .iter()
                .filter(|tool| !replaced.contains(&*tool.name))
                .chain(later.iter())
                .cloned()
                .collect(),
        )
    }
}
