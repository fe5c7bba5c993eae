//! One row of a preset's tree.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use regex::Regex;
use strum::{Display, EnumIter, EnumString, IntoStaticStr};

use super::{Diagnostic, ProblemCode, Replacing, Rule};

pub type ItemId = Arc<str>;

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Display,
    EnumIter,
    EnumString,
    IntoStaticStr,
    strum::FromRepr,
)]
#[strum(serialize_all = "lowercase")]
pub enum Role {
    #[default]
    System,
    User,
    Assistant,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumIter, EnumString, strum::VariantNames,
)]
#[strum(serialize_all = "lowercase")]
pub enum Generation {
    #[default]
    Normal,
    Continue,
    Impersonate,
    Swipe,
    Regenerate,
    Quiet,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumIter, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Position {
    #[default]
    Relative,
    /// Depth counts inside the chat history.
    InChat,
    /// Depth counts from the end of the whole request.
    AtDepth,
}

/// A place that the scene fills.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumIter, EnumString, IntoStaticStr)]
#[strum(serialize_all = "camelCase")]
pub enum Marker {
    WorldInfoBefore,
    WorldInfoAfter,
    CharDescription,
    CharPersonality,
    Scenario,
    PersonaDescription,
    DialogueExamples,
    ChatHistory,
}

/// How the name of a prompt in a flat list opens a folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum DividerStyle {
    /// `<x>` or `---x---`, up to the prompt that closes it.
    Pair,
    /// `== x ==`, up to the next section.
    Section,
    /// `<x>` with no closing prompt, inside a section.
    SubSection,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Prompt,
    Folder,
    /// A folder that follows from a divider in a flat list. It is worked out again after every edit, and never stored.
    DrawnFolder(DividerStyle),
    Replace,
    Chat,
    CardPrompts,
    /// One of the scene's cards, by its index, below a card-prompts item. It exists only while a request is assembled.
    Card(usize),
    /// An input of a prompt file. It exists only while a request is assembled.
    Input,
    /// A file that a prompt file reads. It too exists only while a request is assembled.
    Include,
    /// Code for TavernAI's page. It is kept, and never run.
    Script,
    /// An image tool for TavernAI. It is kept, and never offered.
    MediaTool,
    Marker(Marker),
    /// A further entry in a flat preset's order for a prompt that it already lists.
    Repeat(ItemId),
    /// An entry in a flat preset's order for a prompt that does not exist.
    Dangling(ItemId),
}

impl Kind {
    pub fn name(&self) -> &'static str {
        match self {
            Kind::Prompt => "prompt",
            Kind::Folder | Kind::DrawnFolder(_) => "folder",
            Kind::Replace => "replace",
            Kind::Chat => "chat",
            Kind::CardPrompts => "card-prompts",
            Kind::Card(_) => "card",
            Kind::Input => "input",
            Kind::Include => "include",
            Kind::Script => "script",
            Kind::MediaTool => "media-tool",
            Kind::Marker(marker) => marker.into(),
            Kind::Repeat(_) => "repeat",
            Kind::Dangling(_) => "dangling",
        }
    }
}

/// What a budget sorts tokens into.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumIter, EnumString, strum::EnumCount,
)]
#[strum(serialize_all = "lowercase")]
pub enum Category {
    #[default]
    Instructions,
    Memories,
    Notes,
    Participants,
    Tools,
    History,
    Media,
}

impl Category {
    /// Its name for people. Files and JSON always have the plain one.
    pub fn label(self, in_sillytavern_words: bool) -> String {
        match self {
            Self::Memories if in_sillytavern_words => "World Info".to_owned(),
            Self::Notes if in_sillytavern_words => "Author's Note".to_owned(),
            Self::Participants if in_sillytavern_words => "card, persona".to_owned(),
            _ => self.to_string(),
        }
    }
}

