//! `budget` and `check` as a guard in CI: on several prompts, with limits and baselines, and never passing in silence.

use std::fs;

use serde_json::json;

use super::sandbox::Sandbox;

const CONFLICT: &str = "Be\n<<<<<<< HEAD\nbrief.\n=======\nkind.\n>>>>>>> topic\n";

/// So many different words, which no other `topic` shares.
pub fn words(topic: &str, count: usize) -> String {
    let words: Vec<String> = (0..count).map(|at| format!("{topic} {at}")).collect();
    words.join(" ")
}

fn preset(text: &str) -> String {
    format!("model = {{ name = 'gpt-4o' }}\n\n[[item]]\nid = 'a'\ntext = '''\n{text}'''\n")
}

fn rename(sandbox: &Sandbox, from: &str, to: &str) {
    fs::rename(sandbox.path(from), sandbox.path(to)).unwrap();
}

#[test]
#[rustfmt::skip]
fn a_joined_folder_says_what_it_does_not_do() {
    let sandbox = Sandbox::with(&[
        ("mixed/a.md", "A."),
        ("mixed/deep/b.j2", "B."),
        ("mixed/run.py", ""),
        ("none/b.j2", "B."),
        ("headed/a.md", "---\r\nname: A\r\n---\r\nA."),
        ("ruled/a.md", "---\nA rule, and then: words.\n---\nB."),
        ("numbered/2-a.md", "A."),
        ("numbered/10-b.md", "B."),
        ("pair/system.md", "A."),
        ("pair/user.md", "B."),
        ("moved/new.md", "A."),
        ("moved/.promptree.toml", "item = [{ id = 'old', file = 'old.md', limit = 1 }]"),
        ("slot/a.md", "Sum up\n{{text}}."),
        ("slot/.promptree.toml", "item = [{ id = 'a', file = 'a.md', slots = { text = { required = true } } }]"),
        ("merged/a.md", CONFLICT),
        ("meant/a.md", CONFLICT),
        ("meant/.promptree.toml", "ignore = ['merge-conflict']"),
        ("chat.json", r#"[{ "role": "user", "content": "Hello." }]"#),
    ]);

    sandbox.expect(&[
        ("budget mixed/", 0, "", "skipped deep/b.j2; --each takes"),
        ("budget mixed/", 0, "", "note: skipped in mixed, as no prompt files: run.py"),
        ("budget none/ --max 10", 1, "", "none holds no .md file, so nothing is counted"),
        ("check none/", 1, "error nothing-to-count", ""),
        ("render headed/", 0, "---\nname: A", "front matter is sent as text"),
        ("check ruled/ --strict", 0, "no errors", ""),
        ("render numbered/", 0, "B.\n\n[system]\nA.", "10-b.md is sent before 2-a.md"),
        ("render pair/", 0, "[system]\nB.", "user.md is sent as a system prompt"),
        ("budget ruled/ --chat chat.json", 0, "", "the chat is not sent"),
        ("budget moved/", 1, "", "sets a limit for old.md, which is not there"),
        ("check moved/", 1, "error limit-without-file", ""),
        ("render moved/", 0, "A.", "warning: .promptree.toml sets a limit"),
        ("budget slot/", 1, "", "{{text}} is sent as written; write {text}"),
        ("check slot/", 1, "error slot-not-in-text\n  a 2:1", ""),
        ("budget merged/", 1, "", "conflict markers"),
        ("check merged/", 1, "error merge-conflict\n  a 2:1", ""),
        ("render merged/", 0, "=======", "warning: a: git's conflict markers"),
        ("budget meant/", 0, "", ""),
    ]);
}

#[test]
#[rustfmt::skip]
fn each_preset_is_held_against_its_own_baseline() {
    let sandbox = Sandbox::with(&[]);
    for name in ["grows", "shrinks", "moves", "goes", "stays"] {
        sandbox.write(&format!("{name}.toml"), preset(&words(name, 40)));
    }
    let base = sandbox.succeed("budget grows.toml shrinks.toml moves.toml goes.toml stays.toml --json");
    sandbox.write("base.json", base);
    sandbox.write("one.json", sandbox.succeed("budget stays.toml --json"));
    sandbox.write("piped.json", sandbox.feed("budget - --json", &sandbox.read("stays.toml")).out);

    sandbox.write("grows.toml", preset(&words("grows", 41)));
    sandbox.write("shrinks.toml", preset(&words("shrinks", 10)));
    rename(&sandbox, "moves.toml", "moved.toml");
    sandbox.write("moved.toml", preset(&words("moves", 42)));
    rename(&sandbox, "goes.toml", "comes.toml");
    sandbox.write("comes.toml", preset(&words("comes", 40)));

    let line = "budget grows.toml shrinks.toml moved.toml comes.toml --baseline base.json";
    let report = sandbox.run(line).out;
    assert!(report.lines().next().unwrap().ends_with("tokens · 2 fail"), "{report}");
    sandbox.expect(&[
        (line, 1, "2 grew, 1 shrank, 1 new, 1 removed, 1 renamed.", "error: grows.toml: its growth"),
        (line, 1, "renamed from moves.toml", "error: moved.toml: its growth"),
        (&format!("{line} --json"), 1, r#""renamed_from": "moves.toml""#, "removed since the baseline: goes.toml\n"),
        (&format!("{line} --allow-growth 10%"), 0, "all pass", "comes.toml: it is not in the baseline"),
        (&format!("{line} --format markdown"), 1, "- **Fails:** grows.toml", ""),
        (&format!("{line} --format github"), 1, "\n::error file=grows.toml,title=promptree budget::its growth", ""),
        ("budget comes.toml --baseline base.json", 0, "", "it is not in the baseline"),
        ("budget shrinks.toml --baseline one.json", 1, "", "one.json: this baseline is of stays.toml"),
        ("budget stays.toml --baseline piped.json", 0, "", ""),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_limits_file_gives_ceilings_by_pattern() {
    let sandbox = Sandbox::with(&[
        ("p/small.toml", &preset("Hello.")),
        ("p/deep/large.toml", &preset(&words("large", 400))),
        ("joined/a.md", "A."),
    ]);
    let both = "budget p/small.toml p/deep/large.toml";
    let cases = [
        ("'*.toml' = '2k'", both, 0, ""),
        ("'*.toml' = '1k'", both, 1, "over the limit of 1,000 for \"*.toml\""),
        ("'*.toml' = 100\n'p/deep/' = '2k'", both, 0, ""),
        ("'p/deep/' = '2k'\n'*.toml' = 100", both, 1, "p/deep/large.toml: it is"),
        ("'p/*.toml' = 100", both, 0, ""),
        ("'p/**' = ['2k', '$0.001']", both, 1, "to send, over the limit of $0.001"),
        ("'p/**' = '$0.01'", both, 0, ""),
        ("'p/**' = '$0.01'", "budget p/small.toml --model unheard-of", 1, "no price is known"),
        ("'large.toml' = 1", "budget p/small.toml", 0, ""),
        ("'p/**' = '2k'\n'old.toml' = 1", both, 1, "promptree-limits.toml:3: the limit for \"old.toml\" matches no file"),
        ("'joined/' = 1", "budget joined/", 1, "over the limit of 1"),
        ("'joined/*.md' = 99", "budget joined/", 1, "not counted by itself; give --each"),
        ("'*.toml' = 1", "budget starter", 0, ""),
        ("'*.toml' = 'much'", both, 2, "promptree-limits.toml:2:12: \"*.toml\": write it in tokens"),
        ("small.toml = 5", both, 2, "in quotes"),
        ("", both, 2, "it sets no limit"),
        ("'*.toml' = '2k'", "budget p/small.toml --limits none.toml", 2, "none.toml: cannot read it"),
        ("'*.toml' = '2k'", "budget p/deep/large.toml --max 0.001usd", 1, "over --max $0.001"),
    ];

    for (limits, line, status, told) in cases {
        sandbox.write("promptree-limits.toml", format!("[limits]\n{limits}\n"));
        sandbox.expect(&[(line, status, "", told)]);
    }
}

#[test]
#[rustfmt::skip]
fn check_names_the_file_and_the_line() {
    let sandbox = Sandbox::with(&[
        ("p/a, b.md", CONFLICT),
        ("inline.toml", &preset(CONFLICT)),
        ("good.toml", &preset("Hello.")),
    ]);

    let report = sandbox.json("check p/ inline.toml good.toml --json");
    let mut places = Vec::new();
    for problem in report["problems"].as_array().unwrap() {
        if problem["severity"] == "error" {
            places.push(json!([problem["file"], problem["file_line"], problem["line"]]));
        }
    }
    assert_eq!(places, [json!(["p/a, b.md", 2, 2]), json!(["inline.toml", 7, 2])]);

    sandbox.expect(&[
        ("check good.toml inline.toml", 1, "2 prompts · 1 error", ""),
        ("check good.toml inline.toml", 1, "\n  inline.toml:7: git's", ""),
        ("check p/ --format github", 1, "\n::error file=p/a%2C b.md,line=2,title=merge-conflict::git's", ""),
        ("check good.toml none.toml", 2, "", "none.toml"),
        ("check good.toml inline.toml --silence secret", 2, "", "one preset at a time"),
    ]);
}
