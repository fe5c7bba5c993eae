//! Other programs' chats, told apart by their keys.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{ChatLine, NOT_A_CHAT, Transcript};
use crate::formats::Fault;
use crate::formats::json::LooseJson;
use crate::model::{Diagnostic, ProblemCode, Role};

/// Messages as SillyTavern's objects. A name that the file does not give is empty.
type Conversation = Vec<Value>;

struct ChatProgram {
    name: &'static str,
    /// `None` if the file is not this program's.
    read: fn(&Value) -> Option<Vec<Conversation>>,
    /// What it sends beside the messages, and SillyTavern's import leaves behind: a JSON pointer, and a name for it.
    left_out: &'static [(&'static str, &'static str)],
}

const PROGRAMS: [ChatProgram; 5] = [
    ChatProgram {
        name: "KoboldAI Lite",
        read: kobold,
        left_out: &[
            ("/memory", "memory"),
            ("/authorsnote", "author's note"),
            ("/worldinfo/0", "world info"),
        ],
    },
    ChatProgram {
        name: "Character.AI",
        read: character_ai,
        left_out: &[],
    },
    ChatProgram {
        name: "oobabooga",
        read: oobabooga,
        left_out: &[],
    },
    ChatProgram {
        name: "Agnai",
        read: agnai,
        left_out: &[("/scenario", "scenario"), ("/sampleChat", "sample chat")],
    },
    ChatProgram {
        name: "RisuAI",
        read: risu,
        left_out: &[("/data/note", "note"), ("/data/localLore/0", "lore")],
    },
];

pub fn read<'a>(file: &Value) -> Result<Transcript<'a>, Fault> {
    for program in &PROGRAMS {
        if let Some(conversations) = (program.read)(file) {
            return Ok(program_transcript(program, file, conversations));
        }
    }
    request_messages(file)
}

/// The first conversation, with the others and a notice of what is left out.
fn program_transcript<'a>(
    program: &ChatProgram,
    file: &Value,
    conversations: Vec<Conversation>,
) -> Transcript<'a> {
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
    first
}

fn transcript<'a>(program: &'static str, messages: Conversation) -> Transcript<'a> {
    Transcript {
        messages: messages.into_iter().map(ChatLine::new).collect(),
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
    let user = settings["chatname"].string();
    let opponents = settings["chatopponent"].string();
    let character = opponents.split("||$||").next().unwrap_or_default();

    let mut messages = Vec::new();
    let opening = file["prompt"].non_empty();
    for turn in opening.into_iter().chain(file["actions"].strings()) {
        let is_user = turn.contains(INPUT);
        let name = if is_user { &user } else { character };
        let text = turn.replace(INPUT, "").replace(OUTPUT, "");
        messages.push(message(name, is_user, text.trim()));
    }
    Some(vec![messages])
}

/// CAI Tools' dump, which holds every conversation with one character.
fn character_ai(file: &Value) -> Option<Vec<Conversation>> {
    let turn = |turn: &Value| {
        let is_user = turn["src"]["is_human"].is_truthy();
        message("", is_user, &turn["text"].string())
    };
    let conversation = |history: &Value| history["msgs"].items().iter().map(turn).collect();

    let histories = file["histories"]["histories"].as_array()?;
    Some(histories.iter().map(conversation).collect())
}

fn oobabooga(file: &Value) -> Option<Vec<Conversation>> {
    /// Stands for the user's turn before a greeting.
    const NO_TURN: &str = "<|BEGIN-VISIBLE-CHAT|>";

    let is_pairs = |pairs: &&Vec<Value>| pairs.iter().all(Value::is_array);
    let pairs = ["data_visible", "internal"]
        .iter()
        .find_map(|key| file[key].as_array().filter(is_pairs))?;

    let mut messages = Vec::new();
    for pair in pairs {
        for (text, is_user) in pair.items().iter().zip([true, false]) {
            if let Some(text) = text.non_empty()
                && text != NO_TURN
            {
                messages.push(message("", is_user, &text));
            }
        }
    }
    Some(vec![messages])
}

fn agnai(file: &Value) -> Option<Vec<Conversation>> {
    let turns = file["messages"].items();
    if !turns.iter().any(|turn| turn.get("msg").is_some()) {
        return None;
    }

    let turn = |turn: &Value| message("", turn["userId"].is_truthy(), &turn["msg"].string());
    Some(vec![turns.iter().map(turn).collect()])
}

