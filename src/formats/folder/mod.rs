//! A folder of markdown files as a preset. What the files cannot say is in a sidecar, which is a TOML preset whose
//! items name them. Paths here are relative, with `/` between their parts.

mod codec;
mod paths;
mod placing;
mod sidecar;

pub use codec::FolderCodec;
pub use paths::{file_name, free_path};
pub use placing::filed;
pub use sidecar::{needs_sidecar, outline, with_files};

pub const SIDECAR: &str = ".promptree.toml";
pub const NEW_SIDECAR: &str =
    "# What the markdown files here cannot say: order, switches, roles and settings.\nformat = 1\n";
