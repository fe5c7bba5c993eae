//! `upgrade`: carries the user's changes over to the author's next version of a preset.

use std::path::PathBuf;

use clap::Args;
use serde_json::{Value, json};

use super::{Failure, Invocation, diff, output};
use crate::model::ProblemCode;
use crate::report::{counted, upgrade};
use crate::store::upgrade::{UpgradePlan, UpgradeTarget, UpgradeVersions};
use crate::upgrade::{UpgradeNote, UpgradeQuestion};

#[derive(Args)]
pub struct UpgradeArgs {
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

pub fn run(invocation: &Invocation, args: UpgradeArgs) -> Result<(), Failure> {
    let plan = plan(invocation, &args)?;
    if let Some(doubt) = plan.upgrade.doubt() {
        output::tell(&format!("warning: {doubt}"));
        if !args.allow_unrelated {
            return Err(Failure::refused(
                "nothing is written; check the files, or pass --allow-unrelated",
            ));
        }
    }

    let written = plan.write()?;
    let unheld = match &written.preset {
        Some(read_back) => upgrade::unheld(&plan.upgrade.preset, read_back),
        None => Vec::new(),
    };
    let notes = plan.upgrade.notes.iter();
    let notes = notes.chain(&written.notes).chain(&unheld);

    let out = args.output.display().to_string();
    let questions = &plan.upgrade.questions;
    let printed = if args.json {
        output::print_json(&upgrade_json(&out, notes, questions))
    } else {
        print_text(&out, notes, questions)
    };

    match plan.upgrade.conflicts().count() {
        0 => printed,
        count => Err(Failure::Refused(format!(
            "{}, in which {out} keeps yours; the app's command \"Upgrade\" settles each side by side",
            counted(count, "conflict")
        ))),
    }
}

fn plan(invocation: &Invocation, args: &UpgradeArgs) -> Result<UpgradePlan, Failure> {
    let selection = invocation.selection(&args.mine)?;
    let mine = selection.open_preset()?;
    let old = match &args.from {
        Some(old) => Some(selection.open_published(old)?),
        None => None,
    };
    let new = selection.open_published(&args.to)?;

    // An override that is not in use would be left behind without a word.
    let notices = mine.notices.iter();
    let unused = notices.filter(|notice| notice.code == ProblemCode::OverrideUnused);
    invocation.problems().warn(unused)?;

    let preset = mine.saved.clone();
    let target = UpgradeTarget {
        path: args.output.clone(),
        may_replace: args.force,
        prompts_dir: selection.prompts_dir,
    };
    let versions = UpgradeVersions { old, mine, new };
    Ok(UpgradePlan::new(versions, &preset, target)?)
}

fn print_text<'a>(
    out: &str,
    notes: impl Iterator<Item = &'a UpgradeNote> + Clone,
    questions: &[UpgradeQuestion],
) -> Result<(), Failure> {
    diff::print(&upgrade::lines(notes, questions))?;
    output::print(&output::line(&format!("Wrote {out}.")))
}

fn upgrade_json<'a>(
    out: &str,
    notes: impl Iterator<Item = &'a UpgradeNote>,
    questions: &[UpgradeQuestion],
) -> Value {
    let mut conflicts = Vec::new();
    let mut differences = Vec::new();
    for question in questions {
        if question.is_conflict() {
            conflicts.push(question_json(question));
        } else {
            differences.push(question_json(question));
        }
    }

    json!({
        "output": out,
        "conflicts": conflicts,
        "differences": differences,
        "notes": notes.map(note_json).collect::<Value>(),
    })
}

fn question_json(question: &UpgradeQuestion) -> Value {
    let [mine, theirs] = &question.sides;
    json!({ "item": question.item, "subject": question.subject, "mine": mine, "theirs": theirs })
}

fn note_json(note: &UpgradeNote) -> Value {
    json!({ "topic": <&str>::from(note.topic), "item": note.item, "message": note.message })
}
