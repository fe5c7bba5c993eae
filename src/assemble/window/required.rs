//! Opens the window, and reserves room for what cannot be cut: the tools, the reply, the prompts and the tail.

use super::{ContextWindow, cost, cost_of_all};
use crate::assemble::chat::history::History;
use crate::assemble::prompts::PromptList;
use crate::assemble::run::AssemblyRun;
use crate::assemble::{Message, MessageRole, Reason};
use crate::model::{Generation, Position, Setting, Source, Text};

pub fn reserve_required(
    run: &mut AssemblyRun,
    prompts: &PromptList,
    history: &mut History,
) -> ContextWindow {
    let capacity = capacity(run);
    let mut window = ContextWindow {
        capacity,
        free: capacity,
        margin: margin(run),
        ..ContextWindow::default()
    };

    window.tail.extend(prompts.instruction.clone());
    if run.continues_by_prefill()
        && let Some(last) = history.len().checked_sub(1)
    {
        window.tail.push(continued_as_prefill(run, history, last));
    }

    // In-chat prompts are counted along with the history.
    for entry in &prompts.entries {
        if entry.position() != Position::InChat {
            window.spend(cost(run, &entry.message()));
        }
    }
    window.spend(cost_of_all(run, &window.tail));
    window
}

fn capacity(run: &mut AssemblyRun) -> i64 {
    let target = run.target;
    // A text completion is fitted by its provider, once it has been written as one prompt.
    let size = match target.window {
        Some(size) if !target.api.is_text_completion => size as i64,
        _ => i64::MAX,
    };
    size - (room_for_tools(run) + target.reserved + target.reply_cost()) as i64
}

fn margin(run: &AssemblyRun) -> i64 {
    let target = run.target;
    let for_request = target.window.unwrap_or(0).saturating_sub(target.reserved);
    (for_request - target.cutting.margin.room_in(for_request)) as i64
}

/// With function calling on and no tool, SillyTavern still counts an empty list of them, as a message.
fn room_for_tools(run: &mut AssemblyRun) -> usize {
    let target = run.target;
    let may_call = matches!(
        run.macros.generation,
        Generation::Normal | Generation::Swipe | Generation::Regenerate
    );
    if run.quirks.estimated_token_counts
        && target.sends_tool_calls
        && may_call
        && target.tools.is_empty()
    {
        let no_tools = Text::new("{}", Source::Placeholder);
        return cost(run, &Message::new(MessageRole::User, no_tools));
    }
    target.tools_cost(&mut run.caches.counter)
}

/// The message that is being continued, as the last of the request.
fn continued_as_prefill(run: &mut AssemblyRun, history: &mut History, line: usize) -> Message {
    let mut message = history.bare_message(run, line);
    run.ledger
        .set_message(history.source(run, line), Reason::Sent);

    if run.target.api.prefills_continued_message && message.role == MessageRole::Assistant {
        let prefill = run.expand_setting(Setting::Prefill);
        message.change_leading_text(|text| {
            let both = [&prefill, &text].into_iter();
            Text::join(both.filter(|text| !text.is_empty()), "\n\n")
        });
    }
    message
}
