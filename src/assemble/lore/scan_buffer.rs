//! One text that lorebook keys are looked for in, and the search for one key.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;
use std::sync::{Arc, Weak};

use crate::assemble::run::AssemblyRun;
use crate::javascript;
use crate::memo::Fingerprint;
use crate::model::{CardField, Diagnostic, LoreEntry, Lorebook, Origin, ProblemCode, Source, Text};
use crate::template::{Pattern, SandboxError};

pub struct ScanBuffer {
    /// How many of the chat's messages it holds.
    pub depth: i64,
    /// The card's fields that it holds.
    pub fields: Vec<CardField>,
    pub misses: Rc<KeyMisses>,
    text: Text,
    fingerprint: Fingerprint,
    lower_case: OnceCell<Text>,
}

impl ScanBuffer {
    pub fn new(run: &mut AssemblyRun, depth: i64, fields: Vec<CardField>, text: Text) -> Self {
        let fingerprint = text.fingerprint();
        Self {
            depth,
            fields,
            misses: KeyMisses::for_text(run, fingerprint),
            text,
            fingerprint,
            lower_case: OnceCell::new(),
        }
    }

    /// The source of the text in which `key` first occurs.
    pub fn find(
        &self,
        run: &mut AssemblyRun,
        rank: usize,
        entry: &LoreEntry,
        key: &str,
    ) -> Option<Source> {
        let Some(pattern) = Pattern::from_key(key) else {
            return self.find_plain(run, entry, key);
        };

        match run
            .caches
            .patterns
            .find(&pattern, &self.text, self.fingerprint)
        {
            Ok(matches) => {
                let start = matches.first()?.start_in(&self.text);
                Some(source_at(&self.text, start))
            }
            // What does not compile is an ordinary key.
            Err(SandboxError::Invalid(_)) => self.find_plain(run, entry, key),
            Err(error) => {
                let title = run.ledger.lore[rank].title();
                let message = format!("the key {key} of lore \"{title}\" is skipped: {error}");
                run.report(Diagnostic::new(ProblemCode::RegexSkipped, message));
                None
            }
        }
    }

    fn find_plain(&self, run: &mut AssemblyRun, entry: &LoreEntry, key: &str) -> Option<Source> {
        let settings = &run.scene.profile.lore;
        let case_sensitive = entry.case_sensitive.unwrap_or(settings.case_sensitive);
        let whole_words = entry.whole_words.unwrap_or(settings.whole_words);

        let options = [u8::from(case_sensitive), u8::from(whole_words)];
        let cache_key = self.fingerprint.and(options).and(key);
        run.caches.keywords.get_or(cache_key, || {
            let (text, key) = if case_sensitive {
                (&self.text, key.to_owned())
            } else {
                let lower = self.lower_case.get_or_init(|| lower_case(&self.text));
                (lower, key.to_lowercase())
            };
            Some(source_at(text, find_key(text, &key, whole_words)?))
        })
    }
}

/// The entries whose plain keys are known to be absent from one text. Those are nearly all of a large book.
pub struct KeyMisses {
    by_rank: Vec<Cell<bool>>,
    /// The books' addresses are in the cache's key, and these keep them from being used again.
    _books: Vec<Weak<Lorebook>>,
}

impl KeyMisses {
    fn for_text(run: &mut AssemblyRun, text: Fingerprint) -> Rc<Self> {
        let books = &run.scene.books;
        let settings = &run.scene.profile.lore;
        let mut key = text.and([
            u8::from(settings.case_sensitive),
            u8::from(settings.whole_words),
            settings.strategy as u8,
        ]);
        for (scope, book) in books.iter() {
            key = key.and([*scope as u8]).and_address(book);
        }

        run.caches.key_misses.get_or(key, || {
            Rc::new(Self {
                by_rank: vec![Cell::new(false); run.ledger.lore.len()],
                _books: books.iter().map(|(_, book)| Arc::downgrade(book)).collect(),
            })
        })
    }

    pub(super) fn contains(&self, rank: usize) -> bool {
        self.by_rank[rank].get()
    }

    pub(super) fn insert(&self, rank: usize) {
        self.by_rank[rank].set(true);
    }
}

fn source_at(text: &Text, offset: usize) -> Source {
    match text.origin_at(offset) {
        Some(origin) => origin.source,
        None => Source::Placeholder,
    }
}

fn lower_case(text: &Text) -> Text {
    let mut lower = Text::default();
    for (range, origin) in text.spans() {
        lower.push(
            &text[range].to_lowercase(),
            Origin::new(origin.source).derived(),
        );
    }
    lower
}

/// A key of several words is found anywhere, even if whole words are asked for.
pub(super) fn find_key(text: &str, key: &str, whole_words: bool) -> Option<usize> {
    if whole_words && !key.contains(javascript::is_space) {
        find_word(text.as_bytes(), key)
    } else {
        memchr::memmem::find(text.as_bytes(), key.as_bytes())
    }
}

fn find_word(text: &[u8], word: &str) -> Option<usize> {
    let finder = memchr::memmem::Finder::new(word);
    let mut from = 0;
    loop {
        let start = from + finder.find(text.get(from..)?)?;
        let before = text[..start].last();
        let after = text.get(start + word.len());
        if !before.is_some_and(is_word_byte) && !after.is_some_and(is_word_byte) {
            return Some(start);
        }
        from = start + 1;
    }
}

fn is_word_byte(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_'
}
