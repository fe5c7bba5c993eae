//! Lorebooks, cards, notes and the persona, in the tree and the editor.

use super::*;
use crate::store::write_new;

const SETTINGS: &str = r#"{"username": "Tam", "user_avatar": "t.png", "power_user": {"persona_description": "Tam is tall."},
"world_info_settings": {"world_info": {"globalSelect": ["Sea"]}, "world_info_match_whole_words": true}}"#;
const CARD: &str =
    r#"{"spec": "chara_card_v2", "data": {"name": "Ann", "description": "Ann rows.", "zz": 1.0}}"#;
const CHAT: &str = r#"{"chat_metadata": {"note_prompt": "It rains.", "note_interval": 1, "note_position": 1, "note_depth": 0}}
{"name": "Tam", "is_user": true, "mes": "Kelp and moonwells."}
"#;
const BOOK: &str = r#"{"entries": {
  "0": {"uid": 0, "position": 0, "order": 1e2, "key": ["kelp"], "comment": "Weed", "content": "Kelp is green."},
  "1": {"uid": 1, "position": 0, "key": ["moonwell"], "comment": "Well", "content": "It is deep."}
}}"#;
const FILES: [(&str, &str); 5] = [
    ("st/settings.json", SETTINGS),
    ("st/characters/Ann.json", CARD),
    ("st/chats/Ann/talk.jsonl", CHAT),
    ("st/worlds/Sea.json", BOOK),
    (
        "st/OpenAI Settings/P.json",
        r#"{"chat_completion_source": "openai", "openai_model": "gpt-4o"}"#,
    ),
];

fn in_scene() -> Driver {
    let mut driver = Driver::open("plain.json");
    let home = driver.home.path();
    for (name, text) in FILES {
        write_new(&home.join(name), text.as_bytes()).unwrap();
    }

    let mut selection = driver.app.sources.selection.with_preset("P");
    selection.files = SceneFiles {
        tavern: Some(home.join("st")),
        cards: vec!["Ann".into()],
        chat: Some("talk".into()),
        ..SceneFiles::default()
    };
    driver.app = launch_on(selection);
    driver.size = (160, 45);
    driver
}

fn files(driver: &Driver) -> Vec<String> {
    let read = |(name, _): (&str, &str)| fs::read_to_string(driver.home.path().join(name)).unwrap();
    FILES.map(read).into()
}

#[test]
fn enter_on_a_line_of_the_request_edits_its_source_and_a_save_changes_only_that() {
    for text in ["Tam is tall.", "Ann rows.", "It rains.", "Kelp is green."] {
        let mut driver = in_scene();
        driver.keys(&format!("⇥⇥/{text}⏎⏎Yes. "));

        let typed = format!("Yes. {text}");
        let body = driver.app.shown.as_ref().unwrap().report.body();
        assert!(
            body.to_string().contains(&typed),
            "{text}: {}",
            driver.draw()
        );
        assert_eq!(files(&driver), FILES.map(|(_, text)| text));

        driver.keys("\x13");
        assert_eq!(
            files(&driver),
            FILES.map(|(_, old)| old.replace(text, &typed))
        );
    }
}

#[test]
fn the_tree_explains_and_changes_entries() {
    let cases = [
        ("L", "near miss"),
        ("LG", "\"moonwells\""),
        ("LGiwhole⏎", "\"moonwell\" in message 0"),
        ("LGikeys⏎moonwells⏎⎋", "keys: moonwells"),
        ("LGk ", "Not sent: it is off."),
        ("LGrSpring⏎", "[x] Spring"),
        ("LGdu", "[x] Well"),
        ("LGdLu", "[x] Well"),
        ("LGaand⏎Tides turn.", "┃Tides turn."),
        ("L/Card⏎a⏎In the card.", "┃In the card."),
        ("L/moonwell⏎", "2/2"),
        ("Lfnot sent⏎", "2/2"),
        ("LAHills⏎a⏎They roll.", "┃They roll."),
        ("Liposition⏎", "before the main prompt"),
        ("LJ", "for the preset's own tree"),
        ("L⎋", "╭ Prompts"),
        ("L:go to the main⏎", "╭ Prompts"),
    ];
    for (keys, shown) in cases {
        let screen = in_scene().keys(keys);
        assert!(
            screen.contains(shown),
            "{keys} should show {shown}:\n{screen}"
        );
    }
}

proptest! {
    #![proptest_config(crate::seeded(12))]

    #[test]
    fn any_keys_among_the_scenes_texts_can_be_undone_to_the_first_bytes(
        keys in "([LjjkkGhlz  adviruf/D語⏎⏎⏎⎋⎋⇥⌫↓\x13\x12\x1a]){1,50}",
    ) {
        let mut driver = in_scene();
        driver.size = (80, 24);
        driver.keys(&format!("L{keys}"));

        driver.app.dialogs.clear();
        while crate::tui::saving::undo::undo(&mut driver.app).is_ok() {}
        driver.keys("\x13");
        prop_assert_eq!(files(&driver), FILES.map(|(_, text)| text));
    }
}
