//! SillyTavern's files: presets, character cards, chats, groups, lorebooks and the user's settings.

mod card;
mod chat;
mod group;
mod guidance;
pub mod lorebook;
mod notes;
mod preset;
mod profile;
mod script;
mod server_config;

pub use card::tree::{CARD_TREE, CardCodec, NOT_A_PRESET, read_tree, stored_tree};
pub use card::{
    card_field_keys, change_embedded_book, embedded_entries, read_card, relink_card,
    remove_greeting, write_card_field, write_talkativeness,
};
pub use chat::{AttachmentReader, read_chat};
pub use group::{GroupFile, change_group, new_group, read_group};
pub use notes::{
    NoteOwner, NotePart, NoteValues, change_notes, change_settings, notes_in_chat,
    notes_in_settings,
};
pub use preset::{SillyTavernCodec, read_settings, settings_beyond, write_export};
pub use profile::UserSettings;
pub use server_config::read_server_config;

/// What SillyTavern knows a card by: the name of its file, without the extension.
fn card_key(file: &str) -> String {
    match file.rsplit_once('.') {
        Some((stem, _)) => stem.to_owned(),
        None => file.to_owned(),
    }
}
