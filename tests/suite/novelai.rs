//! NovelAI's flat prompts and their fitter, with a tokenizer that makes one token of each character.

use serde_json::{Map, Value, json};

use super::sandbox::Sandbox;

const PRESET: &str = r#"[model]
provider = "novelai"
name = "kayra-v1"
title = "Ferry"
genre = "drama"
[[item]]
id = "rules"
text = "Be brief."
[[item]]
id = "charDescription"
kind = "charDescription"
[[item]]
id = "old"
category = "memories"
text = "Fog."
[[item]]
id = "new"
category = "memories"
text = "Rain."
[[item]]
id = "dialogueExamples"
kind = "dialogueExamples"
[[item]]
id = "chat"
kind = "chat"
"#;

fn sandbox(turns: usize, examples: &str) -> Sandbox {
    let characters = (' '..='~').chain("\n：夏龍".chars());
    let vocabulary: Map<String, Value> = characters
        .zip(0..)
        .map(|(c, id)| (c.to_string(), json!(id)))
        .collect();
    let tokenizer = json!({ "version": "1.0", "added_tokens": [], "model": { "type": "BPE", "vocab": vocabulary, "merges": [] } });
    let card = json!({ "name": "Mira", "description": "Sails.", "first_mes": "", "mes_example": examples });
    let roles = ["user", "assistant"].into_iter().cycle();
    let chat: Value = (0..turns)
        .zip(roles)
        .map(|(number, role)| json!({ "role": role, "content": format!("m{number}") }))
        .collect();
    let [tokenizer, card, chat] = [tokenizer, card, chat].map(|file| file.to_string());
    Sandbox::with(&[
        ("p.toml", PRESET),
        ("t.json", &tokenizer),
        ("mira.json", &card),
        ("c.json", &chat),
    ])
}

const SCENE: &str =
    "p.toml --card mira.json --chat c.json --user Ana --tokenizer t.json --format json";

#[test]
fn each_model_has_its_layout() {
    let sandbox = sandbox(3, "<START>\nAna: Hi\nMira: Ho");
    let story = "[ Title: Ferry; Genre: drama ]\nCharacters:\nMira\nSails.\nServer Notes:\nFog.\nRain.\n***\n\
        [ Style: chat ]\nAna: Hi\nMira: Ho\n***\n[ Style: chat ]\nAna: m0\nMira: m1\nAna: m2\nMira: ";
    let glm = "[gMASK]<sop>\n<|user|>\nRelevant persistent information:\nSails.\nFog.\nRain.\n***\nAna: Hi\n\
        <|assistant|>\n<think></think>\nMira: Ho\n<|user|>\nAna: m0\n<|assistant|>\n<think></think>\nMira: m1\n\
        <|user|>\nAna: m2\n<|assistant|>\n<think></think>\nMira:";
    let xialong = "demands.\n<|user|>\nRelevant persistent information:\n[ Title: Ferry; Genre: drama ][ S: 4 ]\n\
        Sails.\nFog.\nRain.\n***\nAna: Hi\n/nothink\n<|assistant|>\n<think></think>\nMira: Ho\n<|user|>\nAna: m0\n\
        /nothink\n<|assistant|>\n<think></think>\nMira: m1\n<|user|>\nAna: m2\n/nothink\n<|assistant|>\n<think></think>";
    let cases = [
        ("kayra-v1", "input", story, "/parameters/stop_sequences", 10),
        (
            "llama-3-erato-v1",
            "input",
            story,
            "/parameters/stop_sequences",
            130,
        ),
        ("glm-4-6", "prompt", glm, "/stop", 14),
        ("xialong-v1", "prompt", xialong, "/stop", 14),
    ];

    for (model, key, expected, stops, count) in cases {
        let body = sandbox.json(&format!("snapshot {SCENE} --model {model}"));
        let prompt = body[key].as_str().unwrap();
        // Xialong's long opening is compared from its last word.
        let start = prompt.find("demands.").unwrap_or(0);

        assert_eq!(&prompt[start..], expected);
        assert_eq!(
            body.pointer(stops).unwrap().as_array().unwrap().len(),
            count,
            "{model}"
        );
        assert_eq!(body["fitting"]["inputTokens"], prompt.chars().count());
        assert_eq!(body["fitting"]["excluded"], json!(["rules"]));
        assert_eq!(
            sandbox.json(&format!("render {SCENE} --model {model}"))[key],
            prompt
        );
    }
}

#[test]
fn a_continued_reply_ends_the_prompt() {
    let sandbox = sandbox(2, "");
    for (model, key, end) in [
        ("kayra-v1", "input", "m0\nMira: m1"),
        (
            "glm-4-6",
            "prompt",
            "m0\n<|assistant|>\n<think></think>\nMira: m1",
        ),
    ] {
        let body = sandbox.json(&format!("render {SCENE} --model {model} --type continue"));
        assert!(body[key].as_str().unwrap().ends_with(end), "{body}");
    }
}

#[test]
fn samples_go_first_and_then_memories_and_then_history() {
    let sandbox = sandbox(7, &"<START>\nAna: Hi\nMira: Ho\n".repeat(3));
    let fitted = |window: u64| {
        sandbox.json(&format!("snapshot {SCENE} --context {window}"))["fitting"].take()
    };
    let order = [
        "example:5",
        "example:6",
        "example:3",
        "example:4",
        "old",
        "new",
        "chat:0",
        "chat:1",
        "chat:2",
        "chat:3",
    ];
    // The reply, the framing and the end of the sentence.
    let needed = |fitting: &Value| fitting["inputTokens"].as_u64().unwrap() + 150 + 1 + 64;
    let mut window = needed(&fitted(8192));

    for gone in [0, 2, 4, 5, 6, 8, 10] {
        let fitting = fitted(window);
        assert_eq!(
            (&fitting["trimmed"], &fitting["outputCap"]),
            (&json!(order[..gone]), &json!(150))
        );

        window = needed(&fitting) - 1;
    }

    let last = fitted(window - 148);
    assert_eq!(last["outputCap"], 1);
    assert_eq!(
        last["trimmedCounts"],
        json!({ "historyTurns": 4, "sampleTurns": 4, "memories": 2 })
    );
    assert_eq!(
        sandbox
            .run(&format!("render {SCENE} --context {}", window - 149))
            .status,
        1
    );
}

#[test]
fn memories_get_a_fifth_of_the_window() {
    let sandbox = sandbox(1, "");
    for (length, trimmed) in [(813, json!([])), (814, json!(["old"]))] {
        sandbox.write("p.toml", PRESET.replace("Fog.", &"f".repeat(length)));
        assert_eq!(
            sandbox.json(&format!("snapshot {SCENE} --tier 1"))["fitting"]["trimmed"],
            trimmed
        );
    }
}

#[test]
fn it_fails_without_its_tokenizer_or_its_tier() {
    let sandbox = sandbox(1, "");
    let cases = [
        ("render p.toml".to_owned(), 2, "--tokenizer FILE"),
        (
            "snapshot p.toml --tokenizer o200k_base".to_owned(),
            2,
            "NerdStash v2",
        ),
        (
            format!("render {SCENE} --model xialong-v1 --tier 2"),
            1,
            "set the tier to 3",
        ),
        (
            format!("render {SCENE} --model gpt-4o"),
            1,
            "choose one of glm-4-6",
        ),
    ];

    for (line, status, words) in cases {
        let outcome = sandbox.run(&line);
        assert!(
            outcome.status == status && outcome.out.is_empty() && outcome.err.contains(words),
            "{line}: {}",
            outcome.err
        );
    }
}
