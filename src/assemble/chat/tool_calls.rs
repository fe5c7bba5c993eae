//! Turns the tool calls that a chat stores into messages: one with all the calls, then one for each result.

use crate::assemble::{Content, Message, MessagePart, MessageRole, ToolLink};
use crate::model::{Origin, Text, ToolCall};

/// What SillyTavern sends for a tool that returned nothing.
const NO_RESULT: &str = "[No content]";

/// No macro and no script sees the arguments or the results.
pub fn messages(calls: &[ToolCall], origin: Origin, keeps_signatures: bool) -> Vec<Message> {
    let mut asked = Vec::new();
    let mut answers = Vec::new();
    for call in calls {
        let mut arguments = part(call, false, Text::with_origin(&call.arguments, origin));
        if keeps_signatures {
            arguments.signature.clone_from(&call.signature);
        }
        asked.push(arguments);

        let result = match call.result.as_str() {
            "" => NO_RESULT,
            result => result,
        };
        let result = part(call, true, Text::with_origin(result, origin));
        answers.push(message(MessageRole::Tool, vec![result]));
    }

    let mut messages = vec![message(MessageRole::Assistant, asked)];
    messages.extend(answers);
    messages
}

fn part(call: &ToolCall, is_result: bool, text: Text) -> MessagePart {
    let tool = ToolLink {
        id: call.id.clone(),
        name: call.name.clone(),
        is_result,
    };
    MessagePart {
        tool: Some(tool),
        ..Content::Text(text).into()
    }
}

fn message(role: MessageRole, parts: Vec<MessagePart>) -> Message {
    Message {
        parts,
        ..Message::new(role, Text::default())
    }
}
