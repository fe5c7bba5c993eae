//! The request as an export for people: annotated, and with media and credentials hidden.

use std::fmt::Write;
use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde_json::{Map, Value};

use super::{Report, Section, counted};
use crate::api_keys;
use crate::assemble::{Content, Target};
use crate::model::{CardField, Item, Provider, Setting, Source, Tool};
use crate::provider::{self, ProviderRequest, RequestInput, preflight};
use crate::visible;

pub const CAUTION: &str = "it holds prompt and chat text, so read it before you share it";
const HIDDEN_MEDIA: &str = "[BASE64_HIDDEN]";
const HIDDEN: &str = "[HIDDEN]";
/// The keys of a body that hold the prompt, in the order in which a model reads them.
const PAYLOAD: [&str; 6] = [
    "system",
    "systemInstruction",
    "messages",
    "contents",
    "prompt",
    "input",
];

static DATA_URL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r";base64,[A-Za-z0-9+/]{64,}=*").expect("a valid pattern"));
static SECRET_KEY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)pass|secret|auth|proxy|header|(?:key|token|pin)$").expect("a valid pattern")
});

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
            _ => visible::json(&format!(
                "{:#}\n",
                Value::from(self.shaped(format == SnapshotFormat::JsonTools))
            ))
            .into_owned(),
        };
        let (mut masked, mut done) = (String::new(), 0);
        for key in api_keys::find(&whole) {
            masked.extend([&whole[done..key.start], HIDDEN]);
            done = key.end;
        }
        masked.push_str(&whole[done..]);
        DATA_URL
            .replace_all(&masked, format!(";base64,{HIDDEN_MEDIA}"))
            .into_owned()
    }

    /// The model, the parameters, the prompt, and then the tools if they are asked for.
    fn shaped(&self, with_tools: bool) -> Map<String, Value> {
        let target = Target {
            tools: Tool::joined(&self.preset.tools, &self.scene.turn.tools),
            ..self.target.clone()
        };
        let order = RequestInput {
            target: &target,
            ..self.request_input()
        };
        let Value::Object(mut body) = provider::body(order, &without_media(&self.request)) else {
            return Map::new();
        };
        // Extra keys are where people put what their proxy asks for, under any name.
        for key in provider::included_keys(order) {
            body.get_mut(&key)
                .into_iter()
                .for_each(|value| hide_words(&key, value));
        }
        let tools = body.shift_remove("tools").filter(|_| with_tools);
        let payload: Vec<_> = PAYLOAD
            .iter()
            .filter_map(|key| body.shift_remove_entry(*key))
            .collect();
        let mut shaped = Map::from_iter([("model".to_owned(), self.target.model.as_str().into())]);
        shaped.extend(
            body.into_iter()
                .chain(payload)
                .chain(tools.map(|tools| ("tools".to_owned(), tools))),
        );
        shaped.extend(
            self.request
                .fitting
                .iter()
                .map(|fitting| ("fitting".to_owned(), fitting.to_json())),
        );
        shaped
    }

    fn annotated(&self, file_of: &dyn Fn(&Item) -> String) -> String {
        let mut blocks = vec![
            annotation("Snapshot Info", self.info()),
            annotation("Request Config", self.configuration()),
        ];
        match self
            .request
            .fitting
            .as_ref()
            .map(|fitting| fitting.to_json())
        {
            Some(Value::Object(report)) => {
                let lines = report
                    .into_iter()
                    .map(|(key, value)| (key, value.to_string()))
                    .collect();
                let prompt = format!(
                    "=== Prompt (one text, exactly as it is sent) ===\n{}\n",
                    self.request.messages[0].leading_text()
                );
                blocks.extend([prompt, annotation("Fitting Report", lines)]);
            }
            _ => blocks.push(self.parts(file_of)),
        }
        blocks.join("\n")
    }

    fn parts(&self, file_of: &dyn Fn(&Item) -> String) -> String {
        let (mut text, mut open) = (String::new(), None);
        for section in self.sections() {
            let (heading, message) = (
                self.locator(&section, file_of),
                &self.request.messages[section.message],
            );
            if open.as_ref() != Some(&heading) {
                _ = writeln!(
                    text,
                    "{}=== {} ===",
                    if open.is_some() { "\n" } else { "" },
                    visible::line(&heading)
                );
            }
            if section.opens_message {
                _ = writeln!(text, "[{}]", visible::line(&message.heading()));
            }
            open = Some(heading);
            _ = match self.content(section.message, section.part) {
                Content::Text(words) if section.range.end < words.len() => {
                    write!(text, "{}", &words[section.range])
                }
                Content::Text(words) => writeln!(text, "{}", &words[section.range]),
                Content::Media(media, _) => {
                    writeln!(text, "{} {HIDDEN_MEDIA}", visible::line(&media.to_string()))
                }
            };
        }
        text
    }

    fn info(&self) -> Vec<(String, String)> {
        let Self {
            preset,
            scene,
            target,
            ..
        } = self;
        let cards: Vec<&str> = scene
            .characters
            .cards
            .iter()
            .map(|card| &*card.name)
            .collect();
        let lines = [
            ("preset", preset.name.clone()),
            ("provider", target.provider.to_string()),
            ("model", target.model.clone()),
            ("characters", cards.join(", ")),
            ("user", scene.user().to_owned()),
            (
                "chat",
                format!(
                    "{}, {}",
                    scene.chat.name,
                    counted(scene.chat.messages.len(), "message")
                ),
            ),
            ("type", self.assembly.generation.to_string()),
            ("tokens", self.budget_line()),
            ("seed", scene.seed.to_string()),
            (
                "captured",
                scene.now.strftime("%Y-%m-%dT%H:%M:%S%:z").to_string(),
            ),
        ];
        lines
            .into_iter()
            .filter(|(_, value)| !value.is_empty())
            .map(|(key, value)| (key.to_owned(), value))
            .collect()
    }

    fn configuration(&self) -> Vec<(String, String)> {
        let sent = self.shaped(false).into_iter().filter(|(key, _)| {
            !["model", "fitting"].contains(&key.as_str()) && !PAYLOAD.contains(&key.as_str())
        });
        let mut lines: Vec<_> = sent.map(|(key, value)| (key, value.to_string())).collect();
        let unsent = preflight::unsent(self.request_input())
            .into_iter()
            .map(|setting| {
                let state = if self.target.settings.values.contains_key(&setting) {
                    " (set, but not sent to this model)"
                } else {
                    ""
                };
                format!("{}{state}", setting.key().1)
            });
        let unsent: Vec<String> = unsent.collect();
        lines.push((
            "disabled_params".to_owned(),
            if unsent.is_empty() {
                "none".to_owned()
            } else {
                unsent.join(", ")
            },
        ));
        let declared = Tool::joined(&self.preset.tools, &self.scene.turn.tools);
        let names = declared
            .iter()
            .map(|tool| &*tool.name)
            .collect::<Vec<_>>()
            .join(", ");
        let is_on = self.target.settings.flag(Setting::FunctionCalling);
        let tools = match (&declared[..], &self.target.provider) {
            ([], _) => "not available: none is declared".to_owned(),
            _ if !self.target.tools.is_empty() => format!("available: {names}"),
            (_, provider) if is_on => format!("not available: {provider} takes none ({names})"),
            _ => format!("not available: function calling is off ({names})"),
        };
        lines.push(("tools".to_owned(), tools));
        let searches = self.target.settings.flag(Setting::WebSearch)
            && matches!(self.target.provider, Provider::Anthropic | Provider::Gemini);
        lines.extend(searches.then(|| ("web_search".to_owned(), "on".to_owned())));
        lines
    }

    /// A section's title, and where to edit it.
    fn locator(&self, section: &Section, file_of: &dyn Fn(&Item) -> String) -> String {
        let (scene, source) = (&self.scene, section.origin.source);
        let row = section.origin.item.map(|item| &self.preset.items[item]);
        let within = row
            .filter(|_| !matches!(source, Source::Item(_)))
            .map_or(String::new(), |row| format!("{}: ", row.name));
        let place = match source {
            Source::Item(index) => {
                let item = &self.preset.items[index];
                format!("{}, item {}", file_of(item), item.id)
            }
            Source::Chat(_) => {
                return format!("{within}messages (the chat \"{}\")", scene.chat.name);
            }
            Source::Card(field) if scene.chat.metadata.fields.contains_key(&field) => {
                format!("the chat \"{}\"", scene.chat.name)
            }
            Source::Card(field) if field != CardField::Persona => {
                let cards: Vec<&str> = scene
                    .characters
                    .cards
                    .iter()
                    .map(|card| &*card.key)
                    .collect();
                format!("the card {}", cards.join(" or "))
            }
            Source::Lore(index) => {
                let row = &self.assembly.ledger.lore[index];
                return format!(
                    "{within}{} (the lorebook \"{}\", entry {})",
                    row.title(),
                    row.book.name,
                    row.entry().uid
                );
            }
            Source::Inject(_) => "SillyTavern's /inject".to_owned(),
            Source::Setting(_) if !self.preset.capabilities().toml_setting_keys => {
                "the preset's settings".to_owned()
            }
            Source::Setting(setting) => {
                format!("the preset's [{}] {}", setting.key().0, setting.key().1)
            }
            // The rest say where they are set in their own description.
            _ => return format!("{within}{}", self.describe(source)),
        };
        format!("{within}{} ({place})", self.describe(source))
    }
}

