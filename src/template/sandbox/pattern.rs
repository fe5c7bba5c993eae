//! Users' regular expressions, run by QuickJS so that they mean what they mean in a browser, and can be stopped.

use std::rc::Rc;

use regex::Regex;
use rquickjs::convert::List;
use rquickjs::{CatchResultExt, CaughtError, Context, Function};

use super::prefilter::prefilter;
use super::{Match, Sandbox, SandboxError};
use crate::javascript;
use crate::memo::{Fingerprint, Memo};
use crate::template::evaluate::regex_escaped;

/// In bytes. QuickJS takes longer to search this much than a prefilter takes to build.
const LONG_TEXT: usize = 8 << 10;

/// A JavaScript regular expression, which may not be valid.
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
        Self::new(&regex_escaped(text), flags)
    }

    /// Reads a regex script's `/pattern/flags`, or bare pattern, as SillyTavern does.
    pub fn from_script(written: &str) -> Self {
        let line = written
            .split(['\n', '\r', '\u{2028}', '\u{2029}'])
            .find(|line| !line.is_empty())
            .unwrap_or("");
        let (source, rest) = match line
            .strip_prefix('/')
            .and_then(|rest| rest.rsplit_once('/'))
        {
            Some((source, rest)) if !source.is_empty() => (source, rest),
            _ => return Self::new(line, ""),
        };

        let flags_end = rest.find(|c: char| !c.is_ascii_alphabetic());
        let flags = &rest[..flags_end.unwrap_or(rest.len())];
        let accepted = flags
            .char_indices()
            .all(|(at, flag)| "gmixXsuUAJ".contains(flag) && !flags[..at].contains(flag));
        if accepted {
            Self::new(source, flags)
        } else {
            Self::new(written, "")
        }
    }

    /// The same pattern with the `g` flag, so that it finds every match.
    pub fn everywhere(self) -> Self {
        Self::new(&self.source, &(self.flags.replace('g', "") + "g"))
    }

    /// Reads a lorebook key, if it is written as `/pattern/flags`.
    pub fn from_key(key: &str) -> Option<Self> {
        let (source, flags) = key.strip_prefix('/')?.rsplit_once('/')?;
        let bare_slash = source
            .match_indices('/')
            .any(|(at, _)| !source[..at].ends_with('\\'));
        let flags_are_known = flags.chars().all(|flag| "gimsuy".contains(flag));
        if source.is_empty() || bare_slash || !flags_are_known {
            return None;
        }
        Some(Self::new(source, &flags.replace('g', "")))
    }
}

/// Runs patterns in the sandbox, and caches their matches.
#[derive(Default)]
pub struct Patterns {
    pub sandbox: Sandbox,
    context: Option<Context>,
    results: Memo<Rc<[Match]>>,
    /// There is an entry for each pattern that is known to compile.
    prefilters: Memo<Option<Rc<Regex>>>,
}

impl Patterns {
    pub fn end_round(&mut self) {
        self.sandbox.end_round();
        self.results.end_round();
        self.prefilters.end_round();
    }

    /// Checks that the pattern compiles, and gives its prefilter if it has one. A text that the prefilter does not match
    /// has no match of the pattern either.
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

        // A prefilter pays for its building on a long text, or on the many texts of a caller that has asked for one.
        let prefilter = if text.len() > LONG_TEXT {
            self.prefilter(pattern)?
        } else {
            self.prefilters.get(pattern.key).flatten()
        };
        let matches = match prefilter {
            Some(prefilter) if !prefilter.is_match(text) => Rc::default(),
            _ => self.run(pattern, text)?,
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
            let search: Function = js.eval(include_str!("pattern.js"))?;
            js.globals().set("search", search)
        })?;
        Ok(self.context.insert(context).clone())
    }
}

/// A match as `pattern.js` returns it: its start in UTF-16 units, its groups, and its named groups.
type RawMatch = List<(
    usize,
    Vec<Option<String>>,
    Vec<List<(String, Option<String>)>>,
)>;

fn search(context: &Context, pattern: &Pattern, text: &str) -> Result<Rc<[Match]>, SandboxError> {
    let has_stand_in = javascript::has_stand_in(text);
    let arguments = (&*pattern.source, &*pattern.flags, text, has_stand_in);
    let found = context.with(|js| {
        js.globals()
            .get("search")
            .and_then(|search: Function| search.call::<_, Vec<RawMatch>>(arguments))
            .catch(&js)
            .map_err(search_error)
    })?;

    let mut matches = Vec::with_capacity(found.len());
    for List((start, groups, named)) in found {
        let named = named
            .into_iter()
            .filter_map(|List((name, value))| Some((name, value?)))
            .collect();
        matches.push(Match::new(start, groups, named));
    }
    Match::locate_all(&mut matches, text);
    Ok(matches.into())
}

fn search_error(error: CaughtError) -> SandboxError {
    let CaughtError::Exception(exception) = error else {
        return SandboxError::Failed(error.to_string());
    };

    let message = exception.message().unwrap_or_default();
    match exception.get::<_, String>("name") {
        Ok(name) if name == "SyntaxError" => SandboxError::Invalid(message),
        _ => SandboxError::Failed(message),
    }
}
