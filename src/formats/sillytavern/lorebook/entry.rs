//! Gives a meaning to one entry, in the keys of a World Info file.

use serde_json::{Value, json};

use crate::formats::json::{LooseJson, into_object};
use crate::javascript;
use crate::model::{
    CardField, CharacterFilter, Decorator, KeyLogic, LoreEntry, LorePosition, compat,
};

/// Each with its key in a file and its key in a card.
pub(super) const ALSO_SCANS: [(CardField, &str, &str); 6] = [
    (
        CardField::Persona,
        "matchPersonaDescription",
        "match_persona_description",
    ),
    (
        CardField::Description,
        "matchCharacterDescription",
        "match_character_description",
    ),
    (
        CardField::Personality,
        "matchCharacterPersonality",
        "match_character_personality",
    ),
    (
        CardField::Note,
        "matchCharacterDepthPrompt",
        "match_character_depth_prompt",
    ),
    (CardField::Scenario, "matchScenario", "match_scenario"),
    (
        CardField::CreatorNotes,
        "matchCreatorNotes",
        "match_creator_notes",
    ),
];

/// The content without its leading `@@` lines, and those of them that act.
fn without_decorators(content: &str) -> (&str, Vec<&str>) {
    let mut rest = content;
    let mut known = Vec::new();
    let mut after_unknown = false;

    while rest.starts_with("@@") {
        let (line, after) = match rest.split_once('\n') {
            Some((line, after)) => (line, Some(after)),
            None => (rest, None),
        };

        // A line with a third `@` counts only if the decorator before it is unknown.
        let is_fallback = line.starts_with("@@@");
        if !is_fallback || after_unknown {
            let line = if is_fallback { &line[1..] } else { line };
            after_unknown = !line.starts_with("@@activate") && !line.starts_with("@@dont_activate");
            if !after_unknown {
                known.push(line);
            }
        }

        // A content that is nothing but decorators stays whole.
        let Some(after) = after else {
            return (content, known);
        };
        rest = after;
    }
    (rest, known)
}

/// What a chat's timers know an entry by.
fn hash(stored: &Value, book: &str, content: &str, decorators: &[&str]) -> u64 {
    let mut entry = into_object(json!({ "uid": stored["uid"], "world": book }));
    entry.extend(into_object(stored.clone()));
    entry.extend(into_object(
        json!({ "decorators": decorators, "content": content }),
    ));
    javascript::hash(&javascript::stringify(&entry.into()))
}

/// `uid` serves for an entry that has none of its own.
pub(super) fn read(slot: &str, uid: &str, stored: &Value, book: &str) -> LoreEntry {
    let written = stored["content"].string();
    let (content, decorators) = without_decorators(&written);
    let flag = |key: &str| stored[key].is_truthy();
    let choice = |key: &str| {
        if stored[key].is_null() {
            None
        } else {
            Some(flag(key))
        }
    };
    let count = |key: &str| stored[key].count().unwrap_or(usize::from(flag(key)));

    // Only an entry with a timer needs the hash.
    let hash = if flag("sticky") || flag("cooldown") {
        Some(hash(stored, book, content, &decorators))
    } else {
        None
    };
    let depth = match stored.get("depth") {
        Some(depth) => depth.count().unwrap_or(0),
        None => compat::DEPTH,
    };
    let filter = &stored["characterFilter"];

    LoreEntry {
        uid: stored["uid"].text().unwrap_or_else(|| uid.to_owned()),
        slot: slot.to_owned(),
        title: stored["comment"].string(),
        hash,
        content: content.to_owned(),
        decorator_lines: written[..written.len() - content.len()].to_owned(),
        decorator: decorator(&decorators),
        disabled: stored["disable"] == true || stored["disable"].number() == Some(1.0),
        constant: flag("constant"),
        keys: stored["key"].strings(),
        secondary_keys: if flag("selective") {
            stored["keysecondary"].strings()
        } else {
            Vec::new()
        },
        logic: key_logic(&stored["selectiveLogic"]),
        scan_depth: stored["scanDepth"].integer(),
        case_sensitive: choice("caseSensitive"),
        whole_words: choice("matchWholeWords"),
        also_scans: ALSO_SCANS
            .iter()
            .filter(|(_, key, _)| flag(key))
            .map(|&(field, ..)| field)
            .collect(),
        triggers: stored["triggers"].triggers(),
        filter: CharacterFilter {
            excludes: filter["isExclude"].is_truthy(),
            names: filter["names"].strings(),
            tags: filter["tags"].strings(),
        },
        probability: probability(stored),
        order: stored["order"].number(),
        position: position(stored),
        depth,
        role: stored["role"].role().unwrap_or_default(),
        outlet: stored["outletName"].string(),
        ignores_budget: flag("ignoreBudget"),
        excluded_from_recursion: flag("excludeRecursion"),
        prevents_recursion: flag("preventRecursion"),
        recursion_delay: count("delayUntilRecursion"),
        group: stored["group"].string(),
        group_override: flag("groupOverride"),
        group_weight: stored["groupWeight"].number().unwrap_or(100.0),
        group_scoring: choice("useGroupScoring"),
        sticky: count("sticky"),
        cooldown: count("cooldown"),
        delay: count("delay"),
    }
}

fn decorator(lines: &[&str]) -> Option<Decorator> {
    if lines.contains(&"@@activate") {
        Some(Decorator::Activate)
    } else if lines.contains(&"@@dont_activate") {
        Some(Decorator::DontActivate)
    } else {
        None
    }
}

/// SillyTavern compares some numbers strictly, so that one in quotes is none.
fn strict_count(stored: &Value) -> Option<usize> {
    if stored.is_number() {
        stored.count()
    } else {
        None
    }
}

fn key_logic(stored: &Value) -> KeyLogic {
    if stored.is_null() {
        return KeyLogic::Any;
    }
    strict_count(stored)
        .and_then(KeyLogic::from_repr)
        .unwrap_or(KeyLogic::Unknown)
}

/// In percent. `None` if the entry is certain.
fn probability(entry: &Value) -> Option<f64> {
    let percent = entry["probability"].number().unwrap_or(0.0);
    if entry["useProbability"].is_truthy() && percent < 100.0 {
        Some(percent)
    } else {
        None
    }
}

/// `None` if the entry has no place in the request.
fn position(entry: &Value) -> Option<LorePosition> {
    let position = LorePosition::from_repr(strict_count(&entry["position"])?)?;
    let has_usable_depth = entry["depth"].number().is_none_or(|depth| depth >= 0.0);
    if position == LorePosition::AtDepth && !has_usable_depth {
        return None;
    }
    Some(position)
}
