//! Reads the layouts in which crates carry vocabularies. The data is compiled in, so a fault in it is a bug.

use std::collections::BTreeMap;
use std::io::Read;

use rustc_hash::FxHashMap;
use ruzstd::decoding::StreamingDecoder;

/// Each layout starts with this many bytes of marks and sizes.
const HEADER: usize = 12;

/// Reads a vocabulary of the `tiktoken-vocab` crates.
///
/// It is compressed with Zstandard. After a mark come the number of tokens, the first rank, and each token's length.
/// Then come the tokens' bytes, with the shortest tokens first.
pub fn add_ranked_tokens(compressed: &[u8], tokens: &mut FxHashMap<&'static [u8], u32>) {
    let mut frame = Vec::new();
    StreamingDecoder::new(compressed)
        .expect("it is Zstandard")
        .read_to_end(&mut frame)
        .expect("it is whole");

    // A tokenizer is loaded once, and kept to the end.
    let frame: &'static [u8] = frame.leak();
    let (words, _) = frame.as_chunks();
    let (count, first_rank) = (u32::from_le_bytes(words[1]), u32::from_le_bytes(words[2]));
    let mut rest = &frame[HEADER..];

    let mut ranks_by_length: BTreeMap<usize, Vec<u32>> = BTreeMap::new();
    for rank in first_rank..first_rank + count {
        let length = take_number(&mut rest);
        ranks_by_length.entry(length).or_default().push(rank);
    }

    tokens.reserve(count as usize);
    for (length, ranks) in ranks_by_length {
        for rank in ranks {
            tokens.insert(&rest[..length], rank);
            rest = &rest[length..];
        }
    }
}

/// Reads a vocabulary of the `splintr-vocab` crates: the id, length and bytes of each piece, in the order of their ids.
pub fn pieces(packed: &[u8]) -> Vec<&[u8]> {
    let mut pieces = Vec::new();
    let mut rest = &packed[HEADER..];
    while !rest.is_empty() {
        let _id = take_number(&mut rest);
        let length = take_number(&mut rest);
        pieces.push(&rest[..length]);
        rest = &rest[length..];
    }
    pieces
}

/// Reads the merges of such a vocabulary, best first. Each is the id that it makes, and where its two halves meet.
pub fn merged_ids(packed: &[u8]) -> Vec<usize> {
    let mut ids = Vec::new();
    let mut rest = &packed[HEADER..];
    while !rest.is_empty() {
        ids.push(take_number(&mut rest));
        let _split = take_number(&mut rest);
    }
    ids
}

/// Takes a number in LEB128 from the front: seven bits a byte, lowest first.
fn take_number(bytes: &mut &[u8]) -> usize {
    let mut number = 0;
    let mut shift = 0;
    while let Some(&byte) = bytes.split_off_first() {
        number |= usize::from(byte & 0x7f) << shift;
        shift += 7;
        if byte < 0x80 {
            break;
        }
    }
    number
}