/// How long a provider is asked to keep a cached prefix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumIter, EnumString)]
pub enum CachePoint {
    #[strum(serialize = "5m")]
    Short,
    #[strum(serialize = "1h")]
    Long,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Slot {
    pub required: bool,
    pub default: Option<String>,
}

/// Declares an item's editable properties once, so that editing, comparing and merging cannot miss one.
macro_rules! item {
    ($($(#[$doc:meta])* $variant:ident $field:ident: $type:ty = $default:expr, $label:literal;)*) => {
        #[derive(Clone, Debug, PartialEq)]
        pub struct Item {
            pub id: ItemId,
            pub kind: Kind,
            pub parent: Option<ItemId>,
            /// False while it waits outside a flat preset's order.
            pub listed: bool,
            /// What its file says of it that we do not understand, so that a copy keeps it. Only `formats` looks inside.
            pub foreign: Option<Arc<str>>,
            /// A second id that its file knows it by.
            pub alias: Option<ItemId>,
            $($(#[$doc])* pub $field: $type,)*
        }

        /// One property of an item, with a value.
        #[derive(Clone, Debug, PartialEq)]
        pub enum Field {
            $($variant($type),)*
        }

        impl Field {
            pub fn label(&self) -> &'static str {
                match self {
                    $(Field::$variant(_) => $label,)*
                }
            }
        }

        impl Item {
            pub fn new(id: &str, kind: Kind) -> Self {
                let blank = Self { id: id.into(), kind, parent: None, listed: true, foreign: None, alias: None, $($field: $default,)* };
                Self { name: id.to_owned(), ..blank }
            }

            pub fn fields(&self) -> Vec<Field> {
                vec![$(Field::$variant(Clone::clone(&self.$field)),)*]
            }

            pub fn set(&mut self, field: Field) {
                match field {
                    $(Field::$variant(value) => self.$field = value,)*
                }
            }
        }
    };
}

item! {
    Name name: String = String::new(), "name";
    /// The item's own switch. A folder above it may still silence it.
    Enabled enabled: bool = true, "switch";
    /// A role or a key of the preset's roles. Empty if the file gives none.
    Role role: String = "system".to_owned(), "role";
    /// The preset's own text.
    Text text: Arc<str> = "".into(), "text";
    Override override_text: Option<Arc<str>> = None, "override";
    /// Where `text` is kept, if not in the preset itself.
    File file: Option<String> = None, "file";
    Trim trim: bool = false, "trim";
    Slots slots: BTreeMap<String, Slot> = BTreeMap::new(), "slots";
    Position position: Position = Position::Relative, "position";
    /// `None` if the file gives no usable depth.
    Depth depth: Option<usize> = Some(0), "depth";
    Order order: f64 = 100.0, "order";
    /// `None` for every generation type.
    Triggers triggers: Option<Vec<Generation>> = None, "triggers";
    Rule rule: Rule = Rule::default(), "rule";
    Replacing replacing: Replacing = Replacing { all: false, request: true, display: false }, "replacing";
    PickOne pick_one: bool = false, "pick";
    ForbidOverrides forbid_overrides: bool = false, "card overrides";
    /// A custom prompt that is flagged as built in, which SillyTavern never sends in place.
    Misflagged misflagged: bool = false, "system_prompt flag";
    /// What the text in use is called among the variants.
    Variant variant: Option<String> = None, "variant";
    /// The texts not in use.
    Variants variants: BTreeMap<String, Arc<str>> = BTreeMap::new(), "variants";
    /// A drawn section that ends above this row, and not only at the next header.
    Closes closes: Option<DividerStyle> = None, "section end";
    /// `None` follows its folder, and then what its text is made of.
    Category category: Option<Category> = None, "category";
    /// The most tokens that `budget` allows it.
    Limit limit: Option<usize> = None, "token limit";
    /// The cached prefix is to end after it.
    Cache cache: Option<CachePoint> = None, "cache point";
    /// The codes of problems that are not reported for it.
    Ignore ignore: Vec<String> = Vec::new(), "ignored problems";
}

/// This holds because an order is never NaN. It lets two `Arc`s of one item be compared by their pointers.
impl Eq for Item {}

static EXCLUSIVE_GROUP: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"@(?:mutual-)?exclusive-group[ \t]+([^\r\n}@]+)").expect("a valid pattern")
});

/// The first spelling is ours. The second is the name alone on a line, since TavernAI does not publish its own.
static PLACEHOLDERS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    [r"\{\{\s*NAME\s*\}\}", r"^[^\w\n<]*NAME[^\w\n]*$"].map(|spelling| {
        let spelling = spelling.replace("NAME", "(?:chat|card[ _-]?prompts)");
        Regex::new(&format!(r"(?im)\n?{spelling}\n?")).expect("a valid pattern")
    })
});

