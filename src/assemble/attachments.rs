//! Turns each `![[file]]` into a part of its message, and finds media a role that can carry it.
//!
//! Until this last step a reference is only text, so it survives merging as any text does.

use super::run::AssemblyRun;
use super::{Content, Message, MessagePart, MessageRole};
use crate::model::{
    Diagnostic, Media, MediaKind, Origin, ProblemCode, Setting, Source, Text, attachment_uses,
};

pub fn attach_all(run: &mut AssemblyRun, messages: Vec<Message>) -> Vec<Message> {
    let mut attached = Vec::with_capacity(messages.len());
    for message in messages {
        if may_change(run, &message) {
            attached.extend(attach(run, message));
        } else {
            attached.push(message);
        }
    }
    attached
}

/// Whether a message may refer to a file, or holds media that may have to move.
pub fn may_change(run: &AssemblyRun, message: &Message) -> bool {
    if message.has_tool_parts() {
        return false;
    }
    message.parts.iter().any(|part| match &part.content {
        Content::Text(text) => !run.scene.turn.attached.is_empty() && text.contains("![["),
        Content::Media(..) => !run.quirks.media_in_any_role,
    })
}

/// The message with its files, and a user's message after it if its media had to move.
pub fn attach(run: &mut AssemblyRun, mut message: Message) -> Vec<Message> {
    // Split the texts at their references. The signature stays on whichever part comes first.
    let signature = message.parts[0].signature.take();
    for part in std::mem::take(&mut message.parts) {
        match part.content {
            Content::Text(text) => message.parts.extend(split_at_files(run, &text)),
            Content::Media(..) => message.parts.push(part),
        }
    }
    message
        .parts
        .retain(|part| part.text().is_none_or(|text| !text.is_empty()));
    if let Some(first) = message.parts.first_mut() {
        first.signature.clone_from(&signature);
    }

    let mut moved = None;
    if message.role != MessageRole::User && message.has_media() {
        match run.target.settings.text(Setting::MediaRole) {
            "keep" => {}
            "user" => message.role = MessageRole::User,
            _ => moved = Some(move_media_out(&mut message, signature)),
        }
    }

    let mut messages = vec![message];
    messages.extend(moved);
    for message in &mut messages {
        message.is_list = message.has_media();
        // Anthropic refuses a text that is only white space, such as the line break between two files.
        message.parts.retain(|part| !is_blank(part));
    }
    messages.retain(|message| !message.is_empty());
    messages
}

fn is_blank(part: &MessagePart) -> bool {
    part.signature.is_none() && part.text().is_some_and(|text| text.trim().is_empty())
}

/// Leaves the message its texts as one part, and returns a user's message with its media.
fn move_media_out(message: &mut Message, signature: Option<String>) -> Message {
    let (media, texts): (Vec<_>, Vec<_>) = message.parts.drain(..).partition(MessagePart::is_media);
    let text = Text::join(texts.iter().filter_map(MessagePart::text), "");
    message.parts.push(MessagePart {
        signature,
        ..Content::Text(text).into()
    });

    Message {
        parts: media,
        ..Message::new(MessageRole::User, Text::default())
    }
}

/// Only an item's own words attach a file: never a chat message, a slot's value or a macro's.
fn split_at_files(run: &mut AssemblyRun, text: &Text) -> Vec<MessagePart> {
    let scene = run.scene;
    let mut parts = Vec::new();
    // The text since the last file, and how much of `text` has been dealt with.
    let mut pending = Text::default();
    let mut done = 0;

    for (span, origin) in text.spans() {
        let (Source::Item(row), true) = (origin.source, origin.verbatim) else {
            continue;
        };
        for (range, name) in attachment_uses(&text[span.clone()]) {
            let offset = origin.offset + range.start;
            let media = match scene.turn.attached.get(name) {
                Some(Ok(media)) => media,
                Some(Err(cause)) => {
                    let message = format!("![[{name}]] is sent as text: {cause}");
                    report_at(run, row, offset, ProblemCode::MissingAttachment, message);
                    continue;
                }
                None => continue,
            };
            pending.append_range(text, done..span.start + range.start);
            done = span.start + range.end;
            if is_switched_off(run, media) {
                continue;
            }

            let origin = Origin {
                offset,
                ..origin.derived()
            };
            if is_attachable(run, media) {
                parts.push(Content::Text(std::mem::take(&mut pending)).into());
                parts.push(Content::Media(media.clone(), origin).into());
            } else if let Some(words) = &media.text {
                pending.push(words, origin);
            } else {
                let model = run.target.model_or_provider();
                let message = format!("{name} is left out: {model} does not take {}", media.mime);
                report_at(run, row, offset, ProblemCode::MediaNotTaken, message);
            }
        }
    }

    pending.append_range(text, done..text.len());
    parts.push(Content::Text(pending).into());
    parts
}

fn is_switched_off(run: &AssemblyRun, media: &Media) -> bool {
    let settings = &run.target.settings;
    !settings.flag(Setting::SendAttachments)
        || (media.kind == MediaKind::Image && !settings.flag(Setting::SendImages))
}

fn is_attachable(run: &AssemblyRun, media: &Media) -> bool {
    let mut mime_starts = run.target.attachable.iter();
    mime_starts.any(|start| media.mime.starts_with(start))
}

fn report_at(run: &mut AssemblyRun, row: usize, offset: usize, code: ProblemCode, message: String) {
    let problem = Diagnostic::new(code, message).at(offset..offset);
    run.report(problem.about(&run.preset.items[row].id));
}
