//! Counts-only mode, over every command that the help lists.

use std::fs;
use std::path::Path;

use super::sandbox::Sandbox;

const SCENE: &str = "--card card.json --chat chat.jsonl --input zebra";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::with(&[("other.toml", "item = [{ id = 'main', text = 'No zebra.' }]")]);
    for file in Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/fixtures/private")
        .read_dir()
        .unwrap()
        .flatten()
    {
        sandbox.write(
            file.file_name().to_str().unwrap(),
            fs::read(file.path()).unwrap(),
        );
    }
    sandbox
}

fn commands(sandbox: &Sandbox, parent: &str) -> Vec<String> {
    let help = sandbox.run(&format!("{parent} --help")).out;
    let Some((_, listed)) = help.split_once("Commands:\n") else {
        return vec![parent.to_owned()];
    };
    let lines = listed
        .lines()
        .take_while(|line| !line.is_empty())
        .filter(|line| !line.starts_with("   "));
    let names = lines
        .filter_map(|line| line.split_whitespace().next())
        .filter(|name| *name != "help");
    names
        .flat_map(|name| commands(sandbox, &format!("{parent} {name}")))
        .collect()
}

fn shows_text(sandbox: &Sandbox, line: &str) -> bool {
    let outcome = sandbox.run(line);
    (outcome.out + &outcome.err)
        .to_lowercase()
        .contains("zebra")
}

#[test]
fn no_command_shows_a_text() {
    let arguments = [
        "",
        "preset.toml",
        "preset.toml --json",
        "preset.toml --hints --all",
        "preset.toml --format markdown",
        "preset.toml main",
        "preset.toml other.toml",
        "preset.toml out.json",
        "preset.toml --to other.toml -o out.toml",
        "card.json",
        "chat.jsonl",
        "chat.jsonl out.txt",
    ];
    let commands = commands(&sandbox(), "");
    assert!(commands.len() > 30, "{commands:?}");
    for command in commands {
        let sandbox = sandbox();
        for line in
            arguments.map(|arguments| format!("{command} {arguments} {SCENE} --counts-only"))
        {
            assert!(!shows_text(&sandbox, &line), "{line}");
        }
    }
}

#[test]
fn the_config_sets_the_mode_and_counts_still_come() {
    let sandbox = sandbox();
    let lines = ["render", "tree", "tree --json", "check"]
        .map(|command| format!("{command} preset.toml {SCENE}"));
    let used = sandbox.json(&lines[2])["used"].take();
    lines
        .iter()
        .for_each(|line| assert!(shows_text(&sandbox, line), "{line}"));
    sandbox.write("config/promptree/config.toml", "privacy.counts_only = true");
    lines
        .iter()
        .for_each(|line| assert!(!shows_text(&sandbox, line), "{line}"));
    assert_eq!(
        (
            sandbox.run(&lines[0]).status,
            sandbox.json(&lines[2])["used"].take()
        ),
        (1, used)
    );
}

#[test]
fn a_budget_and_a_cache_report_quote_nothing_even_in_their_warnings() {
    let sandbox = sandbox();
    for line in ["budget", "cache"].map(|command| format!("{command} preset.toml {SCENE}")) {
        assert!(
            !shows_text(&sandbox, &line) && sandbox.run(&line).err.contains("warning: found: "),
            "{line}"
        );
    }
}

#[test]
fn the_config_leaves_someone_out_of_every_chat() {
    let sandbox = sandbox();
    sandbox.write(
        "config/promptree/config.toml",
        "privacy.leave_out = ['ana', 'Absent']",
    );
    let outcome = sandbox.run("render preset.toml --chat chat.jsonl");
    assert!(
        outcome.out.contains("plain zebra")
            && !outcome.out.contains("Where")
            && !outcome.err.contains("Absent")
    );
}
