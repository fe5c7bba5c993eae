//! `diff` and `upgrade`, on files.

use serde_json::{Value, json};

use super::sandbox::{BINARY, Sandbox};

const PLAIN: &str = include_str!("../fixtures/presets/plain.json");
const COMMENTED: &str = include_str!("../fixtures/presets/commented.toml");
const UPGRADE: &str = "upgrade mine.json --from old.json --to new.json -o out.json";

fn plain(change: impl Fn(&mut Value)) -> String {
    let mut preset = serde_json::from_str(PLAIN).unwrap();
    change(&mut preset);
    format!("{preset:#}")
}

/// I changed a switch, a text and my connection. The author changed that text and its id, a setting and the proxy.
fn versions() -> Sandbox {
    let mine = plain(|preset| {
        preset["prompts"][1]["content"] = "Use short sentences, please.".into();
        preset["prompt_order"][0]["order"][0]["enabled"] = false.into();
        preset["proxy_password"] = "hunter2".into();
        preset["min_p"] = json!(0.1);
    });
    let new = plain(|preset| {
        preset["prompts"][1]["content"] = "Write short sentences.".into();
        preset["temperature"] = json!(1);
        preset["top_a"] = json!(0.2);
        preset["reverse_proxy"] = "https://author.example".into();
    });
    let clash = PLAIN.replace("short sentences.", "short sentences!");
    let stranger = "format = 1\n[[item]]\nid = 'x'\ntext = 'Other words.'";
    let new = new.replace("\"style\"", "\"fresh-id\"");
    Sandbox::with(&[
        ("old.json", PLAIN),
        ("mine.json", &mine),
        ("new.json", &new),
        ("clash.json", &clash),
        ("other.toml", stranger),
    ])
}

#[test]
fn each_command_prints_its_result_and_status() {
    let cases = [
        (
            "diff old.json old.json --exit-code",
            0,
            "No differences · tokens: 20 → 20 (+0)",
            "",
        ),
        (
            "diff old.json new.json",
            0,
            "[-Use-]{+Write+} short sentences.",
            "",
        ),
        (
            "diff old.json new.json --exit-code",
            1,
            "Temperature: 0.9 → 1",
            "",
        ),
        (
            "diff old.json mine.json",
            0,
            "proxy_password: (not set) → (hidden)",
            "",
        ),
        (
            "diff old.json mine.json --summary",
            0,
            "~ Main  switched · -9 tokens · main",
            "",
        ),
        (
            "diff old.json mine.json --rendered",
            0,
            "- Tell a calm story.",
            "",
        ),
        (
            "diff old.json new.json --rendered",
            0,
            "temperature: 0.9 → 1",
            "",
        ),
        ("diff old.json other.toml", 0, "+ Other words.", ""),
        ("diff old.json missing.json", 2, "", "missing.json"),
        (
            UPGRADE,
            1,
            "Merged from both sides\n  The text of \"Style\"",
            "1 conflict",
        ),
        (
            "upgrade mine.json --to clash.json -o out.json",
            0,
            "yours  | Use short sentences, please.\n    theirs | Use",
            "",
        ),
        (
            "upgrade mine.json --from old.json --to clash.json -o out.json",
            1,
            "theirs | Use short sentences!",
            "1 conflict",
        ),
        (
            "upgrade mine.json --to new.json -o old.json",
            2,
            "",
            "--force",
        ),
        (
            "upgrade mine.json --to clash.json -o old.json --force",
            0,
            "Wrote old.json",
            "",
        ),
        (
            "upgrade mine.json --to new.json -o ./mine.json --force",
            2,
            "",
            "never changes a file that it reads",
        ),
        (
            "upgrade mine.json --to new.json -o out.txt",
            2,
            "",
            "names no kind of preset",
        ),
        (
            "upgrade other.toml --to new.json -o out.json",
            1,
            "",
            "almost nothing in common",
        ),
        (
            "upgrade other.toml --to new.json -o out.toml --allow-unrelated",
            0,
            "\"x\": your own",
            "almost nothing in common",
        ),
    ];

    for (line, status, out, err) in cases {
        let sandbox = versions();
        let inputs = || ["mine.json", "new.json"].map(|name| sandbox.read(name));
        let before = inputs();
        let outcome = sandbox.run(line);
        let all = format!("{line}\n{}{}", outcome.out, outcome.err);

        assert!(
            outcome.status == status && outcome.out.contains(out) && outcome.err.contains(err),
            "{all}"
        );
        assert!(
            !all.contains("hunter2") && !all.contains("author.example"),
            "{all}"
        );
        assert_eq!(inputs(), before, "{line}");
    }
}

