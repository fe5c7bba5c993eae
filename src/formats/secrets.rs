//! The connection details that presets carry by accident.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashSet;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::api_keys;
use crate::model::{Diagnostic, Preset, ProblemCode};

/// How their keys end, in lower case and without `_` and `-`.
const CREDENTIALS: [&str; 8] = [
    "password",
    "authorization",
    "headers",
    "apikey",
    "secret",
    "accesstoken",
    "authtoken",
    "apitoken",
];
const ADDRESSES: [&str; 6] = [
    "reverseproxy",
    "proxyurl",
    "customurl",
    "baseurl",
    "apiurl",
    "serverurl",
];

static SECRET: LazyLock<Regex> = LazyLock::new(|| {
    let endings = [
        &CREDENTIALS[..],
        &ADDRESSES,
        &["proxy", "[_-](?:url|token)", "api[_-]key"],
    ]
    .concat()
    .join("|");
    let key = format!(r"(?:[a-z0-9_-]*(?:{endings})|custom_include_body)");
    let string = r#"(?s:""".*?"""|'''.*?''')|"(?:[^"\\]|\\.)+"|'[^'\n]+'"#;
    Regex::new(&format!(
        r#"(?mi)("{key}"\s*:\s*|^\s*{key}\s*=\s*)(?:{string})"#
    ))
    .expect("a valid pattern")
});

/// A JSON or TOML file's text, fit to be shown.
pub fn masked(file: &str) -> Cow<'_, str> {
    let mut shown = SECRET.replace_all(file, "${1}\"(hidden)\"");
    if api_keys::find(&shown).next().is_some() {
        api_keys::hide(shown.to_mut());
    }
    shown
}

static JSON_TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*"|[{}]"#).expect("a valid pattern"));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SecretKind {
    /// A password, a header or a key.
    Credential,
    Address,
    /// An address on the user's own machine.
    LocalAddress,
    /// What looks like an API key, within a longer text.
    KeyInText,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Secret<'a> {
    /// The key that it is stored under, which is safe to print.
    pub key: &'a str,
    pub kind: SecretKind,
    pub line: usize,
    /// The bytes of the file that must go.
    range: Range<usize>,
}

/// A string's key, and its bytes with their quotes.
type KeyedString<'a> = (&'a str, Range<usize>);

/// The secrets in a JSON or TOML preset, in the file's order. A prompt that only speaks of passwords is not one.
pub fn list(file: &str) -> Vec<Secret<'_>> {
    let mut secrets = Vec::new();
    let mut line = 1;
    let mut counted = 0;

    for (key, quoted) in strings_in(file) {
        for (kind, range) in secrets_in_string(file, key, quoted) {
            line += memchr::memchr_iter(b'\n', &file.as_bytes()[counted..range.start]).count();
            counted = range.start;
            secrets.push(Secret {
                key,
                kind,
                line,
                range,
            });
        }
    }
    secrets
}

/// Every string value of a JSON or TOML file, in the file's order.
fn strings_in(file: &str) -> Vec<KeyedString<'_>> {
    let is_json = file
        .trim_start_matches('\u{feff}')
        .trim_start()
        .starts_with('{');

    let mut strings = Vec::new();
    if is_json {
        json_strings(file, &mut strings);
    } else if let Ok(table) = DeTable::parse(file) {
        toml_table(file, table.get_ref(), &mut strings);
        strings.sort_by_key(|(_, range)| range.start);
    }
    strings
}

