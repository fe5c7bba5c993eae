//! Turns a preset and a scene into messages, with a reason for everything that was left out.
//!
//! `run_stages` and `gather` are the whole pipeline. Their order is SillyTavern's, which matters because macros share
//! variables. Each stage takes the results of earlier ones and the `AssemblyRun`, which holds the macros' state and
//! the ledger of reasons.
//!
//! A *row* is an index into the preset's items, and a *line* is an index into the chat's visible messages.

mod accidents;
mod attachments;
mod authors_note;
mod caches;
mod card;
mod caveats;
mod chat;
mod cost;
mod layout;
mod ledger;
mod lore;
mod message;
mod options;
mod prompts;
mod reason;
mod run;
mod target;
mod tree;
mod window;

pub use caches::Caches;
pub use chat::display::{ReceivedTurn, TriedText, displayed_chat, received_turn, try_script};
pub use chat::scripts::ScriptPermissions;
pub use cost::{
    CostFormula, CutMeasure, Framing, RoleFraming, TokenCosts, TokensPerSecond, tool_framing,
};
pub use ledger::Ledger;
pub use lore::NearMisses;
pub use message::{
    Content, EXAMPLE_ASSISTANT, EXAMPLE_USER, Message, MessagePart, MessageRole, ToolLink,
};
pub use options::BodyEdits;
pub use reason::{LoreReason, Reason};
pub use target::{ApiFeatures, HistoryCut, Target};
pub use tree::card_trees::{card_owners, with_cards};
pub use tree::categories::{RowCategory, row_categories};
pub use tree::finding::Finding;

use std::sync::Arc;

use crate::model::{Diagnostic, Generation, Item, Kind, Preset, Scene, Text};
use crate::template::{VariableAccess, Variables};
use authors_note::PlacedNote;
use card::CardTexts;
use chat::history::History;
use chat::scripts::ScriptChain;
use prompts::PromptList;
use prompts::examples::ExampleBlock;
use prompts::in_chat::{self, Injection};
use run::AssemblyRun;

#[derive(Default)]
pub struct Assembly {
    pub messages: Vec<Message>,
    /// The type that actually ran: a group regenerates as `Normal`.
    pub generation: Generation,
    pub stop_strings: Vec<String>,
    /// What the reply is made to start with, where the provider has such a setting.
    pub prefill: Text,
    pub body_edits: BodyEdits,
    /// By how many tokens the prompts that cannot be cut pass the window.
    pub overflow: Option<usize>,
    /// Every read and write of a variable, in order.
    pub accesses: Vec<VariableAccess>,
    pub ledger: Ledger,
    pub diagnostics: Vec<Diagnostic>,
}

pub fn assemble(preset: &Preset, scene: &Scene, target: &Target, caches: &mut Caches) -> Assembly {
    let variables = opening_variables(preset, scene, target, caches);
    let (assembly, _) = run_stages(AssemblyRun::new(preset, scene, target, caches, variables));
    assembly
}

/// Returns the assembly, and the variables that it leaves behind.
fn run_stages(mut whole_run: AssemblyRun) -> (Assembly, Variables) {
    let run = &mut whole_run;

    // Gather everything that asks to be sent.
    let scripts = ScriptChain::for_request(run);
    let Gathered {
        prompts,
        mut history,
        injections,
        mut examples,
        note,
    } = gather(run, &scripts);

    // Spend the context window.
    let window = window::reserve_required(run, &prompts, &mut history);
    let in_chat = in_chat::messages(run, &prompts, &injections);
    let window = window::fit_pinned_examples(run, &prompts, &mut examples, window);
    let window = window::fit_history(run, &prompts, &mut history, in_chat, window);
    let window = window::fit_other_examples(run, &prompts, examples, window);
    let window = window::cut_after_merging(run, &prompts, window);
    let window = window::cut_to_stride(run, &history, window);
    window::record(run, &prompts, &history, &window);

    // Write the messages.
    let messages = layout::lay_out(run, &prompts, &window);
    let messages = attachments::attach_all(run, messages);
    in_chat::expand_once_more(run, &injections, note.as_ref());
    caveats::report(run);
    accidents::report(run);

    // Expand the texts that go beside the messages.
    let stop_strings = options::stop_strings(run);
    let prefill = options::prefill(run);
    let body_edits = options::body_edits(run);

    let generation = run.macros.generation;
    let mut output = whole_run.finish();
    let assembly = Assembly {
        messages,
        generation,
        stop_strings,
        prefill,
        body_edits,
        overflow: window.overflow(),
        accesses: std::mem::take(&mut output.variables.accesses),
        ledger: output.ledger,
        diagnostics: output.diagnostics,
    };
    (assembly, output.variables)
}

