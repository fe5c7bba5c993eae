//! Requests follow the model catalogue, and `check` says what a model would refuse.

use serde_json::{Value, json};

use super::sandbox::Sandbox;

const SETTINGS: &str = "[model]
max_output = 2000
temperature = 0.5
top_k = 40
presence_penalty = 0.5
n = 2
reasoning_effort = 'min'
";
const QUESTION: &str = "[[item]]\nid = 'ask'\nrole = 'user'\ntext = 'Why?'\n";
const PREFILL: &str = "[[item]]\nid = 'start'\nrole = 'assistant'\ntext = 'Because'\n";

/// A preset with a question, in which `keys` stand under `[model]`.
fn preset(keys: &str) -> String {
    format!("[model]\n{keys}\n{QUESTION}")
}

/// The same, built as SillyTavern builds it.
fn tavern_preset(keys: &str) -> String {
    format!("compat = 'sillytavern'\n{}", preset(keys))
}

fn flags(target: &str) -> String {
    let (provider, model) = target.split_once(' ').unwrap();
    format!("--provider {provider} --model {model} --now 2026-12-20T12:00:00Z")
}

fn body(sandbox: &Sandbox, target: &str) -> Value {
    sandbox.json(&format!("render p.toml --format json {}", flags(target)))
}

/// Each problem as `severity code: message`, one a line.
fn problems(sandbox: &Sandbox, target: &str) -> String {
    let output = sandbox.run(&format!("check p.toml --json {}", flags(target)));
    let report: Value = serde_json::from_str(&output.out).unwrap();

    let mut lines = String::new();
    for problem in report["problems"].as_array().unwrap() {
        let [severity, code, message] =
            ["severity", "code", "message"].map(|key| problem[key].as_str().unwrap());
        lines += &format!("{severity} {code}: {message}\n");
    }
    lines
}

#[test]
fn a_body_holds_what_the_model_accepts() {
    let sandbox = Sandbox::with(&[("p.toml", &format!("{SETTINGS}{QUESTION}{PREFILL}"))]);
    // Null stands for a key that is left out.
    let cases = json!({
        "openai gpt-6.3-astra": { "/max_completion_tokens": 2000, "/max_tokens": null, "/temperature": null,
            "/presence_penalty": null, "/n": null, "/reasoning_effort": "low" },
        "openai gpt-6-luna": { "/reasoning_effort": "none", "/temperature": 0.5, "/presence_penalty": null },
        "openai gpt-7-nova": { "/max_completion_tokens": 2000, "/temperature": null },
        "openai gpt-5.1": { "/reasoning_effort": "none", "/n": 2 },
        "openai gpt-5.2-2025-12-11": { "/reasoning_effort": "none" },
        "openai gpt-5": { "/reasoning_effort": "minimal", "/temperature": null },
        "openai gpt-4o": { "/max_tokens": 2000, "/presence_penalty": 0.5, "/reasoning_effort": null },
        "openrouter anthropic/claude-haiku-5.5": { "/max_tokens": 2000, "/temperature": null, "/top_k": null },
        "openrouter openai/gpt-6.3-astra": { "/max_tokens": 2000, "/presence_penalty": null },
        "azure_openai gpt-6-luna": { "/max_completion_tokens": 2000, "/reasoning_effort": "none" },
        "vertexai gemini-3.8-flash": { "/generationConfig/temperature": null },
        "custom gpt-6-luna": { "/max_tokens": 2000, "/presence_penalty": 0.5 },
        "anthropic claude-haiku-5-5": { "/thinking/type": "adaptive", "/temperature": null, "/top_k": null,
            "/messages/1/role": "user" },
        "anthropic claude-mythos-5": { "/thinking/type": "adaptive", "/output_config/effort": "low" },
        "anthropic claude-saga-7": { "/thinking/type": "adaptive", "/temperature": null },
        "anthropic claude-sonnet-4-20250514": { "/thinking/type": "enabled" },
        "anthropic claude-3-5-haiku-latest": { "/thinking": null, "/top_k": 40, "/messages/1/role": "assistant" },
        "gemini gemini-3.8-flash": { "/generationConfig/temperature": null,
            "/generationConfig/thinkingConfig/thinkingLevel": "low" },
        "gemini gemini-3.5-flash": { "/generationConfig/topK": 40,
            "/generationConfig/thinkingConfig/thinkingLevel": "minimal" },
        "gemini gemini-4-carbon": { "/generationConfig/thinkingConfig/thinkingLevel": "low" },
        "gemini gemini-flash-latest": { "/generationConfig/thinkingConfig/thinkingLevel": "low" },
        "gemini gemini-2.5-pro": { "/generationConfig/thinkingConfig/thinkingBudget": 128 },
        "mistral mistral-small-latest": { "/messages/1/prefix": true, "/reasoning_effort": "none", "/top_k": 40, "/n": 2 },
        "mistral ministral-8b-latest": { "/reasoning_effort": null },
    });

    for (target, members) in cases.as_object().unwrap() {
        let body = body(&sandbox, target);
        for (pointer, expected) in members.as_object().unwrap() {
            let sent = body.pointer(pointer).unwrap_or(&Value::Null);
            assert_eq!(sent, expected, "{pointer} for {target}");
        }
    }
}

