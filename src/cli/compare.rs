//! `compare`: the replies to two requests on the same scene, side by side.

use std::io::{self, IsTerminal};

use clap::Args;
use serde_json::{Value, json};

use super::editing::find_item;
use super::{Failure, Invocation, asking, output, render};
use crate::model::{Answer, Diagnostic};
use crate::report::Caches;
use crate::sending::{
    AskEvent, Choice, Contender, MOST_SAMPLES, Pairing, Progress, ReplyComparison, Variation,
    wording,
};
use crate::store::Workspace;
use crate::tui::{width, wrap};
use crate::visible;

/// A narrower screen has one reply above the other.
const TWO_COLUMNS: usize = 100;
const GUTTER: &str = " │ ";

#[derive(Args)]
pub struct CompareArgs {
    /// The first side's preset
    a: String,
    /// The second side's [default: the same]
    b: Option<String>,
    /// Flip this item's switch on the second side
    #[arg(long, value_name = "ITEM")]
    flip: Vec<String>,
    /// The second side's saved set of switches
    #[arg(long, value_name = "NAME")]
    other_state: Option<String>,
    /// The second side's model
    #[arg(long, value_name = "MODEL")]
    other_model: Option<String>,
    /// The second side's endpoint
    #[arg(long, value_name = "NAME")]
    other_endpoint: Option<String>,
    /// How many replies each side gives to each --input, which may be repeated
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=MOST_SAMPLES as i64))]
    samples: u8,
    /// Hide which side is which until you have picked one, and keep the tally
    #[arg(long, conflicts_with = "json")]
    blind: bool,
    /// State the cost, and do not ask whether to go on
    #[arg(long)]
    yes: bool,
    /// Print it as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(invocation: &Invocation, args: CompareArgs) -> Result<(), Failure> {
    let sides = contenders(invocation, &args)?;
    let mut comparison = ReplyComparison::new(sides, args.samples.into(), args.blind);

    let questions = comparison.questions();
    asking::get_consent(invocation, &questions)?;
    for line in wording::outlay(&questions) {
        output::tell(&line);
    }
    let is_local = questions
        .iter()
        .all(|question| question.destination.address.is_loopback());
    if !is_local && !args.yes && asking::has_terminal() {
        asking::confirm("Send them?")?;
    }

    if !args.json {
        output::print(&output::line(&comparison.difference))?;
    }
    let courier = asking::courier(invocation);
    let mut printed = Ok(());
    let mut failure = None;
    let asked = courier.ask(&questions, &mut |index, event| match event {
        AskEvent::Progress(Progress::Waiting(why)) => output::tell(&format!("note: {why}")),
        AskEvent::Answered(answer) => {
            failure = failure.take().or(answer.reply.error.clone());
            *comparison.answer_mut(index) = Some(*answer);

            let is_whole = comparison.pairings[index / 2]
                .answers
                .iter()
                .all(Option::is_some);
            if !args.json && (is_whole || failure.is_some()) {
                printed = present(&mut comparison, index / 2);
            }
            if printed.is_err() {
                courier.stop.throw();
            }
        }
        _ => {}
    });
    asked.map_err(Failure::Unusable)?;

    if args.json {
        printed = output::print_json(&comparison_json(&comparison));
    } else if printed.is_ok() {
        printed = print_totals(&comparison);
    }
    match failure {
        Some(error) => Err(Failure::Provider(error)),
        None => printed,
    }
}

