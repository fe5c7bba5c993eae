//! Walks the tags of one text: pairs scoped macros, evaluates arguments, and takes the branches of `if`.

use std::cell::Cell;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::expander::{Expander, MAX_VALUE, MacroPass, MacroProblem, finish_pass};
use super::macros::{Macro, MacroCall, MacroKind, find_macro};
use super::syntax::{Tag, TagHead, is_shorthand_name, outermost, parse, within};
use super::variables::is_true;
use crate::javascript;
use crate::model::{Origin, ProblemCode, Source, Text};

const MAX_DEPTH: usize = 100;

/// Why a macro gives no value.
pub enum MacroError {
    /// The macro cannot work with these arguments, and stays as written.
    Arguments,
    /// It reached a limit, and the outermost macro around it gives nothing.
    Limit(String),
}

impl MacroError {
    fn too_deep() -> Self {
        Self::Limit(format!("macros are nested more than {MAX_DEPTH} deep"))
    }

    pub fn too_large() -> Self {
        Self::Limit(format!("its text grew past {} MB", MAX_VALUE >> 20))
    }
}

pub type MacroResult = Result<Text, MacroError>;

/// A text being evaluated: the one given to the pass, or a part of an `if` within it.
pub struct Frame<'a> {
    pub text: &'a Text,
    tags: &'a [Tag<'a>],
    /// For a part of an `if`, the frame that holds the `if` and the byte at which it starts.
    outer: Option<(&'a Frame<'a>, usize)>,
    /// The last byte measured and its UTF-16 offset, so that many `pick`s cost one walk.
    measured: Cell<(usize, usize)>,
}

impl<'a> Frame<'a> {
    pub fn new(text: &'a Text, tags: &'a [Tag<'a>], outer: Option<(&'a Frame<'a>, usize)>) -> Self {
        Self {
            text,
            tags,
            outer,
            measured: Cell::new((0, 0)),
        }
    }

    /// The offset, in UTF-16 units from the start of the outermost text, that seeds a `pick` at this byte.
    pub fn pick_offset(&self, byte: usize) -> usize {
        let (from, units) = self.measured.get();
        let between = javascript::units(&self.text[from.min(byte)..from.max(byte)]).count();
        let units = if byte >= from {
            units + between
        } else {
            units - between
        };
        self.measured.set((byte, units));

        match self.outer {
            Some((frame, byte)) => units + frame.pick_offset(byte),
            None => units,
        }
    }

    pub fn origin(&self, tag: &Tag) -> Origin {
        self.text
            .origin_at(tag.range.start)
            .unwrap_or(Origin::new(Source::Placeholder))
            .derived()
    }
}

fn takes_content(tag: &Tag, name: &str) -> bool {
    find_macro(name).is_none_or(|known| known.arity.takes_content_after(tag.args.len()))
}

/// For each of these siblings, the closing tag that it would pair with.
fn closers(siblings: &[&Tag]) -> Vec<Option<usize>> {
    let mut closers = vec![None; siblings.len()];
    if !siblings.iter().any(|tag| tag.closing) {
        return closers;
    }

    // The openers of each name that are not closed yet, and whether each can take content.
    let mut waiting: FxHashMap<String, Vec<(usize, bool)>> = FxHashMap::default();
    for (index, tag) in siblings.iter().enumerate() {
        let TagHead::Call(name) = tag.head else {
            continue;
        };
        let waiting = waiting.entry(name.to_ascii_lowercase()).or_default();
        if !tag.closing {
            waiting.push((index, takes_content(tag, name)));
            continue;
        }
        // Only an opener that can take content uses a closer up.
        while let Some((opener, takes)) = waiting.pop() {
            closers[opener] = Some(index);
            if takes {
                break;
            }
        }
    }
    closers
}

/// Removes the first line's indentation from every line, and trims.
fn dedented(text: Text) -> Text {
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let first_line = text
        .split('\n')
        .find(|line| !javascript::trim(line).is_empty());
    let width = indent(first_line.unwrap_or(""));
    if width == 0 {
        return text.trimmed();
    }

    let mut margins = Vec::new();
    let mut start = 0;
    for line in text.split('\n') {
        let margin = if indent(line) >= width {
            width
        } else {
            line.len() - line.trim_start_matches(javascript::is_space).len()
        };
        margins.push(start..start + margin);
        start += line.len() + 1;
    }
    text.without(margins).trimmed()
}

/// How the tags of one level are read.
#[derive(Clone, Copy, PartialEq)]
enum Nesting {
    /// The outermost level, where a macro that reaches a limit is left out and evaluation goes on.
    Top,
    Nested,
    /// A shorthand's value, in which tags do not pair.
    Unscoped,
}

impl Expander<'_> {
    pub(super) fn evaluate_whole(&mut self, frame: &Frame, pass: &mut MacroPass) -> Text {
        let whole = self.evaluate(frame, 0..frame.text.len(), Nesting::Top, pass);
        // Only a card that is read from deep inside other macros can still fail here.
        whole.unwrap_or_else(|_| frame.text.clone())
    }

