//! One plan with every kind of step, cut short at each of them.
#![cfg(unix)]

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::mishaps::{self, Mishap};
use super::{SaveError, SavePlan, finish_interrupted_saves};
use crate::store::{Folders, files};

const STEPS: usize = 10;

struct Disk {
    home: TempDir,
    folders: Folders,
}

impl Disk {
    fn new() -> Self {
        let home = TempDir::new().unwrap();
        let folders = Folders {
            config: home.path().join("config"),
            state: home.path().join("state"),
        };
        let disk = Self { home, folders };

        for name in ["a", "b", "sub/c", "sub/map.png", "old/d"] {
            fs::create_dir_all(disk.path(name).parent().unwrap()).unwrap();
            fs::write(disk.path(name), name).unwrap();
        }
        fs::set_permissions(disk.path("old/d"), fs::Permissions::from_mode(0o640)).unwrap();
        fs::hard_link(disk.path("b"), disk.path("hard")).unwrap();
        symlink("a", disk.path("soft")).unwrap();
        disk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.home.path().join("files").join(name)
    }

    fn plan(&self) -> SavePlan {
        let mut plan = SavePlan::new(&self.folders);
        plan.write(&self.path("soft"), "new a".into()).unwrap();
        plan.write(&self.path("b"), "new b".into()).unwrap();
        plan.write(&self.path("sub/c"), "new c".into()).unwrap();
        plan.rename(&self.path("sub"), &self.path("top/moved"))
            .unwrap();
        plan.change(&self.path("top/moved/c"), |old| Ok([old, b"!"].concat()))
            .unwrap();
        plan.remove(&self.path("old/d")).unwrap();
        plan.create(&self.path("e"), "e".into()).unwrap();
        plan.create_link(&self.path("f"), "e".into()).unwrap();
        plan.remove_empty_folder(&self.path("old")).unwrap();
        assert_eq!(plan.steps.len(), STEPS);
        plan
    }

    /// Every name, with its link or its text, mode and number of names.
    fn listing(&self) -> BTreeMap<PathBuf, String> {
        let mut listing = BTreeMap::new();
        let mut waiting = files::entries(&self.path(""));
        while let Some(path) = waiting.pop() {
            let found = path.symlink_metadata().unwrap();
            let description = if found.is_symlink() {
                format!("-> {}", path.read_link().unwrap().display())
            } else if found.is_dir() {
                waiting.extend(files::entries(&path));
                "folder".to_owned()
            } else {
                let text = fs::read_to_string(&path).unwrap();
                format!("{text} {:o} {}", found.mode(), found.nlink())
            };
            let name = path.strip_prefix(self.path("")).unwrap();
            listing.insert(name.to_owned(), description);
        }
        listing
    }

    fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }
}

fn saved_listing() -> BTreeMap<PathBuf, String> {
    let disk = Disk::new();
    disk.plan().run().unwrap();
    disk.listing()
}

#[test]
fn a_save_keeps_links_and_what_it_replaces() {
    let disk = Disk::new();
    disk.plan().run().unwrap();

    let texts = ["a", "hard", "top/moved/c", "top/moved/map.png", "f"].map(|name| disk.text(name));
    assert_eq!(texts, ["new a", "new b", "new c!", "sub/map.png", "e"]);
    assert!(disk.path("soft").is_symlink());
    assert!(!disk.path("old").exists());

    let copies = files::entries(&disk.folders.state_of("saves", &disk.path("a")));
    assert_eq!(fs::read_to_string(&copies[0]).unwrap(), "a");
    let removed = SavePlan::new(&disk.folders).last_removed(&disk.path("old/d"));
    assert_eq!(removed.unwrap().mode, Some(0o640));
}

#[test]
fn a_failure_at_any_step_changes_nothing_and_the_save_can_be_repeated() {
    let saved = saved_listing();
    for step in 0..STEPS {
        let disk = Disk::new();
        let before = disk.listing();

        let outcome = mishaps::with(Mishap::Failure, step, || disk.plan().run());
        assert!(outcome.unwrap().is_err());
        assert_eq!(disk.listing(), before, "at step {step}");

        disk.plan().run().unwrap();
        assert_eq!(disk.listing(), saved, "at step {step}");
    }
}

#[test]
fn a_save_that_is_killed_at_any_step_is_finished_by_the_next_start() {
    let saved = saved_listing();
    for step in 0..STEPS {
        let disk = Disk::new();
        assert!(mishaps::with(Mishap::Kill, step, || disk.plan().run()).is_none());
        fs::write(disk.path(".promptree-left.tmp"), "half").unwrap();
        if step == 1 {
            // The kill came in the middle of the file that has two names.
            fs::write(disk.path("b"), "ne").unwrap();
        }

        assert_eq!(finish_interrupted_saves(&disk.folders), []);
        assert_eq!(disk.listing(), saved, "at step {step}");
        assert!(files::entries(&disk.folders.state.join("journals")).is_empty());
    }
}

#[test]
fn a_file_that_changed_after_planning_is_never_replaced() {
    for name in ["a", "b", "sub/c", "old/d", "e"] {
        let disk = Disk::new();
        let plan = disk.plan();
        fs::write(disk.path(name), "theirs").unwrap();
        let before = disk.listing();

        assert!(matches!(plan.run(), Err(SaveError::ChangedOutside(_))));
        assert_eq!(disk.listing(), before, "{name}");
    }
}

#[test]
fn finishing_a_save_leaves_a_later_edit_alone_and_keeps_its_own_text() {
    let disk = Disk::new();
    mishaps::with(Mishap::Kill, 0, || disk.plan().run());
    fs::write(disk.path("a"), "theirs").unwrap();

    let problems = finish_interrupted_saves(&disk.folders);
    assert_eq!(disk.text("a"), "theirs");
    assert_eq!(disk.text("b"), "new b");
    let copy = problems[0].fault.message.rsplit(" is in ").next().unwrap();
    assert_eq!(fs::read_to_string(copy).unwrap(), "new a");
}

#[test]
fn a_path_is_inside_a_folder_only_if_it_leads_there() {
    let disk = Disk::new();
    symlink("..", disk.path("sub/up")).unwrap();
    symlink("../nowhere", disk.path("sub/dangling")).unwrap();
    symlink("circle", disk.path("sub/circle")).unwrap();
    let cases = [
        ("c", true),
        ("new/deep/file", true),
        ("new/../c", true),
        ("up/sub/c", true),
        ("../a", false),
        ("new/../../a", false),
        ("new/../up/a", false),
        ("up/new", false),
        ("dangling", false),
        ("circle", false),
        ("/etc", false),
    ];

    for folder in ["sub", "old/../sub"] {
        for (relative, is_inside) in cases {
            let found = files::inside(&disk.path(folder), relative);
            assert_eq!(found.is_some(), is_inside, "{relative} in {folder}");
        }
    }
    assert!(!files::is_inside(&disk.path("sub"), Path::new("c")));
}
