//! The text that an entry's keys are looked for in, and the looking.

use std::borrow::Cow;
use std::cell::{Cell, OnceCell};
use std::rc::Rc;
use std::sync::{Arc, Weak};

use super::super::LoreReason;
use super::super::card::CardTexts;
use super::super::history::History;
use super::super::note::{self, Note};
use super::super::run::Run;
use crate::javascript;
use crate::memo::Fingerprint;
use crate::model::{
    CardField, Diagnostic, KeyLogic, LoreEntry, Lorebook, Origin, ProblemCode, Source, Text,
};
use crate::template::{Pattern, SandboxError};

/// The entries whose plain keys are known to be absent from one text. Those are nearly all of a large book.
pub struct Misses {
    by_rank: Vec<Cell<bool>>,
    /// Their addresses are in the key.
    _books: Vec<Weak<Lorebook>>,
}

impl Misses {
    fn recall(run: &mut Run, text: Fingerprint) -> Rc<Self> {
        let (books, settings) = (&run.scene.books, &run.scene.profile.lore);
        let key = text.and([
            u8::from(settings.case_sensitive),
            u8::from(settings.whole_words),
            settings.strategy as u8,
        ]);
        let key = books.iter().fold(key, |key, (scope, book)| {
            key.and([*scope as u8]).and_address(book)
        });
        run.caches.misses.get_or(key, || {
            let _books = books.iter().map(|(_, book)| Arc::downgrade(book)).collect();
            Rc::new(Self {
                by_rank: vec![Cell::new(false); run.ledger.lore.len()],
                _books,
            })
        })
    }
}

struct Haystack {
    depth: i64,
    extras: Vec<CardField>,
    text: Text,
    fingerprint: Fingerprint,
    lower_case: OnceCell<Text>,
    misses: Rc<Misses>,
}

pub struct Haystacks<'a> {
    card: &'a CardTexts,
    /// For entries without a depth of their own.
    pub depth: i64,
    injections: Vec<Text>,
    recursion: Vec<Text>,
    hides_recursion: bool,
    /// Those that this pass has needed so far.
    built: Vec<Haystack>,
}

impl<'a> Haystacks<'a> {
    pub fn new(
        run: &mut Run,
        card: &'a CardTexts,
        note: Option<&Note>,
        quiet_prompt: &Text,
    ) -> Self {
        let notes = note
            .map(|note| &note.text)
            .into_iter()
            .chain(card.notes.iter().map(|note| &note.text));
        let scans_notes = run.scene.profile.note_is_scanned;
        let injects: Vec<Text> = note::injects(run)
            .filter(|(inject, _)| inject.is_scanned)
            .map(|(_, note)| note.text)
            .collect();
        let scanned = notes
            .filter(|_| scans_notes)
            .chain(&injects)
            .chain([quiet_prompt]);
        let injections = scanned
            .map(|text| run.expand_again(text.clone()))
            .filter(|text| !text.is_empty())
            .collect();
        Self {
            card,
            depth: run.scene.profile.lore.depth,
            injections,
            recursion: Vec::new(),
            hides_recursion: false,
            built: Vec::new(),
        }
    }

    pub fn begin_pass(&mut self, hides_recursion: bool) {
        self.hides_recursion = hides_recursion;
        self.built.clear();
    }

    pub fn recurse(&mut self, text: Text) {
        self.recursion.push(text);
    }

    pub fn has_recursion(&self) -> bool {
        !self.recursion.is_empty()
    }

    fn for_entry(&mut self, run: &mut Run, history: &mut History, entry: &LoreEntry) -> &Haystack {
        let depth = entry.scan_depth.unwrap_or(self.depth);
        let known = self
            .built
            .iter()
            .position(|built| built.depth == depth && built.extras == entry.also_scans);
        let index = known.unwrap_or_else(|| {
            let text = if depth > 0 {
                self.build(run, history, depth as usize, &entry.also_scans)
            } else {
                Text::default()
            };
            let fingerprint = Fingerprint::of(&*text);
            self.built.push(Haystack {
                depth,
                extras: entry.also_scans.clone(),
                text,
                fingerprint,
                lower_case: OnceCell::new(),
                misses: Misses::recall(run, fingerprint),
            });
            self.built.len() - 1
        });
        &self.built[index]
    }

    fn build(
        &self,
        run: &mut Run,
        history: &mut History,
        depth: usize,
        extras: &[CardField],
    ) -> Text {
        let mut parts = Vec::new();
        for line in (0..history.len()).rev().take(depth) {
            let text = history.text(run, line).to_string();
            let text = if run.scene.profile.lore.include_names {
                format!("{}: {text}", history.stored(run, line).name)
            } else {
                text
            };
            parts.push(Text::new(
                javascript::trim(&text),
                history.source(run, line),
            ));
        }
        let fields = extras
            .iter()
            .map(|&field| Text::new(self.card.scannable(field), Source::Card(field)));
        parts.extend(fields.filter(|field| !field.is_empty()));
        let recursion = self.recursion.iter().filter(|_| !self.hides_recursion);
        Text::join(
            parts.iter().chain(&self.injections).chain(recursion),
            "\n\u{1}",
        )
        .prefixed("\u{1}")
    }

