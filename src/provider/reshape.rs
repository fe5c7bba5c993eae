//! Steps that several shapes share: moving names into the text, and SillyTavern's prompt post-processing.

use super::RequestInput;
use crate::assemble::{EXAMPLE_ASSISTANT, EXAMPLE_USER, Message, MessageRole};
use crate::model::{Scene, Setting, Settings, Source, Text};

/// A user's turn for an API that demands one.
pub fn placeholder(input: RequestInput) -> Message {
    let text = Text::new(&input.server().placeholder, Source::Placeholder);
    Message::new(MessageRole::User, text)
}

/// How many messages, from the start, could go in an API's field for a system prompt.
pub fn leading_system_messages(input: RequestInput, messages: &[Message]) -> usize {
    // That field takes only text. SillyTavern puts media there all the same.
    let takes_media = input.preset.quirks().media_in_any_role;
    messages
        .iter()
        .take_while(|message| {
            message.role == MessageRole::System && (takes_media || !message.is_list)
        })
        .count()
}

pub fn system_to_user(messages: &mut [Message]) {
    for message in messages {
        if message.role == MessageRole::System {
            message.role = MessageRole::User;
        }
    }
}

/// Whether the text starts with `name: `.
pub fn is_labelled(message: &Message, name: &str) -> bool {
    message
        .leading_text()
        .strip_prefix(name)
        .is_some_and(|rest| rest.starts_with(": "))
}

/// Puts `name: ` before the text.
pub fn prefix_name(message: &mut Message, name: &str) {
    message.change_leading_text(|text| text.prefixed(&format!("{name}: ")));
}

/// Puts `name: ` before the text, unless it is there already.
pub fn label(message: &mut Message, name: &str) {
    if !is_labelled(message, name) {
        prefix_name(message, name);
    }
}

/// Puts the speaking character's name before the text, unless some character's is there.
pub fn label_as_character(message: &mut Message, scene: &Scene) {
    let has_speaker = scene
        .characters
        .members()
        .iter()
        .any(|member| is_labelled(message, &member.name));
    if !has_speaker {
        label(message, scene.character());
    }
}

/// Turns the name of an example turn into its speaker's label.
pub fn label_example(message: &mut Message, scene: &Scene) {
    if message.role != MessageRole::System {
        return;
    }
    match message.name.as_deref() {
        Some(EXAMPLE_USER) => label(message, scene.user()),
        Some(EXAMPLE_ASSISTANT) => label_as_character(message, scene),
        _ => return,
    }
    message.name = None;
}

/// Turns a message's name into its label. That of a system message is only dropped, unless it is an example's.
pub fn label_with_name(message: &mut Message, scene: &Scene) {
    label_example(message, scene);
    if let Some(name) = message.name.take()
        && message.role != MessageRole::System
    {
        label(message, &name);
    }
}

/// SillyTavern's modes of prompt post-processing.
#[derive(Clone, Copy, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum PostProcessing {
    /// Joins neighbours of one role.
    Merge,
    /// Also gives the user every system message but the first.
    Semi,
    /// Also makes the user speak first.
    Strict,
    /// Joins everything into one message from the user.
    Single,
}

/// Each mode of post-processing has a variant for tools, and without that the chat's tool calls are left out.
pub fn keeps_tool_calls(settings: &Settings) -> bool {
    let name = settings.text(Setting::PostProcessing);
    name.is_empty() || name.ends_with("_tools")
}

/// Applies the mode that the settings name, if they name one.
pub fn post_process(input: RequestInput, messages: Vec<Message>) -> Vec<Message> {
    let name = input.target.settings.text(Setting::PostProcessing);
    // The variants for tools differ only in `keeps_tool_calls`.
    let name = name.strip_suffix("_tools").unwrap_or(name);
    match name.parse::<PostProcessing>() {
        Ok(mode) => mode.apply(input, messages),
        Err(_) => messages,
    }
}

impl PostProcessing {
    pub fn apply(self, input: RequestInput, mut messages: Vec<Message>) -> Vec<Message> {
        let scene = input.scene;
        for message in &mut messages {
            label_with_name(message, scene);
            if self == Self::Single {
                match message.role {
                    MessageRole::Assistant => label_as_character(message, scene),
                    MessageRole::User => label(message, scene.user()),
                    _ => {}
                }
                message.role = MessageRole::User;
            }
            message.is_list = message.has_media();
        }

        let mut messages = merge_neighbours(messages);
        if messages.is_empty() {
            messages.push(placeholder(input));
        }
        if matches!(self, Self::Merge | Self::Single) {
            return messages;
        }

        system_to_user(&mut messages[1..]);
        if self == Self::Strict {
            let first_turn = usize::from(messages[0].role == MessageRole::System);
            let user_speaks_first = messages
                .get(first_turn)
                .is_some_and(|turn| turn.role == MessageRole::User);
            if !user_speaks_first {
                messages.insert(first_turn, placeholder(input));
            }
        }
        merge_neighbours(messages)
    }
}

fn merge_neighbours(messages: Vec<Message>) -> Vec<Message> {
    let mut merged: Vec<Message> = Vec::with_capacity(messages.len());
    for message in messages {
        match merged.last_mut() {
            Some(last) if last.role == message.role && !message.has_tool_parts() => {
                last.absorb(message, "\n\n")
            }
            _ => merged.push(message),
        }
    }
    merged
}
