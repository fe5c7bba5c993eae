//! JSON as a JavaScript program reads and writes it.

mod layout;
mod patch;

pub use patch::patch;

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::{Map, Value};

use super::Fault;
use crate::model::{Generation, Role, javascript};

pub type Object = Map<String, Value>;

/// An escaped backslash, a whole surrogate pair, or (captured) half of one.
static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u)\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|\\u(d[89a-f][0-9a-f]{2})")
        .expect("a valid pattern")
});

fn with_stand_ins(text: &str) -> Cow<'_, str> {
    let half = |escape: &Captures| u16::from_str_radix(escape.get(1)?.as_str(), 16).ok();
    ESCAPE.replace_all(text, |escape: &Captures| {
        half(escape).map_or(escape[0].to_owned(), |half| {
            javascript::stand_in(half).into()
        })
    })
}

pub fn parse(text: &str) -> Result<Value, Fault> {
    serde_json::from_str(text).or_else(|_| {
        let text = with_stand_ins(text);
        serde_json::from_str(&text).map_err(|error| {
            let line_start: usize = text
                .split_inclusive('\n')
                .take(error.line().saturating_sub(1))
                .map(str::len)
                .sum();
            let cause = error.to_string();
            let cause = cause
                .rsplit_once(" at line ")
                .map_or(&*cause, |(cause, _)| cause);
            let message = match cause {
                "recursion limit exceeded" => {
                    "this JSON is nested more than 128 deep, the most that is read".to_owned()
                }
                _ => format!("this is not valid JSON ({cause}); correct it there"),
            };
            Fault::at(
                &text,
                line_start + error.column().saturating_sub(1),
                message,
            )
        })
    })
}

/// A new file's text, indented as SillyTavern indents.
pub fn fresh(value: &Value) -> String {
    layout::Layout::of("{\n    \"\": 0\n}").member(None, value, Some("")) + "\n"
}

/// Makes in `target` the changes that lead from `old` to `new`, and no others.
pub fn carry_changes(target: &mut Value, old: &Object, new: Object) {
    let Some(target) = target.as_object_mut() else {
        return;
    };
    target.retain(|key, _| !old.contains_key(key) || new.contains_key(key));
    target.extend(
        new.into_iter()
            .filter(|(key, value)| old.get(key) != Some(value)),
    );
}

pub fn into_object(value: Value) -> Object {
    if let Value::Object(object) = value {
        object
    } else {
        Object::new()
    }
}

/// The object under `key`, which is made if something else or nothing is there. `holder` must be an object.
pub fn object_at<'v>(holder: &'v mut Value, key: &str) -> &'v mut Value {
    if !holder[key].is_object() {
        holder[key] = Object::new().into();
    }
    &mut holder[key]
}

/// Reading without complaint, because years of other programs have written these files.
pub trait Loose {
    fn is_truthy(&self) -> bool;
    /// A string, or a number as a string.
    fn text(&self) -> Option<String>;
    /// A number, or a string that spells one.
    fn number(&self) -> Option<f64>;
    /// Nothing unless it is an array.
    fn items(&self) -> &[Value];
    /// Nothing unless it is an object.
    fn members(&self) -> impl Iterator<Item = (&String, &Value)>;

    fn string(&self) -> String {
        self.text().unwrap_or_default()
    }

    fn non_empty(&self) -> Option<String> {
        self.text().filter(|text| !text.is_empty())
    }

    fn strings(&self) -> Vec<String> {
        self.items().iter().filter_map(Value::text).collect()
    }

    fn integer(&self) -> Option<i64> {
        self.number().map(|number| number as i64)
    }

    fn count(&self) -> Option<usize> {
        self.number()
            .filter(|number| *number >= 0.0)
            .map(|number| number as usize)
    }

    /// By name, or as 0, 1 or 2.
    fn role(&self) -> Option<Role> {
        self.count()
            .and_then(Role::from_repr)
            .or_else(|| self.text()?.parse().ok())
    }

    /// `None` for every type.
    fn triggers(&self) -> Option<Vec<Generation>> {
        (!self.items().is_empty()).then(|| {
            self.strings()
                .iter()
                .filter_map(|name| name.parse().ok())
                .collect()
        })
    }
}

impl Loose for Value {
    fn is_truthy(&self) -> bool {
        match self {
            Value::Null => false,
            Value::Bool(on) => *on,
            Value::Number(number) => number.as_f64() != Some(0.0),
            Value::String(text) => !text.is_empty(),
            Value::Array(_) | Value::Object(_) => true,
        }
    }

    fn text(&self) -> Option<String> {
        self.as_str()
            .map(str::to_owned)
            .or_else(|| self.as_f64().map(javascript::print))
    }

    fn number(&self) -> Option<f64> {
        self.as_f64().or_else(|| javascript::number(self.as_str()?))
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn members(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.as_object().into_iter().flatten()
    }
}
