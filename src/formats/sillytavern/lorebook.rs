//! World Info files, and the books embedded in cards.

use serde_json::{Value, json};

use crate::formats::Fault;
use crate::formats::json::{LooseJson, Object, into_object, parse};
use crate::javascript;
use crate::model::{
    CardField, CharacterFilter, Decorator, KeyLogic, LoreEntry, LorePosition, Lorebook, compat,
};

/// Each with its key in a file and its key in a card.
const ALSO_SCANS: [(CardField, &str, &str); 6] = [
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

/// A file's key, and the same under an embedded entry's `extensions`.
const EXTENSION_KEYS: [(&str, &str); 22] = [
    ("position", "position"),
    ("depth", "depth"),
    ("role", "role"),
    ("outletName", "outlet_name"),
    ("selectiveLogic", "selectiveLogic"),
    ("scanDepth", "scan_depth"),
    ("caseSensitive", "case_sensitive"),
    ("matchWholeWords", "match_whole_words"),
    ("useGroupScoring", "use_group_scoring"),
    ("probability", "probability"),
    ("useProbability", "useProbability"),
    ("excludeRecursion", "exclude_recursion"),
    ("preventRecursion", "prevent_recursion"),
    ("delayUntilRecursion", "delay_until_recursion"),
    ("group", "group"),
    ("groupOverride", "group_override"),
    ("groupWeight", "group_weight"),
    ("sticky", "sticky"),
    ("cooldown", "cooldown"),
    ("delay", "delay"),
    ("triggers", "triggers"),
    ("ignoreBudget", "ignore_budget"),
];

pub fn read_lorebook(text: &str, name: &str) -> Result<Lorebook, Fault> {
    let file = parse(text)?;
    let holder = if file.get("entries").is_some() {
        &file
    } else {
        &file["data"]
    };

    match &holder["entries"] {
        Value::Object(entries) => Ok(book(name, entries)),
        // A list has entries in SillyTavern's own keys, or else in those of a card's book.
        Value::Array(entries) if entries.iter().any(|entry| entry.get("key").is_some()) => {
            let numbered = entries
                .iter()
                .enumerate()
                .map(|(index, entry)| (index.to_string(), entry.clone()));
            Ok(book(name, &numbered.collect()))
        }
        Value::Array(_) => Ok(read_embedded_book(holder, name)),
        _ => Err(Fault::new("this is not a lorebook: it has no entries")),
    }
}

/// Reads a card's book as SillyTavern imports it.
pub fn read_embedded_book(embedded: &Value, name: &str) -> Lorebook {
    let mut entries = Object::new();
    for (index, entry) in embedded["entries"].items().iter().enumerate() {
        let uid = entry["id"].text().unwrap_or_else(|| index.to_string());
        let imported = imported_entry(&uid, entry);
        entries.insert(uid, imported.into());
    }
    book(name, &entries)
}

/// An entry of a card's book, in the keys of a World Info file.
fn imported_entry(uid: &str, entry: &Value) -> Object {
    let mut imported = into_object(json!({
        "uid": uid,
        "key": entry["keys"],
        "keysecondary": entry["secondary_keys"],
        "comment": entry["comment"],
        "content": entry["content"],
        "constant": entry["constant"],
        "selective": entry["selective"],
        "order": entry["insertion_order"],
        "disable": !entry["enabled"].is_truthy(),
        "position": u8::from(entry["position"] != "before_char"),
        "probability": 100,
        "useProbability": true,
    }));

    let scans = ALSO_SCANS.map(|(_, key, own_key)| (key, own_key));
    for (key, own_key) in EXTENSION_KEYS.into_iter().chain(scans) {
        let value = &entry["extensions"][own_key];
        if !value.is_null() {
            imported.insert(key.to_owned(), value.clone());
        }
    }
    imported
}

fn book(name: &str, entries: &Object) -> Lorebook {
    let entries = javascript::in_key_order(entries)
        .into_iter()
        .filter(|(_, entry)| entry.is_object());
    Lorebook {
        name: name.to_owned(),
        entries: entries
            .map(|(key, stored)| entry(key, stored, name))
            .collect(),
    }
}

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

fn entry(key: &str, stored: &Value, book: &str) -> LoreEntry {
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
        uid: stored["uid"].text().unwrap_or_else(|| key.to_owned()),
        title: stored["comment"].string(),
        hash,
        content: content.to_owned(),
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
