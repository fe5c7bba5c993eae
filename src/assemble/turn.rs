//! Opens the chat, and does to it what the generation type and the send box do.

use std::sync::LazyLock;

use regex::Regex;

use super::run::Run;
use super::scripts::{Chain, Occasion};
use super::{Reason, gate, omissions};
use crate::javascript;
use crate::model::{CardField, ChatMessage, Generation, Role, ScriptTarget, Setting, Source, Text};
use crate::template::{ChatTurn, MessageRef, PassOptions};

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

pub fn take(run: &mut Run, scripts: &Chain) -> TurnTexts {
    let scene = run.scene;
    run.macros.generation = Generation::Normal;
    open_chat(run, scripts);
    run.macros.generation = gate::generation(scene);

    let typed = Text::new(&scene.turn.input, Source::Input);
    let sends = matches!(
        run.macros.generation,
        Generation::Normal | Generation::Continue
    );
    let (quiet_prompt, mut sent) = match scene.turn.generation {
        Generation::Quiet => (typed, Text::default()),
        _ => (Text::default(), if sends { typed } else { Text::default() }),
    };
    if sends || scene.turn.generation == Generation::Quiet {
        run.macros.input = "";
    }
    let quiet_prompt = run.macros.expand(quiet_prompt);
    if scene.turn.generation == Generation::Regenerate {
        remove_last_reply(run);
    }
    let takes_prefix = run.preset.quirks().reply_prefix
        && !matches!(
            scene.turn.generation,
            Generation::Continue | Generation::Impersonate
        );
    let bias = if takes_prefix {
        typed_bias(&sent)
    } else {
        None
    };
    let reply_prefix = if takes_prefix {
        reply_prefix(run, bias.as_deref(), sent.is_empty())
    } else {
        Text::default()
    };

    if sent.is_empty() && run.macros.generation == Generation::Normal {
        sent = run.raw_setting(Setting::SendIfEmpty).trimmed();
    }
    if !sent.is_empty() {
        send(run, scripts, sent, bias.is_some());
    }
    let imagined = |message| ChatTurn {
        message: MessageRef::Stored(message),
        source: Source::Placeholder,
        rewritten: None,
    };
    run.macros
        .chat
        .extend(scene.turn.ahead.iter().map(imagined));
    TurnTexts {
        quiet_prompt,
        reply_prefix,
    }
}

fn open_chat(run: &mut Run, scripts: &Chain) {
    let scene = run.scene;
    let stored = scene.chat.messages.iter().enumerate();
    run.macros.chat = stored
        .map(|(index, message)| ChatTurn {
            message: MessageRef::Stored(message),
            source: Source::Chat(index),
            rewritten: None,
        })
        .collect();
    run.ledger.chat = scene
        .chat
        .messages
        .iter()
        .map(|message| {
            if message.hidden {
                Reason::Hidden
            } else {
                Reason::NoHistory
            }
        })
        .collect();
    if run.macros.chat.is_empty() || scene.chat.opening.is_some() {
        let later = std::mem::take(&mut run.macros.chat);
        greet(run, scripts);
        run.macros.chat.extend(later);
    }
    omissions::apply(run);
    if run.preset.quirks().expands_opening_message
        && run
            .macros
            .chat
            .first()
            .is_some_and(|first| !first.message.hidden && first.message.role != Role::User)
    {
        // No member has been chosen yet when a group's chat opens.
        let character = scene.characters.group.as_ref().map(|_| String::new());
        let user = scene
            .profile
            .user_at_opening
            .clone()
            .filter(|_| matches!(run.macros.chat[0].source, Source::Chat(_)));
        let text = run.macros.chat[0].text();
        run.macros.chat[0].rewritten = Some(run.macros.expand_with(
            text,
            PassOptions {
                inside_card: character.is_some(),
                character,
                user,
                ..PassOptions::default()
            },
        ));
    }
}

