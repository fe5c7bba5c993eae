//! Mustache, as Prompty's Python library runs it. It escapes HTML, and has no partials.

use std::ops::Range;

use serde_json::{Map, Value};

use super::jinja::python;
use super::rendering::{Rendering, SourcePlace, TemplateError, UseKind};
use super::{MAX_DEPTH, MAX_OUTPUT, MAX_STEPS};
use crate::model::Text;

enum MustacheNode<'t> {
    Text(Range<usize>),
    Value {
        name: &'t str,
        escapes: bool,
    },
    Section {
        name: &'t str,
        is_inverted: bool,
        body: Vec<MustacheNode<'t>>,
    },
}

pub fn render(
    rendering: &mut Rendering,
    source: &Text,
    values: Map<String, Value>,
) -> Result<Text, TemplateError> {
    let nodes = parse(source)?;
    note_uses(rendering, source, &nodes, true);

    let values = Value::Object(values);
    let mut run = MustacheRun {
        rendering,
        source,
        scopes: vec![(&values, None)],
        output: Text::default(),
        steps: 0,
    };
    run.write(&nodes)?;
    Ok(run.output)
}

fn parse(source: &Text) -> Result<Vec<MustacheNode<'_>>, TemplateError> {
    let (mut opening, mut closing) = ("{{", "}}");
    // The sections that are open, each with whether it is inverted and the nodes before it.
    let mut open: Vec<(&str, bool, Vec<MustacheNode>)> = Vec::new();
    let mut nodes = Vec::new();
    let mut at = 0;

    while let Some(found) = source[at..].find(opening) {
        let start = at + found;
        let refuse =
            |message: &str| TemplateError::at(source, start..start + opening.len(), message);
        let Some((inner, _)) = source[start + opening.len()..].split_once(closing) else {
            return Err(refuse("this tag is never closed"));
        };
        let mut end = source.range_of(inner).end + closing.len();
        let Some(sigil) = inner.chars().next() else {
            return Err(refuse("this tag is empty"));
        };
        let name = inner[sigil.len_utf8()..].trim();

        // A tag that prints nothing takes its line with it, if it has that to itself.
        let mut text_end = start;
        if "#^/!>=".contains(sigil)
            && let Some(line) = standalone_line(source, at, start..end)
        {
            (text_end, end) = (line.start, line.end);
        }
        nodes.push(MustacheNode::Text(at..text_end));

        match sigil {
            '!' | '>' => {}
            '#' | '^' if open.len() == MAX_DEPTH => return Err(refuse("sections nest too deep")),
            '#' | '^' => open.push((name, sigil == '^', std::mem::take(&mut nodes))),
            '/' => {
                let Some((name, is_inverted, outer)) = open.pop_if(|(open, ..)| *open == name)
                else {
                    return Err(refuse(&format!(
                        "\"{name}\" is not the section that is open"
                    )));
                };
                let body = std::mem::replace(&mut nodes, outer);
                nodes.push(MustacheNode::Section {
                    name,
                    is_inverted,
                    body,
                });
            }
            '=' => {
                let delimiters = name.strip_suffix('=').unwrap_or_default();
                let [first, .., last] = delimiters.split_whitespace().collect::<Vec<_>>()[..]
                else {
                    return Err(refuse("new delimiters are written as {{=<% %>=}}"));
                };
                (opening, closing) = (first, last);
            }
            '{' | '&' => {
                end += usize::from(sigil == '{' && source[end..].starts_with('}'));
                let escapes = false;
                nodes.push(MustacheNode::Value { name, escapes });
            }
            _ => {
                let (name, escapes) = (inner.trim(), true);
                nodes.push(MustacheNode::Value { name, escapes });
            }
        }
        at = end;
    }

    if let Some((name, ..)) = open.last() {
        let message = format!("the section \"{name}\" is never closed");
        return Err(TemplateError::at(source, source.range_of(name), message));
    }
    nodes.push(MustacheNode::Text(at..source.len()));
    Ok(nodes)
}

/// The line around a tag, with its end, if nothing else is on it. Tabs before the tag are left in the text.
fn standalone_line(source: &str, text_start: usize, tag: Range<usize>) -> Option<Range<usize>> {
    let before = source[..tag.start].trim_end_matches([' ', '\t']);
    let after = source[tag.end..].trim_start_matches([' ', '\t']);
    if !(before.is_empty() || before.ends_with('\n'))
        || !(after.is_empty() || after.starts_with('\n'))
    {
        return None;
    }

    let start = source[..tag.start].trim_end_matches(' ').len();
    let end = source.len() - after.len().saturating_sub(1);
    Some(start.max(text_start)..end)
}

