//! Turns each `![[file]]` into a part of its message, and finds media a role that can carry it.
//!
//! Until this last step a reference is only text, so it survives merging as any text does.

use super::run::Run;
use super::{Content, Message, MessagePart, MessageRole};
use crate::model::{
    Diagnostic, Media, MediaKind, Origin, ProblemCode, Setting, Source, Text, attachment_uses,
};

/// Whether `attach` could change it.
pub fn has_media(run: &Run, message: &Message) -> bool {
    let refers = |text: &Text| !run.scene.turn.attached.is_empty() && text.contains("![[");
    message.parts.iter().any(|part| {
        part.text()
            .map_or(!run.preset.quirks().media_in_any_role, refers)
    })
}

/// The message, and a user's message after it if its media had to move.
pub fn attach(run: &mut Run, mut message: Message) -> Vec<Message> {
    if !has_media(run, &message) {
        return vec![message];
    }
    let signature = message.parts[0].signature.take();
    for part in std::mem::take(&mut message.parts) {
        match part.content {
            Content::Text(text) => message.parts.extend(split(run, &text)),
            Content::Media(..) => message.parts.push(part),
        }
    }
    message
        .parts
        .retain(|part| part.text().is_none_or(|text| !text.is_empty()));
    message
        .parts
        .iter_mut()
        .take(1)
        .for_each(|first| first.signature.clone_from(&signature));
    let mut messages = match run.target.settings.text(Setting::MediaRole) {
        _ if message.role == MessageRole::User
            || message.parts.iter().all(|part| part.text().is_some()) =>
        {
            vec![message]
        }
        "keep" => vec![message],
        "user" => vec![Message {
            role: MessageRole::User,
            ..message
        }],
        _ => {
            let (texts, media): (Vec<MessagePart>, Vec<MessagePart>) = message
                .parts
                .drain(..)
                .partition(|part| part.text().is_some());
            let text = Text::join(texts.iter().filter_map(MessagePart::text), "");
            let lifted = Message {
                parts: media,
                ..Message::new(MessageRole::User, Text::default())
            };
            message.parts.push(MessagePart {
                signature,
                content: Content::Text(text),
            });
            vec![message, lifted]
        }
    };
    for message in &mut messages {
        message.is_list = message.parts.iter().any(|part| part.text().is_none());
        // Anthropic refuses a text that is only white space, such as the line break between two files.
        let is_blank = |part: &MessagePart| {
            part.signature.is_none() && part.text().is_some_and(|text| text.trim().is_empty())
        };
        message.parts.retain(|part| !is_blank(part));
    }
    messages.retain(|message| !message.is_empty());
    messages
}

/// Only an item's own words attach a file: never a chat message, a slot's value or a macro's.
fn split(run: &mut Run, text: &Text) -> Vec<MessagePart> {
    let (preset, scene) = (run.preset, run.scene);
    let (mut parts, mut pending, mut done) = (Vec::new(), Text::default(), 0);
    for (span, origin) in text.spans().filter(|(_, origin)| origin.verbatim) {
        let Source::Item(index) = origin.source else {
            continue;
        };
        for (range, name) in attachment_uses(&text[span.clone()]) {
            let origin = Origin {
                offset: origin.offset + range.start,
                ..origin.derived()
            };
            let about = |code: ProblemCode, message: String| {
                Diagnostic {
                    offset: Some(origin.offset),
                    ..Diagnostic::new(code, message)
                }
                .about(&preset.items[index].id)
            };
            let media = match scene.turn.attached.get(name) {
                Some(Ok(media)) => media,
                Some(Err(cause)) => {
                    run.report(about(
                        ProblemCode::MissingAttachment,
                        format!("![[{name}]] is sent as text: {cause}"),
                    ));
                    continue;
                }
                None => continue,
            };
            pending.append_range(text, done..span.start + range.start);
            done = span.start + range.end;
            match (fate(run, media), &media.text) {
                (Fate::SwitchedOff, _) => {}
                (Fate::Sent, _) => {
                    parts.push(Content::Text(std::mem::take(&mut pending)).into());
                    parts.push(Content::Media(media.clone(), origin).into());
                }
                (Fate::Refused, Some(words)) => pending.push(words, origin),
                (Fate::Refused, None) => {
                    let taker = if run.target.model.is_empty() {
                        run.target.provider.to_string()
                    } else {
                        run.target.model.clone()
                    };
                    run.report(about(
                        ProblemCode::MediaNotTaken,
                        format!("{name} is left out: {taker} does not take {}", media.mime),
                    ));
                }
            }
        }
    }
    pending.append_range(text, done..text.len());
    parts.push(Content::Text(pending).into());
    parts
}

enum Fate {
    Sent,
    SwitchedOff,
    Refused,
}

fn fate(run: &Run, media: &Media) -> Fate {
    let is_on = |setting: Setting| run.target.settings.flag(setting);
    if !is_on(Setting::SendAttachments)
        || (media.kind == MediaKind::Image && !is_on(Setting::SendImages))
    {
        Fate::SwitchedOff
    } else if run
        .target
        .attachable
        .iter()
        .any(|start| media.mime.starts_with(start))
    {
        Fate::Sent
    } else {
        Fate::Refused
    }
}
