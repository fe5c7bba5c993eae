//! Token counts, cached by content.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Once;

use tiktoken_rs::CoreBPE;

use crate::memo::{Fingerprint, Memo};

/// tiktoken's splitter overflows on about a million white-space characters in a row, so longer lines are cut.
const MAX_PIECE: usize = 100_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
pub enum Encoding {
    #[strum(serialize = "o200k_base")]
    O200k,
    #[strum(serialize = "cl100k_base")]
    Cl100k,
}

impl Encoding {
    /// Takes a few hundred milliseconds the first time.
    fn tokenizer(self) -> &'static CoreBPE {
        match self {
            Self::O200k => tiktoken_rs::o200k_base_singleton(),
            Self::Cl100k => tiktoken_rs::cl100k_base_singleton(),
        }
    }

    pub fn ids(self, text: &str) -> Vec<u32> {
        pieces(text).flat_map(|piece| self.tokenizer().encode_ordinary(&text[piece])).collect()
    }

    /// Starts loading on another thread, so that it overlaps the work before the first count.
    pub fn preload(self) {
        static STARTED: [Once; 2] = [Once::new(), Once::new()];
        STARTED[self as usize].call_once(|| drop(std::thread::spawn(move || self.tokenizer())));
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
        pieces(text).map(|piece| self.count_piece(encoding, &text[piece])).sum()
    }

    /// How many tokens start in each part of `text`. `ends` ascend, and the last is the text's length.
    pub fn count_parts(&mut self, encoding: Encoding, text: &str, ends: &[usize]) -> Vec<usize> {
        let mut counts = vec![0; ends.len()];
        let mut part = 0;
        for piece in pieces(text) {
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
        self.counts.get_or(key(encoding, piece), || encoding.tokenizer().count_ordinary(piece))
    }

    fn token_starts(&mut self, encoding: Encoding, piece: &str) -> Rc<[u32]> {
        self.starts.get_or(key(encoding, piece), || {
            let tokenizer = encoding.tokenizer();
            let mut next = 0;
            let start_of = |token| {
                let start = next;
                next += tokenizer.decode_bytes(&[token]).map_or(0, |bytes| bytes.len() as u32);
                start
            };
            tokenizer.encode_ordinary(piece).into_iter().map(start_of).collect()
        })
    }
}

/// The count of a text that grows by lines, without counting all of it again each time.
#[derive(Default)]
pub struct RunningCount {
    settled: usize,
    /// The end of the text, whose tokens may yet join with the next line.
    open: String,
}

impl RunningCount {
    /// Adds `line` and a line break, and returns the new total.
    pub fn add_line(&mut self, counter: &mut Counter, encoding: Encoding, line: &str) -> usize {
        if starts_afresh(line) {
            self.settled += counter.count(encoding, &std::mem::take(&mut self.open));
        }
        self.open.extend([line, "\n"]);
        self.settled + counter.count(encoding, &self.open)
    }
}

/// Whether no token can reach into this line from the line break before it.
fn starts_afresh(line: &str) -> bool {
    line.starts_with(|c: char| !c.is_whitespace() && c != '/')
}

fn key(encoding: Encoding, piece: &str) -> Fingerprint {
    Fingerprint::of([encoding as u8]).and(piece)
}

/// Cuts text where no token of either encoding can cross, so that an edit recounts only its own line.
fn pieces(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let rest = Some(&text[start..]).filter(|rest| !rest.is_empty())?;
        let window = &rest[..rest.floor_char_boundary(MAX_PIECE)];
        let starts_line = |at: &usize| starts_afresh(&rest[*at..]);
        let line_end = memchr::memchr_iter(b'\n', window.as_bytes()).map(|at| at + 1).find(starts_line);
        let length = line_end.or((window.len() == rest.len()).then_some(rest.len())).or_else(|| word_end(window));
        let piece = start..start + length.unwrap_or(window.len());
        start = piece.end;
        Some(piece)
    })
}

/// The last place where a letter is followed by anything that cannot continue its word.
fn word_end(text: &str) -> Option<usize> {
    let ends_word = |&(at, c): &(usize, char)| {
        matches!(c, ' ' | '\n' | '.' | ',' | '。' | '，') && text[..at].ends_with(char::is_alphanumeric)
    };
    text.char_indices().rfind(ends_word).map(|(at, _)| at)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(300))]

        #[test]
        fn cutting_into_pieces_changes_no_count(text in "([ \n\r\t/.'aA1語😀]|\n\n|'s|word){0,40}", cut in 0_usize..60) {
            let mut counter = Counter::default();
            for encoding in [Encoding::O200k, Encoding::Cl100k] {
                let whole = encoding.tokenizer().count_ordinary(&text);
                prop_assert_eq!(counter.count(encoding, &text), whole);
                let parts = counter.count_parts(encoding, &text, &[text.floor_char_boundary(cut), text.len()]);
                prop_assert_eq!(parts.iter().sum::<usize>(), whole);
            }
        }
    }

    #[test]
    fn a_token_belongs_to_the_part_where_it_starts() {
        assert_eq!(Counter::default().count_parts(Encoding::O200k, "hello world", &[6, 11]), [2, 0]);
    }

    #[test]
    fn a_very_long_line_is_counted_exactly() {
        let text = "Salt, rope and tar. ".repeat(12_000);
        assert_eq!(Counter::default().count(Encoding::O200k, &text), Encoding::O200k.tokenizer().count_ordinary(&text));
    }

    #[test]
    fn a_million_spaces_are_counted() {
        let count = Counter::default().count(Encoding::O200k, &" ".repeat(1_500_000));
        assert!((11_000..12_000).contains(&count), "{count}");
    }
}
