//! Where things are kept, and how they get there safely.

mod buffer;
mod collection;
mod config;
mod endpoints;
mod export;
mod external_editor;
mod file_names;
mod files;
mod library;
mod path_completion;
mod preset;
mod save;
mod scene;
mod selection;
mod state;
mod tavern;
mod watch;

pub use buffer::{Buffer, BufferFile, ConflictAnswer, OpenConflict};
pub use collection::limits::{Limit, Limits};
pub use collection::{Collection, FolderReading};
pub use config::{Colors, Config, Folders, Keys, abbreviate_home, expand_home};
pub use endpoints::{Endpoint, SendConfig, SendTo};
pub use export::{export_new, export_privately};
pub use external_editor::edit_externally;
pub use files::{
    FileError, STANDARD_INPUT, is_standard_input, read_loosely, read_text, read_text_if_any, stem,
};
pub use library::lookup::STARTER;
pub use library::{Library, ListedPreset, RemovedPreset};
pub use path_completion::PathCompletion;
pub use preset::collection::{CollectionPrompts, system_file_beside};
pub use preset::container::{CARD_TREE, preset_name};
pub use preset::convert::{ConvertOptions, format_for};
pub use preset::file::PresetFile;
pub use preset::text_files::TextChange;
pub use preset::upgrade;
#[cfg(all(test, unix))]
pub use save::mishaps;
pub use save::{EarlierSave, SaveError, SavePlan, finish_interrupted_saves};
pub use scene::file::{SceneFile, UnsavedFields};
pub use scene::load::{LoadedScene, SceneFiles};
pub use scene::{cards, catalog, chats, entries, fields, trial};
pub use selection::{Selection, Workspace};
pub use state::clipboard::Clipboard;
pub use state::dialog_text::{DialogRoute, DialogStep, DialogText};
pub use state::drafts::{Draft, DraftPath, OwnDrafts, PendingDraft};
pub use state::{addresses, bookmarks, replies};
pub use tavern::{is_tavern_folder, tavern_users};
#[cfg(test)]
pub use testing::write_new;
pub use watch::Watcher;

#[cfg(test)]
pub mod testing;
