//! The entries of a prompt file, whose template has already made the messages.

use super::{PromptContent, PromptEntry};
use crate::assemble::run::AssemblyRun;
use crate::assemble::{MessageRole, Reason};
use crate::model::{Kind, RenderedPart, RenderedPrompt, Text};

pub fn entries<'a>(run: &mut AssemblyRun<'a>, rendered: &RenderedPrompt) -> Vec<PromptEntry<'a>> {
    for problem in &rendered.problems {
        run.report(problem.clone());
    }

    // A row is sent only if some of the request turns out to be its own.
    let items = &run.preset.items;
    let chat_row = items.iter().position(|item| item.kind == Kind::Chat);
    for row in 0..items.len() {
        if Some(row) != chat_row {
            run.ledger.items[row] = Reason::Empty;
        }
    }
    for input in rendered.inputs.iter().filter(|input| input.value.is_none()) {
        run.ledger.items[input.row] = Reason::NoValue;
    }

    let mut entries = Vec::new();
    for part in &rendered.parts {
        entries.push(match part {
            RenderedPart::Message { role, name, text } => PromptEntry {
                name: name.clone(),
                is_sent_empty: true,
                ..PromptEntry::unlisted(role.as_str(), text.clone())
            },
            RenderedPart::Chat => PromptEntry {
                row: chat_row,
                content: PromptContent::History,
                ..PromptEntry::unlisted(MessageRole::System, Text::default())
            },
        });
    }
    entries
}
