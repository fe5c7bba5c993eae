//! Names what is in the scene, and is not in the request as someone might expect.

use super::run::Run;
use crate::model::{Diagnostic, Generation, Kind, MediaKind, ProblemCode, Setting};

/// What SillyTavern sends without turning it into JPEG first.
const PLAIN_IMAGES: [&str; 3] = ["image/png", "image/jpeg", "image/webp"];

pub fn report(run: &mut Run) {
    run.target
        .tokenizer_faults
        .iter()
        .for_each(|fault| run.report(Diagnostic::new(ProblemCode::BadTokenizer, fault.clone())));
    let (preset, scene, target) = (run.preset, run.scene, run.target);
    let messages = || scene.chat.messages.iter();
    let images = || {
        messages()
            .flat_map(|message| &message.media)
            .filter(|media| media.kind == MediaKind::Image && target.media.contains(&media.kind))
    };
    let has_history = preset.items.iter().any(|item| item.is_history());
    let differences = [
        (
            scene.profile.uses_old_macro_engine,
            "SillyTavern is set to its older macro engine, and macros are evaluated here as by the new one",
        ),
        (
            target.settings.flag(Setting::FunctionCalling)
                && messages().any(|message| message.has_tool_calls),
            "SillyTavern would also send the tool calls stored in the chat; they are left out here",
        ),
        (
            scene
                .chat
                .metadata
                .injects
                .iter()
                .any(|inject| inject.has_filter),
            "an /inject in the chat has a filter, which is not run; it is taken to pass",
        ),
        (
            images().any(|image| image.pixels.is_some() && !PLAIN_IMAGES.contains(&&*image.mime)),
            "SillyTavern would turn an image in the chat into JPEG; it is sent as it is here",
        ),
    ];
    for (_, message) in differences
        .into_iter()
        .filter(|(applies, _)| *applies && preset.quirks().reports_differences)
    {
        run.report(Diagnostic::new(ProblemCode::NotImitated, message));
    }
    if !has_history && !scene.turn.input.is_empty() && scene.turn.generation != Generation::Quiet {
        run.report(Diagnostic::new(
            ProblemCode::UnusedInput,
            "the input is not sent, because the preset has no chat item",
        ));
    }
    let is_a_cards_own = preset.belongs_to_card();
    let has_card_node = preset
        .items
        .iter()
        .any(|item| item.kind == Kind::CardPrompts);
    for card in scene.characters.cards.iter().filter(|card| {
        !has_card_node
            && !preset.quirks().card_overrides
            && !is_a_cards_own
            && scene.characters.participation(card).tree.is_some()
    }) {
        let message = format!(
            "the prompts of {} are not sent, because the preset has no card-prompts item",
            card.name
        );
        run.report(Diagnostic::new(ProblemCode::UnusedInput, message));
    }
    let role_preset = target.settings.text(Setting::RolePreset);
    if !role_preset.is_empty() && !preset.has_role_preset(role_preset) {
        let message =
            format!("there is no role preset \"{role_preset}\", so roles are sent as they are");
        run.report(Diagnostic::new(ProblemCode::Unsupported, message));
    }
    for slot in scene.turn.slots.keys().filter(|slot| {
        preset
            .items
            .iter()
            .all(|item| !item.slots.contains_key(*slot))
    }) {
        run.report(Diagnostic::new(
            ProblemCode::UnusedInput,
            format!("a value is set for {{{slot}}}, and no item declares that slot"),
        ));
    }
}
