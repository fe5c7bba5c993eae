//! Macros, slots and users' patterns: bounded expansion into source-tagged text. Nothing here knows the tree.

mod draws;
mod evaluate;
mod expander;
mod macros;
mod sandbox;
pub mod syntax;
mod tavernai;
mod variables;

pub use expander::{
    ChatTurn, Expander, MAX_VALUE, MacroProblem, MessageRef, PassOptions, PresetFacts, is_timeless,
};
pub use macros::{MACROS, Macro, example_blocks, find_macro, parse_time};
pub use sandbox::{Match, Pattern, Patterns, Sandbox, SandboxError};
pub use syntax::{TagHead, parse};
pub use tavernai::{PLACEHOLDERS, placeholder_uses, script_blocks};
pub use variables::{VariableAccess, Variables};
