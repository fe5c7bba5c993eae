//! Users' regular expressions, run by QuickJS so that they mean what they mean in a browser, and can be stopped.

use std::ops::Range;
use std::rc::Rc;
use std::sync::LazyLock;

use regex::Regex;
use rquickjs::convert::List;
use rquickjs::{CatchResultExt, CaughtError, Context, Function};

use super::prefilter::prefilter;
use crate::javascript;
use crate::memo::{Fingerprint, Memo};
use crate::model::Text;
use crate::template::{MAX_VALUE, Sandbox, SandboxError};

static GROUP_REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\$([0-9]+)|\$<([^>]+)>|(?i-u:\{\{match\}\})").expect("a valid pattern")
});

pub struct Pattern {
    source: String,
    flags: String,
    pub key: Fingerprint,
}

impl Pattern {
    pub fn new(source: &str, flags: &str) -> Self {
        Self {
            source: source.to_owned(),
            flags: flags.to_owned(),
            key: Fingerprint::of(flags).and(source),
        }
    }

    pub fn literal(text: &str, flags: &str) -> Self {
        Self::new(&crate::template::evaluate::regex_escaped(text), flags)
    }

    /// Reads a regex script's `/pattern/flags`, or bare pattern, as SillyTavern does.
    pub fn from_script(written: &str) -> Self {
        let line = written
            .split(['\n', '\r', '\u{2028}', '\u{2029}'])
            .find(|line| !line.is_empty())
            .unwrap_or("");
        let Some((source, rest)) = line
            .strip_prefix('/')
            .and_then(|rest| rest.rsplit_once('/'))
            .filter(|(source, _)| !source.is_empty())
        else {
            return Self::new(line, "");
        };
        let flags = &rest[..rest.len()
            - rest
                .trim_start_matches(|c: char| c.is_ascii_alphabetic())
                .len()];
        let accepted = flags
            .char_indices()
            .all(|(at, flag)| "gmixXsuUAJ".contains(flag) && !flags[..at].contains(flag));
        if accepted {
            Self::new(source, flags)
        } else {
            Self::new(written, "")
        }
    }

    /// Finds every match, whatever its flags say.
    pub fn everywhere(self) -> Self {
        Self::new(&self.source, &(self.flags.replace('g', "") + "g"))
    }

    /// Reads a lorebook key, if it is written as `/pattern/flags`.
    pub fn from_key(key: &str) -> Option<Self> {
        let (source, flags) = key.strip_prefix('/')?.rsplit_once('/')?;
        let bare_slash = source
            .match_indices('/')
            .any(|(at, _)| !source[..at].ends_with('\\'));
        let valid =
            !source.is_empty() && !bare_slash && flags.chars().all(|flag| "gimsuy".contains(flag));
        valid.then(|| Self::new(source, &flags.replace('g', "")))
    }
}

#[derive(Debug)]
pub struct Match {
    /// In UTF-16 units.
    units: Range<usize>,
    /// `None` if it, or another match in its text, starts or ends in the middle of a surrogate pair.
    pub bytes: Option<Range<usize>>,
    /// The whole match first.
    pub groups: Vec<Option<String>>,
    pub named: Vec<(String, String)>,
}

impl Match {
    /// The byte at which it starts in the text that was searched, or the character's first if it starts inside one.
    pub fn start_in(&self, text: &str) -> usize {
        let mut units = 0;
        let is_past = |(_, c): &(usize, char)| {
            units += width(*c);
            units > self.units.start
        };
        let walked = || {
            text.char_indices()
                .find(is_past)
                .map_or(text.len(), |(at, _)| at)
        };
        self.bytes.as_ref().map_or_else(walked, |bytes| bytes.start)
    }

