//! Which preset a folder of overrides belongs to.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::json;

use super::sandbox::Sandbox;

const NAMED: &str = "name = 'T'\n[[item]]\nid = 'system'\ntext = 'Own.'\n";

impl Sandbox {
    fn set_override(&self, preset: &str, text: &str) {
        let outcome = self.feed(&format!("prompt set {preset} system"), text);
        assert_eq!(outcome.status, 0, "{}", outcome.err);
    }

    /// Each preset renders its text, and warns of nothing.
    fn expect_texts(&self, cases: &[(&str, &str)]) {
        for (preset, text) in cases {
            let outcome = self.run(&format!("render {preset}"));
            assert_eq!(outcome.out, format!("[system]\n{text}\n"), "{preset}");
            assert_eq!(outcome.err, "", "{preset}");
        }
    }

    fn rename(&self, from: &str, to: &str) {
        fs::create_dir_all(self.path(to).parent().unwrap()).unwrap();
        fs::rename(self.path(from), self.path(to)).unwrap();
    }
}

fn namesakes() -> Sandbox {
    Sandbox::with(&[
        ("a/prompts/system.md", "A.\n"),
        ("b/prompts/system.md", "B.\n"),
    ])
}

#[test]
fn a_namesake_says_so_and_gets_a_folder_of_its_own() {
    let sandbox = namesakes();
    sandbox.set_override("a/prompts/", "For a.");
    sandbox.expect(&[
        ("render b/prompts/", 0, "B.", "another preset of this name"),
        ("budget b/prompts/", 0, "", "a/prompts"),
        ("prompt reset b/prompts/ system", 0, "", ""),
    ]);
    assert_eq!(sandbox.path("o").read_dir().unwrap().count(), 1);

    sandbox.set_override("b/prompts/", "For b.");
    symlink("a", sandbox.path("link")).unwrap();
    sandbox.expect_texts(&[
        ("a/prompts/", "For a."),
        ("./b/../a/prompts", "For a."),
        ("link/prompts", "For a."),
        ("b/prompts/", "For b."),
    ]);

    assert_eq!(sandbox.read("o/prompts/system.md"), "For a.\n");
}

#[test]
fn overrides_with_no_record_apply_by_name() {
    let sandbox = namesakes();
    sandbox.write("o/prompts/system.md", "By hand.\n");
    sandbox.expect_texts(&[("a/prompts/", "By hand."), ("b/prompts/", "By hand.")]);
    assert!(!sandbox.path("o/prompts/.preset").exists());
}

#[test]
fn overrides_follow_presets_that_have_moved() {
    let sandbox = namesakes();
    sandbox.set_override("a/prompts/", "For a.");
    sandbox.set_override("b/prompts/", "For b.");

    sandbox.rename("b", "deep/b");
    sandbox.expect_texts(&[("a/prompts/", "For a."), ("deep/b/prompts/", "For b.")]);
    sandbox.rename("a", "deep/a");
    sandbox.expect_texts(&[("deep/a/prompts/", "For a."), ("deep/b/prompts/", "For b.")]);

    assert_eq!(sandbox.read("o/prompts/.preset"), "a/prompts\n");

    // Nothing tells which of the two this one was.
    sandbox.rename("deep/b", "c");
    sandbox.expect(&[("render c/prompts/", 0, "B.", "several presets of this name")]);

    sandbox.set_override("deep/a/prompts/", "Again.");
    assert_eq!(sandbox.read("o/prompts/.preset"), "deep/a/prompts\n");

    sandbox.expect_texts(&[("deep/a/prompts/", "Again."), ("c/prompts/", "For b.")]);
}

#[test]
fn a_built_in_preset_and_standard_input_are_other_presets() {
    let sandbox = Sandbox::with(&[
        ("starter.toml", "[[item]]\nid = 'welcome'\ntext = 'Own.'\n"),
        ("t.toml", NAMED),
    ]);

    assert_eq!(
        sandbox.feed("prompt set starter welcome", "Mine.").status,
        0
    );
    sandbox.expect(&[
        (
            "prompt show starter.toml welcome",
            0,
            "Own.",
            "another preset",
        ),
        ("prompt show starter welcome", 0, "Mine.", ""),
        ("library add starter", 0, "presets/starter.toml", ""),
        ("prompt show starter welcome", 0, "Mine.", ""),
    ]);

    sandbox.set_override("t.toml", "Mine.");
    let piped = sandbox.feed("render -", NAMED);
    assert_eq!(piped.out, "[system]\nOwn.\n");
    assert!(piped.err.contains("t.toml"), "{}", piped.err);
}

#[test]
fn the_library_keeps_a_copy_of_its_own() {
    let sandbox = Sandbox::with(&[("t.toml", NAMED)]);
    sandbox.set_override("t.toml", "First.");
    sandbox.expect(&[("library add t.toml", 0, "", "")]);

    sandbox.expect_texts(&[("t", "First.")]);

    sandbox.set_override("t", "Second.");
    sandbox.expect(&[
        ("library rename t u", 0, "", ""),
        ("library remove u", 0, "", ""),
        ("library restore", 0, "", ""),
    ]);

    sandbox.expect_texts(&[("./t.toml", "First."), ("u", "Second.")]);
}

#[test]
fn an_upgrade_of_the_same_name_has_its_own_overrides() {
    let sandbox = Sandbox::with(&[
        ("old.toml", &NAMED.replace("Own.", "One line.")),
        ("new.toml", &NAMED.replace("Own.", "Two lines.")),
    ]);
    sandbox.set_override("old.toml", "One line. No more.");
    let upgrade = "upgrade old.toml --from old.toml --to new.toml -o next.toml";

    sandbox.expect(&[(upgrade, 0, "now also in o/T~", "")]);

    sandbox.expect_texts(&[
        ("old.toml", "One line. No more."),
        ("next.toml", "Two lines. No more."),
    ]);
}

#[test]
fn a_budget_names_the_overrides_in_force() {
    let sandbox = Sandbox::with(&[("t.toml", NAMED), ("o/T/system.md", "Mine.\n")]);
    let said = "1 override in force: system.";
    sandbox.expect(&[
        ("budget t.toml", 0, said, ""),
        ("budget t.toml --format markdown", 0, said, ""),
    ]);
    assert!(
        !sandbox
            .run("budget t.toml --no-overrides")
            .out
            .contains("in force")
    );

    for (flag, ids) in [("", json!(["system"])), ("--no-overrides", json!([]))] {
        let budget = sandbox.json(&format!("budget t.toml --json {flag}"));
        assert_eq!(budget["overrides"], ids);
    }
}
