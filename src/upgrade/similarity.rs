//! Tells whether two names or two texts are likely to be versions of one.

use std::hash::BuildHasher;
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::text_diff::words;

/// The share of their words and pairs of words that two texts need in common.
const MIN_SIMILARITY: f64 = 0.55;
/// How many of those words and pairs stand for a text.
const SKETCH_SIZE: usize = 200;
/// A word that more texts than this hold says nothing about any of them.
const MAX_HOLDERS: usize = 200;

static VERSION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u:\b)(?:v(?:er(?:sion)?)?[ .]?[0-9]+(?:\.[0-9]+)*|[0-9]+(?:\.[0-9]+)+)[a-z]?(?-u:\b)|[(\[](?:new|updated|fixed|beta)[)\]]")
        .expect("a valid pattern")
});

/// A name without its case, ornaments and version, if that leaves anything.
pub fn bare_name(name: &str) -> Option<String> {
    let mut bare = VERSION.replace_all(&name.to_lowercase(), "").into_owned();
    // The slash tells `</x>` from `<x>`.
    bare.retain(|c| c.is_alphanumeric() || c == '/');
    if bare.is_empty() { None } else { Some(bare) }
}

pub fn are_alike(a: &str, b: &str) -> bool {
    a == b || similarity(&sketch(a), &sketch(b)) >= MIN_SIMILARITY
}

/// Finds the texts that are like a given one, without comparing it with each.
pub struct SimilarityIndex {
    sketches: Vec<Vec<u64>>,
    /// For each hash, the indices of the sketches that hold it.
    holders: FxHashMap<u64, Vec<usize>>,
}

impl SimilarityIndex {
    pub fn new<'a>(texts: impl Iterator<Item = &'a str>) -> Self {
        let sketches: Vec<Vec<u64>> = texts.map(sketch).collect();
        let mut holders: FxHashMap<u64, Vec<usize>> = FxHashMap::default();
        for (index, sketch) in sketches.iter().enumerate() {
            for &hash in sketch {
                holders.entry(hash).or_default().push(index);
            }
        }
        Self { sketches, holders }
    }

    /// The index and the similarity of each text that is like `text`.
    pub fn find(&self, text: &str) -> Vec<(usize, f64)> {
        let own = sketch(text);
        let mut shared = vec![0; self.sketches.len()];
        for holders in own.iter().filter_map(|hash| self.holders.get(hash)) {
            if holders.len() <= MAX_HOLDERS {
                for &index in holders {
                    shared[index] += 1;
                }
            }
        }

        // Common words were not counted, so each text that shares a fifth of the others is measured in full.
        let mut found = Vec::new();
        for (index, count) in shared.into_iter().enumerate() {
            if count > 0 && count * 5 >= own.len() {
                let score = similarity(&own, &self.sketches[index]);
                if score >= MIN_SIMILARITY {
                    found.push((index, score));
                }
            }
        }
        found
    }
}

/// The lowest hashes of a text's words and pairs of words, in order. Similar texts agree on most of this sample.
fn sketch(text: &str) -> Vec<u64> {
    let text = text.to_lowercase();
    let mut hashes = Vec::new();
    let mut previous = 0;
    for word in words(&text).filter(|word| word.starts_with(char::is_alphanumeric)) {
        let hash = FxBuildHasher.hash_one(word);
        hashes.push(hash);
        hashes.push(FxBuildHasher.hash_one((previous, hash)));
        previous = hash;
    }
    if !hashes.is_empty() {
        hashes.push(FxBuildHasher.hash_one((previous, 0)));
    }

    hashes.sort_unstable();
    hashes.dedup();
    hashes.truncate(SKETCH_SIZE);
    hashes
}

/// The share of two sketches that is in both, from 0 to 1.
fn similarity(a: &[u64], b: &[u64]) -> f64 {
    let shared = a
        .iter()
        .filter(|hash| b.binary_search(hash).is_ok())
        .count();
    (2 * shared) as f64 / (a.len() + b.len()).max(1) as f64
}
