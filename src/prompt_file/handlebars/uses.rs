//! Which inputs a Handlebars template reads, in any of its branches and partials.

use rustc_hash::FxHashSet;
use serde_json::Value;

use super::parse::{HandlebarsExpression, HandlebarsNode, HelperCall};
use super::path::{PathStart, ValuePath};
use super::{HELPERS, Partials};
use crate::prompt_file::MAX_DEPTH;
use crate::prompt_file::rendering::{Rendering, SourcePlace, TemplateError, UseKind};

pub fn note_uses(
    rendering: &mut Rendering,
    partials: &mut Partials,
    nodes: &[HandlebarsNode],
) -> Result<(), TemplateError> {
    let mut walk = UseWalk {
        rendering,
        partials,
        locals: Vec::new(),
        open_partials: Vec::new(),
        walked: FxHashSet::default(),
        nesting: 0,
    };
    walk.nodes(nodes, 0)
}

struct UseWalk<'r, 'a> {
    rendering: &'r mut Rendering<'a>,
    partials: &'r mut Partials,
    /// The names that blocks and the arguments of partials give values.
    locals: Vec<String>,
    open_partials: Vec<String>,
    /// Each partial that has been walked, and whether that was with the inputs as its context.
    walked: FxHashSet<(String, bool)>,
    nesting: usize,
}

impl UseWalk<'_, '_> {
    /// `depth` is how many blocks around them have changed the context.
    fn nodes(&mut self, nodes: &[HandlebarsNode], depth: usize) -> Result<(), TemplateError> {
        // Running it will say that this is too deep.
        if self.nesting > MAX_DEPTH {
            return Ok(());
        }

        self.nesting += 1;
        for node in nodes {
            let known_locals = self.locals.len();
            self.node(node, depth)?;
            self.locals.truncate(known_locals);
        }
        self.nesting -= 1;
        Ok(())
    }

    fn node(&mut self, node: &HandlebarsNode, depth: usize) -> Result<(), TemplateError> {
        match node {
            HandlebarsNode::Text(_) => {}
            HandlebarsNode::Output(call) => self.call(call, UseKind::Printed, depth),
            HandlebarsNode::Inline(name, body) => {
                self.partials.0.insert(name.clone(), body.clone());
            }
            HandlebarsNode::Block {
                call,
                locals,
                body,
                otherwise,
            } => {
                let is_loop = call.name == "each" && otherwise.is_empty();
                let kind = if is_loop {
                    UseKind::Printed
                } else {
                    UseKind::Tested
                };
                self.call(call, kind, depth);
                self.nodes(otherwise, depth)?;

                let keeps_context =
                    matches!(&*call.name, "if" | "unless" | "ifEquals" | "unlessEquals");
                self.locals.extend(locals.iter().cloned());
                self.nodes(body, depth + usize::from(!keeps_context))?;
            }
            HandlebarsNode::Partial {
                name, call, block, ..
            } => {
                for argument in call.all_arguments().chain([name]) {
                    self.expression(argument, UseKind::Printed, &call.place, depth);
                }
                if let Some(block) = block {
                    self.nodes(block, depth)?;
                }
                if let HandlebarsExpression::Literal(Value::String(name)) = name {
                    self.partial(name, call, depth)?;
                }
            }
        }
        Ok(())
    }

    fn partial(
        &mut self,
        name: &str,
        call: &HelperCall,
        depth: usize,
    ) -> Result<(), TemplateError> {
        if self.open_partials.iter().any(|open| open == name) {
            let message =
                format!("the partial \"{name}\" includes itself, which Dotprompt refuses");
            return Err(TemplateError::new(call.place.clone(), message));
        }

        let has_own_context = match call.arguments.first() {
            Some(HandlebarsExpression::Path(path)) => path != "this",
            other => other.is_some(),
        };
        let depth = depth + usize::from(has_own_context);
        if name.starts_with('@') || !self.walked.insert((name.to_owned(), depth == 0)) {
            return Ok(());
        }
        let Some(nodes) = self.partials.find(self.rendering, name, &call.place)? else {
            return Ok(());
        };

        self.locals
            .extend(call.named.iter().map(|(name, _)| name.clone()));
        self.open_partials.push(name.to_owned());
        self.nodes(&nodes, depth)?;
        self.open_partials.pop();
        Ok(())
    }

    fn call(&mut self, call: &HelperCall, kind: UseKind, depth: usize) {
        if !call.has_arguments() && !HELPERS.contains(&&*call.name) {
            self.path(&call.name, kind, &call.place, depth);
        }
        for argument in call.all_arguments() {
            self.expression(argument, kind, &call.place, depth);
        }
    }

    fn expression(
        &mut self,
        of: &HandlebarsExpression,
        kind: UseKind,
        at: &SourcePlace,
        depth: usize,
    ) {
        match of {
            HandlebarsExpression::Literal(_) => {}
            HandlebarsExpression::Path(path) => self.path(path, kind, at, depth),
            HandlebarsExpression::Call(call) => self.call(call, kind, depth),
        }
    }

    fn path(&mut self, path: &str, kind: UseKind, place: &SourcePlace, depth: usize) {
        let path = ValuePath::parse(path);
        let is_local = self
            .locals
            .iter()
            .any(|local| path.keys.first() == Some(&&**local));
        let reaches_inputs = match path.start {
            PathStart::Name if is_local => return,
            PathStart::Loop(_) => return,
            PathStart::Name => depth == 0,
            PathStart::Outward(levels) => levels == depth,
            PathStart::Root => true,
        };

        match path.keys.first() {
            Some(name) if reaches_inputs => self.rendering.note_use(name, kind, place.clone()),
            Some(name) => self
                .rendering
                .note_use(name, UseKind::Possible, place.clone()),
            None => self.rendering.uses_everything |= reaches_inputs,
        }
    }
}
