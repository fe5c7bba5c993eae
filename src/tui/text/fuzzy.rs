//! Matching a typed query: loosely against labels, and as it stands against texts.

use std::cmp::Reverse;

use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};
use regex::{Regex, RegexBuilder};

/// The pattern that finds a query as it stands, in any case. An empty query has none.
pub fn literal(query: &str) -> Option<Regex> {
    if query.is_empty() {
        return None;
    }
    let mut builder = RegexBuilder::new(&regex::escape(query));
    builder.case_insensitive(true).build().ok()
}

/// The indices of the labels that match, best first. Whole words typed as they stand beat scattered letters.
pub fn ranked<'a>(query: &str, labels: impl Iterator<Item = &'a str>) -> Vec<usize> {
    let mut config = Config::DEFAULT;
    config.prefer_prefix = true;
    let mut matcher = Matcher::new(config);
    let [exact, fuzzy] = [AtomKind::Substring, AtomKind::Fuzzy]
        .map(|kind| Pattern::new(query, CaseMatching::Ignore, Normalization::Smart, kind));

    let mut buffer = Vec::new();
    let mut scored = Vec::new();
    for (index, label) in labels.enumerate() {
        let label = Utf32Str::new(label, &mut buffer);
        if let Some(fuzzy_score) = fuzzy.score(label, &mut matcher) {
            let exact_score = exact.score(label, &mut matcher);
            scored.push((Reverse((exact_score, fuzzy_score)), index));
        }
    }

    scored.sort();
    scored.into_iter().map(|(_, index)| index).collect()
}
