//! A chat's tool calls and their results, as the messages of Chat Completions.

use serde_json::{Value, json};
use sha2::{Digest, Sha512};

use crate::assemble::{Content, Message, MessagePart, MessageRole};
use crate::model::{Source, Text, compat};
use crate::provider::RequestInput;
use crate::provider::json::{JsonObject, object, put};

/// Mistral takes only ids of this many letters and digits.
const SHORT_ID: usize = 9;

/// How one API's tool calls differ from OpenAI's.
#[derive(Clone, Copy)]
pub struct ToolCallRules {
    /// An id is replaced by the start of its hash.
    pub shortens_ids: bool,
    /// Otherwise a user's message that follows a result is joined to the user's message before the call.
    pub takes_user_after_result: bool,
    /// A message of calls must have `reasoning_content`, if only an empty one.
    pub needs_reasoning: bool,
    /// SillyTavern joins these messages to a neighbour of their role, as if they were text.
    pub are_joined_as_text: bool,
    pub text: CallText,
}

/// The text of a message of calls, which the chat does not store.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CallText {
    /// There is an empty one after post-processing.
    Usual,
    /// There is one only after the post-processing that the preset asks for.
    Unset,
    /// It is the reply before the calls, or else SillyTavern's sentence that names the tools.
    Announced,
}

impl ToolCallRules {
    pub const STANDARD: Self = Self {
        shortens_ids: false,
        takes_user_after_result: true,
        needs_reasoning: false,
        are_joined_as_text: false,
        text: CallText::Usual,
    };

    pub(super) fn arrange(self, input: RequestInput, messages: &mut Vec<Message>) {
        if self.shortens_ids {
            for part in messages.iter_mut().flat_map(|message| &mut message.parts) {
                if let Some(tool) = &mut part.tool {
                    tool.id = short_id(&tool.id);
                }
            }
        }
        if self.text == CallText::Announced && input.preset.quirks().sends_default_fields {
            announce_calls(messages);
        }
        if self.are_joined_as_text && input.preset.quirks().sends_default_fields {
            join_as_text(messages);
        }
        if !self.takes_user_after_result {
            move_users_before_calls(messages);
        }
    }

    /// `None` for a message that holds neither calls nor a result. Post-processing gives the calls an empty text.
    pub(super) fn write(self, message: &Message, is_post_processed: bool) -> Option<JsonObject> {
        let (tool, text) = message.parts.iter().find_map(MessagePart::tool_text)?;
        let mut written = object([("role", Some(message.role.as_str().into()))]);
        if tool.is_result {
            put(&mut written, "content", json!(**text));
            put(&mut written, "tool_call_id", json!(tool.id));
            return Some(written);
        }

        if is_post_processed || !message.leading_text().is_empty() {
            put(&mut written, "content", json!(message.leading_text()));
        }
        let calls = message.parts.iter().filter_map(MessagePart::function_call);
        put(&mut written, "tool_calls", calls.collect::<Value>());
        if self.needs_reasoning {
            put(&mut written, "reasoning_content", json!(""));
        }
        Some(written)
    }
}

fn announce_calls(messages: &mut Vec<Message>) {
    for mut message in std::mem::take(messages) {
        if message.role != MessageRole::Assistant || !message.has_tool_parts() {
            messages.push(message);
            continue;
        }

        match messages.last_mut() {
            Some(reply) if reply.role == MessageRole::Assistant => {
                reply.parts.extend(message.parts);
            }
            _ => {
                let tools = message.parts.iter().filter_map(|part| part.tool.as_ref());
                let names: Vec<&str> = tools.map(|tool| tool.name.as_str()).collect();
                let sentence = format!("{}{}", compat::TOOL_ANNOUNCEMENT, names.join(", "));
                let text = Text::new(&sentence, Source::Placeholder);
                message.parts.insert(0, Content::Text(text).into());
                messages.push(message);
            }
        }
    }
}

/// Results become one, under the first id. Calls that follow a reply are lost, and leave the word `undefined` in it.
fn join_as_text(messages: &mut Vec<Message>) {
    for message in std::mem::take(messages) {
        if let Some(last) = messages.last_mut()
            && last.role == message.role
            && let Some((tool, text)) = message.parts.iter().find_map(MessagePart::tool_text)
            && let Some(Content::Text(earlier)) =
                last.parts.last_mut().map(|part| &mut part.content)
        {
            let lost_calls = Text::new("undefined", Source::Placeholder);
            earlier.glue("\n\n", if tool.is_result { text } else { &lost_calls });
        } else {
            messages.push(message);
        }
    }
}

fn short_id(id: &str) -> String {
    let digest = Sha512::digest(id);
    let digits: String = digest.iter().map(|byte| format!("{byte:02x}")).collect();
    digits[..SHORT_ID].to_owned()
}

fn move_users_before_calls(messages: &mut Vec<Message>) {
    for message in std::mem::take(messages) {
        let follows_result = messages
            .last()
            .is_some_and(|last| last.role == MessageRole::Tool);
        if follows_result
            && message.role == MessageRole::User
            && let Some(earlier) = messages
                .iter_mut()
                .rfind(|earlier| earlier.role == MessageRole::User)
        {
            earlier.absorb(message, "\n\n");
        } else {
            messages.push(message);
        }
    }
}
