//! Our own TOML presets.

mod codec;
mod comments;
mod embedded;
mod foreign;
mod patch;
mod read;
mod read_item;
mod schema;
mod validate;
mod write;

pub use codec::{TomlCodec, files_beside, new_text};
pub use comments::lost_comments;
pub use embedded::{read_json, written_json};
pub use patch::patch as patch_toml;
pub use read::read;
pub use schema::{StateTable, is_default};

/// The preset's text with another `name`. One that has none goes by its file's, and stays as it is.
pub fn toml_named(text: &str, name: &str) -> Result<String, super::Fault> {
    let old: toml::Table = super::parse_toml(text)?;
    let mut new = old.clone();
    if let Some(own) = new.get_mut("name") {
        *own = name.into();
    }
    patch::patch(text, &old, &new)
}
