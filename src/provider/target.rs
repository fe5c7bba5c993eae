//! Works out what assembly is to aim at: the provider and model, their limits, and the settings in force.

use std::sync::Arc;

use super::facts::look_up;
use super::spec::{Listed, ProviderSpec, TavernSource};
use super::table::{PROVIDERS, spec_of};
use super::{catalogue, costs, framing, reshape, tavern_gaps, tokenizers};
use crate::assemble::Target;
use crate::model::{
    MediaKind, ModelFacts, Preset, Profile, Provider, Scene, Setting, SettingValue, Settings, Tool,
    compat,
};

/// The ends of SillyTavern's sliders, where the model sets no other.
const SMALLEST_WINDOW: usize = 512;
const UNLOCKED_WINDOW: usize = 2_000_000;
const MAX_TEMPERATURE: f64 = 2.0;

pub fn target(preset: &Preset, scene: &Scene) -> Target {
    let mut settings = scene
        .connection
        .settings
        .over(&settings_in_force(preset, &scene.profile));
    let provider = match &scene.connection.provider {
        Some(provider) => provider.clone(),
        None => settings.provider(),
    };
    let model = match &scene.connection.model {
        Some(model) => model.clone(),
        None => settings.model(&provider).to_owned(),
    };
    let spec = spec_of(&provider);
    let (facts, listing) = catalogue::look_up(&scene.connection.models, &provider, &model);

    let mut window = settings.number(Setting::Context).map(|size| size as usize);
    if preset.quirks().slider_limits {
        let largest = largest_window(&spec.tavern, &model, &settings);
        window = window.map(|size| size.clamp(SMALLEST_WINDOW, largest));
        snap_to_sliders(&spec.tavern, &model, &mut settings);
    }
    let reply_limit = settings.number(Setting::MaxOutput).unwrap_or(0.0);

    let media = if settings.flag(Setting::SendMedia) {
        chat_media(spec, preset, &model, &facts)
    } else {
        Vec::new()
    };
    let tools = if settings.flag(Setting::FunctionCalling) {
        Tool::joined(&preset.tools, &scene.turn.tools)
    } else {
        Arc::default()
    };
    let sends_tool_calls = settings.flag(Setting::FunctionCalling)
        && spec.takes_tool_calls
        && !tavern_gaps::withholds(spec, preset, Listed::ToolCalls)
        && reshape::keeps_tool_calls(&settings);
    let cuts_as_tavern = preset.quirks().estimated_token_counts;
    let tokenizers = tokenizers::choose(
        &scene.connection.models,
        spec,
        &model,
        &facts,
        cuts_as_tavern,
    );

    let mut target = Target {
        api: spec.shape.features(),
        window: scene.connection.context.or(window),
        reserved: reply_limit.min(f64::from(u32::MAX)) as usize,
        encoding: tokenizers.encoding,
        counts_exactly: tokenizers.counts_exactly,
        margin: tokenizers.margin,
        framing: framing::framing(tokenizers.encoding, &model, &facts),
        cutting: tokenizers.cutting,
        held_cut: None,
        cuts_exactly: tokenizers.cuts_exactly,
        tokenizer_faults: tokenizers.faults,
        costs: costs::token_costs(&model),
        media,
        attachable: look_up(spec.attachable, &model).unwrap_or(&[]),
        tools,
        sends_tool_calls,
        provider,
        model,
        facts,
        listing,
        settings,
    };
    if tavern_gaps::hides_tokenizer(spec, preset, &target.model) {
        target.cuts_exactly = false;
    }
    spec.shape.adapt_target(&mut target, scene, preset.quirks());
    target
}

/// The kinds of media in a chat that the model is sent while that is switched on.
pub(super) fn chat_media(
    spec: &ProviderSpec,
    preset: &Preset,
    model: &str,
    facts: &ModelFacts,
) -> Vec<MediaKind> {
    if let Some(kinds) = &facts.media
        && !preset.quirks().tavern_model_list
    {
        return kinds.clone();
    }
    if tavern_gaps::withholds(spec, preset, Listed::Images) {
        return Vec::new();
    }
    let table = match spec.tavern.media {
        Some(table) if preset.quirks().default_settings => table,
        _ => spec.chat_media,
    };
    look_up(table, model).unwrap_or_default().to_vec()
}

/// The preset's settings over the defaults of its kind.
pub fn settings_in_force(preset: &Preset, profile: &Profile) -> Settings {
    let defaults = if preset.quirks().default_settings {
        profile.fallback.over(&tavern_defaults())
    } else {
        switched_on(&[
            Setting::UseSystemPrompt,
            Setting::SendMedia,
            Setting::FunctionCalling,
        ])
    };
    let defaults = defaults.over(&switched_on(&[
        Setting::SendAttachments,
        Setting::SendImages,
    ]));
    preset.settings.over(&defaults)
}

fn tavern_defaults() -> Settings {
    let mut settings = compat::default_settings();
    for spec in PROVIDERS {
        if let Some(model) = spec.tavern.default_model {
            let provider = Provider::from(spec.name);
            settings.models.insert(provider, model.to_owned());
        }
    }
    settings
}

fn switched_on(flags: &[Setting]) -> Settings {
    let mut settings = Settings::default();
    for &flag in flags {
        settings.set(flag, Some(SettingValue::Flag(true)));
    }
    settings
}

fn largest_window(source: &TavernSource, model: &str, settings: &Settings) -> usize {
    match look_up(source.windows, model) {
        Some(window) if !settings.flag(Setting::ContextUnlocked) => window,
        _ => UNLOCKED_WINDOW,
    }
}

/// SillyTavern passes these values through on-screen sliders with steps of 0.01.
fn snap_to_sliders(source: &TavernSource, model: &str, settings: &mut Settings) {
    let max_temperature = look_up(source.max_temperature, model).unwrap_or(MAX_TEMPERATURE);
    let ranges = [
        (Setting::Temperature, 0.0, max_temperature),
        (Setting::FrequencyPenalty, -2.0, 2.0),
        (Setting::PresencePenalty, -2.0, 2.0),
    ];

    for (setting, min, max) in ranges {
        // A browser rounds the decimal as written, so 1.005 must go up although its float lies just below.
        let snapped = settings
            .number(setting)
            .map(|value| (value.clamp(min, max) * 100.0 + 1e-9).round() / 100.0);
        settings.set(setting, snapped.map(SettingValue::Number));
    }
}
