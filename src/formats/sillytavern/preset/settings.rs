//! The keys under which a Chat Completion preset keeps its settings, old ones included.

use serde_json::Value;

use crate::formats::json::{Loose, Object, carry_changes};
use crate::model::{Provider, Setting, SettingType, SettingValue, Settings};

const KEYS: [(Setting, &str); 43] = [
    (Setting::Provider, "chat_completion_source"),
    (Setting::Context, "openai_max_context"),
    (Setting::ContextUnlocked, "max_context_unlocked"),
    (Setting::MaxOutput, "openai_max_tokens"),
    (Setting::Temperature, "temperature"),
    (Setting::TopP, "top_p"),
    (Setting::TopK, "top_k"),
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
const SAMPLER_KEYS: [(Setting, &str); 5] = [
    (Setting::Temperature, "temp_openai"),
    (Setting::TopP, "top_p_openai"),
    (Setting::TopK, "top_k_openai"),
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

/// From -1 up.
const NAME_BEHAVIOURS: [&str; 4] = ["none", "default", "completion", "content"];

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

/// Its name as a source, and what its model key starts with.
fn spelling(provider: &Provider) -> [String; 2] {
    match provider {
        Provider::Anthropic => ["claude"; 2].map(str::to_owned),
        Provider::Gemini => ["makersuite", "google"].map(str::to_owned),
        Provider::Mistral => ["mistralai"; 2].map(str::to_owned),
        other => [other.to_string(), other.to_string()],
    }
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
    Some(match (setting, setting.value_type()) {
        (Setting::Provider, _) => {
            SettingValue::Text(Provider::from(&*value.non_empty()?).to_string())
        }
        (Setting::Names, _) => {
            let behaviour = value.as_i64().and_then(|number| {
                NAME_BEHAVIOURS.get(usize::try_from(number.saturating_add(1)).ok()?)
            });
            SettingValue::Text((*behaviour.unwrap_or(&"none")).to_owned())
        }
        (Setting::PostProcessing, _) if value == "claude" => SettingValue::Text("merge".to_owned()),
        // SillyTavern sends these three as they are written, even in quotes.
        (Setting::MaxOutput | Setting::Seed | Setting::Replies, _) if value.is_string() => {
            SettingValue::Text(value.string())
        }
        (_, SettingType::Flag) => SettingValue::Flag(value.is_truthy()),
        (_, SettingType::Integer | SettingType::Number) => {
            SettingValue::Number(value.number().or(is_sampler.then_some(0.0))?)
        }
        _ => SettingValue::Text(value.string()),
    })
}

/// From a preset, or from `oai_settings`.
pub fn read_settings(file: &Value) -> Settings {
    let read =
        |&(setting, key): &(Setting, &str)| Some((setting, read_value(setting, file.get(key)?)?));
    let mut settings = Settings {
        values: SAMPLER_KEYS.iter().chain(&KEYS).filter_map(read).collect(),
        ..Settings::default()
    };
    settings
        .values
        .extend(read(&(Setting::SendMedia, "image_inlining")));
    settings.values.extend(
        OLD_SWITCHES
            .iter()
            .filter(|(_, key)| file[key] == true)
            .map(|&(setting, _)| (setting, value_if_switched(setting))),
    );
    for (key, model) in file.members() {
        let Some((provider, model)) = key
            .strip_suffix("_model")
            .map(Provider::from)
            .zip(model.as_str())
        else {
            continue;
        };
        let is_own = |old: &str| old.starts_with(&provider.to_string());
        let model = RENAMED_MODELS
            .iter()
            .find(|(old, _)| *old == model && is_own(old))
            .map_or(model, |(_, new)| new);
        if key.starts_with(&spelling(&provider)[1]) {
            settings.models.insert(provider, model.to_owned());
        }
    }
    settings
}

fn written(settings: &Settings) -> Object {
    let member = |&(setting, key): &(Setting, &str)| {
        let value = match (setting, settings.values.get(&setting)?) {
            (Setting::Provider, _) => spelling(&settings.provider())[0].as_str().into(),
            (Setting::Names, _) => (NAME_BEHAVIOURS
                .iter()
                .position(|name| *name == settings.text(setting))?
                as i64
                - 1)
            .into(),
            (_, value) => value.to_json(),
        };
        Some((key.to_owned(), value))
    };
    let models = settings.models.iter().map(|(provider, model)| {
        (
            format!("{}_model", spelling(provider)[1]),
            model.as_str().into(),
        )
    });
    KEYS.iter().filter_map(member).chain(models).collect()
}

pub fn write_settings(file: &mut Value, old: &Settings, new: &Settings) {
    carry_changes(file, &written(old), written(new));
    let Some(file) = file.as_object_mut() else {
        return;
    };
    for (setting, key) in OLD_SWITCHES
        .into_iter()
        .filter(|(setting, _)| old.values.get(setting) != new.values.get(setting))
    {
        let is_on = new.values.get(&setting) == Some(&value_if_switched(setting));
        if !new.values.contains_key(&setting) {
            file.shift_remove(key);
        } else if let Some(switch) = file
            .get_mut(key)
            .filter(|switch| **switch == true || key == "image_inlining")
        {
            *switch = is_on.into();
        }
    }
}

/// Takes out of `file` each setting that a TOML preset's own keys can give back exactly.
pub fn take_settings(file: &mut Value) -> Settings {
    let mut settings = Settings {
        models: Default::default(),
        ..read_settings(file)
    };
    let (usual, mut taken) = (written(&settings), Vec::new());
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
    file.as_object_mut()
        .into_iter()
        .for_each(|file| file.retain(|key, _| !taken.contains(&key.as_str())));
    settings
}

/// Those of `settings` that `file` does not give.
pub fn settings_beyond(file: &Value, settings: &Settings) -> Settings {
    let (given, mut beyond) = (read_settings(file), settings.clone());
    beyond
        .values
        .retain(|setting, value| given.values.get(setting) != Some(value));
    beyond
}
