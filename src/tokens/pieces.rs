//! Where a text can be cut, so that its pieces are tokenized and cached one by one.

/// A tokenizer's splitter overflows on about a million white-space characters in a row, so longer lines are cut.
const MAX_PIECE: usize = 100_000;

/// Whether no token can reach into this line from the line break before it.
pub fn starts_new_token(line: &str) -> bool {
    line.starts_with(|c: char| !c.is_whitespace() && c != '/')
}

/// The length of the first piece for most built-in encodings. It ends where no token can cross, so that an edit recounts
/// only its own line.
pub fn first_line(text: &str) -> usize {
    let window = &text[..text.floor_char_boundary(MAX_PIECE)];
    for line_break in memchr::memchr_iter(b'\n', window.as_bytes()) {
        if starts_new_token(&text[line_break + 1..]) {
            return line_break + 1;
        }
    }

    if window.len() == text.len() {
        return text.len();
    }
    last_word_end(window).unwrap_or(window.len())
}

/// The length of the first piece for the other tokenizers. No cut is safe for all of those, so a text stays whole
/// unless it has a run of spaces, or of other characters, that would overflow one.
pub fn until_overlong_run(text: &str) -> usize {
    if text.len() <= MAX_PIECE {
        return text.len();
    }

    let mut run_start = 0;
    let mut run_is_whitespace = false;
    for (at, c) in text.char_indices() {
        if c.is_whitespace() != run_is_whitespace {
            run_start = at;
            run_is_whitespace = c.is_whitespace();
        }
        if at - run_start >= MAX_PIECE {
            return at;
        }
    }
    text.len()
}

/// The last place where a letter is followed by anything that cannot continue its word.
fn last_word_end(text: &str) -> Option<usize> {
    text.rmatch_indices([' ', '\n', '.', ',', '。', '，'])
        .map(|(at, _)| at)
        .find(|&at| text[..at].ends_with(char::is_alphanumeric))
}
