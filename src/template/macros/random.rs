//! The macros that draw random numbers: `random`, `pick` and `roll`.

use std::sync::LazyLock;

use regex::Regex;

use super::MacroCall;
use crate::javascript;
use crate::model::Text;
use crate::template::evaluate::{MacroError, MacroResult};
use crate::template::expander::{Expander, MacroPass};

const MAX_DICE: f64 = 10_000.0;

static DICE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:([1-9][0-9]*)?[dD]([1-9][0-9]*)([+-][0-9]+)?|([1-9][0-9]*))$")
        .expect("a valid pattern")
});

/// The choices are the arguments, or else the parts of the only one between `::` or unescaped commas.
fn choices(args: &[Text]) -> Vec<Text> {
    let [list] = args else { return args.to_vec() };
    if list.contains("::") {
        return list
            .split("::")
            .map(|choice| list.part(choice).trimmed())
            .collect();
    }

    let commas = list
        .match_indices(',')
        .map(|(at, _)| at)
        .filter(|&at| !list[..at].ends_with('\\'));
    let mut choices = Vec::new();
    let mut start = 0;
    for end in commas.chain([list.len()]) {
        let choice = list.slice(start..end).trimmed();
        let escapes = choice
            .match_indices("\\,")
            .map(|(at, _)| at..at + 1)
            .collect();
        choices.push(choice.without(escapes));
        start = end + 1;
    }
    choices
}

fn choose(call: &MacroCall, fraction: f64) -> MacroResult {
    let choices = choices(call.args);
    let index = (fraction * choices.len() as f64) as usize;
    Ok(choices.into_iter().nth(index).unwrap_or_default())
}

fn draw(expander: &mut Expander, call: &MacroCall, pass: &MacroPass) -> f64 {
    let character = pass.options.character.as_deref();
    expander.draws.for_source(call.origin().source, character)
}

pub fn random(expander: &mut Expander, call: &MacroCall, pass: &mut MacroPass) -> MacroResult {
    choose(call, draw(expander, call, pass))
}

/// Seeded as SillyTavern seeds it, so that the same chat gets the same choice there and here.
pub fn pick(expander: &mut Expander, call: &MacroCall, pass: &mut MacroPass) -> MacroResult {
    let chat = &expander.scene.chat;
    let chat_hash = match &chat.metadata.pick_hash {
        Some(hash) if !expander.is_opening_group() => hash.clone(),
        _ => javascript::hash(&chat.name).to_string(),
    };
    let text_hash = pass.hash.get_or_init(|| javascript::hash(pass.text));
    let offset = call.frame.pick_offset(call.tag.range.start);

    let mut seed = format!("{chat_hash}-{text_hash}-{offset}");
    if let Some(reroll) = &chat.metadata.pick_reroll {
        seed = format!("{seed}-{reroll}");
    }
    let key = javascript::hash(&seed).to_string();
    choose(call, rc4_fraction(key.as_bytes()))
}

/// The first number that the `seedrandom` library gives for a key: RC4 output, after 256 bytes, as a fraction.
fn rc4_fraction(key: &[u8]) -> f64 {
    let mut state: [u8; 256] = std::array::from_fn(|index| index as u8);
    let mut j = 0_u8;
    for i in 0..256 {
        j = j.wrapping_add(state[i]).wrapping_add(key[i % key.len()]);
        state.swap(i, j.into());
    }

    let (mut i, mut j) = (0_u8, 0_u8);
    let bytes = std::iter::repeat_with(|| {
        i = i.wrapping_add(1);
        j = j.wrapping_add(state[usize::from(i)]);
        state.swap(i.into(), j.into());
        let sum = state[usize::from(i)].wrapping_add(state[usize::from(j)]);
        state[usize::from(sum)]
    });
    bytes
        .skip(256)
        .take(6)
        .zip(1..)
        .map(|(byte, place)| f64::from(byte) / 256_f64.powi(place))
        .sum()
}

pub fn roll(expander: &mut Expander, call: &MacroCall, pass: &mut MacroPass) -> MacroResult {
    let Some(formula) = DICE.captures(javascript::trim(&call.args[0])) else {
        return call.gives("");
    };
    let part = |group: usize| formula.get(group)?.as_str().parse::<f64>().ok();
    let count = part(1).unwrap_or(1.0);
    let sides = part(2).or(part(4)).unwrap_or(1.0);
    let modifier = part(3).unwrap_or(0.0);

    if count > MAX_DICE {
        return Err(MacroError::Limit(format!(
            "a roll takes {MAX_DICE} dice at most"
        )));
    }
    expander.spend(count as usize * 64)?;

    let mut total = 0.0;
    for _ in 0..count as usize {
        total += (draw(expander, call, pass) * sides).floor() + 1.0;
    }
    call.gives(javascript::print(total + modifier))
}
