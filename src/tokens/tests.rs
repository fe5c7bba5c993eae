//! Counts are compared with those of other libraries, and with those of uncut texts.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use proptest::prelude::*;
use serde_json::{Value, json};
use strum::VariantNames;

use super::*;
use crate::model::{Tokenizer, TokenizerFile, TokenizerName};

/// A built-in encoding, or one of the tiny tokenizers that `tests/fixtures/tokenizers/record` trains.
fn encoding(name: &str) -> Encoding {
    let place = format!(
        "{}/tests/fixtures/tokenizers/{name}",
        env!("CARGO_MANIFEST_DIR")
    );
    match Tokenizer::built_in(name) {
        Some(built_in) => Encoding::of(&built_in).unwrap(),
        None => from_bytes(name, std::fs::read(place).unwrap()).unwrap(),
    }
}

fn from_bytes(name: &str, bytes: Vec<u8>) -> Result<Encoding, String> {
    Encoding::of(&Tokenizer::File(TokenizerFile {
        name: name.to_owned(),
        place: name.to_owned(),
        stamp: String::new(),
        read: std::sync::Arc::new(move || Ok(bytes.clone())),
    }))
}

fn every_encoding() -> impl Iterator<Item = Encoding> {
    NAMES
        .iter()
        .chain(TokenizerName::VARIANTS)
        .map(|name| encoding(name))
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

/// `tests/fixtures/tokenizers/record-built-in` says whose each figure is.
#[test]
fn built_in_tokenizers_agree_with_the_makers_packages() {
    #[derive(serde::Deserialize)]
    struct RecordedTokens {
        texts: Vec<String>,
        tokens: std::collections::BTreeMap<String, Vec<(usize, u32)>>,
    }
    let recorded = include_str!("../../tests/fixtures/tokenizers/built-in.json");
    let recorded: RecordedTokens = serde_json::from_str(recorded).unwrap();

    for (name, tokens) in &recorded.tokens {
        let encoding = encoding(name);
        for (text, &(count, sum)) in recorded.texts.iter().zip(tokens) {
            let ids = encoding.ids(text);
            if encoding.is_estimate() {
                let allowed = count.div_ceil(20);
                assert!(
                    ids.len().abs_diff(count) <= allowed,
                    "{name}: {text}: {} for {count}",
                    ids.len()
                );
            } else {
                assert_eq!(
                    (ids.len(), ids.iter().sum()),
                    (count, sum),
                    "{name}: {text}"
                );
            }
        }
    }
}

#[test]
fn later_versions_differ_as_their_makers_describe() {
    let count = |name, text| encoding(name).ids(text).len();
    assert_eq!([count("gemma3", "<td>"), count("gemma4", "<td>")], [1, 3]);
    assert_eq!(
        [count("tekken", "1234567"), count("tekken-v15", "1234567")],
        [7, 3]
    );
    assert_eq!(encoding("glm5").ids("<think>"), [154_841]);
    assert_eq!(encoding("qwen3.5").ids("<think>"), [248_068]);
}

#[test]
fn files_in_tiktokens_form_load_or_say_why_not() {
    let mut tokens: Vec<String> = (0..=u8::MAX).map(|byte| STANDARD.encode([byte])).collect();
    tokens.extend(["ti", "de", "tide"].map(|token| STANDARD.encode(token)));

    let lines = tokens
        .iter()
        .zip(0..)
        .map(|(token, rank)| format!("{token} {rank}\r\n"));
    let list: String = lines.collect();
    let ranks = from_bytes("ranks", list.clone().into()).unwrap();
    assert_eq!(ranks.ids("tide <|endoftext|>")[..3], [258, 32, 60]);
    assert!(ranks.is_estimate());

    // Its last token is beyond the model's size, and its pattern can match nothing.
    let vocab: Value = tokens
        .iter()
        .zip(0..)
        .map(|(token, rank)| json!({ "rank": rank, "token_bytes": token }))
        .collect();
    let config =
        json!({ "pattern": "\\w*", "default_vocab_size": 268, "default_num_special_tokens": 10 });
    let tekken = json!({ "config": config, "vocab": vocab }).to_string();
    assert_eq!(
        from_bytes("tekken", tekken.clone().into())
            .unwrap()
            .ids("tide!!"),
        [266, 267]
    );

    let faults = [
        (format!("{list}oops"), "line 260 is not a token"),
        (format!("{list}AAAA 7"), "two tokens have the rank 7"),
        ("AA== 0".to_owned(), "no token for the byte 1"),
        (tekken.replace("w*", "w("), "not a tekken.json"),
    ];
    for (file, told) in faults {
        let fault = from_bytes(told, file.into()).unwrap_err();
        assert!(fault[told.len()..].contains(told), "{fault}");
    }
}

proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn openais_encodings_give_what_tiktoken_gives(
        text in "([ \n\r\t\u{a0}\u{3000}\u{85}/.'aAé\u{301}1٣語ж😀]|'S|'ll|aaaa|word| Harbour|\\PC|\\pC){0,60}",
    ) {
        prop_assert_eq!(Encoding::O200k.ids(&text), tiktoken_rs::o200k_base_singleton().encode_ordinary(&text));
        prop_assert_eq!(Encoding::Cl100k.ids(&text), tiktoken_rs::cl100k_base_singleton().encode_ordinary(&text));
    }

    #[test]
    fn cutting_into_pieces_changes_no_count(text in "([ \n\r\t/.'aA1語😀]|\n\n|'s|word){0,40}", cut in 0_usize..60) {
        let mut counter = Counter::default();
        for encoding in every_encoding() {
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
    for encoding in every_encoding() {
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
