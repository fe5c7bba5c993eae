//! `upgrade`: my changes, on the author's next version.

use std::path::PathBuf;

use clap::Args;
use serde_json::{Value, json};

use super::arguments::Options;
use super::{Failure, diff, output};
use crate::model::ProblemCode;
use crate::report::{counted, upgrade};
use crate::store::upgrade::{UpgradePlan, UpgradeTarget, UpgradeVersions};
use crate::upgrade::{UpgradeNote, UpgradeQuestion};
use crate::visible;

#[derive(Args)]
pub struct Arguments {
    /// Your preset: a file, or a name
    mine: String,
    /// The version that you started from. Without it, only switches, overrides and your own prompts are carried over
    #[arg(long, value_name = "OLD")]
    from: Option<String>,
    /// The author's next version
    #[arg(long, value_name = "NEW")]
    to: String,
    /// Where the result goes
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Replace OUT and its overrides if they exist
    #[arg(long)]
    force: bool,
    /// Merge even presets that have almost nothing in common
    #[arg(long)]
    allow_unrelated: bool,
    #[arg(long)]
    json: bool,
}

pub fn run(options: &Options, arguments: Arguments) -> Result<(), Failure> {
    let selection = options.selection(arguments.mine)?;
    let mine = selection.open_preset()?;
    let old = arguments
        .from
        .map(|old| selection.open_published(&old))
        .transpose()?;
    let new = selection.open_published(&arguments.to)?;
    output::report(
        mine.notices
            .iter()
            .filter(|notice| notice.code == ProblemCode::OverrideUnused),
        false,
    )?;

    let (preset, out) = (mine.saved.clone(), arguments.output.display().to_string());
    let destination = UpgradeTarget {
        path: arguments.output,
        may_replace: arguments.force,
        prompts_dir: selection.prompts_dir,
    };
    let plan = UpgradePlan::new(UpgradeVersions { old, mine, new }, &preset, destination)?;
    if let Some(doubt) = plan.upgrade.doubt() {
        output::tell(&format!("warning: {doubt}"));
        if !arguments.allow_unrelated {
            return Err(Failure::Refused(
                "nothing is written; check the files, or pass --allow-unrelated".to_owned(),
            ));
        }
    }
    let written = plan.write()?;
    let unheld = written
        .preset
        .map(|read| upgrade::unheld(&plan.upgrade.preset, &read))
        .unwrap_or_default();
    let (notes, questions) = (
        plan.upgrade
            .notes
            .iter()
            .chain(&written.notes)
            .chain(&unheld),
        &plan.upgrade.questions,
    );
    let printed = if arguments.json {
        output::print(&output::json(&summary(&out, notes, questions)))
    } else {
        diff::print(&upgrade::lines(notes, questions))
            .and_then(|()| output::print(&format!("Wrote {}.\n", visible::line(&out))))
    };
    match plan.upgrade.conflicts().count() {
        0 => printed,
        count => Err(Failure::Refused(format!(
            "{}, in which {out} keeps yours; the app's command \"Upgrade\" settles each side by side",
            counted(count, "conflict")
        ))),
    }
}

fn summary<'a>(
    out: &str,
    notes: impl Iterator<Item = &'a UpgradeNote>,
    questions: &[UpgradeQuestion],
) -> Value {
    let question = |UpgradeQuestion {
                        item,
                        subject,
                        sides: [mine, theirs],
                        ..
                    }: &UpgradeQuestion| json!({ "item": item, "subject": subject, "mine": mine, "theirs": theirs });
    let [conflicts, differences] = [true, false].map(|are_conflicts| {
        questions
            .iter()
            .filter(|each| each.is_conflict() == are_conflicts)
            .map(question)
            .collect::<Value>()
    });
    let note = |note: &UpgradeNote| json!({ "topic": <&str>::from(note.topic), "item": note.item, "message": note.message });
    json!({ "output": out, "conflicts": conflicts, "differences": differences, "notes": notes.map(note).collect::<Value>() })
}
