//! Tools, cache markers, snapshots, and what is left out of the history.

use serde_json::{Value, json};

use super::sandbox::Sandbox;

const PRESET: &str = r#"name = "Ferry"
[model]
name = "gpt-4o"
max_output = 50
top_k = 5

[[tool]]
name = "tide"
description = "The tide's height."
parameters = { type = "object" }

[[item]]
id = "rules"
name = "Rules"
text = "Be brief."
cache = "1h"

[[item]]
id = "map"
role = "user"
text = "The map: ![[map.png]]"

[[item]]
id = "chat"
kind = "chat"
"#;
const PIXEL: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\0\0\0\0";
const CHAT: &str = r#"{"user_name": "Ana"}
{"name": "Ana", "is_user": true, "mes": "old"}
{"name": "Ana", "is_user": true, "mes": "-- RESET --"}
{"name": "Mira", "mes": "one"}
{"name": "Ana", "is_user": true, "mes": "two"}
{"name": "Bo", "is_user": true, "mes": "private"}
"#;

fn sandbox() -> Sandbox {
    let tools = r#"{"tools": [{"name": "fare.get", "inputSchema": {"type": "object"}}]}"#;
    let sandbox = Sandbox::with(&[("p.toml", PRESET), ("c.jsonl", CHAT), ("t.json", tools)]);
    sandbox.write("map.png", PIXEL);
    sandbox
}

fn contents(body: &Value) -> Vec<&str> {
    body["messages"]
        .as_array()
        .unwrap()
        .iter()
        .filter_map(|message| message["content"].as_str())
        .collect()
}

#[test]
fn tools_take_each_providers_shape() {
    let sandbox = sandbox();
    let schema = json!({ "type": "object" });
    let about = "The tide's height.";
    let cases = [
        (
            "openai",
            json!({ "type": "function", "function": { "name": "tide", "description": about, "parameters": schema } }),
        ),
        (
            "anthropic",
            json!({ "name": "tide", "description": about, "input_schema": schema }),
        ),
        (
            "gemini",
            json!({ "functionDeclarations": [{ "name": "tide", "description": about, "parametersJsonSchema": schema }] }),
        ),
    ];

    for (provider, tool) in cases {
        for command in ["render --format json", "snapshot --format json-tools"] {
            assert_eq!(
                sandbox.json(&format!("{command} p.toml --provider {provider}"))["tools"],
                json!([tool])
            );
        }

        assert_eq!(
            sandbox
                .json(&format!(
                    "snapshot --format json p.toml --provider {provider}"
                ))
                .get("tools"),
            None
        );
    }

    let both = sandbox.run("render p.toml --format json --tools t.json");
    assert!(
        both.out.contains("tide")
            && both.out.contains("fare.get")
            && both.err.contains("refuses the tool")
    );

    sandbox.write(
        "p.toml",
        PRESET.replace("top_k = 5", "function_calling = false"),
    );

    assert_eq!(
        sandbox.json("render p.toml --format json").get("tools"),
        None
    );
    assert_eq!(
        sandbox.json("snapshot p.toml --format json-tools")["tools"][0]["function"]["name"],
        "tide"
    );
    assert!(
        sandbox
            .run("snapshot p.toml")
            .out
            .contains("tools: not available: function calling is off (tide)")
    );
}

#[test]
fn a_cache_point_becomes_the_providers_marker() {
    let sandbox = sandbox();
    let cases = [
        (
            "anthropic --model claude-sonnet-5",
            "/system/0/cache_control",
            json!({ "type": "ephemeral", "ttl": "1h" }),
        ),
        (
            "openai --model gpt-5.6",
            "/messages/0/content/0/prompt_cache_breakpoint",
            json!({ "mode": "explicit", "ttl": "12h" }),
        ),
        (
            "openai --model gpt-4o",
            "/messages/0/content",
            json!("Be brief."),
        ),
    ];

    for (target, pointer, expected) in cases {
        let body = sandbox.json(&format!("render p.toml --format json --provider {target}"));
        assert_eq!(body.pointer(pointer), Some(&expected), "{target}");
    }

    let item = |(id, cache): (&str, &str)| {
        format!("[[item]]\nid = '{id}'\ntext = '{id}'\ncache = '{cache}'\n")
    };
    let items = [
        ("a", "1h"),
        ("b", "1h"),
        ("c", "5m"),
        ("d", "1h"),
        ("e", "5m"),
    ]
    .map(item)
    .concat();
    sandbox.write(
        "many.toml",
        format!("utility = {{ squash = true }}\n{items}"),
    );
    let body = sandbox.json("render many.toml --format json --provider anthropic");
    let short = |text: &str| json!({ "type": "text", "text": text, "cache_control": { "type": "ephemeral" } });
    let long = json!({ "type": "text", "text": "a\nb\n", "cache_control": { "type": "ephemeral", "ttl": "1h" } });

    assert_eq!(
        body["system"],
        json!([long, short("c\n"), short("d\n"), short("e")])
    );
}

#[test]
fn cache_says_whether_the_minimum_is_reached() {
    let sandbox = sandbox();
    let answer = |model: &str| {
        let cache = sandbox.json(&format!(
            "cache p.toml --json --chat c.jsonl --provider anthropic --model {model}"
        ));
        json!([
            cache["broken_by"],
            cache["minimum"],
            cache["reaches_minimum"],
            cache["points"][0]["holds"]
        ])
    };
    sandbox.write(
        "p.toml",
        PRESET.replace("Be brief.", &"Be brief. ".repeat(400)),
    );

    assert_eq!(answer("claude-sonnet-4-5"), json!([null, 1024, true, true]));
    assert_eq!(answer("claude-opus-4-5"), json!([null, 4096, false, true]));
    assert_eq!(answer("claude-next"), json!([null, 512, true, true]));
}

