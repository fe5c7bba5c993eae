//! Walks a Handlebars template. Every value knows the input that it is a part of.

use std::borrow::Cow;
use std::rc::Rc;

use serde_json::Value;

use super::parse::{HandlebarsExpression, HandlebarsNode, HandlebarsNodes, HelperCall};
use super::path::{PathStart, ValuePath};
use super::{HELPERS, Partials, partial_file};
use crate::javascript;
use crate::model::Text;
use crate::prompt_file::jinja::python;
use crate::prompt_file::rendering::{Rendering, SourcePlace, TemplateError};
use crate::prompt_file::{MAX_DEPTH, MAX_OUTPUT, MAX_STEPS};

pub fn evaluate(
    rendering: &mut Rendering,
    partials: &mut Partials,
    nodes: &[HandlebarsNode],
    values: &Value,
) -> Result<Text, TemplateError> {
    let root = Operand {
        value: Cow::Borrowed(values),
        owner: ValueOwner::AllInputs,
    };
    let scope = HandlebarsScope::new(root.clone());
    let mut run = HandlebarsRun {
        rendering,
        partials,
        root,
        output: Text::default(),
        steps: 0,
        depth: 0,
    };
    run.write(nodes, &scope)?;
    Ok(run.output)
}

#[derive(Clone)]
enum ValueOwner {
    Template,
    /// The map of all the inputs.
    AllInputs,
    Input(Rc<str>),
}

#[derive(Clone)]
struct Operand<'v> {
    value: Cow<'v, Value>,
    owner: ValueOwner,
}

impl<'v> Operand<'v> {
    fn own(value: impl Into<Value>) -> Self {
        Self {
            value: Cow::Owned(value.into()),
            owner: ValueOwner::Template,
        }
    }

    /// What is at a key of a map or an index of a list. It is null if there is nothing.
    fn field(&self, key: &str) -> Self {
        fn step<'a>(value: &'a Value, key: &str) -> &'a Value {
            match key.parse::<usize>() {
                Ok(index) if value.is_array() => &value[index],
                _ => &value[key],
            }
        }

        Self {
            value: match &self.value {
                Cow::Borrowed(value) => Cow::Borrowed(step(value, key)),
                Cow::Owned(value) => Cow::Owned(step(value, key).clone()),
            },
            owner: match &self.owner {
                ValueOwner::AllInputs => ValueOwner::Input(key.into()),
                owner => owner.clone(),
            },
        }
    }
}

/// What names mean inside one block.
#[derive(Clone)]
struct HandlebarsScope<'s, 'v> {
    context: Operand<'v>,
    /// The named arguments of partials, which lie over the context.
    overlay: Vec<(String, Operand<'v>)>,
    /// What `as |item index|` names.
    locals: Vec<(&'s str, Operand<'v>)>,
    /// The scope that `../` leads to.
    outer: Option<&'s HandlebarsScope<'s, 'v>>,
    /// The loops around it, the innermost last.
    loops: Vec<LoopTurn>,
    /// What `{{> @partial-block}}` writes.
    partial_block: Option<HandlebarsNodes>,
}

#[derive(Clone)]
struct LoopTurn {
    key: Value,
    index: usize,
    length: usize,
}

impl<'s, 'v> HandlebarsScope<'s, 'v> {
    fn new(context: Operand<'v>) -> Self {
        Self {
            context,
            overlay: Vec::new(),
            locals: Vec::new(),
            outer: None,
            loops: Vec::new(),
            partial_block: None,
        }
    }

    /// The scope of a block that is about `context`.
    fn inner(&'s self, context: Operand<'v>) -> Self {
        Self {
            locals: self.locals.clone(),
            outer: Some(self),
            loops: self.loops.clone(),
            partial_block: self.partial_block.clone(),
            ..Self::new(context)
        }
    }

    fn loop_value(&self, levels: usize, name: &str) -> Option<Value> {
        let turn = self.loops.iter().rev().nth(levels)?;
        match name {
            "key" => Some(turn.key.clone()),
            "index" => Some(turn.index.into()),
            "first" => Some((turn.index == 0).into()),
            "last" => Some((turn.index + 1 == turn.length).into()),
            _ => None,
        }
    }
}

struct HandlebarsRun<'r, 'a, 'v> {
    rendering: &'r mut Rendering<'a>,
    partials: &'r mut Partials,
    root: Operand<'v>,
    output: Text,
    steps: u64,
    depth: usize,
}

