//! Tells when files change.
//!
//! Folders are watched, not files, so that a save by rename is seen, and what does not exist yet is awaited from the
//! nearest folder that does. The files are also compared now and then, for file systems that send no events.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant, SystemTime};

use notify::{RecommendedWatcher, RecursiveMode, Watcher as _};

use super::files;

const POLL: Duration = Duration::from_secs(1);
/// How long a file must lie still, so that it is not read half written.
const SETTLE: Duration = Duration::from_millis(30);
/// A file that never lies still is read anyway.
const PATIENCE: Duration = Duration::from_millis(500);
/// File times lag the clock by a tick.
const CLOCK_SLACK: Duration = Duration::from_millis(20);

enum Signal {
    Follow(Vec<PathBuf>, SystemTime),
    Touched(Vec<PathBuf>),
    Stop,
}

/// The size and time of a file, or of each markdown file in a folder, and the names of the folders in it.
type Stamp = Vec<(PathBuf, u64, Option<SystemTime>)>;

fn stamp(path: &Path) -> Stamp {
    let of = |path: PathBuf, is_wanted: bool| match fs::metadata(&path).ok()? {
        found if found.is_dir() => {
            (!files::stem(&path).starts_with('.')).then_some((path, 0, None))
        }
        found => is_wanted.then(|| (path, found.len(), found.modified().ok())),
    };
    if path.is_dir() {
        files::entries(path)
            .into_iter()
            .filter_map(|path| of(path.clone(), files::has_extension(&path, "md")))
            .collect()
    } else {
        Vec::from_iter(of(path.to_owned(), true))
    }
}

pub struct Watcher(Sender<Signal>);

impl Watcher {
    /// `on_change` runs on another thread, with those of the followed paths that changed.
    pub fn new(on_change: impl Fn(Vec<PathBuf>) + Send + 'static) -> Self {
        let (sender, signals) = channel();
        let events = sender.clone();
        std::thread::spawn(move || {
            // Our own reading would otherwise wake us without end.
            let forward = move |event: notify::Result<notify::Event>| {
                event
                    .into_iter()
                    .filter(|event| !event.kind.is_access())
                    .for_each(|event| _ = events.send(Signal::Touched(event.paths)));
            };
            Watch {
                notifier: notify::recommended_watcher(forward).ok(),
                stamps: BTreeMap::new(),
                folders: BTreeSet::new(),
            }
            .run(&signals, on_change);
        });
        Self(sender)
    }

    /// Follows these paths from now on. `read_at` is when their reading began, so that no change falls in between.
    pub fn follow(&self, paths: Vec<PathBuf>, read_at: SystemTime) {
        _ = self.0.send(Signal::Follow(paths, read_at));
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        _ = self.0.send(Signal::Stop);
    }
}

struct Watch {
    notifier: Option<RecommendedWatcher>,
    /// `None` for a path that is known to have changed.
    stamps: BTreeMap<PathBuf, Option<Stamp>>,
    folders: BTreeSet<PathBuf>,
}

impl Watch {
    fn run(mut self, signals: &Receiver<Signal>, on_change: impl Fn(Vec<PathBuf>)) {
        let mut changed: BTreeSet<PathBuf> = BTreeSet::new();
        let (mut first_change, mut last_change) = (Instant::now(), Instant::now());
        loop {
            let first = match signals.recv_timeout(if changed.is_empty() { POLL } else { SETTLE }) {
                Err(RecvTimeoutError::Disconnected) => return,
                signal => signal.ok(),
            };
            for signal in first.into_iter().chain(signals.try_iter()) {
                match signal {
                    Signal::Follow(paths, read_at) => self.follow(paths, read_at),
                    Signal::Touched(paths) => paths.iter().for_each(|path| self.touch(path)),
                    Signal::Stop => return,
                }
            }
            self.arm();
            for (path, known) in &mut self.stamps {
                let now = Some(stamp(path));
                if std::mem::replace(known, now) != *known {
                    last_change = Instant::now();
                    first_change = if changed.is_empty() {
                        last_change
                    } else {
                        first_change
                    };
                    changed.insert(path.clone());
                }
            }
            if !changed.is_empty()
                && (last_change.elapsed() >= SETTLE || first_change.elapsed() >= PATIENCE)
            {
                on_change(std::mem::take(&mut changed).into_iter().collect());
            }
        }
    }

    fn follow(&mut self, paths: Vec<PathBuf>, read_at: SystemTime) {
        let is_fresh =
            |time: SystemTime| time + CLOCK_SLACK >= read_at && time <= SystemTime::now();
        let first_stamp = |path: &Path| {
            Some(stamp(path)).filter(|stamp| !stamp.iter().filter_map(|file| file.2).any(is_fresh))
        };
        let mut known = std::mem::take(&mut self.stamps);
        // A pipe can be read only once.
        let followed = BTreeSet::from_iter(paths)
            .into_iter()
            .filter(|path| !path.exists() || path.is_file() || path.is_dir());
        self.stamps = followed
            .map(|path| {
                (
                    path.clone(),
                    known.remove(&path).unwrap_or_else(|| first_stamp(&path)),
                )
            })
            .collect();
    }

    /// A change within one tick of the clock, to the same size, shows in no stamp.
    fn touch(&mut self, touched: &Path) {
        // A folder that was deleted or moved has lost its watch.
        self.folders.remove(touched);
        for (path, known) in &mut self.stamps {
            let is_inside = |folder: &Path| {
                touched.parent() == Some(folder) && files::has_extension(touched, "md")
            };
            if path
                .canonicalize()
                .is_ok_and(|real| real == touched || is_inside(&real))
            {
                *known = None;
            }
        }
    }

    fn arm(&mut self) {
        let Some(notifier) = &mut self.notifier else {
            return;
        };
        let ends = self
            .stamps
            .keys()
            .flat_map(|path| [path.clone(), files::link_target(path)])
            .flat_map(std::path::absolute);
        let nearest = |path: PathBuf| {
            path.ancestors()
                .find(|folder| folder.is_dir())?
                .canonicalize()
                .ok()
        };
        let wanted: BTreeSet<PathBuf> = ends.filter_map(nearest).collect();
        self.folders
            .difference(&wanted)
            .for_each(|folder| _ = notifier.unwatch(folder));
        wanted
            .difference(&self.folders)
            .for_each(|folder| _ = notifier.watch(folder, RecursiveMode::NonRecursive));
        self.folders = wanted;
    }
}
