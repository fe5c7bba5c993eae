//! The differences between two sequences, by Myers' algorithm.

use std::hash::Hash;

use rustc_hash::FxHashMap;
use similar::{Algorithm, DiffOp, capture_diff_slices};

/// The operations that turn `old` into `new`, with the equal stretches among them.
pub fn diff<T: Eq + Hash>(old: &[T], new: &[T]) -> Vec<DiffOp> {
    // The algorithm is a lot of code, and is compiled again for each type that it is given. So it is only ever given
    // numbers, which are equal where the elements are.
    let mut numbers = FxHashMap::default();
    let mut numbered = Vec::with_capacity(old.len() + new.len());
    for element in old.iter().chain(new) {
        let next = numbers.len();
        numbered.push(*numbers.entry(element).or_insert(next));
    }

    let (old, new) = numbered.split_at(old.len());
    capture_diff_slices(Algorithm::Myers, old, new)
}
