//! Every layout reads as SillyTavern 1.19.0 imports it, and an edit changes only what it must.

use super::*;
use crate::model::LorePosition;

const WORLD: &str = r#"{"entries": {"7": {"uid": 7, "key": ["four"], "content": "A\r\nB", "position": 0, "order": 9, "zz": 1.50}}}"#;
const CARD: &str = r#"{"entries": [{ "keys": ["four"], "content": "A\r\nB", "enabled": true, "position": "before_char", "insertion_order": 9, "zz": 1.50 }]}"#;
const CARD_OBJECT: &str = r#"{"spec": "lorebook_v3", "data": {"entries": {"a": {"keys": ["four"], "content": "A\r\nB", "enabled": true, "position": "before_char", "insertion_order": 9, "zz": 1.50}}}}"#;
const NOVELAI: &str = r#"{"lorebookVersion": 5, "entries": [{"id": "x-y", "text": "A\r\nB", "keys": ["four"], "enabled": true, "contextConfig": {"budgetPriority": 9}, "zz": 1.50}]}"#;
const AGNAI: &str = r#"{"kind": "memory", "entries": [{"entry": "A\r\nB", "keywords": ["four"], "priority": 3, "weight": 9, "enabled": true, "zz": 1.50}]}"#;
const RISU: &str = r#"{"type": "risu", "data": [{"key": "four", "content": "A\r\nB", "insertorder": 9, "activationPercent": 0, "zz": 1.50}]}"#;
const BOOKS: [&str; 6] = [WORLD, CARD, CARD_OBJECT, NOVELAI, AGNAI, RISU];

fn read(text: &str) -> Lorebook {
    read_lorebook(text.as_bytes(), "Book").unwrap().0
}

fn first_entry(text: &str) -> (EntrySlot, StoredEntry) {
    let (slot, json) = stored_entries(text.as_bytes()).unwrap().remove(0);
    let entry = StoredEntry::parse(slot.layout, &json).unwrap();
    (slot, entry)
}

fn with(text: &str, slot: EntrySlot, entry: Option<StoredEntry>) -> String {
    let changes = EntryChanges::from([(slot, entry.map(StoredEntry::into_value))]);
    String::from_utf8(change_lorebook(text.as_bytes(), &changes).unwrap()).unwrap()
}

fn with_field(text: &str, name: &str, typed: &str) -> Result<String, String> {
    let (slot, mut entry) = first_entry(text);
    let set = entry.set(LoreField::named(name).unwrap(), typed);
    set.map_err(|refusal| refusal.0)?;
    Ok(with(text, slot, Some(entry)))
}

#[test]
fn every_layout_gives_the_same_entry() {
    for text in BOOKS {
        let book = read(text);
        let [entry] = &book.entries[..] else {
            panic!("{text}");
        };

        assert_eq!(
            (&*entry.content, &entry.keys[..]),
            ("A\r\nB", &["four".to_owned()][..]),
            "{text}"
        );
        assert_eq!(
            (entry.order, entry.position),
            (Some(9.0), Some(LorePosition::Before)),
            "{text}"
        );
        assert_eq!((entry.disabled, entry.probability), (false, None), "{text}");
        assert!(book.ignored.is_empty(), "{text}");
    }
}

#[test]
fn what_is_particular_to_a_program_is_read_as_sillytavern_reads_it() {
    let novelai = read(
        r#"{"lorebookVersion": 5, "entries": [{"text": "T", "displayName": "N", "forceActivation": true}]}"#,
    );
    let entry = &novelai.entries[0];
    assert_eq!((&*entry.title, entry.order), ("N", Some(0.0)));
    assert!(entry.disabled && !entry.constant);
    assert_eq!(novelai.ignored, ["forceActivation"]);

    let risu = read(
        r#"{"type": "risu", "data": [{"key": "a, b ,c", "secondkey": "d, e", "selective": true, "alwaysActive": true, "activationPercent": 40}]}"#,
    );
    let entry = &risu.entries[0];
    assert_eq!(entry.keys, ["a", "b", "c"]);
    assert_eq!(entry.secondary_keys, ["d", "e"]);
    assert_eq!((entry.constant, entry.probability), (true, Some(40.0)));
}

#[test]
fn what_has_no_effect_is_named() {
    let book = read(
        r#"{"scan_depth": 9, "recursive_scanning": false, "entries": [
            {"keys": ["a|b"], "use_regex": true, "content": "@@depth 2\n@@@activate\nText"},
            {"keys": ["c"], "case_sensitive": true, "content": "@@dont_activate\nText"}]}"#,
    );
    assert_eq!(
        book.ignored,
        ["@@depth", "case_sensitive", "scan_depth", "use_regex"]
    );
}

#[test]
fn an_edit_changes_only_its_own_bytes() {
    for text in BOOKS {
        let edited = with_field(text, "content", "A\nB\nC");
        assert_eq!(edited, Ok(text.replace(r"A\r\nB", r"A\r\nB\r\nC")));
        assert_eq!(
            with_field(text, "order", "12"),
            Ok(text.replace(": 9", ": 12"))
        );
        assert_eq!(
            with_field(text, "key", "five"),
            Ok(text.replace("four", "five"))
        );
    }
}

#[test]
fn each_field_reads_back_as_it_was_set_or_is_refused() {
    for text in BOOKS {
        for field in &LORE_FIELDS {
            let present = first_entry(text).1.get(field);
            let values = match (field.choices(), field.name) {
                (Some(choices), _) => choices,
                (None, "triggers") => &["swipe, quiet"],
                (None, _) => &["3"],
            };
            if !first_entry(text).1.can_hold(field) {
                assert!(![WORLD, CARD].contains(&text), "{}", field.name);
                assert!(
                    with_field(text, field.name, values[0])
                        .unwrap_err()
                        .contains("no place")
                );
                continue;
            }

            assert_eq!(with_field(text, field.name, &present).as_deref(), Ok(text));
            for value in values {
                let edited = with_field(text, field.name, value).unwrap();
                assert_eq!(first_entry(&edited).1.get(field), *value, "{edited}");
                assert_eq!(read(&edited) == read(text), *value == present, "{edited}");
            }
        }
    }
}

#[test]
fn keys_are_parted_at_commas_outside_patterns() {
    let cases: [(&str, &[&str]); 5] = [
        (" a , b\nc,, ", &["a", "b", "c"]),
        (r"/a{1,2}\/,/i, 語", &[r"/a{1,2}\/,/i", "語"]),
        ("/open, b", &["/open", "b"]),
        (r#"["well, then"]"#, &["well, then"]),
        ("", &[]),
    ];
    for (typed, keys) in cases {
        let edited = with_field(WORLD, "keys", typed).unwrap();
        assert_eq!(read(&edited).entries[0].keys, keys);

        let shown = first_entry(&edited).1.get(LoreField::KEYS);
        assert_eq!(with_field(WORLD, "keys", &shown), Ok(edited));
    }
}

#[test]
fn an_entry_that_is_added_and_deleted_leaves_no_trace() {
    for text in BOOKS {
        let (taken, _) = first_entry(text);
        let (slot, blank) = StoredEntry::blank(taken.layout, &[&taken]);

        let added = with(text, slot.clone(), Some(blank));
        let entries = read(&added).entries;
        let new = entries
            .iter()
            .find(|entry| entry.slot == slot.slot)
            .unwrap();
        assert!(
            entries.len() == 2 && !new.disabled && new.position.is_some(),
            "{added}"
        );
        assert_eq!(with(&added, slot, None), text);
    }
}
