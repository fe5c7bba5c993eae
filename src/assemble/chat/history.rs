//! The visible chat as the request would carry it.
//!
//! A message's text is worked out only when a stage asks for it, since most of a long chat never fits.

use super::replace::ReplaceRules;
use super::scripts::{ScriptChain, ScriptPhase, target_of};
use super::tool_calls;
use crate::assemble::run::AssemblyRun;
use crate::assemble::{Content, Message, Reason};
use crate::javascript;
use crate::memo::Fingerprint;
use crate::model::{
    ChatMessage, Generation, Origin, Provider, Role, ScriptTarget, Setting, Source, Text,
};
use crate::template::{ChatTurn, is_timeless};

/// A token is nearly always longer, so this much of the chat for each token of the window is all but sure to fit.
const BYTES_PER_TOKEN: usize = 2;
const MAX_API_NAME: usize = 64;
/// What SillyTavern stores for a block of reasoning that is still empty.
const REASONING_PLACEHOLDER: &str = "\u{200b}";

pub struct History<'a> {
    scripts: &'a ScriptChain<'a>,
    replace_rules: ReplaceRules<'a>,
    lines: Vec<HistoryLine>,
}

/// One visible message.
struct HistoryLine {
    /// Its place in the macros' chat.
    turn: usize,
    /// Its text, once that has been worked out.
    text: Option<Text>,
}

impl<'a> History<'a> {
    pub fn new<'r: 'a>(run: &mut AssemblyRun<'r>, scripts: &'a ScriptChain<'a>) -> Self {
        if let Some(first) = run.macros.chat.first() {
            let text = first.text();
            run.macros.chat[0].rewritten = Some(run.expand_again(text));
        }

        let mut history = Self {
            scripts,
            replace_rules: ReplaceRules::for_request(run),
            lines: visible_lines(run),
        };
        history.work_out_timed_lines(run);
        history.work_out_newest_lines(run);
        history.add_reasoning(run);
        history
    }

    pub fn len(&self) -> usize {
        self.lines.len()
    }

