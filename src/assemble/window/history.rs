//! Fits the history from its newest message back, with the in-chat prompts and the utility prompts around it.

use super::{ContextWindow, HistoryMessage, cost, cost_of_all, merged};
use crate::assemble::chat::history::History;
use crate::assemble::prompts::in_chat::InChatMessage;
use crate::assemble::prompts::{NudgeSlot, PromptContent, PromptList, slots};
use crate::assemble::run::AssemblyRun;
use crate::assemble::{Message, MessageRole, Reason};
use crate::model::{Diagnostic, Generation, ProblemCode, Role, Setting, Source};
use crate::template::PassOptions;

/// Something that asks for a place in the history.
enum HistoryCandidate {
    Line(usize),
    InChat(InChatMessage),
}

pub fn fit_history(
    run: &mut AssemblyRun,
    prompts: &PromptList,
    history: &mut History,
    in_chat: Vec<InChatMessage>,
    mut window: ContextWindow,
) -> ContextWindow {
    let copies = prompts.count(PromptContent::History);
    if copies == 0 {
        for unsent in &in_chat {
            record_prompts(run, unsent, Reason::NoHistory);
        }
        return window;
    }

    // Reserve room for what is never cut.
    let opening = new_chat_message(run);
    let group_nudge = group_nudge(run, prompts);
    if let Some(nudge) = &group_nudge {
        window.spend(copies * cost(run, nudge));
    }
    window.spend(copies * cost(run, &opening));
    if !run.quirks.cuts_in_chat_prompts {
        for prompt in &in_chat {
            window.spend(copies * cost(run, &prompt.message));
        }
    }

    // A message that is continued by prefill is in the tail already. One that gets a nudge goes there now.
    let mut lines = history.len();
    if run.continues_by_prefill() {
        lines = lines.saturating_sub(1);
    }
    let mut candidates = newest_first(lines, in_chat);
    window.cut_at(lines);
    if let Some(last) = lines.checked_sub(1)
        && let Some(pair) = continued_with_nudge(run, history, last)
    {
        candidates.retain(|next| !matches!(next, HistoryCandidate::Line(line) if *line == last));
        window.cut_at(last);
        window.spend(cost_of_all(run, &pair));
        place_continued(run, prompts, history.source(run, last), pair, &mut window);
    }

    // Fill the block from its end.
    if let Some(nudge) = group_nudge {
        keep(&mut window, nudge, None);
    }
    if ends_on_assistant(run, history, &candidates) {
        let filler = Message::new(MessageRole::User, run.raw_setting(Setting::SendIfEmpty));
        let cost = copies * cost(run, &filler);
        if window.has_room_for(cost) {
            window.spend(cost);
            keep(&mut window, filler, None);
        }
    }
    fit_candidates(run, history, candidates, copies, &mut window);
    keep(&mut window, opening, None);

    window.history.reverse();
    window
}

/// SillyTavern loses the message and its nudge if the examples are placed after them, at the same index.
fn place_continued(
    run: &mut AssemblyRun,
    prompts: &PromptList,
    source: Source,
    pair: [Message; 2],
    window: &mut ContextWindow,
) {
    // Pinned examples have their place already.
    let slot = if run.scene.profile.pin_examples {
        NudgeSlot::Last
    } else {
        prompts.nudge_slot
    };

    match slot {
        NudgeSlot::Last => {
            window.tail.splice(0..0, pair);
        }
        NudgeSlot::BeforeExamples => window.before_examples.extend(pair),
        NudgeSlot::TakenByExamples => {
            run.ledger.set_message(source, Reason::Displaced);
            let message = "SillyTavern leaves out the message being continued and its nudge when the examples are \
                           last in the order; move them above the chat history";
            run.report(Diagnostic::new(ProblemCode::InputCut, message));
        }
    }
}

fn keep(window: &mut ContextWindow, message: Message, line: Option<usize>) {
    window.history.push(HistoryMessage { message, line });
}

/// Keeps candidates until one does not fit. Only SillyTavern lets a prompt be cut along with the history around it.
fn fit_candidates(
    run: &mut AssemblyRun,
    history: &mut History,
    candidates: Vec<HistoryCandidate>,
    copies: usize,
    window: &mut ContextWindow,
) {
    let mut is_full = false;
    for candidate in candidates {
        match candidate {
            HistoryCandidate::Line(_) if is_full => {}
            HistoryCandidate::Line(line) => is_full = !fit_line(run, history, line, copies, window),
            HistoryCandidate::InChat(prompt) if !run.quirks.cuts_in_chat_prompts => {
                keep(window, prompt.message, None);
            }
            HistoryCandidate::InChat(prompt) if is_full => {
                record_prompts(run, &prompt, Reason::NoRoom)
            }
            HistoryCandidate::InChat(prompt) => is_full = !fit_in_chat_prompt(run, prompt, window),
        }
    }
}

