//! The scene's own texts, as a tree in place of the preset's: lorebook entries, cards' fields, notes and the persona.
//!
//! This file opens and closes that tree. The texts live in the buffers of their files, and the tree only mirrors them.

pub mod commands;
pub mod editing;
mod forms;
mod outline;
pub mod status;

use std::cell::RefCell;
use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::app::{App, Outcome, Pane};
use super::listing::Listing;
use super::navigate;
use super::saving::scene_files;
use super::tree::Tree;
use crate::formats::sillytavern::{NoteOwner, NotePart};
use crate::model::{CardField, ItemId, Lorebook, Refusal, Scene, Source};
use crate::report::Report;
use crate::store::entries::BookPlace;
use crate::store::fields::{SceneField, SceneFileKind};
use status::TextUsage;

/// What the id of each row starts with. No preset's item has such an id.
const ID_PREFIX: &str = "\0scene:";

/// A text of the scene, and where it is kept.
#[derive(Clone)]
pub struct SceneText {
    pub path: PathBuf,
    kind: SceneFileKind,
    field: SceneField,
    /// For an entry: its book, and its keys.
    entry: Option<(BookKey, Vec<String>)>,
}

/// Finds a book again in a later scene. Two files may have one name.
#[derive(Clone, PartialEq, Eq, Hash)]
struct BookKey {
    name: String,
    namesakes_before: usize,
}

impl BookKey {
    fn of(book: &Lorebook, scene: &Scene) -> Self {
        let mut namesakes = scene
            .books
            .iter()
            .filter(|(_, other)| other.name == book.name);
        let position = namesakes.position(|(_, other)| std::ptr::eq(&**other, book));
        Self {
            name: book.name.clone(),
            namesakes_before: position.unwrap_or(0),
        }
    }
}

impl SceneText {
    /// What the request calls it. It is `None` if the scene of that request did not have it.
    pub fn source_in(&self, report: &Report) -> Option<Source> {
        match &self.field {
            SceneField::Entry(slot) => {
                let (book, _) = self.entry.as_ref()?;
                let mut rows = report.assembly.ledger.lore.iter();
                let rank = rows.position(|row| {
                    row.entry().slot == slot.slot && BookKey::of(&row.book, &report.scene) == *book
                });
                rank.map(Source::Lore)
            }
            SceneField::Card(field) => Some(Source::Card(*field)),
            SceneField::PackCard(_) => Some(Source::Card(CardField::Description)),
            SceneField::Scenario => Some(Source::Card(CardField::Scenario)),
            SceneField::Note(owner, NotePart::Text) => match owner {
                NoteOwner::Persona(_) => Some(Source::Card(CardField::Persona)),
                NoteOwner::CardOverride(field) => Some(Source::Card(*field)),
                NoteOwner::ReplyPrefix => Some(Source::ReplyPrefix),
                NoteOwner::Inject(name) => {
                    let mut injects = report.scene.chat.metadata.injects.iter();
                    let index = injects.position(|inject| inject.name == *name);
                    index.map(Source::Inject)
                }
                NoteOwner::ChatNote | NoteOwner::DefaultNote | NoteOwner::CharacterNote(_) => {
                    Some(Source::Note)
                }
            },
            _ => None,
        }
    }
}

/// What a folder of the tree stands for.
#[derive(Clone)]
enum SceneFolder {
    Book(BookPlace),
    /// By its index among the scene's cards.
    Card(usize),
}

#[derive(Default)]
pub struct LoreView {
    /// The cursor and the folds of whichever tree is not on screen.
    other_tree: Option<Tree>,
    texts: FxHashMap<ItemId, SceneText>,
    folders: FxHashMap<ItemId, SceneFolder>,
    /// For each entry, the JSON that its text was read from, and that text. A keystroke then parses only its own.
    contents: FxHashMap<ItemId, [Arc<str>; 2]>,
    /// The app's revisions that the rows were listed for.
    listed_for: Option<[u64; 2]>,
    /// This is worked out when a row is first drawn for a request.
    usage: RefCell<Option<TextUsage>>,
}

impl LoreView {
    pub fn text(&self, id: &ItemId) -> Option<&SceneText> {
        self.texts.get(id)
    }
}

pub fn is_scene_text(id: &str) -> bool {
    id.starts_with(ID_PREFIX)
}

