//! Sorts each token of a request into one category.

use strum::EnumCount;

use crate::assemble::{Content, RowCategory, row_categories};
use crate::model::{CardField, Category, Generation, Kind, Origin, Source};
use crate::report::{Passage, Report};

pub fn count(report: &Report) -> [usize; Category::COUNT] {
    let mut tokens = [0; Category::COUNT];
    tokens[Category::Instructions as usize] = report.target.reply_framing();
    tokens[Category::Tools as usize] = report.counts.tools;

    let rows = row_categories(&report.preset);
    let of_text = |passage: &Passage| text_category(report, &rows, passage.origin);
    let passages = &report.counts.passages;
    for message in passages.chunk_by(|a, b| a.message == b.message) {
        // A replacement counts with the text around it.
        let mut around = message.iter().find_map(of_text);
        for passage in message {
            around = of_text(passage).or(around);
            let is_tool = report.tool_link(passage.message, passage.part).is_some();
            let category = match report.content(passage.message, passage.part) {
                Content::Media(..) => Category::Media,
                Content::Text(_) if is_tool => Category::Tools,
                Content::Text(_) => around.unwrap_or(Category::History),
            };
            tokens[category as usize] += passage.tokens;
        }
    }
    tokens
}

/// `None` for what a script or a replace rule put in.
fn text_category(report: &Report, rows: &[RowCategory], origin: Origin) -> Option<Category> {
    let payer = origin.item.map(|row| rows[row]);
    let by_source = match origin.source {
        Source::Lore(_) => return Some(Category::Memories),
        Source::Script(_) => return None,
        Source::Item(row) if report.preset.items[row].kind == Kind::Replace => {
            return rows[row].named;
        }
        Source::Item(row) if rows[row].implied == Category::Participants => Category::Participants,
        Source::Input if report.assembly.generation == Generation::Quiet => Category::Instructions,
        Source::Chat(_) | Source::Input | Source::Card(CardField::Greeting(_)) => Category::History,
        Source::Note | Source::Inject(_) | Source::Card(CardField::Note) => Category::Notes,
        Source::Card(CardField::SystemPrompt | CardField::PostHistory) => Category::Instructions,
        Source::Card(_) => Category::Participants,
        Source::Item(_) | Source::Setting(_) => {
            payer.map_or(Category::Instructions, |row| row.implied)
        }
        Source::ReplyPrefix | Source::StopStrings | Source::Placeholder => Category::Instructions,
    };
    Some(payer.and_then(|row| row.named).unwrap_or(by_source))
}
