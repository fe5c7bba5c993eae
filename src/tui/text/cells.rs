//! What each grapheme looks like on screen, and how wide it is.

use std::borrow::Cow;
use std::ops::Range;

use ratatui::buffer::CellWidth;
use unicode_normalization::UnicodeNormalization;
use unicode_segmentation::UnicodeSegmentation;

use crate::visible;

pub struct Cell<'a> {
    pub bytes: Range<usize>,
    /// This is safe to print.
    pub shown: Cow<'a, str>,
    pub width: usize,
    /// It stands for a character that cannot be shown.
    pub is_mark: bool,
}

pub fn cells(text: &str) -> impl Iterator<Item = Cell<'_>> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let cell = cell_at(text, start)?;
        start = cell.bytes.end;
        Some(cell)
    })
}

fn cell_at(text: &str, start: usize) -> Option<Cell<'_>> {
    let rest = &text[start..];
    // Most text is plain ASCII, which needs no search for the end of a grapheme.
    if let [b' '..=b'~', 0..=0x7f, ..] = rest.as_bytes() {
        return Some(Cell {
            bytes: start..start + 1,
            shown: rest[..1].into(),
            width: 1,
            is_mark: false,
        });
    }

    // A carriage return is shown apart from the line break that it would form a grapheme with.
    let grapheme = if rest.starts_with('\r') {
        "\r"
    } else {
        rest.graphemes(true).next()?
    };
    let mut shown = match visible::line(grapheme) {
        _ if grapheme == "\t" => "    ".into(),
        shown if shown.cell_width() == 0 => "·".into(),
        shown => shown,
    };
    let is_mark = shown != grapheme;

    // Screens disagree on the width of a half-width voicing mark, so such a kana is drawn in its full-width form.
    if grapheme.contains(['\u{ff9e}', '\u{ff9f}']) {
        shown = shown.nfkc().collect::<String>().into();
    }
    Some(Cell {
        bytes: start..start + grapheme.len(),
        width: usize::from(shown.cell_width()).max(1),
        is_mark,
        shown,
    })
}

pub fn width(text: &str) -> usize {
    cells(text).map(|cell| cell.width).sum()
}

/// The start of `text`, with `…` if there is more than fits.
pub fn clipped(text: &str, room: usize) -> String {
    if room == 0 {
        return String::new();
    }

    let mut used = 0;
    let mut end_before_mark = 0;
    for cell in cells(text) {
        used += cell.width;
        if used > room {
            return format!("{}…", &text[..end_before_mark]);
        }
        if used < room {
            end_before_mark = cell.bytes.end;
        }
    }
    text.to_owned()
}

/// The end of `text`, with `…` if there is more than fits.
pub fn clipped_start(text: &str, room: usize) -> String {
    let mut left = width(text);
    if left <= room {
        return text.to_owned();
    }

    for cell in cells(text) {
        left -= cell.width;
        if left < room {
            return format!("…{}", &text[cell.bytes.end..]);
        }
    }
    "…".to_owned()
}
