//! Trials: messages, swipes and rewinds that are tried out in the chat view. None of them touches the chat's file.

use super::{ChatRow, ChatRows, input_message};
use crate::model::{CardField, ChatMessage, Generation, Refusal, Role};
use crate::store::trial::{Trial, greetings};
use crate::tui::app::{App, Outcome, Pane};
use crate::tui::dialog::Input;
use crate::tui::scene::{cards, chats};

pub const STEPPING: &str = "Puts a stand-in for this member's reply in the chat, as a trial, and builds the next one's request.";

pub fn toggle_view(app: &mut App) -> Outcome {
    app.focus = if app.focus == Pane::Chat {
        Pane::Tree
    } else {
        Pane::Chat
    };
    Ok(())
}

/// The message at the cursor.
pub fn row(app: &App) -> Result<ChatRow, Refusal> {
    let rows = ChatRows::of(&app.sources);
    rows.get(app.chat.cursor(&rows))
        .ok_or(Refusal::new("the chat has no messages"))
}

/// The index of the message at the cursor, which must be in the chat's file.
pub fn stored_index(app: &App) -> Result<usize, Refusal> {
    match row(app)? {
        ChatRow::Stored(index) | ChatRow::Rewound(index) => Ok(index),
        _ => Err(Refusal::new(
            "that is for messages in the chat's file, and this one is not",
        )),
    }
}

fn trial(app: &mut App) -> &mut Trial {
    &mut app.sources.selection.files.trial
}

/// Lets a change to the trial take effect.
fn restage(app: &mut App) -> Outcome {
    app.sources.restage();
    Ok(())
}

pub fn type_message(app: &mut App) -> Outcome {
    let scene = &app.sources.scene.scene;
    let title = format!("A trial message from {}", scene.user());
    let ask = Input::new(title, &scene.turn.input, set_input)
        .help("It is what the send box holds. The chat's file is not changed.");
    app.open(ask.value().lines())
}

pub fn set_input(app: &mut App, typed: &str) -> Outcome {
    trial(app).waiting.clear();
    app.sources
        .stage(|scene| typed.clone_into(&mut scene.turn.input));
    app.chat.go_to_end();
    Ok(())
}

/// Moves the send box into the chat, and the speaker's reply after it, if there is one.
pub fn take_turn(app: &mut App, reply: Option<String>) -> Outcome {
    let scene = &app.sources.scene.scene;
    let files = &mut app.sources.selection.files;
    if !scene.turn.input.is_empty() {
        files.trial.added.push(input_message(scene));
    }
    if let Some(text) = reply {
        let mut message = ChatMessage {
            name: scene.character().to_owned(),
            role: Role::Assistant,
            text,
            ..ChatMessage::default()
        };
        if scene.characters.group.is_some() {
            message.card = scene.card().map(|card| card.key.clone());
        }
        files.trial.added.push(message);
    }

    let later_turns = app.sources.scene.round.turns.iter().skip(1);
    files.trial.waiting = later_turns.cloned().collect();
    files.speaker = None;

    app.sources.stage(|scene| scene.turn.input.clear());
    app.chat.go_to_end();
    restage(app)
}

pub fn type_reply(app: &mut App) -> Outcome {
    let title = format!("A trial reply from {}", app.sources.scene.scene.character());
    let ask = Input::new(title, "", |app, typed| {
        if typed.is_empty() {
            Ok(())
        } else {
            take_turn(app, Some(typed.to_owned()))
        }
    });
    app.open(ask.help("The chat's file is not changed.").lines())
}

pub fn next_speaker(app: &mut App) -> Outcome {
    let scene = &app.sources.scene.scene;
    if scene.characters.group.is_none() || scene.turn.generation != Generation::Normal {
        return Err(Refusal::new(
            "stepping through speakers takes a group, and the generation type normal",
        ));
    }

    let stand_in = if app.sources.scene.round.turns.is_empty() {
        None
    } else {
        Some(format!("({}'s reply)", scene.character()))
    };
    take_turn(app, stand_in)?;

    match app.sources.scene.speaker_note() {
        Some(note) => app.say(format!("{note}.")),
        None => app.say("Nobody would reply."),
    }
}

