//! A message of the request, in no provider's shape yet.

use serde_json::{Value, json};

use crate::model::{Media, Origin, Role, Text};

/// The names of the system messages that hold the turns of example dialogue.
pub const EXAMPLE_USER: &str = "example_user";
pub const EXAMPLE_ASSISTANT: &str = "example_assistant";

#[derive(Clone, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum MessageRole {
    #[strum(serialize = "system", serialize = "")]
    System,
    User,
    Assistant,
    /// The result of a tool call. A prompt cannot have this role.
    #[strum(disabled)]
    Tool,
    /// SillyTavern passes on a role that it does not know.
    #[strum(default)]
    Other(String),
}

impl MessageRole {
    pub fn as_str(&self) -> &str {
        match self {
            Self::System => "system",
            Self::User => "user",
            Self::Assistant => "assistant",
            Self::Tool => "tool",
            Self::Other(role) => role,
        }
    }
}

impl From<Role> for MessageRole {
    fn from(role: Role) -> Self {
        match role {
            Role::System => Self::System,
            Role::User => Self::User,
            Role::Assistant => Self::Assistant,
        }
    }
}

#[derive(Clone, Debug)]
pub enum Content {
    Text(Text),
    Media(Media, Origin),
}

/// The tool call that a part belongs to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ToolLink {
    pub id: String,
    /// The function's name.
    pub name: String,
    /// The part's text is what came back. Otherwise it is the arguments.
    pub is_result: bool,
}

impl std::fmt::Display for ToolLink {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let what = if self.is_result {
            "result of"
        } else {
            "call to"
        };
        write!(formatter, "{what} {}", self.name)
    }
}

#[derive(Clone, Debug)]
pub struct MessagePart {
    pub content: Content,
    /// A thought signature, which lets a model pick up the reasoning behind an earlier reply.
    pub signature: Option<String>,
    pub tool: Option<ToolLink>,
}

impl From<Content> for MessagePart {
    fn from(content: Content) -> Self {
        Self {
            content,
            signature: None,
            tool: None,
        }
    }
}

impl MessagePart {
    /// Its words. Those of a tool call are left out, so that nothing labels, joins or splits them.
    pub fn text(&self) -> Option<&Text> {
        match &self.content {
            Content::Text(text) if self.tool.is_none() => Some(text),
            _ => None,
        }
    }

    pub fn text_mut(&mut self) -> Option<&mut Text> {
        match &mut self.content {
            Content::Text(text) if self.tool.is_none() => Some(text),
            _ => None,
        }
    }

    /// The call that it belongs to, with the arguments or the result.
    pub fn tool_text(&self) -> Option<(&ToolLink, &Text)> {
        match (&self.tool, &self.content) {
            (Some(tool), Content::Text(text)) => Some((tool, text)),
            _ => None,
        }
    }

    /// A call as OpenAI's API writes it, which is also the form that SillyTavern counts.
    pub fn function_call(&self) -> Option<Value> {
        let (tool, arguments) = self.tool_text()?;
        if tool.is_result {
            return None;
        }
        Some(json!({
            "id": tool.id,
            "type": "function",
            "function": { "arguments": **arguments, "name": tool.name },
        }))
    }

    pub fn is_media(&self) -> bool {
        matches!(self.content, Content::Media(..))
    }

    pub fn origin(&self) -> Option<Origin> {
        match &self.content {
            Content::Text(text) => text.origin_at(0),
            Content::Media(_, origin) => Some(*origin),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Message {
    pub role: MessageRole,
    pub name: Option<String>,
    pub parts: Vec<MessagePart>,
    /// Its content is a list of parts even if there is only text, as after an attachment that has gone missing.
    pub is_list: bool,
    /// Squashing system messages leaves it alone.
    pub stands_alone: bool,
    /// It counts as a message even if it has no text, as a prompt file's does.
    pub is_sent_empty: bool,
}

impl Message {
    pub fn new(role: impl Into<MessageRole>, text: Text) -> Self {
        Self {
            role: role.into(),
            name: None,
            parts: vec![Content::Text(text).into()],
            is_list: false,
            stands_alone: false,
            is_sent_empty: false,
        }
    }

    /// Keeps it from being squashed.
    pub fn alone(self) -> Self {
        Self {
            stands_alone: true,
            ..self
        }
    }

    /// Its role, and its name if it has one.
    pub fn heading(&self) -> String {
        let role = self.role.as_str();
        match &self.name {
            Some(name) => format!("{role} ({name})"),
            None => role.to_owned(),
        }
    }

    /// The text that it starts with.
    pub fn leading_text(&self) -> &str {
        match self.parts.first().and_then(MessagePart::text) {
            Some(text) => text,
            None => "",
        }
    }

    pub fn change_leading_text(&mut self, change: impl FnOnce(Text) -> Text) {
        if let Some(text) = self.parts.first_mut().and_then(MessagePart::text_mut) {
            *text = change(std::mem::take(text));
        }
    }

    /// Replaces all of its parts with one text.
    pub fn set_text(&mut self, text: Text) {
        self.parts = vec![Content::Text(text).into()];
    }

    pub fn is_empty(&self) -> bool {
        !self.is_list
            && !self.is_sent_empty
            && !self.has_tool_parts()
            && self.leading_text().is_empty()
    }

    /// Whether it holds a tool call or a result.
    pub fn has_tool_parts(&self) -> bool {
        self.parts.iter().any(|part| part.tool.is_some())
    }

    pub fn has_media(&self) -> bool {
        self.parts.iter().any(MessagePart::is_media)
    }

    pub fn origin(&self) -> Option<Origin> {
        self.parts.iter().find_map(MessagePart::origin)
    }

    /// Takes in the message that follows it. The separator goes only between two texts.
    pub fn absorb(&mut self, next: Message, separator: &str) {
        self.is_list |= next.is_list;
        for part in next.parts {
            let last_text = self.parts.last_mut().and_then(MessagePart::text_mut);
            match (last_text, part.text()) {
                (Some(text), Some(more)) => text.glue(separator, more),
                _ => self.parts.push(part),
            }
        }
    }

    /// Charges to the row `item` whatever no row pays for yet.
    pub fn claimed(mut self, item: usize) -> Self {
        for part in &mut self.parts {
            match &mut part.content {
                Content::Text(text) => text.claim(item),
                Content::Media(_, origin) => {
                    origin.item.get_or_insert(item);
                }
            }
        }
        self
    }
}
