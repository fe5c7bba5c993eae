//! Regexes that do not compile, and rules that can never match.

use super::{CheckedItem, excerpt};
use crate::memo::Fingerprint;
use crate::model::{
    Diagnostic, Item, Kind, Preset, ProblemCode, RegexScript, Scan, Severity, Substitution,
};
use crate::template::{Pattern, Patterns, SandboxError};

pub fn check(
    preset: &Preset,
    rows: &[CheckedItem],
    patterns: &mut Patterns,
    stepped_over: &mut Vec<Diagnostic>,
    found: &mut Vec<Diagnostic>,
) {
    // Assembly names only those that it tried to run, and each as `mention`.
    let mut invalid = |pattern: Pattern, subject: String, mention: String| {
        let fault = patterns.find(&pattern, "", Fingerprint::of("")).err();
        let SandboxError::Invalid(cause) = fault? else {
            return None;
        };
        stepped_over.retain(|own| {
            own.code != ProblemCode::RegexSkipped || !own.message.starts_with(&mention)
        });
        Some(Diagnostic::new(
            ProblemCode::RegexInvalid,
            format!("{subject} does not compile ({cause}); correct it"),
        ))
    };
    for script in preset.scripts.iter() {
        let subject = format!("regex script \"{}\"", excerpt(&script.name));
        let idle = why_idle(script).filter(|_| script.enabled);
        found.extend(idle.map(|why| {
            Diagnostic::new(
                ProblemCode::NeverMatches,
                format!("{subject} never runs: {why}"),
            )
            .with_severity(Severity::Hint)
        }));
        if script.substitution == Substitution::None || !script.find.contains("{{") {
            let mention = format!(
                "regex script \"{}\" (in the preset) is skipped: it does not compile",
                script.name
            );
            let problem = invalid(Pattern::from_script(&script.find), subject, mention);
            found.extend(problem.map(|problem| problem.only_a_hint_if(!script.enabled)));
        }
    }
    for (row, parent) in rows.iter().zip(preset.parents()) {
        for condition in row
            .item
            .rule
            .when
            .iter()
            .filter(|condition| condition.is_regex)
        {
            let subject = format!("the regex /{}/ in its rule", excerpt(&condition.pattern));
            let mention = format!("/{}/ is left out", condition.pattern);
            found.extend(
                invalid(Pattern::new(&condition.pattern, ""), subject, mention)
                    .map(|problem| row.owning(problem)),
            );
        }
        let why = why_never(row.item, parent.map(|parent| rows[parent].item), preset);
        found.extend(why.map(|why| {
            row.owning(Diagnostic::new(
                ProblemCode::NeverMatches,
                format!("it never applies: {why}"),
            ))
        }));
    }
}

/// A script with no pattern is a heading in its list.
fn why_idle(script: &RegexScript) -> Option<&'static str> {
    match (script.min_depth, script.max_depth) {
        _ if script.find.is_empty() => None,
        _ if script.targets.is_empty() => Some("it affects no kind of text; choose one"),
        (Some(min), Some(max)) if max >= 0.0 && min > max => {
            Some("its least depth is above its greatest; swap them")
        }
        _ => None,
    }
}

fn why_never(item: &Item, folder: Option<&Item>, preset: &Preset) -> Option<&'static str> {
    let (replaces, when) = (item.kind == Kind::Replace, &item.rule.when);
    let allowed = folder
        .and_then(|folder| folder.triggers.as_ref())
        .filter(|allowed| !allowed.is_empty());
    Some(match (&item.triggers, allowed) {
        (Some(own), _) if own.is_empty() => "its triggers name no generation type; add one",
        (Some(own), Some(allowed)) if !own.iter().any(|trigger| allowed.contains(trigger)) => {
            "its triggers and its folder's have no generation type in common; widen one of them"
        }
        _ if when.is_empty() && !replaces => return None,
        _ if when.iter().all(|condition| condition.pattern.is_empty()) => {
            "its rule has no keyword or regex; add one"
        }
        _ if replaces && !item.replacing.request && !item.replacing.display => {
            "it has no targets; add one"
        }
        _ if !replaces && item.rule.scan.or(preset.default_rule.scan) == Some(Scan::Latest(0)) => {
            "its rule scans 0 messages; raise that"
        }
        _ => return None,
    })
}
