//! Backyard AI's archives (BYAF), read as the V2 card that SillyTavern makes of one.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use crate::formats::containers::archive;
use crate::formats::json::{LooseJson, parse};
use crate::formats::{Decoded, Fault};

const MANIFEST: &str = "manifest.json";
/// Each is unpacked on its own, so their number is bounded.
const MAX_SCENARIOS: usize = 200;

/// `None` if the archive is not one of Backyard's.
pub fn read(bytes: &[u8]) -> Result<Option<Value>, Fault> {
    if archive::find(bytes, MANIFEST)?.as_deref() != Some(MANIFEST) {
        return Ok(None);
    }
    let manifest = part(bytes, MANIFEST)?;
    let Some(path) = manifest["characters"][0].as_str() else {
        return Ok(None);
    };
    let character = part(bytes, path)?;

    let paths = manifest["scenarios"].strings();
    if paths.len() > MAX_SCENARIOS {
        return Err(Fault::new(format!(
            "this archive has more than {MAX_SCENARIOS} scenarios, the most that is read"
        )));
    }
    // The first scenario fills the card, and each of the others gives one more greeting.
    let scenario = match paths.first() {
        Some(path) => part(bytes, path)?,
        None => Value::Null,
    };
    let mut greetings = vec![greeting(&scenario)];
    for path in paths.iter().skip(1) {
        let text = greeting(&part(bytes, path)?);
        if !text.is_empty() && !greetings.contains(&text) {
            greetings.push(text);
        }
    }

    let mut data = json!({
        "name": character["name"].non_empty().or(character["displayName"].text()),
        "description": with_macros(&character["persona"]),
        "scenario": with_macros(&scenario["narrative"]),
        "system_prompt": with_macros(&scenario["formattingInstructions"]),
        "mes_example": examples(&scenario),
        "first_mes": greetings[0],
        "alternate_greetings": greetings[1..],
        "creator_notes": manifest["author"]["backyardURL"],
    });
    if !character["loreItems"].items().is_empty() {
        data["character_book"] = book(&character);
    }
    Ok(Some(json!({ "spec": "chara_card_v2", "data": data })))
}

fn part(bytes: &[u8], name: &str) -> Result<Value, Fault> {
    let Some(content) = archive::read(bytes, name)? else {
        return Err(Fault::new(format!(
            "this archive lacks {name}, which its manifest names; export it again"
        )));
    };

    let read = Decoded::new(&content).and_then(|file| parse(&file.text));
    read.map_err(|fault| Fault::new(format!("{name} in it: {}", fault.message)))
}

fn greeting(scenario: &Value) -> String {
    with_macros(&scenario["firstMessages"][0]["text"])
}

fn examples(scenario: &Value) -> String {
    let mut blocks = Vec::new();
    for message in scenario["exampleMessages"].items() {
        if message["text"].is_truthy() {
            blocks.push(format!("<START>\n{}", with_macros(&message["text"])));
        }
    }
    blocks.join("\n")
}

fn book(character: &Value) -> Value {
    let mut entries = Vec::new();
    for (order, item) in character["loreItems"].items().iter().enumerate() {
        let keys = with_macros(&item["key"]);
        let keys = keys.split(',').map(str::trim).filter(|key| !key.is_empty());
        entries.push(json!({
            "keys": keys.collect::<Vec<_>>(),
            "content": with_macros(&item["value"]),
            "enabled": true,
            "insertion_order": order,
        }));
    }
    json!({ "entries": entries })
}

/// Backyard writes `{character}` and `{user}`, with `#` in front where they label a line of dialogue.
fn with_macros(text: &Value) -> String {
    static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)#\{(character|user)\}:|\{(character|user)\}(\})?")
            .expect("a valid pattern")
    });

    let text = text.string();
    let replaced = PLACEHOLDER.replace_all(&text, |found: &regex::Captures| {
        let is_user = found[0].to_lowercase().contains("user");
        let name = if is_user { "{{user}}" } else { "{{char}}" };
        match (found.get(1), found.get(3)) {
            (Some(_), _) => format!("{name}:"),
            (None, Some(_)) => found[0].to_owned(),
            (None, None) => name.to_owned(),
        }
    });
    replaced.into_owned()
}