fn greet(run: &mut Run, scripts: &Chain) {
    let scene = run.scene;
    let greeters = if scene.characters.group.is_some() {
        &scene.characters.cards[..]
    } else {
        scene
            .characters
            .cards
            .get(scene.characters.speaker..=scene.characters.speaker)
            .unwrap_or(&[])
    };
    for card in greeters {
        let written: Vec<CardField> = card.openings().collect();
        let drawn = if scene.characters.group.is_some() {
            run.macros.draws.for_greeting(&card.key)
        } else {
            0.0
        };
        let chosen = scene
            .chat
            .opening
            .filter(|_| scene.characters.group.is_none())
            .unwrap_or(0);
        let Some(&field) = written.get(chosen + (drawn * written.len() as f64) as usize) else {
            continue;
        };
        let text = Text::new(card.field(field), Source::Card(field));
        let text = match scene.characters.group {
            Some(_) => run.macros.expand_with(
                text.trimmed(),
                PassOptions {
                    character: Some(card.name.clone()),
                    inside_card: true,
                    ..PassOptions::default()
                },
            ),
            None => scripts.apply(run, text, ScriptTarget::Assistant, Occasion::Storing),
        };
        if !text.is_empty() {
            let swipes = Some((
                chosen,
                if scene.characters.group.is_some() {
                    1
                } else {
                    written.len()
                },
            ));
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
    }
}

fn remove_last_reply(run: &mut Run) {
    let in_group = run.scene.characters.group.is_some();
    let round = run
        .macros
        .chat
        .last()
        .and_then(|last| last.message.round.clone());
    let is_replaced = |turn: &mut ChatTurn| {
        let other_round =
            round.is_some() && turn.message.round.is_some() && turn.message.round != round;
        turn.message.role != Role::User && !(in_group && (turn.message.hidden || other_round))
    };
    while let Some(turn) = run.macros.chat.pop_if(is_replaced) {
        run.ledger.note_message(turn.source, Reason::Replaced);
        if !in_group {
            break;
        }
    }
}

/// What the `{{bias "…"}}` macros in the send box ask the reply to start with.
fn typed_bias(sent: &str) -> Option<String> {
    let quoted = |found: regex::Captures| {
        found
            .get(1)
            .or(found.get(2))
            .map_or(String::new(), |text| text.as_str().to_owned())
    };
    let biases: Vec<String> = BIAS.captures_iter(sent).map(quoted).collect();
    (!biases.is_empty()).then(|| format!(" {}", biases.join(" ")))
}

fn reply_prefix(run: &mut Run, typed: Option<&str>, box_is_empty: bool) -> Text {
    let swiped = usize::from(run.macros.generation == Generation::Swipe);
    let mut earlier = run
        .macros
        .chat
        .iter()
        .rev()
        .skip(swiped)
        .map(|turn| &turn.message);
    let stored = earlier
        .find(|message| message.hidden || message.role != Role::Assistant)
        .map(|message| message.bias.as_str());
    let stored = stored.filter(|bias| box_is_empty && !javascript::trim(bias).is_empty());
    let prefix = Text::new(
        typed.or(stored).unwrap_or(&run.scene.profile.reply_prefix),
        Source::ReplyPrefix,
    );
    run.macros.expand(prefix)
}

fn send(run: &mut Run, scripts: &Chain, typed: Text, has_bias: bool) {
    let without_macros = |text: Text| {
        let macros = ANY_MACRO
            .find_iter(&text)
            .map(|found| found.range())
            .collect();
        text.without(macros).trimmed()
    };
    let hidden = has_bias && without_macros(typed.clone()).is_empty();
    let source = typed
        .origin_at(0)
        .map_or(Source::Input, |origin| origin.source);
    let text = if hidden {
        Text::new(" ", source)
    } else {
        let text = scripts.apply(run, typed, ScriptTarget::User, Occasion::Storing);
        // Any other preset expands each message once, as it is sent.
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
