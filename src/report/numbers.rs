//! Writes counts for people to read.

/// "1 file", "2 files".
pub fn counted(count: usize, noun: &str) -> String {
    let plural = if count == 1 { "" } else { "s" };
    format!("{} {noun}{plural}", with_commas(count))
}

/// A count with commas, marked `~` if it is an estimate.
pub fn figure(tokens: usize, exact: bool) -> String {
    let mark = if exact || tokens == 0 { "" } else { "~" };
    format!("{mark}{}", with_commas(tokens))
}

pub fn with_commas(number: usize) -> String {
    let mut digits = number.to_string();
    let mut at = digits.len();
    while at > 3 {
        at -= 3;
        digits.insert(at, ',');
    }
    digits
}
