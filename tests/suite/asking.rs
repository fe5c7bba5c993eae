//! Sending and comparing in the app, against servers that the tests start on loopback.

use super::sandbox::Sandbox;
use super::sending::set_up;
use super::server::{MockServer, STREAM_HEAD, ending, piece, refusal, whole_reply};
use super::terminal::Terminal;

const SCRIPTED: &str = r#"{
    "chat_completion_source": "openai",
    "openai_model": "gpt-4o",
    "extensions": { "regex_scripts": [
        { "scriptName": "Stored", "findRegex": "/ship/", "replaceString": "boat", "placement": [2] },
        { "scriptName": "Shown", "findRegex": "/boat/", "replaceString": "BOAT", "placement": [2], "markdownOnly": true }
    ] }
}"#;

fn open(sandbox: &Sandbox, size: (u16, u16), arguments: &[&str]) -> Terminal {
    let mut terminal = Terminal::start(sandbox, size, arguments);
    terminal.wait_for("Sends ");
    terminal
}

fn wait_until_gone(terminal: &mut Terminal, text: &str) {
    terminal.wait_until("it to go", |terminal| !terminal.screen().contains(text));
}

#[test]
fn the_unsaved_state_is_sent_and_the_editor_works_while_the_reply_streams() {
    let (sandbox, server) = set_up("");
    let mut terminal = open(&sandbox, (80, 24), &["p.toml"]);

    terminal.press("j\r Always.").wait_for("Be terse. Always.");
    terminal.press("\x10send\r");
    let mut call = server.next_call();
    assert_eq!(call.body["messages"][1]["content"], "Be terse. Always.");

    call.write(STREAM_HEAD).write(piece("Aye, \x1b[2J"));
    terminal
        .wait_for("Aye, ^[[2J")
        .press("!")
        .wait_for("Always.!");
    call.write(piece("captain.")).write(ending());
    terminal.wait_for("captain.").wait_for("billed 1,234");

    // Going back to the state that was answered shows its reply as current again.
    terminal.wait_for("to an earlier request").press("\x7f");
    wait_until_gone(&mut terminal, "to an earlier request");
    assert!(!server.was_called());
}

#[test]
fn esc_stops_a_reply_and_what_had_arrived_is_there_at_the_next_start() {
    let (sandbox, server) = set_up("");
    let mut terminal = open(&sandbox, (160, 45), &["p.toml"]);

    terminal.press(".");
    let mut call = server.next_call();
    call.write(STREAM_HEAD).write(piece("Half a"));
    terminal.wait_for("Half a").press("\x1b");
    call.wait_for_hang_up();
    terminal.wait_for("stopped before its end").press("q");
    terminal.child.wait().unwrap();

    open(&sandbox, (160, 45), &["p.toml"]).wait_for("Half a");
    let hidden = open(&sandbox, (160, 45), &["p.toml", "--counts-only"])
        .press(".")
        .wait_for("counts-only mode is on")
        .screen();
    assert!(!hidden.contains("Half a") && !server.was_called());
}

#[test]
fn a_reply_passes_the_scripts_and_can_be_answered() {
    let (sandbox, server) = set_up("");
    sandbox.write("s.json", SCRIPTED);
    let mut terminal = open(&sandbox, (160, 45), &["s.json", "--input", "What is it?"]);

    terminal.press(".");
    server.next_call().write(whole_reply("A ship."));
    terminal
        .wait_for("A BOAT.")
        .press("\x1b[Zw")
        .wait_for("A ship.");

    terminal.press("iWhose?\r");
    let messages = server.next_call().body["messages"].take();
    let turns = messages.as_array().unwrap().iter().rev().take(3).rev();
    let texts: Vec<_> = turns
        .map(|turn| turn["content"].as_str().unwrap())
        .collect();
    assert_eq!(texts, ["What is it?", "A boat.", "Whose?"]);
}

#[test]
fn a_blind_comparison_names_no_side_until_one_is_picked() {
    let (sandbox, server) = set_up("");
    let mut terminal = open(&sandbox, (160, 45), &["p.toml"]);

    terminal.press("j=blind\r\x17switch\r");
    for _ in 0..2 {
        let mut call = server.next_call();
        let is_terse = call.body.to_string().contains("Be terse.");
        call.write(whole_reply(if is_terse {
            "No."
        } else {
            "Well, perhaps not."
        }));
    }
    terminal.wait_for("No.").wait_for("Well, perhaps not.");
    wait_until_gone(&mut terminal, "receiving");

    let screen = terminal.screen();
    assert!(
        !screen.contains("Tone on") && !screen.contains("Tone off"),
        "{screen}"
    );
    let is_terse_first = screen.find("No.") < screen.find("Well,");
    terminal.press(if is_terse_first { "1" } else { "2" });
    terminal.wait_for("Picked: Tone on 1 · Tone off 0");
}

#[test]
fn with_no_key_a_form_sets_an_endpoint_up() {
    let server = MockServer::start();
    let config = "config/promptree/config.toml";
    let sandbox = Sandbox::with(&[(config, "# Mine\nautosave = false\n")]);
    let variables = [("HOME_KEY", "open-sesame-42")];
    let mut terminal = Terminal::start_with(&sandbox, (100, 30), &["starter"], &variables);

    terminal
        .wait_for("dropped")
        .press(".")
        .wait_for("there is no key");
    terminal.press(&format!("\r{}\r", server.url));
    terminal.press("\x1b[B\rHOME_KEY\r").press("save it\r");
    terminal.wait_for("Requests go to").press(".");

    let mut call = server.next_call();
    assert!(call.head.contains("Bearer open-sesame-42"));
    call.write(refusal(
        "401 Unauthorized",
        r#"{"error": {"message": "Bad open-sesame-42"}}"#,
    ));
    terminal.wait_for("(hidden)");

    let config = sandbox.read(config);
    assert!(
        config.starts_with("# Mine\n") && config.contains("HOME_KEY"),
        "{config}"
    );
    assert!(!config.contains("sesame") && !terminal.screen().contains("sesame"));
}

#[test]
fn a_reported_count_corrects_an_estimate_on_screen_and_not_in_budget() {
    let (sandbox, server) = set_up("model = 'unheard-of'");
    let before = sandbox.json("budget p.toml --json")["used"].take();
    let mut terminal = open(&sandbox, (160, 45), &["p.toml", "--context", "8000"]);

    terminal.press(".");
    server.next_call().write(whole_reply("Aye."));
    terminal.wait_for("~1,234 / 8,000");
    assert_eq!(sandbox.json("budget p.toml --json")["used"], before);
}
