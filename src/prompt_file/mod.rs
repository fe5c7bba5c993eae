//! Runs a prompt file as its own library would, and gives the pipeline the messages with their sources.
//!
//! A format's module reads the header and splits the output into messages. A template language's module makes that
//! output. Both work through a `Rendering`, which holds the inputs and the included files, each as a row of the tree.

mod checks;
mod dotprompt;
mod github;
mod handlebars;
mod header;
mod highlights;
mod jinja;
mod markdown;
mod mustache;
mod parameters;
mod prompty;
mod rendering;
mod tags;

pub use highlights::{SourcePart, source_parts};

use std::sync::Arc;

use crate::model::{
    Item, Kind, Preset, PromptFile, PromptFormat, RenderedPart, Scene, Source, Text,
};
use rendering::{Rendering, SourcePlace, TemplateError};

/// The most bytes that a template may hold, or come to.
const MAX_OUTPUT: usize = 16 << 20;
/// The most messages that a template may come to.
const MAX_MESSAGES: usize = 100_000;
/// The most steps that a template may take.
const MAX_STEPS: u64 = 1_000_000;
/// How deep blocks and partials may nest.
const MAX_DEPTH: usize = 100;

/// For a prompt file, the preset with what its text comes to: the messages, the settings, and a row for each input and
/// included file. Any other preset is left as it is. Doing it again starts afresh from the text.
pub fn with_rendering(mut preset: Preset, scene: &Scene) -> Preset {
    let (Some(file), Some(source)) = (&preset.prompt_file, preset.items.first()) else {
        return preset;
    };

    let mut rendering = Rendering::new(source, file, scene);
    let text = Text::new(source.text_in_force(), Source::Item(0));
    match messages_within_limits(&mut rendering, file, text) {
        Ok(parts) => {
            rendering.output.parts = parts;
            checks::check_inputs(&mut rendering);
        }
        Err(error) => {
            rendering.refuse(error);
            rendering.output.is_broken = true;
        }
    }

    // Where the file has no place for a chat, that follows its messages.
    let output = &mut rendering.output;
    if !output.is_broken && !output.parts.contains(&RenderedPart::Chat) {
        output.parts.push(RenderedPart::Chat);
    }
    if rendering.has_chat {
        rendering.rows.push(Item {
            name: "Chat".to_owned(),
            ..Item::new("chat", Kind::Chat)
        });
    }

    let file = PromptFile {
        rendered: Some(Arc::new(rendering.output)),
        ..file.clone()
    };
    preset.prompt_file = Some(file);
    preset.items = rendering.rows.into_iter().map(Arc::new).collect();
    preset.settings = Arc::new(rendering.settings);
    preset.tools = Arc::new(rendering.tools);
    preset
}

fn messages_within_limits(
    rendering: &mut Rendering,
    file: &PromptFile,
    text: Text,
) -> Result<Vec<RenderedPart>, TemplateError> {
    let refusal = |message| Err(TemplateError::new(SourcePlace::in_file(0), message));
    if text.len() > MAX_OUTPUT {
        let megabytes = MAX_OUTPUT >> 20;
        return refusal(format!(
            "it is larger than {megabytes} MB, the most that a prompt file may be"
        ));
    }

    let parts = messages(rendering, file, text)?;
    if parts.len() > MAX_MESSAGES {
        return refusal(format!(
            "it comes to more than {MAX_MESSAGES} messages, the most that a prompt file may"
        ));
    }
    Ok(parts)
}

fn messages(
    rendering: &mut Rendering,
    file: &PromptFile,
    text: Text,
) -> Result<Vec<RenderedPart>, TemplateError> {
    match file.format {
        PromptFormat::Prompty => prompty::render(rendering, with_lf(text)),
        PromptFormat::Dotprompt => dotprompt::render(rendering, text, file.has_crlf),
        PromptFormat::Jinja => jinja::render_file(rendering, with_lf(text)),
        PromptFormat::GitHub => github::render(rendering, text),
        PromptFormat::VsCode | PromptFormat::Markdown => {
            let mut parts = markdown::render(rendering, with_lf(text), file.format)?;
            if let Some(user_file) = &file.user_file {
                let source = Source::Item(rendering.rows.len());
                rendering.rows.push(Item::clone(user_file));
                let text = with_lf(Text::new(&user_file.text, source));
                parts.extend(markdown::user_message(&text));
            }
            Ok(parts)
        }
    }
}

/// The text with LF for every CRLF and CR, as Python reads a file.
fn with_lf(text: Text) -> Text {
    let mut changes = Vec::new();
    for (at, _) in text.match_indices('\r') {
        let mut replacement = Text::default();
        if !text[at + 1..].starts_with('\n')
            && let Some(origin) = text.origin_at(at)
        {
            replacement.push("\n", origin);
        }
        changes.push((at..at + 1, replacement));
    }
    text.spliced(changes)
}
