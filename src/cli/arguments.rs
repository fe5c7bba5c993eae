//! The command line.

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::Failure;
use crate::model::{
    Connection, Generation, PrivacyRules, Provider, Scene, Setting, SettingValue, TurnInput,
};
use crate::store::{Config, Folders, SceneFiles, Selection, is_standard_input};
use crate::template::parse_time;

const EXAMPLES: &str = "\
Examples:
  promptree                                                 open the starter preset
  promptree Preset.json --card Mira.png --chat chat.jsonl   open a SillyTavern preset
  promptree render Preset.json --format json                print the request body
  promptree prompt show coding-agent run --expand --set request='Fix the build'

Exit status: 0 done; 1 the input fails what was asked; 2 bad usage, or a file that cannot be read.";

/// A prompt manager for the terminal: a preset as a tree, an editor, and the exact request it makes.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES, override_usage = "promptree [PRESET] [OPTIONS]\n       promptree <COMMAND> PRESET [OPTIONS]")]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// The preset to open in the app: a file, a folder of markdown, or a name [default: starter]
    pub preset: Option<String>,
    #[command(flatten)]
    pub options: Options,
}

#[derive(Subcommand)]
pub enum Command {
    /// Print the request
    Render {
        /// A file, a folder of markdown, or a name [default: the chat's pinned one, or the one named like the card]
        preset: Option<String>,
        #[arg(long, value_enum, default_value_t)]
        format: Format,
        /// Print it again whenever a file changes it
        #[arg(long)]
        watch: bool,
    },
    /// List every item with its tokens, or the reason it is not sent
    Tree {
        /// A file, a folder of markdown, or a name [default: the chat's pinned one, or the one named like the card]
        preset: Option<String>,
        #[arg(long)]
        json: bool,
    },
    /// Show where the tokens go, and guard their number
    Budget(super::budget::Arguments),
    /// Show or override one prompt's text
    #[command(subcommand)]
    Prompt(PromptCommand),
    /// Export the request for people: annotated, with media and credentials hidden
    Snapshot(super::snapshot::Arguments),
    /// Show where the prefix that a provider can cache ends, and why
    Cache(super::cache::Arguments),
    /// Find a preset's mistakes
    Check(super::check::Arguments),
    /// List who sets and reads each variable, or rename one
    Variables(super::variables::Arguments),
    /// Compare two presets, item by item
    Diff(super::diff::Arguments),
    /// Carry your changes over to the author's next version
    Upgrade(super::upgrade::Arguments),
    /// Convert, list, branch, rename and pin chats, and see who replies in a group
    #[command(subcommand)]
    Chat(super::chat::Command),
    /// Show or change a character card's fields
    #[command(subcommand)]
    Card(super::cast::CardCommand),
    /// Show or change a group
    #[command(subcommand)]
    Group(super::cast::GroupCommand),
    /// List, add, export, rename and remove the presets that go by name
    #[command(subcommand)]
    Library(super::library::Command),
    /// Write a preset as another kind of file, and list what that cannot hold
    Convert(super::convert::Arguments),
    /// Switch items on in the preset's file
    Enable {
        preset: String,
        /// Ids, or names that only one item has
        #[arg(required = true, value_name = "ITEM")]
        items: Vec<String>,
    },
    /// Switch items off in the preset's file
    Disable {
        preset: String,
        /// Ids, or names that only one item has
        #[arg(required = true, value_name = "ITEM")]
        items: Vec<String>,
    },
    /// Print a script that completes commands and flags in your shell
    Completions { shell: clap_complete::Shell },
    /// Print the manual page, as roff
    Man {
        /// The command whose page is wanted, as in: chat convert
        command: Vec<String>,
    },
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum Format {
    /// The messages, for reading
    #[default]
    Text,
    /// The provider's request body, ready to send
    Json,
}

#[derive(Args)]
pub struct PromptName {
    /// A file, a folder of markdown, or a name
    pub preset: String,
    /// An id, or a name that only one item has
    pub item: String,
}

#[derive(Subcommand)]
pub enum PromptCommand {
    /// Print the text in force
    Show {
        #[command(flatten)]
        name: PromptName,
        /// Fill in slots and macros
        #[arg(long)]
        expand: bool,
    },
    /// Save standard input as its override
    Set(PromptName),
    /// Remove its override
    Reset(PromptName),
    /// Edit its override in $VISUAL or $EDITOR
    Edit(PromptName),
}

#[derive(Args)]
#[command(next_help_heading = "Scene")]
pub struct Options {
    /// Which prompt manager of a TavernAI pack; on a character card, `card` opens its own prompts
    #[arg(long, global = true, value_name = "NAME")]
    manager: Option<String>,
    /// A SillyTavern install or user folder; lets the other flags take names
    #[arg(long, global = true, value_name = "DIR")]
    tavern: Option<PathBuf>,
    /// Ignore `tavern` in the config
    #[arg(long, global = true, conflicts_with = "tavern")]
    no_tavern: bool,
    /// A character card, as PNG, JSON or CHARX; several make a group
    #[arg(long, global = true, value_name = "FILE")]
    card: Vec<PathBuf>,
    /// Leave a card's prompts out of card-prompts items
    #[arg(long, global = true, value_name = "NAME")]
    out_of_context: Vec<String>,
    /// A SillyTavern group
    #[arg(long, global = true, value_name = "FILE")]
    group: Option<PathBuf>,
    /// Who in the group answers [default: as the group's reply strategy has it]
    #[arg(long, global = true, value_name = "NAME")]
    speaker: Option<String>,
    /// A SillyTavern chat, another program's, or a JSON list of {role, content}
    #[arg(long, global = true, value_name = "FILE")]
    chat: Option<PathBuf>,
    /// A further lorebook
    #[arg(long, global = true, value_name = "FILE")]
    lorebook: Vec<PathBuf>,
    /// Tool definitions, in OpenAI's or MCP's JSON
    #[arg(long, global = true, value_name = "FILE")]
    tools: Vec<PathBuf>,
    /// One of the --tavern folder's personas
    #[arg(long, global = true, value_name = "NAME")]
    persona: Option<String>,
    /// The user's name
    #[arg(long, global = true, value_name = "NAME")]
    user: Option<String>,
    /// The generation type
    #[arg(long = "type", global = true, value_name = "TYPE", value_parser = generation_parser())]
    generation: Option<Generation>,
    /// The text in the send box; for --type quiet, the quiet prompt
    #[arg(long, global = true, value_name = "TEXT", allow_hyphen_values = true)]
    input: Option<String>,
    /// A slot's value; @FILE reads a file, and @@ is a plain @
    #[arg(long, global = true, value_name = "SLOT=VALUE", value_parser = slot_value)]
    set: Vec<(String, String)>,
    /// Apply a saved set of switches
    #[arg(long, global = true, value_name = "NAME")]
    pub state: Option<String>,
    /// openai, anthropic, gemini, deepseek, mistral, novelai or custom, in place of the preset's
    #[arg(long, global = true)]
    provider: Option<String>,
    /// A model in place of the preset's
    #[arg(long, global = true)]
    model: Option<String>,
    /// A window in place of the preset's, in tokens
    #[arg(long, global = true, value_name = "N")]
    context: Option<u32>,
    /// What counts tokens: a tokenizer.json, a SentencePiece model, o200k_base or cl100k_base
    #[arg(long, global = true, value_name = "NAME|FILE")]
    tokenizer: Option<PathBuf>,
    /// NovelAI's subscription tier, which sets the window [default: 3]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=3))]
    tier: Option<u8>,
    /// The time that macros see, as in 2026-03-14T15:09:00Z
    #[arg(long, global = true, value_name = "TIME", value_parser = time)]
    pub now: Option<Timestamp>,
    /// What dice, {{random}} and lore's chances follow [default: 0]
    #[arg(long, global = true, value_name = "N")]
    seed: Option<u64>,
    /// Assemble once first, so that variables hold a previous run's values
    #[arg(long, global = true)]
    warm: bool,

