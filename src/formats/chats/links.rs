//! Branches, checkpoints and the names that link them, as SillyTavern writes them. Only the lines that must change do.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use super::{Line, Transcript, line_spans};
use crate::formats::Fault;
use crate::formats::json::{Loose, object_at, parse};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Fork {
    Branch,
    Checkpoint,
}

impl Fork {
    /// The names that SillyTavern would give it, the first choice first.
    pub fn names(self, parent: &str) -> impl Iterator<Item = String> {
        let suffix = format!(" - {self} #");
        let is_numbered = |(_, number): &(&str, &str)| number.parse::<u32>().is_ok();
        let base = parent
            .rsplit_once(&suffix)
            .filter(is_numbered)
            .map_or(parent, |(base, _)| base);
        (1..).map(move |number| format!("{base}{suffix}{number}"))
    }
}

/// A chat's text, with the lines in it that can be changed.
pub struct Editable<'a> {
    text: &'a str,
    transcript: Transcript<'a>,
}

impl<'a> Editable<'a> {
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

    /// The text with one key of the chat's metadata set, or with `None` removed.
    pub fn with_metadata(&self, key: &str, value: Option<&str>) -> String {
        self.with_header(self.text, |metadata| match value {
            Some(value) => metadata[key] = value.into(),
            None => drop(
                metadata
                    .as_object_mut()
                    .map(|metadata| metadata.shift_remove(key)),
            ),
        })
    }

    /// `text` is the start of this chat's.
    fn with_header(&self, text: &str, change: impl FnOnce(&mut Value)) -> String {
        let change = |header: &mut Value| change(object_at(header, "chat_metadata"));
        if let Some(header) = &self.transcript.header {
            return spliced(text, [(header.span.clone(), header.changed(change))]);
        }
        let fresh = Line::new(
            json!({ "chat_metadata": {}, "user_name": "unused", "character_name": "unused" }),
        );
        format!(
            "{}{}{text}",
            fresh.changed(change),
            if text.contains("\r\n") { "\r\n" } else { "\n" }
        )
    }

    /// The text of a new chat that ends with message `at`. SillyTavern tells chats apart by `integrity`.
    pub fn fork(&self, at: usize, parent: &str, integrity: &str) -> String {
        self.with_header(
            &self.text[..self.transcript.messages[at].span.end],
            |metadata| {
                (metadata["integrity"], metadata["main_chat"]) = (integrity.into(), parent.into());
            },
        )
    }

    /// The text with a link from message `at` to a chat that was made from it.
    pub fn with_link(&self, at: usize, kind: Fork, child: &str) -> String {
        let line = &self.transcript.messages[at];
        let link = |message: &mut Value| {
            let extra = object_at(message, "extra");
            match kind {
                Fork::Checkpoint => extra["bookmark_link"] = child.into(),
                Fork::Branch => {
                    extra["branches"] = [extra["branches"].items(), &[child.into()]].concat().into()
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
    let rename = |name: Option<&mut Value>| {
        name.filter(|name| **name == old)
            .map(|name| *name = new.into())
    };
    let in_extra = |holder: &mut Value| {
        rename(holder.pointer_mut("/extra/bookmark_link"));
        let branches = holder
            .pointer_mut("/extra/branches")
            .and_then(Value::as_array_mut);
        branches
            .into_iter()
            .flatten()
            .for_each(|name| _ = rename(Some(name)));
    };
    let relink = |line: &mut Value| {
        rename(line.pointer_mut("/chat_metadata/main_chat"));
        in_extra(line);
        // Each swipe keeps a copy of `extra`, which comes back when it is swiped to.
        line.get_mut("swipe_info")
            .and_then(Value::as_array_mut)
            .into_iter()
            .flatten()
            .for_each(in_extra);
    };
    let change = |(_, span): (usize, Range<usize>)| {
        let written = Some(&text[span.clone()]).filter(|line| LINK.is_match(line))?;
        let changed = Line {
            value: parse(written).ok()?,
            text: written.into(),
            span: span.clone(),
        }
        .changed(relink);
        (changed != written).then_some((span, changed))
    };
    let changes: Vec<_> = line_spans(text).filter_map(change).collect();
    if changes.is_empty() {
        text.into()
    } else {
        spliced(text, changes).into()
    }
}

fn spliced(text: &str, changes: impl IntoIterator<Item = (Range<usize>, String)>) -> String {
    let (mut written, mut copied) = (String::with_capacity(text.len()), 0);
    for (span, line) in changes {
        written.extend([&text[copied..span.start], &line]);
        copied = span.end;
    }
    written + &text[copied..]
}
