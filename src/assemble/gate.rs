//! Which items their switches, folders and triggers let through. Later stages may still leave one out.

use super::Reason;
use super::run::Run;
use crate::model::{Diagnostic, Generation, Item, Kind, Preset, ProblemCode, Scene};

/// A group has no regeneration of its own: it deletes the last round and sends as usual.
pub fn generation(scene: &Scene) -> Generation {
    if scene.characters.group.is_some() && scene.turn.generation == Generation::Regenerate {
        Generation::Normal
    } else {
        scene.turn.generation
    }
}

/// The item whose text a row stands for.
pub fn original(preset: &Preset, row: usize) -> usize {
    if let Kind::Repeat(id) = &preset.items[row].kind {
        preset.index_of(id).unwrap_or(row)
    } else {
        row
    }
}

pub fn by_switches(run: &mut Run) {
    let (preset, generation) = (run.preset, generation(run.scene));
    let is_triggered = |item: &Item| {
        item.triggers
            .as_ref()
            .is_none_or(|triggers| triggers.contains(&generation))
    };
    for (index, (item, parent)) in preset.items.iter().zip(preset.parents()).enumerate() {
        let reason = match parent.map(|parent| run.ledger.items[parent]) {
            _ if !item.listed => Reason::Unused,
            _ if !item.enabled => Reason::Off,
            Some(Reason::Off | Reason::FolderOff) => Reason::FolderOff,
            Some(Reason::NotTriggered) => Reason::NotTriggered,
            _ if matches!(item.kind, Kind::Dangling(_)) => Reason::Dangling,
            _ if !is_triggered(&preset.items[original(preset, index)]) => Reason::NotTriggered,
            _ if item.kind == Kind::Replace => Reason::Rewrites,
            _ if matches!(item.kind, Kind::Script | Kind::MediaTool) => Reason::NeverRun,
            _ => Reason::Sent,
        };
        run.ledger.items.push(reason);
        item.override_problem()
            .into_iter()
            .for_each(|problem| run.report(problem));
        if reason == Reason::Sent
            && !item.has_text()
            && !item.text.is_empty()
            && !preset.quirks().markers_carry_text
        {
            let message = format!("the text of a {} item is not sent", item.kind.name());
            run.report(Diagnostic::new(ProblemCode::Unsupported, message).about(&item.id));
        }
    }
}
