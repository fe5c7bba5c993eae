//! Damaged files and macro soup, through the readers and the whole pipeline. None may panic.

use std::fs;
use std::path::{Path, PathBuf};

use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::Invocation;
use crate::report::{Caches, Report, check};
use crate::template::MACROS;

const SPLINTERS: [&str; 16] = [
    "{", "}", "[", "]", "\"", ",", ":", "\\", "\\ud83c", "\n", "\r\n", "\u{feff}", "\0", "-1e999",
    "語", "../",
];

fn fixtures(kind: &str) -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/fixtures")
        .join(kind);
    let paths = folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let mut paths: Vec<PathBuf> = paths.filter(|path| path.is_file()).collect();
    paths.sort();
    paths
}

/// Every fixture, with the folder that tells what kind of file it is.
fn all_fixtures() -> Vec<(&'static str, PathBuf)> {
    let mut all = Vec::new();
    for kind in ["presets", "cards", "chats"] {
        for path in fixtures(kind) {
            all.push((kind, path));
        }
    }
    all
}

/// The JSON pointers to everything in `value`, which lies at the pointer `at`.
fn pointers(value: &Value, at: String) -> Vec<String> {
    let mut all = Vec::new();
    match value {
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                all.extend(pointers(item, format!("{at}/{index}")));
            }
        }
        Value::Object(members) => {
            for (key, member) in members {
                all.extend(pointers(member, format!("{at}/{key}")));
            }
        }
        _ => {}
    }
    all.push(at);
    all
}

/// A kind of damage, where it strikes, and what it leaves there.
type Damage = (u8, Index, Index);

/// Most damage leaves JSON valid, since that gets furthest.
fn damaged(bytes: Vec<u8>, damage: &Damage) -> Vec<u8> {
    let documents = serde_json::Deserializer::from_slice(&bytes).into_iter();
    match documents.collect::<Result<Vec<Value>, _>>() {
        Ok(documents) if damage.0 >= 3 => with_value_replaced(documents.into(), damage),
        _ => with_bytes_damaged(bytes, damage),
    }
}

/// Replaces one value by another from the same file, or by an odd one.
fn with_value_replaced(mut documents: Value, (kind, place, choice): &Damage) -> Vec<u8> {
    let places = pointers(&documents, String::new());
    let odd_values = json!([
        null,
        true,
        -1,
        0.5,
        1e300,
        u64::MAX,
        "",
        "1",
        "\u{1b}[2J",
        "{{char}}",
        [],
        [null],
        [[]],
        {}
    ]);

    let replacement = if *kind == 3 {
        documents.pointer(choice.get::<String>(&places))
    } else {
        odd_values.get(choice.index(14))
    };
    if let Some(replacement) = replacement.cloned()
        && let Some(value) = documents.pointer_mut(place.get::<String>(&places))
    {
        *value = replacement;
    }

    let lines = documents.as_array().into_iter().flatten();
    let text: String = lines.map(|line| format!("{line}\n")).collect();
    text.into_bytes()
}

/// Deletes a few bytes, inserts a splinter, or repeats a few bytes.
fn with_bytes_damaged(bytes: Vec<u8>, (kind, place, choice): &Damage) -> Vec<u8> {
    let (before, after) = bytes.split_at(place.index(bytes.len() + 1));
    let length = choice.index(40).min(after.len());

    match kind % 3 {
        0 => [before, &after[length..]].concat(),
        1 => [before, choice.get(&SPLINTERS).as_bytes(), after].concat(),
        _ => [before, &after[..length], after].concat(),
    }
}

/// Whatever opens is assembled, checked, and written back unchanged.
fn exercise(home: &Path, preset: &Path, flags: &[&str]) -> Result<(), TestCaseError> {
    let prompts = format!("--prompts-dir={}", home.join("prompts").display());
    let mut words = vec!["promptree".to_owned(), prompts];
    words.extend(flags.iter().map(ToString::to_string));

    let selection = Invocation::in_home(home, words).selection(&preset.to_string_lossy());
    let Ok(workspace) = selection.unwrap().open() else {
        return Ok(());
    };

    let caches = &mut Caches::default();
    let report = Report::build(workspace.file.saved.clone(), workspace.scene.scene, caches);
    check::problems(&report, &[], &mut check::CheckCaches::default());
    prop_assert!(report.body().is_object());
    prop_assert!(report.sections().len() >= report.request.messages.len().min(1));

    prop_assert!(
        workspace
            .file
            .changes(&workspace.file.saved)
            .unwrap()
            .is_empty()
    );
    Ok(())
}

fn soup() -> impl Strategy<Value = String> {
    let names = select(
        MACROS
            .iter()
            .map(|known| known.names[0])
            .collect::<Vec<_>>(),
    );
    let piece = prop_oneof![
        2 => names.prop_map(|name| format!("{{{{{name}")),
        5 => r"\{\{|\}\}|\}\}|::|::|\{\{[/#!.$]|\{\{else\}\}|\{\{/if\}\}|[ :,|?=+<>\\\n-]|[ax019語🌊]|2d6|1e308|\[1\]|<user>|<%|%>",
    ];
    prop::collection::vec(piece, 1..24).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn a_damaged_file_is_refused_or_used(
        (kind, source) in select(all_fixtures()),
        damage in prop::collection::vec((0_u8..12, any::<Index>(), any::<Index>()), 1..5),
        provider in select(&["openai", "anthropic", "gemini"][..]),
    ) {
        let home = TempDir::new().unwrap();
        let path = home.path().join(source.file_name().unwrap());
        fs::write(&path, damage.iter().fold(fs::read(&source).unwrap(), damaged)).unwrap();

        if kind == "presets" {
            exercise(home.path(), &path, &["--provider", provider])?;
        } else {
            let plain = source.ancestors().nth(2).unwrap().join("presets/plain.json");
            let flag = if kind == "cards" { "--card" } else { "--chat" };
            exercise(home.path(), &plain, &["--provider", provider, flag, &path.to_string_lossy()])?;
        }
    }

    #[test]
    fn any_run_of_macros_is_assembled(texts in [soup(), soup()], syntax in select(&["sillytavern", "sillytavern", "tavernai"][..])) {
        let home = TempDir::new().unwrap();
        let path = home.path().join("soup.toml");
        let [first, second] = texts.each_ref().map(|text| toml::Value::from(text.as_str()));
        let items = format!("item = [{{ id = 'a', text = {first} }}, {{ id = 'c', kind = 'chat', text = {second} }}]");
        fs::write(&path, format!("syntax = '{syntax}'\n{items}")).unwrap();
        exercise(home.path(), &path, &[&format!("--input={}", texts[0])])?;
    }
}