    fn turn<'r>(&self, run: &'r AssemblyRun, line: usize) -> &'r ChatTurn<'r> {
        &run.macros.chat[self.lines[line].turn]
    }

    /// The message as the chat holds it.
    pub fn stored<'r>(&self, run: &'r AssemblyRun, line: usize) -> &'r ChatMessage {
        &self.turn(run, line).message
    }

    pub fn source(&self, run: &AssemblyRun, line: usize) -> Source {
        self.turn(run, line).source
    }

    /// The origin of text that is added to a message.
    fn added_origin(&self, run: &AssemblyRun, line: usize) -> Origin {
        Origin::new(self.source(run, line)).derived()
    }

    /// A message that is being continued has the depth -1.
    fn script_phase(&self, run: &AssemblyRun, line: usize) -> ScriptPhase {
        let mut depth = (self.len() - 1 - line) as f64;
        if run.macros.generation == Generation::Continue {
            depth -= 1.0;
        }
        ScriptPhase::Sending(Some(depth))
    }

    /// A line cannot wait if the result of its macros, or of the scripts', depends on when they run.
    fn work_out_timed_lines(&mut self, run: &mut AssemblyRun) {
        let timed = run.caches.timed_messages(&run.scene.chat);
        for line in 0..self.len() {
            let turn = self.turn(run, line);
            let is_timed = match (turn.source, &turn.rewritten) {
                (Source::Chat(index), None) => timed.binary_search(&index).is_ok(),
                _ => !is_timeless(turn.as_str()),
            };
            if is_timed || !self.scripts.is_timeless {
                self.text(run, line);
            }
        }
    }

    /// Lines that are all but sure to fit are done now, while the tokenizer loads on another thread.
    fn work_out_newest_lines(&mut self, run: &mut AssemblyRun) {
        let room = run
            .target
            .window
            .unwrap_or(0)
            .saturating_mul(BYTES_PER_TOKEN);
        let mut bytes = 0;
        for line in (0..self.len()).rev() {
            bytes += self.text(run, line).len();
            if bytes > room {
                break;
            }
        }
    }

    /// After scripts and replace rules, with its files and captions, but with no name and with its macros unexpanded.
    pub fn text(&mut self, run: &mut AssemblyRun, line: usize) -> &Text {
        let text = match self.lines[line].text.take() {
            Some(text) => text,
            None => self.work_out(run, line),
        };
        self.lines[line].text.insert(text)
    }

    fn work_out(&self, run: &mut AssemblyRun, line: usize) -> Text {
        let turn = self.turn(run, line);
        let source = turn.source;
        let target = target_of(turn.message.role);
        let phase = self.script_phase(run, line);

        let text = turn.text();
        let text = self.scripts.apply(run, text, target, phase);
        let text = self.replace_rules.apply(run, text, Some(source));

        let message = self.stored(run, line);
        if message.files.is_empty() && message.titles.is_empty() {
            return text;
        }
        let origin = self.added_origin(run, line);
        let mut pieces = Vec::new();
        pieces.extend(
            message
                .files
                .iter()
                .map(|file| Text::with_origin(file, origin)),
        );
        pieces.push(text);
        pieces.extend(
            message
                .titles
                .iter()
                .map(|title| Text::with_origin(title, origin)),
        );
        Text::join(&pieces, "\n\n")
    }

    /// Whether a line has not been worked out, and only the replace rules could change it.
    fn is_untouched(&self, run: &AssemblyRun, line: usize) -> bool {
        let message = self.stored(run, line);
        self.lines[line].text.is_none()
            && message.files.is_empty()
            && message.titles.is_empty()
            && self.scripts.is_empty()
    }

    /// Stands for a line's text in a cache. Where it can, it leaves the line untouched.
    pub fn fingerprint(&mut self, run: &mut AssemblyRun, line: usize) -> Fingerprint {
        if self.is_untouched(run, line) {
            self.replace_rules.key.and(self.turn(run, line).as_str())
        } else {
            Fingerprint::of(self.text(run, line).as_str())
        }
    }

    /// A line's text. Looking at an untouched line leaves no trace in the ledger.
    pub fn peek(&mut self, run: &mut AssemblyRun, line: usize) -> Text {
        if self.is_untouched(run, line) {
            let text = self.turn(run, line).text();
            self.replace_rules.apply(run, text, None)
        } else {
            self.text(run, line).clone()
        }
    }

    /// Puts the reasoning of the newest replies before their texts, for as many as the settings ask.
    fn add_reasoning(&mut self, run: &mut AssemblyRun) {
        let format = &run.scene.profile.reasoning;
        let mut added = 0;
        for line in (0..self.len()).rev() {
            let is_continued =
                line + 1 == self.len() && run.macros.generation == Generation::Continue;
            if !is_continued && added >= format.additions {
                break;
            }
            let reasoning = self.reasoning(run, line);
            if reasoning.is_empty() {
                continue;
            }
            added += 1;

            let origin = self.added_origin(run, line);
            let prefix = run.macros.expand(Text::with_origin(&format.prefix, origin));
            let separator = run
                .macros
                .expand(Text::with_origin(&format.separator, origin));
            let suffix = run.macros.expand(Text::with_origin(&format.suffix, origin));
            let text = self.text(run, line);
            // Reasoning with no reply after it yet is left open, for the model to go on with.
            let whole = if is_continued && text.is_empty() {
                Text::join([&prefix, &reasoning], "")
            } else {
                Text::join([&prefix, &reasoning, &suffix, &separator, text], "")
            };
            self.lines[line].text = Some(whole);
        }
    }

    /// A line's reasoning after the scripts. A member of a group is shown only its own.
    fn reasoning(&self, run: &mut AssemblyRun, line: usize) -> Text {
        let message = self.stored(run, line);
        let has_none = matches!(message.reasoning.as_str(), "" | REASONING_PLACEHOLDER);
        if has_none || is_from_other_member(run, message) {
            return Text::default();
        }

        let reasoning = Text::with_origin(&message.reasoning, self.added_origin(run, line));
        let phase = self.script_phase(run, line);
        self.scripts
            .apply(run, reasoning, ScriptTarget::Reasoning, phase)
    }

    /// With its role and name, but no media, and with its macros unexpanded.
    pub fn bare_message(&mut self, run: &mut AssemblyRun, line: usize) -> Message {
        let mut text = self.text(run, line).clone();
        let stored = self.stored(run, line);
        if has_name_in_text(run, stored) {
            let name = Text::with_origin(&stored.name, self.added_origin(run, line));
            text = Text::join([&name, &text], ": ");
        }
        if run.quirks.strips_carriage_returns {
            text = text.without_carriage_returns();
        }

        Message {
            name: name_field(run, stored),
            ..Message::new(run.preset.sent_as(stored.role), text)
        }
    }

    /// What is sent at a line's place in the history: its message, or its tool calls and their results.
    pub fn sent_messages(&mut self, run: &mut AssemblyRun, line: usize) -> Vec<Message> {
        if self.stored(run, line).tool_calls.is_empty() || !run.target.sends_tool_calls {
            return vec![self.full_message(run, line)];
        }

        // SillyTavern runs the macros of the text that shows the calls, though it does not send that.
        let shown = self.text(run, line).clone();
        run.expand_again(shown);

        let stored = self.stored(run, line);
        let origin = self.added_origin(run, line);
        tool_calls::messages(&stored.tool_calls, origin, is_from_this_model(run, stored))
    }

    fn full_message(&mut self, run: &mut AssemblyRun, line: usize) -> Message {
        let mut message = self.bare_message(run, line);
        message.change_leading_text(|text| run.macros.expand(text));

        let stored = self.stored(run, line);
        if stored.signature.is_some() && is_from_this_model(run, stored) {
            message.parts[0].signature = stored.signature.clone();
        }

        for media in &stored.media {
            if !run.target.media.contains(&media.kind) {
                continue;
            }
            message.is_list = true;
            if !media.base64.is_empty() {
                let content = Content::Media(media.clone(), self.added_origin(run, line));
                message.parts.push(content.into());
            }
        }
        message
    }
}

