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
    folder
        .read_dir()
        .into_iter()
        .flatten()
        .flat_map(|entry| cases_in(&entry.unwrap().path()))
        .collect()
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

/// The preset is first converted to each of `endings` in turn.
fn check(folder: &Path, endings: &[&str], caches: &mut Caches) -> Result<(), String> {
    let case = read(&folder.join("case.json"));
    let within = |path: &str| folder.join(path).to_string_lossy().into_owned();
    let mut words = vec![
        "promptree".to_owned(),
        format!("--tavern={}", within(".")),
        format!("--prompts-dir={}", within("prompts")),
    ];
    for (key, value) in case.as_object().unwrap() {
        match (key.as_str(), value) {
            ("card" | "group" | "chat", Value::String(path)) => {
                words.push(format!("--{key}={}", within(path)))
            }
            ("speaker" | "type" | "input" | "now", Value::String(text)) => {
                words.push(format!("--{key}={text}"))
            }
            ("args", Value::Array(pairs)) => {
                let pairs = pairs
                    .chunks(2)
                    .filter(|pair| pair[0] != "--prompts-dir")
                    .flatten();
                words.extend(pairs.map(|word| {
                    word.as_str()
                        .unwrap()
                        .replace("=@", &format!("=@{}", within("")))
                }));
            }
            _ => {}
        }
    }
    let scratch = tempfile::tempdir().unwrap();
    let invocation = Invocation::in_home(scratch.path(), words);
    let mut selection = invocation
        .selection(&within(case["preset"].as_str().unwrap()))
        .unwrap();
    selection.staging.now = selection.staging.now.with_time_zone(TimeZone::UTC);
    for (step, ending) in endings.iter().enumerate() {
        let file = selection.open_preset().map_err(|error| error.to_string())?;
        // SillyTavern's leave to run scripts is asked only of its own files.
        if step == 0
            && (file.saved.format != PresetFormat::SillyTavern
                || endings == [".toml"] && folder.ends_with("regex/not-allowed"))
        {
            return Ok(());
        }
        let path = scratch
            .path()
            .join(format!("{step}/{}{ending}", file.saved.name));
        file.write_as(&file.saved, &path, ConvertOptions::default())
            .map_err(|error| error.to_string())?;
        selection.preset = path.to_string_lossy().into_owned();
    }
    let workspace = selection.open().map_err(|error| error.to_string())?;
    let (printed, _) = render(&invocation, &workspace, RenderFormat::Json, caches)
        .map_err(|failure| format!("{failure:?}"))?;

    let [expected, actual] = [
        read(&folder.join("expected.json")),
        parse_json(&printed).unwrap(),
    ]
    .map(|mut body| {
        body.as_object_mut().unwrap().retain(|key, _| {
            key != "stream" && case["only"].as_str().is_none_or(|only| only == key)
        });
        let mut body = comparable(&body);
        body.sort_all_objects();
        format!("{body:#}\n")
    });
    let difference = similar::TextDiff::from_lines(&expected, &actual)
        .unified_diff()
        .header("recorded", "rendered")
        .to_string();
    if expected == actual {
        Ok(())
    } else {
        Err(difference)
    }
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
    let own = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/conformance/cases");
    let cases = cases_in(&std::env::var_os("PROMPTREE_CASES").map_or(own, PathBuf::from));
    assert!(!cases.is_empty(), "no cases were found");
    // One cache serves them all, which also shows that it changes no result.
    let mut caches = Caches::default();
    let failures: Vec<String> = cases
        .iter()
        .filter_map(|case| {
            Some(format!(
                "{}\n{}",
                case.display(),
                check(case, endings, &mut caches).err()?
            ))
        })
        .collect();
    assert!(
        failures.is_empty(),
        "{} of {} cases failed:\n{}",
        failures.len(),
        cases.len(),
        failures.join("\n")
    );
}
