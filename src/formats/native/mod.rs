//! Our own TOML presets.

mod patch;
mod read;
mod schema;
mod write;

pub use read::read;
pub use schema::{StateTable, is_default};
pub use write::write;
