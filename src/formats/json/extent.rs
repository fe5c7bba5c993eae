//! Measures a JSON text before it is parsed, since parsing takes a hundred bytes for each value and stack for each level.

use crate::formats::Fault;

const MAX_DEPTH: usize = 128;
const MAX_VALUES: usize = 2_000_000;

/// About how many values a text holds. It is refused if those are too many or nested too deep.
///
/// Whether it is JSON at all is for the parser to say.
pub fn count_values(text: &str) -> Result<usize, Fault> {
    let bytes = text.as_bytes();
    let mut depth = 0_usize;
    let mut values = 1;
    let mut at = 0;

    while let Some(byte) = bytes.get(at) {
        match byte {
            b'"' => at = end_of_string(bytes, at),
            b'[' | b'{' => (depth, values) = (depth + 1, values + 1),
            b']' | b'}' => depth = depth.saturating_sub(1),
            b',' => values += 1,
            _ => {}
        }

        if depth > MAX_DEPTH {
            let message =
                format!("this JSON is nested more than {MAX_DEPTH} deep, the most that is read");
            return Err(Fault::at(text, at, message));
        }
        if values > MAX_VALUES {
            let millions = MAX_VALUES / 1_000_000;
            let message = format!(
                "this JSON holds more than {millions} million values, the most that is read"
            );
            return Err(Fault::new(message));
        }
        at += 1;
    }
    Ok(values)
}

/// The quote that closes the string which opens at `start`, or else the end of the text.
fn end_of_string(bytes: &[u8], start: usize) -> usize {
    let mut at = start + 1;
    while let Some(found) = bytes
        .get(at..)
        .and_then(|rest| memchr::memchr2(b'"', b'\\', rest))
    {
        at += found;
        if bytes[at] == b'"' {
            return at;
        }
        at += 2;
    }
    bytes.len()
}

#[cfg(test)]
mod tests {
    use super::super::parse;

    #[test]
    fn json_is_read_up_to_its_limits() {
        let nested = |depth: usize| format!("{}\"]\\\"[\"{}", "[".repeat(depth), "]".repeat(depth));
        let cases = [
            (nested(128), None),
            (nested(129), Some("more than 128 deep")),
            (format!("[\"{}\"]", "[,".repeat(2_100_000)), None),
            (
                format!("[{}0]", "0,".repeat(2_100_000)),
                Some("2 million values"),
            ),
            ("[\"\\".to_owned(), Some("not valid JSON")),
        ];
        for (text, expected) in cases {
            match (parse(&text), expected) {
                (Ok(_), None) => {}
                (Err(fault), Some(part)) if fault.message.contains(part) => {}
                (other, _) => panic!("{expected:?}: {:?}", other.map(drop)),
            }
        }
    }
}
