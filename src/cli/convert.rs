//! `convert`: a preset as another kind of file.

use std::path::PathBuf;

use super::arguments::Options;
use super::{Failure, in_state, output};
use crate::store::{ConvertOptions, format_for};

#[derive(clap::Args)]
pub struct Arguments {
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

pub fn run(options: &Options, arguments: Arguments) -> Result<(), Failure> {
    let Arguments {
        preset,
        path,
        split,
        force,
        strip_secrets,
    } = arguments;
    let manner = ConvertOptions {
        force,
        split,
        strip_secrets,
    };
    format_for(&path, manner)?;
    let file = options.selection(preset)?.open_preset()?;
    let notes = file.write_as(&in_state(&file.saved, options)?, &path, manner)?;
    output::report(&file.notices, false)?;
    notes.iter().for_each(|note| output::tell(note));
    Ok(())
}
