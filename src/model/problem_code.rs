//! Every kind of problem, with its severity and explanation. The tables of docs/problems.md are generated from here.

use super::Severity;

/// The kind of a problem. Its name in kebab case is printed, and is stored in `ignore` lists, so it must not change.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
pub enum ProblemCode {
    // Variables
    VariableNeverSet,
    VariableReadEarly,
    VariableSettersOff,
    VariableNeverRead,
    GreetingSetsVariable,

    // Text
    UnknownMacro,
    MissingBrace,
    UnclosedMacro,
    MacroArguments,
    MacroLimit,
    LoreLimit,
    MacroInPlainText,
    MissingAttachment,
    UnclosedTag,
    UnopenedTag,
    RegexInvalid,
    ScriptFailed,
    RegexSkipped,
    NeverMatches,
    SlotWithoutValue,
    SlotNotInText,
    MergeConflict,
    ConflictInCode,

    // Structure
    DuplicateId,
    DanglingEntry,
    NeverSent,
    PickOne,
    UnmetRequirement,
    Conflict,
    NoHistory,
    RoleDecidesOrder,
    OverWindow,
    OverLimit,
    BadTokenizer,
    InputCut,
    LimitWithoutFile,
    NothingToCount,
    UnreadableFile,
    SkippedFiles,
    FrontMatterSent,
    NumberOrder,
    RoleFromName,

    // Prompt files
    TemplateRefused,
    InputRequired,
    InputMissing,
    InputUnused,
    InputUndeclared,
    RoleInValue,
    EnvironmentNotRead,

    // Overrides and secrets
    OverrideUnused,
    OverrideDropsSlot,
    OverrideStale,
    Overrides,
    Secret,

    // The model
    PrefillRefused,
    PrefillAsUser,
    TrailingSpace,
    EmptyBlock,
    HalfCharacter,
    SamplerRefused,
    ParameterRefused,
    OverModelLimit,
    SettingNotSent,
    ThinkingBudget,
    MediaNotTaken,
    MediaTooLarge,
    RoleRefused,
    NoReplyLimit,
    CachePoint,
    ToolRefused,
    SchemaRefused,
    NotAdmitted,
    UnknownModel,
    UnlistedModel,
    ModelRetires,
    OtherApi,
    NoTokenizer,
    InvalidYaml,
    UnverifiedProvider,

    // Where the preview may differ
    AddOn,
    ExtensionMacro,
    EstimatedCut,
    NotImitated,
    Unsupported,
    RetiredSetting,
    ScriptsNotAllowed,
    MissingFile,
    ChatWithoutHeader,
    ChatCutOff,
    ChatBrokenLine,
    NoText,
    IgnoredField,
    NoSpeaker,
    Attachments,
    PackGuess,
    CardTree,
    UnusedInput,
}

impl ProblemCode {
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The most that `check` makes of such a problem. A doubtful or harmless one is given less.
    pub fn severity(self) -> Severity {
        self.definition().0
    }

    /// Whether the request can be built, and is surely not the one that was meant. `render` only warns of such a
    /// problem, and `check` and `budget` fail on it.
    pub fn is_accident(self) -> bool {
        matches!(
            self,
            Self::SlotNotInText
                | Self::MergeConflict
                | Self::LimitWithoutFile
                | Self::NothingToCount
        )
    }

    /// What the code means, in plain text. The first sentence can stand alone.
    pub fn explanation(self) -> String {
        self.definition().1.replace('`', "")
    }

