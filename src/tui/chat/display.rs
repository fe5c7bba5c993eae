//! The background job that applies display rules to the messages near the chat view, and counts them.

use std::ops::Range;
use std::sync::Arc;

use super::{ChatRow, ChatRows};
use crate::assemble::displayed_chat;
use crate::model::{CardField, ChatMessage, Scene, Source};
use crate::report::{Caches, Report};
use crate::tui::app::App;
use crate::tui::background::{Job, JobContext};

/// How many messages on each side of the view are prepared ahead.
const MARGIN: usize = 60;

pub struct DisplayedMessage {
    /// The text that it was made from.
    stored: String,
    pub shown: String,
    /// The tokens that it puts in the request, or else the size of its text.
    pub tokens: usize,
    pub is_sent: bool,
}

/// A run of rows of the chat view.
pub struct DisplayedMessages {
    first_row: usize,
    messages: Vec<DisplayedMessage>,
}

#[derive(Default)]
pub struct DisplayCache {
    /// It may be an assembly behind, which is better than a flicker.
    pub latest: Option<DisplayedMessages>,
    /// The report and the rows of the last job.
    asked: Option<(Arc<Report>, Range<usize>)>,
}

impl DisplayCache {
    /// Returns `None` unless the row was prepared from this text.
    pub fn get(&self, row: usize, text: &str) -> Option<&DisplayedMessage> {
        let latest = self.latest.as_ref()?;
        let message = latest.messages.get(row.checked_sub(latest.first_row)?);
        message.filter(|message| message.stored == text)
    }

    fn has_asked_for(&self, report: &Arc<Report>, rows: Range<usize>) -> bool {
        let Some((asked_report, asked_rows)) = &self.asked else {
            return false;
        };
        Arc::ptr_eq(asked_report, report)
            && asked_rows.start <= rows.start
            && rows.end <= asked_rows.end
    }
}

pub struct DisplayJob {
    report: Arc<Report>,
    scene: Scene,
    /// The rows before the scene's own messages.
    greetings: Vec<ChatMessage>,
    /// The send box, which comes after them.
    input: Option<ChatMessage>,
    rows: Range<usize>,
}

impl DisplayJob {
    /// Returns `None` if the chat view is hidden, or if what is in view has been asked for already.
    pub fn next(app: &mut App) -> Option<Self> {
        if app.areas.chat.is_empty() {
            return None;
        }
        let report = &app.shown.as_ref()?.report;
        let rows = ChatRows::of(&app.sources);
        let in_view = app.chat.rows_in_view();
        let widened = |margin: usize| {
            let start = in_view.start.saturating_sub(margin);
            start.min(rows.live())..(in_view.end + margin).min(rows.live())
        };

        if app
            .chat
            .displayed
            .has_asked_for(report, widened(MARGIN / 3))
        {
            return None;
        }
        app.chat.displayed.asked = Some((report.clone(), widened(MARGIN)));

        let greetings = (0..rows.greeting_count())
            .filter_map(|row| rows.get(row))
            .map(|row| rows.message(row).into_owned());
        let input = match rows.get(rows.live().saturating_sub(1)) {
            Some(ChatRow::Input) => Some(rows.message(ChatRow::Input).into_owned()),
            _ => None,
        };
        Some(Self {
            report: report.clone(),
            scene: app.sources.scene.scene.clone(),
            greetings: greetings.collect(),
            input,
            rows: widened(MARGIN),
        })
    }

    pub fn messages(self, caches: &mut Caches) -> DisplayedMessages {
        let Self {
            report,
            mut scene,
            greetings,
            input,
            rows,
        } = self;

        let own_rows = greetings.len()..greetings.len() + scene.chat.messages.len();
        // A long chat is copied only if there is something to add to it.
        if !greetings.is_empty() || input.is_some() {
            let messages = &mut Arc::make_mut(&mut scene.chat).messages;
            messages.splice(..0, greetings);
            messages.extend(input);
        }

        let sent = sent_tokens(&report, &own_rows, &rows);
        let texts = displayed_chat(&report.preset, &scene, &report.target, caches, rows.clone());
        let stored = &scene.chat.messages[rows.clone()];

        let mut messages = Vec::new();
        for ((message, mut shown), mut tokens) in stored.iter().zip(texts).zip(sent) {
            if !message.tool_calls.is_empty() {
                shown = message.readable_text().into_owned();
            }
            let is_sent = tokens > 0;
            if !is_sent {
                tokens = caches
                    .counter
                    .count(report.target.encoding, &message.readable_text());
            }
            messages.push(DisplayedMessage {
                stored: message.text.clone(),
                shown,
                tokens,
                is_sent,
            });
        }

        caches.end_round();
        DisplayedMessages {
            first_row: rows.start,
            messages,
        }
    }
}

impl Job for DisplayJob {
    type Output = DisplayedMessages;
    type State = ();

    fn run(self, context: &mut JobContext<Self>) {
        let messages = self.messages(&mut context.caches);
        context.deliver(messages);
    }
}

/// The tokens that each of `rows` puts in the request. What a script wrote into a message counts for that message.
fn sent_tokens(report: &Report, own_rows: &Range<usize>, rows: &Range<usize>) -> Vec<usize> {
    let mut tokens = vec![0; rows.len()];
    let mut next_greeting = 0;

    for passages in report
        .counts
        .passages
        .chunk_by(|a, b| a.message == b.message)
    {
        let row_of = |source: Source| match source {
            Source::Chat(index) => Some(own_rows.start + index),
            Source::Input => Some(own_rows.end),
            Source::Card(CardField::Greeting(_)) if next_greeting < own_rows.start => {
                Some(next_greeting)
            }
            _ => None,
        };

        // A script's text goes with the row before it in the message, or else with the first one.
        let mut nearest_row = passages
            .iter()
            .find_map(|passage| row_of(passage.origin.source));
        let mut has_greeting = false;
        for passage in passages {
            let source = passage.origin.source;
            if let Some(row) = row_of(source) {
                nearest_row = Some(row);
                has_greeting |= row < own_rows.start;
            } else if !matches!(source, Source::Script(_)) {
                continue;
            }

            if let Some(row) = nearest_row
                && rows.contains(&row)
            {
                tokens[row - rows.start] += passage.tokens;
            }
        }

        if has_greeting {
            next_greeting += 1;
        }
    }
    tokens
}
