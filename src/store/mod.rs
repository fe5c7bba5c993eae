//! Where things are kept, and how they get there safely.

mod config;
mod export;
mod external_editor;
mod file_names;
mod files;
mod library;
mod preset;
mod save;
mod scene;
mod selection;
mod state;
mod tavern;
mod watch;

pub use config::{Colors, Config, Folders, Keys, abbreviate_home, expand_home};
pub use export::{export_new, export_privately};
pub use external_editor::edit_externally;
#[cfg(test)]
pub use files::write_new;
pub use files::{FileError, STANDARD_INPUT, is_standard_input, read_text, read_text_if_any, stem};
pub use library::lookup::STARTER;
pub use library::{Library, ListedPreset, RemovedPreset};
pub use preset::container::{CARD_TREE, preset_name};
pub use preset::convert::{ConvertOptions, format_for};
pub use preset::file::{Change, PresetFile};
pub use preset::upgrade;
#[allow(unused_imports)]
pub use save::{SaveError, SavePlan, finish_interrupted_saves};
pub use scene::load::{LoadedScene, SceneFiles};
pub use scene::{cards, catalog, chats, trial};
pub use selection::{Selection, Workspace};
pub use state::bookmarks;
pub use state::clipboard::Clipboard;
pub use state::dialog_text::{DialogRoute, DialogStep, DialogText};
pub use state::drafts::{Draft, Drafts};
pub use state::saves::{Save, earlier_saves};
pub use tavern::tavern_users;
pub use watch::Watcher;

use state::snapshot::Snapshot;

#[cfg(test)]
mod testing;
