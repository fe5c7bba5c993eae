//! Puts values in the `{slots}` that items declare.

use super::run::Run;
use crate::model::{Diagnostic, Origin, ProblemCode, Severity, Source, Text};

/// Only an item's own words hold slots, so a value is never filled or expanded in its turn.
pub fn fill(run: &mut Run, text: Text) -> Text {
    let (preset, scene) = (run.preset, run.scene);
    let mut values = Vec::new();
    for (span, origin) in text.spans().filter(|(_, origin)| origin.verbatim) {
        let Source::Item(index) = origin.source else {
            continue;
        };
        let item = &preset.items[index];
        for (range, name) in item.slot_uses(&text[span.clone()]) {
            let slot = &item.slots[name];
            let value = scene.turn.slots.get(name).or(slot.default.as_ref());
            if value.is_none() && slot.required {
                let message = format!(
                    "the slot {{{name}}} has no value; give it one with --set {name}=VALUE"
                );
                run.report(
                    Diagnostic::new(ProblemCode::SlotWithoutValue, message)
                        .with_severity(Severity::Error)
                        .about(&item.id),
                );
                continue;
            }
            let origin = Origin {
                offset: origin.offset + range.start,
                ..origin.derived()
            };
            values.push((
                span.start + range.start..span.start + range.end,
                Text::with_origin(value.map_or("", String::as_str), origin),
            ));
        }
    }
    text.spliced(values)
}
