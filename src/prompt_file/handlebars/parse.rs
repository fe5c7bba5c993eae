//! Has the `handlebars` crate parse a template, and gives each of its nodes its place in the source.

use std::ops::Range;
use std::rc::Rc;

use handlebars::Template;
use handlebars::template::{
    BlockParam, DecoratorTemplate, HelperTemplate, Parameter, TemplateElement, TemplateMapping,
};
use serde_json::Value;

use crate::model::Text;
use crate::prompt_file::MAX_DEPTH;
use crate::prompt_file::rendering::{SourcePlace, TemplateError};
use crate::prompt_file::tags::{TemplateTag, TemplateTagKind, handlebars_tags};

/// The parser counts lines from the start for each tag, so its time grows with the length times the tags.
const MAX_PARSING_WORK: usize = 200_000_000;
/// The named argument that stands for the `^` of `{{^name}}`, which the parser lacks.
const INVERTED: &str = "$inverted";

pub type HandlebarsNodes = Rc<[HandlebarsNode]>;

pub enum HandlebarsNode {
    Text(Text),
    Output(HelperCall),
    Block {
        call: HelperCall,
        /// The names in `as |item index|`.
        locals: Vec<String>,
        body: HandlebarsNodes,
        otherwise: HandlebarsNodes,
    },
    Partial {
        name: HandlebarsExpression,
        call: HelperCall,
        /// What goes before each of its lines.
        indent: String,
        /// What is between `{{#> name}}` and its end.
        block: Option<HandlebarsNodes>,
    },
    /// `{{#*inline "name"}}`, which defines a partial.
    Inline(String, HandlebarsNodes),
}

/// A helper and its arguments, or only a path.
pub struct HelperCall {
    pub name: String,
    pub arguments: Vec<HandlebarsExpression>,
    pub named: Vec<(String, HandlebarsExpression)>,
    pub place: SourcePlace,
}

impl HelperCall {
    pub fn has_arguments(&self) -> bool {
        !self.arguments.is_empty() || !self.named.is_empty()
    }

    pub fn all_arguments(&self) -> impl Iterator<Item = &HandlebarsExpression> {
        let named = self.named.iter().map(|(_, argument)| argument);
        self.arguments.iter().chain(named)
    }
}

pub enum HandlebarsExpression {
    Literal(Value),
    Path(String),
    Call(HelperCall),
}

pub fn parse(written: &Text) -> Result<HandlebarsNodes, TemplateError> {
    let tags = handlebars_tags(written);
    check_blocks(written, &tags)?;
    let source = respelled(written, &tags);

    let mut line_starts = vec![0];
    line_starts.extend(source.match_indices('\n').map(|(at, _)| at + 1));
    let placer = NodePlacer {
        tags: handlebars_tags(&source),
        source: &source,
        line_starts,
    };

    match Template::compile(&source) {
        Ok(template) => Ok(placer.nodes(Some(&template), 0)),
        Err(error) => {
            let (line, column) = error.pos().unwrap_or((1, 1));
            let at = placer.byte(line, column);
            let message =
                "this tag is not valid Handlebars; write \\{{ for braces that are meant as text";
            Err(TemplateError::at(&source, at..at, message))
        }
    }
}

