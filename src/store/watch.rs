//! Tells when files change.
//!
//! Folders are watched, not files, so that a save by rename is seen, and what does not exist yet is awaited from the
//! nearest folder that does. The files are also compared now and then, for file systems that send no events.
//!
//! Comparing them costs time for each file, so it is done once for a whole burst of events.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant, SystemTime};

use notify::{RecommendedWatcher, RecursiveMode, Watcher as _};
use rustc_hash::{FxHashMap, FxHashSet};

use super::files;
use crate::formats::collection;

const POLL: Duration = Duration::from_secs(1);
/// Where events seem to work, many files are compared less often: this much later for each.
const POLL_PER_FILE: Duration = Duration::from_millis(10);
/// How long a file must lie still, so that it is not read half written.
const SETTLE: Duration = Duration::from_millis(30);
/// A file that never lies still is read anyway.
const PATIENCE: Duration = Duration::from_millis(500);
/// The more files there are, the longer a checkout takes, and the more a reload in the middle of it wastes.
const PATIENCE_PER_FILE: Duration = Duration::from_micros(200);
/// File times lag the clock by a tick.
const CLOCK_SLACK: Duration = Duration::from_millis(20);

enum Signal {
    Follow(Vec<PathBuf>, SystemTime),
    Touched(Vec<PathBuf>),
    Stop,
}

/// The size and time of a file, or of each prompt file in a folder, and the names of the folders in it.
type Stamp = Vec<(PathBuf, u64, Option<SystemTime>)>;

/// Whether a change to a file of this name is a change to the folder that holds it.
fn belongs_to_folder(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    collection::is_concerned_by(&name.to_string_lossy())
}

fn stamp(path: &Path) -> Stamp {
    match fs::metadata(path) {
        Ok(found) if found.is_dir() => folder_stamp(path),
        Ok(file) => vec![(path.to_owned(), file.len(), file.modified().ok())],
        Err(_) => Stamp::new(),
    }
}

