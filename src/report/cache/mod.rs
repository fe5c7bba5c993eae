//! How much of this request the next one repeats, found by assembling what might come next.

mod difference;
mod output;

use std::ops::ControlFlow;
use std::sync::Arc;

use jiff::SignedDuration;

use super::{Caches, Report};
use crate::assemble::Reason;
use crate::model::{
    CardField, ChatMessage, Generation, Kind, Marker, Origin, Position, Preset, Role, Scene,
    Setting, SettingValue, Source,
};
use difference::Difference;

/// A coin that is tossed in the prompt falls the same way in all of these once in 4,096 presets.
const SEEDS: u64 = 12;
/// Changes the minute and the second, and lies within every provider's cache lifetime.
const PAUSE: SignedDuration = SignedDuration::from_secs(61);
/// The next messages are as long as these many of the last, on average.
const RECENT: usize = 6;
const USUAL_LENGTH: usize = 50;
const SUGGESTED_STRIDE: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Cause {
    Chance,
    Time,
    Depth,
    AfterHistory,
    Rule,
    Cut,
    /// A variable or a macro that follows the chat.
    Dynamic,
    /// An old message reads differently as it moves up.
    Rewritten,
}

#[derive(Clone, Debug)]
pub struct Break {
    pub cause: Cause,
    /// The row that pays for the text, if any does.
    pub item: Option<usize>,
    /// What wrote the text.
    pub source: String,
    /// Where the two requests part.
    pub message: usize,
}

#[derive(Clone, Debug)]
pub struct Prefix {
    pub tokens: usize,
    /// Of the whole request.
    pub used: usize,
    /// It is about a run that starts from an earlier one's variables, as every turn but the first does.
    pub is_warm: bool,
    pub broken: Option<Break>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum RemedyKind {
    MoveToEnd,
    MoveToStart,
    SwitchOff,
    Stride,
}

pub struct Remedy {
    pub change: RemedyKind,
    /// In stable tokens.
    pub gain: usize,
    /// What breaks the prefix then.
    pub next: Option<Break>,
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
        let may_differ = !report.scene.warm && !report.assembly.accesses.is_empty();
        let warm = may_differ.then(|| {
            Report::build(
                report.preset.clone(),
                Scene {
                    warm: true,
                    ..report.scene.clone()
                },
                caches,
            )
        });
        let warm = warm.filter(|warm| Difference::between(report, warm).is_some());
        let report = warm.as_ref().unwrap_or(report);
        // One thing changes at a time, so that a difference names its cause.
        let scene = &report.scene;
        let later = Scene {
            now: scene.now.saturating_add(PAUSE),
            ..scene.clone()
        };
        let seeds = (1..=SEEDS).map(|step| Scene {
            seed: scene.seed.wrapping_add(step),
            ..scene.clone()
        });
        let trials = seeds
            .map(|rolled| (rolled, Some(Cause::Chance)))
            .chain([(later, Some(Cause::Time)), (next_turn(report), None)]);
        let mut first: Option<(Difference, Break)> = None;
        for (scene, cause) in trials {
            interruption()?;
            let other = Report::build(report.preset.clone(), scene, caches);
            let found = Difference::between(report, &other);
            if let Some(found) = found.filter(|found| {
                first
                    .as_ref()
                    .is_none_or(|(first, _)| found.place < first.place)
            }) {
                first = Some((found, explain(report, &other, &found, cause)));
            }
        }
        let tokens = report.tokens_before(first.as_ref().map(|(found, _)| found.place), caches);
        ControlFlow::Continue(Self {
            tokens,
            used: report.counts.used,
            is_warm: report.scene.warm,
            broken: first.map(|(_, broken)| broken),
        })
    }

    /// Tries the changes that could help, and gives the first that does, or else the first.
    pub fn remedy(&self, report: &Report, caches: &mut Caches) -> Option<Remedy> {
        let Break { cause, item, .. } = self.broken.as_ref()?;
        let item = (*item)?;
        let changes: &[RemedyKind] = match (cause, &report.preset.items[item].kind) {
            (Cause::Cut, _)
                if report
                    .target
                    .settings
                    .number(Setting::Stride)
                    .unwrap_or(0.0)
                    < 1.0 =>
            {
                &[RemedyKind::Stride]
            }
            (Cause::Cut, _) | (_, Kind::Marker(Marker::ChatHistory | Marker::DialogueExamples)) => {
                &[]
            }
            (Cause::Depth | Cause::AfterHistory, Kind::Prompt | Kind::Marker(_)) => {
                &[RemedyKind::MoveToStart, RemedyKind::MoveToEnd]
            }
            (_, Kind::Prompt | Kind::Marker(_)) => &[RemedyKind::MoveToEnd, RemedyKind::SwitchOff],
            _ => &[],
        };
        let mut tried = changes.iter().map(|&change| {
            let (preset, scene) = changed(report, item, change);
            let Self { tokens, broken, .. } =
                Self::of(&Report::build(preset, scene, caches), caches);
            Remedy {
                change,
                gain: tokens.saturating_sub(self.tokens),
                next: broken.filter(|next| next.item != Some(item)),
            }
        });
        let first = tried.next()?;
        Some(if first.gain > 0 {
            first
        } else {
            tried.find(|other| other.gain > 0).unwrap_or(first)
        })
    }
}

