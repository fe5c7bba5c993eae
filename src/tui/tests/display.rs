//! What the screen shows, and what it keeps hidden.

use super::*;

#[test]
fn the_screen_explains() {
    let cases = [
        ("plain.json", "tt", "impersonate"),
        ("plain.json", "t⇥⇥G", "setting \"Continue nudge\""),
        (
            "plain.json",
            ":another provider⏎anthropic⏎w",
            "\"model\": \"claude-sonnet-5\"",
        ),
        (
            "plain.json",
            ",tempe⏎0.5⏎⎋Dlines that⏎",
            "+     \"temperature\": 0.5,",
        ),
        (
            "plain.json",
            "X⏎Loud⏎↓↓↓⏎ferry⏎↓⏎BOAT⏎↑↑↑⏎",
            "+ Is the BOAT running tonight?",
        ),
        ("plain.json", "d", "pinned"),
        ("plain.json", "m", "no merge groups"),
        ("plain.json", "⇥⇥]j⏎", "╭ Style "),
        ("mistakes.json", "!", "{{weather_panel}}"),
        ("control-characters.json", "j", "^G"),
        ("dangling-and-unlisted.json", "", "no prompt"),
        ("commented.toml", "j", "slots: {request}"),
    ];
    for (name, keys, shown) in cases {
        let screen = Driver::open(name).keys(keys);
        assert!(
            screen.contains(shown),
            "{keys} should show {shown}:\n{screen}"
        );
    }
}

#[test]
fn each_assembly_reads_the_clock_and_time_alone_starts_none() {
    let mut driver = Driver::open("plain.json");
    driver.app.clock = Some(|| "2031-05-06T07:08:00Z".parse().unwrap());
    assert!(driver.keys("⏎ {{isodate}}⎋").contains("story. 2031-05-06"));

    let revisions = |app: &App| [app.session.revision, app.sources.revision];
    let before = revisions(&driver.app);
    driver.app.clock = Some(|| "2032-05-06T07:08:00Z".parse().unwrap());
    assert!(driver.keys("").contains("story. 2032-05-06"));
    assert_eq!(revisions(&driver.app), before);

    // With `--now` there is no clock, and a reload keeps the time too.
    driver.app.clock = None;
    driver.app.sources.reload_scene();
    assert!(driver.keys("").contains("story. 2032-05-06"));
}

#[test]
fn a_review_of_changes_shows_no_secret() {
    let mut driver = Driver::open("connection-fields.json");
    let file: serde_json::Value =
        serde_json::from_slice(&fixture("connection-fields.json")).unwrap();
    let screen = driver.keys(",seed⏎7⏎⎋Dlines that⏎");
    assert!(screen.contains("(hidden)"), "{screen}");
    assert!(
        ["proxy_password", "reverse_proxy", "custom_url"]
            .iter()
            .all(|key| !screen.contains(file[key].as_str().unwrap())),
        "{screen}"
    );
}

#[test]
fn rebinding_changes_the_key_and_the_footer() {
    let mut driver = Driver::open("plain.json");
    let config = driver.app.sources.selection.folders.config_file();
    crate::store::write_new(&config, b"[keys]\ntoggle = 'x'\n").unwrap();
    assert!(
        driver
            .send(Event::FilesChanged(vec![config]))
            .contains("x toggle")
    );
    driver.keys("xj ");
    assert_eq!(driver.saved_outline(), "-Main Style History");
}
