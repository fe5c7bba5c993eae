//! `diff`: how two presets, or their requests, differ.

use std::io::{self, IsTerminal};

use clap::Args;
use crossterm::style::Stylize;
use serde_json::{Value, json};
use strum::IntoEnumIterator;

use super::arguments::Options;
use super::{Failure, in_state, output};
use crate::formats::unread;
use crate::model::{Preset, Scene};
use crate::report::diff::{Diff, DiffEntry, DiffLine, DiffSection, Mark, Property};
use crate::report::{Caches, Report};
use crate::store::PresetFile;
use crate::visible;

#[derive(Args)]
pub struct Arguments {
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

/// In colour on a terminal.
pub fn print(lines: &[DiffLine]) -> Result<(), Failure> {
    let has_colour = io::stdout().is_terminal()
        && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let span = |(mark, text): &(Mark, String)| match mark {
        Mark::Heading if has_colour => text.as_str().bold().to_string(),
        Mark::Quiet if has_colour => text.as_str().dim().to_string(),
        Mark::Removed if has_colour => text.as_str().dark_red().to_string(),
        Mark::Added if has_colour => text.as_str().dark_green().to_string(),
        _ => text.clone(),
    };
    output::print(
        &lines
            .iter()
            .flat_map(|line| line.iter().map(span).chain(["\n".to_owned()]))
            .collect::<String>(),
    )
}

pub fn run(options: &Options, arguments: Arguments) -> Result<(), Failure> {
    if let [path, rest @ ..] = &arguments.git[..] {
        output::print(&format!("promptree diff {}\n", visible::line(path)))?;
        // A file that cannot be compared must not stop git from showing the rest.
        return match for_git(options, &arguments, rest) {
            Err(Failure::Unusable(reason)) => {
                output::print(&format!("Not compared: {}\n", visible::line(&reason)))
            }
            outcome => outcome,
        };
    }
    let [a, b] = [&arguments.a, &arguments.b]
        .map(|preset| options.selection(preset.clone().unwrap_or_default()));
    let (a, b) = (a?.open()?, b?.open_preset()?);
    let differs = compare(
        options,
        &arguments,
        [Some(&a.file), Some(&b)],
        &a.scene.scene,
    )?;
    if differs && arguments.exit_code {
        Err(Failure::Reported)
    } else {
        Ok(())
    }
}

fn for_git(options: &Options, arguments: &Arguments, given: &[String]) -> Result<(), Failure> {
    let [old, _, _, new, ..] = given else {
        return Err(Failure::Unusable("it is unmerged".to_owned()));
    };
    let selection = options.selection(new.clone())?;
    let [old, new] = [old, new].map(|path| {
        (path != "/dev/null")
            .then(|| selection.open_published(path))
            .transpose()
    });
    compare(
        options,
        arguments,
        [old?.as_ref(), new?.as_ref()],
        &selection.open_scene()?.scene,
    )
    .map(drop)
}

/// Prints how they differ, and returns whether they do. A side with no file is empty.
fn compare(
    options: &Options,
    arguments: &Arguments,
    files: [Option<&PresetFile>; 2],
    scene: &Scene,
) -> Result<bool, Failure> {
    let [a, b] =
        files.map(|file| file.map_or(Ok(Preset::default()), |file| in_state(&file.saved, options)));
    let presets = [a?, b?];
    let build = || {
        let mut caches = Caches::default();
        presets
            .clone()
            .map(|preset| Report::build(preset, scene.clone(), &mut caches))
    };
    let diff = if arguments.rendered {
        let reports = build();
        output::report(reports.iter().flat_map(Report::diagnostics), false)?;
        Diff::of_requests(reports.each_ref())
    } else {
        // Most of a first count is the loading of the tokenizer, and the comparison need not wait for it.
        let (reports, diff) = std::thread::scope(|scope| {
            let keys = |[a, b]: [&PresetFile; 2]| unread::differences([&a.document, &b.document]);
            let files = files[0].zip(files[1]).map(Into::into);
            let presets = presets.each_ref();
            let diff =
                scope.spawn(move || Diff::of_presets(presets, files.map(keys).unwrap_or_default()));
            (
                build(),
                diff.join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            )
        });
        diff.counted(reports.each_ref())
    };
    if arguments.json {
        output::print(&output::json(&summary(&diff)))
    } else {
        print(&diff.lines(!arguments.summary))
    }?;
    Ok(!diff.changes.is_empty())
}

fn summary(diff: &Diff) -> Value {
    let field = |Property {
                     label,
                     sides: [old, new],
                 }: &Property| json!({ "field": label, "old": old, "new": new });
    let change = |change: &DiffEntry| match &change.properties[..] {
        [
            Property {
                sides: [old, new], ..
            },
        ] if change.section == DiffSection::Settings => {
            json!({ "name": change.name, "old": old, "new": new })
        }
        properties => json!({
            "id": change.ids[1].as_ref().or(change.ids[0].as_ref()),
            "old_id": change.ids[0],
            "name": change.name,
            "matched_by": change.matched_by.map(<&str>::from),
            "changes": change.verbs.iter().map(<&str>::from).collect::<Value>(),
            "fields": properties.iter().map(field).collect::<Value>(),
            "tokens": change.tokens.map(|[old, new]| json!({ "old": old, "new": new })),
        }),
    };
    let mut summary = json!({ "same": diff.changes.is_empty() });
    for section in DiffSection::iter() {
        summary[<&str>::from(section)] = diff
            .changes
            .iter()
            .filter(|change| change.section == section)
            .map(change)
            .collect();
    }
    summary["tokens"] = json!(diff.tokens.map(|tokens| {
        let [old, new] = tokens.used;
        json!({ "old": old, "new": new, "change": new as i64 - old as i64, "exact": tokens.are_exact })
    }));
    summary
}
