//! A quick test that rules out most texts before a JavaScript pattern is run on them.
//!
//! It looks for words that every match must hold, in any case. So it passes too much, and never too little.

use std::iter::Peekable;
use std::str::Chars;

use regex::{Regex, RegexBuilder};

use crate::javascript;

/// Groups that nest deeper are not worth reading.
const MAX_DEPTH: usize = 20;

/// `None` if nothing is sure to be in every match of this valid pattern.
pub fn prefilter(source: &str, flags: &str) -> Option<Regex> {
    // With `v`, classes nest.
    if flags.contains('v') || javascript::has_stand_in(source) {
        return None;
    }
    let words = alternatives(&mut source.chars().peekable(), 0).ok()??;
    let words: Vec<String> = words.iter().map(|word| regex::escape(word)).collect();
    RegexBuilder::new(&words.join("|"))
        .case_insensitive(true)
        .build()
        .ok()
}

/// One of these is in every match.
type Words = Vec<String>;

/// Syntax whose end cannot be found without a whole parser.
struct Unreadable;

/// Reads up to the end of the pattern, or past the bracket that closes the group.
fn alternatives(rest: &mut Peekable<Chars>, depth: usize) -> Result<Option<Words>, Unreadable> {
    let mut all = Some(Words::new());
    let (mut candidates, mut run): (Vec<Words>, String) = Default::default();
    loop {
        let next = rest.next();
        let (mut literal, mut group) = (None, None);
        match next {
            None | Some(')' | '|') => {
                let shortest = |words: &Words| words.iter().map(String::len).min().unwrap_or(0);
                let best = candidates
                    .drain(..)
                    .chain([vec![std::mem::take(&mut run)]])
                    .max_by_key(shortest);
                all = all
                    .zip(best.filter(|best| shortest(best) > 0))
                    .map(|(all, best)| [all, best].concat());
                if next != Some('|') {
                    return Ok(all);
                }
                continue;
            }
            Some('(') if depth == MAX_DEPTH => return Err(Unreadable),
            Some('(') => {
                let is_consumed = opens_plain_group(rest);
                group = alternatives(rest, depth + 1)?.filter(|_| is_consumed);
            }
            Some('[') => skip_class(rest),
            Some('\\') => match rest.next() {
                Some(
                    'b' | 'B' | 'd' | 'D' | 's' | 'S' | 'w' | 'W' | 'n' | 'r' | 't' | 'f' | 'v',
                ) => {}
                Some(c) if !c.is_ascii_alphanumeric() => literal = Some(c),
                _ => return Err(Unreadable),
            },
            Some('.' | '^' | '$' | '{' | '}') => {}
            Some(c) => literal = Some(c),
        }
        let repeat = repetition(rest)?;
        if repeat != Some(false) {
            run.extend(literal);
            candidates.extend(group);
        }
        if literal.is_none() || repeat.is_some() {
            candidates.push(vec![std::mem::take(&mut run)]);
        }
    }
}

/// Reads a group's opening. False for one that only looks around.
fn opens_plain_group(rest: &mut Peekable<Chars>) -> bool {
    if rest.next_if_eq(&'?').is_none() {
        return true;
    }
    let is_named = rest.next_if_eq(&'<').is_some();
    let looks_around = rest.next_if(|c| matches!(c, '=' | '!')).is_some();
    !looks_around && rest.any(|c| c == if is_named { '>' } else { ':' })
}

fn skip_class(rest: &mut Peekable<Chars>) {
    while let Some(c) = rest.next().filter(|&c| c != ']') {
        rest.next_if(|_| c == '\\');
    }
}

/// Reads a quantifier, if there is one: whether it asks for at least one.
fn repetition(rest: &mut Peekable<Chars>) -> Result<Option<bool>, Unreadable> {
    let Some(mark) = rest.next_if(|c| matches!(c, '*' | '?' | '+' | '{')) else {
        return Ok(None);
    };
    if mark == '{' {
        // Braces that are no quantifier are text, which a real one may follow.
        rest.next_if(char::is_ascii_digit).ok_or(Unreadable)?;
        while rest.next_if(char::is_ascii_digit).is_some() {}
        rest.next_if_eq(&',');
        while rest.next_if(char::is_ascii_digit).is_some() {}
        rest.next_if_eq(&'}').ok_or(Unreadable)?;
    }
    rest.next_if_eq(&'?');
    Ok(Some(mark == '+'))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::memo::Fingerprint;
    use crate::template::{Pattern, Patterns};

    #[test]
    fn it_finds_the_words_that_every_match_holds() {
        let cases = [
            (r"thunder\w*", Some("thunder")),
            (r"\b(storm|gale)s?\b", Some("storm|gale")),
            (r"colou?r", Some("colo")),
            (r"<(?<tag>think)>[\s\S]*?</x>", Some("think")),
            (r"(?!never)a", Some("a")),
            (r"\w{{0}", None),
            (r"ab{0,2}cd", Some("cd")),
            (r"a|\d", None),
            (r"\u0041bc", None),
        ];
        for (source, words) in cases {
            assert_eq!(
                prefilter(source, "").as_ref().map(Regex::as_str),
                words,
                "{source}"
            );
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(3000))]

        #[test]
        fn it_passes_whatever_the_pattern_matches(
            source in r"([abKſ🌊]|[abKſ🌊]|[()|?*+.{}\]]|\(\?[:!=]|\(\?<!|\{[02],?\}|\[a\\?\]|\\[bw.]){1,8}",
            flags in "i?u?",
            text in "[abkKsſ🌊.{}\\]]{0,6}",
        ) {
            let found = Patterns::default().find(&Pattern::new(&source, &flags), &text, Fingerprint::of(&text));
            if found.is_ok_and(|matches| !matches.is_empty()) {
                prop_assert!(prefilter(&source, &flags).is_none_or(|prefilter| prefilter.is_match(&text)));
            }
        }
    }
}
