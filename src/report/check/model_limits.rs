//! Holds the request against the catalogue's limits for its model, and tells of the model's retirement.

use crate::model::{Day, Diagnostic, MediaKind, ModelListing, ProblemCode, Setting, Severity};
use crate::report::{Report, figure, with_commas};

pub fn check(report: &Report, found: &mut Vec<Diagnostic>) {
    // NovelAI's limits depend on the subscription, and its fitter keeps to them.
    if report.target.api.is_text_completion {
        return;
    }

    found.extend(window(report));
    found.extend(reply_limit(report));
    found.extend(other_api(report));
    found.extend(retirement(report));
    if report.preset.quirks().tavern_model_list {
        found.extend(window_held_down(report));
        found.extend(images_withheld(report));
    }
}

/// A limit is certain only if it is the provider's own figure for the model.
fn over_limit(report: &Report, message: String, is_refused: bool) -> Diagnostic {
    let problem = Diagnostic::new(ProblemCode::OverModelLimit, message);
    if is_refused && report.target.listing == ModelListing::Own {
        problem
    } else {
        problem.with_severity(Severity::Warning)
    }
}

fn window(report: &Report) -> Option<Diagnostic> {
    let target = &report.target;
    let model = &target.model;
    let most = target.facts.window?;

    if report.counts.used > most {
        let used = figure(report.counts.used, report.counts.exact);
        let most = with_commas(most);
        let message = format!(
            "the request has {used} tokens, and {model} takes {most}; set the context size to that or less"
        );
        return Some(over_limit(report, message, report.counts.exact));
    }

    let mut largest_context = most;
    if target.facts.window_excludes_reply == Some(true) {
        largest_context = most.saturating_add(target.reserved);
    }
    let context = target.window?;
    if context <= largest_context {
        return None;
    }
    let message = format!(
        "the context size is {}, and {model} takes {}; lower it, or a long chat will be refused",
        with_commas(context),
        with_commas(most)
    );
    Some(over_limit(report, message, false))
}

fn reply_limit(report: &Report) -> Option<Diagnostic> {
    let target = &report.target;
    let most = target.facts.max_output?;
    if target.reserved <= most {
        return None;
    }

    let message = format!(
        "the reply limit is {}, and {} takes {} at most; lower it",
        with_commas(target.reserved),
        target.model,
        with_commas(most)
    );
    Some(over_limit(report, message, true))
}

fn other_api(report: &Report) -> Option<Diagnostic> {
    if report.target.facts.chat_api != Some(false) {
        return None;
    }
    let message = format!(
        "{} is served only by the Responses API, and this request is for Chat Completions; choose another model",
        report.target.model
    );
    Some(Diagnostic::new(ProblemCode::OtherApi, message))
}

/// It stays a hint after the day too, so that no check starts to fail on a date.
fn retirement(report: &Report) -> Option<Diagnostic> {
    let facts = &report.target.facts;
    let Day(day) = facts.retires?;

    let verb = if day <= report.scene.now.date() {
        "was"
    } else {
        "will be"
    };
    let mut message = format!("{} {verb} shut down on {day}", report.target.model);
    if let Some(successor) = &facts.successor {
        message += &format!("; its successor is {successor}");
    }
    Some(Diagnostic::new(ProblemCode::ModelRetires, message))
}

/// SillyTavern gives a model that it does not list an older model's window.
fn window_held_down(report: &Report) -> Option<Diagnostic> {
    let target = &report.target;
    let held = target.window?;
    let most = target.facts.window?;
    let asked = target.settings.number(Setting::Context)? as usize;
    if report.scene.connection.context.is_some() || asked.min(most) <= held {
        return None;
    }

    let message = format!(
        "SillyTavern holds the context size to {}, although {} takes {}; unlock the context size",
        with_commas(held),
        target.model,
        with_commas(most)
    );
    Some(Diagnostic::new(ProblemCode::SettingNotSent, message))
}

fn images_withheld(report: &Report) -> Option<Diagnostic> {
    let target = &report.target;
    let is_withheld = target.settings.flag(Setting::SendMedia)
        && target.facts.media.as_ref()?.contains(&MediaKind::Image)
        && !target.media.contains(&MediaKind::Image);
    let messages = report.scene.chat.messages.iter();
    let mut media = messages.flat_map(|message| &message.media);
    if !is_withheld || !media.any(|media| media.kind == MediaKind::Image) {
        return None;
    }

    let message = format!(
        "SillyTavern 1.19.0 leaves out the chat's images, although {} takes them",
        target.model
    );
    Some(Diagnostic::new(ProblemCode::MediaNotTaken, message).with_severity(Severity::Hint))
}
