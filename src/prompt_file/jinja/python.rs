//! Where Python's Jinja2 does something that minijinja lacks, or does in another way.

use std::fmt::Write;

use minijinja::value::{Kwargs, Rest, ValueKind, ValueOrKwargs, from_args};
use minijinja::{Environment, Error, ErrorKind, State, Value, filters};
use minijinja_contrib::pycompat;

use crate::prompt_file::{MAX_DEPTH, MAX_STEPS};

/// The widest that `center` may be.
const MAX_WIDTH: usize = 10_000;
/// The widest that one level of JSON may be indented.
const MAX_INDENT: usize = 16;

pub fn install(environment: &mut Environment) {
    minijinja_contrib::add_to_environment(environment);
    environment.set_unknown_method_callback(pycompat::unknown_method_callback);

    environment.add_filter("tojson", to_json);
    environment.add_filter("length", length);
    environment.add_filter("count", length);
    environment.add_filter("escape", escape);
    environment.add_filter("e", escape);
    environment.add_filter("forceescape", escape);
    environment.add_filter("truncate", truncate);
    environment.add_filter("wordcount", word_count);
    environment.add_filter("center", center);
}

/// As Python's methods, but that any method of an undefined value gives another.
pub fn method_of_anything(
    state: &mut State,
    value: &Value,
    method: &str,
    arguments: &[Value],
) -> Result<Value, Error> {
    if value.is_undefined() {
        return Ok(Value::UNDEFINED);
    }
    pycompat::unknown_method_callback(state, value, method, arguments)
}

/// What `str()` makes of a value.
pub fn print(value: &serde_json::Value) -> String {
    Value::from(minijinja::value::Serde(value)).to_string()
}

/// What `json.dumps` makes of a value. `separators` go between items and after keys.
pub fn dumps(value: &serde_json::Value, indent: Option<usize>, separators: [&str; 2]) -> String {
    let mut json = String::new();
    write_json(&mut json, value, indent, separators, 0);

    let mut ascii = String::with_capacity(json.len());
    for unit in json.encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte @ ..0x7f) => ascii.push(byte.into()),
            _ => _ = write!(ascii, "\\u{unit:04x}"),
        }
    }
    ascii
}

fn write_json(
    json: &mut String,
    value: &serde_json::Value,
    indent: Option<usize>,
    separators: [&str; 2],
    depth: usize,
) {
    let (brackets, entries): (_, Vec<_>) = match value {
        serde_json::Value::Array(items) if !items.is_empty() => {
            (['[', ']'], items.iter().map(|item| (None, item)).collect())
        }
        serde_json::Value::Object(map) if !map.is_empty() => (
            ['{', '}'],
            map.iter().map(|(key, item)| (Some(key), item)).collect(),
        ),
        _ => return *json += &value.to_string(),
    };
    let new_line = |json: &mut String, depth: usize| {
        if let Some(indent) = indent {
            json.push('\n');
            json.extend(std::iter::repeat_n(' ', indent.min(MAX_INDENT) * depth));
        }
    };

    json.push(brackets[0]);
    for (index, (key, item)) in entries.into_iter().enumerate() {
        if index > 0 {
            *json += separators[0];
        }
        new_line(json, depth + 1);
        if let Some(key) = key {
            *json += &serde_json::Value::from(key.as_str()).to_string();
            *json += separators[1];
        }
        write_json(json, item, indent, separators, depth + 1);
    }
    new_line(json, depth);
    json.push(brackets[1]);
}

/// An argument that Python lets be given by its position or by its name.
fn argument(positional: &[Value], named: &Kwargs, index: usize, name: &str) -> Option<Value> {
    let value = positional.get(index).cloned().or(named.get(name).ok());
    value.filter(|value: &Value| !value.is_none() && !value.is_undefined())
}

