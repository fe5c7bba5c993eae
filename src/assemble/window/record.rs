//! Writes in the ledger what became of the history, and reports what did not fit.

use super::ContextWindow;
use crate::assemble::chat::history::History;
use crate::assemble::cost::highest_likely_count;
use crate::assemble::prompts::{PromptContent, PromptList};
use crate::assemble::run::AssemblyRun;
use crate::assemble::{Content, HistoryCut, Message, Reason, layout};
use crate::model::{Diagnostic, ProblemCode, Source};

pub fn record(
    run: &mut AssemblyRun,
    prompts: &PromptList,
    history: &History,
    window: &ContextWindow,
) {
    record_messages(run, history, window);

    if prompts.count(PromptContent::History) > 0 {
        run.ledger.cut = Some(HistoryCut {
            first_line: window.first_fitting_line,
            is_at_prompt: window.is_cut_at_prompt,
            exchanges: 0,
        });
    }
    if window.sent_history().all(Message::is_empty) {
        let reason = match window.first_line {
            0 => Reason::Empty,
            _ => Reason::NoRoom,
        };
        for row in prompts.rows_of(PromptContent::History) {
            run.ledger.items[row] = reason;
        }
    }

    report_problems(run, history, window);
    report_estimate(run, prompts, window);
}

fn record_messages(run: &mut AssemblyRun, history: &History, window: &ContextWindow) {
    for kept in &window.history {
        let Some(line) = kept.line else {
            continue;
        };
        let reason = if kept.message.is_empty() {
            Reason::Empty
        } else {
            Reason::Sent
        };
        run.ledger.set_message(history.source(run, line), reason);
    }

    for line in 0..window.first_line {
        run.ledger
            .set_message(history.source(run, line), Reason::NoRoom);
    }
    run.ledger.dropped = window.first_line;
}

fn report_problems(run: &mut AssemblyRun, history: &History, window: &ContextWindow) {
    if let Some(over) = window.overflow() {
        let size = run.target.window.unwrap_or(0);
        let reserved = run.target.reserved;
        let message = format!(
            "the prompts alone are {over} tokens over the window ({size}, less {reserved} for the reply); \
             switch some off, or raise the context size"
        );
        run.report(Diagnostic::new(ProblemCode::OverWindow, message));
    } else if let Some(newest_cut) = window.first_line.checked_sub(1)
        && history.source(run, newest_cut) == Source::Input
    {
        let message = "the input does not fit in the window, and is not sent";
        run.report(Diagnostic::new(ProblemCode::InputCut, message));
    }
}

/// Says so if the right tokenizer might have cut the history elsewhere, or have cut it at all.
fn report_estimate(run: &mut AssemblyRun, prompts: &PromptList, window: &ContextWindow) {
    if window.first_line > 0 {
        run.report_estimated_cut("history");
        run.ledger.cut_is_estimate = !run.target.cuts_exactly;
    } else if run.lacks_taverns_tokenizer() && is_nearly_full(run, prompts, window) {
        run.report_possible_cut("request");
        run.ledger.cut_is_estimate = true;
    } else if window.overflow().is_none() && !window.has_room_for(0) {
        let message = format!(
            "the prompts fit the window by an estimate, but not with its margin of {}%",
            run.target.cutting.margin.percent
        );
        run.report(Diagnostic::new(ProblemCode::EstimatedCut, message));
    }
}

fn is_nearly_full(run: &AssemblyRun, prompts: &PromptList, window: &ContextWindow) -> bool {
    let messages = layout::lay_out(run, prompts, window);
    let mut texts = Vec::new();
    for part in messages.iter().flat_map(|message| &message.parts) {
        if let Content::Text(text) = &part.content {
            texts.push(text.as_str());
        }
    }

    let spent = (window.capacity - window.free) as usize;
    highest_likely_count(spent, texts) as i64 > window.capacity
}
