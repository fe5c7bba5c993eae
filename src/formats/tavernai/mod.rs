//! TavernAI 2's packs, after its published format, version 1.0.

mod codec;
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

pub use codec::PackCodec;
pub use files::{EmbeddedFiles, unwrap, with_file, with_files_of, wrap};
pub use manager::{Manager, managers};
pub use scene::{CastCard, PackScene, read_scene, with_card_field};
