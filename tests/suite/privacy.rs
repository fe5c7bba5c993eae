//! Counts-only mode, over every command that the help lists.

use super::sandbox::Sandbox;

const SCENE: &str = "--card card.json --chat chat.jsonl --input zebra";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::with(&[("other.toml", "item = [{ id = 'main', text = 'No zebra.' }]")]);
    sandbox.copy_fixtures("private");
    sandbox
}

/// The commands below `parent`, as the help lists them.
fn all_commands(sandbox: &Sandbox, parent: &str) -> Vec<String> {
    let help = sandbox.run(&format!("{parent} --help")).out;
    let Some((_, listed)) = help.split_once("Commands:\n") else {
        return vec![parent.to_owned()];
    };

    let mut commands = Vec::new();
    for line in listed.lines().take_while(|line| !line.is_empty()) {
        let continues_description = line.starts_with("   ");
        if let Some(name) = line.split_whitespace().next()
            && !continues_description
            && name != "help"
        {
            commands.extend(all_commands(sandbox, &format!("{parent} {name}")));
        }
    }
    commands
}

/// Every text in the fixtures holds the word "zebra".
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
    let commands = all_commands(&sandbox(), "");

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

    for line in &lines {
        assert!(shows_text(&sandbox, line), "{line}");
    }

    sandbox.write("config/promptree/config.toml", "privacy.counts_only = true");
    for line in &lines {
        assert!(!shows_text(&sandbox, line), "{line}");
    }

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