    fn evaluate(
        &mut self,
        frame: &Frame,
        range: Range<usize>,
        level: Nesting,
        pass: &mut MacroPass,
    ) -> MacroResult {
        let tags = within(frame.tags, &range);
        if tags.is_empty() {
            return Ok(frame.text.slice(range));
        }
        if self.depth >= MAX_DEPTH {
            return Err(MacroError::too_deep());
        }

        let siblings: Vec<&Tag> = outermost(tags).collect();
        self.depth += 1;
        let result = self.evaluate_siblings(frame, range, &siblings, level, pass);
        self.depth -= 1;
        result
    }

    fn evaluate_siblings(
        &mut self,
        frame: &Frame,
        range: Range<usize>,
        siblings: &[&Tag],
        level: Nesting,
        pass: &mut MacroPass,
    ) -> MacroResult {
        let closers = if level == Nesting::Unscoped {
            vec![None; siblings.len()]
        } else {
            closers(siblings)
        };

        let mut result = Text::default();
        let mut done = range.start;
        let mut added = 0;
        for (tag, closer) in siblings.iter().zip(closers) {
            if tag.range.start < done || tag.closing {
                continue;
            }
            let closer = closer.map(|index| siblings[index]);
            result.append_range(frame.text, done..tag.range.start);
            done = closer.unwrap_or(tag).range.end;

            let value = self.evaluate_tag(frame, tag, closer, pass);
            match self.within_limits(value, added) {
                Ok(value) => {
                    added += value.weight();
                    result.append(&value);
                }
                Err(MacroError::Limit(limit)) if level == Nesting::Top => {
                    let message = format!("a macro was left out: {limit}");
                    self.report(frame.origin(tag), ProblemCode::MacroLimit, message);
                }
                Err(error) => return Err(error),
            }
        }
        result.append_range(frame.text, done..range.end);
        Ok(result)
    }

    /// Charges for a macro's value. `added` is the size of the values before it in the same text.
    fn within_limits(&mut self, value: MacroResult, added: usize) -> MacroResult {
        let value = value?;
        self.spend(value.weight())?;
        if added + value.weight() > MAX_VALUE {
            return Err(MacroError::too_large());
        }
        Ok(value)
    }

    pub(super) fn report(&mut self, origin: Origin, code: ProblemCode, message: String) {
        self.problems.push(MacroProblem {
            origin,
            code,
            message,
        });
    }

    fn evaluate_tag(
        &mut self,
        frame: &Frame,
        tag: &Tag,
        closer: Option<&Tag>,
        pass: &mut MacroPass,
    ) -> MacroResult {
        let origin = frame.origin(tag);
        let mut value = match tag.head {
            TagHead::Call(name) => self.call(frame, tag, name, closer, pass)?,
            TagHead::Variable(scope, name, operator) => {
                self.shorthand((scope, name), operator, origin, |expander| {
                    let operand = tag.args.first().cloned().unwrap_or_default();
                    let value = expander.evaluate(frame, operand, Nesting::Unscoped, pass)?;
                    Ok(value.trimmed())
                })?
            }
        };

        if let Some(item) = origin.item {
            value.claim(item);
        }
        Ok(value)
    }

