use std::path::Path;
use std::sync::Arc;

use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::Value;

use super::*;
use crate::model::{
    Direction, Edit, Field, Generation, Item, Kind, Place, Position, Preset, PresetFormat,
    RegexScript, Setting, SettingValue,
};

pub fn open(name: &str, bytes: &[u8]) -> Result<Document, Fault> {
    let format = match name {
        _ if name.ends_with(".toml") => PresetFormat::Toml,
        _ if name.ends_with(".tai.json") => PresetFormat::Pack,
        _ => PresetFormat::SillyTavern,
    };
    Document::read(format, Decoded::new(bytes)?, "Sample", Arc::default())
}

pub fn sample(name: &str) -> Document {
    open(
        name,
        &std::fs::read(
            Path::new(env!("CARGO_MANIFEST_DIR"))
                .join("tests/fixtures/presets")
                .join(name),
        )
        .unwrap(),
    )
    .unwrap()
}

pub fn sample_names() -> Vec<String> {
    let entries = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/fixtures/presets")
        .read_dir()
        .unwrap();
    let mut names: Vec<String> = entries
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .filter(|name| name != "corrupt.json")
        .collect();
    names.sort();
    names
}

/// One of each kind of edit, aimed by two indices.
fn edit(preset: &Preset, (kind, first, second, text): &(u8, Index, Index, String)) -> Option<Edit> {
    let [item, other] =
        [first, second].map(|index| (!preset.items.is_empty()).then(|| index.get(&preset.items)));
    let (item, other) = (item?, other?);
    let (id, place) = (
        item.id.clone(),
        [
            Place::After(other.id.clone()),
            Place::Into(other.id.clone()),
            Place::End,
        ][second.index(3)]
        .clone(),
    );
    let fresh = |kind: Kind| vec![Item::new(&preset.unused_id("new"), kind)];
    Some(match kind {
        0..=3 => Edit::Switch(id, !item.enabled),
        4 | 5 => Edit::Write(id, format!("{}{text}", item.text).into()),
        6 => Edit::Set(
            id,
            Field::Name([text, "=== Section ===", "<part>", "</part>"][second.index(4)].to_owned()),
        ),
        7 => Edit::Set(id, Field::Role("user".to_owned())),
        8 => Edit::Set(id, Field::Position(Position::InChat)),
        9 => Edit::Set(id, Field::Triggers(Some(vec![Generation::Swipe]))),
        10..=13 => Edit::Shift(
            vec![id],
            [
                Direction::Up,
                Direction::Down,
                Direction::Out,
                Direction::In,
            ][usize::from(kind - 10)],
        ),
        14 | 15 => Edit::Move(vec![id], place),
        16 => Edit::Move(vec![id], Place::Unused),
        17 => Edit::Insert(fresh(Kind::Prompt), place),
        18 | 19 => Edit::Insert(fresh(Kind::Folder), place),
        20 => Edit::Remove(vec![id]),
        21 => Edit::SaveState(text.clone()),
        22 => Edit::UseVariant(id, text.clone()),
        23 => Edit::Setting(Setting::NewChat, Some(SettingValue::Text(text.clone()))),
        24 => Edit::Scripts(vec![RegexScript {
            id: "s".into(),
            name: text.clone(),
            find: text.clone(),
            ..RegexScript::default()
        }]),
        _ => Edit::ToggleMerge(vec![id, other.id.clone()]),
    })
}

/// Unused prompts have no order.
pub fn normal(mut preset: Preset) -> Preset {
    preset
        .items
        .sort_by_key(|item| (!item.listed).then(|| item.id.clone()));
    preset
}

/// Adds a key that we do not know to every object.
fn with_strange_keys(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(with_strange_keys),
        Value::Object(members) => {
            members.values_mut().for_each(with_strange_keys);
            members.insert(
                "strange".to_owned(),
                members.get("identifier").cloned().unwrap_or_default(),
            );
        }
        _ => {}
    }
}

pub fn edits() -> impl Strategy<Value = Vec<(u8, Index, Index, String)>> {
    prop::collection::vec(
        (
            0_u8..26,
            any::<Index>(),
            any::<Index>(),
            "[a<\"'\\\\\n\té🌊 ]{1,6}",
        ),
        1..14,
    )
}

pub fn edited(document: &Document, edits: &[(u8, Index, Index, String)]) -> Preset {
    edits.iter().fold(document.preset.clone(), |preset, step| {
        preset.edited(edit(&preset, step)).unwrap_or(preset)
    })
}

