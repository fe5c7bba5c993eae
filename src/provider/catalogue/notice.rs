//! Says so when the catalogue does not list a model.

use super::files::{MODELS, date};
use super::{MAKERS, plain_name};
use crate::model::{Diagnostic, ModelListing, ProblemCode};
use crate::provider::RequestInput;
use crate::spelling::nearest;

pub fn unlisted_model(input: RequestInput) -> Option<Diagnostic> {
    let target = input.target;
    let provider = target.provider.as_str();
    if target.listing != ModelListing::Unlisted || target.model.is_empty() {
        return None;
    }
    // Of other providers' models only some are listed, so a missing one is no news.
    let family = target.facts.family.as_deref();
    if family.is_none() && !MAKERS.contains(&provider) {
        return None;
    }

    let mut message = format!(
        "the model catalogue of {} does not list {}",
        date(),
        target.model
    );
    match family {
        Some(family) => message += &format!(", so it is given the rules of {family}"),
        None => message += ", so its limits are not checked",
    }

    // A name that differs in a digit is another version, and no slip of the hand.
    let name = plain_name(&target.model);
    let digits = |name: &str| name.replace(|c: char| !c.is_ascii_digit(), "");
    let listed = MODELS
        .iter()
        .filter(|row| row.provider == provider && digits(row.name) == digits(&name));
    match nearest(&name, listed.map(|row| row.name)) {
        Some(meant) => message += &format!("; did you mean {meant}?"),
        None => message += "; the config's [models] can describe it",
    }

    let is_guess = family.is_some() && target.facts.legacy != Some(true);
    let problem = Diagnostic::new(ProblemCode::UnlistedModel, message);
    Some(problem.only_a_hint_if(!is_guess || input.catalogue().is_none()))
}
