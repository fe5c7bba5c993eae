//! Times `check`, `diff` and `upgrade` on a SillyTavern preset: the one named after `--`, else the generated workload's.

mod support;

use serde_json::Value;
use support::sandbox::Sandbox;
use support::{PRESET, generate_workload, sample, time_command};

const RUNS: usize = 10;
const COMMANDS: [&str; 4] = [
    "check old.json",
    "diff old.json new.json",
    "diff old.json new.json --rendered",
    "upgrade mine.json --from old.json --to new.json -o out.json --force",
];

fn main() {
    let sandbox = three_versions(&preset_text());

    for line in COMMANDS {
        let times = sample(RUNS, || {
            let (time, status) = time_command(&sandbox, line);
            // A check that finds errors, or an upgrade with conflicts, has done all of its work, and exits 1.
            assert!(matches!(status, Some(0 | 1)), "{line}");
            time
        });
        println!(
            "{line:<68} median {:6.1} ms   slowest {:6.1} ms",
            times[RUNS / 2],
            times[RUNS - 1]
        );
    }

    assert!(
        !sandbox.read("out.json").is_empty(),
        "the upgrade wrote nothing"
    );
}

fn preset_text() -> String {
    let mut arguments = std::env::args().skip(1);
    match arguments.find(|argument| !argument.starts_with("--")) {
        Some(path) => std::fs::read_to_string(path).expect("the preset can be read"),
        None => generate_workload(1).read(PRESET),
    }
}

/// The preset as `old.json`, with a user's changes as `mine.json`, and with its author's as `new.json`.
fn three_versions(text: &str) -> Sandbox {
    let old: Value = serde_json::from_str(text).expect("the preset is JSON");
    let mine = edited(&old, 10, |text| format!("My own rule.\n{text}"));
    let mut new = edited(&old, 3, |text| {
        text.replace(" the ", " that ") + "\nOne more rule."
    });
    replace_ids(&mut new);

    Sandbox::with(&[
        ("old.json", text),
        ("mine.json", &format!("{mine:#}")),
        ("new.json", &format!("{new:#}")),
    ])
}

fn prompts(preset: &mut Value) -> impl Iterator<Item = &mut Value> {
    preset["prompts"].as_array_mut().into_iter().flatten()
}

fn order_entries(preset: &mut Value) -> impl Iterator<Item = &mut Value> {
    let orders = preset["prompt_order"].as_array_mut().into_iter().flatten();
    orders
        .filter_map(|order| order.get_mut("order")?.as_array_mut())
        .flatten()
}

/// Rewrites every `step`th prompt, and flips as many switches.
fn edited(old: &Value, step: usize, rewrite: impl Fn(&str) -> String) -> Value {
    let mut preset = old.clone();
    for prompt in prompts(&mut preset).step_by(step) {
        if let Some(text) = prompt["content"].as_str() {
            prompt["content"] = rewrite(text).into();
        }
    }
    for entry in order_entries(&mut preset).step_by(step) {
        entry["enabled"] = (entry["enabled"] != true).into();
    }
    preset
}

/// The worst case for matching: no custom prompt keeps its id, and a third of them lose their names too.
fn replace_ids(preset: &mut Value) {
    let mut old_ids = Vec::new();
    for (number, prompt) in prompts(preset).enumerate() {
        if prompt["system_prompt"] != false {
            continue;
        }

        let new_id = format!("new-{}", old_ids.len());
        old_ids.push(prompt["identifier"].take());
        prompt["identifier"] = new_id.into();
        if number % 3 == 0 {
            prompt["name"] = format!("Part {number}").into();
        }
    }

    for entry in order_entries(preset) {
        if let Some(number) = old_ids.iter().position(|id| *id == entry["identifier"]) {
            entry["identifier"] = format!("new-{number}").into();
        }
    }
}
