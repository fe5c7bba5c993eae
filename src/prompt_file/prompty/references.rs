//! The `${env:NAME}` and `${file:path}` that a whole value in Prompty's front matter may be.
//!
//! Only the keys that a request needs are resolved, so a connection's secrets are never looked at.

use serde_json::Value;

use crate::model::ProblemCode;
use crate::prompt_file::header::{FileHeader, parse_yaml};
use crate::prompt_file::rendering::{Rendering, SourcePlace, TemplateError};
use crate::prompt_file::with_lf;

/// The value at `path` in the header, with every reference on the way to it and in it resolved.
pub fn resolved(
    rendering: &mut Rendering,
    header: &FileHeader,
    path: &[&str],
) -> Result<Value, TemplateError> {
    let mut value = header.keys[path[0]].clone();
    for (depth, key) in path.iter().enumerate().skip(1) {
        follow(rendering, &mut value, &header.place(&path[..depth]))?;
        value = value[key].clone();
    }

    resolve_all(rendering, &mut value, &header.place(path))?;
    Ok(value)
}

/// What a file holds is taken as it is, so files cannot lead round in a circle.
fn resolve_all(
    rendering: &mut Rendering,
    value: &mut Value,
    place: &SourcePlace,
) -> Result<(), TemplateError> {
    match value {
        Value::Array(items) => items
            .iter_mut()
            .try_for_each(|item| resolve_all(rendering, item, place)),
        Value::Object(members) => members
            .values_mut()
            .try_for_each(|member| resolve_all(rendering, member, place)),
        _ => follow(rendering, value, place),
    }
}

fn follow(
    rendering: &mut Rendering,
    value: &mut Value,
    place: &SourcePlace,
) -> Result<(), TemplateError> {
    let reference = value
        .as_str()
        .and_then(|text| text.strip_prefix("${")?.strip_suffix('}')?.split_once(':'));
    let Some((scheme, target)) = reference else {
        return Ok(());
    };

    if scheme.eq_ignore_ascii_case("file") {
        *value = read_file(rendering, target, place)?;
    } else if scheme.eq_ignore_ascii_case("env") {
        let (name, fallback) = target.split_once(':').unwrap_or((target, ""));
        let outcome = match fallback {
            "" => "stays as written",
            _ => "gives its fallback",
        };
        let message = format!("the environment is never read, so ${{env:{name}}} {outcome}");
        rendering.report(ProblemCode::EnvironmentNotRead, place, message);

        if !fallback.is_empty() {
            *value = fallback.into();
        }
    }
    Ok(())
}

/// JSON and YAML are parsed, and any other file is its text.
pub fn read_file(
    rendering: &mut Rendering,
    name: &str,
    place: &SourcePlace,
) -> Result<Value, TemplateError> {
    let text = with_lf(rendering.require(name, place.clone())?);
    match name.rsplit_once('.') {
        Some((_, "json")) => serde_json::from_str(&text).map_err(|error| {
            let lines = text.split_inclusive('\n');
            let at = lines
                .take(error.line().saturating_sub(1))
                .map(str::len)
                .sum();
            TemplateError::at(&text, at..at, "this line is not valid JSON")
        }),
        Some((_, "yml" | "yaml")) => parse_yaml(&text),
        _ => Ok(text.as_str().into()),
    }
}
