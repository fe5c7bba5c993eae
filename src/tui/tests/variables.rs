//! The variables view, and renaming a variable.

use super::*;

#[test]
fn the_view_shows_each_use_and_leads_to_it() {
    let cases = [
        ("$", "pace     1 set  1 read  \"slow\""),
        ("$pace⏎", "read   Early"),
        ("$tone⏎", "(off)"),
        ("$pace⏎↓⏎", "╭ Setter "),
        (
            "$pace⏎⏎\x14",
            "nothing sets \"pace\" before this; \"Setter\" does later",
        ),
        ("jjJ$pace⏎↓⏎\x14", "Setter leaves it at \"slow\"."),
        ("$pace⏎rename⏎tone⏎", "\"tone\" is taken"),
    ];
    for (keys, shown) in cases {
        let screen = Driver::open("mistakes.json").keys(keys);
        assert!(
            screen.contains(shown),
            "{keys} should show {shown}:\n{screen}"
        );
    }
}

#[test]
fn a_rename_reaches_prompts_that_are_off_in_one_step() {
    let mut driver = Driver::open("mistakes.json");
    driver.keys("$tone⏎rename⏎voice⏎");
    assert_eq!(
        [driver.text("off-setter"), driver.text("off-reader")],
        ["{{setvar::voice::warm}}", "Tone: {{getvar::voice}}."]
    );
    driver.keys("u");
    assert!(!driver.app.session.is_dirty());
}
