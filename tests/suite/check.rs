//! `check` and `variables`.

use serde_json::json;

use super::fixtures::{entries, fixture, repository_path};
use super::sandbox::Sandbox;

/// A sandbox with one of the fixture presets as `p.json`.
fn with_preset(name: &str) -> Sandbox {
    let sandbox = Sandbox::with(&[]);
    sandbox.write("p.json", fixture(&format!("presets/{name}")));
    sandbox
}

/// Each problem as its severity, code and item, but for the hint that the fixtures' model is retired.
fn problems(sandbox: &Sandbox, flags: &str) -> Vec<String> {
    let listed = sandbox.json(&format!("check p.json --json {flags}"));

    let mut lines = Vec::new();
    for problem in listed["problems"].as_array().unwrap() {
        if problem["code"] == "model-retires" {
            continue;
        }
        let words = ["severity", "code", "item"].map(|key| problem[key].as_str().unwrap_or("-"));
        lines.push(words.join(" "));
    }
    lines
}

#[test]
fn each_mistake_is_found_at_its_item() {
    let mistakes = [
        "error regex-invalid -",
        "error missing-brace braces",
        "error missing-brace braces",
        "warning variable-never-set never-set",
        "warning variable-read-early early",
        "warning variable-setters-off off-reader",
        "warning unknown-macro unknown",
        "warning unclosed-tag tag",
        "hint variable-never-read setter",
    ];
    let cases: [(&str, &[&str]); 5] = [
        ("mistakes.json", &mistakes),
        ("plain.json", &[]),
        ("duplicate-id.json", &["error duplicate-id style#2"]),
        (
            "dangling-and-unlisted.json",
            &["warning dangling-entry gone"],
        ),
        ("custom-system-prompt.json", &["warning never-sent style"]),
    ];

    for (name, expected) in cases {
        assert_eq!(problems(&with_preset(name), ""), expected, "{name}");
    }
}

#[test]
fn our_presets_are_clean() {
    for path in entries(&repository_path("presets")) {
        let name = path.to_str().unwrap();
        if !name.ends_with(".toml") {
            continue;
        }

        let outcome =
            Sandbox::with(&[]).run(&format!("check {} --strict", shell_words::quote(name)));
        assert_eq!(
            (outcome.status, &*outcome.err),
            (0, ""),
            "{name}: {}",
            outcome.out
        );
    }
}

#[test]
fn the_status_and_the_text_follow_the_flags() {
    let sandbox = with_preset("mistakes.json");
    let cases = [
        (
            "",
            1,
            "Braces [braces] 1:7: {user} lacks a brace; write {{user}}\n",
        ),
        (
            "",
            1,
            "3 errors, 5 warnings; 2 hints (--hints); --fix mends 2\n",
        ),
        ("--hints", 1, "hint variable-never-read\n"),
        (
            "--ignore regex-invalid,missing-brace",
            0,
            "0 errors, 5 warnings",
        ),
        (
            "--ignore regex-invalid,missing-brace --strict",
            1,
            "0 errors, 5 warnings",
        ),
        ("--ignore missing-braces", 2, "did you mean missing-brace?"),
    ];

    for (flags, status, words) in cases {
        let outcome = sandbox.run(&format!("check p.json {flags}"));
        let told = if status == 2 {
            outcome.err
        } else {
            outcome.out
        };

        assert!(
            outcome.status == status && told.contains(words),
            "{flags}: {} {told}",
            outcome.status
        );
    }

    assert!(
        !sandbox
            .run("check p.json")
            .out
            .contains("variable-never-read")
    );
}

#[test]
fn a_fix_changes_only_the_mistakes_and_saves_where_the_text_lives() {
    let sandbox = with_preset("mistakes.json");
    let before = sandbox.read("p.json");
    sandbox.write("o/p/main.md", "Hello, {user}.\n");
    assert_eq!(sandbox.run("check p.json --fix").err, "fixed 3 problems\n");
    assert_eq!(
        sandbox.read("p.json"),
        before.replace("{user} and {{char}", "{{user}} and {{char}}")
    );
    assert_eq!(sandbox.read("o/p/main.md"), "Hello, {{user}}.\n");
}