/// Edits a trial message or a greeting. On a stored message, this follows its links.
pub fn enter(app: &mut App) -> Outcome {
    match row(app)? {
        ChatRow::Added(index) => edit_added(app, index),
        ChatRow::Input => type_message(app),
        ChatRow::Greeting(member) => cards::open_at(app, member, CardField::Greeting(0)),
        ChatRow::Stored(index) | ChatRow::Rewound(index) => chats::follow_link(app, index),
    }
}

fn edit_added(app: &mut App, index: usize) -> Outcome {
    let ask = Input::new(
        "A trial message",
        &trial(app).added[index].text,
        move |app, typed| {
            if let Some(added) = trial(app).added.get_mut(index) {
                typed.clone_into(&mut added.text);
            }
            restage(app)
        },
    );
    app.open(ask.value().lines())
}

/// Tries the next swipe or greeting, or the one before.
pub fn swipe(app: &mut App, by: isize) -> Outcome {
    let row = row(app)?;
    let loaded = &app.sources.scene;
    let stored = &loaded.stored_chat.messages;
    let greeting_count = match loaded.scene.card() {
        Some(card) if loaded.scene.characters.group.is_none() => greetings(card).len(),
        _ => 0,
    };
    let step = |present: usize, count: usize| (present + count).wrapping_add_signed(by) % count;

    let trial = &mut app.sources.selection.files.trial;
    match row {
        ChatRow::Stored(index) if !stored[index].alternatives.is_empty() => {
            let (own, _) = stored[index].swipes.unwrap_or_default();
            let present = trial.swipes.remove(&index).unwrap_or(own);
            let next = step(present, stored[index].alternatives.len());
            if next != own {
                trial.swipes.insert(index, next);
            }
        }
        ChatRow::Greeting(_) if greeting_count > 1 => {
            trial.greeting = match step(trial.greeting.unwrap_or(0), greeting_count) {
                0 => None,
                number => Some(number),
            };
        }
        ChatRow::Stored(0) if stored[0].role == Role::Assistant && greeting_count > 0 => {
            // The stored text takes its turn, ahead of the card's greetings.
            let present = match trial.greeting {
                None => 0,
                Some(number) => number + 1,
            };
            trial.greeting = step(present, greeting_count + 1).checked_sub(1);
        }
        _ => {
            return Err(Refusal::new(
                "there is no other swipe or greeting to try here",
            ));
        }
    }
    restage(app)
}

/// Makes the message at the cursor the last. On the last, this undoes that.
pub fn rewind(app: &mut App) -> Outcome {
    if let ChatRow::Added(index) = row(app)? {
        trial(app).added.truncate(index + 1);
        trial(app).waiting.clear();
        app.chat.go_to_end();
        return restage(app);
    }

    let index = stored_index(app)?;
    let kept = index + 1;
    let keeps_all = kept == app.sources.scene.stored_chat.messages.len();
    app.chat.go_to(index);

    let trial = trial(app);
    let is_rewound_here = trial.kept == Some(kept) && trial.added.is_empty();
    trial.kept = if keeps_all || is_rewound_here {
        None
    } else {
        Some(kept)
    };
    trial.added.clear();
    trial.waiting.clear();
    restage(app)
}

pub fn toggle_hidden(app: &mut App) -> Outcome {
    if let ChatRow::Added(index) = row(app)? {
        let message = &mut trial(app).added[index];
        message.hidden = !message.hidden;
    } else {
        let index = stored_index(app)?;
        let flipped = &mut trial(app).flipped;
        if !flipped.remove(&index) {
            flipped.insert(index);
        }
    }
    restage(app)
}

pub fn delete(app: &mut App) -> Outcome {
    match row(app)? {
        ChatRow::Added(index) => {
            trial(app).added.remove(index);
            trial(app).waiting.clear();
            restage(app)
        }
        ChatRow::Input => {
            app.sources.stage(|scene| scene.turn.input.clear());
            Ok(())
        }
        _ => Err(Refusal::new(
            "only trial messages can be deleted; any other can be hidden",
        )),
    }
}

pub fn drop_all(app: &mut App) -> Outcome {
    app.sources.stage(|scene| scene.turn.input.clear());
    app.chat.go_to_end();
    *trial(app) = Trial::default();
    restage(app)?;
    app.say("The chat is as its file has it.")
}
