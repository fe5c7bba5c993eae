//! Works out the model, its limits and the settings in force.

use super::facts::{self, Catalogue, look_up};
use super::tokenizers::{self, Tokenizers};
use crate::assemble::Target;
use crate::model::{Preset, Profile, Provider, Scene, Setting, SettingValue, Settings, compat};

fn catalogue(provider: &Provider) -> Catalogue {
    match provider {
        Provider::OpenAi => facts::OPENAI,
        Provider::Custom => facts::CUSTOM,
        Provider::Anthropic => facts::ANTHROPIC,
        Provider::Gemini => facts::GEMINI,
        Provider::DeepSeek => facts::DEEPSEEK,
        Provider::Mistral => facts::MISTRAL,
        Provider::NovelAi => facts::NOVELAI,
        Provider::Other(_) => facts::UNVERIFIED,
    }
}

/// The preset's settings over the defaults of its kind.
pub fn settings_in_force(preset: &Preset, profile: &Profile) -> Settings {
    let on = |settings: &[Setting]| {
        let values = settings
            .iter()
            .map(|&setting| (setting, SettingValue::Flag(true)))
            .collect();
        Settings {
            values,
            ..Settings::default()
        }
    };
    let defaults = if preset.quirks().default_settings {
        profile.fallback.over(&compat::default_settings())
    } else {
        on(&[
            Setting::UseSystemPrompt,
            Setting::SendMedia,
            Setting::FunctionCalling,
        ])
    };
    preset
        .settings
        .over(&defaults.over(&on(&[Setting::SendAttachments, Setting::SendImages])))
}

pub fn target(preset: &Preset, scene: &Scene) -> Target {
    let mut settings = scene
        .connection
        .settings
        .over(&settings_in_force(preset, &scene.profile));
    let provider = scene
        .connection
        .provider
        .clone()
        .unwrap_or_else(|| settings.provider());
    let model = scene
        .connection
        .model
        .clone()
        .unwrap_or_else(|| settings.model(&provider).to_owned());
    let catalogue = catalogue(&provider);

    let mut window = settings.number(Setting::Context).map(|size| size as usize);
    if preset.quirks().slider_limits {
        let limit =
            look_up(catalogue.windows, &model).filter(|_| !settings.flag(Setting::ContextUnlocked));
        window = window.map(|size| {
            size.clamp(
                facts::SMALLEST_WINDOW,
                limit.unwrap_or(facts::UNLOCKED_WINDOW),
            )
        });
        snap_to_sliders(
            &mut settings,
            look_up(catalogue.max_temperature, &model).unwrap_or(2.0),
        );
    }
    let Tokenizers {
        encoding,
        counts_exactly,
        cutting,
        cuts_exactly,
        faults,
    } = tokenizers::choose(
        &scene.connection.models,
        &provider,
        &model,
        preset.quirks().estimated_token_counts,
    );
    let mut target = Target {
        window: scene.connection.context.or(window),
        reserved: settings
            .number(Setting::MaxOutput)
            .unwrap_or(0.0)
            .min(f64::from(u32::MAX)) as usize,
        encoding,
        counts_exactly,
        cutting,
        held_cut: None,
        cuts_exactly,
        tokenizer_faults: faults,
        tariff: super::costs::tariff(&model),
        media: look_up(catalogue.media, &model)
            .filter(|_| settings.flag(Setting::SendMedia))
            .unwrap_or(&[]),
        attachable: super::media::attachable(&provider, &model),
        tools: super::tools::in_force(preset, scene, &settings),
        provider,
        model,
        settings,
    };
    if target.is_flat() {
        super::novelai::adapt(&mut target, scene, preset.quirks());
    }
    target
}

/// SillyTavern passes these values through on-screen sliders with steps of 0.01.
fn snap_to_sliders(settings: &mut Settings, max_temperature: f64) {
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
