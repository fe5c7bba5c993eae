//! The chat: how it opens, what this turn adds, and what regex scripts and replace items make of its messages.

pub mod display;
mod drawing;
pub mod history;
pub mod opening;
pub mod replace;
pub mod scripts;
mod tool_calls;
pub mod turn;
