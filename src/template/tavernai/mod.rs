//! TavernAI's template syntax: `{{placeholders}}`, and JavaScript in `<% %>` blocks.

mod placeholders;
mod scripts;

pub use placeholders::{PLACEHOLDERS, placeholder_uses};
pub use scripts::script_blocks;