    /// `None` if a match starts or ends in the middle of a surrogate pair.
    fn byte_ranges(text: &str, matches: &[Match]) -> Option<Vec<Range<usize>>> {
        if text.is_ascii() {
            return Some(matches.iter().map(|found| found.units.clone()).collect());
        }
        let (mut rest, mut units) = (text.chars(), 0);
        let mut byte_of = |wanted: usize| {
            while units < wanted {
                units += width(rest.next()?);
            }
            (units == wanted).then(|| text.len() - rest.as_str().len())
        };
        matches
            .iter()
            .map(|found| Some(byte_of(found.units.start)?..byte_of(found.units.end)?))
            .collect()
    }

    /// `template` with this match's groups in place of `$1`, `$<name>` and `{{match}}`, as SillyTavern fills them.
    /// `adjust` sees each group that is not empty.
    pub fn fill(
        &self,
        template: &str,
        input: &str,
        mut adjust: impl FnMut(String) -> String,
    ) -> String {
        let mut size = 0;
        let group = |reference: &regex::Captures| {
            let number = reference
                .get(1)
                .map_or(Some(0), |digits| digits.as_str().parse::<usize>().ok());
            let value = match (reference.get(2), number) {
                _ if size > MAX_VALUE => None,
                (Some(name), _) => self
                    .named
                    .iter()
                    .find(|(known, _)| known == name.as_str())
                    .map(|(_, value)| value.clone()),
                // Past the groups come the other arguments that JavaScript hands to a replacer.
                (_, Some(number)) if number == self.groups.len() => {
                    (self.units.start > 0).then(|| self.units.start.to_string())
                }
                (_, Some(number)) if number == self.groups.len() + 1 => Some(input.to_owned()),
                (_, number) => number.and_then(|number| self.groups.get(number)?.clone()),
            };
            value
                .filter(|value| !value.is_empty())
                .inspect(|value| size += value.len())
                .map(&mut adjust)
                .unwrap_or_default()
        };
        GROUP_REFERENCE.replace_all(template, group).into_owned()
    }

    /// Puts each replacement in the place of its match.
    pub fn replace(text: Text, matches: &[Match], replacements: Vec<Text>) -> Text {
        if matches.iter().all(|found| found.bytes.is_some()) {
            return with_pairs_joined(
                text.spliced(
                    matches
                        .iter()
                        .filter_map(|found| found.bytes.clone())
                        .zip(replacements),
                ),
            );
        }
        let text = with_pairs_split(text);
        let ranges = Self::byte_ranges(&text, matches).unwrap_or_default();
        with_pairs_joined(text.spliced(ranges.into_iter().zip(replacements)))
    }
}

fn width(c: char) -> usize {
    if javascript::half_of(c).is_some() {
        1
    } else {
        c.len_utf16()
    }
}

fn with_pairs_split(text: Text) -> Text {
    let split = |(at, c): (usize, char)| {
        let halves: String = c
            .encode_utf16(&mut [0; 2])
            .iter()
            .map(|&half| javascript::stand_in(half))
            .collect();
        Some((
            at..at + c.len_utf8(),
            Text::with_origin(&halves, text.origin_at(at)?.derived()),
        ))
    };
    let pairs: Vec<_> = text
        .char_indices()
        .filter(|&(_, c)| width(c) == 2)
        .filter_map(split)
        .collect();
    text.spliced(pairs)
}

fn with_pairs_joined(text: Text) -> Text {
    if !javascript::has_stand_in(&text) {
        return text;
    }
    let join = |((at, first), second): ((usize, char), char)| {
        let whole = char::decode_utf16([javascript::half_of(first)?, javascript::half_of(second)?])
            .next()?
            .ok()?;
        let range = at..at + first.len_utf8() + second.len_utf8();
        Some((
            range,
            Text::with_origin(&whole.to_string(), text.origin_at(at)?.derived()),
        ))
    };
    let pairs: Vec<_> = text
        .char_indices()
        .zip(text.chars().skip(1))
        .filter_map(join)
        .collect();
    text.spliced(pairs)
}

#[derive(Default)]
pub struct Patterns {
    pub sandbox: Sandbox,
    context: Option<Context>,
    results: Memo<Rc<[Match]>>,
    /// One for each pattern that is known to compile.
    prefilters: Memo<Option<Rc<Regex>>>,
}

