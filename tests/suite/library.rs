//! The library on the command line.

use serde_json::json;

use super::sandbox::Sandbox;
use super::tavern::tavern;

const LIBRARY: &str = "config/promptree/presets";
const OWN: &str = "# Mine.\nformat = 1\nname = \"T\"  # as it is called\n\n[[item]]\nid = \"tone\"\nfile = \"tone.md\"\n";

#[test]
fn overrides_go_where_a_preset_goes() {
    let sandbox = Sandbox::with(&[
        ("t.toml", OWN),
        ("tone.md", "Be brief.\n"),
        ("o/T/tone.md", "Be kind.\n"),
    ]);

    sandbox.expect(&[
        ("library add t.toml", 0, "presets/t.toml", ""),
        ("library add t.toml", 1, "", "already exists"),
        ("render t --no-overrides", 0, "Be brief.", ""),
        ("library rename t Kind", 0, "presets/Kind.toml", ""),
        ("library duplicate Kind", 0, "Kind copy.toml", ""),
        ("library remove Kind", 0, "", "library restore"),
        ("render Kind", 2, "", "no preset of that name"),
        ("render 'Kind copy'", 0, "Be kind.", ""),
        ("library new Kind", 0, "Kind.toml", ""),
        ("render Kind", 0, "helpful", ""),
        ("library restore", 1, "", "in the way"),
        ("library rename Kind Fresh", 0, "", ""),
        ("library restore Kind", 0, "Kind.toml", ""),
        ("library restore", 1, "", "no preset has been removed"),
        ("render Kind", 0, "Be kind.", ""),
        (
            "library list",
            0,
            "library      Kind copy\nlibrary      Kind\nbuilt in     starter",
            "",
        ),
        ("library rename Kind Fresh", 1, "", "already exists"),
        ("library rename Kind a/b", 1, "", "a name cannot"),
        ("library remove starter", 1, "", "built in"),
        ("library remove ./t.toml", 1, "", "not in the library"),
        ("library duplicate starter Mine", 0, "Mine.toml", ""),
    ]);
    assert!(
        sandbox
            .read(&format!("{LIBRARY}/Kind.toml"))
            .starts_with("# Mine.\nformat = 1\nname = \"Kind\"  # as it is")
    );
    assert!(!sandbox.path("o/T").exists() && !sandbox.path("o/.removed").exists());

    sandbox.write(&format!("{LIBRARY}/broken.json"), "{");
    sandbox.expect(&[("library remove broken", 0, "", "removed")]);
}

#[test]
fn an_export_warns_of_secrets_or_strips_them() {
    let preset = include_str!("../fixtures/presets/connection-fields.json");
    let password =
        serde_json::from_str::<serde_json::Value>(preset).unwrap()["proxy_password"].to_string();
    let sandbox = Sandbox::with(&[(&format!("{LIBRARY}/Mine.json"), preset)]);

    sandbox.expect(&[
        ("library export Mine", 0, "Mine.json", "proxy_password"),
        (
            "library export Mine clean.json --strip-secrets",
            0,
            "",
            "secrets are removed",
        ),
        ("library export Mine clean.json", 1, "", "already exists"),
        ("library export Mine other.toml", 1, "", "convert"),
    ]);
    assert_eq!(sandbox.read("Mine.json"), preset);
    assert!(
        !sandbox.read("clean.json").contains(&password)
            && sandbox.read("clean.json").contains("Tell a calm story.")
    );
}

#[test]
fn a_named_preset_beats_a_pin_which_beats_a_namesake() {
    let sandbox = tavern();
    let preset = |text: &str| format!("format = 1\n[[item]]\nid = 'a'\ntext = '{text}'");
    let render = "render --tavern st --card Odile --chat talk";
    sandbox.expect(&[(render, 2, "", "give a PRESET")]);

    for name in ["Odile", "Pinned", "Named"] {
        sandbox.write(
            &format!("{LIBRARY}/{name}.toml"),
            preset(&format!("{name} wins")),
        );
    }

    sandbox.expect(&[
        (render, 0, "Odile wins", "named like the card"),
        ("chat pin st/chats/Odile/talk.jsonl Pinned", 0, "", ""),
        ("library rename Pinned Moved", 0, "", ""),
        (render, 0, "Pinned wins", "Moved.toml, since it is pinned"),
        (&format!("{render} Named"), 0, "Named wins", ""),
        ("chat branch st/chats/Odile/talk.jsonl side", 0, "", ""),
        ("chat unpin st/chats/Odile/talk.jsonl", 0, "", ""),
        (render, 0, "Odile wins", ""),
        (&render.replace("talk", "side"), 0, "Pinned wins", ""),
    ]);
    assert_eq!(
        sandbox.json("library list --json")["presets"][0]["name"],
        "Moved"
    );
}

#[test]
fn every_kind_of_preset_is_kept_as_that_kind() {
    let sandbox = Sandbox::with(&[
        ("notes/a.md", "Be brief.\n"),
        ("o/notes/a.md", "Be kind.\n"),
    ]);

    sandbox.expect(&[
        ("convert notes/ pack.tai.json --no-overrides", 0, "", ""),
        ("convert notes/ picture.png --no-overrides", 0, "", ""),
        ("library add notes/", 0, "presets/notes\n", ""),
        ("library add pack.tai.json", 0, "presets/pack.tai.json", ""),
        ("library add picture.png", 0, "presets/picture.png", ""),
        ("library rename pack crate", 0, "presets/crate.tai.json", ""),
        (
            "library duplicate picture",
            0,
            "presets/picture copy.png",
            "",
        ),
        ("library duplicate notes draft", 0, "presets/draft\n", ""),
        ("library rename draft final", 0, "presets/final\n", ""),
        ("library remove final", 0, "", ""),
        ("library restore final", 0, "", ""),
        (
            "library list",
            0,
            "crate\nlibrary      picture copy\nlibrary      picture\nlibrary      final\n",
            "",
        ),
        ("render crate", 0, "Be brief.", ""),
        ("render 'picture copy'", 0, "Be brief.", ""),
        ("render final", 0, "Be kind.", ""),
        ("library export final out", 0, "", "overrides are folded in"),
    ]);
    assert_eq!(
        [
            sandbox.read("out/a.md"),
            sandbox.read(&format!("{LIBRARY}/final/a.md"))
        ],
        ["Be kind.\n", "Be brief.\n"]
    );
}

#[test]
fn any_command_finishes_a_rename_that_was_killed() {
    let sandbox = Sandbox::with(&[
        (&format!("{LIBRARY}/new/tone.md"), "Be brief.\n"),
        ("o/old/tone.md", "Be kind.\n"),
    ]);
    // The preset has been renamed, and its overrides have not.
    let step = json!({ "rename": { "from": sandbox.path("o/old"), "to": sandbox.path("o/new") } });
    let journal = json!({ "format": 1, "steps": [step] });
    sandbox.write("state/promptree/journals/1-1.json", journal.to_string());
    sandbox.write("state/promptree/journals/1-1.lock", "");

    assert_eq!(sandbox.succeed("render new"), "[system]\nBe kind.\n");
}
