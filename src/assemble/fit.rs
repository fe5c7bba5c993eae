//! Spends the window: first on what must be sent, then on the history from its end, then on examples.

use std::ops::Range;

use super::history::History;
use super::in_chat::{self, Injected, Injection};
use super::prompts::{Collection, Fill};
use super::run::Run;
use super::{Cut, Message, MessageRole, REPLY_FRAMING, Reason, layout, slots};
use crate::model::{Diagnostic, Generation, Position, ProblemCode, Role, Setting, Source, Text};
use crate::template::PassOptions;

/// A message of the history block.
pub struct Beat {
    pub message: Message,
    /// Its line in the history, if it is from the chat.
    pub line: Option<usize>,
}

#[derive(Default)]
pub struct Fitted {
    /// Oldest first.
    pub history: Vec<Beat>,
    /// Chat lines before this one are not sent.
    pub first_line: usize,
    /// A prompt placed before that line did not fit.
    cuts_prompt: bool,
    pub examples: Vec<Message>,
    /// What follows every prompt.
    pub tail: Vec<Message>,
    pub overflow: Option<usize>,
}

/// What is left of the window.
struct Room(i64);

impl Room {
    fn reserve(&mut self, cost: usize) {
        self.0 -= cost as i64;
    }

    fn take(&mut self, cost: usize) -> bool {
        let fits = cost as i64 <= self.0;
        self.reserve(if fits { cost } else { 0 });
        fits
    }

    /// `held` settles whether it goes in, in place of the room that is left.
    fn take_unless_held(&mut self, cost: usize, held: Option<bool>) -> bool {
        match held {
            Some(goes_in) => goes_in.then(|| self.reserve(cost)).is_some(),
            None => self.take(cost),
        }
    }
}

pub fn fit(
    run: &mut Run,
    collection: &Collection,
    history: &mut History,
    injections: &[Injection],
    examples: Vec<Vec<Message>>,
) -> Fitted {
    let tools = run.target.tools_cost(&mut run.caches.counter);
    let window = run
        .target
        .window
        .filter(|_| !run.target.api.is_text_completion)
        .map_or(i64::MAX, |window| window as i64)
        - tools as i64;
    let mut room = Room(window - (run.target.reserved + REPLY_FRAMING) as i64);
    let mut fitted = Fitted::default();
    let mut lines = history.len();
    fitted.tail.extend(collection.instruction.clone());
    if run.continues_by_prefill() && lines > 0 {
        lines -= 1;
        fitted.tail.push(prefilled(run, history, lines));
    }
    let fixed = collection
        .entries
        .iter()
        .filter(|entry| entry.position() != Position::InChat)
        .map(|entry| entry.message());
    fixed
        .chain(fitted.tail.clone())
        .for_each(|message| room.reserve(run.cost(&message)));

    let injected = in_chat::group(run, collection, injections);
    let mut examples = Some(examples);
    let stride = run.target.settings.number(Setting::Stride).unwrap_or(0.0) as usize;
    // Examples that took what history leaves over would come and go, and break the prefix that a stride is to keep.
    if let Some(pinned) = examples.take_if(|_| run.scene.profile.pin_examples || stride > 0) {
        fitted.examples = fit_examples(run, collection, pinned, &mut room);
    }
    if collection.count(Fill::History) > 0 {
        fit_history(
            run,
            collection,
            history,
            (lines, injected),
            &mut room,
            &mut fitted,
        );
    } else {
        injected
            .iter()
            .flat_map(|injected| &injected.rows)
            .for_each(|&row| run.ledger.items[row] = Reason::NoHistory);
    }
    if let Some(examples) = examples {
        fitted.examples = fit_examples(run, collection, examples, &mut room);
    }
    fitted.overflow = usize::try_from(-room.0).ok().filter(|&over| over > 0);
    if !run.preset.quirks().cuts_before_merging
        && run.target.window.is_some()
        && !run.target.api.is_text_completion
        && (!run.preset.merges.is_empty() || run.target.settings.flag(Setting::Squash))
    {
        fit_merged(run, collection, &mut fitted, window);
    }
    let cut = Cut {
        first_line: fitted.first_line,
        is_at_prompt: fitted.cuts_prompt,
        exchanges: 0,
    };
    run.ledger.cut = (collection.count(Fill::History) > 0).then_some(cut);
    if stride > 0 && fitted.first_line > 0 {
        let end = fitted
            .history
            .iter()
            .rev()
            .find_map(|beat| beat.line)
            .map_or(0, |last| last + 1);
        let is_users = |line: usize| history.stored(run, line).role == Role::User;
        fitted.first_line = strided(fitted.first_line..end, stride, is_users);
    }
    record(run, collection, history, &fitted);
    fitted
}

