//! What the benchmarks share: the tests' sandbox, a generated workload in it, and a stopwatch.

#[path = "../../tests/suite/sandbox.rs"]
#[expect(dead_code, reason = "only the tests check what a command prints")]
pub mod sandbox;

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use sandbox::Sandbox;

pub const PRESET: &str = "OpenAI Settings/Workload.json";

/// A SillyTavern user's folder with a preset, a card and a chat.
pub fn generate_workload(scale: u32) -> Sandbox {
    let sandbox = Sandbox::with(&[]);
    let generator = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/make-workload");
    let status = Command::new(generator)
        .arg(sandbox.path(""))
        .args(["--scale", &scale.to_string()])
        .stdout(Stdio::null())
        .status()
        .expect("Python 3 is installed");

    assert!(status.success());
    sandbox
}

/// Runs the binary with its output thrown away, and returns how long it took and its exit status.
pub fn time_command(sandbox: &Sandbox, line: &str) -> (Duration, Option<i32>) {
    let mut command = sandbox.command(line);
    command.stdout(Stdio::null()).stderr(Stdio::null());

    let start = Instant::now();
    let status = command.status().expect("the binary runs");
    (start.elapsed(), status.code())
}

/// Takes a measurement so many times, and returns the results in milliseconds, the fastest first.
pub fn sample(runs: usize, mut measure: impl FnMut() -> Duration) -> Vec<f64> {
    let mut times = Vec::new();
    for _ in 0..runs {
        times.push(measure().as_secs_f64() * 1000.0);
    }
    times.sort_by(f64::total_cmp);
    times
}
