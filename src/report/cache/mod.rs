//! Forecasts prompt caching: how much of this request the next one repeats, found by assembling what might come next.

mod cause;
mod difference;
mod output;
mod remedy;

pub use cause::{BreakCause, PrefixBreak};

use std::ops::ControlFlow;
use std::sync::Arc;

use jiff::SignedDuration;

use super::{Caches, Report};
use crate::assemble::Reason;
use crate::model::{ChatMessage, Generation, Role, Scene};
use difference::Difference;

/// How many other seeds are tried. A coin toss in a prompt escapes notice only once in 4,096 times.
const SEEDS: u64 = 12;
/// How much later the next request is tried. It changes the minute and the second, and lies within every provider's cache lifetime.
const PAUSE: SignedDuration = SignedDuration::from_secs(61);
/// The next messages are as long as the average of this many of the last.
const RECENT: usize = 6;
/// Their length in tokens if the chat is empty.
const USUAL_LENGTH: usize = 50;

/// The start of a request that the next one repeats, and that a provider can therefore cache.
#[derive(Clone, Debug)]
pub struct Prefix {
    pub tokens: usize,
    /// The tokens of the whole request.
    pub used: usize,
    /// It is about a run that starts from an earlier one's variables, as every turn but the first does.
    pub is_warm: bool,
    pub broken: Option<PrefixBreak>,
}

impl Prefix {
    pub fn of(report: &Report, caches: &mut Caches) -> Self {
        let ControlFlow::Continue(prefix) = Self::unless(report, caches, || {
            ControlFlow::<std::convert::Infallible>::Continue(())
        });
        prefix
    }

    /// Asks `interruption` before each assembly.
    pub fn unless<B>(
        report: &Report,
        caches: &mut Caches,
        mut interruption: impl FnMut() -> ControlFlow<B>,
    ) -> ControlFlow<B, Self> {
        let warm = warm_report(report, caches);
        let report = warm.as_ref().unwrap_or(report);

        let mut earliest = None;
        let mut broken = None;
        for (scene, cause) in trials(report) {
            interruption()?;
            let other = Report::build(report.preset.clone(), scene, caches);
            if let Some(found) = Difference::between(report, &other)
                && earliest.is_none_or(|place| found.place < place)
            {
                earliest = Some(found.place);
                broken = Some(PrefixBreak::explain(report, &other, &found, cause));
            }
        }

        ControlFlow::Continue(Self {
            tokens: report.tokens_before(earliest, caches),
            used: report.counts.used,
            is_warm: report.scene.warm,
            broken,
        })
    }
}

/// The request as it is once the variables hold an earlier turn's values, if that differs.
fn warm_report(report: &Report, caches: &mut Caches) -> Option<Report> {
    if report.scene.warm || report.assembly.accesses.is_empty() {
        return None;
    }

    let scene = Scene {
        warm: true,
        ..report.scene.clone()
    };
    let warm = Report::build(report.preset.clone(), scene, caches);
    Difference::between(report, &warm)?;
    Some(warm)
}

/// The scenes that might come next. One thing changes in each, so that a difference names its cause where it can.
fn trials(report: &Report) -> Vec<(Scene, Option<BreakCause>)> {
    let scene = &report.scene;
    let mut trials = Vec::new();
    for step in 1..=SEEDS {
        let reseeded = Scene {
            seed: scene.seed.wrapping_add(step),
            ..scene.clone()
        };
        trials.push((reseeded, Some(BreakCause::Chance)));
    }

    let later = Scene {
        now: scene.now.saturating_add(PAUSE),
        ..scene.clone()
    };
    trials.push((later, Some(BreakCause::Time)));
    trials.push((next_turn(report), None));
    trials
}

/// The scene once the model has answered and the user has written again, in words that no rule looks for.
fn next_turn(report: &Report) -> Scene {
    let mut scene = report.scene.clone();
    let reasons = &report.assembly.ledger.chat;
    if let Some(replaced) = reasons
        .iter()
        .position(|reason| *reason == Reason::Replaced)
    {
        Arc::make_mut(&mut scene.chat).messages.truncate(replaced);
    }
    if !matches!(
        scene.turn.generation,
        Generation::Normal | Generation::Continue
    ) {
        scene.turn.input.clear();
    }

    let length = usual_length(&scene.chat.messages);
    let message = |name: &str, role: Role, word: &str| ChatMessage {
        name: name.to_owned(),
        role,
        text: vec![word; length].join(" "),
        sent_at: Some(scene.now.timestamp().to_string()),
        ..ChatMessage::default()
    };
    let ahead = vec![
        message(scene.character(), Role::Assistant, "qq"),
        message(scene.user(), Role::User, "zz"),
    ];
    scene.turn.ahead = ahead;
    scene.turn.generation = Generation::Normal;
    scene
}

/// How many words a made-up message gets. Each is one token, as about four bytes of prose are.
fn usual_length(messages: &[ChatMessage]) -> usize {
    let recent = &messages[messages.len().saturating_sub(RECENT)..];
    if recent.is_empty() {
        return USUAL_LENGTH;
    }
    let bytes: usize = recent.iter().map(|message| message.text.len()).sum();
    (bytes / (4 * recent.len())).max(1)
}

#[cfg(test)]
mod tests;
