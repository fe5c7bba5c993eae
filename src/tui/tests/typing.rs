//! The keys of every text, leaving a dialog, and bringing its text back from a draft.

use super::*;
use crate::store::DialogText;
use crate::tui::dialog::{reopen, typed_text};
use crate::tui::editor::typing::text_box;

impl Driver {
    /// As `keys`. Besides, `⌥` holds Alt for the next letter, `⇐` is Shift-Left, and `«text»` is a paste.
    pub(super) fn typing(&mut self, keys: &str) -> String {
        let mut screen = self.keys("");
        let mut rest = keys.chars();
        while let Some(key) = rest.next() {
            screen = match key {
                '⌥' => self.press(KeyCode::Char(rest.next().unwrap()), KeyModifiers::ALT),
                '⇐' => self.press(KeyCode::Left, KeyModifiers::SHIFT),
                '«' => {
                    let pasted = rest.by_ref().take_while(|&next| next != '»').collect();
                    self.send(Event::Terminal(Input::Paste(pasted)))
                }
                _ => self.keys(&key.to_string()),
            };
        }
        screen
    }

    fn press(&mut self, code: KeyCode, modifiers: KeyModifiers) -> String {
        self.send(Event::Terminal(Input::Key(KeyEvent::new(code, modifiers))))
    }

    /// The text that has the keys.
    fn focused_text(&mut self) -> String {
        match text_box(&mut self.app) {
            Some(text_box) => text_box.text().to_string(),
            None => self.text("main").to_owned(),
        }
    }

    /// Starts the app again, and gives it the one text that a draft would hold.
    fn restart_with(&mut self, typed: &DialogText) -> String {
        let stored = serde_json::to_string(typed).unwrap();
        self.app = launch(self.home.path(), &self.path);
        let outcome = reopen(&mut self.app, &serde_json::from_str(&stored).unwrap());
        assert_eq!(outcome, Ok(()));
        self.app.conclude(outcome);
        self.keys("")
    }
}

/// The keys that open an empty text: the editor, a dialog of one line and of several, and each query.
const TEXTS: [&str; 7] = ["⏎⌥a⌫", "r⌫", "%", ":", "/", "⇥⇥/", "?/"];

#[test]
fn every_text_takes_the_same_keys() {
    let cases = [
        ("«one two»⌥b⌥bX⌥fY", "XoneY two"),
        ("«one two»\x01⌥d", " two"),
        ("«one two»\x17", "one "),
        ("«one two»⌥b\x0b", "one "),
        ("«one»⌥aX", "X"),
        ("«one»⇐⇐\x03\x01\x16", "neone"),
        ("«one»⇐⇐\x18\x01\x16", "neo"),
        ("«one»⇐\x16", "one"),
        ("«one»ab⌫\x15", "oneab"),
        ("«one»ab⌫\x15\x15", "one"),
        ("«one»ab⌫\x15\x15\x12", "oneab"),
        ("«one»ab\x15X\x12", "oneX"),
        ("«one»ab⌫\x1a\x1a\x19", "oneab"),
        ("«请用简短的句子»\x17", "请用简短的句"),
        ("«a cafe\u{301}s»\x17", "a "),
        ("«a\0b»\0⇐«\0»", "ab"),
        ("«one»⌥q⌥j⌥J⌥x⌥u⌥ !", "one!"),
    ];
    for opening in TEXTS {
        for (keys, text) in cases {
            let mut driver = Driver::open("plain.json");
            driver.typing(&format!("{opening}{keys}"));
            assert_eq!(driver.focused_text(), text, "{opening:?} {keys:?}");
        }
    }
}

#[test]
fn rebound_keys_work_in_every_text() {
    for opening in TEXTS {
        let mut driver = Driver::open("plain.json");
        let config = driver.app.sources.selection.folders.config_file();
        crate::store::write_new(&config, b"[keys]\nundo = 'alt-z'\n").unwrap();
        driver.send(Event::FilesChanged(vec![config]));

        driver.typing(&format!("{opening}«a»«b»«c»⌥z\x15"));
        assert_eq!(driver.focused_text(), "ab", "{opening:?}");
    }
}

#[test]
fn a_paste_keeps_its_lines_where_they_fit() {
    for (opening, text) in [("%", "a\nb\n"), ("r", "a b"), ("/", "a b")] {
        let mut driver = Driver::open("plain.json");
        driver.typing(&format!("{opening}«a\r\nb\r\n»"));
        assert_eq!(driver.focused_text(), text, "{opening}");
    }
}

#[test]
fn esc_and_a_quick_key_are_two_keys_only_where_nothing_is_typed() {
    let mut driver = Driver::open("plain.json");
    driver.typing("⇥⇥⌥j");
    assert_eq!(&*driver.app.tree.cursor, "style");

    assert!(driver.typing("⏎!⌥k").contains("alt-k does nothing here"));
    driver.press(
        KeyCode::Char('s'),
        KeyModifiers::CONTROL | KeyModifiers::ALT,
    );
    let saved = fs::read_to_string(&driver.path).unwrap();
    assert!(saved.contains("Use short sentences.!\""), "{saved}");
}

