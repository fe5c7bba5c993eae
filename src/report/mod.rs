//! Builds and counts a request, and derives from it the budget, the problems, diffs, the cache forecast and snapshots.
//!
//! The app's preview and every command that shows a request call `Report::build`. There is no other way to one.

pub mod batch;
pub mod budget;
pub mod cache;
pub mod check;
mod counts;
pub mod diff;
mod numbers;
pub mod positions;
pub mod privacy;
mod rows;
mod sections;
pub mod snapshot;
pub mod upgrade;
pub mod variables;

pub use crate::assemble::Caches;
pub use counts::{Counts, Passage};
pub use numbers::{counted, figure, with_commas};
pub use rows::ItemRow;
pub use sections::Section;

use serde_json::Value;

use crate::assemble::{self, Assembly, HistoryCut, Target, assemble};
use crate::model::{ApiCall, Diagnostic, Preset, Scene, Source};
use crate::prompt_file;
use crate::provider::{self, ProviderRequest, RequestInput};

/// A finished request, with everything that is known about how it was made.
pub struct Report {
    /// What it was built from. Every index in it is into these two.
    pub preset: Preset,
    pub scene: Scene,
    pub target: Target,
    pub assembly: Assembly,
    pub request: ProviderRequest,
    pub counts: Counts,
    /// One for each item.
    pub rows: Vec<ItemRow>,
}

impl Report {
    pub fn build(preset: Preset, scene: Scene, caches: &mut Caches) -> Self {
        Self::build_with_cut(None, preset, scene, caches)
    }

    /// Builds another preset or scene to compare with this one. Its history is cut at the same place, because messages
    /// that came or went would hide the difference.
    pub fn beside(&self, preset: Preset, scene: Scene, caches: &mut Caches) -> Self {
        Self::build_with_cut(self.assembly.ledger.cut, preset, scene, caches)
    }

    /// Builds with the history cut where it was in another request, however much or little room there now is.
    fn build_with_cut(
        held_cut: Option<HistoryCut>,
        preset: Preset,
        scene: Scene,
        caches: &mut Caches,
    ) -> Self {
        let preset = prompt_file::with_rendering(preset, &scene);
        let preset = assemble::with_cards(preset, &scene);
        let mut target = Target {
            held_cut,
            ..provider::target(&preset, &scene)
        };
        target.cutting.encoding.preload();
        target.encoding.preload();

        let mut assembly = assemble(&preset, &scene, &target, caches);
        if scene.privacy.counts_only {
            assembly.ledger.withhold_words();
        }

        let messages = std::mem::take(&mut assembly.messages);
        let input = RequestInput {
            preset: &preset,
            scene: &scene,
            target: &target,
            assembly: &assembly,
        };
        let request = provider::shape(input, messages, &mut caches.counter);
        if let Some(fitting) = &request.fitting {
            fitting.record(&mut assembly, &mut target);
        }

        let counts = Counts::of(&request, &target, &assembly.ledger, &mut caches.counter);
        let rows = rows::rows(&preset, &assembly.ledger, &counts);
        caches.end_round();
        Self {
            preset,
            scene,
            target,
            assembly,
            request,
            counts,
            rows,
        }
    }

    fn request_input(&self) -> RequestInput<'_> {
        let Self {
            preset,
            scene,
            target,
            assembly,
            ..
        } = self;
        RequestInput {
            preset,
            scene,
            target,
            assembly,
        }
    }

    pub fn body(&self) -> Value {
        provider::body(self.request_input(), &self.request)
    }

    pub fn call(&self) -> ApiCall {
        provider::call(self.request_input(), &self.request)
    }

    pub fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        self.assembly
            .diagnostics
            .iter()
            .chain(&self.request.diagnostics)
    }

    pub fn describe(&self, source: Source) -> String {
        self.assembly
            .ledger
            .describe(source, &self.preset, &self.scene)
    }

    /// A count of text tokens, marked `~` unless the model's own tokenizer counted it.
    pub fn figure(&self, tokens: usize) -> String {
        figure(tokens, self.target.counts_exactly)
    }

    /// `used / window`, then the reply limit and what was cut.
    pub fn budget_line(&self) -> String {
        self.budget_line_for(self.counts.used)
    }

    /// The same line with another figure for the tokens that are used.
    pub fn budget_line_for(&self, used: usize) -> String {
        let used = figure(used, self.counts.exact);
        let Some(window) = self.target.window else {
            return format!("{used} tokens · no window set");
        };
        let ledger = &self.assembly.ledger;
        let state = match self.assembly.overflow {
            Some(over) => format!("OVER by {}", figure(over, self.counts.exact)),
            None if ledger.cut_is_estimate => format!("~{} dropped", with_commas(ledger.dropped)),
            None => format!("{} dropped", with_commas(ledger.dropped)),
        };
        format!(
            "{used} / {} · reply {} · {state}",
            with_commas(window),
            with_commas(self.target.reserved)
        )
    }
}

/// One item's text as an application would send it, and that item's problems.
pub fn expand_item(preset: &Preset, scene: &Scene, index: usize) -> (String, Vec<Diagnostic>) {
    if let Some(rendered) = prompt_file::with_rendering(preset.clone(), scene).rendered() {
        return (rendered.joined_text(), rendered.problems.clone());
    }
    assemble::expand_item(preset, scene, &provider::target(preset, scene), index)
}

#[cfg(test)]
mod tests;
