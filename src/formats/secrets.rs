//! The connection details that presets carry by accident.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

static SECRET: LazyLock<Regex> = LazyLock::new(|| {
    let key = r"(?:\w*(?:password|proxy|_url|_headers|api_?key|secret|_token)|custom_include_body)";
    let string = r#"(?s:""".*?"""|'''.*?''')|"(?:[^"\\]|\\.)+"|'[^'\n]+'"#;
    Regex::new(&format!(r#"(?mi)("{key}"\s*:\s*|^\s*{key}\s*=\s*)(?:{string})"#)).expect("a valid pattern")
});

/// A JSON or TOML file's text, fit to be shown.
pub fn masked(file: &str) -> Cow<'_, str> {
    SECRET.replace_all(file, "${1}\"(hidden)\"")
}
