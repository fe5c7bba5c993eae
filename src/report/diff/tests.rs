//! Each edit is listed as one difference, and nothing else is.

use proptest::prelude::*;

use super::*;
use crate::convert::to_tree;
use crate::formats::tests::{edited, edits, normal, sample, sample_names};
use crate::model::{Direction, Edit, Field, Place, PresetFormat, Setting, SettingValue};

fn listed(name: &str, edit: Edit) -> String {
    let old = sample(name).preset;
    let lines = Diff::of_presets([&old, &old.edited([edit]).unwrap()], Vec::new()).lines(true);
    lines[1..lines.len() - 2]
        .iter()
        .map(|line| plain(line).trim().to_owned())
        .collect::<Vec<_>>()
        .join("|")
}

#[test]
fn each_edit_is_one_difference() {
    let cases = [
        (
            "plain.json",
            Edit::Switch("style".into(), false),
            "~ Style  switched · style|switch: on → off",
        ),
        (
            "plain.json",
            Edit::Write("style".into(), "Use long sentences.".into()),
            "~ Style  edited · style|Use [-short-]{+long+} sentences.",
        ),
        (
            "plain.json",
            Edit::Set("main".into(), Field::Name("\x1b[2J".into())),
            "~ ^[[2J  renamed · main|name: Main → ^[[2J",
        ),
        (
            "plain.json",
            Edit::Move(vec!["main".into()], Place::End),
            "~ Main  moved · main|place: first → after \"History\"",
        ),
        (
            "plain.json",
            Edit::Move(vec!["style".into()], Place::Unused),
            "~ Style  moved, switched · style|place: after \"Main\" → unused|switch: on → off",
        ),
        (
            "plain.json",
            Edit::Remove(vec!["style".into()]),
            "- Style  removed · style|place: after \"Main\"|- Use short sentences.",
        ),
        (
            "plain.json",
            Edit::Setting(Setting::Temperature, Some(SettingValue::Number(1.0))),
            "Temperature: 0.9 → 1",
        ),
        (
            "plain.json",
            Edit::Setting(
                Setting::IncludeBody,
                Some(SettingValue::Text("key: k".into())),
            ),
            "Extra body keys: (not set) → (hidden)",
        ),
        (
            "commented.toml",
            Edit::Shift(vec!["terse".into()], Direction::Out),
            "~ terse  moved|place: after \"tone\" in \"style\" → after \"style\"",
        ),
        (
            "commented.toml",
            Edit::Set("tone".into(), Field::Limit(Some(9))),
            "~ tone  changed|token limit: none → 9",
        ),
        (
            "commented.toml",
            Edit::State("calm".into(), None),
            "State \"calm\":|- storm: off",
        ),
    ];
    for (name, edit, lines) in cases {
        assert_eq!(listed(name, edit), lines);
    }
}

#[test]
fn a_text_is_cut_down_to_its_changes() {
    let long = "word ".repeat(40);
    let cases = [
        (
            "a\nb\nc\nd",
            "a\nB\nc\nD",
            "[-b-]{+B+}|[-d-]{+D+}".to_owned(),
        ),
        ("a\nc\n", "a\nb\nc\n", "{+b+}".to_owned()),
        ("a\n", "a\nb\n\n\n\nc", "{+b|(3 empty lines)|c+}".to_owned()),
        ("a b", "a\nb", "a[- -]{+|+}b".to_owned()),
        (
            &format!("{long}x {long}"),
            &format!("{long}y {long}"),
            format!("…{}[-x-]{{+y+}} {}…", &long[..50], &long[..49]),
        ),
    ];
    for (old, new, shown) in cases {
        assert_eq!(
            excerpt::excerpt("", old, new)
                .iter()
                .map(plain)
                .collect::<Vec<_>>()
                .join("|"),
            shown
        );
    }
}

#[test]
fn a_preset_does_not_differ_from_itself_in_another_kind() {
    for name in sample_names() {
        let preset = sample(&name).preset;
        assert_eq!(
            Diff::of_presets(
                [&preset, &to_tree(preset.clone(), PresetFormat::Toml)],
                Vec::new()
            )
            .changes,
            [],
            "{name}"
        );
    }
}

proptest! {
    #![proptest_config(crate::seeded(500))]

    #[test]
    fn whatever_an_edit_changes_is_a_difference(name in prop::sample::select(sample_names()), edits in edits()) {
        let old = sample(&name);
        let new = edited(&old, &edits);
        let diff = Diff::of_presets([&old.preset, &new], Vec::new());
        prop_assert_eq!(diff.changes.is_empty(), normal(old.preset) == normal(new));
        prop_assert!(diff.lines(true).iter().all(|line| !plain(line).contains(['\n', '\x1b'])));
    }
}
