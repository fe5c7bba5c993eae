//! Converting in the app, a pack's managers, and the cards' own trees.

use std::fs;

use super::{Driver, launch};
use crate::model::PresetFormat;

const CARD: &str =
    r#"{"spec": "chara_card_v2", "data": {"name": "Mira", "description": "She steers."}}"#;

#[test]
fn what_sillytavern_lacks_is_made_in_a_converted_preset() {
    let mut driver = Driver::open("plain.json");
    let before = fs::read(&driver.path).unwrap();
    assert!(driver.keys("vjm").contains("Convert to TOML?"));
    driver.keys("c⏎");
    assert_eq!(
        (driver.app.preset().format, driver.app.preset().merges.len()),
        (PresetFormat::Toml, 1)
    );
    driver.keys("\x13");
    assert!(
        fs::read_to_string(driver.path.with_extension("toml"))
            .unwrap()
            .contains("[[merge]]")
    );
    assert_eq!(fs::read(&driver.path).unwrap(), before);
}

#[test]
fn converting_asks_before_it_replaces() {
    let mut driver = Driver::open("commented.toml");
    let target = driver.path.with_extension("json");
    fs::write(&target, "mine").unwrap();
    assert!(
        driver
            .keys(":convert this preset⏎SillyTavern⏎⏎")
            .contains("Replace what is there?")
    );
    assert_eq!(fs::read_to_string(&target).unwrap(), "mine");
    assert!(driver.keys("r").contains("lost: "));
    driver.keys("o");
    assert_eq!(driver.app.preset().format, PresetFormat::SillyTavern);
}

#[test]
fn another_manager_of_a_pack_opens() {
    let mut driver = Driver::open("ferry.tai.json");
    let screen = driver.keys("TDay⏎");
    assert!(
        screen.contains("It is day.") && screen.contains("ferry.tai.json: Day"),
        "{screen}"
    );
    driver.keys(" \x13");
    assert_eq!(
        fs::read_to_string(&driver.path)
            .unwrap()
            .matches("\"isEnabled\": false")
            .count(),
        2
    );
}

#[test]
fn a_cards_tree_is_edited_within_the_presets_request() {
    let mut driver = Driver::open("commented.toml");
    let card = driver.home.path().join("Mira.json");
    fs::write(&card, CARD).unwrap();
    fs::write(
        &driver.path,
        "[[item]]\nid = 'cards'\nkind = 'card-prompts'\n[[item]]\nid = 'description'\ntext = 'The host.'\n",
    )
    .unwrap();
    driver.app = launch(driver.home.path(), &driver.path);
    driver.app.sources.selection.files.cards.push(card.clone());
    driver.app.sources.reload_scene();
    let screen = driver.keys("⏎⏎aOars⏎She rows.\x13");
    assert!(
        screen.contains("The host.") && screen.matches("She rows.").count() == 2,
        "{screen}"
    );
    assert!(fs::read_to_string(&card).unwrap().contains("She rows."));
    let screen = driver.keys("⎋T⏎");
    assert!(
        driver.app.preset().item("cards").is_some() && screen.contains("She rows."),
        "{screen}"
    );
}

#[test]
fn attaching_to_a_sillytavern_preset_offers_to_convert() {
    let mut driver = Driver::open("plain.json");
    fs::write(driver.home.path().join("tides.txt"), "Low at noon.").unwrap();
    assert!(driver.keys("@").contains("Convert to TOML?"));
    driver.keys("c⏎");
    assert!(driver.keys("tides⏎").contains("Low at noon."));
}

#[test]
fn a_file_added_to_a_pack_follows_undo_drafts_and_outside_changes() {
    let mut driver = Driver::open("ferry.tai.json");
    let (before, note) = (
        fs::read(&driver.path).unwrap(),
        driver.home.path().join("note.txt"),
    );
    fs::write(&note, "Low at noon.").unwrap();
    driver.app.reveal(&"i-brief".into());
    assert!(driver.keys("@note⏎").contains("Low at noon."));
    fs::remove_file(note).unwrap();
    driver.keys("\x13u\x13");
    assert_eq!(fs::read(&driver.path).unwrap(), before);
    assert!(driver.keys("\x12").contains("Low at noon."));

    driver.abandon_drafts();
    let reopened = launch(driver.home.path(), &driver.path);
    let first_app = std::mem::replace(&mut driver.app, reopened);
    assert!(driver.keys("r").contains("Low at noon."));
    fs::remove_dir_all(driver.home.path().join("state/drafts")).unwrap();
    driver.app = first_app;

    driver.change_outside("It is day.", "It is dawn.");
    driver.keys("\x13");
    driver.app = launch(driver.home.path(), &driver.path);
    assert!(driver.keys("").contains("Low at noon."));
}

#[test]
fn the_group_form_keeps_a_packs_cards_and_chat() {
    let cast = |driver: &Driver| {
        let scene = &driver.app.sources.scene.scene;
        let names: Vec<&str> = scene
            .characters
            .cards
            .iter()
            .map(|card| &*card.name)
            .collect();
        (names.join(" "), scene.chat.clone())
    };
    let mut driver = Driver::open("ferry.tai.json");
    let (names, chat) = cast(&driver);
    assert!(chat.name == "Crossing" && !chat.messages.is_empty());

    let screen = driver.keys("S");
    assert!(!screen.contains("missing"), "{screen}");
    assert!(
        screen.contains("] Mira") && screen.contains("] Sam"),
        "{screen}"
    );

    assert!(driver.keys("cards⏎").contains("join"));
    assert_eq!(cast(&driver), (names.clone(), chat.clone()));

    assert!(driver.keys("⎋S⏎remove⏎").contains("stay together"));
    assert_eq!(cast(&driver), (names.clone(), chat.clone()));

    let card = driver.home.path().join("Ann.json");
    fs::write(&card, CARD.replace("Mira", "Ann")).unwrap();
    driver.keys(&format!("⎋Sadd⏎another⏎{}⏎", card.display()));
    assert_eq!(cast(&driver), (format!("{names} Ann"), chat.clone()));

    driver.keys("⎋SAnn⏎remove⏎");
    assert_eq!(cast(&driver), (names, chat));
}