/// Inside a section, a name may be a field of what the section is about.
fn note_uses(rendering: &mut Rendering, source: &Text, nodes: &[MustacheNode], is_top: bool) {
    for node in nodes {
        let (name, kind) = match node {
            MustacheNode::Text(_) => continue,
            MustacheNode::Value { name, .. } => (name, UseKind::Printed),
            MustacheNode::Section { name, .. } => (name, UseKind::Tested),
        };
        let input = name.split('.').next().unwrap_or(name);
        if !input.is_empty() {
            let kind = if is_top { kind } else { UseKind::Possible };
            rendering.note_use(input, kind, SourcePlace::of(source, source.range_of(input)));
        }

        if let MustacheNode::Section {
            body, is_inverted, ..
        } = node
        {
            note_uses(rendering, source, body, is_top && *is_inverted);
        }
    }
}

struct MustacheRun<'r, 'a, 't> {
    rendering: &'r mut Rendering<'a>,
    source: &'t Text,
    /// What the open sections are about, the innermost last, each with the input that it is a part of.
    scopes: Vec<(&'t Value, Option<&'t str>)>,
    output: Text,
    steps: u64,
}

impl<'t> MustacheRun<'_, '_, 't> {
    fn write(&mut self, nodes: &'t [MustacheNode]) -> Result<(), TemplateError> {
        for node in nodes {
            self.steps += 1;
            if self.steps > MAX_STEPS || self.output.len() > MAX_OUTPUT {
                return Err(TemplateError::too_large(SourcePlace::of(self.source, 0..0)));
            }

            match node {
                MustacheNode::Text(bytes) => self.output.append_range(self.source, bytes.clone()),
                MustacheNode::Value { name, escapes } => self.write_value(name, *escapes),
                MustacheNode::Section {
                    name,
                    is_inverted,
                    body,
                } => self.write_section(name, *is_inverted, body)?,
            }
        }
        Ok(())
    }

    fn write_value(&mut self, name: &'t str, escapes: bool) {
        let Some((value, Some(input))) = self.look_up(name) else {
            return;
        };
        if !is_true(value) && !value.is_number() && !value.is_boolean() {
            return;
        }

        let mut printed = python::print(value);
        if escapes {
            for (special, entity) in [
                ("&", "&amp;"),
                ("\"", "&quot;"),
                ("<", "&lt;"),
                (">", "&gt;"),
            ] {
                printed = printed.replace(special, entity);
            }
        }
        let origin = self.rendering.value_origin(input);
        self.output.push(&printed, origin);
    }

    fn write_section(
        &mut self,
        name: &'t str,
        is_inverted: bool,
        body: &'t [MustacheNode],
    ) -> Result<(), TemplateError> {
        let found = self.look_up(name).filter(|(value, _)| is_true(value));
        let (value, input) = match found {
            None if is_inverted => return self.write(body),
            Some(found) if !is_inverted => found,
            _ => return Ok(()),
        };

        let items = value
            .as_array()
            .map_or(std::slice::from_ref(value), Vec::as_slice);
        for item in items.iter().filter(|item| is_true(item)) {
            self.scopes.push((item, input));
            self.write(body)?;
            self.scopes.pop();
        }
        Ok(())
    }

    /// The value in the innermost scope that has it, and the input that it is a part of.
    fn look_up(&self, name: &'t str) -> Option<(&'t Value, Option<&'t str>)> {
        if name == "." {
            return self
                .scopes
                .iter()
                .rfind(|(value, _)| **value != true)
                .copied();
        }

        self.scopes.iter().rev().find_map(|&(scope, input)| {
            let value = name.split('.').try_fold(scope, |value, key| match value {
                Value::Array(items) => items.get(key.parse::<usize>().ok()?),
                _ => value.get(key),
            })?;
            Some((value, input.or(name.split('.').next())))
        })
    }
}

/// As Python has it.
fn is_true(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(on) => *on,
        Value::Number(number) => number.as_f64() != Some(0.0),
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(members) => !members.is_empty(),
    }
}