#[test]
fn scripts_that_a_new_name_stops_are_named_and_can_be_assumed_allowed() {
    let scripted = plain(|preset| {
        preset["extensions"] = json!({ "regex_scripts": [{
            "id": "loud", "scriptName": "Loud", "findRegex": "ferry", "replaceString": "BOAT",
            "placement": [1], "promptOnly": true,
        }] });
    });
    let allowed =
        json!({ "extension_settings": { "preset_allowed_regex": { "openai": ["mine"] } } });
    let sandbox = Sandbox::with(&[
        ("old.json", &scripted),
        ("mine.json", &scripted),
        ("new.json", &scripted.replace("calm", "wild")),
        ("chat.json", r#"[{"role": "user", "content": "ferry"}]"#),
        ("user/settings.json", &allowed.to_string()),
    ]);
    let notes = sandbox.json(&format!("{UPGRADE} --json"))["notes"].to_string();
    assert!(notes.contains("1 regex script will not run"), "{notes}");

    for (preset, runs) in [
        ("mine.json", true),
        ("out.json", false),
        ("out.json --allow-scripts", true),
    ] {
        let body = sandbox.json(&format!(
            "render {preset} --tavern user --chat chat.json --format json"
        ));
        assert_eq!(body.to_string().contains("BOAT"), runs, "{preset}");
    }
}

#[test]
fn the_result_has_both_sides_changes_and_my_connection_alone() {
    let sandbox = versions();
    assert_eq!(
        sandbox.json(&format!("{UPGRADE} --json"))["conflicts"],
        json!([{ "item": null, "subject": "The key reverse_proxy", "mine": null, "theirs": "(hidden)" }])
    );

    let out = sandbox.read_json("out.json");
    let keys = [
        "temperature",
        "min_p",
        "top_a",
        "proxy_password",
        "reverse_proxy",
    ];

    assert_eq!(
        json!(keys.map(|key| &out[key])),
        json!([1, 0.1, 0.2, "hunter2", null])
    );

    let diff = sandbox.json("diff new.json out.json --json");
    let items: Vec<_> = diff["items"]
        .as_array()
        .unwrap()
        .iter()
        .map(|item| json!([item["id"], item["fields"][0]["new"]]))
        .collect();

    assert_eq!(
        items,
        [
            json!(["main", "off"]),
            json!(["fresh-id", "Write short sentences, please."])
        ]
    );
}

#[test]
fn where_one_side_changed_nothing_the_result_is_the_others_file() {
    let toml = COMMENTED.replace("One line.\"", "Two lines.\" # now longer");
    for (ending, old, changed) in [
        ("json", PLAIN, versions().read("mine.json")),
        ("toml", COMMENTED, toml),
    ] {
        let sandbox = Sandbox::with(&[
            (&format!("a.{ending}"), old),
            (&format!("b.{ending}"), &changed),
        ]);

        for (mine, new) in [("a", "b"), ("b", "a")] {
            sandbox.run(&format!(
                "upgrade {mine}.{ending} --from a.{ending} --to {new}.{ending} -o {mine}2.{ending}"
            ));
            assert_eq!(sandbox.read(&format!("{mine}2.{ending}")), changed);
        }
    }
}

#[test]
fn a_list_that_the_model_does_not_hold_is_compared_and_carried() {
    let [none, empty, a, b] = [Value::Null, json!([]), json!(["A"]), json!(["B"])];
    let cases = [
        ([&none, &a, &none], &a, 0),
        ([&empty, &a, &empty], &a, 0),
        ([&none, &empty, &b], &b, 0),
        ([&empty, &a, &b], &a, 1),
    ];

    for (lists, kept, status) in cases {
        let [old, mine, new] = lists.map(|list| {
            plain(|preset| {
                if list.is_array() {
                    preset["add_on_list"] = list.clone();
                }
            })
        });
        let sandbox = Sandbox::with(&[
            ("old.json", &old),
            ("mine.json", &mine),
            ("new.json", &new.replace("calm", "wild")),
        ]);

        assert_eq!(
            sandbox
                .run("diff old.json mine.json")
                .out
                .contains("→ [\"A\"]"),
            *lists[1] == a,
            "{lists:?}"
        );
        assert_eq!(sandbox.run(UPGRADE).status, status, "{lists:?}");
        assert_eq!(sandbox.read_json("out.json")["add_on_list"], *kept);
    }
}

#[test]
fn a_key_is_carried_over_and_never_printed() {
    let holding = |word: &str| {
        plain(|preset| {
            let key = format!("sk-0123456789abcdefghij{word}");
            preset["prompts"][1]["content"] = format!("Use {key}. {{{{setvar::x::{key}}}}}").into();
            preset["note"] = key.into();
            preset["accessToken"] = word.into();
        })
    };
    let sandbox = Sandbox::with(&[
        ("old.json", PLAIN),
        ("mine.json", &holding("FAKE1")),
        ("new.json", &holding("FAKE2")),
    ]);
    let lines = [
        "diff old.json mine.json",
        "diff mine.json new.json",
        "diff old.json mine.json --rendered",
        "variables mine.json",
        "upgrade mine.json --to new.json -o other.json --force",
        &format!("{UPGRADE} --force"),
    ];

    for line in lines {
        for flag in ["", "--json"] {
            let out = sandbox.run(&format!("{line} {flag}")).out;
            assert!(
                out.contains("(hidden)") && !out.contains("FAKE"),
                "{line} {flag}\n{out}"
            );
        }
    }

    assert_eq!(sandbox.read("out.json").matches("FAKE1").count(), 4);
}

#[test]
fn comments_of_both_sides_stay() {
    let [my_change, their_change] = [
        ("[roles]", "# Mine.\n[roles]"),
        ("until winter", "until spring"),
    ];
    let [mine, new] = [my_change, their_change].map(|(from, to)| COMMENTED.replace(from, to));
    let sandbox = Sandbox::with(&[
        ("old.toml", COMMENTED),
        ("mine.toml", &mine),
        ("new.toml", &new),
    ]);
    sandbox.run(&UPGRADE.replace("json", "toml"));

    assert_eq!(
        sandbox.read("out.toml"),
        mine.replace(their_change.0, their_change.1)
    );
    assert!(
        sandbox
            .run("upgrade mine.toml --to new.toml -o other.toml")
            .out
            .contains("The comment # Mine.")
    );
}

#[test]
fn an_override_is_merged_into_a_folder_of_its_own() {
    let sandbox = versions();
    sandbox.write("o/old/style.md", "Use short sentences. Always.\n");
    assert_eq!(
        sandbox
            .run("upgrade old.json --from old.json --to new.json -o out.json")
            .status,
        0
    );
    assert_eq!(
        sandbox.read("o/out/fresh-id.md"),
        "Write short sentences. Always.\n"
    );
    assert_eq!(
        sandbox.read("o/out/.base/fresh-id.md"),
        "Write short sentences.\n"
    );
    assert_eq!(
        sandbox
            .run("upgrade old.json --from old.json --to new.json -o next/old.json")
            .status,
        2
    );

    // Versions of a TOML preset share a name, and so a folder.
    sandbox.write("old.toml", COMMENTED);
    sandbox.write("new.toml", COMMENTED.replace("One line", "Two lines"));
    sandbox.write("o/Ferry/terse.md", "One line. No more.\n");
    assert!(
        sandbox
            .run("upgrade old.toml --from old.toml --to new.toml -o next.toml")
            .out
            .contains("It is named \"next\"")
    );
    assert_eq!(
        sandbox.run("prompt show next.toml terse").out.trim(),
        "Two lines. No more."
    );
    assert_eq!(sandbox.read("o/Ferry/terse.md"), "One line. No more.\n");
}

#[test]
fn every_kind_is_compared_and_upgraded() {
    let cases = [
        [".toml"; 4],
        [".tai.json"; 4],
        [".png"; 4],
        ["/"; 4],
        [".json", ".toml", ".json", ".toml"],
        [".json", ".toml", ".json", ".json"],
        [".json", ".json", ".json", "/"],
        [".json", ".json", ".tai.json", ".toml"],
    ];

    for endings @ [old, mine, new, out] in cases {
        let sandbox = versions();
        for (name, ending) in [("old", old), ("mine", mine), ("new", new)] {
            assert_eq!(
                sandbox
                    .run(&format!("convert {name}.json k/{name}{ending}"))
                    .status,
                0
            );
        }

        let outcome = sandbox.run(&format!(
            "upgrade k/mine{mine} --from k/old{old} --to k/new{new} -o out{out}"
        ));
        let request = sandbox.run(&format!("render out{out}")).out;

        assert!(
            request.contains("Write short sentences, please.") && !request.contains("calm"),
            "{endings:?}\n{request}{}",
            outcome.err
        );
    }

    for ending in [".toml", "/"] {
        let sandbox = versions();
        sandbox.run(&format!("convert mine.json same{ending}"));
        let outcome = sandbox.run(&format!("diff mine.json same{ending} --exit-code"));
        assert_eq!(outcome.status, 0, "{}", outcome.out);
    }
}

#[test]
fn a_folder_keeps_the_names_of_its_files() {
    let sandbox = Sandbox::with(&[
        ("old/a.md", "one two three\n"),
        ("mine/a.md", "ONE two three\n"),
        ("mine/c.md", "Mine.\n"),
        ("new/a.md", "one two THREE\n"),
        ("new/b.md", "Theirs.\n"),
    ]);
    let upgrade = |out: &str| {
        sandbox
            .run(&format!(
                "upgrade mine --from old --to new --force -o {out}"
            ))
            .status
    };

    assert_eq!(
        ["out/", "mine/", "new/inner/", "./"].map(upgrade),
        [0, 2, 2, 2]
    );
    assert_eq!(
        ["a", "b", "c"].map(|name| sandbox.read(&format!("out/{name}.md"))),
        ["ONE two THREE\n", "Theirs.\n", "Mine.\n"]
    );
    assert_eq!(sandbox.path("out").read_dir().unwrap().count(), 3);
}

#[test]
fn git_diff_can_use_it() {
    let sandbox = Sandbox::with(&[
        ("p.json", PLAIN),
        (".gitattributes", "*.json diff=promptree\n"),
    ]);
    let git = |arguments: &[&str]| {
        let output = sandbox.program("git").args(arguments).output().unwrap();
        assert!(output.status.success(), "{output:?}");

        String::from_utf8(output.stdout).unwrap()
    };
    git(&["init"]);
    git(&[
        "config",
        "diff.promptree.command",
        &format!("{} diff --git", shell_words::quote(BINARY)),
    ]);
    git(&["add", "p.json"]);

    assert!(git(&["diff", "--cached"]).contains("+ Tell a calm story."));

    for (text, shown) in [
        (
            PLAIN.replace("calm", "wild"),
            "Tell a [-calm-]{+wild+} story.",
        ),
        ("{".to_owned(), "Compared by line, since p.json:1"),
        (
            format!("<<<<<<< HEAD\n{PLAIN}"),
            "@@ -1,3 +1,4 @@\n+<<<<<<< HEAD\n {\n",
        ),
        (
            "{ \"proxy_password\": \"hunter2\",".to_owned(),
            "+{ \"proxy_password\": \"\",\n\\ No newline",
        ),
        ("\0".to_owned(), "Not compared: p.json:1"),
    ] {
        sandbox.write("p.json", text);
        assert!(git(&["diff"]).contains(shown), "{}", git(&["diff"]));
    }
}