/// Finds a block that is left open or nests too deep, which the parser would blame on the end of the file.
fn check_blocks(source: &Text, tags: &[TemplateTag]) -> Result<(), TemplateError> {
    if tags.len().saturating_mul(source.len()) > MAX_PARSING_WORK {
        let message =
            "the template has too many tags for its length; move some of it into partials";
        return Err(TemplateError::at(source, 0..0, message));
    }

    // Each open block's name and tag, and the depth outside it.
    let mut open: Vec<(&str, &TemplateTag, usize)> = Vec::new();
    let mut depth = 0;
    for tag in tags
        .iter()
        .filter(|tag| tag.kind != TemplateTagKind::Comment)
    {
        let inner = &source[tag.inner.clone()];
        let refuse = |message: String| Err(TemplateError::at(source, tag.bytes.clone(), message));
        let words = inner.trim_start_matches(['#', '^', '/', '>', '*', ' ']);
        let name = words.split_whitespace().next().unwrap_or_default();

        if inner.starts_with(['#', '^']) && !name.is_empty() {
            open.push((name, tag, depth));
            depth += 1;
        } else if inner.starts_with("else ") {
            depth += 1;
        } else if inner.starts_with('/') {
            match open.pop() {
                Some((opened, _, outside)) if opened == name => depth = outside,
                Some((opened, ..)) => {
                    return refuse(format!("the open block is \"{opened}\", not \"{name}\""));
                }
                None => return refuse(format!("no block \"{name}\" is open here")),
            }
        }
        if depth + inner.matches('(').count() > MAX_DEPTH {
            return refuse(format!("this nests more than {MAX_DEPTH} deep"));
        }
    }

    match open.pop() {
        Some((name, tag, _)) => {
            let message = format!("this block is never closed; end it with {{{{/{name}}}}}");
            Err(TemplateError::at(source, tag.bytes.clone(), message))
        }
        None => Ok(()),
    }
}

/// Writes what Handlebars has and the parser lacks in another way: `.`, `{{^name}}`, and a comment that trims.
fn respelled(source: &Text, tags: &[TemplateTag]) -> Text {
    let mut changes: Vec<(Range<usize>, Text)> = Vec::new();
    for tag in tags {
        let inner = &source[tag.inner.clone()];
        let origin = SourcePlace::of(source, tag.bytes.clone()).origin();
        let mut change = |bytes, text: &str| changes.push((bytes, Text::with_origin(text, origin)));

        let whole = &source[tag.bytes.clone()];
        if tag.kind == TemplateTagKind::Comment {
            if whole.starts_with("{{~") || whole.ends_with("~}}") {
                change(tag.inner.clone(), "@nothing");
            }
        } else if let Some(name) = inner.strip_prefix('^').filter(|name| !name.is_empty()) {
            change(tag.inner.clone(), &format!("#{name} {INVERTED}=true"));
        } else if !inner.contains(['"', '\'']) {
            for dot in inner.split_whitespace().filter(|word| *word == ".") {
                change(source.range_of(dot), "this");
            }
        }
    }
    source.clone().spliced(changes)
}

struct NodePlacer<'t> {
    source: &'t Text,
    tags: Vec<TemplateTag>,
    line_starts: Vec<usize>,
}

