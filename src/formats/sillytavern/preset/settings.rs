//! The keys under which a Chat Completion preset keeps its settings, old ones included.

use serde_json::Value;

use crate::formats::json::{LooseJson, Object, carry_changes, remove_key};
use crate::model::{Provider, Setting, SettingType, SettingValue, Settings};

const KEYS: [(Setting, &str); 53] = [
    (Setting::Provider, "chat_completion_source"),
    (Setting::Context, "openai_max_context"),
    (Setting::ContextUnlocked, "max_context_unlocked"),
    (Setting::MaxOutput, "openai_max_tokens"),
    (Setting::Temperature, "temperature"),
    (Setting::TopP, "top_p"),
    (Setting::TopK, "top_k"),
    (Setting::MinP, "min_p"),
    (Setting::TopA, "top_a"),
    (Setting::RepetitionPenalty, "repetition_penalty"),
    (Setting::FrequencyPenalty, "frequency_penalty"),
    (Setting::PresencePenalty, "presence_penalty"),
    (Setting::Seed, "seed"),
    (Setting::Replies, "n"),
    (Setting::Stream, "stream_openai"),
    (Setting::ReasoningEffort, "reasoning_effort"),
    (Setting::ShowThoughts, "show_thoughts"),
    (Setting::Verbosity, "verbosity"),
    (Setting::WebSearch, "enable_web_search"),
    (Setting::UseSystemPrompt, "use_sysprompt"),
    (Setting::PostProcessing, "custom_prompt_post_processing"),
    (Setting::SendMedia, "media_inlining"),
    (Setting::ImageQuality, "inline_image_quality"),
    (Setting::RequestImages, "request_images"),
    (Setting::ImageAspectRatio, "request_image_aspect_ratio"),
    (Setting::ImageResolution, "request_image_resolution"),
    (Setting::LogitBias, "bias_preset_selected"),
    (Setting::FunctionCalling, "function_calling"),
    (Setting::IncludeBody, "custom_include_body"),
    (Setting::ExcludeBody, "custom_exclude_body"),
    (Setting::RouteProviders, "openrouter_providers"),
    (Setting::AllowFallbacks, "openrouter_allow_fallbacks"),
    (Setting::Quantizations, "openrouter_quantizations"),
    (Setting::FallbackModels, "openrouter_use_fallback"),
    (Setting::MiddleOut, "openrouter_middleout"),
    (Setting::PayAsYouGo, "nanogpt_payg_override"),
    (Setting::Access, "pollinations_endpoint"),
    (Setting::Names, "names_behavior"),
    (Setting::Squash, "squash_system_messages"),
    (Setting::NewChat, "new_chat_prompt"),
    (Setting::NewGroupChat, "new_group_chat_prompt"),
    (Setting::NewExampleChat, "new_example_chat_prompt"),
    (Setting::GroupNudge, "group_nudge_prompt"),
    (Setting::Impersonation, "impersonation_prompt"),
    (Setting::ContinueNudge, "continue_nudge_prompt"),
    (Setting::ContinuePrefill, "continue_prefill"),
    (Setting::ContinuePostfix, "continue_postfix"),
    (Setting::SendIfEmpty, "send_if_empty"),
    (Setting::Prefill, "assistant_prefill"),
    (Setting::ImpersonationPrefill, "assistant_impersonation"),
    (Setting::LoreFormat, "wi_format"),
    (Setting::ScenarioFormat, "scenario_format"),
    (Setting::PersonalityFormat, "personality_format"),
];

/// What `oai_settings` calls the samplers.
const SAMPLER_KEYS: [(Setting, &str); 8] = [
    (Setting::Temperature, "temp_openai"),
    (Setting::TopP, "top_p_openai"),
    (Setting::TopK, "top_k_openai"),
    (Setting::MinP, "min_p_openai"),
    (Setting::TopA, "top_a_openai"),
    (Setting::RepetitionPenalty, "repetition_penalty_openai"),
    (Setting::FrequencyPenalty, "freq_pen_openai"),
    (Setting::PresencePenalty, "pres_pen_openai"),
];

/// Retired switches that win over their successor when they are true. `image_inlining` wins when false too.
const OLD_SWITCHES: [(Setting, &str); 6] = [
    (Setting::Names, "names_in_completion"),
    (Setting::UseSystemPrompt, "claude_use_sysprompt"),
    (Setting::UseSystemPrompt, "use_makersuite_sysprompt"),
    (Setting::SendMedia, "image_inlining"),
    (Setting::SendMedia, "video_inlining"),
    (Setting::SendMedia, "audio_inlining"),
];

/// Each with the number that SillyTavern stores for it.
const NAME_BEHAVIOURS: [(&str, i64); 4] = [
    ("none", -1),
    ("default", 0),
    ("completion", 1),
    ("content", 2),
];

const RENAMED_MODELS: [(&str, &str); 8] = [
    ("deepseek-chat", "deepseek-v4-flash"),
    ("deepseek-reasoner", "deepseek-v4-flash"),
    ("deepseek-coder", "deepseek-v4-flash"),
    ("mistral-medium", "mistral-medium-latest"),
    ("mistral-small", "mistral-small-latest"),
    ("gemini-3.1-flash-lite-preview", "gemini-3.1-flash-lite"),
    ("gemini-3.1-flash-image-preview", "gemini-3.1-flash-image"),
    ("gemini-3-pro-image-preview", "gemini-3-pro-image"),
];

/// Whether a setting is read from this key.
pub fn is_setting_key(key: &str) -> bool {
    let mut keys = KEYS.iter().chain(&SAMPLER_KEYS).chain(&OLD_SWITCHES);
    keys.any(|&(_, known)| known == key)
}

