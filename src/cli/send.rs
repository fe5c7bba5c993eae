//! `send`: asks a model, and prints its reply as it comes.

use std::sync::Arc;

use clap::Args;

use super::library::named_or_suggested;
use super::{Failure, Invocation, asking, output, render};
use crate::model::Answer;
use crate::report::cache::Prefix;
use crate::report::{Caches, Report};
use crate::sending::{AskEvent, Progress, Question, wording};

#[derive(Args)]
pub struct SendArgs {
    /// A file, a folder of markdown, or a name [default: the chat's pinned one, or the one named like the card]
    preset: Option<String>,
    /// Print the reply as JSON, once it is whole
    #[arg(long)]
    json: bool,
}

pub fn run(invocation: &Invocation, args: SendArgs) -> Result<(), Failure> {
    let preset = named_or_suggested(invocation, args.preset)?;
    let workspace = invocation.selection(&preset)?.open()?;
    let preset = invocation.in_state(&workspace.file.saved)?;

    let caches = &mut Caches::default();
    let report = Arc::new(Report::build(preset, workspace.scene.scene.clone(), caches));
    render::tell_problems(
        invocation,
        &workspace,
        &render::problems(&workspace, &report),
    )?;

    let preset_file = &workspace.file.document.file.text;
    let question = Question::new(
        report.clone(),
        preset_file,
        &invocation.send_to(),
        &invocation.config,
    );
    let questions = [Arc::new(question.map_err(Failure::Unusable)?)];
    asking::get_consent(invocation, &questions)?;
    if questions[0].destination.is_vendors {
        // The preset has chosen among the vendors that the user has agreed to.
        output::tell(&wording::outlay(&questions)[0]);
    }

    let courier = asking::courier(invocation);
    let mut printer = ReplyPrinter::default();
    let mut answer = Answer::default();
    let asked = courier.ask(&questions, &mut |_, event| {
        match event {
            AskEvent::Progress(Progress::Waiting(why)) => output::tell(&format!("note: {why}")),
            AskEvent::Progress(progress) if !args.json => printer.print(progress),
            AskEvent::Answered(whole) => answer = *whole,
            _ => {}
        }
        // There is no point in paying for what nobody reads.
        if printer.failure.is_some() {
            courier.stop.throw();
        }
    });
    asked.map_err(Failure::Unusable)?;

    // A forecast takes many assemblies, so it is made only if there is a count to set it beside.
    let forecast = answer
        .reply
        .usage
        .cached
        .map(|_| Prefix::of(&report, caches).tokens);
    let printed = if args.json {
        let mut json = asking::answer_json(&answer);
        json["cache_forecast"] = forecast.into();
        output::print_json(&json)
    } else {
        printer.finish(&answer, forecast)
    };

    match answer.reply.error {
        Some(error) => Err(Failure::Provider(error)),
        None => printed,
    }
}

/// Writes the reply to standard output, and its reasoning and its figures to standard error.
#[derive(Default)]
struct ReplyPrinter {
    is_in_reasoning: bool,
    is_within_line: bool,
    failure: Option<Failure>,
}

impl ReplyPrinter {
    fn print(&mut self, progress: Progress) {
        match progress {
            Progress::Reasoning(piece) => {
                if !self.is_in_reasoning {
                    output::tell("[reasoning]");
                    self.is_in_reasoning = true;
                }
                output::tell_piece(&piece);
            }
            Progress::Text(piece) => self.print_text(&piece),
            Progress::Waiting(_) => {}
        }
    }

    fn print_text(&mut self, text: &str) {
        self.end_reasoning();
        self.is_within_line = !text.ends_with('\n');
        if let Err(failure) = output::print(&output::prompt_text(text)) {
            self.failure = Some(failure);
        }
    }

    fn end_reasoning(&mut self) {
        if std::mem::take(&mut self.is_in_reasoning) {
            output::tell_piece("\n[end of reasoning]\n");
        }
    }

    fn finish(mut self, answer: &Answer, forecast: Option<usize>) -> Result<(), Failure> {
        let reply = &answer.reply;
        self.end_reasoning();
        if self.is_within_line {
            self.print_text("\n");
        }
        for (heading, text) in wording::other_parts(reply) {
            self.print_text(&format!("[{heading}]\n{text}\n"));
        }
        if let Some(failure) = self.failure {
            return Err(failure);
        }

        for note in wording::ending(reply).iter().chain(&reply.notes) {
            output::tell(&format!("note: {note}"));
        }
        if reply.error.is_none() {
            let (measures, billing) = (
                wording::measures(answer),
                wording::billing(answer, forecast).join(" · "),
            );
            output::tell(&format!("{measures} · {billing}"));
        }
        Ok(())
    }
}
