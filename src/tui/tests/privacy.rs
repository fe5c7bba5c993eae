//! Counts-only mode over every action, and the snapshot and the cache in the app.

use super::*;
use crate::report::cache::Prefix;
use crate::tui::actions::ACTIONS;
use crate::tui::preview::cache_forecast::Forecast;
use crate::tui::privacy::{allows, toggle};

fn open() -> Driver {
    let home = TempDir::new().unwrap();
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/private");
    let names = ["preset.toml", "card.json", "chat.jsonl"];
    for name in names {
        fs::copy(fixtures.join(name), home.path().join(name)).unwrap();
    }
    let [path, card, chat] = names.map(|name| home.path().join(name));

    let mut app = launch(home.path(), &path);
    app.sources.selection.files.cards = vec![card];
    app.sources.selection.files.chat = Some(chat);
    app.sources.reload_scene();
    Driver {
        app,
        path,
        size: (150, 40),
        caches: Caches::default(),
        checker: Default::default(),
        home,
    }
}

/// Every text in the fixtures has this word in it.
fn shows_text(screen: &str) -> bool {
    screen.to_lowercase().contains("zebra")
}

#[test]
fn no_action_shows_a_text() {
    let edited = || {
        let mut driver = open();
        assert!(shows_text(&driver.keys("⏎x⎋")));
        toggle(&mut driver.app).unwrap();
        driver.keys("");
        driver
    };
    let mut driver = edited();
    let items = driver.app.preset().items.clone();
    for action in ACTIONS.iter().filter(|action| action.name != "counts-only") {
        if !allows(&driver.app, action.name) {
            assert!(action.perform(&mut driver.app).is_err(), "{}", action.name);
            continue;
        }
        // Each on the next row too, and then into whatever it opens.
        for keys in ["⏎⏎", " ↓⏎"] {
            let outcome = action.perform(&mut driver.app);
            driver.app.conclude(outcome);
            let mut screens = vec![driver.keys("")];
            for key in keys.chars() {
                screens.push(driver.keys(&key.to_string()));
            }
            for screen in screens {
                assert!(!shows_text(&screen), "{}:\n{screen}", action.name);
            }
            driver.app.dialogs.clear();
            driver.app.tree.cursor = "found".into();
        }
        // It may have deleted the texts, or opened other files.
        let (preset, scene) = (driver.app.preset(), &driver.app.sources.scene.scene);
        if preset.items != items
            || scene.characters.cards.is_empty()
            || scene.chat.messages.is_empty()
        {
            driver = edited();
        }
        driver.app.tree.cursor = "main".into();
    }
}

#[test]
fn a_form_opens_and_hides_the_lines_that_hold_text() {
    let mut driver = open();
    driver.app.sources.stage(|scene| {
        "A zebra".clone_into(&mut scene.turn.input);
        scene
            .turn
            .slots
            .insert("slot".to_owned(), "zebra".to_owned());
    });
    for keys in [",new chat", "cinput", "cslot", "gjirule"] {
        let screen = driver.keys(&format!(":counts only⏎{keys}"));
        assert!(
            screen.contains("(hidden)") && !shows_text(&screen),
            "{keys}:\n{screen}"
        );
        let screen = driver.keys("⏎");
        assert!(
            screen.contains("counts-only mode is on") && !shows_text(&screen),
            "{keys}:\n{screen}"
        );
        driver.keys("⎋⎋:counts only⏎");
    }
}

#[test]
fn no_question_click_or_stale_view_shows_a_text() {
    let mut driver = open();
    driver.keys("⏎x⎋w:counts only");
    driver.app.update(key_event('⏎'));
    assert!(!shows_text(&driver.draw()));
    assert!(driver.keys("qr").contains("counts-only mode is on"));
    let conflict = driver.change_outside("Zebra <", "A zebra <");
    assert!(
        conflict.contains("Use mine") && !shows_text(&conflict),
        "{conflict}"
    );
    driver.keys("⎋");
    for (column, row) in [(60, 2), (60, 9), (120, 3), (120, 3)] {
        driver.mouse(MouseEventKind::Down(MouseButton::Left), column, row);
        assert!(!shows_text(&driver.draw()));
    }
    assert!(shows_text(&driver.keys(":counts only⏎")));
}

#[test]
fn the_cache_has_a_line_and_a_page() {
    let mut driver = open();
    driver.keys("G");
    let report = driver.app.shown.as_ref().unwrap().report.clone();
    let prefix = Prefix::of(&report, &mut Caches::default());
    assert!(
        driver
            .send(Event::Forecast(Box::new(Forecast { report, prefix })))
            .contains("(too few) · time: main")
    );
    driver.keys(":breaks the cached⏎");
    assert_eq!(&*driver.app.tree.cursor, "main");
    assert!(
        driver
            .keys("#")
            .contains("more stable tokens by moving it to the end")
    );
}

#[test]
fn a_snapshot_is_read_or_written() {
    let mut driver = open();
    assert!(
        driver
            .keys(":snapshot⏎⏎")
            .contains("=== main (preset.toml, item main) ===")
    );
    let path = driver.home.path().join("snapshot.json");
    driver.keys(&format!("⎋:snapshot⏎↓↓⏎{}⏎", path.display()));
    assert!(
        fs::read_to_string(path)
            .unwrap()
            .starts_with("{\n  \"model\": \"gpt-4o\"")
    );
}
