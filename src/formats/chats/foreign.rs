//! Other programs' chats, told apart by their keys.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Line, NOT_A_CHAT, Transcript};
use crate::formats::Fault;
use crate::formats::json::Loose;
use crate::model::{Diagnostic, ProblemCode, Role};

/// Messages as SillyTavern's objects. A name that the file does not give is empty.
type Conversation = Vec<Value>;

struct Program {
    name: &'static str,
    /// `None` if the file is not this program's.
    read: fn(&Value) -> Option<Vec<Conversation>>,
    /// What it sends beside the messages, and SillyTavern's import leaves behind: a JSON pointer, and a name for it.
    left_out: &'static [(&'static str, &'static str)],
}

const PROGRAMS: [Program; 5] = [
    Program {
        name: "KoboldAI Lite",
        read: kobold,
        left_out: &[
            ("/memory", "memory"),
            ("/authorsnote", "author's note"),
            ("/worldinfo/0", "world info"),
        ],
    },
    Program {
        name: "Character.AI",
        read: character_ai,
        left_out: &[],
    },
    Program {
        name: "oobabooga",
        read: oobabooga,
        left_out: &[],
    },
    Program {
        name: "Agnai",
        read: agnai,
        left_out: &[("/scenario", "scenario"), ("/sampleChat", "sample chat")],
    },
    Program {
        name: "RisuAI",
        read: risu,
        left_out: &[("/data/note", "note"), ("/data/localLore/0", "lore")],
    },
];

pub fn read<'a>(file: &Value) -> Result<Transcript<'a>, Fault> {
    let Some((program, conversations)) = PROGRAMS
        .iter()
        .find_map(|program| Some((program, (program.read)(file)?)))
    else {
        return request_messages(file);
    };
    let mut transcripts = conversations
        .into_iter()
        .map(|messages| transcript(program.name, messages));
    let mut first = transcripts
        .next()
        .unwrap_or_else(|| transcript(program.name, Vec::new()));
    first.further = transcripts.collect();
    let is_filled = |pointer: &str| file.pointer(pointer).is_some_and(Value::is_truthy);
    let left_out: Vec<&str> = program
        .left_out
        .iter()
        .filter(|(pointer, _)| is_filled(pointer))
        .map(|(_, name)| *name)
        .collect();
    if !left_out.is_empty() {
        let message = format!(
            "only its messages are read, and not {}'s {}",
            program.name,
            left_out.join(", ")
        );
        first
            .notices
            .push(Diagnostic::new(ProblemCode::Unsupported, message));
    }
    Ok(first)
}

fn transcript<'a>(program: &'static str, messages: Conversation) -> Transcript<'a> {
    Transcript {
        messages: messages.into_iter().map(Line::new).collect(),
        program: Some(program),
        ..Transcript::default()
    }
}

fn message(name: &str, is_user: bool, text: &str) -> Value {
    json!({ "name": name, "is_user": is_user, "is_system": false, "mes": text, "extra": {} })
}

fn kobold(file: &Value) -> Option<Vec<Conversation>> {
    const INPUT: &str = "{{[INPUT]}}";
    const OUTPUT: &str = "{{[OUTPUT]}}";
    let settings = file.get("savedsettings")?;
    let (user, opponents) = (
        settings["chatname"].string(),
        settings["chatopponent"].string(),
    );
    let character = opponents.split("||$||").next().unwrap_or_default();
    let turn = |text: String| {
        let is_user = text.contains(INPUT);
        message(
            if is_user { &user } else { character },
            is_user,
            text.replace(INPUT, "").replace(OUTPUT, "").trim(),
        )
    };
    Some(vec![
        file["prompt"]
            .non_empty()
            .into_iter()
            .chain(file["actions"].strings())
            .map(turn)
            .collect(),
    ])
}