fn annotation(title: &str, lines: Vec<(String, String)>) -> String {
    let lines = lines
        .iter()
        .map(|(key, value)| format!("{}\n", visible::line(&format!("{key}: {value}"))));
    format!(
        "=== {title} (annotation, NOT part of the prompt) ===\n{}",
        lines.collect::<String>()
    )
}

fn without_media(request: &ProviderRequest) -> ProviderRequest {
    let mut request = request.clone();
    for part in request
        .messages
        .iter_mut()
        .flat_map(|message| &mut message.parts)
    {
        part.signature = part.signature.take().map(|_| HIDDEN_MEDIA.to_owned());
        if let Content::Media(media, _) = &mut part.content {
            media.base64 = HIDDEN_MEDIA.into();
            media.text = media.text.take().map(|_| Arc::from(HIDDEN_MEDIA));
        }
    }
    request
}

/// Keeps numbers and switches, unless their key calls them a secret.
fn hide_words(key: &str, value: &mut Value) {
    match value {
        _ if value.is_string() || SECRET_KEY.is_match(key) => *value = HIDDEN.into(),
        Value::Array(items) => items.iter_mut().for_each(|item| hide_words("", item)),
        Value::Object(members) => members
            .iter_mut()
            .for_each(|(key, member)| hide_words(key, member)),
        _ => {}
    }
}
