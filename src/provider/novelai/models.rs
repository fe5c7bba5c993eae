//! Facts about NovelAI's text models, as TomoriBot holds them.

/// How a model's prompt is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StoryFormat {
    /// Prose, with `***` between its sections.
    Story,
    /// GLM's chat template.
    Glm,
    /// That template, with a fixed system prompt.
    Xialong,
}

#[derive(Clone, Copy)]
pub struct NovelAiModel {
    pub name: &'static str,
    pub format: StoryFormat,
    /// What to call its tokenizer when asking for the file.
    pub tokenizer: &'static str,
    /// The window at each tier of subscription, or `None` where the model is not offered.
    pub windows: [Option<usize>; 3],
    pub usual_reply: usize,
    /// `None` if only the window limits it.
    pub longest_reply: Option<usize>,
    /// Tokens that the server adds to the input.
    pub framing: usize,
    /// Room for the reply to run on to the end of its sentence.
    pub sentence_room: usize,
    /// It knows the quality rating `[ S: 4 ]`.
    pub takes_stars: bool,
    /// Its tokenizer joins punctuation to the line break after it.
    pub joins_line_breaks: bool,
}

const GLM: NovelAiModel = NovelAiModel {
    name: "glm-4-6",
    format: StoryFormat::Glm,
    tokenizer: "GLM's tokenizer.json",
    windows: [Some(8192), Some(28_672), Some(28_672)],
    usual_reply: 1024,
    longest_reply: None,
    framing: 0,
    sentence_room: 0,
    takes_stars: false,
    joins_line_breaks: false,
};

const KAYRA: NovelAiModel = NovelAiModel {
    name: "kayra-v1",
    format: StoryFormat::Story,
    tokenizer: "NerdStash v2",
    windows: [Some(4096), Some(8192), Some(8192)],
    usual_reply: 150,
    longest_reply: Some(2048),
    framing: 1,
    sentence_room: 64,
    ..GLM
};

pub static MODELS: [NovelAiModel; 4] = [
    GLM,
    NovelAiModel {
        name: "xialong-v1",
        format: StoryFormat::Xialong,
        windows: [None, None, Some(28_672)],
        takes_stars: true,
        ..GLM
    },
    KAYRA,
    NovelAiModel {
        name: "llama-3-erato-v1",
        tokenizer: "Llama 3's tokenizer.json",
        windows: [None, None, Some(8192)],
        framing: 0,
        takes_stars: true,
        joins_line_breaks: true,
        ..KAYRA
    },
];

/// The vendor's fixed text, which the model was trained on.
pub const XIALONG_SYSTEM: &str = "You are Xialong (夏龍), an AI model finetuned by Anlatan. You follow the user's \
    instructions precisely while bringing creativity, nuance, and depth to every response. Adapt your role and style \
    to match what the task demands.";
pub const XIALONG_STARS: f64 = 4.0;
