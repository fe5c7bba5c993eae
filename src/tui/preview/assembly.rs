//! The background job that assembles and counts the request, and its result as the screen needs it.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde_json::Value;

use crate::assemble::Content;
use crate::model::{ItemId, Origin, Preset, Scene, Source};
use crate::report::budget::Budget;
use crate::report::{Caches, ItemRow, Report, Section};
use crate::tui::app::App;
use crate::tui::background::{Job, JobContext};
use crate::tui::library::other_trees;

/// Longer unbroken strings in the raw body are media, and are not shown.
const MAX_BLOB: usize = 400;

pub struct AssemblyJob {
    /// This rises with each job, so that the screen can tell whether it shows the newest.
    pub serial: u64,
    pub preset: Preset,
    pub scene: Scene,
    pub wants_raw: bool,
}

impl AssemblyJob {
    /// The job for the preset and the scene as they are now.
    pub fn next(app: &mut App, serial: u64) -> Self {
        app.read_clock();
        let (preset, scene) = other_trees::previewed(app);
        Self {
            serial,
            preset,
            scene,
            wants_raw: app.preview.is_raw,
        }
    }
}

impl Job for AssemblyJob {
    type Output = Box<ShownReport>;
    type State = ();

    fn run(self, context: &mut JobContext<Self>) {
        let shown = ShownReport::build(self, &mut context.caches);
        context.deliver(Box::new(shown));
    }
}

/// A report, prepared for the screen.
pub struct ShownReport {
    pub serial: u64,
    pub report: Arc<Report>,
    pub budget: Budget,
    /// This is empty while the raw body is shown, which is then the only section.
    pub sections: Vec<Section>,
    pub raw: Option<String>,
    indices: FxHashMap<ItemId, usize>,
}

impl ShownReport {
    pub fn build(job: AssemblyJob, caches: &mut Caches) -> Self {
        let report = Arc::new(Report::build(job.preset, job.scene, caches));
        let (sections, raw) = if job.wants_raw {
            let body = without_blobs(report.body());
            (Vec::new(), Some(format!("{body:#}")))
        } else {
            (report.sections(), None)
        };

        let items = report.preset.items.iter().enumerate();
        Self {
            serial: job.serial,
            sections,
            raw,
            indices: items
                .map(|(index, item)| (item.id.clone(), index))
                .collect(),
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
        let Source::Item(index) = source else {
            return Some(source);
        };
        let id = &self.report.preset.items[index].id;
        other.index_of(id).map(Source::Item)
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

    /// Whether a source wrote this text. An item answers for all that is in it, and for what its macros bring in.
    pub fn written_by(&self, source: Source) -> impl Fn(Origin) -> bool + use<> {
        let rows = match source {
            Source::Item(item) => self.report.preset.subtree(item),
            _ => 0..0,
        };
        move |origin| match origin.source {
            Source::Item(row) if rows.contains(&row) => true,
            own => own == source || origin.item.is_some_and(|row| rows.contains(&row)),
        }
    }

    /// The section and byte at which a source's text is sent: where it starts, or what is nearest to a byte of its own.
    pub fn locate(&self, source: Source, caret: Option<usize>) -> Option<(usize, usize)> {
        let is_own = self.written_by(source);
        let passages = self.report.counts.passages.iter();
        let mut own = passages.filter(|passage| is_own(passage.origin)).peekable();

        let mut found = *own.peek()?;
        let mut byte = found.range.start;
        if let Some(caret) = caret {
            // The best span is the last to start at or before the caret.
            let mut best_offset = 0;
            for passage in own {
                let Content::Text(text) = self.report.content(passage.message, passage.part) else {
                    continue;
                };
                for (range, origin) in text.spans_in(passage.range.clone()) {
                    let is_nearer = (best_offset..=caret).contains(&origin.offset);
                    if origin.source != source || !is_nearer {
                        continue;
                    }
                    found = passage;
                    best_offset = origin.offset;
                    byte = range.start;
                    if origin.verbatim {
                        byte += (caret - origin.offset).min(range.len() - 1);
                    }
                }
            }
        }

        let sections_up_to = self.sections.partition_point(|section| {
            (section.message, section.part, section.range.start)
                <= (found.message, found.part, byte)
        });
        let section = sections_up_to.checked_sub(1)?;
        Some((section, byte - self.sections[section].range.start))
    }
}

/// The start is not looked at, because a data URL names its media type there.
fn is_blob(text: &str) -> bool {
    let is_base64 = |byte: u8| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte);
    text.len() > MAX_BLOB && text.bytes().skip(60).all(is_base64)
}

fn without_blobs(value: Value) -> Value {
    match value {
        Value::String(text) if is_blob(&text) => {
            let start = &text[..text.floor_char_boundary(40)];
            format!("{start}… ({} characters)", text.len()).into()
        }
        Value::Array(items) => items.into_iter().map(without_blobs).collect(),
        Value::Object(members) => members
            .into_iter()
            .map(|(key, value)| (key, without_blobs(value)))
            .collect(),
        other => other,
    }
}
