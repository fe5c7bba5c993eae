//! A mistake in a preset, a problem that assembly stepped over, or a fact that makes the preview less than certain.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::{Edit, Field, Item, ItemId, Preset, ProblemCode};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    /// Certainly a mistake.
    Error,
    /// Likely one.
    Warning,
    /// Shown only when asked for.
    Hint,
}

/// The one safe answer to a problem.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Fix {
    /// What its place in the text should read.
    Replace(String),
    RemoveItem,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    pub severity: Severity,
    pub code: ProblemCode,
    pub item: Option<ItemId>,
    /// A byte in the item's text in force.
    pub offset: Option<usize>,
    /// Of its place, in bytes; 0 if only the start is known.
    pub length: usize,
    pub message: String,
    pub fix: Option<Fix>,
}

impl Diagnostic {
    /// A problem with the severity of its code.
    pub fn new(code: ProblemCode, message: impl Into<String>) -> Self {
        Self {
            severity: code.severity(),
            code,
            item: None,
            offset: None,
            length: 0,
            message: message.into(),
            fix: None,
        }
    }

    pub fn with_severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    pub fn about(self, item: &ItemId) -> Self {
        Self {
            item: Some(item.clone()),
            ..self
        }
    }

    pub fn at(self, place: Range<usize>) -> Self {
        Self {
            offset: Some(place.start),
            length: place.len(),
            ..self
        }
    }

    pub fn place(&self) -> Option<Range<usize>> {
        self.offset.map(|start| start..start + self.length)
    }

    pub fn only_a_hint_if(self, is_doubtful: bool) -> Self {
        if is_doubtful {
            Self {
                severity: Severity::Hint,
                ..self
            }
        } else {
            self
        }
    }

    pub fn fixed_by_text(self, replacement: impl Into<String>) -> Self {
        Self {
            fix: Some(Fix::Replace(replacement.into())),
            ..self
        }
    }

    pub fn fixed_by_removal(self) -> Self {
        Self {
            fix: Some(Fix::RemoveItem),
            ..self
        }
    }

    /// The edits that mend these problems of `preset`, and how many they mend. `rewrite` gives an item new text.
    pub fn fixes<'a>(
        problems: impl IntoIterator<Item = &'a Self>,
        preset: &Preset,
        rewrite: impl Fn(&Item, Arc<str>) -> Edit,
    ) -> (Vec<Edit>, usize) {
        let mut splices: BTreeMap<&ItemId, Vec<(Range<usize>, &str)>> = BTreeMap::new();
        let mut removed = Vec::new();
        for problem in problems {
            match (&problem.item, &problem.fix, problem.place()) {
                (Some(id), Some(Fix::RemoveItem), _) => removed.push(id.clone()),
                (Some(id), Some(Fix::Replace(text)), Some(place)) => {
                    splices.entry(id).or_default().push((place, text))
                }
                _ => {}
            }
        }
        let (mut edits, mut count) = (Vec::new(), removed.len());
        for (id, mut splices) in splices {
            // An override that is not in force must not be written over with the preset's own text.
            let Some(item) = preset
                .item(id)
                .filter(|item| item.editable_text() == item.text_in_force())
            else {
                continue;
            };
            splices.sort_by_key(|(place, _)| place.start);
            let (old, mut new, mut done) = (item.text_in_force(), String::new(), 0);
            for (place, replacement) in splices {
                if let Some((kept, _)) = old.get(done..place.start).zip(old.get(place.clone())) {
                    new.extend([kept, replacement]);
                    (done, count) = (place.end, count + 1);
                }
            }
            edits.push(rewrite(item, (new + &old[done..]).into()));
        }
        edits.extend((!removed.is_empty()).then_some(Edit::Remove(removed)));
        (edits, count)
    }
}

impl Preset {
    /// Takes out the problems whose code is silenced for their item, a folder above it or the whole preset.
    pub fn drop_silenced(&self, problems: &mut Vec<Diagnostic>) {
        let (indices, parents) = (self.indices(), self.parents());
        problems.retain(|problem| {
            let row = problem
                .item
                .as_ref()
                .and_then(|id| indices.get(&**id).copied());
            let holders =
                std::iter::successors(row, |&row| parents[row]).map(|row| &self.items[row].ignore);
            holders
                .chain([&self.ignore])
                .flatten()
                .all(|code| code != problem.code.name())
        });
    }

    /// The edit that silences codes for an item or, with none, for the preset; or that has them reported again.
    pub fn silencing(&self, item: Option<&Item>, codes: &[String], is_silent: bool) -> Edit {
        let mut ignore = item.map_or(&self.ignore, |item| &item.ignore).clone();
        ignore.retain(|code| is_silent || !codes.contains(code));
        for code in codes {
            ignore.extend((is_silent && !ignore.contains(code)).then(|| code.clone()));
        }
        match item {
            Some(item) => Edit::Set(item.id.clone(), Field::Ignore(ignore)),
            None => Edit::Ignore(ignore),
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.item
            .iter()
            .try_for_each(|item| write!(f, "{item}: "))?;
        f.write_str(&self.message)
    }
}
