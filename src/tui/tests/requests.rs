//! The request that is written, copied or exported is that of the present state.

use super::*;

/// Presses keys while no assembly arrives, and returns what was copied to the clipboard.
fn press_before_assembly(driver: &mut Driver, keys: &str) -> String {
    let mut copied = String::new();
    for key in keys.chars() {
        for effect in driver.app.update(key_event(key)) {
            if let Effect::Copy(text) = effect {
                copied = text;
            }
        }
    }
    copied
}

#[test]
fn an_exported_request_holds_the_last_edit() {
    for command in [
        ":write the request body⏎FILE⏎",
        ":copy the request body⏎",
        ":snapshot⏎↓⏎FILE⏎",
    ] {
        let mut driver = Driver::open("plain.json");
        assert!(driver.keys("").contains("Tell a calm story."));
        let path = driver.home.path().join("request");
        let command = command.replace("FILE", &path.to_string_lossy());

        // The space switches the first prompt off.
        let copied = press_before_assembly(&mut driver, &format!(" {command}"));
        let exported = fs::read_to_string(&path).unwrap_or(copied);
        assert!(exported.contains("Use short sentences."), "{command}");
        assert!(!exported.contains("Tell a calm story."), "{command}");
    }
}
