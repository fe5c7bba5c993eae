//! Runs `render` on every recorded case. It stays in one process, so that the tokenizer loads once.

use std::path::{Path, PathBuf};

use jiff::tz::TimeZone;
use serde_json::Value;

use super::Invocation;
use super::render::{RenderFormat, render};
use crate::formats::parse_json;
use crate::model::PresetFormat;
use crate::report::Caches;
use crate::store::ConvertOptions;

fn read(path: &Path) -> Value {
    parse_json(&std::fs::read_to_string(path).unwrap()).unwrap()
}

fn cases_in(folder: &Path) -> Vec<PathBuf> {
    if folder.join("case.json").exists() {
        return vec![folder.to_owned()];
    }

    let mut cases = Vec::new();
    if let Ok(entries) = folder.read_dir() {
        for entry in entries {
            cases.extend(cases_in(&entry.unwrap().path()));
        }
    }
    cases
}

/// Key order and null members do not count, and 1 is 1.0.
fn comparable(value: &Value) -> Value {
    match value {
        Value::Object(members) => members
            .iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(key, value)| (key, comparable(value)))
            .collect(),
        Value::Array(items) => items.iter().map(comparable).collect(),
        Value::Number(number) => number.as_f64().into(),
        other => other.clone(),
    }
}

/// The part of a body that the case is about, as text that can be compared.
fn comparable_text(mut body: Value, case: &Value) -> String {
    let members = body.as_object_mut().unwrap();
    members.remove("stream");
    if let Some(only) = case["only"].as_str() {
        members.retain(|key, _| key == only);
    }

    let mut body = comparable(&body);
    body.sort_all_objects();
    format!("{body:#}\n")
}

fn path_in(folder: &Path, path: &str) -> String {
    folder.join(path).to_string_lossy().into_owned()
}

/// The command line that sets up the case's scene.
fn command_line(folder: &Path, case: &Value) -> Vec<String> {
    let mut words = vec![
        "promptree".to_owned(),
        format!("--tavern={}", path_in(folder, ".")),
        format!("--prompts-dir={}", path_in(folder, "prompts")),
    ];

    for (key, value) in case.as_object().unwrap() {
        match (key.as_str(), value) {
            ("card" | "group" | "chat", Value::String(path)) => {
                words.push(format!("--{key}={}", path_in(folder, path)));
            }
            ("speaker" | "type" | "input" | "now", Value::String(text)) => {
                words.push(format!("--{key}={text}"));
            }
            ("args", Value::Array(pairs)) => words.extend(further_words(folder, pairs)),
            _ => {}
        }
    }
    words
}

/// The case's own flags and their values. A slot's `@FILE` is in the case's folder.
fn further_words(folder: &Path, pairs: &[Value]) -> Vec<String> {
    let slot_file = format!("=@{}", path_in(folder, ""));
    pairs
        .chunks(2)
        .filter(|pair| pair[0] != "--prompts-dir")
        .flatten()
        .map(|word| word.as_str().unwrap().replace("=@", &slot_file))
        .collect()
}

/// The preset is first converted to each of `endings` in turn.
fn check(folder: &Path, endings: &[&str], caches: &mut Caches) -> Result<(), String> {
    // SillyTavern's leave to run scripts is asked only of its own files.
    if endings == [".toml"] && folder.ends_with("regex/not-allowed") {
        return Ok(());
    }

    let case = read(&folder.join("case.json"));
    let scratch = tempfile::tempdir().unwrap();
    let invocation = Invocation::in_home(scratch.path(), command_line(folder, &case));
    let preset = path_in(folder, case["preset"].as_str().unwrap());
    let mut selection = invocation.selection(&preset).unwrap();
    selection.staging.now = selection.staging.now.with_time_zone(TimeZone::UTC);

    for (step, ending) in endings.iter().enumerate() {
        let file = selection.open_preset().map_err(|error| error.to_string())?;
        if step == 0 && file.saved.format != PresetFormat::SillyTavern {
            return Ok(());
        }

        let name = format!("{step}/{}{ending}", file.saved.name);
        selection.preset = path_in(scratch.path(), &name);
        file.write_as(
            &file.saved,
            selection.preset.as_ref(),
            ConvertOptions::default(),
        )
        .map_err(|error| error.to_string())?;
    }

    let workspace = selection.open().map_err(|error| error.to_string())?;
    let (printed, _) = render(&invocation, &workspace, RenderFormat::Json, caches)
        .map_err(|failure| format!("{failure:?}"))?;

    let expected = comparable_text(read(&folder.join("expected.json")), &case);
    let actual = comparable_text(parse_json(&printed).unwrap(), &case);
    if expected == actual {
        return Ok(());
    }
    let diff = similar::TextDiff::from_lines(&expected, &actual);
    Err(diff
        .unified_diff()
        .header("recorded", "rendered")
        .to_string())
}

#[test]
fn each_request_equals_its_recording() {
    check_all(&[]);
}

#[test]
fn a_preset_converted_to_toml_sends_the_same() {
    check_all(&[".toml"]);
}

#[test]
fn a_preset_converted_to_toml_and_back_sends_the_same() {
    check_all(&[".toml", ".json"]);
}

/// `PROMPTREE_CASES` names another folder of cases, or a single case.
fn check_all(endings: &[&str]) {
    let folder = match std::env::var_os("PROMPTREE_CASES") {
        Some(folder) => PathBuf::from(folder),
        None => Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/conformance/cases"),
    };
    let cases = cases_in(&folder);
    assert!(!cases.is_empty(), "no cases were found");

    // One cache serves them all, which also shows that it changes no result.
    let mut caches = Caches::default();
    let mut failures = Vec::new();
    for case in &cases {
        if let Err(cause) = check(case, endings, &mut caches) {
            failures.push(format!("{}\n{cause}", case.display()));
        }
    }

    assert!(
        failures.is_empty(),
        "{} of {} cases failed:\n{}",
        failures.len(),
        cases.len(),
        failures.join("\n")
    );
}
