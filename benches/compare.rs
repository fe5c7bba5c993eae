//! Times `check`, `diff` and `upgrade` on a SillyTavern preset: the one named after `--`, else the generated workload's.

#[path = "../tests/suite/sandbox.rs"]
mod sandbox;

use std::process::{Command, Stdio};
use std::time::Instant;

use sandbox::{BINARY, Sandbox};
use serde_json::Value;

const RUNS: usize = 10;

/// Rewrites every `step`th prompt, and flips as many switches.
fn version(old: &Value, step: usize, rewrite: impl Fn(&str) -> String) -> Value {
    let mut preset = old.clone();
    for prompt in preset["prompts"]
        .as_array_mut()
        .into_iter()
        .flatten()
        .step_by(step)
    {
        if let Some(text) = prompt["content"].as_str() {
            prompt["content"] = rewrite(text).into();
        }
    }
    let orders = preset["prompt_order"].as_array_mut().into_iter().flatten();
    for entry in orders
        .filter_map(|order| order.get_mut("order")?.as_array_mut())
        .flatten()
        .step_by(step)
    {
        entry["enabled"] = (entry["enabled"] != true).into();
    }
    preset
}

/// The worst case for matching: no custom prompt keeps its id, and a third of them lose their names too.
fn regenerate(preset: &mut Value) {
    let mut custom = Vec::new();
    let prompts = preset["prompts"].as_array_mut().into_iter().flatten();
    for (number, prompt) in prompts
        .enumerate()
        .filter(|(_, prompt)| prompt["system_prompt"] == false)
    {
        custom.push(std::mem::replace(
            &mut prompt["identifier"],
            format!("new-{}", custom.len()).into(),
        ));
        if number % 3 == 0 {
            prompt["name"] = format!("Part {number}").into();
        }
    }
    let orders = preset["prompt_order"].as_array_mut().into_iter().flatten();
    for entry in orders
        .filter_map(|order| order.get_mut("order")?.as_array_mut())
        .flatten()
    {
        if let Some(number) = custom.iter().position(|id| *id == entry["identifier"]) {
            entry["identifier"] = format!("new-{number}").into();
        }
    }
}

fn main() {
    let sandbox = Sandbox::with(&[]);
    let text = match std::env::args()
        .skip(1)
        .find(|argument| !argument.starts_with("--"))
    {
        Some(path) => std::fs::read_to_string(path).expect("the preset can be read"),
        None => {
            let generator = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/make-workload");
            assert!(
                Command::new(generator)
                    .arg(sandbox.path(""))
                    .status()
                    .expect("Python 3 is installed")
                    .success()
            );
            sandbox.read("OpenAI Settings/Workload.json")
        }
    };
    let old: Value = serde_json::from_str(&text).expect("the preset is JSON");
    let mut new = version(&old, 3, |text| {
        text.replace(" the ", " that ") + "\nOne more rule."
    });
    regenerate(&mut new);
    sandbox.write("old.json", &text);
    sandbox.write(
        "mine.json",
        format!(
            "{:#}",
            version(&old, 10, |text| format!("My own rule.\n{text}"))
        ),
    );
    sandbox.write("new.json", format!("{new:#}"));

    for line in [
        "check old.json",
        "diff old.json new.json",
        "diff old.json new.json --rendered",
        "upgrade mine.json --from old.json --to new.json -o out.json --force",
    ] {
        let run = |_| {
            let (start, mut command) = (Instant::now(), Command::new(BINARY));
            command
                .args(line.split(' '))
                .current_dir(sandbox.path(""))
                .envs(sandbox.environment());
            let status = command
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .status()
                .expect("the binary runs");
            // A check that finds errors, or an upgrade with conflicts, has done all of its work, and exits 1.
            assert!(matches!(status.code(), Some(0 | 1)), "{line}");
            start.elapsed().as_secs_f64() * 1000.0
        };
        let mut times: Vec<f64> = (0..RUNS).map(run).collect();
        times.sort_by(f64::total_cmp);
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