#[test]
fn leaving_a_dialog_asks_about_what_was_typed() {
    // The keys, the first row's name afterwards, and how many dialogs are still open.
    let cases = [
        ("r⎋", "Main", 0),
        ("r\x03", "Main", 0),
        ("rNew\x15⎋", "Main", 0),
        (":new⎋", "Main", 0),
        ("rNew⎋", "Main", 2),
        ("rNew\x03", "Main", 2),
        ("rNew⎋jkd⌥n", "Main", 2),
        ("rNew⎋n", "Main", 0),
        ("rNew⎋y", "New", 0),
        ("rNew⎋⎋er⏎", "Newer", 0),
        ("rNew⎋⏎er⏎", "Newer", 0),
        ("r⌫⎋y", "Main", 1),
        ("rNew\x13", "New", 0),
        ("rNew⎋\x13", "New", 0),
        ("%calm\x13", "Main", 1),
    ];
    for (keys, name, open) in cases {
        let mut driver = Driver::open("plain.json");
        let screen = driver.typing(keys);
        let app = &driver.app;
        assert_eq!(
            (&*app.preset().items[0].name, app.dialogs.len()),
            (name, open),
            "{keys:?}:\n{screen}"
        );
    }
}

#[test]
fn a_click_places_the_caret_in_a_dialog_and_asks_outside_it() {
    let mut driver = Driver::open("plain.json");
    driver.keys("rNew");
    let text = driver.app.areas.dialog_list;
    driver.mouse(MouseEventKind::Down(MouseButton::Left), text.x + 1, text.y);
    driver.mouse(MouseEventKind::Drag(MouseButton::Left), text.x + 2, text.y);
    driver.keys("o");

    driver.mouse(MouseEventKind::Down(MouseButton::Left), 0, 0);
    assert!(driver.draw().contains("Keep what you typed?"));
    driver.keys("y");
    assert_eq!(driver.saved_outline(), "Now Style History");
}

#[test]
fn only_text_that_is_nowhere_else_is_for_the_draft() {
    let cases: [(&str, &[&str]); 6] = [
        ("r", &[]),
        (":typed", &[]),
        ("rNew", &["New"]),
        ("rNew⎋", &["New"]),
        ("rNew⏎", &[]),
        ("jW⏎ferry", &[]),
    ];
    for (keys, expected) in cases {
        let mut driver = Driver::open("commented.toml");
        driver.keys(keys);
        let typed = typed_text(&driver.app);
        let texts: Vec<&str> = typed.iter().map(|typed| &*typed.text).collect();
        assert_eq!(texts, expected, "{keys}");
    }
}

#[test]
fn a_dialog_comes_back_with_its_text() {
    // The keys before the restart, those after it, and what the screen then shows.
    let cases = [
        ("jrNew", "⏎", "╭ New "),
        ("j:rename⏎New⎋", "⏎", "╭ New "),
        ("jidepth⏎17", "⏎⎋Dlines that⏎", "\"injection_depth\": 17"),
        (",tempe⏎0.25", "⏎⎋Dlines that⏎", "\"temperature\": 0.25"),
        ("vjABoth", "⏎h", "Both"),
        ("%calm⏎wild", "⏎⏎", "Tell a wild story."),
        ("CiAhoy", "⏎", "Ahoy"),
    ];
    for (before, after, shown) in cases {
        let mut driver = Driver::open("plain.json");
        driver.keys(before);
        let typed = typed_text(&driver.app);

        driver.restart_with(&typed[0]);
        assert_eq!(typed_text(&driver.app), typed, "{before}");
        assert!(!driver.app.session.is_dirty(), "{before}");

        let screen = driver.keys(after);
        assert!(screen.contains(shown), "{before}:\n{screen}");
    }
}

#[test]
fn text_whose_dialog_is_not_found_can_be_read_and_copied() {
    // The row is unsaved and so is gone; the way to the dialog added a script; the trial message is gone.
    for keys in ["a⏎⎋rLost", "Xnew⏎Own⏎name⏎Lost", "CaHi⏎⏎⌥aLost"] {
        let mut driver = Driver::open("plain.json");
        driver.typing(keys);
        let typed = typed_text(&driver.app);

        let screen = driver.restart_with(&typed[0]);
        assert!(
            screen.contains("Lost") && screen.contains("cannot be opened again"),
            "{keys}:\n{screen}"
        );
        assert!(!driver.app.session.is_dirty(), "{keys}");
        assert_eq!(&*typed_text(&driver.app)[0].text, "Lost", "{keys}");

        driver
            .app
            .sources
            .stage(|scene| scene.privacy.counts_only = true);
        driver.app.shown = None;
        assert!(!driver.keys("").contains("Lost"), "{keys}");
        driver
            .app
            .sources
            .stage(|scene| scene.privacy.counts_only = false);

        driver.keys("⏎g⏎\x16");
        assert_eq!(driver.text("main"), "Tell a calm story.Lost", "{keys}");
    }
}
