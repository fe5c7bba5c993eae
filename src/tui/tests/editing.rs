//! Changing the tree and its texts with keys and the mouse, and undoing all of it.

use super::*;

#[test]
fn keys_reshape_the_saved_tree() {
    let cases = [
        ("plain.json", " J", "Style -Main History"),
        ("plain.json", "jaOwn⏎text⎋K", "Main Own Style History"),
        ("plain.json", "vjABoth⏎ ", "-Both[Main Style] History"),
        ("plain.json", "ABox⏎j>", "Main Box[Style] History"),
        ("plain.json", "vjABoth⏎j<", "Both[Style] Main History"),
        ("plain.json", "jyGp", "Main Style History Style"),
        ("plain.json", "jdgp", "Main Style History"),
        ("plain.json", "d", "Main Style History"),
        ("plain.json", "jx", "Main History"),
        ("plain.json", "jx/style⏎xtop⏎⎋", "-Style Main History"),
        ("plain.json", "jr== Part⏎", "Main == Part[== Part History]"),
        ("plain.json", "vj  ", "Main Style History"),
        ("plain.json", " s⏎quiet⏎⎋ j s⏎", "-Main Style History"),
        ("plain.json", " j uu\x12", "-Main Style History"),
        ("commented.toml", "jj ", "style[-tone terse] -storm chat"),
        (
            "commented.toml",
            "jaNew⏎⎋",
            "style[tone -New -terse] -storm chat",
        ),
        (
            "plain.json",
            "r== Part⏎ABox⏎<g ",
            "-== Part[== Part Style History] Box[]",
        ),
        ("plain.json", "r== Part⏎g rPart⏎", "-Part -Style -History"),
        ("plain.json", "i⏎Typed", "Typed Style History"),
        (
            "commented.toml",
            "GMin style⏎",
            "style[tone -terse -chat] -storm",
        ),
        ("commented.toml", "GMtop⏎", "chat style[tone -terse] -storm"),
    ];
    for (name, keys, outline) in cases {
        let mut driver = Driver::open(name);
        driver.keys(keys);
        assert_eq!(driver.saved_outline(), outline, "{keys}");
    }
}

#[test]
fn keys_change_the_text() {
    let cases = [
        ("⏎ 🇯🇵e\u{301}⌫⌫!", "Tell a calm story. !"),
        ("⏎\x17tale⏎Go.\x15", "Tell a calm tale\n"),
        ("⏎{{lastU⇥", "Tell a calm story.{{lastUserMessage}}"),
        (
            "⏎{{setv⇥mood::x}}{{getvar::m⇥",
            "Tell a calm story.{{setvar::mood::x}}{{getvar::mood}}",
        ),
        ("%l⏎L⏎↓ ↑⏎", "TelL a caLm story."),
        ("%l⏎L⏎⏎u", "Tell a calm story."),
        (":regular⏎(c\\w+) (\\w+)⏎$2 $1⏎⏎", "Tell a story calm."),
        ("V↓⏎long⏎ More.⎋V↓⏎", "Tell a calm story."),
        ("V↓⏎long⏎ More.⎋V↓⏎V↓⏎", "Tell a calm story. More."),
        ("⏎!⎋oR", "Tell a calm story."),
    ];
    for (keys, text) in cases {
        let mut driver = Driver::open("plain.json");
        driver.keys(keys);
        assert_eq!(driver.text("main"), text, "{keys}");
    }
}

#[test]
fn a_row_is_dragged_and_its_switch_clicked() {
    let mut driver = Driver::open("plain.json");
    driver.keys("");
    driver.mouse(MouseEventKind::Down(MouseButton::Left), 12, 2);
    driver.mouse(MouseEventKind::Drag(MouseButton::Left), 12, 4);
    driver.mouse(MouseEventKind::Up(MouseButton::Left), 12, 4);
    driver.mouse(MouseEventKind::Down(MouseButton::Left), 5, 2);
    assert_eq!(driver.saved_outline(), "-Style History Main");
}

#[test]
fn an_override_stays_an_override() {
    let mut driver = Driver::open("plain.json");
    driver.keys("jo\x13⏎!⎋\x13dkp\x13");
    assert_eq!(
        fs::read_to_string(driver.home.path().join("prompts/plain/style.md")).unwrap(),
        "Use short sentences.!\n"
    );
    assert_eq!(fs::read(&driver.path).unwrap(), fixture("plain.json"));
}

#[test]
fn an_earlier_save_comes_back() {
    let mut driver = Driver::open("hand-edited.json");
    driver.keys("jd\x13");
    driver.app = launch(driver.home.path(), &driver.path);
    driver.keys(":earlier⏎⏎");
    driver.keys("\x13");
    assert_eq!(fs::read(&driver.path).unwrap(), fixture("hand-edited.json"));
}

#[test]
fn prompts_travel_between_presets() {
    let mut driver = Driver::open("plain.json");
    let (export, other) = (
        driver.home.path().join("export.json"),
        driver.home.path().join("other.json"),
    );
    driver.keys(&format!("jKy:export prompts⏎{}⏎", export.display()));
    for (keys, outline) in [
        ("jp".to_owned(), "Main Prompt Style"),
        (
            format!(":import⏎{}⏎", export.display()),
            "Style Main Prompt",
        ),
    ] {
        fs::write(
            &other,
            r#"{"prompt_order": [{"character_id": 100001, "order": [{"identifier": "main", "enabled": true}]}]}"#,
        )
        .unwrap();
        driver.app = launch(driver.home.path(), &other);
        driver.keys(&keys);
        assert!(driver.saved_outline().starts_with(outline), "{keys}");
        assert_eq!(driver.text("style"), "Use short sentences.");
    }
}

proptest! {
    #![proptest_config(crate::seeded(32))]

    #[test]
    fn any_keys_at_any_size_can_be_undone_to_the_first_bytes(
        name in prop::sample::select(&["dividers.json", "hand-edited.json", "duplicate-id.json", "legacy-2023.json", "commented.toml"][..]),
        size in prop_oneof![(0_u16..30, 0_u16..12), (20_u16..140, 8_u16..40)],
        keys in "([jjkkgGhlzJK<> aAdypvmxMirVsXoRuftwb!?/%,cZ{語⏎⏎⏎⎋⎋⎋⇥⌫↑↓←\x13\x12\x06\x1a]){1,70}",
    ) {
        let mut driver = Driver::open(name);
        driver.size = size;
        driver.keys(&format!("{keys}⎋⎋⎋⎋⎋"));
        // Esc alone does not leave a dialog that was typed in.
        driver.app.dialogs.clear();
        while crate::tui::saving::undo::undo(&mut driver.app).is_ok() {}
        driver.keys("\x13");
        prop_assert_eq!(String::from_utf8(fs::read(&driver.path).unwrap()), String::from_utf8(fixture(name)));
    }
}
