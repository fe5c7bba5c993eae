//! Changes a JSON text from one value to another, and keeps the bytes of everything that is the same in both.

use std::collections::VecDeque;
use std::ops::Range;

use rustc_hash::FxHashMap;
use serde::de::IgnoredAny;
use serde_json::{Deserializer, Value};

use super::layout::Layout;
use super::{Loose, parse};
use crate::model::javascript;

/// The keys by which an element of an array is known again after a change.
const IDENTITIES: [&str; 4] = ["identifier", "id", "character_id", "scriptName"];
const PUNCTUATION: [char; 6] = [' ', '\t', '\r', '\n', ',', ':'];

/// `text` must be valid, and must read as `old`.
pub fn patch(text: &str, old: &Value, new: &Value) -> String {
    let whole = text.len() - text.trim_start().len()..text.trim_end().len();
    let mut patcher = Patcher {
        text,
        layout: Layout::of(text),
        out: text[..whole.start].to_owned(),
    };
    patcher.value(whole.clone(), old, new);
    patcher.out + &text[whole.end..]
}

/// A member of an object or an element of an array.
struct Child {
    /// The comma and white space before it.
    gap: Range<usize>,
    key: Option<String>,
    value: Range<usize>,
}

enum Wanted<'v> {
    /// A child by its index, with its old and new values.
    Kept(usize, &'v Value, &'v Value),
    Added(Option<&'v str>, &'v Value),
}

struct Patcher<'a> {
    text: &'a str,
    layout: Layout<'a>,
    out: String,
}

impl<'a> Patcher<'a> {
    fn value(&mut self, range: Range<usize>, old: &Value, new: &Value) {
        match (old, new) {
            _ if old == new => self.out += &self.text[range],
            (Value::String(old), Value::String(new)) => self.string(&self.text[range], old, new),
            (Value::Array(old), Value::Array(new)) if !old.is_empty() && !new.is_empty() => {
                self.container(range.clone(), &self.children(range), paired(old, new));
            }
            (Value::Object(old), Value::Object(new)) if !old.is_empty() && !new.is_empty() => {
                let children = self.children(range.clone());
                // Of two members with one key, the last counts.
                let last: FxHashMap<_, _> = children
                    .iter()
                    .enumerate()
                    .map(|(index, child)| (&child.key, index))
                    .collect();
                let kept = children.iter().enumerate().filter_map(|(index, child)| {
                    let (was, is) = (old.get(child.key.as_ref()?)?, new.get(child.key.as_ref()?)?);
                    Some(Wanted::Kept(
                        index,
                        was,
                        if last[&child.key] == index { is } else { was },
                    ))
                });
                let added = new
                    .iter()
                    .filter(|(key, _)| !old.contains_key(*key))
                    .map(|(key, value)| Wanted::Added(Some(key), value));
                self.container(range, &children, kept.chain(added).collect());
            }
            _ => {
                self.out += &self.layout.member(
                    None,
                    new,
                    self.layout.has_lines().then(|| self.margin_at(range.start)),
                )
            }
        }
    }

    fn margin_at(&self, at: usize) -> &'a str {
        let line = &self.text[self.text[..at].rfind('\n').map_or(0, |end| end + 1)..];
        &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
    }

    /// The next value after `from`, past any punctuation.
    fn next_value(&self, from: usize) -> Option<Range<usize>> {
        let rest = self.text[from..].trim_start_matches(PUNCTUATION);
        let mut values = Deserializer::from_str(rest).into_iter::<IgnoredAny>();
        values.next()?.ok()?;
        let start = self.text.len() - rest.len();
        Some(start..start + values.byte_offset())
    }

    fn children(&self, container: Range<usize>) -> Vec<Child> {
        let (is_object, mut done) = (
            self.text[container.clone()].starts_with('{'),
            container.start + 1,
        );
        let next = || {
            let first = self.next_value(done)?;
            let key = if is_object {
                parse(&self.text[first.clone()]).ok()?.text()
            } else {
                None
            };
            let value = if is_object {
                self.next_value(first.end)?
            } else {
                first.clone()
            };
            Some(Child {
                gap: std::mem::replace(&mut done, value.end)..first.start,
                key,
                value,
            })
        };
        std::iter::from_fn(next).collect()
    }

    fn container(&mut self, range: Range<usize>, children: &[Child], wanted: Vec<Wanted>) {
        let text = self.text;
        let (Some(first), Some(last)) = (children.first(), children.last()) else {
            return;
        };
        let opening = &text[first.gap.clone()];
        let usual_gap = match children.len() {
            1 if opening.is_empty() => self.layout.comma(),
            1 => format!(",{opening}"),
            _ => text[last.gap.clone()].to_owned(),
        };
        // Beside objects that are written on one line each, so is a new one.
        let is_terse = last.key.is_none()
            && text[last.value.clone()].starts_with('{')
            && !text[last.value.clone()].contains('\n');
        // Some people put the comma first on the line.
        let margin = usual_gap
            .rsplit_once('\n')
            .and_then(|(_, line)| line.split(',').next())
            .filter(|_| !is_terse);
        self.out += &text[range.start..first.gap.end];
        for (position, wanted) in wanted.into_iter().enumerate() {
            self.out += match wanted {
                _ if position == 0 => "",
                Wanted::Kept(index @ 1.., ..) => &text[children[index].gap.clone()],
                _ => &usual_gap,
            };
            match wanted {
                Wanted::Kept(index, old, new) => {
                    self.out += &text[children[index].gap.end..children[index].value.start];
                    self.value(children[index].value.clone(), old, new);
                }
                Wanted::Added(key, value) => self.out += &self.layout.member(key, value, margin),
            }
        }
        self.out += &text[last.value.end..range.end];
    }

    /// Keeps the spelling of the start and the end that the two strings share.
    fn string(&mut self, written: &str, old: &str, new: &str) {
        let shared_start: usize = old
            .chars()
            .zip(new.chars())
            .take_while(|(a, b)| a == b)
            .map(|(c, _)| c.len_utf8())
            .sum();
        let ends = old[shared_start..]
            .chars()
            .rev()
            .zip(new[shared_start..].chars().rev());
        let shared_end: usize = ends
            .take_while(|(a, b)| a == b)
            .map(|(c, _)| c.len_utf8())
            .sum();
        let past = |from: usize, decoded: &str| {
            decoded
                .chars()
                .fold(from, |at, c| match written.as_bytes()[at..] {
                    [b'\\', b'u', ..] => {
                        at + 6 * javascript::units(c.encode_utf8(&mut [0; 4])).count()
                    }
                    [b'\\', ..] => at + 2,
                    _ => at + c.len_utf8(),
                })
        };
        let start = past(1, &old[..shared_start]);
        let end = past(start, &old[shared_start..old.len() - shared_end]);
        self.out.extend([
            &written[..start],
            &self
                .layout
                .escaped(&new[shared_start..new.len() - shared_end]),
            &written[end..],
        ]);
    }
}