fn changed(report: &Report, item: usize, change: RemedyKind) -> (Preset, Scene) {
    let (mut preset, mut scene) = (report.preset.clone(), report.scene.clone());
    let item = Arc::make_mut(&mut preset.items[item]);
    match change {
        RemedyKind::MoveToEnd => {
            (item.position, item.depth, item.order) = (Position::AtDepth, Some(0), f64::MAX)
        }
        RemedyKind::MoveToStart => {
            (item.position, item.depth) = (Position::AtDepth, Some(usize::MAX))
        }
        RemedyKind::SwitchOff => item.enabled = false,
        RemedyKind::Stride => scene.connection.settings.set(
            Setting::Stride,
            Some(SettingValue::Number(SUGGESTED_STRIDE as f64)),
        ),
    }
    (preset, scene)
}

/// The scene once the model has answered and the user has written again, in words that no rule looks for.
fn next_turn(report: &Report) -> Scene {
    let mut scene = report.scene.clone();
    if let Some(replaced) = report
        .assembly
        .ledger
        .chat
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
    let recent: Vec<usize> = scene
        .chat
        .messages
        .iter()
        .rev()
        .take(RECENT)
        .map(|message| message.text.len())
        .collect();
    // Four bytes of prose are about a token, as each word here is.
    let length = recent
        .iter()
        .sum::<usize>()
        .checked_div(4 * recent.len())
        .unwrap_or(USUAL_LENGTH)
        .max(1);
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

fn explain(report: &Report, other: &Report, found: &Difference, known: Option<Cause>) -> Break {
    let items = &report.preset.items;
    let in_history = |origin: &Origin| origin.item.is_some_and(|item| items[item].is_history());
    let is_spoken = |origin: &Origin| match origin.source {
        Source::Card(field) => matches!(field, CardField::Greeting(_)),
        source => matches!(
            source,
            Source::Chat(_) | Source::Input | Source::Script(_) | Source::Placeholder
        ),
    };
    let sides = [(report, Some(found.here)), (other, found.there)];
    let mut sides = sides
        .into_iter()
        .filter_map(|(side, origin)| Some((side, origin?)));
    let has_changed = |(side, origin): &(&Report, Origin)| match origin.source {
        Source::Lore(row) => report.lore_text(side, row) != other.lore_text(side, row),
        _ if in_history(origin) && is_spoken(origin) => false,
        source => report.text_of(source, origin.item) != other.text_of(source, origin.item),
    };
    let changed = sides.find(has_changed);
    let (side, origin) = changed.unwrap_or((report, found.here));
    let item = origin.item.map(|item| &items[item]);
    let is_cut = report.assembly.ledger.dropped != other.assembly.ledger.dropped;
    let is_gated = |row: usize| {
        [report, other]
            .iter()
            .any(|side| side.rows[row].reason == Reason::NoMatch)
    };
    let cause = match (known, changed) {
        (_, None)
            if is_cut && (in_history(&origin) || found.there.as_ref().is_some_and(in_history)) =>
        {
            Cause::Cut
        }
        (Some(cause), _) => cause,
        (None, Some(_))
            if matches!(origin.source, Source::Lore(_)) || origin.item.is_some_and(is_gated) =>
        {
            Cause::Rule
        }
        (None, Some(_))
            if item.is_some_and(|item| item.kind == Kind::Marker(Marker::DialogueExamples)) =>
        {
            Cause::Cut
        }
        (None, Some(_)) => Cause::Dynamic,
        (None, None) if in_history(&origin) && is_spoken(&origin) => Cause::Rewritten,
        (None, None) if matches!(origin.source, Source::Setting(_)) => Cause::AfterHistory,
        (None, None)
            if in_history(&origin)
                || item.is_some_and(|item| item.position != Position::Relative) =>
        {
            Cause::Depth
        }
        (None, None) => Cause::AfterHistory,
    };
    let item = match cause {
        Cause::Cut if changed.is_none() => [Some(origin), found.there]
            .into_iter()
            .flatten()
            .find(in_history),
        _ => Some(origin),
    };
    let source = if cause == Cause::Cut {
        item.and_then(|origin| origin.item).map(Source::Item)
    } else {
        None
    };
    Break {
        cause,
        item: item.and_then(|origin| origin.item),
        source: side.describe(source.unwrap_or(origin.source)),
        message: found.place.message,
    }
}

#[cfg(test)]
mod tests;
