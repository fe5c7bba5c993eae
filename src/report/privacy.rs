//! Rewords problems for counts-only mode, in which no prompt or chat text may be shown.

use crate::model::{Diagnostic, ProblemCode};

/// The codes whose messages are made of names and counts alone. Any other may quote a text.
const QUOTE_NOTHING: &[ProblemCode] = &[
    ProblemCode::OverWindow,
    ProblemCode::OverLimit,
    ProblemCode::EstimatedCut,
    ProblemCode::InputCut,
    ProblemCode::BadTokenizer,
    ProblemCode::NoTokenizer,
    ProblemCode::UnknownModel,
    ProblemCode::NotAdmitted,
    ProblemCode::CachePoint,
    ProblemCode::ToolRefused,
    ProblemCode::MissingFile,
    ProblemCode::UnusedInput,
    ProblemCode::SlotWithoutValue,
    ProblemCode::SlotNotInText,
    ProblemCode::MergeConflict,
    ProblemCode::ConflictInCode,
    ProblemCode::LimitWithoutFile,
    ProblemCode::NothingToCount,
    ProblemCode::SkippedFiles,
    ProblemCode::FrontMatterSent,
    ProblemCode::NumberOrder,
    ProblemCode::RoleFromName,
    ProblemCode::NoHistory,
    ProblemCode::Overrides,
    ProblemCode::OverrideUnused,
    ProblemCode::OverrideDropsSlot,
    ProblemCode::Secret,
    ProblemCode::SamplerRefused,
    ProblemCode::ParameterRefused,
    ProblemCode::OverModelLimit,
    ProblemCode::UnlistedModel,
    ProblemCode::ModelRetires,
    ProblemCode::OtherApi,
    ProblemCode::SettingNotSent,
    ProblemCode::ThinkingBudget,
    ProblemCode::PrefillRefused,
    ProblemCode::PrefillAsUser,
    ProblemCode::RoleRefused,
    ProblemCode::NoReplyLimit,
    ProblemCode::ScriptsNotAllowed,
    ProblemCode::ChatCutOff,
    ProblemCode::ChatBrokenLine,
    ProblemCode::NoText,
    ProblemCode::InputRequired,
    ProblemCode::InputMissing,
    ProblemCode::InputUnused,
    ProblemCode::InputUndeclared,
    ProblemCode::RoleInValue,
    ProblemCode::EnvironmentNotRead,
];

pub fn may_quote(problem: &Diagnostic) -> bool {
    !QUOTE_NOTHING.contains(&problem.code)
}

/// The problem, with the explanation of its code in place of a message that may quote a text.
pub fn withheld(problem: &Diagnostic) -> Diagnostic {
    if !may_quote(problem) {
        return problem.clone();
    }

    // What follows the first sentence is about severities and fixes.
    let mut message = problem.code.explanation();
    if let Some(stop) = message.find(". ") {
        message.truncate(stop + 1);
    }
    Diagnostic {
        message,
        ..problem.clone()
    }
}