/// The first of the lines that fit at which a batch starts. Batches count from the chat's start, so the same line is
/// found turn after turn, and each opens with the user. The user's newest message stays.
fn strided(fitting: Range<usize>, stride: usize, is_users: impl Fn(usize) -> bool) -> usize {
    let Some(newest) = fitting
        .clone()
        .rfind(|&line| is_users(line))
        .or(fitting.clone().next_back())
    else {
        return fitting.start;
    };
    let opening = |batch: usize| {
        let start = batch.saturating_mul(stride);
        (start..start.saturating_add(stride).min(fitting.end))
            .find(|&line| is_users(line))
            .unwrap_or(start)
    };
    let batch = fitting.start / stride;
    Some(opening(batch))
        .filter(|&line| batch > 0 && line >= fitting.start)
        .unwrap_or(opening(batch + 1))
        .min(newest)
}

fn prefilled(run: &mut Run, history: &mut History, line: usize) -> Message {
    let mut message = history.message(run, line);
    run.ledger
        .note_message(history.source(run, line), Reason::Sent);
    if run.target.api.prefills_continued_message && message.role == MessageRole::Assistant {
        let prefill = run.setting(Setting::Prefill);
        message.change_leading_text(|text| {
            Text::join(
                [&prefill, &text]
                    .into_iter()
                    .filter(|text| !text.is_empty()),
                "\n\n",
            )
        });
    }
    message
}

/// The message being continued and the nudge after it, if there is anything to nudge.
fn nudged(run: &mut Run, history: &mut History, line: usize) -> Option<[Message; 2]> {
    let continued = history.text(run, line).clone();
    let settings = &run.target.settings;
    let has_nudge = run.preset.quirks().empty_continue_nudge
        || !settings.text(Setting::ContinueNudge).is_empty();
    if !has_nudge || (continued.is_empty() && settings.text(Setting::ContinuePostfix).is_empty()) {
        return None;
    }
    let options = PassOptions {
        continued: Some(continued.trimmed()),
        ..PassOptions::default()
    };
    let nudge = run
        .macros
        .expand_with(run.raw_setting(Setting::ContinueNudge), options);
    let mut message = Message {
        name: None,
        ..history.message(run, line)
    };
    message.change_leading_text(|text| run.macros.expand(text));
    run.ledger
        .note_message(history.source(run, line), Reason::Sent);
    Some([
        message,
        Message::new(MessageRole::System, run.expand_again(nudge)),
    ])
}

enum Pending {
    Line(usize),
    Injected(Injected),
}

/// The first `lines` of the chat and what is injected among them, newest first.
fn interleaved(lines: usize, mut injected: Vec<Injected>) -> Vec<Pending> {
    let mut pending = Vec::with_capacity(lines + injected.len());
    for depth in 0..lines {
        pending.extend(
            std::iter::from_fn(|| injected.pop_if(|next| next.depth == depth))
                .map(Pending::Injected),
        );
        pending.push(Pending::Line(lines - 1 - depth));
    }
    pending.extend(injected.into_iter().rev().map(Pending::Injected));
    pending
}

