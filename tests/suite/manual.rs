//! The examples in the README and the manual, each page in a folder of its own.
//!
//! No command may be refused as bad usage, a `console` block shows what is really printed, and each TOML block opens.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::sandbox::{BINARY, Sandbox};

/// The files that examples name, and the fixture that plays each.
const CAST: [(&str, &str); 17] = [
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
const PROPS: [(&str, &str); 6] = [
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

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn pages() -> Vec<PathBuf> {
    let manual = root()
        .join("docs")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    manual
        .filter(|path| path.extension().is_some_and(|end| end == "md"))
        .chain([root().join("README.md")])
        .collect()
}

/// What it printed on both streams.
fn shell(sandbox: &Sandbox, line: &str) -> String {
    let script = format!(
        "promptree() {{ '{BINARY}' \"$@\"; }}\nexec 2>&1\n{}",
        line.replace(" --watch", "")
    );
    let mut command = Command::new("sh");
    let output = command
        .args(["-c", &script])
        .current_dir(sandbox.path(""))
        .env_clear()
        .envs(sandbox.environment())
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

fn open_toml(sandbox: &Sandbox, text: &str) {
    let name = text
        .strip_prefix("# ")
        .and_then(|rest| rest.split([';', '\n']).next())
        .filter(|name| name.ends_with(".toml"));
    let has = |start: &str| text.lines().any(|line| line.starts_with(start));
    let settings = match name {
        _ if has("[styles]") => "config/promptree/themes/default.toml",
        _ if has("[models.") || name == Some("<config>/config.toml") => {
            "config/promptree/config.toml"
        }
        name => {
            let name = name.unwrap_or("example.toml");
            sandbox.write(name, text);
            return drop(shell(sandbox, &format!("promptree tree {name}")));
        }
    };
    shell(&Sandbox::with(&[(settings, text)]), "promptree");
}

/// The block as it should read.
fn run_block(sandbox: &Sandbox, block: &str) -> String {
    let (language, text) = block.split_once('\n').unwrap();
    let commands = text.lines().map(|line| {
        line.strip_prefix("$ ")
            .filter(|_| language != "sh")
            .or((language == "sh").then_some(line))
    });
    let commands = commands
        .flatten()
        .filter(|line| line.starts_with("promptree") || line.contains("| promptree "));
    let transcript: String = commands
        .map(|line| format!("$ {line}\n{}", shell(sandbox, line)))
        .collect();
    match language {
        "console" => return format!("console\n{transcript}"),
        "toml" => open_toml(sandbox, text),
        _ => {}
    }
    block.to_owned()
}

#[test]
fn every_example_runs() {
    for page in pages() {
        let (sandbox, text) = (Sandbox::with(&PROPS), fs::read_to_string(&page).unwrap());
        CAST.iter().for_each(|(name, fixture)| {
            sandbox.write(
                name,
                fs::read(root().join("tests/fixtures").join(fixture)).unwrap(),
            )
        });
        if text.contains("Ferry.png") {
            shell(&sandbox, "promptree convert Ferry.tai.json Ferry.png");
        }
        let part = |(index, part): (usize, &str)| {
            if index % 2 == 1 {
                run_block(&sandbox, part)
            } else {
                part.to_owned()
            }
        };
        let wanted = text
            .split("```")
            .enumerate()
            .map(part)
            .collect::<Vec<_>>()
            .join("```");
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
    let readme = fs::read_to_string(root().join("README.md")).unwrap();
    for page in pages() {
        let (text, name) = (
            fs::read_to_string(&page).unwrap(),
            page.file_name().unwrap().to_string_lossy(),
        );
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
