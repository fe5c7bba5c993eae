//! A preset's settings, as one table that feeds the file formats, the settings form and the docs.

use std::collections::BTreeMap;
use std::fmt;

use strum::EnumIter;

use super::Provider;
use crate::javascript;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SettingType {
    Flag,
    Integer,
    Number,
    /// A single line.
    Word,
    Text,
    /// Names, which a person types with commas between them.
    List,
    Choice(&'static [&'static str]),
}

impl fmt::Display for SettingType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Flag => f.write_str("true or false"),
            Self::Integer => {
                f.write_str("a whole number, and not a negative one unless it is a seed")
            }
            Self::Number => f.write_str("a number"),
            Self::Word | Self::Text => f.write_str("text"),
            Self::List => f.write_str("a list of names"),
            Self::Choice(choices) => write!(f, "one of {choices:?}"),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum SettingValue {
    Flag(bool),
    Number(f64),
    Text(String),
    List(Vec<String>),
}

impl SettingValue {
    /// A whole number has no decimal point, as in JavaScript.
    pub fn to_json(&self) -> serde_json::Value {
        match *self {
            Self::Flag(on) => on.into(),
            Self::Number(number) if number.fract() == 0.0 && number.abs() < 9e18 => {
                (number as i64).into()
            }
            Self::Number(number) => number.into(),
            Self::Text(ref text) => text.as_str().into(),
            Self::List(ref names) => names.as_slice().into(),
        }
    }
}

impl fmt::Display for SettingValue {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Flag(on) => f.write_str(if *on { "on" } else { "off" }),
            Self::Number(number) => f.write_str(&javascript::print(*number)),
            Self::Text(text) => f.write_str(text),
            Self::List(names) => f.write_str(&names.join(", ")),
        }
    }
}

macro_rules! settings {
    ($([$table:literal] $($name:ident $key:literal $label:literal $type:expr, $help:literal;)*)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, EnumIter)]
        pub enum Setting {
            $($($name,)*)*
        }

        impl Setting {
            /// Its table and key in a TOML preset.
            pub fn key(self) -> (&'static str, &'static str) {
                match self { $($(Self::$name => ($table, $key),)*)* }
            }

            pub fn label(self) -> &'static str {
                match self { $($(Self::$name => $label,)*)* }
            }

            pub fn help(self) -> &'static str {
                match self { $($(Self::$name => $help,)*)* }
            }

            pub fn value_type(self) -> SettingType {
                use SettingType::*;
                match self { $($(Self::$name => $type,)*)* }
            }
        }
    };
}

const LEVELS: &[&str] = &["auto", "min", "low", "medium", "high", "max"];
const POST_PROCESSING: &[&str] = &[
    "",
    "merge",
    "merge_tools",
    "semi",
    "semi_tools",
    "strict",
    "strict_tools",
    "single",
];

