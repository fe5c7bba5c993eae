//! Token counts, cached by content.

mod images;
#[cfg(test)]
mod tests;
mod vocabulary;

pub use images::ImageRule;

use std::fmt;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Once;

use tiktoken_rs::{cl100k_base_singleton, o200k_base_singleton};

use crate::memo::{Fingerprint, Memo};
use crate::model::Tokenizer;
use vocabulary::Vocabulary;

/// A tokenizer's splitter overflows on about a million white-space characters in a row, so longer lines are cut.
const MAX_PIECE: usize = 100_000;

#[derive(Clone, Copy)]
pub enum Encoding {
    O200k,
    Cl100k,
    File(&'static Vocabulary),
}

impl Encoding {
    /// A file is loaded the first time, which takes up to half a second. The error names it and the cause.
    pub fn of(tokenizer: &Tokenizer) -> Result<Self, String> {
        match tokenizer {
            Tokenizer::O200k => Ok(Self::O200k),
            Tokenizer::Cl100k => Ok(Self::Cl100k),
            Tokenizer::File(file) => Vocabulary::of(file).map(Self::File),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::O200k => "o200k_base",
            Self::Cl100k => "cl100k_base",
            Self::File(vocabulary) => &vocabulary.name,
        }
    }

    pub fn ids(self, text: &str) -> Vec<u32> {
        self.pieces(text)
            .flat_map(|piece| self.ids_of_piece(&text[piece]))
            .collect()
    }

    /// A built-in encoding takes a few hundred milliseconds to load. This overlaps that with the work before a count.
    pub fn preload(self) {
        static STARTED: [Once; 2] = [Once::new(), Once::new()];
        let started = match self {
            Self::O200k => &STARTED[0],
            Self::Cl100k => &STARTED[1],
            Self::File(_) => return,
        };
        started.call_once(|| drop(std::thread::spawn(move || self.ids_of_piece(""))));
    }

    fn ids_of_piece(self, piece: &str) -> Vec<u32> {
        match self {
            Self::O200k => o200k_base_singleton().encode_ordinary(piece),
            Self::Cl100k => cl100k_base_singleton().encode_ordinary(piece),
            Self::File(vocabulary) => vocabulary.ids(piece),
        }
    }

    fn starts_in_piece(self, piece: &str) -> Vec<u32> {
        let tokenizer = match self {
            Self::O200k => o200k_base_singleton(),
            Self::Cl100k => cl100k_base_singleton(),
            Self::File(vocabulary) => return vocabulary.starts(piece),
        };
        let mut next = 0;
        let start_of = |token| {
            let start = next;
            next += tokenizer
                .decode_bytes(&[token])
                .map_or(0, |bytes| bytes.len() as u32);
            start
        };
        tokenizer
            .encode_ordinary(piece)
            .into_iter()
            .map(start_of)
            .collect()
    }

    fn fingerprint(self) -> Fingerprint {
        if let Self::File(vocabulary) = self {
            vocabulary.fingerprint
        } else {
            Fingerprint::of(self.name())
        }
    }

    /// Cuts text into what is tokenized apart.
    fn pieces(self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let length = if let Self::File(_) = self {
            until_endless_run
        } else {
            first_line
        };
        let mut start = 0;
        std::iter::from_fn(move || {
            let piece =
                start..start + length(Some(&text[start..]).filter(|rest| !rest.is_empty())?);
            start = piece.end;
            Some(piece)
        })
    }
}

impl PartialEq for Encoding {
    fn eq(&self, other: &Self) -> bool {
        self.fingerprint() == other.fingerprint()
    }
}

impl fmt::Debug for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[derive(Default)]
pub struct Counter {
    counts: Memo<usize>,
    /// Where each token starts; needed only for lines in which two spans meet.
    starts: Memo<Rc<[u32]>>,
}

impl Counter {
    pub fn end_round(&mut self) {
        self.counts.end_round();
        self.starts.end_round();
    }

