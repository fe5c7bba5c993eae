//! What the stages of one assembly share: its inputs, the macros' state, and the reasons and problems so far.

use rustc_hash::FxHashSet;

use super::{Caches, Ledger, Target};
use crate::model::{
    Diagnostic, Generation, Preset, ProblemCode, Quirks, Scene, Setting, Source, Text,
};
use crate::template::{Expander, MacroProblem, PresetFacts, Variables};

pub struct AssemblyRun<'a> {
    pub preset: &'a Preset,
    pub quirks: Quirks,
    pub scene: &'a Scene,
    pub target: &'a Target,
    pub macros: Expander<'a>,
    pub caches: &'a mut Caches,
    pub ledger: Ledger,
    diagnostics: Vec<Diagnostic>,
    /// Most texts are passed over several times, and would repeat their problems.
    reported: FxHashSet<Diagnostic>,
}

/// What is left when a run has finished.
pub struct RunOutput {
    pub ledger: Ledger,
    pub diagnostics: Vec<Diagnostic>,
    pub variables: Variables,
}

impl<'a> AssemblyRun<'a> {
    pub fn new(
        preset: &'a Preset,
        scene: &'a Scene,
        target: &'a Target,
        caches: &'a mut Caches,
        variables: Variables,
    ) -> Self {
        let facts = PresetFacts {
            syntax: preset.syntax,
            model: target.model.clone(),
            context: target.window.unwrap_or(0),
            max_output: target.reserved,
            item_ids: preset.items.iter().map(|item| item.id.clone()).collect(),
        };

        Self {
            preset,
            quirks: preset.quirks(),
            scene,
            target,
            macros: Expander::new(scene, facts, variables),
            caches,
            ledger: Ledger::default(),
            diagnostics: Vec::new(),
            reported: FxHashSet::default(),
        }
    }

    pub fn report(&mut self, diagnostic: Diagnostic) {
        if self.reported.insert(diagnostic.clone()) {
            self.diagnostics.push(diagnostic);
        }
    }

    /// Warns that `what` was cut to fit, if that was done without the right tokenizer.
    pub fn report_estimated_cut(&mut self, what: &str) {
        if !self.target.cuts_exactly {
            let outcome = match self.target.cutting.margin.percent {
                0 => "the real cut may differ".to_owned(),
                percent => format!("it keeps a margin of {percent}%"),
            };
            let message = format!(
                "the {what} is cut by an estimate, without the tokenizer of \"{}\"; {outcome}",
                self.target.model
            );
            self.report(Diagnostic::new(ProblemCode::EstimatedCut, message));
        }
    }

    /// Warns that SillyTavern may cut `what`, although by our estimate there is room for it.
    pub fn report_possible_cut(&mut self, what: &str) {
        let message = format!(
            "SillyTavern may cut the {what}: it is near its limit, and the cut here is an estimate, without the \
             tokenizer of \"{}\"; name an install that has it with --tavern",
            self.target.model
        );
        self.report(Diagnostic::new(ProblemCode::EstimatedCut, message));
    }

    /// Whether the cut is SillyTavern's, and is made without the tokenizer that it would use.
    pub fn lacks_taverns_tokenizer(&self) -> bool {
        self.quirks.estimated_token_counts && !self.target.cuts_exactly
    }

    /// A setting's text as it is written.
    pub fn raw_setting(&self, setting: Setting) -> Text {
        Text::new(self.target.settings.text(setting), Source::Setting(setting))
    }

    /// A setting's text with its macros expanded.
    pub fn expand_setting(&mut self, setting: Setting) -> Text {
        self.macros.expand(self.raw_setting(setting))
    }

    /// A further pass over text that has had one, which only SillyTavern makes.
    pub fn expand_again(&mut self, text: Text) -> Text {
        if self.quirks.expands_twice {
            self.macros.expand(text)
        } else {
            text
        }
    }

    pub fn continues_by_prefill(&self) -> bool {
        self.macros.generation == Generation::Continue
            && self.target.settings.flag(Setting::ContinuePrefill)
    }

    pub fn finish(mut self) -> RunOutput {
        let mut seen = FxHashSet::default();
        for problem in std::mem::take(&mut self.macros.problems) {
            if seen.insert((problem.origin.source, problem.message.clone())) {
                self.report(self.locate(problem));
            }
        }

        RunOutput {
            ledger: self.ledger,
            diagnostics: self.diagnostics,
            variables: self.macros.variables,
        }
    }

    /// Puts a macro's problem at its place in a prompt, or says what other text holds the macro.
    fn locate(&self, problem: MacroProblem) -> Diagnostic {
        let MacroProblem {
            origin,
            code,
            message,
        } = problem;
        match origin.source {
            Source::Item(index) => Diagnostic::new(code, message)
                .at(origin.offset..origin.offset)
                .about(&self.preset.items[index].id),
            source => {
                let place = self.ledger.describe(source, self.preset, self.scene);
                Diagnostic::new(code, format!("{place}: {message}"))
            }
        }
    }
}
