//! Fits example dialogue, block by block: before the history if it is pinned, and otherwise in what the history leaves.

use super::{ContextWindow, cost_of_all, stride};
use crate::assemble::prompts::examples::ExampleBlock;
use crate::assemble::prompts::{PromptContent, PromptList};
use crate::assemble::run::AssemblyRun;
use crate::assemble::{Message, MessageRole, Reason};
use crate::model::Setting;

/// Takes the blocks, if they are pinned.
pub fn fit_pinned_examples(
    run: &mut AssemblyRun,
    prompts: &PromptList,
    blocks: &mut Vec<ExampleBlock>,
    mut window: ContextWindow,
) -> ContextWindow {
    if are_pinned(run) {
        fit(run, prompts, std::mem::take(blocks), &mut window);
    }
    window
}

pub fn fit_other_examples(
    run: &mut AssemblyRun,
    prompts: &PromptList,
    blocks: Vec<ExampleBlock>,
    mut window: ContextWindow,
) -> ContextWindow {
    if !are_pinned(run) {
        fit(run, prompts, blocks, &mut window);
    }
    window
}

/// Examples that took what the history leaves would come and go, and break the prefix that a stride is to keep.
fn are_pinned(run: &AssemblyRun) -> bool {
    run.scene.profile.pin_examples || stride::length(run) > 0
}

fn fit(
    run: &mut AssemblyRun,
    prompts: &PromptList,
    blocks: Vec<ExampleBlock>,
    window: &mut ContextWindow,
) {
    let copies = prompts.count(PromptContent::Examples);
    if copies == 0 {
        return;
    }

    let mut reason = Reason::Empty;
    if !blocks.is_empty() {
        let header = run.expand_setting(Setting::NewExampleChat);
        let header = Message::new(MessageRole::System, header).alone();
        reason = Reason::NoRoom;

        for mut block in blocks {
            block.insert(0, header.clone());
            let cost = copies * cost_of_all(run, &block);
            if !window.has_room_for(cost) {
                run.report_estimated_cut("example dialogue");
                break;
            }
            window.spend(cost);
            window.examples.extend(block);
            reason = Reason::Sent;
        }
    }

    for row in prompts.rows_of(PromptContent::Examples) {
        run.ledger.items[row] = reason;
    }
}
