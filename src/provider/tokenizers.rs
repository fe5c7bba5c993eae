//! Chooses two tokenizers: the one that counts a request, and the one that decides where it is cut.

use super::facts::{self, ByModel, Models, is_among, look_up};
use super::spec::ProviderSpec;
use crate::assemble::{CostFormula, CutMeasure};
use crate::model::{KnownModels, ModelEntry, ModelFacts, Tokenizer, TokenizerName};
use crate::tokens::{Encoding, Margin};

/// These files of SillyTavern's are for older models than any that is sold, so they cut history but count nothing.
const ONLY_CUT: Models = "claude|gemma";

/// The models for which SillyTavern's file is their own tokenizer. For the rest of a family it is a relative's.
const OWN_IN_TAVERN: Models = "kayra*|clio*";

/// The built-in tokenizer that comes nearest to each of SillyTavern's files, to cut with where the file is missing.
const NEAREST_TO_TAVERN: ByModel<TokenizerName> = &[
    ("claude", TokenizerName::Claude3),
    ("deepseek", TokenizerName::DeepSeek),
    ("gemma", TokenizerName::Gemma3),
    ("llama", TokenizerName::Llama2),
    ("llama3", TokenizerName::Llama3),
    ("mistral", TokenizerName::MistralV1),
    ("nemo", TokenizerName::Tekken),
    ("qwen2", TokenizerName::Qwen2),
];

pub struct Tokenizers {
    pub encoding: Encoding,
    pub counts_exactly: bool,
    pub margin: Margin,
    pub cutting: CutMeasure,
    pub cuts_exactly: bool,
    /// Each file that was wanted and did not load, with the cause.
    pub faults: Vec<String>,
}

/// The first value that the config's entries for the model give.
fn configured_for_model<'a, T>(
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
    spec: &ProviderSpec,
    model: &str,
    model_facts: &ModelFacts,
    cuts_as_tavern: bool,
) -> Tokenizers {
    // There are three candidates: the catalogue's tokenizer, SillyTavern's file for the family, and the user's choice.
    let lower_case = model.to_lowercase();
    let built_in = look_up(facts::ENCODINGS, model);
    let family = match built_in {
        Some(_) => None,
        None => look_up(spec.tavern.tokenizers, &lower_case),
    };
    let own = named(model_facts.tokenizer.as_deref()).or(built_in);
    let likely = model_facts.likely_tokenizer.map(Encoding::Named);
    let chosen = match &known.tokenizer {
        Some(tokenizer) => Some(tokenizer),
        None => configured_for_model(known, model, |entry| entry.tokenizer.as_ref()),
    };

    // A file is loaded only if it will be used.
    let is_uncatalogued = own.is_none() && likely.is_none();
    let counts_as_tavern = chosen.is_none()
        && is_uncatalogued
        && family.is_some_and(|family| !is_among(family, ONLY_CUT));
    let mut faults = Vec::new();
    let mut tavern = None;
    if (cuts_as_tavern || counts_as_tavern)
        && let Some(family) = family
        && let Some(file) = known.tavern_tokenizer(family)
    {
        tavern = load(&Tokenizer::File(file.clone()), &mut faults);
    }
    let chosen = chosen.and_then(|tokenizer| load(tokenizer, &mut faults));
    faults.dedup();

    // The one that counts.
    let (encoding, is_models_own) = match (chosen, tavern, own) {
        (Some(file @ Encoding::File(_)), ..) => (file, own.is_none_or(|own| !own.is_estimate())),
        (Some(named), ..) => (named, own.is_none_or(|own| own == named)),
        (None, Some(file), _) if counts_as_tavern => (file, is_among(&lower_case, OWN_IN_TAVERN)),
        (None, _, Some(own)) => (own, true),
        (None, _, None) => (likely.unwrap_or(Encoding::O200k), false),
    };
    let counts_exactly = is_models_own && !encoding.is_estimate();
    let margin = match encoding {
        _ if counts_exactly => Margin::NONE,
        Encoding::Named(_) if is_models_own => Margin::NARROW,
        _ => Margin::WIDE,
    };

    // The one that cuts. SillyTavern keeps no margin, so neither does a cut that follows it.
    let (stand_in, cut_margin) = if cuts_as_tavern {
        (stand_in_for_tavern(family, chosen), Margin::NONE)
    } else {
        (encoding, margin)
    };
    let (formula, cutter) = match family {
        _ if !cuts_as_tavern && counts_exactly => (CostFormula::Request, Some(encoding)),
        _ if !cuts_as_tavern => (CostFormula::Request, None),
        None if spec.tavern.falls_back_to_cl100k => (
            CostFormula::TavernFields,
            look_up(spec.tavern.encodings, model).or(Some(Encoding::Cl100k)),
        ),
        None => (CostFormula::TavernFields, built_in),
        Some("claude") => (CostFormula::TavernJoined { discount: 0 }, tavern),
        Some(_) => (CostFormula::TavernJoined { discount: 2 }, tavern),
    };

    Tokenizers {
        encoding,
        counts_exactly,
        margin,
        cutting: CutMeasure {
            formula,
            encoding: cutter.unwrap_or(stand_in),
            margin: cut_margin,
        },
        cuts_exactly: cutter.is_some(),
        faults,
    }
}

