//! `convert`, between every two kinds of preset.

use serde_json::{Value, json};

use super::fixtures::{fixture, fixture_names};
use super::packs::FERRY_REQUEST;
use super::sandbox::Sandbox;

/// Each key of `old` that is not one of a prompt's own, or of the order's, is in `new` with its value.
fn assert_kept(old: &Value, new: &Value, name: &str) {
    for (key, value) in old.as_object().unwrap() {
        match key.as_str() {
            "prompts" | "prompt_order" | "data" | "type" | "version" | "regex_scripts" => {}
            "extensions" => assert_kept(value, &new[key], name),
            _ if value.is_number() => {
                let is_same = *value == new[key] || value.as_f64() == new[key].as_f64();
                assert!(is_same, "{name}: {key}");
            }
            _ => assert_eq!(*value, new[key], "{name}: {key}"),
        }
    }
}

#[test]
fn json_to_toml_and_back_keeps_every_key() {
    let sandbox = Sandbox::with(&[]);
    for name in fixture_names("presets") {
        if !name.ends_with(".json") || name == "corrupt.json" || name == "ferry.tai.json" {
            continue;
        }

        sandbox.write(&name, fixture(&format!("presets/{name}")));
        sandbox.succeed(&format!("convert {name} p.toml --split --force"));
        sandbox.succeed("convert p.toml back.json --force");
        if let Ok(old) = serde_json::from_str(&sandbox.read(&name)) {
            assert_kept(&old, &sandbox.read_json("back.json"), &name);
        }
    }
}

#[test]
fn keys_that_we_do_not_know_come_back_at_every_level() {
    let odd =
        json!({ "nothing": null, "huge": u64::MAX, "mixed": [1, "a", null, {}], "$json": "1" });
    let preset = json!({
        "odd": odd,
        "prompts": [{ "identifier": "a", "name": "A", "content": "x\r\ny", "system_prompt": false, "enabled": false, "odd": odd }],
        "prompt_order": [
            { "character_id": 7, "order": [] },
            { "character_id": 100_001, "odd": odd, "order": [{ "identifier": "a", "enabled": true, "odd": odd }] },
        ],
        "extensions": { "regex_scripts": [{ "id": "s", "findRegex": "a", "runOnEdit": false, "odd": odd }] },
    });
    let sandbox = Sandbox::with(&[("in.json", &preset.to_string())]);
    sandbox.succeed("convert in.json mid.toml --split");
    sandbox.succeed("convert mid.toml out.json");
    let back = sandbox.read_json("out.json");
    let places = [
        "/odd",
        "/prompts/0/odd",
        "/prompts/0/enabled",
        "/prompts/0/content",
        "/prompt_order",
        "/extensions/regex_scripts/0/odd",
        "/extensions/regex_scripts/0/runOnEdit",
    ];

    for place in places {
        assert_eq!(back.pointer(place), preset.pointer(place), "{place}");
    }
}

#[test]
fn every_kind_converts_to_every_other() {
    let sandbox = Sandbox::with(&[
        ("in/z.md", "Last ![[notes/n.txt]]"),
        ("in/notes/n.txt", "note."),
        ("in/a/b.md", "First."),
    ]);
    let expected = sandbox.succeed("render in");

    assert_eq!(expected, "[system]\nFirst.\n\n[system]\nLast note.\n");

    let kinds = [".toml", ".tai.json", ".png", "/"];
    for (first, from) in kinds.iter().enumerate() {
        sandbox.succeed(&format!("convert in {first}/p{from}"));
        for (second, to) in kinds.iter().enumerate() {
            sandbox.succeed(&format!("convert {first}/p{from} {first}-{second}/p{to}"));
            sandbox.succeed(&format!(
                "convert {first}-{second}/p{to} {first}-{second}-out/"
            ));
            let texts = ["a/b.md", "z.md", "notes/n.txt"]
                .map(|name| sandbox.read(&format!("{first}-{second}-out/{name}")));
            assert_eq!(
                texts,
                ["First.\n", "Last ![[notes/n.txt]]\n", "note."],
                "{from} to {to}"
            );
        }

        assert_eq!(
            sandbox.succeed(&format!("render {first}/p{from}")),
            expected,
            "{from}"
        );

        let notes = sandbox
            .run(&format!("convert {first}/p{from} {first}.json"))
            .err;
        assert!(notes.contains("lost: attachments"), "{notes}");
    }

    assert_eq!(
        sandbox.succeed("render 1.json"),
        "[system]\nFirst.\n\n[system]\nLast ![[notes/n.txt]]\n"
    );
    assert!(!sandbox.path("3/p/.promptree.toml").exists());
}

#[test]
fn convert_lists_losses_and_replaces_nothing_unasked() {
    let sandbox =
        Sandbox::with_fixtures(&["presets/ferry.tai.json", "presets/connection-fields.json"]);
    let notes = sandbox.run("convert ferry.tai.json out.json").err;

    for words in [
        "other managers (Day",
        "activation rules; it is now always sent (i-storm)",
        "replace rules (i-units)",
        "merge groups",
    ] {
        assert!(notes.contains(words), "{words}: {notes}");
    }

    sandbox.succeed("convert ferry.tai.json f.toml");
    assert!(
        sandbox
            .run("convert f.toml f.tai.json")
            .err
            .contains("at-depth position, so that is a guess (i-deep)")
    );

    for preset in ["f.toml", "f.tai.json"] {
        assert_eq!(
            sandbox.succeed(&format!("render {preset} --chat ferry.tai.json")),
            FERRY_REQUEST
        );
    }

    sandbox.write("taken/Tone.md", "Mine.");
    for line in [
        "convert f.toml out.json",
        "convert f.toml taken.toml --split",
        "convert f.toml taken/",
    ] {
        let outcome = sandbox.run(line);
        assert!(
            outcome.status == 1 && outcome.err.contains("--force"),
            "{line}: {}",
            outcome.err
        );
    }

    assert!(sandbox.read("taken/Tone.md") == "Mine." && !sandbox.path("taken.toml").exists());
    assert_eq!(sandbox.run("convert f.toml out.txt").status, 2);

    let password = sandbox.read_json("connection-fields.json")["proxy_password"]
        .as_str()
        .unwrap()
        .to_owned();
    let notes = sandbox.run("convert connection-fields.json kept.toml").err;

    assert!(
        notes.contains("--strip-secrets")
            && !notes.contains(&password)
            && sandbox.read("kept.toml").contains(&password)
    );

    sandbox.succeed("convert connection-fields.json clean.toml --strip-secrets");
    assert!(!sandbox.read("clean.toml").contains(&password));
}
