//! Markdown folders, TavernAI packs and cards' own trees, and converting between the kinds of preset.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use serde_json::{Value, json};

use super::sandbox::Sandbox;
use super::terminal::Terminal;

const FOLDER: [(&str, &str); 5] = [
    (
        "docs/b.md",
        "---\ntitle: B\n---\n<user>{{ name }} {x}</user>\n",
    ),
    ("docs/a/one.MD", "\u{feff}One\r\nline.\r\n"),
    ("docs/a.md", "A."),
    ("docs/.hidden/no.md", "Hidden."),
    ("docs/pictures/notes.txt", "Not markdown."),
];
const NIGHT: &str = "[system]\nAnswer as Mira to Sam.\nBe brief.\n\n[system]\nThe crossing closes.\n\n[system]\nMira runs the ferry.\n\n\
    [assistant]\nWelcome aboard.\n\n[system]\nStay calm. High tide at six.\n\n[user]\nTen kn in a storm?\n";

fn fixtures() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures"))
}

fn with_fixtures(names: &[&str]) -> Sandbox {
    let sandbox = Sandbox::with(&[]);
    names.iter().for_each(|name| {
        sandbox.write(
            name.rsplit('/').next().unwrap(),
            fs::read(fixtures().join(name)).unwrap(),
        )
    });
    sandbox
}

impl Sandbox {
    /// Its standard output, once it has succeeded.
    fn done(&self, line: &str) -> String {
        let outcome = self.run(line);
        assert_eq!(outcome.status, 0, "{line}: {}", outcome.err);
        outcome.out
    }

    fn ids(&self, preset: &str) -> Vec<String> {
        let tree: Value =
            serde_json::from_str(&self.done(&format!("tree {preset} --json"))).unwrap();
        tree["items"]
            .as_array()
            .unwrap()
            .iter()
            .map(|item| item["id"].as_str().unwrap().to_owned())
            .collect()
    }

    fn parsed(&self, name: &str) -> Value {
        serde_json::from_str(self.read(name).trim_start_matches('\u{feff}')).unwrap()
    }
}

#[test]
fn a_folder_opens_as_it_is() {
    let sandbox = Sandbox::with(&FOLDER);
    sandbox.write("secret.md", "Secret.");
    symlink("../secret.md", sandbox.path("docs/out.md")).unwrap();
    symlink("..", sandbox.path("docs/up")).unwrap();
    assert_eq!(sandbox.ids("docs"), ["a/", "a/one", "a", "b"]);
    let outcome = sandbox.run("render docs/");
    assert_eq!(
        outcome.out,
        format!(
            "[system]\nOne\nline.\n\n[system]\nA.\n\n[system]\n{}",
            FOLDER[0].1
        )
    );
    assert!(
        outcome.err.contains("out.md is left out"),
        "{}",
        outcome.err
    );
    assert!(!sandbox.path("docs/.promptree.toml").exists());
}

#[test]
fn a_sidecar_exists_only_while_it_says_something() {
    let sandbox = Sandbox::with(&FOLDER);
    sandbox.done("disable docs a/one");
    sandbox.write("docs/a/two.md", "Two.");
    fs::remove_file(sandbox.path("docs/b.md")).unwrap();
    assert_eq!(
        sandbox.done("render docs"),
        "[system]\nTwo.\n\n[system]\nA.\n"
    );
    sandbox.done("enable docs a/one");
    assert!(!sandbox.path("docs/.promptree.toml").exists());
    assert!(
        FOLDER[1..]
            .iter()
            .all(|(name, text)| sandbox.read(name) == *text)
    );
}

#[test]
fn the_app_follows_a_folder_and_saves_to_its_files() {
    let sandbox = Sandbox::with(&[
        ("docs/a.md", "\u{feff}First\r\nline."),
        ("docs/z/last.md", "Last.\n"),
    ]);
    let mut app = Terminal::start(&sandbox, (120, 30), &["docs"]);
    app.wait_for("Last.");
    sandbox.write("docs/new/deep/later.md", "From outside.");
    app.wait_for("From outside.");
    fs::rename(
        sandbox.path("docs/new/deep/later.md"),
        sandbox.path("docs/new/deep/sooner.md"),
    )
    .unwrap();
    app.wait_for("sooner").press("rb\r\x13").wait_for("Saved.");
    assert_eq!(sandbox.read("docs/b.md"), "\u{feff}First\r\nline.");
    app.press("aFresh\r")
        .wait_for("Fresh.md")
        .press("Typed.\x13");
    app.wait_until("the new file", |_| {
        sandbox.read("docs/Fresh.md") == "Typed.\n"
    });
    app.wait_until("its place in the order", |_| {
        sandbox.ids("docs")[1] == "Fresh" && sandbox.path("docs/.promptree.toml").exists()
    });
    assert_eq!(
        sandbox.ids("docs"),
        [
            "b",
            "Fresh",
            "new",
            "new/deep",
            "new/deep/sooner",
            "z",
            "z/last"
        ]
    );
    assert!(!sandbox.path("docs/a.md").exists());
}

