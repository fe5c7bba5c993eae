//! Gathers a reply from the pieces that an API's events hold, with the key hidden in all of them.

use serde_json::Value;

use super::key::KeyMask;
use super::{ApiKey, Progress};
use crate::model::{Finish, Reply, RequestedCall, Usage};

/// Several times the longest reply that any model writes.
pub const MOST_REPLY_BYTES: usize = 2 << 20;
/// What a tool call or a note counts towards that, beside its text, so that their number is bounded too.
const ENTRY_BYTES: usize = 1024;

/// Its methods take values of an event as they are, and ignore one that is missing.
pub struct ReplyWriter<'a> {
    reply: Reply,
    on_progress: &'a mut dyn FnMut(Progress),
    key: Option<&'a ApiKey>,
    text_mask: KeyMask<'a>,
    reasoning_mask: KeyMask<'a>,
    /// The number by which the stream knows each of the reply's tool calls.
    call_numbers: Vec<Option<u64>>,
    bytes: usize,
    /// The stream has said that nothing follows.
    pub is_closed: bool,
}

impl<'a> ReplyWriter<'a> {
    pub fn new(key: Option<&'a ApiKey>, on_progress: &'a mut dyn FnMut(Progress)) -> Self {
        Self {
            reply: Reply::default(),
            on_progress,
            key,
            text_mask: KeyMask::new(key),
            reasoning_mask: KeyMask::new(key),
            call_numbers: Vec::new(),
            bytes: 0,
            is_closed: false,
        }
    }

    /// The string, or as much of it as the limit leaves room for.
    fn admit<'v>(&mut self, value: &'v Value) -> &'v str {
        let text = value.as_str().unwrap_or_default();
        let room = MOST_REPLY_BYTES.saturating_sub(self.bytes);
        self.bytes += text.len();
        &text[..text.floor_char_boundary(room)]
    }

    pub fn is_too_long(&self) -> bool {
        self.bytes > MOST_REPLY_BYTES
    }

    pub fn text(&mut self, piece: &Value) {
        let piece = self.admit(piece);
        let safe = self.text_mask.pass(piece);
        self.show_text(safe);
    }

    fn show_text(&mut self, text: String) {
        if !text.is_empty() {
            self.reply.text += &text;
            (self.on_progress)(Progress::Text(text));
        }
    }

    pub fn reasoning(&mut self, piece: &Value) {
        let piece = self.admit(piece);
        let safe = self.reasoning_mask.pass(piece);
        self.show_reasoning(safe);
    }

    fn show_reasoning(&mut self, text: String) {
        if !text.is_empty() {
            self.reply.reasoning += &text;
            (self.on_progress)(Progress::Reasoning(text));
        }
    }

    pub fn refusal(&mut self, piece: &Value) {
        let piece = self.admit(piece);
        self.reply.refusal += piece;
    }

    /// Adds to the call with this number. A piece that has an id or a name of its own starts another.
    pub fn tool_call(&mut self, number: &Value, id: &Value, name: &Value, arguments: &Value) {
        let number = number.as_u64();
        let (id, name) = (self.admit(id), self.admit(name));
        let arguments = match arguments {
            Value::Object(_) => &Value::String(arguments.to_string()),
            _ => arguments,
        };
        let arguments = self.admit(arguments);
        if self.is_too_long() {
            return;
        }

        let calls = &mut self.reply.tool_calls;
        let known = self.call_numbers.iter().rposition(|known| *known == number);
        if let Some(call) = known.map(|index| &mut calls[index]) {
            let has_other_id = !id.is_empty() && id != call.id;
            let is_named_anew = number.is_none() && id.is_empty() && !name.is_empty();
            if !has_other_id && !is_named_anew {
                if call.name.is_empty() {
                    call.name += name;
                }
                call.arguments += arguments;
                return;
            }
        }

        self.bytes += ENTRY_BYTES;
        self.call_numbers.push(number);
        calls.push(RequestedCall {
            id: id.to_owned(),
            name: name.to_owned(),
            arguments: arguments.to_owned(),
        });
    }

    pub fn has_call(&self, number: &Value) -> bool {
        self.call_numbers.contains(&number.as_u64())
    }

    /// Says once that something came which is not shown.
    pub fn omit(&mut self, what: &str) {
        let note = format!("{what} came too, and is not shown");
        if !self.is_too_long() && !self.reply.notes.contains(&note) {
            self.bytes += ENTRY_BYTES + note.len();
            self.reply.notes.push(note);
        }
    }

    /// `meanings` translates the API's word for how the reply ended.
    pub fn finish(&mut self, reason: &Value, meanings: &[(&str, Finish)]) {
        let reason = self.admit(reason);
        if reason.is_empty() {
            return;
        }
        let meaning = meanings.iter().find(|(word, _)| *word == reason);
        self.reply.finish = Some(meaning.map_or(Finish::Other, |(_, finish)| *finish));
        reason.clone_into(&mut self.reply.finish_reason);
    }

    pub fn has_finished(&self) -> bool {
        self.reply.finish.is_some()
    }

    /// A count that this report lacks stays as an earlier one gave it.
    pub fn usage(&mut self, reported: Usage) {
        let usage = &mut self.reply.usage;
        usage.input = reported.input.or(usage.input);
        usage.output = reported.output.or(usage.output);
        usage.cached = reported.cached.or(usage.cached);
        usage.charged = reported.charged.or(usage.charged);
    }

    pub fn usage_so_far(&self) -> Usage {
        self.reply.usage
    }

    pub fn waiting(&mut self, message: String) {
        (self.on_progress)(Progress::Waiting(message));
    }

    pub fn is_empty(&self) -> bool {
        self.bytes == 0
    }

    pub fn into_reply(mut self) -> Reply {
        let reasoning = self.reasoning_mask.finish();
        self.show_reasoning(reasoning);
        let text = self.text_mask.finish();
        self.show_text(text);

        let mut reply = self.reply;
        let mut others = vec![&mut reply.refusal, &mut reply.finish_reason];
        others.extend(&mut reply.notes);
        for call in &mut reply.tool_calls {
            others.extend([&mut call.id, &mut call.name, &mut call.arguments]);
        }
        for text in others {
            *text = KeyMask::new(self.key).whole(text);
        }

        // Several APIs say "stop" after a refusal or a tool call too.
        if matches!(reply.finish, None | Some(Finish::Stop)) {
            reply.finish = Some(if !reply.refusal.is_empty() {
                Finish::Refusal
            } else if !reply.tool_calls.is_empty() {
                Finish::ToolCalls
            } else {
                Finish::Stop
            });
        }
        reply
    }
}
