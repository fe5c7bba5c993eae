//! A new pack from another kind of preset, and what another kind leaves behind of a pack.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use super::files::written_file;
use super::manager::choose;
use super::pack::{FORMAT, Keyed, parse};
use super::read::read_preset;
use super::write::{ours, write_preset};
use crate::convert::Losses;
use crate::formats::json::{Loose, fresh};
use crate::formats::{Document, Fault};
use crate::model::{Item, ItemId, Kind, Matching, Position, Preset, Scan};

const SET: &str = "promptree-set";
const MANAGER: &str = "promptree-manager";

pub fn create(
    mut preset: Preset,
    attachments: &[(String, Vec<u8>)],
    losses: &mut Losses,
) -> Result<String, Fault> {
    let (mut files, mut taken) = (Vec::new(), FxHashSet::default());
    for (name, bytes) in attachments {
        // A reference names a file without its ending, so the second of `map.png` and `map.pdf` needs another key.
        let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
        let key = if taken.insert(stem) { stem } else { name };
        for item in preset
            .items
            .iter_mut()
            .filter(|_| key != stem)
            .map(Arc::make_mut)
        {
            item.text = item
                .text
                .replace(&format!("![[{name}]]"), &format!("![[{key}.{extension}]]"))
                .into();
        }
        files.push(written_file(key, name, bytes));
    }
    // Where a manager keeps its defaults is not published, and an item's own are.
    let defaults = std::mem::take(&mut preset.default_rule);
    for item in preset
        .items
        .iter_mut()
        .filter(|item| !item.rule.when.is_empty())
        .map(Arc::make_mut)
    {
        item.rule.matching = item
            .rule
            .matching
            .or(defaults.matching)
            .or(Some(Matching::Any));
        item.rule.scan = item.rule.scan.or(defaults.scan).or(Some(Scan::Chat));
    }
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
    note_guesses(&preset, losses)?;
    write_preset(&blank, None, &read_preset(&blank, name, None)?.1, &preset)
}

type Applies = fn(&Item) -> bool;

fn note_guesses(preset: &Preset, losses: &mut Losses) -> Result<(), Fault> {
    let has_odd_rule = |item: &Item| {
        let is_published = item.rule.matching == Some(Matching::Any)
            && matches!(item.rule.scan, Some(Scan::Latest(_)));
        item.kind != Kind::Replace && !item.rule.when.is_empty() && !is_published
    };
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
