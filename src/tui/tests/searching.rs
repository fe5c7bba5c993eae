//! Searching and moving in the editor's text and in the request, and searching the help.

use super::*;

#[test]
fn the_editor_finds_and_moves() {
    let text = "«One ferry.\nTwo FERRIES.\n\nThree ferries.»";
    // The keys, and the text with `|` typed at the caret or over the selection.
    let cases = [
        ("\x06ferr⎋", "One |y.\nTwo FERRIES.\n\nThree ferries."),
        ("\x06ferr⏎⎋", "One ferry.\nTwo |IES.\n\nThree ferries."),
        ("\x06ferr↑⎋", "One ferry.\nTwo FERRIES.\n\nThree |ies."),
        ("\x06ferr⏎⏎\x06⎋", "One |y.\nTwo FERRIES.\n\nThree ferries."),
        (
            "\x06two⎋←←\x06⎋",
            "One ferry.\n| FERRIES.\n\nThree ferries.",
        ),
        ("\x06ferz⏎⎋", "One ferry.\nTwo FERRIES.\n\nThree ferries.|"),
        ("⌥g2⏎", "One ferry.\n|Two FERRIES.\n\nThree ferries."),
        ("⌥g99⏎", "One ferry.\nTwo FERRIES.\n\n|Three ferries."),
        ("⌥{⌥{⌥}", "One ferry.\nTwo FERRIES.\n\n|Three ferries."),
        ("\x10select the whole⏎", "|"),
    ];
    for (keys, expected) in cases {
        let mut driver = Driver::open("plain.json");
        driver.typing(&format!("⏎⌥a{text}{keys}|"));
        assert_eq!(driver.text("main"), expected, "{keys:?}");
    }
}

#[test]
fn a_search_in_the_request_counts_and_leads_to_the_source() {
    let mut driver = Driver::open("plain.json");
    driver.keys("⏎ Keep it short, short.⎋⇥⇥");

    assert!(driver.keys("/SHORT").contains("1 of 3"));
    assert!(driver.keys("⏎n").contains("2 of 3"));
    assert!(driver.keys("NN").contains("3 of 3"));
    assert_eq!(driver.app.sources.scene.scene.seed, 0);
    driver.keys("⏎");
    assert_eq!(&*driver.app.tree.cursor, "style");

    assert!(driver.keys("⇥/nowhere").contains("no match"));
    driver.keys("⏎n");
    assert_eq!(driver.app.sources.scene.scene.seed, 1);
}

#[test]
fn the_help_leads_with_ten_keys_and_is_searched() {
    let mut driver = Driver::open("plain.json");
    driver.size = (80, 24);
    let screen = driver.keys("?");
    let first = screen
        .lines()
        .skip_while(|line| !line.contains("Start here"));
    let keys = first
        .skip(1)
        .take_while(|line| !line.contains("In the tree"));
    assert_eq!(
        keys.filter(|line| line.contains(char::is_alphabetic))
            .count(),
        10,
        "{screen}"
    );

    let screen = driver.keys("/CHAT branch");
    assert!(
        screen.contains("In the chat view") && screen.contains("Branch the chat"),
        "{screen}"
    );
    assert!(!screen.contains("Start here"), "{screen}");
    assert!(driver.keys("⎋").contains("Start here"));
    driver.keys("⎋");
    assert!(driver.app.dialogs.is_empty());
}
