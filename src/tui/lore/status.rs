//! What became of each of the scene's texts in the request, as a figure and in words.

use std::cell::{Ref, RefMut};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{BookKey, SceneFolder, SceneText};
use crate::assemble::{LoreReason, NearMisses};
use crate::formats::sillytavern::NoteOwner;
use crate::model::{Item, ItemId, LoreEntry, Source};
use crate::report::{Report, counted};
use crate::store::abbreviate_home;
use crate::store::fields::SceneField;
use crate::tui::app::App;
use crate::tui::tree::caption::tokens;
use crate::tui::tree::draw::SimpleRow;

/// What one request says about the texts.
pub struct TextUsage {
    report: Arc<Report>,
    tokens: FxHashMap<Source, usize>,
    /// By the book and the entry's slot.
    ranks: FxHashMap<(BookKey, String), usize>,
    /// Searching the chat takes a while, so it is done only for the entries that are looked at.
    near_misses: Option<NearMisses>,
    found_misses: FxHashMap<usize, Option<String>>,
}

impl TextUsage {
    fn of(report: Arc<Report>) -> Self {
        let mut tokens = FxHashMap::default();
        for passage in &report.counts.passages {
            *tokens.entry(passage.origin.source).or_default() += passage.tokens;
        }

        let mut ranks = FxHashMap::default();
        for (rank, row) in report.assembly.ledger.lore.iter().enumerate() {
            let key = (
                BookKey::of(&row.book, &report.scene),
                row.entry().slot.clone(),
            );
            ranks.entry(key).or_insert(rank);
        }
        Self {
            report,
            tokens,
            ranks,
            near_misses: None,
            found_misses: FxHashMap::default(),
        }
    }

    /// An entry's index among the ledger's rows.
    fn rank(&self, text: &SceneText) -> Option<usize> {
        let (book, _) = text.entry.as_ref()?;
        let key = (book.clone(), text.field.slot()?.slot.clone());
        self.ranks.get(&key).copied()
    }

    fn near_miss(&mut self, rank: usize) -> Option<String> {
        let (scene, ledger) = (&self.report.scene, &self.report.assembly.ledger);
        let searcher = self
            .near_misses
            .get_or_insert_with(|| NearMisses::new(scene, ledger));
        let found = self.found_misses.entry(rank);
        found
            .or_insert_with(|| searcher.of(scene, ledger, rank))
            .clone()
    }
}

fn usage_mut(app: &App) -> Option<RefMut<'_, TextUsage>> {
    let report = &app.shown.as_ref()?.report;
    let mut known = app.lore.usage.borrow_mut();
    known.take_if(|usage| !Arc::ptr_eq(&usage.report, report));
    Some(RefMut::map(known, |known| {
        known.get_or_insert_with(|| TextUsage::of(report.clone()))
    }))
}

fn usage(app: &App) -> Option<Ref<'_, TextUsage>> {
    drop(usage_mut(app)?);
    Ref::filter_map(app.lore.usage.borrow(), Option::as_ref).ok()
}

fn rank_of(app: &App, id: &ItemId) -> Option<usize> {
    usage(app)?.rank(app.lore.text(id)?)
}

fn tokens_of(app: &App, id: &ItemId) -> usize {
    let (Some(usage), Some(text)) = (usage(app), app.lore.text(id)) else {
        return 0;
    };
    if text.entry.is_some() {
        let rank = usage.rank(text);
        return rank.map_or(0, |rank| usage.report.counts.lore[rank]);
    }

    let is_empty = app
        .listed()
        .item(id)
        .is_none_or(|item| item.text.is_empty());
    match text.source_in(&usage.report) {
        Some(source) if !is_empty && what_replaces(app, id).is_none() => {
            usage.tokens.get(&source).copied().unwrap_or(0)
        }
        _ => 0,
    }
}

/// What is sent in place of a text, if another of the same source is.
fn what_replaces(app: &App, id: &ItemId) -> Option<&'static str> {
    let loaded = &app.sources.scene;
    let (text, scene) = (app.lore.text(id)?, &loaded.scene);
    let speaker = loaded.places.cards.get(scene.characters.speaker);

    match &text.field {
        SceneField::Note(NoteOwner::DefaultNote, _) if scene.chat.metadata.note.text.is_some() => {
            Some("the chat has a note of its own")
        }
        SceneField::Card(field) if scene.chat.metadata.fields.contains_key(field) => {
            Some("the chat has one of its own")
        }
        SceneField::Card(_) if speaker != Some(&text.path) => Some("another member speaks"),
        _ => None,
    }
}

pub fn is_sent(app: &App, id: &ItemId) -> bool {
    tokens_of(app, id) > 0
}

pub fn is_unsaved(app: &App, id: &ItemId) -> bool {
    let Some(text) = app.lore.text(id) else {
        return false;
    };
    let mut buffers = app.session.scene_files().iter();
    let buffer = buffers.find(|buffer| buffer.file.path == text.path);
    buffer.is_some_and(|buffer| {
        buffer.file.saved.get(&text.field) != buffer.current().get(&text.field)
    })
}

