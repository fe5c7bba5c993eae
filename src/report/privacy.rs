//! What counts-only mode makes of a problem.

use super::check;
use crate::model::Diagnostic;

/// The codes whose messages are made of names and counts alone. Any other may quote a text.
const QUOTE_NOTHING: [&str; 14] = [
    "over-window",
    "estimated-cut",
    "input-cut",
    "bad-tokenizer",
    "no-tokenizer",
    "unknown-model",
    "not-admitted",
    "cache-point",
    "tool-refused",
    "missing-file",
    "unused-input",
    "slot-without-value",
    "overrides",
    "secret",
];

/// With the general meaning of its code in place of a message that may quote a text.
pub fn withheld(problem: &Diagnostic) -> Diagnostic {
    if QUOTE_NOTHING.contains(&problem.code) {
        return problem.clone();
    }
    Diagnostic { message: check::meaning(problem.code).unwrap_or(problem.code).replace('`', ""), ..problem.clone() }
}
