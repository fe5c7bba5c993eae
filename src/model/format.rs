//! The formats that a preset can be kept in, and what each of them can store.
//!
//! The preview must show what a file's own program would send, so a preset gets nothing that this program would ignore.
//! Edits, commands and the app ask [`Capabilities`] about that. They never ask which format it is.

use strum::EnumIter;

use super::{Item, Kind, Position, Preset, Refusal, Rule, Scan};

/// A file that could be of two formats is taken for the later one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, EnumIter)]
pub enum PresetFormat {
    #[default]
    Toml,
    /// A chat completion preset of SillyTavern.
    SillyTavern,
    /// A character card's own tree of prompts.
    Card,
    /// One of the prompt managers in a TavernAI pack.
    Pack,
    /// A folder of markdown files, each of them one prompt.
    Folder,
    /// A file that is one request, such as a `.prompty` or a `SKILL.md`.
    PromptFile,
    /// A folder of such files, each of them one item. One of them at a time is previewed.
    Collection,
}

impl PresetFormat {
    pub fn capabilities(self) -> &'static Capabilities {
        match self {
            Self::Toml | Self::Folder => &NATIVE,
            Self::SillyTavern => &SILLYTAVERN,
            Self::Pack => &PACK,
            Self::Card => &CARD,
            Self::PromptFile | Self::Collection => &PROMPT_FILE,
        }
    }
}

/// Where the files are that prompts attach with `![[file]]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttachmentStorage {
    /// In the preset's folder.
    Beside,
    /// Inside the preset's own file.
    Embedded,
    /// Nowhere, because the file travels alone and has no room for others.
    Unavailable,
}

/// What a format can store.
#[derive(Debug)]
pub struct Capabilities {
    /// What a message calls a file of this format.
    pub noun: &'static str,
    /// The program whose format it is, unless that is promptree.
    pub program: Option<&'static str>,
    /// A file is one text, from which all else follows. Nothing but that text can be edited.
    pub is_one_text: bool,

    // The tree
    /// The file has a flat list, and folders are drawn from the names of its prompts.
    pub folders_from_names: bool,
    /// A folder can have a role, a position and triggers.
    pub folder_settings: bool,
    /// A prompt can be kept outside the order.
    pub unused_prompts: bool,
    /// SillyTavern's built-in prompts and markers are always there, each once and under its own id.
    pub pinned_built_ins: bool,
    /// A new item's id is a UUID, not a word from its name.
    pub uuid_ids: bool,
    /// A new prompt has SillyTavern's default depth, whatever its position.
    pub default_depth: bool,
    pub merge_groups: bool,

    // Kinds of item
    /// SillyTavern's markers, such as Chat History.
    pub markers: bool,
    /// The chat and card-prompts nodes.
    pub structural_nodes: bool,
    pub replace_items: bool,
    /// TavernAI's script and media-tool items.
    pub script_items: bool,

    // Fields of an item
    pub at_depth: bool,
    pub in_chat: bool,
    pub activation_rules: bool,
    /// A rule can look at the user's last message alone.
    pub last_user_scan: bool,
    pub triggers: bool,
    pub slots: bool,
    pub trim: bool,
    pub cache_points: bool,
    /// `None` if `![[file]]` is plain text.
    pub attachments: Option<AttachmentStorage>,

    // The preset as a whole
    /// Role names of its own, and role presets.
    pub custom_roles: bool,
    /// The settings that SillyTavern does not have.
    pub extra_settings: bool,
    /// Settings stand under the tables and keys of our TOML, so a message can name those.
    pub toml_setting_keys: bool,
    /// It names a model for each provider, not one for all.
    pub model_per_provider: bool,
    pub choice_of_syntax: bool,
    /// A prompt's text can be kept in a markdown file of its own.
    pub text_files: bool,
}

const NATIVE: Capabilities = Capabilities {
    noun: "a preset",
    program: None,
    is_one_text: false,

    folders_from_names: false,
    folder_settings: true,
    unused_prompts: false,
    pinned_built_ins: false,
    uuid_ids: false,
    default_depth: false,
    merge_groups: true,

    markers: true,
    structural_nodes: true,
    replace_items: true,
    script_items: true,

    at_depth: true,
    in_chat: true,
    activation_rules: true,
    last_user_scan: true,
    triggers: true,
    slots: true,
    trim: true,
    cache_points: true,
    attachments: Some(AttachmentStorage::Beside),

    custom_roles: true,
    extra_settings: true,
    toml_setting_keys: true,
    model_per_provider: false,
    choice_of_syntax: true,
    text_files: true,
};

