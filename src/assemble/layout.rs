//! Puts what fits in the window in its final order, and joins the messages that are to be joined.

use std::cmp::Reverse;
use std::ops::Range;

use super::prompts::{PromptContent, PromptEntry, PromptList};
use super::run::AssemblyRun;
use super::window::ContextWindow;
use super::{Message, MessageRole};
use crate::model::{Origin, Position, Role, Setting, Source, Text};

pub fn lay_out(run: &AssemblyRun, prompts: &PromptList, window: &ContextWindow) -> Vec<Message> {
    let mut messages = in_tree_order(run, prompts, window);
    insert_at_depth(prompts, &mut messages);
    append_unlisted(prompts, &window.tail, &mut messages);
    apply_role_preset(run, &mut messages);
    if run.target.settings.flag(Setting::Squash) {
        messages = squash(messages, run.quirks.squash_flattens_media);
    }

    messages.retain(|message| !message.is_empty());
    messages
}

/// The messages of the relative prompts, with those of each merge group joined into one.
fn in_tree_order(run: &AssemblyRun, prompts: &PromptList, window: &ContextWindow) -> Vec<Message> {
    let groups = merge_groups(run);
    let mut messages: Vec<Message> = Vec::new();
    // The group of the last message so far.
    let mut open_group = None;

    for entry in prompts.at(Position::Relative) {
        let group = entry
            .row
            .and_then(|row| groups.iter().position(|(rows, _)| rows.contains(&row)));
        if entry.content == PromptContent::Examples {
            append_unlisted(prompts, &window.before_examples, &mut messages);
        }
        for message in messages_of(entry, window) {
            // Tool calls and their results keep their own messages, which the APIs demand.
            let group = if message.has_tool_parts() {
                None
            } else {
                group
            };
            match (group, messages.last_mut()) {
                (None, _) => messages.push(message),
                (Some(_), _) if message.is_empty() => continue,
                (Some(_), Some(merged)) if group == open_group => merged.absorb(message, "\n"),
                (Some(group), _) => messages.push(Message {
                    role: groups[group].1.into(),
                    name: None,
                    ..message
                }),
            }
            open_group = group;
        }
    }
    messages
}

/// Each group's rows and role. The largest come first, so a group inside a folder of another is joined with that one.
fn merge_groups(run: &AssemblyRun) -> Vec<(Range<usize>, Role)> {
    if run.target.api.is_text_completion {
        return Vec::new();
    }

    let preset = run.preset;
    let mut groups = Vec::new();
    for group in preset.merges.iter() {
        if let Some(rows) = preset.merge_range(group)
            && let Some(role) = preset.role(&group.role)
        {
            groups.push((rows, role));
        }
    }
    groups.sort_by_key(|(rows, _)| Reverse(rows.len()));
    groups
}

fn messages_of(entry: &PromptEntry, window: &ContextWindow) -> Vec<Message> {
    let messages: Vec<&Message> = match entry.content {
        // An empty prompt stays for now, because it still keeps its neighbours from being squashed.
        PromptContent::Text => return vec![entry.message()],
        PromptContent::Examples => window.examples.iter().collect(),
        PromptContent::History => window.sent_history().collect(),
    };
    messages
        .into_iter()
        .filter(|message| !message.is_empty())
        .map(|message| charged_to(entry.row, message))
        .collect()
}

fn charged_to(row: Option<usize>, message: &Message) -> Message {
    match row {
        Some(row) => message.clone().claimed(row),
        None => message.clone(),
    }
}

/// Inserts the prompts whose depth counts from the end of the whole request.
fn insert_at_depth(prompts: &PromptList, messages: &mut Vec<Message>) {
    let mut waiting = Vec::new();
    for entry in prompts.at(Position::AtDepth) {
        if let Some(item) = entry.item
            && let Some(depth) = item.depth
        {
            waiting.push((depth, item.order, entry.message()));
        }
    }
    if waiting.is_empty() {
        return;
    }

    messages.retain(|message| !message.is_empty());
    let length = messages.len();
    waiting.sort_by(|(depth_a, order_a, _), (depth_b, order_b, _)| {
        depth_b.cmp(depth_a).then(order_a.total_cmp(order_b))
    });
    // From the end, so that each insertion leaves the places of the others as they were.
    for (depth, _, message) in waiting.into_iter().rev() {
        let mut place = length.saturating_sub(depth);
        // Nothing may come between a tool call and its result.
        while messages
            .get(place)
            .is_some_and(|next| next.role == MessageRole::Tool)
        {
            place -= 1;
        }
        messages.insert(place, message);
    }
}

/// Adds messages that have no entry among the prompts. One from the chat is charged to the history's row.
fn append_unlisted(prompts: &PromptList, unlisted: &[Message], messages: &mut Vec<Message>) {
    let history_row = prompts.rows_of(PromptContent::History).next();
    for message in unlisted {
        let payer = match message.origin().map(|origin| origin.source) {
            Some(Source::Setting(_) | Source::Input) => None,
            _ => history_row,
        };
        messages.push(charged_to(payer, message));
    }
}

/// Items and the chat have been through the role preset already. This does the same for the other system messages.
fn apply_role_preset(run: &AssemblyRun, messages: &mut [Message]) {
    let system = run.preset.sent_as(Role::System);
    for message in messages {
        let source = message.origin().map(|origin| origin.source);
        let is_mapped = matches!(source, Some(Source::Item(_) | Source::Chat(_)));
        if message.role == MessageRole::System && !is_mapped {
            message.role = system.into();
        }
    }
}

/// Joins neighbouring system messages.
fn squash(messages: Vec<Message>, flattens_media: bool) -> Vec<Message> {
    let mut squashed: Vec<Message> = Vec::with_capacity(messages.len());
    for mut message in messages {
        if message.role == MessageRole::System && message.is_empty() {
            continue;
        }
        match squashed.last_mut() {
            Some(last) if can_be_squashed(last) && can_be_squashed(&message) => {
                if flattens_media {
                    flatten(last);
                    flatten(&mut message);
                }
                last.absorb(message, "\n");
            }
            _ => squashed.push(message),
        }
    }
    squashed
}

fn can_be_squashed(message: &Message) -> bool {
    message.role == MessageRole::System && message.name.is_none() && !message.stands_alone
}

/// SillyTavern adds a list of parts to a string as JavaScript does, and the model is sent the result.
fn flatten(message: &mut Message) {
    if !message.is_list {
        return;
    }
    let origin = message
        .origin()
        .unwrap_or(Origin::new(Source::Setting(Setting::Squash)));
    let printed = vec!["[object Object]"; message.parts.len()].join(",");
    message.set_text(Text::with_origin(&printed, origin.derived()));
    message.is_list = false;
}
