//! Settings as values of a request body. One that is not set gives nothing.

use serde_json::{Map, Value};

use super::RequestInput;
use super::facts::{Efforts, Models, is_among};
use crate::model::{Generation, Setting, SettingValue};

pub type Object = Map<String, Value>;

/// An object of the members that have a value.
pub fn object<const N: usize>(members: [(&str, Option<Value>); N]) -> Object {
    members
        .into_iter()
        .filter_map(|(key, value)| Some((key.to_owned(), value?)))
        .collect()
}

impl RequestInput<'_> {
    pub(super) fn model_is(&self, models: Models) -> bool {
        is_among(&self.target.model, models)
    }

    pub(super) fn model(&self) -> Option<Value> {
        (self.preset.quirks().sends_default_fields || !self.target.model.is_empty())
            .then(|| self.target.model.as_str().into())
    }

    pub(super) fn flag(&self, setting: Setting) -> bool {
        self.target.settings.flag(setting)
    }

    pub(super) fn value(&self, setting: Setting) -> Option<Value> {
        self.target
            .settings
            .values
            .get(&setting)
            .map(SettingValue::to_json)
    }

    pub(super) fn value_if(
        &self,
        setting: Setting,
        is_sent: impl FnOnce(f64) -> bool,
    ) -> Option<Value> {
        self.value(setting)
            .filter(|_| self.target.settings.number(setting).is_some_and(is_sent))
    }

    /// A choice, unless it is left to the provider.
    pub(super) fn choice(&self, setting: Setting) -> Option<&str> {
        Some(self.target.settings.text(setting)).filter(|choice| !matches!(*choice, "" | "auto"))
    }

    /// 0 for `min`, up to 4 for `max`.
    pub(super) fn effort(&self) -> Option<usize> {
        let chosen = self.choice(Setting::ReasoningEffort)?;
        ["min", "low", "medium", "high", "max"]
            .iter()
            .position(|effort| *effort == chosen)
    }

    pub(super) fn effort_in(&self, names: Efforts) -> Option<Value> {
        self.effort().map(|effort| names[effort].into())
    }

    pub(super) fn seed(&self) -> Option<Value> {
        self.value_if(Setting::Seed, |seed| seed >= 0.0)
    }

    pub(super) fn streams(&self) -> bool {
        self.flag(Setting::Stream) && self.assembly.generation != Generation::Quiet
    }

    pub(super) fn stream(&self) -> Option<Value> {
        self.value(Setting::Stream).map(|_| self.streams().into())
    }

    pub(super) fn tools(&self, providers_own: Option<Value>) -> Option<Value> {
        super::tools::listed(&self.target.provider, &self.target.tools, providers_own)
    }

    pub(super) fn stops(&self, at_most: usize) -> Option<Value> {
        let stops = &self.assembly.stop_strings;
        (!stops.is_empty()).then(|| stops[..stops.len().min(at_most)].into())
    }
}