#[test]
fn a_silenced_code_is_stored_and_taking_it_back_restores_the_file() {
    for (flags, left) in [
        ("missing-brace --item Braces", 7),
        ("missing-brace --item Main", 9),
        ("regex-invalid", 8),
    ] {
        let sandbox = with_preset("mistakes.json");
        let before = sandbox.read("p.json");
        sandbox.run(&format!("check p.json --silence {flags}"));
        assert_eq!(problems(&sandbox, "").len(), left, "{flags}");
        assert_eq!(
            sandbox
                .run("check p.json")
                .out
                .contains(&format!("; {} silenced", 9 - left)),
            left < 9
        );

        sandbox.run(&format!("check p.json --unsilence {flags}"));
        assert_eq!(sandbox.read("p.json"), before);
    }
}

#[test]
fn overrides_that_went_astray_are_named() {
    let sandbox = with_preset("plain.json");
    sandbox.write("o/p/gone.md", "x");
    sandbox.write("o/p/main.md", "Mine.");
    sandbox.write("o/p/.base/main.md", "An older text.");

    assert_eq!(
        problems(&sandbox, ""),
        ["warning override-unused -", "warning override-stale main"]
    );
}

#[test]
fn a_secret_is_named_and_never_printed() {
    let sandbox = with_preset("connection-fields.json");
    let file = sandbox.read_json("p.json");
    for flags in ["--hints --all", "--json"] {
        let outcome = sandbox.run(&format!("check p.json {flags}"));
        for key in ["proxy_password", "reverse_proxy", "custom_url"] {
            let told = format!("{}{}", outcome.out, outcome.err);
            assert!(
                told.contains(key) && !told.contains(file[key].as_str().unwrap()),
                "{told}"
            );
        }
    }
}

#[test]
fn a_key_is_found_once_wherever_the_file_holds_it() {
    let sandbox = with_preset("plain.json");
    let key = "sk-0123456789abcdefghijk";
    let mut file = sandbox.read_json("p.json");
    file["prompts"][0]["content"] = key.into();
    file["extensions"] = json!({ "other": { "content": format!("fetch('{key}2')") } });
    sandbox.write("p.json", format!("{file:#}"));

    assert_eq!(
        problems(&sandbox, ""),
        ["warning secret -", "warning secret main"]
    );
    assert!(!sandbox.run("check p.json --all").out.contains("sk-"));

    sandbox.write(
        "o/p/main.md",
        "An override hides it, and the file still holds it.",
    );

    assert_eq!(
        problems(&sandbox, ""),
        ["warning secret -", "warning secret -"]
    );
}

#[test]
fn variables_are_listed_and_renamed() {
    let sandbox = with_preset("mistakes.json");
    let before = sandbox.read("p.json");
    assert_eq!(
        sandbox.run("variables p.json pace").out,
        "read   Early:1   no value\nset    Setter:1  \"slow\"\n"
    );

    let listed = sandbox.json("variables p.json tone --json");
    assert_eq!(
        listed["variables"][0]["uses"][1],
        json!({ "operation": "set", "item": "off-setter", "line": 1, "source": "Off-setter", "ran": false, "value": null })
    );

    for (line, status) in [
        ("fog", 2),
        ("pace --global", 2),
        ("pace --rename tone", 1),
        ("pace --rename a::b", 1),
    ] {
        assert_eq!(
            sandbox.run(&format!("variables p.json {line}")).status,
            status,
            "{line}"
        );
    }

    assert_eq!(
        sandbox.run("variables p.json pace --rename speed").err,
        "renamed in 2 places\n"
    );
    assert_eq!(sandbox.read("p.json"), before.replace("::pace", "::speed"));
}
