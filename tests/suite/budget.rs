//! `budget`, and the tokenizers that it counts with.

use serde_json::{Value, json};

use super::fixtures::fixture;
use super::sandbox::Sandbox;
use super::terminal::Terminal;

const PRESET: &str = r#"name = "Ferry"
model = { name = "gpt-4o", context = 100, max_output = 20 }

[[item]]
id = "style"
kind = "folder"

[[item]]
id = "tone"
name = "Tone | <b>@all"
parent = "style"
text = "hello world"

[[item]]
id = "extra"
enabled = false
text = "one two three"

[[item]]
id = "chat"
kind = "chat"
"#;

fn ferry() -> Sandbox {
    let chat: Value = (0..30)
        .map(|_| json!({ "role": "user", "content": "secret" }))
        .collect();
    let sandbox = Sandbox::with(&[("p.toml", PRESET), ("chat.json", &chat.to_string())]);
    sandbox.write("tiny.model", fixture("tokenizers/bpe.model"));
    sandbox
}

fn budget(sandbox: &Sandbox, flags: &str) -> Value {
    sandbox.json(&format!("budget --json {flags}"))
}

/// The keys of `expected` are JSON pointers into `actual`, without their first slash.
fn assert_holds(actual: &Value, expected: &Value, flags: &str) {
    for (pointer, value) in expected.as_object().unwrap() {
        assert_eq!(
            actual.pointer(&format!("/{pointer}")),
            Some(value),
            "{pointer} with {flags}: {actual:#}"
        );
    }
}

#[test]
fn the_json_adds_up() {
    let sandbox = ferry();
    sandbox.write("open.toml", PRESET.replace("context = 100, ", ""));
    sandbox.write(
        "noted.toml",
        PRESET.replace(
            "kind = \"folder\"",
            "kind = \"folder\"\ncategory = \"notes\"",
        ),
    );
    sandbox.write(
        "tools.json",
        r#"[{"name": "tide", "description": "The tide.", "inputSchema": {"type": "object"}}]"#,
    );
    sandbox.write(
        "config/promptree/config.toml",
        "[models.'GPT-4*']\ninput_price = 1\noutput_price = 10.0\n[models.gpt-4o]\ninput_price = 2",
    );
    let cases = [
        (
            "p.toml",
            json!({ "tokenizer": "o200k_base", "exact": true, "used": 9, "reserved": 20, "free": 71, "categories/instructions": 9 }),
        ),
        (
            "p.toml --chat chat.json",
            json!({ "used": 79, "free": 1, "dropped_messages": 16, "first_message": 16, "categories/history": 70 }),
        ),
        (
            "open.toml --chat chat.json",
            json!({ "used": 159, "window": null, "free": null, "dropped_messages": 0 }),
        ),
        (
            "p.toml --chat chat.json --reset-marker secret",
            json!({ "left_out_messages": 30, "dropped_messages": 0 }),
        ),
        (
            "noted.toml",
            json!({ "categories/instructions": 3, "categories/notes": 6 }),
        ),
        (
            "p.toml --chat chat.json --tools tools.json",
            json!({ "exact": false, "categories/tools": 17, "dropped_messages": 20 }),
        ),
        (
            "p.toml",
            json!({ "cost": { "request": 0.000_018, "longest_reply": 0.0002 } }),
        ),
        (
            "p.toml --model unheard-of",
            json!({ "tokenizer": "o200k_base", "exact": false, "cost": null }),
        ),
        (
            "p.toml --chat chat.json --switches",
            json!({ "switches/0/tokens": 7, "switches/0/pushed_out": 2 }),
        ),
        (
            "p.toml open.toml",
            json!({ "0/preset": "p.toml", "1/preset": "open.toml" }),
        ),
    ];

    for (flags, expected) in cases {
        assert_holds(&budget(&sandbox, flags), &expected, flags);
    }

    assert!(sandbox.run("budget open.toml").out.contains("--context"));
}

