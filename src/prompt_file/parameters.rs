//! The model and its parameters, as the formats spell them.

use serde_json::{Value, json};

use super::header::{FileHeader, listed, members, words};
use super::rendering::{Rendering, SourcePlace};
use crate::model::{ProblemCode, Provider, Setting, SettingValue, Tool};

/// Each key in lower case and without underscores, so that `max_tokens` and `maxTokens` are one.
const PARAMETERS: [(&str, Setting); 14] = [
    ("temperature", Setting::Temperature),
    ("topp", Setting::TopP),
    ("topk", Setting::TopK),
    ("maxtokens", Setting::MaxOutput),
    ("maxoutputtokens", Setting::MaxOutput),
    ("maxcompletiontokens", Setting::MaxOutput),
    ("frequencypenalty", Setting::FrequencyPenalty),
    ("presencepenalty", Setting::PresencePenalty),
    ("seed", Setting::Seed),
    ("n", Setting::Replies),
    ("candidatecount", Setting::Replies),
    ("stream", Setting::Stream),
    ("reasoningeffort", Setting::ReasoningEffort),
    ("verbosity", Setting::Verbosity),
];

pub fn setting_named(key: &str) -> Option<Setting> {
    let key = key.replace('_', "").to_ascii_lowercase();
    let (_, setting) = PARAMETERS.iter().find(|(known, _)| *known == key)?;
    Some(*setting)
}

impl Rendering<'_> {
    /// A name such as `googleai/gemini-2.5-flash` gives the provider too.
    pub fn set_model(&mut self, name: &str) {
        let name = match name.split_once('/') {
            Some((provider, model)) if self.set_provider(provider) => model,
            _ => name,
        };
        if !name.is_empty() {
            let name = SettingValue::Text(name.to_owned());
            self.settings.set(Setting::Model, Some(name));
        }
    }

    /// Returns whether the name is one that is known.
    pub fn set_provider(&mut self, name: &str) -> bool {
        let Some(provider) = Provider::in_prompt_file(name) else {
            return false;
        };
        let provider = SettingValue::Text(provider.to_string());
        self.settings.set(Setting::Provider, Some(provider));
        true
    }

    /// Takes a map of parameters, which stands in the header under the key `section`.
    pub fn set_parameters(&mut self, parameters: &Value, header: &FileHeader, section: &str) {
        for (key, value) in members(parameters).filter(|(_, value)| !value.is_null()) {
            let place = header.place(&[section, key]);
            match (key.as_str(), setting_named(key)) {
                (_, Some(setting)) => self.set_parameter(setting, key, value, &place),
                ("stop" | "stopSequences" | "stop_sequences", _) => self.set_stop_strings(value),
                ("tools", _) => self.add_openai_tools(value),
                ("additionalProperties", _) => self.set_parameters(value, header, key),
                _ => self.report_unsent(&format!("\"{key}\""), &place),
            }
        }
    }

    pub fn set_parameter(&mut self, setting: Setting, key: &str, value: &Value, at: &SourcePlace) {
        let typed = match value {
            Value::String(text) if text == "minimal" => "min".to_owned(),
            Value::String(text) => text.clone(),
            Value::Bool(on) => SettingValue::Flag(*on).to_string(),
            other => other.to_string(),
        };

        match setting.parse(&typed) {
            Ok(value) => self.settings.set(setting, Some(value)),
            Err(expected) => {
                let message = format!("\"{key}\" is not sent: it must be {expected}");
                self.report(ProblemCode::Unsupported, at, message);
            }
        }
    }

    /// Says that the file's library would put something in the request that is not in ours.
    pub fn report_unsent(&mut self, what: &str, place: &SourcePlace) {
        let message = format!("{what} is left out of the request here, and is not counted");
        self.report(ProblemCode::Unsupported, place, message);
    }

    fn set_stop_strings(&mut self, stops: &Value) {
        let texts = listed(stops)
            .iter()
            .chain([stops])
            .filter_map(Value::as_str);
        self.output.stop_strings = texts.map(str::to_owned).collect();
    }

    fn add_openai_tools(&mut self, tools: &Value) {
        for tool in listed(tools) {
            let function = tool.get("function").unwrap_or(tool);
            self.add_tool(function, function["parameters"].clone());
        }
    }

    /// `tool` has the name and the description, and `schema` is a JSON Schema.
    pub fn add_tool(&mut self, tool: &Value, schema: Value) {
        self.tools.push(Tool {
            name: words(&tool["name"]).to_owned(),
            description: tool["description"].as_str().map(str::to_owned),
            parameters: match schema {
                Value::Object(_) => schema,
                _ => json!({ "type": "object", "properties": {} }),
            },
            strict: tool["strict"].as_bool(),
        });
    }
}
