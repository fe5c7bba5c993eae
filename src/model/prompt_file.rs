//! A prompt file: one file that is one request, in a format of its own.
//!
//! As a preset it has a single item, whose text is the whole file. Its messages, inputs and settings follow from that
//! text, and are worked out for each request by `prompt_file`.

use std::fmt;
use std::sync::Arc;

use serde_json::Value;

use super::{Diagnostic, Item, Preset, Text};

/// The id of the item that holds the file's text.
pub const SOURCE_ITEM: &str = "prompt";

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum PromptFormat {
    Prompty,
    Dotprompt,
    Jinja,
    #[strum(to_string = "GitHub Models")]
    GitHub,
    /// Markdown in which `${input:name}` asks for a value.
    #[strum(to_string = "VS Code prompt")]
    VsCode,
    /// Markdown or plain text, with or without front matter.
    Markdown,
}

/// A longer ending comes before a shorter one that it ends in.
const ENDINGS: [(&str, PromptFormat); 11] = [
    (".prompty", PromptFormat::Prompty),
    (".prompt", PromptFormat::Dotprompt),
    (".prompt.yml", PromptFormat::GitHub),
    (".prompt.yaml", PromptFormat::GitHub),
    (".j2", PromptFormat::Jinja),
    (".jinja", PromptFormat::Jinja),
    (".jinja2", PromptFormat::Jinja),
    (".prompt.md", PromptFormat::VsCode),
    (".md", PromptFormat::Markdown),
    (".mdc", PromptFormat::Markdown),
    (".txt", PromptFormat::Markdown),
];

impl PromptFormat {
    /// The ending of a prompt file that this name has, whatever its case, and the format that it stands for.
    pub fn of_name(file_name: &str) -> Option<(&'static str, Self)> {
        let file_name = file_name.to_ascii_lowercase();
        ENDINGS
            .into_iter()
            .find(|(ending, _)| file_name.len() > ending.len() && file_name.ends_with(ending))
    }
}

/// What a file is, going by its name alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PromptFileRole {
    /// A request of its own.
    Prompt,
    /// A piece for other templates to include, such as `_tone.prompt` or `_base.j2`.
    Partial,
    Neither,
}

impl PromptFileRole {
    pub fn of_name(file_name: &str) -> Self {
        match PromptFormat::of_name(file_name) {
            None => Self::Neither,
            Some((_, PromptFormat::Dotprompt | PromptFormat::Jinja))
                if file_name.starts_with('_') =>
            {
                Self::Partial
            }
            Some(_) => Self::Prompt,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct PromptFile {
    pub format: PromptFormat,
    /// Every line of the file ends in CRLF, and the item's text has LF in its place.
    pub has_crlf: bool,
    pub includes: Includes,
    /// The `user.md` that goes with a `system.md` in a collection.
    pub user_file: Option<Arc<Item>>,
    /// It is there only in the preset of a report.
    pub rendered: Option<Arc<RenderedPrompt>>,
}

/// Gives a template the files that it names. Which those are is known only as it runs.
pub trait IncludeReader: Send + Sync {
    /// `None` if there is no such file. The error says why one cannot be used. A name keeps its first answer.
    fn read(&self, name: &str) -> Result<Option<Arc<str>>, String>;
}

/// The files beside a prompt file. By default there are none.
#[derive(Clone, Default)]
pub struct Includes(pub Option<Arc<dyn IncludeReader>>);

impl Includes {
    pub fn read(&self, name: &str) -> Result<Option<Arc<str>>, String> {
        match &self.0 {
            Some(reader) => reader.read(name),
            None => Ok(None),
        }
    }
}

/// They are no part of what is edited or saved, so they never make two states of a preset differ.
impl PartialEq for Includes {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl fmt::Debug for Includes {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("Includes")
    }
}

/// What a prompt file comes to with one scene's values.
#[derive(Debug, Default, PartialEq)]
pub struct RenderedPrompt {
    pub parts: Vec<RenderedPart>,
    pub inputs: Vec<PromptInput>,
    pub stop_strings: Vec<String>,
    /// How many rows of `testData` the file has.
    pub test_rows: usize,
    pub problems: Vec<Diagnostic>,
    /// Mistakes that do not change this request, which only a check lists.
    pub remarks: Vec<Diagnostic>,
    /// The template did not run, so there are no messages.
    pub is_broken: bool,
}

impl RenderedPrompt {
    /// The texts of its messages, with a blank line between them.
    pub fn joined_text(&self) -> String {
        let texts = self.parts.iter().filter_map(|part| match part {
            RenderedPart::Message { text, .. } => Some(text.as_str()),
            RenderedPart::Chat => None,
        });
        Vec::from_iter(texts).join("\n\n")
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum RenderedPart {
    Message {
        role: String,
        name: Option<String>,
        text: Text,
    },
    /// The place of the scene's chat.
    Chat,
}

impl RenderedPart {
    pub fn message(role: &str, text: Text) -> Self {
        Self::Message {
            role: role.to_owned(),
            name: None,
            text,
        }
    }
}

/// A name that the file declares, or that its template reads.
#[derive(Clone, Debug, PartialEq)]
pub struct PromptInput {
    pub name: String,
    /// The item that its tokens count towards.
    pub row: usize,
    pub value: Option<(Value, ValueSource)>,
    pub declared: Option<InputDeclaration>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct InputDeclaration {
    /// Its type, in the file's own word. It is empty if the file gives none.
    pub kind: String,
    pub description: String,
    pub is_optional: bool,
    /// The byte in the file at which it is declared.
    pub offset: usize,
}

/// Where an input's value is from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum ValueSource {
    #[strum(to_string = "set")]
    Set,
    #[strum(to_string = "--vars")]
    Vars,
    #[strum(to_string = "default")]
    Default,
    #[strum(to_string = "sample")]
    Sample,
    /// Counted from 1.
    #[strum(to_string = "row {0}")]
    TestRow(usize),
}

impl Preset {
    /// What its prompt file came to, if this is the preset of a report on one.
    pub fn rendered(&self) -> Option<&RenderedPrompt> {
        self.prompt_file.as_ref()?.rendered.as_deref()
    }
}

#[cfg(test)]
mod tests {
    use super::PromptFileRole::{self, Neither, Partial, Prompt};

    #[test]
    fn a_name_tells_a_prompt_from_a_partial() {
        for (name, role) in [
            ("SKILL.MD", Prompt),
            ("_notes.md", Prompt),
            ("greet.formal.prompt", Prompt),
            ("ask.prompt.yaml", Prompt),
            ("_tone.prompt", Partial),
            ("_base.j2", Partial),
            ("ask.yml", Neither),
            (".md", Neither),
        ] {
            assert_eq!(PromptFileRole::of_name(name), role, "{name}");
        }
    }
}