#[test]
fn each_source_has_its_category() {
    let sandbox = ferry();
    sandbox.write("p.json", fixture("presets/plain.json"));
    let card = json!({ "name": "Mira", "description": "one two three", "first_mes": "one" });
    sandbox.write(
        "card.json",
        json!({ "spec": "chara_card_v2", "data": card }).to_string(),
    );
    let entry =
        json!({ "uid": 0, "constant": true, "content": "one two", "position": 4, "depth": 0 });
    sandbox.write(
        "book.json",
        json!({ "entries": { "0": entry } }).to_string(),
    );
    sandbox.write(
        "picture.png",
        [
            &b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\x04\0\0\0\x04\0\x08\x02\0\0\0"[..],
            &[0; 16],
        ]
        .concat(),
    );
    sandbox.write(
        "seen.toml",
        "model = { name = 'gpt-4o' }\nitem = [{ id = 'a', role = 'user', text = 'See ![[picture.png]]' }]",
    );
    let cases = [
        (
            "p.json --card card.json --lorebook book.json",
            json!({ "categories/participants": 7, "categories/history": 5, "categories/memories": 6 }),
        ),
        (
            "seen.toml",
            json!({ "categories/media": 765, "exact": true }),
        ),
        (
            "seen.toml --model gpt-5.4",
            json!({ "categories/media": 1229 }),
        ),
        ("seen.toml --model gpt-5-mini", json!({ "exact": false })),
    ];

    for (flags, expected) in cases {
        assert_holds(&budget(&sandbox, flags), &expected, flags);
    }
}

#[test]
fn no_format_prints_prompt_or_chat_text() {
    let sandbox = ferry();
    for format in ["text", "json", "markdown"] {
        let out = sandbox
            .run(&format!(
                "budget p.toml --chat chat.json --all --switches --format {format}"
            ))
            .out;

        assert!(out.contains("Tone"), "{out}");

        for text in ["hello", "secret", "one two"] {
            assert!(!out.contains(text), "{out}");
        }
    }

    let markdown = sandbox.run("budget p.toml --format markdown").out;
    assert!(
        markdown.contains("| Tone \\| \\<b\\>@\u{200b}all | 6 |"),
        "{markdown}"
    );
}

