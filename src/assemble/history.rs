//! The visible chat as the request would carry it. A message is worked out only when a stage asks for it, since most
//! of a long chat never fits.

use std::rc::Rc;
use std::sync::Arc;

use super::rules::Replacers;
use super::run::Run;
use super::scripts::{Chain, Occasion, target_of};
use super::{Content, Message, Reason};
use crate::javascript;
use crate::memo::Fingerprint;
use crate::model::{
    ChatMessage, Generation, Origin, Provider, Role, ScriptTarget, Setting, Source, Text,
};
use crate::template::{ChatTurn, is_timeless};

pub struct History<'a> {
    scripts: &'a Chain<'a>,
    replacers: Replacers<'a>,
    /// Each visible message's place in the chat, and its text once worked out.
    lines: Vec<(usize, Option<Text>)>,
}

impl<'a> History<'a> {
    pub fn open<'r: 'a>(run: &mut Run<'r>, scripts: &'a Chain<'a>) -> Self {
        if let Some(first) = run.macros.chat.first().map(|first| first.text()) {
            run.macros.chat[0].rewritten = Some(run.expand_again(first));
        }
        let replacers = Replacers::of(run, |replacing| replacing.request);
        let visible = run
            .macros
            .chat
            .iter()
            .enumerate()
            .filter(|(_, turn)| !turn.message.hidden);
        let mut history = Self {
            scripts,
            replacers,
            lines: visible.map(|(at, _)| (at, None)).collect(),
        };
        if let Some((swiped, _)) = history
            .lines
            .pop_if(|_| run.macros.generation == Generation::Swipe)
        {
            run.ledger
                .note_message(run.macros.chat[swiped].source, Reason::Replaced);
        }
        let timed = timed_messages(run);
        for line in 0..history.len() {
            let is_timed = match &run.macros.chat[history.lines[line].0] {
                ChatTurn {
                    source: Source::Chat(index),
                    rewritten: None,
                    ..
                } => timed.binary_search(index).is_ok(),
                turn => !is_timeless(turn.as_str()),
            };
            if is_timed || !scripts.is_timeless {
                history.text(run, line);
            }
        }
        // Messages that are all but sure to fit are done now, while the tokenizer loads on another thread.
        let mut bytes = run.target.window.unwrap_or(0).saturating_mul(2);
        for line in (0..history.len()).rev() {
            let Some(left) = bytes.checked_sub(history.text(run, line).len()) else {
                break;
            };
            bytes = left;
        }
        history.add_reasoning(run);
        history
    }

    pub fn len(&self) -> usize {
        self.lines.len()
    }

