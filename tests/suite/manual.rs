//! The examples in the README and the manual, each page in a folder of its own.
//!
//! No command may be refused as bad usage, a `console` block shows what is really printed, and each TOML block opens.

use std::fs;
use std::path::PathBuf;

use super::fixtures::{entries, fixture, repository_path};
use super::sandbox::{BINARY, Sandbox};
use super::server::{MockServer, whole_reply};

/// The files that examples name, and the fixture that stands in for each.
const EXAMPLE_FIXTURES: [(&str, &str); 17] = [
    ("Preset.json", "presets/plain.json"),
    ("Preset v4.json", "presets/plain.json"),
    ("Preset v5.json", "presets/two-spaces.json"),
    ("Mine.json", "presets/minified.json"),
    ("Ferry.json", "presets/mistakes.json"),
    ("Ferry.tai.json", "presets/ferry.tai.json"),
    ("app.toml", "presets/commented.toml"),
    ("mine.toml", "presets/commented.toml"),
    ("Mira.png", "cards/v2.png"),
    ("chat.jsonl", "private/chat.jsonl"),
    ("agnai.json", "chats/agnai.json"),
    ("nerdstash_v2.model", "tokenizers/bpe.model"),
    (
        "SillyTavern/OpenAI Settings/Preset.json",
        "presets/plain.json",
    ),
    (
        "SillyTavern/OpenAI Settings/Ferry.json",
        "presets/plain.json",
    ),
    ("SillyTavern/characters/Mira.png", "cards/v2.png"),
    ("SillyTavern/chats/Mira/talk.jsonl", "private/chat.jsonl"),
    ("SillyTavern/group chats/talk.jsonl", "private/chat.jsonl"),
];
/// The other files that examples name.
const EXAMPLE_TEXTS: [(&str, &str); 9] = [
    (
        "Harbour.json",
        r#"{"entries": {"3": {"uid": 3, "key": ["tide"], "content": "It turns."}}}"#,
    ),
    ("ask.prompty", "---\nname: Ask\n---\nuser:\n{{question}}"),
    ("values.yaml", "question: Why?"),
    ("SillyTavern/settings.json", "{}"),
    (
        "SillyTavern/groups/1.json",
        r#"{ "id": "1", "name": "Crew", "members": ["Mira.png"], "chats": ["talk"] }"#,
    ),
    ("prompts/agents/review.md", "Review the change."),
    ("ask.md", "Do {request}."),
    ("request.md", "Is it right?"),
    ("change.diff", "+1"),
];

fn pages() -> Vec<PathBuf> {
    let mut pages = entries(&repository_path("docs"));
    pages.retain(|path| path.extension().is_some_and(|end| end == "md"));
    pages.push(repository_path("README.md"));
    pages
}

/// Runs a line in a shell, and returns what it printed on both streams.
fn shell(sandbox: &Sandbox, line: &str) -> String {
    let script = format!(
        "promptree() {{ '{BINARY}' \"$@\"; }}\nexec 2>&1\n{}",
        line.replace(" --watch", "")
    );
    let output = sandbox
        .program("sh")
        .args(["-c", &script])
        .output()
        .unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();

    // The app reads all of its files before it finds that it has no terminal.
    assert!(
        matches!(output.status.code(), Some(0 | 1)) || printed.contains("needs a terminal"),
        "{line}\n{printed}"
    );
    printed.replace(&*sandbox.path("").to_string_lossy(), "")
}

/// An example that sends must name the manual's local server, and is run against a stand-in for that.
fn run_example(sandbox: &Sandbox, line: &str) -> String {
    const LOCAL: &str = "--url http://127.0.0.1:8080/v1";
    if !line.contains("promptree send") && !line.contains("promptree compare") {
        return shell(sandbox, line);
    }
    assert!(line.contains(LOCAL), "{line}");

    let server = MockServer::start();
    let line = line.replace(LOCAL, &format!("--url {}", server.url));
    let (printed, calls) = server.serve(&[&whole_reply("Ahoy.")], || shell(sandbox, &line));
    assert!(!calls.is_empty(), "{line}\n{printed}");
    printed
}

/// The file's name that a TOML block gives in its first comment.
fn file_name_of(text: &str) -> Option<&str> {
    let comment = text.strip_prefix("# ")?.split([';', '\n']).next()?;
    if comment.ends_with(".toml") {
        Some(comment)
    } else {
        None
    }
}

/// Opens a TOML block as a theme, a config, a file of limits or a preset.
fn open_toml(sandbox: &Sandbox, text: &str) {
    let name = file_name_of(text).unwrap_or("example.toml");
    let has_line = |start: &str| text.lines().any(|line| line.starts_with(start));

    if has_line("[styles]") {
        open_app_with("config/promptree/themes/default.toml", text);
    } else if has_line("[models.") || name == "<config>/config.toml" {
        open_app_with("config/promptree/config.toml", text);
    } else if has_line("[limits]") {
        sandbox.write(name, text);
        shell(sandbox, "promptree budget prompts/ --each");
    } else {
        sandbox.write(name, text);
        shell(sandbox, &format!("promptree tree {name}"));
    }
}

fn open_app_with(name: &str, text: &str) {
    shell(&Sandbox::with(&[(name, text)]), "promptree");
}

/// Runs a block's commands, and returns the block as it should read.
fn run_block(sandbox: &Sandbox, block: &str) -> String {
    let (language, text) = block.split_once('\n').unwrap();

    let mut transcript = String::new();
    for line in text.lines() {
        let command = match line.strip_prefix("$ ") {
            _ if language == "sh" => line,
            Some(command) => command,
            None => continue,
        };
        if command.starts_with("promptree") || command.contains("| promptree ") {
            transcript += &format!("$ {command}\n{}", run_example(sandbox, command));
        }
    }

    if language == "toml" {
        open_toml(sandbox, text);
    }
    if language == "console" {
        format!("console\n{transcript}")
    } else {
        block.to_owned()
    }
}

/// Runs a page's blocks, and returns the page as it should read.
fn run_page(text: &str) -> String {
    let sandbox = Sandbox::with(&EXAMPLE_TEXTS);
    for (name, source) in EXAMPLE_FIXTURES {
        sandbox.write(name, fixture(source));
    }
    if text.contains("Ferry.png") {
        shell(&sandbox, "promptree convert Ferry.tai.json Ferry.png");
    }

    let mut parts: Vec<String> = text.split("```").map(str::to_owned).collect();
    for block in parts.iter_mut().skip(1).step_by(2) {
        *block = run_block(&sandbox, block);
    }
    parts.join("```")
}

#[test]
fn every_example_runs() {
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let wanted = run_page(&text);

        if std::env::var_os("PROMPTREE_UPDATE_DOCS").is_some() {
            fs::write(&page, &wanted).unwrap();
        } else {
            assert!(
                text == wanted,
                "{} is out of date; run: PROMPTREE_UPDATE_DOCS=1 cargo test",
                page.display()
            );
        }
    }
}

#[test]
fn every_link_leads_to_a_file_and_every_page_is_listed() {
    let readme = fs::read_to_string(repository_path("README.md")).unwrap();
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        let name = page.file_name().unwrap().to_string_lossy();
        assert!(
            name == "README.md" || readme.contains(&format!("(docs/{name})")),
            "the README does not list {name}"
        );

        let targets = text
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split([')', '#']).next());

        for target in targets.filter(|target| !target.is_empty() && !target.contains("://")) {
            assert!(
                page.with_file_name(target).exists(),
                "{name} links to {target}"
            );
        }
    }
}