/// Returns whether the line is kept. Tool calls and their results are kept or cut together.
fn fit_line(
    run: &mut AssemblyRun,
    history: &mut History,
    line: usize,
    copies: usize,
    window: &mut ContextWindow,
) -> bool {
    let messages = history.sent_messages(run, line);

    // Where the cut comes after merging, every line is kept until then.
    if !merged::decides_the_cut(run) {
        let cost = copies * cost_of_all(run, &messages);
        let fits = match run.target.held_cut {
            Some(cut) => line >= cut.first_line,
            None => window.has_room_for(cost),
        };
        if !fits {
            return false;
        }
        window.spend(cost);
    }

    window.cut_at(line);
    for message in messages.into_iter().rev() {
        keep(window, message, Some(line));
    }
    true
}

/// Gives the message SillyTavern's second pass, and returns whether it is kept.
fn fit_in_chat_prompt(
    run: &mut AssemblyRun,
    mut prompt: InChatMessage,
    window: &mut ContextWindow,
) -> bool {
    prompt.message.change_leading_text(|text| {
        let text = run.macros.expand(text);
        slots::fill(run, text)
    });

    let cost = cost(run, &prompt.message);
    let fits = match run.target.held_cut {
        Some(cut) => !cut.is_at_prompt || window.first_line > cut.first_line,
        None => window.has_room_for(cost),
    };
    if fits {
        window.spend(cost);
        keep(window, prompt.message, None);
    } else {
        window.is_cut_at_prompt = true;
        record_prompts(run, &prompt, Reason::NoRoom);
    }
    fits
}

fn record_prompts(run: &mut AssemblyRun, in_chat: &InChatMessage, reason: Reason) {
    for &row in &in_chat.rows {
        run.ledger.items[row] = reason;
    }
}

/// The first `lines` of the chat, with the in-chat messages at their depths among them.
fn newest_first(lines: usize, mut in_chat: Vec<InChatMessage>) -> Vec<HistoryCandidate> {
    let mut candidates = Vec::with_capacity(lines + in_chat.len());
    for depth in 0..lines {
        while let Some(prompt) = in_chat.pop_if(|prompt| prompt.depth == depth) {
            candidates.push(HistoryCandidate::InChat(prompt));
        }
        candidates.push(HistoryCandidate::Line(lines - 1 - depth));
    }

    // What is deeper than the chat is long goes before all of it.
    candidates.extend(in_chat.into_iter().rev().map(HistoryCandidate::InChat));
    candidates
}

fn ends_on_assistant(
    run: &AssemblyRun,
    history: &History,
    candidates: &[HistoryCandidate],
) -> bool {
    match candidates.first() {
        Some(HistoryCandidate::Line(line)) => history.stored(run, *line).role == Role::Assistant,
        Some(HistoryCandidate::InChat(prompt)) => prompt.message.role == MessageRole::Assistant,
        None => false,
    }
}

fn new_chat_message(run: &mut AssemblyRun) -> Message {
    let setting = match run.scene.characters.group {
        Some(_) => Setting::NewGroupChat,
        None => Setting::NewChat,
    };
    Message::new(MessageRole::System, run.expand_setting(setting)).alone()
}

fn group_nudge(run: &AssemblyRun, prompts: &PromptList) -> Option<Message> {
    if run.scene.characters.group.is_some() && run.macros.generation != Generation::Impersonate {
        Some(prompts.group_nudge.clone())
    } else {
        None
    }
}

/// The message being continued and the nudge after it, if this turn continues by a nudge.
fn continued_with_nudge(
    run: &mut AssemblyRun,
    history: &mut History,
    line: usize,
) -> Option<[Message; 2]> {
    if run.macros.generation != Generation::Continue || run.continues_by_prefill() {
        return None;
    }
    let continued = history.text(run, line).clone();
    let settings = &run.target.settings;
    if settings.text(Setting::ContinueNudge).is_empty() && !run.quirks.empty_continue_nudge {
        return None;
    }
    if continued.is_empty() && settings.text(Setting::ContinuePostfix).is_empty() {
        return None;
    }

    let options = PassOptions {
        continued: Some(continued.trimmed()),
        ..PassOptions::default()
    };
    let nudge = run.raw_setting(Setting::ContinueNudge);
    let nudge = run.macros.expand_with(nudge, options);

    let mut message = history.bare_message(run, line);
    message.name = None;
    message.change_leading_text(|text| run.macros.expand(text));
    run.ledger
        .set_message(history.source(run, line), Reason::Sent);

    let nudge = Message::new(MessageRole::System, run.expand_again(nudge));
    Some([message, nudge])
}