fn contenders(invocation: &Invocation, args: &CompareArgs) -> Result<[Contender; 2], Failure> {
    let other = other_invocation(invocation, args);
    let first_files = invocation.selection(&args.a)?.open()?;
    let other_files = other
        .selection(args.b.as_ref().unwrap_or(&args.a))?
        .open()?;

    let mut first = variation(invocation, &first_files)?;
    let mut second = variation(&other, &other_files)?;
    second.scene.now = first.scene.now.clone();

    // Each label has a part for each way in which the sides differ.
    let mut labels: Vec<[String; 2]> = Vec::new();
    if let Some(b) = &args.b {
        labels.push([args.a.clone(), b.clone()]);
    }
    let (own, others) = (&invocation.options, &other.options);
    for (given, names, unset) in [
        (&args.other_state, [&own.state, &others.state], "as saved"),
        (
            &args.other_endpoint,
            [&own.endpoint, &others.endpoint],
            "the usual address",
        ),
        (
            &args.other_model,
            [&first.scene.connection.model, &others.model],
            "the preset's model",
        ),
    ] {
        if given.is_some() {
            labels.push(names.map(|name| name.as_deref().unwrap_or(unset).to_owned()));
        }
    }

    if !args.flip.is_empty() {
        let mut items = Vec::new();
        for key in &args.flip {
            items.push(find_item(&second.preset, key)?);
        }
        let before = second.switches(&items);
        second.flip(&items)?;
        labels.push([
            if args.b.is_some() {
                String::new()
            } else {
                before
            },
            second.switches(&items),
        ]);
    }
    if labels.is_empty() {
        return Err(Failure::unusable(
            "give a second preset, or --flip, --other-state, --other-model or --other-endpoint",
        ));
    }

    [first.label, second.label] = [0, 1].map(|side| {
        let parts = labels.iter().map(|parts| parts[side].as_str());
        Vec::from_iter(parts.filter(|part| !part.is_empty())).join(", ")
    });
    let caches = &mut Caches::default();
    let told = &mut Vec::new();
    Ok([
        build(invocation, &first_files, first, caches, told)?,
        build(&other, &other_files, second, caches, told)?,
    ])
}

/// The flags as they are for the second side.
fn other_invocation(invocation: &Invocation, args: &CompareArgs) -> Invocation {
    let mut options = invocation.options.clone();
    if let Some(endpoint) = &args.other_endpoint {
        options.endpoint = Some(endpoint.clone());
        options.url = None;
    }
    options.state = args.other_state.clone().or(options.state);
    options.model = args.other_model.clone().or(options.model);

    Invocation {
        options,
        folders: invocation.folders.clone(),
        config: invocation.config.clone(),
    }
}

fn variation(invocation: &Invocation, workspace: &Workspace) -> Result<Variation, Failure> {
    Ok(Variation {
        label: String::new(),
        preset: invocation.in_state(&workspace.file.saved)?,
        preset_file: workspace.file.document.file.text.clone(),
        scene: workspace.scene.scene.clone(),
        send_to: invocation.send_to(),
    })
}

/// Builds a side's requests, and fails if `render` would refuse one. The problems in `told` are not told again.
fn build(
    invocation: &Invocation,
    workspace: &Workspace,
    variation: Variation,
    caches: &mut Caches,
    told: &mut Vec<Diagnostic>,
) -> Result<Contender, Failure> {
    let mut inputs = invocation.options.input.clone();
    if inputs.is_empty() {
        inputs.push(String::new());
    }
    let contender = variation
        .build(&inputs, &invocation.config, caches)
        .map_err(Failure::Unusable)?;

    let first_new = told.len();
    for question in &contender.questions {
        for problem in render::problems(workspace, &question.report) {
            if !told.contains(&problem) {
                told.push(problem);
            }
        }
    }
    render::tell_problems(invocation, workspace, &told[first_new..])?;
    Ok(contender)
}

/// Prints one pairing. In a blind comparison, this then asks which reply is better, and tells which was which.
fn present(comparison: &mut ReplyComparison, index: usize) -> Result<(), Failure> {
    let pairing = &comparison.pairings[index];
    let caption = output::line(&comparison.caption(pairing));
    let [left, right] = [0, 1].map(|column| column_text(comparison, pairing, column));
    output::print(&format!("\n{caption}{}", side_by_side(&left, &right)))?;

    let has_failed = pairing
        .answers
        .iter()
        .flatten()
        .any(|answer| answer.reply.error.is_some());
    if !comparison.hides(pairing) || has_failed {
        return Ok(());
    }
    let choice = loop {
        match asking::read_answer("Which is better: 1, 2, or = for neither?").as_deref() {
            Some("1") => break Choice::Column(0),
            Some("2") => break Choice::Column(1),
            Some("=") => break Choice::Tie,
            Some(_) => {}
            None => {
                return Err(Failure::unusable(
                    "--blind reads a pick for each pair, and the input has ended",
                ));
            }
        }
    };

    comparison.pairings[index].choice = Some(choice);
    let [first, second] =
        [0, 1].map(|column| comparison.heading(&comparison.pairings[index], column));
    output::print(&output::line(&format!("1 was {first}; 2 was {second}.")))
}

