//! Sorts each token of a request into one category.

use strum::EnumCount;

use crate::assemble::{Content, owners};
use crate::model::{CardField, Category, Generation, Item, Kind, Marker, Source};
use crate::report::{Passage, Report};

pub fn count(report: &Report) -> [usize; Category::COUNT] {
    let mut tokens = [0; Category::COUNT];
    tokens[Category::Instructions as usize] = report.target.reply_framing();
    tokens[Category::Tools as usize] = report.counts.tools;
    let sorter = Sorter::new(report);
    for message in report.counts.passages.chunk_by(|a, b| a.message == b.message) {
        // A replacement counts with the text around it.
        let mut around = message.iter().find_map(|passage| sorter.of_text(passage));
        for passage in message {
            around = sorter.of_text(passage).or(around);
            let category = match report.content(passage.message, passage.part) {
                Content::Media(..) => Category::Media,
                Content::Text(_) => around.unwrap_or(Category::History),
            };
            tokens[category as usize] += passage.tokens;
        }
    }
    tokens
}

struct Sorter<'a> {
    report: &'a Report,
    /// By item: what it or the nearest folder above it names.
    named: Vec<Option<Category>>,
    owners: Vec<Option<usize>>,
}

impl<'a> Sorter<'a> {
    fn new(report: &'a Report) -> Self {
        let mut named: Vec<Option<Category>> = Vec::with_capacity(report.preset.items.len());
        for (item, parent) in report.preset.items.iter().zip(report.preset.parents()) {
            named.push(item.category.or(parent.and_then(|parent| named[parent])));
        }
        Self { report, named, owners: owners(&report.preset) }
    }

    /// `None` for what a script or a replace rule put in.
    fn of_text(&self, passage: &Passage) -> Option<Category> {
        let (items, payer) = (&self.report.preset.items, passage.origin.item);
        let by_source = match passage.origin.source {
            Source::Lore(_) => return Some(Category::Memories),
            Source::Script(_) => return None,
            Source::Item(row) if items[row].kind == Kind::Replace => return self.named[row],
            Source::Item(row) if self.owners[row].is_some() => Category::Participants,
            Source::Input if self.report.assembly.generation == Generation::Quiet => Category::Instructions,
            Source::Chat(_) | Source::Input | Source::Card(CardField::Greeting(_)) => Category::History,
            Source::Note | Source::Inject(_) | Source::Card(CardField::Note) => Category::Notes,
            Source::Card(CardField::SystemPrompt | CardField::PostHistory) => Category::Instructions,
            Source::Card(_) => Category::Participants,
            Source::Item(_) | Source::Setting(_) => payer.map_or(Category::Instructions, |row| of_frame(&items[row])),
            Source::ReplyPrefix | Source::StopStrings | Source::Placeholder => Category::Instructions,
        };
        Some(payer.and_then(|row| self.named[row]).unwrap_or(by_source))
    }
}

/// The words that frame a marker's content count with it.
fn of_frame(item: &Item) -> Category {
    match item.kind {
        Kind::Marker(Marker::WorldInfoBefore | Marker::WorldInfoAfter) => Category::Memories,
        Kind::Marker(Marker::ChatHistory) => Category::Instructions,
        Kind::Marker(_) | Kind::CardPrompts => Category::Participants,
        _ => Category::Instructions,
    }
}