/// CAI Tools' dump, which holds every conversation with one character.
fn character_ai(file: &Value) -> Option<Vec<Conversation>> {
    let turn = |turn: &Value| {
        message(
            "",
            turn["src"]["is_human"].is_truthy(),
            &turn["text"].string(),
        )
    };
    let histories = file["histories"]["histories"].as_array()?;
    Some(
        histories
            .iter()
            .map(|history| history["msgs"].items().iter().map(turn).collect())
            .collect(),
    )
}

fn oobabooga(file: &Value) -> Option<Vec<Conversation>> {
    /// Stands for the user's turn before a greeting.
    const NO_TURN: &str = "<|BEGIN-VISIBLE-CHAT|>";
    let is_pairs = |pairs: &&Vec<Value>| pairs.iter().all(Value::is_array);
    let pairs = ["data_visible", "internal"]
        .iter()
        .find_map(|key| file[key].as_array().filter(is_pairs))?;
    let halves = pairs
        .iter()
        .flat_map(|pair| pair.items().iter().zip([true, false]));
    let turn = |(text, is_user): (&Value, bool)| {
        text.non_empty()
            .filter(|text| text != NO_TURN)
            .map(|text| message("", is_user, &text))
    };
    Some(vec![halves.filter_map(turn).collect()])
}

fn agnai(file: &Value) -> Option<Vec<Conversation>> {
    let turns = file["messages"]
        .as_array()
        .filter(|turns| turns.iter().any(|turn| turn.get("msg").is_some()))?;
    Some(vec![
        turns
            .iter()
            .map(|turn| message("", turn["userId"].is_truthy(), &turn["msg"].string()))
            .collect(),
    ])
}

fn risu(file: &Value) -> Option<Vec<Conversation>> {
    let turn = |turn: &Value| {
        let mut message = message(
            &turn["name"].string(),
            turn["role"] == "user",
            &turn["data"].string(),
        );
        if let Some(time) = turn["time"]
            .integer()
            .and_then(|time| Timestamp::from_millisecond(time).ok())
        {
            message["send_date"] = format!("{time:.3}").into();
        }
        message
    };
    (file["type"] == "risuChat")
        .then(|| vec![file["data"]["message"].items().iter().map(turn).collect()])
}

/// A list of `{role, content}`, alone or in a request's body.
fn request_messages<'a>(file: &Value) -> Result<Transcript<'a>, Fault> {
    let list = file
        .get("messages")
        .unwrap_or(file)
        .as_array()
        .ok_or(Fault::new(NOT_A_CHAT))?;
    let (mut messages, mut notices) = (Vec::new(), Vec::new());
    for (index, turn) in list.iter().enumerate() {
        let role = turn["role"]
            .as_str()
            .ok_or_else(|| Fault::new(format!("message {index} has no role; {NOT_A_CHAT}")));
        let role = match &*role?.to_lowercase() {
            "developer" => Some(Role::System),
            "model" => Some(Role::Assistant),
            name => name.parse().ok(),
        };
        let parts = turn["content"].items();
        let texts: Vec<String> = parts
            .iter()
            .filter_map(|part| part["text"].text())
            .collect();
        let text = turn["content"].text().unwrap_or_else(|| texts.join("\n"));
        let mut message = message(&turn["name"].string(), role == Some(Role::User), &text);
        if role.is_none() {
            message["is_system"] = true.into();
            let cause = format!(
                "message {index} is not from the system, user or assistant, and is left out"
            );
            notices.push(Diagnostic::new(ProblemCode::Unsupported, cause));
        }
        if role.is_none_or(|role| role == Role::System) {
            message["extra"]["type"] = "narrator".into();
        }
        let image = |part: &Value| {
            Some(json!({ "type": "image", "url": part["image_url"]["url"].as_str()? }))
        };
        let images: Vec<Value> = parts.iter().filter_map(image).collect();
        if !images.is_empty() {
            (message["extra"]["media"], message["extra"]["media_display"]) =
                (images.into(), "list".into());
        }
        messages.push(message);
    }
    Ok(Transcript {
        notices,
        ..transcript("a list of messages", messages)
    })
}