fn fit_history(
    run: &mut Run,
    collection: &Collection,
    history: &mut History,
    (lines, injected): (usize, Vec<Injected>),
    room: &mut Room,
    fitted: &mut Fitted,
) {
    let (copies, quirks, in_group) = (
        collection.count(Fill::History),
        run.preset.quirks(),
        run.scene.characters.group.is_some(),
    );
    let opening = Message::new(
        MessageRole::System,
        run.setting(if in_group {
            Setting::NewGroupChat
        } else {
            Setting::NewChat
        }),
    )
    .alone();
    let nudge = (in_group && run.macros.generation != Generation::Impersonate)
        .then(|| collection.group_nudge.clone());
    nudge
        .iter()
        .chain([&opening])
        .for_each(|message| room.reserve(copies * run.cost(message)));
    if !quirks.cuts_in_chat_prompts {
        // Only SillyTavern lets a prompt be cut along with the history around it.
        injected
            .iter()
            .for_each(|injected| room.reserve(copies * run.cost(&injected.message)));
    }

    let mut pending = interleaved(lines, injected);
    fitted.first_line = lines;
    if run.macros.generation == Generation::Continue
        && !run.continues_by_prefill()
        && lines > 0
        && let Some(pair) = nudged(run, history, lines - 1)
    {
        pending.retain(|next| !matches!(next, Pending::Line(line) if *line == lines - 1));
        fitted.first_line -= 1;
        pair.iter()
            .for_each(|message| room.reserve(run.cost(message)));
        fitted.tail.splice(0..0, pair);
    }
    let ends_on_assistant = pending.first().is_some_and(|last| match last {
        Pending::Line(line) => {
            MessageRole::from(history.stored(run, *line).role) == MessageRole::Assistant
        }
        Pending::Injected(injected) => injected.message.role == MessageRole::Assistant,
    });
    let filler = ends_on_assistant
        .then(|| Message::new(MessageRole::User, run.raw_setting(Setting::SendIfEmpty)));
    let filler = filler.filter(|filler| room.take(copies * run.cost(filler)));

    // Merging saves tokens that cannot be counted message by message, so `fit_merged` needs them all.
    let keeps_all = !quirks.cuts_before_merging
        && (!run.preset.merges.is_empty() || run.target.settings.flag(Setting::Squash));
    let mut beats: Vec<Beat> = nudge
        .into_iter()
        .chain(filler)
        .map(|message| Beat {
            message,
            line: None,
        })
        .collect();
    let (mut is_full, held) = (false, run.target.held_cut);
    for next in pending {
        match next {
            Pending::Line(_) if is_full => {}
            Pending::Line(line) => {
                let message = history.finished(run, line);
                let is_held_in = held.map(|cut| line >= cut.first_line);
                is_full =
                    !keeps_all && !room.take_unless_held(copies * run.cost(&message), is_held_in);
                if !is_full {
                    fitted.first_line = line;
                    beats.push(Beat {
                        message,
                        line: Some(line),
                    });
                }
            }
            Pending::Injected(Injected {
                mut message, rows, ..
            }) => {
                if quirks.cuts_in_chat_prompts && !is_full {
                    message.change_leading_text(|text| {
                        let text = run.macros.expand(text);
                        slots::fill(run, text)
                    });
                    let is_held_in =
                        held.map(|cut| !cut.is_at_prompt || fitted.first_line > cut.first_line);
                    is_full = !room.take_unless_held(run.cost(&message), is_held_in);
                    fitted.cuts_prompt = is_full;
                }
                if quirks.cuts_in_chat_prompts && is_full {
                    rows.iter()
                        .for_each(|&row| run.ledger.items[row] = Reason::NoRoom);
                } else {
                    beats.push(Beat {
                        message,
                        line: None,
                    });
                }
            }
        }
    }
    beats.push(Beat {
        message: opening,
        line: None,
    });
    beats.reverse();
    fitted.history = beats;
}