    fn call(
        &mut self,
        frame: &Frame,
        tag: &Tag,
        name: &str,
        closer: Option<&Tag>,
        pass: &mut MacroPass,
    ) -> MacroResult {
        // The arguments are those in the tag, and then the content up to the closing tag.
        let mut ranges = tag.args.clone();
        if let Some(closer) = closer {
            let content = tag.range.end..closer.range.start;
            if !takes_content(tag, name) {
                let opening = frame.text.slice(tag.range.clone());
                let between = self.evaluate(frame, content, Nesting::Nested, pass)?;
                let closing = frame.text.slice(closer.range.clone());
                return Ok(Text::join([&opening, &between, &closing], ""));
            }
            ranges.push(content);
        }

        let known = find_macro(name);
        let kind = known.map(|known| &known.kind);
        let runnable = known.filter(|known| known.arity.allows(ranges.len()));
        if runnable.is_some() && matches!(kind, Some(MacroKind::If)) {
            return self.branch(frame, tag, &ranges[0], &ranges[1], pass);
        }

        let earlier_problems = self.problems.len();
        let mut args = self.evaluate_arguments(frame, &ranges, kind, pass)?;
        if closer.is_some()
            && !tag.keeps_whitespace
            && let Some(content) = args.last_mut()
        {
            *content = dedented(std::mem::take(content));
        }
        if matches!(kind, Some(MacroKind::Comment)) {
            self.problems.truncate(earlier_problems);
        }

        let call = MacroCall {
            args: &args,
            frame,
            tag,
            scoped: closer.is_some(),
        };
        if let Some(runnable) = runnable {
            match self.run(runnable, &call, pass) {
                Ok(value) if pass.options.for_regex => {
                    return Ok(Text::with_origin(&regex_escaped(&value), call.origin()));
                }
                Err(MacroError::Arguments) => {}
                result => return result,
            }
        }

        self.report_unexpanded(call.origin(), name, known);
        Ok(as_written(&call, &ranges, closer))
    }

    fn evaluate_arguments(
        &mut self,
        frame: &Frame,
        ranges: &[Range<usize>],
        kind: Option<&MacroKind>,
        pass: &mut MacroPass,
    ) -> Result<Vec<Text>, MacroError> {
        let mut args: Vec<Text> = Vec::with_capacity(ranges.len());
        for range in ranges.iter().cloned() {
            // An `if` with the wrong number of arguments runs none of them.
            if matches!(kind, Some(MacroKind::If)) {
                args.push(frame.text.slice(range));
                continue;
            }

            let arg = self.evaluate(frame, range, Nesting::Nested, pass);
            if arg.is_err()
                && let Some(MacroKind::Variable(scope, _)) = kind
                && let Some(name) = args.first()
            {
                self.variables.abandon((*scope, name.as_str()));
            }
            args.push(arg?);
        }
        Ok(args)
    }

    fn report_unexpanded(&mut self, origin: Origin, name: &str, known: Option<&Macro>) {
        if let Some(known) = known {
            let usage = known.usage();
            let message = format!("{{{{{name}}}}} is sent as written: it is used as {usage}");
            self.report(origin, ProblemCode::MacroArguments, message);
        } else {
            let message = format!("{{{{{name}}}}} is not a macro we know, and is sent as written");
            self.report(origin, ProblemCode::UnknownMacro, message);
        }
    }

    /// A full pass over part of an `if`.
    fn inner_pass(
        &mut self,
        text: &Text,
        outer: (&Frame, usize),
        pass: &mut MacroPass,
    ) -> MacroResult {
        let tags = parse(text);
        let frame = Frame::new(text, &tags, Some(outer));
        let value = self.evaluate(&frame, 0..text.len(), Nesting::Nested, pass)?;
        Ok(finish_pass(value))
    }

