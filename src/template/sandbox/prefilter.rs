//! A quick test that rules out most texts before a JavaScript pattern is run on them.
//!
//! It looks for words that every match must hold, in any case. So it passes too much, and never too little.

use std::iter::{Peekable, repeat_n};
use std::str::Chars;

use regex::{Regex, RegexBuilder};

use crate::javascript;

/// Groups that nest deeper are not worth reading.
const MAX_DEPTH: usize = 20;
/// More repeats of one character rule out no more texts.
const MAX_REPEATS: usize = 8;

/// `None` if nothing is sure to be in every match of this valid pattern.
pub fn prefilter(source: &str, flags: &str) -> Option<Regex> {
    // With `v`, classes nest.
    if flags.contains('v') || javascript::has_stand_in(source) {
        return None;
    }

    let Ok(Some(words)) = alternatives(&mut source.chars().peekable(), 0) else {
        return None;
    };
    let words: Vec<String> = words.iter().map(|word| regex::escape(word)).collect();
    RegexBuilder::new(&words.join("|"))
        .case_insensitive(true)
        .build()
        .ok()
}

/// A list of words of which every match holds at least one.
type Words = Vec<String>;

/// Syntax whose end cannot be found without a whole parser.
struct Unreadable;

/// The smallest part of a pattern that a quantifier can follow.
enum Atom {
    Literal(char),
    /// A group, with the words that it must match.
    Group(Words),
    /// Anything that promises no particular text, such as a class.
    Other,
}

#[derive(PartialEq)]
enum Quantifier {
    /// There is none.
    Once,
    AtLeast(usize),
    /// It may match nothing.
    MaybeNever,
}

/// Reads up to the end of the pattern, or past the bracket that closes the group.
fn alternatives(rest: &mut Peekable<Chars>, depth: usize) -> Result<Option<Words>, Unreadable> {
    let mut all = Words::new();
    let mut each_has_words = true;
    loop {
        match sequence(rest, depth)? {
            Some(words) => all.extend(words),
            None => each_has_words = false,
        }
        if rest.next() != Some('|') {
            break;
        }
    }

    if each_has_words {
        Ok(Some(all))
    } else {
        Ok(None)
    }
}

/// Reads one alternative, and gives the longest words that it must match.
fn sequence(rest: &mut Peekable<Chars>, depth: usize) -> Result<Option<Words>, Unreadable> {
    let mut candidates: Vec<Words> = Vec::new();
    // The literal characters that have come in a row.
    let mut run = String::new();
    while let Some(first) = rest.next_if(|c| !matches!(c, ')' | '|')) {
        let atom = read_atom(first, rest, depth)?;
        let quantifier = read_quantifier(rest)?;
        let continues_run = matches!(atom, Atom::Literal(_)) && quantifier == Quantifier::Once;

        if quantifier != Quantifier::MaybeNever {
            match atom {
                Atom::Literal(c) => match quantifier {
                    Quantifier::AtLeast(count) => run.extend(repeat_n(c, count.min(MAX_REPEATS))),
                    _ => run.push(c),
                },
                Atom::Group(words) => candidates.push(words),
                Atom::Other => {}
            }
        }
        if !continues_run {
            candidates.push(vec![std::mem::take(&mut run)]);
        }
    }
    candidates.push(vec![run]);

    let shortest = |words: &Words| words.iter().map(String::len).min().unwrap_or(0);
    let usable = candidates.into_iter().filter(|words| shortest(words) > 0);
    Ok(usable.max_by_key(shortest))
}

fn read_atom(first: char, rest: &mut Peekable<Chars>, depth: usize) -> Result<Atom, Unreadable> {
    match first {
        '(' if depth == MAX_DEPTH => Err(Unreadable),
        '(' => {
            let is_consumed = opens_plain_group(rest);
            match alternatives(rest, depth + 1)? {
                Some(words) if is_consumed => Ok(Atom::Group(words)),
                _ => Ok(Atom::Other),
            }
        }
        '[' => Ok(read_class(rest)),
        '\\' => match rest.next() {
            Some('n') => Ok(Atom::Literal('\n')),
            Some(c) if "bBdDsSwWrtfv".contains(c) => Ok(Atom::Other),
            Some(c) if !c.is_ascii_alphanumeric() => Ok(Atom::Literal(c)),
            _ => Err(Unreadable),
        },
        '.' | '^' | '$' | '{' | '}' => Ok(Atom::Other),
        // Without the `u` flag, a quantifier after a surrogate pair repeats only its second half.
        c if c.len_utf16() > 1 && rest.peek() == Some(&'{') => Ok(Atom::Other),
        c => Ok(Atom::Literal(c)),
    }
}

/// Reads a group's opening. It gives false for a lookahead or a lookbehind.
fn opens_plain_group(rest: &mut Peekable<Chars>) -> bool {
    if rest.next_if_eq(&'?').is_none() {
        return true;
    }

    let is_named = rest.next_if_eq(&'<').is_some();
    if rest.next_if(|c| matches!(c, '=' | '!')).is_some() {
        return false;
    }
    let end = if is_named { '>' } else { ':' };
    rest.any(|c| c == end)
}

/// A class that only lists characters is a group of them.
fn read_class(rest: &mut Peekable<Chars>) -> Atom {
    let mut words = Words::new();
    let mut is_list = true;
    while let Some(c) = rest.next_if(|c| *c != ']') {
        // Without the `u` flag, each half of a surrogate pair is a member of its own.
        is_list &= !matches!(c, '\\' | '^' | '-') && c.len_utf16() == 1;
        if c == '\\' {
            rest.next();
        }
        words.push(c.to_string());
    }

    rest.next();
    if is_list {
        Atom::Group(words)
    } else {
        Atom::Other
    }
}

fn read_quantifier(rest: &mut Peekable<Chars>) -> Result<Quantifier, Unreadable> {
    let Some(mark) = rest.next_if(|c| matches!(c, '*' | '?' | '+' | '{')) else {
        return Ok(Quantifier::Once);
    };
    let mut least = usize::from(mark == '+');
    if mark == '{' {
        // Braces that are no quantifier are text, which a real one may follow.
        let digits: String = std::iter::from_fn(|| rest.next_if(char::is_ascii_digit)).collect();
        least = digits.parse().map_err(|_| Unreadable)?;
        rest.next_if_eq(&',');
        while rest.next_if(char::is_ascii_digit).is_some() {}
        rest.next_if_eq(&'}').ok_or(Unreadable)?;
    }
    // A lazy quantifier matches the same texts.
    rest.next_if_eq(&'?');

    match least {
        0 => Ok(Quantifier::MaybeNever),
        _ => Ok(Quantifier::AtLeast(least)),
    }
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
            (r"\.{3}", Some(r"\.\.\.")),
            (r"\n{2,}", Some("\n\n")),
            (r"[“”]", Some("“|”")),
            (r"[^a]", None),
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
            source in r"([abKſ🌊]|[abKſ🌊]|[()|?*+.{}\]]|\(\?[:!=]|\(\?<!|\{[02],?\}|\[[a^]?[b🌊-]?\\?\]|\\[bw.]){1,8}",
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
