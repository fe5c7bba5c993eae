//! Does to the open chat what the generation type and the send box do.

use std::sync::LazyLock;

use regex::Regex;

use super::drawing;
use super::scripts::{ScriptChain, ScriptPhase};
use crate::assemble::Reason;
use crate::assemble::run::AssemblyRun;
use crate::javascript;
use crate::model::{ChatMessage, Generation, Role, Scene, ScriptTarget, Setting, Source, Text};
use crate::template::{ChatTurn, MessageRef};

static BIAS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"\{\{\s*bias(?:\s+(?:"([^"]*)"|'([^']*)'|[^}]*))?\s*\}\}"#)
        .expect("a valid pattern")
});
static ANY_MACRO: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s)\{\{.*?\}\}").expect("a valid pattern"));

/// What this turn adds outside the chat.
pub struct TurnTexts {
    pub quiet_prompt: Text,
    pub reply_prefix: Text,
}

/// The type that actually runs. A group has no regeneration of its own: it deletes the last round and sends as usual.
pub fn generation(scene: &Scene) -> Generation {
    if scene.characters.group.is_some() && scene.turn.generation == Generation::Regenerate {
        Generation::Normal
    } else {
        scene.turn.generation
    }
}

pub fn take(run: &mut AssemblyRun, scripts: &ScriptChain) -> TurnTexts {
    let scene = run.scene;
    run.macros.generation = generation(scene);

    // The text in the send box is sent, becomes the quiet prompt, or stays where it is.
    let mut sent = Text::default();
    let mut quiet_prompt = Text::default();
    match run.macros.generation {
        Generation::Normal | Generation::Continue => sent = empty_send_box(run),
        Generation::Quiet => quiet_prompt = empty_send_box(run),
        _ => {}
    }
    let quiet_prompt = run.macros.expand(quiet_prompt);

    if scene.turn.generation == Generation::Regenerate {
        remove_last_reply(run);
    }

    let mut bias = None;
    let mut reply_prefix = Text::default();
    let starts_reply = !matches!(
        scene.turn.generation,
        Generation::Continue | Generation::Impersonate
    );
    if run.quirks.reply_prefix && starts_reply {
        bias = typed_bias(&sent);
        reply_prefix = expand_reply_prefix(run, bias.as_deref(), sent.is_empty());
    }

    if sent.is_empty() && run.macros.generation == Generation::Normal {
        sent = run.raw_setting(Setting::SendIfEmpty).trimmed();
    }
    if !sent.is_empty() {
        send(run, scripts, sent, bias.is_some());
        drawing::draw_texts(run, 1);
    }

    // A forecast looks at the request of a later turn.
    for message in scene.turn.ahead.iter() {
        run.macros.chat.push(ChatTurn {
            message: MessageRef::Stored(message),
            source: Source::Placeholder,
            rewritten: None,
        });
    }

    TurnTexts {
        quiet_prompt,
        reply_prefix,
    }
}

fn empty_send_box(run: &mut AssemblyRun) -> Text {
    run.macros.input = "";
    Text::new(&run.scene.turn.input, Source::Input)
}

/// In a group, every reply of the last round goes.
fn remove_last_reply(run: &mut AssemblyRun) {
    let in_group = run.scene.characters.group.is_some();
    let Some(last) = run.macros.chat.last() else {
        return;
    };
    let last_round = last.message.round.clone();

    while let Some(turn) = run.macros.chat.last() {
        let message = &turn.message;
        let is_of_other_round =
            last_round.is_some() && message.round.is_some() && message.round != last_round;
        if message.role == Role::User || (in_group && (message.hidden || is_of_other_round)) {
            break;
        }

        run.ledger.set_message(turn.source, Reason::Replaced);
        run.macros.chat.pop();
        if !in_group {
            break;
        }
    }
}

/// What the `{{bias "…"}}` macros in the send box ask the reply to start with.
fn typed_bias(sent: &str) -> Option<String> {
    let mut biases = Vec::new();
    for found in BIAS.captures_iter(sent) {
        match found.get(1).or(found.get(2)) {
            Some(quoted) => biases.push(quoted.as_str()),
            None => biases.push(""),
        }
    }

    if biases.is_empty() {
        return None;
    }
    Some(format!(" {}", biases.join(" ")))
}

/// The bias that was just typed comes first, then one that the chat stores, then "Start Reply With".
fn expand_reply_prefix(run: &mut AssemblyRun, typed: Option<&str>, box_is_empty: bool) -> Text {
    let stored = if box_is_empty { stored_bias(run) } else { None };
    let prefix = typed.or(stored).unwrap_or(&run.scene.profile.reply_prefix);
    let prefix = Text::new(prefix, Source::ReplyPrefix);
    run.macros.expand(prefix)
}

/// The bias of the newest message that is not a visible reply.
fn stored_bias<'r>(run: &'r AssemblyRun) -> Option<&'r str> {
    let swiped = usize::from(run.macros.generation == Generation::Swipe);
    let mut earlier = run.macros.chat.iter().rev().skip(swiped);
    let turn = earlier.find(|turn| turn.message.hidden || turn.message.role != Role::Assistant)?;

    let bias = turn.message.bias.as_str();
    if javascript::trim(bias).is_empty() {
        None
    } else {
        Some(bias)
    }
}

/// Adds the user's message to the chat. One that holds a bias and no words is hidden.
fn send(run: &mut AssemblyRun, scripts: &ScriptChain, typed: Text, has_bias: bool) {
    let hidden = has_bias && without_macros(typed.clone()).is_empty();
    let source = match typed.origin_at(0) {
        Some(origin) => origin.source,
        None => Source::Input,
    };

    let text = if hidden {
        Text::new(" ", source)
    } else {
        let text = scripts.apply(run, typed, ScriptTarget::User, ScriptPhase::Storing);
        // SillyTavern expands a message as it is stored, and again as it is sent.
        let text = run.expand_again(text);
        if has_bias { without_macros(text) } else { text }
    };

    let message = ChatMessage {
        name: run.scene.user().to_owned(),
        role: if hidden { Role::System } else { Role::User },
        hidden,
        sent_at: Some(run.scene.now.timestamp().to_string()),
        ..ChatMessage::default()
    };
    run.macros.chat.push(ChatTurn {
        message: MessageRef::New(message.into()),
        source,
        rewritten: Some(text),
    });
}

fn without_macros(text: Text) -> Text {
    let macros = ANY_MACRO.find_iter(&text).map(|found| found.range());
    let macros = macros.collect();
    text.without(macros).trimmed()
}
