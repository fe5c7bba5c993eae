//! The chat as a reader sees it, after the scripts and replace rules that are meant for the display.

use std::ops::Range;

use super::rules::Replacers;
use super::run::{Caches, Run};
use super::scripts::{Chain, Occasion, target_of};
use super::{Target, gate, replace_folders, with_cards};
use crate::model::{Preset, Scene, Source, Text};
use crate::template::Variables;

/// One text for each of the chat's messages in `range`.
pub fn displayed(
    preset: &Preset,
    scene: &Scene,
    target: &Target,
    caches: &mut Caches,
    range: Range<usize>,
) -> Vec<String> {
    let preset = with_cards(preset.clone(), scene);
    let mut run = Run::new(&preset, scene, target, caches, Variables::stored_in(scene));
    gate::by_switches(&mut run);
    replace_folders::gate(&mut run);
    let (scripts, replacers) = (
        Chain::for_display(&mut run),
        Replacers::of(&mut run, |replacing| replacing.display),
    );
    let messages = &scene.chat.messages;
    let mut depth = messages
        .iter()
        .skip(range.start)
        .filter(|message| !message.hidden)
        .count();
    let shown = messages
        .iter()
        .enumerate()
        .take(range.end)
        .skip(range.start)
        .map(|(index, message)| {
            depth -= usize::from(!message.hidden);
            let (source, occasion) = (Source::Chat(index), Occasion::Showing(depth as f64));
            let text = scripts.apply(
                &mut run,
                Text::new(&message.text, source),
                target_of(message.role),
                occasion,
            );
            replacers.apply(&mut run, text, None).to_string()
        });
    let shown = shown.collect();
    caches.patterns.sandbox.end_round();
    shown
}
