//! What a shape is given and what it returns, and settings as the values of a body. A setting that is not set gives none.

use std::sync::LazyLock;

use serde_json::Value;

use super::caching::CacheMarker;
use super::facts::{ByModel, Efforts, Models, is_among, look_up};
use super::json::unless_empty;
use super::novelai::Fitting;
use super::spec::ProviderSpec;
use super::table::spec_of;
use crate::assemble::{Assembly, Message, Target};
use crate::model::{
    Diagnostic, Effort, Generation, ModelFacts, Preset, Scene, ServerConfig, Setting, SettingValue,
};

/// Everything that a request is made from.
#[derive(Clone, Copy)]
pub struct RequestInput<'a> {
    pub preset: &'a Preset,
    pub scene: &'a Scene,
    pub target: &'a Target,
    pub assembly: &'a Assembly,
}

/// The messages as the provider gets them.
#[derive(Clone, Default)]
pub struct ProviderRequest {
    pub messages: Vec<Message>,
    /// How many of them, from the start, go in the API's own field for a system prompt.
    pub system: usize,
    /// In the order of the request.
    pub markers: Vec<CacheMarker>,
    /// What NovelAI's fitter did.
    pub fitting: Option<Fitting>,
    pub diagnostics: Vec<Diagnostic>,
}

impl RequestInput<'_> {
    pub(super) fn spec(&self) -> &'static ProviderSpec {
        spec_of(&self.target.provider)
    }

    /// The install's `config.yaml`, or the shipped one for a preset that is not SillyTavern's.
    pub(super) fn server(&self) -> &ServerConfig {
        static SHIPPED: LazyLock<ServerConfig> = LazyLock::new(ServerConfig::default);
        if self.preset.quirks().profile_request_options {
            &self.scene.profile.server
        } else {
            &SHIPPED
        }
    }

    pub(super) fn model_is(&self, models: Models) -> bool {
        is_among(&self.target.model, models)
    }

    pub(super) fn for_model<T: Copy>(&self, table: ByModel<T>) -> Option<T> {
        look_up(table, &self.target.model)
    }

    /// What the model accepts today, unless the request is to be SillyTavern's.
    pub(super) fn catalogue(&self) -> Option<&ModelFacts> {
        if self.preset.quirks().tavern_model_list {
            None
        } else {
            Some(&self.target.facts)
        }
    }

    /// Of the efforts that the catalogue lists for the model, the nearest to the one that is set.
    pub(super) fn listed_effort(&self) -> Option<Effort> {
        let wanted = [
            Effort::None,
            Effort::Low,
            Effort::Medium,
            Effort::High,
            Effort::Max,
        ];
        self.catalogue()?.nearest_effort(wanted[self.effort()?])
    }

    pub(super) fn flag(&self, setting: Setting) -> bool {
        self.target.settings.flag(setting)
    }

    /// A choice, unless it is left to the provider.
    pub(super) fn choice(&self, setting: Setting) -> Option<&str> {
        match self.target.settings.text(setting) {
            "" | "auto" => None,
            choice => Some(choice),
        }
    }

    /// The reasoning effort, from 0 for `min` to 4 for `max`.
    pub(super) fn effort(&self) -> Option<usize> {
        let chosen = self.choice(Setting::ReasoningEffort)?;
        ["min", "low", "medium", "high", "max"]
            .iter()
            .position(|effort| *effort == chosen)
    }

    pub(super) fn streams(&self) -> bool {
        self.flag(Setting::Stream) && self.assembly.generation != Generation::Quiet
    }

    pub(super) fn value(&self, setting: Setting) -> Option<Value> {
        let value = self.target.settings.values.get(&setting);
        value.map(SettingValue::to_json)
    }

    /// The value of a setting whose number passes a test.
    pub(super) fn value_if(
        &self,
        setting: Setting,
        is_sent: impl FnOnce(f64) -> bool,
    ) -> Option<Value> {
        let number = self.target.settings.number(setting)?;
        if is_sent(number) {
            self.value(setting)
        } else {
            None
        }
    }

    /// SillyTavern sends the name even if it is empty.
    pub(super) fn model(&self) -> Option<Value> {
        if self.target.model.is_empty() && !self.preset.quirks().sends_default_fields {
            return None;
        }
        Some(self.target.model.as_str().into())
    }

    /// What an API with these names calls the reasoning effort.
    pub(super) fn effort_in(&self, names: Efforts) -> Option<Value> {
        self.effort().map(|effort| names[effort].into())
    }

    pub(super) fn seed(&self) -> Option<Value> {
        self.value_if(Setting::Seed, |seed| seed >= 0.0)
    }

    pub(super) fn stream(&self) -> Option<Value> {
        self.value(Setting::Stream)?;
        Some(self.streams().into())
    }

    pub(super) fn stops(&self, at_most: usize) -> Option<Value> {
        let stops = &self.assembly.stop_strings;
        unless_empty(&stops[..stops.len().min(at_most)])
    }
}