    /// Tests an entry's keys, and says which matched where.
    pub fn test(
        &mut self,
        run: &mut Run,
        history: &mut History,
        rank: usize,
        entry: &LoreEntry,
    ) -> LoreReason {
        if entry.keys.is_empty() {
            return LoreReason::NoMatch;
        }
        let haystack = self.for_entry(run, history, entry);
        let missed = &haystack.misses.by_rank[rank];
        if missed.get() {
            return LoreReason::NoMatch;
        }
        let mut find = |key: &String| {
            let key = if may_hold_macros(key) {
                run.macros
                    .expand(Text::new(key, Source::Lore(rank)))
                    .to_string()
                    .into()
            } else {
                Cow::from(key)
            };
            let key = (!key.is_empty()).then(|| javascript::trim(&key))?;
            haystack
                .find(run, rank, entry, key)
                .map(|source| (key.to_owned(), source))
        };
        let Some((key, source)) = entry.keys.iter().find_map(&mut find) else {
            missed.set(
                entry
                    .keys
                    .iter()
                    .all(|key| !may_hold_macros(key) && !key.contains('/')),
            );
            return LoreReason::NoMatch;
        };
        let mut secondary = entry.secondary_keys.iter().map(|key| find(key).is_some());
        let agrees = match entry.logic {
            _ if entry.secondary_keys.is_empty() => true,
            KeyLogic::Any => secondary.any(|found| found),
            KeyLogic::Unknown => false,
            KeyLogic::NotAll => secondary.any(|found| !found),
            KeyLogic::None => secondary.filter(|&found| found).count() == 0,
            KeyLogic::All => secondary.filter(|&found| !found).count() == 0,
        };
        let place = match source {
            _ if !agrees => return LoreReason::SecondaryKeys,
            Source::Lore(other) => format!("lore \"{}\"", run.ledger.lore[other].title()),
            source => run.ledger.describe(source, run.preset, run.scene),
        };
        LoreReason::Matched { key, place }
    }

    /// How many of its keys, as written, speak for an entry.
    pub fn score(
        &mut self,
        run: &mut Run,
        history: &mut History,
        rank: usize,
        entry: &LoreEntry,
    ) -> usize {
        let haystack = self.for_entry(run, history, entry);
        let mut count = |keys: &[String]| {
            keys.iter()
                .filter(|key| haystack.find(run, rank, entry, key).is_some())
                .count()
        };
        let (primary, secondary) = (count(&entry.keys), count(&entry.secondary_keys));
        match entry.logic {
            _ if entry.keys.is_empty() => 0,
            KeyLogic::Any => primary + secondary,
            KeyLogic::All if secondary == entry.secondary_keys.len() => primary + secondary,
            _ => primary,
        }
    }
}

impl Haystack {
    /// The source of the text in which `key` first occurs.
    fn find(&self, run: &mut Run, rank: usize, entry: &LoreEntry, key: &str) -> Option<Source> {
        let source_at = |text: &Text, at: usize| {
            text.origin_at(at)
                .map_or(Source::Placeholder, |origin| origin.source)
        };
        if let Some(pattern) = Pattern::from_key(key) {
            match run
                .caches
                .patterns
                .find(&pattern, &self.text, self.fingerprint)
            {
                Ok(matches) => {
                    return matches
                        .first()
                        .map(|found| source_at(&self.text, found.start_in(&self.text)));
                }
                // What does not compile is an ordinary key.
                Err(SandboxError::Invalid(_)) => {}
                Err(fault) => {
                    let message = format!(
                        "the key {key} of lore \"{}\" is skipped: {fault}",
                        run.ledger.lore[rank].title()
                    );
                    run.report(Diagnostic::new(ProblemCode::RegexSkipped, message));
                    return None;
                }
            }
        }
        let settings = &run.scene.profile.lore;
        let case_sensitive = entry.case_sensitive.unwrap_or(settings.case_sensitive);
        let whole_words = entry.whole_words.unwrap_or(settings.whole_words);
        let text = if case_sensitive {
            &self.text
        } else {
            self.lower_case.get_or_init(|| lower_case(&self.text))
        };
        let memo_key = self
            .fingerprint
            .and([u8::from(case_sensitive), u8::from(whole_words)])
            .and(key);
        let found = run.caches.keywords.get_or(memo_key, || {
            let key = if case_sensitive {
                key.to_owned()
            } else {
                key.to_lowercase()
            };
            if whole_words && !key.contains(javascript::is_space) {
                find_word(text, &key)
            } else {
                memchr::memmem::find(text.as_bytes(), key.as_bytes())
            }
        });
        found.map(|at| source_at(text, at))
    }
}

fn may_hold_macros(key: &str) -> bool {
    key.contains(['{', '<', '\\'])
}

fn lower_case(text: &Text) -> Text {
    let mut lower = Text::default();
    text.spans().for_each(|(range, origin)| {
        lower.push(
            &text[range].to_lowercase(),
            Origin::new(origin.source).derived(),
        )
    });
    lower
}

fn find_word(text: &str, word: &str) -> Option<usize> {
    let (bytes, finder) = (text.as_bytes(), memchr::memmem::Finder::new(word));
    let is_word = |at: Option<usize>| {
        at.and_then(|at| bytes.get(at))
            .is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_')
    };
    let mut from = 0;
    loop {
        let at = from + finder.find(bytes.get(from..)?)?;
        if !is_word(at.checked_sub(1)) && !is_word(Some(at + word.len())) {
            return Some(at);
        }
        from = at + 1;
    }
}
