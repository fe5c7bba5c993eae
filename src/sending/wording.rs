//! What is said before a request goes and after its reply has come, in the same words in the shell and the app.

use std::sync::Arc;

use unicode_segmentation::UnicodeSegmentation;

use super::Question;
use crate::model::{Answer, Finish, Reply};
use crate::report::budget::dollars;
use crate::report::{counted, figure, with_commas};

/// Where the requests go, their tokens and their price, a sentence to a line.
pub fn outlay(questions: &[Arc<Question>]) -> Vec<String> {
    let mut lines = Vec::new();
    for question in questions {
        let model = question.report.target.model_or_provider();
        let line = format!("To {model} at {}.", question.destination);
        if !lines.contains(&line) {
            lines.push(line);
        }
    }
    // In a blind comparison, the order of the questions is a secret.
    lines.sort();

    let counts = || questions.iter().map(|question| &question.report.counts);
    let tokens = counts().map(|counts| counts.used).sum();
    let tokens = figure(tokens, counts().all(|counts| counts.exact));
    let requests = counted(questions.len(), "request");
    lines.push(format!(
        "{requests}, {tokens} tokens in all. {}",
        total_price(questions)
    ));
    lines
}

fn total_price(questions: &[Arc<Question>]) -> String {
    let prices: Vec<(f64, bool)> = questions
        .iter()
        .filter_map(|question| question.highest_price())
        .collect();
    if prices.is_empty() {
        return "The model's price is not known.".to_owned();
    }

    let total = dollars(prices.iter().map(|(price, _)| price).sum(), false);
    let mut sentence = if prices.iter().all(|(_, is_limited)| *is_limited) {
        format!("At list prices the cost is at most {total}")
    } else {
        format!("At list prices the cost is {total}, plus replies that have no limit")
    };
    if prices.len() < questions.len() {
        let unpriced = counted(questions.len() - prices.len(), "request");
        sentence += &format!(", plus {unpriced} at a price that is not known");
    }
    sentence + "."
}

/// What a reply holds beside its text and its reasoning, each under a heading.
pub fn other_parts(reply: &Reply) -> Vec<(String, &str)> {
    let mut parts = Vec::new();
    if !reply.refusal.is_empty() {
        parts.push(("refusal".to_owned(), reply.refusal.as_str()));
    }
    for call in &reply.tool_calls {
        parts.push((format!("tool call: {}", call.name), call.arguments.as_str()));
    }
    parts
}

/// How a reply ended, unless that was the usual way.
pub fn ending(reply: &Reply) -> Option<String> {
    let reason = &reply.finish_reason;
    Some(match reply.finish? {
        Finish::Stop if reply.is_empty() => "the reply is empty".to_owned(),
        Finish::Stop | Finish::Error => return None,
        Finish::Length => "the reply was cut by its length limit".to_owned(),
        Finish::ToolCalls => "the model waits for a tool's result; no tool is run here".to_owned(),
        Finish::Refusal => "the model refused".to_owned(),
        Finish::ContentFilter => format!("the provider's filter blocked it ({reason})"),
        Finish::Other => format!("the provider ended it with \"{reason}\""),
        Finish::Interrupted => "stopped before its end".to_owned(),
    })
}

/// By Unicode's rules, so that a script with no spaces has a length too.
pub fn words(reply: &Reply) -> usize {
    reply.text.unicode_words().count()
}

/// What the provider said that it charged, or else the list price. `None` unless that is known for all.
pub fn cost(answers: &[&Answer]) -> Option<String> {
    let mut total = 0.0;
    let mut is_exact = true;
    for answer in answers {
        let charged = answer.reply.usage.charged;
        total += charged.or(answer.list_price)?;
        is_exact &= charged.is_some();
    }
    Some(dollars(total, is_exact))
}

/// A reply's length, time and cost.
pub fn measures(answer: &Answer) -> String {
    let mut parts = length_and_time(answer);
    parts.extend(cost(&[answer]));
    parts.join(" · ")
}

pub fn length_and_time(answer: &Answer) -> Vec<String> {
    let reply = &answer.reply;
    let mut parts = vec![counted(words(reply), "word")];
    parts.extend(reply.usage.output.map(|output| counted(output, "token")));
    parts.push(format!("{:.1} s", reply.seconds));
    parts
}

/// The provider's counts beside ours. `forecast` is the prefix that we expect the next turn to find cached.
pub fn billing(answer: &Answer, forecast: Option<usize>) -> Vec<String> {
    let ours = |tokens: usize| figure(tokens, answer.is_counted_exactly);
    let usage = answer.reply.usage;

    let billed = match usage.input {
        Some(input) => format!("billed {}", with_commas(input)),
        None => "none reported".to_owned(),
    };
    let mut parts = vec![format!("input: counted {}, {billed}", ours(answer.counted))];

    if let Some(cached) = usage.cached {
        let mut part = format!("cached {}", with_commas(cached));
        if let Some(forecast) = forecast {
            part += &format!(", forecast {}", ours(forecast));
        }
        parts.push(part);
    }
    parts
}
