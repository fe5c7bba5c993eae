//! What each code means, read from the page that documents them, so that the two cannot disagree.

use super::spelling::nearest;

const PAGE: &str = include_str!("../../../docs/problems.md");

/// Each code, with its meaning in markdown.
pub(super) fn rows() -> impl Iterator<Item = (&'static str, &'static str)> {
    let codes = PAGE
        .split_once("\n## Codes\n")
        .map_or("", |(_, codes)| codes);
    codes.lines().filter_map(|line| {
        let (code, cells) = line.strip_prefix("| `")?.split_once("` | ")?;
        Some((code, cells.split_once(" | ")?.1.strip_suffix(" |")?))
    })
}

pub fn meaning(code: &str) -> Option<&'static str> {
    rows()
        .find(|(known, _)| *known == code)
        .map(|(_, meaning)| meaning)
}

/// Refuses a code that no problem has.
pub fn known_code(code: &str) -> Result<String, String> {
    meaning(code).map(|_| code.to_owned()).ok_or_else(|| {
        match nearest(code, rows().map(|(known, _)| known)) {
            Some(meant) => format!("no problem has that code; did you mean {meant}?"),
            None => "no problem has that code; `check` prints each after its severity".to_owned(),
        }
    })
}
