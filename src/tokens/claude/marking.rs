//! Rewrites text as Claude's pieces are spelt: with marks for the bounds and the case of its words.
//!
//! `ctok` has further rules for rare characters, which change a count too little to be worth having here.

/// The marks are control characters, which Claude drops from a text.
const WORD_START: u8 = 1;
const WORD_END: u8 = 2;
const CAPITALISED: u8 = 3;
const ALL_CAPITALS: u8 = 4;

/// A shorter word in capitals is left as it is.
const FEWEST_CAPITALS: usize = 4;

/// After an apostrophe, these continue the word before it.
const CONTRACTIONS: [&str; 7] = ["s", "t", "d", "m", "ll", "re", "ve"];

#[derive(Clone, Copy)]
pub struct MarkingRules {
    /// Curly quotes count as straight ones.
    pub straightens_quotes: bool,
    /// A word in capitals is a mark and the word in lower case.
    pub marks_capitals: bool,
}

#[derive(Default)]
pub struct MarkedText {
    pub bytes: Vec<u8>,
    /// For each byte, where its character is in the text as it was given.
    pub sources: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum CharacterKind {
    /// It makes words, which are marked on both sides.
    Letter,
    /// It is marked on a side where there is a space.
    Punctuation,
    Space,
    /// Digits, Chinese characters, Hangul and emoji are never marked.
    Unmarked,
}

#[derive(Clone, Copy)]
struct PlacedCharacter {
    character: char,
    kind: CharacterKind,
    source: usize,
}

/// Characters of one kind in a row.
type CharacterRun<'a> = &'a [PlacedCharacter];

impl MarkedText {
    pub fn of(text: &str, rules: MarkingRules) -> Self {
        let characters = normalised(text, rules);
        let runs: Vec<CharacterRun> = characters.chunk_by(|a, b| a.kind == b.kind).collect();

        let mut marked = Self::default();
        for (index, &run) in runs.iter().enumerate() {
            let (before, after) = (&runs[..index], &runs[index + 1..]);
            match run[0].kind {
                CharacterKind::Letter => marked.add_word(run, before, rules),
                CharacterKind::Punctuation => marked.add_punctuation(run, before, after),
                CharacterKind::Space | CharacterKind::Unmarked => marked.add_as_written(run),
            }
        }
        marked
    }

    fn add_word(&mut self, word: CharacterRun, before: &[CharacterRun], rules: MarkingRules) {
        let case = case_mark(word, rules);
        if !is_contraction(word, before) {
            self.start_word(case, word[0].source);
        }

        for letter in word {
            if case.is_some() {
                for lower in letter.character.to_lowercase() {
                    self.add_character(lower, letter.source);
                }
            } else {
                self.add_character(letter.character, letter.source);
            }
        }
        self.end_word();
    }

    fn add_punctuation(
        &mut self,
        run: CharacterRun,
        before: &[CharacterRun],
        after: &[CharacterRun],
    ) {
        let previous = before.last().and_then(|run| run.last());
        let follows_space = previous.is_some_and(|previous| previous.character == ' ');
        let next = after.first().copied().unwrap_or_default();
        let precedes_word = next.first().map(|next| next.kind) == Some(CharacterKind::Letter);

        let quotes_word = precedes_word && is_spelt(run, "'");
        if follows_space && !quotes_word {
            self.start_word(None, run[0].source);
        }
        self.add_as_written(run);

        let spaces = next.iter().take_while(|next| next.character == ' ');
        if spaces.count() == 1 {
            self.end_word();
        }
    }

    fn start_word(&mut self, case: Option<u8>, source: usize) {
        // One space between two words goes without saying.
        if self.bytes.ends_with(&[WORD_END, b' ']) {
            self.bytes.pop();
            self.sources.pop();
        }

        if let Some(case) = case {
            self.add_byte(case, source);
        }
        self.add_byte(WORD_START, source);
    }

    fn end_word(&mut self) {
        let last = self.sources.last().copied().unwrap_or(0);
        self.add_byte(WORD_END, last);
    }

    fn add_as_written(&mut self, run: CharacterRun) {
        for placed in run {
            self.add_character(placed.character, placed.source);
        }
    }

    fn add_character(&mut self, character: char, source: usize) {
        for byte in character.encode_utf8(&mut [0; 4]).bytes() {
            self.add_byte(byte, source);
        }
    }

    fn add_byte(&mut self, byte: u8, source: usize) {
        self.bytes.push(byte);
        self.sources.push(source);
    }
}

fn normalised(text: &str, rules: MarkingRules) -> Vec<PlacedCharacter> {
    let mut characters = Vec::with_capacity(text.len());
    for (source, written) in text.char_indices() {
        let character = match written {
            '\t' | '\n' | '\u{3000}' => written,
            '‘' | '’' if rules.straightens_quotes => '\'',
            '“' | '”' if rules.straightens_quotes => '"',
            '\u{e000}'..='\u{f8ff}' => continue,
            _ if written.is_control() => continue,
            _ if written.is_whitespace() => ' ',
            _ => written,
        };
        characters.push(PlacedCharacter {
            character,
            kind: kind_of(character),
            source,
        });
    }
    characters
}

fn kind_of(character: char) -> CharacterKind {
    match character {
        _ if character.is_whitespace() => CharacterKind::Space,
        '0'..='9'
        | '\u{3001}'..='\u{303f}'
        | '\u{3400}'..='\u{9fff}'
        | '\u{ac00}'..='\u{d7a3}'
        | '\u{f900}'..='\u{faff}'
        | '\u{10000}'.. => CharacterKind::Unmarked,
        _ if character.is_alphabetic() => CharacterKind::Letter,
        _ => CharacterKind::Punctuation,
    }
}

/// A word of mixed case has none, and is left as it is.
fn case_mark(word: CharacterRun, rules: MarkingRules) -> Option<u8> {
    let is_capital = |letter: &&PlacedCharacter| letter.character.is_uppercase();
    let capitals = word.iter().filter(is_capital).count();

    if rules.marks_capitals && capitals == word.len() && capitals >= FEWEST_CAPITALS {
        Some(ALL_CAPITALS)
    } else if capitals == 1 && is_capital(&&word[0]) {
        Some(CAPITALISED)
    } else {
        None
    }
}

fn is_contraction(word: CharacterRun, before: &[CharacterRun]) -> bool {
    before.last().is_some_and(|run| is_spelt(run, "'"))
        && CONTRACTIONS.iter().any(|ending| is_spelt(word, ending))
}

fn is_spelt(run: CharacterRun, text: &str) -> bool {
    run.iter().map(|placed| placed.character).eq(text.chars())
}