proptest! {
    #![proptest_config(crate::seeded(500))]

    #[test]
    fn what_is_saved_opens_as_the_same_preset(name in prop::sample::select(sample_names()), edits in edits()) {
        let document = sample(&name);
        let preset = edited(&document, &edits);
        let reopened = document.reread(&document.write(&preset).unwrap()).unwrap().preset;
        let [saved, reopened] = [preset, reopened].map(|preset| format!("{:#?}", normal(preset)));
        prop_assert!(saved == reopened, "{}", similar::TextDiff::from_lines(&saved, &reopened).unified_diff());
    }

    #[test]
    fn a_key_that_we_do_not_know_is_never_lost(name in prop::sample::select(sample_names()), edits in edits()) {
        let Ok(mut file) = parse_json(&sample(&name).file.text) else { return Ok(()) };
        with_strange_keys(&mut file);
        let document = open(&name, format!("{file:#}").as_bytes()).unwrap();
        let preset = edited(&document, &edits);
        let saved = parse_json(&document.write(&preset).unwrap()).unwrap();
        prop_assert!(saved.get("strange").is_some());
        for prompt in file["prompts"].as_array().into_iter().flatten() {
            let id = prompt["identifier"].as_str().unwrap();
            let is_kept = saved["prompts"].as_array().unwrap().iter().any(|kept| kept["strange"] == id);
            prop_assert!(is_kept || preset.item(id).is_none(), "{id}");
        }
    }
}

#[test]
fn every_sample_saves_byte_for_byte() {
    for name in sample_names() {
        let document = sample(&name);
        let bytes = document
            .file
            .encode(&document.write(&document.preset).unwrap());
        assert_eq!(open(&name, &bytes).unwrap().file, document.file, "{name}");
    }
}

#[test]
fn an_edit_changes_only_its_own_bytes() {
    let write = |id: &str, text: &str| Edit::Write(id.into(), text.into());
    let cases = [
        (
            "plain.json",
            Edit::Switch("main".into(), false),
            "\"enabled\": true",
            "\"enabled\": false",
        ),
        (
            "minified.json",
            write("style", "Use long sentences."),
            "short",
            "long",
        ),
        (
            "escaped-angles.json",
            write("main", "Tell a <calm> story."),
            "calm",
            "\\u003ccalm\\u003e",
        ),
        (
            "hand-edited.json",
            Edit::Setting(Setting::MaxOutput, Some(SettingValue::Number(250.0))),
            "200",
            "250",
        ),
        (
            "huge-number.json",
            write("main", "Tell a wild story."),
            "calm",
            "wild",
        ),
        (
            "commented.toml",
            Edit::Switch("storm".into(), true),
            "false # until",
            "true # until",
        ),
        (
            "commented.toml",
            Edit::Switch("chat".into(), false),
            "kind = \"chat\"\n",
            "kind = \"chat\"\nenabled = false\n",
        ),
        (
            "commented.toml",
            write("tone", "Answer {request} in \"few\" words."),
            "plain",
            "\"few\"",
        ),
        (
            "commented.toml",
            write("storm", "The crossing stops\nin a storm."),
            "closes",
            "stops",
        ),
        (
            "commented.toml",
            Edit::Setting(Setting::Model, Some(SettingValue::Text("o3".into()))),
            "gpt-4o",
            "o3",
        ),
    ];
    for (name, edit, old, new) in cases {
        let document = sample(name);
        assert_eq!(
            document
                .write(&document.preset.edited([edit]).unwrap())
                .unwrap(),
            document.file.text.replacen(old, new, 1),
            "{name}"
        );
    }
}

#[test]
fn any_spelling_of_toml_survives_a_switch() {
    let cases = [
        (
            "item = [\n  { id = 'a' }, # one\n  { id = 'b' }, # two\n]\n",
            "'a' }",
            "'a', enabled = false }",
        ),
        (
            "[[item]]\n  id = 'a'\n\n[[ item ]]\n  id = 'b'\n",
            "'a'\n",
            "'a'\n  enabled = false\n",
        ),
        (
            "[[item]]\nid = 'a'\nenabled=true\nslots.x.default = '1'\ntext = ''\nslots.y.default = '2'\n",
            "true",
            "false",
        ),
        (
            "[[item]]\nid = 'b'\nenabled = true\ntext = ''\n[[item]]\nid = 'a'",
            "'a'",
            "'a'\nenabled = false",
        ),
    ];
    let switched = |text: &str, on: bool| {
        let document = open("t.toml", text.as_bytes()).unwrap();
        document
            .write(
                &document
                    .preset
                    .edited([Edit::Switch("a".into(), on)])
                    .unwrap(),
            )
            .unwrap()
    };
    for (text, old, new) in cases {
        assert_eq!(switched(text, false), text.replacen(old, new, 1));
        assert_eq!(switched(&switched(text, false), true), text);
    }
}

