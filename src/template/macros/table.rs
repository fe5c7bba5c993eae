//! Every macro, in one table that evaluation, help and completion all read. The longer ones follow it as functions.

use super::Arity::{self, Exactly, List, Optional};
use super::MacroKind::{self, Clock, Constant, Custom, Fact};
use super::{Macro, MacroCall, example_blocks, random, time};
use crate::model::{Card, CardField, Generation, Role, Source, Text};
use crate::template::evaluate::{MacroError, MacroResult};
use crate::template::expander::{ChatTurn, ELSE_MARK, Expander, MacroPass};
use crate::template::syntax::VariableScope::{Global, Local};
use crate::template::syntax::{Operation, VariableScope};

impl Macro {
    const fn taking(self, arity: Arity, parameters: &'static str) -> Self {
        Self {
            arity,
            parameters,
            ..self
        }
    }
}

const fn plain(names: &'static [&'static str], help: &'static str, kind: MacroKind) -> Macro {
    Macro {
        names,
        parameters: "",
        help,
        arity: Exactly(0),
        kind,
    }
}

const fn variable(
    names: &'static [&'static str],
    scope: VariableScope,
    operation: Operation,
) -> Macro {
    let (count, parameters, help) = match operation {
        Operation::Get => (
            1,
            "::name",
            "A variable's value. Short form: {{.name}}, or {{$name}} for a global one.",
        ),
        Operation::Set | Operation::Default => (
            2,
            "::name::value",
            "Sets a variable. Short form: {{.name = value}}.",
        ),
        Operation::Add => (
            2,
            "::name::value",
            "Adds to a number, a text or a list. Short form: {{.name += value}}.",
        ),
        Operation::Increment => (
            1,
            "::name",
            "Adds 1 and gives the result. Short form: {{.name++}}.",
        ),
        Operation::Decrement => (
            1,
            "::name",
            "Subtracts 1 and gives the result. Short form: {{.name--}}.",
        ),
        Operation::Test => (1, "::name", "Whether a variable exists."),
        Operation::Delete => (1, "::name", "Removes a variable."),
        Operation::SetKey => (
            3,
            "::name::key::value",
            "Sets one member of a JSON list or object.",
        ),
        Operation::GetKey => (2, "::name::key", "One member of a JSON list or object."),
    };
    plain(names, help, MacroKind::Variable(scope, operation)).taking(Exactly(count), parameters)
}

const fn instruct(names: &'static [&'static str]) -> Macro {
    plain(
        names,
        "From the instruct template; empty unless instruct mode is on.",
        Constant,
    )
}

