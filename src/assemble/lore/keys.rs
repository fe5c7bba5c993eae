//! Tests an entry's keys against the text that it is to scan.

use std::borrow::Cow;

use super::scan::ScanPass;
use super::scan_buffer::ScanBuffer;
use crate::assemble::LoreReason;
use crate::assemble::authors_note::{self, PlacedNote};
use crate::assemble::card::CardTexts;
use crate::assemble::chat::history::History;
use crate::assemble::run::AssemblyRun;
use crate::javascript;
use crate::model::{CardField, KeyLogic, LoreEntry, Source, Text};

/// SillyTavern starts each scanned text with this character, so that a regex can find where a message begins.
const TEXT_START: &str = "\u{1}";

/// Everything that can be scanned beside the chat.
pub struct KeyScanner<'a> {
    card: &'a CardTexts,
    /// How many messages are scanned for an entry that has no depth of its own.
    pub(super) depth: i64,
    /// The notes, injects and quiet prompt that are scanned.
    injections: Vec<Text>,
    /// The texts of the entries that earlier passes let in.
    recursion: Vec<Text>,
    pass: ScanPass,
    /// The buffers that this pass has needed so far.
    buffers: Vec<ScanBuffer>,
}

impl<'a> KeyScanner<'a> {
    pub fn new(
        run: &mut AssemblyRun,
        card: &'a CardTexts,
        note: Option<&PlacedNote>,
        quiet_prompt: &Text,
    ) -> Self {
        let mut scanned = Vec::new();
        if run.scene.profile.note_is_scanned {
            scanned.extend(note.map(|note| note.text.clone()));
            scanned.extend(card.notes.iter().map(|note| note.text.clone()));
        }
        for (inject, note) in authors_note::injects(run) {
            if inject.is_scanned {
                scanned.push(note.text);
            }
        }
        scanned.push(quiet_prompt.clone());

        let mut injections = Vec::new();
        for text in scanned {
            let text = run.expand_again(text);
            if !text.is_empty() {
                injections.push(text);
            }
        }

        Self {
            card,
            depth: run.scene.profile.lore.depth,
            injections,
            recursion: Vec::new(),
            pass: ScanPass::Initial,
            buffers: Vec::new(),
        }
    }

    pub(super) fn begin_pass(&mut self, pass: ScanPass) {
        self.pass = pass;
        self.buffers.clear();
    }

    pub(super) fn add_recursion(&mut self, text: Text) {
        self.recursion.push(text);
    }

    pub(super) fn has_recursion(&self) -> bool {
        !self.recursion.is_empty()
    }

    /// Tests an entry's keys, and says which matched where.
    pub(super) fn test(
        &mut self,
        run: &mut AssemblyRun,
        history: &mut History,
        rank: usize,
        entry: &LoreEntry,
    ) -> LoreReason {
        if entry.keys.is_empty() {
            return LoreReason::NoMatch;
        }
        let buffer = self.buffer_for(run, history, entry);
        if buffer.misses.contains(rank) {
            return LoreReason::NoMatch;
        }

        let mut keys = entry.keys.iter();
        let Some((key, source)) = keys.find_map(|key| find_expanded(run, buffer, rank, entry, key))
        else {
            if entry.keys.iter().all(|key| is_plain(key)) {
                buffer.misses.insert(rank);
            }
            return LoreReason::NoMatch;
        };
        if !secondary_keys_agree(run, buffer, rank, entry) {
            return LoreReason::SecondaryKeys;
        }

        let place = match source {
            Source::Lore(other) => format!("lore \"{}\"", run.ledger.lore[other].title()),
            source => run.ledger.describe(source, run.preset, run.scene),
        };
        LoreReason::Matched { key, place }
    }

    /// How many of its keys, as written, speak for an entry.
    pub(super) fn score(
        &mut self,
        run: &mut AssemblyRun,
        history: &mut History,
        rank: usize,
        entry: &LoreEntry,
    ) -> usize {
        let buffer = self.buffer_for(run, history, entry);
        let primary = count_found(run, buffer, rank, entry, &entry.keys);
        let secondary = count_found(run, buffer, rank, entry, &entry.secondary_keys);

        match entry.logic {
            _ if entry.keys.is_empty() => 0,
            KeyLogic::Any => primary + secondary,
            KeyLogic::All if secondary == entry.secondary_keys.len() => primary + secondary,
            _ => primary,
        }
    }

