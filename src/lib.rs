//! promptree: a prompt manager for the terminal.
//!
//! The commands and their JSON are the interface; the library exists for the binary. Dependencies point one way:
//!
//! ```text
//! cli, tui  ->  store  ->  formats  ->  model
//!     \->  report  ->  provider  ->  assemble  ->  template, tokens, model
//! ```

mod assemble;
mod cli;
mod formats;
mod memo;
mod model;
mod provider;
mod report;
mod store;
mod template;
mod tokens;
mod tui;
mod visible;

/// Runs the program on the process's arguments.
pub fn run() -> std::process::ExitCode {
    cli::run()
}

/// Property tests that try the same cases on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(7);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
