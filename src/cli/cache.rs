//! `cache`: where the prefix that the next turn repeats ends, and why.

use clap::Args;

use super::arguments::Options;
use super::{Failure, in_state, output};
use crate::report::cache::Prefix;
use crate::report::{Caches, Report};
use crate::visible;

#[derive(Args)]
pub struct Arguments {
    /// A preset's file, or a name
    preset: String,
    /// Print it as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(options: &Options, arguments: Arguments) -> Result<(), Failure> {
    let (workspace, caches) = (
        options.selection(arguments.preset)?.open()?,
        &mut Caches::default(),
    );
    // Otherwise a lore entry is described by the words that it matched in the chat.
    let mut scene = workspace.scene.scene.clone();
    scene.privacy.counts_only = true;
    let report = Report::build(in_state(&workspace.file.saved, options)?, scene, caches);
    output::report_without_text(workspace.notices().chain(report.diagnostics()))?;
    let prefix = Prefix::of(&report, caches);
    let line =
        |(heading, words): (&str, String)| format!("{heading:<15}{}\n", visible::line(&words));
    output::print(&if arguments.json {
        output::json(&prefix.json(&report, caches))
    } else {
        prefix.page(&report, caches).into_iter().map(line).collect()
    })
}