    /// Show counts and names, and never the text of a prompt or a message
    #[arg(long, global = true, help_heading = "Privacy and history")]
    counts_only: bool,
    /// Never send this participant's messages
    #[arg(
        long,
        global = true,
        value_name = "NAME",
        help_heading = "Privacy and history"
    )]
    leave_out: Vec<String>,
    /// Ignore the last message that holds this text, and all before it
    #[arg(
        long,
        global = true,
        value_name = "TEXT",
        allow_hyphen_values = true,
        help_heading = "Privacy and history"
    )]
    reset_marker: Option<String>,
    /// Cut old history this many messages at a time, so that the cached prefix holds
    #[arg(
        long,
        global = true,
        value_name = "N",
        help_heading = "Privacy and history"
    )]
    stride: Option<u32>,

    /// Where overrides are kept [env: PROMPTREE_PROMPTS_DIR]
    #[arg(long, global = true, value_name = "DIR", help_heading = "Overrides")]
    prompts_dir: Option<PathBuf>,
    /// Use the preset's own texts
    #[arg(long, global = true, help_heading = "Overrides")]
    no_overrides: bool,
}

fn generation_parser() -> impl TypedValueParser<Value = Generation> {
    PossibleValuesParser::new(<Generation as strum::VariantNames>::VARIANTS)
        .try_map(|name| name.parse::<Generation>())
}

