//! Memoization: results are cached under a hash of the content that they were computed from.

use std::hash::Hash;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_128_with_seed};

/// A hash wide enough to stand in for the content itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Fingerprint(u128);

impl Fingerprint {
    pub fn of(content: impl AsRef<[u8]>) -> Self {
        Self::default().and(content)
    }

    /// The fingerprint of this content followed by more.
    pub fn and(self, content: impl AsRef<[u8]>) -> Self {
        Self(xxh3_128_with_seed(content.as_ref(), self.short()) ^ self.0.rotate_left(17))
    }

    /// The fingerprint of this content followed by a value that is not just bytes.
    pub fn and_value(self, value: impl Hash) -> Self {
        let mut hasher = Xxh3Default::new();
        value.hash(&mut hasher);
        self.with(Self(hasher.digest128()))
    }

    /// The fingerprint of this content and another, without reading either again.
    pub fn with(self, other: Self) -> Self {
        self.and(other.0.to_le_bytes())
    }

    /// Stands for content too large to read each time. It holds while a `Weak` of that `Arc` is kept.
    pub fn and_address<T>(self, shared: &Arc<T>) -> Self {
        self.and(Arc::as_ptr(shared).addr().to_le_bytes())
    }

    pub fn short(self) -> u64 {
        self.0 as u64
    }
}

/// A cache that forgets what has gone unused for a while, so that it does not grow without end while the app is open.
pub struct Memo<V> {
    recent: FxHashMap<Fingerprint, V>,
    older: FxHashMap<Fingerprint, V>,
    /// How many entries one round of work, such as an assembly, needs. It is measured again after each sweep.
    working_set: Option<usize>,
}

impl<V> Default for Memo<V> {
    fn default() -> Self {
        Self {
            recent: FxHashMap::default(),
            older: FxHashMap::default(),
            working_set: None,
        }
    }
}

impl<V: Clone> Memo<V> {
    pub fn get(&mut self, key: Fingerprint) -> Option<V> {
        if let Some(value) = self.recent.get(&key) {
            return Some(value.clone());
        }

        let value = self.older.remove(&key)?;
        self.insert(key, value.clone());
        Some(value)
    }

    pub fn insert(&mut self, key: Fingerprint, value: V) {
        self.recent.insert(key, value);
    }

    pub fn get_or(&mut self, key: Fingerprint, compute: impl FnOnce() -> V) -> V {
        if let Some(value) = self.get(key) {
            return value;
        }

        let value = compute();
        self.insert(key, value.clone());
        value
    }

    /// Call between rounds of work. Nothing is dropped within a round, however large it is.
    pub fn end_round(&mut self) {
        let working_set = *self.working_set.get_or_insert(self.recent.len());
        if self.recent.len() > 2 * working_set + 4096 {
            self.older = std::mem::take(&mut self.recent);
            self.working_set = None;
        }
    }
}
