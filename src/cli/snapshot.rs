//! `snapshot`: the request as an export for people.

use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use strum::VariantNames;

use super::arguments::Options;
use super::{Failure, in_state, output};
use crate::report::snapshot::{CAUTION, SnapshotFormat};
use crate::report::{Caches, Report};
use crate::store::export_privately;

#[derive(Args)]
pub struct Arguments {
    /// A preset's file, or a name
    preset: String,
    /// text says where each part is edited; json has the provider's shape; json-tools adds the tools
    #[arg(long, default_value_t, value_parser = PossibleValuesParser::new(SnapshotFormat::VARIANTS).try_map(|name| name.parse::<SnapshotFormat>()))]
    format: SnapshotFormat,
    /// Write it to a file that only you can read
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn run(options: &Options, arguments: Arguments) -> Result<(), Failure> {
    let selection = options.selection(arguments.preset)?;
    let workspace = selection.open()?;
    let preset = in_state(&workspace.file.saved, options)?;
    let report = Report::build(
        preset,
        workspace.scene.scene.clone(),
        &mut Caches::default(),
    );
    output::report(workspace.notices().chain(report.diagnostics()), true)?;
    let text = report.snapshot(arguments.format, &|item| workspace.file.place_of(item));
    let Some(path) = arguments.output.filter(|path| path.as_os_str() != "-") else {
        return output::print(&output::prompt_text(&text));
    };
    export_privately(&selection.folders, &path, &text, &workspace.paths())?;
    output::tell(&format!(
        "warning: wrote {}, which only you can read; {CAUTION}",
        path.display()
    ));
    Ok(())
}
