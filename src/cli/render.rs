//! `render`: the request, for reading or for sending.

use std::fmt::Write;
use std::sync::mpsc::channel;
use std::time::SystemTime;

use super::arguments::{Format, Options};
use super::{Failure, in_state, output};
use crate::assemble::Content;
use crate::model::{Diagnostic, ProblemCode};
use crate::report::{Caches, Report, counted};
use crate::store::{Watcher, Workspace};
use crate::visible;

pub fn run(options: &Options, preset: String, format: Format, watch: bool) -> Result<(), Failure> {
    let mut caches = Caches::default();
    let mut read_at = SystemTime::now();
    let selection = options.selection(preset)?;
    let mut opened: Result<Workspace, Failure> = Ok(selection.open()?);
    let mut checked = |workspace: Workspace| {
        let (text, problems) = render(&workspace, options, format, &mut caches)?;
        workspace
            .scene
            .speaker_note()
            .inspect(|note| output::tell(&format!("note: {note}")));
        output::report(&problems, true).map(|()| text)
    };
    if !watch {
        return output::print(&checked(opened?)?);
    }
    let (sender, changes) = channel();
    let watcher = Watcher::new(move |_| _ = sender.send(()));
    let (mut printed, mut paths) = (None, Vec::new());
    loop {
        if let Ok(workspace) = &opened {
            paths = workspace.paths();
        }
        watcher.follow(
            paths
                .iter()
                .cloned()
                .chain([selection.folders.config_file()])
                .collect(),
            read_at,
        );
        match opened.and_then(&mut checked) {
            Ok(text) if printed.as_ref() == Some(&text) => {}
            Ok(text) => output::print(printed.insert(text))?,
            Err(failure) => {
                failure.report();
                printed = None;
            }
        }
        if changes.recv().is_err() {
            return Ok(());
        }
        read_at = SystemTime::now();
        opened = options
            .selection(selection.preset.clone())
            .and_then(|selection| {
                Ok(selection
                    .open()
                    .inspect_err(|error| paths.push(error.path.clone()))?)
            });
    }
}

/// What is to be printed, and the problems with it.
pub fn render(
    workspace: &Workspace,
    options: &Options,
    format: Format,
    caches: &mut Caches,
) -> Result<(String, Vec<Diagnostic>), Failure> {
    let report = Report::build(
        in_state(&workspace.file.saved, options)?,
        workspace.scene.scene.clone(),
        caches,
    );
    let unseen = Some(report.preset.overrides_unseen_by_sillytavern()).filter(|&count| count > 0);
    let unseen = unseen.map(|count| {
        Diagnostic::new(
            ProblemCode::Overrides,
            format!(
                "{} in force, which SillyTavern does not see",
                counted(count, "override")
            ),
        )
    });
    let text = match format {
        Format::Text => messages(&report),
        Format::Json => output::json(&report.body()),
    };
    Ok((
        text,
        unseen
            .iter()
            .chain(workspace.notices())
            .chain(report.diagnostics())
            .cloned()
            .collect(),
    ))
}

fn messages(report: &Report) -> String {
    let mut text = String::new();
    for message in &report.request.messages {
        _ = writeln!(
            text,
            "{}[{}]",
            if text.is_empty() { "" } else { "\n" },
            visible::line(&message.heading())
        );
        for part in &message.parts {
            _ = match &part.content {
                Content::Text(words) => writeln!(text, "{}", output::prompt_text(words)),
                Content::Media(media, _) => writeln!(text, "{}", visible::line(&media.to_string())),
            };
        }
    }
    text
}
