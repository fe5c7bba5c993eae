//! `snapshot`: the request as an export for people.

use std::path::PathBuf;

use clap::Args;

use super::arguments::variant_parser;
use super::{Failure, Invocation, output};
use crate::report::snapshot::{CAUTION, SnapshotFormat};
use crate::report::{Caches, Report};
use crate::store::export_privately;

#[derive(Args)]
pub struct SnapshotArgs {
    /// A preset's file, or a name
    preset: String,
    /// text says where each part is edited; json has the provider's shape; json-tools adds the tools
    #[arg(long, default_value_t, value_parser = variant_parser::<SnapshotFormat>())]
    format: SnapshotFormat,
    /// Write it to a file that only you can read
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn run(invocation: &Invocation, args: SnapshotArgs) -> Result<(), Failure> {
    let workspace = invocation.selection(&args.preset)?.open()?;
    let preset = invocation.in_state(&workspace.file.saved)?;
    let scene = workspace.scene.scene.clone();

    let report = Report::build(preset, scene, &mut Caches::default());
    let problems = workspace.notices().chain(report.diagnostics());
    invocation.problems().fail_on_error(problems)?;

    let text = report.snapshot(args.format, &|item| workspace.file.place_of(item));
    let path = match args.output {
        Some(path) if path.as_os_str() != "-" => path,
        _ => return output::print(&output::prompt_text(&text)),
    };

    export_privately(&invocation.folders, &path, &text, &workspace.paths())?;
    output::tell(&format!(
        "warning: wrote {}, which only you can read; {CAUTION}",
        path.display()
    ));
    Ok(())
}
