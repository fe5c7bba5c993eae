//! What the tests of every module share.

use std::path::Path;

use proptest::test_runner::{Config, RngSeed};

/// Property tests try the same cases on every run. `PROMPTREE_FUZZ=N` tries N times as many, and new ones.
pub fn seeded(cases: u32) -> Config {
    let fuzz = std::env::var("PROMPTREE_FUZZ").unwrap_or_default();
    let (factor, rng_seed) = match fuzz.parse::<u32>() {
        Ok(factor) => (factor, RngSeed::Random),
        Err(_) => (1, RngSeed::Fixed(7)),
    };

    Config {
        cases: cases * factor,
        rng_seed,
        failure_persistence: None,
        ..Config::default()
    }
}

/// Checks the generated end of a page of the manual. `PROMPTREE_UPDATE_DOCS=1` rewrites it first.
pub fn generated(page: &str, content: &str) {
    const MARK: &str =
        "<!-- Generated from here on: PROMPTREE_UPDATE_DOCS=1 cargo test --lib -->\n\n";
    let path = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("docs")
        .join(page);
    let current = std::fs::read_to_string(&path).unwrap();
    let (introduction, _) = current.split_once(MARK).unwrap();
    let wanted = format!("{introduction}{MARK}{content}");

    if std::env::var_os("PROMPTREE_UPDATE_DOCS").is_some() {
        std::fs::write(&path, &wanted).unwrap();
        return;
    }
    assert!(
        current == wanted,
        "docs/{page} is out of date; run: PROMPTREE_UPDATE_DOCS=1 cargo test --lib"
    );
}
