//! Tells when files change.
//!
//! Folders are watched, not files, so that a save by rename is seen, and what does not exist yet is awaited from the
//! nearest folder that does. The files are also compared now and then, for file systems that send no events.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::ops::ControlFlow;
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
    if !path.is_dir() {
        return match fs::metadata(path) {
            Ok(file) => vec![(path.to_owned(), file.len(), file.modified().ok())],
            Err(_) => Stamp::new(),
        };
    }

    let mut stamp = Stamp::new();
    for entry in files::entries(path) {
        let Ok(found) = fs::metadata(&entry) else {
            continue;
        };

        if found.is_dir() && !files::stem(&entry).starts_with('.') {
            stamp.push((entry, 0, None));
        } else if !found.is_dir() && files::has_extension(&entry, "md") {
            stamp.push((entry, found.len(), found.modified().ok()));
        }
    }
    stamp
}

/// The stamp of a path that is new to the watcher. It is `None` if the path may have changed since it was read.
fn first_stamp(path: &Path, read_at: SystemTime) -> Option<Stamp> {
    let stamp = stamp(path);
    let mut times = stamp.iter().filter_map(|(_, _, modified)| *modified);

    if times.any(|time| time + CLOCK_SLACK >= read_at && time <= SystemTime::now()) {
        return None;
    }
    Some(stamp)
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
                if let Ok(event) = event
                    && !event.kind.is_access()
                {
                    _ = events.send(Signal::Touched(event.paths));
                }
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
        let mut first_change = Instant::now();
        let mut last_change = Instant::now();

        loop {
            let pause = if changed.is_empty() { POLL } else { SETTLE };
            if self.handle_signals(signals, pause).is_break() {
                return;
            }
            self.watch_folders();

            let fresh = self.changed_paths();
            if !fresh.is_empty() {
                last_change = Instant::now();
                if changed.is_empty() {
                    first_change = last_change;
                }
                changed.extend(fresh);
            }

            let is_due = last_change.elapsed() >= SETTLE || first_change.elapsed() >= PATIENCE;
            if !changed.is_empty() && is_due {
                on_change(std::mem::take(&mut changed).into_iter().collect());
            }
        }
    }

    /// Waits for a signal, at most for `pause`, and handles all that have come.
    fn handle_signals(&mut self, signals: &Receiver<Signal>, pause: Duration) -> ControlFlow<()> {
        let first = match signals.recv_timeout(pause) {
            Ok(signal) => signal,
            Err(RecvTimeoutError::Timeout) => return ControlFlow::Continue(()),
            Err(RecvTimeoutError::Disconnected) => return ControlFlow::Break(()),
        };

        let mut touched = BTreeSet::new();
        for signal in [first].into_iter().chain(signals.try_iter()) {
            match signal {
                Signal::Follow(paths, read_at) => self.follow(paths, read_at),
                Signal::Touched(paths) => touched.extend(paths),
                Signal::Stop => return ControlFlow::Break(()),
            }
        }

        if !touched.is_empty() {
            self.touch(&touched);
        }
        ControlFlow::Continue(())
    }

    /// Renews the stamps, and returns the paths whose stamps differ.
    fn changed_paths(&mut self) -> Vec<PathBuf> {
        let mut changed = Vec::new();
        for (path, known) in &mut self.stamps {
            let now = Some(stamp(path));
            if now != *known {
                *known = now;
                changed.push(path.clone());
            }
        }
        changed
    }

    fn follow(&mut self, paths: Vec<PathBuf>, read_at: SystemTime) {
        let mut known = std::mem::take(&mut self.stamps);

        for path in BTreeSet::from_iter(paths) {
            // A pipe can be read only once.
            if path.exists() && !path.is_file() && !path.is_dir() {
                continue;
            }

            let stamp = known
                .remove(&path)
                .unwrap_or_else(|| first_stamp(&path, read_at));
            self.stamps.insert(path, stamp);
        }
    }

    /// Marks the paths that events have named. A change within one tick of the clock, to the same size, shows in no stamp.
    fn touch(&mut self, touched: &BTreeSet<PathBuf>) {
        // A folder that was deleted or moved has lost its watch.
        self.folders.retain(|folder| !touched.contains(folder));

        let markdown = touched
            .iter()
            .filter(|path| files::has_extension(path, "md"));
        let their_folders: BTreeSet<&Path> = markdown.filter_map(|path| path.parent()).collect();
        for (path, known) in &mut self.stamps {
            if let Ok(real) = path.canonicalize()
                && (touched.contains(&real) || their_folders.contains(&*real))
            {
                *known = None;
            }
        }
    }

    /// Has the system report on the nearest existing folder of each path, and of what the path links to.
    fn watch_folders(&mut self) {
        let Some(notifier) = &mut self.notifier else {
            return;
        };

        let ends = self
            .stamps
            .keys()
            .flat_map(|path| [path.clone(), files::link_target(path)]);
        let wanted: BTreeSet<PathBuf> = ends.filter_map(|path| nearest_folder(&path)).collect();
        for folder in self.folders.difference(&wanted) {
            _ = notifier.unwatch(folder);
        }
        for folder in wanted.difference(&self.folders) {
            _ = notifier.watch(folder, RecursiveMode::NonRecursive);
        }
        self.folders = wanted;
    }
}

fn nearest_folder(path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(path).ok()?;
    let folder = path.ancestors().find(|folder| folder.is_dir())?;
    folder.canonicalize().ok()
}
