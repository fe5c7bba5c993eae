//! Finds the file that a problem is in, and the line there.

use std::path::Path;

use rustc_hash::FxHashMap;

use crate::model::{Diagnostic, Item, Preset};
use crate::report::positions::Positions;
use crate::store::PresetFile;

pub struct FilePlace {
    pub file: String,
    pub line: Option<usize>,
}

/// The place of each problem. `given` is what the user called the preset.
pub fn of(
    problems: &[Diagnostic],
    preset: &Preset,
    file: &PresetFile,
    given: &str,
) -> Vec<FilePlace> {
    let indices = preset.indices();
    let own_text = &file.document.file.text;
    let own_file = if file.is_built_in || Path::new(given).exists() {
        given.to_owned()
    } else {
        file.path.display().to_string()
    };

    let mut positions = Positions::default();
    let mut declarations = None;
    let mut places = Vec::new();
    for problem in problems {
        let index = problem.item.as_deref().and_then(|id| indices.get(id));
        let item = index.map(|&index| &*preset.items[index]);

        // In a prompt file, a problem may lie in any file that the template reads.
        if let Some(place) = &problem.file_line {
            places.push(FilePlace {
                file: from_here(&Path::new(&own_file).with_file_name(&place.file)),
                line: Some(place.line),
            });
            continue;
        }

        let place = match (item, item.and_then(|item| file.own_file_of(item))) {
            (Some(item), Some(path)) => {
                let position = problem.offset.and_then(|at| positions.of(item, at));
                FilePlace {
                    file: from_here(&path),
                    line: position.map(|position| position.line),
                }
            }
            (Some(item), None) if !file.path.is_dir() => {
                let declarations = declarations.get_or_insert_with(|| Declarations::of(own_text));
                FilePlace {
                    file: own_file.clone(),
                    line: declarations.line_of(item, problem.offset),
                }
            }
            _ => FilePlace {
                file: own_file.clone(),
                line: None,
            },
        };
        places.push(place);
    }
    places
}

fn from_here(path: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    let path = path.strip_prefix(here).unwrap_or(path);
    path.strip_prefix(".").unwrap_or(path).display().to_string()
}

/// The lines of a TOML or JSON preset, and the one on which each id is first given.
struct Declarations<'a> {
    lines: Vec<&'a str>,
    by_id: FxHashMap<&'a str, usize>,
}

impl<'a> Declarations<'a> {
    fn of(text: &'a str) -> Self {
        let lines: Vec<&str> = text.lines().collect();
        let mut by_id = FxHashMap::default();
        for (index, line) in lines.iter().enumerate() {
            if let Some((key, value)) = line.split_once(['=', ':'])
                && matches!(key.trim().trim_matches('"'), "id" | "identifier")
                && let Some(id) = value.split(['"', '\'']).nth(1)
            {
                by_id.entry(id).or_insert(index);
            }
        }
        Self { lines, by_id }
    }

    /// The line that holds this byte of the item's text, if the file spells that line as it is. Else that of its id.
    fn line_of(&self, item: &Item, offset: Option<usize>) -> Option<usize> {
        /// How many lines of other keys may stand between an id and its text.
        const REACH: usize = 12;

        let declared = *self.by_id.get(&*item.id)?;
        let Some(before) = offset.and_then(|at| item.text.get(..at)) else {
            return Some(declared + 1);
        };

        let row = before.matches('\n').count();
        let wanted = item.text.lines().nth(row).unwrap_or("").trim();
        let candidates = self.lines.iter().enumerate().skip(declared + row);
        for (index, line) in candidates.take(REACH) {
            if !wanted.is_empty() && line.contains(wanted) {
                return Some(index + 1);
            }
        }
        Some(declared + 1)
    }
}