fn fit_examples(
    run: &mut Run,
    collection: &Collection,
    blocks: Vec<Vec<Message>>,
    room: &mut Room,
) -> Vec<Message> {
    let copies = collection.count(Fill::Examples);
    let mut sent = Vec::new();
    let mut reason = if blocks.is_empty() {
        Reason::Empty
    } else {
        Reason::Sent
    };
    if copies > 0 && !blocks.is_empty() {
        let header =
            Message::new(MessageRole::System, run.setting(Setting::NewExampleChat)).alone();
        for turns in blocks {
            let block: Vec<Message> = [header.clone()].into_iter().chain(turns).collect();
            if !room.take(copies * block.iter().map(|message| run.cost(message)).sum::<usize>()) {
                reason = if sent.is_empty() {
                    Reason::NoRoom
                } else {
                    reason
                };
                note_estimated_cut(run, "example dialogue");
                break;
            }
            sent.extend(block);
        }
    }
    let rows = collection
        .entries
        .iter()
        .filter(|entry| entry.fill == Fill::Examples)
        .filter_map(|entry| entry.row);
    rows.for_each(|row| run.ledger.items[row] = reason);
    sent
}

/// Finds the oldest line that can stay by measuring whole requests.
fn fit_merged(run: &mut Run, collection: &Collection, fitted: &mut Fitted, window: i64) {
    let lines: Vec<usize> = fitted.history.iter().filter_map(|beat| beat.line).collect();
    let held = run.target.held_cut.map(|cut| cut.first_line);
    let mut excess = |fitted: &mut Fitted, first_line: usize| {
        fitted.first_line = first_line;
        let used: usize = layout::lay_out(run, collection, fitted)
            .iter()
            .map(|message| run.cost(message))
            .sum();
        (used + REPLY_FRAMING + run.target.reserved) as i64 - window
    };
    let dropped = lines.partition_point(|&line| {
        held.map_or_else(|| excess(fitted, line) > 0, |first| line < first)
    });
    let first_line = lines.get(dropped).copied().unwrap_or(lines.len());
    fitted.overflow = usize::try_from(excess(fitted, first_line))
        .ok()
        .filter(|&over| over > 0);
}

fn record(run: &mut Run, collection: &Collection, history: &History, fitted: &Fitted) {
    let mut is_empty = true;
    for beat in &fitted.history {
        is_empty &=
            beat.message.is_empty() || beat.line.is_some_and(|line| line < fitted.first_line);
        if let Some(line) = beat.line {
            run.ledger.note_message(
                history.source(run, line),
                if beat.message.is_empty() {
                    Reason::Empty
                } else {
                    Reason::Sent
                },
            );
        }
    }
    (0..fitted.first_line).for_each(|line| {
        run.ledger
            .note_message(history.source(run, line), Reason::NoRoom)
    });
    run.ledger.dropped = fitted.first_line;
    for row in collection
        .entries
        .iter()
        .filter(|entry| is_empty && entry.fill == Fill::History)
        .filter_map(|entry| entry.row)
    {
        run.ledger.items[row] = if fitted.first_line > 0 {
            Reason::NoRoom
        } else {
            Reason::Empty
        };
    }
    if let Some(over) = fitted.overflow {
        let (window, reserved) = (run.target.window.unwrap_or(0), run.target.reserved);
        let message = format!(
            "the prompts alone are {over} tokens over the window ({window}, less {reserved} for the reply); \
             switch some off, or raise the context size"
        );
        run.report(Diagnostic::new(ProblemCode::OverWindow, message));
    } else if fitted.first_line > 0 {
        note_estimated_cut(run, "history");
        if history.source(run, fitted.first_line - 1) == Source::Input {
            run.report(Diagnostic::new(
                ProblemCode::InputCut,
                "the input does not fit in the window, and is not sent",
            ));
        }
    }
}

pub fn note_estimated_cut(run: &mut Run, what: &str) {
    if !run.target.cuts_exactly {
        let message = format!(
            "the {what} is cut by an estimate, without the tokenizer of \"{}\"; the real cut may differ",
            run.target.model
        );
        run.report(Diagnostic::new(ProblemCode::EstimatedCut, message));
    }
}
