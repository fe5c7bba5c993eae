//! Dependencies point the way that docs/architecture.md draws them.

use std::fs;
use std::path::{Path, PathBuf};

const BASE: [&str; 6] = [
    "model",
    "api_keys",
    "javascript",
    "memo",
    "myers",
    "visible",
];
const LAYERS: [(&str, &[&str]); 12] = [
    ("model", &[]),
    ("convert", &[]),
    ("reply_order", &[]),
    ("merge", &[]),
    ("upgrade", &["merge"]),
    ("template", &[]),
    ("tokens", &[]),
    ("assemble", &["template", "tokens"]),
    ("provider", &["assemble", "tokens"]),
    (
        "report",
        &[
            "provider", "assemble", "template", "tokens", "upgrade", "convert",
        ],
    ),
    ("formats", &["upgrade", "convert"]),
    (
        "store",
        &["formats", "upgrade", "merge", "convert", "reply_order"],
    ),
];

fn sources(path: &Path) -> Vec<PathBuf> {
    match path.read_dir() {
        _ if path.file_stem().is_some_and(|name| name == "tests") => Vec::new(),
        Ok(entries) => entries
            .flat_map(|entry| sources(&entry.unwrap().path()))
            .collect(),
        Err(_) => vec![path.to_owned()],
    }
}

#[test]
fn no_module_reaches_up() {
    let mut strays = Vec::new();
    for (layer, below) in LAYERS {
        for path in sources(
            &Path::new(env!("CARGO_MANIFEST_DIR"))
                .join("src")
                .join(layer),
        ) {
            let text = fs::read_to_string(&path).unwrap();
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            let used = code
                .split("crate::")
                .skip(1)
                .filter_map(|rest| rest.split(|c: char| !c.is_alphabetic() && c != '_').next());
            let used =
                used.filter(|name| *name != layer && !BASE.contains(name) && !below.contains(name));
            strays.extend(used.map(|name| format!("{} uses {name}", path.display())));
        }
    }
    assert_eq!(strays, [""; 0]);
}

/// Files in which a provider's name is only a word of someone's file format, or the input of a test.
const SPELL_PROVIDERS: [&str; 5] = [
    "model/provider.rs",
    "model/compat.rs",
    "formats/sillytavern/profile.rs",
    "formats/tools.rs",
    "cli/fuzz.rs",
];

#[test]
fn only_the_provider_module_knows_a_provider_by_name() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let table = fs::read_to_string(root.join("provider/table.rs")).unwrap();
    let quoted_names: Vec<&str> = table
        .lines()
        .filter_map(|line| line.strip_prefix("    name: ")?.strip_suffix(','))
        .filter(|name| *name != "\"\"")
        .collect();
    assert!(
        quoted_names.contains(&"\"anthropic\""),
        "no rows were found"
    );

    let mut strays = Vec::new();
    for path in sources(&root) {
        if path.starts_with(root.join("provider"))
            || SPELL_PROVIDERS.iter().any(|file| path.ends_with(file))
        {
            continue;
        }
        let text = fs::read_to_string(&path).unwrap();
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        for name in &quoted_names {
            if code.contains(name) {
                strays.push(format!("{} names {name}", path.display()));
            }
        }
    }
    assert_eq!(strays, [""; 0]);
}
