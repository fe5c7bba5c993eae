//! Finds the settings that make a difference to a request for one provider and model.
//!
//! Most are found by trial: a setting is taken if changing it changes the body. So the answer cannot drift from the
//! code that writes bodies, and a new provider needs no list of its own.

use std::collections::BTreeSet;

use strum::IntoEnumIterator;

use super::table::spec_of;
use super::target::{chat_media, target};
use super::{ProviderRequest, RequestInput, body};
use crate::assemble::{Assembly, Target};
use crate::model::{MediaKind, Parameter, Preset, Scene, Setting, SettingType, Settings};

/// Some settings count only beside others, so each is tried in all of these surroundings.
const SURROUNDINGS: [&[(Setting, &str)]; 3] = [
    &[],
    &[(Setting::ReasoningEffort, "min")],
    &[
        (Setting::ShowThoughts, "on"),
        (Setting::RequestImages, "on"),
        (Setting::RouteProviders, "Azure"),
        (Setting::ReasoningEffort, "high"),
    ],
];

pub fn taken_settings(preset: &Preset, scene: &Scene) -> BTreeSet<Setting> {
    let target = target(preset, scene);
    let mut trial = BodyTrial {
        preset,
        scene,
        target: target.clone(),
    };

    let mut taken = BTreeSet::new();
    for setting in Setting::iter() {
        if known_to_apply(setting, preset, &target).unwrap_or_else(|| trial.changes_body(setting)) {
            taken.insert(setting);
        }
    }
    taken.extend(spec_of(&target.provider).shape.own_settings());
    taken
}

/// The answer for a setting that acts before the body is written, where no trial would show it.
fn known_to_apply(setting: Setting, preset: &Preset, target: &Target) -> Option<bool> {
    use Setting::*;

    let api = target.api;
    let shape = spec_of(&target.provider).shape;
    let is_chat = !api.is_text_completion;
    let takes_files = !target.attachable.is_empty();
    let media = chat_media(
        spec_of(&target.provider),
        preset,
        &target.model,
        &target.facts,
    );
    let takes_media = is_chat && !media.is_empty();

    Some(match setting {
        Provider | Model | Context | MaxOutput => true,
        RolePreset | Stride | ResetMarker | SendAttachments => true,
        ContextUnlocked => is_chat && preset.quirks().slider_limits,
        FunctionCalling => spec_of(&target.provider).takes_tool_calls,
        PostProcessing | Squash | ContinuePrefill => is_chat,
        SendMedia => takes_media,
        SendImages | MediaRole => takes_files,
        ImageQuality => is_chat && media.contains(&MediaKind::Image) && shape.takes_image_detail(),
        LogitBias => shape.takes_logit_bias() && target.facts.takes(Parameter::LogitBias, None),
        IncludeBody | ExcludeBody => api.takes_body_edits,
        Prefill | ImpersonationPrefill => api.takes_prefill && target.facts.prefill != Some(false),
        _ if setting.is_utility() => true,
        _ => return None,
    })
}

struct BodyTrial<'a> {
    preset: &'a Preset,
    scene: &'a Scene,
    target: Target,
}

impl BodyTrial<'_> {
    fn changes_body(&mut self, setting: Setting) -> bool {
        let values: &[&str] = match setting.value_type() {
            SettingType::Flag => &["off", "on"],
            SettingType::Choice(choices) => choices,
            SettingType::Number => &["0.25", "0.5"],
            // SillyTavern keeps only the names that its menus have.
            SettingType::List => &["", "Azure, fp8"],
            _ => &["2", "3"],
        };
        SURROUNDINGS.iter().any(|others| {
            let first = self.body_with(others, setting, values[0]);
            values[1..]
                .iter()
                .any(|value| self.body_with(others, setting, value) != first)
        })
    }

    fn body_with(
        &mut self,
        others: &[(Setting, &str)],
        setting: Setting,
        value: &str,
    ) -> serde_json::Value {
        self.target.settings = Settings::default();
        for &(setting, typed) in others.iter().chain(&[(setting, value)]) {
            self.target.settings.set(setting, setting.parse(typed).ok());
        }

        let input = RequestInput {
            preset: self.preset,
            scene: self.scene,
            target: &self.target,
            assembly: &Assembly::default(),
        };
        body(input, &ProviderRequest::default())
    }
}
