//! Regexes that do not compile, and rules that can never match.

use super::{CheckedItem, excerpt};
use crate::memo::Fingerprint;
use crate::model::{
    Diagnostic, Item, Kind, Preset, ProblemCode, RegexScript, Scan, Severity, Substitution,
};
use crate::template::{Pattern, Patterns, SandboxError};

pub fn check(
    preset: &Preset,
    items: &[CheckedItem],
    patterns: &mut Patterns,
    from_build: &mut Vec<Diagnostic>,
    found: &mut Vec<Diagnostic>,
) {
    for script in preset.scripts.iter() {
        let subject = format!("regex script \"{}\"", excerpt(&script.name));
        if script.enabled
            && let Some(why) = why_never_runs(script)
        {
            let message = format!("{subject} never runs: {why}");
            found.push(
                Diagnostic::new(ProblemCode::NeverMatches, message).with_severity(Severity::Hint),
            );
        }

        // What a pattern with macros compiles to is known only when it runs.
        let has_macros = script.substitution != Substitution::None && script.find.contains("{{");
        if !has_macros
            && let Some(problem) =
                compile_problem(&Pattern::from_script(&script.find), &subject, patterns)
        {
            let name = &script.name;
            let start =
                format!("regex script \"{name}\" (in the preset) is skipped: it does not compile");
            remove_skipped(from_build, &start);
            found.push(problem.only_a_hint_if(!script.enabled));
        }
    }

    for (row, parent) in items.iter().zip(preset.parents()) {
        let conditions = row.item.rule.when.iter();
        for condition in conditions.filter(|condition| condition.is_regex) {
            let source = &condition.pattern;
            let subject = format!("the regex /{}/ in its rule", excerpt(source));
            if let Some(problem) = compile_problem(&Pattern::new(source, ""), &subject, patterns) {
                remove_skipped(from_build, &format!("/{source}/ is left out"));
                found.push(row.attach(problem));
            }
        }

        let folder = parent.map(|parent| items[parent].item);
        if let Some(why) = why_never_applies(row.item, folder, preset) {
            let message = format!("it never applies: {why}");
            found.push(row.attach(Diagnostic::new(ProblemCode::NeverMatches, message)));
        }
    }
}

fn compile_problem(
    pattern: &Pattern,
    subject: &str,
    patterns: &mut Patterns,
) -> Option<Diagnostic> {
    let Err(SandboxError::Invalid(cause)) = patterns.find(pattern, "", Fingerprint::of("")) else {
        return None;
    };
    let message = format!("{subject} does not compile ({cause}); correct it");
    Some(Diagnostic::new(ProblemCode::RegexInvalid, message))
}

/// Removes the build's own problem with a pattern, which is known by the start of its message.
fn remove_skipped(from_build: &mut Vec<Diagnostic>, start: &str) {
    from_build
        .retain(|own| own.code != ProblemCode::RegexSkipped || !own.message.starts_with(start));
}

fn why_never_runs(script: &RegexScript) -> Option<&'static str> {
    match (script.min_depth, script.max_depth) {
        // A script with no pattern is only a heading in its list.
        _ if script.find.is_empty() => None,
        _ if script.targets.is_empty() => Some("it affects no kind of text; choose one"),
        (Some(min), Some(max)) if max >= 0.0 && min > max => {
            Some("its least depth is above its greatest; swap them")
        }
        _ => None,
    }
}

fn why_never_applies(item: &Item, folder: Option<&Item>, preset: &Preset) -> Option<&'static str> {
    if let Some(own) = &item.triggers {
        if own.is_empty() {
            return Some("its triggers name no generation type; add one");
        }
        if let Some(allowed) = folder.and_then(|folder| folder.triggers.as_ref())
            && !allowed.is_empty()
            && !own.iter().any(|trigger| allowed.contains(trigger))
        {
            return Some(
                "its triggers and its folder's have no generation type in common; widen one of them",
            );
        }
    }

    let replaces = item.kind == Kind::Replace;
    let conditions = &item.rule.when;
    if conditions.is_empty() && !replaces {
        None
    } else if conditions
        .iter()
        .all(|condition| condition.pattern.is_empty())
    {
        Some("its rule has no keyword or regex; add one")
    } else if replaces && !item.replacing.request && !item.replacing.display {
        Some("it has no targets; add one")
    } else if !replaces && item.rule.scan.or(preset.default_rule.scan) == Some(Scan::Latest(0)) {
        Some("its rule scans 0 messages; raise that")
    } else {
        None
    }
}
