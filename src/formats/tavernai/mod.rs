//! TavernAI 2's packs, after its published format, version 1.0.

mod create;
mod files;
mod item;
mod manager;
mod merges;
mod pack;
mod read;
mod scene;
mod tree;
mod write;

pub use create::{create, note_left_behind};
pub use files::{EmbeddedFiles, in_picture, unwrap, with_file, with_files_of, wrap};
pub use manager::{Manager, managers};
pub use read::read_preset;
pub use scene::{CastCard, PackScene, read_scene, with_card_field};
pub use write::write_preset;
