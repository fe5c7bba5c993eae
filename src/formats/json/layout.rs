//! Writes new JSON the way the file around it is written.

use serde_json::Value;

use crate::model::javascript;

#[derive(Clone, Copy)]
pub struct Layout<'a> {
    newline: &'a str,
    indent: &'a str,
    /// After a colon, and after a comma within a line.
    space: &'a str,
    escapes_markup: bool,
    escapes_non_ascii: bool,
}

impl<'a> Layout<'a> {
    pub fn of(file: &'a str) -> Self {
        let second_line = file
            .trim()
            .split_once('\n')
            .map_or("", |(_, rest)| rest.trim_start_matches(['\r', '\n']));
        let escapes = |wanted: fn(u16) -> bool| {
            file.match_indices("\\u")
                .filter_map(|(at, _)| u16::from_str_radix(file.get(at + 2..at + 6)?, 16).ok())
                .any(wanted)
        };
        Self {
            newline: if file.contains("\r\n") { "\r\n" } else { "\n" },
            indent: &second_line
                [..second_line.len() - second_line.trim_start_matches([' ', '\t']).len()],
            space: if file
                .split_once("\":")
                .is_none_or(|(_, rest)| rest.starts_with(' '))
            {
                " "
            } else {
                ""
            },
            escapes_markup: !file.contains(['<', '>', '&'])
                && escapes(|unit| matches!(unit, 0x26 | 0x3c | 0x3e)),
            escapes_non_ascii: file.is_ascii() && escapes(|unit| unit > 0x7f),
        }
    }

    pub fn has_lines(&self) -> bool {
        !self.indent.is_empty()
    }

    pub fn comma(&self) -> String {
        format!(",{}", self.space)
    }

    /// The inside of a string.
    pub fn escaped(&self, text: &str) -> String {
        let quoted = Value::from(text).to_string();
        let mut escaped = String::with_capacity(quoted.len());
        for c in quoted[1..quoted.len() - 1].chars() {
            if javascript::half_of(c).is_some()
                || (self.escapes_non_ascii && !c.is_ascii())
                || (self.escapes_markup && "<>&".contains(c))
            {
                escaped.extend(
                    javascript::units(c.encode_utf8(&mut [0; 4]))
                        .map(|unit| format!("\\u{unit:04x}")),
                );
            } else {
                escaped.push(c);
            }
        }
        escaped
    }

    /// `margin` is the indentation of the line it starts on, or `None` to stay on that line.
    pub fn member(&self, key: Option<&str>, value: &Value, margin: Option<&str>) -> String {
        let label = key.map_or(String::new(), |key| {
            format!("\"{}\":{}", self.escaped(key), self.space)
        });
        let inner = margin.map(|margin| format!("{margin}{}", self.indent));
        let ([open, close], members): (_, Vec<String>) = match value {
            Value::String(text) => return format!("{label}\"{}\"", self.escaped(text)),
            Value::Array(items) => (
                ['[', ']'],
                items
                    .iter()
                    .map(|item| self.member(None, item, inner.as_deref()))
                    .collect(),
            ),
            Value::Object(members) => (
                ['{', '}'],
                members
                    .iter()
                    .map(|(key, value)| self.member(Some(key), value, inner.as_deref()))
                    .collect(),
            ),
            scalar => return format!("{label}{scalar}"),
        };
        match margin.zip(inner).filter(|_| !members.is_empty()) {
            Some((margin, inner)) => {
                let newline = self.newline;
                format!(
                    "{label}{open}{newline}{inner}{}{newline}{margin}{close}",
                    members.join(&format!(",{newline}{inner}"))
                )
            }
            None => format!("{label}{open}{}{close}", members.join(&self.comma())),
        }
    }
}
