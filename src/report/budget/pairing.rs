//! Finds each prompt's own entry in a baseline of several: by its path, else by its text, else by its name.

use std::cmp::Reverse;
use std::path::Path;

use rustc_hash::FxHashMap;

use super::Sketch;

/// How alike two texts must be for one to be the other, renamed. It is git's figure.
const LEAST_LIKENESS: usize = 50;
/// How many entries are tried for one mark of a sketch. Boilerplate gives many the same marks.
const MAX_CANDIDATES: usize = 16;

/// What a prompt can be known by.
#[derive(Default)]
pub struct Identity<'a> {
    pub path: Option<&'a str>,
    pub path_in_collection: Option<&'a str>,
    pub name: Option<&'a str>,
    /// `None` for an entry whose file is still there, and so cannot have been renamed.
    pub sketch: Option<Sketch>,
    pub tokens: usize,
}

/// An index into the baseline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counterpart {
    SamePath(usize),
    Renamed(usize),
}

impl Counterpart {
    pub fn index(self) -> usize {
        let (Self::SamePath(index) | Self::Renamed(index)) = self;
        index
    }
}

/// For each of `now`, its counterpart among `earlier`.
pub fn counterparts(now: &[Identity], earlier: &[Identity]) -> Vec<Option<Counterpart>> {
    let mut pairing = BaselinePairs {
        now,
        earlier,
        found: vec![None; now.len()],
        is_taken: vec![false; earlier.len()],
    };
    pairing.by_path();
    pairing.by_unique_key(|each| each.path_in_collection, Counterpart::SamePath);
    pairing.by_text();
    pairing.by_unique_key(|each| each.name, Counterpart::Renamed);
    pairing.found
}

struct BaselinePairs<'a> {
    now: &'a [Identity<'a>],
    earlier: &'a [Identity<'a>],
    found: Vec<Option<Counterpart>>,
    is_taken: Vec<bool>,
}

impl<'a> BaselinePairs<'a> {
    fn pair(&mut self, index: usize, counterpart: Counterpart) {
        self.found[index] = Some(counterpart);
        self.is_taken[counterpart.index()] = true;
    }

    fn by_path(&mut self) {
        let plain_path = |each: &Identity<'a>| Some(Path::new(each.path?.trim_start_matches("./")));
        let mut indices = FxHashMap::default();
        for (index, entry) in self.earlier.iter().enumerate() {
            indices.extend(plain_path(entry).map(|path| (path, index)));
        }

        for (index, prompt) in self.now.iter().enumerate() {
            if let Some(&entry) = plain_path(prompt).and_then(|path| indices.get(path)) {
                self.pair(index, Counterpart::SamePath(entry));
            }
        }
    }

    /// Pairs those that are left wherever a key occurs once on each side.
    fn by_unique_key(
        &mut self,
        key_of: fn(&Identity<'a>) -> Option<&'a str>,
        counterpart: fn(usize) -> Counterpart,
    ) {
        let mut holders: FxHashMap<&str, (Vec<usize>, Vec<usize>)> = FxHashMap::default();
        for (index, prompt) in self.now.iter().enumerate() {
            if let (None, Some(key)) = (self.found[index], key_of(prompt)) {
                holders.entry(key).or_default().0.push(index);
            }
        }
        for (index, entry) in self.earlier.iter().enumerate() {
            if let (false, Some(key)) = (self.is_taken[index], key_of(entry)) {
                holders.entry(key).or_default().1.push(index);
            }
        }

        for (prompts, entries) in holders.into_values() {
            if let (&[prompt], &[entry]) = (&prompts[..], &entries[..]) {
                self.pair(prompt, counterpart(entry));
            }
        }
    }

    fn by_text(&mut self) {
        let mut by_mark: FxHashMap<(usize, u16), Vec<usize>> = FxHashMap::default();
        for (index, entry) in self.earlier.iter().enumerate() {
            if let (false, Some(sketch)) = (self.is_taken[index], &entry.sketch) {
                for mark in sketch.marks() {
                    by_mark.entry(mark).or_default().push(index);
                }
            }
        }

        let mut pairs = Vec::new();
        for (index, prompt) in self.now.iter().enumerate() {
            let (None, Some(sketch)) = (self.found[index], &prompt.sketch) else {
                continue;
            };
            let mut candidates = Vec::new();
            for entries in sketch.marks().filter_map(|mark| by_mark.get(&mark)) {
                candidates.extend(entries.iter().copied().take(MAX_CANDIDATES));
            }
            candidates.sort_unstable();
            candidates.dedup();

            for entry in candidates {
                let earlier = &self.earlier[entry];
                if let Some(likeness) = likeness(prompt, earlier) {
                    let distance = prompt.tokens.abs_diff(earlier.tokens);
                    let is_namesake = prompt.name == earlier.name;
                    pairs.push((Reverse((likeness, is_namesake)), distance, index, entry));
                }
            }
        }

        // The likeliest pairs choose first.
        pairs.sort_unstable();
        for (_, _, index, entry) in pairs {
            if self.found[index].is_none() && !self.is_taken[entry] {
                self.pair(index, Counterpart::Renamed(entry));
            }
        }
    }
}

/// `None` unless they are alike enough. A sketch does not see repetition, so their sizes must be near too.
fn likeness(a: &Identity, b: &Identity) -> Option<usize> {
    let by_size = 100 * a.tokens.min(b.tokens) / a.tokens.max(b.tokens).max(1);
    let likeness = a.sketch?.likeness(&b.sketch?).min(by_size);
    (likeness >= LEAST_LIKENESS).then_some(likeness)
}
