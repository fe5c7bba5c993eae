//! Writes any program's chat as SillyTavern's, or as plain text. No chat is ever written over.

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::chats::{ChatStore, naming, read_text};
use crate::formats::chats::{Speakers, Transcript, to_json_lines, to_plain_text};
use crate::model::{Diagnostic, ProblemCode};
use crate::store::SavePlan;
use crate::store::files::{FileError, has_extension, stem};

pub struct ConvertedChat {
    /// Each file that was written, and how many messages it holds.
    pub written: Vec<(PathBuf, usize)>,
    pub notices: Vec<Diagnostic>,
}

impl ChatStore<'_> {
    /// The ending of `to` chooses the format. Further conversations in the file get numbered names.
    pub fn convert(
        &self,
        from: &Path,
        to: &Path,
        speakers: &Speakers,
        now: Timestamp,
    ) -> Result<ConvertedChat, FileError> {
        let is_plain_text = has_extension(to, "txt");
        if !is_plain_text && !has_extension(to, "jsonl") {
            let advice = "end the name in .jsonl for SillyTavern, or in .txt for plain text";
            return Err(FileError::new(to, advice));
        }

        let file = read_text(from)?;
        let first = Transcript::read(&file.text).map_err(FileError::of(from))?;
        if first.header.is_none() && first.messages.is_empty() && first.further.is_empty() {
            let cause = "this is not a chat: it holds no messages";
            return Err(FileError::new(from, cause));
        }

        let mut plan = SavePlan::new(self.folders);
        let mut written = Vec::new();
        for (index, chat) in [&first].into_iter().chain(&first.further).enumerate() {
            let path = numbered(to, index + 1);
            if plan.exists(&path) {
                let cause = "it already exists, and no chat is written over; choose another name";
                return Err(FileError::new(&path, cause));
            }

            let text = if is_plain_text {
                to_plain_text(chat, speakers)
            } else {
                to_json_lines(chat, speakers, now)
            };
            plan.create(&path, text.into_bytes())?;
            written.push((path, chat.messages.len()));
        }
        plan.run().map_err(|error| error.at(to))?;

        Ok(ConvertedChat {
            written,
            notices: naming(from, conversion_notices(&first)).collect(),
        })
    }
}

/// The first file keeps its name, and the second is `name 2.jsonl`.
fn numbered(path: &Path, number: usize) -> PathBuf {
    if number == 1 {
        return path.to_owned();
    }
    let extension = path.extension().unwrap_or_default().to_string_lossy();
    path.with_file_name(format!("{} {number}.{extension}", stem(path)))
}

fn conversion_notices(chat: &Transcript) -> Vec<Diagnostic> {
    let mut notices = chat.notices.clone();

    let messages = chat.messages.iter();
    let with_attachments = messages.filter(|line| line.has_attachments()).count();
    if with_attachments > 0 {
        let message = format!("attachments are left out, from {with_attachments} of its messages");
        notices.push(Diagnostic::new(ProblemCode::Attachments, message));
    }
    notices
}