    /// Entries that scan the same depth and the same fields of the card share a buffer.
    fn buffer_for(
        &mut self,
        run: &mut AssemblyRun,
        history: &mut History,
        entry: &LoreEntry,
    ) -> &ScanBuffer {
        let depth = entry.scan_depth.unwrap_or(self.depth);
        let fields = &entry.also_scans;
        let mut buffers = self.buffers.iter();
        if let Some(known) =
            buffers.position(|buffer| buffer.depth == depth && buffer.fields == *fields)
        {
            return &self.buffers[known];
        }

        let text = self.text_to_scan(run, history, depth, fields);
        self.buffers
            .push(ScanBuffer::new(run, depth, fields.clone(), text));
        &self.buffers[self.buffers.len() - 1]
    }

    fn text_to_scan(
        &self,
        run: &mut AssemblyRun,
        history: &mut History,
        depth: i64,
        fields: &[CardField],
    ) -> Text {
        if depth <= 0 {
            return Text::default();
        }

        let mut texts = Vec::new();
        for line in (0..history.len()).rev().take(depth as usize) {
            let mut text = history.text(run, line).to_string();
            if run.scene.profile.lore.include_names {
                text = format!("{}: {text}", history.stored(run, line).name);
            }
            texts.push(Text::new(
                javascript::trim(&text),
                history.source(run, line),
            ));
        }
        for &field in fields {
            let text = self.card.scannable(field);
            if !text.is_empty() {
                texts.push(Text::new(text, Source::Card(field)));
            }
        }

        let recursion = match self.pass {
            ScanPass::Deepening => &[],
            _ => &self.recursion[..],
        };
        let all = texts.iter().chain(&self.injections).chain(recursion);
        Text::join(all, &format!("\n{TEXT_START}")).prefixed(TEXT_START)
    }
}

/// A key with its macros expanded, and the source of the text that holds it.
fn find_expanded(
    run: &mut AssemblyRun,
    buffer: &ScanBuffer,
    rank: usize,
    entry: &LoreEntry,
    written: &str,
) -> Option<(String, Source)> {
    let key = if may_hold_macros(written) {
        let expanded = run.macros.expand(Text::new(written, Source::Lore(rank)));
        Cow::Owned(expanded.to_string())
    } else {
        Cow::Borrowed(written)
    };
    if key.is_empty() {
        return None;
    }

    let key = javascript::trim(&key);
    let source = buffer.find(run, rank, entry, key)?;
    Some((key.to_owned(), source))
}

/// The search stops where SillyTavern's does, because a key's macros may set variables.
fn secondary_keys_agree(
    run: &mut AssemblyRun,
    buffer: &ScanBuffer,
    rank: usize,
    entry: &LoreEntry,
) -> bool {
    if entry.secondary_keys.is_empty() {
        return true;
    }
    if matches!(entry.logic, KeyLogic::Unknown) {
        return false;
    }

    let mut found = 0;
    for key in &entry.secondary_keys {
        let is_found = find_expanded(run, buffer, rank, entry, key).is_some();
        match (entry.logic, is_found) {
            (KeyLogic::Any, true) | (KeyLogic::NotAll, false) => return true,
            (_, true) => found += 1,
            (_, false) => {}
        }
    }

    match entry.logic {
        KeyLogic::None => found == 0,
        KeyLogic::All => found == entry.secondary_keys.len(),
        _ => false,
    }
}

fn count_found(
    run: &mut AssemblyRun,
    buffer: &ScanBuffer,
    rank: usize,
    entry: &LoreEntry,
    keys: &[String],
) -> usize {
    keys.iter()
        .filter(|key| buffer.find(run, rank, entry, key).is_some())
        .count()
}

fn may_hold_macros(key: &str) -> bool {
    key.contains(['{', '<', '\\'])
}

/// Neither a macro nor a regex, so that it misses the same text every time.
fn is_plain(key: &str) -> bool {
    !may_hold_macros(key) && !key.contains('/')
}
