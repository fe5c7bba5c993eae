//! Presets that are folders of markdown files.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::Value;

use super::sandbox::Sandbox;
use super::terminal::Terminal;

const FOLDER: [(&str, &str); 5] = [
    (
        "docs/b.md",
        "---\ntitle: B\n---\n<user>{{ name }} {x}</user>\n",
    ),
    ("docs/a/one.MD", "\u{feff}One\r\nline.\r\n"),
    ("docs/a.md", "A."),
    ("docs/.hidden/no.md", "Hidden."),
    ("docs/pictures/notes.txt", "Not markdown."),
];

fn item_ids(sandbox: &Sandbox, preset: &str) -> Vec<String> {
    let printed = sandbox.succeed(&format!("tree {preset} --json"));
    let tree: Value = serde_json::from_str(&printed).unwrap();
    let items = tree["items"].as_array().unwrap();
    items
        .iter()
        .map(|item| item["id"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn a_folder_opens_as_it_is() {
    let sandbox = Sandbox::with(&FOLDER);
    sandbox.write("secret.md", "Secret.");
    symlink("../secret.md", sandbox.path("docs/out.md")).unwrap();
    symlink("..", sandbox.path("docs/up")).unwrap();

    assert_eq!(item_ids(&sandbox, "docs"), ["a/", "a/one", "a", "b"]);

    let outcome = sandbox.run("render docs/");
    assert_eq!(
        outcome.out,
        format!(
            "[system]\nOne\nline.\n\n[system]\nA.\n\n[system]\n{}",
            FOLDER[0].1
        )
    );
    assert!(
        outcome.err.contains("out.md is left out"),
        "{}",
        outcome.err
    );
    assert!(!sandbox.path("docs/.promptree.toml").exists());
}

#[test]
fn a_sidecar_exists_only_while_it_says_something() {
    let sandbox = Sandbox::with(&FOLDER);
    sandbox.succeed("disable docs a/one");
    sandbox.write("docs/a/two.md", "Two.");
    fs::remove_file(sandbox.path("docs/b.md")).unwrap();

    assert_eq!(
        sandbox.succeed("render docs"),
        "[system]\nTwo.\n\n[system]\nA.\n"
    );

    sandbox.succeed("enable docs a/one");
    assert!(!sandbox.path("docs/.promptree.toml").exists());

    for (name, text) in &FOLDER[1..] {
        assert_eq!(sandbox.read(name), *text);
    }
}

#[test]
fn the_app_follows_a_folder_and_saves_to_its_files() {
    let sandbox = Sandbox::with(&[
        ("docs/a.md", "\u{feff}First\r\nline."),
        ("docs/z/last.md", "Last.\n"),
    ]);
    let mut app = Terminal::start(&sandbox, (120, 30), &["docs"]);
    app.wait_for("Last.");
    sandbox.write("docs/new/deep/later.md", "From outside.");
    app.wait_for("From outside.");
    fs::rename(
        sandbox.path("docs/new/deep/later.md"),
        sandbox.path("docs/new/deep/sooner.md"),
    )
    .unwrap();
    app.wait_for("sooner").press("rb\r\x13").wait_for("Saved.");

    assert_eq!(sandbox.read("docs/b.md"), "\u{feff}First\r\nline.");

    app.press("aFresh\r")
        .wait_for("Fresh.md")
        .press("Typed.\x13");
    app.wait_until("the new file", |_| {
        sandbox.read("docs/Fresh.md") == "Typed.\n"
    });
    app.wait_until("its place in the order", |_| {
        item_ids(&sandbox, "docs")[1] == "Fresh" && sandbox.path("docs/.promptree.toml").exists()
    });

    assert_eq!(
        item_ids(&sandbox, "docs"),
        [
            "b",
            "Fresh",
            "new",
            "new/deep",
            "new/deep/sooner",
            "z",
            "z/last"
        ]
    );
    assert!(!sandbox.path("docs/a.md").exists());
}
