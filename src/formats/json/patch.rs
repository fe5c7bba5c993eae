//! Changes a JSON text from one value to another, and keeps the bytes of everything that is the same in both.

use std::collections::VecDeque;
use std::ops::Range;

use rustc_hash::FxHashMap;
use serde::de::IgnoredAny;
use serde_json::{Deserializer, Value};

use super::style::{JsonStyle, indentation};
use super::{LooseJson, Object, parse};
use crate::javascript;

/// The keys by which an element of an array is known again after a change.
const IDENTITIES: [&str; 5] = ["identifier", "id", "uid", "character_id", "scriptName"];
const PUNCTUATION: [char; 6] = [' ', '\t', '\r', '\n', ',', ':'];

/// `text` must be valid, and must read as `old`.
pub fn patch(text: &str, old: &Value, new: &Value) -> String {
    let whole = text.len() - text.trim_start().len()..text.trim_end().len();
    let mut patcher = JsonPatcher {
        text,
        style: JsonStyle::of(text),
        out: text[..whole.start].to_owned(),
    };
    patcher.value(whole.clone(), old, new);
    patcher.out + &text[whole.end..]
}

/// A member of an object or an element of an array.
struct StoredChild {
    /// The comma and white space before it.
    gap: Range<usize>,
    key: Option<String>,
    value: Range<usize>,
}

/// A child of the container that is to be written.
enum NewChild<'v> {
    /// A child by its index, with its old and new values.
    Kept(usize, &'v Value, &'v Value),
    /// A new value, with its key if it goes into an object.
    Added(Option<&'v str>, &'v Value),
}

struct JsonPatcher<'a> {
    text: &'a str,
    style: JsonStyle<'a>,
    out: String,
}

impl<'a> JsonPatcher<'a> {
    /// Writes `new` in place of `old`, which is spelled at `range`.
    fn value(&mut self, range: Range<usize>, old: &Value, new: &Value) {
        if old == new {
            self.out += &self.text[range];
            return;
        }

        match (old, new) {
            (Value::String(old), Value::String(new)) => self.string(&self.text[range], old, new),
            (Value::Array(old), Value::Array(new)) if !old.is_empty() && !new.is_empty() => {
                let children = self.children(range.clone());
                self.container(range, &children, paired_elements(old, new));
            }
            (Value::Object(old), Value::Object(new)) if !old.is_empty() && !new.is_empty() => {
                let children = self.children(range.clone());
                self.container(range, &children, paired_members(&children, old, new));
            }
            _ => self.out += &self.style.member(None, new, self.margin_at(range.start)),
        }
    }

    /// The indentation of the line that holds byte `at`, unless the file is not indented.
    fn margin_at(&self, at: usize) -> Option<&'a str> {
        if !self.style.is_indented() {
            return None;
        }
        let line_start = self.text[..at].rfind('\n').map_or(0, |end| end + 1);
        Some(indentation(&self.text[line_start..]))
    }

    /// The next value after `from`, past any punctuation.
    fn next_value(&self, from: usize) -> Option<Range<usize>> {
        let rest = self.text[from..].trim_start_matches(PUNCTUATION);
        let mut values = Deserializer::from_str(rest).into_iter::<IgnoredAny>();
        values.next()?.ok()?;
        let start = self.text.len() - rest.len();
        Some(start..start + values.byte_offset())
    }

    fn children(&self, container: Range<usize>) -> Vec<StoredChild> {
        let is_object = self.text[container.clone()].starts_with('{');
        let mut children = Vec::new();
        let mut from = container.start + 1;
        while let Some(child) = self.next_child(from, is_object) {
            from = child.value.end;
            children.push(child);
        }
        children
    }

    fn next_child(&self, from: usize, has_key: bool) -> Option<StoredChild> {
        let first = self.next_value(from)?;
        let gap = from..first.start;
        if !has_key {
            return Some(StoredChild {
                gap,
                key: None,
                value: first,
            });
        }

        let key = parse(&self.text[first.clone()]).ok()?.text();
        let value = self.next_value(first.end)?;
        Some(StoredChild { gap, key, value })
    }

    fn container(&mut self, range: Range<usize>, children: &[StoredChild], wanted: Vec<NewChild>) {
        let text = self.text;
        let (Some(first), Some(last)) = (children.first(), children.last()) else {
            return;
        };

        let opening = &text[first.gap.clone()];
        let usual_gap = match children.len() {
            1 if opening.is_empty() => self.style.comma(),
            1 => format!(",{opening}"),
            _ => text[last.gap.clone()].to_owned(),
        };
        // Beside objects that are written on one line each, so is a new one.
        let is_terse = last.key.is_none()
            && text[last.value.clone()].starts_with('{')
            && !text[last.value.clone()].contains('\n');
        // Some people put the comma first on the line.
        let margin = match usual_gap.rsplit_once('\n') {
            Some((_, line)) if !is_terse => line.split(',').next(),
            _ => None,
        };

        self.out += &text[range.start..first.gap.end];
        for (position, wanted) in wanted.into_iter().enumerate() {
            if position > 0 {
                self.out += match wanted {
                    NewChild::Kept(index @ 1.., ..) => &text[children[index].gap.clone()],
                    _ => &usual_gap,
                };
            }
            match wanted {
                NewChild::Kept(index, old, new) => {
                    self.out += &text[children[index].gap.end..children[index].value.start];
                    self.value(children[index].value.clone(), old, new);
                }
                NewChild::Added(key, value) => self.out += &self.style.member(key, value, margin),
            }
        }
        self.out += &text[last.value.end..range.end];
    }

    /// Keeps the spelling of the start and the end that the two strings share.
    fn string(&mut self, written: &str, old: &str, new: &str) {
        let prefix = common_length(old.chars(), new.chars());
        let suffix = common_length(old[prefix..].chars().rev(), new[prefix..].chars().rev());

        let start = offset_after(written, 1, &old[..prefix]);
        let end = offset_after(written, start, &old[prefix..old.len() - suffix]);
        self.out += &written[..start];
        self.out += &self.style.escaped(&new[prefix..new.len() - suffix]);
        self.out += &written[end..];
    }
}

