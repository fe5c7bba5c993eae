//! Where a step by a word or by a paragraph ends, in any script.

use unicode_segmentation::UnicodeSegmentation;

/// What a character is to a word. A word is a run of one class.
#[derive(Clone, Copy, PartialEq)]
enum WordClass {
    /// Spaces and punctuation.
    Gap,
    Letter,
    Hiragana,
    Katakana,
    /// Its script has no spaces, and only a dictionary knows its words, so each character counts as one.
    Single,
}

impl WordClass {
    /// A combining mark is part of its grapheme, and so goes with the letter that it is on.
    fn of(grapheme: &str) -> Self {
        match grapheme.chars().next().unwrap_or(' ') {
            '_' => Self::Letter,
            other if !other.is_alphanumeric() => Self::Gap,
            '\u{3040}'..='\u{309f}' => Self::Hiragana,
            '\u{30a0}'..='\u{30ff}' | '\u{31f0}'..='\u{31ff}' | '\u{ff66}'..='\u{ff9f}' => {
                Self::Katakana
            }
            // Han, with its repetition marks.
            '\u{3005}'..='\u{3007}' | '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' => {
                Self::Single
            }
            '\u{20000}'..='\u{3ffff}' => Self::Single,
            // Thai and Lao; Myanmar; Khmer; the Tai scripts; Yi.
            '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' => {
                Self::Single
            }
            '\u{1950}'..='\u{19df}' | '\u{1a20}'..='\u{1aaf}' | '\u{a000}'..='\u{a48f}' => {
                Self::Single
            }
            _ => Self::Letter,
        }
    }
}

/// How many bytes the first word takes, with the gap before it.
fn word_length<'a>(graphemes: impl Iterator<Item = &'a str>) -> usize {
    let mut length = 0;
    let mut word = WordClass::Gap;
    for grapheme in graphemes {
        let class = WordClass::of(grapheme);
        if word != WordClass::Gap && (class != word || word == WordClass::Single) {
            break;
        }
        word = class;
        length += grapheme.len();
    }
    length
}

pub fn previous_word(text: &str, from: usize) -> usize {
    from - word_length(text[..from].graphemes(true).rev())
}

pub fn next_word(text: &str, from: usize) -> usize {
    from + word_length(text[from..].graphemes(true))
}

/// The first byte of each line that has text, and that no such line comes right before.
fn paragraph_starts(text: &str) -> impl Iterator<Item = usize> {
    let mut next_start = 0;
    let mut follows_text = false;
    text.split_inclusive('\n').filter_map(move |line| {
        let start = next_start;
        let has_text = !line.trim().is_empty();
        let opens = has_text && !follows_text;
        next_start += line.len();
        follows_text = has_text;
        opens.then_some(start)
    })
}

pub fn previous_paragraph(text: &str, from: usize) -> usize {
    let earlier = paragraph_starts(text).take_while(|&start| start < from);
    earlier.last().unwrap_or(0)
}

pub fn next_paragraph(text: &str, from: usize) -> usize {
    let next = paragraph_starts(text).find(|&start| start > from);
    next.unwrap_or(text.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `|` marks each place at which steps from one end of the text stop.
    fn check(marked: &str, step: fn(&str, usize) -> usize, is_forward: bool) {
        let text = marked.replace('|', "");
        let mut stops = Vec::new();
        let mut at = if is_forward { 0 } else { text.len() };
        while step(&text, at) != at {
            at = step(&text, at);
            stops.push(at);
        }

        stops.sort_unstable();
        let mut found = text;
        for stop in stops.into_iter().rev() {
            found.insert(stop, '|');
        }
        assert_eq!(found, marked);
    }

    #[test]
    fn words_end_where_their_script_says() {
        for marked in [
            "|one, |two_2 {{|three}}",
            "|cafe\u{301} |re\u{301}sume\u{301}",
            "|हिन्दी |भाषा",
            "|请|用|简|短。|GPT4|的",
            "|私|は|コーヒー|がすき",
            "|ｶﾞｲﾄﾞ|を",
            "|น้ำ|ดี",
            "|한국어 |낱말",
        ] {
            check(marked, previous_word, false);
        }
        check("one|, cafe\u{301}| 问|题|!|", next_word, true);
    }

    #[test]
    fn paragraphs_start_after_blank_lines() {
        check("a\nb\n\n \n|c\r\n\r\n|d|", next_paragraph, true);
        check("|a\nb\n\n \n|c\r\n\r\n|d", previous_paragraph, false);
    }
}