#[rustfmt::skip]
pub static MACROS: &[Macro] = &[
    plain(&["user"], "The user's name.", Custom(|x, call, pass| call.gives(pass.options.user.as_deref().unwrap_or(x.scene.user())))),
    plain(&["char"], "The character's name; in a group, the speaker's.",
        Custom(|x, call, pass| call.gives(x.character(pass)))),
    plain(&["group", "charIfNotGroup"], "All members' names, or the character's.", Fact(|x| member_names(x, x.scene.character(), |_| true))),
    plain(&["groupNotMuted"], "The unmuted members' names.", Fact(|x| member_names(x, x.scene.character(), |card| !x.scene.characters.is_muted(card)))),
    plain(&["notChar"], "The unmuted members but the speaker, or the user.", Custom(not_char)),

    plain(&["description", "charDescription"], "The card's description.", MacroKind::Card(CardField::Description)),
    plain(&["personality", "charPersonality"], "The card's personality.", MacroKind::Card(CardField::Personality)),
    plain(&["scenario", "charScenario"], "The scenario of the chat or the card.", MacroKind::Card(CardField::Scenario)),
    plain(&["persona"], "The user's description.", MacroKind::Card(CardField::Persona)),
    plain(&["creatorNotes", "charCreatorNotes"], "The creator's notes on the card.", MacroKind::Card(CardField::CreatorNotes)),
    plain(&["charDepthPrompt"], "The card's note.", MacroKind::Card(CardField::Note)),
    plain(&["charPrompt"], "The card's own main prompt.", MacroKind::Card(CardField::SystemPrompt)),
    plain(&["charInstruction"], "The card's own post-history instructions.", MacroKind::Card(CardField::PostHistory)),
    plain(&["mesExamplesRaw"], "The example dialogue as written.", MacroKind::Card(CardField::Examples)),
    plain(&["mesExamples"], "The example dialogue, each block after <START>.", Custom(examples)),
    plain(&["charVersion", "version", "char_version"], "The card's version.", Custom(card_version)),
    plain(&["greeting", "charFirstMessage"], "The first message, or an alternate greeting.", Custom(greeting)).taking(Optional, "[::number]"),
    plain(&["original"], "In a card's own prompt: the preset's text that it replaces.",
        Custom(|_, _, pass| pass.options.original.as_mut().map(std::mem::take).ok_or(MacroError::Arguments))),

    plain(&["lastMessage"], "The last message.", Custom(|x, _, _| Ok(last_message(x, |_| true)))),
    plain(&["lastUserMessage"], "The user's last visible message.",
        Custom(|x, _, _| Ok(last_message(x, |turn| !turn.message.hidden && turn.message.role == Role::User)))),
    plain(&["lastCharMessage"], "The last visible message that is not the user's.",
        Custom(|x, _, _| Ok(last_message(x, |turn| !turn.message.hidden && turn.message.role != Role::User)))),
    plain(&["lastChatMessage"], "In the continue nudge: the text being continued.",
        Custom(|_, _, pass| pass.options.continued.clone().ok_or(MacroError::Arguments))),
    plain(&["lastMessageId"], "The index of the last message.", Fact(|x| or_empty(x.chat_before_swipe().len().checked_sub(1)))),
    plain(&["allChatRange"], "0 to the index of the last message.", Fact(|x| or_empty(x.chat.len().checked_sub(1).map(|last| format!("0-{last}"))))),
    plain(&["firstDisplayedMessageId"], "The first of the last 100 messages.", Fact(first_displayed)),
    plain(&["firstIncludedMessageId"], "The oldest message that the previous run sent.", Fact(first_included)),
    plain(&["currentSwipeId"], "The number of the last message's swipe.", Fact(current_swipe)),
    plain(&["lastSwipeId"], "How many swipes the last message has.", Fact(|x| or_empty(swipes(x).map(|(_, count)| count)))),
    plain(&["input"], "The text still in the send box.", Fact(|x| unless_opening(x, x.input))),
    plain(&["lastGenerationType"], "The generation type.", Fact(|x| unless_opening(x, x.generation))),

    variable(&["getvar"], Local, Operation::Get),
    variable(&["setvar"], Local, Operation::Set),
    variable(&["addvar"], Local, Operation::Add),
    variable(&["incvar"], Local, Operation::Increment),
    variable(&["decvar"], Local, Operation::Decrement),
    variable(&["hasvar", "varexists"], Local, Operation::Test),
    variable(&["deletevar", "flushvar"], Local, Operation::Delete),
    variable(&["setvarkey", "setvarindex"], Local, Operation::SetKey),
    variable(&["getvarkey", "getvarindex"], Local, Operation::GetKey),
    variable(&["getglobalvar"], Global, Operation::Get),
    variable(&["setglobalvar"], Global, Operation::Set),
    variable(&["addglobalvar"], Global, Operation::Add),
    variable(&["incglobalvar"], Global, Operation::Increment),
    variable(&["decglobalvar"], Global, Operation::Decrement),
    variable(&["hasglobalvar", "globalvarexists"], Global, Operation::Test),
    variable(&["deleteglobalvar", "flushglobalvar"], Global, Operation::Delete),
    variable(&["setglobalvarkey", "setglobalvarindex"], Global, Operation::SetKey),
    variable(&["getglobalvarkey", "getglobalvarindex"], Global, Operation::GetKey),

    plain(&["if"], "Takes one branch. Empty, false, off and 0 are false; ! negates.", MacroKind::If).taking(Exactly(2), " test}}…{{else}}…{{/if"),
    plain(&["else"], "Starts the other branch of an if.", Fact(|_| ELSE_MARK.to_owned())),
    plain(&["//", "comment"], "A comment. Macros inside it still run.", MacroKind::Comment).taking(Exactly(1), " text"),
    plain(&["trim"], "Removes the line breaks around it.", Custom(trim)).taking(Optional, ""),
    plain(&["space"], "Spaces.", Custom(|_, call, _| call.repeated(" "))).taking(Optional, "[::count]"),
    plain(&["newline"], "Line breaks.", Custom(|_, call, _| call.repeated("\n"))).taking(Optional, "[::count]"),
    plain(&["noop"], "Nothing.", MacroKind::Comment),
    plain(&["banned"], "Nothing, in a chat completion.", MacroKind::Comment).taking(Exactly(1), "::word"),
    plain(&["reverse"], "The text backwards.", Custom(|_, call, _| call.gives(call.args[0].chars().rev().collect::<String>()))).taking(Exactly(1), "::text"),

    plain(&["random"], "One of the choices, anew for each seed.", Custom(random::random)).taking(List, "::a::b…"),
    plain(&["pick"], "One of the choices, always the same in one chat.", Custom(random::pick)).taking(List, "::a::b…"),
    plain(&["roll"], "A roll of dice.", Custom(random::roll)).taking(Exactly(1), "::2d6+1"),

    plain(&["time"], "The time, as 3:09 PM.", Custom(time::clock_time)).taking(Optional, "[::UTC+2]"),
    plain(&["date"], "The date, as March 14, 2026.", Clock("LL")),
    plain(&["weekday"], "The day of the week.", Clock("dddd")),
    plain(&["isodate"], "The date, as 2026-03-14.", Clock("YYYY-MM-DD")),
    plain(&["isotime"], "The time, as 15:09.", Clock("HH:mm")),
    plain(&["datetimeformat"], "The time in a Moment.js format.",
        Custom(|x, call, _| call.gives(time::format(&x.scene.now, &call.args[0])))).taking(Exactly(1), "::format"),
    plain(&["timeDiff"], "How far one date is from another, in words.", Custom(time::difference)).taking(Exactly(2), "::date::date"),
    plain(&["idleDuration", "idle_duration"], "How long since the user last wrote.", Fact(time::idle)),

    plain(&["outlet"], "The lore placed in an outlet.",
        Custom(|x, call, _| Ok(x.outlets.get(call.args[0].as_str()).cloned().unwrap_or_default()))).taking(Exactly(1), "::name"),
    plain(&["authorsNote"], "The chat's Author's Note.", Custom(authors_note)),
    plain(&["defaultAuthorsNote"], "The default Author's Note.", Custom(|x, _, _| Ok(note(x.scene.profile.note.text.as_ref())))),
    plain(&["charAuthorsNote"], "The user's note for this character.", Custom(character_note)),

    plain(&["model"], "The model's id.", Fact(|x| x.facts.model.clone())),
    plain(&["maxContext", "maxContextTokens"], "The context size.", Fact(|x| x.facts.context.to_string())),
    plain(&["maxResponse", "maxResponseTokens"], "The reply limit.", Fact(|x| x.facts.max_output.to_string())),
    plain(&["maxPrompt", "maxPromptTokens"], "The context size less the reply limit.", Fact(|x| x.facts.context.saturating_sub(x.facts.max_output).to_string())),
    plain(&["isMobile"], "Always false.", Fact(|_| "false".to_owned())),
    plain(&["hasExtension"], "Whether a bundled SillyTavern extension is on.", Custom(has_extension)).taking(Exactly(1), "::name"),
    plain(&["reasoningPrefix"], "What opens a block of reasoning.", Fact(|x| x.scene.profile.reasoning.prefix.clone())),
    plain(&["reasoningSuffix"], "What closes a block of reasoning.", Fact(|x| x.scene.profile.reasoning.suffix.clone())),
    plain(&["reasoningSeparator"], "What follows a block of reasoning.", Fact(|x| x.scene.profile.reasoning.separator.clone())),
    plain(&["chatStart"], "The context template's start of chat.", Constant),
    plain(&["exampleSeparator", "chatSeparator"], "The context template's example separator.", Constant),
    plain(&["defaultSystemPrompt", "instructSystem", "instructSystemPrompt"], "The text-completion system prompt.", Constant),
    plain(&["systemPrompt"], "The card's own main prompt, else the text-completion one.", Custom(system_prompt)),
    instruct(&["instructUserPrefix", "instructInput"]),
    instruct(&["instructUserSuffix"]),
    instruct(&["instructAssistantPrefix", "instructOutput"]),
    instruct(&["instructAssistantSuffix", "instructSeparator"]),
    instruct(&["instructSystemPrefix"]),
    instruct(&["instructSystemSuffix"]),
    instruct(&["instructSystemInstructionPrefix"]),
    instruct(&["instructStop"]),
    instruct(&["instructUserFiller"]),
    instruct(&["instructStoryStringPrefix"]),
    instruct(&["instructStoryStringSuffix"]),
    instruct(&["instructFirstUserPrefix", "instructFirstInput"]),
    instruct(&["instructLastUserPrefix", "instructLastInput"]),
    instruct(&["instructFirstAssistantPrefix", "instructFirstOutputPrefix"]),
    instruct(&["instructLastAssistantPrefix", "instructLastOutputPrefix"]),
    plain(&["summary", "charPrefix", "charNegativePrefix"], "Belongs to an extension; empty until that is used.", MacroKind::Extension),
];

