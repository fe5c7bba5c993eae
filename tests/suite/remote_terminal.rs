//! The app at the far end of a plain or a poor connection.

use super::sandbox::Sandbox;
use super::terminal::Terminal;

const HOSTILE: &str = include_str!("../fixtures/presets/control-characters.json");

fn holds(bytes: &[u8], part: &str) -> bool {
    String::from_utf8_lossy(bytes).contains(part)
}

#[test]
fn it_draws_only_what_the_terminal_is_said_to_have() {
    type Check = fn(&[u8]) -> bool;
    let cases: [(&str, &str, Check); 5] = [
        ("COLORTERM", "truecolor", |bytes| holds(bytes, "38;2;")),
        ("TERM", "xterm-256color", |bytes| {
            holds(bytes, "38;5;208") && !holds(bytes, "38;2;")
        }),
        ("TERM", "linux", |bytes| {
            (16..256).all(|color| !holds(bytes, &format!("8;5;{color}m")))
        }),
        ("NO_COLOR", "1", |bytes| {
            !holds(bytes, "38;") && !holds(bytes, "48;") && holds(bytes, "\x1b[7m")
        }),
        ("LC_ALL", "C", |bytes| bytes.is_ascii()),
    ];

    for (name, value, is_right) in cases {
        let sandbox = Sandbox::with(&[(
            "config/promptree/themes/default.toml",
            "styles.focus = '#ff8800'",
        )]);
        let mut terminal = Terminal::start_with(&sandbox, (120, 30), &[], &[(name, value)]);
        terminal
            .wait_for("/ 2,000")
            .press("jjvjm?")
            .wait_for("In the tree")
            .press("qb")
            .wait_for("Budget");

        assert!(
            is_right(&terminal.written),
            "{name}={value}:\n{}",
            terminal.screen()
        );
    }
}

#[test]
fn a_burst_of_keys_arrives_whole() {
    let sandbox = Sandbox::with(&[]);
    let mut terminal = Terminal::start(&sandbox, (80, 24), &[]);
    terminal
        .wait_for("/ 2,000")
        .press(&format!("{}/fog", "jk".repeat(1500)))
        .wait_for("/fog");
}

#[test]
fn it_comes_back_from_the_smallest_screen() {
    let sandbox = Sandbox::with(&[]);
    let mut terminal = Terminal::start(&sandbox, (80, 24), &[]);
    terminal
        .wait_for("/ 2,000")
        .press(":")
        .wait_for("Commands")
        .resize((12, 3))
        .wait_for("Too small");
    terminal
        .resize((1, 1))
        .press("theme")
        .resize((80, 24))
        .wait_for("Choose a theme");
}

#[test]
fn a_typed_character_costs_a_fraction_of_a_screen() {
    let sandbox = Sandbox::with(&[("t.toml", "item = [{ id = 'a', text = 'Row' }]")]);
    let mut terminal = Terminal::start(&sandbox, (160, 45), &["t.toml"]);
    terminal.wait_for("┃Row").press("\re").wait_for("┃Rowe");
    // By the time that this shows, the large frame in which the panes moved has arrived whole.
    terminal.press("r").wait_for("┃Rower").written.clear();
    terminal.press("s").wait_for("┃Rowers");

    assert!(
        terminal.written.len() < 500 && !holds(&terminal.written, "\x1b[2J"),
        "{}",
        terminal.written.len()
    );
}

#[test]
fn a_presets_text_never_commands_the_terminal() {
    let sandbox = Sandbox::with(&[("p.json", HOSTILE)]);
    let mut terminal = Terminal::start(&sandbox, (160, 45), &["p.json"]);
    terminal
        .wait_for("dropped")
        .press("j")
        .wait_for("^G")
        .press("w")
        .wait_for("raw body");

    assert!(!terminal.written.contains(&7) && !holds(&terminal.written, "\x1b]"));
}
