//! Presets, scenes and source-tagged text. Nothing here knows of files, clocks or terminals.

mod arrange;
mod chat;
pub mod compat;
mod diagnostic;
mod drawn;
mod edit;
pub mod group;
mod import;
mod item;
pub mod javascript;
mod lore;
mod media;
mod preset;
mod reconcile;
mod scene;
mod script;
mod settings;
mod text;

pub use arrange::{Direction, Place};
pub use chat::{Chat, ChatMessage, ChatMetadata, Inject, NoteSettings, Timer};
pub use diagnostic::{Diagnostic, Fix, Severity};
pub use edit::{Edit, Refusal};
pub use group::{Group, GroupMode};
pub use item::{
    Condition, Drawn, Field, Generation, Item, ItemId, Kind, Marker, Matching, Position, Replacing, Role, Rule, Scan,
    Slot,
};
pub use lore::{BookScope, CharacterFilter, Decorator, KeyLogic, LoreEntry, LorePosition, LoreSettings, Lorebook};
pub use media::{Media, MediaKind};
pub use preset::{MAX_NESTING, MergeGroup, Preset, State, Syntax};
pub use reconcile::{Conflict, reconcile};
pub use scene::{Card, CardField, CharacterNote, Persona, PersonaPosition, Profile, Reasoning, Scene};
pub use script::{RegexScript, ScriptStage, ScriptTarget, Substitution};
pub use settings::{Provider, Setting, SettingType, SettingValue, Settings};
pub use text::{Origin, Source, Text};
