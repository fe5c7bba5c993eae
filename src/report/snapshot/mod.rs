//! The request as an export for people: annotated, and with media and credentials hidden.

mod redact;
mod text;

use serde_json::{Map, Value};

use super::Report;
use crate::assemble::Target;
use crate::model::{Item, Tool};
use crate::provider::{self, RequestInput};
use crate::visible;
use redact::{hide_secrets, hide_strings, without_media};

pub const CAUTION: &str = "it holds prompt and chat text, so read it before you share it";
/// The keys of a body that hold the prompt, in the order in which a model reads them.
const PAYLOAD: [&str; 6] = [
    "system",
    "systemInstruction",
    "messages",
    "contents",
    "prompt",
    "input",
];

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    strum::Display,
    strum::EnumIter,
    strum::EnumString,
    strum::VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
pub enum SnapshotFormat {
    #[default]
    Text,
    Json,
    JsonTools,
}

impl Report {
    /// `file_of` names the file in which an item is edited.
    pub fn snapshot(&self, format: SnapshotFormat, file_of: &dyn Fn(&Item) -> String) -> String {
        let whole = match format {
            SnapshotFormat::Text => self.annotated(file_of),
            SnapshotFormat::Json | SnapshotFormat::JsonTools => {
                let body = Value::from(self.redacted_body(format == SnapshotFormat::JsonTools));
                visible::json(&format!("{body:#}\n")).into_owned()
            }
        };
        hide_secrets(&whole)
    }

    /// The body in the order for reading: the model, the parameters, the prompt, and the tools if they are asked for.
    fn redacted_body(&self, with_tools: bool) -> Map<String, Value> {
        let target = Target {
            tools: Tool::joined(&self.preset.tools, &self.scene.turn.tools),
            ..self.target.clone()
        };
        let input = RequestInput {
            target: &target,
            ..self.request_input()
        };
        let Value::Object(mut body) = provider::body(input, &without_media(&self.request)) else {
            return Map::new();
        };

        // Extra keys are where people put what their proxy asks for, under any name.
        for key in provider::included_keys(input) {
            if let Some(value) = body.get_mut(&key) {
                hide_strings(&key, value);
            }
        }

        let tools = body.shift_remove("tools");
        let mut payload = Vec::new();
        for key in PAYLOAD {
            payload.extend(body.shift_remove_entry(key));
        }

        let mut ordered = Map::new();
        ordered.insert("model".to_owned(), self.target.model.as_str().into());
        ordered.extend(body);
        ordered.extend(payload);
        if with_tools && let Some(tools) = tools {
            ordered.insert("tools".to_owned(), tools);
        }
        if let Some(fitting) = &self.request.fitting {
            ordered.insert("fitting".to_owned(), fitting.to_json());
        }
        ordered
    }
}
