//! The editor's view of the text of the item at the cursor.

pub mod attach;
pub mod completion;
pub mod draw;
pub mod draw_counts_only;
pub mod typing;
pub mod variants;

use std::ops::Range;

use super::text::TextField;
use super::theme::Tone;
use crate::model::{Item, ItemId, Kind, Preset, Syntax, attachment_uses};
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
    /// The caret has been put somewhere on purpose.
    pub is_placed: bool,
    pub copied: String,
    item: Option<ItemId>,
}

impl Editor {
    pub fn show(&mut self, item: Option<&Item>, preset: &Preset) {
        let item = item.filter(|item| item.has_text());
        let is_other = self.item.as_ref() != item.map(|item| &item.id);
        if is_other {
            self.field.show(&"".into());
            (self.item, self.completion, self.run, self.is_placed) =
                (item.map(|item| item.id.clone()), None, None, false);
        }
        if let Some(item) =
            item.filter(|item| is_other || item.editable_text() != self.field.text())
        {
            self.field.show(item.editable_text());
            self.highlights = highlights(item, preset);
        }
    }

    pub fn complete(&mut self, preset: &Preset) {
        let item = self.item.as_ref().and_then(|id| preset.item(id));
        self.completion =
            item.and_then(|item| Completion::at(self.field.text(), self.field.caret, item, preset));
    }
}

/// Of a macro only its braces and name, since its arguments may be pages of ordinary text.
fn highlights(item: &Item, preset: &Preset) -> Vec<(Range<usize>, Tone)> {
    let (text, syntax) = (
        item.editable_text(),
        if item.kind == Kind::Script {
            Syntax::Plain
        } else {
            preset.syntax
        },
    );
    let mut ranges: Vec<_> = item
        .slot_uses(text)
        .into_iter()
        .map(|(range, _)| (range, Tone::Slot))
        .collect();
    ranges.extend(
        attachment_uses(text)
            .filter(|_| preset.has_attachment_syntax())
            .map(|(range, _)| (range, Tone::Slot)),
    );
    if item.is_structural() && text == item.text_in_force() {
        ranges.push((item.placeholder(), Tone::Slot));
    }
    if syntax == Syntax::TavernAi {
        ranges.extend(
            template::script_blocks(text)
                .into_iter()
                .map(|block| (block.range, Tone::Macro)),
        );
        ranges.extend(template::placeholder_uses(text).map(|range| (range, Tone::Macro)));
    }
    for tag in if syntax == Syntax::SillyTavern {
        template::parse(text)
    } else {
        Vec::new()
    } {
        let tone = match tag.head {
            template::TagHead::Call("//") => Tone::Quiet,
            template::TagHead::Call(name) if template::find_macro(name).is_none() => Tone::Warning,
            _ => Tone::Macro,
        };
        match tag.args.last().filter(|last| {
            tone != Tone::Quiet && (tag.args.len() > 1 || text[(*last).clone()].contains("{{"))
        }) {
            Some(last) => ranges.extend([
                (tag.range.start..last.start, tone),
                (last.end..tag.range.end, tone),
            ]),
            None => ranges.push((tag.range, tone)),
        }
    }
    ranges.sort_by_key(|(range, _)| range.start);
    ranges.dedup_by(|next, kept| next.0.start < kept.0.end);
    ranges
}
