//! SillyTavern's files.

mod attachments;
mod card;
pub mod card_file;
mod card_tree;
mod chat;
mod extras;
mod group;
mod lorebook;
mod preset;
mod profile;
mod prompt;
mod remainder;
mod save;
mod script;
mod settings;

pub use attachments::Attachments;
pub use card::{card_field_keys, read_card, relink_card, write_card_field};
pub use card_tree::{NOT_A_PRESET, read_tree, stored_tree, tree_text, with_tree};
pub use chat::read_chat;
pub use group::{GroupFile, change_group, read_group};
pub use lorebook::read_lorebook;
pub use preset::read_preset;
pub use profile::UserSettings;
pub use remainder::{create, remainder};
pub use save::{write_export, write_preset};
pub use settings::{read_settings, settings_beyond};

/// What SillyTavern knows a card by: the name of its file, without the extension.
fn card_key(file: &str) -> String {
    file.rsplit_once('.')
        .map_or(file, |(stem, _)| stem)
        .to_owned()
}
