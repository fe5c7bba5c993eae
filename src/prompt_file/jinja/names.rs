//! Which inputs each tag of a Jinja template reads, by their own names or through `for` and `set`.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

use minijinja::Environment;
use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::JinjaSources;
use crate::model::Text;
use crate::prompt_file::rendering::{Rendering, SourcePlace, UseKind};
use crate::prompt_file::tags::{TemplateTag, TemplateTagKind, jinja_tags};
use crate::prompt_file::with_lf;

/// A text in quotes, or a name with the `.` or `|` that makes it a field or a filter.
static WORD: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|([.|]\s*)?\b([^\W\d]\w*)"#;
    Regex::new(pattern).expect("a valid pattern")
});
static INCLUDE: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"^(?:include|import|from|extends)\s+["']([^"']+)["']\s*(?:$|\w)"#;
    Regex::new(pattern).expect("a valid pattern")
});
/// The names that a statement gives values to, and where those come from.
static BINDING: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?s)^(?:for\s+(.+?)\s+in\b|(?:set|with)\s+([\w\s,]+?)\s*(?:=|$)|macro\s+(.*)|(?:import|from)\s(.*))";
    Regex::new(pattern).expect("a valid pattern")
});
static TEST: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"\b(?:if|elif|or|defined|undefined)\b|\|\s*(?:default|d)\b";
    Regex::new(pattern).expect("a valid pattern")
});

/// Names that Jinja itself gives a value.
const RESERVED: [&str; 6] = ["loop", "self", "super", "caller", "varargs", "kwargs"];

/// A tag's bytes, and the inputs that it reads.
type TagInputs = (Range<usize>, Vec<String>);

/// By template, its tags in order.
pub struct JinjaNames(BTreeMap<String, Vec<TagInputs>>);

impl JinjaNames {
    /// Notes every use of an input, and adds to `sources` the templates that have run or are named.
    pub fn read(
        rendering: &mut Rendering,
        environment: &Environment,
        sources: &mut JinjaSources,
        reads_files: bool,
    ) -> Self {
        let mut waiting: Vec<String> = environment
            .templates()
            .map(|(name, _)| name.to_owned())
            .collect();
        waiting.sort_by(|a, b| b.cmp(a));

        let mut reader = NameReader {
            rendering,
            locals: FxHashMap::default(),
        };
        let mut read = BTreeMap::new();
        while let Some(name) = waiting.pop() {
            if read.contains_key(&name) {
                continue;
            }
            if !sources.contains_key(&name)
                && let Ok(Some(text)) = reader.rendering.include(&name)
            {
                sources.insert(name.clone(), with_lf(text));
            }
            let (Some(source), Ok(template)) =
                (sources.get(&name), environment.get_template(&name))
            else {
                continue;
            };

            let mut free: FxHashSet<String> =
                template.undeclared_variables(false).into_iter().collect();
            for name in environment.globals().map(|(name, _)| name).chain(RESERVED) {
                free.remove(name);
            }
            // What an including template has set is no input.
            free.retain(|name| !reader.locals.contains_key(name));

            let mut tags = Vec::new();
            for tag in jinja_tags(source) {
                if tag.kind == TemplateTagKind::Comment {
                    continue;
                }
                if let Some(named) = INCLUDE.captures(&source[tag.inner.clone()])
                    && reads_files
                {
                    waiting.push(named[1].to_owned());
                }
                tags.push((tag.bytes.clone(), reader.read_tag(source, &tag, &free)));
            }
            read.insert(name, tags);
        }
        Self(read)
    }

    /// The inputs that the tag around this byte reads.
    pub fn inputs_in_tag(&self, template: &str, byte: usize) -> &[String] {
        let Some(tags) = self.0.get(template) else {
            return &[];
        };
        match tags.get(tags.partition_point(|(bytes, _)| bytes.end <= byte)) {
            Some((bytes, inputs)) if bytes.contains(&byte) => inputs,
            _ => &[],
        }
    }
}

struct NameReader<'r, 'a> {
    rendering: &'r mut Rendering<'a>,
    /// The names that the templates have given values so far, each with the input that it came from, if one did.
    locals: FxHashMap<String, Option<String>>,
}

impl NameReader<'_, '_> {
    /// `free` are the names that the template reads without having set them.
    fn read_tag(
        &mut self,
        source: &Text,
        tag: &TemplateTag,
        free: &FxHashSet<String>,
    ) -> Vec<String> {
        let inner = &source[tag.inner.clone()];
        let binding = match tag.kind {
            TemplateTagKind::Statement => BINDING.captures(inner),
            _ => None,
        };
        let from = binding.as_ref().map_or(0, |found| found.get_match().end());
        let kind = if TEST.is_match(inner) && !inner.starts_with("for ") {
            UseKind::Tested
        } else {
            UseKind::Printed
        };

        let mut inputs = Vec::new();
        for name in variables(&inner[from..]) {
            if free.contains(name) {
                let place = SourcePlace::of(source, source.range_of(name));
                self.rendering.note_use(name, kind, place);
            }
            match self.locals.get(name) {
                Some(Some(input)) => inputs.push(input.clone()),
                _ if free.contains(name) => inputs.push(name.to_owned()),
                _ => {}
            }
        }

        if let Some(bound) = binding.and_then(|found| found.iter().skip(1).flatten().next()) {
            for name in variables(bound.as_str()) {
                self.locals.insert(name.to_owned(), inputs.first().cloned());
            }
        }
        inputs
    }
}

/// The words in an expression that may be variables.
fn variables(expression: &str) -> impl Iterator<Item = &str> {
    WORD.captures_iter(expression)
        .filter(|word| word.get(1).is_none())
        .filter_map(|word| Some(word.get(2)?.as_str()))
}
