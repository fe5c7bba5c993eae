//! `cache`: where the prefix that the next turn repeats ends, and why.

use clap::Args;

use super::{Failure, Invocation, output};
use crate::report::cache::Prefix;
use crate::report::{Caches, Report};

#[derive(Args)]
pub struct CacheArgs {
    /// A preset's file, or a name
    preset: String,
    /// Print it as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(invocation: &Invocation, args: CacheArgs) -> Result<(), Failure> {
    let workspace = invocation.selection(&args.preset)?.open()?;
    let preset = invocation.in_state(&workspace.file.saved)?;

    // Otherwise a lore entry is described by the words that it matched in the chat.
    let mut scene = workspace.scene.scene.clone();
    scene.privacy.counts_only = true;

    let caches = &mut Caches::default();
    let report = Report::build(preset, scene, caches);
    let problems = workspace.notices().chain(report.diagnostics());
    invocation.problems().warn_without_text(problems)?;

    let prefix = Prefix::of(&report, caches);
    if args.json {
        return output::print_json(&prefix.json(&report, caches));
    }

    let mut text = String::new();
    for (heading, words) in prefix.page(&report, caches) {
        text += &output::line(&format!("{heading:<15}{words}"));
    }
    output::print(&text)
}
