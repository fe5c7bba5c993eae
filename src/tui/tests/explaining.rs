//! Why a row is not sent, and what the unsaved work, a state and a switch in the budget list do to the count.

use super::*;
use crate::report::variables::unsent_reasons;

/// The app on a preset of these prompts, each an id and a text. A `-` before the id switches it off.
fn with_prompts(prompts: &[(&str, &str)]) -> Driver {
    let mut toml = "format = 1\nsyntax = \"sillytavern\"\n".to_owned();
    for (id, text) in prompts {
        let (is_on, id) = (!id.starts_with('-'), id.trim_start_matches('-'));
        toml += &format!("[[item]]\nid = \"{id}\"\nenabled = {is_on}\ntext = \"{text}\"\n");
    }

    let mut driver = Driver::open("plain.json");
    driver.path = driver.home.path().join("own.toml");
    fs::write(&driver.path, toml).unwrap();
    driver.app = launch(driver.home.path(), &driver.path);
    driver.keys("");
    driver
}

const SET: &str = "{{setvar::pace::slow}}";
const GET: &str = "{{getvar::pace}}";

#[test]
fn a_reason_follows_the_variables() {
    #[rustfmt::skip]
    let cases: &[(&[(&str, &str)], &str)] = &[
        (&[("it", SET), ("-Style", GET)], "sets `pace`, which only Style reads, and that is off"),
        (&[("it", SET), ("-A", GET), ("-B", GET)], "sets `pace`, which only A and B read, and those are off"),
        (&[("it", SET)], "sets `pace`, which no prompt reads"),
        (&[("Style", GET), ("it", SET)], "sets `pace`, but only after Style has read it"),
        (&[("it", SET), ("Fast", "{{.pace = fast}}"), ("Style", GET)], "sets `pace`, which Fast sets again before it is read"),
        (&[("it", SET), ("Style", "{{if {{hasvar::pace}}}}Go.{{/if}}")], "sets `pace`, which Style tests"),
        (&[("it", "{{setvar::a::}}{{setvar::b::}}{{setvar::pace::slow}}")], "sets `pace`, which no prompt reads; clears `a`; and uses 1 more variable"),
        (&[("-Slow", SET), ("it", GET)], "reads `pace`, which only Slow sets, and that is off"),
        (&[("it", GET), ("Slow", SET)], "reads `pace`, which Slow sets only later"),
        (&[("it", GET)], "reads `pace`, which has no text"),
        (&[("it", SET), ("Style", GET)], ""),
    ];
    for (prompts, expected) in cases {
        let driver = with_prompts(prompts);
        let mut reasons = unsent_reasons(&driver.app.shown.as_ref().unwrap().report);
        assert_eq!(reasons.remove("it").unwrap_or_default(), *expected);
    }
}

#[test]
fn rows_that_are_on_and_not_sent_are_found_and_explained_in_the_preview() {
    let mut driver = with_prompts(&[("Main", "Row."), ("Slow", SET), ("-Style", GET)]);
    driver.size = (70, 20);
    assert!(!driver.keys("").contains("not sent"));

    let tree = driver.keys("fnot sent⏎");
    assert!(tree.contains("Slow") && !tree.contains("Main") && !tree.contains("Style"));

    driver.size = (240, 20);
    let screen = driver.keys("");
    assert!(screen.contains("not sent · Slow"), "{screen}");
    assert_eq!(screen.matches(SET).count(), 2, "{screen}");
    assert!(screen.contains("It sets `pace`, which only Style reads, and that is off."));
}

#[test]
fn a_divider_is_not_among_the_rows_that_are_on_and_not_sent() {
    let cases = [
        (" ", false),
        ("{{// one }} {{//}}two {{// three}}{{///}}", false),
        ("{{// one }}{{setvar::pace::slow}}{{// two }}", true),
    ];
    for (text, is_listed) in cases {
        let mut driver = with_prompts(&[("Main", "Row."), ("Slow", SET), ("Rule", text)]);
        let screen = driver.keys("fnot sent⏎");
        assert_eq!(screen.contains("[x] Rule"), is_listed, "{screen}");
    }
}

#[test]
fn changes_are_shown_with_their_tokens() {
    let cases = [
        ("j ", "plain.json * −8 "),
        ("j D", "Unsaved changes · -8 tokens"),
        ("j D", "switched · -8 tokens"),
        ("j \x13 ", "plain.json * +8 "),
        ("j :save the switches⏎short⏎", "state short · "),
        (
            "j :save the switches⏎short⏎ s",
            "1 change from now · -8 tokens",
        ),
        ("j sflipped⏎short⏎⎋ s", "0 on of 1 · 1 change from now"),
        (
            "jsselected⏎styled⏎⎋ s",
            "1 on of 1 · 1 change from now · +8 tokens",
        ),
    ];
    for (keys, shown) in cases {
        let screen = Driver::open("plain.json").keys(keys);
        assert!(screen.contains(shown), "{keys}:\n{screen}");
    }
}

#[test]
fn a_state_adds_a_few_lines_however_many_switches_it_holds() {
    let mut driver = Driver::open("plain.json");
    driver.keys(&format!("jy{}\x13", "p".repeat(20)));
    let lines = |driver: &Driver| fs::read_to_string(&driver.path).unwrap().lines().count();

    let before = lines(&driver);
    driver.keys(":save the switches⏎all⏎\x13");
    assert!((1..=12).contains(&(lines(&driver) - before)));
}

#[test]
fn space_in_the_budget_list_switches_a_row_and_switches_it_back() {
    let mut driver = with_prompts(&[("Long", "One two three four."), ("Short", "One.")]);
    driver.keys("b ");
    assert!(!driver.app.preset().item("Long").unwrap().enabled);

    driver.keys(" ");
    assert!(!driver.app.session.is_dirty());
}