/// Nodes.
impl<'v> HandlebarsRun<'_, '_, 'v> {
    fn write(
        &mut self,
        nodes: &[HandlebarsNode],
        scope: &HandlebarsScope<'_, 'v>,
    ) -> Result<(), TemplateError> {
        self.depth += 1;
        for node in nodes {
            match node {
                HandlebarsNode::Text(text) => self.output.append(text),
                HandlebarsNode::Inline(..) => {}
                HandlebarsNode::Output(call) => self.write_value(call, scope)?,
                HandlebarsNode::Block {
                    call,
                    locals,
                    body,
                    otherwise,
                } => {
                    if !self.write_block(call, locals, body, scope)? {
                        self.write(otherwise, scope)?;
                    }
                }
                HandlebarsNode::Partial {
                    name,
                    call,
                    indent,
                    block,
                } => {
                    let name = print(&self.value(name, scope)?.value);
                    let before = std::mem::take(&mut self.output);
                    self.write_partial(&name, call, block.as_ref(), scope)?;

                    let written = std::mem::replace(&mut self.output, before);
                    self.append_indented(&written, indent, &call.place)?;
                }
            }
        }
        self.depth -= 1;
        Ok(())
    }

    /// Pays for one step, and one more for every 64 of `bytes`.
    fn spend(&mut self, bytes: usize, place: &SourcePlace) -> Result<(), TemplateError> {
        self.steps += 1 + bytes as u64 / 64;
        if self.depth > MAX_DEPTH {
            let message = format!("this nests more than {MAX_DEPTH} deep");
            return Err(TemplateError::new(place.clone(), message));
        }
        if self.steps > MAX_STEPS || self.output.len() > MAX_OUTPUT {
            return Err(TemplateError::too_large(place.clone()));
        }
        Ok(())
    }

    fn write_value(
        &mut self,
        call: &HelperCall,
        scope: &HandlebarsScope<'_, 'v>,
    ) -> Result<(), TemplateError> {
        let operand = self.call(call, scope)?;
        let printed = print(&operand.value);
        let origin = match &operand.owner {
            ValueOwner::Input(name) if !printed.is_empty() => self.rendering.value_origin(name),
            _ => call.place.origin(),
        };
        self.output.push(&printed, origin);
        self.spend(0, &call.place)
    }

    /// Returns whether the body was written, so that the `else` is not.
    fn write_block(
        &mut self,
        call: &HelperCall,
        locals: &[String],
        body: &[HandlebarsNode],
        scope: &HandlebarsScope<'_, 'v>,
    ) -> Result<bool, TemplateError> {
        self.spend(0, &call.place)?;
        let arguments = self.arguments(call, scope)?;
        let counts_zero = *self.named(call, "includeZero", scope)?.value == true;

        let is_written = match (call.name.as_str(), &arguments[..]) {
            ("if", [test]) => is_true(&test.value, counts_zero),
            ("unless", [test]) => !is_true(&test.value, counts_zero),
            ("ifEquals", [a, b, ..]) => are_equal(&a.value, &b.value),
            ("unlessEquals", [a, b, ..]) => !are_equal(&a.value, &b.value),
            ("raw", []) => true,
            ("each", [items]) => return self.write_loop(items, call, locals, body, scope),
            ("with", [context]) if !is_true(&context.value, true) => false,
            ("with", [context]) => return self.write_about(context, locals, body, scope),
            ("if" | "unless" | "each" | "with" | "ifEquals" | "unlessEquals", _) => {
                let message = format!("#{} has the wrong number of arguments", call.name);
                return Err(TemplateError::new(call.place.clone(), message));
            }
            ("role", _) => {
                let message = "role is no block, and Dotprompt would drop the text in it; write {{role \"user\"}} above the text";
                return Err(TemplateError::new(call.place.clone(), message));
            }
            _ if call.has_arguments() => return Err(missing_helper(call)),
            // A block that is only a name is a section, as in Mustache.
            (path, _) => {
                let about = self.look_up(path, scope);
                match &*about.value {
                    Value::Null => false,
                    Value::Bool(on) => *on,
                    Value::Array(_) => return self.write_loop(&about, call, locals, body, scope),
                    _ => return self.write_about(&about, locals, body, scope),
                }
            }
        };

        if is_written {
            self.write(body, scope)?;
        }
        Ok(is_written)
    }

