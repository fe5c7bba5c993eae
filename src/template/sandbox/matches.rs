//! The matches of a JavaScript pattern, and their replacement.
//!
//! JavaScript counts in UTF-16 units, so a match can begin or end between the two surrogates of one character. A Rust
//! string cannot hold a lone surrogate, so `javascript` has a stand-in character for each.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::javascript;
use crate::model::Text;
use crate::template::MAX_VALUE;

static GROUP_REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\$([0-9]+)|\$<([^>]+)>|(?i-u:\{\{match\}\})").expect("a valid pattern")
});

#[derive(Debug)]
pub struct Match {
    /// Its range in UTF-16 units.
    units: Range<usize>,
    /// `None` if it, or another match in its text, starts or ends in the middle of a surrogate pair.
    pub bytes: Option<Range<usize>>,
    /// The whole match comes first.
    pub groups: Vec<Option<String>>,
    pub named: Vec<(String, String)>,
}

impl Match {
    /// `start` is in UTF-16 units.
    pub(super) fn new(
        start: usize,
        groups: Vec<Option<String>>,
        named: Vec<(String, String)>,
    ) -> Self {
        let whole = groups[0].as_deref().unwrap_or("");
        Self {
            units: start..start + javascript::units(whole).count(),
            bytes: None,
            groups,
            named,
        }
    }

    /// Sets `bytes` for all the matches in a text, if they all lie on character boundaries.
    pub(super) fn locate_all(matches: &mut [Match], text: &str) {
        let Some(ranges) = byte_ranges(text, matches) else {
            return;
        };
        for (found, range) in matches.iter_mut().zip(ranges) {
            found.bytes = Some(range);
        }
    }

    /// The byte at which it starts in the text that was searched, or the character's first if it starts inside one.
    pub fn start_in(&self, text: &str) -> usize {
        if let Some(bytes) = &self.bytes {
            return bytes.start;
        }

        let mut units = 0;
        for (at, c) in text.char_indices() {
            units += utf16_len(c);
            if units > self.units.start {
                return at;
            }
        }
        text.len()
    }

    /// `template` with this match's groups in place of `$1`, `$<name>` and `{{match}}`, as SillyTavern fills them.
    /// `adjust` sees each group that is not empty.
    pub fn fill(
        &self,
        template: &str,
        input: &str,
        mut adjust: impl FnMut(String) -> String,
    ) -> String {
        let mut size = 0;
        let filled = GROUP_REFERENCE.replace_all(template, |reference: &Captures| {
            if size > MAX_VALUE {
                return String::new();
            }
            match self.referenced_group(reference, input) {
                Some(value) if !value.is_empty() => {
                    size += value.len();
                    adjust(value)
                }
                _ => String::new(),
            }
        });
        filled.into_owned()
    }

    fn referenced_group(&self, reference: &Captures, input: &str) -> Option<String> {
        if let Some(wanted) = reference.get(2) {
            let (_, value) = self
                .named
                .iter()
                .find(|(name, _)| name == wanted.as_str())?;
            return Some(value.clone());
        }

        let number: usize = match reference.get(1) {
            Some(digits) => digits.as_str().parse().ok()?,
            None => 0,
        };
        // Past the groups come the other arguments that JavaScript hands to a replacer: the offset and the input.
        match number.checked_sub(self.groups.len()) {
            None => self.groups[number].clone(),
            Some(0) if self.units.start > 0 => Some(self.units.start.to_string()),
            Some(1) => Some(input.to_owned()),
            Some(_) => None,
        }
    }

    /// Puts each replacement in the place of its match.
    pub fn replace(text: Text, matches: &[Match], replacements: Vec<Text>) -> Text {
        if matches.iter().all(|found| found.bytes.is_some()) {
            let ranges = matches.iter().filter_map(|found| found.bytes.clone());
            return join_surrogates(text.spliced(ranges.zip(replacements)));
        }

        let text = split_surrogates(text);
        let ranges = byte_ranges(&text, matches).unwrap_or_default();
        join_surrogates(text.spliced(ranges.into_iter().zip(replacements)))
    }
}

/// `None` if a match starts or ends in the middle of a surrogate pair.
fn byte_ranges(text: &str, matches: &[Match]) -> Option<Vec<Range<usize>>> {
    if text.is_ascii() {
        return Some(matches.iter().map(|found| found.units.clone()).collect());
    }

    // The matches ascend, so one walk through the text finds them all.
    let mut rest = text.chars();
    let mut units = 0;
    let mut walk_to = |wanted: usize| {
        while units < wanted {
            units += utf16_len(rest.next()?);
        }
        if units != wanted {
            return None;
        }
        Some(text.len() - rest.as_str().len())
    };

    let mut ranges = Vec::with_capacity(matches.len());
    for found in matches {
        let start = walk_to(found.units.start)?;
        let end = walk_to(found.units.end)?;
        ranges.push(start..end);
    }
    Some(ranges)
}

fn utf16_len(c: char) -> usize {
    if javascript::half_of(c).is_some() {
        1
    } else {
        c.len_utf16()
    }
}

/// Replaces each character of two UTF-16 units with the stand-ins for its surrogates.
fn split_surrogates(text: Text) -> Text {
    let mut replacements = Vec::new();
    for (at, c) in text.char_indices() {
        if utf16_len(c) == 2
            && let Some(origin) = text.origin_at(at)
        {
            let halves: String = c
                .encode_utf16(&mut [0; 2])
                .iter()
                .map(|&half| javascript::stand_in(half))
                .collect();
            let halves = Text::with_origin(&halves, origin.derived());
            replacements.push((at..at + c.len_utf8(), halves));
        }
    }
    text.spliced(replacements)
}

/// Replaces each two stand-ins that make a surrogate pair with their character.
fn join_surrogates(text: Text) -> Text {
    if !javascript::has_stand_in(&text) {
        return text;
    }

    let mut replacements = Vec::new();
    for ((at, first), second) in text.char_indices().zip(text.chars().skip(1)) {
        if let Some(high) = javascript::half_of(first)
            && let Some(low) = javascript::half_of(second)
            && let Some(Ok(whole)) = char::decode_utf16([high, low]).next()
            && let Some(origin) = text.origin_at(at)
        {
            let range = at..at + first.len_utf8() + second.len_utf8();
            let whole = Text::with_origin(&whole.to_string(), origin.derived());
            replacements.push((range, whole));
        }
    }
    text.spliced(replacements)
}
