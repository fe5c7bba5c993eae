//! Example dialogue, read into turns.

use super::lore::Lore;
use super::run::Run;
use super::{Message, MessageRole};
use crate::model::{Scene, Text};
use crate::template::example_blocks;

/// Each block's turns.
pub fn parse(run: &Run, examples: &Text, lore: &Lore) -> Vec<Vec<Message>> {
    if run.scene.profile.strip_examples {
        return Vec::new();
    }
    let texts = lore
        .above_examples
        .iter()
        .chain([examples])
        .chain(&lore.below_examples);
    texts
        .flat_map(example_blocks)
        .map(|block| turns(run.scene, &block))
        .collect()
}

fn opens_with(line: &str, name: &str) -> bool {
    line.strip_prefix(name)
        .is_some_and(|rest| rest.starts_with(':'))
}

fn turns(scene: &Scene, block: &Text) -> Vec<Message> {
    let mut turns = Vec::new();
    let (mut character, mut is_user, mut start, mut line_start) = (scene.character(), None, 0, 0);
    let mut close = |end: usize, is_user: bool, character: &str| {
        let (speaker, name) = if is_user {
            (scene.user(), "example_user")
        } else {
            (character, "example_assistant")
        };
        let (text, label) = (block.slice(start..end), format!("{speaker}:"));
        let first_label = text.find(&label).map(|at| at..at + label.len());
        let text = text.without(first_label.into_iter().collect()).trimmed();
        let text = if scene.characters.group.is_some() {
            text.prefixed(&format!("{speaker}: "))
        } else {
            text
        };
        turns.push(Message {
            name: Some(name.to_owned()),
            ..Message::new(MessageRole::System, text)
        });
        start = end;
    };
    for line in block.split_inclusive('\n') {
        let member = scene
            .characters
            .members()
            .iter()
            .find(|member| opens_with(line, &member.name));
        if opens_with(line, scene.user()) {
            if is_user == Some(false) {
                close(line_start, false, character);
            }
            is_user = Some(true);
        } else if opens_with(line, scene.character()) || member.is_some() {
            // The name changes for any member but the speaker, and so never changes back.
            character = member
                .filter(|_| !opens_with(line, scene.character()))
                .map_or(character, |member| &member.name);
            if is_user == Some(true) {
                close(line_start, true, character);
            }
            is_user = Some(false);
        }
        line_start += line.len();
    }
    if let Some(is_user) = is_user {
        close(block.len(), is_user, character);
    }
    turns
}
