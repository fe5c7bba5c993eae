//! Reads example dialogue into turns.

use crate::assemble::lore::PlacedLore;
use crate::assemble::run::AssemblyRun;
use crate::assemble::{EXAMPLE_ASSISTANT, EXAMPLE_USER, Message, MessageRole};
use crate::model::{Scene, Text};
use crate::template::example_blocks;

/// The turns from one `<START>` to the next, which are sent or left out together.
pub type ExampleBlock = Vec<Message>;

pub fn parse(run: &AssemblyRun, examples: &Text, lore: &PlacedLore) -> Vec<ExampleBlock> {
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

#[derive(Clone, Copy, PartialEq, Eq)]
enum ExampleSpeaker {
    User,
    Character,
}

/// A turn ends where a line opens with the other side's name.
fn turns(scene: &Scene, block: &Text) -> ExampleBlock {
    let mut turns = Vec::new();
    let mut character = scene.character();
    let mut speaking = None;
    let mut turn_start = 0;
    let mut line_start = 0;

    for line in block.split_inclusive('\n') {
        let mut members = scene.characters.members().iter();
        let next = if opens_with(line, scene.user()) {
            Some(ExampleSpeaker::User)
        } else if opens_with(line, scene.character()) {
            Some(ExampleSpeaker::Character)
        } else if let Some(member) = members.find(|member| opens_with(line, &member.name)) {
            // In SillyTavern the name changes for any member but the speaker, and so never changes back.
            character = &member.name;
            Some(ExampleSpeaker::Character)
        } else {
            speaking
        };

        if let Some(speaker) = speaking
            && next != speaking
        {
            let text = block.slice(turn_start..line_start);
            turns.push(turn(scene, speaker, character, text));
            turn_start = line_start;
        }
        speaking = next;
        line_start += line.len();
    }

    if let Some(speaker) = speaking {
        let text = block.slice(turn_start..block.len());
        turns.push(turn(scene, speaker, character, text));
    }
    turns
}

fn opens_with(line: &str, name: &str) -> bool {
    line.strip_prefix(name)
        .is_some_and(|rest| rest.starts_with(':'))
}

/// The message's name takes the place of the speaker's label, except in a group.
fn turn(scene: &Scene, speaker: ExampleSpeaker, character: &str, mut text: Text) -> Message {
    let (label, name) = match speaker {
        ExampleSpeaker::User => (format!("{}:", scene.user()), EXAMPLE_USER),
        ExampleSpeaker::Character => (format!("{character}:"), EXAMPLE_ASSISTANT),
    };

    if let Some(start) = text.find(&label) {
        text = text.spliced([(start..start + label.len(), Text::default())]);
    }
    text = text.trimmed();
    if scene.characters.group.is_some() {
        text = text.prefixed(&format!("{label} "));
    }

    Message {
        name: Some(name.to_owned()),
        ..Message::new(MessageRole::System, text)
    }
}
