//! TavernAI 2's packs, after its published format, version 1.0.

mod chat;
mod codec;
mod container;
mod create;
mod files;
mod item;
mod manager;
mod merges;
mod pack;
mod read;
mod scene;
mod tree;
mod validate;
mod write;

pub use codec::PackCodec;
pub use container::{unwrap, wrap};
pub use files::{EmbeddedFiles, with_file, with_files_of};
pub use manager::{Manager, managers};
pub use scene::{PackCard, PackScene, read_scene, with_card_field};
