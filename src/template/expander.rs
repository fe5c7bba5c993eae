//! The state that macros read and write during one assembly, and one pass over one text.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use super::draws::Draws;
use super::evaluate::{Frame, MacroError};
use super::syntax::{TagHead, parse};
use super::variables::Variables;
use crate::model::{
    CardField, ChatMessage, Generation, ItemId, Origin, ProblemCode, Scene, Source, Syntax, Text,
};

/// What a stray `{{else}}` leaves until the end of its pass.
pub(super) const ELSE_MARK: &str = "\0\u{1f}else\u{1f}\0";
/// The most that one variable, one macro's result or one script's may hold, in bytes.
pub const MAX_VALUE: usize = 16 << 20;
/// The most that all macros of one assembly may produce, in bytes.
const MAX_TOTAL: usize = 256 << 20;

static OLD_SPELLING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u)<(user|bot|char|group|charifnotgroup)>|\{\{time_(utc[+-][0-9]+)\}\}")
        .expect("a valid pattern")
});
static TRIM: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u)(?:\r?\n)*\{\{trim\}\}(?:\r?\n)*").expect("a valid pattern")
});

/// A message that is borrowed from the chat, or is new. A `Cow` would be as large as a message, and there are many.
pub enum MessageRef<'a> {
    Stored(&'a ChatMessage),
    New(Box<ChatMessage>),
}

impl std::ops::Deref for MessageRef<'_> {
    type Target = ChatMessage;

    fn deref(&self) -> &ChatMessage {
        match self {
            Self::Stored(message) => message,
            Self::New(message) => message,
        }
    }
}

/// A chat message as one generation sees it.
pub struct ChatTurn<'a> {
    pub message: MessageRef<'a>,
    pub source: Source,
    /// Set once a script or a macro has changed the stored text.
    pub rewritten: Option<Text>,
}

impl ChatTurn<'_> {
    pub fn as_str(&self) -> &str {
        self.rewritten.as_deref().unwrap_or(&self.message.text)
    }

    pub fn text(&self) -> Text {
        match &self.rewritten {
            Some(text) => text.clone(),
            None => Text::new(&self.message.text, self.source),
        }
    }
}

/// What macros may ask about the preset.
pub struct PresetFacts {
    pub syntax: Syntax,
    pub model: String,
    pub context: usize,
    pub max_output: usize,
    /// The id of each item. Random draws are keyed by id so that a move does not roll them again.
    pub item_ids: Vec<ItemId>,
}

/// A problem in a text, which `assemble` turns into a diagnostic about the item that holds it.
pub struct MacroProblem {
    pub origin: Origin,
    pub code: ProblemCode,
    pub message: String,
}

/// How one text is expanded.
#[derive(Default)]
pub struct PassOptions {
    /// What the first `{{original}}` gives.
    pub original: Option<Text>,
    /// What `{{lastChatMessage}}` gives.
    pub continued: Option<Text>,
    /// Results are escaped for use in a regular expression.
    pub for_regex: bool,
    /// Who `{{char}}` is, if not the speaker.
    pub character: Option<String>,
    /// Who `{{user}}` is, if not the persona.
    pub user: Option<String>,
    /// Card macros give nothing, because this text is part of the card.
    pub inside_card: bool,
    /// The text's syntax, if not the preset's.
    pub syntax: Option<Syntax>,
}

/// The state that lasts while one text is expanded.
pub(super) struct MacroPass<'a> {
    pub options: PassOptions,
    pub text: &'a str,
    pub hash: OnceCell<u64>,
    pub card_fields: BTreeMap<CardField, Text>,
}

/// Expands macros, and holds the state that lasts for one assembly.
pub struct Expander<'a> {
    pub scene: &'a Scene,
    pub generation: Generation,
    /// The chat is being opened, so nothing has been typed and no generation has begun.
    pub is_opening: bool,
    pub chat: Vec<ChatTurn<'a>>,
    /// The text still in the send box.
    pub input: &'a str,
    pub variables: Variables,
    pub outlets: BTreeMap<String, Text>,
    pub problems: Vec<MacroProblem>,
    pub draws: Draws<'a>,
    /// How many texts have had macros to expand.
    pub passes: usize,
    pub(super) facts: PresetFacts,
    pub(super) depth: usize,
    pub(super) scripts: Option<rquickjs::Context>,
    produced: usize,
}

impl<'a> Expander<'a> {
    pub fn new(scene: &'a Scene, mut facts: PresetFacts, variables: Variables) -> Self {
        Self {
            scene,
            generation: scene.turn.generation,
            is_opening: false,
            chat: Vec::new(),
            input: &scene.turn.input,
            variables,
            outlets: BTreeMap::new(),
            problems: Vec::new(),
            draws: Draws::new(scene, std::mem::take(&mut facts.item_ids)),
            passes: 0,
            facts,
            depth: 0,
            scripts: None,
            produced: 0,
        }
    }

    /// Expands the text in one pass. What a macro returns is not read again.
    pub fn expand(&mut self, text: Text) -> Text {
        self.expand_with(text, PassOptions::default())
    }

