//! What users stored with an earlier release still opens. `fixtures/stored/N` holds format N, and never changes.
#![cfg(target_os = "linux")]

use std::fs;

use super::fixtures::{entries, fixture};
use super::sandbox::Sandbox;
use super::terminal::Terminal;

fn stored(name: &str) -> Vec<u8> {
    fixture(&format!("stored/1/{name}"))
}

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::with(&[]);
    let places = [
        ("preset.toml", "preset.toml"),
        ("preset.json", "preset.json"),
        ("override.md", "o/preset/main.md"),
        ("config.toml", "config/promptree/config.toml"),
        ("theme.toml", "config/promptree/themes/mine.toml"),
    ];
    for (name, place) in places {
        sandbox.write(place, stored(name));
    }
    sandbox
}

#[test]
fn presets_and_overrides_of_format_1_mean_what_they_meant() {
    let sandbox = sandbox();
    let toml = sandbox.run("render preset.toml --input 'Ten knots in a storm?' --state wary");
    assert_eq!(
        toml.out,
        "[system]\nAnswer the question plainly.\nThe crossing closes.\n\n[user]\nTEN kn in a storm?\n",
        "{}",
        toml.err
    );
    assert_eq!(
        sandbox.run("render preset.json").out,
        "[system]\nFrom the override.\n"
    );
    assert_eq!(
        sandbox
            .run("render preset.json --state all --no-overrides")
            .out,
        "[system]\nTell a calm story.\n\n[system]\nBe terse.\n"
    );
}

#[test]
fn a_config_theme_and_draft_of_format_1_open() {
    let sandbox = sandbox();
    let open = || Terminal::start(&sandbox, (120, 30), &["preset.json"]);
    // A draft's folder is named after the preset's place, so the app has to make it.
    let mut first = open();
    first
        .wait_for("fold them in")
        .press("x")
        .wait_for("x toggle")
        .press("q")
        .wait_for("Save before")
        .press("k")
        .child
        .wait()
        .unwrap();
    let folder = entries(&sandbox.path("state/promptree/drafts")).remove(0);
    fs::remove_dir_all(&folder).unwrap();
    sandbox.write(
        folder.join("1-1.json").to_str().unwrap(),
        stored("draft.json"),
    );
    open()
        .wait_for("Restore unsaved work?")
        .press("r")
        .wait_for("From the draft.");
}

#[test]
fn folders_packs_cards_and_converted_presets_of_format_1_mean_what_they_meant() {
    let sandbox = Sandbox::with(&[(
        "host.toml",
        "[[item]]\nid = 'cards'\nkind = 'card-prompts'\n",
    )]);
    let names = [
        "folder/.promptree.toml",
        "folder/ask.md",
        "folder/style/tone.md",
        "card.json",
        "pack.tai.json",
        "converted.toml",
    ];

    for name in names {
        sandbox.write(name, stored(name));
    }

    assert_eq!(
        sandbox.run("render folder").out,
        "[system]\nBe plain.\n\n[user]\nWhat now?\n"
    );
    assert_eq!(
        sandbox.run("render host.toml --card card.json").out,
        "[system]\nMira steers.\n"
    );
    assert_eq!(sandbox.run("render pack.tai.json").out, "[user]\nOnce.\n");
    assert_eq!(
        sandbox.run("prompt show pack.tai.json tell").out.trim(),
        "Once."
    );
    assert_eq!(
        sandbox.run("render converted.toml").out,
        "[system]\nCalm.\n"
    );
    assert_eq!(sandbox.run("convert converted.toml back.json").status, 0);

    for part in ["\"strange\": null", "\"note\": null", "Unused."] {
        assert!(sandbox.read("back.json").contains(part), "{part}");
    }
}

#[test]
fn pins_and_recent_scenes_of_format_1_open() {
    let sandbox = sandbox();
    let home = sandbox.path("").canonicalize().unwrap();
    for (name, folder) in [("pins.json", "config"), ("recent.json", "state")] {
        let text = String::from_utf8(stored(name))
            .unwrap()
            .replace("/home/tam", home.to_str().unwrap());
        sandbox.write(&format!("{folder}/promptree/{name}"), text);
    }

    sandbox.write("talk.json", r#"[{"role": "user", "content": "Hello."}]"#);
    Terminal::start(&sandbox, (120, 30), &[])
        .wait_for("starter")
        .press("`")
        .wait_for("preset.toml")
        .wait_for("1 message");
}
