//! NovelAI's own stream, of one token to an event. It reports no counts, and not why it ended.

use serde_json::Value;

use crate::client::writer::ReplyWriter;

pub fn read(event: &Value, writer: &mut ReplyWriter) {
    writer.text(&event["token"]);
    // A reply that is not streamed.
    writer.text(&event["output"]);
    writer.is_closed = event["final"] == true;
}
