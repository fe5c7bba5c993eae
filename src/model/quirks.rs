//! The oddities of SillyTavern that a request can imitate, and which of them are on for a preset.
//!
//! Assembly and the providers ask for a quirk by its name. They never ask where a preset came from.

use super::{Preset, PresetFormat};

/// All are off by default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Quirks {
    // Settings
    /// A setting that the preset leaves out takes the user's value in SillyTavern, else SillyTavern's default. Only
    /// an empty text switches a utility prompt off.
    pub default_settings: bool,
    /// Each provider has a model of its own, so another provider needs no other choice.
    pub model_per_provider: bool,
    /// The context size and the samplers are held to the ranges and steps of SillyTavern's sliders.
    pub slider_limits: bool,
    /// The preset's context size was chosen for another provider, so NovelAI does not use it.
    pub ignores_context_for_novelai: bool,
    /// The stop strings and the wish for logprobs in the user's SillyTavern settings apply, and so does `config.yaml`.
    pub profile_request_options: bool,
    /// The history is cut by SillyTavern's way of counting tokens, not by the request's true size.
    pub estimated_token_counts: bool,

    // Macros
    /// Text that has had a pass of macros gets another where it is placed.
    pub expands_twice: bool,
    /// Every greeting of the card is expanded, sent or not, so its macros set variables.
    pub expands_greetings: bool,
    /// The chat's first message is expanded as it was when the chat was opened.
    pub expands_opening_message: bool,

    // Prompts
    /// A card's system prompt and post-history instructions replace the preset's, and its tree is not used.
    pub card_overrides: bool,
    /// The main prompt holds its place while it is off, for the card's prompt and the Author's Note.
    pub main_keeps_its_place: bool,
    /// A prompt that is flagged as a system prompt by mistake, or that is listed twice, is dropped.
    pub drops_malformed_prompts: bool,
    /// A custom prompt with the id of one of SillyTavern's own is replaced by that.
    pub reserved_ids: bool,
    /// A marker is filled exactly once: a second one stays empty, and a missing one goes last.
    pub markers_filled_once: bool,
    /// A marker may carry text that is never sent, which is nothing to report.
    pub markers_carry_text: bool,

    // The chat
    /// "Start Reply With" and the `{{bias}}` macro begin the reply.
    pub reply_prefix: bool,
    /// What `/inject` stored in the chat is sent.
    pub chat_injects: bool,
    /// Carriage returns are removed from the chat's messages.
    pub strips_carriage_returns: bool,
    /// Of the entries of one lorebook that share a uid, each replaces the one that got in before it.
    pub one_entry_per_uid: bool,
    /// In-chat prompts are built even if no history is sent.
    pub in_chat_without_history: bool,
    /// An in-chat prompt is cut along with the history around it.
    pub cuts_in_chat_prompts: bool,
    /// The history is cut before messages are merged, so the tokens that merging saves go unused.
    pub cuts_before_merging: bool,
    /// The message being continued is set apart for a nudge even if the nudge is empty.
    pub empty_continue_nudge: bool,
    /// Examples that come last go after the message being continued and its nudge, or in their place.
    pub examples_displace_nudge: bool,
    /// Media stay in their message, even where the provider takes none from its role.
    pub media_in_any_role: bool,
    /// Squashing turns a system message with media into the text `[object Object]`.
    pub squash_flattens_media: bool,

    // The request
    /// What a model is sent follows SillyTavern's list of models, and not the catalogue.
    pub tavern_model_list: bool,
    /// The body has the fields that SillyTavern always writes, even where they are empty or say the default.
    pub sends_default_fields: bool,
    /// White space at the end of a prefill is sent, although Anthropic refuses it.
    pub keeps_trailing_space: bool,
    /// Where Gemini's turns are merged, the later text joins the first part of the earlier turn.
    pub merges_into_first_part: bool,
    /// What SillyTavern would do and promptree does not imitate is reported.
    pub reports_differences: bool,

    // The file
    /// The preset's regex scripts run only if the user has allowed them in SillyTavern.
    pub scripts_need_permission: bool,
}

impl Quirks {
    /// What `compat = "sillytavern"` switches on.
    const COMPAT: Self = Self {
        default_settings: true,
        model_per_provider: true,
        slider_limits: true,
        ignores_context_for_novelai: true,
        profile_request_options: true,
        estimated_token_counts: true,
        expands_twice: true,
        expands_greetings: true,
        expands_opening_message: true,
        card_overrides: true,
        main_keeps_its_place: true,
        drops_malformed_prompts: true,
        reserved_ids: true,
        markers_filled_once: true,
        markers_carry_text: true,
        reply_prefix: true,
        chat_injects: true,
        strips_carriage_returns: true,
        one_entry_per_uid: true,
        in_chat_without_history: true,
        cuts_in_chat_prompts: true,
        cuts_before_merging: true,
        empty_continue_nudge: true,
        examples_displace_nudge: true,
        media_in_any_role: true,
        squash_flattens_media: true,
        tavern_model_list: true,
        sends_default_fields: true,
        keeps_trailing_space: true,
        merges_into_first_part: true,
        reports_differences: true,
        scripts_need_permission: false,
    };
}

impl Preset {
    pub fn quirks(&self) -> Quirks {
        let mut quirks = if self.compat {
            Quirks::COMPAT
        } else {
            Quirks::default()
        };

        // SillyTavern keeps that permission only for the files that it can load.
        quirks.scripts_need_permission = self.format == PresetFormat::SillyTavern;
        quirks
    }
}
