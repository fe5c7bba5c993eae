//! What is asked before a request goes. No request ever goes from these tests: their driver drops it.

use super::*;
use crate::store::SendTo;

fn sending_to(url: &str) -> Driver {
    let mut driver = Driver::open("plain.json");
    driver.app.preferences.send_to = SendTo::Url(url.to_owned());
    driver
}

#[test]
fn only_this_machine_or_an_approved_address_needs_no_question() {
    // Each case has the keys, whether they start a request, and what the screen shows.
    let cases = [
        ("http://127.0.0.1:9/v1", ".", true, "Waiting for the model"),
        (
            "http://127.0.0.1:9/v1",
            "=switch⏎",
            true,
            "The requests differ in \"Main\"",
        ),
        (
            "https://box.test/v1",
            ".",
            false,
            "at https://box.test/v1, with no key",
        ),
        ("https://box.test/v1", ".", false, "the cost is at most"),
        ("https://box.test/v1", ".n", false, "Assembled"),
        ("https://box.test/v1", ".y", true, "Waiting for the model"),
        (
            "https://box.test/v1",
            "=samples⏎3⏎\x17switch⏎",
            false,
            "6 requests",
        ),
        ("https://box.test/v1", " =saved⏎y", true, "1 · Saved"),
    ];
    for (url, keys, starts, shown) in cases {
        let mut driver = sending_to(url);
        let screen = driver.keys(keys);
        assert_eq!(driver.app.replies.is_running(), starts, "{keys}:\n{screen}");
        assert!(
            screen.contains(shown),
            "{keys} should show {shown}:\n{screen}"
        );
    }
}

#[test]
fn an_approval_is_remembered_for_one_request_and_not_for_several() {
    let mut driver = sending_to("https://box.test/v1");
    driver.keys(".y");

    for (keys, starts) in [(".", true), ("=switch⏎", false)] {
        driver.app.replies = Default::default();
        driver.keys(keys);
        assert_eq!(driver.app.replies.is_running(), starts, "{keys}");
    }
}

#[test]
fn the_pane_is_drawn_at_any_size() {
    for keys in [".", "=switch⏎"] {
        let mut driver = sending_to("http://127.0.0.1:9/v1");
        driver.keys(keys);
        for size in [
            (20, 8),
            (79, 24),
            (80, 17),
            (80, 24),
            (100, 31),
            (120, 8),
            (160, 45),
        ] {
            driver.size = size;
            let mut screens = (0..4).map(|_| driver.keys("⇥"));
            let has_pane = screens.any(|screen| screen.contains("receiving"));
            assert!(has_pane, "{keys} at {size:?}");
        }
    }
}

#[test]
fn an_endpoint_can_be_corrected_and_leaves_nothing_of_the_last() {
    let mut driver = Driver::open("plain.json");
    let model = |driver: &Driver| driver.app.sources.scene.scene.connection.model.clone();

    driver.keys(":endpoint⏎model⏎first⏎\x17save it⏎");
    assert_eq!(
        model(&driver).as_deref(),
        Some("first"),
        "{}",
        driver.draw()
    );

    driver.keys(":endpoint⏎model⏎\x15second⏎\x17save it⏎y");
    assert_eq!(
        model(&driver).as_deref(),
        Some("second"),
        "{}",
        driver.draw()
    );

    driver.keys(":endpoint⏎use none⏎");
    assert_eq!(model(&driver), None);
    assert!(driver.app.dialogs.is_empty());
}
