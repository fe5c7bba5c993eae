//! What the stages of one assembly share.

use std::rc::Rc;
use std::sync::Weak;

use rustc_hash::FxHashSet;

use super::lore::Misses;
use super::rules::Hits;
use super::{Ledger, Message, Target, attachments};
use crate::memo::Memo;
use crate::model::{Chat, Diagnostic, Generation, Preset, Scene, Setting, Source, Text};
use crate::template::{Expander, MacroProblem, Patterns, PresetFacts, Variables};
use crate::tokens::Counter;

/// Results kept between assemblies. They change how long one takes, never what it gives.
#[derive(Default)]
pub struct Caches {
    pub counter: Counter,
    pub(super) patterns: Patterns,
    /// Where a keyword was found in a text, if at all.
    pub(super) keywords: Memo<Option<usize>>,
    pub(super) misses: Memo<Rc<Misses>>,
    /// The messages of the chat last seen whose macros depend on when they run.
    pub(super) timed: (Weak<Chat>, Rc<[usize]>),
    pub(super) conditions: Memo<Hits>,
    /// Which of a chain of replace rules change a text.
    pub(super) rewrites: Memo<Rc<[usize]>>,
}

impl Caches {
    pub fn end_round(&mut self) {
        self.counter.end_round();
        self.patterns.end_round();
        self.keywords.end_round();
        self.misses.end_round();
        self.conditions.end_round();
        self.rewrites.end_round();
    }
}

pub struct Run<'a> {
    pub preset: &'a Preset,
    pub scene: &'a Scene,
    pub target: &'a Target,
    pub macros: Expander<'a>,
    pub caches: &'a mut Caches,
    pub ledger: Ledger,
    diagnostics: Vec<Diagnostic>,
    /// Most texts are passed over several times, and would repeat their problems.
    reported: FxHashSet<Diagnostic>,
}

impl<'a> Run<'a> {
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
        let macros = Expander::new(scene, facts, variables);
        let (ledger, diagnostics, reported) = Default::default();
        Self {
            preset,
            scene,
            target,
            macros,
            caches,
            ledger,
            diagnostics,
            reported,
        }
    }

    pub fn report(&mut self, diagnostic: Diagnostic) {
        if self.reported.insert(diagnostic.clone()) {
            self.diagnostics.push(diagnostic);
        }
    }

    pub fn raw_setting(&self, setting: Setting) -> Text {
        Text::new(self.target.settings.text(setting), Source::Setting(setting))
    }

    pub fn setting(&mut self, setting: Setting) -> Text {
        self.macros.expand(self.raw_setting(setting))
    }

    /// A further pass over text that has had one, which only SillyTavern makes.
    pub fn expand_again(&mut self, text: Text) -> Text {
        if self.preset.quirks().expands_twice {
            self.macros.expand(text)
        } else {
            text
        }
    }

    pub fn continues_by_prefill(&self) -> bool {
        self.macros.generation == Generation::Continue
            && self.target.settings.flag(Setting::ContinuePrefill)
    }

    /// What a message takes from the window.
    pub fn cost(&mut self, message: &Message) -> usize {
        if message.is_empty() {
            return 0;
        }
        let split = attachments::has_media(self, message)
            .then(|| attachments::attach(self, message.clone()));
        let sent = split
            .as_deref()
            .unwrap_or(std::slice::from_ref(message))
            .iter();
        sent.map(|message| self.target.cost(message, &mut self.caches.counter))
            .sum()
    }

    pub fn finish(mut self) -> (Ledger, Vec<Diagnostic>, Variables) {
        let mut seen = FxHashSet::default();
        for MacroProblem {
            origin,
            code,
            message,
        } in std::mem::take(&mut self.macros.problems)
        {
            if !seen.insert((origin.source, message.clone())) {
                continue;
            }
            self.report(match origin.source {
                Source::Item(index) => Diagnostic {
                    offset: Some(origin.offset),
                    ..Diagnostic::new(code, message)
                }
                .about(&self.preset.items[index].id),
                source => {
                    let place = self.ledger.describe(source, self.preset, self.scene);
                    Diagnostic::new(code, format!("{place}: {message}"))
                }
            });
        }
        (self.ledger, self.diagnostics, self.macros.variables)
    }
}
