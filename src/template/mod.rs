//! Macros, slots and users' patterns: bounded expansion into source-tagged text. Nothing here knows the tree.

mod card;
mod chance;
mod draws;
mod evaluate;
mod expander;
mod inline;
mod macros;
mod pattern;
mod placeholders;
mod sandbox;
mod sieve;
pub mod syntax;
mod time;
mod variables;

pub use card::example_blocks;
pub use expander::{
    Expander, Facts, MAX_VALUE, MessageRef, PassOptions, Problem, Turn, is_timeless,
};
pub use inline::blocks as script_blocks;
pub use macros::{MACROS, Macro, find_macro};
pub use pattern::{Match, Pattern, Patterns};
pub use placeholders::{PLACEHOLDERS, placeholder_uses};
pub use sandbox::{PatternFault, Sandbox};
pub use syntax::{Head, parse};
pub use time::parse_time;
pub use variables::{Access, Variables};
