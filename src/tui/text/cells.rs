//! What each grapheme looks like on screen, and how wide it is.

use std::borrow::Cow;
use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use crate::visible;

pub struct Cell<'a> {
    pub bytes: Range<usize>,
    /// Safe to print.
    pub shown: Cow<'a, str>,
    pub width: usize,
    /// It stands for a character that cannot be shown.
    pub is_mark: bool,
}

pub fn cells(text: &str) -> impl Iterator<Item = Cell<'_>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let (start, rest) = (at, &text[at..]);
        if let [b' '..=b'~', 0..=0x7f, ..] = rest.as_bytes() {
            at += 1;
            return Some(Cell {
                bytes: start..at,
                shown: rest[..1].into(),
                width: 1,
                is_mark: false,
            });
        }
        let grapheme = if rest.starts_with('\r') {
            "\r"
        } else {
            rest.graphemes(true).next()?
        };
        at += grapheme.len();
        let shown = match visible::line(grapheme) {
            _ if grapheme == "\t" => "    ".into(),
            shown if shown.width() == 0 => "·".into(),
            shown => shown,
        };
        Some(Cell {
            bytes: start..at,
            width: shown.width(),
            is_mark: shown != grapheme,
            shown,
        })
    })
}

pub fn width(text: &str) -> usize {
    cells(text).map(|cell| cell.width).sum()
}

/// The start of `text`, with `…` if there is more than fits.
pub fn clipped(text: &str, room: usize) -> String {
    let (mut used, mut fitting) = (0, 0);
    for cell in cells(text) {
        used += cell.width;
        if used > room {
            return format!("{}{}", &text[..fitting], if room > 0 { "…" } else { "" });
        }
        fitting = if used < room { cell.bytes.end } else { fitting };
    }
    text.to_owned()
}

/// The end of `text`, with `…` if there is more than fits.
pub fn clipped_start(text: &str, room: usize) -> String {
    let mut left = width(text);
    if left <= room {
        return text.to_owned();
    }
    let first = cells(text).find(|cell| {
        left -= cell.width;
        left < room
    });
    format!(
        "…{}",
        &text[first.map_or(text.len(), |cell| cell.bytes.end)..]
    )
}
