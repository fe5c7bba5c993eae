//! The list of problems, their fixes, and their marks in the tree and the editor.

use super::*;

#[test]
fn the_list_leads_to_each_problem_and_hints_wait_to_be_asked_for() {
    let cases = [
        ("", "8 problems (!)"),
        ("!", "Show 2 hints"),
        ("!hint⏎⎋", "10 problems (!)"),
        (":hints⏎!", "\"unused\" is set, but nothing reads it"),
        ("!weather⏎", "! {{weather_panel}} is no macro"),
        ("!⏎", "A regex script or a rule's regex does not compile"),
        ("\x0e\x0e", "! \"pace\" is read before"),
        ("\x0e\x0e\x0e\x0e\x0e\x0e", "! 2/2 {{char} lacks a brace"),
        ("!↓ i", "6 problems (!)"),
        ("!↓ i", "silenced for Braces"),
        ("! p⎋", "7 problems (!)"),
        ("! pagain⏎⎋", "8 problems (!)"),
        ("fproblems⏎", "1/6"),
    ];
    for (keys, shown) in cases {
        let screen = Driver::open("mistakes.json").keys(keys);
        assert!(
            screen.contains(shown),
            "{keys} should show {shown}:\n{screen}"
        );
    }

    let mut driver = Driver::open("plain.json");
    assert!(!driver.keys("").contains("problem"));

    // With no model, no change to the catalogue can bring a hint.
    let path = driver.home.path().join("clean.toml");
    let preset = "item = [{ id = 'a', text = 'Row' }, { id = 'c', kind = 'chat' }]";
    fs::write(&path, preset).unwrap();
    driver.app = launch(driver.home.path(), &path);
    driver.keys("");
    let screen = driver.keys("!");
    assert!(screen.contains("There are no problems."), "{screen}");
}

#[test]
fn a_fix_is_one_step_to_undo() {
    let cases = [
        ("!↓ f", "Greet {{user}} and {{char}."),
        (":fix the⏎", "Greet {{user}} and {{char}}."),
        (":fix the⏎u", "Greet {user} and {{char}."),
    ];
    for (keys, text) in cases {
        let mut driver = Driver::open("mistakes.json");
        driver.keys(keys);
        assert_eq!(driver.text("braces"), text, "{keys}");
    }
}

#[test]
fn a_key_is_noticed_in_a_setting_and_in_a_prompt_until_it_is_gone() {
    for (keys, shown) in [
        (",continue nudge⏎", "continue_nudge_prompt (line"),
        ("⏎ ", "this looks like an API key"),
    ] {
        let mut driver = Driver::open("plain.json");
        let screen = driver.keys(&format!("{keys} sk-0123456789abcdefghijk⏎⎋!"));
        assert!(screen.contains(shown), "{screen}");
        driver.keys("⎋uuuu");
        assert_eq!(driver.app.problems.shown().count(), 0);
    }
}

/// The underlined cells of the editor, without a new check.
fn underlined(driver: &mut Driver) -> String {
    let mut terminal = Terminal::new(TestBackend::new(driver.size.0, driver.size.1)).unwrap();
    let frame = terminal
        .draw(|frame| screen::draw(&driver.app, frame, false))
        .unwrap();
    let cells = driver
        .app
        .areas
        .editor_text
        .positions()
        .map(|at| &frame.buffer[at]);
    cells
        .filter(|cell| cell.modifier.contains(ratatui::style::Modifier::UNDERLINED))
        .map(|cell| cell.symbol())
        .collect()
}

#[test]
fn an_underline_moves_with_its_text_until_the_next_check() {
    let mut driver = Driver::open("mistakes.json");
    driver.keys("!↓⏎");
    assert_eq!(underlined(&mut driver), "{user}{{char}");
    for (key, expected) in [
        (KeyCode::Char('é'), "{user}{{char}"),
        (KeyCode::Delete, "{{char}"),
    ] {
        driver.app.update(Event::Terminal(Input::Key(key.into())));
        driver.draw();
        assert_eq!(underlined(&mut driver), expected);
    }
}

#[test]
fn a_folded_folder_is_marked_for_what_it_hides() {
    let mut driver = Driver::open("plain.json");
    let is_marked = |screen: String| {
        screen
            .lines()
            .any(|line| line.contains("] Box") && line.contains(" ! "))
    };
    assert!(!is_marked(driver.keys("j⏎{user}⎋vABox⏎")));
    assert!(is_marked(driver.keys("z")));
}
