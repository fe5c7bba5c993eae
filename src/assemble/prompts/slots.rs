//! Puts values in the `{slots}` that items declare.

use crate::assemble::run::AssemblyRun;
use crate::model::{Diagnostic, Item, Origin, ProblemCode, Severity, Source, Text};

/// Only an item's own words hold slots, so a value is never filled or expanded in its turn.
pub fn fill(run: &mut AssemblyRun, text: Text) -> Text {
    let (preset, scene) = (run.preset, run.scene);
    let mut values = Vec::new();

    for (span, origin) in text.spans() {
        let (Source::Item(row), true) = (origin.source, origin.verbatim) else {
            continue;
        };
        let item = &preset.items[row];

        for (range, name) in item.slot_uses(&text[span.clone()]) {
            let slot = &item.slots[name];
            let value = match scene.turn.slot_value(name).or_else(|| slot.default.clone()) {
                Some(value) => value,
                None if slot.required => {
                    run.report(missing_value(item, name));
                    continue;
                }
                None => String::new(),
            };

            let origin = Origin {
                offset: origin.offset + range.start,
                ..origin.derived()
            };
            let place = span.start + range.start..span.start + range.end;
            values.push((place, Text::with_origin(&value, origin)));
        }
    }
    text.spliced(values)
}

fn missing_value(item: &Item, name: &str) -> Diagnostic {
    let message = format!("the slot {{{name}}} has no value; give it one with --set {name}=VALUE");
    Diagnostic::new(ProblemCode::SlotWithoutValue, message)
        .with_severity(Severity::Error)
        .about(&item.id)
}
