//! Finding things in a SillyTavern folder, and the folder that the tests of chats, cards and groups share.

use std::fs;
use std::io::Write;

use super::fixtures::fixture;
use super::sandbox::Sandbox;
use super::terminal::Terminal;

pub const CHAT: &str = "\
{\"user_name\": \"unused\", \"chat_metadata\": {\"integrity\": \"1\", \"zz\": 1.50}}\r
{\"name\": \"Odile\", \"mes\": \"One.\", \"swipes\": [\"One.\", \"Uno.\"], \"swipe_id\": 0}\r
{\"name\": \"Tam\", \"is_user\": true, \"mes\": \"Tw\\u006f.\", \"extra\": {\"zz\": 1e3}}\r
{\"name\": \"Odile\", \"mes\": \"Three.\"}\r
";
pub const GROUP: &str = r#"{ "id": "7", "name": "Crew", "zz": 1.0, "members": ["Odile.png", "bo.json"], "activation_strategy": 1, "chat_id": "talk", "chats": ["talk"] }"#;
const PRESET: &str = "format = 1\n[[item]]\nid = 'cards'\nkind = 'card-prompts'\n[[item]]\nid = 'chat'\nkind = 'chat'\n";

/// A SillyTavern user folder `st`, beside the fixtures.
pub fn tavern() -> Sandbox {
    let personas = r#"{"username": "Tam", "power_user": {"personas": {"a.png": "Ash"}}}"#;
    let sandbox = Sandbox::with(&[
        ("p.toml", PRESET),
        ("st/settings.json", personas),
        ("st/chats/Odile/talk.jsonl", CHAT),
        ("st/group chats/talk.jsonl", CHAT),
        ("st/groups/7.json", GROUP),
        (
            "st/characters/bo.json",
            r#"{"name": "Bo Bell", "description": "Bo rows.", "talkativeness": 0}"#,
        ),
        (
            "st/characters/Cy.json",
            r#"{"name": "Cy", "description": "Cy sings."}"#,
        ),
    ]);
    sandbox.write(
        "st/characters/Odile.png",
        fixture("cards/v3-both-chunks.png"),
    );
    sandbox.copy_fixtures("chats");
    sandbox.copy_fixtures("cards");
    sandbox
}

#[test]
fn the_config_names_the_tavern_and_several_users_are_not_guessed_between() {
    let sandbox = tavern();
    sandbox.write("config/promptree/config.toml", "tavern = '~/st'");
    sandbox.write("install/data/default-user/settings.json", "{}");
    sandbox.write("install/data/_storage/settings.json", "{}");

    sandbox.expect(&[
        (
            "render role-play --card Odile --persona Ash",
            0,
            "Ash wants to cross",
            "",
        ),
        (
            "render role-play --card Odile --persona Elm",
            2,
            "",
            "[\"Ash\"]",
        ),
        (
            "render role-play --card Odile --no-tavern",
            2,
            "",
            "Odile: cannot read it",
        ),
        ("render p.toml --tavern install", 0, "", ""),
    ]);

    sandbox.write("install/data/ann/settings.json", "{}");
    sandbox.expect(&[(
        "render p.toml --tavern install",
        2,
        "",
        "install/data/ann, install/data/default-user",
    )]);
}

#[test]
fn the_app_asks_which_user_takes_the_cards_namesake_and_follows_the_chat() {
    let sandbox = tavern();
    sandbox.write("install/data/default-user/settings.json", "{}");
    sandbox.write(
        "st/OpenAI Settings/Odile.json",
        fixture("presets/plain.json"),
    );
    fs::rename(sandbox.path("st"), sandbox.path("install/data/ann")).unwrap();
    let mut terminal = Terminal::start(
        &sandbox,
        (120, 30),
        &["--tavern", "install", "--card", "Odile", "--chat", "talk"],
    );
    terminal
        .wait_for("Which SillyTavern user?")
        .press("def\r")
        .wait_for("nothing of that name");
    terminal
        .press("ann\r")
        .wait_for("since it is named like the card")
        .press("C")
        .wait_for("┃Three.");
    let mut chat = fs::File::options()
        .append(true)
        .open(sandbox.path("install/data/ann/chats/Odile/talk.jsonl"))
        .unwrap();
    chat.write_all(br#"{"name": "Tam", "is_user": true, "mes": "Four."}"#)
        .unwrap();
    terminal
        .wait_for("┃Four.")
        .wait_for("user · message 3")
        .press("q")
        .child
        .wait()
        .unwrap();

    let mut terminal = Terminal::start(&sandbox, (120, 30), &[]);
    terminal
        .wait_for("starter")
        .press("`")
        .wait_for("Odile.json")
        .wait_for("Odile, 4 messages");
}

#[test]
fn variables_that_only_the_page_would_write_are_named() {
    let card = r#"{"spec": "chara_card_v2", "data": {"name": "Ann", "creator_notes": "{{incvar::visits}} {{getvar::mood}}"}}"#;
    let preset = r#"{"chat_completion_source": "openai", "prompts": [], "prompt_order": []}"#;
    let sandbox = Sandbox::with(&[("p.json", preset), ("Ann.json", card)]);

    let notices = sandbox.run("render p.json --card Ann.json").err;
    assert!(
        notices.contains("display scripts may write to visits;"),
        "{notices}"
    );
}
