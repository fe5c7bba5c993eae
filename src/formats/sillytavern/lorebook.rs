//! World Info files, and the books embedded in cards.

use serde_json::{Value, json};

use crate::formats::Fault;
use crate::formats::json::{Loose, Object, into_object, parse};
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
    match file.get("entries").or(file["data"].get("entries")) {
        Some(Value::Object(entries)) => Ok(book(name, entries)),
        Some(Value::Array(entries)) if entries.iter().any(|entry| entry.get("key").is_some()) => {
            Ok(book(
                name,
                &entries
                    .iter()
                    .enumerate()
                    .map(|(index, entry)| (index.to_string(), entry.clone()))
                    .collect(),
            ))
        }
        Some(Value::Array(_)) => Ok(read_embedded_book(
            if file.get("entries").is_some() {
                &file
            } else {
                &file["data"]
            },
            name,
        )),
        _ => Err(Fault::new("this is not a lorebook: it has no entries")),
    }
}

/// As SillyTavern imports it.
pub fn read_embedded_book(embedded: &Value, name: &str) -> Lorebook {
    let imported = |(index, entry): (usize, &Value)| {
        let uid = entry["id"].text().unwrap_or_else(|| index.to_string());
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
        for (key, own_key) in EXTENSION_KEYS
            .into_iter()
            .chain(ALSO_SCANS.map(|(_, key, own_key)| (key, own_key)))
        {
            imported.extend(
                Some(&entry["extensions"][own_key])
                    .filter(|value| !value.is_null())
                    .map(|value| (key.to_owned(), value.clone())),
            );
        }
        (uid, imported.into())
    };
    book(
        name,
        &embedded["entries"]
            .items()
            .iter()
            .enumerate()
            .map(imported)
            .collect(),
    )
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
    let (mut rest, mut known, mut after_unknown) = (content, Vec::new(), false);
    while rest.starts_with("@@") {
        let (line, after) = rest
            .split_once('\n')
            .map_or((rest, None), |(line, after)| (line, Some(after)));
        let is_fallback = line.starts_with("@@@");
        if !is_fallback || after_unknown {
            let line = &line[usize::from(is_fallback)..];
            after_unknown = !line.starts_with("@@activate") && !line.starts_with("@@dont_activate");
            known.extend((!after_unknown).then_some(line));
        }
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
    let decorator = [
        ("@@activate", Decorator::Activate),
        ("@@dont_activate", Decorator::DontActivate),
    ];
    let flag = |key: &str| stored[key].is_truthy();
    let choice = |key: &str| (!stored[key].is_null()).then(|| flag(key));
    let count = |key: &str| stored[key].count().unwrap_or(usize::from(flag(key)));
    let strict = |key: &str| stored[key].count().filter(|_| stored[key].is_number());
    let position = strict("position").and_then(LorePosition::from_repr);
    let filter = &stored["characterFilter"];
    LoreEntry {
        uid: stored["uid"].text().unwrap_or_else(|| key.to_owned()),
        title: stored["comment"].string(),
        hash: (flag("sticky") || flag("cooldown"))
            .then(|| hash(stored, book, content, &decorators)),
        content: content.to_owned(),
        decorator: decorator
            .into_iter()
            .find(|(line, _)| decorators.contains(line))
            .map(|(_, decorator)| decorator),
        disabled: stored["disable"] == true || stored["disable"].number() == Some(1.0),
        constant: flag("constant"),
        keys: stored["key"].strings(),
        secondary_keys: if flag("selective") {
            stored["keysecondary"].strings()
        } else {
            Vec::new()
        },
        logic: if stored["selectiveLogic"].is_null() {
            KeyLogic::Any
        } else {
            strict("selectiveLogic")
                .and_then(KeyLogic::from_repr)
                .unwrap_or(KeyLogic::Unknown)
        },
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
        probability: flag("useProbability")
            .then(|| stored["probability"].number().unwrap_or(0.0))
            .filter(|&percent| percent < 100.0),
        order: stored["order"].number(),
        position: position.filter(|&position| {
            position != LorePosition::AtDepth
                || stored["depth"].number().is_none_or(|depth| depth >= 0.0)
        }),
        depth: stored
            .get("depth")
            .map_or(compat::DEPTH, |depth| depth.count().unwrap_or(0)),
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