#[test]
fn claude_keeps_a_system_message_where_the_api_takes_one() {
    // Each letter is an item: system, user or assistant.
    let cases = [
        ("claude-opus-4-8", "sus", "us"),
        ("claude-opus-4-8", "ussau", "usau"),
        ("claude-opus-4-8", "uasu", "uaus"),
        ("claude-opus-4-8", "uas", "uau"),
        ("claude-opus-4-8", "usausa", "usauu"),
        ("claude-opus-4-7", "usau", "uau"),
    ];
    for (model, written, expected) in cases {
        let mut text = "[model]\nmax_output = 9\n".to_owned();
        for (index, letter) in written.chars().enumerate() {
            let mut roles = ["system", "user", "assistant"].into_iter();
            let role = roles.find(|role| role.starts_with(letter)).unwrap();
            text += &format!("[[item]]\nid = 'i{index}'\nrole = '{role}'\ntext = 'x'\n");
        }

        let body = body(
            &Sandbox::with(&[("p.toml", &text)]),
            &format!("anthropic {model}"),
        );
        let turns = body["messages"].as_array().unwrap().iter();
        let sent: String = turns
            .map(|turn| &turn["role"].as_str().unwrap()[..1])
            .collect();
        assert_eq!(sent, expected, "{written} for {model}");
    }
}

