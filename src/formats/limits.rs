//! The limits file, which gives prompts their ceilings by the patterns of `.gitignore`.

use std::collections::BTreeMap;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::Deserialize;
use toml::{Spanned, Value};

use super::{Fault, parse_toml};
use crate::model::Ceiling;

pub const LIMITS_FILE: &str = "promptree-limits.toml";
const FORMAT: u64 = 1;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LimitsTable {
    #[serde(rename = "format")]
    _format: Option<u64>,
    limits: BTreeMap<String, Spanned<Value>>,
}

#[derive(Deserialize)]
struct LimitsFormat {
    format: Option<u64>,
}

/// One line of the file.
pub struct LimitRule {
    pub pattern: String,
    pub line: usize,
    pub ceilings: Vec<Ceiling>,
    matcher: Gitignore,
}

impl LimitRule {
    /// `path` is relative to the folder that the limits file is in.
    pub fn matches(&self, path: &str, is_folder: bool) -> bool {
        let found = self.matcher.matched_path_or_any_parents(path, is_folder);
        found.is_ignore()
    }
}

/// The rules in the file's order.
pub fn read(text: &str) -> Result<Vec<LimitRule>, Fault> {
    if let Some(format) = parse_toml::<LimitsFormat>(text)?.format
        && format > FORMAT
    {
        return Err(Fault::new(Fault::newer_format(format, FORMAT)));
    }

    let mut entries = Vec::from_iter(parse_toml::<LimitsTable>(text)?.limits);
    if entries.is_empty() {
        return Err(Fault::new(
            "it sets no limit; under [limits], write one as in \"*.md\" = \"4k\"",
        ));
    }
    entries.sort_by_key(|(_, value)| value.span().start);

    let mut rules = Vec::new();
    let mut line = 1;
    let mut counted = 0;
    for (pattern, value) in entries {
        let start = value.span().start;
        line += text[counted..start].matches('\n').count();
        counted = start;

        let refuse = |cause: String| Fault::at(text, start, format!("\"{pattern}\": {cause}"));
        rules.push(LimitRule {
            ceilings: ceilings(value.get_ref()).map_err(refuse)?,
            matcher: matcher(&pattern).map_err(|error| refuse(error.to_string()))?,
            pattern,
            line,
        });
    }
    Ok(rules)
}

fn matcher(pattern: &str) -> Result<Gitignore, ignore::Error> {
    let pattern = match pattern.strip_prefix("./") {
        Some(rest) => format!("/{rest}"),
        None => pattern.to_owned(),
    };
    GitignoreBuilder::new(".").add_line(None, &pattern)?.build()
}

fn ceilings(value: &Value) -> Result<Vec<Ceiling>, String> {
    match value {
        Value::String(written) => Ok(vec![written.parse()?]),
        Value::Table(_) => Err("put the whole pattern in quotes".to_owned()),
        Value::Array(values) if !values.is_empty() => {
            let lists: Result<Vec<_>, _> = values.iter().map(ceilings).collect();
            Ok(lists?.concat())
        }
        other => Ok(vec![other.to_string().parse()?]),
    }
}
