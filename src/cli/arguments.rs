//! The command line: the list of commands, and the flags that all of them take.
//!
//! The doc comments here and on each command's arguments are the text of `--help`.

use std::error::Error;
use std::path::PathBuf;
use std::str::FromStr;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use strum::VariantNames;

use super::budget::BudgetArgs;
use super::cache::CacheArgs;
use super::card::CardCommand;
use super::chat::ChatCommand;
use super::check::CheckArgs;
use super::compare::CompareArgs;
use super::convert::ConvertArgs;
use super::diff::DiffArgs;
use super::group::GroupCommand;
use super::library::LibraryCommand;
use super::lore::LoreCommand;
use super::prompt::PromptCommand;
use super::render::RenderArgs;
use super::send::SendArgs;
use super::snapshot::SnapshotArgs;
use super::switch::SwitchArgs;
use super::tree::TreeArgs;
use super::upgrade::UpgradeArgs;
use super::variables::VariablesArgs;
use crate::model::Generation;
use crate::provider::verified_names;
use crate::template::parse_time;

const EXAMPLES: &str = "\
Examples:
  promptree                                                 open the starter preset
  promptree Preset.json --card Mira.png --chat chat.jsonl   open a SillyTavern preset
  promptree render Preset.json --format json                print the request body
  promptree prompt show coding-agent run --expand --set request='Fix the build'

Exit status: 0 done; 1 the input fails what was asked; 2 bad usage, or a file that cannot be read;
3 the provider or the network failed.";

/// A prompt manager for the terminal: a preset as a tree, an editor, and the exact request it makes.
#[derive(Parser)]
#[command(version, after_help = EXAMPLES, override_usage = "promptree [PRESET] [OPTIONS]\n       promptree <COMMAND> PRESET [OPTIONS]")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// The preset to open in the app: a file, a folder of markdown, or a name [default: starter]
    pub preset: Option<String>,
    #[command(flatten)]
    pub options: GlobalOptions,
}

#[derive(Subcommand)]
pub enum Command {
    /// Print the request
    Render(RenderArgs),
    /// Send the request to a model, and print the reply as it comes
    Send(SendArgs),
    /// Send two requests on the same scene, and show the replies side by side
    Compare(CompareArgs),
    /// List every item with its tokens, or the reason it is not sent
    Tree(TreeArgs),
    /// Show where the tokens go, and guard their number
    Budget(BudgetArgs),
    /// Show or override one prompt's text
    #[command(subcommand)]
    Prompt(PromptCommand),
    /// Export the request for people: annotated, with media and credentials hidden
    Snapshot(SnapshotArgs),
    /// Show where the prefix that a provider can cache ends, and why
    Cache(CacheArgs),
    /// Find a preset's mistakes
    Check(CheckArgs),
    /// List who sets and reads each variable, or rename one
    Variables(VariablesArgs),
    /// Compare two presets, item by item
    Diff(DiffArgs),
    /// Carry your changes over to the author's next version
    Upgrade(UpgradeArgs),
    /// Convert, list, branch, rename and pin chats, and see who replies in a group
    #[command(subcommand)]
    Chat(ChatCommand),
    /// Show or change a character card's fields
    #[command(subcommand)]
    Card(CardCommand),
    /// List, show or change a lorebook's entries
    #[command(subcommand)]
    Lore(LoreCommand),
    /// Make, show or change a group
    #[command(subcommand)]
    Group(GroupCommand),
    /// List, add, export, rename and remove the presets that go by name
    #[command(subcommand)]
    Library(LibraryCommand),
    /// Write a preset as another kind of file, and list what that cannot hold
    Convert(ConvertArgs),
    /// Switch items on in the preset's file
    Enable(SwitchArgs),
    /// Switch items off in the preset's file
    Disable(SwitchArgs),
    /// Print a script that completes commands and flags in your shell
    Completions { shell: clap_complete::Shell },
    /// Print the manual page, as roff
    Man {
        /// The command whose page is wanted, as in: chat convert
        command: Vec<String>,
    },
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Scene")]
pub struct GlobalOptions {
    /// Take each prompt file in a folder as a request of its own
    #[arg(long, global = true)]
    pub each: bool,
    /// Which prompt manager of a TavernAI pack; on a character card, `card` opens its own prompts
    #[arg(long, global = true, value_name = "NAME")]
    pub manager: Option<String>,
    /// A SillyTavern install or user folder; lets the other flags take names
    #[arg(long, global = true, value_name = "DIR")]
    pub tavern: Option<PathBuf>,
    /// Ignore `tavern` in the config
    #[arg(long, global = true, conflicts_with = "tavern")]
    pub no_tavern: bool,
    /// A character card, as PNG, JSON, CHARX, YAML or BYAF; several make a group
    #[arg(long, global = true, value_name = "FILE")]
    pub card: Vec<PathBuf>,
    /// Leave a card's prompts out of card-prompts items
    #[arg(long, global = true, value_name = "NAME")]
    pub out_of_context: Vec<String>,
    /// A SillyTavern group
    #[arg(long, global = true, value_name = "FILE")]
    pub group: Option<PathBuf>,
    /// Who in the group answers [default: as the group's reply strategy has it]
    #[arg(long, global = true, value_name = "NAME")]
    pub speaker: Option<String>,
    /// A SillyTavern chat, another program's, or a JSON list of {role, content}
    #[arg(long, global = true, value_name = "FILE")]
    pub chat: Option<PathBuf>,
    /// A further lorebook
    #[arg(long, global = true, value_name = "FILE")]
    pub lorebook: Vec<PathBuf>,
    /// Tool definitions, in OpenAI's or MCP's JSON
    #[arg(long, global = true, value_name = "FILE")]
    pub tools: Vec<PathBuf>,
    /// One of the --tavern folder's personas
    #[arg(long, global = true, value_name = "NAME")]
    pub persona: Option<String>,
    /// The user's name
    #[arg(long, global = true, value_name = "NAME")]
    pub user: Option<String>,
    /// The generation type
    #[arg(long = "type", global = true, value_name = "TYPE", value_parser = variant_parser::<Generation>())]
    pub generation: Option<Generation>,
    /// The text in the send box; for --type quiet, the quiet prompt
    #[arg(long, global = true, value_name = "TEXT", allow_hyphen_values = true)]
    pub input: Vec<String>,
    /// The value of a slot or an input; @FILE reads a file, and @@ is a plain @
    #[arg(long, global = true, value_name = "SLOT=VALUE", value_parser = slot_value)]
    pub set: Vec<(String, String)>,
    /// Values for slots and inputs, as JSON, YAML or TOML; --set wins over them
    #[arg(long, global = true, value_name = "FILE")]
    pub vars: Option<PathBuf>,
    /// Which row of a .prompt.yml file's testData gives values [default: 1]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub row: Option<u32>,
    /// Apply a saved set of switches
    #[arg(long, global = true, value_name = "NAME")]
    pub state: Option<String>,
    #[arg(long, global = true, help = provider_help())]
    pub provider: Option<String>,
    /// A model in place of the preset's
    #[arg(long, global = true)]
    pub model: Option<String>,
    /// A window in place of the preset's, in tokens
    #[arg(long, global = true, value_name = "N")]
    pub context: Option<u32>,
    /// What counts tokens: a tokenizer's file, or a built-in one such as o200k_base or llama3
    #[arg(long, global = true, value_name = "NAME|FILE")]
    pub tokenizer: Option<PathBuf>,
    /// NovelAI's subscription tier, which sets the window [default: 3]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=3))]
    pub tier: Option<u8>,
    /// The time that macros see, as in 2026-03-14T15:09:00Z
    #[arg(long, global = true, value_name = "TIME", value_parser = time)]
    pub now: Option<Timestamp>,
    /// What dice, {{random}} and lore's chances follow [default: 0]
    #[arg(long, global = true, value_name = "N")]
    pub seed: Option<u64>,
    /// Assemble once first, so that variables hold a previous run's values
    #[arg(long, global = true)]
    pub warm: bool,
    /// Run the regex scripts of the preset and the card, as if SillyTavern had allowed them
    #[arg(long, global = true)]
    pub allow_scripts: bool,

