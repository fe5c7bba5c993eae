//! Light colouring of markdown and tags. Only the part of a text that is in view is looked at, however long the text is.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::tui::theme::Tone;

/// How many bytes of a long line are looked at on each side of the view.
const REACH: usize = 400;
const FENCE: &str = "```";

/// Each group is one kind of markup, and has the tone at its index in `TONES`. None spans lines.
static MARKDOWN: LazyLock<Regex> = LazyLock::new(|| {
    let kinds = [
        r"^(#{1,6} .*)",
        r"^[ \t]*([-*+>]|[0-9]{1,3}[.)]) ",
        r"^(-{3,}|={3,}|\*{3,})\r?$",
        r"(`[^`\n]+`)",
        r"(<!--.*?-->)",
        r"(</?[^\s<>0-9=%!-][^<>\n]*>)",
        r"(\*\*[^\s*][^*\n]*\*\*)",
        r"(\*[^\s*](?:[^*\n]*[^\s*])?\*)",
    ];
    Regex::new(&format!("(?m){}", kinds.join("|"))).expect("a valid pattern")
});
const TONES: [Tone; 8] = [
    Tone::Heading,
    Tone::Focus,
    Tone::Quiet,
    Tone::Code,
    Tone::Quiet,
    Tone::Tag,
    Tone::Strong,
    Tone::Emphasis,
];

/// A key at the start of a line of indented JSON.
static JSON_KEY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?m)^ *("[^"\n]*"): "#).expect("a valid pattern"));

/// The marked bytes of a text, ascending and not overlapping.
#[derive(Default)]
pub struct Markup(Vec<(Range<usize>, Tone)>);

impl Markup {
    pub fn of_markdown(text: &str, in_view: Range<usize>) -> Self {
        let window = widened(text, in_view);
        let mut markup = Self::default();
        let mut is_fenced = fences_before(text, window.start) % 2 == 1;

        let mut start = window.start;
        for line in text[window].split_inclusive('\n') {
            let bytes = start..start + line.len();
            start = bytes.end;
            if line.starts_with(FENCE) && starts_line(text, bytes.start) {
                is_fenced = !is_fenced;
                markup.0.push((bytes, Tone::Quiet));
            } else if is_fenced {
                markup.0.push((bytes, Tone::Code));
            } else {
                markup.find(&MARKDOWN, &TONES, text, bytes);
            }
        }
        markup
    }

    pub fn of_json(text: &str, in_view: Range<usize>) -> Self {
        let mut markup = Self::default();
        markup.find(&JSON_KEY, &[Tone::Tag], text, widened(text, in_view));
        markup
    }

    fn find(&mut self, pattern: &Regex, tones: &[Tone], text: &str, bytes: Range<usize>) {
        for groups in pattern.captures_iter(&text[bytes.clone()]) {
            for (group, &tone) in groups.iter().skip(1).zip(tones) {
                if let Some(found) = group {
                    let place = bytes.start + found.start()..bytes.start + found.end();
                    self.0.push((place, tone));
                }
            }
        }
    }

    pub fn tone_at(&self, byte: usize) -> Tone {
        let next = self.0.partition_point(|(range, _)| range.end <= byte);
        match self.0.get(next) {
            Some((range, tone)) if range.contains(&byte) => *tone,
            _ => Tone::Text,
        }
    }
}

/// The bytes in view, with the rest of their first and last line as far as it is within reach.
fn widened(text: &str, in_view: Range<usize>) -> Range<usize> {
    let least = text.floor_char_boundary(in_view.start.saturating_sub(REACH));
    let most = text.floor_char_boundary(in_view.end + REACH);
    let start = match text[least..in_view.start].rfind('\n') {
        Some(line_break) => least + line_break + 1,
        None => least,
    };
    let end = match text[in_view.end..most].find('\n') {
        Some(line_break) => in_view.end + line_break,
        None => most,
    };
    start..end
}

fn starts_line(text: &str, byte: usize) -> bool {
    byte == 0 || text[..byte].ends_with('\n')
}

fn fences_before(text: &str, end: usize) -> usize {
    let fences = memchr::memmem::find_iter(&text.as_bytes()[..end], FENCE);
    fences.filter(|&at| starts_line(text, at)).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn marked(text: &str, from: usize) -> Vec<(&str, Tone)> {
        let Markup(ranges) = Markup::of_markdown(text, from..text.len());
        let pieces = ranges.into_iter();
        pieces.map(|(range, tone)| (&text[range], tone)).collect()
    }

    #[test]
    fn markdown_and_tags_are_found_and_arithmetic_is_not() {
        let cases: [(&str, &[(&str, Tone)]); 6] = [
            ("## Rules\n#1 fan", &[("## Rules", Tone::Heading)]),
            (
                "- **Never** *ever*",
                &[
                    ("-", Tone::Focus),
                    ("**Never**", Tone::Strong),
                    ("*ever*", Tone::Emphasis),
                ],
            ),
            (
                "<规则 a=\"b\">`<x>`</规则>",
                &[
                    ("<规则 a=\"b\">", Tone::Tag),
                    ("`<x>`", Tone::Code),
                    ("</规则>", Tone::Tag),
                ],
            ),
            ("<!-- <a> -->", &[("<!-- <a> -->", Tone::Quiet)]),
            ("2 * 3 * 4 < 5, <3 and x > 1", &[]),
            (
                "```\n# no\n```\nplain",
                &[
                    ("```\n", Tone::Quiet),
                    ("# no\n", Tone::Code),
                    ("```\n", Tone::Quiet),
                ],
            ),
        ];
        for (text, expected) in cases {
            assert_eq!(marked(text, 0), expected);
        }
    }

    #[test]
    fn what_began_above_the_view_is_still_marked() {
        assert_eq!(marked("```\na\n# b", 7), [("# b", Tone::Code)]);
        assert_eq!(marked("a\n**b c**", 6), [("**b c**", Tone::Strong)]);
    }
}
