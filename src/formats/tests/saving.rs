//! A save changes no more of a file than it must, and loses nothing.

use proptest::prelude::*;
use serde_json::Value;

use super::{edited, edits, normal, open, sample, sample_names, saved_after};
use crate::formats::parse_json;
use crate::model::{Edit, Setting, SettingValue};

/// Adds a key that we do not know to every object.
fn with_strange_keys(value: &mut Value) {
    match value {
        Value::Array(items) => {
            for item in items {
                with_strange_keys(item);
            }
        }
        Value::Object(members) => {
            for value in members.values_mut() {
                with_strange_keys(value);
            }
            members.insert(
                "strange".to_owned(),
                members.get("identifier").cloned().unwrap_or_default(),
            );
        }
        _ => {}
    }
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
            saved_after(&document, [edit]),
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
        saved_after(&document, [Edit::Switch("a".into(), on)])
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
    let saved = parse_json(&saved_after(&document, edits)).unwrap();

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