/// Finds each new element among the old: one that is equal, else one of the same identity.
fn paired<'v>(old: &'v [Value], new: &'v [Value]) -> Vec<Wanted<'v>> {
    let identity = |value: &Value| {
        IDENTITIES
            .iter()
            .find_map(|key| value.get(key))
            .unwrap_or(value)
            .to_string()
    };
    let mut free: FxHashMap<String, VecDeque<usize>> = FxHashMap::default();
    old.iter()
        .enumerate()
        .for_each(|(index, value)| free.entry(identity(value)).or_default().push_back(index));
    let mut take = |value: &Value, must_equal: bool| {
        let indices = free.get_mut(&identity(value))?;
        indices.remove(
            indices
                .iter()
                .position(|&index| !must_equal || old[index] == *value)?,
        )
    };
    let equal: Vec<Option<usize>> = new.iter().map(|value| take(value, true)).collect();
    let pair = |(value, equal): (&'v Value, Option<usize>)| {
        equal
            .or_else(|| take(value, false))
            .map_or(Wanted::Added(None, value), |index| {
                Wanted::Kept(index, &old[index], value)
            })
    };
    new.iter().zip(equal).map(pair).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_what_differs_is_rewritten() {
        let cases = [
            (
                r#"{"a":0.90,"b":true}"#,
                r#"{"a":0.9,"b":false}"#,
                r#"{"a":0.90,"b":false}"#,
            ),
            (
                r#"{"a":"\u00e9\/ \ud83c x"}"#,
                r#"{"a":"é/ \ud83c é"}"#,
                r#"{"a":"\u00e9\/ \ud83c \u00e9"}"#,
            ),
            (
                r#"{"a":"\u003cb\u003e"}"#,
                r#"{"a":"<b>","c":"<&"}"#,
                r#"{"a":"\u003cb\u003e","c":"\u003c\u0026"}"#,
            ),
            (
                "{\r\n\t\"a\": []\r\n}\r\n",
                r#"{"a":[{"b":1}]}"#,
                "{\r\n\t\"a\": [\r\n\t\t{\r\n\t\t\t\"b\": 1\r\n\t\t}\r\n\t]\r\n}\r\n",
            ),
            (
                r#"[{"id":1,"x":1e3}, {"id":2}]"#,
                r#"[{"id":2},{"id":1,"x":1e3}]"#,
                r#"[{"id":2}, {"id":1,"x":1e3}]"#,
            ),
            (
                r#"{"a": 1, "a": 2, "b": 3}"#,
                r#"{"a":4}"#,
                r#"{"a": 1, "a": 4}"#,
            ),
            ("[1\n ,2]", "[1,[3]]", "[1\n ,[\n  3\n ]]"),
        ];
        for (text, new, expected) in cases {
            assert_eq!(
                patch(text, &parse(text).unwrap(), &parse(new).unwrap()),
                expected
            );
        }
    }

    /// JSON text with any spacing, repeated keys and odd escapes.
    fn text() -> impl Strategy<Value = String> {
        let leaf =
            r#"null|true|-?[0-2](\.50)?(e1)?|"([ab/語]|\\[n/"\\]|\\u003c|\\ud83c){0,3}""#.boxed();
        let space = || "|| |\n\t|\r\n  ";
        leaf.prop_recursive(4, 40, 5, move |inner| {
            let spaced = (space(), inner, space())
                .prop_map(|(before, value, after)| format!("{before}{value}{after}"));
            let member = (space(), r"[abc]|\\u0061", spaced.clone())
                .prop_map(|(gap, key, value)| format!("{gap}\"{key}\":{value}"));
            prop_oneof![
                (prop::collection::vec(spaced, 0..5), space())
                    .prop_map(|(items, gap)| format!("[{}{gap}]", items.join(","))),
                (prop::collection::vec(member, 0..5), space())
                    .prop_map(|(members, gap)| format!("{{{}{gap}}}", members.join(","))),
            ]
        })
    }

    proptest! {
        #![proptest_config(crate::seeded(1500))]

        #[test]
        fn a_patched_text_reads_as_the_new_value(old in text(), new in text()) {
            let [before, after] = [&old, &new].map(|text| parse(text).unwrap());
            prop_assert_eq!(&patch(&old, &before, &before), &old);
            prop_assert_eq!(parse(&patch(&old, &before, &after)), Ok(after));
        }
    }
}