#[test]
fn an_old_key_that_would_win_is_updated_too() {
    let document = open(
        "p.json",
        br#"{"main_prompt": "Old.", "claude_use_sysprompt": true}"#,
    )
    .unwrap();
    let edits = [
        Edit::Write("main".into(), "New.".into()),
        Edit::Setting(Setting::UseSystemPrompt, Some(SettingValue::Flag(false))),
    ];
    let saved = parse_json(
        &document
            .write(&document.preset.edited(edits).unwrap())
            .unwrap(),
    )
    .unwrap();
    assert_eq!(
        (&saved["main_prompt"], &saved["prompts"][0]["content"]),
        (&"New.".into(), &"New.".into())
    );
    assert_eq!(
        (&saved["claude_use_sysprompt"], &saved["use_sysprompt"]),
        (&false.into(), &false.into())
    );
    assert_eq!(saved["prompt_order"][0]["character_id"], 100_001);
}

#[test]
fn the_order_wins_over_a_remembered_folder() {
    let document = sample("dividers.json");
    let off = document
        .write(
            &document
                .preset
                .edited([Edit::Switch("folder:p01".into(), false)])
                .unwrap(),
        )
        .unwrap();
    let mut file = parse_json(&off).unwrap();
    let order = file["prompt_order"][0]["order"].as_array_mut().unwrap();
    order
        .iter_mut()
        .find(|entry| entry["identifier"] == "p04")
        .unwrap()["enabled"] = true.into();
    let preset = document.reread(&file.to_string()).unwrap().preset;
    let is_on = |id: &str| preset.item(id).unwrap().enabled;
    assert_eq!(
        [is_on("folder:p01"), is_on("p01"), is_on("p04")],
        [true, false, true]
    );
}

#[test]
fn a_mistake_is_named_with_its_place() {
    let cases = [
        (
            "t.toml",
            "format = 1\n[[item]]\nid = 'a'\ntxet = ''",
            (4, 1),
            "unknown field `txet`",
        ),
        (
            "t.toml",
            "[model]\n\ntemprature = 1",
            (3, 1),
            "\"temprature\" is not known",
        ),
        ("t.toml", "[model]\ncontext = 'big'", (2, 1), "whole number"),
        (
            "t.toml",
            "[[item]]\nid = 'a'\nparent = 'b'",
            (3, 10),
            "parent \"b\" of \"a\" is missing",
        ),
        (
            "t.toml",
            "[[item]]\nid = 'a'\nkind = 'folder'\nparent = 'a'",
            (4, 10),
            "cycle",
        ),
        (
            "t.toml",
            "[[item]]\r\nid = 'a'\r\n[[item]]\r\nid = 'a'",
            (4, 6),
            "duplicate id \"a\"",
        ),
        (
            "t.toml",
            "[[item]]\nid = 'a'\nrole = 'robot'",
            (3, 8),
            "system, user, assistant",
        ),
        ("t.toml", "future = true\nformat = 2", (2, 10), "format 2"),
        (
            "p.json",
            "{\n \"é\": \"a\"b\"\n}",
            (2, 10),
            "not valid JSON",
        ),
    ];
    for (name, text, place, words) in cases {
        let fault = open(name, text.as_bytes()).unwrap_err();
        assert!(
            fault.place == Some(place) && fault.message.contains(words),
            "{text:?}: {fault:?}"
        );
    }
}

#[test]
fn an_encoding_is_read_and_kept() {
    let text = "[[item]]\r\nid = \"é\"\r\ntext = \"\"\"\r\n一\r\n二\"\"\"\r\n";
    let marked = format!("\u{feff}{text}");
    let units = || marked.encode_utf16();
    for bytes in [
        text.into(),
        marked.clone().into_bytes(),
        units().flat_map(u16::to_le_bytes).collect(),
        units().flat_map(u16::to_be_bytes).collect(),
    ] {
        let document = open("t.toml", &bytes).unwrap();
        assert_eq!(&*document.preset.items[0].text, "一\n二");
        let saved = document
            .write(
                &document
                    .preset
                    .edited([Edit::Write("é".into(), "一\n三\n二".into())])
                    .unwrap(),
            )
            .unwrap();
        assert_eq!(saved, text.replace('二', "三\r\n二"));
        assert_eq!(document.file.encode(text), bytes);
    }
}

#[test]
fn secrets_are_masked() {
    let cases = [
        (
            r#"{"proxy_password":"a\"b","name":"x"}"#,
            r#"{"proxy_password":"(hidden)","name":"x"}"#,
        ),
        (
            r#"{"baseUrl":"a","x-api-key":"b"}"#,
            r#"{"baseUrl":"(hidden)","x-api-key":"(hidden)"}"#,
        ),
        (
            r#"{"content":"Use sk-0123456789abcdefghijk."}"#,
            r#"{"content":"Use (hidden)."}"#,
        ),
        (
            "custom_include_headers = \"\"\"\nX: y\"\"\"\n",
            "custom_include_headers = \"(hidden)\"\n",
        ),
        (
            r#"{"reverse_proxy": "", "openai_max_tokens": "300"}"#,
            r#"{"reverse_proxy": "", "openai_max_tokens": "300"}"#,
        ),
    ];
    for (file, shown) in cases {
        assert_eq!(masked(file), shown);
    }
}