    pub fn stored<'r>(&self, run: &'r Run, line: usize) -> &'r ChatMessage {
        &run.macros.chat[self.lines[line].0].message
    }

    pub fn source(&self, run: &Run, line: usize) -> Source {
        run.macros.chat[self.lines[line].0].source
    }

    fn occasion(&self, run: &Run, line: usize) -> Occasion {
        let continued = if run.macros.generation == Generation::Continue {
            1.0
        } else {
            0.0
        };
        Occasion::Sending(Some((self.len() - 1 - line) as f64 - continued))
    }

    /// After scripts and replace rules, with its files and captions, but with no name and with its macros unexpanded.
    pub fn text(&mut self, run: &mut Run, line: usize) -> &Text {
        let text = self.lines[line].1.take().unwrap_or_else(|| {
            let turn = &run.macros.chat[self.lines[line].0];
            let (text, source, target) = (turn.text(), turn.source, target_of(turn.message.role));
            let text = self
                .scripts
                .apply(run, text, target, self.occasion(run, line));
            let text = self.replacers.apply(run, text, Some(source));
            let message = self.stored(run, line);
            if message.files.is_empty() && message.titles.is_empty() {
                return text;
            }
            let attached = |text: &String| Text::with_origin(text, Origin::new(source).derived());
            let pieces: Vec<Text> = message
                .files
                .iter()
                .map(attached)
                .chain([text])
                .chain(message.titles.iter().map(attached))
                .collect();
            Text::join(&pieces, "\n\n")
        });
        self.lines[line].1.insert(text)
    }

    /// What a line's text will follow from, if that can be told without working it out.
    pub fn makings(&self, run: &Run, line: usize) -> Option<Fingerprint> {
        let (at, text) = &self.lines[line];
        let turn = &run.macros.chat[*at];
        let is_plain =
            text.is_none() && turn.message.files.is_empty() && turn.message.titles.is_empty();
        (is_plain && self.scripts.is_empty()).then(|| self.replacers.key.and(turn.as_str()))
    }

    /// A line's text. Where its makings are known, looking leaves no trace in the ledger.
    pub fn peek(&mut self, run: &mut Run, line: usize) -> Text {
        if self.makings(run, line).is_none() {
            return self.text(run, line).clone();
        }
        let text = run.macros.chat[self.lines[line].0].text();
        self.replacers.apply(run, text, None)
    }

    fn add_reasoning(&mut self, run: &mut Run) {
        let scene = run.scene;
        let (format, mut added) = (&scene.profile.reasoning, 0);
        for line in (0..self.len()).rev() {
            let is_continued =
                line + 1 == self.len() && run.macros.generation == Generation::Continue;
            if !is_continued && added >= format.additions {
                break;
            }
            let (message, origin) = (
                self.stored(run, line),
                Origin::new(self.source(run, line)).derived(),
            );
            if message.reasoning.is_empty()
                || (scene.characters.group.is_some() && message.name != scene.character())
            {
                continue;
            }
            let reasoning = Text::with_origin(&message.reasoning, origin);
            let reasoning = self.scripts.apply(
                run,
                reasoning,
                ScriptTarget::Reasoning,
                self.occasion(run, line),
            );
            if reasoning.is_empty() {
                continue;
            }
            added += 1;
            let [prefix, separator, suffix] = [&format.prefix, &format.separator, &format.suffix]
                .map(|text| run.macros.expand(Text::with_origin(text, origin)));
            let text = self.text(run, line);
            let pieces = [&prefix, &reasoning, &suffix, &separator, text];
            let whole = Text::join(
                pieces.into_iter().take(if is_continued && text.is_empty() {
                    2
                } else {
                    5
                }),
                "",
            );
            self.lines[line].1 = Some(whole);
        }
    }

    /// With its role and name, but no attachments, and with its macros unexpanded.
    pub fn message(&mut self, run: &mut Run, line: usize) -> Message {
        let mut text = self.text(run, line).clone();
        let (stored, names) = (
            self.stored(run, line),
            run.target.settings.text(Setting::Names),
        );
        let is_prefixed = match names {
            _ if run.target.api.is_text_completion => false,
            "default" => {
                stored.name != run.scene.user()
                    && (run.scene.characters.group.is_some()
                        || stored.has_own_avatar && stored.role != Role::System)
            }
            "content" => stored.role != Role::System,
            _ => false,
        };
        if is_prefixed {
            text = Text::join(
                [
                    &Text::with_origin(&stored.name, Origin::new(self.source(run, line)).derived()),
                    &text,
                ],
                ": ",
            );
        }
        let name = match names {
            // A flat prompt labels every turn itself.
            _ if run.target.api.is_text_completion => Some(stored.name.clone()),
            "completion" if !stored.name.is_empty() => Some(api_name(&stored.name)),
            _ => None,
        };
        Message {
            name,
            ..Message::new(
                run.preset.sent_as(stored.role),
                if run.preset.quirks().strips_carriage_returns {
                    text.without_carriage_returns()
                } else {
                    text
                },
            )
        }
    }

    /// As it is sent in its place in the history.
    pub fn finished(&mut self, run: &mut Run, line: usize) -> Message {
        let mut message = self.message(run, line);
        message.change_leading_text(|text| run.macros.expand(text));
        let (stored, target) = (self.stored(run, line), run.target);
        let is_own = run.scene.characters.group.is_none() || stored.name == run.scene.character();
        if stored.signature.is_some()
            && is_own
            && Provider::from(&*stored.written_by.0) == target.provider
            && stored.written_by.1 == target.model
        {
            message.parts[0].signature = stored.signature.clone();
        }
        for media in stored
            .media
            .iter()
            .filter(|media| target.media.contains(&media.kind))
        {
            message.is_list = true;
            if !media.base64.is_empty() {
                message.parts.push(
                    Content::Media(media.clone(), Origin::new(self.source(run, line)).derived())
                        .into(),
                );
            }
        }
        message
    }
}

/// Finding them reads the whole chat, so it is done once for each.
fn timed_messages(run: &mut Run) -> Rc<[usize]> {
    let chat = &run.scene.chat;
    if run.caches.timed.0.as_ptr() != Arc::as_ptr(chat) {
        let timed =
            (0..chat.messages.len()).filter(|&index| !is_timeless(&chat.messages[index].text));
        run.caches.timed = (Arc::downgrade(chat), timed.collect());
    }
    run.caches.timed.1.clone()
}

/// The API takes only ASCII letters, digits and underscores in a name.
fn api_name(name: &str) -> String {
    let kept = |unit: u16| {
        u8::try_from(unit)
            .ok()
            .filter(u8::is_ascii_alphanumeric)
            .map_or('_', char::from)
    };
    javascript::units(name).map(kept).take(64).collect()
}
