//! Presets, scenes and source-tagged text. Nothing here knows of files, clocks or terminals.

mod arrange;
mod chat;
pub mod compat;
pub mod describe;
mod diagnostic;
mod drawn;
mod edit;
mod format;
pub mod group;
mod import;
mod item;
pub mod javascript;
mod lore;
mod losses;
mod media;
mod merging;
mod models;
mod preset;
mod problem_code;
mod quirks;
mod recast;
mod roles;
pub mod round;
mod rule;
mod scene;
mod script;
mod settings;
mod text;
mod tool;
pub mod trial;

pub use arrange::{Direction, Place};
pub use chat::{Chat, ChatMessage, ChatMetadata, Inject, NoteSettings, Swipe, Timer};
pub use diagnostic::{Diagnostic, Fix, Severity};
pub use edit::{Edit, Refusal};
pub use format::{AttachmentStorage, PresetFormat};
pub use group::{Group, GroupMode};
pub use item::{
    CachePoint, Category, Drawn, Field, Generation, Item, ItemId, Kind, Marker, Position, Role,
    Slot,
};
pub use lore::{
    BookScope, CharacterFilter, Decorator, KeyLogic, LoreEntry, LorePosition, LoreSettings,
    Lorebook,
};
pub use losses::Losses;
pub use media::{Attached, Media, MediaKind, attachment_uses};
pub use models::{KnownModels, ModelEntry, Tokenizer, TokenizerFile};
pub use preset::{MAX_NESTING, MergeGroup, Preset, State, Syntax};
pub use problem_code::ProblemCode;
pub use quirks::Quirks;
pub use roles::{ROLE_PRESETS, RoleMap};
pub use rule::{Condition, Matching, Replacing, Rule, Scan};
pub use scene::{
    Card, CardField, Casting, CharacterNote, Persona, PersonaPosition, Profile, Reasoning, Scene,
};
pub use script::{RegexScript, ScriptStage, ScriptTarget, Substitution};
pub use settings::{Provider, Setting, SettingType, SettingValue, Settings};
pub use text::{Origin, Source, Text};
pub use tool::Tool;