/// The messages that are not hidden or hold tool calls that are sent, without the reply that is being swiped.
fn visible_lines(run: &mut AssemblyRun) -> Vec<HistoryLine> {
    let chat = &run.macros.chat;
    let is_visible = |message: &ChatMessage| {
        !message.hidden || (run.target.sends_tool_calls && !message.tool_calls.is_empty())
    };
    let mut lines: Vec<HistoryLine> = (0..chat.len())
        .filter(|&turn| is_visible(&chat[turn].message))
        .map(|turn| HistoryLine { turn, text: None })
        .collect();

    if run.macros.generation == Generation::Swipe
        && let Some(swiped) = lines.pop()
    {
        run.ledger
            .set_message(chat[swiped.turn].source, Reason::Replaced);
    }
    lines
}

fn is_from_other_member(run: &AssemblyRun, message: &ChatMessage) -> bool {
    run.scene.characters.group.is_some() && message.name != run.scene.character()
}

/// A thought signature is of use only to the model that wrote it, speaking as the same character.
fn is_from_this_model(run: &AssemblyRun, message: &ChatMessage) -> bool {
    let (provider, model) = &message.written_by;
    !is_from_other_member(run, message)
        && Provider::from(provider.as_str()) == run.target.provider
        && *model == run.target.model
}

fn has_name_in_text(run: &AssemblyRun, message: &ChatMessage) -> bool {
    // A text completion labels every turn itself.
    if run.target.api.is_text_completion {
        return false;
    }

    let is_narration = message.role == Role::System;
    match run.target.settings.text(Setting::Names) {
        "content" => !is_narration,
        "default" if message.name != run.scene.user() => {
            run.scene.characters.group.is_some() || (message.has_own_avatar && !is_narration)
        }
        _ => false,
    }
}

fn name_field(run: &AssemblyRun, message: &ChatMessage) -> Option<String> {
    if run.target.api.is_text_completion {
        Some(message.name.clone())
    } else if run.target.settings.text(Setting::Names) == "completion" && !message.name.is_empty() {
        Some(api_name(&message.name))
    } else {
        None
    }
}

/// The API takes only ASCII letters, digits and underscores in a name.
fn api_name(name: &str) -> String {
    let allowed = javascript::units(name).map(|unit| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii_alphanumeric() => char::from(byte),
        _ => '_',
    });
    allowed.take(MAX_API_NAME).collect()
}
