//! Every macro, in one table that evaluation, help and completion all read.

mod card;
mod random;
mod time;

pub use card::example_blocks;
pub use time::parse_time;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::model::{Card, CardField, Generation, Origin, ProblemCode, Role, Source, Text};
use crate::template::evaluate::{Frame, MacroError, MacroResult};
use crate::template::expander::{ChatTurn, ELSE_MARK, Expander, MAX_VALUE, MacroPass};
use crate::template::syntax::VariableScope::{Global, Local};
use crate::template::syntax::{Operation, Tag, VariableScope};

#[derive(Clone, Copy)]
pub enum Arity {
    Exactly(usize),
    Optional,
    List,
}

impl Arity {
    pub fn allows(self, count: usize) -> bool {
        match self {
            Self::Exactly(wanted) => count == wanted,
            Self::Optional => count <= 1,
            Self::List => true,
        }
    }

    pub fn takes_content_after(self, count: usize) -> bool {
        !matches!(self, Self::List) && self.allows(count + 1)
    }
}

pub struct MacroCall<'a> {
    pub args: &'a [Text],
    pub frame: &'a Frame<'a>,
    pub tag: &'a Tag<'a>,
    /// The last argument is the content between an opening and a closing tag.
    pub scoped: bool,
}

impl MacroCall<'_> {
    pub fn origin(&self) -> Origin {
        self.frame.origin(self.tag)
    }

    pub fn gives(&self, text: impl AsRef<str>) -> MacroResult {
        Ok(Text::with_origin(text.as_ref(), self.origin()))
    }

    /// The first argument as an integer, or `default` without one.
    fn integer(&self, default: i64) -> Result<i64, MacroError> {
        let digits = |arg: &&Text| !arg.starts_with('+');
        self.args
            .first()
            .map_or(Some(default), |arg| Some(arg).filter(digits)?.parse().ok())
            .ok_or(MacroError::Arguments)
    }

    fn repeated(&self, text: &str) -> MacroResult {
        let count = usize::try_from(self.integer(1)?).map_err(|_| MacroError::Arguments)?;
        if count > MAX_VALUE {
            Err(MacroError::too_large())
        } else {
            self.gives(text.repeat(count))
        }
    }
}

pub enum MacroKind {
    /// A fact about the scene.
    Fact(fn(&Expander) -> String),
    Card(CardField),
    Variable(VariableScope, Operation),
    /// A value from the user's settings, under the macro's first name.
    Constant,
    /// A Moment.js format for the current time.
    Clock(&'static str),
    /// Belongs to one of SillyTavern's bundled extensions, whose state we cannot see.
    Extension,
    Comment,
    If,
    Custom(fn(&mut Expander, &MacroCall, &mut MacroPass) -> MacroResult),
}

pub struct Macro {
    /// The usual name, then its aliases.
    pub names: &'static [&'static str],
    /// How its arguments are written in help.
    parameters: &'static str,
    pub help: &'static str,
    pub(in crate::template) arity: Arity,
    pub(in crate::template) run: MacroKind,
}

impl Macro {
    pub fn usage(&self) -> String {
        format!("{{{{{}{}}}}}", self.names[0], self.parameters)
    }

    /// What is typed next once its name is complete.
    pub fn after_name(&self) -> &'static str {
        ["::", " "]
            .into_iter()
            .find(|start| self.parameters.starts_with(start))
            .unwrap_or("}}")
    }

    pub fn names_a_variable(&self) -> bool {
        matches!(self.run, MacroKind::Variable(..))
    }

    pub fn takes_arguments(&self) -> bool {
        !matches!(self.arity, Exactly(0))
    }

    const fn taking(self, arity: Arity, parameters: &'static str) -> Self {
        Self {
            arity,
            parameters,
            ..self
        }
    }
}