/// The length in bytes of the characters that both begin with.
fn common_length(a: impl Iterator<Item = char>, b: impl Iterator<Item = char>) -> usize {
    a.zip(b)
        .take_while(|(a, b)| a == b)
        .map(|(c, _)| c.len_utf8())
        .sum()
}

/// Where the spelling of `decoded` ends in the JSON string `written`, given that it starts at `from`.
fn offset_after(written: &str, from: usize, decoded: &str) -> usize {
    let mut at = from;
    for c in decoded.chars() {
        at += match written.as_bytes()[at..] {
            [b'\\', b'u', ..] => 6 * javascript::units(c.encode_utf8(&mut [0; 4])).count(),
            [b'\\', ..] => 2,
            _ => c.len_utf8(),
        };
    }
    at
}

/// The members that stay, in the file's order, and then the new ones.
fn paired_members<'v>(
    children: &[StoredChild],
    old: &'v Object,
    new: &'v Object,
) -> Vec<NewChild<'v>> {
    // Of two members with one key the last counts, so only that one is changed.
    let last: FxHashMap<_, _> = children
        .iter()
        .enumerate()
        .map(|(index, child)| (&child.key, index))
        .collect();

    let mut members = Vec::new();
    for (index, child) in children.iter().enumerate() {
        if let Some(key) = &child.key
            && let Some(was) = old.get(key)
            && let Some(is) = new.get(key)
        {
            let value = if last[&child.key] == index { is } else { was };
            members.push(NewChild::Kept(index, was, value));
        }
    }
    for (key, value) in new {
        if !old.contains_key(key) {
            members.push(NewChild::Added(Some(key), value));
        }
    }
    members
}

fn identity(element: &Value) -> String {
    let id = IDENTITIES.iter().find_map(|key| element.get(key));
    id.unwrap_or(element).to_string()
}

fn is_nameless_object(element: &Value) -> bool {
    element.is_object() && IDENTITIES.iter().all(|key| element.get(key).is_none())
}

/// Finds each new element among the old: one that is equal, else one of the same identity. Objects that have no
/// identity are paired in their order.
fn paired_elements<'v>(old: &'v [Value], new: &'v [Value]) -> Vec<NewChild<'v>> {
    let mut unpaired: FxHashMap<String, VecDeque<usize>> = FxHashMap::default();
    for (index, value) in old.iter().enumerate() {
        unpaired
            .entry(identity(value))
            .or_default()
            .push_back(index);
    }

    let mut twins = vec![None; new.len()];
    for (twin, value) in twins.iter_mut().zip(new) {
        if let Some(indices) = unpaired.get_mut(&identity(value))
            && let Some(at) = indices.iter().position(|&index| old[index] == *value)
        {
            *twin = indices.remove(at);
        }
    }

    let left_over = unpaired.values().flatten().copied();
    let mut nameless: Vec<usize> = left_over
        .filter(|&at| is_nameless_object(&old[at]))
        .collect();
    nameless.sort_unstable_by(|a, b| b.cmp(a));

    let mut elements = Vec::new();
    for (mut twin, value) in twins.into_iter().zip(new) {
        if twin.is_none() && is_nameless_object(value) {
            twin = nameless.pop();
        } else if twin.is_none()
            && let Some(indices) = unpaired.get_mut(&identity(value))
        {
            twin = indices.pop_front();
        }
        elements.push(match twin {
            Some(index) => NewChild::Kept(index, &old[index], value),
            None => NewChild::Added(None, value),
        });
    }
    elements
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
            (
                r#"[{"a":1.0}, { "b": 2.50, "c": 1 }]"#,
                r#"[{"a":1.0},{"b":2.5,"c":2}]"#,
                r#"[{"a":1.0}, { "b": 2.50, "c": 2 }]"#,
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