fn value_if_switched(setting: Setting) -> SettingValue {
    if setting == Setting::Names {
        SettingValue::Text("completion".to_owned())
    } else {
        SettingValue::Flag(true)
    }
}

fn read_value(setting: Setting, value: &Value) -> Option<SettingValue> {
    let is_sampler = SAMPLER_KEYS.iter().any(|&(sampler, _)| sampler == setting);
    let read = match (setting, setting.value_type()) {
        (Setting::Provider, _) => {
            SettingValue::Text(Provider::from(&*value.non_empty()?).to_string())
        }
        (Setting::Names, _) => SettingValue::Text(name_behaviour(value).to_owned()),
        (Setting::PostProcessing, _) if value == "claude" => SettingValue::Text("merge".to_owned()),
        // SillyTavern sends these three as they are written, even in quotes.
        (Setting::MaxOutput | Setting::Seed | Setting::Replies, _) if value.is_string() => {
            SettingValue::Text(value.string())
        }
        (_, SettingType::Flag) => SettingValue::Flag(value.is_truthy()),
        (_, SettingType::List) => SettingValue::List(value.strings()),
        (_, SettingType::Integer | SettingType::Number) => match value.number() {
            Some(number) => SettingValue::Number(number),
            None if is_sampler => SettingValue::Number(0.0),
            None => return None,
        },
        _ => SettingValue::Text(value.string()),
    };
    Some(read)
}

fn name_behaviour(value: &Value) -> &'static str {
    for (name, number) in NAME_BEHAVIOURS {
        if value.as_i64() == Some(number) {
            return name;
        }
    }
    "none"
}

/// The settings in a preset, or in `oai_settings`.
pub fn read_settings(file: &Value) -> Settings {
    let mut settings = Settings::default();

    // Where two keys give one setting, the later wins.
    let keys = SAMPLER_KEYS
        .into_iter()
        .chain(KEYS)
        .chain([(Setting::SendMedia, "image_inlining")]);
    for (setting, key) in keys {
        if let Some(stored) = file.get(key)
            && let Some(value) = read_value(setting, stored)
        {
            settings.values.insert(setting, value);
        }
    }
    for (setting, key) in OLD_SWITCHES {
        if file[key] == true {
            settings.values.insert(setting, value_if_switched(setting));
        }
    }

    for (key, model) in file.members() {
        let (Some(prefix), Some(model)) = (key.strip_suffix("_model"), model.as_str()) else {
            continue;
        };
        let provider = Provider::from(prefix);
        if key.starts_with(provider.tavern_model_key()) {
            let model = present_name(&provider, model).to_owned();
            settings.models.insert(provider, model);
        }
    }
    settings
}

/// The name that SillyTavern gives a model when it loads the preset.
fn present_name<'a>(provider: &Provider, model: &'a str) -> &'a str {
    for (old, new) in RENAMED_MODELS {
        if old == model && old.starts_with(provider.as_str()) {
            return new;
        }
    }
    model
}

fn written(settings: &Settings) -> Object {
    let mut members = Object::new();
    for (setting, key) in KEYS {
        if let Some(value) = written_value(settings, setting) {
            members.insert(key.to_owned(), value);
        }
    }
    for (provider, model) in &settings.models {
        let key = format!("{}_model", provider.tavern_model_key());
        members.insert(key, model.as_str().into());
    }
    members
}

fn written_value(settings: &Settings, setting: Setting) -> Option<Value> {
    let value = settings.values.get(&setting)?;
    match setting {
        Setting::Provider => Some(settings.provider().tavern_source().into()),
        Setting::Names => {
            let (_, number) = NAME_BEHAVIOURS
                .into_iter()
                .find(|(name, _)| *name == settings.text(setting))?;
            Some(number.into())
        }
        _ => Some(value.to_json()),
    }
}

pub fn write_settings(file: &mut Value, old: &Settings, new: &Settings) {
    carry_changes(file, &written(old), written(new));
    let Some(file) = file.as_object_mut() else {
        return;
    };

    // A retired switch would win over the new value, so it has to follow.
    for (setting, key) in OLD_SWITCHES {
        let value = new.values.get(&setting);
        if value == old.values.get(&setting) {
            continue;
        }

        if value.is_none() {
            file.shift_remove(key);
        } else if let Some(switch) = file.get_mut(key)
            && (*switch == true || key == "image_inlining")
        {
            *switch = (value == Some(&value_if_switched(setting))).into();
        }
    }
}

/// Takes out of `file` each setting that a TOML preset's own keys can give back exactly.
pub fn take_settings(file: &mut Value) -> Settings {
    let mut settings = Settings {
        models: Default::default(),
        ..read_settings(file)
    };
    let usual = written(&settings);

    let mut taken = Vec::new();
    for (setting, key) in KEYS {
        let is_usual = usual.get(key).is_some_and(|usual| {
            *usual == file[key] || usual.is_number() && usual.as_f64() == file[key].as_f64()
        });
        let is_valid = settings
            .values
            .get(&setting)
            .is_some_and(|value| setting.parse(&value.to_string()).as_ref() == Ok(value));
        let has_old_switch = OLD_SWITCHES
            .iter()
            .any(|&(switched, old)| switched == setting && file.get(old).is_some());

        // Extra body keys may hold a credential, and are masked under SillyTavern's key.
        if is_usual && is_valid && !has_old_switch && setting != Setting::IncludeBody {
            taken.push(key);
        } else {
            settings.values.remove(&setting);
        }
    }

    for key in taken {
        remove_key(file, key);
    }
    settings
}

/// Those of `settings` that `file` does not give.
pub fn settings_beyond(file: &Value, settings: &Settings) -> Settings {
    let given = read_settings(file);
    let mut beyond = settings.clone();
    beyond
        .values
        .retain(|setting, value| given.values.get(setting) != Some(value));
    beyond
}