fn folder_stamp(folder: &Path) -> Stamp {
    let mut stamp = Stamp::new();
    for entry in files::entries(folder) {
        let Ok(found) = fs::metadata(&entry) else {
            continue;
        };

        let name = entry.file_name().unwrap_or_default().to_string_lossy();
        if found.is_dir() && !collection::is_hidden(&name) {
            stamp.push((entry, 0, None));
        } else if !found.is_dir() && belongs_to_folder(&entry) {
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
            Watch::new(notify::recommended_watcher(forward).ok()).run(&signals, on_change);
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

/// Signs of change that follow each other closely, and are reported as one.
struct Burst {
    began: Instant,
    latest: Instant,
    /// What the system's events have named.
    touched: FxHashSet<PathBuf>,
    /// The followed paths that comparing has found changed.
    changed: BTreeSet<PathBuf>,
    /// Comparing found it, and no event has spoken of it.
    is_unannounced: bool,
}

impl Burst {
    fn starting_now() -> Self {
        Self {
            began: Instant::now(),
            latest: Instant::now(),
            touched: FxHashSet::default(),
            changed: BTreeSet::new(),
            is_unannounced: false,
        }
    }
}

struct Watch {
    notifier: Option<RecommendedWatcher>,
    /// `None` for a path that is known to have changed.
    stamps: BTreeMap<PathBuf, Option<Stamp>>,
    /// The folders that the system reports on.
    folders: BTreeSet<PathBuf>,
    /// Every part of every followed path. An event for a log file beside the prompts names none of them.
    names: FxHashSet<OsString>,
    /// The system has refused a watch, or has kept silent about a change.
    misses_events: bool,
    compared_at: Instant,
    burst: Option<Burst>,
}

impl Watch {
    fn new(notifier: Option<RecommendedWatcher>) -> Self {
        Self {
            misses_events: notifier.is_none(),
            notifier,
            stamps: BTreeMap::new(),
            folders: BTreeSet::new(),
            names: FxHashSet::default(),
            compared_at: Instant::now(),
            burst: None,
        }
    }

    fn run(mut self, signals: &Receiver<Signal>, on_change: impl Fn(Vec<PathBuf>)) {
        loop {
            let pause = self.next_look().saturating_duration_since(Instant::now());
            match signals.recv_timeout(pause) {
                Ok(Signal::Follow(paths, read_at)) => self.follow(paths, read_at),
                Ok(Signal::Touched(paths)) => self.note_event(paths),
                Ok(Signal::Stop) | Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) => {}
            }

            if Instant::now() >= self.next_look() {
                let changed = self.look();
                if !changed.is_empty() {
                    on_change(changed);
                }
            }
        }
    }

    fn patience(&self) -> Duration {
        PATIENCE.max(PATIENCE_PER_FILE * self.stamps.len() as u32)
    }

    fn next_look(&self) -> Instant {
        match &self.burst {
            Some(burst) => (burst.latest + SETTLE).min(burst.began + self.patience()),
            None if self.misses_events => self.compared_at + POLL,
            None => self.compared_at + POLL.max(POLL_PER_FILE * self.stamps.len() as u32),
        }
    }

    fn note_event(&mut self, paths: Vec<PathBuf>) {
        let matters = |path: &PathBuf| {
            let is_followed = path
                .file_name()
                .is_some_and(|name| self.names.contains(name));
            is_followed || belongs_to_folder(path) || path.is_dir()
        };
        // An event with no path says that the system has lost count.
        if !paths.is_empty() && !paths.iter().any(matters) {
            return;
        }

        let burst = self.burst.get_or_insert_with(Burst::starting_now);
        burst.latest = Instant::now();
        burst.is_unannounced = false;
        burst.touched.extend(paths);
    }

    /// Compares the files, and returns those that have changed and have come to rest.
    fn look(&mut self) -> Vec<PathBuf> {
        let is_poll = self.burst.is_none();
        let mut burst = self.burst.take().unwrap_or_else(Burst::starting_now);
        let touched = std::mem::take(&mut burst.touched);
        if !touched.is_empty() {
            self.touch(&touched);
            self.watch_folders();
        }

        let fresh = self.changed_paths();
        let may_go_on = touched.is_empty() && !fresh.is_empty();
        burst.changed.extend(fresh);

        // With no events to go by, only another look shows whether the writing is over.
        if may_go_on && burst.began.elapsed() < self.patience() {
            self.watch_folders();
            burst.latest = Instant::now();
            burst.is_unannounced |= is_poll;
            self.burst = Some(burst);
            return Vec::new();
        }

        self.misses_events |= burst.is_unannounced;
        burst.changed.into_iter().collect()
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
        self.compared_at = Instant::now();
        changed
    }

    fn follow(&mut self, paths: Vec<PathBuf>, read_at: SystemTime) {
        let mut known = std::mem::take(&mut self.stamps);
        let mut has_new_paths = false;

        for path in BTreeSet::from_iter(paths) {
            if let Some(stamp) = known.remove(&path) {
                self.stamps.insert(path, stamp);
                continue;
            }

            // A pipe can be read only once.
            if fs::metadata(&path).is_ok_and(|found| !found.is_file() && !found.is_dir()) {
                continue;
            }
            let stamp = first_stamp(&path, read_at);
            self.stamps.insert(path, stamp);
            has_new_paths = true;
        }

        if has_new_paths || !known.is_empty() {
            self.watch_folders();
        }
        // A new path may have changed before its folder was watched.
        if has_new_paths {
            self.burst.get_or_insert_with(Burst::starting_now);
        }
    }

    /// Marks the paths that events have named. A change within one tick of the clock, to the same size, shows in no stamp.
    fn touch(&mut self, touched: &FxHashSet<PathBuf>) {
        // A folder that was deleted or moved has lost its watch.
        self.folders.retain(|folder| !touched.contains(folder));

        let mut marked: FxHashSet<&Path> = FxHashSet::default();
        for path in touched {
            marked.insert(path);
            if belongs_to_folder(path) {
                marked.extend(path.parent());
            }
        }

        for (path, known) in &mut self.stamps {
            if let Ok(real) = path.canonicalize()
                && marked.contains(&*real)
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

        self.names.clear();
        let mut real_folders: FxHashMap<PathBuf, Option<PathBuf>> = FxHashMap::default();
        for path in self.stamps.keys() {
            for end in [path, &files::link_target(path)] {
                self.names.extend(end.iter().map(OsString::from));
                if let Some(folder) = nearest_folder(end) {
                    real_folders
                        .entry(folder)
                        .or_insert_with_key(|folder| folder.canonicalize().ok());
                }
            }
        }

        let wanted: BTreeSet<PathBuf> = real_folders.into_values().flatten().collect();
        for folder in self.folders.difference(&wanted) {
            _ = notifier.unwatch(folder);
        }
        for folder in wanted.difference(&self.folders) {
            let refused = notifier.watch(folder, RecursiveMode::NonRecursive).is_err();
            self.misses_events |= refused && folder.exists();
        }
        self.folders = wanted;
    }
}

fn nearest_folder(path: &Path) -> Option<PathBuf> {
    let path = std::path::absolute(path).ok()?;
    let folder = path.ancestors().find(|folder| folder.is_dir())?;
    Some(folder.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A watch with no events of its own, on a folder of this many files, which has had its first look.
    fn watching(folder: &Path, count: usize) -> Watch {
        let mut paths = vec![folder.to_owned()];
        for number in 0..count {
            let path = paths.push_mut(folder.join(format!("{number}.md")));
            fs::write(path, "old").unwrap();
        }

        let mut watch = Watch::new(None);
        watch.misses_events = false;
        watch.follow(paths, SystemTime::now() + POLL);
        assert_eq!(watch.look(), Vec::<PathBuf>::new());
        watch
    }

    #[test]
    fn many_files_are_polled_rarely_until_a_change_comes_with_no_event() {
        let folder = tempfile::tempdir().unwrap();
        let mut watch = watching(folder.path(), 300);
        assert!(watch.next_look() > watch.compared_at + 3 * POLL);

        let path = folder.path().join("7.md");
        fs::write(&path, "longer").unwrap();
        assert_eq!(watch.look(), Vec::<PathBuf>::new());
        assert!(watch.look().contains(&path));
        assert_eq!(watch.next_look(), watch.compared_at + POLL);
    }

    #[test]
    fn a_burst_of_events_is_one_change_and_other_files_are_none() {
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path().canonicalize().unwrap();
        let mut watch = watching(&folder, 20);

        watch.note_event(vec![folder.join("build.log")]);
        assert!(watch.burst.is_none());

        for number in 0..10 {
            watch.note_event(vec![folder.join(format!("{number}.md"))]);
        }
        assert_eq!(watch.look().len(), 11);
        assert!(watch.burst.is_none() && !watch.misses_events);
    }
}
