//! What the app keeps from one run to the next, and how paths are completed.

use super::*;
use crate::store::{STARTER, is_tavern_folder, write_new};
use crate::tui::editor::typing;
use crate::tui::library::{opening, resume};

/// An install in the driver's home, in which SillyTavern last had Ann and the preset Own open.
fn install(driver: &Driver) -> PathBuf {
    let settings =
        r#"{"active_character": "Ann.json", "oai_settings": {"preset_settings_openai": "Own"}}"#;
    let files = [
        ("settings.json", settings),
        (
            "characters/Ann.json",
            r#"{"name": "Ann", "first_mes": "Hi."}"#,
        ),
        (
            "chats/Ann/talk.jsonl",
            "{\"chat_metadata\":{}}\n{\"name\":\"Ann\",\"mes\":\"One.\"}\n",
        ),
        (
            "OpenAI Settings/Own.json",
            &String::from_utf8(fixture("plain.json")).unwrap(),
        ),
    ];

    let install = driver.home.path().join("SillyTavern");
    for (path, text) in files {
        write_new(
            &install.join("data/default-user").join(path),
            text.as_bytes(),
        )
        .unwrap();
    }
    install
}

#[test]
fn an_install_opens_as_it_was_left_and_is_offered_at_the_next_start() {
    let mut driver = Driver::open("plain.json");
    let install = install(&driver);
    assert!(is_tavern_folder(&install) && !is_tavern_folder(driver.home.path()));

    let bare = driver.app.sources.selection.with_preset(STARTER);
    let mut selection = bare.with_preset("");
    selection.files.tavern = Some(install);
    driver.app = launch_on(selection.with_what_tavern_had_open().unwrap());
    opening::begin(&mut driver.app, None).unwrap();
    let header = driver.keys("").lines().next().unwrap().to_owned();
    assert!(header.contains("Own.json") && header.contains("Ann, 1 message"));

    driver.app = launch_on(bare);
    opening::begin(&mut driver.app, None).unwrap();
    resume::offer(&mut driver.app).unwrap();
    assert!(driver.keys("").contains("Ann: talk"));
    assert!(driver.keys("⏎").starts_with(&header));
}

#[test]
fn the_theme_and_the_folder_are_kept_beside_what_the_config_holds() {
    let mut driver = Driver::open("plain.json");
    let install = install(&driver);
    let folders = driver.app.sources.selection.folders.clone();
    write_new(
        &folders.config_file(),
        b"# Mine.\r\n[keys]\r\nsave = \"f2\"\r\n",
    )
    .unwrap();

    driver.keys(&format!(
        ":choose a theme⏎light⏎⎋:another user⏎{}⏎",
        install.display()
    ));
    let config = Config::load(&folders).unwrap();
    assert_eq!(config.theme.as_deref(), Some("light"));
    assert_eq!(config.tavern(&folders), install.canonicalize().ok());

    let text = fs::read_to_string(folders.config_file()).unwrap();
    assert!(
        text.contains("# Mine.\r\n[keys]\r\nsave = \"f2\"\r\n"),
        "{text}"
    );
}

#[test]
fn tab_completes_a_path_and_then_steps_through_the_choices() {
    let cases = [
        ("sil⇥", "SillyTavern/"),
        (
            "sil⇥⇥⇥o⇥⇥",
            "SillyTavern/data/default-user/OpenAI Settings/Own.json",
        ),
        ("sil⇥⇥⇥c⇥", "SillyTavern/data/default-user/cha"),
        ("sil⇥⇥⇥c⇥⇥", "SillyTavern/data/default-user/characters/"),
        ("sil⇥⇥⇥c⇥⇥⇥", "SillyTavern/data/default-user/chats/"),
        ("none⇥", "none"),
    ];
    for (keys, completed) in cases {
        let mut driver = Driver::open("plain.json");
        install(&driver);
        let home = driver.home.path().display().to_string();

        // A path can be typed straight into a picker.
        driver.keys(&format!("P{home}/{keys}"));
        let typed = typing::text_box(&mut driver.app).unwrap().text();
        assert_eq!(**typed, format!("{home}/{completed}"));
    }
}
