//! Input that is far past what anyone brings gets an answer that names the limit and the item.

use super::sandbox::Sandbox;

#[test]
fn each_limit_is_named() {
    let item = |syntax: &str, keys: &str| {
        format!(
            "syntax = '{syntax}'\nitem = [{{ id = 'bad', {keys} }}, {{ id = 'good', text = 'Fine.' }}]"
        )
    };
    let macros = |text: String| item("sillytavern", &format!("text = '{text}'"));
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
        assert_eq!(
            (outcome.status, outcome.err.contains(message)),
            (status, true),
            "{message}: {:.300}",
            outcome.err
        );
        assert_eq!(
            (
                outcome.out.contains("Fine."),
                outcome.out.contains("hidden")
            ),
            (status == 0, false),
            "{message}"
        );
    }
}
