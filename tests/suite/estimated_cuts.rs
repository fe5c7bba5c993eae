//! What is said of a SillyTavern preset's cut when SillyTavern's tokenizer is missing.

use serde_json::{Value, json};

use super::sandbox::Sandbox;

const CHINESE: &str = "渡船在暴风雨中停航，灯塔的守望者整夜没有合眼，海鸥躲在屋檐下等待天明。";
const ENGLISH: &str =
    "The ferry stays in port through the storm, and the keeper of the light does not sleep.";

fn sandbox(source: &str, line: &str, messages: usize) -> Sandbox {
    let preset = json!({
        "chat_completion_source": source,
        "openai_max_context": 2000,
        "openai_max_tokens": 100,
        "prompts": [{ "identifier": "chatHistory", "system_prompt": true, "marker": true }],
        "prompt_order": [{ "character_id": 100_001, "order": [{ "identifier": "chatHistory", "enabled": true }] }],
    });
    let chat = Value::Array(vec![json!({ "role": "user", "content": line }); messages]);
    Sandbox::with(&[
        ("p.json", &preset.to_string()),
        ("chat.json", &chat.to_string()),
    ])
}

#[test]
fn near_the_window_nothing_claims_that_the_history_fits() {
    let cases = [
        (
            "claude",
            CHINESE,
            25,
            true,
            "SillyTavern may cut the history: 25 messages",
        ),
        ("claude", CHINESE, 200, true, "cut, by an estimate."),
        ("claude", CHINESE, 5, false, "The whole history fits"),
        ("claude", ENGLISH, 25, false, "The whole history fits"),
        ("openai", CHINESE, 25, false, "The whole history fits"),
    ];

    for (source, line, messages, is_estimate, sentence) in cases {
        let sandbox = sandbox(source, line, messages);
        let budget = sandbox.succeed("budget p.json --chat chat.json");
        assert!(budget.contains(sentence), "{budget}");
        assert_eq!(budget.contains("· 0 dropped"), !is_estimate, "{budget}");

        let json = sandbox.json("budget p.json --chat chat.json --json");
        assert_eq!(json["cut_is_estimate"], is_estimate, "{budget}");
        let warnings = sandbox.run("render p.json --chat chat.json").err;
        assert_eq!(warnings.contains("estimate"), is_estimate, "{warnings}");
    }
}
