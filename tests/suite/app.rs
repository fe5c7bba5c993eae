//! The app, driven as a person would.

use std::fs;
use std::process::Command;

use super::sandbox::Sandbox;
use super::terminal::Terminal;

const PLAIN: &str = include_str!("../fixtures/presets/plain.json");
const SAVE: &str = "\x13";

fn open(sandbox: &Sandbox) -> Terminal {
    Terminal::start(sandbox, (120, 30), &["p.json"])
}

/// The app, with a word typed into the first prompt and not saved.
fn typing() -> (Sandbox, Terminal) {
    let sandbox = Sandbox::with(&[("p.json", PLAIN)]);
    let mut terminal = open(&sandbox);
    terminal
        .wait_for("/ 8,191")
        .press("\r Slowly")
        .wait_for("story. Slowly");
    (sandbox, terminal)
}

impl Terminal {
    fn signal(&mut self, name: &str) {
        let process = self.child.process_id().unwrap();
        let script = format!("kill -{name} {process}");
        let status = Command::new("sh").args(["-c", &script]).status().unwrap();
        assert!(status.success());
        self.child.wait().unwrap();
    }

    fn quit(&mut self, keys: &str) {
        self.press(keys)
            .wait_until("the shell's screen", |terminal| {
                !terminal.parser.screen().alternate_screen()
            });
        assert!(self.child.wait().unwrap().success());
        assert!(!self.parser.screen().bracketed_paste() && !self.parser.screen().hide_cursor());
    }
}

#[test]
fn a_mistake_is_reported_while_typing_and_goes_with_its_fix() {
    let (_sandbox, mut terminal) = typing();
    terminal
        .press(", {user}.")
        .wait_for("! {user} lacks a brace")
        .wait_for("1 problem");
    terminal
        .press("\x10fix the\r")
        .wait_for("Slowly, {{user}}.")
        .wait_for("Slowly, User.");

    assert!(!terminal.screen().contains("1 problem (!)"));
}

#[test]
fn alt_and_a_letter_edit_the_text_and_run_no_command() {
    let (_sandbox, mut terminal) = typing();
    // A terminal sends Alt-b, Alt-d and Alt-f as Esc and the letter.
    terminal
        .press("\x1bb\x1bb\x1bdtale\x1bf!")
        .wait_for("Tell a calm tale. Slowly!");
}

#[test]
fn it_toggles_edits_saves_and_sees_an_override_come_and_go() {
    let sandbox = Sandbox::with(&[("p.json", PLAIN)]);
    let mut terminal = open(&sandbox);
    terminal
        .wait_for("20 / 8,191")
        .press(" ")
        .wait_for("11 / 8,191");
    terminal
        .press("j\r\x1b[200~ Always.\r\nq\x1b[201~")
        .wait_for("sentences. Always.")
        .press(SAVE)
        .wait_for("Saved.");
    let expected = PLAIN
        .replacen("\"enabled\": true", "\"enabled\": false", 1)
        .replace("sentences.", "sentences. Always.\\nq");

    assert_eq!(sandbox.read("p.json"), expected);

    sandbox.write("o/p/style.md", "From the file.\n");
    terminal.wait_for("┃From the file.").wait_for("1 override");
    fs::remove_dir_all(sandbox.path("o")).unwrap();
    terminal.wait_for("┃Use short sentences.").quit("\x11");
}

#[test]
fn with_no_arguments_it_opens_the_starter_and_saves_text_as_an_override() {
    let sandbox = Sandbox::with(&[]);
    let mut terminal = Terminal::start(&sandbox, (80, 24), &[]);
    terminal
        .wait_for("/ 2,000")
        .press("\rHello. ")
        .press(SAVE)
        .wait_for("Saved.")
        .quit("\x11");

    assert!(
        sandbox
            .read("o/starter/welcome.md")
            .starts_with("Hello. This is a preset")
    );
}

#[test]
fn work_survives_a_hang_up_while_typing() {
    for signal in ["HUP", "TERM", "INT"] {
        let (sandbox, mut terminal) = typing();
        terminal.signal(signal);
        assert_eq!(sandbox.read("p.json"), PLAIN);

        // The file may well have changed before the next start.
        sandbox.write("p.json", PLAIN.replace("short", "long"));
        open(&sandbox)
            .wait_for("Restore unsaved work?")
            .press("\r")
            .wait_for("Restored")
            .press(SAVE)
            .wait_for("Saved.")
            .quit("q");

        assert_eq!(
            sandbox.read("p.json"),
            PLAIN
                .replace("short", "long")
                .replace("story.", "story. Slowly")
        );

        open(&sandbox).wait_for("/ 8,191").quit("q");
    }
}

