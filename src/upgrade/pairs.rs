//! Finds the items and scripts of one preset again in another: by id, then by name, then by text.

use std::hash::{BuildHasher, Hash};
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::words::words;
use crate::model::{Item, Kind, Marker, Preset, RegexScript};

/// The share of their words and pairs of words that two texts need in common.
const ALIKE: f64 = 0.55;
/// How many of those stand for a text.
const SKETCH: usize = 200;
/// What more texts than this hold says nothing of any of them.
const COMMON: usize = 200;

static VERSION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u:\b)(?:v(?:er(?:sion)?)?[ .]?[0-9]+(?:\.[0-9]+)*|[0-9]+(?:\.[0-9]+)+)[a-z]?(?-u:\b)|[(\[](?:new|updated|fixed|beta)[)\]]")
        .expect("a valid pattern")
});

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum MatchedBy {
    Id,
    Name,
    Text,
    SimilarName,
    SimilarText,
    /// The only one of its kind, or a folder by what it holds.
    Place,
}

#[derive(Clone, Copy)]
struct Entry<'a> {
    /// Only entries of one class are paired.
    class: &'static str,
    id: &'a str,
    name: &'a str,
    text: &'a str,
}

impl<'a> Entry<'a> {
    fn of(item: &'a Item, preset: &'a Preset) -> Option<Self> {
        let (class, like) = match &item.kind {
            Kind::DrawnFolder(_) => return None,
            Kind::Marker(Marker::ChatHistory) => (Kind::Chat.name(), item),
            Kind::Repeat(of) => (item.kind.name(), preset.item(of).unwrap_or(item)),
            kind => (kind.name(), item),
        };
        Some(Self {
            class,
            id: &item.id,
            name: &like.name,
            text: &like.text,
        })
    }
}

/// Indices: for each entry of the first list its match in the second, and the other way round.
pub struct Pairs {
    pub forward: Vec<Option<usize>>,
    pub back: Vec<Option<usize>>,
    /// For each entry of the first list that has a match.
    pub by: Vec<MatchedBy>,
}

type Sides<'a> = [Vec<Option<Entry<'a>>>; 2];

impl Pairs {
    pub fn of_items(a: &Preset, b: &Preset) -> Self {
        let sides = [a, b].map(|side| {
            side.items
                .iter()
                .map(|item| Entry::of(item, side))
                .collect()
        });
        let mut pairs = Self::of(&sides);
        let is_single = |entry: Entry| {
            ![
                "prompt",
                "replace",
                "folder",
                "repeat",
                "dangling",
                "script",
                "media-tool",
            ]
            .contains(&entry.class)
        };
        pairs.by_key(&sides, MatchedBy::Place, true, |entry| {
            is_single(entry).then_some(())
        });
        pairs.by_contents(a, b);
        pairs
    }

