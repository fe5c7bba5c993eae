//! JavaScript's ideas of white space, numbers and strings, on which the files we open depend.

use std::borrow::Cow;

use serde_json::{Map, Value};

pub fn is_space(c: char) -> bool {
    c == '\u{feff}' || (c.is_whitespace() && c != '\u{85}')
}

pub fn trim(text: &str) -> &str {
    text.trim_matches(is_space)
}

/// `Number(text)`, with `None` for NaN.
pub fn number(text: &str) -> Option<f64> {
    let text = trim(text);
    let radix = match text.get(..2) {
        Some("0x" | "0X") => Some(16),
        Some("0o" | "0O") => Some(8),
        Some("0b" | "0B") => Some(2),
        _ => None,
    };
    match (text, radix) {
        ("", _) => Some(0.0),
        ("Infinity" | "+Infinity", _) => Some(f64::INFINITY),
        ("-Infinity", _) => Some(f64::NEG_INFINITY),
        (_, Some(radix)) if text.len() > 2 => text[2..].chars().try_fold(0.0, |sum, c| {
            Some(sum * f64::from(radix) + f64::from(c.to_digit(radix)?))
        }),
        // Rust alone would also accept "inf" and "nan".
        _ if text
            .bytes()
            .all(|b| b.is_ascii_digit() || b"+-.eE".contains(&b)) =>
        {
            text.parse().ok()
        }
        _ => None,
    }
}

/// `String(number)`.
pub fn print(number: f64) -> String {
    ryu_js::Buffer::new().format(number).to_owned()
}

/// An object's members as JavaScript lists them: array indices first, ascending, then the rest as they came.
pub fn in_key_order(members: &Map<String, Value>) -> Vec<(&String, &Value)> {
    let mut members: Vec<_> = members.iter().collect();
    members.sort_by_cached_key(|(key, _)| match key.parse::<u32>() {
        Ok(index) if index.to_string() == **key => u64::from(index),
        _ => u64::MAX,
    });
    members
}

/// `JSON.stringify(value)`.
pub fn stringify(value: &Value) -> String {
    match value {
        Value::Number(number) => number.as_f64().map(print).unwrap_or_default(),
        Value::Array(items) => {
            let items: Vec<String> = items.iter().map(stringify).collect();
            format!("[{}]", items.join(","))
        }
        Value::Object(members) => {
            let members: Vec<String> = in_key_order(members)
                .into_iter()
                .map(|(key, value)| format!("{}:{}", Value::from(key.as_str()), stringify(value)))
                .collect();
            format!("{{{}}}", members.join(","))
        }
        other => other.to_string(),
    }
}

/// The public-domain cyrb53 hash, with seed 0.
pub fn hash(text: &str) -> u64 {
    let (mut a, mut b) = (0xdead_beef_u32, 0x41c6_ce57_u32);
    for unit in units(text).map(u32::from) {
        a = (a ^ unit).wrapping_mul(2_654_435_761);
        b = (b ^ unit).wrapping_mul(1_597_334_677);
    }
    let mix = |x: u32, y: u32| {
        (x ^ x >> 16).wrapping_mul(2_246_822_507) ^ (y ^ y >> 13).wrapping_mul(3_266_489_909)
    };
    a = mix(a, b);
    b = mix(b, a);
    u64::from(b & 0x1f_ffff) << 32 | u64::from(a)
}

/// A JavaScript string may hold half a surrogate pair and a Rust string may not, so the last 2,048
/// private-use code points stand in for the halves. They turn back into `\uD83C` when JSON is written.
const STAND_INS: u32 = 0x10_f800;

pub fn stand_in(half: u16) -> char {
    char::from_u32(STAND_INS + u32::from(half & 0x7ff)).unwrap_or(char::REPLACEMENT_CHARACTER)
}

/// The surrogate half that `c` stands in for.
pub fn half_of(c: char) -> Option<u16> {
    u32::from(c)
        .checked_sub(STAND_INS)
        .map(|offset| 0xd800 + offset as u16)
}

pub fn has_stand_in(text: &str) -> bool {
    memchr::memmem::find(text.as_bytes(), b"\xf4\x8f").is_some()
}

/// The UTF-16 units that JavaScript would see.
pub fn units(text: &str) -> impl Iterator<Item = u16> {
    text.chars().flat_map(|c| {
        let mut pair = [0; 2];
        let count = match half_of(c) {
            Some(half) => {
                pair[0] = half;
                1
            }
            None => c.encode_utf16(&mut pair).len(),
        };
        pair.into_iter().take(count)
    })
}

/// Turns the stand-ins in serialised JSON into escapes.
pub fn escape_halves(json: &str) -> Cow<'_, str> {
    if !has_stand_in(json) {
        return json.into();
    }

    let mut escaped = String::with_capacity(json.len());
    for c in json.chars() {
        match half_of(c) {
            Some(half) => escaped += &format!("\\u{half:04x}"),
            None => escaped.push(c),
        }
    }
    escaped.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_and_print_as_in_javascript() {
        let cases = [
            ("007", Some("7")),
            (" .5 ", Some("0.5")),
            ("5.", Some("5")),
            ("-0", Some("0")),
            ("0x1F", Some("31")),
            ("1e21", Some("1e+21")),
            ("0.0000001", Some("1e-7")),
            ("", Some("0")),
            ("inf", None),
            ("-0x1", None),
            ("0x", None),
        ];
        for (text, printed) in cases {
            assert_eq!(number(text).map(print).as_deref(), printed, "{text:?}");
        }
    }

    #[test]
    fn half_a_pair_survives() {
        let text = format!("a{}b🌊", stand_in(0xd83c));
        assert_eq!(escape_halves(&text), "a\\ud83cb🌊");
        assert_eq!(
            units(&text).collect::<Vec<_>>(),
            [0x61, 0xd83c, 0x62, 0xd83c, 0xdf0a]
        );
    }
}
