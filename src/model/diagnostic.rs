//! A problem that assembly stepped over, or a fact that makes the preview less than certain.

use std::fmt;

use super::ItemId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    pub severity: Severity,
    /// Stable, for scripts and for looking up.
    pub code: &'static str,
    pub item: Option<ItemId>,
    /// A byte in the item's text.
    pub offset: Option<usize>,
    pub message: String,
}

impl Diagnostic {
    pub fn warning(code: &'static str, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, code, item: None, offset: None, message: message.into() }
    }

    pub fn error(code: &'static str, message: impl Into<String>) -> Self {
        Self { severity: Severity::Error, ..Self::warning(code, message) }
    }

    pub fn about(self, item: &ItemId) -> Self {
        Self { item: Some(item.clone()), ..self }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.item.iter().try_for_each(|item| write!(f, "{item}: "))?;
        f.write_str(&self.message)
    }
}