/// The secrets in one string: all of it if its key says so, or else each API key in its text.
fn secrets_in_string(
    file: &str,
    key: &str,
    quoted: Range<usize>,
) -> Vec<(SecretKind, Range<usize>)> {
    let written = &file[quoted.clone()];
    let is_multiline = written.starts_with("\"\"\"") || written.starts_with("'''");
    let quotes = if is_multiline { 3 } else { 1 };
    let inner = quoted.start + quotes..quoted.end - quotes;
    let value = &file[inner.clone()];

    if let Some(kind) = kind_of(key, value) {
        return vec![(kind, inner)];
    }
    // In a pack these are base64, which spells a key by chance.
    if ["data", "avatarImage", "coverImage"].contains(&key) && value.len() > 1000 {
        return Vec::new();
    }
    api_keys::find(value)
        .map(|found| inner.start + found.start..inner.start + found.end)
        .map(|range| (SecretKind::KeyInText, range))
        .collect()
}

/// Whether the preset would have its requests go through a proxy, in place of the provider's own address.
pub fn names_proxy(file: &str) -> bool {
    let is_proxy = |secret: &Secret| folded(secret.key) == "reverseproxy";
    list(file).iter().any(is_proxy)
}

/// The file with each secret emptied, and every other byte as it was.
pub fn stripped(file: &str) -> String {
    let mut kept = String::with_capacity(file.len());
    let mut done = 0;
    for Secret { range, .. } in list(file) {
        kept.push_str(&file[done..range.start]);
        done = range.end;
    }
    kept + &file[done..]
}

/// A warning for each secret. It leaves out keys in the prompts of `preset`, which `check` finds with their item and place.
pub fn problems(file: &str, preset: &Preset) -> Vec<Diagnostic> {
    let in_prompts: LazyCell<FxHashSet<&str>, _> = LazyCell::new(|| {
        let texts = preset
            .items
            .iter()
            .filter(|item| item.has_text())
            .map(|item| item.text_in_force());
        texts
            .flat_map(|text| api_keys::find(text).map(|key| &text[key]))
            .collect()
    });

    let mut problems = Vec::new();
    for secret in list(file) {
        let Secret {
            key,
            kind,
            line,
            range,
        } = secret;
        let what = match kind {
            SecretKind::KeyInText if in_prompts.contains(&file[range]) => continue,
            SecretKind::KeyInText => "holds what looks like an API key",
            SecretKind::Credential => "is filled in",
            SecretKind::Address | SecretKind::LocalAddress => "holds an address",
        };
        let message = format!(
            "{key} (line {line} of the file) {what}; remove that before you share the preset"
        );
        let problem = Diagnostic::new(ProblemCode::Secret, message);
        problems.push(problem.only_a_hint_if(kind == SecretKind::LocalAddress));
    }
    problems
}

/// Narrower than what is masked, because these are removed: an add-on's `icon_url` or `eos_token` is to stay.
fn kind_of(key: &str, value: &str) -> Option<SecretKind> {
    if value.trim().is_empty() {
        return None;
    }

    let key = folded(key);
    let is_among = |endings: &[&str]| endings.iter().any(|ending| key.ends_with(ending));
    if is_among(&ADDRESSES) {
        return Some(address_kind(value));
    }

    // Extra body keys change the request, and count only if one of them is a credential.
    let is_in_body =
        key.ends_with("includebody") && CREDENTIALS.iter().any(|name| folded(value).contains(name));
    if is_among(&CREDENTIALS) || is_in_body {
        Some(SecretKind::Credential)
    } else {
        None
    }
}

fn folded(text: &str) -> String {
    text.to_ascii_lowercase().replace(['_', '-'], "")
}

fn address_kind(address: &str) -> SecretKind {
    let (_, after_scheme) = address.split_once("//").unwrap_or(("", address));
    let host = after_scheme.split([':', '/']).next();
    if matches!(host, Some("localhost" | "127.0.0.1")) && !address.contains(['@', '?']) {
        SecretKind::LocalAddress
    } else {
        SecretKind::Address
    }
}

/// Whether the keys below `key` are names that a user chose. They say nothing about their values, so `key` is used instead.
fn holds_free_names(key: &str) -> bool {
    matches!(key, "variants" | "roles" | "promptree")
        || key.to_ascii_lowercase().ends_with("headers")
}

