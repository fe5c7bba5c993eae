//! Reports what is in the scene and is not in the request as someone might expect.

use super::Reason;
use super::run::AssemblyRun;
use crate::model::{Diagnostic, Generation, Kind, MediaKind, ProblemCode, Setting};

/// What SillyTavern sends without turning it into JPEG first.
const PLAIN_IMAGES: [&str; 3] = ["image/png", "image/jpeg", "image/webp"];

pub fn report(run: &mut AssemblyRun) {
    for fault in &run.target.tokenizer_faults {
        run.report(Diagnostic::new(ProblemCode::BadTokenizer, fault.clone()));
    }
    if run.quirks.reports_differences {
        for difference in differences_from_tavern(run) {
            run.report(Diagnostic::new(ProblemCode::NotImitated, difference));
        }
    }

    report_unused_input(run);
    report_unused_chat(run);
    report_unused_card_trees(run);
    report_unknown_role_preset(run);
    report_unused_slots(run);
}

fn differences_from_tavern(run: &AssemblyRun) -> Vec<&'static str> {
    let chat = &run.scene.chat;
    let mut differences = Vec::new();

    if run.scene.profile.uses_old_macro_engine {
        differences.push("SillyTavern is set to its older macro engine, and macros are evaluated here as by the new one");
    }
    if chat.metadata.injects.iter().any(|inject| inject.has_filter) {
        differences
            .push("an /inject in the chat has a filter, which is not run; it is taken to pass");
    }
    if sends_unusual_image(run) {
        differences.push(
            "SillyTavern would turn an image in the chat into JPEG; it is sent as it is here",
        );
    }
    differences
}

fn sends_unusual_image(run: &AssemblyRun) -> bool {
    if !run.target.media.contains(&MediaKind::Image) {
        return false;
    }
    let messages = run.scene.chat.messages.iter();
    messages.flat_map(|message| &message.media).any(|media| {
        media.kind == MediaKind::Image
            && media.pixels.is_some()
            && !PLAIN_IMAGES.contains(&&*media.mime)
    })
}

fn report_unused_input(run: &mut AssemblyRun) {
    let has_history = run.preset.items.iter().any(|item| item.is_history());
    if !has_history
        && !run.scene.turn.input.is_empty()
        && run.scene.turn.generation != Generation::Quiet
    {
        let message = "the input is not sent, because the preset has no chat item";
        run.report(Diagnostic::new(ProblemCode::UnusedInput, message));
    }
}

fn report_unused_chat(run: &mut AssemblyRun) {
    let items = &run.preset.items;
    let is_dropped = run.ledger.chat.contains(&Reason::NoHistory);
    if !is_dropped || items.iter().any(|item| item.is_history()) {
        return;
    }

    let message = "the chat is not sent, because the preset has no chat item; add an [[item]] with \
                   kind = \"chat\", which for a folder goes in its .promptree.toml";
    let mut problems = vec![Diagnostic::new(ProblemCode::NoHistory, message)];
    run.preset.drop_silenced(&mut problems);
    for problem in problems {
        run.report(problem);
    }
}

fn report_unused_card_trees(run: &mut AssemblyRun) {
    let (preset, scene) = (run.preset, run.scene);
    let asks_for_cards = preset
        .items
        .iter()
        .any(|item| item.kind == Kind::CardPrompts);
    if asks_for_cards || run.quirks.card_overrides || preset.belongs_to_card() {
        return;
    }

    for card in scene.characters.cards.iter() {
        if scene.characters.participation(card).tree.is_some() {
            let message = format!(
                "the prompts of {} are not sent, because the preset has no card-prompts item",
                card.name
            );
            run.report(Diagnostic::new(ProblemCode::UnusedInput, message));
        }
    }
}

fn report_unknown_role_preset(run: &mut AssemblyRun) {
    let name = run.target.settings.text(Setting::RolePreset);
    if !name.is_empty() && !run.preset.has_role_preset(name) {
        let message = format!("there is no role preset \"{name}\", so roles are sent as they are");
        run.report(Diagnostic::new(ProblemCode::Unsupported, message));
    }
}

fn report_unused_slots(run: &mut AssemblyRun) {
    // A prompt file's rendering has said which of its values it does not read.
    if run.preset.prompt_file.is_some() {
        return;
    }
    for slot in run.scene.turn.slots.keys() {
        let is_declared = run
            .preset
            .items
            .iter()
            .any(|item| item.slots.contains_key(slot));
        if !is_declared {
            let message = format!("a value is set for {{{slot}}}, and no item declares that slot");
            run.report(Diagnostic::new(ProblemCode::UnusedInput, message));
        }
    }
}
