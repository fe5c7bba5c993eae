//! The order in which people expect files: 2 before 10, whatever the case.

/// A run of digits or of other characters. Numbers come first, and a shorter one before a longer.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Run {
    Number { length: usize, digits: Vec<u8> },
    Word(String),
}

/// A key to sort paths by. What is in one folder stays together.
pub fn natural_order(path: &str) -> impl Ord + use<> {
    // The part itself decides between `01` and `1`, or `A` and `a`.
    let parts = path.split('/').map(|part| (runs(part), part.to_owned()));
    parts.collect::<Vec<_>>()
}

fn runs(name: &str) -> Vec<Run> {
    let mut runs = Vec::new();
    for run in name
        .as_bytes()
        .chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit())
    {
        if run[0].is_ascii_digit() {
            let zeros = run.iter().take_while(|&&digit| digit == b'0').count();
            runs.push(Run::Number {
                length: run.len() - zeros,
                digits: run[zeros..].to_vec(),
            });
        } else {
            runs.push(Run::Word(String::from_utf8_lossy(run).to_lowercase()));
        }
    }
    runs
}

#[cfg(test)]
mod tests {
    #[test]
    fn numbers_sort_by_value_and_folders_stay_together() {
        let sorted = [
            "01.md",
            "1.md",
            "2-a.md",
            "10-b.md",
            "99999999999999999999999.md",
            "A/z.md",
            "a/b.md",
            "a/c.md",
            "a.md",
            "v2.md",
            "V10.md",
            "é.md",
        ];
        let mut paths = sorted;
        paths.reverse();
        paths.sort_by_cached_key(|path| super::natural_order(path));
        assert_eq!(paths, sorted);
    }
}
