//! The presets that go by a name: the user's own, SillyTavern's and the built-in ones.

pub mod lookup;
mod manage;

pub use manage::{ListedPreset, RemovedPreset};
