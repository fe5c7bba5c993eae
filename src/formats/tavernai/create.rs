//! A new pack from another kind of preset, and what another kind leaves behind of a pack.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use super::files::written_file;
use super::manager::choose;
use super::pack::PackJson;
use super::read::read_preset;
use super::validate::{FORMAT, parse};
use super::write::{ours, write_preset};
use crate::convert::Losses;
use crate::formats::json::{LooseJson, fresh};
use crate::formats::{Document, Fault};
use crate::model::{Item, ItemId, Kind, Matching, Position, Preset, Scan};

const SET: &str = "promptree-set";
const MANAGER: &str = "promptree-manager";

/// The text of a new pack, for a preset that has been fitted to this format.
pub fn create(
    mut preset: Preset,
    attachments: &[(String, Vec<u8>)],
    losses: &mut Losses,
) -> Result<String, Fault> {
    let files = embed(&mut preset, attachments);
    spell_out_default_rule(&mut preset);
    note_guesses(&preset, losses)?;

    let name = &preset.name;
    let blank = fresh(&json!({
        "format": FORMAT,
        "version": "1.0",
        "source": "promptree",
        "pack": { "name": name, "packType": "promptManagerSet", "primaryAssetId": SET },
        "promptManagerSets": [{ "assetId": SET, "name": name, "activePromptManagerAssetId": MANAGER }],
        "promptManagers": [{ "assetId": MANAGER, "name": name, "setAssetId": SET, "items": [], "mergeGroups": [] }],
        "libraryTrees": [],
        "files": files,
    }));
    let (_, empty, _) = read_preset(&blank, name, None)?;
    write_preset(&blank, None, &empty, &preset)
}

/// The attachments as a pack's `files`. A text that would name the wrong one is changed.
fn embed(preset: &mut Preset, attachments: &[(String, Vec<u8>)]) -> Vec<Value> {
    let mut files = Vec::new();
    let mut taken = FxHashSet::default();
    for (name, bytes) in attachments {
        let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));

        // A reference names a file without its ending, so the second of `map.png` and `map.pdf` needs another key.
        let key = if taken.insert(stem) { stem } else { name };
        if key != stem {
            let old = format!("![[{name}]]");
            let new = format!("![[{key}.{extension}]]");
            for item in preset.items.iter_mut().map(Arc::make_mut) {
                item.text = item.text.replace(&old, &new).into();
            }
        }
        files.push(written_file(key, name, bytes));
    }
    files
}

/// The format does not say where a manager keeps the defaults for its rules, so each item gets them as its own.
fn spell_out_default_rule(preset: &mut Preset) {
    let defaults = std::mem::take(&mut preset.default_rule);
    for item in &mut preset.items {
        if !item.rule.when.is_empty() {
            let rule = &mut Arc::make_mut(item).rule;
            rule.matching = rule.matching.or(defaults.matching).or(Some(Matching::Any));
            rule.scan = rule.scan.or(defaults.scan).or(Some(Scan::Chat));
        }
    }
}

type Applies = fn(&Item) -> bool;

/// Whether its rule needs a value that the format does not name.
fn has_odd_rule(item: &Item) -> bool {
    let is_published = item.rule.matching == Some(Matching::Any)
        && matches!(item.rule.scan, Some(Scan::Latest(_)));
    item.kind != Kind::Replace && !item.rule.when.is_empty() && !is_published
}

/// Tells the user where the new pack rests on a guess about the format.
fn note_guesses(preset: &Preset, losses: &mut Losses) -> Result<(), Fault> {
    let guesses: [(&str, Applies); 6] = [
        ("the at-depth position", |item| {
            item.position == Position::AtDepth
        }),
        ("replace rules", |item| item.kind == Kind::Replace),
        ("chat and card-prompts nodes", Item::is_structural),
        ("a rule's match and scan", has_odd_rule),
        ("folders", Item::is_folder),
        ("a media tool's settings", |item| {
            item.kind == Kind::MediaTool && item.foreign.is_none()
        }),
    ];

    losses.remark("this follows TavernAI's published format; that TavernAI imports it has not been checked, and cannot be promised", None);
    for (what, applies) in guesses {
        let ids: Vec<ItemId> = preset
            .items
            .iter()
            .filter(|item| applies(item))
            .map(|item| item.id.clone())
            .collect();
        losses.remark(
            &format!("the format does not say how to write {what}, so that is a guess"),
            Some(&ids),
        );
    }

    // The first member is the format number.
    let keys: Vec<ItemId> = ours(preset)?
        .members()
        .skip(1)
        .map(|(key, _)| key.as_str().into())
        .collect();
    losses.remark(
        "TavernAI ignores what is kept under settings.promptree",
        Some(&keys),
    );
    Ok(())
}

/// What a preset of another kind does not take from the pack in `document`.
pub fn note_left_behind(document: &Document, losses: &mut Losses) -> Result<(), Fault> {
    let pack = parse(&document.file.text)?;
    let managers = pack.at("promptManagers").items();
    let chosen = &managers[choose(&pack, document.manager.as_deref())?];
    let name = |entity: &Value| {
        entity
            .at("name")
            .non_empty()
            .unwrap_or_else(|| entity.asset().to_owned())
    };

    let lists = [
        ("promptManagers", "other managers"),
        ("cards", "cards"),
        ("chats", "chats"),
        ("chatPresets", "chat presets"),
    ];
    for (key, what) in lists {
        let names: Vec<String> = pack
            .at(key)
            .items()
            .iter()
            .filter(|entity| *entity != chosen)
            .map(name)
            .collect();
        if !names.is_empty() {
            losses.note(format!("the pack's {what} ({})", names.join(", ")));
        }
    }

    if chosen
        .at("settings")
        .members()
        .any(|(key, _)| key != "promptree")
    {
        losses.note("the manager's settings, whose meaning is not published");
    }
    Ok(())
}
