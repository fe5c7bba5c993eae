//! Walks the tags of one text: pairs scoped macros, evaluates arguments, and takes the branches of `if`.

use std::cell::Cell;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::expander::{Expander, MAX_VALUE, MacroPass, MacroProblem, settled};
use super::macros::{Macro, MacroCall, MacroKind, find_macro};
use super::syntax::{Tag, TagHead, is_shorthand_name, outermost, parse, within};
use super::variables::is_true;
use crate::javascript;
use crate::model::{Origin, ProblemCode, Source, Text};

const MAX_DEPTH: usize = 100;

pub enum MacroError {
    /// The macro cannot work with these arguments, and stays as written.
    Arguments,
    /// The outermost macro around it gives nothing.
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
    /// The frame and byte of that `if`.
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

    /// The offset that seeds a `pick` at this byte.
    pub fn pick_offset(&self, byte: usize) -> usize {
        let (from, units) = self.measured.get();
        let between = javascript::units(&self.text[from.min(byte)..from.max(byte)]).count();
        let units = if byte >= from {
            units + between
        } else {
            units - between
        };
        self.measured.set((byte, units));
        units
            + self
                .outer
                .map_or(0, |(frame, byte)| frame.pick_offset(byte))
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
    let width = text
        .split('\n')
        .find(|line| !javascript::trim(line).is_empty())
        .map_or(0, indent);
    if width == 0 {
        return text.trimmed();
    }
    let mut start = 0;
    let margin = |line: &str| {
        let blank = line.len() - line.trim_start_matches(javascript::is_space).len();
        let margin = start..start + if indent(line) >= width { width } else { blank };
        start += line.len() + 1;
        margin
    };
    let margins = text.split('\n').map(margin).collect();
    text.without(margins).trimmed()
}

/// How the tags of one level are read.
#[derive(Clone, Copy, PartialEq)]
enum Nesting {
    /// The outermost, where a macro that reaches a limit is stepped over.
    Top,
    Nested,
    /// A shorthand's value, in which tags do not pair.
    Unscoped,
}

impl Expander<'_> {
    pub(super) fn evaluate_stepping_over(&mut self, frame: &Frame, pass: &mut MacroPass) -> Text {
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
        self.depth += 1;
        let result = self.evaluate_siblings(
            frame,
            range,
            &outermost(tags).collect::<Vec<_>>(),
            level,
            pass,
        );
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
        let (mut result, mut done, mut added) = (Text::default(), range.start, 0);
        for (tag, closer) in siblings.iter().zip(closers) {
            if tag.range.start < done || tag.closing {
                continue;
            }
            let closer = closer.map(|index| siblings[index]);
            result.append_range(frame.text, done..tag.range.start);
            done = closer.unwrap_or(tag).range.end;
            let value = self.tag(frame, tag, closer, pass).and_then(|value| {
                self.spend(value.weight())?;
                if added + value.weight() > MAX_VALUE {
                    Err(MacroError::too_large())
                } else {
                    Ok(value)
                }
            });
            match value {
                Ok(value) => {
                    added += value.weight();
                    result.append(&value);
                }
                Err(MacroError::Limit(limit)) if level == Nesting::Top => {
                    self.report(
                        frame.origin(tag),
                        ProblemCode::MacroLimit,
                        format!("a macro was left out: {limit}"),
                    );
                }
                Err(fault) => return Err(fault),
            }
        }
        result.append_range(frame.text, done..range.end);
        Ok(result)
    }

    pub(super) fn report(&mut self, origin: Origin, code: ProblemCode, message: String) {
        self.problems.push(MacroProblem {
            origin,
            code,
            message,
        });
    }