#[test]
fn limits_and_baselines_decide_the_status() {
    let sandbox = ferry();
    sandbox.write(
        "limited.toml",
        PRESET.replace("kind = \"folder\"", "kind = \"folder\"\nlimit = 5"),
    );
    sandbox.write(
        "slot.toml",
        "item = [{ id = 'a', text = 'Answer {q}.', slots = { q = { required = true } } }]",
    );
    sandbox.write("total.json", r#"{"used": 9}"#);
    sandbox.write("new.toml", PRESET.replace("Ferry", "New"));
    sandbox.write("one.json", sandbox.run("budget p.toml --json").out);
    sandbox.write(
        "cut.json",
        sandbox.run("budget p.toml --json --chat chat.json").out,
    );
    sandbox.write(
        "both.json",
        format!(
            "\u{feff}{}",
            sandbox.run("budget starter p.toml --json").out
        ),
    );
    sandbox.write(
        "p.toml",
        PRESET.replace("hello world", "hello wide blue world"),
    );
    let cases = [
        ("p.toml --max 11", 0, ""),
        (
            "p.toml --baseline total.json",
            1,
            "is 2, and 0 is allowed\n",
        ),
        (
            "slot.toml",
            1,
            "error: slot.toml: a: the slot {q} has no value",
        ),
        ("slot.toml --set q=", 0, ""),
        ("p.toml --max 10", 1, "1 over --max 10"),
        ("p.toml --context 25", 1, "6 tokens over the window"),
        (
            "p.toml --provider novelai --model kayra-v1",
            2,
            "--tokenizer FILE",
        ),
        (
            "p.toml limited.toml",
            1,
            "limited.toml: style/: it is 6 tokens, 1 over its limit of 5",
        ),
        ("p.toml --baseline one.json", 1, "[tone] +2"),
        ("p.toml --baseline one.json --allow-growth 2", 0, ""),
        (
            "p.toml --baseline one.json --allow-growth 20%",
            1,
            "is 2, and 1 is allowed",
        ),
        ("p.toml --baseline one.json --allow-growth 25%", 0, ""),
        (
            "p.toml --baseline cut.json --chat chat.json",
            1,
            "[tone] +2",
        ),
        (
            "./p.toml starter --baseline both.json",
            1,
            "./p.toml: its growth",
        ),
        (
            "starter new.toml --baseline both.json",
            0,
            "new.toml: it is not in the baseline",
        ),
        (
            "p.toml --baseline one.json --tokenizer cl100k --allow-growth 2",
            0,
            "counted with o200k_base",
        ),
        (
            "p.toml --baseline none.json",
            2,
            "none.json: cannot read it",
        ),
        (
            "p.toml --baseline chat.json",
            2,
            "chat.json: it is not what `budget --json` prints: missing field `used`",
        ),
        ("p.toml --baseline p.toml", 2, "p.toml:1:"),
        (
            "p.toml --baseline one.json --allow-growth much",
            2,
            "as in 50",
        ),
    ];

    for (flags, status, told) in cases {
        let outcome = sandbox.run(&format!("budget {flags}"));
        assert!(
            outcome.status == status && outcome.err.contains(told),
            "{flags}: {} {}",
            outcome.status,
            outcome.err
        );
        assert_eq!(outcome.out.is_empty(), status == 2, "{flags}");
    }

    let tree = sandbox.run("tree slot.toml");
    assert!(
        tree.status == 0 && tree.err.starts_with("warning: a: the slot"),
        "{}",
        tree.err
    );
}

#[test]
fn the_tokenizer_comes_from_the_flag_the_config_or_sillytavern() {
    let sandbox = ferry();
    let entries =
        "[models.'local-*']\ntokenizer = 'model'\n[models.broken]\ntokenizer = 'gone.json'";
    sandbox.write("config/promptree/config.toml", entries);
    sandbox.write(
        "config/promptree/model/tokenizer.json",
        [b"\xef\xbb\xbf", &fixture("tokenizers/tokenizer.json")[..]].concat(),
    );
    sandbox.write("st/data/default-user/settings.json", "{}");
    sandbox.write("kimi/tokenizer.model", fixture("tokenizers/bpe.model"));

    for name in ["llama.model", "gemma.model", "yi.model"] {
        sandbox.write(
            &format!("st/src/tokenizers/{name}"),
            fixture("tokenizers/bpe.model"),
        );
    }

    let cases = [
        ("--tokenizer tiny.model", "tiny.model", true),
        ("--tokenizer cl100k", "cl100k_base", false),
        ("--model local-7b", "tokenizer.json", true),
        (
            "--model local-7b --tokenizer o200k_base",
            "o200k_base",
            true,
        ),
        (
            "--model claude-opus-5 --tokenizer tiny.model",
            "tiny.model",
            false,
        ),
        ("--model Llama-2-7b --tavern st", "llama2", true),
        (
            "--model yi-34b --tavern st/data/default-user",
            "yi.model",
            false,
        ),
        ("--model unheard-of --tokenizer qwen3", "qwen3", true),
        ("--model deepseek-chat --tokenizer qwen3", "qwen3", false),
        ("--model unheard-of --tokenizer claude-3", "claude-3", false),
        ("--tokenizer kimi", "tokenizer.model", true),
        (
            "--model gemini-2.5-pro --provider gemini --tavern st",
            "gemma3",
            true,
        ),
        ("--tavern st --tokenizer gemma", "gemma.model", true),
    ];

    for (flags, tokenizer, exact) in cases {
        assert_holds(
            &budget(&sandbox, &format!("p.toml {flags}")),
            &json!({ "tokenizer": tokenizer, "exact": exact }),
            flags,
        );
    }

    sandbox.write("empty.model", "");
    sandbox.write("half.model", &fixture("tokenizers/bpe.model")[..999]);
    sandbox.write("other.json", "{}");
    let faults = [
        (
            "budget p.toml --tokenizer none",
            "none: there is no such file",
        ),
        (
            "budget p.toml --tokenizer empty.model",
            "empty.model: it is not",
        ),
        (
            "tree p.toml --tokenizer half.model",
            "half.model: it is not",
        ),
        (
            "render p.toml --tokenizer other.json",
            "other.json: it is not",
        ),
        ("budget p.toml --model broken", "gone.json: cannot read it"),
    ];

    for (line, told) in faults {
        let outcome = sandbox.run(line);
        assert!(
            outcome.status == 2 && outcome.out.is_empty() && outcome.err.contains(told),
            "{line}: {}",
            outcome.err
        );
    }
}

#[test]
fn an_estimate_keeps_its_margin_in_cuts_and_limits() {
    let sandbox = ferry();
    sandbox.write("p.json", fixture("presets/plain.json"));
    sandbox.write(
        "limited.toml",
        PRESET.replace("id = \"tone\"", "id = \"tone\"\nlimit = 6"),
    );

    // The window leaves 80, of which the model's own tokenizer fills 79.
    let flags = "p.toml --chat chat.json --model unheard-of";
    let expected = json!({ "margin_percent": 10, "used": 69, "dropped_messages": 18 });
    assert_holds(&budget(&sandbox, flags), &expected, flags);

    let cases = [
        ("p.toml --chat chat.json", 0, "it keeps a margin of 10%"),
        ("p.toml --context 29", 0, "not with its margin of 10%"),
        ("p.toml --max 10", 0, ""),
        (
            "p.toml --max 9",
            1,
            "~1 over --max 9 with the estimate's margin of 10%",
        ),
        (
            "limited.toml",
            1,
            "1 over its limit of 6 with the estimate's margin",
        ),
        ("p.json --chat chat.json --context 450", 0, ""),
    ];
    for (flags, status, told) in cases {
        let outcome = sandbox.run(&format!("budget {flags} --model unheard-of"));
        assert!(
            outcome.status == status && outcome.err.contains(told),
            "{flags}: {}",
            outcome.err
        );

        let is_cut_as_tavern = flags.starts_with("p.json");
        assert_eq!(
            outcome.out.contains("Cuts and limits keep"),
            !is_cut_as_tavern,
            "{flags}"
        );
    }
}

#[test]
fn sillytaverns_cut_is_the_same_for_every_generation_of_claude() {
    let sandbox = ferry();
    sandbox.write("p.json", fixture("presets/plain.json"));
    let line = json!({ "role": "user", "content": "The committee discontinued the subsidy." });
    sandbox.write("long.json", json!(vec![line; 90]).to_string());

    let flags = "p.json --chat long.json --provider anthropic --context 800 --model";
    let [old, new] = ["claude-opus-4-5", "claude-opus-5"]
        .map(|model| budget(&sandbox, &format!("{flags} {model}")));
    assert!(old["dropped_messages"].as_u64() > Some(0));
    assert_eq!(old["dropped_messages"], new["dropped_messages"]);
    assert!(old["used"].as_u64() < new["used"].as_u64());
}

#[test]
fn a_baseline_is_compared_by_the_tokenizer_that_it_names() {
    let sandbox = ferry();
    sandbox.write(
        "grown.toml",
        PRESET.replace("hello world", "hello world again"),
    );
    // The first release counted each of these models so.
    let items = json!([{ "id": "tone", "tokens": 6 }]);
    let baseline = json!({ "tokenizer": "o200k_base", "used": 9, "other": 3, "items": items });
    sandbox.write("old.json", baseline.to_string());

    for model in ["claude-opus-5", "llama-3.3-70b", "gpt-5"] {
        let flags = format!("--baseline old.json --model {model}");
        let same = json!({ "baseline/tokenizer": "o200k_base", "baseline/growth": 0, "baseline/changes": [] });
        assert_holds(&budget(&sandbox, &format!("p.toml {flags}")), &same, &flags);

        let grown = sandbox.run(&format!("budget grown.toml {flags}"));
        assert!(
            grown.status == 1 && grown.err.contains("[tone] +"),
            "{flags}: {}",
            grown.err
        );
    }

    sandbox.write(
        "file.json",
        budget(&sandbox, "p.toml --tokenizer tiny.model").to_string(),
    );
    let outcome = sandbox.run("budget p.toml --baseline file.json");
    assert!(
        outcome.err.contains("give that file with --tokenizer"),
        "{}",
        outcome.err
    );
}

/// The totals for Llama, Mistral and DeepSeek are those of their makers' packages.
#[test]
fn a_request_is_framed_as_its_model_frames_it() {
    let sandbox = ferry();
    let turns = [("user", "one"), ("assistant", "two"), ("user", "three")];
    let chat = turns.map(|(role, content)| json!({ "role": role, "content": content }));
    sandbox.write("three.json", json!(chat).to_string());

    let cases = [
        ("gpt-4o", 24),
        ("gpt-5", 23),
        ("llama-3.3-70b", 30),
        ("mistral-large-2411", 14),
        ("deepseek-v4-pro", 13),
    ];
    for (model, used) in cases {
        let flags = format!("p.toml --chat three.json --model {model}");
        assert_holds(
            &budget(&sandbox, &flags),
            &json!({ "used": used, "exact": true }),
            &flags,
        );
    }
}

#[test]
fn sillytaverns_gemma_file_moves_the_cut_and_counts_nothing() {
    let sandbox = ferry();
    sandbox.write("p.json", fixture("presets/plain.json"));
    sandbox.write("st/data/default-user/settings.json", "{}");
    let flags =
        "p.json --tavern st --chat chat.json --provider gemini --model gemini-2.5-pro --context";
    let [roomy, tight] = [9000, 450].map(|window| budget(&sandbox, &format!("{flags} {window}")));
    sandbox.write(
        "st/src/tokenizers/gemma.model",
        fixture("tokenizers/bpe.model"),
    );

    assert_eq!(budget(&sandbox, &format!("{flags} 9000")), roomy);
    assert!(
        budget(&sandbox, &format!("{flags} 450"))["dropped_messages"].as_u64()
            > tight["dropped_messages"].as_u64()
    );
}

#[test]
fn the_app_costs_a_switch_again_after_each_edit() {
    let sandbox = ferry();
    let mut terminal = Terminal::start(&sandbox, (80, 24), &["p.toml", "--chat", "chat.json"]);
    terminal
        .wait_for(" +7 ")
        .press("jj")
        .wait_for("it would add 7 tokens")
        .wait_for("push out 2 messages");
    terminal.press("\r four").wait_for(" +8 ");
}
