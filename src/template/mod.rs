//! Expands the macros in a prompt, and runs users' regular expressions and scripts. Nothing here knows the tree.
//!
//! `syntax` finds the tags in a text, `evaluate` walks them, and `macros` says what each one gives. The `Expander`
//! holds the state that they share. All of it is bounded, so a runaway macro becomes a problem and not a hang.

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