const fn plain(names: &'static [&'static str], help: &'static str, run: MacroKind) -> Macro {
    Macro {
        names,
        parameters: "",
        help,
        arity: Exactly(0),
        run,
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

use Arity::{Exactly, List, Optional};
use MacroKind::{Clock, Constant, Custom, Fact};

#[rustfmt::skip]
pub static MACROS: &[Macro] = &[
    plain(&["user"], "The user's name.", Custom(|x, call, pass| call.gives(pass.options.user.as_deref().unwrap_or(x.scene.user())))),
    plain(&["char"], "The character's name; in a group, the speaker's.",
        Custom(|x, call, pass| call.gives(pass.options.character.as_deref().unwrap_or(x.scene.character())))),
    plain(&["group", "charIfNotGroup"], "All members' names, or the character's.", Fact(|x| names(x, x.scene.character(), |_| true))),
    plain(&["groupNotMuted"], "The unmuted members' names.", Fact(|x| names(x, x.scene.character(), |card| !x.scene.characters.is_muted(card)))),
    plain(&["notChar"], "The unmuted members but the speaker, or the user.",
        Custom(not_char)),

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
    plain(&["charVersion", "version", "char_version"], "The card's version.",
        Custom(|x, call, pass| call.gives(x.scene.card().filter(|_| !pass.options.inside_card).map_or("", |card| &card.version)))),
    plain(&["greeting", "charFirstMessage"], "The first message, or an alternate greeting.",
        Custom(|x, call, pass| Ok(usize::try_from(call.integer(0)?).map(|n| x.field_in(CardField::Greeting(n), pass)).unwrap_or_default())))
        .taking(Optional, "[::number]"),
    plain(&["original"], "In a card's own prompt: the preset's text that it replaces.",
        Custom(|_, _, pass| pass.options.original.as_mut().map(std::mem::take).ok_or(MacroError::Arguments))),

    plain(&["lastMessage"], "The last message.", Custom(|x, _, _| Ok(last(x, |_| true)))),
    plain(&["lastUserMessage"], "The user's last visible message.",
        Custom(|x, _, _| Ok(last(x, |turn| !turn.message.hidden && turn.message.role == Role::User)))),
    plain(&["lastCharMessage"], "The last visible message that is not the user's.",
        Custom(|x, _, _| Ok(last(x, |turn| !turn.message.hidden && turn.message.role != Role::User)))),
    plain(&["lastChatMessage"], "In the continue nudge: the text being continued.",
        Custom(|_, _, pass| pass.options.continued.clone().ok_or(MacroError::Arguments))),
    plain(&["lastMessageId"], "The index of the last message.", Fact(|x| or_empty(x.settled_chat().len().checked_sub(1)))),
    plain(&["allChatRange"], "0 to the index of the last message.", Fact(|x| or_empty(x.chat.len().checked_sub(1).map(|last| format!("0-{last}"))))),
    plain(&["firstDisplayedMessageId"], "The first of the last 100 messages.",
        Fact(|x| or_empty((!x.chat.is_empty()).then(|| x.scene.chat.messages.len().saturating_sub(100))))),
    plain(&["firstIncludedMessageId"], "The oldest message that the previous run sent.", Fact(|x| or_empty(x.scene.chat.metadata.first_included.as_ref()))),
    plain(&["currentSwipeId"], "The number of the last message's swipe.",
        Fact(|x| or_empty(swipes(x).map(|(index, count)| 1 + if x.generation == Generation::Swipe { count } else { index })))),
    plain(&["lastSwipeId"], "How many swipes the last message has.", Fact(|x| or_empty(swipes(x).map(|(_, count)| count)))),
    plain(&["input"], "The text still in the send box.", Fact(|x| x.input.to_owned())),
    plain(&["lastGenerationType"], "The generation type.", Fact(|x| x.generation.to_string())),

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
    plain(&["trim"], "Removes the line breaks around it.",
        Custom(|_, call, _| if call.scoped { Ok(call.args[0].clone()) } else { call.gives("{{trim}}") })).taking(Optional, ""),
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
    plain(&["authorsNote"], "The chat's Author's Note.",
        Custom(|x, _, _| Ok(note(x.scene.chat.metadata.note.text.as_ref().or(x.scene.profile.note.text.as_ref()))))),
    plain(&["defaultAuthorsNote"], "The default Author's Note.", Custom(|x, _, _| Ok(note(x.scene.profile.note.text.as_ref())))),
    plain(&["charAuthorsNote"], "The user's note for this character.",
        Custom(|x, _, _| Ok(note(x.scene.card().and_then(|card| Some(&x.scene.profile.character_notes.get(&card.key)?.text)))))),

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

pub fn find_macro(name: &str) -> Option<&'static Macro> {
    static BY_NAME: LazyLock<FxHashMap<String, &Macro>> = LazyLock::new(|| {
        MACROS
            .iter()
            .flat_map(|known| {
                known
                    .names
                    .iter()
                    .map(move |name| (name.to_ascii_lowercase(), known))
            })
            .collect()
    });
    BY_NAME
        .get(name)
        .or_else(|| BY_NAME.get(&name.to_ascii_lowercase()))
        .copied()
}

impl Expander<'_> {
    pub(in crate::template) fn run(
        &mut self,
        known: &Macro,
        call: &MacroCall,
        pass: &mut MacroPass,
    ) -> MacroResult {
        match known.run {
            Fact(fact) => call.gives(fact(self)),
            MacroKind::Card(field) => Ok(self.field_in(field, pass)),
            MacroKind::Variable(scope, operation) => {
                self.access(scope, operation, call.args, call.origin())
            }
            Constant => call.gives(
                self.scene
                    .profile
                    .constants
                    .get(known.names[0])
                    .map_or("", String::as_str),
            ),
            Clock(format) => call.gives(time::format(&self.scene.now, format)),
            MacroKind::Extension => {
                let written = &call.frame.text[call.tag.range.clone()];
                let message = format!(
                    "{written} is filled by a SillyTavern extension, and is taken to be empty"
                );
                self.report(call.origin(), ProblemCode::ExtensionMacro, message);
                Ok(Text::default())
            }
            MacroKind::Comment | MacroKind::If => Ok(Text::default()),
            Custom(run) => run(self, call, pass),
        }
    }
}

fn or_empty(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

fn names(expander: &Expander, solo: &str, counts: impl Fn(&Card) -> bool) -> String {
    if expander.scene.characters.group.is_none() {
        return solo.to_owned();
    }
    let members = expander
        .scene
        .characters
        .cards
        .iter()
        .filter(|card| counts(card));
    members
        .map(|card| card.name.as_str())
        .collect::<Vec<_>>()
        .join(", ")
}

fn not_char(expander: &mut Expander, call: &MacroCall, pass: &mut MacroPass) -> MacroResult {
    let scene = expander.scene;
    let character = pass
        .options
        .character
        .as_deref()
        .unwrap_or(scene.character());
    call.gives(names(expander, scene.user(), |card| {
        !scene.characters.is_muted(card) && card.name != character
    }))
}

fn last(expander: &Expander, counts: impl Fn(&ChatTurn) -> bool) -> Text {
    expander
        .settled_chat()
        .iter()
        .rfind(|turn| counts(turn))
        .map(ChatTurn::text)
        .unwrap_or_default()
}

fn swipes(expander: &Expander) -> Option<(usize, usize)> {
    let message = &expander.chat.last()?.message;
    message
        .swipes
        .or((message.role != Role::User).then_some((0, 1)))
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