settings! {
    ["model"]
    Provider "provider" "Provider" Word, "Whose API the request is shaped for.";
    Model "name" "Model" Word, "The model's id, sent as written.";
    Context "context" "Context size" Integer, "The window in tokens. The oldest history is cut to fit it.";
    ContextUnlocked "context_unlocked" "Unlocked context" Flag, "Lets the context size pass the model's known limit.";
    MaxOutput "max_output" "Reply limit" Integer, "Tokens set aside for the reply.";
    Temperature "temperature" "Temperature" Number, "Higher is more varied, lower more predictable.";
    TopP "top_p" "Top P" Number, "Samples only from the likeliest tokens that add up to this share.";
    TopK "top_k" "Top K" Integer, "Samples only from this many tokens.";
    MinP "min_p" "Min P" Number, "Leaves out tokens that are less likely than this share of the likeliest.";
    TopA "top_a" "Top A" Number, "Leaves out more of the unlikely tokens the surer the model is.";
    RepetitionPenalty "repetition_penalty" "Repetition penalty" Number, "Above 1, discourages tokens that have appeared.";
    FrequencyPenalty "frequency_penalty" "Frequency penalty" Number, "Discourages a token the more it has appeared.";
    PresencePenalty "presence_penalty" "Presence penalty" Number, "Discourages any token that has appeared.";
    Seed "seed" "Seed" Integer, "Asks for repeatable sampling. Below 0 it is not sent.";
    Replies "n" "Replies" Integer, "How many replies to ask for at once.";
    Stream "stream" "Streaming" Flag, "Asks for the reply piece by piece.";
    ReasoningEffort "reasoning_effort" "Reasoning effort" Choice(LEVELS), "How long a reasoning model thinks. Auto leaves it to the model.";
    ShowThoughts "show_thoughts" "Request reasoning" Flag, "Asks for the model's reasoning along with the reply.";
    Verbosity "verbosity" "Verbosity" Choice(&["auto", "low", "medium", "high"]), "How much the model says, where it has such a control.";
    WebSearch "web_search" "Web search" Flag, "Offers the provider's own search tool.";
    UseSystemPrompt "use_system_prompt" "Use system prompt" Flag, "Sends leading system messages in the system field. Anthropic and Gemini.";
    PostProcessing "post_processing" "Post-processing" Choice(POST_PROCESSING), "Merges neighbours of one role; semi and strict also force turns to alternate.";
    SendMedia "send_media" "Send inline media" Flag, "Sends the chat's images, video and audio to a model that takes them.";
    ImageQuality "image_quality" "Image quality" Choice(&["auto", "low", "high"]), "The detail asked for with each image.";
    RequestImages "request_images" "Request images" Flag, "Lets a Gemini image model answer with pictures.";
    ImageAspectRatio "image_aspect_ratio" "Image aspect ratio" Word, "The shape of requested pictures, such as 16:9.";
    ImageResolution "image_resolution" "Image resolution" Word, "The size of requested pictures, such as 2K.";
    LogitBias "logit_bias" "Logit bias" Word, "The name of a list in SillyTavern's settings.";
    FunctionCalling "function_calling" "Function calling" Flag, "Sends the tools that the preset or --tools declares.";
    IncludeBody "include_body" "Extra body keys" Text, "YAML laid over the request body. Custom provider only.";
    ExcludeBody "exclude_body" "Removed body keys" Text, "A YAML list of keys to take out of the body. Custom provider only.";
    RouteProviders "route_providers" "Model providers" List, "Who OpenRouter should ask to run the model, in order.";
    AllowFallbacks "allow_fallbacks" "Fallback providers" Flag, "Lets OpenRouter go beyond the listed model providers.";
    Quantizations "quantizations" "Quantizations" List, "The precisions at which OpenRouter may have the model run, such as fp8.";
    FallbackModels "fallback_models" "Fallback models" Flag, "Lets OpenRouter choose another model if this one fails.";
    MiddleOut "middle_out" "Middle-out" Choice(&["auto", "on", "off"]), "Lets OpenRouter cut the middle of a prompt that is too long. Auto leaves it to OpenRouter.";
    PayAsYouGo "pay_as_you_go" "Pay as you go" Flag, "Has NanoGPT charge the balance, and not the subscription.";
    Access "access" "Access" Choice(&["authenticated", "anonymous"]), "Which of Pollinations' endpoints is asked. The anonymous one takes no reasoning effort.";
    SendAttachments "send_attachments" "Send attachments" Flag, "Sends the files that prompts attach with ![[file]].";
    SendImages "send_images" "Send attached images" Flag, "Off leaves out attached images, and keeps the other files.";
    MediaRole "media_role" "Media on other roles" Choice(&["separate", "user", "keep"]), "Media outside a user message: move it to one of its own, send the whole message as the user's, or keep it there.";
    RolePreset "role_preset" "Role preset" Word, "Which role each role name is sent as: no-system, swapped, or one of the preset's own.";
    Stride "stride" "Stride" Integer, "Cuts old history in batches of this many messages, so that the cached prefix holds for many turns.";
    ResetMarker "reset_marker" "Reset marker" Word, "The last message that holds this text, and all before it, are ignored.";
    Author "author" "Story author" Word, "For the bracket line that opens a NovelAI prompt.";
    Title "title" "Story title" Word, "For the bracket line that opens a NovelAI prompt.";
    Tags "tags" "Story tags" Word, "For the bracket line that opens a NovelAI prompt.";
    Genre "genre" "Story genre" Word, "For the bracket line that opens a NovelAI prompt.";
    Stars "stars" "Story stars" Integer, "The quality to aim for, 1 to 5. NovelAI's Erato and Xialong.";
    Tier "tier" "Subscription tier" Integer, "NovelAI's tier, 1 to 3, which sets the window. 3 unless set.";
    ["utility"]
    Names "names" "Character names" Choice(&["none", "default", "completion", "content"]), "Speakers' names: never, in groups, in a name field, or before every message.";
    Squash "squash" "Squash system messages" Flag, "Joins neighbouring system messages into one.";
    NewChat "new_chat" "New chat" Text, "Sent before the history.";
    NewGroupChat "new_group_chat" "New group chat" Text, "Sent before the history of a group.";
    NewExampleChat "new_example_chat" "New example chat" Text, "Sent before each block of example dialogue.";
    GroupNudge "group_nudge" "Group nudge" Text, "Ends a group's history, to say who speaks.";
    Impersonation "impersonation" "Impersonation prompt" Text, "Sent last when the model writes as the user.";
    ContinueNudge "continue_nudge" "Continue nudge" Text, "Sent after the message that is being continued.";
    ContinuePrefill "continue_prefill" "Continue prefill" Flag, "Continues by ending on the message itself, with no nudge.";
    ContinuePostfix "continue_postfix" "Continue postfix" Text, "Goes between a message and its continuation. It is never sent.";
    SendIfEmpty "send_if_empty" "Replace empty message" Text, "Sent as the user when the history would end on the assistant.";
    Prefill "prefill" "Assistant prefill" Text, "Starts the reply for the model. Anthropic and NovelAI.";
    ImpersonationPrefill "impersonation_prefill" "Impersonation prefill" Text, "The prefill when impersonating. Anthropic and NovelAI.";
    LoreFormat "lore_format" "World Info format" Text, "Wraps lore, which takes the place of {0}.";
    ScenarioFormat "scenario_format" "Scenario format" Text, "Wraps the scenario, which takes the place of {{scenario}}.";
    PersonalityFormat "personality_format" "Personality format" Text, "Wraps the personality, which takes the place of {{personality}}.";
}