#[test]
fn a_pack_brings_its_own_scene() {
    let sandbox = with_fixtures(&["presets/ferry.tai.json"]);
    assert_eq!(sandbox.done("render ferry.tai.json"), NIGHT);
    assert_eq!(
        sandbox.done("render ferry.tai.json --manager Day"),
        "[system]\nIt is day.\n\n[user]\nGulls cry.\n"
    );
    sandbox.write(
        "own.toml",
        "[[item]]\nid = 'a'\nkind = 'card-prompts'\n[[item]]\nid = 'b'\nkind = 'chat'\n",
    );
    let expected = "[system]\nMira runs the ferry.\n\n[assistant]\nWelcome aboard.\n\n[user]\nTen knots in a storm?\n";
    assert_eq!(
        sandbox.done("render own.toml --chat ferry.tai.json"),
        expected
    );
}

#[test]
fn a_save_to_a_pack_changes_one_value_in_any_spelling_and_container() {
    let sandbox = with_fixtures(&["presets/ferry.tai.json"]);
    let shouted = sandbox
        .read("ferry.tai.json")
        .replace("\"isEnabled\"", "\"IsEnabled\"")
        .replace("\"items\"", "\"ITEMS\"");
    sandbox.write("pack.json", format!("\u{feff}{shouted}"));
    sandbox.done("enable pack.json Painter");
    assert_eq!(
        sandbox.read("pack.json"),
        format!(
            "\u{feff}{}",
            shouted.replace("\"IsEnabled\": false", "\"IsEnabled\": true")
        )
    );
    sandbox.done("convert ferry.tai.json ferry.png");
    assert_eq!(sandbox.done("render ferry.png"), NIGHT);
    sandbox.done("disable ferry.png i-tone");
    sandbox.done("convert ferry.png out.tai.json");
    let mut expected = sandbox.parsed("ferry.tai.json");
    expected["promptManagers"][1]["items"][1]["isEnabled"] = false.into();
    assert_eq!(sandbox.parsed("out.tai.json"), expected);
}

