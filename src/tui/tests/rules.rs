//! The forms for rules, merge groups, roles and attachments.

use super::*;

/// Each case's keys save the text, and undoing them gives the first bytes back.
#[test]
fn rules_groups_roles_and_attachments_are_made_changed_and_removed() {
    let cases = [
        ("jW⏎ferry⏎", "when = [{ keyword = \"ferry\" }]", true),
        ("jW⏎ferry⎋n", "ferry\"", false),
        ("jW↓⏎f.g⏎↓ ", "regex = \"f.g\", case_sensitive = true", true),
        ("jW⏎ferry⏎↓↓⏎⌫⏎", "ferry\"", false),
        ("jWmatch⏎", "match = \"all\"", true),
        ("jWscan⏎few⏎7⏎", "scan = 7", true),
        (
            ":defaults for⏎scan⏎user⏎",
            "[rules]\nscan = \"last-user\"",
            true,
        ),
        ("G+⏎⏎knots⏎every⏎", "all = true", true),
        ("G+script⏎⏎alert(1)", "kind = \"script\"", true),
        ("G+card prom⏎", "kind = \"card-prompts\"", true),
        ("jvjmimerge⏎", "last = \"terse\"\nrole = \"user\"", true),
        ("m", "[[merge]]", false),
        (":roles:⏎↓⏎", "narrator = \"user\"", true),
        (":roles:⏎⏎guide⏎⎋jirole⏎⏎⏎", "role = \"guide\"", true),
        (":roles:⏎↓↓⏎", "narrator", false),
        (
            ":roles:⏎↓↓↓⏎⏎⏎",
            "[role_presets.mine]\nsystem = \"user\"",
            true,
        ),
        (":roles:⏎↓↓↓↓ ", "role_preset = \"no-system\"", true),
        (",syntax⏎", "syntax = \"sillytavern\"", true),
        ("jj@map⏎", "![[map.png]]", true),
        ("jj@map⏎@remove⏎", "![[", false),
    ];
    for (keys, text, is_saved) in cases {
        let mut driver = Driver::open("commented.toml");
        fs::write(driver.home.path().join("map.png"), b"\x89PNG").unwrap();
        driver.keys(&format!("{keys}\x13⎋⎋⎋"));
        let saved = fs::read_to_string(&driver.path).unwrap();
        assert_eq!(saved.contains(text), is_saved, "{keys}:\n{saved}");
        driver.keys(&format!("{}\x13", "u".repeat(9)));
        assert_eq!(
            fs::read(&driver.path).unwrap(),
            fixture("commented.toml"),
            "{keys}"
        );
    }
}

#[test]
fn the_screen_shows_what_a_rule_finds_and_what_is_merged() {
    let cases = [
        ("G kkkW⏎boat|fer", "no \"boat|fer\" in the whole chat"),
        ("G kkkW↓⏎boat|fer", "Is the [fer]ry running"),
        ("jW↓⏎(", "does not compile"),
        ("jW⏎ferry⏎⎋", "\"ferry\""),
        ("jW⏎ferry⏎⎋u", "Undid"),
        ("jvjm", "╚"),
        ("Gvkm", "overlaps the merge group"),
        ("j@map⏎", "(map.png, image/png, 1 KB)"),
    ];
    for (keys, shown) in cases {
        let mut driver = Driver::open("commented.toml");
        fs::write(driver.home.path().join("map.png"), b"\x89PNG").unwrap();
        let screen = driver.keys(keys);
        assert!(
            screen.contains(shown),
            "{keys} should show {shown}:\n{screen}"
        );
    }
}
