//! The chat as a reader sees it: after the scripts and replace items that are meant for the display, or after one
//! script that is being tried out. Neither is part of a request.

use std::ops::Range;

use super::replace::ReplaceRules;
use super::scripts::{PreparedScript, ScriptChain, ScriptPhase, target_of};
use crate::assemble::run::AssemblyRun;
use crate::assemble::tree::{replace_folders, switches};
use crate::assemble::{Caches, Target, with_cards};
use crate::model::{Diagnostic, Preset, RegexScript, Scene, Source, Text};
use crate::template::Variables;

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

/// What one script alone, on or off, makes of the chat: each message it changes as its index, before and after.
pub fn try_script(
    script: &RegexScript,
    preset: &Preset,
    scene: &Scene,
    target: &Target,
) -> (Vec<(usize, String, String)>, Vec<Diagnostic>) {
    let caches = &mut Caches::default();
    let mut run = AssemblyRun::new(preset, scene, target, caches, Variables::stored_in(scene));
    let Some(prepared) = PreparedScript::new(&mut run, script, "on trial") else {
        return (Vec::new(), run.finish().diagnostics);
    };

    let mut changes = Vec::new();
    let messages = scene.chat.messages.iter().enumerate();
    let visible = messages.filter(|(_, message)| !message.hidden);
    for (depth, (index, message)) in visible.rev().enumerate() {
        if !script.targets.contains(&target_of(message.role)) || !script.reaches(depth as f64) {
            continue;
        }
        let before = Text::new(&message.text, Source::Chat(index));
        let after = prepared.apply(&mut run, before, &mut None);
        if *after != *message.text {
            changes.push((index, message.text.clone(), after.to_string()));
        }
    }
    (changes, run.finish().diagnostics)
}
