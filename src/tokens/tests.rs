use proptest::prelude::*;

use super::*;

proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn cutting_into_pieces_changes_no_count(text in "([ \n\r\t/.'aA1語😀]|\n\n|'s|word){0,40}", cut in 0_usize..60) {
        let mut counter = Counter::default();
        for encoding in [Encoding::O200k, Encoding::Cl100k] {
            let whole = encoding.ids_of_piece(&text).len();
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
    assert_eq!(Counter::default().count(Encoding::O200k, &text), Encoding::O200k.ids_of_piece(&text).len());
}

#[test]
fn a_million_spaces_are_counted() {
    let count = Counter::default().count(Encoding::O200k, &" ".repeat(1_500_000));
    assert!((11_000..12_000).contains(&count), "{count}");
}