    pub fn expand_with(&mut self, text: Text, options: PassOptions) -> Text {
        let syntax = options.syntax.unwrap_or(self.facts.syntax);
        if has_no_macros(&text) {
            return text;
        }

        self.passes += 1;
        if syntax == Syntax::Plain {
            return text;
        }
        if text.len() > MAX_VALUE
            && let Some(origin) = text.origin_at(0)
        {
            let megabytes = MAX_VALUE >> 20;
            let message = format!(
                "its text is longer than {megabytes} MB, so its macros stay as they are written"
            );
            self.report(origin, ProblemCode::MacroLimit, message);
            return text;
        }
        if syntax == Syntax::TavernAi {
            return self.fill_placeholders(text, options.character.as_deref());
        }

        let mut pass = MacroPass {
            options,
            text: &text,
            hash: OnceCell::new(),
            card_fields: BTreeMap::new(),
        };
        let modern = modernised(text.clone());
        let tags = parse(&modern);
        let frame = Frame::new(&modern, &tags, None);
        finish_pass(self.evaluate_whole(&frame, &mut pass))
    }

    /// Accounts for text that a macro produced.
    pub(super) fn spend(&mut self, bytes: usize) -> Result<(), MacroError> {
        if bytes > MAX_VALUE {
            return Err(MacroError::too_large());
        }

        self.produced += bytes;
        // Short results still pass afterwards, so that one runaway prompt does not blank the names in all the others.
        if self.produced > MAX_TOTAL && bytes > 1024 {
            return Err(MacroError::Limit(format!(
                "macros have produced more than {} MB in all",
                MAX_TOTAL >> 20
            )));
        }
        Ok(())
    }

    /// A number from 0 up to 1 that depends only on the seed, the source and how often the source has drawn.
    pub fn draw(&mut self, source: Source) -> f64 {
        self.draws.for_source(source, None)
    }

    /// A group's chat is opened before a member is chosen, and before the chat's metadata is loaded.
    pub(super) fn is_opening_group(&self) -> bool {
        self.is_opening && self.scene.characters.group.is_some()
    }

    /// Who `{{char}}` is in this pass.
    pub(super) fn character<'p>(&'p self, pass: &'p MacroPass) -> &'p str {
        match &pass.options.character {
            Some(name) => name,
            None if self.is_opening_group() => "",
            None => self.scene.character(),
        }
    }

    /// The chat without a reply that is being swiped away.
    pub(super) fn chat_before_swipe(&self) -> &[ChatTurn<'a>] {
        match self.chat.split_last() {
            Some((_, earlier)) if self.generation == Generation::Swipe => earlier,
            _ => &self.chat,
        }
    }
}

/// Whether a pass is sure to change nothing.
fn has_no_macros(text: &str) -> bool {
    let bytes = text.as_bytes();
    memchr::memchr3_iter(b'{', b'\\', b'<', bytes).all(|at| match bytes[at..] {
        [b'{', b'{', ..] | [b'\\', b'{' | b'}', ..] => false,
        [b'<', letter, ..] => !b"ubcg".contains(&letter.to_ascii_lowercase()),
        _ => true,
    })
}

/// Whether expanding `text` gives the same result, and has no effect, whenever it happens.
pub fn is_timeless(text: &str) -> bool {
    const CONSTANT: [&str; 7] = ["user", "char", "match", "newline", "space", "trim", "noop"];
    let is_constant = |name: &str| {
        CONSTANT
            .iter()
            .any(|constant| constant.eq_ignore_ascii_case(name))
    };
    !text.contains("{{")
        || parse(text)
            .iter()
            .all(|tag| matches!(tag.head, TagHead::Call(name) if is_constant(name)))
}

/// Rewrites the old spellings, such as `<USER>` and `{{time_UTC+2}}`, as the macros that they stand for.
fn modernised(text: Text) -> Text {
    let mut replacements = Vec::new();
    for found in OLD_SPELLING.captures_iter(&text) {
        let range = found.get_match().range();
        let Some(origin) = text.origin_at(range.start) else {
            continue;
        };
        let name = match found.get(1) {
            Some(name) if name.as_str().eq_ignore_ascii_case("bot") => "char".to_owned(),
            Some(name) => name
                .as_str()
                .to_ascii_lowercase()
                .replace("ifnotgroup", "IfNotGroup"),
            None => format!("time::{}", &found[2]),
        };
        let tag = Text::with_origin(&format!("{{{{{name}}}}}"), origin.derived());
        replacements.push((range, tag));
    }
    text.spliced(replacements)
}

/// The last step of a pass: escaped braces, `{{trim}}` and stray `{{else}}`.
pub(super) fn finish_pass(text: Text) -> Text {
    let escapes = text
        .match_indices('\\')
        .filter(|(at, _)| text[at + 1..].starts_with(['{', '}']));
    let escapes = escapes.map(|(at, _)| at..at + 1).collect();
    let text = text.without(escapes);

    let trims = TRIM.find_iter(&text).map(|found| found.range()).collect();
    text.without(trims).replace_all(ELSE_MARK, &Text::default())
}
