//! Dependencies point the way that docs/architecture.md draws them.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::fixtures::{entries, repository_path};

/// Any module may use these.
const BASE: [&str; 8] = [
    "model",
    "api_keys",
    "javascript",
    "memo",
    "myers",
    "spelling",
    "visible",
    "yaml",
];
/// Each module, and the others that it may use.
const LAYERS: [(&str, &[&str]); 17] = [
    ("model", &[]),
    ("convert", &[]),
    ("reply_order", &[]),
    ("merge", &[]),
    ("upgrade", &["merge"]),
    ("template", &[]),
    ("prompt_file", &[]),
    ("tokens", &[]),
    ("assemble", &["template", "tokens"]),
    ("provider", &["assemble", "tokens"]),
    (
        "report",
        &[
            "provider",
            "assemble",
            "template",
            "tokens",
            "upgrade",
            "convert",
            "prompt_file",
        ],
    ),
    ("formats", &["upgrade", "convert"]),
    (
        "store",
        &[
            "formats",
            "upgrade",
            "merge",
            "convert",
            "reply_order",
            "prompt_file",
        ],
    ),
    ("client", &[]),
    (
        "sending",
        &["client", "store", "report", "provider", "formats"],
    ),
    (
        "tui",
        &[
            "sending",
            "store",
            "report",
            "formats",
            "provider",
            "assemble",
            "template",
            "upgrade",
            "merge",
            "convert",
            "prompt_file",
            "reply_order",
        ],
    ),
    (
        "cli",
        &[
            "tui",
            "sending",
            "store",
            "report",
            "formats",
            "provider",
            "assemble",
            "template",
            "upgrade",
            "reply_order",
        ],
    ),
];
/// Modules that are compiled only for tests, wherever they lie.
const TEST_MODULES: [&str; 4] = ["tests", "testing", "fuzz", "conformance"];

/// The files at or below `path`, without the tests.
fn sources(path: &Path) -> Vec<PathBuf> {
    let name = path.file_stem().unwrap().to_str().unwrap();
    if TEST_MODULES.contains(&name) {
        Vec::new()
    } else if path.is_dir() {
        entries(path)
            .iter()
            .flat_map(|entry| sources(entry))
            .collect()
    } else if path.extension().is_some_and(|ending| ending == "rs") {
        vec![path.to_owned()]
    } else {
        Vec::new()
    }
}

/// The top-level modules that a file names outside its tests.
fn modules_used(path: &Path) -> Vec<String> {
    let text = fs::read_to_string(path).unwrap();
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();

    code.split("crate::")
        .skip(1)
        .filter_map(|rest| rest.split(|c: char| !c.is_alphabetic() && c != '_').next())
        .map(str::to_owned)
        .collect()
}

#[test]
fn no_module_reaches_up() {
    let mut strays = Vec::new();
    for (layer, below) in LAYERS {
        for path in sources(&repository_path("src").join(layer)) {
            for name in modules_used(&path) {
                if name != layer && !BASE.contains(&&*name) && !below.contains(&&*name) {
                    strays.push(format!("{} uses {name}", path.display()));
                }
            }
        }
    }

    assert_eq!(strays, [""; 0]);
}

/// The app's building blocks, which know nothing of its state.
const APP_WIDGETS: [&str; 5] = ["areas", "background", "canvas", "text", "theme"];

/// A module of the app may use those of its own level and below.
fn app_level(module: &str) -> u8 {
    match module {
        _ if APP_WIDGETS.contains(&module) => 0,
        "screen" => 2,
        "runtime" | "terminal" => 3,
        // The state and the subjects, which all work on `App`.
        _ => 1,
    }
}

/// The first names of the paths that follow `prefix`, also where several are listed in braces.
fn names_after<'a>(code: &'a str, prefix: &str) -> Vec<&'a str> {
    let mut names = Vec::new();
    for rest in code.split(prefix).skip(1) {
        let paths = match rest.strip_prefix('{') {
            Some(list) => list.split(';').next().unwrap().split(',').collect(),
            None => vec![rest],
        };
        for path in paths {
            let mut words = path
                .trim()
                .split(|c: char| !c.is_alphanumeric() && c != '_');
            names.extend(words.next());
        }
    }
    names
}

#[test]
fn no_part_of_the_app_reaches_up() {
    let root = repository_path("src/tui");
    let modules = entries(&root);
    let mut strays = Vec::new();
    for path in sources(&root) {
        let file = path.strip_prefix(&root).unwrap().with_extension("");
        let parts: Vec<&str> = file.iter().map(|part| part.to_str().unwrap()).collect();
        let text = fs::read_to_string(&path).unwrap();
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();

        let mut used = names_after(code, "crate::tui::");
        if matches!(parts[..], [_] | [_, "mod"]) {
            used.extend(names_after(code, "super::"));
        }
        for name in used {
            let is_module = modules
                .iter()
                .any(|module| module.file_stem().unwrap() == name);
            if is_module && app_level(name) > app_level(parts[0]) {
                strays.push(format!("{} uses {name}", path.display()));
            }
        }

        let is_for_drawing =
            matches!(parts[0], "canvas" | "screen") || parts[parts.len() - 1].starts_with("draw");
        if code.contains("Canvas") && !is_for_drawing {
            strays.push(format!("{} draws", path.display()));
        }
    }

    assert_eq!(strays, [""; 0]);
}

/// Files in which a provider's name is only a word of someone's file format, or the input of a test.
const SPELL_PROVIDERS: [&str; 6] = [
    "formats/sillytavern/server_config.rs",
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

/// The name of the type or trait that a line of code declares.
fn declared_type(line: &str) -> Option<&str> {
    let mut words = line
        .split_whitespace()
        .skip_while(|word| word.starts_with("pub") || word.ends_with(')'));
    match words.next()? {
        "struct" | "enum" | "trait" => {}
        // An indented alias is an associated type, whose name its trait chooses.
        "type" if !line.starts_with(' ') => {}
        _ => return None,
    }
    let name = words.next()?.split(|c: char| !c.is_alphanumeric()).next()?;
    if name.starts_with(char::is_uppercase) {
        Some(name)
    } else {
        None
    }
}

#[test]
fn no_two_types_share_a_name() {
    let mut files_by_name: BTreeMap<String, Vec<PathBuf>> = BTreeMap::new();
    for path in sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src")) {
        let text = fs::read_to_string(&path).unwrap();
        for name in text.lines().filter_map(declared_type) {
            let files = files_by_name.entry(name.to_owned()).or_default();
            files.push(path.clone());
        }
    }
    assert!(files_by_name.contains_key("Preset"), "no types were found");

    files_by_name.retain(|_, files| files.len() > 1);
    assert!(files_by_name.is_empty(), "{files_by_name:#?}");
}
