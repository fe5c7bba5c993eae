//! Comparing and upgrading.

use super::*;
use crate::tui::dialog::side_by_side::SideBySide;

/// `plain.json` with another main prompt, beside the open one.
fn version(driver: &Driver, name: &str, main: &str) -> String {
    let path = driver.home.path().join(name);
    let text = String::from_utf8(fixture("plain.json")).unwrap();
    fs::write(&path, text.replace("Tell a calm story.", main)).unwrap();
    path.display().to_string()
}

#[test]
fn differences_are_listed_and_shown_side_by_side() {
    let cases = [
        ("", &["Main", "edited", "Style", "switched · -8 tokens"][..]),
        (
            "⏎",
            &["2 differences · tokens:", "Tell a [-wild-]{+calm+} story."],
        ),
        ("↓⏎", &["Messages", "- Use short sentences."]),
        ("↓↓⏎", &["- Tell a wild story.", "│ + Tell a calm story."]),
        ("↓↓⏎t", &["╭ Main "]),
    ];
    for (keys, shown) in cases {
        let mut driver = Driver::open("plain.json");
        let screen = driver.keys(&format!(
            "j :diff⏎{}⏎{keys}",
            version(&driver, "other.json", "Tell a wild story.")
        ));
        assert!(
            shown.iter().all(|text| screen.contains(text)),
            "{keys}:\n{screen}"
        );
    }
}

#[test]
fn a_conflict_is_settled_side_by_side() {
    let cases = [
        ("m⏎", "Tell a calm story. Now."),
        ("t⏎", "Spin a wild story."),
        ("M⏎", "Spin a calm story. Now."),
        ("T⏎", "Spin a wild story. Now."),
        ("t⎋⎋⎋n⏎", "Spin a wild story."),
        ("s↓⏎", "Tell a calm story. Now."),
    ];
    for (keys, text) in cases {
        let mut driver = Driver::open("plain.json");
        let [old, new] = [
            ("old.json", "Tell a long story."),
            ("new.json", "Spin a wild story."),
        ]
        .map(|(name, main)| version(&driver, name, main));
        let screen = driver.keys(&format!("⏎ Now.⎋:upgrade⏎{new}⏎{old}⏎⏎⏎"));
        assert!(
            screen.contains("- Tell a calm story. Now.")
                && screen.contains("│ + Spin a wild story."),
            "{screen}"
        );
        driver.keys(keys);
        assert_eq!(fs::read(&driver.path).unwrap(), fixture("plain.json"));

        // The result opens once the unsaved work in the old preset is settled.
        driver.keys("d");
        assert!(driver.app.session.file().path.ends_with("My new.json"));
        assert_eq!(driver.text("main"), text, "{keys}");
    }
}

#[test]
fn an_upgrade_asks_before_it_drops_answers() {
    let cases = [
        ("⎋", "Nothing is written."),
        ("⏎t⎋", "you would lose 1 answer"),
        ("⏎t⎋y", "Nothing is written."),
    ];
    for (keys, shown) in cases {
        let mut driver = Driver::open("plain.json");
        let [old, new] = [
            ("old.json", "Tell a long story."),
            ("new.json", "Tell a wild story."),
        ]
        .map(|(name, main)| version(&driver, name, main));
        let screen = driver.keys(&format!(":upgrade⏎{new}⏎{old}⏎⏎{keys}"));
        assert!(
            screen.contains(shown) && driver.app.dialogs.is_empty() == shown.ends_with('.'),
            "{keys}:\n{screen}"
        );
    }
}

#[test]
fn a_result_opens_only_while_it_is_waited_for() {
    for (keys, opens) in [("", true), ("jd", true), ("⎋", false)] {
        let mut driver = Driver::open("plain.json");
        driver.keys(&format!(
            ":diff⏎{}",
            version(&driver, "other.json", "Other.")
        ));
        let effects = driver.app.update(key_event('⏎'));
        let Some(Effect::Compute(work)) = effects.into_iter().next() else {
            panic!("the work is not handed over")
        };
        driver.keys(keys);
        let continuation = work(&mut driver.caches);
        let screen = driver.send(Event::Computed(continuation));
        assert_eq!(
            (screen.contains("From other.json"), driver.app.dialogs.len()),
            (opens, opens.into()),
            "{screen}"
        );
    }
}

proptest! {
    #![proptest_config(crate::seeded(20))]

    #[test]
    fn any_two_texts_are_drawn_at_any_size(
        texts in prop::array::uniform2("[ab \n\n語]{0,80}"),
        size in (0_u16..90, 0_u16..20),
        keys in "[jknNG ]{0,5}",
    ) {
        let mut driver = Driver::open("plain.json");
        driver.size = size;
        let dialog = SideBySide::new(String::new(), Default::default(), texts, Vec::new());
        driver.app.open(dialog).unwrap();
        driver.keys(&format!("{keys}⎋"));
        prop_assert!(driver.app.dialogs.is_empty());
    }
}

#[test]
fn versions_beside_the_preset_are_picked_from_a_list() {
    let mut driver = Driver::open("plain.json");
    version(&driver, "next.json", "Tell a wild story.");
    assert!(driver.keys(":upgrade⏎").contains("beside this one"));

    let screen = driver.keys("next⏎no longer⏎⏎write⏎");
    assert!(screen.contains("Wrote and opened"), "{screen}");
    assert!(driver.app.session.file().path.ends_with("My next.json"));
}
