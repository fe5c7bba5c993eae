//! Applies display rules to the messages near the chat view, and counts them, away from the thread that draws.

use std::ops::Range;
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::Duration;

use super::{ChatRow, ChatRows};
use crate::assemble::displayed;
use crate::model::{CardField, ChatMessage, Scene, Source};
use crate::report::{Caches, Report};
use crate::tui::app::{App, Event};
use crate::tui::background;

/// How many messages on each side of the view are read ahead.
const MARGIN: usize = 60;

pub struct DisplayedMessage {
    /// The text that it was made from.
    stored: String,
    pub shown: String,
    /// What it puts in the request, or else the size of its text.
    pub tokens: usize,
    pub is_sent: bool,
}

pub struct DisplayedMessages {
    first: usize,
    readings: Vec<DisplayedMessage>,
}

#[derive(Default)]
pub struct DisplayCache {
    /// It may be an assembly behind, which is better than a flicker.
    pub page: Option<DisplayedMessages>,
    asked: Option<(Arc<Report>, Range<usize>)>,
}

impl DisplayCache {
    /// `None` unless it was made from this text.
    pub fn get(&self, row: usize, text: &str) -> Option<&DisplayedMessage> {
        let page = self.page.as_ref()?;
        page.readings
            .get(row.checked_sub(page.first)?)
            .filter(|reading| reading.stored == text)
    }
}

pub struct DisplayJob {
    report: Arc<Report>,
    scene: Scene,
    /// The rows before and after the scene's own messages: greetings, and the send box.
    around: [Vec<ChatMessage>; 2],
    rows: Range<usize>,
}

/// `None` if what is in view has been asked for already.
pub fn request(app: &mut App) -> Option<DisplayJob> {
    let (report, rows) = (
        &app.shown
            .as_ref()
            .filter(|_| !app.areas.chat.is_empty())?
            .report,
        ChatRows::of(&app.sources),
    );
    let within = |range: Range<usize>, margin: usize| {
        range.start.saturating_sub(margin).min(rows.live())..(range.end + margin).min(rows.live())
    };
    let (needed, wanted) = (
        within(app.chat.rows_in_view(), MARGIN / 3),
        within(app.chat.rows_in_view(), MARGIN),
    );
    let covers = |(earlier, range): &(Arc<Report>, Range<usize>)| {
        Arc::ptr_eq(earlier, report) && range.start <= needed.start && needed.end <= range.end
    };
    if app.chat.readings.asked.as_ref().is_some_and(covers) {
        return None;
    }
    app.chat.readings.asked = Some((report.clone(), wanted.clone()));
    let greetings = (0..rows.greeting_count())
        .filter_map(|row| rows.get(row))
        .collect();
    let input = rows
        .get(rows.live().saturating_sub(1))
        .filter(|row| *row == ChatRow::Input)
        .into_iter()
        .collect();
    let around = [greetings, input].map(|made: Vec<ChatRow>| {
        made.into_iter()
            .map(|row| rows.message(row).into_owned())
            .collect()
    });
    Some(DisplayJob {
        report: report.clone(),
        scene: app.sources.scene.scene.clone(),
        around,
        rows: wanted,
    })
}

impl DisplayJob {
    pub fn run(self, caches: &mut Caches) -> DisplayedMessages {
        let Self {
            report,
            mut scene,
            around: [greetings, input],
            rows,
        } = self;
        let own = greetings.len()..greetings.len() + scene.chat.messages.len();
        if !greetings.is_empty() || !input.is_empty() {
            let messages = &mut Arc::make_mut(&mut scene.chat).messages;
            messages.splice(..0, greetings);
            messages.extend(input);
        }
        let sent = sent_tokens(&report, &own, &rows);
        let texts = displayed(&report.preset, &scene, &report.target, caches, rows.clone());
        let reading =
            |((message, shown), sent): ((&ChatMessage, String), usize)| DisplayedMessage {
                tokens: if sent > 0 {
                    sent
                } else {
                    caches.counter.count(report.target.encoding, &message.text)
                },
                stored: message.text.clone(),
                is_sent: sent > 0,
                shown,
            };
        let readings = scene.chat.messages[rows.clone()]
            .iter()
            .zip(texts)
            .zip(sent)
            .map(reading)
            .collect();
        caches.end_round();
        DisplayedMessages {
            first: rows.start,
            readings,
        }
    }
}

/// For each of `rows`. `own` is the rows of the scene's own messages. What a script wrote into a message counts for it.
fn sent_tokens(report: &Report, own: &Range<usize>, rows: &Range<usize>) -> Vec<usize> {
    let (mut tokens, mut greeted) = (vec![0; rows.len()], 0);
    for message in report
        .counts
        .passages
        .chunk_by(|a, b| a.message == b.message)
    {
        let is_greeting = |source: Source| {
            matches!(source, Source::Card(CardField::Greeting(_))) && greeted < own.start
        };
        let row_of = |source: Source| match source {
            Source::Chat(index) => Some(own.start + index),
            Source::Input => Some(own.end),
            _ => is_greeting(source).then_some(greeted),
        };
        let mut row = message
            .iter()
            .find_map(|passage| row_of(passage.origin.source));
        for passage in message {
            let (source, named) = (passage.origin.source, row_of(passage.origin.source));
            row = named.or(row);
            if let Some(row) = row.filter(|row| {
                rows.contains(row) && (named.is_some() || matches!(source, Source::Script(_)))
            }) {
                tokens[row - rows.start] += passage.tokens;
            }
        }
        greeted += usize::from(
            message
                .iter()
                .any(|passage| is_greeting(passage.origin.source)),
        );
    }
    tokens
}

pub fn spawn(events: Sender<Event>) -> Sender<DisplayJob> {
    background::spawn::<DisplayJob>(move |requests| {
        let mut caches = Caches::default();
        while let Ok(first) = requests.recv() {
            _ = events.send(Event::Read(
                background::newest(first, &requests, Duration::ZERO).run(&mut caches),
            ));
        }
    })
}
