//! Writes new JSON the way the file around it is written.

use serde_json::Value;

use crate::javascript;

/// The keys of a state's lists. One may name hundreds of prompts, and nobody reads it, so it is kept to one line.
const ONE_LINE_LISTS: [&str; 4] = ["on", "off", "scripts_on", "scripts_off"];

/// How a JSON file is indented, spaced and escaped.
#[derive(Clone, Copy)]
pub struct JsonStyle<'a> {
    newline: &'a str,
    indent: &'a str,
    /// After a colon, and after a comma within a line.
    space: &'a str,
    escapes_markup: bool,
    escapes_non_ascii: bool,
}

impl<'a> JsonStyle<'a> {
    pub fn of(file: &'a str) -> Self {
        let second_line = match file.trim().split_once('\n') {
            Some((_, rest)) => rest.trim_start_matches(['\r', '\n']),
            None => "",
        };
        let is_spaced = file
            .split_once("\":")
            .is_none_or(|(_, rest)| rest.starts_with(' '));

        Self {
            newline: if file.contains("\r\n") { "\r\n" } else { "\n" },
            indent: indentation(second_line),
            space: if is_spaced { " " } else { "" },
            escapes_markup: !file.contains(['<', '>', '&'])
                && escaped_units(file).any(|unit| matches!(unit, 0x26 | 0x3c | 0x3e)),
            escapes_non_ascii: file.is_ascii() && escaped_units(file).any(|unit| unit > 0x7f),
        }
    }

    pub fn is_indented(&self) -> bool {
        !self.indent.is_empty()
    }

    pub fn comma(&self) -> String {
        format!(",{}", self.space)
    }

    /// `text` as it is written between quotes.
    pub fn escaped(&self, text: &str) -> String {
        let quoted = Value::from(text).to_string();
        let mut escaped = String::with_capacity(quoted.len());
        for c in quoted[1..quoted.len() - 1].chars() {
            if self.escapes(c) {
                for unit in javascript::units(c.encode_utf8(&mut [0; 4])) {
                    escaped += &format!("\\u{unit:04x}");
                }
            } else {
                escaped.push(c);
            }
        }
        escaped
    }

    fn escapes(&self, c: char) -> bool {
        javascript::half_of(c).is_some()
            || (self.escapes_non_ascii && !c.is_ascii())
            || (self.escapes_markup && "<>&".contains(c))
    }

    /// Writes a value, after its key if it has one.
    /// `margin` is the indentation of the line it starts on, or `None` to stay on that line.
    pub fn member(&self, key: Option<&str>, value: &Value, margin: Option<&str>) -> String {
        let label = match key {
            Some(key) => format!("\"{}\":{}", self.escaped(key), self.space),
            None => String::new(),
        };
        let margin = match key {
            Some(key) if value.is_array() && ONE_LINE_LISTS.contains(&key) => None,
            _ => margin,
        };
        let inner = margin.map(|margin| format!("{margin}{}", self.indent));

        match value {
            Value::String(text) => format!("{label}\"{}\"", self.escaped(text)),
            Value::Array(items) => {
                let items: Vec<String> = items
                    .iter()
                    .map(|item| self.member(None, item, inner.as_deref()))
                    .collect();
                format!("{label}[{}]", self.joined(&items, margin))
            }
            Value::Object(members) => {
                let members: Vec<String> = members
                    .iter()
                    .map(|(key, value)| self.member(Some(key), value, inner.as_deref()))
                    .collect();
                format!("{label}{{{}}}", self.joined(&members, margin))
            }
            scalar => format!("{label}{scalar}"),
        }
    }

    /// What goes between a pair of brackets or braces.
    fn joined(&self, members: &[String], margin: Option<&str>) -> String {
        let Self {
            newline, indent, ..
        } = self;
        match margin {
            Some(margin) if !members.is_empty() => {
                let line_start = format!("{newline}{margin}{indent}");
                let lines = members.join(&format!(",{line_start}"));
                format!("{line_start}{lines}{newline}{margin}")
            }
            _ => members.join(&self.comma()),
        }
    }
}

/// The spaces and tabs that `line` begins with.
pub fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// The UTF-16 units that `file` spells as `\uXXXX`.
fn escaped_units(file: &str) -> impl Iterator<Item = u16> {
    file.match_indices("\\u")
        .filter_map(|(at, _)| u16::from_str_radix(file.get(at + 2..at + 6)?, 16).ok())
}