fn named(name: Option<&str>) -> Option<Encoding> {
    Encoding::of(&Tokenizer::built_in(name?)?).ok()
}

/// What cuts where SillyTavern's file is missing. The model's own tokenizer may be far from that file.
fn stand_in_for_tavern(family: Option<&str>, chosen: Option<Encoding>) -> Encoding {
    let nearest = family.and_then(|family| look_up(NEAREST_TO_TAVERN, family));
    match (chosen, nearest) {
        (None | Some(Encoding::Named(_)), Some(nearest)) => Encoding::Named(nearest),
        (Some(chosen), _) => chosen,
        (None, None) => Encoding::O200k,
    }
}

fn load(tokenizer: &Tokenizer, faults: &mut Vec<String>) -> Option<Encoding> {
    match Encoding::of(tokenizer) {
        Ok(encoding) => Some(encoding),
        Err(fault) => {
            faults.push(fault);
            None
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Provider;
    use crate::provider::{catalogue, table};

    /// A `~` marks an estimate.
    const EXPECTED: [(&str, &str); 27] = [
        ("gpt-6-luna", "o200k_base"),
        ("gpt-4-turbo", "cl100k_base"),
        ("anthropic/claude-opus-4.6", "~claude-3"),
        ("claude-opus-4-7", "~claude-4.7"),
        ("claude-haiku-9", "~claude-4.7"),
        ("gemini-2.5-pro", "gemma3"),
        ("gemini-3-flash-preview", "gemma3"),
        ("google/gemini-3.1-pro-preview", "gemma4"),
        ("gemini-4-pro", "~gemma4"),
        ("deepseek-chat", "deepseek"),
        ("deepseek-r1-distill-llama-70b", "llama3"),
        ("deepseek-v9", "~deepseek"),
        ("Qwen/Qwen2.5-72B-Instruct", "qwen2"),
        ("qwen3:32b", "qwen3"),
        ("qwen3.5-27b", "qwen3.5"),
        ("qwen9", "~qwen3.5"),
        ("codellama-34b", "llama2"),
        ("Meta-Llama-3.1-405B", "llama3"),
        ("meta-llama/llama-4-maverick", "llama4"),
        ("mixtral-8x7b", "mistral-v1"),
        ("mistral-large-2411", "mistral-v3"),
        ("open-mistral-nemo", "tekken"),
        ("mistral-large-4", "tekken-v15"),
        ("z-ai/glm-4.6", "glm4"),
        ("glm-5", "glm5"),
        ("moonshotai/kimi-k2.5", "kimi"),
        ("unheard-of", "~o200k_base"),
    ];

    #[test]
    fn a_models_name_decides_its_tokenizer() {
        let known = KnownModels::default();
        let provider = Provider::from("custom");
        for (model, expected) in EXPECTED {
            let (facts, _) = catalogue::look_up(&known, &provider, model);
            let chosen = choose(&known, table::spec_of(&provider), model, &facts, false);

            let mark = if chosen.counts_exactly { "" } else { "~" };
            assert_eq!(
                format!("{mark}{}", chosen.encoding.name()),
                expected,
                "{model}"
            );
        }
    }
}
