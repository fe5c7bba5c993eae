//! Damaged files and macro soup, through the readers and the whole pipeline. None may panic.

use std::fs;
use std::path::{Path, PathBuf};

use clap::Parser;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::arguments::Arguments;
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

fn pointers(value: &Value, at: String) -> Vec<String> {
    let below: Vec<String> = match value {
        Value::Array(items) => items
            .iter()
            .zip(0..)
            .flat_map(|(item, index)| pointers(item, format!("{at}/{index}")))
            .collect(),
        Value::Object(members) => members
            .iter()
            .flat_map(|(key, member)| pointers(member, format!("{at}/{key}")))
            .collect(),
        _ => Vec::new(),
    };
    below.into_iter().chain([at]).collect()
}

/// Most damage leaves JSON valid, since that gets furthest.
fn damaged(mut bytes: Vec<u8>, (kind, first, second): &(u8, Index, Index)) -> Vec<u8> {
    let documents: Result<Vec<Value>, _> = serde_json::Deserializer::from_slice(&bytes)
        .into_iter()
        .collect();
    if let (3.., Ok(documents)) = (kind, documents) {
        let mut all = Value::from(documents);
        let places = pointers(&all, String::new());
        let odd = json!([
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
        let value = if *kind == 3 {
            all.pointer(second.get::<String>(&places))
        } else {
            odd.get(second.index(14))
        }
        .cloned();
        if let Some((place, value)) = all.pointer_mut(first.get::<String>(&places)).zip(value) {
            *place = value;
        }
        return all
            .as_array()
            .into_iter()
            .flatten()
            .map(|line| format!("{line}\n"))
            .collect::<String>()
            .into_bytes();
    }
    let at = first.index(bytes.len() + 1);
    let end = (at + second.index(40)).min(bytes.len());
    match kind % 3 {
        0 => drop(bytes.drain(at..end)),
        1 => drop(bytes.splice(at..at, second.get(&SPLINTERS).bytes())),
        _ => drop(bytes.splice(at..at, bytes[at..end].to_vec())),
    }
    bytes
}

/// Whatever opens is assembled, checked, and written back unchanged.
fn exercise(home: &Path, preset: &Path, flags: &[&str]) -> Result<(), TestCaseError> {
    let prompts = format!("--prompts-dir={}", home.join("prompts").display());
    let options = Arguments::parse_from(["promptree", &prompts].iter().chain(flags)).options;
    let Ok(workspace) = options
        .selection(preset.to_string_lossy().into_owned())
        .unwrap()
        .open()
    else {
        return Ok(());
    };
    let caches = &mut Caches::default();
    let report = Report::build(workspace.file.saved.clone(), workspace.scene.scene, caches);
    check::problems(&report, &[], &mut check::CheckCaches::default());
    prop_assert!(
        report.body().is_object()
            && report.sections().len() >= report.request.messages.len().min(1)
    );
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
        (kind, source) in select(["presets", "cards", "chats"].into_iter().flat_map(|kind| fixtures(kind).into_iter().map(move |path| (kind, path))).collect::<Vec<_>>()),
        damage in prop::collection::vec((0_u8..12, any::<Index>(), any::<Index>()), 1..5),
        provider in select(&["openai", "anthropic", "gemini"][..]),
    ) {
        let home = TempDir::new().unwrap();
        let path = home.path().join(source.file_name().unwrap());
        fs::write(&path, damage.iter().fold(fs::read(&source).unwrap(), damaged)).unwrap();
        let (name, plain) = (path.to_string_lossy(), source.ancestors().nth(2).unwrap().join("presets/plain.json"));
        match kind {
            "presets" => exercise(home.path(), &path, &["--provider", provider]),
            _ => exercise(home.path(), &plain, &["--provider", provider, if kind == "cards" { "--card" } else { "--chat" }, &name]),
        }?;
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
