//! Handlebars, as Dotprompt runs it.
//!
//! The `handlebars` crate parses it. The tree is walked here, because that crate's own renderer cannot say which value
//! wrote which bytes, has no limit on its work, and prints values as Rust does, not as JavaScript.

mod evaluate;
mod parse;
mod path;
mod uses;

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::rendering::{Rendering, SourcePlace, TemplateError};
use crate::model::Text;
use parse::{HandlebarsNodes, parse};

/// The helpers that are not blocks.
const HELPERS: [&str; 7] = [
    "role", "history", "section", "media", "json", "lookup", "log",
];

pub fn render(rendering: &mut Rendering, body: &Text) -> Result<Text, TemplateError> {
    let nodes = parse(body)?;
    let mut partials = Partials::default();
    uses::note_uses(rendering, &mut partials, &nodes)?;

    let values = Value::Object(rendering.values());
    evaluate::evaluate(rendering, &mut partials, &nodes, &values)
}

/// The partials that have been parsed, by name.
#[derive(Default)]
struct Partials(FxHashMap<String, HandlebarsNodes>);

impl Partials {
    /// `None` if it has no file.
    fn find(
        &mut self,
        rendering: &mut Rendering,
        name: &str,
        place: &SourcePlace,
    ) -> Result<Option<HandlebarsNodes>, TemplateError> {
        if let Some(nodes) = self.0.get(name) {
            return Ok(Some(nodes.clone()));
        }

        let file = partial_file(name);
        if rendering.includes.read(&file) == Ok(None) {
            return Ok(None);
        }
        let nodes = parse(&rendering.require(&file, place.clone())?)?;
        self.0.insert(name.to_owned(), nodes.clone());
        Ok(Some(nodes))
    }
}

/// `shared/tone` is in `shared/_tone.prompt`.
fn partial_file(name: &str) -> String {
    match name.rsplit_once('/') {
        Some((folder, name)) => format!("{folder}/_{name}.prompt"),
        None => format!("_{name}.prompt"),
    }
}
