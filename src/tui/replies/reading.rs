//! The keys of the replies' pane.

use crate::assemble::ReceivedTurn;
use crate::model::{Generation, Refusal};
use crate::sending::Choice;
use crate::tui::app::{App, Outcome, Pane};
use crate::tui::chat::trials;
use crate::tui::dialog::Input;
use crate::tui::editor::typing;

use super::asking;

pub fn toggle_pane(app: &mut App) -> Outcome {
    if app.replies.count() == 0 {
        let key = app.key_for("send");
        return Err(Refusal(format!(
            "there is no reply yet; {key} sends the request"
        )));
    }

    let replies = &mut app.replies;
    replies.is_open = !replies.is_open;
    replies.was_closed = !replies.is_open;
    if replies.is_open {
        app.focus = Pane::Reply;
    }
    Ok(())
}

pub fn toggle_raw(app: &mut App) -> Outcome {
    app.replies.shows_raw = !app.replies.shows_raw;
    app.replies.page = None;
    Ok(())
}

pub fn step(app: &mut App, by: isize) -> Outcome {
    let position = app.replies.position.saturating_add_signed(by);
    app.replies.go_to(position);
    Ok(())
}

/// Notes which reply of the pair is better, and tells which was which.
pub fn pick(app: &mut App, choice: Choice) -> Outcome {
    let replies = &mut app.replies;
    let Some(comparison) = &mut replies.comparison else {
        return Err(Refusal::new("that is for a comparison of replies"));
    };

    let first = 2 * replies.position;
    if !(first..first + 2).all(|question| replies.received.contains_key(&question)) {
        return Err(Refusal::new("both replies must have ended first"));
    }
    comparison.pairings[replies.position].choice = Some(choice);
    replies.page = None;

    if replies.position + 1 == comparison.pairings.len() {
        return Ok(());
    }
    let key = app.preferences.keymap.key_for("next-reply", Pane::Reply);
    match key {
        Some(key) => app.say(format!("{key} goes on to the next pair.")),
        None => Ok(()),
    }
}

/// The index of the reply in view, and what the scripts make of it. Of a pair, that is the one that was picked.
fn reply_in_view(app: &App) -> Result<(usize, &ReceivedTurn), Refusal> {
    let replies = &app.replies;
    let index = match &replies.comparison {
        None => replies.position,
        Some(comparison) => match comparison.pairings[replies.position].choice {
            Some(Choice::Column(column)) => 2 * replies.position + column,
            _ => return Err(Refusal::new("pick one of the two replies first")),
        },
    };

    match replies.received.get(&index) {
        Some(turn) if !turn.reply.is_empty() => Ok((index, turn)),
        _ => Err(Refusal::new("there is no whole reply with a text here")),
    }
}

pub fn copy(app: &mut App) -> Outcome {
    let (_, turn) = reply_in_view(app)?;
    typing::copy_text(app, &turn.reply.clone())
}

pub fn keep(app: &mut App) -> Outcome {
    let (index, turn) = reply_in_view(app)?;
    if app.replies.kept_as_turn == Some(index) {
        return Err(Refusal::new("this reply is in the chat already"));
    }
    if app.sources.scene.scene.turn.generation != Generation::Normal {
        return Err(Refusal::new(
            "only a reply of the generation type normal is a new turn",
        ));
    }

    let ReceivedTurn { input, reply, .. } = turn.clone();
    let in_box = app.sources.scene.scene.turn.input.clone();
    app.sources
        .stage(|scene| scene.turn.input.clone_from(&input));
    trials::take_turn(app, Some(reply))?;
    if in_box != input {
        // It was typed after the request went, and is the next turn's.
        app.sources
            .stage(|scene| scene.turn.input.clone_from(&in_box));
    }
    app.replies.kept_as_turn = Some(index);

    let key = app.key_for("chat");
    app.say(format!(
        "Kept as a trial turn. {key} shows the chat; its file is not changed."
    ))
}

pub fn answer(app: &mut App) -> Outcome {
    asking::refuse_if_running(app)?;
    let (index, _) = reply_in_view(app)?;
    if app.replies.kept_as_turn != Some(index) {
        keep(app)?;
        app.status = None;
    }

    let title = format!("A trial message from {}", app.sources.scene.scene.user());
    let ask = Input::new(title, &app.sources.scene.scene.turn.input, |app, typed| {
        trials::set_input(app, typed)?;
        asking::send(app)
    });
    app.open(
        ask.help("Enter sends it. The chat's file is not changed.")
            .lines(),
    )
}
