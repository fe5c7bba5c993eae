//! Counts are compared with those of other libraries, and with those of uncut texts.

use proptest::prelude::*;

use super::*;
use crate::model::{Tokenizer, TokenizerFile};

/// A built-in encoding, or one of the tiny tokenizers that `tests/fixtures/tokenizers/record` trains.
fn encoding(name: &str) -> Encoding {
    let place = format!(
        "{}/tests/fixtures/tokenizers/{name}",
        env!("CARGO_MANIFEST_DIR")
    );
    let path = place.clone();
    let read = std::sync::Arc::new(move || std::fs::read(&path).map_err(|error| error.to_string()));
    let file = TokenizerFile {
        name: name.to_owned(),
        place,
        stamp: String::new(),
        read,
    };
    Encoding::of(&name.parse().unwrap_or(Tokenizer::File(file))).unwrap()
}

const NAMES: [&str; 5] = [
    "o200k_base",
    "cl100k_base",
    "tokenizer.json",
    "bpe.model",
    "unigram.model",
];

#[test]
fn counts_equal_those_of_independent_libraries() {
    let recorded: serde_json::Value =
        serde_json::from_str(include_str!("../../tests/fixtures/tokenizers/counts.json")).unwrap();
    let mut counter = Counter::default();
    for name in NAMES {
        let texts = recorded["texts"]
            .as_array()
            .unwrap()
            .iter()
            .map(|text| text.as_str().unwrap());
        let counts: serde_json::Value = texts
            .map(|text| counter.count(encoding(name), text))
            .collect();
        assert_eq!(counts, recorded["counts"][name], "{name}");
    }
}

proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn cutting_into_pieces_changes_no_count(text in "([ \n\r\t/.'aA1語😀]|\n\n|'s|word){0,40}", cut in 0_usize..60) {
        let mut counter = Counter::default();
        for encoding in NAMES.map(encoding) {
            let whole = encoding.ids_of_piece(&text).len();
            prop_assert_eq!(counter.count(encoding, &text), whole);

            let parts = counter.count_parts(encoding, &text, &[text.floor_char_boundary(cut), text.len()]);
            prop_assert_eq!(parts.iter().sum::<usize>(), whole);

            let mut running = RunningCount::default();
            let mut total = 0;
            for line in text.split('\n') {
                total = running.add_line(&mut counter, encoding, line);
            }
            prop_assert_eq!(total, counter.count(encoding, &format!("{text}\n")));
        }
    }
}

#[test]
fn a_token_belongs_to_the_part_where_it_starts() {
    assert_eq!(
        Counter::default().count_parts(Encoding::O200k, "hello world", &[6, 11]),
        [2, 0]
    );
    for encoding in NAMES.map(encoding) {
        let first = Counter::default().count(encoding, "The night");
        assert_eq!(
            Counter::default().count_parts(encoding, "The night ferry", &[9, 15])[0],
            first,
            "{encoding:?}"
        );
    }
}

#[test]
fn a_very_long_line_is_counted_exactly() {
    let text = "Salt, rope and tar. ".repeat(12_000);
    assert_eq!(
        Counter::default().count(Encoding::O200k, &text),
        Encoding::O200k.ids_of_piece(&text).len()
    );
}

#[test]
fn a_million_spaces_are_counted() {
    let count = Counter::default().count(Encoding::O200k, &" ".repeat(1_500_000));
    assert!((11_000..12_000).contains(&count), "{count}");
    assert_eq!(
        Counter::default().count(encoding("tokenizer.json"), &"\u{b}".repeat(1_100_000)),
        1_100_000
    );
}