#[test]
fn a_bad_pack_is_refused() {
    let pack = |rest: &str| format!(r#"{{"format": "TavernAI", "version": "1.2", {rest}}}"#);
    let cases = [
        (
            r#"{"format": "tavernai", "version": "2.0"}"#.to_owned(),
            "version 2.0",
        ),
        (r#"{"format": "tavernai"}"#.to_owned(), "no version"),
        (r#"{"prompts": []}"#.to_owned(), "not a TavernAI pack"),
        (r#"{"format": "tavernai", "#.to_owned(), "not valid JSON"),
        (pack(r#""cards": []"#), "no prompt manager"),
        (
            pack(r#""promptManagers": 3"#),
            "promptManagers is not a list",
        ),
        (
            pack(r#""promptManagers": [{"assetId": "m", "items": [{}]}]"#),
            "items[0] has no assetId",
        ),
        (
            pack(
                r#""promptManagers": [{"assetId": "m", "items": [{"assetId": "a", "itemType": "x"}]}]"#,
            ),
            "itemType \"x\"",
        ),
        (
            pack(
                r#""promptManagers": [{"assetId": "m", "settings": {"promptree": {"format": 9}}}]"#,
            ),
            "format 9",
        ),
    ];
    for (text, words) in cases {
        let outcome = Sandbox::with(&[("bad.tai.json", &text)]).run("render bad.tai.json");
        assert!(
            outcome.status == 2 && outcome.err.contains(words),
            "{text}: {}",
            outcome.err
        );
    }
    let outcome =
        with_fixtures(&["presets/ferry.tai.json"]).run("tree ferry.tai.json --manager Dusk");
    assert!(
        outcome.status == 2 && outcome.err.contains("\"Day\" (pm-day)"),
        "{}",
        outcome.err
    );
}

/// Each key of `old` that is not one of a prompt's own, or of the order's, is in `new` with its value.
fn assert_kept(old: &Value, new: &Value, name: &str) {
    for (key, value) in old.as_object().unwrap().iter().filter(|(key, _)| {
        !["prompts", "prompt_order", "data", "type", "version"].contains(&key.as_str())
    }) {
        match key.as_str() {
            "regex_scripts" => {}
            "extensions" => assert_kept(value, &new[key], name),
            _ => {
                assert!(
                    *value == new[key] || value.is_number() && value.as_f64() == new[key].as_f64(),
                    "{name}: {key}"
                )
            }
        }
    }
}

#[test]
fn json_to_toml_and_back_keeps_every_key() {
    let names = fixtures()
        .join("presets")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let sandbox = Sandbox::with(&[]);
    for name in names.filter(|name| {
        name.ends_with(".json") && !["corrupt.json", "ferry.tai.json"].contains(&name.as_str())
    }) {
        sandbox.write(
            &name,
            fs::read(fixtures().join("presets").join(&name)).unwrap(),
        );
        sandbox.done(&format!("convert {name} p.toml --split --force"));
        sandbox.done("convert p.toml back.json --force");
        if let Ok(old) = serde_json::from_str(&sandbox.read(&name)) {
            assert_kept(&old, &sandbox.parsed("back.json"), &name);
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
    sandbox.done("convert in.json mid.toml --split");
    sandbox.done("convert mid.toml out.json");
    let back = sandbox.parsed("out.json");
    let places = [
        "/odd",
        "/prompts/0/odd",
        "/prompts/0/enabled",
        "/prompts/0/content",
        "/prompt_order",
        "/extensions/regex_scripts/0/odd",
        "/extensions/regex_scripts/0/runOnEdit",
    ];
    places
        .iter()
        .for_each(|place| assert_eq!(back.pointer(place), preset.pointer(place), "{place}"));
}

#[test]
fn every_kind_converts_to_every_other() {
    let sandbox = Sandbox::with(&[
        ("in/z.md", "Last ![[notes/n.txt]]"),
        ("in/notes/n.txt", "note."),
        ("in/a/b.md", "First."),
    ]);
    let expected = sandbox.done("render in");
    assert_eq!(expected, "[system]\nFirst.\n\n[system]\nLast note.\n");
    let kinds = [".toml", ".tai.json", ".png", "/"];
    for (first, from) in kinds.iter().enumerate() {
        sandbox.done(&format!("convert in {first}/p{from}"));
        for (second, to) in kinds.iter().enumerate() {
            sandbox.done(&format!("convert {first}/p{from} {first}-{second}/p{to}"));
            sandbox.done(&format!(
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
            sandbox.done(&format!("render {first}/p{from}")),
            expected,
            "{from}"
        );
        let notes = sandbox
            .run(&format!("convert {first}/p{from} {first}.json"))
            .err;
        assert!(notes.contains("lost: attachments"), "{notes}");
    }
    assert_eq!(
        sandbox.done("render 1.json"),
        "[system]\nFirst.\n\n[system]\nLast ![[notes/n.txt]]\n"
    );
    assert!(!sandbox.path("3/p/.promptree.toml").exists());
}

#[test]
fn convert_lists_losses_and_replaces_nothing_unasked() {
    let sandbox = with_fixtures(&["presets/ferry.tai.json", "presets/connection-fields.json"]);
    let notes = sandbox.run("convert ferry.tai.json out.json").err;
    for words in [
        "other managers (Day",
        "activation rules; it is now always sent (i-storm)",
        "replace rules (i-units)",
        "merge groups",
    ] {
        assert!(notes.contains(words), "{words}: {notes}");
    }
    sandbox.done("convert ferry.tai.json f.toml");
    assert!(
        sandbox
            .run("convert f.toml f.tai.json")
            .err
            .contains("at-depth position, so that is a guess (i-deep)")
    );
    for preset in ["f.toml", "f.tai.json"] {
        assert_eq!(
            sandbox.done(&format!("render {preset} --chat ferry.tai.json")),
            NIGHT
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

    let password = sandbox.parsed("connection-fields.json")["proxy_password"]
        .as_str()
        .unwrap()
        .to_owned();
    let notes = sandbox.run("convert connection-fields.json kept.toml").err;
    assert!(
        notes.contains("--strip-secrets")
            && !notes.contains(&password)
            && sandbox.read("kept.toml").contains(&password)
    );
    sandbox.done("convert connection-fields.json clean.toml --strip-secrets");
    assert!(!sandbox.read("clean.toml").contains(&password));
}

#[test]
fn a_cards_tree_starts_from_its_fields_and_is_saved_on_the_card() {
    for card in ["v1.json", "v3-both-chunks.png", "v3.charx"] {
        let sandbox = with_fixtures(&[&format!("cards/{card}")]);
        sandbox.write(
            "host.toml",
            "syntax = 'sillytavern'\n[[item]]\nid = 'cards'\nkind = 'card-prompts'\n",
        );
        let render = || sandbox.done(&format!("render host.toml --card {card}"));
        let before = render();
        assert!(
            sandbox
                .run(&format!("tree {card}"))
                .err
                .contains("--manager card")
        );
        sandbox.done(&format!("disable {card} --manager card description"));
        let after = render();
        assert!(after != before && before.ends_with(&after), "{card}");
        sandbox.done(&format!("enable {card} --manager card description"));
        assert_eq!(render(), before, "{card}");
    }
}

#[test]
fn a_dash_is_standard_input() {
    let sandbox = with_fixtures(&["presets/ferry.tai.json"]);
    let own = "[[item]]\nid = 'a'\ntext = '{x}'\nslots.x = {}\n[[item]]\nid = 'b'\nkind = 'chat'\n";
    sandbox.write("own.toml", own);
    let cases = [
        ("render - --set x=1", own, 0, "[system]\n1\n"),
        ("render -", &sandbox.read("ferry.tai.json"), 0, NIGHT),
        (
            "render own.toml --set x=@-",
            "Piped.\r\n",
            0,
            "[system]\nPiped.\n",
        ),
        (
            "render own.toml --tavern . --chat -",
            r#"[{"role": "user", "content": "Hi."}]"#,
            0,
            "[user]\nHi.\n",
        ),
        ("render -", "[[item", 2, "standard input:1:"),
        ("render - --chat -", own, 2, "given twice"),
        ("disable - a", own, 1, "cannot be changed"),
        ("prompt set - a", own, 1, "cannot be changed"),
    ];
    for (line, input, status, words) in cases {
        let outcome = sandbox.feed(line, input);
        let printed = if status == 0 {
            &outcome.out
        } else {
            &outcome.err
        };
        assert!(
            outcome.status == status && printed.contains(words),
            "{line}: {}{}",
            outcome.out,
            outcome.err
        );
    }
    assert!(!sandbox.path("-").exists());
}

#[test]
fn a_packs_card_owns_its_manager_and_has_a_description() {
    let pack = json!({
        "FORMAT": "TavernAI",
        "version": "1.0",
        "Cards": [{ "assetId": "c", "name": "Mira", "Description": null, "promptManagerSetAssetId": "s" }],
        "promptManagerSets": [{ "assetId": "s", "activePromptManagerAssetId": "m" }],
        "promptManagers": [{ "assetId": "m", "items": [{ "assetId": "a", "content": "I am {{this_card}}." }] }],
    });
    let sandbox = Sandbox::with(&[("card.tai.json", &pack.to_string())]);
    let outcome = sandbox.run("render card.tai.json");
    assert_eq!(
        (&*outcome.out, &*outcome.err),
        ("[system]\nI am Mira.\n", "")
    );
    assert!(
        sandbox
            .run("convert card.tai.json card.toml")
            .err
            .contains("belonging to the card \"Mira\"")
    );
    assert_eq!(
        sandbox
            .feed("card set card.tai.json description", "She steers.")
            .status,
        0
    );
    assert_eq!(
        sandbox.read("card.tai.json"),
        pack.to_string().replace("null", "\"She steers.\"")
    );
    assert!(
        sandbox
            .feed("card set card.tai.json scenario", "Fog.")
            .err
            .contains("and no scenario")
    );
}

#[test]
fn the_line_break_between_two_files_is_no_part() {
    let preset = "[[item]]\nid = 'a'\nrole = 'user'\ntext = \"![[a.png]]\\n![[a.png]] ends\"\n";
    let sandbox = Sandbox::with(&[("p.toml", preset), ("a.png", "PNG")]);
    let body =
        sandbox.json("render p.toml --provider anthropic --model claude-sonnet-4-5 --format json");
    let parts = body["messages"][0]["content"].as_array().unwrap();
    assert_eq!(
        parts.iter().map(|part| &part["type"]).collect::<Vec<_>>(),
        ["image", "image", "text"]
    );
}

#[test]
fn a_script_is_stopped_inside_slow_built_ins_too() {
    let cases = [
        ("while (true) new Array(1e6).fill(1)", "ran out of time"),
        (
            "while (true) try { 'x'.repeat(1e7).toUpperCase() } catch {}",
            "ran out of time",
        ),
        ("new Array(4e9).join()", "longer than 16 million"),
    ];
    for (code, words) in cases {
        let items = format!(
            r#"item = [{{ id = "a", text = "<% {code} %>A" }}, {{ id = "b", text = "<% [1, 2].join() %>" }}]"#
        );
        let outcome = Sandbox::with(&[("p.toml", &format!("syntax = 'tavernai'\n{items}"))])
            .run("render p.toml");
        assert_eq!(outcome.out, "[system]\nA\n\n[system]\n1,2\n", "{code}");
        assert!(
            outcome.err.contains("a: ") && outcome.err.contains(words),
            "{code}: {}",
            outcome.err
        );
    }
}