pub fn toggle(app: &mut App) -> Outcome {
    // From another pane, the key leads to this tree whether or not it is on screen already.
    let is_in_it = app.listing.is_scene_texts() && app.focus == Pane::Tree;
    set_open(app, !is_in_it);
    app.focus = Pane::Tree;
    Ok(())
}

pub fn set_open(app: &mut App, is_open: bool) {
    if is_open == app.listing.is_scene_texts() {
        return;
    }

    app.lore.listed_for = None;
    if is_open {
        refresh(app);
    } else {
        app.listing = Listing::Preset;
    }

    let other = match app.lore.other_tree.take() {
        Some(tree) => tree,
        None => first_tree(app),
    };
    app.lore.other_tree = Some(std::mem::replace(&mut app.tree, other));
}

/// The cards start out folded, and so do the books if there are several large ones.
fn first_tree(app: &App) -> Tree {
    let mut tree = Tree::new(app.listed());
    let folders = &app.lore.folders;
    let is_book = |folder: &&SceneFolder| matches!(folder, SceneFolder::Book(_));
    let has_one_book = folders.values().filter(is_book).count() == 1;

    for (id, folder) in folders {
        if !is_book(&folder) {
            tree.folded.insert(id.clone());
        } else if has_one_book {
            tree.folded.remove(id);
        }
    }
    tree
}

/// Lists the texts again, if a file or the scene has changed.
pub fn refresh(app: &mut App) {
    if app.lore.listed_for == Some(app.revisions()) {
        return;
    }
    app.lore.listed_for = Some(app.revisions());

    // A file that cannot be changed, such as a pipe, can still be read from the scene.
    for (path, kind) in scene_files::in_scene(app) {
        _ = scene_files::open(app, &path, kind);
    }

    let outline = outline::of(app);
    app.lore.texts = outline.texts;
    app.lore.folders = outline.folders;
    app.lore.contents = outline.contents;
    app.listing = Listing::SceneTexts(outline.preset);
}

/// The entries that have a key with these words in it.
pub fn with_key(app: &App, words: &str) -> Vec<ItemId> {
    let words = words.to_lowercase();
    let mut found = Vec::new();
    for item in &app.listed().items {
        if let Some((_, keys)) = app.lore.text(&item.id).and_then(|text| text.entry.as_ref())
            && !words.is_empty()
            && keys.iter().any(|key| key.to_lowercase().contains(&words))
        {
            found.push(item.id.clone());
        }
    }
    found
}

/// Whether a source is of a kind that this tree lists, and the scene has files to keep it in.
pub fn has_source(app: &App, source: Source) -> bool {
    let is_listed = matches!(
        source,
        Source::Card(_) | Source::Lore(_) | Source::Note | Source::Inject(_) | Source::ReplyPrefix
    );
    is_listed && !scene_files::in_scene(app).is_empty()
}

/// Opens the editor on the text that wrote `line` of the request.
pub fn edit_source(app: &mut App, source: Source, line: &str, offset: usize) -> Outcome {
    let was_open = app.listing.is_scene_texts();
    set_open(app, true);

    let Some((id, offset)) = place_of(app, source, line, offset) else {
        set_open(app, was_open);
        return Err(Refusal(format!(
            "no file of this scene holds that text; {} chooses SillyTavern's folder",
            app.key_for("open")
        )));
    };
    navigate::to_place(app, &id, Some(offset));
    Ok(())
}

/// Several texts may be one source, as the cards of a group are. The line tells them apart.
fn place_of(app: &App, source: Source, line: &str, offset: usize) -> Option<(ItemId, usize)> {
    let report = &app.shown.as_ref()?.report;
    let mut best: Option<([bool; 2], ItemId, usize)> = None;
    for item in &app.listed().items {
        let text = app.lore.text(&item.id);
        if text.and_then(|text| text.source_in(report)) != Some(source) {
            continue;
        }

        let found = item.text.find(line).filter(|_| !line.is_empty());
        let fit = [found.is_some(), status::is_sent(app, &item.id)];
        if best.as_ref().is_none_or(|(best_fit, ..)| fit > *best_fit) {
            best = Some((fit, item.id.clone(), found.unwrap_or(offset)));
        }
    }
    best.map(|(_, id, offset)| (id, offset))
}
