//! Finds the items and scripts of one preset again in another: by id, then by name, then by text.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::similarity::{SimilarityIndex, bare_name};
use crate::model::{Item, Kind, Marker, Preset, RegexScript};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum MatchedBy {
    Id,
    Name,
    Text,
    SimilarName,
    SimilarText,
    /// It is the only one of its kind, or a folder that holds the same rows.
    Place,
}

/// What matching looks at in an item or a script.
#[derive(Clone, Copy)]
struct Matchable<'a> {
    /// Only entries of one class are paired.
    class: &'static str,
    /// It is a marker or the like, which its class alone identifies.
    is_singular: bool,
    id: &'a str,
    name: &'a str,
    text: &'a str,
}

impl<'a> Matchable<'a> {
    /// A drawn folder gives `None`, because it follows its divider.
    fn of_item(item: &'a Item, preset: &'a Preset) -> Option<Self> {
        let (class, shown) = match &item.kind {
            Kind::DrawnFolder(_) => return None,
            Kind::Marker(Marker::ChatHistory) => (Kind::Chat.name(), item),
            Kind::Repeat(original) => (item.kind.name(), preset.item(original).unwrap_or(item)),
            kind => (kind.name(), item),
        };
        Some(Self {
            class,
            is_singular: matches!(
                item.kind,
                Kind::Marker(_) | Kind::Chat | Kind::CardPrompts | Kind::Card(_)
            ),
            id: &item.id,
            name: &shown.name,
            text: &shown.text,
        })
    }

    fn of_script(script: &'a RegexScript) -> Self {
        Self {
            class: "script",
            is_singular: false,
            id: &script.id,
            name: &script.name,
            text: &script.find,
        }
    }
}

type MatchLists<'a> = [Vec<Option<Matchable<'a>>>; 2];

/// What becomes of several entries on one side that have the same key.
#[derive(Clone, Copy, PartialEq)]
enum Duplicates {
    Skip,
    PairInOrder,
}

/// The matches between two lists, as indices.
pub struct Pairs {
    /// For each entry of the first list, its match in the second.
    pub forward: Vec<Option<usize>>,
    /// For each entry of the second list, its match in the first.
    pub back: Vec<Option<usize>>,
    /// For each entry of the first list that has a match, how that was found.
    pub by: Vec<MatchedBy>,
}

impl Pairs {
    pub fn of_items(a: &Preset, b: &Preset) -> Self {
        let lists = [a, b].map(|side| {
            let items = side.items.iter();
            items.map(|item| Matchable::of_item(item, side)).collect()
        });

        let mut pairs = Self::of(&lists);
        pairs.by_key(&lists, MatchedBy::Place, Duplicates::PairInOrder, |entry| {
            if entry.is_singular {
                Some(entry.class)
            } else {
                None
            }
        });
        pairs.by_contents(a, b);
        pairs
    }

    pub fn of_scripts(a: &[RegexScript], b: &[RegexScript]) -> Self {
        Self::of(&[a, b].map(|side| side.iter().map(Matchable::of_script).map(Some).collect()))
    }

    /// Tries the surest way first. Each way sees only the entries that are still without a match.
    fn of(lists: &MatchLists) -> Self {
        use Duplicates::{PairInOrder, Skip};

        let [a, b] = lists.each_ref().map(Vec::len);
        let mut pairs = Self {
            forward: vec![None; a],
            back: vec![None; b],
            by: vec![MatchedBy::Id; a],
        };

        pairs.by_key(lists, MatchedBy::Id, Skip, |entry| Some(entry.id));
        pairs.by_key(lists, MatchedBy::Name, Skip, |entry| match entry.name {
            "" => None,
            name => Some(name),
        });
        pairs.by_key(lists, MatchedBy::Name, PairInOrder, |entry| {
            Some((entry.name, entry.text))
        });
        pairs.by_key(lists, MatchedBy::SimilarName, Skip, |entry| {
            bare_name(entry.name)
        });
        pairs.by_key(lists, MatchedBy::Text, PairInOrder, |entry| {
            match entry.text.trim() {
                "" => None,
                _ => Some(entry.text),
            }
        });
        pairs.by_similar_text(lists);
        // The texts have told apart what they can, which may have left a name unique.
        pairs.by_key(lists, MatchedBy::SimilarName, Skip, |entry| {
            bare_name(entry.name)
        });
        pairs
    }

