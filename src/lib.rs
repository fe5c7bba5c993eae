//! promptree: a prompt manager for the terminal.
//!
//! The commands and their JSON are the interface; the library exists for the binary. docs/architecture.md is the map
//! of the modules, and says which may use which.

mod api_keys;
mod assemble;
mod cli;
mod client;
mod convert;
mod formats;
mod javascript;
mod memo;
mod merge;
mod model;
mod myers;
mod prompt_file;
mod provider;
mod reply_order;
mod report;
mod sending;
mod spelling;
mod store;
mod template;
mod tokens;
mod tui;
mod upgrade;
mod visible;
mod yaml;

/// Runs the program on the process's arguments.
pub fn run() -> std::process::ExitCode {
    cli::run()
}

#[cfg(test)]
mod testing;
#[cfg(test)]
use testing::{generated, seeded};
