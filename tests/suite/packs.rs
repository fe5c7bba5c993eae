//! TavernAI packs, and the prompt trees that cards carry.

use serde_json::json;

use super::sandbox::Sandbox;

/// What `ferry.tai.json` renders with its own scene.
pub const FERRY_REQUEST: &str = "[system]\nAnswer as Mira to Sam.\nBe brief.\n\n[system]\nThe crossing closes.\n\n[system]\nMira runs the ferry.\n\n\
    [assistant]\nWelcome aboard.\n\n[system]\nStay calm. High tide at six.\n\n[user]\nTen kn in a storm?\n";

#[test]
fn a_pack_brings_its_own_scene() {
    let sandbox = Sandbox::with_fixtures(&["presets/ferry.tai.json"]);
    assert_eq!(sandbox.succeed("render ferry.tai.json"), FERRY_REQUEST);
    assert_eq!(
        sandbox.succeed("render ferry.tai.json --manager Day"),
        "[system]\nIt is day.\n\n[user]\nGulls cry.\n"
    );

    sandbox.write(
        "own.toml",
        "[[item]]\nid = 'a'\nkind = 'card-prompts'\n[[item]]\nid = 'b'\nkind = 'chat'\n",
    );
    let expected = "[system]\nMira runs the ferry.\n\n[assistant]\nWelcome aboard.\n\n[user]\nTen knots in a storm?\n";

    assert_eq!(
        sandbox.succeed("render own.toml --chat ferry.tai.json"),
        expected
    );
}

#[test]
fn a_save_to_a_pack_changes_one_value_in_any_spelling_and_container() {
    let sandbox = Sandbox::with_fixtures(&["presets/ferry.tai.json"]);
    let shouted = sandbox
        .read("ferry.tai.json")
        .replace("\"isEnabled\"", "\"IsEnabled\"")
        .replace("\"items\"", "\"ITEMS\"");
    sandbox.write("pack.json", format!("\u{feff}{shouted}"));
    sandbox.succeed("enable pack.json Painter");

    assert_eq!(
        sandbox.read("pack.json"),
        format!(
            "\u{feff}{}",
            shouted.replace("\"IsEnabled\": false", "\"IsEnabled\": true")
        )
    );

    sandbox.succeed("convert ferry.tai.json ferry.png");
    assert_eq!(sandbox.succeed("render ferry.png"), FERRY_REQUEST);

    sandbox.succeed("disable ferry.png i-tone");
    sandbox.succeed("convert ferry.png out.tai.json");
    let mut expected = sandbox.read_json("ferry.tai.json");
    expected["promptManagers"][1]["items"][1]["isEnabled"] = false.into();

    assert_eq!(sandbox.read_json("out.tai.json"), expected);
}

#[test]
fn a_bad_pack_is_refused() {
    let pack = |rest: &str| format!(r#"{{"format": "TavernAI", "version": "1.2", {rest}}}"#);
    let cases = [
        (
            r#"{"format": "tavernai", "version": "2.0"}"#.to_owned(),
            "version 2.0",
        ),
        (r#"{"format": "tavernai"}"#.to_owned(), "no version"),
        (r#"{"prompts": []}"#.to_owned(), "not a TavernAI pack"),
        (r#"{"format": "tavernai", "#.to_owned(), "not valid JSON"),
        (pack(r#""cards": []"#), "no prompt manager"),
        (
            pack(r#""promptManagers": 3"#),
            "promptManagers is not a list",
        ),
        (
            pack(r#""promptManagers": [{"assetId": "m", "items": [{}]}]"#),
            "items[0] has no assetId",
        ),
        (
            pack(
                r#""promptManagers": [{"assetId": "m", "items": [{"assetId": "a", "itemType": "x"}]}]"#,
            ),
            "itemType \"x\"",
        ),
        (
            pack(
                r#""promptManagers": [{"assetId": "m", "settings": {"promptree": {"format": 9}}}]"#,
            ),
            "format 9",
        ),
    ];

    for (text, words) in cases {
        let outcome = Sandbox::with(&[("bad.tai.json", &text)]).run("render bad.tai.json");
        assert!(
            outcome.status == 2 && outcome.err.contains(words),
            "{text}: {}",
            outcome.err
        );
    }

    let outcome = Sandbox::with_fixtures(&["presets/ferry.tai.json"])
        .run("tree ferry.tai.json --manager Dusk");
    assert!(
        outcome.status == 2 && outcome.err.contains("\"Day\" (pm-day)"),
        "{}",
        outcome.err
    );
}

#[test]
fn a_cards_tree_starts_from_its_fields_and_is_saved_on_the_card() {
    for card in ["v1.json", "v3-both-chunks.png", "v3.charx"] {
        let sandbox = Sandbox::with_fixtures(&[&format!("cards/{card}")]);
        sandbox.write(
            "host.toml",
            "syntax = 'sillytavern'\n[[item]]\nid = 'cards'\nkind = 'card-prompts'\n",
        );
        let render = || sandbox.succeed(&format!("render host.toml --card {card}"));
        let before = render();

        assert!(
            sandbox
                .run(&format!("tree {card}"))
                .err
                .contains("--manager card")
        );

        sandbox.succeed(&format!("disable {card} --manager card description"));
        let after = render();
        assert!(after != before && before.ends_with(&after), "{card}");

        sandbox.succeed(&format!("enable {card} --manager card description"));
        assert_eq!(render(), before, "{card}");
    }
}

#[test]
fn a_packs_card_owns_its_manager_and_has_a_description() {
    let pack = json!({
        "FORMAT": "TavernAI",
        "version": "1.0",
        "Cards": [{ "assetId": "c", "name": "Mira", "Description": null, "promptManagerSetAssetId": "s" }],
        "promptManagerSets": [{ "assetId": "s", "activePromptManagerAssetId": "m" }],
        "promptManagers": [{ "assetId": "m", "items": [{ "assetId": "a", "content": "I am {{this_card}}." }] }],
    });
    let sandbox = Sandbox::with(&[("card.tai.json", &pack.to_string())]);
    let outcome = sandbox.run("render card.tai.json");

    assert_eq!(
        (&*outcome.out, &*outcome.err),
        ("[system]\nI am Mira.\n", "")
    );
    assert!(
        sandbox
            .run("convert card.tai.json card.toml")
            .err
            .contains("belonging to the card \"Mira\"")
    );
    assert_eq!(
        sandbox
            .feed("card set card.tai.json description", "She steers.")
            .status,
        0
    );
    assert_eq!(
        sandbox.read("card.tai.json"),
        pack.to_string().replace("null", "\"She steers.\"")
    );
    assert!(
        sandbox
            .feed("card set card.tai.json scenario", "Fog.")
            .err
            .contains("and no scenario")
    );
}
