//! The form of a regex script, and scripts that SillyTavern has not allowed.

use std::sync::Arc;

use super::*;

#[test]
fn a_script_is_tried_as_it_is_typed() {
    let cases = [
        ("fer(ry", "expecting ')'"),
        ("fer(ry)", "Is the [ferry]→[] running"),
        ("zebra", "No match in the messages"),
        ("fer(ry)⏎↓⏎lor$1", "[ferry]→[lorry]"),
        ("/a/g⏎↓↓↓⏎banana", "3 matches in the sample."),
        ("/a/g⏎↓↓↓⏎banana⏎", "banan[a]→[]"),
    ];
    for (keys, shown) in cases {
        let mut driver = Driver::open("plain.json");
        driver.size = (80, 24);
        let screen = driver.keys(&format!("X⏎Loud⏎↓↓↓⏎{keys}"));
        assert!(
            screen.contains(shown),
            "{keys} should show {shown}:\n{screen}"
        );
    }
}

#[test]
fn scripts_that_are_not_allowed_look_so_and_can_be_assumed_allowed() {
    let mut driver = Driver::open("plain.json");
    driver.keys("X⏎Loud⏎↓↓↓⏎calm|ferry⏎↓⏎BOAT⏎⎋⎋");
    assert!(driver.keys("").contains("Is the BOAT"));

    let allow_none = |scene: &mut crate::model::Scene| {
        Arc::make_mut(&mut scene.profile).presets_with_scripts = Some(Vec::new());
    };
    driver.app.sources.stage(allow_none);
    assert!(driver.keys("").contains("Is the ferry"));
    let screen = driver.keys("X");
    for shown in [
        "[!] Loud",
        "not allowed",
        "SillyTavern will not run 1 script",
    ] {
        assert!(screen.contains(shown), "{shown}:\n{screen}");
    }

    assert!(driver.keys(" ").contains("[x] Loud"));
    assert!(driver.keys("⎋").contains("Is the BOAT"));
}
