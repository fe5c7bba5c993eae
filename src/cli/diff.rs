//! `diff`: how two presets, or their requests, differ.

use std::io::{self, IsTerminal};
use std::{panic, thread};

use clap::Args;
use crossterm::style::Stylize;
use serde_json::{Value, json};
use strum::IntoEnumIterator;

use super::{Failure, Invocation, output};
use crate::formats::{masked, secrets, unread};
use crate::model::{Preset, Scene};
use crate::report::diff::{Diff, DiffEntry, DiffLine, DiffSection, Mark, Property, lines};
use crate::report::{Caches, Report};
use crate::store::{FileError, PresetFile, Selection, read_loosely};

/// What git gives as the other side of a file that was added or deleted.
const NO_FILE: &str = "/dev/null";

#[derive(Args)]
pub struct DiffArgs {
    /// The earlier preset: a file, or a name
    #[arg(required_unless_present = "git")]
    a: Option<String>,
    /// The later one, of any kind
    #[arg(required_unless_present = "git")]
    b: Option<String>,
    /// Compare the two requests for the scene
    #[arg(long)]
    rendered: bool,
    /// Say what differs, without the texts
    #[arg(long, conflicts_with = "json")]
    summary: bool,
    #[arg(long)]
    json: bool,
    /// Exit 1 if they differ
    #[arg(long)]
    exit_code: bool,
    /// Take the arguments that git gives an external diff command; must come last
    #[arg(long, num_args = 1.., allow_hyphen_values = true, value_name = "ARGUMENT", conflicts_with_all = ["a", "exit_code"])]
    git: Vec<String>,
}

pub fn run(invocation: &Invocation, args: DiffArgs) -> Result<(), Failure> {
    if let [path, rest @ ..] = &args.git[..] {
        output::print(&output::line(&format!("promptree diff {path}")))?;
        // A file that cannot be compared must neither hide its changes, nor stop git from showing the rest.
        return match compare_for_git(invocation, &args, path, rest) {
            Err(Failure::Unusable(reason)) => print_lines_for_git(path, rest, &reason),
            outcome => outcome,
        };
    }

    let old = invocation.selection(args.a.as_deref().unwrap_or_default())?;
    let old = old.open()?;
    let new = invocation.selection(args.b.as_deref().unwrap_or_default())?;
    let new = new.open_preset()?;

    let files = [Some(&old.file), Some(&new)];
    let differs = compare(invocation, &args, files, &old.scene.scene)?;
    if differs && args.exit_code {
        return Err(Failure::Reported);
    }
    Ok(())
}

/// After the path, git gives each side's file, hash and mode.
fn compare_for_git(
    invocation: &Invocation,
    args: &DiffArgs,
    path: &str,
    given: &[String],
) -> Result<(), Failure> {
    let [old, _, _, new, ..] = given else {
        return Err(Failure::unusable("it is unmerged"));
    };

    let selection = invocation.selection(new)?;
    let old = open_git_side(&selection, old, path)?;
    let new = open_git_side(&selection, new, path)?;
    let scene = selection.open_scene()?.scene;

    compare(invocation, args, [old.as_ref(), new.as_ref()], &scene)?;
    Ok(())
}

/// `reason` is why the two sides cannot be compared as presets.
fn print_lines_for_git(path: &str, given: &[String], reason: &str) -> Result<(), Failure> {
    // The reason may name one of git's temporary copies.
    let mut reason = reason.to_owned();
    for copy in [given.first(), given.get(3)].into_iter().flatten() {
        if copy != NO_FILE {
            reason = reason.replace(copy, path);
        }
    }

    match changed_lines(given) {
        Some(lines) => {
            output::print(&output::line(&format!("Compared by line, since {reason}")))?;
            print(&lines)
        }
        None => output::print(&output::line(&format!("Not compared: {reason}"))),
    }
}

/// The lines in which git's two sides differ, with their secrets hidden. `None` if there are not two texts.
fn changed_lines(given: &[String]) -> Option<Vec<DiffLine>> {
    let [old, _, _, new, ..] = given else {
        return None;
    };
    let [old, new] = [old, new].map(|path| match path.as_str() {
        NO_FILE => Some(String::new()),
        _ => read_loosely(path.as_ref()),
    });
    let [old, new] = [old?, new?].map(|text| masked(&secrets::stripped(&text)).into_owned());
    Some(lines::unified(&old, &new))
}