impl NodePlacer<'_> {
    /// Both count from 1, and the column is in characters.
    fn byte(&self, line: usize, column: usize) -> usize {
        let Some(&start) = self.line_starts.get(line.saturating_sub(1)) else {
            return self.source.len();
        };
        match self.source[start..]
            .char_indices()
            .nth(column.saturating_sub(1))
        {
            Some((at, _)) => start + at,
            None => self.source.len(),
        }
    }

    fn tag_at(&self, start: usize) -> Range<usize> {
        match self
            .tags
            .binary_search_by_key(&start, |tag| tag.bytes.start)
        {
            Ok(index) => self.tags[index].bytes.clone(),
            Err(_) => start..start,
        }
    }

    /// A node that the parser gives no place, as after `else if`, is taken to be at `around`.
    fn nodes(&self, template: Option<&Template>, around: usize) -> HandlebarsNodes {
        let Some(template) = template else {
            return Rc::new([]);
        };

        let mut nodes = Vec::new();
        for (index, element) in template.elements.iter().enumerate() {
            let at = match template.mapping.get(index) {
                Some(TemplateMapping {
                    0: line, 1: column, ..
                }) => self.byte(*line, *column),
                None => around,
            };
            nodes.extend(self.node(element, at));
        }
        nodes.into()
    }

    fn node(&self, element: &TemplateElement, at: usize) -> Option<HandlebarsNode> {
        match element {
            TemplateElement::RawString(text) => Some(HandlebarsNode::Text(self.text(text, at))),
            TemplateElement::Expression(helper) | TemplateElement::HtmlExpression(helper) => {
                Some(HandlebarsNode::Output(self.helper_call(helper, at)))
            }
            TemplateElement::HelperBlock(helper) => Some(self.block(helper, at)),
            TemplateElement::PartialExpression(partial)
            | TemplateElement::PartialBlock(partial) => Some(self.partial(partial, at)),
            TemplateElement::DecoratorBlock(inline) => match inline.params.first()? {
                Parameter::Literal(Value::String(name)) => {
                    let body = self.nodes(inline.template.as_ref(), at);
                    Some(HandlebarsNode::Inline(name.clone(), body))
                }
                _ => None,
            },
            _ => None,
        }
    }

    /// The parser places a text at its first byte that is not white space.
    fn text(&self, text: &str, at: usize) -> Text {
        let start = at.saturating_sub(text.len() - text.trim_start().len());
        let bytes = start..start + text.len();
        if self.source.get(bytes.clone()) == Some(text) {
            self.source.slice(bytes)
        } else {
            Text::with_origin(text, SourcePlace::of(self.source, at..at).origin())
        }
    }

    fn block(&self, helper: &HelperTemplate, at: usize) -> HandlebarsNode {
        let mut call = self.helper_call(helper, at);
        let mut body = self.nodes(helper.template.as_ref(), at);
        let mut otherwise = self.nodes(helper.inverse.as_ref(), at);
        if helper.hash.contains_key(INVERTED) {
            call.named.retain(|(name, _)| name != INVERTED);
            std::mem::swap(&mut body, &mut otherwise);
        }

        let locals = match &helper.block_param {
            Some(BlockParam::Single(item)) => vec![item],
            Some(BlockParam::Pair((item, key))) => vec![item, key],
            _ => Vec::new(),
        };
        HandlebarsNode::Block {
            call,
            locals: locals.into_iter().map(name_of).collect(),
            body,
            otherwise,
        }
    }

    fn partial(&self, partial: &DecoratorTemplate, at: usize) -> HandlebarsNode {
        let name = match &partial.name {
            Parameter::Subexpression(_) => self.expression(&partial.name, at),
            name => HandlebarsExpression::Literal(name_of(name).trim_matches(['\'', '"']).into()),
        };

        // Only a partial that has its line to itself is indented.
        let before = self.source[..at].trim_end_matches([' ', '\t']);
        let after = self.source[self.tag_at(at).end..].trim_start_matches([' ', '\t']);
        let is_alone = (before.is_empty() || before.ends_with('\n'))
            && (after.is_empty() || after.starts_with(['\r', '\n']));

        HandlebarsNode::Partial {
            name,
            call: self.call(&partial.name, &partial.params, partial.hash.iter(), at),
            indent: partial
                .indent
                .clone()
                .filter(|_| is_alone)
                .unwrap_or_default(),
            block: partial
                .template
                .as_ref()
                .map(|body| self.nodes(Some(body), at)),
        }
    }

    fn helper_call(&self, helper: &HelperTemplate, at: usize) -> HelperCall {
        self.call(&helper.name, &helper.params, helper.hash.iter(), at)
    }

    fn call<'p>(
        &self,
        name: &Parameter,
        arguments: &[Parameter],
        named: impl Iterator<Item = (&'p String, &'p Parameter)>,
        at: usize,
    ) -> HelperCall {
        // The parser keeps them in no order.
        let mut named: Vec<_> = named
            .map(|(key, argument)| (key.clone(), self.expression(argument, at)))
            .collect();
        named.sort_by(|(a, _), (b, _)| a.cmp(b));

        HelperCall {
            name: name_of(name),
            arguments: arguments
                .iter()
                .map(|each| self.expression(each, at))
                .collect(),
            named,
            place: SourcePlace::of(self.source, self.tag_at(at)),
        }
    }

    fn expression(&self, parameter: &Parameter, at: usize) -> HandlebarsExpression {
        match parameter {
            Parameter::Literal(value) => HandlebarsExpression::Literal(value.clone()),
            Parameter::Subexpression(inner) => match inner.as_element() {
                TemplateElement::Expression(helper) => {
                    HandlebarsExpression::Call(self.helper_call(helper, at))
                }
                _ => HandlebarsExpression::Literal(Value::Null),
            },
            path => HandlebarsExpression::Path(name_of(path)),
        }
    }
}

fn name_of(parameter: &Parameter) -> String {
    parameter.as_name().unwrap_or_default().to_owned()
}
