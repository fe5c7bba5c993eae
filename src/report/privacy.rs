//! A problem as it is told where no prompt or chat text may be shown.

use super::check;
use crate::model::Diagnostic;

/// The codes whose messages are made of names and counts alone. Any other may quote a text.
const QUOTE_NOTHING: &str = "over-window over-limit estimated-cut input-cut bad-tokenizer no-tokenizer unknown-model \
    not-admitted cache-point tool-refused missing-file unused-input slot-without-value overrides override-unused \
    override-drops-slot secret sampler-refused setting-not-sent thinking-budget prefill-refused prefill-as-user \
    role-refused no-reply-limit scripts-not-allowed chat-cut-off";

pub fn may_quote(problem: &Diagnostic) -> bool {
    !QUOTE_NOTHING
        .split_whitespace()
        .any(|code| code == problem.code)
}

/// With the general meaning of its code in place of a message that may quote a text.
pub fn withheld(problem: &Diagnostic) -> Diagnostic {
    if !may_quote(problem) {
        return problem.clone();
    }
    // What follows the first sentence is about severities and fixes.
    let meaning =
        check::meaning(problem.code).and_then(|meaning| meaning.split_inclusive(". ").next());
    Diagnostic {
        message: meaning.unwrap_or(problem.code).trim_end().replace('`', ""),
        ..problem.clone()
    }
}