/// A string in a list goes by the list's key.
fn json_strings<'a>(file: &'a str, strings: &mut Vec<KeyedString<'a>>) {
    let mut key = "";
    let mut outer_keys = Vec::new();

    for token in JSON_TOKEN.find_iter(file) {
        match token.as_str() {
            "{" => outer_keys.push(key),
            "}" => key = outer_keys.pop().unwrap_or_default(),
            quoted => {
                let is_key = file[token.end()..].trim_start().starts_with(':');
                if !is_key {
                    strings.push((key, token.range()));
                } else if !outer_keys
                    .last()
                    .is_some_and(|outer| holds_free_names(outer))
                {
                    key = &quoted[1..quoted.len() - 1];
                }
            }
        }
    }
}

fn toml_table<'a>(file: &'a str, table: &DeTable, strings: &mut Vec<KeyedString<'a>>) {
    for (key, value) in table {
        let key = file[key.span()].trim_matches(['"', '\'']);
        toml_value(file, key, value, strings);
    }
}

fn toml_value<'a>(
    file: &'a str,
    key: &'a str,
    value: &Spanned<DeValue>,
    strings: &mut Vec<KeyedString<'a>>,
) {
    match value.get_ref() {
        DeValue::String(_) => strings.push((key, value.span())),
        DeValue::Array(values) => {
            for value in values.iter() {
                toml_value(file, key, value, strings);
            }
        }
        DeValue::Table(table) if holds_free_names(key) => {
            for value in table.values() {
                toml_value(file, key, value, strings);
            }
        }
        DeValue::Table(table) => toml_table(file, table, strings),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::{list, stripped};

    #[test]
    fn secrets_are_listed_and_stripped() {
        let cases = [
            (
                r#"{ "proxy_password" :"a\"b\\", "x": 1.0 }"#,
                "proxy_password",
                r#"{ "proxy_password" :"", "x": 1.0 }"#,
            ),
            (
                r#"{"e":{"apiKey":"a","icon_url":"b"}}"#,
                "apiKey",
                r#"{"e":{"apiKey":"","icon_url":"b"}}"#,
            ),
            (
                r#"{"content":"a\nsk-0123456789abcdefghijk."}"#,
                "content",
                r#"{"content":"a\n."}"#,
            ),
            (
                r#"{"custom_include_body":"api_key: 1"}"#,
                "custom_include_body",
                r#"{"custom_include_body":""}"#,
            ),
            (
                r#"{"headers":{"X-Pass":"a"},"b":"c"}"#,
                "headers",
                r#"{"headers":{"X-Pass":""},"b":"c"}"#,
            ),
            (
                "[s]\r\nreverse_proxy = 'a' # b\r\n",
                "reverse_proxy",
                "[s]\r\nreverse_proxy = '' # b\r\n",
            ),
            (
                "s = { \"a_headers\" = '''\nX: 1''' }",
                "a_headers",
                "s = { \"a_headers\" = '''''' }",
            ),
        ];
        for (file, key, clean) in cases {
            let keys: Vec<&str> = list(file).iter().map(|secret| secret.key).collect();
            assert_eq!(keys, [key]);
            assert_eq!(stripped(file), clean);
            assert_eq!(list(clean), []);
        }
    }

    #[test]
    fn other_text_is_left_alone() {
        let files = [
            r#"{"proxy_password":"","custom_include_body":"max_tokens: 2","content":"\"password\": \"a\""}"#,
            r#"{"content":"sk-your-api-key-goes-right-here, risk-0123456789abcdefghijk"}"#,
            "[[item]]\ntext = '''\npassword = \"a\"\n'''\nvariants = { secret = 'b' }",
            r#"{"promptree":{"variants":{"a":{"others":{"secret":"{b"}}},"section_ends":{"top-secret":"pair"}}}"#,
            "not a preset",
        ];
        for file in files {
            assert_eq!(stripped(file), file);
        }
    }
}