/// The keys are sorted, and what means something in HTML is escaped.
fn to_json(state: &State, value: &Value, arguments: Rest<ValueOrKwargs>) -> Result<String, Error> {
    let arguments = arguments.into_values();
    let (positional, named): (&[Value], Kwargs) = from_args(&arguments)?;
    let indent = argument(positional, &named, 0, "indent").and_then(|indent| indent.as_usize());
    if value.is_undefined() {
        return Err(Error::from(ErrorKind::UndefinedError));
    }

    if indent > Some(MAX_INDENT) || is_too_large(value) {
        let message = format!(
            "tojson takes an indent of {MAX_INDENT} at most, and {MAX_STEPS} values that nest {MAX_DEPTH} deep"
        );
        return Err(Error::new(ErrorKind::InvalidOperation, message));
    }

    // Printing is paid for in fuel, so a value that is too large to serialise stops here.
    filters::string(state, value)?;
    let mut json = serde_json::to_value(value)
        .map_err(|error| Error::new(ErrorKind::InvalidOperation, error.to_string()))?;
    json.sort_all_objects();

    let between_items = if indent.is_some() { "," } else { ", " };
    let mut text = dumps(&json, indent, [between_items, ": "]);
    for special in ['<', '>', '&', '\''] {
        text = text.replace(special, &format!("\\u{:04x}", u32::from(special)));
    }
    Ok(text)
}

/// A namespace can even hold itself, and serialising that would overflow the stack.
fn is_too_large(value: &Value) -> bool {
    let mut waiting = vec![(value.clone(), 0)];
    let mut seen = 0;
    while let Some((value, depth)) = waiting.pop() {
        let kind = value.kind();
        if !matches!(kind, ValueKind::Map | ValueKind::Seq | ValueKind::Iterable) {
            continue;
        }

        for entry in value.try_iter().into_iter().flatten() {
            seen += 1;
            if depth == MAX_DEPTH || seen > MAX_STEPS {
                return true;
            }
            if kind == ValueKind::Map {
                waiting.push((value.get_item(&entry).unwrap_or_default(), depth + 1));
            }
            waiting.push((entry, depth + 1));
        }
    }
    false
}

fn length(value: &Value) -> Result<usize, Error> {
    if value.is_undefined() {
        return Ok(0);
    }
    match value.kind() {
        ValueKind::Iterable => Ok(value.try_iter()?.count()),
        _ => filters::length(value),
    }
}

fn escape(text: String) -> String {
    let entities = [
        ("&", "&amp;"),
        ("<", "&lt;"),
        (">", "&gt;"),
        ("\"", "&#34;"),
        ("'", "&#39;"),
    ];
    entities.iter().fold(text, |text, (special, entity)| {
        text.replace(special, entity)
    })
}

fn truncate(text: String, arguments: Rest<ValueOrKwargs>) -> Result<String, Error> {
    let arguments = arguments.into_values();
    let (positional, named): (&[Value], Kwargs) = from_args(&arguments)?;
    let given = |index, name| argument(positional, &named, index, name);
    let number = |index, name, usual| {
        given(index, name)
            .and_then(|n| n.as_usize())
            .unwrap_or(usual)
    };
    let (length, leeway) = (number(0, "length", 255), number(3, "leeway", 5));
    let cuts_words = given(1, "killwords").is_some_and(|on| on.is_true());
    let end = given(2, "end").map_or("...".to_owned(), |end| end.to_string());

    if text.chars().count() <= length.saturating_add(leeway) {
        return Ok(text);
    }
    let room = length.saturating_sub(end.chars().count());
    let start: String = text.chars().take(room).collect();
    match start.rsplit_once(' ') {
        Some((whole_words, _)) if !cuts_words => Ok(format!("{whole_words}{end}")),
        _ => Ok(start + &end),
    }
}

fn word_count(text: String) -> usize {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    words.filter(|word| !word.is_empty()).count()
}

fn center(text: String, arguments: Rest<ValueOrKwargs>) -> Result<String, Error> {
    let arguments = arguments.into_values();
    let (positional, named): (&[Value], Kwargs) = from_args(&arguments)?;
    let width = argument(positional, &named, 0, "width").and_then(|width| width.as_usize());

    let width = width.unwrap_or(80).min(MAX_WIDTH);
    let spaces = width.saturating_sub(text.chars().count());
    let left = spaces / 2 + (spaces & width & 1);
    Ok(format!(
        "{}{text}{}",
        " ".repeat(left),
        " ".repeat(spaces - left)
    ))
}