#[test]
fn check_says_what_the_model_would_refuse() {
    let tool = |schema: &str| {
        preset("max_output = 9") + &format!("[[tool]]\nname = 't'\nparameters = {schema}")
    };
    let no_items = tool("{ type = 'object', properties = { tags = { type = 'array' } } }");
    let either = tool("{ oneOf = [{ type = 'object' }] }");
    let least_effort = tavern_preset("reasoning_effort = 'min'\ntemperature = 0.5");

    let cases = [
        (
            preset("context = 900000"),
            "openai gpt-4o",
            "warning over-model-limit: the context size is 900,000, and gpt-4o takes 128,000",
        ),
        (
            preset("max_output = 6000"),
            "openai gpt-4-turbo",
            "error over-model-limit: the reply limit is 6,000, and gpt-4-turbo takes 4,096",
        ),
        (
            preset("max_output = 6000"),
            "custom openai/gpt-4-turbo",
            "warning over-model-limit",
        ),
        (
            preset("") + &PREFILL.replace("Because", &"ab ".repeat(9000)),
            "openai gpt-4",
            "error over-model-limit: the request has",
        ),
        (
            preset(""),
            "openai gpt-4o",
            "hint model-retires: gpt-4o will be shut down on 2027-01-14",
        ),
        (
            preset(""),
            "openai gpt-4",
            "hint model-retires: gpt-4 was shut down",
        ),
        (preset(""), "openai gpt-5.5-pro", "error other-api"),
        (preset(""), "openai gpt-7-nova", "warning unlisted-model"),
        (preset(""), "openai gpt-6-lnua", "did you mean gpt-6-luna?"),
        (
            preset(""),
            "cluade x",
            "did you mean \"claude\", which is \"anthropic\"?",
        ),
        (preset(""), "opnai x", "did you mean \"openai\"?"),
        (
            preset("temperature = 0.5"),
            "custom anthropic/claude-haiku-5.5",
            "warning sampler-refused",
        ),
        (
            no_items.clone(),
            "openai gpt-6-luna",
            "warning parameter-refused: gpt-6-luna takes tools",
        ),
        (
            no_items,
            "openai gpt-6-luna",
            "error schema-refused: openai refuses the tool \"t\": the array at #/properties/tags",
        ),
        (either, "anthropic claude-opus-5", "error schema-refused"),
        (
            least_effort.clone(),
            "openai gpt-6-luna",
            "error parameter-refused: gpt-6-luna refuses frequency_penalty, presence_penalty, max_tokens",
        ),
        (
            least_effort.clone(),
            "openai gpt-5.2",
            "error parameter-refused: the reasoning effort is sent as \"min",
        ),
        (
            least_effort.clone(),
            "anthropic claude-haiku-5-5",
            "error sampler-refused",
        ),
        (
            least_effort.clone(),
            "gemini gemini-3.8-flash",
            "error parameter-refused: the reasoning effort is sent as \"minimal\"",
        ),
        (
            least_effort,
            "gemini gemini-3.8-flash",
            "warning sampler-refused",
        ),
        (
            tavern_preset("") + PREFILL,
            "anthropic claude-mythos-5",
            "error prefill-refused",
        ),
        (
            tavern_preset("") + PREFILL,
            "mistral mistral-small-latest",
            "error prefill-refused",
        ),
        (
            tavern_preset("context = 900000"),
            "anthropic claude-haiku-5-5",
            "hint setting-not-sent: SillyTavern holds the context size to 200,000",
        ),
    ];
    for (text, target, expected) in cases {
        let found = problems(&Sandbox::with(&[("p.toml", &text)]), target);
        assert!(
            found.contains(expected),
            "{target}: {expected} is not in\n{found}"
        );
    }
}

#[test]
fn half_a_character_and_a_blank_stop_string_are_found() {
    let settings = r#"{"power_user": {"custom_stopping_strings": "[\"\\n\\n\"]"}}"#;
    let sandbox = Sandbox::with(&[
        (
            "p.toml",
            "compat = 'sillytavern'\n[[item]]\nid = 'chat'\nkind = 'chat'",
        ),
        ("c.json", r#"[{"role": "user", "content": "Hi \ud83d"}]"#),
        ("tavern/settings.json", settings),
    ]);

    let found = problems(
        &sandbox,
        "anthropic claude-opus-5 --chat c.json --tavern tavern",
    );
    assert!(found.contains("error half-character"), "{found}");
    assert!(
        found.contains(r#"error parameter-refused: the stop string "\n\n""#),
        "{found}"
    );
}

#[test]
fn openai_is_sent_four_cache_marks_at_most() {
    let item = |id| format!("[[item]]\nid = '{id}'\ntext = '{id}'\ncache = '5m'\n");
    let sandbox = Sandbox::with(&[("p.toml", &["a", "b", "c", "d", "e"].map(item).concat())]);

    let body = body(&sandbox, "openai gpt-6-luna");
    assert_eq!(body["messages"][0]["content"], "a");
    assert_eq!(
        body.to_string().matches("prompt_cache_breakpoint").count(),
        4
    );
    assert!(problems(&sandbox, "openai gpt-6-luna").contains("warning cache-point"));
}

#[test]
fn the_config_adds_to_the_catalogue() {
    let sandbox = Sandbox::with(&[("p.toml", &format!("{SETTINGS}{QUESTION}"))]);
    let config = "[models.house]\nlike = 'gpt-6.3-astra'\nwindow = 8000\nmax_output = 1000";
    sandbox.write("config/promptree/config.toml", config);

    let body = body(&sandbox, "custom house");
    assert_eq!(body["max_completion_tokens"], 2000);
    assert_eq!(body.get("temperature"), None);
    assert!(problems(&sandbox, "custom house").contains("error over-model-limit"));

    sandbox.write(
        "config/promptree/config.toml",
        "[models.house]\nretires = 'soon'",
    );
    sandbox.expect(&[("check p.toml", 2, "", "a day is written as")]);
}
