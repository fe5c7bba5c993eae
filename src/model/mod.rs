//! Presets, scenes and source-tagged text. Nothing here knows of files, clocks or terminals.

mod api_call;
mod arrange;
mod card;
mod ceiling;
mod characters;
mod chat;
pub mod compat;
mod copy;
pub mod describe;
mod diagnostic;
mod dividers;
mod edit;
mod fixes;
mod format;
pub mod group;
mod guidance;
mod item;
mod known_models;
mod lore;
mod media;
mod merge_groups;
mod model_facts;
mod preset;
mod problem_code;
mod profile;
mod prompt_file;
mod provider;
mod quirks;
mod reply;
mod roles;
mod rule;
mod scene;
mod script;
mod server_config;
mod settings;
mod shift;
mod states;
mod text;
mod tool;

pub use api_call::{ApiCall, KeyHeader, StreamFormat};
pub use arrange::Place;
pub use card::{Card, CardField};
pub use ceiling::Ceiling;
pub use characters::{Characters, Participation};
pub use chat::{Chat, ChatMessage, ChatMetadata, Inject, NoteSettings, Swipe, Timer, ToolCall};
pub use diagnostic::{Diagnostic, FileLine, Fix, Severity};
pub use dividers::is_divider_line;
pub use edit::{Edit, Refusal};
pub use format::{AttachmentStorage, PresetFormat};
pub use group::{Group, GroupMode};
pub use guidance::{ChatGuidance, Guidance, GuidanceScope};
pub use item::{
    CachePoint, Category, DividerStyle, Field, Generation, Item, ItemId, Kind, Marker, Position,
    Role, Slot,
};
pub use known_models::{KnownModels, ModelEntry, Tokenizer, TokenizerFile, TokenizerName};
pub use lore::{
    BookScope, CharacterFilter, Decorator, KeyLogic, LoreEntry, LorePosition, LoreSettings,
    Lorebook,
};
pub use media::{Attached, Media, MediaKind, attachment_uses};
pub use merge_groups::MergeGroup;
pub use model_facts::{
    Caching, Day, Effort, ModelFacts, ModelListing, Parameter, Price, SamplerRule, Thinking,
};
pub use preset::{MAX_NESTING, Preset, Syntax};
pub use problem_code::ProblemCode;
pub use profile::{CharacterNote, Persona, PersonaPosition, Profile, Reasoning};
pub use prompt_file::{
    IncludeReader, Includes, InputDeclaration, PromptFile, PromptFileRole, PromptFormat,
    PromptInput, RenderedPart, RenderedPrompt, SOURCE_ITEM, ValueSource,
};
pub use provider::Provider;
pub use quirks::Quirks;
pub use reply::{Answer, Finish, Reply, RequestId, RequestedCall, Usage};
pub use roles::{ROLE_PRESETS, RoleMap};
pub use rule::{Condition, Matching, Replacing, Rule, Scan};
pub use scene::{Connection, PrivacyRules, Scene, TurnInput, is_same_name};
pub use script::{RegexScript, ScriptStage, ScriptTarget, Substitution};
pub use server_config::ServerConfig;
pub use settings::{Setting, SettingType, SettingValue, Settings};
pub use shift::Direction;
pub use states::State;
pub use text::{Origin, Source, Text};
pub use tool::Tool;