/// The extensions that come with SillyTavern.
const BUNDLED_EXTENSIONS: [&str; 14] = [
    "assets",
    "attachments",
    "caption",
    "connection-manager",
    "expressions",
    "gallery",
    "memory",
    "quick-reply",
    "regex",
    "stable-diffusion",
    "token-counter",
    "translate",
    "tts",
    "vectors",
];

fn or_empty(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

fn unless_opening(expander: &Expander, value: impl ToString) -> String {
    if expander.is_opening {
        String::new()
    } else {
        value.to_string()
    }
}

/// The names of the group's members that pass the test, or `solo` outside a group.
fn member_names(expander: &Expander, solo: &str, is_wanted: impl Fn(&Card) -> bool) -> String {
    if expander.scene.characters.group.is_none() {
        return solo.to_owned();
    }
    let members = expander
        .scene
        .characters
        .cards
        .iter()
        .filter(|card| is_wanted(card));
    members
        .map(|card| card.name.as_str())
        .collect::<Vec<_>>()
        .join(", ")
}

fn not_char(expander: &mut Expander, call: &MacroCall, pass: &mut MacroPass) -> MacroResult {
    let scene = expander.scene;
    let character = expander.character(pass);
    call.gives(member_names(expander, scene.user(), |card| {
        !scene.characters.is_muted(card) && card.name != character
    }))
}

/// The text of the last message that passes the test.
fn last_message(expander: &Expander, is_wanted: impl Fn(&ChatTurn) -> bool) -> Text {
    expander
        .chat_before_swipe()
        .iter()
        .rfind(|turn| is_wanted(turn))
        .map(ChatTurn::text)
        .unwrap_or_default()
}

fn first_included(expander: &Expander) -> String {
    if expander.is_opening_group() {
        return String::new();
    }
    or_empty(expander.scene.chat.metadata.first_included.as_ref())
}

fn first_displayed(expander: &Expander) -> String {
    // Only a group's greetings are shown one by one as the chat opens.
    let shows_greetings = expander.is_opening_group() && expander.scene.chat.messages.is_empty();
    if expander.chat.is_empty() || (expander.is_opening && !shows_greetings) {
        return String::new();
    }
    let messages = &expander.scene.chat.messages;
    messages.len().saturating_sub(100).to_string()
}

/// The index of the last message's swipe, and how many it has.
fn swipes(expander: &Expander) -> Option<(usize, usize)> {
    let message = &expander.chat.last()?.message;
    match message.swipes {
        // A reply is given its one swipe when it is first shown.
        None if message.role != Role::User && !message.is_compact && !expander.is_opening => {
            Some((0, 1))
        }
        swipes => swipes,
    }
}

fn current_swipe(expander: &Expander) -> String {
    match swipes(expander) {
        Some((_, count)) if expander.generation == Generation::Swipe => (count + 1).to_string(),
        Some((index, _)) => (index + 1).to_string(),
        None => String::new(),
    }
}

fn card_version(expander: &mut Expander, call: &MacroCall, pass: &mut MacroPass) -> MacroResult {
    match expander.scene.card() {
        Some(card) if !pass.options.inside_card && !expander.is_opening_group() => {
            call.gives(&card.version)
        }
        _ => call.gives(""),
    }
}

fn greeting(expander: &mut Expander, call: &MacroCall, pass: &mut MacroPass) -> MacroResult {
    match usize::try_from(call.integer(0)?) {
        Ok(number) => Ok(expander.field_in(CardField::Greeting(number), pass)),
        Err(_) => Ok(Text::default()),
    }
}

/// With content it gives that, which is already trimmed. Alone it stays until the end of the pass.
fn trim(_: &mut Expander, call: &MacroCall, _: &mut MacroPass) -> MacroResult {
    if call.scoped {
        Ok(call.args[0].clone())
    } else {
        call.gives("{{trim}}")
    }
}

/// A chat is given the default note only once it is open.
fn authors_note(expander: &mut Expander, _: &MacroCall, _: &mut MacroPass) -> MacroResult {
    let own = expander.scene.chat.metadata.note.text.as_ref();
    if expander.is_opening_group() {
        Ok(Text::default())
    } else if expander.is_opening {
        Ok(note(own))
    } else {
        Ok(note(own.or(expander.scene.profile.note.text.as_ref())))
    }
}

fn character_note(expander: &mut Expander, _: &MacroCall, _: &mut MacroPass) -> MacroResult {
    if expander.is_opening_group() {
        return Ok(Text::default());
    }
    let scene = expander.scene;
    let notes = &scene.profile.character_notes;
    let own = scene.card().and_then(|card| notes.get(&card.key));
    Ok(note(own.map(|own| &own.text)))
}

fn note(text: Option<&String>) -> Text {
    Text::new(text.map_or("", String::as_str), Source::Note)
}

fn examples(expander: &mut Expander, call: &MacroCall, pass: &mut MacroPass) -> MacroResult {
    let mut all = Text::default();
    for block in example_blocks(&expander.field_in(CardField::Examples, pass)) {
        all.push("<START>\n", call.origin());
        all.append(&block);
        all.push("\n", call.origin());
    }
    Ok(all)
}

fn system_prompt(expander: &mut Expander, call: &MacroCall, pass: &mut MacroPass) -> MacroResult {
    let Some(default) = expander.scene.profile.constants.get("defaultSystemPrompt") else {
        return call.gives("");
    };
    let own = expander.field_in(CardField::SystemPrompt, pass);
    if own.is_empty() {
        call.gives(default)
    } else {
        Ok(own)
    }
}

fn has_extension(expander: &mut Expander, call: &MacroCall, _: &mut MacroPass) -> MacroResult {
    let name = call.args[0].to_lowercase();
    let on = BUNDLED_EXTENSIONS.contains(&name.as_str())
        && !expander.scene.profile.disabled_extensions.contains(&name);
    call.gives(on.to_string())
}
