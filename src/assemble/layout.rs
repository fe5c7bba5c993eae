//! Puts what fits in its final order: merge groups, then at-depth items, then the tail, then squashing.

use super::fit::Fitted;
use super::prompts::{Collection, Entry, Fill};
use super::run::Run;
use super::{Content, Message, MessageRole};
use crate::model::{Origin, Position, Role, Setting, Source, Text};

pub fn lay_out(run: &Run, collection: &Collection, fitted: &Fitted) -> Vec<Message> {
    let preset = run.preset;
    let mut groups: Vec<_> = preset
        .merges
        .iter()
        .filter(|_| !run.target.api.is_text_completion)
        .filter_map(|group| Some((preset.merge_range(group)?, preset.role(&group.role)?)))
        .collect();
    // A group inside a folder of another is joined along with the rest of that one.
    groups.sort_by_key(|(rows, _)| std::cmp::Reverse(rows.len()));
    let mut messages: Vec<Message> = Vec::new();
    let mut open_group = None;
    for entry in collection
        .entries
        .iter()
        .filter(|entry| entry.position() == Position::Relative)
    {
        let group = entry
            .row
            .and_then(|row| groups.iter().position(|(rows, _)| rows.contains(&row)));
        for message in messages_of(entry, fitted) {
            match (group, messages.last_mut()) {
                (Some(_), _) if message.is_empty() => continue,
                (Some(_), Some(merged)) if group == open_group => merged.absorb(message, "\n"),
                (Some(group), _) => messages.push(Message {
                    role: groups[group].1.into(),
                    name: None,
                    ..message
                }),
                (None, _) => messages.push(message),
            }
            open_group = group;
        }
    }
    insert_at_depth(collection, &mut messages);
    let history_row = collection
        .entries
        .iter()
        .find(|entry| entry.fill == Fill::History)
        .and_then(|entry| entry.row);
    messages.extend(fitted.tail.iter().map(|message| {
        match (message.origin().map(|origin| origin.source), history_row) {
            (Some(Source::Setting(_) | Source::Input), _) | (_, None) => message.clone(),
            (_, Some(row)) => message.clone().claimed(row),
        }
    }));
    // Items and the chat have been through the role preset already.
    let is_unmapped = |message: &&mut Message| {
        let source = message.origin().map(|origin| origin.source);
        message.role == MessageRole::System
            && !matches!(source, Some(Source::Item(_) | Source::Chat(_)))
    };
    let system = MessageRole::from(preset.sent_as(Role::System));
    messages
        .iter_mut()
        .filter(is_unmapped)
        .for_each(|message| message.role = system.clone());
    if run.target.settings.flag(Setting::Squash) {
        messages = squashed(messages, preset.quirks().squash_flattens_media);
    }
    messages.retain(|message| !message.is_empty());
    messages
}

fn messages_of(entry: &Entry, fitted: &Fitted) -> Vec<Message> {
    let claim = |message: &Message| {
        entry
            .row
            .into_iter()
            .fold(message.clone(), Message::claimed)
    };
    match entry.fill {
        // An empty prompt stays for now, because it still keeps its neighbours from being squashed.
        Fill::Text => vec![entry.message()],
        Fill::Examples => fitted
            .examples
            .iter()
            .filter(|message| !message.is_empty())
            .map(claim)
            .collect(),
        Fill::History => {
            let kept = fitted.history.iter().filter(|beat| {
                !beat.message.is_empty() && beat.line.is_none_or(|line| line >= fitted.first_line)
            });
            kept.map(|beat| claim(&beat.message)).collect()
        }
    }
}

fn insert_at_depth(collection: &Collection, messages: &mut Vec<Message>) {
    let entries = collection
        .entries
        .iter()
        .filter(|entry| entry.position() == Position::AtDepth);
    let mut waiting: Vec<_> = entries
        .filter_map(|entry| Some((entry.item?.depth?, entry.item?.order, entry.message())))
        .collect();
    if waiting.is_empty() {
        return;
    }
    messages.retain(|message| !message.is_empty());
    let length = messages.len();
    waiting.sort_by(|a, b| b.0.cmp(&a.0).then(a.1.total_cmp(&b.1)));
    for (depth, _, message) in waiting.into_iter().rev() {
        messages.insert(length.saturating_sub(depth), message);
    }
}

fn squashed(messages: Vec<Message>, flattens_media: bool) -> Vec<Message> {
    let joins = |message: &Message| {
        message.role == MessageRole::System && message.name.is_none() && !message.stands_alone
    };
    let mut squashed: Vec<Message> = Vec::with_capacity(messages.len());
    for message in messages
        .into_iter()
        .filter(|message| !(message.role == MessageRole::System && message.is_empty()))
    {
        match squashed
            .last_mut()
            .filter(|last| joins(last) && joins(&message))
        {
            Some(last) => {
                let mut next = message;
                [&mut *last, &mut next]
                    .into_iter()
                    .filter(|_| flattens_media)
                    .for_each(flatten);
                last.absorb(next, "\n");
            }
            None => squashed.push(message),
        }
    }
    squashed
}

/// SillyTavern adds a list of parts to a string as JavaScript does, and the model is sent the result.
fn flatten(message: &mut Message) {
    if std::mem::take(&mut message.is_list) {
        let origin = message
            .origin()
            .unwrap_or(Origin::new(Source::Setting(Setting::Squash)));
        let text = Text::with_origin(
            &vec!["[object Object]"; message.parts.len()].join(","),
            origin.derived(),
        );
        message.parts = vec![Content::Text(text).into()];
    }
}
