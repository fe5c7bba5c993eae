//! The connection details that presets carry by accident.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashSet;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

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
    if Diagnostic::keys_in(&shown).next().is_some() {
        Diagnostic::hide_keys(shown.to_mut());
    }
    shown
}

static JSON_TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*"|[{}]"#).expect("a valid pattern"));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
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
    pub kind: Kind,
    pub line: usize,
    /// The bytes of the file that must go.
    range: Range<usize>,
}

/// A string's key, and its bytes with their quotes.
type Member<'a> = (&'a str, Range<usize>);

/// The secrets in a JSON or TOML preset, in the file's order. What a prompt says about passwords is none.
pub fn list(file: &str) -> Vec<Secret<'_>> {
    let mut strings = Vec::new();
    if file
        .trim_start_matches('\u{feff}')
        .trim_start()
        .starts_with('{')
    {
        json_strings(file, &mut strings);
    } else if let Ok(table) = DeTable::parse(file) {
        toml_table(file, table.get_ref(), &mut strings);
        strings.sort_by_key(|(_, range)| range.start);
    }
    let (mut secrets, mut counted, mut line) = (Vec::new(), 0, 1);
    for (key, quoted) in strings {
        let is_long = ["\"\"\"", "'''"]
            .iter()
            .any(|quotes| file[quoted.clone()].starts_with(quotes));
        let quotes = if is_long { 3 } else { 1 };
        let inner = quoted.start + quotes..quoted.end - quotes;
        let value = &file[inner.clone()];
        let found: Vec<_> = match kind_of(key, value) {
            Some(kind) => vec![(kind, inner)],
            // In a pack these are base64, which spells a key by chance.
            None if ["data", "avatarImage", "coverImage"].contains(&key) && value.len() > 1000 => {
                continue;
            }
            None => Diagnostic::keys_in(value)
                .map(|found| {
                    (
                        Kind::KeyInText,
                        inner.start + found.start..inner.start + found.end,
                    )
                })
                .collect(),
        };
        for (kind, range) in found {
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

/// The file with each secret emptied, and every other byte as it was.
pub fn stripped(file: &str) -> String {
    let (mut kept, mut done) = (String::with_capacity(file.len()), 0);
    for Secret { range, .. } in list(file) {
        kept.push_str(&file[done..range.start]);
        done = range.end;
    }
    kept + &file[done..]
}

/// Leaves out keys in the texts in force of `preset`, which `check` finds with their item and place.
pub fn problems(file: &str, preset: &Preset) -> Vec<Diagnostic> {
    let in_prompts: LazyCell<FxHashSet<&str>, _> = LazyCell::new(|| {
        let texts = preset
            .items
            .iter()
            .filter(|item| item.has_text())
            .map(|item| item.text_in_force());
        texts
            .flat_map(|text| Diagnostic::keys_in(text).map(|key| &text[key]))
            .collect()
    });
    let problem = |Secret {
                       key,
                       kind,
                       line,
                       range,
                   }| {
        let what = match kind {
            Kind::KeyInText if in_prompts.contains(&file[range]) => return None,
            Kind::KeyInText => "holds what looks like an API key",
            Kind::Credential => "is filled in",
            Kind::Address | Kind::LocalAddress => "holds an address",
        };
        let message = format!(
            "{key} (line {line} of the file) {what}; remove that before you share the preset"
        );
        Some(
            Diagnostic::new(ProblemCode::Secret, message)
                .only_a_hint_if(kind == Kind::LocalAddress),
        )
    };
    list(file).into_iter().filter_map(problem).collect()
}

/// Narrower than what is masked, because these are removed: an add-on's `icon_url` or `eos_token` is to stay.
fn kind_of(key: &str, value: &str) -> Option<Kind> {
    let folded = |text: &str| text.to_ascii_lowercase().replace(['_', '-'], "");
    let key = folded(key);
    let is_among = |endings: &[&str]| endings.iter().any(|ending| key.ends_with(ending));
    if value.trim().is_empty() {
        None
    } else if is_among(&ADDRESSES) {
        let host = value
            .split_once("//")
            .map_or(value, |(_, rest)| rest)
            .split([':', '/'])
            .next();
        let is_local =
            matches!(host, Some("localhost" | "127.0.0.1")) && !value.contains(['@', '?']);
        Some(if is_local {
            Kind::LocalAddress
        } else {
            Kind::Address
        })
    } else {
        // Extra body keys change the request, and count only if one of them is a credential.
        let in_body = |name: &&str| key.ends_with("includebody") && folded(value).contains(name);
        (is_among(&CREDENTIALS) || CREDENTIALS.iter().any(in_body)).then_some(Kind::Credential)
    }
}

/// The keys below it are names that someone chose and say nothing of the values, which go by this key instead.
fn holds_free_names(key: &str) -> bool {
    matches!(key, "variants" | "roles" | "promptree")
        || key.to_ascii_lowercase().ends_with("headers")
}

/// A string in a list goes by the list's key.
fn json_strings<'a>(file: &'a str, strings: &mut Vec<Member<'a>>) {
    let (mut key, mut outer_keys) = ("", Vec::new());
    for token in JSON_TOKEN.find_iter(file) {
        match token.as_str() {
            "{" => outer_keys.push(key),
            "}" => key = outer_keys.pop().unwrap_or_default(),
            _ if !file[token.end()..].trim_start().starts_with(':') => {
                strings.push((key, token.range()))
            }
            _ if outer_keys
                .last()
                .is_some_and(|outer| holds_free_names(outer)) => {}
            quoted => key = &quoted[1..quoted.len() - 1],
        }
    }
}

fn toml_table<'a>(file: &'a str, table: &DeTable, strings: &mut Vec<Member<'a>>) {
    for (key, value) in table {
        toml_value(
            file,
            file[key.span()].trim_matches(['"', '\'']),
            value,
            strings,
        );
    }
}

fn toml_value<'a>(
    file: &'a str,
    key: &'a str,
    value: &Spanned<DeValue>,
    strings: &mut Vec<Member<'a>>,
) {
    match value.get_ref() {
        DeValue::String(_) => strings.push((key, value.span())),
        DeValue::Array(values) => values
            .iter()
            .for_each(|value| toml_value(file, key, value, strings)),
        DeValue::Table(table) if holds_free_names(key) => table
            .values()
            .for_each(|value| toml_value(file, key, value, strings)),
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
            assert_eq!(
                list(file)
                    .iter()
                    .map(|secret| secret.key)
                    .collect::<Vec<_>>(),
                [key]
            );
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
        files
            .into_iter()
            .for_each(|file| assert_eq!(stripped(file), file));
    }
}
