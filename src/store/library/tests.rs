//! Each change to the library, cut short at every one of its steps.

use std::fs;

use crate::store::Selection;
use crate::store::bookmarks;
use crate::store::testing::{TestHome, assert_all_or_nothing};

const PRESET: &str = "name = 'old'\n[[item]]\nid = 'system'\ntext = 'Own.'\n";

/// A library with a preset that has an override, an earlier save, a draft and a pin.
fn home() -> TestHome {
    let home = TestHome::new();
    home.write("config/presets/old.toml", PRESET);
    home.write("config/prompts/old/system.md", "Mine.\n");
    home.write("config/prompts/old/.preset", "presets/old.toml\n");

    let folders = home.selection("old").folders;
    let preset = home.path("config/presets/old.toml");
    for kind in ["saves", "drafts"] {
        let folder = folders.state_of(kind, &preset);
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join("1.json"), kind).unwrap();
    }
    let pinned = Some(bookmarks::key(&preset));
    bookmarks::pin(&folders, &home.path("chat.jsonl"), pinned).unwrap();
    home
}

fn text_in_force(selection: &Selection) -> String {
    let file = selection.open_preset().unwrap();
    file.saved.items[0].text_in_force().to_string()
}

#[test]
fn a_rename_moves_everything_or_nothing() {
    let rename = |home: &TestHome| {
        let selection = home.selection("old");
        selection.library().rename(&selection.open_preset()?, "new")
    };

    assert_all_or_nothing(home, rename, |home| {
        let selection = home.selection("new");
        let preset = home.path("config/presets/new.toml");
        assert_eq!(selection.open_preset().unwrap().saved.name, "new");
        assert_eq!(text_in_force(&selection), "Mine.");
        assert!(!home.path("config/presets/old.toml").exists());
        assert!(!home.path("config/prompts/old").exists());

        for kind in ["saves", "drafts"] {
            let folder = selection.folders.state_of(kind, &preset);
            assert_eq!(fs::read_to_string(folder.join("1.json")).unwrap(), kind);
        }
        let pinned = bookmarks::pinned(&selection.folders, &home.path("chat.jsonl"));
        assert_eq!(pinned.unwrap(), Some(bookmarks::key(&preset)));
    });
}

#[test]
fn a_duplicate_comes_with_its_overrides_or_not_at_all() {
    let duplicate = |home: &TestHome| {
        let selection = home.selection("old");
        let file = selection.open_preset()?;
        selection.library().add(&file, Some("new"))
    };

    assert_all_or_nothing(home, duplicate, |home| {
        assert_eq!(text_in_force(&home.selection("old")), "Mine.");
        assert_eq!(text_in_force(&home.selection("new")), "Mine.");
    });
}

#[test]
fn a_removal_takes_the_overrides_along_or_nothing() {
    let remove = |home: &TestHome| {
        let selection = home.selection("old");
        selection.library().remove(&selection.open_preset()?)
    };

    assert_all_or_nothing(home, remove, |home| {
        let selection = home.selection("old");
        assert!(selection.open_preset().is_err());
        assert!(!home.path("config/prompts/old").exists());

        let library = selection.library();
        library.restore(&library.removed().unwrap()[0]).unwrap();
        assert_eq!(text_in_force(&selection), "Mine.");
    });
}
