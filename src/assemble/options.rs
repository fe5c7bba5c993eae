//! The texts that a request holds beside its messages, with their macros expanded.

use super::run::AssemblyRun;
use crate::model::{Generation, Setting, Source, Text};

/// Both are empty unless the provider takes them.
#[derive(Default)]
pub struct BodyEdits {
    /// YAML to lay over the body.
    pub include: String,
    /// YAML that names the keys to take out of it.
    pub exclude: String,
}

pub fn stop_strings(run: &mut AssemblyRun) -> Vec<String> {
    if let Some(rendered) = run.preset.rendered() {
        return rendered.stop_strings.clone();
    }
    if !run.quirks.profile_request_options {
        return Vec::new();
    }

    let profile = &run.scene.profile;
    let mut stops = profile.stop_strings.clone();
    if profile.expands_stop_strings {
        for stop in &mut stops {
            let expanded = run.macros.expand(Text::new(stop, Source::StopStrings));
            *stop = expanded.to_string();
        }
    }
    stops
}

pub fn prefill(run: &mut AssemblyRun) -> Text {
    // A reply that is continued by prefill is its own prefill.
    if !run.target.api.takes_prefill || run.continues_by_prefill() {
        return Text::default();
    }
    match run.macros.generation {
        Generation::Quiet => Text::default(),
        Generation::Impersonate => run.expand_setting(Setting::ImpersonationPrefill),
        _ => run.expand_setting(Setting::Prefill),
    }
}

pub fn body_edits(run: &mut AssemblyRun) -> BodyEdits {
    if !run.target.api.takes_body_edits {
        return BodyEdits::default();
    }
    BodyEdits {
        include: run.expand_setting(Setting::IncludeBody).to_string(),
        exclude: run.expand_setting(Setting::ExcludeBody).to_string(),
    }
}