fn slot_value(argument: &str) -> Result<(String, String), &'static str> {
    argument
        .split_once('=')
        .map(|(slot, value)| (slot.to_owned(), value.to_owned()))
        .ok_or("write it as SLOT=VALUE")
}

fn time(argument: &str) -> Result<Timestamp, &'static str> {
    parse_time(argument, &TimeZone::system()).ok_or("write it as in 2026-03-14T15:09:00Z")
}

impl Options {
    fn given_prompts_dir(&self) -> Option<PathBuf> {
        self.prompts_dir.clone().or_else(|| {
            std::env::var_os("PROMPTREE_PROMPTS_DIR")
                .filter(|dir| !dir.is_empty())
                .map(PathBuf::from)
        })
    }

    /// A config that cannot be read stops every command that could show a text.
    pub fn is_counts_only(&self) -> bool {
        let configured = || Folders::of_user().and_then(|folders| Config::load(&folders).ok());
        self.counts_only || configured().is_some_and(|config| config.privacy.counts_only)
    }

    pub fn leaves_prompts_dir_to_config(&self) -> bool {
        !self.no_overrides && self.given_prompts_dir().is_none()
    }

    pub fn selection(&self, preset: String) -> Result<Selection, Failure> {
        let folders = Folders::of_user().ok_or(Failure::Unusable(
            "there is no home folder; set HOME".to_owned(),
        ))?;
        let config = Config::load(&folders)?;
        let prompts_dir = match self.given_prompts_dir() {
            _ if self.no_overrides => None,
            None => Some(config.prompts_dir(&folders)),
            given => given,
        };
        let tavern = match &self.tavern {
            None if !self.no_tavern => config.tavern(&folders),
            given => given.clone(),
        };
        let mut files = SceneFiles {
            tavern,
            persona: self.persona.clone(),
            cards: self.card.clone(),
            context: self
                .out_of_context
                .iter()
                .map(|name| (name.clone(), false))
                .collect(),
            group: self.group.clone(),
            speaker: self.speaker.clone(),
            chat: self.chat.clone(),
            lorebooks: self.lorebook.clone(),
            tools: self.tools.clone(),
            user: self.user.clone(),
            tokenizer: self.tokenizer.clone(),
            models: config.models(&folders),
            ..SceneFiles::default()
        };
        let mut staging = Scene {
            turn: TurnInput {
                generation: self.generation.unwrap_or_default(),
                input: self.input.clone().unwrap_or_default(),
                ..TurnInput::default()
            },
            connection: Connection {
                provider: self.provider.as_deref().map(Provider::from),
                model: self.model.clone(),
                context: self.context.map(|size| size as usize),
                ..Connection::default()
            },
            now: self
                .now
                .unwrap_or_else(Timestamp::now)
                .to_zoned_datetime(TimeZone::system()),
            seed: self.seed.unwrap_or(0),
            warm: self.warm,
            privacy: PrivacyRules {
                left_out: self.leave_out.clone(),
                always_left_out: config.privacy.leave_out.clone(),
                counts_only: self.counts_only || config.privacy.counts_only,
            },
            ..Scene::default()
        };
        staging.connection.settings.set(
            Setting::ResetMarker,
            self.reset_marker.clone().map(SettingValue::Text),
        );
        staging.connection.settings.set(
            Setting::Tier,
            self.tier.map(|tier| SettingValue::Number(tier.into())),
        );
        staging.connection.settings.set(
            Setting::Stride,
            self.stride.map(|count| SettingValue::Number(count.into())),
        );
        for (slot, value) in &self.set {
            files.slots.retain(|(earlier, _)| earlier != slot);
            match value.strip_prefix('@') {
                Some(path) if !path.starts_with('@') => {
                    files.slots.push((slot.clone(), path.into()))
                }
                escaped => drop(
                    staging
                        .turn
                        .slots
                        .insert(slot.clone(), escaped.unwrap_or(value).to_owned()),
                ),
            }
        }
        let slots = files.slots.iter().map(|(_, path)| path);
        let scene = self
            .card
            .iter()
            .chain(&self.group)
            .chain(&self.chat)
            .chain(&self.lorebook)
            .chain(&self.tools);
        let paths = scene
            .chain(slots)
            .map(PathBuf::as_path)
            .chain([Path::new(&preset)]);
        if paths.filter(|path| is_standard_input(path)).count() > 1 {
            return Err(Failure::Unusable(
                "standard input can stand for one file only, and - is given twice".to_owned(),
            ));
        }
        Ok(Selection {
            folders,
            preset,
            manager: self.manager.clone(),
            prompts_dir,
            files,
            staging,
        }
        .with_cast_of_named_chat())
    }
}
