//! One prompt file, and a collection of them.

use super::*;
use crate::store::write_new;

const FILES: [(&str, &str); 5] = [
    (
        "p/ask.prompty",
        "---\r\nsample:\r\n  who: Ann\r\n---\r\nuser:\r\nGreet the {{who}}.",
    ),
    ("p/10-late.j2", "Not {% include '2-early.j2' %}\n\n"),
    ("p/2-early.j2", "The start.\n"),
    ("p/sum/system.md", "Sum the text up.\n"),
    ("p/sum/user.md", "The text:\n"),
];

fn open(path: &str) -> Driver {
    let mut driver = Driver::open("plain.json");
    let home = driver.home.path();
    for (name, text) in FILES {
        write_new(&home.join(name), text.as_bytes()).unwrap();
    }

    driver.path = home.join(path);
    let mut selection = driver
        .app
        .sources
        .selection
        .with_preset(driver.path.to_str().unwrap());
    selection.files.sample_chat = false;
    driver.app = launch_on(selection);
    driver.size = (160, 45);
    driver
}

fn files(driver: &Driver) -> [String; 5] {
    FILES.map(|(name, _)| fs::read_to_string(driver.home.path().join(name)).unwrap())
}

#[test]
fn the_request_follows_the_source_and_the_inputs() {
    let cases = [
        ("p/ask.prompty", "", "{{who}}"),
        ("p/ask.prompty", "", "are the file's own"),
        ("p/ask.prompty", "⏎ Now.", "Greet the Ann. Now."),
        ("p/ask.prompty", "j⏎e⏎", "Greet the Anne."),
        ("p/ask.prompty", "I⏎ika⏎⎋", "Greet the Annika."),
        ("p/ask.prompty", "⏎ {% if", "ask.prompty:6:"),
        ("p/ask.prompty", "⏎ {% if", "┃Greet the Ann."),
        ("p/ask.prompty", "d", "a prompt file is one text"),
        ("p", "", "╭ Prompts"),
        ("p", ":collection⏎", "┃The start."),
        ("p", ":collection⏎⏎So.⎋j", "│ So."),
        ("p", ":collection⏎jj", "Greet the Ann."),
        ("p", ":collection⏎G⏎Here.", "┃Here."),
        ("p", ":collection⏎G", "user · user.md"),
        ("p", ":collection⏎:collection⏎", "╭ Prompts"),
    ];
    for (path, keys, shown) in cases {
        let screen = open(path).keys(keys);
        assert!(
            screen.contains(shown),
            "{keys} should show {shown}:\n{screen}"
        );
    }
}

#[test]
fn a_replacement_across_a_collection_changes_only_those_bytes_and_can_be_undone() {
    let mut driver = open("p");
    driver.keys(":collection⏎%the ⏎a ⏎⏎\x13");
    let replaced = FILES.map(|(_, text)| text.replace("the ", "a "));
    assert_eq!(files(&driver), replaced, "{}", driver.draw());

    driver.keys("u\x13");
    assert_eq!(files(&driver), FILES.map(|(_, text)| text));
}

#[test]
fn an_outside_change_to_a_file_of_a_collection_is_never_written_over() {
    let mut driver = open("p");
    driver.keys(":collection⏎⏎Mine.");
    let path = driver.home.path().join("p/2-early.j2");
    fs::write(&path, "Theirs.").unwrap();

    let screen = driver.keys("\x13");
    assert_eq!(fs::read_to_string(&path).unwrap(), "Theirs.");
    assert!(
        screen.contains("Theirs.") && screen.contains("Mine."),
        "{screen}"
    );
}

#[test]
fn changes_to_different_lines_of_a_prompt_file_are_both_kept() {
    for (path, keys) in [("p/ask.prompty", "⏎ Now.⎋"), ("p", ":collection⏎jj⏎ Now.⎋")] {
        let mut driver = open(path);
        driver.keys(keys);
        let file = driver.home.path().join("p/ask.prompty");
        let theirs = FILES[0].1.replace("Ann", "Bo");
        fs::write(&file, &theirs).unwrap();

        // The first save finds the change and merges it.
        let screen = driver.keys("\x13\x13");
        assert_eq!(files(&driver)[0], format!("{theirs} Now."), "{screen}");

        driver.keys("u\x13");
        assert_eq!(files(&driver)[0], theirs);
    }
}

#[test]
fn a_draft_of_a_collection_comes_back() {
    let mut driver = open("p");
    driver.keys(":collection⏎j⏎Mine.");
    driver.abandon_drafts();

    driver.app = launch_on(driver.app.sources.selection.clone());
    assert!(driver.keys("⏎j").contains("┃Mine."), "{}", driver.draw());
}
