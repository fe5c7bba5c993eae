//! How files are recognised and read, and what is said of those that cannot be.

use super::{open, sample, saved_after};
use crate::formats::codec::{ending_of, list_endings};
use crate::formats::{masked, parse_json};
use crate::model::{Edit, PresetFormat};

#[test]
fn the_longest_ending_names_the_format() {
    let cases = [
        ("a.toml", Some(PresetFormat::Toml)),
        ("a.JSON", Some(PresetFormat::SillyTavern)),
        ("a.tai.json", Some(PresetFormat::Pack)),
        ("a.png", Some(PresetFormat::Pack)),
        (".tai.json", Some(PresetFormat::SillyTavern)),
        (".json", None),
        ("a.txt", None),
    ];

    for (name, format) in cases {
        assert_eq!(ending_of(name).map(|(_, format)| format), format, "{name}");
    }

    assert_eq!(
        list_endings(),
        ".toml, .json (SillyTavern), .tai.json or .png (TavernAI), or / (a folder of markdown)"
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
        let saved = saved_after(&document, [Edit::Write("é".into(), "一\n三\n二".into())]);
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

#[test]
fn the_order_wins_over_a_remembered_folder() {
    let document = sample("dividers.json");
    let off = saved_after(&document, [Edit::Switch("folder:p01".into(), false)]);

    // SillyTavern switches on a prompt inside the folder.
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
