//! Assembles and counts away from the thread that draws. Only the newest job is worth doing.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::Duration;

use rustc_hash::FxHashMap;
use serde_json::Value;

use crate::assemble::Content;
use crate::model::{ItemId, Origin, Preset, Scene, Source};
use crate::report::budget::Budget;
use crate::report::{Caches, ItemRow, Report, Section};
use crate::tui::app::Event;
use crate::tui::background;

/// Longer unbroken strings in the raw body are media, and are not shown.
const MAX_BLOB: usize = 400;

pub struct AssemblyJob {
    pub serial: u64,
    pub preset: Preset,
    pub scene: Scene,
    pub wants_raw: bool,
}

/// A report, prepared for the screen.
pub struct ShownReport {
    pub serial: u64,
    pub report: Arc<Report>,
    pub budget: Budget,
    /// None while the raw body is shown, which is then the only section.
    pub sections: Vec<Section>,
    pub raw: Option<String>,
    indices: FxHashMap<ItemId, usize>,
}

impl ShownReport {
    pub fn build(job: AssemblyJob, caches: &mut Caches) -> Self {
        let report = Arc::new(Report::build(job.preset, job.scene, caches));
        let raw = job
            .wants_raw
            .then(|| format!("{:#}", without_blobs(report.body())));
        let indices = report
            .preset
            .items
            .iter()
            .enumerate()
            .map(|(index, item)| (item.id.clone(), index))
            .collect();
        Self {
            serial: job.serial,
            sections: if job.wants_raw {
                Vec::new()
            } else {
                report.sections()
            },
            raw,
            indices,
            budget: Budget::of(&report),
            report,
        }
    }

    pub fn index_of(&self, id: &str) -> Option<usize> {
        self.indices.get(id).copied()
    }

    pub fn row(&self, id: &str) -> Option<ItemRow> {
        self.index_of(id).map(|index| self.report.rows[index])
    }

    /// The same source in another assembly, where items may have moved.
    pub fn source_in(&self, other: &ShownReport, source: Source) -> Option<Source> {
        if let Source::Item(index) = source {
            other
                .index_of(&self.report.preset.items[index].id)
                .map(Source::Item)
        } else {
            Some(source)
        }
    }

    pub fn len(&self) -> usize {
        self.sections.len() + usize::from(self.raw.is_some())
    }

    pub fn text(&self, section: usize) -> Cow<'_, str> {
        let Some(section) = self.sections.get(section) else {
            return self.raw.as_deref().unwrap_or("").into();
        };
        match self.report.content(section.message, section.part) {
            Content::Text(_) if self.report.scene.privacy.counts_only => "".into(),
            // The line break that ends a section within a message shows as the next heading.
            Content::Text(text) if section.range.end < text.len() => {
                text[section.range.start..section.range.end - 1].into()
            }
            Content::Text(text) => text[section.range.clone()].into(),
            Content::Media(media, _) => media.to_string().into(),
        }
    }

    /// The spans within some bytes of a section's text.
    pub fn spans(&self, section: usize, bytes: Range<usize>) -> Vec<(Range<usize>, Origin)> {
        let Some(section) = self.sections.get(section) else {
            return Vec::new();
        };
        let start = section.range.start;
        match self.report.content(section.message, section.part) {
            Content::Text(text) => text
                .spans_in(start + bytes.start..start + bytes.end)
                .map(|(range, origin)| (range.start - start..range.end - start, origin))
                .collect(),
            Content::Media(_, origin) => vec![(bytes, *origin)],
        }
    }

    /// The section and byte at which an item's text is sent: where it starts, or what is nearest to a byte of its own.
    pub fn locate(&self, item: usize, caret: Option<usize>) -> Option<(usize, usize)> {
        let rows = self.report.preset.subtree(item);
        let mut paid = self.report.counts.passages.iter().filter(|passage| {
            passage
                .origin
                .item
                .is_some_and(|payer| rows.contains(&payer))
        });
        let first = paid.next()?;
        let mut best = (first, first.range.start, 0);
        for (passage, caret) in [first]
            .into_iter()
            .chain(paid)
            .filter_map(|passage| Some((passage, caret?)))
        {
            let Content::Text(text) = self.report.content(passage.message, passage.part) else {
                continue;
            };
            for (range, origin) in text.spans_in(passage.range.clone()) {
                if origin.source == Source::Item(item) && (best.2..=caret).contains(&origin.offset)
                {
                    let into = if origin.verbatim {
                        (caret - origin.offset).min(range.len() - 1)
                    } else {
                        0
                    };
                    best = (passage, range.start + into, origin.offset);
                }
            }
        }
        let (passage, byte, _) = best;
        let section = self.sections.partition_point(|section| {
            (section.message, section.part, section.range.start)
                <= (passage.message, passage.part, byte)
        });
        let section = section.checked_sub(1)?;
        Some((section, byte - self.sections[section].range.start))
    }
}

fn without_blobs(value: Value) -> Value {
    match value {
        Value::String(text)
            if text.len() > MAX_BLOB
                && text
                    .bytes()
                    .skip(60)
                    .all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte)) =>
        {
            format!(
                "{}… ({} characters)",
                &text[..text.floor_char_boundary(40)],
                text.len()
            )
            .into()
        }
        Value::Array(items) => items.into_iter().map(without_blobs).collect(),
        Value::Object(members) => members
            .into_iter()
            .map(|(key, value)| (key, without_blobs(value)))
            .collect(),
        other => other,
    }
}

pub fn spawn(events: Sender<Event>) -> Sender<AssemblyJob> {
    background::spawn(move |jobs| {
        let mut caches = Caches::default();
        while let Ok(first) = jobs.recv() {
            let shown = ShownReport::build(
                background::newest(first, &jobs, Duration::ZERO),
                &mut caches,
            );
            _ = events.send(Event::Assembled(Box::new(shown)));
        }
    })
}
