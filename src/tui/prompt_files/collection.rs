//! A collection in the app: which of its prompts is previewed, and the background job that counts them all.

use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use rustc_hash::FxHashMap;

use crate::model::{Item, ItemId, Kind, Preset, Refusal, Scene};
use crate::report::{Caches, Report, batch, counted};
use crate::store::{CollectionPrompts, FolderReading, PresetFile, Selection};
use crate::tui::app::{App, Outcome};
use crate::tui::background::{Delay, Job, JobContext};
use crate::tui::library::opening::{adopt, leave_preset};
use crate::tui::listing::Listing;
use crate::tui::saving::files;

/// This is long enough that no job starts between two keystrokes.
const PAUSE: Duration = Duration::from_millis(100);

/// The tokens of a file's whole request. A `user.md` has only its own.
#[derive(Clone, Copy)]
pub struct FileCount {
    pub tokens: usize,
    pub is_exact: bool,
    pub is_broken: bool,
    /// It includes another file, so an edit anywhere may change it.
    has_includes: bool,
}

pub type FileCounts = FxHashMap<ItemId, FileCount>;

#[derive(Default)]
pub struct FileCountsView {
    pub latest: FileCounts,
    /// The file that is previewed.
    selected: ItemId,
    /// How often the selection has raised the scene's revision. That changes no count.
    moves: u64,
    asked: Option<(u64, CountBasis)>,
}

impl FileCountsView {
    pub fn is_broken(&self, id: &ItemId) -> bool {
        self.latest.get(id).is_some_and(|count| count.is_broken)
    }
}

/// Has the file at the cursor previewed.
pub fn follow_cursor(app: &mut App) {
    let view = &mut app.file_counts;
    if matches!(app.listing, Listing::Collection) && view.selected != app.tree.cursor {
        view.selected = app.tree.cursor.clone();
        view.moves += 1;
        app.sources.revision += 1;
    }
}

/// The previewed prompt, as it is in this state of the collection.
pub fn selected_prompt(app: &App, collection: &Preset) -> Preset {
    let row = collection.index_of(&app.file_counts.selected);
    let member = row.and_then(|row| app.session.file().prompts_of(collection).at(row));
    member.unwrap_or_default()
}

/// Opens the same folder the other way.
pub fn toggle(app: &mut App) -> Outcome {
    let file = app.session.file();
    if !file.path.is_dir() {
        return Err(Refusal::new("only a folder can be opened as a collection"));
    }
    let selection = Selection {
        preset: file.key(),
        folder_reading: if file.is_collection() {
            FolderReading::OneRequest
        } else {
            FolderReading::Collection
        },
        ..app.sources.selection.clone()
    };
    selection.open_preset()?;

    let reopen = move |app: &mut App| {
        adopt(app, selection.open_preset()?);
        let count = counted(app.preset().items.len(), "file");
        if app.session.file().is_collection() {
            app.say(format!(
                "A collection of {count}, each a request of its own."
            ))?;
        } else {
            app.say("The folder's markdown is one request.")?;
        }
        files::greet(app)
    };
    leave_preset(app, Rc::new(reopen))
}

/// While this stays the same, only the files that were edited need a new count.
#[derive(Clone, Copy, PartialEq)]
struct CountBasis {
    scene: u64,
    read_at: SystemTime,
}

pub struct FileCountsJob {
    file: PresetFile,
    collection: Preset,
    scene: Scene,
    basis: CountBasis,
}

/// What one job leaves for the next.
#[derive(Default)]
pub struct CountedFiles {
    basis: Option<CountBasis>,
    items: FxHashMap<ItemId, Arc<Item>>,
    counts: FileCounts,
}

impl FileCountsJob {
    pub fn next(app: &mut App) -> Option<Self> {
        if !app.session.file().is_collection() {
            return None;
        }
        let basis = CountBasis {
            scene: app.sources.revision - app.file_counts.moves,
            read_at: app.sources.watch.read_at,
        };
        let asked = Some((app.session.revision, basis));
        if app.file_counts.asked == asked {
            return None;
        }

        app.file_counts.asked = asked;
        Some(Self {
            file: app.session.file().clone(),
            collection: app.preset().clone(),
            scene: app.sources.scene.scene.clone(),
            basis,
        })
    }

    pub fn counts(self, known: &mut CountedFiles) -> FileCounts {
        if known.basis != Some(self.basis) {
            *known = CountedFiles::default();
            known.basis = Some(self.basis);
        }

        let mut changed = Vec::new();
        for (row, item) in self.collection.items.iter().enumerate() {
            let is_edited =
                known.items.insert(item.id.clone(), item.clone()).as_ref() != Some(item);
            if is_edited
                || known
                    .counts
                    .get(&item.id)
                    .is_some_and(|count| count.has_includes)
            {
                changed.push(row);
            }
        }

        let prompts = self.file.prompts_of(&self.collection);
        let counted = batch::map(&changed, |&row, caches| self.count(&prompts, row, caches));
        known.counts.extend(counted.into_iter().flatten());
        known.counts.clone()
    }

    /// The counts of the files that make up a row's prompt.
    fn count(
        &self,
        prompts: &CollectionPrompts,
        row: usize,
        caches: &mut Caches,
    ) -> Vec<(ItemId, FileCount)> {
        let Some(preset) = prompts.at(row) else {
            return Vec::new();
        };
        let has_user_file = preset
            .prompt_file
            .as_ref()
            .is_some_and(|file| file.user_file.is_some());

        let report = Report::build(preset, self.scene.clone(), caches);
        let whole = FileCount {
            tokens: report.counts.used,
            is_exact: report.counts.exact,
            is_broken: report.preset.rendered().is_some_and(|own| own.is_broken),
            has_includes: !has_user_file
                && report
                    .preset
                    .items
                    .iter()
                    .any(|item| item.kind == Kind::Include),
        };
        let mut counts = vec![(report.preset.items[0].id.clone(), whole)];
        if has_user_file && let Some(user) = report.preset.items.get(1) {
            let tokens = report.rows[1].tokens;
            counts.push((user.id.clone(), FileCount { tokens, ..whole }));
        }
        counts
    }
}

impl Job for FileCountsJob {
    type Output = FileCounts;
    type State = CountedFiles;

    const IS_LOW_PRIORITY: bool = true;

    fn delay(&self, known: &CountedFiles) -> Delay {
        match known.basis {
            None => Delay::None,
            Some(_) => Delay::UntilQuiet(PAUSE),
        }
    }

    fn run(self, context: &mut JobContext<Self>) {
        let counts = self.counts(&mut context.state);
        context.deliver(counts);
    }
}
