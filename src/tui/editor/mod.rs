//! The editor pane. This file holds its state: the text of the item at the cursor, and what is highlighted in it.

pub mod attach;
pub mod completion;
pub mod draw;
pub mod draw_counts_only;
mod draw_text;
pub mod overrides;
pub mod replace;
pub mod summary;
pub mod typing;
pub mod variants;

use std::ops::Range;

use super::text::TextField;
use super::theme::Tone;
use crate::model::{Item, ItemId, Kind, Preset, PromptFormat, Syntax, attachment_uses};
use crate::prompt_file::{SourcePart, source_parts};
use crate::template;
use completion::Completion;

/// The state after the last keystroke. While it holds, the next keystroke of its kind joins the same undo step.
#[derive(Clone, Copy, PartialEq)]
pub struct TypingRun {
    pub revision: u64,
    pub caret: usize,
    pub erases: bool,
}

#[derive(Default)]
pub struct Editor {
    pub field: TextField,
    /// Macros and slots, ascending and not overlapping.
    pub highlights: Vec<(Range<usize>, Tone)>,
    pub completion: Option<Completion>,
    pub run: Option<TypingRun>,
    /// Whether the caret has been put somewhere on purpose.
    pub is_placed: bool,
    pub copied: String,
    item: Option<ItemId>,
}

impl Editor {
    /// Takes up the item at the cursor, and any change to its text.
    pub fn show(&mut self, item: Option<&Item>, preset: &Preset) {
        let item = item.filter(|item| item.has_text());
        let is_another = self.item.as_ref() != item.map(|item| &item.id);
        if is_another {
            self.field.show(&"".into());
            self.item = item.map(|item| item.id.clone());
            self.completion = None;
            self.run = None;
            self.is_placed = false;
        }

        if let Some(item) = item
            && (is_another || item.editable_text() != self.field.text())
        {
            self.field.show(item.editable_text());
            self.highlights = highlights(item, preset);
        }
    }

    pub fn tone_at(&self, byte: usize) -> Tone {
        let next = self
            .highlights
            .partition_point(|(range, _)| range.end <= byte);
        match self.highlights.get(next) {
            Some((range, tone)) if range.contains(&byte) => *tone,
            _ => Tone::Text,
        }
    }

    pub fn complete(&mut self, preset: &Preset) {
        let item = self.item.as_ref().and_then(|id| preset.item(id));
        self.completion =
            item.and_then(|item| Completion::at(self.field.text(), self.field.caret, item, preset));
    }
}

/// The slots, attachments and macros in an item's text.
fn highlights(item: &Item, preset: &Preset) -> Vec<(Range<usize>, Tone)> {
    let text = item.editable_text();
    let mut ranges = Vec::new();

    if preset.capabilities().is_one_text
        && let Some((_, format)) = PromptFormat::of_name(item.file.as_ref().unwrap_or(&item.name))
    {
        for (range, part) in source_parts(format, text) {
            ranges.push((range, part_tone(part)));
        }
    }
    for (range, _) in item.slot_uses(text) {
        ranges.push((range, Tone::Slot));
    }
    if preset.has_attachment_syntax() {
        ranges.extend(attachment_uses(text).map(|(range, _)| (range, Tone::Slot)));
    }
    if item.is_structural() && text == item.text_in_force() {
        ranges.push((item.placeholder(), Tone::Slot));
    }

    match preset.syntax {
        _ if item.kind == Kind::Script => {}
        Syntax::SillyTavern => ranges.extend(macro_highlights(text)),
        Syntax::TavernAi => {
            for block in template::script_blocks(text) {
                ranges.push((block.range, Tone::Macro));
            }
            ranges.extend(template::placeholder_uses(text).map(|range| (range, Tone::Macro)));
        }
        Syntax::Plain => {}
    }

    ranges.sort_by_key(|(range, _)| range.start);
    ranges.dedup_by(|next, kept| next.0.start < kept.0.end);
    ranges
}

fn part_tone(part: SourcePart) -> Tone {
    match part {
        SourcePart::HeaderKey => Tone::Tag,
        SourcePart::Role => Tone::Heading,
        SourcePart::Value => Tone::Slot,
        SourcePart::Statement => Tone::Macro,
        SourcePart::Comment => Tone::Quiet,
    }
}

fn macro_highlights(text: &str) -> Vec<(Range<usize>, Tone)> {
    let mut ranges = Vec::new();
    for tag in template::parse(text) {
        let tone = match tag.head {
            template::TagHead::Call("//") => Tone::Quiet,
            template::TagHead::Call(name) if template::find_macro(name).is_none() => Tone::Warning,
            _ => Tone::Macro,
        };

        // The last of several arguments may be pages of ordinary text, with macros of its own, so it is left plain.
        if let Some(last) = tag.args.last()
            && tone != Tone::Quiet
            && (tag.args.len() > 1 || text[last.clone()].contains("{{"))
        {
            ranges.push((tag.range.start..last.start, tone));
            ranges.push((last.end..tag.range.end, tone));
        } else {
            ranges.push((tag.range, tone));
        }
    }
    ranges
}
