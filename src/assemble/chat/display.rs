//! The chat and a new reply as a reader sees them: after the scripts and replace items that are meant for the display,
//! or after one script that is being tried out. None of this is part of a request.

use std::ops::Range;

use super::replace::ReplaceRules;
use super::scripts::{PreparedScript, ScriptChain, ScriptPhase, target_of};
use crate::assemble::run::AssemblyRun;
use crate::assemble::tree::{replace_folders, switches};
use crate::assemble::{Caches, Target, with_cards};
use crate::memo::Fingerprint;
use crate::model::{Diagnostic, Preset, RegexScript, Scene, ScriptTarget, Source, Text};
use crate::template::{Match, Variables};

/// One text for each of the chat's messages in `range`.
pub fn displayed_chat(
    preset: &Preset,
    scene: &Scene,
    target: &Target,
    caches: &mut Caches,
    range: Range<usize>,
) -> Vec<String> {
    let preset = with_cards(preset.clone(), scene);
    let mut run = AssemblyRun::new(&preset, scene, target, caches, Variables::stored_in(scene));
    switches::apply(&mut run);
    replace_folders::apply(&mut run);
    let scripts = ScriptChain::for_display(&mut run);
    let replace_rules = ReplaceRules::for_display(&mut run);

    // A message's depth is the number of visible messages after it.
    let messages = scene.chat.messages.iter().enumerate().skip(range.start);
    let mut depth = messages
        .clone()
        .filter(|(_, message)| !message.hidden)
        .count();

    let mut shown = Vec::new();
    for (index, message) in messages.take(range.len()) {
        if !message.hidden {
            depth -= 1;
        }
        let text = Text::new(&message.text, Source::Chat(index));
        let phase = ScriptPhase::Showing(depth as f64);
        let text = scripts.apply(&mut run, text, target_of(message.role), phase);
        shown.push(replace_rules.apply(&mut run, text, None).to_string());
    }

    caches.patterns.sandbox.end_round();
    shown
}

/// A turn as SillyTavern would take it in.
#[derive(Clone, Default)]
pub struct ReceivedTurn {
    /// The send box and the reply, as the scripts leave them in the chat.
    pub input: String,
    pub reply: String,
    /// The reply as it is then displayed.
    pub shown: String,
}

pub fn received_turn(
    reply: &str,
    preset: &Preset,
    scene: &Scene,
    target: &Target,
    caches: &mut Caches,
) -> ReceivedTurn {
    let mut run = AssemblyRun::new(preset, scene, target, caches, Variables::stored_in(scene));
    switches::apply(&mut run);
    replace_folders::apply(&mut run);

    let storing = ScriptChain::for_request(&mut run);
    let mut stored = |text: &str, from| {
        let text = Text::new(text, Source::Input);
        storing.apply(&mut run, text, from, ScriptPhase::Storing)
    };
    let input = stored(&scene.turn.input, ScriptTarget::User);
    let reply = stored(reply, ScriptTarget::Assistant);

    let showing = ScriptChain::for_display(&mut run);
    let replace_rules = ReplaceRules::for_display(&mut run);
    let phase = ScriptPhase::Showing(0.0);
    let shown = showing.apply(&mut run, reply.clone(), ScriptTarget::Assistant, phase);
    let shown = replace_rules.apply(&mut run, shown, None);

    caches.patterns.sandbox.end_round();
    ReceivedTurn {
        input: input.to_string(),
        reply: reply.to_string(),
        shown: shown.to_string(),
    }
}

/// A text that a script on trial matched.
pub struct TriedText {
    /// Its index in the chat, or `None` for the sample.
    pub message: Option<usize>,
    pub before: String,
    pub after: String,
    /// The bytes of each match, and what took their place.
    pub matches: Vec<(Range<usize>, String)>,
}

/// What one script alone, on or off, makes of a sample, or else of the chat's messages that it runs on, newest first.
pub fn try_script(
    script: &RegexScript,
    sample: Option<&str>,
    preset: &Preset,
    scene: &Scene,
    target: &Target,
) -> (Vec<TriedText>, Vec<Diagnostic>) {
    let caches = &mut Caches::default();
    let mut run = AssemblyRun::new(preset, scene, target, caches, Variables::stored_in(scene));
    let Some(prepared) = PreparedScript::new(&mut run, script, "on trial") else {
        return (Vec::new(), run.finish().diagnostics);
    };

    let mut texts = Vec::new();
    if let Some(sample) = sample {
        texts.push((None, Text::new(sample, Source::Input)));
    } else {
        let messages = scene.chat.messages.iter().enumerate();
        let visible = messages.filter(|(_, message)| !message.hidden);
        for (depth, (index, message)) in visible.rev().enumerate() {
            if script.targets.contains(&target_of(message.role)) && script.reaches(depth as f64) {
                texts.push((Some(index), Text::new(&message.text, Source::Chat(index))));
            }
        }
    }

    let mut tried = Vec::new();
    for (message, text) in texts {
        let key = Fingerprint::of(&*text);
        let Some((found, replacements)) = prepared.replacements(&mut run, &text, key) else {
            continue;
        };

        let mut matches = Vec::new();
        for (found, replacement) in found.iter().zip(&replacements) {
            // A match that splits a character has no bytes of its own to show.
            let bytes = found.bytes.clone().unwrap_or_default();
            matches.push((bytes, replacement.to_string()));
        }
        tried.push(TriedText {
            message,
            before: text.to_string(),
            after: Match::replace(text, &found, replacements).to_string(),
            matches,
        });
    }
    (tried, run.finish().diagnostics)
}
