//! Chooses two tokenizers: the one that counts a request, and the one that decides where it is cut.

use super::facts::{self, Models, is_among, look_up};
use crate::assemble::{Cutting, Formula};
use crate::model::{KnownModels, ModelEntry, Provider, Tokenizer};
use crate::tokens::Encoding;

/// The file that SillyTavern takes for a model's name.
const TAVERN_FILES: &[(Models, &str)] = &[
    ("*claude*", "claude"),
    ("*llama3*|*llama-3*", "llama3"),
    ("*llama*", "llama"),
    ("*mistral*", "mistral"),
    ("*yi*", "yi"),
    ("*deepseek*", "deepseek"),
    ("*gemma*|*gemini*|*learnlm*", "gemma"),
    ("*jamba*", "jamba"),
    ("*qwen2*", "qwen2"),
    ("*command-r*", "command-r"),
    ("*command-a*", "command-a"),
    ("*nemo*", "nemo"),
    ("kayra*", "nerdstash_v2"),
    ("clio*", "nerdstash"),
];

/// These two are of older models than any that is sold, so they count nothing.
const ONLY_CUT: [&str; 2] = ["claude", "gemma"];

/// The models whose own tokenizer SillyTavern's file is. For the rest of a family it is a relative's.
const OWN_IN_TAVERN: Models =
    "*llama3*|*llama-3*|*llama2*|*llama-2*|*mistral-7b*|*mixtral*|*qwen2*|kayra*|clio*";
const NEVER_EXACT: Models = "*claude*|*gemini*";

pub struct Tokenizers {
    pub encoding: Encoding,
    pub counts_exactly: bool,
    pub cutting: Cutting,
    pub cuts_exactly: bool,
    /// Each file that was wanted and did not load, with the cause.
    pub faults: Vec<String>,
}

/// The first value that the config's entries for the model give.
pub fn configured<'a, T>(
    known: &'a KnownModels,
    model: &str,
    value: impl Fn(&'a ModelEntry) -> Option<T>,
) -> Option<T> {
    let model = model.to_lowercase();
    known
        .entries
        .iter()
        .filter(|entry| is_among(&model, &entry.models))
        .find_map(value)
}

pub fn choose(
    known: &KnownModels,
    provider: &Provider,
    model: &str,
    counts_as_sillytavern: bool,
) -> Tokenizers {
    let mut faults = Vec::new();
    let mut load = |tokenizer: &Tokenizer| {
        Encoding::of(tokenizer)
            .map_err(|fault| faults.push(fault))
            .ok()
    };
    let lower_case = &model.to_lowercase();
    let built_in = look_up(facts::ENCODINGS, model);
    let family = tavern_family(provider, lower_case).filter(|_| built_in.is_none());
    let mut of_tavern =
        |family: &str| load(&Tokenizer::File(known.tavern_tokenizer(family)?.clone()));

    let chosen = known
        .tokenizer
        .as_ref()
        .or_else(|| configured(known, model, |entry| entry.tokenizer.as_ref()));
    let counts_by_tavern =
        chosen.is_none() && family.is_some_and(|family| !ONLY_CUT.contains(&family));
    let tavern = family
        .filter(|_| counts_as_sillytavern || counts_by_tavern)
        .and_then(&mut of_tavern);
    let (encoding, is_own) = match (
        chosen.and_then(load),
        tavern.filter(|_| counts_by_tavern),
        built_in,
    ) {
        (Some(file @ Encoding::File(_)), ..) => (file, true),
        (Some(named), ..) => (named, built_in.is_none_or(|own| own == named)),
        (None, Some(file), _) => (file, is_among(lower_case, OWN_IN_TAVERN)),
        (None, None, Some(own)) => (own, true),
        (None, None, None) => (Encoding::O200k, false),
    };
    let is_secret = matches!(provider, Provider::Anthropic | Provider::Gemini)
        || is_among(lower_case, NEVER_EXACT);
    let counts_exactly = is_own && !is_secret;

    // SillyTavern counts with cl100k for a name that it does not know.
    let guess = matches!(provider, Provider::OpenAi | Provider::Custom).then_some(Encoding::Cl100k);
    let (formula, cutter) = match family {
        _ if !counts_as_sillytavern => (Formula::Request, counts_exactly.then_some(encoding)),
        None => (Formula::TavernFields, built_in.or(guess)),
        Some("claude") => (Formula::TavernJoined { discount: 0 }, tavern),
        Some(_) => (Formula::TavernJoined { discount: 2 }, tavern),
    };
    let cutting = Cutting {
        formula,
        encoding: cutter.unwrap_or(encoding),
    };
    faults.dedup();
    Tokenizers {
        encoding,
        counts_exactly,
        cutting,
        cuts_exactly: cutter.is_some(),
        faults,
    }
}

fn tavern_family(provider: &Provider, model: &str) -> Option<&'static str> {
    match provider {
        Provider::Anthropic => Some("claude"),
        Provider::Gemini => Some("gemma"),
        Provider::DeepSeek => Some("deepseek"),
        Provider::Mistral if is_among(model, "*nemo*|*pixtral*") => Some("nemo"),
        Provider::Mistral => Some("mistral"),
        _ => look_up(TAVERN_FILES, model),
    }
}
