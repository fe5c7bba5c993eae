//! SillyTavern's sources as providers of any preset, its `config.yaml`, and its other kinds of preset.

use serde_json::{Value, json};

use super::sandbox::Sandbox;
use super::terminal::Terminal;

const RULES: &str = "[[item]]\nid = \"rules\"\nrole = \"user\"\ntext = \"Be brief.\"\n";
const STRICT: &str = r#"{"custom_prompt_post_processing": "strict"}"#;

fn toml(model: &str) -> String {
    format!("[model]\n{model}\n{RULES}")
}

#[test]
fn a_toml_preset_is_sent_only_what_it_sets() {
    let cases = [
        ("openrouter", "", json!({"model": "m"})),
        (
            "cohere",
            "top_p = 1.0\ntop_k = 5",
            json!({"model": "m", "p": 0.99, "k": 5}),
        ),
        ("azure_openai", "seed = 3", json!({"seed": 3})),
        (
            "cometapi",
            "temperature = 0.5",
            json!({"model": "m", "temperature": 0.5}),
        ),
        ("nanogpt", "web_search = true", json!({"model": "m:online"})),
        ("pollinations", "", json!({"model": "m"})),
        ("zai", "", json!({"model": "m"})),
        (
            "openrouter",
            "min_p = 0.1\nreasoning_effort = \"high\"\nroute_providers = [\"groq\", \"cerebras\"]\nallow_fallbacks = false",
            json!({
                "model": "m",
                "min_p": 0.1,
                "reasoning": {"effort": "high"},
                "provider": {"order": ["groq", "cerebras"], "allow_fallbacks": false},
            }),
        ),
    ];

    for (provider, settings, mut expected) in cases {
        let preset = toml(&format!(
            "provider = \"{provider}\"\nname = \"m\"\n{settings}"
        ));
        let outcome = Sandbox::with(&[("p.toml", &preset)]).run("render p.toml --format json");

        expected["messages"] = json!([{"role": "user", "content": "Be brief."}]);
        assert_eq!(
            serde_json::from_str::<Value>(&outcome.out).unwrap(),
            expected,
            "{provider}"
        );
        assert!(
            !outcome.err.contains("not verified"),
            "{provider}: {}",
            outcome.err
        );
    }
}

#[test]
fn a_cache_point_reaches_claude_through_openrouter() {
    let preset = toml("provider = \"openrouter\"\nname = \"anthropic/claude-sonnet-4.5\"")
        + "cache = \"1h\"\n";
    let body = Sandbox::with(&[("p.toml", &preset)]).json("render p.toml --format json");
    assert_eq!(
        body["messages"][0]["content"][0]["cache_control"],
        json!({"type": "ephemeral", "ttl": "1h"})
    );
}

#[test]
fn what_cannot_be_known_of_a_source_is_named() {
    let sandbox = Sandbox::with(&[
        (
            "hub.json",
            r#"{"chat_completion_source": "electronhub", "reasoning_effort": "high"}"#,
        ),
        ("comet.json", r#"{"chat_completion_source": "cometapi"}"#),
        ("plain.json", "{}"),
        ("st/config.yaml", "openai: {randomizeUserId: true}"),
        ("list.toml", &toml("quantizations = \"fp8\"")),
    ]);
    sandbox.expect(&[
        (
            "render hub.json",
            0,
            "",
            "sends the reasoning effort only if Electron Hub's list",
        ),
        ("render comet.json", 0, "", "has CometAPI switched off"),
        ("render plain.json --tavern st", 0, "", "a random \"user\""),
        (
            "render list.toml",
            2,
            "",
            "quantizations must be a list of names",
        ),
    ]);
}

#[test]
fn config_yaml_is_found_from_the_install_and_from_a_users_folder() {
    for place in ["st/config.yaml", "st/config/config.yaml"] {
        let sandbox = Sandbox::with(&[
            ("p.json", STRICT),
            (
                "own.toml",
                "[model]\npost_processing = \"strict\"\n[[item]]\nid = \"a\"\ntext = \"Be brief.\"",
            ),
            ("st/data/default-user/settings.json", "{}"),
            (
                place,
                "\u{feff}port: 8000\r\npromptPlaceholder: Cast off.\r\n",
            ),
        ]);
        sandbox.expect(&[
            ("render p.json --tavern st", 0, "Cast off.", ""),
            (
                "render p.json --tavern st/data/default-user",
                0,
                "Cast off.",
                "",
            ),
            ("render own.toml --tavern st", 0, "[Start a new chat]", ""),
        ]);
    }
}

#[test]
fn a_broken_config_yaml_is_named_and_never_quoted() {
    let sandbox = Sandbox::with(&[
        ("p.json", STRICT),
        ("st/config.yaml", "port: 1\npassword: [hunter2\n"),
    ]);
    let outcome = sandbox.run("render p.json --tavern st");

    assert_eq!(outcome.status, 0);
    assert!(outcome.out.contains("[Start a new chat]"));
    assert!(
        outcome.err.contains("config.yaml:2:11: "),
        "{}",
        outcome.err
    );
    assert!(!outcome.err.contains("hunter2"));
}

#[test]
fn config_yaml_is_watched_even_before_it_exists() {
    let sandbox = Sandbox::with(&[
        ("p.json", STRICT),
        ("st/data/default-user/settings.json", "{}"),
    ]);
    let mut terminal = Terminal::start(
        &sandbox,
        (200, 50),
        &["render", "p.json", "--tavern", "st", "--watch"],
    );
    terminal.wait_for("[Start a new chat]");

    for text in ["Cast off.", "Weigh anchor."] {
        sandbox.write("st/config.yaml", format!("promptPlaceholder: {text}"));
        terminal.wait_for(text);
    }
}

#[test]
fn every_command_refuses_a_text_completion_preset_and_writes_nothing() {
    let text = r#"{"temp": 0.7, "top_p": 0.9, "rep_pen": 1.1, "genamt": 300}"#;
    let sandbox = Sandbox::with(&[("t.json", text), ("p.json", "{}")]);
    let lines = [
        "render t.json",
        "tree t.json",
        "budget t.json",
        "check t.json",
        "cache t.json",
        "snapshot t.json -o out.txt",
        "variables t.json",
        "disable t.json main",
        "enable t.json main",
        "prompt set t.json main",
        "convert t.json out.toml",
        "diff p.json t.json",
        "upgrade p.json --from p.json --to t.json -o out.json",
        "library add t.json",
    ];

    for line in lines {
        let outcome = sandbox.run(line);
        let printed = outcome.out + &outcome.err;
        assert_eq!(outcome.status, 2, "{line}: {printed}");
        assert!(
            printed.contains("this is a SillyTavern Text Completion preset"),
            "{line}: {printed}"
        );
    }
    assert_eq!(sandbox.read("t.json"), text);
    for name in ["out.txt", "out.toml", "out.json"] {
        assert!(!sandbox.path(name).exists(), "{name}");
    }
    assert!(!sandbox.succeed("library list").contains("t.json"));
}
