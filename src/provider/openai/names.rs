//! What becomes of a speaker's name, for the APIs that have no `name` field or honour it only for some roles.

use crate::assemble::{Message, MessageRole};
use crate::model::Scene;
use crate::provider::reshape;

#[derive(Clone, Copy)]
pub enum NameRule {
    /// It is sent as `name`.
    InField,
    /// It goes before the text. A system message keeps its `name`, as does a text that has the label already.
    InContent,
    /// It goes before the text, and no message keeps its `name`.
    Labelled,
    /// As `Labelled`, but examples that come after the first turn lose their speakers.
    LabelledAfterSystemPrompt,
    /// Only the user's messages keep their `name`. A named reply is labelled as the character's who speaks now.
    OnlyUsers,
}

impl NameRule {
    pub(super) fn apply(self, messages: &mut [Message], scene: &Scene) {
        let mut is_in_system_prompt = true;
        for message in messages {
            is_in_system_prompt &= message.role == MessageRole::System;
            match self {
                Self::InField => {}
                Self::InContent => move_to_content(message, scene),
                Self::LabelledAfterSystemPrompt
                    if message.role == MessageRole::System && !is_in_system_prompt =>
                {
                    message.name = None;
                }
                Self::Labelled | Self::LabelledAfterSystemPrompt => {
                    reshape::label_with_name(message, scene);
                }
                Self::OnlyUsers => keep_only_users(message, scene),
            }
        }
    }
}

fn move_to_content(message: &mut Message, scene: &Scene) {
    reshape::label_example(message, scene);
    if message.role != MessageRole::System
        && let Some(name) = message.name.clone()
        && !reshape::is_labelled(message, &name)
    {
        reshape::prefix_name(message, &name);
        message.name = None;
    }
}

fn keep_only_users(message: &mut Message, scene: &Scene) {
    if message.role == MessageRole::User {
        return;
    }
    reshape::label_example(message, scene);
    if message.name.take().is_some() && message.role == MessageRole::Assistant {
        reshape::label_as_character(message, scene);
    }
}
