//! Which known name a mistyped one was meant to be.

/// Longer names are not compared, so that each comparison is cheap.
const LONGEST: usize = 40;

/// The closest of `known` within a slip or two, ignoring case. Short words must be closer than long ones.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let folded = |name: &str| {
        name.to_lowercase()
            .chars()
            .filter(|c| !"_- ".contains(*c))
            .collect::<Vec<_>>()
    };
    let wanted = folded(name);
    let allowed = match wanted.len() {
        ..4 => 0,
        4..9 => 1,
        9..=LONGEST => 2,
        _ => return None,
    };
    let candidates = known
        .into_iter()
        .filter(|other| *other != name && other.len().abs_diff(name.len()) <= 3);
    let measured = candidates.map(|other| (distance(&wanted, &folded(other)), other));
    measured
        .min()
        .filter(|(distance, _)| *distance <= allowed)
        .map(|(_, other)| other)
}

/// Insertions, deletions, changes, and swaps of neighbours.
fn distance(a: &[char], b: &[char]) -> usize {
    let mut rows: [Vec<usize>; 3] = std::array::from_fn(|_| (0..=b.len()).collect());
    for i in 0..a.len() {
        rows.rotate_left(1);
        let [before, last, row] = &mut rows;
        row[0] = i + 1;
        for j in 0..b.len() {
            row[j + 1] = (last[j] + usize::from(a[i] != b[j]))
                .min(last[j + 1] + 1)
                .min(row[j] + 1);
            if i > 0 && j > 0 && (a[i], a[i - 1]) == (b[j - 1], b[j]) {
                row[j + 1] = row[j + 1].min(before[j - 1] + 1);
            }
        }
    }
    rows[2][b.len()]
}
