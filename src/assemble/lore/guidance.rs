//! The room that SillyTavern keeps for the prompts of CFG (classifier-free guidance).
//!
//! A chat completion is never sent them. They only lessen the size that the lore budget is a share of.

use crate::assemble::run::AssemblyRun;
use crate::model::{Guidance, GuidanceScope, Scene, Source, Text};

/// The tokens of the longer of the negative and the positive prompt.
pub fn cost(run: &mut AssemblyRun) -> usize {
    let scene = run.scene;
    let Some(in_force) = scope_in_force(scene) else {
        return 0;
    };
    if !run.quirks.estimated_token_counts {
        return 0;
    }

    let combined = &scene.chat.metadata.guidance.combined;
    let sets: Vec<&Guidance> = [
        GuidanceScope::Global,
        GuidanceScope::Character,
        GuidanceScope::Chat,
    ]
    .into_iter()
    .filter(|scope| *scope == in_force || combined.contains(scope))
    .filter_map(|scope| guidance(scene, scope))
    .collect();
    let negative = joined_cost(run, sets.iter().map(|set| set.negative.as_str()));
    let positive = joined_cost(run, sets.iter().map(|set| set.positive.as_str()));
    negative.max(positive)
}

fn joined_cost<'a>(run: &mut AssemblyRun, prompts: impl Iterator<Item = &'a str>) -> usize {
    let mut expanded = Vec::new();
    for prompt in prompts {
        expanded.push(run.macros.expand(Text::new(prompt, Source::Placeholder)));
    }
    expanded.retain(|text| !text.is_empty());
    if expanded.is_empty() {
        return 0;
    }

    let separator = run.scene.chat.metadata.guidance.separator.as_deref();
    let joined = Text::join(&expanded, separator.unwrap_or("\n"));
    let measure = run.target.cutting;
    run.caches.counter.count(measure.encoding, &joined) + measure.lore_framing()
}

/// The first whose scale is not 1. A group asks either the chat or its speaker.
fn scope_in_force(scene: &Scene) -> Option<GuidanceScope> {
    use GuidanceScope::{Character, Chat, Global};

    let scopes: &[GuidanceScope] = if scene.chat.metadata.guidance.is_by_member {
        &[Character, Global]
    } else if scene.characters.group.is_some() {
        &[Chat, Global]
    } else {
        &[Chat, Character, Global]
    };
    scopes
        .iter()
        .copied()
        .find(|&scope| guidance(scene, scope).is_some_and(|set| set.is_on))
}

fn guidance(scene: &Scene, scope: GuidanceScope) -> Option<&Guidance> {
    match scope {
        GuidanceScope::Chat => Some(&scene.chat.metadata.guidance.own),
        GuidanceScope::Character => scene.profile.character_guidance.get(&scene.card()?.key),
        GuidanceScope::Global => Some(&scene.profile.guidance),
    }
}