/// Everything that asks to be sent, before any of it is cut.
struct Gathered<'a> {
    prompts: PromptList<'a>,
    history: History<'a>,
    injections: Vec<Injection>,
    examples: Vec<ExampleBlock>,
    note: Option<PlacedNote>,
}

fn gather<'r: 'a, 'a>(run: &mut AssemblyRun<'r>, scripts: &'a ScriptChain<'a>) -> Gathered<'a> {
    // Decide which items are in, and what the chat says.
    tree::switches::apply(run);
    tree::replace_folders::apply(run);
    chat::opening::open(run, scripts);
    let turn = chat::turn::take(run, scripts);
    let card = CardTexts::expand(run);
    let mut history = History::new(run, scripts);
    tree::conditions::apply(run, &mut history);

    // Activate World Info.
    let note = authors_note::due(run);
    let scanner = lore::KeyScanner::new(run, &card, note.as_ref(), &turn.quiet_prompt);
    let activated = lore::activate(run, &mut history, scanner);
    let lore = lore::place(run, scripts, activated);
    let note = note.map(|note| authors_note::surround(run, note, &lore));
    card.expand_story_string(run, &lore, note.as_ref());

    // Expand the prompts.
    let prompts = prompts::collect(run, &card, &lore, note.as_ref(), turn);
    let injections = in_chat::injections(run, &prompts, &card, &lore, note.as_ref());
    let examples = prompts::examples::parse(run, &card.examples, &lore);

    Gathered {
        prompts,
        history,
        injections,
        examples,
        note,
    }
}

/// The variables that the chat stores, or what earlier turns would have made of them.
fn opening_variables(
    preset: &Preset,
    scene: &Scene,
    target: &Target,
    caches: &mut Caches,
) -> Variables {
    let mut variables = Variables::stored_in(scene);
    // A warm scene has had a turn already, and a scene that looks ahead comes after the present one.
    let earlier_turns = usize::from(scene.warm) + usize::from(!scene.turn.ahead.is_empty());
    for _ in 0..earlier_turns {
        (_, variables) = run_stages(AssemblyRun::new(preset, scene, target, caches, variables));
    }
    variables
}

/// One item's text with its slots and macros filled, as at its place in the tree, whether or not it would be sent.
pub fn expand_item(
    preset: &Preset,
    scene: &Scene,
    target: &Target,
    index: usize,
) -> (String, Vec<Diagnostic>) {
    let caches = &mut Caches::default();
    let variables = opening_variables(preset, scene, target, caches);

    // A plain prompt with the same text stands in for the item, so that no switch or rule keeps it out.
    let item = &preset.items[index];
    let mut preset = preset.clone();
    preset.items[index] = Arc::new(Item {
        text: item.text_in_force().clone(),
        slots: item.slots.clone(),
        trim: item.trim,
        forbid_overrides: true,
        ..Item::new(&item.id, Kind::Prompt)
    });

    let mut run = AssemblyRun::new(&preset, scene, target, caches, variables);
    let scripts = ScriptChain::for_request(&mut run);
    let entries = gather(&mut run, &scripts).prompts.entries;
    let text = match entries.iter().find(|entry| entry.row == Some(index)) {
        Some(entry) => entry.text.to_string(),
        None => String::new(),
    };

    let mut problems = run.finish().diagnostics;
    problems.retain(|problem| problem.item.as_ref() == Some(&item.id));
    (text, problems)
}