impl Item {
    pub fn is_folder(&self) -> bool {
        matches!(
            self.kind,
            Kind::Folder | Kind::DrawnFolder(_) | Kind::Card(_)
        )
    }

    pub fn is_drawn_folder(&self) -> bool {
        matches!(self.kind, Kind::DrawnFolder(_))
    }

    pub fn has_text(&self) -> bool {
        matches!(self.kind, Kind::Prompt | Kind::Replace | Kind::Script) || self.is_structural()
    }

    /// It stands for the chat or the cards, and its text goes around them.
    pub fn is_structural(&self) -> bool {
        matches!(self.kind, Kind::Chat | Kind::CardPrompts)
    }

    pub fn is_history(&self) -> bool {
        matches!(self.kind, Kind::Chat | Kind::Marker(Marker::ChatHistory))
    }

    /// Where a structural item's text names what it stands for. Without such a place, that follows the text.
    pub fn placeholder(&self) -> Range<usize> {
        let text = self.text_in_force();
        match PLACEHOLDERS.iter().find_map(|spelling| spelling.find(text)) {
            Some(found) => found.range(),
            None => text.len()..text.len(),
        }
    }

    /// A copy that holds its own text, and needs no other file.
    pub fn standing_alone(&self) -> Item {
        Item {
            text: self.editable_text().clone(),
            override_text: None,
            file: None,
            alias: None,
            ..self.clone()
        }
    }

    pub fn variant_in_use(&self) -> &str {
        self.variant.as_deref().unwrap_or("original")
    }

    /// The text that an edit changes.
    pub fn editable_text(&self) -> &Arc<str> {
        self.override_text.as_ref().unwrap_or(&self.text)
    }

    /// The override, unless it has lost a required slot.
    pub fn override_in_force(&self) -> Option<&Arc<str>> {
        self.override_text
            .as_ref()
            .filter(|text| self.slots_missing_from(text).is_empty())
    }

    pub fn override_problem(&self) -> Option<Diagnostic> {
        let missing = self.slots_missing_from(self.override_text.as_ref()?);
        if missing.is_empty() {
            return None;
        }

        let message = format!(
            "its override is not used, because it lacks {}; put that back, or reset it",
            missing.join(", ")
        );
        Some(Diagnostic::new(ProblemCode::OverrideDropsSlot, message).about(&self.id))
    }

    /// The text that is sent.
    pub fn text_in_force(&self) -> &Arc<str> {
        self.override_in_force().unwrap_or(&self.text)
    }

    /// The required slots that `text` lacks, each in its braces.
    pub fn slots_missing_from(&self, text: &str) -> Vec<String> {
        let uses = self.slot_uses(text);
        let missing = self
            .slots
            .iter()
            .filter(|(name, slot)| slot.required && uses.iter().all(|(_, used)| used != name));
        missing.map(|(name, _)| format!("{{{name}}}")).collect()
    }

    /// Where `text` names a declared slot. `{{name}}` is someone else's syntax, and does not count.
    pub fn slot_uses<'a>(&self, text: &'a str) -> Vec<(Range<usize>, &'a str)> {
        if self.slots.is_empty() {
            return Vec::new();
        }

        let mut uses = Vec::new();
        for (open, _) in text.match_indices('{') {
            let Some(length) = text[open + 1..].find(['{', '}']) else {
                break;
            };
            let (name, rest) = text[open + 1..].split_at(length);
            let is_doubled = text[..open].ends_with('{') && rest.starts_with("}}");
            if rest.starts_with('}') && !is_doubled && self.slots.contains_key(name) {
                uses.push((open..open + length + 2, name));
            }
        }
        uses
    }

    /// The pick-one group that a comment in the text declares.
    pub fn exclusive_group(&self) -> Option<&str> {
        let found = EXCLUSIVE_GROUP.captures(self.text_in_force())?;
        match found.get(1)?.as_str().trim() {
            "" => None,
            name => Some(name),
        }
    }
}
