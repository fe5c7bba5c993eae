//! What-ifs in the chat view. None of them touches the chat's file.

use super::{ChatRow, ChatRows};
use crate::model::{CardField, ChatMessage, Generation, Refusal, Role};
use crate::store::trial::{Trial, greetings};
use crate::tui::app::{App, Outcome, Pane};
use crate::tui::dialog::Input;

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

fn try_out(app: &mut App, change: impl FnOnce(&mut Trial)) -> Outcome {
    change(&mut app.sources.selection.files.trial);
    app.sources.restage();
    Ok(())
}

pub fn type_message(app: &mut App) -> Outcome {
    let scene = &app.sources.scene.scene;
    let ask = Input::new(
        format!("A trial message from {}", scene.user()),
        &scene.turn.input,
        |app, typed| {
            app.sources.selection.files.trial.waiting.clear();
            app.sources
                .stage(|scene| typed.clone_into(&mut scene.turn.input));
            app.chat.go_to_end();
            Ok(())
        },
    )
    .value();
    app.open(
        ask.help("It is what the send box holds. The chat's file is not changed.")
            .lines(),
    )
}

/// Moves the send box into the chat, and the speaker's reply after it, if there is one.
fn take_turn(app: &mut App, reply: Option<String>) -> Outcome {
    let (scene, round) = (&app.sources.scene.scene, &app.sources.scene.round);
    let message = |name: &str, role: Role, text: String| ChatMessage {
        name: name.to_owned(),
        role,
        text,
        ..ChatMessage::default()
    };
    let sent = (!scene.turn.input.is_empty())
        .then(|| message(scene.user(), Role::User, scene.turn.input.clone()));
    let card = scene
        .card()
        .filter(|_| scene.characters.group.is_some())
        .map(|card| card.key.clone());
    let reply = reply.map(|text| ChatMessage {
        card,
        ..message(scene.character(), Role::Assistant, text)
    });
    let files = &mut app.sources.selection.files;
    files.trial.added.extend(sent.into_iter().chain(reply));
    (files.trial.waiting, files.speaker) = (round.turns.iter().skip(1).cloned().collect(), None);
    app.sources.stage(|scene| scene.turn.input.clear());
    app.chat.go_to_end();
    try_out(app, |_| {})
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
    let loaded = &app.sources.scene;
    if loaded.scene.characters.group.is_none() || loaded.scene.turn.generation != Generation::Normal
    {
        return Err(Refusal::new(
            "stepping through speakers takes a group, and the generation type normal",
        ));
    }
    take_turn(
        app,
        loaded
            .round
            .turns
            .first()
            .map(|_| format!("({}'s reply)", loaded.scene.character())),
    )?;
    app.say(format!(
        "{}.",
        app.sources
            .scene
            .speaker_note()
            .unwrap_or_else(|| "Nobody would reply".to_owned())
    ))
}

/// Edits a trial message. On a stored one, follows its links.
pub fn enter(app: &mut App) -> Outcome {
    match row(app)? {
        ChatRow::Added(index) => {
            let ask = Input::new(
                "A trial message",
                &app.sources.selection.files.trial.added[index].text,
                move |app, typed| {
                    try_out(app, |trial| {
                        trial
                            .added
                            .get_mut(index)
                            .into_iter()
                            .for_each(|added| typed.clone_into(&mut added.text))
                    })
                },
            )
            .value();
            app.open(ask.lines())
        }
        ChatRow::Input => type_message(app),
        ChatRow::Greeting(member) => {
            crate::tui::scene::cards::open_at(app, member, CardField::Greeting(0))
        }
        ChatRow::Stored(index) | ChatRow::Rewound(index) => {
            crate::tui::scene::chats::follow_link(app, index)
        }
    }
}

/// To the next swipe or greeting, or the one before.
pub fn swipe(app: &mut App, by: isize) -> Outcome {
    let (loaded, row) = (&app.sources.scene, row(app)?);
    let turned = |present: usize, count: usize| (present + count).wrapping_add_signed(by) % count;
    let offered = loaded
        .scene
        .card()
        .filter(|_| loaded.scene.characters.group.is_none())
        .map(greetings)
        .unwrap_or_default();
    let message = if let ChatRow::Stored(index) = row {
        Some((index, &loaded.stored_chat.messages[index]))
    } else {
        None
    };
    let trial = &app.sources.selection.files.trial;
    match (row, message) {
        (_, Some((index, message))) if !message.alternatives.is_empty() => {
            let own = message.swipes.map_or(0, |(number, _)| number);
            let next = turned(
                trial.swipes.get(&index).copied().unwrap_or(own),
                message.alternatives.len(),
            );
            try_out(app, |trial| {
                _ = if next == own {
                    trial.swipes.remove(&index)
                } else {
                    trial.swipes.insert(index, next)
                }
            })
        }
        (ChatRow::Greeting(_), _) if offered.len() > 1 => {
            let next = turned(trial.greeting.unwrap_or(0), offered.len());
            try_out(app, |trial| {
                trial.greeting = Some(next).filter(|&number| number > 0)
            })
        }
        (_, Some((0, first))) if first.role == Role::Assistant && !offered.is_empty() => {
            // The stored text takes its turn, ahead of the card's.
            let next = turned(
                trial.greeting.map_or(0, |number| number + 1),
                offered.len() + 1,
            );
            try_out(app, |trial| trial.greeting = next.checked_sub(1))
        }
        _ => Err(Refusal::new(
            "there is no other swipe or greeting to try here",
        )),
    }
}

/// Makes the message at the cursor the last. On the last, undoes that.
pub fn rewind(app: &mut App) -> Outcome {
    if let ChatRow::Added(index) = row(app)? {
        app.chat.go_to_end();
        return try_out(app, |trial| {
            (_, _) = (trial.added.truncate(index + 1), trial.waiting.clear())
        });
    }
    let (kept, count) = (
        stored_index(app)? + 1,
        app.sources.scene.stored_chat.messages.len(),
    );
    app.chat.go_to(kept - 1);
    try_out(app, |trial| {
        let is_undone = trial.kept == Some(kept) && trial.added.is_empty();
        (trial.kept, trial.added, trial.waiting) = (
            (kept < count && !is_undone).then_some(kept),
            Vec::new(),
            Vec::new(),
        );
    })
}

pub fn toggle_hidden(app: &mut App) -> Outcome {
    if let ChatRow::Added(index) = row(app)? {
        return try_out(app, |trial| trial.added[index].hidden ^= true);
    }
    let index = stored_index(app)?;
    try_out(app, |trial| {
        _ = trial.flipped.remove(&index) || trial.flipped.insert(index)
    })
}

pub fn delete(app: &mut App) -> Outcome {
    match row(app)? {
        ChatRow::Added(index) => try_out(app, |trial| {
            (_, _) = (trial.added.remove(index), trial.waiting.clear())
        }),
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
    try_out(app, |trial| *trial = Trial::default())?;
    app.say("The chat is as its file has it.")
}