    /// The severity, and the explanation as the manual gives it, with literal text in backticks.
    fn definition(self) -> (Severity, &'static str) {
        use Severity::{Error, Hint, Warning};

        match self {
            Self::VariableNeverSet => (
                Warning,
                "A variable is read, and nothing in the preset or the scene sets it, so it is empty. A hint if the prompt tests it, or it is global.",
            ),
            Self::VariableReadEarly => (
                Warning,
                "A variable is read above its first setter. It is empty on the first turn, and holds the previous turn's value after that.",
            ),
            Self::VariableSettersOff => (
                Warning,
                "A variable is read, and every prompt that sets it is off. A hint if the read has its line to itself, or is behind a test.",
            ),
            Self::VariableNeverRead => (
                Hint,
                "A variable is set, and nothing reads it. A card or lorebook that is not in the scene may.",
            ),
            Self::GreetingSetsVariable => (
                Hint,
                "SillyTavern runs the macros of all of a card's greetings, so a `setvar` in one that is not in use still counts.",
            ),
            Self::UnknownMacro => (
                Warning,
                "The preset's syntax has no macro of that name, so it is sent as written. A hint if it reads as a blank for the model to fill.",
            ),
            Self::MissingBrace => (
                Error,
                "A macro lacks a brace, as in `{user}` or `{{char}`, and is sent as written. Fixable where its end is certain.",
            ),
            Self::UnclosedMacro => (
                Error,
                "A `{{` has no `}}`, so the macro does not run and its text is sent.",
            ),
            Self::MacroArguments => (
                Warning,
                "A macro has the wrong number or kind of arguments, and is sent as written.",
            ),
            Self::MacroLimit => (
                Warning,
                "A macro passed a limit of nesting or size, and is not worked out.",
            ),
            Self::LoreLimit => (
                Warning,
                "Lorebook entries let each other in for more steps than are followed, so SillyTavern may send more of them.",
            ),
            Self::MacroInPlainText => (
                Hint,
                "The preset's syntax is `plain`, so SillyTavern's macros are sent as written.",
            ),
            Self::MissingAttachment => (
                Warning,
                "The file that `![[name]]` names cannot be read, so those words are sent as text.",
            ),
            Self::UnclosedTag => (
                Warning,
                "A tag such as `<scene>` stands alone on its line, and nothing in the request closes it. Pairs may span prompts.",
            ),
            Self::UnopenedTag => (
                Hint,
                "A closing tag stands alone on its line, and nothing in the request opens it.",
            ),
            Self::RegexInvalid => (
                Error,
                "A regex script or a rule's regex does not compile as JavaScript, and is skipped.",
            ),
            Self::ScriptFailed => (
                Warning,
                "A `<% %>` script threw, or ran out of time or memory. The item is sent without the rest of its blocks.",
            ),
            Self::RegexSkipped => (
                Warning,
                "A regex ran out of time or memory, or one outside the preset does not compile. The request is built without it.",
            ),
            Self::NeverMatches => (
                Warning,
                "No chat can set off this rule, trigger list or script.",
            ),
            Self::SlotWithoutValue => (
                Hint,
                "A required slot has no default, and no `--set` gives it a value. For `render` and `budget` this is an error.",
            ),
            Self::SlotNotInText => (
                Error,
                "A required slot is nowhere in its text, as when the text says `{{name}}` for `{name}`.",
            ),
            Self::MergeConflict => (Error, "A text holds git's conflict markers."),
            Self::ConflictInCode => (
                Warning,
                "A code block holds git's conflict markers, which may be an example.",
            ),
            Self::DuplicateId => (
                Error,
                "Two prompts have one id, and SillyTavern only ever uses the first. A warning if their texts are equal.",
            ),
            Self::DanglingEntry => (
                Warning,
                "The order names a prompt that does not exist. Fixable.",
            ),
            Self::NeverSent => (
                Warning,
                "A prompt is on, and SillyTavern will not send it: it is flagged as built in, has a reserved id or a bad depth, or is listed twice.",
            ),
            Self::PickOne => (
                Warning,
                "Two members of a pick-one group are on. A hint if only the folder's name says that it is one.",
            ),
            Self::UnmetRequirement => (
                Warning,
                "A comment says `@requires ITEM`, and that item is off or missing.",
            ),
            Self::Conflict => (
                Warning,
                "A comment says `@conflicts-with ITEM` or `@exclusive-with ITEM`, and both are on.",
            ),
            Self::NoHistory => (
                Warning,
                "The chat history is off or missing, so the model sees neither the chat nor in-chat prompts.",
            ),
            Self::RoleDecidesOrder => (
                Hint,
                "At one depth and order SillyTavern sends assistant prompts first, then user, then system, whatever the tree says.",
            ),
            Self::OverWindow => (
                Error,
                "The prompts that cannot be cut do not fit beside the reply limit.",
            ),
            Self::OverLimit => (
                Warning,
                "An item or folder has more tokens than its `limit`, so `budget` fails.",
            ),
            Self::BadTokenizer => (
                Error,
                "A tokenizer file does not load. The app counts by an estimate meanwhile; commands exit 2.",
            ),
            Self::InputCut => (
                Warning,
                "The send box does not fit in the window, or SillyTavern leaves out the message being continued.",
            ),
            Self::LimitWithoutFile => (
                Error,
                "A folder's sidecar sets a `limit` for a file that is not there, as after `git mv`.",
            ),
            Self::NothingToCount => (Error, "A folder or a prompt file holds no prompt."),
            Self::UnreadableFile => (
                Error,
                "A file of a collection cannot be read. The others are checked, and the exit status is 2.",
            ),
            Self::SkippedFiles => (
                Warning,
                "A folder is read as one request, and holds prompt files that are not markdown. A hint for other files.",
            ),
            Self::FrontMatterSent => (
                Warning,
                "A folder is read as one request, so its files' front matter is sent as text.",
            ),
            Self::NumberOrder => (
                Warning,
                "A folder is read as one request, in which `10-b.md` comes before `2-a.md`.",
            ),
            Self::RoleFromName => (
                Warning,
                "A folder is read as one request, in which `user.md` is a system prompt like any other.",
            ),
            Self::OverrideUnused => (
                Warning,
                "An override's file matches no item, matches several, cannot be read, or belongs to another preset of the same name.",
            ),
            Self::TemplateRefused => (
                Error,
                "The file's own library would refuse it, or its template passes a limit. Every command that builds the request exits 1.",
            ),
            Self::InputRequired => (
                Warning,
                "The template cannot run without an input, and no `--vars` is given. For `render` and `send` this is an error.",
            ),
            Self::InputMissing => (
                Warning,
                "The template prints an input that has no value. A hint if the file declares it optional.",
            ),
            Self::InputUnused => (
                Warning,
                "An input is declared or given a value, and the template never reads it.",
            ),
            Self::InputUndeclared => (
                Warning,
                "The file declares its inputs, and the template reads another.",
            ),
            Self::RoleInValue => (
                Warning,
                "A value holds what the format takes for the start of a message, so it can speak in any role.",
            ),
            Self::EnvironmentNotRead => (
                Warning,
                "The header says `${env:NAME}`. It gives its fallback, or stays as written.",
            ),
            Self::OverrideDropsSlot => (
                Warning,
                "An override lacks a required slot, so the preset's own text is used.",
            ),
            Self::OverrideStale => (
                Warning,
                "The preset's own text has changed since its override was saved.",
            ),
            Self::Overrides => (
                Warning,
                "From `render` only: overrides are in force, and SillyTavern does not see them.",
            ),
            Self::Secret => (
                Warning,
                "The file holds a password, a proxy address, a header or what looks like an API key. It is named and never printed. `convert` and `library export` leave it out with `--strip-secrets`. A hint for an address on your own machine.",
            ),
            Self::PrefillRefused => (
                Error,
                "The request ends on an assistant turn, and this model refuses that. A warning behind a router or proxy, which may mend it.",
            ),
            Self::PrefillAsUser => (
                Warning,
                "The model takes no prefill, so the last assistant prompt is sent as the user's.",
            ),
            Self::TrailingSpace => (
                Error,
                "A prefill ends in white space, which Anthropic refuses. Fixable.",
            ),
            Self::EmptyBlock => (
                Error,
                "A text block is only white space, which Anthropic refuses.",
            ),
            Self::HalfCharacter => (
                Error,
                "A text holds half of a surrogate pair, which Anthropic refuses. A warning for other providers.",
            ),
            Self::SamplerRefused => (
                Error,
                "The model takes no such sampler, or not this value. A warning where it is ignored, or a router may drop it.",
            ),
            Self::ParameterRefused => (
                Error,
                "The body holds a key, a reasoning effort or a stop string that the model refuses.",
            ),
            Self::OverModelLimit => (
                Error,
                "The request or the reply limit is larger than the model takes. A warning if only the context size is.",
            ),
            Self::SettingNotSent => (
                Hint,
                "A sampler, effort or prefill is set, and is changed or left out for this model.",
            ),
            Self::ThinkingBudget => (
                Error,
                "The thinking budget leaves no room in the reply limit. A hint where the limit is raised to fit.",
            ),
            Self::MediaNotTaken => (
                Warning,
                "The model does not take this type of media, or not from this role.",
            ),
            Self::MediaTooLarge => (
                Warning,
                "An attachment, or the whole request, is larger than the API takes.",
            ),
            Self::RoleRefused => (Error, "The API has no such role."),
            Self::NoReplyLimit => (
                Error,
                "Anthropic requires a reply limit, and the preset has none.",
            ),
            Self::CachePoint => (
                Warning,
                "A cache point is not sent as it is set. A hint if the provider has no markers.",
            ),
            Self::ToolRefused => (Warning, "The provider does not take a tool's name."),
            Self::SchemaRefused => (
                Error,
                "The schema of a tool has an array with no `items` (OpenAI), or `anyOf`, `oneOf` or `allOf` at its root (Anthropic).",
            ),
            Self::NotAdmitted => (
                Warning,
                "NovelAI takes no instructions or notes, so they are left out.",
            ),
            Self::UnknownModel => (Error, "NovelAI has no such model, or not at this tier."),
            Self::UnlistedModel => (
                Warning,
                "The catalogue does not list the model, so it is given its family's newest rules. A hint if the request does not rest on that guess.",
            ),
            Self::ModelRetires => (
                Hint,
                "The provider has set a day on which the model is shut down.",
            ),
            Self::OtherApi => (
                Error,
                "OpenAI serves the model only through its Responses API.",
            ),
            Self::NoTokenizer => (Error, "A NovelAI model needs its tokenizer file."),
            Self::InvalidYaml => (
                Warning,
                "A custom endpoint's extra body keys, or SillyTavern's config.yaml, cannot be read as YAML and are ignored.",
            ),
            Self::UnverifiedProvider => (
                Warning,
                "This provider gets OpenAI's request shape, which has not been compared with what SillyTavern sends it.",
            ),
            Self::AddOn => (
                Warning,
                "The preset or chat holds data for an extension. Extensions are never run, so this is the request without it.",
            ),
            Self::ExtensionMacro => (
                Warning,
                "An extension of SillyTavern fills this macro. It is empty here.",
            ),
            Self::EstimatedCut => (
                Warning,
                "The chat or lore is cut by an estimated count, or is near its limit by one, so the real cut may differ.",
            ),
            Self::NotImitated => (
                Warning,
                "SillyTavern would do something here that promptree does not. The message says what.",
            ),
            Self::Unsupported => (
                Warning,
                "A part of the preset or chat is kept, and is not evaluated or not sent.",
            ),
            Self::RetiredSetting => (Warning, "A setting is on that SillyTavern no longer reads."),
            Self::ScriptsNotAllowed => (
                Warning,
                "Regex scripts of the preset or card have not been allowed in SillyTavern, so they do not run.",
            ),
            Self::MissingFile => (
                Warning,
                "A card, lorebook or attachment that the scene names is not there, or a file in a markdown folder cannot be used, and it is left out.",
            ),
            Self::ChatWithoutHeader => (
                Warning,
                "The chat has no header line, so its first message is taken for one.",
            ),
            Self::ChatCutOff => (
                Warning,
                "The chat's last line ends in mid-write. The lines before it are used.",
            ),
            Self::ChatBrokenLine => (
                Warning,
                "A line of the chat cannot be read, and is left out. The file keeps it.",
            ),
            Self::NoText => (
                Warning,
                "A card or lorebook gives no text: it is empty, or in a layout that is not known.",
            ),
            Self::IgnoredField => (
                Warning,
                "A card or lorebook has a field or decorator that has no effect, here or in SillyTavern.",
            ),
            Self::NoSpeaker => (
                Warning,
                "No member of the group would reply, so the request is for one who is made to.",
            ),
            Self::Attachments => (
                Warning,
                "From `chat convert` only: the messages' attachments are left out.",
            ),
            Self::PackGuess => (
                Warning,
                "A TavernAI pack holds a value that its documents do not explain, or a merge group that cannot be used. The message says what is done with it.",
            ),
            Self::CardTree => (
                Warning,
                "A card's own prompt tree cannot be read, so the card gives its fields instead.",
            ),
            Self::UnusedInput => (
                Warning,
                "Something in the scene, such as the input, a slot's value or the tools, is not used by this preset.",
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use strum::VariantArray;

    use super::ProblemCode;

    /// The first code, the title and the introduction of each section of the manual.
    const SECTIONS: [(ProblemCode, &str, &str); 7] = [
        (ProblemCode::VariableNeverSet, "Variables", ""),
        (ProblemCode::UnknownMacro, "Text", ""),
        (ProblemCode::DuplicateId, "Structure", ""),
        (ProblemCode::TemplateRefused, "Prompt files", ""),
        (ProblemCode::OverrideUnused, "Overrides and secrets", ""),
        (
            ProblemCode::PrefillRefused,
            "The model",
            "These come from tables of each API's published rules. None was tried against a live API.",
        ),
        (
            ProblemCode::AddOn,
            "Where the preview may differ",
            "These need not be mistakes. They are warnings so that a preview which may be wrong says so unasked.",
        ),
    ];

    #[test]
    fn the_manual_lists_every_code() {
        let mut page = String::new();
        for &code in ProblemCode::VARIANTS {
            if let Some((_, title, introduction)) =
                SECTIONS.iter().find(|(first, ..)| *first == code)
            {
                page += &format!("\n### {title}\n\n");
                if !introduction.is_empty() {
                    page += &format!("{introduction}\n\n");
                }
            }
            let (severity, explanation) = code.definition();
            let severity: &str = severity.into();
            page += &format!("- `{code}` ({severity}): {explanation}\n");
        }
        crate::testing::generated("problems.md", page.trim_start());
    }
}
