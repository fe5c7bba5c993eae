//! Gives each item its first reason, from its switch, its folders and its triggers. Later stages may still leave it out.

use super::original;
use crate::assemble::Reason;
use crate::assemble::chat::turn;
use crate::assemble::run::AssemblyRun;
use crate::model::{Diagnostic, Kind, ProblemCode};

pub fn apply(run: &mut AssemblyRun) {
    let preset = run.preset;
    for (row, (item, parent)) in preset.items.iter().zip(preset.parents()).enumerate() {
        let reason = first_reason(run, row, parent);
        run.ledger.items.push(reason);

        if let Some(problem) = item.override_problem() {
            run.report(problem);
        }
        let has_stray_text =
            !item.has_text() && !item.text.is_empty() && item.kind != Kind::Include;
        if reason == Reason::Sent && has_stray_text && !run.quirks.markers_carry_text {
            let message = format!("the text of a {} item is not sent", item.kind.name());
            run.report(Diagnostic::new(ProblemCode::Unsupported, message).about(&item.id));
        }
    }
}

fn first_reason(run: &AssemblyRun, row: usize, parent: Option<usize>) -> Reason {
    let item = &run.preset.items[row];
    if !item.listed {
        return Reason::Unused;
    }
    if !item.enabled {
        return Reason::Off;
    }

    match parent.map(|parent| run.ledger.items[parent]) {
        Some(Reason::Off | Reason::FolderOff) => return Reason::FolderOff,
        Some(Reason::NotTriggered) => return Reason::NotTriggered,
        _ => {}
    }

    let is_triggered = match &run.preset.items[original(run.preset, row)].triggers {
        Some(triggers) => triggers.contains(&turn::generation(run.scene)),
        None => true,
    };
    match item.kind {
        Kind::Dangling(_) => Reason::Dangling,
        _ if !is_triggered => Reason::NotTriggered,
        Kind::Replace => Reason::Rewrites,
        Kind::Script | Kind::MediaTool => Reason::NeverRun,
        _ => Reason::Sent,
    }
}