    fn write_about(
        &mut self,
        context: &Operand<'v>,
        locals: &[String],
        body: &[HandlebarsNode],
        scope: &HandlebarsScope<'_, 'v>,
    ) -> Result<bool, TemplateError> {
        let mut inner = scope.inner(context.clone());
        inner
            .locals
            .extend(locals.iter().map(String::as_str).zip([context.clone()]));
        self.write(body, &inner)?;
        Ok(true)
    }

    fn write_loop(
        &mut self,
        items: &Operand<'v>,
        call: &HelperCall,
        locals: &[String],
        body: &[HandlebarsNode],
        scope: &HandlebarsScope<'_, 'v>,
    ) -> Result<bool, TemplateError> {
        let keys: Vec<Value> = match &*items.value {
            Value::Array(items) => (0..items.len()).map(Value::from).collect(),
            Value::Object(members) => members.keys().map(|key| key.as_str().into()).collect(),
            _ => Vec::new(),
        };

        let length = keys.len();
        for (index, key) in keys.into_iter().enumerate() {
            self.spend(0, &call.place)?;
            let item = items.field(&print(&key));
            let mut inner = scope.inner(item.clone());
            let named = [item, Operand::own(key.clone())];
            inner
                .locals
                .extend(locals.iter().map(String::as_str).zip(named));
            inner.loops.push(LoopTurn { key, index, length });
            self.write(body, &inner)?;
        }
        Ok(length > 0)
    }

    fn write_partial(
        &mut self,
        name: &str,
        call: &HelperCall,
        block: Option<&HandlebarsNodes>,
        scope: &HandlebarsScope<'_, 'v>,
    ) -> Result<(), TemplateError> {
        self.spend(0, &call.place)?;
        if name == "@partial-block"
            && let Some(block) = &scope.partial_block
        {
            return self.write(block, scope);
        }
        let Some(nodes) = self.partials.find(self.rendering, name, &call.place)? else {
            if let Some(block) = block {
                return self.write(block, scope);
            }
            let file = partial_file(name);
            let message = format!(
                "there is no partial \"{name}\"; it would be {file} in the prompt's folder"
            );
            return Err(TemplateError::new(call.place.clone(), message));
        };

        // A partial sees its context, and nothing further out.
        let mut inner = match self.arguments(call, scope)?.into_iter().next() {
            Some(context) => HandlebarsScope::new(context),
            None => HandlebarsScope {
                overlay: scope.overlay.clone(),
                ..HandlebarsScope::new(scope.context.clone())
            },
        };
        for (name, argument) in &call.named {
            inner
                .overlay
                .push((name.clone(), self.value(argument, scope)?));
        }
        inner.loops = scope.loops.clone();
        inner.partial_block = block.or(scope.partial_block.as_ref()).cloned();
        self.write(&nodes, &inner)
    }

    fn append_indented(
        &mut self,
        text: &Text,
        indent: &str,
        place: &SourcePlace,
    ) -> Result<(), TemplateError> {
        for line in text.split_inclusive('\n') {
            self.output.push(indent, place.origin());
            self.output.append_range(text, text.range_of(line));
            self.spend(indent.len() + line.len(), place)?;
        }
        Ok(())
    }
}

