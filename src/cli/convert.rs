//! `convert`: a preset as another kind of file.

use std::path::PathBuf;

use clap::Args;

use super::{Failure, Invocation, output};
use crate::store::{ConvertOptions, format_for};

#[derive(Args)]
pub struct ConvertArgs {
    /// A preset of any kind, or a name
    #[arg(value_name = "IN")]
    preset: String,
    /// Its ending chooses the kind: .toml, .json (SillyTavern), .tai.json or .png (TavernAI), or / (markdown files)
    #[arg(value_name = "OUT")]
    path: PathBuf,
    /// Write TOML with one markdown file for each prompt, in a folder of the same name
    #[arg(long)]
    split: bool,
    /// Replace files that exist
    #[arg(long)]
    force: bool,
    /// Leave out passwords, proxy addresses, headers and API keys
    #[arg(long)]
    strip_secrets: bool,
}

pub fn run(invocation: &Invocation, args: ConvertArgs) -> Result<(), Failure> {
    let options = ConvertOptions {
        force: args.force,
        split: args.split,
        strip_secrets: args.strip_secrets,
    };
    // An ending that names no format is bad usage, where a conversion that fails is a refusal.
    format_for(&args.path, options)?;

    let file = invocation.selection(&args.preset)?.open_preset()?;
    let preset = invocation.in_state(&file.saved)?;
    let notes = file.write_as(&preset, &args.path, options)?;

    invocation.problems().warn(&file.notices)?;
    for note in notes {
        output::tell(&note);
    }
    Ok(())
}
