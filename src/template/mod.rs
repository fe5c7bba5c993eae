//! Macros, slots and users' patterns: bounded expansion into source-tagged text. Nothing here knows the tree.

mod card;
mod chance;
mod evaluate;
mod expander;
mod macros;
mod pattern;
pub mod syntax;
mod time;
mod variables;

pub use card::example_blocks;
pub use expander::{Expander, Facts, MAX_VALUE, PassOptions, Problem, Turn, is_timeless};
pub use macros::{MACROS, Macro, find_macro};
pub use pattern::{Match, Pattern, PatternFault, Patterns};
pub use syntax::{Head, parse};
pub use time::parse_time;
pub use variables::{Access, Variables};