    /// Pairs two entries, unless either has a match already.
    fn join(&mut self, a: usize, b: usize, by: MatchedBy) {
        if self.forward[a].is_none() && self.back[b].is_none() {
            self.forward[a] = Some(b);
            self.back[b] = Some(a);
            self.by[a] = by;
        }
    }

    /// The entries of each list that have no match yet, with their indices.
    fn unmatched<'a>(&self, lists: &MatchLists<'a>) -> [Vec<(usize, Matchable<'a>)>; 2] {
        [(&lists[0], &self.forward), (&lists[1], &self.back)].map(|(entries, matches)| {
            (0..entries.len())
                .filter(|&index| matches[index].is_none())
                .filter_map(|index| Some((index, entries[index]?)))
                .collect()
        })
    }

    /// Pairs the entries that share a key.
    fn by_key<'a, K: Hash + Eq>(
        &mut self,
        lists: &MatchLists<'a>,
        by: MatchedBy,
        duplicates: Duplicates,
        key: impl Fn(Matchable<'a>) -> Option<K>,
    ) {
        let unmatched = self.unmatched(lists);
        if unmatched.iter().any(Vec::is_empty) {
            return;
        }

        let mut groups: FxHashMap<_, [Vec<usize>; 2]> = FxHashMap::default();
        for (side, entries) in unmatched.into_iter().enumerate() {
            for (index, entry) in entries {
                if let Some(key) = key(entry) {
                    groups.entry((entry.class, key)).or_default()[side].push(index);
                }
            }
        }

        for [a, b] in groups.into_values() {
            if duplicates == Duplicates::PairInOrder || (a.len() == 1 && b.len() == 1) {
                for (a, b) in a.into_iter().zip(b) {
                    self.join(a, b, by);
                }
            }
        }
    }

    /// Pairs the most similar texts first.
    fn by_similar_text(&mut self, lists: &MatchLists) {
        let [first, second] = self.unmatched(lists);
        if first.is_empty() || second.is_empty() {
            return;
        }

        let index = SimilarityIndex::new(second.iter().map(|(_, entry)| entry.text));
        let mut candidates = Vec::new();
        for (a, entry) in first {
            for (found, score) in index.find(entry.text) {
                let (b, other) = second[found];
                if other.class == entry.class {
                    candidates.push((score, (a, b)));
                }
            }
        }

        candidates.sort_by(|(score, pair), (other_score, other_pair)| {
            other_score.total_cmp(score).then(pair.cmp(other_pair))
        });
        for (_, (a, b)) in candidates {
            self.join(a, b, MatchedBy::SimilarText);
        }
    }

    /// Pairs a drawn folder as its divider is paired, and any other with the folder that most of its rows went to.
    fn by_contents(&mut self, a: &Preset, b: &Preset) {
        let parents = a.parents();
        let their_parents = b.parents();
        // For each folder, the folder that each of its matched rows is in on the other side.
        let mut votes: Vec<Vec<usize>> = vec![Vec::new(); a.items.len()];

        // Going backwards, a folder is met after all that it holds.
        for (index, item) in a.items.iter().enumerate().rev() {
            if item.is_drawn_folder()
                && let Some(divider) = self.forward[index + 1]
                && divider > 0
                && b.items[divider - 1].is_drawn_folder()
            {
                self.join(index, divider - 1, MatchedBy::Place);
            }
            if item.kind == Kind::Folder
                && let Some(folder) = majority(&mut votes[index])
                && b.items[folder].kind == Kind::Folder
            {
                self.join(index, folder, MatchedBy::Place);
            }

            if let Some(parent) = parents[index]
                && let Some(found) = self.forward[index]
                && let Some(their_parent) = their_parents[found]
            {
                votes[parent].push(their_parent);
            }
        }
    }
}

/// The value that more than half of the votes have.
fn majority(votes: &mut [usize]) -> Option<usize> {
    votes.sort_unstable();
    let mut runs = votes.chunk_by(PartialEq::eq);
    Some(runs.find(|run| run.len() * 2 > votes.len())?[0])
}