const SILLYTAVERN: Capabilities = Capabilities {
    noun: "a SillyTavern preset",
    program: Some("SillyTavern"),
    is_one_text: false,

    folders_from_names: true,
    folder_settings: false,
    unused_prompts: true,
    pinned_built_ins: true,
    uuid_ids: true,
    default_depth: true,
    merge_groups: false,

    markers: true,
    structural_nodes: false,
    replace_items: false,
    script_items: false,

    at_depth: false,
    in_chat: true,
    activation_rules: false,
    last_user_scan: false,
    triggers: true,
    slots: false,
    trim: false,
    cache_points: false,
    attachments: None,

    custom_roles: false,
    extra_settings: false,
    toml_setting_keys: false,
    model_per_provider: true,
    choice_of_syntax: false,
    text_files: false,
};

const PACK: Capabilities = Capabilities {
    noun: "a TavernAI pack",
    program: Some("TavernAI"),
    markers: false,
    in_chat: false,
    last_user_scan: false,
    triggers: false,
    slots: false,
    attachments: Some(AttachmentStorage::Embedded),
    choice_of_syntax: false,
    text_files: false,
    ..NATIVE
};

const CARD: Capabilities = Capabilities {
    noun: "a card",
    markers: false,
    structural_nodes: false,
    attachments: Some(AttachmentStorage::Unavailable),
    text_files: false,
    ..NATIVE
};

const PROMPT_FILE: Capabilities = Capabilities {
    noun: "a prompt file",
    program: None,
    is_one_text: true,
    folders_from_names: false,
    unused_prompts: false,
    pinned_built_ins: false,
    markers: false,
    in_chat: false,
    triggers: false,
    model_per_provider: false,
    ..SILLYTAVERN
};

impl Capabilities {
    /// Refuses `feature` unless `is_stored`, which is one of these capabilities.
    pub fn require(&self, is_stored: bool, feature: &str) -> Result<(), Refusal> {
        if is_stored {
            Ok(())
        } else {
            Err(self.refusal(feature))
        }
    }

    /// Says that the format has no `feature`.
    pub fn refusal(&self, feature: &str) -> Refusal {
        Refusal(format!("{} has no {feature}", self.noun))
    }

    /// Refuses an item that the format cannot store whole.
    pub fn check_item(&self, item: &Item) -> Result<(), Refusal> {
        if let Kind::Marker(marker) = item.kind
            && self.pinned_built_ins
            && *item.id != marker.to_string()
        {
            return Err(Refusal(format!("{} has {marker} only once", self.noun)));
        }

        match self.missing_kind(item).or(self.missing_field(item)) {
            Some(feature) => Err(self.refusal(feature)),
            None => Ok(()),
        }
    }

    fn missing_kind(&self, item: &Item) -> Option<&'static str> {
        let feature = match item.kind {
            Kind::Chat | Kind::CardPrompts | Kind::Marker(_)
                if !self.markers && !self.structural_nodes =>
            {
                "structural nodes"
            }
            Kind::Chat | Kind::CardPrompts if !self.structural_nodes => {
                "structural nodes beside its markers"
            }
            Kind::Marker(_) if !self.markers => "SillyTavern markers",
            Kind::Replace if !self.replace_items => "replace rules",
            Kind::Script | Kind::MediaTool if !self.script_items => "script or media-tool items",
            _ => return None,
        };
        Some(feature)
    }

    fn missing_field(&self, item: &Item) -> Option<&'static str> {
        let has_folder_settings = item.kind == Kind::Folder
            && (item.triggers.is_some()
                || item.role != "system"
                || item.position != Position::Relative);

        let feature = if !self.folder_settings && has_folder_settings {
            "role, position or triggers for a folder"
        } else if !self.at_depth && item.position == Position::AtDepth {
            "at-depth position"
        } else if !self.in_chat && item.position == Position::InChat {
            "in-chat position"
        } else if !self.activation_rules && item.rule != Rule::default() {
            "activation rules"
        } else if !self.last_user_scan && item.rule.scan == Some(Scan::LastUser) {
            "scan of the user's last message"
        } else if !self.triggers && item.triggers.is_some() {
            "triggers"
        } else if !self.slots && !item.slots.is_empty() {
            "slots"
        } else if !self.trim && item.trim {
            "trim"
        } else if !self.cache_points && item.cache.is_some() {
            "cache points"
        } else {
            return None;
        };
        Some(feature)
    }
}

impl Preset {
    /// What this preset's format can store.
    pub fn capabilities(&self) -> &'static Capabilities {
        self.format.capabilities()
    }

    /// Whether `![[file]]` in a text attaches a file.
    pub fn has_attachment_syntax(&self) -> bool {
        self.capabilities().attachments.is_some()
    }

    /// Whether these are a card's own prompts, on the card or in a pack.
    pub fn belongs_to_card(&self) -> bool {
        self.owner.is_some() || self.format == PresetFormat::Card
    }
}
