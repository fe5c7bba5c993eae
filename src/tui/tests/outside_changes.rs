//! What happens when another program changes the preset's file.

use super::*;

#[test]
fn undo_takes_back_my_edit_and_not_the_outside_one() {
    let mut driver = Driver::open("plain.json");
    driver.keys("⏎!⎋");
    assert!(driver.change_outside("short", "long").contains("Reloaded"));
    driver.keys("u");
    assert_eq!(
        [driver.text("main"), driver.text("style")],
        ["Tell a calm story.", "Use long sentences."]
    );
    assert!(!driver.app.session.is_dirty());
}

#[test]
fn a_conflict_keeps_both_texts() {
    for (answer, in_use, other) in [
        ("⏎", "Tell a calm story.!", "Tell a wild story."),
        ("↓⏎", "Tell a wild story.", "Tell a calm story.!"),
    ] {
        let mut driver = Driver::open("plain.json");
        driver.keys("⏎!⎋");
        assert!(driver.change_outside("calm", "wild").contains("Use mine"));
        driver.keys(answer);
        let variants: Vec<&str> = driver.app.preset().items[0]
            .variants
            .values()
            .map(|text| &**text)
            .collect();
        assert_eq!((driver.text("main"), variants), (in_use, vec![other]));
    }
}

#[test]
fn two_items_with_one_name_keep_separate_conflicts() {
    let mut driver = Driver::open("plain.json");
    driver.change_outside("\"Style\"", "\"Main\"");
    driver.keys("⏎!⎋j⏎!⎋");
    driver.change_outside("calm", "wild");
    driver.change_outside("short", "long");

    driver.keys("↓⏎");
    driver.keys("↓⏎");
    assert_eq!(
        [driver.text("main"), driver.text("style")],
        ["Tell a wild story.", "Use long sentences."]
    );
}

#[test]
fn a_broken_file_leaves_the_last_good_state_and_is_not_overwritten() {
    let mut driver = Driver::open("plain.json");
    let screen = driver.change_outside("\"Main\"", "\"Main");
    assert!(
        screen.contains("plain.json:") && screen.contains("Tell a calm story."),
        "{screen}"
    );
    assert!(driver.keys(" \x13").contains("not saved"));
    assert!(
        !driver
            .change_outside("\"Main", "\"Main\"")
            .contains("last good state")
    );
}

#[test]
fn undo_leaves_a_text_that_someone_else_has_written_over() {
    let mut driver = Driver::open("plain.json");
    driver.keys("⏎!⎋\x13");
    driver.change_outside("calm", "wild");
    driver.keys("u");
    assert_eq!(driver.text("main"), "Tell a wild story.!");
}
