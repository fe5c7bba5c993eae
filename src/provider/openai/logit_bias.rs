//! The `logit_bias` key, from one of the named lists in SillyTavern's settings.

use serde_json::Value;

use crate::model::{Diagnostic, ProblemCode, Setting, SettingValue};
use crate::provider::RequestInput;
use crate::provider::json::JsonObject;

/// The bias for each token id. An estimated tokenizer would bias the wrong tokens, so it gives nothing.
pub fn value(input: RequestInput) -> Option<Value> {
    let name = input.target.settings.text(Setting::LogitBias);
    let list = input.scene.profile.logit_biases.get(name)?;
    if list.is_empty() || !input.target.cuts_exactly {
        return None;
    }

    let mut biases = JsonObject::new();
    for (text, bias) in list {
        // A text in square brackets is a list of token ids.
        let ids = match serde_json::from_str(text) {
            Ok(ids) => ids,
            Err(_) => input.target.cutting.encoding.ids(text),
        };
        for id in ids {
            biases.insert(id.to_string(), SettingValue::Number(*bias).to_json());
        }
    }
    Some(Value::Object(biases))
}

/// Why a list that the preset names is not sent.
pub fn problem(input: RequestInput) -> Option<Diagnostic> {
    let name = input.target.settings.text(Setting::LogitBias);
    let cause = match input.scene.profile.logit_biases.get(name) {
        None if !matches!(name, "" | "Default (none)") => {
            "there is no such list in the --tavern settings"
        }
        Some(list) if !list.is_empty() && !input.target.cuts_exactly => {
            "it needs the model's tokenizer"
        }
        _ => return None,
    };
    let message = format!("the logit bias \"{name}\" is left out: {cause}");
    Some(Diagnostic::new(ProblemCode::NotImitated, message))
}