    fn tag(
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
                    Ok(expander
                        .evaluate(frame, operand, Nesting::Unscoped, pass)?
                        .trimmed())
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
        let content = closer.map(|closer| tag.range.end..closer.range.start);
        let end = closer.unwrap_or(tag).range.end;
        if let Some(content) = content.clone().filter(|_| !takes_content(tag, name)) {
            let between = self.evaluate(frame, content.clone(), Nesting::Nested, pass)?;
            return Ok(Text::join(
                [
                    &frame.text.slice(tag.range.clone()),
                    &between,
                    &frame.text.slice(content.end..end),
                ],
                "",
            ));
        }
        let known = find_macro(name);
        let ranges: Vec<Range<usize>> = tag.args.iter().cloned().chain(content.clone()).collect();
        let fits = known.filter(|known| known.arity.allows(ranges.len()));
        let is_if = matches!(
            known,
            Some(Macro {
                run: MacroKind::If,
                ..
            })
        );
        if is_if && fits.is_some() {
            return self.branch(frame, tag, &ranges[0], &ranges[1], pass);
        }

        let problems = self.problems.len();
        let mut args = Vec::with_capacity(ranges.len());
        for range in &ranges {
            let range = range.clone();
            let arg = if is_if {
                Ok(frame.text.slice(range))
            } else {
                self.evaluate(frame, range, Nesting::Nested, pass)
            };
            if let (
                Err(_),
                Some(Macro {
                    run: MacroKind::Variable(scope, _),
                    ..
                }),
                Some(name),
            ) = (&arg, known, args.first())
            {
                self.variables.abandon((*scope, Text::as_str(name)));
            }
            args.push(arg?);
        }
        if let Some(last) = args
            .last_mut()
            .filter(|_| content.is_some() && !tag.keeps_whitespace)
        {
            *last = dedented(std::mem::take(last));
        }
        if matches!(
            known,
            Some(Macro {
                run: MacroKind::Comment,
                ..
            })
        ) {
            self.problems.truncate(problems);
        }

        let call = MacroCall {
            args: &args,
            frame,
            tag,
            scoped: content.is_some(),
        };
        match fits.map_or(Err(MacroError::Arguments), |known| {
            self.run(known, &call, pass)
        }) {
            Ok(value) if pass.options.for_regex => {
                return Ok(Text::with_origin(&regex_escaped(&value), call.origin()));
            }
            Err(MacroError::Arguments) => {}
            outcome => return outcome,
        }
        let (code, message) = match known {
            Some(known) => (
                ProblemCode::MacroArguments,
                format!(
                    "{{{{{name}}}}} is sent as written: it is used as {}",
                    known.usage()
                ),
            ),
            None => (
                ProblemCode::UnknownMacro,
                format!("{{{{{name}}}}} is not a macro we know, and is sent as written"),
            ),
        };
        self.report(call.origin(), code, message);
        let mut written = Text::default();
        let mut done = tag.range.start;
        for (range, value) in ranges.iter().zip(&args) {
            written.append_range(frame.text, done..range.start);
            written.append(value);
            done = range.end;
        }
        // SillyTavern keeps only the braces of the closing tag.
        written.append_range(
            frame.text,
            if content.is_some() { end - 2 } else { done }..end,
        );
        Ok(written)
    }

    /// A full pass over part of an `if`.
    fn inner_pass(
        &mut self,
        text: &Text,
        outer: (&Frame, usize),
        pass: &mut MacroPass,
    ) -> MacroResult {
        let tags = parse(text);
        Ok(settled(self.evaluate(
            &Frame::new(text, &tags, Some(outer)),
            0..text.len(),
            Nesting::Nested,
            pass,
        )?))
    }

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
        let negated = written.strip_prefix('!').map(javascript::trim);
        let mut value =
            self.inner_pass(&frame.text.part(negated.unwrap_or(written)), outer, pass)?;
        if names_a_value(&value) {
            value = self.inner_pass(
                &Text::with_origin(&format!("{{{{{}}}}}", &*value), frame.origin(tag)),
                outer,
                pass,
            )?;
        }

        let split = with_if_depths(frame.tags, content)
            .find(|(tag, depth)| *depth == 0 && tag.head == TagHead::Call("else"))
            .map_or(content.end..content.end, |(tag, _)| tag.range.clone());
        let chosen = if is_true(&value) != negated.is_some() {
            content.start..split.start
        } else {
            split.end..content.end
        };
        // Each level reads its branch afresh, so going down to find the limit would cost a hundred readings.
        if with_if_depths(frame.tags, &chosen).any(|(_, depth)| depth >= MAX_DEPTH as isize) {
            return Err(MacroError::too_deep());
        }
        let result = self.inner_pass(&frame.text.slice(chosen), outer, pass)?;
        Ok(if tag.keeps_whitespace {
            result
        } else {
            dedented(result)
        })
    }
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

pub fn regex_escaped(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        let control = "\n\r\t\x0b\x0c\0"
            .find(c)
            .map(|at| char::from(b"nrtvf0"[at]));
        if control.is_some() || r".^$*+?{}[]\/|()".contains(c) {
            escaped.push('\\');
        }
        escaped.push(control.unwrap_or(c));
    }
    escaped
}
