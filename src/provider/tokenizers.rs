//! Chooses two tokenizers: the one that counts a request, and the one that decides where it is cut.

use super::facts::{self, Models, is_among, look_up};
use super::spec::ProviderSpec;
use crate::assemble::{CostFormula, CutMeasure};
use crate::model::{KnownModels, ModelEntry, Tokenizer};
use crate::tokens::Encoding;

/// These files of SillyTavern's are for older models than any that is sold, so they cut history but count nothing.
const ONLY_CUT: [&str; 2] = ["claude", "gemma"];

/// The models for which SillyTavern's file is their own tokenizer. For the rest of a family it is a relative's.
const OWN_IN_TAVERN: Models =
    "*llama3*|*llama-3*|*llama2*|*llama-2*|*mistral-7b*|*mixtral*|*qwen2*|kayra*|clio*";

/// The models whose tokenizers are not published, whoever serves them.
const NEVER_EXACT: Models = "*claude*|*gemini*";

pub struct Tokenizers {
    pub encoding: Encoding,
    pub counts_exactly: bool,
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
    cuts_as_tavern: bool,
) -> Tokenizers {
    // There are three candidates: a built-in encoding, SillyTavern's file for the family, and the user's choice.
    let lower_case = model.to_lowercase();
    let built_in = look_up(facts::ENCODINGS, model);
    let family = match built_in {
        Some(_) => None,
        None => look_up(spec.tavern.tokenizers, &lower_case),
    };
    let chosen = match &known.tokenizer {
        Some(tokenizer) => Some(tokenizer),
        None => configured_for_model(known, model, |entry| entry.tokenizer.as_ref()),
    };

    // A file is loaded only if it will be used.
    let counts_as_tavern =
        chosen.is_none() && family.is_some_and(|family| !ONLY_CUT.contains(&family));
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
    let (encoding, is_models_own) = match (chosen, tavern, built_in) {
        (Some(file @ Encoding::File(_)), ..) => (file, true),
        (Some(named), ..) => (named, built_in.is_none_or(|own| own == named)),
        (None, Some(file), _) if counts_as_tavern => (file, is_among(&lower_case, OWN_IN_TAVERN)),
        (None, _, Some(own)) => (own, true),
        (None, _, None) => (Encoding::O200k, false),
    };
    let is_secret = spec.has_secret_tokenizer || is_among(&lower_case, NEVER_EXACT);
    let counts_exactly = is_models_own && !is_secret;

    // The one that cuts. If that is not at hand, the one that counts stands in for it.
    let (formula, cutter) = match family {
        _ if !cuts_as_tavern && counts_exactly => (CostFormula::Request, Some(encoding)),
        _ if !cuts_as_tavern => (CostFormula::Request, None),
        None if spec.tavern.falls_back_to_cl100k => (
            CostFormula::TavernFields,
            built_in.or(Some(Encoding::Cl100k)),
        ),
        None => (CostFormula::TavernFields, built_in),
        Some("claude") => (CostFormula::TavernJoined { discount: 0 }, tavern),
        Some(_) => (CostFormula::TavernJoined { discount: 2 }, tavern),
    };

    Tokenizers {
        encoding,
        counts_exactly,
        cutting: CutMeasure {
            formula,
            encoding: cutter.unwrap_or(encoding),
        },
        cuts_exactly: cutter.is_some(),
        faults,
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