impl Patterns {
    pub fn end_round(&mut self) {
        self.sandbox.end_round();
        self.results.end_round();
        self.prefilters.end_round();
    }

    /// Checks that the pattern compiles. It matches no text that the result, if there is one, does not.
    pub fn prefilter(&mut self, pattern: &Pattern) -> Result<Option<Rc<Regex>>, SandboxError> {
        if let Some(known) = self.prefilters.get(pattern.key) {
            return Ok(known);
        }
        self.run(pattern, "")?;
        Ok(self.prefilters.get_or(pattern.key, || {
            prefilter(&pattern.source, &pattern.flags).map(Rc::new)
        }))
    }

    /// Every match with the `g` flag, else the first. `fingerprint` is the text's.
    pub fn find(
        &mut self,
        pattern: &Pattern,
        text: &str,
        fingerprint: Fingerprint,
    ) -> Result<Rc<[Match]>, SandboxError> {
        let key = pattern.key.with(fingerprint);
        if let Some(matches) = self.results.get(key) {
            return Ok(matches);
        }
        // Only a caller that has many texts to search has had a sieve built.
        let is_ruled_out = self
            .prefilters
            .get(pattern.key)
            .flatten()
            .is_some_and(|prefilter| !prefilter.is_match(text));
        let matches = if is_ruled_out {
            Rc::default()
        } else {
            self.run(pattern, text)?
        };
        self.results.insert(key, matches.clone());
        Ok(matches)
    }

    fn run(&mut self, pattern: &Pattern, text: &str) -> Result<Rc<[Match]>, SandboxError> {
        let context = self.context()?;
        self.sandbox
            .attempt(pattern.key, || search(&context, pattern, text))
    }

    fn context(&mut self) -> rquickjs::Result<Context> {
        if let Some(context) = &self.context {
            return Ok(context.clone());
        }
        let context = self.sandbox.context()?;
        context.with(|js| {
            js.globals().set(
                "search",
                js.eval::<Function, _>(include_str!("pattern.js"))?,
            )
        })?;
        Ok(self.context.insert(context).clone())
    }
}

type RawMatch = List<(
    usize,
    Vec<Option<String>>,
    Vec<List<(String, Option<String>)>>,
)>;

fn search(context: &Context, pattern: &Pattern, text: &str) -> Result<Rc<[Match]>, SandboxError> {
    let convert = |List((start, groups, named)): RawMatch| {
        let length = groups[0]
            .as_ref()
            .map_or(0, |whole| javascript::units(whole).count());
        let named = named
            .into_iter()
            .filter_map(|List((name, value))| Some((name, value?)))
            .collect();
        Match {
            units: start..start + length,
            bytes: None,
            groups,
            named,
        }
    };
    context.with(|js| {
        let arguments = (
            &*pattern.source,
            &*pattern.flags,
            text,
            javascript::has_stand_in(text),
        );
        let found = js
            .globals()
            .get("search")
            .and_then(|search: Function| search.call::<_, Vec<RawMatch>>(arguments));
        match found.catch(&js) {
            Ok(matches) => {
                let mut matches: Vec<Match> = matches.into_iter().map(convert).collect();
                let ranges = Match::byte_ranges(text, &matches).unwrap_or_default();
                matches
                    .iter_mut()
                    .zip(ranges)
                    .for_each(|(found, range)| found.bytes = Some(range));
                Ok(matches.into())
            }
            Err(CaughtError::Exception(error)) => {
                let invalid = error
                    .get("name")
                    .is_ok_and(|name: String| name == "SyntaxError");
                let message = error.message().unwrap_or_default();
                Err(if invalid {
                    SandboxError::Invalid(message)
                } else {
                    SandboxError::Failed(message)
                })
            }
            Err(other) => Err(SandboxError::Failed(other.to_string())),
        }
    })
}
