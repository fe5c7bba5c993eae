//! How the panes share the screen, and how their rows look.

use ratatui::layout::Rect;

use super::*;

/// A SillyTavern preset with so many sections of nine prompts. Only the first divider has a text.
fn with_sections(count: usize) -> Driver {
    let mut prompts = Vec::new();
    let mut order = Vec::new();
    for index in 0..10 * count {
        let (name, content) = match index {
            0 => ("== Part0 ==".to_owned(), "Rules follow."),
            _ if index % 10 == 0 => (format!("== Part{} ==", index / 10), ""),
            _ => (format!("Rule{index}"), "Be kind."),
        };
        let id = format!("p{index}");
        prompts.push(serde_json::json!({
            "identifier": id, "name": name, "content": content, "role": "system", "system_prompt": false,
        }));
        order.push(serde_json::json!({ "identifier": id, "enabled": true }));
    }
    let preset = serde_json::json!({
        "prompts": prompts,
        "prompt_order": [{ "character_id": 100_001, "order": order }],
    });

    let mut driver = Driver::open("plain.json");
    fs::write(&driver.path, preset.to_string()).unwrap();
    driver.app = launch(driver.home.path(), &driver.path);
    driver
}

#[test]
fn a_large_preset_opens_folded_and_a_folder_is_named_once() {
    assert!(with_sections(2).keys("Z").contains("Rule11"));

    let mut driver = with_sections(7);
    let screen = driver.keys("Z");
    assert!(
        screen.contains("Part6") && !screen.contains("Rule1"),
        "{screen}"
    );
    assert!(!screen.contains('▐'), "{screen}");

    let screen = driver.keys("z");
    for once in ["Part0", "Part1", "(its heading)"] {
        assert_eq!(screen.matches(once).count(), 1, "{once}:\n{screen}");
    }
    assert!(screen.contains('▐'), "{screen}");

    // A divider that has no row of its own can still be found, and given a text.
    driver.keys("/Part1⏎⏎Hello⎋⎋");
    assert_eq!(driver.text("p10"), "Hello");
}

#[test]
fn the_focused_pane_gets_more_room_and_a_zoomed_one_all() {
    for size in [(80, 24), (160, 45)] {
        let mut driver = Driver::open("plain.json");
        driver.size = size;
        let mut panes = |keys: &str| {
            driver.keys(keys);
            let areas = &driver.app.areas;
            (
                [areas.tree, areas.editor, areas.preview].map(Rect::area),
                areas.body.area(),
            )
        };

        for (focus, keys) in ["", "⇥", "⇥"].into_iter().enumerate() {
            let (areas, _) = panes(keys);
            assert_eq!(areas.iter().max(), Some(&areas[focus]), "{size:?}");
        }
        let (areas, all) = panes("Z");
        assert_eq!(areas, [0, 0, all]);
        assert_eq!(panes("⎋⏎").0, [0, all, 0]);
        assert!(!panes("⎋⎋").0.contains(&0));
    }
}

#[test]
fn no_pane_moves_while_the_mouse_selects_in_it() {
    let mut driver = Driver::open("plain.json");
    driver.keys("");
    let text = driver.app.areas.editor_text;
    driver.mouse(MouseEventKind::Down(MouseButton::Left), text.x + 7, text.y);
    driver.mouse(MouseEventKind::Drag(MouseButton::Left), text.x + 11, text.y);
    driver.mouse(MouseEventKind::Up(MouseButton::Left), text.x + 11, text.y);

    assert!(driver.app.areas.editor_text.width > text.width);
    driver.keys("wild");
    assert_eq!(driver.text("main"), "Tell a wild story.");
}

#[test]
fn the_smallest_usual_screen_shows_what_matters() {
    let cases = [
        ("", "O open"),
        ("", "Sends 9 tokens, 14% of the"),
        ("iposition⏎⎋", "before the chat's"),
        ("⏎⏎Two", "│ 2 Two"),
        ("⏎⏎Two", " 2:4 ╯"),
        // A voiced kana is drawn full-width. Its second cell is left blank in the buffer.
        ("⏎ ｶﾞｲﾄﾞ!", "story. ガ ｲド !"),
    ];
    for (keys, shown) in cases {
        let mut driver = Driver::open("plain.json");
        driver.size = (80, 24);
        let screen = driver.keys(keys);
        assert!(
            screen.contains(shown),
            "{keys} should show {shown}:\n{screen}"
        );
    }
}

#[test]
fn a_dialog_fades_the_panes() {
    let mut driver = Driver::open("plain.json");
    let mut is_tree_faded = |keys: &str| {
        driver.keys(keys);
        let mut terminal = Terminal::new(TestBackend::new(120, 40)).unwrap();
        let frame = terminal.draw(|frame| screen::draw(&driver.app, frame, false));
        let corner = &frame.unwrap().buffer[(0, 1)];
        corner.modifier.contains(ratatui::style::Modifier::DIM)
    };
    assert_eq!(
        ["", ":", "choose a theme⏎"].map(&mut is_tree_faded),
        [false, true, false]
    );
}