#[test]
fn a_snapshot_says_where_each_part_is_edited() {
    let sandbox = sandbox();
    sandbox.write("o/Ferry/rules.md", "Be kind.");
    let text = sandbox.run("snapshot p.toml --chat c.jsonl").out;
    let expected = [
        "=== Snapshot Info (annotation, NOT part of the prompt) ===\npreset: Ferry\n",
        "max_tokens: 50\ndisabled_params: temperature, top_p, top_k (set, but not sent to this model), ",
        "tools: available: tide\n",
        "=== Rules (the override rules.md, item rules) ===\n[system]\nBe kind.\n",
        "=== map (p.toml, item map) ===\n[user]\nThe map: \n(map.png, image/png, 1x1, 1 KB) [BASE64_HIDDEN]\n",
        "=== chat: messages (the chat \"c\") ===\n[user]\nold\n[user]\n",
    ];

    for part in expected {
        assert!(text.contains(part), "{part} is not in {text}");
    }
}

#[test]
fn a_snapshot_holds_no_media_and_no_credential() {
    let sandbox = sandbox();
    let tavern = json!({
        "chat_completion_source": "custom", "custom_url": "https://SECRET.example", "proxy_password": "SECRET",
        "reverse_proxy": "https://SECRET.example", "custom_include_headers": "X-Key: SECRET",
        "custom_include_body": "route: {via: SECRET}\npassword: 424242\ntop_k: 7",
        "prompts": [{ "identifier": "main", "content": "Use sk-SECRET0123456789abcdefghij.", "system_prompt": true }],
    });
    sandbox.write("s.json", tavern.to_string());

    for format in ["text", "json", "json-tools"] {
        for provider in ["openai", "anthropic", "gemini --model gemini-2.5-pro"] {
            let text = sandbox
                .run(&format!(
                    "snapshot p.toml --format {format} --provider {provider}"
                ))
                .out;
            assert!(
                text.contains("[BASE64_HIDDEN]") && !text.contains("iVBORw"),
                "{text}"
            );
        }

        let text = sandbox
            .run(&format!("snapshot s.json --format {format}"))
            .out;
        assert!(
            text.contains("top_k") && !text.contains("SECRET") && !text.contains("424242"),
            "{text}"
        );
    }
}

#[test]
fn a_snapshots_file_is_private_and_never_a_source() {
    let sandbox = sandbox();
    sandbox.write("old.txt", "readable by all");
    for name in ["new.txt", "old.txt"] {
        let outcome = sandbox.run(&format!("snapshot p.toml -o {name}"));
        assert!(outcome.status == 0 && outcome.out.is_empty() && outcome.err.contains("chat text"));
        assert_eq!(sandbox.mode(name), 0o600);
    }

    assert_eq!(
        sandbox
            .run("snapshot p.toml --chat c.jsonl -o ./c.jsonl")
            .status,
        2
    );
    assert_eq!(sandbox.read("c.jsonl"), CHAT);
}

#[test]
fn what_is_left_out_reaches_no_macro_and_no_rule() {
    let preset = "syntax = 'sillytavern'\nitem = [{ id = 'last', text = 'Last: {{lastMessage}}' }, \
        { id = 'rule', text = 'Found.', when = [{ keyword = 'private' }, { keyword = 'old' }] }, { id = 'c', kind = 'chat' }]";
    let sandbox = Sandbox::with(&[("p.toml", preset), ("c.jsonl", CHAT)]);
    let cases: [(&str, &[&str]); 3] = [
        (
            "--leave-out bo",
            &["Last: two", "Found.", "old", "-- RESET --", "one", "two"],
        ),
        (
            "--reset-marker '-- RESET'",
            &["Last: private", "Found.", "one", "two", "private"],
        ),
        (
            "--reset-marker RESET --leave-out Bo",
            &["Last: two", "one", "two"],
        ),
    ];

    for (flags, expected) in cases {
        assert_eq!(
            contents(&sandbox.json(&format!(
                "render p.toml --chat c.jsonl --format json {flags}"
            ))),
            expected
        );
    }

    assert!(
        sandbox
            .run("render p.toml --chat c.jsonl --leave-out Bob")
            .err
            .contains("\"Bob\"")
    );
}

#[test]
fn a_stride_drops_whole_exchanges_and_keeps_the_newest_question() {
    let sandbox = Sandbox::with(&[("p.toml", "item = [{ id = 'c', kind = 'chat' }]")]);
    let roles = ["assistant", "user"].into_iter().cycle();
    let chat: Value = (0..12)
        .zip(roles)
        .map(|(number, role)| json!({ "role": role, "content": format!("{number}") }))
        .collect();
    sandbox.write("c.json", chat.to_string());

    // Each message is 5 tokens, and the reply's framing 3.
    for (room, stride, first) in [
        (12, 4, "0"),
        (11, 0, "1"),
        (11, 4, "5"),
        (7, 4, "5"),
        (6, 4, "9"),
        (2, 4, "11"),
        (11, 99, "11"),
    ] {
        let flags = format!(
            "--model gpt-4o --context {} --stride {stride}",
            5 * room + 3
        );
        assert_eq!(
            contents(&sandbox.json(&format!(
                "render p.toml --chat c.json --format json {flags}"
            )))[0],
            first,
            "{flags}"
        );
    }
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
