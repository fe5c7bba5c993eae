//! Puts the model's values into words, for conflicts and lists of changes.

use super::{Field, RegexScript, Replacing, RoleMap, Rule, Setting, SettingValue, Slot, Tool};
use crate::api_keys::HIDDEN;

fn on_or_off(on: bool) -> String {
    SettingValue::Flag(on).to_string()
}

fn list(words: impl IntoIterator<Item = impl ToString>) -> String {
    let words: Vec<String> = words.into_iter().map(|word| word.to_string()).collect();
    if words.is_empty() {
        "none".to_owned()
    } else {
        words.join(", ")
    }
}

pub fn describe_field(field: &Field) -> String {
    match field {
        Field::Name(text) | Field::Role(text) => text.clone(),
        Field::Text(text) => text.to_string(),
        Field::Position(position) => position.to_string(),
        Field::Order(order) => order.to_string(),
        Field::Triggers(None) => "all".to_owned(),
        Field::Triggers(Some(types)) => list(types),
        Field::Rule(rule) => describe_rule(rule),
        Field::Variants(variants) => variants
            .iter()
            .map(|(name, text)| format!("{name}: {text}\n"))
            .collect(),
        Field::Slots(slots) => list(slots.iter().map(|(name, slot)| describe_slot(name, slot))),
        Field::Enabled(on) | Field::Trim(on) | Field::PickOne(on) | Field::Misflagged(on) => {
            on_or_off(*on)
        }
        Field::ForbidOverrides(forbids) => on_or_off(!forbids),
        Field::Override(text) => list(text),
        Field::File(word) | Field::Variant(word) => list(word),
        Field::Depth(number) | Field::Limit(number) => list(number),
        Field::Closes(level) => list(level),
        Field::Category(category) => list(category),
        Field::Cache(point) => list(point),
        Field::Ignore(codes) => list(codes),
        Field::Replacing(replacing) => describe_replacing(replacing),
    }
}

fn describe_slot(name: &str, slot: &Slot) -> String {
    let mut words = format!("{{{name}}}");
    if slot.required {
        words += " required";
    }
    if let Some(default) = &slot.default {
        words += &format!(" = \"{default}\"");
    }
    words
}

fn describe_replacing(
    Replacing {
        all,
        request,
        display,
    }: &Replacing,
) -> String {
    let mut words = Vec::new();
    for (is_on, word) in [
        (all, "every match"),
        (request, "request"),
        (display, "display"),
    ] {
        if *is_on {
            words.push(word);
        }
    }
    list(words)
}

pub fn describe_roles(roles: &RoleMap) -> String {
    list(roles.iter().map(|(name, role)| format!("{name} as {role}")))
}

pub fn describe_tool(
    Tool {
        name: _,
        description,
        parameters,
        strict,
    }: &Tool,
) -> String {
    let strict = match strict {
        Some(strict) => format!("strict: {}\n", on_or_off(*strict)),
        None => String::new(),
    };
    format!(
        "{}\n{strict}{parameters:#}",
        description.as_deref().unwrap_or_default()
    )
}

pub fn describe_rule(rule: &Rule) -> String {
    let mut parts = Vec::new();
    for condition in &rule.when {
        if condition.case_sensitive {
            parts.push(format!("{condition} (case-sensitive)"));
        } else {
            parts.push(condition.to_string());
        }
    }
    if let Some(matching) = rule.matching {
        parts.push(format!("match {matching}"));
    }
    if let Some(scan) = rule.scan {
        parts.push(format!("scan {scan}"));
    }
    list(parts)
}

pub fn describe_setting(setting: Setting, value: &SettingValue) -> String {
    match value.to_string() {
        text if setting == Setting::IncludeBody && !text.is_empty() => HIDDEN.to_owned(),
        text => text,
    }
}

/// Each property with its label.
pub fn describe_script(script: &RegexScript) -> Vec<(&'static str, String)> {
    let RegexScript {
        id: _,
        name,
        enabled,
        find,
        replace,
        trim,
        targets,
        stage,
        substitution,
        min_depth,
        max_depth,
    } = script;
    vec![
        ("name", name.clone()),
        ("switch", on_or_off(*enabled)),
        ("find", find.clone()),
        ("replace", replace.clone()),
        ("trim", list(trim.iter().map(|text| format!("{text:?}")))),
        ("targets", list(targets)),
        ("stage", stage.to_string()),
        ("macros", substitution.to_string()),
        ("min depth", list(min_depth)),
        ("max depth", list(max_depth)),
    ]
}

/// For each of two scripts, the properties that the other does not share, one to a line.
pub fn describe_script_differences(scripts: [Option<&RegexScript>; 2]) -> [Option<String>; 2] {
    let [first, second] = scripts.map(|script| script.map(describe_script));
    [(&first, &second), (&second, &first)].map(|(own, other)| {
        let lines: Vec<String> = own
            .as_ref()?
            .iter()
            .filter(|property| other.as_ref().is_none_or(|other| !other.contains(property)))
            .map(|(label, value)| format!("{label}: {value}"))
            .collect();
        Some(lines.join("\n"))
    })
}