/// Expressions.
impl<'v> HandlebarsRun<'_, '_, 'v> {
    fn value(
        &mut self,
        expression: &HandlebarsExpression,
        scope: &HandlebarsScope<'_, 'v>,
    ) -> Result<Operand<'v>, TemplateError> {
        match expression {
            HandlebarsExpression::Literal(value) => Ok(Operand::own(value.clone())),
            HandlebarsExpression::Path(path) => Ok(self.look_up(path, scope)),
            HandlebarsExpression::Call(call) => self.call(call, scope),
        }
    }

    fn arguments(
        &mut self,
        call: &HelperCall,
        scope: &HandlebarsScope<'_, 'v>,
    ) -> Result<Vec<Operand<'v>>, TemplateError> {
        let arguments = call.arguments.iter();
        arguments
            .map(|argument| self.value(argument, scope))
            .collect()
    }

    /// It is null if it is not given.
    fn named(
        &mut self,
        call: &HelperCall,
        name: &str,
        scope: &HandlebarsScope<'_, 'v>,
    ) -> Result<Operand<'v>, TemplateError> {
        match call.named.iter().find(|(given, _)| given == name) {
            Some((_, argument)) => self.value(argument, scope),
            None => Ok(Operand::own(Value::Null)),
        }
    }

    fn call(
        &mut self,
        call: &HelperCall,
        scope: &HandlebarsScope<'_, 'v>,
    ) -> Result<Operand<'v>, TemplateError> {
        let marker = |words: String| Operand::own(format!("<<<dotprompt:{words}>>>"));
        let arguments = self.arguments(call, scope)?;

        Ok(match (call.name.as_str(), &arguments[..]) {
            ("role", [role, ..]) => marker(format!("role:{}", print(&role.value))),
            ("history", _) => marker("history".to_owned()),
            ("section", [name, ..]) => marker(format!("section {}", print(&name.value))),
            ("media", _) if is_true(&self.named(call, "url", scope)?.value, false) => {
                marker("media:url".to_owned())
            }
            ("lookup", [within, key, ..]) => within.field(&print(&key.value)),
            ("json", [data, ..]) => {
                let indent = print(&self.named(call, "indent", scope)?.value);
                let json = match indent.parse() {
                    Ok(indent @ 1..) => python::dumps(&data.value, Some(indent), [",", ": "]),
                    _ => python::dumps(&data.value, None, [",", ":"]),
                };
                self.spend(json.len(), &call.place)?;
                Operand {
                    value: Cow::Owned(json.into()),
                    owner: data.owner.clone(),
                }
            }
            (name, _) if HELPERS.contains(&name) => Operand::own(Value::Null),
            _ if call.has_arguments() => return Err(missing_helper(call)),
            (path, _) => self.look_up(path, scope),
        })
    }

    fn look_up(&self, path: &str, mut scope: &HandlebarsScope<'_, 'v>) -> Operand<'v> {
        let ValuePath { start, keys } = ValuePath::parse(path);
        let first = keys.first().copied().unwrap_or_default();
        let down = |from: &Operand<'v>, keys: &[&str]| {
            keys.iter()
                .fold(from.clone(), |value, key| value.field(key))
        };

        match start {
            PathStart::Root => return down(&self.root, &keys),
            PathStart::Loop(levels) => return Operand::own(scope.loop_value(levels, first)),
            PathStart::Name => {
                if let Some((_, local)) = scope.locals.iter().rfind(|(name, _)| *name == first) {
                    return down(local, keys.get(1..).unwrap_or_default());
                }
            }
            PathStart::Outward(levels) => {
                for _ in 0..levels {
                    match scope.outer {
                        Some(outer) => scope = outer,
                        None => return Operand::own(Value::Null),
                    }
                }
            }
        }

        match scope.overlay.iter().rfind(|(name, _)| name == first) {
            Some((_, argument)) => down(argument, &keys[1..]),
            None => down(&scope.context, &keys),
        }
    }
}

fn missing_helper(call: &HelperCall) -> TemplateError {
    let message = format!(
        "there is no helper \"{}\"; one that an application defines cannot be run here",
        call.name
    );
    TemplateError::new(call.place.clone(), message)
}

fn is_true(value: &Value, counts_zero: bool) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(on) => *on,
        Value::Number(number) => counts_zero || number.as_f64() != Some(0.0),
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(_) => true,
    }
}

/// `2` and `2.0` are equal.
fn are_equal(a: &Value, b: &Value) -> bool {
    a == b || (a.is_number() && a.as_f64() == b.as_f64())
}

/// As JavaScript prints a value, but that null is nothing.
fn print(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Number(number) if number.is_f64() => {
            javascript::print(number.as_f64().unwrap_or(0.0))
        }
        Value::Bool(_) | Value::Number(_) => value.to_string(),
        Value::Array(items) => Vec::from_iter(items.iter().map(print)).join(","),
        Value::Object(_) => "[object Object]".to_owned(),
    }
}