    pub fn of_scripts(a: &[RegexScript], b: &[RegexScript]) -> Self {
        fn entry(script: &RegexScript) -> Option<Entry<'_>> {
            Some(Entry {
                class: "script",
                id: &script.id,
                name: &script.name,
                text: &script.find,
            })
        }
        Self::of(&[a, b].map(|side| side.iter().map(entry).collect()))
    }

    fn of(sides: &Sides) -> Self {
        let [a, b] = sides.each_ref().map(Vec::len);
        let mut pairs = Self {
            forward: vec![None; a],
            back: vec![None; b],
            by: vec![MatchedBy::Id; a],
        };
        pairs.by_key(sides, MatchedBy::Id, false, |entry| Some(entry.id));
        pairs.by_key(sides, MatchedBy::Name, false, |entry| {
            Some(entry.name).filter(|name| !name.is_empty())
        });
        pairs.by_key(sides, MatchedBy::Name, true, |entry| {
            Some((entry.name, entry.text))
        });
        pairs.by_key(sides, MatchedBy::SimilarName, false, |entry| {
            bare(entry.name)
        });
        pairs.by_key(sides, MatchedBy::Text, true, |entry| {
            Some(entry.text).filter(|text| !text.trim().is_empty())
        });
        pairs.by_likeness(sides);
        // The texts have told apart what they can, which may have left a name unique.
        pairs.by_key(sides, MatchedBy::SimilarName, false, |entry| {
            bare(entry.name)
        });
        pairs
    }

    fn join(&mut self, a: usize, b: usize, by: MatchedBy) {
        if self.forward[a].is_none() && self.back[b].is_none() {
            (self.forward[a], self.back[b], self.by[a]) = (Some(b), Some(a), by);
        }
    }

    fn free<'a>(&self, sides: &Sides<'a>) -> [Vec<(usize, Entry<'a>)>; 2] {
        [(&sides[0], &self.forward), (&sides[1], &self.back)].map(|(entries, matches)| {
            (0..entries.len())
                .filter(|&at| matches[at].is_none())
                .filter_map(|at| Some((at, entries[at]?)))
                .collect()
        })
    }

    /// Pairs the entries that share a key: if it is unique on both sides, or else `in_turn`.
    fn by_key<'a, K: Hash + Eq>(
        &mut self,
        sides: &Sides<'a>,
        by: MatchedBy,
        in_turn: bool,
        key: impl Fn(Entry<'a>) -> Option<K>,
    ) {
        let free = self.free(sides);
        if free.iter().any(Vec::is_empty) {
            return;
        }
        let mut groups: FxHashMap<_, [Vec<usize>; 2]> = FxHashMap::default();
        for (side, entries) in free.into_iter().enumerate() {
            for (at, entry) in entries {
                key(entry)
                    .into_iter()
                    .for_each(|key| groups.entry((entry.class, key)).or_default()[side].push(at));
            }
        }
        for [a, b] in groups
            .into_values()
            .filter(|[a, b]| in_turn || (a.len(), b.len()) == (1, 1))
        {
            a.into_iter().zip(b).for_each(|(a, b)| self.join(a, b, by));
        }
    }

    /// The most alike first.
    fn by_likeness(&mut self, sides: &Sides) {
        let [a, b] = self.free(sides);
        if a.is_empty() || b.is_empty() {
            return;
        }
        let sketches: Vec<Vec<u64>> = b.iter().map(|(_, entry)| sketch(entry.text)).collect();
        let mut holders: FxHashMap<u64, Vec<usize>> = FxHashMap::default();
        for (index, sketch) in sketches.iter().enumerate() {
            sketch
                .iter()
                .for_each(|&feature| holders.entry(feature).or_default().push(index));
        }
        let (mut candidates, mut shared) = (Vec::new(), vec![0; b.len()]);
        for (at, entry) in a {
            let own = sketch(entry.text);
            let lists = own
                .iter()
                .filter_map(|feature| holders.get(feature))
                .filter(|list| list.len() <= COMMON);
            let met: Vec<usize> = lists.flatten().copied().collect();
            met.iter().for_each(|&index| shared[index] += 1);
            // Common words were not counted, so the likely ones are measured in full.
            let likely = met.into_iter().filter(|&index| {
                std::mem::take(&mut shared[index]) * 5 >= own.len()
                    && b[index].1.class == entry.class
            });
            let scored = likely.map(|index| (likeness(&own, &sketches[index]), at, b[index].0));
            candidates.extend(scored.filter(|&(score, ..)| score >= ALIKE));
        }
        candidates.sort_by(|x, y| y.0.total_cmp(&x.0).then((x.1, x.2).cmp(&(y.1, y.2))));
        candidates
            .into_iter()
            .for_each(|(_, a, b)| self.join(a, b, MatchedBy::SimilarText));
    }

    /// A drawn folder follows its header, and any other the most of its rows. Inner ones go first.
    fn by_contents(&mut self, a: &Preset, b: &Preset) {
        let (parents, their_parents) = (a.parents(), b.parents());
        let mut votes: Vec<Vec<usize>> = vec![Vec::new(); a.items.len()];
        for (at, item) in a.items.iter().enumerate().rev() {
            let mut votes_for = std::mem::take(&mut votes[at]);
            if let Kind::DrawnFolder(_) = item.kind {
                let above = self.forward[at + 1].and_then(|header| header.checked_sub(1));
                let drawn =
                    above.filter(|&above| matches!(b.items[above].kind, Kind::DrawnFolder(_)));
                drawn
                    .into_iter()
                    .for_each(|drawn| self.join(at, drawn, MatchedBy::Place));
            } else if item.kind == Kind::Folder {
                votes_for.sort_unstable();
                let most = votes_for
                    .chunk_by(PartialEq::eq)
                    .find(|run| run.len() * 2 > votes_for.len());
                most.into_iter()
                    .filter(|run| b.items[run[0]].kind == Kind::Folder)
                    .for_each(|run| self.join(at, run[0], MatchedBy::Place));
            }
            if let Some((parent, theirs)) =
                parents[at].zip(self.forward[at].and_then(|found| their_parents[found]))
            {
                votes[parent].push(theirs);
            }
        }
    }
}

/// A name without its case, ornaments and version.
fn bare(name: &str) -> Option<String> {
    // The slash tells `</x>` from `<x>`.
    let is_kept = |c: &char| c.is_alphanumeric() || *c == '/';
    Some(
        VERSION
            .replace_all(&name.to_lowercase(), "")
            .chars()
            .filter(is_kept)
            .collect::<String>(),
    )
    .filter(|bare| !bare.is_empty())
}

/// The lowest hashes of a text's words and pairs of words: a sample that similar texts agree on.
fn sketch(text: &str) -> Vec<u64> {
    let (text, mut features, mut previous) = (text.to_lowercase(), Vec::new(), 0);
    for word in words(&text).filter(|word| word.starts_with(char::is_alphanumeric)) {
        let hash = FxBuildHasher.hash_one(word);
        features.extend([hash, FxBuildHasher.hash_one((previous, hash))]);
        previous = hash;
    }
    features.extend((!features.is_empty()).then(|| FxBuildHasher.hash_one((previous, 0))));
    features.sort_unstable();
    features.dedup();
    features.truncate(SKETCH);
    features
}

fn likeness(a: &[u64], b: &[u64]) -> f64 {
    let shared = a
        .iter()
        .filter(|feature| b.binary_search(feature).is_ok())
        .count();
    (2 * shared) as f64 / (a.len() + b.len()).max(1) as f64
}

pub fn are_alike(a: &str, b: &str) -> bool {
    a == b || likeness(&sketch(a), &sketch(b)) >= ALIKE
}