#[cfg(target_os = "linux")]
fn has_draft_with(sandbox: &Sandbox, text: &str) -> bool {
    use super::fixtures::entries;

    let drafts = sandbox.path("state/promptree/drafts");
    if !drafts.exists() {
        return false;
    }

    for folder in entries(&drafts) {
        for path in entries(&folder) {
            if path.extension().is_some_and(|end| end == "json")
                && fs::read_to_string(path).is_ok_and(|draft| draft.contains(text))
            {
                return true;
            }
        }
    }
    false
}

#[test]
#[cfg(target_os = "linux")]
fn work_survives_a_kill() {
    let (sandbox, mut terminal) = typing();
    terminal
        .wait_until("a draft", |_| has_draft_with(&sandbox, "Slowly"))
        .signal("KILL");
    open(&sandbox)
        .wait_for("Restore unsaved work?")
        .press("r")
        .wait_for("story. Slowly");
}

#[test]
fn an_outside_change_merges_in_while_typing() {
    let (sandbox, mut terminal) = typing();
    sandbox.write("new.json", PLAIN.replace("short", "long"));
    fs::rename(sandbox.path("new.json"), sandbox.path("p.json")).unwrap();
    terminal
        .wait_for("Use long sentences.")
        .press(", too.")
        .press(SAVE)
        .wait_for("Saved.");

    assert_eq!(
        sandbox.read("p.json"),
        PLAIN
            .replace("short", "long")
            .replace("story.", "story. Slowly, too.")
    );
}

#[test]
fn a_conflict_while_typing_takes_no_keys_and_loses_no_text() {
    let (sandbox, mut terminal) = typing();
    sandbox.write("p.json", PLAIN.replace("calm", "wild"));
    terminal
        .wait_for("Conflict")
        .press(" now")
        .press(SAVE)
        .wait_for("Use mine")
        .press("\r")
        .press(SAVE)
        .wait_for("Saved.");

    for text in ["calm story. Slowly now", "wild story."] {
        assert!(sandbox.read("p.json").contains(text), "{text}");
    }
}

#[test]
fn the_external_editor_has_the_terminal_to_itself() {
    let script =
        "echo \"editing ${1##*.}\"; read line; echo \"$line\" > \"$1\"; test \"$line\" != fail";
    let sandbox = Sandbox::with(&[("p.json", PLAIN), ("my editor.sh", script)]);
    let mut terminal = open(&sandbox);
    terminal
        .wait_for("/ 8,191")
        .press("e")
        .wait_for("editing md")
        .press("Typed there.\r")
        .wait_for("┃Typed there.");
    terminal
        .press("e")
        .wait_until("the editor", |terminal| {
            terminal.screen().matches("editing md").count() == 2
        })
        .press("fail\r")
        .wait_for("the editor failed")
        .wait_for("┃Typed there.");
    terminal
        .press("u")
        .wait_for("┃Tell a calm story.")
        .quit("q");
}

#[test]
fn a_failed_save_names_its_cause_and_keeps_the_work() {
    let (sandbox, mut terminal) = typing();
    sandbox.write("o", "a file where the folder should be");
    terminal
        .press("\x10override: move\r")
        .wait_for(" md ")
        .press(SAVE)
        .wait_for("not saved")
        .wait_for("Not a directory");
    terminal
        .press("q")
        .wait_for("Save before quitting?")
        .quit("k");

    assert_eq!(sandbox.read("p.json"), PLAIN);

    open(&sandbox)
        .wait_for("Restore unsaved work?")
        .press("r")
        .wait_for("story. Slowly");
}

#[test]
#[cfg(target_os = "linux")]
fn autosave_needs_no_key() {
    let sandbox = Sandbox::with(&[
        ("p.json", PLAIN),
        ("config/promptree/config.toml", "autosave = true"),
    ]);
    open(&sandbox)
        .wait_for("/ 8,191")
        .press(" ")
        .wait_until("the save", |_| {
            sandbox.read("p.json").contains("\"enabled\": false")
        });
}