fn column_text(comparison: &ReplyComparison, pairing: &Pairing, column: usize) -> String {
    let heading = comparison.heading(pairing, column);
    let mut lines = vec![format!("── {} ──", visible::line(&heading))];
    let Some(answer) = &pairing.answers[column] else {
        lines.push("(not sent)".to_owned());
        return lines.join("\n");
    };

    let reply = &answer.reply;
    if !reply.reasoning.is_empty() {
        lines.push(format!(
            "[reasoning]\n{}\n[end of reasoning]",
            reply.reasoning.trim()
        ));
    }
    if !reply.text.is_empty() {
        lines.push(reply.text.trim_end().to_owned());
    }
    for (heading, text) in wording::other_parts(reply) {
        lines.push(format!("[{heading}]\n{text}"));
    }
    for note in wording::ending(reply).iter().chain(&reply.notes) {
        lines.push(format!("({note})"));
    }

    if reply.error.is_some() {
        lines.push("(it failed)".to_owned());
    } else if !comparison.hides(pairing) {
        lines.push(format!("({})", wording::measures(answer)));
    }
    lines.join("\n")
}

/// A pipe gets one above the other, unwrapped, unless `COLUMNS` asks for more.
fn screen_width() -> usize {
    if io::stdout().is_terminal()
        && let Ok((columns, _)) = crossterm::terminal::size()
    {
        return columns.into();
    }
    let given = std::env::var("COLUMNS").unwrap_or_default();
    given.parse::<u16>().unwrap_or(0).into()
}

fn side_by_side(left: &str, right: &str) -> String {
    let screen = screen_width();
    if screen < TWO_COLUMNS {
        return output::prompt_text(&format!("{left}\n{right}\n")).into_owned();
    }

    let columns = (screen - width(GUTTER)) / 2;
    let [left, right] = [left, right].map(|text| visible::lines(text).replace('\t', "    "));
    let [left, right] = [&left, &right].map(|text| {
        let rows = wrap(text, columns).into_iter();
        Vec::from_iter(rows.map(|row| text[row].trim_end()))
    });

    let mut page = String::new();
    for row in 0..left.len().max(right.len()) {
        let [left, right] = [&left, &right].map(|rows| rows.get(row).copied().unwrap_or(""));
        let padding = " ".repeat(columns.saturating_sub(width(left)));
        page += format!("{left}{padding}{GUTTER}{right}").trim_end();
        page.push('\n');
    }
    page
}

fn print_totals(comparison: &ReplyComparison) -> Result<(), Failure> {
    let mut text = "\n".to_owned();
    for line in [comparison.totals(0), comparison.totals(1)]
        .into_iter()
        .chain(comparison.tally_line())
    {
        text += &output::line(&line);
    }
    output::print(&text)
}

fn comparison_json(comparison: &ReplyComparison) -> Value {
    let reply_json = |(input, answer): (usize, &Answer)| {
        let mut json = asking::answer_json(answer);
        json["input"] = comparison.input(input).into();
        json
    };

    let mut sides = Vec::new();
    for (index, side) in comparison.sides.iter().enumerate() {
        let replies = comparison.answers_of(index).into_iter().map(reply_json);
        sides.push(json!({
            "label": side.label,
            "used": side.questions[0].report.counts.used,
            "replies": Vec::from_iter(replies),
        }));
    }
    json!({ "difference": comparison.difference, "sides": sides })
}
