//! Branches, checkpoints and the names that link them, as SillyTavern writes them. Only the lines that must change do.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use super::{ChatLine, Transcript, line_spans};
use crate::formats::Fault;
use crate::formats::json::{LooseJson, items_at, object_at, parse};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Fork {
    Branch,
    Checkpoint,
}

impl Fork {
    /// The names that SillyTavern would give it, the first choice first.
    pub fn names(self, parent: &str) -> impl Iterator<Item = String> {
        let suffix = format!(" - {self} #");
        let base = match parent.rsplit_once(&suffix) {
            Some((base, number)) if number.parse::<u32>().is_ok() => base,
            _ => parent,
        };
        (1..).map(move |number| format!("{base}{suffix}{number}"))
    }
}

/// A chat's text, with the lines in it that can be changed.
pub struct EditableChat<'a> {
    text: &'a str,
    transcript: Transcript<'a>,
}

impl<'a> EditableChat<'a> {
    pub fn read(text: &'a str, in_group: bool) -> Result<Self, Fault> {
        let transcript = Transcript::read(text)?;
        let lacks_header = match &transcript.header {
            Some(header) => in_group && header.value.get("chat_metadata").is_none(),
            None => !in_group,
        };

        let cause = match transcript.program {
            Some(program) => format!("this chat is not SillyTavern's own ({program})"),
            None if lacks_header => {
                "this chat lacks the header line that SillyTavern writes".to_owned()
            }
            None => return Ok(Self { text, transcript }),
        };
        Err(Fault::new(format!(
            "{cause}; `promptree chat convert` makes a copy that can be changed"
        )))
    }

    pub fn message_count(&self) -> usize {
        self.transcript.messages.len()
    }

    /// The text after a change to the chat's metadata.
    pub fn with_metadata(&self, change: impl FnOnce(&mut Value)) -> String {
        self.with_header(self.text, change)
    }

    /// Changes the metadata in `text`, which is this chat's text or the start of it. A missing header is added.
    fn with_header(&self, text: &str, change: impl FnOnce(&mut Value)) -> String {
        let change = |header: &mut Value| change(object_at(header, "chat_metadata"));
        if let Some(header) = &self.transcript.header {
            return spliced(text, [(header.span.clone(), header.changed(change))]);
        }

        let header = ChatLine::new(
            json!({ "chat_metadata": {}, "user_name": "unused", "character_name": "unused" }),
        );
        let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
        format!("{}{newline}{text}", header.changed(change))
    }

    /// The text of a new chat that ends with message `at`. SillyTavern tells chats apart by `integrity`.
    pub fn fork(&self, at: usize, parent: &str, integrity: &str) -> String {
        let end = self.transcript.messages[at].span.end;
        self.with_header(&self.text[..end], |metadata| {
            metadata["integrity"] = integrity.into();
            metadata["main_chat"] = parent.into();
        })
    }

    /// The text with a link from message `at` to a chat that was made from it.
    pub fn with_link(&self, at: usize, kind: Fork, child: &str) -> String {
        let line = &self.transcript.messages[at];
        let link = |message: &mut Value| {
            let extra = object_at(message, "extra");
            match kind {
                Fork::Checkpoint => extra["bookmark_link"] = child.into(),
                Fork::Branch => {
                    let mut branches = extra["branches"].items().to_vec();
                    branches.push(child.into());
                    extra["branches"] = branches.into();
                }
            }
        };
        spliced(self.text, [(line.span.clone(), line.changed(link))])
    }
}

/// The text with every link to the chat `old` pointing at `new`. Lines that cannot be read stay as they are.
pub fn relinked<'t>(text: &'t str, old: &str, new: &str) -> Cow<'t, str> {
    static LINK: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#""(?:main_chat|bookmark_link|branches)""#).expect("a valid pattern")
    });

    let mut changes = Vec::new();
    for (_, span) in line_spans(text) {
        let written = &text[span.clone()];
        if !LINK.is_match(written) {
            continue;
        }
        let Ok(value) = parse(written) else { continue };

        let line = ChatLine {
            value,
            text: written.into(),
            span,
        };
        let changed = line.changed(|line| relink_line(line, old, new));
        if changed != written {
            changes.push((line.span, changed));
        }
    }

    if changes.is_empty() {
        text.into()
    } else {
        spliced(text, changes).into()
    }
}

fn relink_line(line: &mut Value, old: &str, new: &str) {
    if let Some(name) = line.pointer_mut("/chat_metadata/main_chat")
        && *name == old
    {
        *name = new.into();
    }
    relink_extra(line, old, new);

    // Each swipe keeps a copy of `extra`, which comes back when it is swiped to.
    for info in items_at(line, "swipe_info") {
        relink_extra(info, old, new);
    }
}

fn relink_extra(holder: &mut Value, old: &str, new: &str) {
    let Some(extra) = holder.get_mut("extra") else {
        return;
    };

    if extra["bookmark_link"] == old {
        extra["bookmark_link"] = new.into();
    }
    for name in items_at(extra, "branches") {
        if *name == old {
            *name = new.into();
        }
    }
}

/// `text` with each range replaced. The ranges must be in order.
fn spliced(text: &str, changes: impl IntoIterator<Item = (Range<usize>, String)>) -> String {
    let mut written = String::with_capacity(text.len());
    let mut copied = 0;
    for (span, line) in changes {
        written.extend([&text[copied..span.start], &line]);
        copied = span.end;
    }
    written + &text[copied..]
}
