//! `render`: the request, for reading or for sending.

use std::path::PathBuf;
use std::sync::mpsc::channel;
use std::time::SystemTime;

use clap::{Args, ValueEnum};

use super::library::named_or_suggested;
use super::{Failure, Invocation, output};
use crate::assemble::Content;
use crate::model::{Diagnostic, ProblemCode};
use crate::report::{Caches, Report, counted};
use crate::store::{Watcher, Workspace};
use crate::visible;

#[derive(Args)]
pub struct RenderArgs {
    /// A file, a folder of markdown, or a name [default: the chat's pinned one, or the one named like the card]
    preset: Option<String>,
    #[arg(long, value_enum, default_value_t)]
    format: RenderFormat,
    /// Print it again whenever a file changes it
    #[arg(long)]
    watch: bool,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum RenderFormat {
    /// The messages, for reading
    #[default]
    Text,
    /// The provider's request body, ready to send
    Json,
}

pub fn run(invocation: &Invocation, args: RenderArgs) -> Result<(), Failure> {
    let preset = named_or_suggested(invocation, args.preset)?;
    if args.watch {
        return watch(invocation, &preset, args.format);
    }

    let workspace = invocation.selection(&preset)?.open()?;
    let text = checked_render(invocation, &workspace, args.format, &mut Caches::default())?;
    output::print(&text)
}

/// Prints the request whenever it differs from the last one. Only a failure to open it at the start ends the command.
fn watch(invocation: &Invocation, preset: &str, format: RenderFormat) -> Result<(), Failure> {
    let mut read_at = SystemTime::now();
    let mut opened = Ok(invocation.selection(preset)?.open()?);

    let (sender, changes) = channel();
    let watcher = Watcher::new(move |_| _ = sender.send(()));
    let mut caches = Caches::default();
    let mut paths = Vec::new();
    let mut last_printed = None;

    loop {
        let rendered = match opened {
            Ok(workspace) => {
                // Which files a template includes is known only once it has run.
                let rendered = checked_render(invocation, &workspace, format, &mut caches);
                paths = workspace.paths();
                paths.push(invocation.folders.config_file());
                rendered
            }
            Err(failure) => Err(failure),
        };
        watcher.follow(paths.clone(), read_at);

        match rendered {
            Ok(text) if last_printed.as_ref() == Some(&text) => {}
            Ok(text) => {
                output::print(&text)?;
                last_printed = Some(text);
            }
            Err(failure) => {
                failure.report();
                last_printed = None;
            }
        }

        if changes.recv().is_err() {
            return Ok(());
        }
        read_at = SystemTime::now();
        opened = reopen(invocation, preset, &mut paths);
    }
}

/// Reads everything again, the config too. A file that fails is added to `watched`, so that mending it is noticed.
fn reopen(
    invocation: &Invocation,
    preset: &str,
    watched: &mut Vec<PathBuf>,
) -> Result<Workspace, Failure> {
    let reloaded = Invocation::load(invocation.options.clone())?;
    match reloaded.selection(preset)?.open() {
        Ok(workspace) => Ok(workspace),
        Err(error) => {
            watched.push(error.path.clone());
            Err(error.into())
        }
    }
}

/// Prints the problems, and returns the request unless one of them is an error.
fn checked_render(
    invocation: &Invocation,
    workspace: &Workspace,
    format: RenderFormat,
    caches: &mut Caches,
) -> Result<String, Failure> {
    let (text, problems) = render(invocation, workspace, format, caches)?;
    tell_problems(invocation, workspace, &problems)?;
    Ok(text)
}

/// Fails if one of them is an error.
pub fn tell_problems(
    invocation: &Invocation,
    workspace: &Workspace,
    problems: &[Diagnostic],
) -> Result<(), Failure> {
    if let Some(note) = workspace.scene.speaker_note() {
        output::tell(&format!("note: {note}"));
    }
    invocation.problems().fail_on_error(problems)
}

/// Returns what is to be printed, and the problems with it.
pub fn render(
    invocation: &Invocation,
    workspace: &Workspace,
    format: RenderFormat,
    caches: &mut Caches,
) -> Result<(String, Vec<Diagnostic>), Failure> {
    let preset = invocation.in_state(&workspace.file.saved)?;
    let report = Report::build(preset, workspace.scene.scene.clone(), caches);

    let text = match format {
        RenderFormat::Text => messages_text(&report),
        RenderFormat::Json => output::json(&report.body()),
    };
    Ok((text, problems(workspace, &report)))
}

/// What is wrong with a request, or with the files that it was made from.
pub fn problems(workspace: &Workspace, report: &Report) -> Vec<Diagnostic> {
    let mut problems = Vec::new();
    let unseen = report.preset.overrides_unseen_by_sillytavern();
    if unseen > 0 {
        let overrides = counted(unseen, "override");
        let message = format!("{overrides} in force, which SillyTavern does not see");
        problems.push(Diagnostic::new(ProblemCode::Overrides, message));
    }
    problems.extend(workspace.notices().cloned());
    problems.extend(report.diagnostics().cloned());
    problems
}

fn messages_text(report: &Report) -> String {
    let mut text = String::new();
    for message in &report.request.messages {
        if !text.is_empty() {
            text.push('\n');
        }
        text += &format!("[{}]\n", visible::line(&message.heading()));

        for part in &message.parts {
            if let Some(tool) = &part.tool {
                text += &format!("({})\n", visible::line(&tool.to_string()));
            }
            match &part.content {
                Content::Text(words) => text += &output::prompt_text(words),
                Content::Media(media, _) => text += &visible::line(&media.to_string()),
            }
            text.push('\n');
        }
    }
    text
}