/// A folder has the tokens of all that is in it.
fn tokens_within(app: &App, index: usize) -> usize {
    let listed = app.listed();
    let rows = listed.subtree(index);
    rows.map(|row| tokens_of(app, &listed.items[row].id)).sum()
}

pub fn simple_row(app: &App, index: usize) -> SimpleRow {
    let item = &app.listed().items[index];
    let is_entry = app
        .lore
        .text(&item.id)
        .is_some_and(|text| text.entry.is_some());
    let count = tokens_within(app, index);

    let figure = match (&app.shown, rank_of(app, &item.id)) {
        (Some(shown), _) if count > 0 => shown.report.figure(count),
        (Some(shown), Some(rank)) => match &shown.report.assembly.ledger.lore[rank].reason {
            LoreReason::Disabled => String::new(),
            LoreReason::NoMatch if near_miss(app, rank).is_some() => "near miss".to_owned(),
            LoreReason::NoMatch => "no match".to_owned(),
            _ => "not sent".to_owned(),
        },
        _ if item.is_folder() => "-".to_owned(),
        _ if item.text.is_empty() => "empty".to_owned(),
        _ => "-".to_owned(),
    };
    SimpleRow {
        is_on: is_entry.then_some(item.enabled),
        figure,
        is_sent: count > 0,
        is_broken: false,
    }
}

fn near_miss(app: &App, rank: usize) -> Option<String> {
    usage_mut(app)?.near_miss(rank)
}

fn why_unsent(app: &App, id: &ItemId) -> Option<String> {
    Some(format!("Not sent: {}.", cause_of_unsent(app, id)?))
}

/// A clause. It is `None` for a folder, and for a text that is sent.
pub fn cause_of_unsent(app: &App, id: &ItemId) -> Option<String> {
    app.lore.text(id)?;
    let ledger = &app.shown.as_ref()?.report.assembly.ledger;
    if is_sent(app, id) {
        return None;
    }

    Some(match rank_of(app, id) {
        Some(rank) if ledger.lore[rank].is_active() => {
            "it is active, but the preset does not send its position".to_owned()
        }
        Some(rank) if ledger.lore[rank].reason == LoreReason::Disabled => "it is off".to_owned(),
        Some(rank) => near_miss(app, rank).unwrap_or_else(|| ledger.lore[rank].reason.to_string()),
        None if app.listed().item(id)?.text.is_empty() => "it is empty".to_owned(),
        None => what_replaces(app, id)
            .unwrap_or("this request has no place for it")
            .to_owned(),
    })
}

/// The sentence below the tree.
pub fn caption(app: &App, item: &Item) -> String {
    let (Some(shown), Some(index)) = (&app.shown, app.listed().index_of(&item.id)) else {
        return String::new();
    };
    if let Some(why) = why_unsent(app, &item.id) {
        return why;
    }

    let count = tokens(
        tokens_within(app, index),
        shown.report.target.counts_exactly,
    );
    match rank_of(app, &item.id) {
        Some(rank) => {
            let reason = &shown.report.assembly.ledger.lore[rank].reason;
            format!("Sends {count}: {reason}.")
        }
        None => format!("Sends {count}."),
    }
}

/// What the editor says below the text. The preview and the tree say it too, while they are in view.
pub fn remark(app: &App, id: &ItemId) -> Option<String> {
    if app.areas.preview.is_empty() {
        why_unsent(app, id)
    } else {
        None
    }
}

/// What the editor says above the text.
pub fn properties(app: &App, item: &Item) -> String {
    let key = app.key_for("properties");
    if let Some(folder) = app.lore.folders.get(&item.id) {
        let path = match folder {
            SceneFolder::Book(place) => &place.path,
            SceneFolder::Card(member) => &app.sources.scene.places.cards[*member],
        };
        let inside = app.listed().items.iter();
        let inside = inside.filter(|other| other.parent.as_ref() == Some(&item.id));
        let count = counted(inside.count(), "text");
        return format!("{count} in {}", abbreviate_home(path).display());
    }

    match (&app.shown, rank_of(app, &item.id), app.lore.text(&item.id)) {
        (Some(shown), Some(rank), _) => {
            entry_properties(shown.report.assembly.ledger.lore[rank].entry())
        }
        (_, _, Some(text)) => match &text.field {
            SceneField::Card(_) | SceneField::PackCard(_) => "a field of the card".to_owned(),
            SceneField::Entry(_) => format!("{key} sets its keys"),
            _ => format!("{key} sets where it is sent"),
        },
        _ => String::new(),
    }
}

fn entry_properties(entry: &LoreEntry) -> String {
    let mut facts = vec![match &entry.keys[..] {
        _ if entry.constant => "constant".to_owned(),
        [] => "no keys".to_owned(),
        keys => format!("keys: {}", keys.join(", ")),
    }];
    facts.extend(entry.position.map(|position| position.to_string()));
    facts.extend(entry.order.map(|order| format!("order {order}")));
    facts.join(" · ")
}
