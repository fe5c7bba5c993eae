//! Turns a preset and a scene into messages, with a reason for everything that was left out.
//!
//! `gather` and `run_stages` are the whole pipeline. Its order is SillyTavern's, which matters because macros share variables.

mod attachments;
mod card;
mod card_trees;
mod categories;
mod caveats;
mod cost;
mod display;
mod examples;
mod finding;
mod fit;
mod gate;
mod history;
mod in_chat;
mod layout;
mod ledger;
mod lore;
mod message;
mod note;
mod omissions;
mod prompts;
mod replace_folders;
mod rules;
mod run;
mod scripts;
mod slots;
mod target;
mod turn;
mod walk;

pub use card_trees::{owners, with_cards};
pub use categories::{RowCategory, row_categories};
pub use cost::{CostFormula, CutMeasure, REPLY_FRAMING, TokenCosts, TokensPerSecond};
pub use display::displayed;
pub use finding::Finding;
pub use ledger::{Ledger, LoreReason, Reason};
pub use message::{Content, EXAMPLE_ASSISTANT, EXAMPLE_USER, Message, MessagePart, MessageRole};
pub use run::Caches;
pub use scripts::try_script;
pub use target::{ApiFeatures, Cut, Target};

use std::sync::Arc;

use crate::model::{Diagnostic, Generation, Item, Kind, Preset, Scene, Setting, Source, Text};
use crate::template::{VariableAccess, Variables};
use history::History;
use in_chat::Injection;
use note::Note;
use prompts::Collection;
use run::Run;
use scripts::Chain;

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

/// Both are empty unless the provider takes them.
#[derive(Default)]
pub struct BodyEdits {
    /// YAML to lay over the body.
    pub include: String,
    /// YAML that names the keys to take out of it.
    pub exclude: String,
}

pub fn assemble(preset: &Preset, scene: &Scene, target: &Target, caches: &mut Caches) -> Assembly {
    let variables = opening_variables(preset, scene, target, caches);
    run_stages(Run::new(preset, scene, target, caches, variables)).0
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
    let item = &preset.items[index];
    let (text, slots, trim) = (item.text_in_force().clone(), item.slots.clone(), item.trim);
    let mut preset = preset.clone();
    preset.items[index] = Arc::new(Item {
        text,
        slots,
        trim,
        forbid_overrides: true,
        ..Item::new(&item.id, Kind::Prompt)
    });
    let mut run = Run::new(&preset, scene, target, caches, variables);
    let scripts = Chain::of(&mut run);
    let entries = gather(&mut run, &scripts).collection.entries;
    let text = entries
        .iter()
        .find(|entry| entry.row == Some(index))
        .map(|entry| entry.text.to_string());
    (
        text.unwrap_or_default(),
        run.finish()
            .1
            .into_iter()
            .filter(|problem| problem.item.as_ref() == Some(&item.id))
            .collect(),
    )
}

fn opening_variables(
    preset: &Preset,
    scene: &Scene,
    target: &Target,
    caches: &mut Caches,
) -> Variables {
    let stored = Variables::stored_in(scene);
    // A later turn starts from what this one leaves behind.
    let runs = usize::from(scene.warm) + usize::from(!scene.turn.ahead.is_empty());
    (0..runs).fold(stored, |variables, _| {
        run_stages(Run::new(preset, scene, target, caches, variables)).1
    })
}

/// Everything that asks to be sent, before the window has had its say.
struct Gathered<'a> {
    collection: Collection<'a>,
    history: History<'a>,
    injections: Vec<Injection>,
    examples: Vec<Vec<Message>>,
    note: Option<Note>,
}

fn gather<'r: 'a, 'a>(run: &mut Run<'r>, scripts: &'a Chain<'a>) -> Gathered<'a> {
    gate::by_switches(run);
    replace_folders::gate(run);
    let turn = turn::take(run, scripts);
    let card = card::CardTexts::read(run);
    let mut history = History::open(run, scripts);
    rules::gate_by_chat(run, &mut history);

    let note = note::due(run);
    let lore = lore::activate(
        run,
        &mut history,
        scripts,
        &card,
        note.as_ref(),
        &turn.quiet_prompt,
    );
    let note = note.map(|note| note.framed(run, &lore));
    card.run_story_string(run, &lore, note.as_ref());

    let collection = prompts::collect(run, &card, &lore, note.as_ref(), turn);
    let injections = in_chat::from_scene(run, &collection, &card, &lore, note.as_ref());
    let examples = examples::parse(run, &card.examples, &lore);
    Gathered {
        collection,
        history,
        injections,
        examples,
        note,
    }
}

fn run_stages(mut run: Run) -> (Assembly, Variables) {
    let scripts = Chain::of(&mut run);
    let Gathered {
        collection,
        mut history,
        injections,
        examples,
        note,
    } = gather(&mut run, &scripts);
    let fitted = fit::fit(&mut run, &collection, &mut history, &injections, examples);
    let laid_out = layout::lay_out(&run, &collection, &fitted);
    let messages = laid_out
        .into_iter()
        .flat_map(|message| attachments::attach(&mut run, message))
        .collect();
    in_chat::run_once_more(&mut run, &injections, note.as_ref());

    caveats::report(&mut run);
    let stop_strings = stop_strings(&mut run);
    let prefill = prefill(&mut run);
    let mut body_edits = BodyEdits::default();
    if run.target.api.takes_body_edits {
        body_edits.include = run.setting(Setting::IncludeBody).to_string();
        body_edits.exclude = run.setting(Setting::ExcludeBody).to_string();
    }
    let (generation, overflow) = (run.macros.generation, fitted.overflow);
    let (ledger, diagnostics, mut variables) = run.finish();
    let accesses = std::mem::take(&mut variables.accesses);
    (
        Assembly {
            messages,
            generation,
            stop_strings,
            prefill,
            body_edits,
            overflow,
            accesses,
            ledger,
            diagnostics,
        },
        variables,
    )
}

fn stop_strings(run: &mut Run) -> Vec<String> {
    let written = if run.preset.quirks().profile_request_options {
        &run.scene.profile.stop_strings[..]
    } else {
        &[]
    };
    if !run.scene.profile.expands_stop_strings {
        return written.to_vec();
    }
    written
        .iter()
        .map(|stop| {
            run.macros
                .expand(Text::new(stop, Source::StopStrings))
                .to_string()
        })
        .collect()
}

fn prefill(run: &mut Run) -> Text {
    match run.macros.generation {
        _ if !run.target.api.takes_prefill || run.continues_by_prefill() => Text::default(),
        Generation::Quiet => Text::default(),
        Generation::Impersonate => run.setting(Setting::ImpersonationPrefill),
        _ => run.setting(Setting::Prefill),
    }
}
