//! Names in messages: which known name a mistyped one was meant to be, and a few of many.

/// Longer names are not compared, so that each comparison is cheap.
const LONGEST: usize = 40;
/// How many names a sentence gives.
const NAMED: usize = 8;

/// The closest of `known` within a slip or two, ignoring case. Short words must be closer than long ones.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let wanted = folded(name);
    let allowed = match wanted.chars().count() {
        ..4 => 0,
        4..9 => 1,
        9..=LONGEST => 2,
        _ => return None,
    };

    // A slip is an insertion, a deletion, a change, or a swap of neighbours.
    let (distance, nearest) = known
        .into_iter()
        .filter(|other| *other != name && other.len().abs_diff(name.len()) <= 3)
        .map(|other| (strsim::osa_distance(&wanted, &folded(other)), other))
        .min()?;
    if distance <= allowed {
        Some(nearest)
    } else {
        None
    }
}

/// The name in lower case, without what separates its words.
fn folded(name: &str) -> String {
    name.to_lowercase().replace(['_', '-', ' '], "")
}

/// A list for within a sentence, as in "a, b and 3 more".
pub fn first_few(names: &[String]) -> String {
    if names.len() <= NAMED {
        return names.join(", ");
    }
    let (named, others) = names.split_at(NAMED);
    format!("{} and {} more", named.join(", "), others.len())
}
