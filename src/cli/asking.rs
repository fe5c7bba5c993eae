//! What `send` and `compare` share: the user's consent, questions on the terminal, and a reply as JSON.

use std::io::{self, IsTerminal};
use std::sync::Arc;

use serde_json::{Value, json};

use super::{Failure, Invocation, output};
use crate::model::Answer;
use crate::sending::{Courier, Destination, Question, StopSwitch, wording};
use crate::store::addresses;

pub fn courier(invocation: &Invocation) -> Courier {
    Courier {
        config: invocation.config.send,
        folders: invocation.folders.clone(),
        stop: StopSwitch::default(),
    }
}

/// A vendor's address that follows from the preset alone is used only once the user has agreed to it.
pub fn get_consent(invocation: &Invocation, questions: &[Arc<Question>]) -> Result<(), Failure> {
    for question in questions {
        if !lacks_consent(invocation, &question.destination) {
            continue;
        }
        let address = question.destination.address.to_string();
        if !has_terminal() {
            return Err(Failure::Unusable(format!(
                "this would go to {address}, which you have not chosen, and there is no terminal to ask on; give --provider {}, --url BASE or --endpoint NAME",
                question.report.target.provider
            )));
        }

        for line in wording::outlay(questions) {
            output::tell(&line);
        }
        confirm(&format!("Send to {address}, now and from now on?"))?;
        addresses::approve(&invocation.folders, &address)?;
    }
    Ok(())
}

fn lacks_consent(invocation: &Invocation, destination: &Destination) -> bool {
    destination.is_vendors
        && invocation.options.provider.is_none()
        && !addresses::is_approved(&invocation.folders, &destination.address.to_string())
}

pub fn has_terminal() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

pub fn confirm(question: &str) -> Result<(), Failure> {
    match read_answer(&format!("{question} [y/N]")).as_deref() {
        Some("y" | "yes") => Ok(()),
        _ => Err(Failure::refused("nothing was sent")),
    }
}

/// One line in lower case, or `None` at the end of the input.
pub fn read_answer(question: &str) -> Option<String> {
    output::tell_piece(&format!("{question} "));
    let line = io::stdin().lines().next()?.ok()?;
    Some(line.trim().to_lowercase())
}

pub fn answer_json(answer: &Answer) -> Value {
    let reply = &answer.reply;
    let usage = reply.usage;
    json!({
        "text": reply.text,
        "reasoning": reply.reasoning,
        "refusal": reply.refusal,
        "tool_calls": reply.tool_calls,
        "finish": reply.finish,
        "finish_reason": reply.finish_reason,
        "usage": { "input": usage.input, "output": usage.output, "cached": usage.cached },
        "counted": answer.counted,
        "exact": answer.is_counted_exactly,
        "seconds": (reply.seconds * 1000.0).round() / 1000.0,
        "cost": usage.charged.or(answer.list_price),
        "model": answer.model,
        "notes": reply.notes,
        "error": reply.error,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_vendors_address_needs_the_flag_or_an_answer_that_named_it() {
        let home = tempfile::tempdir().unwrap();
        let lacks = |flags: &str, provider: &str| {
            let words = shell_words::split(&format!("promptree {flags}")).unwrap();
            let invocation = Invocation::in_home(home.path(), words);
            let destination = Destination::choose(
                &invocation.send_to(),
                &invocation.config,
                &provider.into(),
                "",
            );
            lacks_consent(&invocation, &destination.unwrap())
        };
        assert!(lacks("", "openai"));
        assert!(!lacks("--provider openai", "openai"));
        assert!(!lacks("--url http://box.test", "openai"));

        let folders = Invocation::in_home(home.path(), vec!["promptree".to_owned()]).folders;
        addresses::approve(&folders, "https://api.openai.com/v1").unwrap();
        assert!(!lacks("", "openai"));
        assert!(lacks("", "anthropic"));
    }
}
