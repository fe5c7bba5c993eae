//! Opens the chat: its stored messages or the greetings, without the messages that no stage may see.

use super::drawing;
use super::scripts::{ScriptChain, ScriptPhase};
use crate::assemble::Reason;
use crate::assemble::run::AssemblyRun;
use crate::model::{
    Card, CardField, ChatMessage, Diagnostic, Generation, ProblemCode, Role, ScriptTarget, Setting,
    Source, Text, is_same_name,
};
use crate::template::{ChatTurn, MessageRef, PassOptions, Variables};

pub fn open(run: &mut AssemblyRun, scripts: &ScriptChain) {
    let chat = &run.scene.chat;
    run.macros.generation = Generation::Normal;
    run.macros.is_opening = true;
    drawing::draw_welcome_screen(run);

    // SillyTavern loads a group's variables only after this, over whatever was set meanwhile.
    let loads_late = run.quirks.expands_opening_message && run.scene.characters.group.is_some();
    let mut set_aside = Variables::default();
    if loads_late {
        run.macros.variables.swap_local(&mut set_aside);
    }

    if chat.messages.is_empty() || chat.opening.is_some() {
        add_greetings(run, scripts);
    }
    add_stored_messages(run);

    report_unknown_names(run);
    remove_left_out(run);
    if run.quirks.expands_opening_message {
        expand_first_message(run);
    }
    drawing::draw_chat(run);
    drawing::report_unwritten_variables(run);

    if loads_late {
        run.macros.variables.swap_local(&mut set_aside);
    }
    run.macros.is_opening = false;
}

fn add_stored_messages(run: &mut AssemblyRun) {
    let messages = &run.scene.chat.messages;
    let turns = messages
        .iter()
        .enumerate()
        .map(|(index, message)| ChatTurn {
            message: MessageRef::Stored(message),
            source: Source::Chat(index),
            rewritten: None,
        });
    run.macros.chat.extend(turns);

    // A message has no history to be sent in until a later stage finds it a place.
    let reasons = messages.iter().map(|message| {
        if !message.hidden {
            Reason::NoHistory
        } else if message.tool_calls.is_empty() {
            Reason::Hidden
        } else if run.target.sends_tool_calls {
            Reason::NoHistory
        } else {
            Reason::ToolCallsOff
        }
    });
    run.ledger.chat = reasons.collect();
}

fn add_greetings(run: &mut AssemblyRun, scripts: &ScriptChain) {
    let scene = run.scene;
    if scene.characters.group.is_some() {
        for card in scene.characters.cards.iter() {
            add_member_greeting(run, card);
        }
    } else if let Some(card) = scene.characters.cards.get(scene.characters.speaker) {
        add_chosen_greeting(run, scripts, card);
    }
}

/// A single character's greetings are the swipes of its first message.
fn add_chosen_greeting(run: &mut AssemblyRun, scripts: &ScriptChain, card: &Card) {
    let greetings: Vec<CardField> = card.openings().collect();
    let chosen = run.scene.chat.opening.unwrap_or(0);
    let Some(&field) = greetings.get(chosen) else {
        return;
    };

    let text = Text::new(card.field(field), Source::Card(field));
    let text = scripts.apply(run, text, ScriptTarget::Assistant, ScriptPhase::Storing);
    let swipes = match greetings.len() {
        1 => None,
        count => Some((chosen, count)),
    };
    push_greeting(run, card, field, text, swipes);
}

/// Each member of a group opens with one of its greetings, drawn at random.
fn add_member_greeting(run: &mut AssemblyRun, card: &Card) {
    let greetings: Vec<CardField> = card.openings().collect();
    let drawn = run.macros.draws.for_greeting(&card.key) * greetings.len() as f64;
    let Some(&field) = greetings.get(drawn as usize) else {
        return;
    };

    let options = PassOptions {
        character: Some(card.name.clone()),
        ..PassOptions::default()
    };
    let text = Text::new(card.field(field), Source::Card(field)).trimmed();
    let text = run.macros.expand_with(text, options);
    push_greeting(run, card, field, text, Some((0, 1)));
}

fn push_greeting(
    run: &mut AssemblyRun,
    card: &Card,
    field: CardField,
    text: Text,
    swipes: Option<(usize, usize)>,
) {
    if text.is_empty() {
        return;
    }
    let message = ChatMessage {
        name: card.name.clone(),
        role: Role::Assistant,
        swipes,
        ..ChatMessage::default()
    };
    run.macros.chat.push(ChatTurn {
        message: MessageRef::New(message.into()),
        source: Source::Card(field),
        rewritten: Some(text),
    });
}

/// A name that is spelled wrongly would otherwise leave nothing out, in silence.
fn report_unknown_names(run: &mut AssemblyRun) {
    let scene = run.scene;
    if scene.chat.messages.is_empty() {
        return;
    }

    for name in &scene.privacy.left_out {
        let mut messages = scene.chat.messages.iter();
        if !messages.any(|message| is_same_name(name, &message.name)) {
            let message =
                format!("no message is from \"{name}\", so none is left out for that name");
            run.report(Diagnostic::new(ProblemCode::UnusedInput, message));
        }
    }
}

/// Takes out everything up to the last reset marker, and the messages of speakers who are left out.
fn remove_left_out(run: &mut AssemblyRun) {
    let scene = run.scene;
    let reset = match run.target.settings.text(Setting::ResetMarker) {
        "" => None,
        marker => {
            let mut messages = scene.chat.messages.iter();
            messages.rposition(|message| message.text.contains(marker))
        }
    };
    if reset.is_none()
        && scene.privacy.left_out.is_empty()
        && scene.privacy.always_left_out.is_empty()
    {
        return;
    }

    for turn in std::mem::take(&mut run.macros.chat) {
        let is_before_reset = match (turn.source, reset) {
            (Source::Chat(index), Some(reset)) => index <= reset,
            _ => false,
        };
        if is_before_reset {
            run.ledger.set_message(turn.source, Reason::BeforeReset);
        } else if scene.privacy.leaves_out(&turn.message.name) {
            run.ledger.set_message(turn.source, Reason::LeftOut);
        } else {
            run.macros.chat.push(turn);
        }
    }
}

/// SillyTavern expands a character's first message when it opens the chat.
fn expand_first_message(run: &mut AssemblyRun) {
    let Some(first) = run.macros.chat.first() else {
        return;
    };
    if first.message.hidden || first.message.role == Role::User {
        return;
    }

    let mut options = PassOptions::default();
    if matches!(first.source, Source::Chat(_)) {
        options.user = run.scene.profile.user_at_opening.clone();
    }

    let text = first.text();
    run.macros.chat[0].rewritten = Some(run.macros.expand_with(text, options));
}