fn open_git_side(
    selection: &Selection,
    copy: &str,
    original: &str,
) -> Result<Option<PresetFile>, FileError> {
    if copy == NO_FILE {
        return Ok(None);
    }
    let file = selection.open_published(copy)?;
    Ok(Some(file.including_beside(original.as_ref())))
}

/// Prints how they differ, and returns whether they do. A side with no file is empty.
fn compare(
    invocation: &Invocation,
    args: &DiffArgs,
    files: [Option<&PresetFile>; 2],
    scene: &Scene,
) -> Result<bool, Failure> {
    let mut presets = [Preset::default(), Preset::default()];
    for (preset, file) in presets.iter_mut().zip(files) {
        if let Some(file) = file {
            *preset = invocation.in_state(&file.saved)?;
        }
    }

    let diff = if args.rendered {
        let reports = build_reports(&presets, scene);
        let problems = reports.iter().flat_map(Report::diagnostics);
        invocation.problems().warn(problems)?;
        Diff::of_requests(reports.each_ref())
    } else {
        diff_presets(&presets, files, scene)
    };

    if args.json {
        output::print_json(&diff_json(&diff))?;
    } else {
        print(&diff.lines(!args.summary))?;
    }
    Ok(!diff.changes.is_empty())
}

fn build_reports(presets: &[Preset; 2], scene: &Scene) -> [Report; 2] {
    let mut caches = Caches::default();
    presets
        .clone()
        .map(|preset| Report::build(preset, scene.clone(), &mut caches))
}

/// Most of a first count is the loading of the tokenizer, so the comparison runs beside it.
fn diff_presets(presets: &[Preset; 2], files: [Option<&PresetFile>; 2], scene: &Scene) -> Diff {
    thread::scope(|scope| {
        let comparison = scope.spawn(|| {
            let unread_keys = match files {
                [Some(old), Some(new)] => unread::differences([&old.document, &new.document]),
                _ => Default::default(),
            };
            Diff::of_presets(presets.each_ref(), unread_keys)
        });
        let reports = build_reports(presets, scene);

        match comparison.join() {
            Ok(diff) => diff.counted(reports.each_ref()),
            Err(cause) => panic::resume_unwind(cause),
        }
    })
}

/// Prints in colour on a terminal.
pub fn print(lines: &[DiffLine]) -> Result<(), Failure> {
    let allows_colour = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let has_colour = allows_colour && io::stdout().is_terminal();

    let mut text = String::new();
    for line in lines {
        for (mark, span) in line {
            if has_colour {
                text += &coloured(mark, span);
            } else {
                text += span;
            }
        }
        text.push('\n');
    }
    output::print(&text)
}

fn coloured(mark: &Mark, text: &str) -> String {
    match mark {
        Mark::Heading => text.bold().to_string(),
        Mark::Quiet => text.dim().to_string(),
        Mark::Removed => text.dark_red().to_string(),
        Mark::Added => text.dark_green().to_string(),
        _ => text.to_owned(),
    }
}

fn diff_json(diff: &Diff) -> Value {
    let mut value = json!({ "same": diff.changes.is_empty() });
    for section in DiffSection::iter() {
        value[<&str>::from(section)] = diff
            .changes
            .iter()
            .filter(|entry| entry.section == section)
            .map(entry_json)
            .collect();
    }

    value["tokens"] = match diff.tokens {
        Some(tokens) => {
            let [old, new] = tokens.used;
            let change = new as i64 - old as i64;
            json!({ "old": old, "new": new, "change": change, "exact": tokens.are_exact })
        }
        None => Value::Null,
    };
    value
}

fn entry_json(entry: &DiffEntry) -> Value {
    if entry.section == DiffSection::Settings
        && let [setting] = &entry.properties[..]
    {
        let [old, new] = &setting.sides;
        return json!({ "name": entry.name, "old": old, "new": new });
    }

    let [old_id, new_id] = &entry.ids;
    json!({
        "id": new_id.as_ref().or(old_id.as_ref()),
        "old_id": old_id,
        "name": entry.name,
        "matched_by": entry.matched_by.map(<&str>::from),
        "changes": entry.verbs.iter().map(<&str>::from).collect::<Value>(),
        "fields": entry.properties.iter().map(property_json).collect::<Value>(),
        "tokens": entry.tokens.map(|[old, new]| json!({ "old": old, "new": new })),
    })
}

fn property_json(property: &Property) -> Value {
    let [old, new] = &property.sides;
    json!({ "field": property.label, "old": old, "new": new })
}