    /// Send to this base address, with no key, as in http://127.0.0.1:8080/v1
    #[arg(
        long,
        global = true,
        value_name = "BASE",
        help_heading = "Where to send"
    )]
    pub url: Option<String>,
    /// An endpoint in the config: its address, key, provider and model
    #[arg(
        long,
        global = true,
        value_name = "NAME",
        conflicts_with = "url",
        help_heading = "Where to send"
    )]
    pub endpoint: Option<String>,

    /// Show counts and names, and never the text of a prompt or a message
    #[arg(long, global = true, help_heading = "Privacy and history")]
    pub counts_only: bool,
    /// Never send this participant's messages
    #[arg(
        long,
        global = true,
        value_name = "NAME",
        help_heading = "Privacy and history"
    )]
    pub leave_out: Vec<String>,
    /// Ignore the last message that holds this text, and all before it
    #[arg(
        long,
        global = true,
        value_name = "TEXT",
        allow_hyphen_values = true,
        help_heading = "Privacy and history"
    )]
    pub reset_marker: Option<String>,
    /// Cut old history this many messages at a time, so that the cached prefix holds
    #[arg(
        long,
        global = true,
        value_name = "N",
        help_heading = "Privacy and history"
    )]
    pub stride: Option<u32>,

    /// Where overrides are kept [env: PROMPTREE_PROMPTS_DIR]
    #[arg(long, global = true, value_name = "DIR", help_heading = "Overrides")]
    pub prompts_dir: Option<PathBuf>,
    /// Use the preset's own texts
    #[arg(long, global = true, help_heading = "Overrides")]
    pub no_overrides: bool,
}

/// Parses one of an enum's names, and lets the help and the completions list them.
pub fn variant_parser<T>() -> impl TypedValueParser<Value = T>
where
    T: VariantNames + FromStr + Clone + Send + Sync + 'static,
    T::Err: Error + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS).try_map(|name| name.parse::<T>())
}

fn provider_help() -> String {
    let mut names = verified_names();
    let last = names.pop().unwrap_or_default();
    format!("{} or {last}, in place of the preset's", names.join(", "))
}

fn slot_value(argument: &str) -> Result<(String, String), &'static str> {
    match argument.split_once('=') {
        Some((slot, value)) => Ok((slot.to_owned(), value.to_owned())),
        None => Err("write it as SLOT=VALUE"),
    }
}

fn time(argument: &str) -> Result<Timestamp, &'static str> {
    parse_time(argument, &TimeZone::system()).ok_or("write it as in 2026-03-14T15:09:00Z")
}