fn risu(file: &Value) -> Option<Vec<Conversation>> {
    if file["type"] != "risuChat" {
        return None;
    }

    let mut messages = Vec::new();
    for turn in file["data"]["message"].items() {
        let is_user = turn["role"] == "user";
        let mut message = message(&turn["name"].string(), is_user, &turn["data"].string());
        if let Some(milliseconds) = turn["time"].integer()
            && let Ok(time) = Timestamp::from_millisecond(milliseconds)
        {
            message["send_date"] = format!("{time:.3}").into();
        }
        messages.push(message);
    }
    Some(vec![messages])
}

/// A list of `{role, content}`, alone or in a request's body.
fn request_messages<'a>(file: &Value) -> Result<Transcript<'a>, Fault> {
    let Some(list) = file.get("messages").unwrap_or(file).as_array() else {
        return Err(Fault::new(NOT_A_CHAT));
    };

    let mut messages = Vec::new();
    let mut notices = Vec::new();
    for (index, turn) in list.iter().enumerate() {
        let Some(role) = turn["role"].as_str() else {
            return Err(Fault::new(format!(
                "message {index} has no role; {NOT_A_CHAT}"
            )));
        };
        if role == "tool" && store_result(&mut messages, turn) {
            continue;
        }
        let role = match role.to_lowercase().as_str() {
            "developer" => Some(Role::System),
            "model" => Some(Role::Assistant),
            name => name.parse().ok(),
        };

        if role.is_none() {
            let cause = format!(
                "message {index} is not from the system, user or assistant, and is left out"
            );
            notices.push(Diagnostic::new(ProblemCode::Unsupported, cause));
        }

        let said = request_message(turn, role);
        let calls = turn["tool_calls"].items();
        if calls.is_empty() || said["mes"] != "" {
            messages.push(said);
        }
        if !calls.is_empty() {
            messages.push(tool_message(calls));
        }
    }

    Ok(Transcript {
        notices,
        ..transcript("a list of messages", messages)
    })
}

/// SillyTavern keeps the calls of one turn, with their results, in a hidden message of their own.
fn tool_message(calls: &[Value]) -> Value {
    let mut names = Vec::new();
    let mut invocations = Vec::new();
    for call in calls {
        let function = &call["function"];
        names.push(function["name"].string());
        invocations.push(json!({
            "id": call["id"],
            "name": function["name"],
            "parameters": function["arguments"],
            "result": "",
        }));
    }

    let mut message = message("Tools", false, &format!("Tool calls: {}", names.join(", ")));
    message["is_system"] = true.into();
    message["extra"]["tool_invocations"] = invocations.into();
    message
}

/// Puts a tool's message with the call that it answers. Returns whether there is one.
fn store_result(messages: &mut [Value], turn: &Value) -> bool {
    let Some(Value::Array(calls)) = messages
        .last_mut()
        .and_then(|last| last.pointer_mut("/extra/tool_invocations"))
    else {
        return false;
    };
    let Some(call) = calls
        .iter_mut()
        .find(|call| call["id"] == turn["tool_call_id"])
    else {
        return false;
    };
    call["result"] = request_text(turn).into();
    true
}

fn request_text(turn: &Value) -> String {
    let parts = turn["content"].items().iter();
    let texts: Vec<String> = parts.filter_map(|part| part["text"].text()).collect();
    turn["content"].text().unwrap_or_else(|| texts.join("\n"))
}

/// One message of a request, as SillyTavern's object. One with no known role is hidden.
fn request_message(turn: &Value, role: Option<Role>) -> Value {
    let parts = turn["content"].items();
    let text = request_text(turn);

    let mut message = message(&turn["name"].string(), role == Some(Role::User), &text);
    if role.is_none() {
        message["is_system"] = true.into();
    }
    if matches!(role, None | Some(Role::System)) {
        message["extra"]["type"] = "narrator".into();
    }

    let images: Vec<Value> = parts
        .iter()
        .filter_map(|part| part["image_url"]["url"].as_str())
        .map(|url| json!({ "type": "image", "url": url }))
        .collect();
    if !images.is_empty() {
        message["extra"]["media"] = images.into();
        message["extra"]["media_display"] = "list".into();
    }
    message
}
