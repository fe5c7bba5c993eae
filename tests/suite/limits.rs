//! Input that is far past what anyone brings gets an answer that names the limit and the item.

use super::sandbox::Sandbox;

/// A preset whose first item has these keys, and whose second is harmless.
fn item(syntax: &str, keys: &str) -> String {
    format!(
        "syntax = '{syntax}'\nitem = [{{ id = 'bad', {keys} }}, {{ id = 'good', text = 'Fine.' }}]"
    )
}

fn macros(text: String) -> String {
    item("sillytavern", &format!("text = '{text}'"))
}

#[test]
fn each_limit_is_named() {
    let doubling =
        "{{setvar::x::ab}}".to_owned() + &"{{setvar::x::{{getvar::x}}{{getvar::x}}}}".repeat(60);
    let cases = [
        (
            "p.json",
            format!("{{\"prompts\":{}", "[".repeat(200_000)),
            2,
            "nested more than 128 deep",
        ),
        (
            "p.toml",
            format!("sillytavern.x = {}", "[".repeat(200_000)),
            2,
            "p.toml:1:",
        ),
        (
            "p.toml",
            macros(format!(
                "{}x{}",
                "{{reverse::".repeat(50_000),
                "}}".repeat(50_000)
            )),
            0,
            "100 deep",
        ),
        (
            "p.toml",
            macros("{{if a}}".repeat(50_000) + &"{{/if}}".repeat(50_000)),
            0,
            "100 deep",
        ),
        ("p.toml", macros("{{".repeat(500_000)), 0, ""),
        ("p.toml", macros(doubling), 0, "16 MB"),
        ("p.toml", macros(" ".repeat(1_500_000)), 0, ""),
        (
            "p.toml",
            item("plain", "text = 'x', when = [{ regex = '(a+)+$' }]"),
            0,
            "bad: /(a+)+$/ is left out of its rule: it ran out of time",
        ),
        (
            "p.toml",
            item("tavernai", "text = '<% for (;;); %>'"),
            0,
            "ran out of time",
        ),
        (
            "p.toml",
            item(
                "tavernai",
                "text = '<% for (;;) print(`spam`.repeat(999)) %>'",
            ),
            0,
            "16 MB",
        ),
        (
            "p.toml",
            item("plain", "file = '../secret.md'"),
            2,
            "outside the preset's folder",
        ),
        (
            "p.toml",
            item("plain", "text = '![[../secret.md]]'"),
            0,
            "bad: ![[../secret.md]] is sent as text: it is outside",
        ),
    ];

    for (name, text, status, message) in cases {
        let chat = format!(r#"[{{"role": "user", "content": "{}!"}}]"#, "a".repeat(60));
        let sandbox = Sandbox::with(&[
            (&format!("in/{name}"), &text),
            ("c.json", &chat),
            ("secret.md", "hidden"),
        ]);
        let outcome = sandbox.run(&format!("render in/{name} --chat c.json"));
        let context = format!("{message}: {:.300}", outcome.err);

        assert_eq!(outcome.status, status, "{context}");
        assert!(outcome.err.contains(message), "{context}");
        assert_eq!(outcome.out.contains("Fine."), status == 0, "{context}");
        assert!(!outcome.out.contains("hidden"), "{context}");
    }
}

#[test]
fn a_file_that_would_take_too_much_memory_is_refused_by_its_limit() {
    let sandbox = Sandbox::with(&[
        ("signs.toml", &"\n".repeat(4_000_001)),
        ("long.j2", &"a".repeat(17 << 20)),
        (
            "turns.prompty",
            &format!("---\nname: a\n---\n{}", "user:\na\n".repeat(100_001)),
        ),
        (
            "deep.yaml",
            &format!("a: {}{}", "[".repeat(70), "]".repeat(70)),
        ),
        (
            "long.toml",
            &macros("{{user}}".to_owned() + &"Some words. ".repeat(1_400_000)),
        ),
    ]);

    sandbox.expect(&[
        ("render signs.toml", 2, "", "4 million keys"),
        ("render long.j2", 1, "", "larger than 16 MB"),
        ("render turns.prompty", 1, "", "100000 messages"),
        ("render starter --vars deep.yaml", 2, "", "64 levels"),
        (
            "prompt show long.toml bad --expand",
            0,
            "{{user}}",
            "longer than 16 MB",
        ),
    ]);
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

#[test]
fn a_chain_of_lore_entries_is_followed_for_a_hundred_steps() {
    let entries = (0..150).map(|at| {
        let entry = serde_json::json!({ "uid": at, "key": [format!("k{at}x")], "content": format!("k{}x", at + 1), "position": 0 });
        (at.to_string(), entry)
    });
    let book = serde_json::json!({ "entries": serde_json::Map::from_iter(entries) });
    let preset =
        "item = [{ id = 'w', kind = 'worldInfoBefore' }, { id = 'c', kind = 'chatHistory' }]";
    let sandbox = Sandbox::with(&[("p.toml", preset), ("b.json", &book.to_string())]);

    let rendered = sandbox.run("render p.toml --lorebook b.json --input k0x");
    assert!(rendered.out.contains("k101x") && !rendered.out.contains("k102x"));
    assert!(
        rendered.err.contains("100 steps of recursion"),
        "{}",
        rendered.err
    );
}

#[test]
fn an_id_too_long_for_a_file_name_can_have_an_override() {
    let [first, second] = ["甲", "乙"].map(|last| "語".repeat(90) + last);
    let preset =
        format!("item = [{{ id = '{first}', text = 'A.' }}, {{ id = '{second}', text = 'B.' }}]");
    let sandbox = Sandbox::with(&[("p.toml", &preset)]);

    assert_eq!(
        sandbox
            .feed(&format!("prompt set p.toml {second}"), "Mine.")
            .status,
        0
    );
    assert_eq!(
        sandbox.succeed("render p.toml"),
        "[system]\nA.\n\n[system]\nMine.\n"
    );
}

#[test]
fn a_picture_is_no_chat_and_a_pin_to_a_removed_preset_says_so() {
    let sandbox = Sandbox::with(&[("p.toml", "format = 1"), ("c.jsonl", super::tavern::CHAT)]);
    sandbox.write("card.png", super::fixtures::fixture("cards/v2.png"));
    sandbox.succeed("chat pin c.jsonl p.toml");
    std::fs::remove_file(sandbox.path("p.toml")).unwrap();

    sandbox.expect(&[
        ("render starter --chat card.png", 2, "", "given with --card"),
        ("render --chat c.jsonl", 2, "", "chat unpin"),
    ]);
}