impl Setting {
    /// Whether a SillyTavern preset has a place for it.
    pub fn is_sillytaverns(self) -> bool {
        !(Self::SendAttachments..=Self::Tier).contains(&self)
    }

    /// Whether it is one of SillyTavern's utility prompts and formats.
    pub fn is_utility(self) -> bool {
        self.key().0 == "utility"
    }

    /// Whether its value may be words of a prompt or a chat.
    pub fn holds_prompt_text(self) -> bool {
        self.value_type() == SettingType::Text
            || matches!(
                self,
                Self::ResetMarker | Self::Author | Self::Title | Self::Tags | Self::Genre
            )
    }

    pub fn takes_text(self) -> bool {
        matches!(
            self.value_type(),
            SettingType::Word | SettingType::Text | SettingType::Choice(_)
        )
    }

    /// Reads a value as a person would type it. The error is the type that was expected.
    pub fn parse(self, typed: &str) -> Result<SettingValue, SettingType> {
        let expected = self.value_type();
        match expected {
            SettingType::Flag => match typed {
                "on" => Ok(SettingValue::Flag(true)),
                "off" => Ok(SettingValue::Flag(false)),
                _ => Err(expected),
            },
            SettingType::Integer | SettingType::Number => match typed.trim().parse() {
                Ok(number) if self.allows(number) => Ok(SettingValue::Number(number)),
                _ => Err(expected),
            },
            SettingType::List => {
                let names = typed.split(',').map(str::trim);
                let names = names.filter(|name| !name.is_empty());
                Ok(SettingValue::List(names.map(str::to_owned).collect()))
            }
            SettingType::Choice(choices) if !choices.contains(&typed) => Err(expected),
            SettingType::Choice(_) | SettingType::Word | SettingType::Text => {
                Ok(SettingValue::Text(typed.to_owned()))
            }
        }
    }

    fn allows(self, number: f64) -> bool {
        if self.value_type() == SettingType::Integer {
            number.fract() == 0.0 && (number >= 0.0 || self == Self::Seed)
        } else {
            number.is_finite()
        }
    }
}

/// Only what is actually set, so that a save adds nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Settings {
    pub values: BTreeMap<Setting, SettingValue>,
    /// The model for each provider, used when `Setting::Model` is not set.
    pub models: BTreeMap<Provider, String>,
}

impl Settings {
    pub fn set(&mut self, setting: Setting, value: Option<SettingValue>) {
        match value {
            Some(value) => self.values.insert(setting, value),
            None => self.values.remove(&setting),
        };
    }

    pub fn flag(&self, setting: Setting) -> bool {
        self.values.get(&setting) == Some(&SettingValue::Flag(true))
    }

    pub fn number(&self, setting: Setting) -> Option<f64> {
        match self.values.get(&setting)? {
            SettingValue::Number(number) => Some(*number),
            SettingValue::Text(text) => javascript::number(text),
            SettingValue::Flag(_) | SettingValue::List(_) => None,
        }
    }

    pub fn text(&self, setting: Setting) -> &str {
        if let Some(SettingValue::Text(text)) = self.values.get(&setting) {
            text
        } else {
            ""
        }
    }

    pub fn list(&self, setting: Setting) -> &[String] {
        if let Some(SettingValue::List(names)) = self.values.get(&setting) {
            names
        } else {
            &[]
        }
    }

    pub fn provider(&self) -> Provider {
        match self.text(Setting::Provider) {
            "" => Provider::default(),
            name => Provider::from(name),
        }
    }

    pub fn model(&self, provider: &Provider) -> &str {
        match self.text(Setting::Model) {
            "" => match self.models.get(provider) {
                Some(name) => name,
                None => "",
            },
            name => name,
        }
    }

    /// These settings, with `fallback` for whatever they lack.
    pub fn over(&self, fallback: &Settings) -> Settings {
        let mut merged = fallback.clone();
        merged.values.extend(self.values.clone());
        merged.models.extend(self.models.clone());
        merged
    }
}
