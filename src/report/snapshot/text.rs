//! The snapshot as annotated text: the scene, the parameters, and each piece of the prompt with where to edit it.

use serde_json::Value;

use super::PAYLOAD;
use super::redact::HIDDEN_MEDIA;
use crate::assemble::Content;
use crate::model::{CardField, Item, Setting, Source, Tool};
use crate::provider::preflight;
use crate::report::{Report, Section, counted};
use crate::visible;

impl Report {
    pub(super) fn annotated(&self, file_of: &dyn Fn(&Item) -> String) -> String {
        let mut blocks = vec![
            annotation("Snapshot Info", self.info()),
            annotation("Request Config", self.configuration()),
        ];

        let fitting = self.request.fitting.as_ref();
        if let Some(Value::Object(report)) = fitting.map(|fitting| fitting.to_json()) {
            let prompt = self.request.messages[0].leading_text();
            blocks.push(format!(
                "=== Prompt (one text, exactly as it is sent) ===\n{prompt}\n"
            ));
            let lines = report
                .into_iter()
                .map(|(key, value)| (key, value.to_string()));
            blocks.push(annotation("Fitting Report", lines.collect()));
        } else {
            blocks.push(self.sections_text(file_of));
        }
        blocks.join("\n")
    }

    /// The request's text, under a heading for each source.
    fn sections_text(&self, file_of: &dyn Fn(&Item) -> String) -> String {
        let mut text = String::new();
        let mut last_heading = None;
        for section in self.sections() {
            let heading = self.section_heading(&section, file_of);
            if last_heading.as_ref() != Some(&heading) {
                if last_heading.is_some() {
                    text.push('\n');
                }
                text += &format!("=== {} ===\n", visible::line(&heading));
            }
            last_heading = Some(heading);

            if section.opens_message {
                let message = &self.request.messages[section.message];
                text += &format!("[{}]\n", visible::line(&message.heading()));
            }
            if let Some(tool) = self.tool_link(section.message, section.part) {
                text += &format!("({})\n", visible::line(&tool.to_string()));
            }
            match self.content(section.message, section.part) {
                Content::Text(words) => {
                    text += &words[section.range.clone()];
                    if section.range.end == words.len() {
                        text.push('\n');
                    }
                }
                Content::Media(media, _) => {
                    text += &format!("{} {HIDDEN_MEDIA}\n", visible::line(&media.to_string()));
                }
            }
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
        let mut lines = Vec::new();
        for (key, value) in self.redacted_body(false) {
            if key != "model" && key != "fitting" && !PAYLOAD.contains(&key.as_str()) {
                lines.push((key, value.to_string()));
            }
        }
        lines.push(("disabled_params".to_owned(), self.unsent_parameters()));
        lines.push(("tools".to_owned(), self.tool_availability()));

        let searches =
            self.target.settings.flag(Setting::WebSearch) && self.target.api.has_web_search;
        if searches {
            lines.push(("web_search".to_owned(), "on".to_owned()));
        }
        lines
    }

    fn unsent_parameters(&self) -> String {
        let mut names = Vec::new();
        for setting in preflight::unsent(self.request_input()) {
            // Few providers take these, so they are named only if the preset itself sets them.
            let is_rare = matches!(
                setting,
                Setting::MinP | Setting::TopA | Setting::RepetitionPenalty
            );
            if is_rare && !self.preset.settings.values.contains_key(&setting) {
                continue;
            }

            let (_, key) = setting.key();
            if self.target.settings.values.contains_key(&setting) {
                names.push(format!("{key} (set, but not sent to this model)"));
            } else {
                names.push(key.to_owned());
            }
        }

        if names.is_empty() {
            return "none".to_owned();
        }
        names.join(", ")
    }

    fn tool_availability(&self) -> String {
        let declared = Tool::joined(&self.preset.tools, &self.scene.turn.tools);
        let names = declared
            .iter()
            .map(|tool| &*tool.name)
            .collect::<Vec<_>>()
            .join(", ");

        if declared.is_empty() {
            "not available: none is declared".to_owned()
        } else if !self.target.tools.is_empty() {
            format!("available: {names}")
        } else if self.target.settings.flag(Setting::FunctionCalling) {
            format!(
                "not available: {} takes none ({names})",
                self.target.provider
            )
        } else {
            format!("not available: function calling is off ({names})")
        }
    }

    /// A section's title, and where to edit it.
    fn section_heading(&self, section: &Section, file_of: &dyn Fn(&Item) -> String) -> String {
        let scene = &self.scene;
        let source = section.origin.source;
        let within = match section.origin.item {
            Some(item) if !matches!(source, Source::Item(_)) => {
                format!("{}: ", self.preset.items[item].name)
            }
            _ => String::new(),
        };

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
    let mut text = format!("=== {title} (annotation, NOT part of the prompt) ===\n");
    for (key, value) in lines {
        text += &visible::line(&format!("{key}: {value}"));
        text.push('\n');
    }
    text
}