    /// Evaluates an `if`: its condition, and then only the branch that is taken.
    fn branch(
        &mut self,
        frame: &Frame,
        tag: &Tag,
        condition: &Range<usize>,
        content: &Range<usize>,
        pass: &mut MacroPass,
    ) -> MacroResult {
        let outer = (frame, tag.range.start);
        let written = &frame.text[condition.clone()];
        let (condition, is_negated) = match written.strip_prefix('!') {
            Some(rest) => (javascript::trim(rest), true),
            None => (written, false),
        };
        let mut value = self.inner_pass(&frame.text.part(condition), outer, pass)?;
        if names_a_value(&value) {
            let braced = Text::with_origin(&format!("{{{{{}}}}}", &*value), frame.origin(tag));
            value = self.inner_pass(&braced, outer, pass)?;
        }

        let else_tag = find_else(frame.tags, content).unwrap_or(content.end..content.end);
        let chosen = if is_true(&value) != is_negated {
            content.start..else_tag.start
        } else {
            else_tag.end..content.end
        };

        // Each level reads its branch afresh, so going down to find the limit would cost a hundred readings.
        if with_if_depths(frame.tags, &chosen).any(|(_, depth)| depth >= MAX_DEPTH as isize) {
            return Err(MacroError::too_deep());
        }
        let result = self.inner_pass(&frame.text.slice(chosen), outer, pass)?;
        if tag.keeps_whitespace {
            return Ok(result);
        }
        Ok(dedented(result))
    }
}

/// A macro that cannot run, as it was written but with its arguments evaluated. `ranges` are where those stood.
fn as_written(call: &MacroCall, ranges: &[Range<usize>], closer: Option<&Tag>) -> Text {
    let text = call.frame.text;
    let mut written = Text::default();
    let mut done = call.tag.range.start;
    for (range, value) in ranges.iter().zip(call.args) {
        written.append_range(text, done..range.start);
        written.append(value);
        done = range.end;
    }

    let rest = match closer {
        // SillyTavern keeps only the braces of the closing tag.
        Some(closer) => closer.range.end - 2..closer.range.end,
        None => done..call.tag.range.end,
    };
    written.append_range(text, rest);
    written
}

/// The `else` that belongs to the `if` with this content, and not to one nested in it.
fn find_else(tags: &[Tag], content: &Range<usize>) -> Option<Range<usize>> {
    with_if_depths(tags, content)
        .find(|(tag, depth)| *depth == 0 && tag.head == TagHead::Call("else"))
        .map(|(tag, _)| tag.range.clone())
}

/// The outermost tags in `range`, each with how many scoped `if`s are open after it.
fn with_if_depths<'t, 'a>(
    tags: &'t [Tag<'a>],
    range: &Range<usize>,
) -> impl Iterator<Item = (&'t Tag<'a>, isize)> {
    outermost(within(tags, range)).scan(0, |depth, tag| {
        match tag.head {
            TagHead::Call("if") if tag.closing => *depth -= 1,
            TagHead::Call("if") if tag.args.len() == 1 => *depth += 1,
            _ => {}
        }
        Some((tag, *depth))
    })
}

/// Whether a condition is a bare `.variable`, or the name of a macro that needs no arguments.
fn names_a_value(condition: &str) -> bool {
    match condition.strip_prefix(['.', '$']) {
        Some(name) => is_shorthand_name(name),
        None => find_macro(javascript::trim(condition)).is_some_and(|known| known.arity.allows(0)),
    }
}

/// A JavaScript pattern that matches just this text.
pub fn regex_escaped(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\n' => escaped.push_str(r"\n"),
            '\r' => escaped.push_str(r"\r"),
            '\t' => escaped.push_str(r"\t"),
            '\x0b' => escaped.push_str(r"\v"),
            '\x0c' => escaped.push_str(r"\f"),
            '\0' => escaped.push_str(r"\0"),
            _ if r".^$*+?{}[]\/|()".contains(c) => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}