    pub fn count(&mut self, encoding: Encoding, text: &str) -> usize {
        encoding
            .pieces(text)
            .map(|piece| self.count_piece(encoding, &text[piece]))
            .sum()
    }

    /// How many tokens start in each part of `text`. `ends` ascend, and the last is the text's length.
    pub fn count_parts(&mut self, encoding: Encoding, text: &str, ends: &[usize]) -> Vec<usize> {
        let mut counts = vec![0; ends.len()];
        let mut part = 0;
        for piece in encoding.pieces(text) {
            part += ends[part..].partition_point(|&end| end <= piece.start);
            if piece.end <= ends[part] {
                counts[part] += self.count_piece(encoding, &text[piece]);
                continue;
            }
            for &start in self.token_starts(encoding, &text[piece.clone()]).iter() {
                while ends[part] <= piece.start + start as usize {
                    part += 1;
                }
                counts[part] += 1;
            }
        }
        counts
    }

    fn count_piece(&mut self, encoding: Encoding, piece: &str) -> usize {
        self.counts
            .get_or(key(encoding, piece), || encoding.ids_of_piece(piece).len())
    }

    fn token_starts(&mut self, encoding: Encoding, piece: &str) -> Rc<[u32]> {
        self.starts.get_or(key(encoding, piece), || {
            encoding.starts_in_piece(piece).into()
        })
    }
}

/// The count of a text that grows by lines, without counting all of it again each time.
#[derive(Default)]
pub struct RunningCount {
    total: usize,
    /// The end of the text, whose tokens may yet join with the next line.
    open: String,
}

impl RunningCount {
    /// Adds `line` and a line break, and returns the new total.
    pub fn add_line(&mut self, counter: &mut Counter, encoding: Encoding, line: &str) -> usize {
        let (before, start) = (counter.count(encoding, &self.open), self.open.len());
        self.open.extend([line, "\n"]);
        self.total = (self.total + counter.count(encoding, &self.open)).saturating_sub(before);
        if starts_afresh(line) {
            self.open.drain(..start);
        }
        self.total
    }
}

/// Whether no token can reach into this line from the line break before it.
fn starts_afresh(line: &str) -> bool {
    line.starts_with(|c: char| !c.is_whitespace() && c != '/')
}

fn key(encoding: Encoding, piece: &str) -> Fingerprint {
    encoding.fingerprint().and(piece)
}

/// Ends where no token of a built-in encoding can cross, so that an edit recounts only its own line.
fn first_line(text: &str) -> usize {
    let window = &text[..text.floor_char_boundary(MAX_PIECE)];
    let starts_line = |at: &usize| starts_afresh(&text[*at..]);
    let line_end = memchr::memchr_iter(b'\n', window.as_bytes())
        .map(|at| at + 1)
        .find(starts_line);
    let length = line_end
        .or((window.len() == text.len()).then_some(text.len()))
        .or_else(|| word_end(window));
    length.unwrap_or(window.len())
}

/// No cut is safe for every file's tokenizer, so a text stays whole unless it has a run that would overflow one.
fn until_endless_run(text: &str) -> usize {
    if text.len() <= MAX_PIECE {
        return text.len();
    }
    let mut run = (0, false);
    let is_too_far = |&(at, c): &(usize, char)| {
        run = if c.is_whitespace() == run.1 {
            run
        } else {
            (at, !run.1)
        };
        at - run.0 >= MAX_PIECE
    };
    text.char_indices()
        .find(is_too_far)
        .map_or(text.len(), |(at, _)| at)
}

/// The last place where a letter is followed by anything that cannot continue its word.
fn word_end(text: &str) -> Option<usize> {
    let ends_word = |&(at, c): &(usize, char)| {
        matches!(c, ' ' | '\n' | '.' | ',' | '。' | '，')
            && text[..at].ends_with(char::is_alphanumeric)
    };
    text.char_indices().rfind(ends_word).map(|(at, _)| at)
}
