//! TavernAI 2's packs, after its published format, version 1.0.

mod create;
mod files;
mod item;
mod manager;
mod merges;
mod pack;
mod scene;
mod tree;

pub use create::{create, note_left_behind};
pub use files::{EmbeddedFiles, in_picture, unwrap, with_file, with_files_of, wrap};
pub use manager::{Manager, managers, read_preset, write_preset};
pub use scene::{CastCard, PackScene, read_scene, with_card_field};
