//! Steps that several providers share: names into the text, and neighbours into one turn.

use super::RequestInput;
use crate::assemble::{Message, MessageRole};
use crate::model::{Scene, Setting, Source, Text, compat};

pub fn placeholder() -> Message {
    Message::new(
        MessageRole::User,
        Text::new(compat::PLACEHOLDER_TURN, Source::Placeholder),
    )
}

/// That field takes only text. SillyTavern puts media there all the same.
pub fn fits_system_field(order: RequestInput, message: &Message) -> bool {
    message.role == MessageRole::System
        && (order.preset.quirks().media_in_any_role || !message.is_list)
}

fn is_labelled(message: &Message, name: &str) -> bool {
    message
        .leading_text()
        .strip_prefix(name)
        .is_some_and(|rest| rest.starts_with(": "))
}

pub fn prefix_name(message: &mut Message, name: &str) {
    message.change_leading_text(|text| text.prefixed(&format!("{name}: ")));
}

/// Returns whether it had to.
pub fn label(message: &mut Message, name: &str) -> bool {
    let is_needed = !is_labelled(message, name);
    if is_needed {
        prefix_name(message, name);
    }
    is_needed
}

fn label_as_character(message: &mut Message, scene: &Scene) {
    if !scene
        .characters
        .members()
        .iter()
        .any(|member| is_labelled(message, &member.name))
    {
        label(message, scene.character());
    }
}

/// Turns the name of an example turn into its speaker's label.
pub fn label_example(message: &mut Message, scene: &Scene) {
    match message.name.as_deref() {
        _ if message.role != MessageRole::System => return,
        Some("example_user") => drop(label(message, scene.user())),
        Some("example_assistant") => label_as_character(message, scene),
        _ => return,
    }
    message.name = None;
}

fn merged(messages: Vec<Message>) -> Vec<Message> {
    let mut merged: Vec<Message> = Vec::with_capacity(messages.len());
    for message in messages {
        match merged.last_mut().filter(|last| last.role == message.role) {
            Some(last) => last.absorb(message, "\n\n"),
            None => merged.push(message),
        }
    }
    if merged.is_empty() {
        vec![placeholder()]
    } else {
        merged
    }
}

pub fn post_process(order: RequestInput, messages: Vec<Message>) -> Vec<Message> {
    process_as(
        order.target.settings.text(Setting::PostProcessing),
        order.scene,
        messages,
    )
}

pub fn process_as(mode: &str, scene: &Scene, mut messages: Vec<Message>) -> Vec<Message> {
    let mode = mode.strip_suffix("_tools").unwrap_or(mode);
    if !matches!(mode, "merge" | "semi" | "strict" | "single") {
        return messages;
    }
    for message in &mut messages {
        label_example(message, scene);
        if let Some(name) = message
            .name
            .take()
            .filter(|_| message.role != MessageRole::System)
        {
            label(message, &name);
        }
        if mode == "single" {
            match std::mem::replace(&mut message.role, MessageRole::User) {
                MessageRole::Assistant => label_as_character(message, scene),
                MessageRole::User => drop(label(message, scene.user())),
                _ => {}
            }
        }
        message.is_list = message.parts.iter().any(|part| part.text().is_none());
    }
    let mut messages = merged(messages);
    if matches!(mode, "merge" | "single") {
        return messages;
    }
    messages
        .iter_mut()
        .skip(1)
        .filter(|message| message.role == MessageRole::System)
        .for_each(|message| message.role = MessageRole::User);
    let first_turn = usize::from(messages[0].role == MessageRole::System);
    if mode == "strict"
        && messages
            .get(first_turn)
            .is_none_or(|turn| turn.role != MessageRole::User)
    {
        messages.insert(first_turn, placeholder());
    }
    merged(messages)
}
