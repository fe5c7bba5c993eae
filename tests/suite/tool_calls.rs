//! A chat's tool calls under our own presets. The recorded cases cover SillyTavern's.

use serde_json::{Value, json};

use super::sandbox::Sandbox;

const CHAT_ITEM: &str = "[[item]]\nid = 'chat'\nkind = 'chat'\n";
const TOOL: &str = "[[tool]]\nname = 'tide'\nparameters = { type = 'object' }\n";

fn chat() -> Value {
    json!([
        { "role": "user", "content": "When is high water? I would like to cross before the evening is out." },
        { "role": "assistant", "tool_calls": [
            { "id": "call_1", "type": "function", "function": { "arguments": "{\"port\":\"Pier\"}", "name": "tide" } },
        ] },
        { "role": "tool", "content": "18:40", "tool_call_id": "call_1" },
        { "role": "assistant", "content": "At twenty to seven." },
        { "role": "user", "content": "Thanks." },
    ])
}

fn sandbox(items: &str) -> Sandbox {
    let preset = format!("[model]\nname = 'gpt-4o'\nmax_output = 10\n{items}");
    Sandbox::with(&[("p.toml", &preset), ("chat.json", &chat().to_string())])
}

#[test]
fn each_api_gets_the_calls_in_its_own_shape() {
    let sandbox = sandbox(&format!("{TOOL}{CHAT_ITEM}"));
    let cases = [
        ("openai", "/messages", chat()),
        (
            "anthropic",
            "/messages/1/content",
            json!([{ "type": "tool_use", "id": "call_1", "name": "tide", "input": { "port": "Pier" } }]),
        ),
        (
            "anthropic",
            "/messages/2",
            json!({ "role": "user", "content": [{ "type": "tool_result", "tool_use_id": "call_1", "content": "18:40" }] }),
        ),
        (
            "gemini",
            "/contents/1/parts",
            json!([{ "functionCall": { "name": "tide", "args": { "port": "Pier" } } }]),
        ),
    ];

    for (provider, pointer, expected) in cases {
        let body = sandbox.json(&format!(
            "render p.toml --chat chat.json --format json --provider {provider}"
        ));
        assert_eq!(body.pointer(pointer), Some(&expected), "{provider}");
    }
}

#[test]
fn nothing_parts_a_call_from_its_result() {
    let at_depth = "[[item]]\nid = 'note'\ntext = 'Note.'\nposition = 'at-depth'\ndepth = 3\n";
    let merge = "[[item]]\nid = 'end'\ntext = 'End.'\n[[merge]]\nfirst = 'chat'\nlast = 'end'\nrole = 'user'\n";
    let cases = [
        (at_depth, 1000, "user system assistant tool assistant user"),
        (merge, 1000, "user assistant tool user"),
        ("", 60, "assistant tool assistant user"),
        ("", 45, "assistant user"),
    ];

    for (items, window, expected) in cases {
        let line = format!("render p.toml --chat chat.json --format json --context {window}");
        let body = sandbox(&format!("{CHAT_ITEM}{items}")).json(&line);
        let messages = body["messages"].as_array().unwrap().iter();
        let roles: Vec<&str> = messages
            .map(|message| message["role"].as_str().unwrap())
            .collect();
        assert_eq!(roles.join(" "), expected, "{items} in {window}");
    }
}

#[test]
fn calls_are_named_and_counted_as_tools() {
    let sandbox = sandbox(CHAT_ITEM);
    let text = sandbox.succeed("render p.toml --chat chat.json");
    let shown =
        "[assistant]\n(call to tide)\n{\"port\":\"Pier\"}\n\n[tool]\n(result of tide)\n18:40\n";
    assert!(text.contains(shown), "{text}");

    let budget = sandbox.json("budget p.toml --chat chat.json --json");
    let categories = budget["categories"].as_object().unwrap();
    let total: u64 = categories.values().filter_map(Value::as_u64).sum();
    assert_eq!(budget["used"], total);
    assert!(categories["tools"].as_u64() > Some(15), "{budget}");
    assert_eq!(budget["tool_calls"], 1);
    assert_eq!(budget["exact"], false);
}
