//! Splits a text into words by a tokenizer's pattern.

use std::ops::Range;

use regex::Regex;

/// The part of nearly every pattern that leaves the last space of a run to the word after it.
const SPACES_BEFORE_A_WORD: &str = r"|\s+(?!\S)";

pub enum WordSplitter {
    /// The pattern without `SPACES_BEFORE_A_WORD`, which is applied in code. That is several times as fast.
    Plain(Regex),
    /// A pattern that looks ahead in other places too.
    LookingAhead(fancy_regex::Regex),
}

impl WordSplitter {
    pub fn new(pattern: &str) -> Self {
        let plain = pattern.replace(SPACES_BEFORE_A_WORD, "");
        match Regex::new(&format!("^(?:{plain})")) {
            Ok(regex) => Self::Plain(regex),
            Err(_) => Self::LookingAhead(fancy_regex::Regex::new(pattern).expect("it is valid")),
        }
    }

    pub fn next_word(&self, text: &str, from: usize) -> Option<Range<usize>> {
        match self {
            Self::Plain(regex) => Some(from..from + word_length(regex, &text[from..])?),
            Self::LookingAhead(regex) => match regex.find_from_pos(text, from) {
                Ok(word) => Some(word?.range()),
                // It has backtracked too far, and the rest must still be counted.
                Err(_) => Some(from..text.len()),
            },
        }
    }
}

/// Any character starts a word, so there is none only at the end of the text.
fn word_length(regex: &Regex, text: &str) -> Option<usize> {
    let word = regex.find(text)?.as_str();
    let (last_start, last) = word.char_indices().next_back()?;

    // Only the last part of a pattern matches what ends in white space other than a line break.
    let is_run_of_spaces = last_start > 0 && last.is_whitespace() && !matches!(last, '\r' | '\n');
    if is_run_of_spaces && word.len() < text.len() {
        return Some(last_start);
    }
    Some(word.len())
}
